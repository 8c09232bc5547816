//! Unrolls short loops that read global memory, so that the loads of several trips are in flight together.
//!
//! AMD's compiler leaves a loop alone if it does not know the count, and so do Vulkan's drivers. This needs no count either. It only
//! needs to tell cheaply whether the next trips will run:
//!
//! ```text
//! loop(%i):                          becomes    ahead(%i):
//!   body %i                                       branch (%i + 1 < %n and %i + 2 < %n and %i + 3 < %n), unrolled, loop(%i)
//!   branch (%i + 1 < %n), loop, out             unrolled:
//!                                                 the loads of four trips, and then the rest of each
//!                                                 branch (%i + 4 < %n), ahead(%i + 4), out
//! ```

use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

const TRIPS: usize = 4;
/// In instructions. A longer body hides the latency of its loads by itself.
const MAX_BODY: u32 = 48;
const MAX_TEST: usize = 6;
/// This bounds the growth of a kernel.
const MAX_LOOPS: usize = 16;

/// A loop of one block.
struct Loop {
    block: Block,
    params: Values,
    body: Vec<Instruction>,
    /// The part of the body that decides whether this trip and later ones go on.
    test: Vec<Instruction>,
    condition: Value,
    /// The value of `condition` that goes around again.
    stays: bool,
    again: Values,
}

/// What the values of the body are on one trip.
type Trip = FxHashMap<Value, Value>;

fn is_global_load(op: Op) -> bool {
    matches!(op, Op::Load(access) if access.space == Space::Global && access.order != Order::Coherent)
}

/// `None` for an operation that no global load may pass.
fn weight(op: Op) -> Option<u32> {
    match op {
        Op::Bitcast(_)
        | Op::Pack
        | Op::Low
        | Op::High
        | Op::FNeg
        | Op::FAbs
        | Op::WarpSync(Ordered::Shared) => Some(0),
        Op::FDiv | Op::Sqrt | Op::Scale | Op::Estimate(_) | Op::UDiv => Some(MAX_BODY / 2),
        Op::MatrixMultiply(_) => None,
        Op::Load(access) if access.order == Order::Coherent => None,
        Op::Store(Access { space: Space::Shared, .. }) => Some(1),
        _ => (!op.has_side_effect()).then_some(1),
    }
}

impl Loop {
    fn find(function: &Function, block: Block) -> Option<Loop> {
        let data = &function.blocks[block];
        let Terminator::Branch(condition, edges) = &data.terminator else { return None };
        let stays = edges[0].target == block;
        if stays == (edges[1].target == block) {
            return None;
        }
        let body = || function.block_instructions(block);
        let size: u32 = body().map(|inst| weight(inst.op)).sum::<Option<u32>>()?;
        if size > MAX_BODY || !body().any(|inst| is_global_load(inst.op)) {
            return None;
        }

        let again = edges[usize::from(!stays)].args.clone();
        let own: FxHashSet<Value> = function.definitions(block).collect();
        let (mut deciding, mut pending) = (FxHashSet::default(), vec![*condition]);
        while let Some(value) = pending.pop() {
            if own.contains(&value) && deciding.insert(value) {
                match function.producer(value) {
                    Some(inst) if inst.op.effect() == Effect::Pure => pending.extend(inst.uses()),
                    Some(_) => return None,
                    None => pending.push(again[data.params.iter().position(|&param| param == value)?]),
                }
            }
        }
        let test: Vec<Instruction> = body()
            .filter(|inst| inst.results.iter().any(|result| deciding.contains(result)))
            .cloned()
            .collect();
        let body = body().cloned().collect();
        (test.len() <= MAX_TEST).then(|| Loop {
            block,
            params: data.params.clone(),
            body,
            test,
            condition: *condition,
            stays,
            again,
        })
    }

    /// Builds `insts` for `count` trips, of which the first starts with `start`.
    fn repeat(&self, b: &Builder, insts: &[Instruction], start: &[Value], count: usize) -> Vec<Trip> {
        let mut trips: Vec<Trip> = Vec::new();
        for _ in 0..count {
            let arguments = trips.last().map_or(start.to_vec(), |last| on_trip(last, &self.again));
            let mut trip: Trip = self.params.iter().copied().zip(arguments).collect();
            for inst in insts {
                b.inherit_origin(inst);
                b.set_guard(inst.guard.map(|guard| on_trip(&trip, &[guard])[0]));
                let results = b.emit(inst.op, &on_trip(&trip, &inst.operands));
                trip.extend(inst.results.iter().copied().zip(results));
            }
            trips.push(trip);
        }
        b.set_guard(None);
        trips
    }

    fn goes_on(&self, b: &Builder, trip: &Trip) -> Value {
        let condition = on_trip(trip, &[self.condition])[0];
        if self.stays { condition } else { b.not(condition) }
    }

    /// Gives the loop a block after it, with a parameter for each value that later code uses. Returns the edge to that.
    fn close(&self, function: &mut Function) -> Edge {
        let after = function.new_block();
        let exit = &mut function.blocks[self.block].terminator.edges_mut()[usize::from(self.stays)];
        let onward = std::mem::replace(exit, after.into());
        function.blocks[after].terminator = Terminator::Jump(onward);
        let own: FxHashSet<Value> = function.definitions(self.block).collect();
        let (mut results, mut params) = (Vec::new(), Trip::default());
        for block in Cfg::reachable(function).into_iter().filter(|&block| block != self.block) {
            function.map_uses(block, |function, value| match own.contains(&value) {
                false => value,
                true => *params.entry(value).or_insert_with(|| {
                    results.push(value);
                    function.add_param(after, function.type_of(value))
                }),
            });
        }
        let exit = Edge::new(after, results);
        function.blocks[self.block].terminator.edges_mut()[usize::from(self.stays)] = exit.clone();
        exit
    }

    fn unroll(&self, function: &mut Function) {
        let exit = self.close(function);
        let [ahead, unrolled] = [(); 2].map(|()| function.new_block());
        for from in Cfg::reachable(function).into_iter().filter(|&from| from != self.block) {
            let edges = function.blocks[from].terminator.edges_mut().iter_mut();
            edges.filter(|edge| edge.target == self.block).for_each(|edge| edge.target = ahead);
        }

        let b = Builder::new(function, ahead);
        let start: Vec<Value> =
            self.params.iter().map(|&param| b.add_param(ahead, b.type_of(param))).collect();
        let trips = self.repeat(&b, &self.test, &start, TRIPS - 1);
        let mut all_run = trips.iter().fold(b.boolean(true), |all, trip| b.and(all, self.goes_on(&b, trip)));
        // Lanes that work together must stay on the same trip.
        if self.body.iter().any(|inst| inst.op.needs_warp()) {
            all_run = b.eq(b.ballot(b.not(all_run)), 0);
        }
        b.branch(all_run, unrolled, Edge::new(self.block, start.clone()));

        b.switch_to(unrolled);
        let last = &self.repeat(&b, &self.body, &start, TRIPS)[TRIPS - 1];
        let again = Edge::new(ahead, on_trip(last, &self.again));
        b.branch(self.goes_on(&b, last), again, Edge::new(exit.target, on_trip(last, &exit.args)));
        load_first(function, unrolled);
    }
}

fn on_trip(trip: &Trip, values: &[Value]) -> Vec<Value> {
    values.iter().map(|value| *trip.get(value).unwrap_or(value)).collect()
}

/// Moves the global loads to the start of the block, with what they need. A driver moves none past a sync.
fn load_first(function: &mut Function, block: Block) {
    let insts = std::mem::take(&mut function.blocks[block].insts);
    let mut pinned = FxHashSet::default();
    for inst in insts.iter().map(|&inst| &function.insts[inst]) {
        let can_move = inst.op.effect() == Effect::Pure || inst.op.is_read_only() || is_global_load(inst.op);
        if !can_move || inst.uses().any(|value| pinned.contains(&value)) {
            pinned.extend(inst.results.iter().copied());
        }
    }
    let mut early = FxHashSet::default();
    for inst in insts.iter().rev().map(|&inst| &function.insts[inst]) {
        let is_free_load = is_global_load(inst.op) && !pinned.contains(&inst.results[0]);
        if is_free_load || inst.results.iter().any(|result| early.contains(result)) {
            early.extend(inst.uses().chain(inst.results.iter().copied()));
        }
    }
    let is_early = |&inst: &Inst| function.insts[inst].results.iter().any(|result| early.contains(result));
    let (first, rest): (Vec<Inst>, Vec<Inst>) = insts.into_iter().partition(is_early);
    function.blocks[block].insts = [first, rest].concat().into();
}

pub fn unroll_loops(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut seen = FxHashSet::default();
    let mut left = MAX_LOOPS;
    for &block in &cfg.order {
        seen.insert(block);
        // With a second way around, the trips that lanes take together would change.
        let has_one_latch = cfg.distinct_predecessors(block).all(|from| seen.contains(&from));
        if let Some(found) = Loop::find(function, block).filter(|_| has_one_latch && left > 0) {
            found.unroll(function);
            left -= 1;
        }
    }
}
