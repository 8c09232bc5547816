//! Finds the edges that can only lead out of a loop.
//!
//! A structured loop has one exit, so a `break` sets a flag that is tested there. A driver compiles the plain jump
//! far better, and no lane can tell the two apart.

use crate::*;
use rustc_hash::FxHashMap;

/// Of the blocks between a `break` and the exit.
const MAX_STEPS: usize = 64;

/// The edge to `after` that `edge` always ends in with nothing done on the way, unless it gets to `tail` first.
pub fn break_from(function: &Function, edge: &Edge, tail: Block, after: Block) -> Option<Edge> {
    let (mut passed, mut computed, mut edge) = (FxHashMap::default(), FxHashMap::default(), edge);
    for _ in 0..MAX_STEPS {
        let args: Vec<Value> = edge.args.iter().map(|arg| *passed.get(arg).unwrap_or(arg)).collect();
        if edge.target == tail || args.iter().any(|arg| computed.contains_key(arg)) {
            return None;
        }
        if edge.target == after {
            return Some(Edge::new(after, args));
        }
        let block = &function.blocks[edge.target];
        passed.extend(block.params.iter().copied().zip(args));
        let bits = |computed: &FxHashMap<Value, u64>, value| {
            computed.get(&value).copied().or(function.as_constant(*passed.get(&value).unwrap_or(&value)))
        };
        for inst in function.block_instructions(edge.target) {
            let operands: Vec<u64> =
                inst.operands.iter().map(|&operand| bits(&computed, operand)).collect::<Option<_>>()?;
            let t = (inst.op.effect() == Effect::Pure)
                .then(|| inst.op.type_parameter(&inst.operands, function))?;
            computed.insert(inst.results[0], eval::evaluate(inst.op, t, &operands, function.nans)?);
        }
        edge = match &block.terminator {
            Terminator::Exit | Terminator::Return(_) => return None,
            Terminator::Jump(next) => next,
            Terminator::Branch(condition, edges) => &edges[usize::from(bits(&computed, *condition)? == 0)],
        };
    }
    None
}
