//! Makes the workgroup a row of threads, for back ends that arrange threads themselves.

use super::rewrite::rewrite_values;
use anywarp_ir::*;
use rustc_hash::FxHashMap;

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
    // What each padding lane has for the values that depend on its index alone.
    let mut known = FxHashMap::<Value, Vec<u64>>::default();
    let lanes = u64::from(threads)..function.threads().into();
    rewrite_values(&mut padding, |b, inst| {
        let numbers: Vec<u64> = match inst.op {
            Op::LocalIndex => lanes.clone().collect(),
            op if op.effect() == Effect::Pure
                && inst.operands.iter().any(|operand| known.contains_key(operand)) =>
            {
                let t = op.type_parameter(&inst.operands, &b.function());
                let in_lane = |lane: usize| {
                    let number =
                        |operand: &Value| b.as_constant(*operand).or_else(|| Some(known.get(operand)?[lane]));
                    eval::evaluate(
                        op,
                        t,
                        &inst.operands.iter().map(number).collect::<Option<Vec<_>>>()?,
                        function.nans,
                    )
                };
                (0..lanes.clone().count()).map(in_lane).collect::<Option<_>>()?
            }
            _ => return None,
        };
        if numbers.iter().all(|&number| number == numbers[0]) {
            return Some(b.constant(b.type_of(inst.results[0]), numbers[0]));
        }
        known.insert(inst.results[0], numbers);
        None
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
