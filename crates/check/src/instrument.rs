//! The pass that adds notes.

use crate::class::Class;
use crate::flow::Flow;
use crate::quiet::quiet_reads;
use crate::reach::{Reach, Reaches};
use crate::sites::{Event, MAX_SITES, Site, Sites, Touch};
use crate::speculation::{self, Condition};
use crate::taint::Taints;
use anywarp_ir::analysis::{Cfg, Dominators, polled};
use anywarp_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

const WORD_BYTES: u32 = 4;

struct Instrumenter {
    sites: Sites,
    taints: Taints,
    uses: SecondaryMap<Value, u32>,
    reaches: FxHashMap<Inst, Reach>,
    quiet: FxHashSet<Inst>,
    speculated: FxHashMap<Inst, Condition>,
    atomic_origins: FxHashSet<u32>,
    /// The loaded values that a compare-and-swap expects to find.
    guesses: FxHashSet<Value>,
    store_origins: FxHashSet<u32>,
    /// A narrow store to local memory may load the rest of its word, which need not have been written.
    local_store_origins: FxHashSet<u32>,
    /// The blocks whose branch decides whether global memory is written.
    deciding: FxHashSet<Block>,
}

/// `function` has been specialised for `workgroup`.
pub fn instrument(function: &mut Function, workgroup: [u32; 3], arrays: Arrays) -> Result<Sites> {
    let is_ours = |op| matches!(op, Op::Note(_) | Op::NoteStore(_) | Op::Answer(_));
    if function.instructions().any(|inst| is_ours(inst.op)) {
        return Err(Error::malformed("it has notes for a checker already"));
    }
    let (cfg, flow) = (Cfg::new(function), Flow::new(function));
    // One guest instruction may have become a load and a loop around a compare-and-swap.
    let atomics = function.instructions().filter(|inst| inst.op.is_atomic()).chain(polled(function)?);
    let declared = function.convention.atomic_origins.iter().copied();
    let local_stores = function.instructions().filter(|inst| inst.op.writes(Space::Local));
    let swaps = function.instructions().filter(|inst| matches!(inst.op, Op::CompareExchange(_)));
    let judge = Reaches { function, cfg: &cfg, arrays: &arrays };
    let ids = cfg.order.iter().flat_map(|&block| &function.blocks[block].insts);
    let mut instrumenter = Instrumenter {
        store_origins: function
            .instructions()
            .filter(|inst| matches!(inst.op, Op::Store(_)))
            .filter_map(|inst| inst.origin)
            .collect(),
        local_store_origins: local_stores.filter_map(|inst| inst.origin).collect(),
        atomic_origins: atomics.filter_map(|inst| inst.origin).chain(declared).collect(),
        guesses: swaps.flat_map(|swap| flow.loaded(&swap.operands[1..2])).collect(),
        reaches: ids
            .filter(|&&id| function.insts[id].op.is_access())
            .map(|&id| (id, judge.of(&function.insts[id])))
            .collect(),
        quiet: quiet_reads(function, &cfg)?,
        speculated: speculation::find_conditions(function, &cfg),
        deciding: deciding_blocks(function, &cfg),
        uses: function.use_counts(),
        taints: Taints::new(function, &flow),
        sites: Sites {
            all: Vec::new(),
            flow,
            loads: FxHashMap::default(),
            arrays: arrays.all,
            workgroup,
            warp_width: function.warp_width,
            orders_warps: !function.convention.has_independent_lanes || function.needs_warp(),
            marks_atomic_stores: function.convention.marks_atomic_stores,
            has_barriers: function.instructions().any(|inst| matches!(inst.op, Op::Barrier(_))),
            has_fences: function.instructions().any(|inst| matches!(inst.op, Op::Fence(_))),
            shared_bytes: function.shared_bytes,
            local_bytes: function.local_bytes,
        },
    };
    cfg.order.into_iter().for_each(|block| instrumenter.block(function, block));
    if instrumenter.sites.all.len() > MAX_SITES {
        return Err(Error::limit(format!("a check can follow {MAX_SITES} accesses and branches")));
    }
    Ok(instrumenter.sites)
}

/// Those with an edge that is the only way to some write to global memory.
fn deciding_blocks(function: &Function, cfg: &Cfg) -> FxHashSet<Block> {
    let dominators = Dominators::new(cfg);
    let mut leads_to_write = SecondaryMap::<Block, bool>::new();
    let mut deciding = FxHashSet::default();
    for &block in cfg.order[1..].iter().rev() {
        if leads_to_write[block]
            || function.block_instructions(block).any(|inst| inst.op.writes(Space::Global))
        {
            leads_to_write[dominators.parent(block)] = true;
            if let [only] = cfg.predecessors[block][..] {
                deciding.insert(only);
            }
        }
    }
    deciding
}

/// Whether a fence comes before any other access that threads share, and before any barrier.
fn is_fenced<'a>(neighbours: impl Iterator<Item = &'a Instruction>) -> bool {
    let is_shared = |op: Op| matches!(op.space(), Some(Space::Global | Space::Shared));
    let between = neighbours.map(|inst| inst.op).take_while(|&op| !is_shared(op));
    let orders: Vec<Op> = between.filter(|op| matches!(op, Op::Fence(_) | Op::Barrier(_))).collect();
    !orders.is_empty() && orders.iter().all(|op| matches!(op, Op::Fence(_)))
}

/// The address of a note, which has 64 bits in any space.
fn widened(b: &Builder, address: Value, offset: u32) -> Value {
    let address = b.add(address, offset);
    if b.type_of(address) == Type::I64 { address } else { b.pack(address, 0) }
}

fn applies(b: &Builder, inst: &Instruction) -> Value {
    inst.guard.unwrap_or_else(|| b.boolean(true))
}

/// A scalar load drops the low bits of its address, and a store to that address does not.
fn unmasked(b: &Builder, address: Value) -> Value {
    b.with_constant(Op::And, address).map_or(address, |(whole, _)| whole)
}

impl Instrumenter {
    fn block(&mut self, function: &mut Function, block: Block) {
        let ids = std::mem::take(&mut function.blocks[block].insts);
        let insts: Vec<Instruction> = ids.iter().map(|&id| function.insts[id].clone()).collect();
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        let b = &Builder::new(function, block);
        let mut follows_fence = false;
        for (index, (id, inst)) in ids.into_iter().zip(&insts).enumerate() {
            b.inherit_origin(inst);
            match (inst.op, inst.op.space()) {
                (Op::Barrier(_), _) => {
                    follows_fence = false;
                    self.note(b, Event::Arrive, inst);
                    b.append(id);
                    self.note(b, Event::Leave, inst);
                }
                (Op::Fence(scope), _) => {
                    follows_fence = true;
                    b.append(id);
                    self.note(b, Event::Fence(scope), inst);
                }
                (Op::WarpSync(_), _) => {
                    b.append(id);
                    self.note(b, Event::Meet, inst);
                }
                (Op::Alarm(_), _) => {
                    let site = self.site(b, Event::DroppedWrite, Some(inst), &[]);
                    b.alarm(site, b.and(applies(b, inst), inst.operands[0]), inst.operands[1]);
                }
                // An access with no origin is not the guest's.
                (op, Some(space)) if space != Space::Constant && inst.origin.is_some() => {
                    let is_fenced = match op {
                        _ if space == Space::Local => false,
                        Op::Load(access) => {
                            access.order == Order::Coherent && is_fenced(insts[index + 1..].iter())
                        }
                        _ => follows_fence,
                    };
                    follows_fence &= space == Space::Local;
                    let later = || insts[index..].iter().flat_map(|inst| &inst.results).copied().collect();
                    let is_needed = self
                        .speculated
                        .get(&id)
                        .and_then(|&condition| speculation::build(b, condition, &later()));
                    let guard = is_needed.map(|is_needed| b.and(applies(b, inst), is_needed)).or(inst.guard);
                    self.access(b, id, &Instruction { guard, ..inst.clone() }, space, is_fenced);
                }
                (_, space) => {
                    b.append(id);
                    if space.is_none() {
                        self.taints.follow(b, inst);
                    }
                }
            }
        }
        if let Some(condition) = terminator.condition() {
            self.branch(b, block, condition);
        }
        terminator.edges_mut().iter_mut().for_each(|edge| self.taints.pass(b, edge));
        b.terminate(terminator);
    }

    fn branch(&mut self, b: &Builder, block: Block, condition: Value) {
        if self.sites.orders_warps {
            b.note(self.site(b, Event::Meet, None, &[]), b.boolean(true), b.constant(Type::I64, 0));
        }
        let test = b.function().producer(condition).cloned();
        if self.deciding.contains(&block) {
            self.alarm_on_use(b, "branches on it", test.as_ref(), &[condition], self.taints.of(b, condition));
        }
    }

    /// The words that matter of what an instruction accesses, and how many bytes each has.
    fn words(&self, b: &Builder, inst: &Instruction) -> Option<(std::ops::Range<u32>, u32)> {
        let is_used = |result: &Value| self.uses[*result] > 0;
        let (bytes, words) = match inst.op {
            Op::Load(Access { space: Space::Local, .. })
                if self.local_store_origins.contains(&inst.origin?) =>
            {
                return None;
            }
            // Compilers widen loads, and the words that go unused may be anything.
            Op::Load(access) => {
                let (first, last) =
                    (inst.results.iter().position(is_used)?, inst.results.iter().rposition(is_used)?);
                (access.size.bytes(), first as u32..last as u32 + 1)
            }
            Op::Store(access) => (access.size.bytes(), 0..access.size.words() as u32),
            _ => {
                let size = Size::of(b.type_of(inst.operands[1]));
                (size.bytes(), 0..size.words() as u32)
            }
        };
        Some((words, bytes.min(WORD_BYTES)))
    }

    /// Appends an access with its notes.
    fn access(&mut self, b: &Builder, id: Inst, inst: &Instruction, space: Space, is_fenced: bool) {
        let Some((words, each)) = self.words(b, inst) else { return b.append(id) };
        let is_atomic = inst.origin.is_some_and(|origin| self.atomic_origins.contains(&origin));
        let is_guess = inst.results.iter().any(|result| self.guesses.contains(result));
        let class = match (inst.op, is_fenced) {
            _ if is_atomic || is_guess => Class::Atomic,
            (Op::Load(_), true) => Class::Atomic,
            (Op::Load(_), false) => Class::Read,
            (_, true) => Class::Signal,
            (_, false) => Class::Write,
        };
        let is_read = inst.results.iter().any(|&result| self.uses[result] > 0);
        let reads = is_read || !matches!(inst.op, Op::Store(_) | Op::Exchange(_));
        let bytes = each * words.len() as u32;
        let touch = Touch {
            op: inst.op,
            space,
            class,
            bytes,
            reads,
            writes: inst.op.writes(space),
            is_copy: inst.origin.is_some_and(|origin| self.store_origins.contains(&origin)),
            is_quiet: self.quiet.contains(&id),
        };
        self.alarm_on_effects(b, inst);

        let (data, address) = (&inst.operands[1..], widened(b, inst.operands[0], each * words.start));
        let site = self.site(b, Event::Touch(touch), Some(inst), data);
        self.sites.all[site as usize].address = Some(unmasked(b, inst.operands[0]));
        self.sites.all[site as usize].reach = self.reaches.remove(&id).unwrap_or(Reach::Any);
        match inst.op {
            Op::Store(_) if space != Space::Local => {
                let [x, y, z, w] = std::array::from_fn(|index| data.get(index).copied().unwrap_or(b.word(0)));
                b.note_store(site, applies(b, inst), address, x, y, z, w);
            }
            _ => b.note(site, applies(b, inst), address),
        }
        if let Op::Load(_) = inst.op {
            for word in words.clone() {
                let result = inst.results[word as usize];
                self.sites.loads.insert(result, site);
                self.taints.set(b, result, b.answer(word - words.start));
            }
        } else if let Op::Store(Access { space: Space::Global, .. }) = inst.op {
            let is_left = b.and(applies(b, inst), b.not(b.answer(0)));
            b.function_mut().insts[id].guard = Some(is_left);
        }
        b.append(id);
        if matches!(inst.op, Op::Store(_)) && space != Space::Global {
            self.spoil(b, inst, space, each);
        }
        if class == Class::Atomic && is_read && (is_atomic || is_fenced) {
            self.note(b, Event::Acquire, inst);
        }
    }

    /// Unwritten data does no harm until it gets to global memory.
    fn alarm_on_effects(&mut self, b: &Builder, inst: &Instruction) {
        if inst.op.space() != Some(Space::Global) {
            return;
        }
        let (address, data) = (inst.operands[0], &inst.operands[1..]);
        let bad_address = b.and(applies(b, inst), self.taints.of(b, address));
        self.alarm_on_use(b, "uses it in an address", Some(inst), &[address], bad_address);
        if data.is_empty() {
            return;
        }
        if let Some(guard) = inst.guard {
            self.alarm_on_use(b, "branches on it", Some(inst), &[guard], self.taints.of(b, guard));
        }
        // A copy of a structure moves its padding, which never fills one of the copy's pieces.
        let is_copy = data.iter().all(|&word| self.sites.flow.is_loaded(word));
        let taint = if is_copy { self.taints.of_all(b, data) } else { self.taints.of_any(b, data) };
        self.alarm_on_use(b, "stores what comes of it", Some(inst), data, b.and(applies(b, inst), taint));
    }

    fn alarm_on_use(
        &mut self,
        b: &Builder,
        deed: &'static str,
        user: Option<&Instruction>,
        data: &[Value],
        taint: Value,
    ) {
        if b.as_constant(taint) != Some(0) {
            b.alarm(self.site(b, Event::Use(deed), user, data), taint, b.constant(Type::I64, 0));
        }
    }

    /// Follows a store to shared or local memory, each of whose words has `each` bytes.
    fn spoil(&mut self, b: &Builder, store: &Instruction, space: Space, each: u32) {
        for (index, &word) in (0..).zip(&store.operands[1..]) {
            if !self.taints.is_clean(word) {
                let site = self.site(b, Event::Spoil(space, each), Some(store), &[word]);
                let taint = b.and(applies(b, store), self.taints.of(b, word));
                b.alarm(site, taint, widened(b, store.operands[0], each * index));
            }
        }
    }

    fn note(&mut self, b: &Builder, event: Event, inst: &Instruction) {
        b.note(self.site(b, event, Some(inst), &[]), applies(b, inst), b.constant(Type::I64, 0));
    }

    fn site(&mut self, b: &Builder, event: Event, inst: Option<&Instruction>, data: &[Value]) -> u32 {
        let function = b.function();
        let calls = inst
            .and_then(|inst| inst.location)
            .into_iter()
            .flat_map(|own| function.locations.inline_stack(own));
        let origins =
            inst.and_then(|inst| inst.origin).into_iter().chain(calls.filter_map(|call| call.origin));
        self.sites.all.push(Site {
            event,
            origins: origins.collect(),
            address: None,
            reach: Reach::Any,
            data: data.into(),
            sources: Default::default(),
        });
        self.sites.all.len() as u32 - 1
    }
}
