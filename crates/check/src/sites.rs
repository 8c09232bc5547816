//! The pass that adds notes, and the table of what they stand for.

use crate::class::Class;

use anywarp_ir::analysis::{Cfg, polled};
use anywarp_ir::*;
use rustc_hash::FxHashSet;

#[derive(Clone, Copy)]
pub(crate) struct Touch {
    pub op: Op,
    pub space: Space,
    pub class: Class,
    pub bytes: u32,
    /// Whether what it finds there matters.
    pub reads: bool,
    pub writes: bool,
    /// So many bytes count as written if any of them is.
    pub grain: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum Event {
    Touch(Touch),
    /// Before and after a barrier.
    Arrive,
    Leave,
    Fence(Scope),
    /// After an atomic read, from which a thread may learn of another's fence.
    Acquire,
    /// The lanes are together, and nothing else.
    Meet,
}

/// A kernel as the checker sees it.
pub struct Sites {
    pub(crate) events: Vec<Event>,
    pub(crate) origins: Vec<Option<u32>>,
    /// The guest's own, without padding.
    pub(crate) workgroup: [u32; 3],
    pub(crate) warp_width: u32,
    /// Whether the accesses of lanes that run together take effect in program order.
    pub(crate) orders_warps: bool,
    /// Whether the guest tells an atomic store from a plain one.
    pub(crate) marks_atomic_stores: bool,
    pub(crate) shared_bytes: u32,
    pub(crate) local_bytes: u32,
}

impl Sites {
    pub(crate) fn threads(&self) -> u32 {
        self.workgroup.iter().product()
    }

    pub(crate) fn touch(&self, site: u32) -> Option<Touch> {
        if let Event::Touch(touch) = self.events[site as usize] { Some(touch) } else { None }
    }
}

struct Instrumenter {
    sites: Sites,
    uses: SecondaryMap<Value, u32>,
    atomic_origins: FxHashSet<u32>,
    /// Those that also load are copies.
    store_origins: FxHashSet<u32>,
    /// What these load need not have been written: a copy moves padding, and a narrow store may load the rest of its word.
    local_store_origins: FxHashSet<u32>,
}

/// `function` has been specialised for `workgroup`.
pub fn instrument(function: &mut Function, workgroup: [u32; 3]) -> Result<Sites> {
    if function.instructions().any(|inst| matches!(inst.op, Op::Note(_))) {
        return Err(Error::malformed("it has notes for a checker already"));
    }
    // One guest instruction may have become a load and a loop around a compare-and-swap.
    let atomics = function.instructions().filter(|inst| inst.op.is_atomic()).chain(polled(function)?);
    let declared = function.convention.atomic_origins.iter().copied();
    let stores = || function.instructions().filter(|inst| matches!(inst.op, Op::Store(_)));
    let local_stores = stores().filter(|inst| inst.op.writes(Space::Local));
    let mut instrumenter = Instrumenter {
        store_origins: stores().filter_map(|inst| inst.origin).collect(),
        local_store_origins: local_stores.filter_map(|inst| inst.origin).collect(),
        atomic_origins: atomics.filter_map(|inst| inst.origin).chain(declared).collect(),
        uses: function.use_counts(),
        sites: Sites {
            events: Vec::new(),
            origins: Vec::new(),
            workgroup,
            warp_width: function.warp_width,
            orders_warps: !function.convention.has_independent_lanes || function.needs_warp(),
            marks_atomic_stores: function.convention.marks_atomic_stores,
            shared_bytes: function.shared_bytes,
            local_bytes: function.local_bytes,
        },
    };
    Cfg::reachable(function).into_iter().for_each(|block| instrumenter.block(function, block));
    if instrumenter.sites.events.len() > MAX_SITES {
        return Err(Error::limit(format!("a check can follow {MAX_SITES} accesses and branches")));
    }
    Ok(instrumenter.sites)
}

/// Whether a fence comes before any other access that threads share, and before any barrier.
fn is_fenced<'a>(neighbours: impl Iterator<Item = &'a Instruction>) -> bool {
    let is_shared = |op: Op| matches!(op.space(), Some(Space::Global | Space::Shared));
    let between = neighbours.map(|inst| inst.op).take_while(|&op| !is_shared(op));
    let orders: Vec<Op> = between.filter(|op| matches!(op, Op::Fence(_) | Op::Barrier(_))).collect();
    !orders.is_empty() && orders.iter().all(|op| matches!(op, Op::Fence(_)))
}

impl Instrumenter {
    fn block(&mut self, function: &mut Function, block: Block) {
        let ids = std::mem::take(&mut function.blocks[block].insts);
        let insts: Vec<Instruction> = ids.iter().map(|&id| function.insts[id].clone()).collect();
        let branches = function.blocks[block].terminator.condition().is_some();
        let b = Builder::new(function, block);
        let mut follows_fence = false;
        for (index, (id, inst)) in ids.into_iter().zip(&insts).enumerate() {
            b.inherit_origin(inst);
            let after = match inst.op {
                Op::Barrier(_) => {
                    self.note(&b, Event::Arrive, Some(inst), None);
                    follows_fence = false;
                    Some(Event::Leave)
                }
                Op::Fence(scope) => {
                    follows_fence = true;
                    Some(Event::Fence(scope))
                }
                Op::WarpSync(_) => Some(Event::Meet),
                // An access with no origin is not the guest's.
                op => op.space().filter(|&space| space != Space::Constant && inst.origin.is_some()).and_then(
                    |space| {
                        let is_fenced = match op {
                            _ if space == Space::Local => false,
                            Op::Load(access) => {
                                access.order == Order::Coherent && is_fenced(insts[index + 1..].iter())
                            }
                            _ => follows_fence,
                        };
                        follows_fence &= space == Space::Local;
                        self.access(&b, inst, space, is_fenced)
                    },
                ),
            };
            b.append(id);
            after.into_iter().for_each(|event| self.note(&b, event, Some(inst), None));
        }
        if branches && self.sites.orders_warps {
            self.note(&b, Event::Meet, None, None);
        }
    }

    /// Notes an access, and gives what to note after it.
    fn access(&mut self, b: &Builder, inst: &Instruction, space: Space, is_fenced: bool) -> Option<Event> {
        let is_used = |result: &Value| self.uses[*result] > 0;
        let (start, end) = match inst.op {
            Op::Load(_) if space == Space::Local && self.local_store_origins.contains(&inst.origin?) => {
                return None;
            }
            // Compilers widen loads, and the words that go unused may be anything.
            Op::Load(access) => {
                let (first, last) =
                    (inst.results.iter().position(is_used)?, inst.results.iter().rposition(is_used)?);
                let each = access.size.bytes() / inst.results.len() as u32;
                (first as u32 * each, (last as u32 + 1) * each)
            }
            Op::Store(access) => (0, access.size.bytes()),
            _ => (0, Size::of(b.type_of(inst.operands[1])).bytes()),
        };
        let is_atomic = inst.origin.is_some_and(|origin| self.atomic_origins.contains(&origin));
        let class = match (inst.op, is_fenced) {
            _ if is_atomic => Class::Atomic,
            (Op::Load(_), true) => Class::Atomic,
            (Op::Load(_), false) => Class::Read,
            (_, true) => Class::Signal,
            (_, false) => Class::Write,
        };
        let is_read = inst.results.iter().any(is_used);
        let reads = is_read || !matches!(inst.op, Op::Store(_) | Op::Exchange(_));
        let bytes = end - start;
        let grain = match space {
            // A structure's padding is shorter than its alignment, which is the size of a copy's pieces.
            _ if self.store_origins.contains(&inst.origin?) => bytes,
            // Narrow loads get widened.
            Space::Local => bytes.min(4),
            _ => 1,
        };
        let touch = Touch { op: inst.op, space, class, bytes, reads, writes: inst.op.writes(space), grain };
        let address = b.add(inst.operands[0], start);
        let address = if space == Space::Global { address } else { b.pack(address, 0) };
        self.note(b, Event::Touch(touch), Some(inst), Some(address));
        (class == Class::Atomic && is_read).then_some(Event::Acquire)
    }

    fn note(&mut self, b: &Builder, event: Event, inst: Option<&Instruction>, address: Option<Value>) {
        let applies = inst.and_then(|inst| inst.guard).unwrap_or_else(|| b.boolean(true));
        b.note(self.sites.events.len() as u32, applies, address.unwrap_or_else(|| b.constant(Type::I64, 0)));
        self.sites.events.push(event);
        self.sites.origins.push(inst.and_then(|inst| inst.origin));
    }
}

/// A stamp has a thread and a site in one word.
pub const THREAD_BITS: u32 = MAX_THREADS.ilog2();

pub const MAX_SITES: usize = 1 << (32 - THREAD_BITS);
