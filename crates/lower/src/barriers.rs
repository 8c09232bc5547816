//! Makes every barrier one that all threads of the workgroup reach together, as Vulkan demands.
//!
//! A guest's barrier only counts arrivals: threads may wait at different ones, or have exited. A
//! kernel that might do so becomes a loop in which each thread runs on to its next barrier or its
//! exit, and then meets the others:
//!
//! ```text
//! barrier         becomes    resume = 1; slot0 = %x; jump meeting
//! store %x                 meeting:
//!                            barrier; exit if all have exited; dispatch on resume
//!                          resume1:
//!                            store slot0
//! ```
//!
//! All barriers share the slots, so the loop carries only as many values as are live at any one of them.

use anywarp_ir::analysis::{Cfg, Uniformity, live_across};
use anywarp_ir::*;
use anywarp_opt::{dispatch, promote_variables, structure};
use rustc_hash::{FxHashMap, FxHashSet};

fn is_barrier(op: Op) -> bool {
    matches!(op, Op::Barrier(_))
}

/// Whether the threads within `scope` may get to some barrier without each other.
pub fn has_stray_barriers(function: &Function, scope: Scope) -> Result<bool> {
    if !function.instructions().any(|inst| is_barrier(inst.op)) {
        return Ok(false);
    }
    let mut structured = function.clone();
    let body = structure(&mut structured)?;
    let uniformity = Uniformity::new(&structured, &body, scope);
    let has_barrier = |block| structured.block_instructions(block).any(|inst| is_barrier(inst.op));
    Ok(body.blocks().into_iter().any(|block| !uniformity.is_convergent(block) && has_barrier(block)))
}

/// Each barrier, with the values that are live across it.
type Barriers = Vec<(Inst, Vec<Value>)>;

/// Takes out the instructions of those live values that depend only on the thread and the launch. Computed once before the loop,
/// they need no slots.
fn take_invariants(function: &mut Function, barriers: &mut Barriers) -> Vec<Inst> {
    let blocks = Cfg::reachable(function);
    let mut is_invariant = SecondaryMap::<Value, bool>::new();
    let mut invariants = Vec::new();
    for &id in blocks.iter().flat_map(|&block| &function.blocks[block].insts) {
        let inst = &function.insts[id];
        let is_pure = inst.op.effect() == Effect::Pure;
        let is_fixed = |&operand: &Value| function.is_literal(operand) || is_pure && is_invariant[operand];
        if (is_pure || inst.op.space() == Some(Space::Constant))
            && inst.guard.is_none()
            && inst.operands.iter().all(is_fixed)
        {
            inst.results.iter().for_each(|&result| is_invariant[result] = true);
            invariants.push(id);
        }
    }
    let mut needed = FxHashSet::default();
    for (_, live) in barriers {
        needed.extend(live.extract_if(.., |value| is_invariant[*value]));
    }
    let mut taken = Vec::new();
    for &id in invariants.iter().rev() {
        if function.insts[id].results.iter().any(|result| needed.contains(result)) {
            needed.extend(function.insts[id].uses());
            taken.push(id);
        }
    }
    let is_taken: FxHashSet<Inst> = taken.iter().copied().collect();
    blocks.into_iter().for_each(|block| function.blocks[block].insts.retain(|id| !is_taken.contains(id)));
    taken.reverse();
    taken
}

/// Takes the values that are live across barriers through the meeting.
#[derive(Default)]
struct Slots {
    /// Where such a value is between barriers.
    homes: SecondaryMap<Value, Option<Variable>>,
    /// For each barrier, the home and the slot of each of its values.
    moves: FxHashMap<Inst, Vec<(Variable, Variable)>>,
    all: Vec<(Variable, Type)>,
}

impl Slots {
    fn new(function: &mut Function, barriers: Barriers) -> Self {
        let mut slots = Slots::default();
        let mut by_type_and_rank = FxHashMap::<(Type, usize), Variable>::default();
        for (barrier, live) in barriers {
            let mut counts = FxHashMap::<Type, usize>::default();
            let moves = slots.moves.entry(barrier).or_default();
            for value in live {
                let ty = function.type_of(value);
                let count = counts.entry(ty).or_default();
                let slot = *by_type_and_rank.entry((ty, *count)).or_insert_with(|| {
                    let slot = function.variables.push(ty);
                    slots.all.push((slot, ty));
                    slot
                });
                *count += 1;
                let home = *slots.homes[value].get_or_insert_with(|| function.variables.push(ty));
                moves.push((home, slot));
            }
        }
        slots
    }

    fn define(&self, b: &Builder, values: &[Value]) {
        for &value in values {
            if let Some(home) = self.homes[value] {
                b.set(home, value);
            }
        }
    }

    fn current(&self, b: &Builder, value: Value) -> Value {
        self.homes[value].map_or(value, |home| b.get(home))
    }

    /// A slot that kept its old value would be live all round the loop.
    fn clear(&self, b: &Builder) {
        for &(slot, ty) in &self.all {
            let nothing = b.function_mut().unspecified(ty);
            b.set(slot, nothing);
        }
    }

    fn save(&self, b: &Builder, barrier: Inst) {
        self.clear(b);
        for &(home, slot) in &self.moves[&barrier] {
            b.set(slot, b.get(home));
        }
    }

    fn restore(&self, b: &Builder, barrier: Inst) {
        for &(home, slot) in &self.moves[&barrier] {
            b.set(home, b.get(slot));
        }
    }
}

/// Says whether the kernel had to be changed.
pub fn converge_barriers(function: &mut Function) -> Result<bool> {
    if !has_stray_barriers(function, Scope::Workgroup)? {
        return Ok(false);
    }
    let mut barriers: Barriers = live_across(function, is_barrier).into_iter().collect();
    barriers.sort();
    let invariants = take_invariants(function, &mut barriers);
    let slots = Slots::new(function, barriers);
    let (blocks, threads) = (Cfg::reachable(function), function.threads());
    let exit_count = function.shared_bytes.next_multiple_of(4);
    function.shared_bytes = exit_count + 4;
    let mut resume_points = vec![function.entry];
    let b = &Builder::new(function, resume_points[0]);
    let [start, exit, waiting, meeting, end] = [(); 5].map(|()| b.new_block());
    let resume = b.new_variable(Type::I32);
    for block in blocks {
        let insts = std::mem::take(&mut b.function_mut().blocks[block].insts);
        let mut terminator = std::mem::take(&mut b.function_mut().blocks[block].terminator);
        let params = b.function().blocks[block].params.clone();
        b.switch_to(block);
        slots.define(b, &params);
        for id in insts {
            let mut inst = b.function().insts[id].clone();
            if is_barrier(inst.op) {
                slots.save(b, id);
                b.set(resume, resume_points.len() as u32);
                b.jump(meeting);
                b.switch_to(b.new_block());
                resume_points.push(b.block());
                slots.restore(b, id);
                continue;
            }
            inst.uses_mut().for_each(|value| *value = slots.current(b, *value));
            let results = inst.results.clone();
            b.function_mut().insts[id] = inst;
            b.append(id);
            slots.define(b, &results);
        }
        terminator.uses_mut().for_each(|value| *value = slots.current(b, *value));
        match terminator {
            Terminator::Exit => b.jump(exit),
            other => b.terminate(other),
        }
    }

    let word = Access::new(Space::Shared, Size::B4, Order::Plain);
    b.switch_to(exit);
    b.atomic(AtomicReduction { space: Space::Shared, reduction: Reduction::Add }, exit_count, 1);
    b.set(resume, resume_points.len() as u32);
    b.jump(waiting);

    b.switch_to(waiting);
    slots.clear(b);
    b.jump(meeting);
    resume_points.push(waiting);
    let next_round = dispatch(&mut b.function_mut(), resume, &resume_points);

    b.switch_to(start);
    invariants.into_iter().for_each(|inst| b.append(inst));
    b.guarded(b.eq(b.local_index(), 0), || b.store(word, exit_count, 0));
    b.barrier(Ordered::Shared);
    b.set(resume, 0);
    slots.clear(b);
    b.jump(next_round);

    b.switch_to(meeting);
    b.barrier(Ordered::All);
    let exited = b.load(word, exit_count)[0];
    b.barrier(Ordered::Shared);
    b.branch(b.eq(exited, threads), end, next_round);

    function.entry = start;
    promote_variables(function);
    Ok(true)
}
