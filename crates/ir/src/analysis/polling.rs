//! Finds loops that may be waiting for another thread.

use super::{Cfg, Loops};
use crate::*;
use rustc_hash::FxHashSet;

/// Whether some loop may be waiting for memory in `space` to change.
///
/// That is a loop with a branch that depends on an atomic or a coherent load inside it, unless the
/// address moves on with every trip.
pub fn polls(function: &Function, space: Space) -> Result<bool> {
    Ok(polled(function)?.into_iter().any(|inst| inst.op.space() == Some(space)))
}

/// The atomics and loads that such loops depend on.
pub fn polled(function: &Function) -> Result<Vec<&Instruction>> {
    let cfg = Cfg::new(function);
    let loops = Loops::new(function, &cfg)?;
    let values = (0..loops.loops.len()).flat_map(|index| Body::new(function, &cfg, &loops, index).polled());
    Ok(values.filter_map(|value| function.producer(value)).collect())
}

struct Body<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    loops: &'a Loops,
    index: usize,
    defined: FxHashSet<Value>,
}

impl<'a> Body<'a> {
    fn new(function: &'a Function, cfg: &'a Cfg, loops: &'a Loops, index: usize) -> Self {
        let defined = loops.blocks(index).iter().flat_map(|&block| function.definitions(block)).collect();
        Body { function, cfg, loops, index, defined }
    }

    fn conditions(&self, of: impl Fn(Block) -> bool) -> Vec<Value> {
        let blocks = self.loops.blocks(self.index).iter().filter(|&&block| of(block));
        blocks.filter_map(|&block| self.function.blocks[block].terminator.condition()).collect()
    }

    fn polled(&self) -> Vec<Value> {
        let function = self.function;
        let leaves = |block| function.successors(block).any(|next| !self.loops.contains(self.index, next));
        let mut pending = self.conditions(leaves);
        // A value that is merged inside the loop can depend on any of its branches.
        let mut other_branches = self.conditions(|block| !leaves(block));
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some(value) = pending.pop() {
            if !self.defined.contains(&value) || !seen.insert(value) {
                continue;
            }
            if let Some(inst) = function.producer(value) {
                let may_change =
                    inst.op.is_atomic() || matches!(inst.op, Op::Load(Access { order: Order::Coherent, .. }));
                if may_change && !self.advances(inst.operands[0], 8) {
                    found.push(value);
                }
                pending.extend(inst.uses());
            } else if let Some(arguments) = self.arguments(value) {
                pending.extend(arguments);
                if !self.is_counter(value) && !self.has_one_successor(value) {
                    pending.append(&mut other_branches);
                }
            }
        }
        found
    }

    fn arguments(&self, param: Value) -> Option<impl Iterator<Item = Value>> {
        let Definition::Param(block) = self.function.definition(param) else { return None };
        let index = self.function.blocks[block].params.iter().position(|&other| other == param)?;
        Some(self.cfg.arguments(self.function, block, index))
    }

    /// Whether `value` is a header's parameter whose next value is the same on every way around the loop.
    fn has_one_successor(&self, value: Value) -> bool {
        let (function, blocks) = (self.function, self.loops.blocks(self.index));
        let &[header] = &self.loops.loops[self.index].headers[..] else { return false };
        let Some(index) = function.blocks[header].params.iter().position(|&param| param == value) else {
            return false;
        };
        let edges = blocks.iter().flat_map(|&block| function.blocks[block].terminator.edges());
        let mut nexts = edges.filter(|edge| edge.target == header).map(|edge| edge.args[index]);
        nexts.next().is_some_and(|first| nexts.all(|next| next == first))
    }

    /// Whether `value` is a header's parameter to which every trip adds the same amount.
    fn is_counter(&self, value: Value) -> bool {
        let Definition::Param(block) = self.function.definition(value) else { return false };
        let steps = |next| {
            let operands = self.function.operands_of(Op::Add, next);
            operands.is_some_and(|[a, b]| {
                a == value && !self.defined.contains(&b) || b == value && !self.defined.contains(&a)
            })
        };
        let is_initial = |argument| argument != value && !self.defined.contains(&argument);
        self.loops.loops[self.index].headers == [block]
            && self
                .arguments(value)
                .is_some_and(|mut all| all.all(|argument| is_initial(argument) || steps(argument)))
    }

    /// Whether `address` is a counter scaled by a constant and offset by what the loop does not change.
    fn advances(&self, address: Value, depth: u32) -> bool {
        let Some(inst) = self.function.producer(address).filter(|_| depth > 0) else {
            return self.is_counter(address);
        };
        let mut changing = inst.operands.iter().filter(|&&operand| !self.is_invariant(operand, depth));
        matches!(inst.op, Op::Add | Op::Sub | Op::Shl | Op::Mul | Op::SignExtend | Op::Pack)
            && changing.next().is_some_and(|&operand| self.advances(operand, depth - 1))
            && changing.next().is_none()
    }

    fn is_invariant(&self, value: Value, depth: u32) -> bool {
        let recomputed = |inst: &Instruction| {
            let repeats = inst.op.effect() == Effect::Pure || inst.op.space() == Some(Space::Constant);
            repeats && depth > 0 && inst.operands.iter().all(|&operand| self.is_invariant(operand, depth - 1))
        };
        !self.defined.contains(&value) || self.function.producer(value).is_some_and(recomputed)
    }
}
