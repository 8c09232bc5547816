//! Makes the workgroup a row of threads, for back ends that arrange threads themselves.

use super::rewrite::rewrite_values;
use anywarp_ir::*;

/// Derives thread ids from the thread's index, and pads the workgroup to a multiple of `multiple`.
/// `predicate` must then mask the padding.
pub fn flatten_workgroup(function: &mut Function, multiple: u32) {
    let Some([x, y, _]) = function.workgroup else { return };
    rewrite_values(function, |b, inst| {
        let Op::LocalId(axis) = inst.op else { return None };
        let index = b.local_index();
        Some(match axis {
            Axis::X => remainder(b, index, x),
            Axis::Y => remainder(b, quotient(b, index, x), y),
            Axis::Z => quotient(b, index, x * y),
        })
    });
    function.workgroup = Some([function.threads().next_multiple_of(multiple), 1, 1]);
}

/// Removes the lanes from `threads` on, which only pad the last warp, if they can change nothing.
///
/// They repeat their warp's scalar loads. Outside lockstep, that would race with the stores of its real lanes.
pub fn drop_idle_padding(function: &mut Function, threads: u32) {
    if function.threads() == threads || function.needs_warp() {
        return;
    }
    let mut padding = function.clone();
    rewrite_values(&mut padding, |b, inst| {
        let (index, limit) = match (inst.op, &inst.operands[..]) {
            (Op::ULt, &[index, limit]) | (Op::ULe, &[limit, index]) => (index, b.as_constant(limit)?),
            _ => return None,
        };
        let is_decided = b.function().producer(index)?.op == Op::LocalIndex && limit <= threads.into();
        is_decided.then(|| b.boolean(inst.op == Op::ULe))
    });
    super::clean_up(&mut padding);
    if !padding.instructions().any(|inst| inst.op.writes(Space::Global) || inst.op.writes(Space::Shared)) {
        function.workgroup = Some([threads, 1, 1]);
    }
}

/// Exact while both numbers are at most [`MAX_THREADS`]: the error of the reciprocal stays below one step.
fn quotient(b: &Builder, index: Value, divisor: u32) -> Value {
    const SCALE: u32 = MAX_THREADS * MAX_THREADS;
    if divisor.is_power_of_two() {
        b.shr(index, divisor.ilog2())
    } else {
        b.shr(b.mul(index, SCALE.div_ceil(divisor)), SCALE.ilog2())
    }
}

fn remainder(b: &Builder, index: Value, divisor: u32) -> Value {
    if divisor.is_power_of_two() {
        b.and(index, divisor - 1)
    } else {
        b.sub(index, b.mul(quotient(b, index, divisor), divisor))
    }
}
