//! Computes what another lane would give, where that only depends on the lane's number.

use anywarp_ir::analysis::Uniformity;
use anywarp_ir::*;

/// About what a shuffle costs, as the result can often leave a loop.
const MAX_STEPS: u32 = 12;

/// `value` in the lane `lane`, without a shuffle.
pub fn in_lane(b: &Builder, uniformity: &Uniformity, value: Value, lane: Value) -> Option<Value> {
    steps(&b.function(), uniformity, value, MAX_STEPS)?;
    let last = b.function().warp_width - 1;
    Some(rebuild(b, uniformity, value, b.or(b.and(b.local_index(), !last), b.and(lane, last))))
}

/// How many of `budget` are left after computing `value` from the thread's number and uniform values.
fn steps(function: &Function, uniformity: &Uniformity, value: Value, budget: u32) -> Option<u32> {
    if uniformity.is_known_uniform(function, value) {
        return Some(budget);
    }
    let inst = function.producer(value).filter(|inst| inst.op.effect() == Effect::Pure)?;
    let is_plain = inst.op == Op::LocalIndex || !inst.operands.is_empty() && inst.op.denormals().is_none();
    let left = budget.checked_sub(1).filter(|_| is_plain)?;
    inst.operands
        .iter()
        .try_fold(left, |left, &operand| steps(function, uniformity, function.resolve(operand), left))
}

fn rebuild(b: &Builder, uniformity: &Uniformity, value: Value, thread: Value) -> Value {
    let is_uniform = uniformity.is_known_uniform(&b.function(), value);
    match b.producer(value).filter(|_| !is_uniform) {
        None => value,
        Some((Op::LocalIndex, _)) => thread,
        Some((op, operands)) => b.apply(
            op,
            &operands.iter().map(|&operand| rebuild(b, uniformity, operand, thread)).collect::<Values>(),
        ),
    }
}
