//! Finds the shuffles of a pixel shader that stay within a quad, and the derivatives built from them.
//! Neither needs to know what a warp is.

use anywarp_ir::*;
use anywarp_opt::rewrite_values;
use smallvec::SmallVec;

pub fn recover_quads(function: &mut Function) {
    if function.stage != Stage::Pixel {
        return;
    }
    let lanes = u64::from(function.warp_width);
    rewrite_values(function, |b, inst| match (inst.op, &inst.operands[..]) {
        (Op::Shuffle, &[value, source]) => {
            let source = |lane| in_lane(&b.function(), source, lane, DEPTH).map(|source| source % lanes);
            let first = source(0).filter(|&first| first < 4)?;
            let follows =
                |pattern: &dyn Fn(u64) -> u64| (0..lanes).all(|lane| source(lane) == Some(pattern(lane)));
            // A lane that is guarded off still has a value for its neighbours.
            b.set_guard(None);
            if first != 0 && follows(&|lane| lane ^ first) {
                return Some(b.quad_swap(first as u32, value));
            }
            follows(&|lane| lane & !3 | first).then(|| b.quad_broadcast(first as u32, value))
        }
        (Op::FAdd(FloatMode { rounding: Rounding::Nearest, .. }), &[x, y]) => {
            derivative(b, x, y).or_else(|| derivative(b, y, x))
        }
        _ => None,
    });
}

/// Deeper than the arithmetic that picks a lane.
const DEPTH: u32 = 12;

/// What `value` is in a lane, if it depends on nothing else.
fn in_lane(function: &Function, value: Value, lane: u64, depth: u32) -> Option<u64> {
    let value = function.resolve(value);
    let Some(inst) = function.producer(value).filter(|_| depth > 0) else {
        return function.as_constant(value);
    };
    if inst.op == Op::LocalIndex {
        return Some(lane);
    }
    let operands: SmallVec<[u64; 3]> = inst
        .operands
        .iter()
        .map(|&operand| in_lane(function, operand, lane, depth - 1))
        .collect::<Option<_>>()?;
    eval::evaluate(inst.op, inst.op.type_parameter(&inst.operands, function), &operands, function.nans)
}

/// A float whose sign depends on the lane: the float, and a bit for each lane in which it is negated.
fn signed_by_lane(b: &Builder, value: Value) -> Option<(Value, u64)> {
    let [condition, then, otherwise] = b.operands_of(Op::Select, value)?;
    let function = b.function();
    let holds = (0..function.warp_width.into())
        .try_fold(0, |holds, lane| Some(holds | in_lane(&function, condition, lane, DEPTH)? << lane));
    if function.operands_of(Op::FNeg, then) == Some([otherwise]) {
        return Some((otherwise, holds?));
    }
    let all = u64::MAX >> (64 - function.warp_width);
    (function.operands_of(Op::FNeg, otherwise)? == [then]).then_some((then, holds? ^ all))
}

/// The sum of a lane's own value and its neighbour's, with one of the two negated in each lane.
fn derivative(b: &Builder, own: Value, neighbour: Value) -> Option<Value> {
    let ((own, own_negated), (neighbour, neighbour_negated)) =
        (signed_by_lane(b, own)?, signed_by_lane(b, neighbour)?);
    let [swapped] = b.operands_of(Op::Bitcast(Type::F32), neighbour)?;
    let (op, sent) = b.producer(swapped)?;
    let (axis, first_of_pair) = match op {
        Op::QuadSwap(1) => (Axis::X, 0x5555_5555_5555_5555),
        Op::QuadSwap(2) => (Axis::Y, 0x3333_3333_3333_3333),
        _ => return None,
    };
    let is_own = b.operands_of(Op::Bitcast(Type::I32), sent[0]) == Some([own])
        || b.operands_of(Op::Bitcast(Type::F32), own) == Some([sent[0]]);
    let all = u64::MAX >> (64 - b.function().warp_width);
    if !is_own || own_negated ^ neighbour_negated != all {
        return None;
    }
    match own_negated ^ first_of_pair & all {
        0 => Some(b.derivative(axis, own)),
        flipped => (flipped == all).then(|| b.fneg(b.derivative(axis, own))),
    }
}
