//! Rules that give a simpler value for one operation. The builder applies them to all that it
//! emits, and `passes::fold` to what is already there. Every rule is exact.

mod float;
mod integer;
mod wide;

use crate::analysis::KnownBits;
use crate::*;
use smallvec::SmallVec;

pub fn simplify(b: &Builder, op: Op, operands: &mut [Value]) -> Option<Value> {
    if op.effect() != Effect::Pure {
        return across_lanes(b, op, operands);
    }
    if op.is_commutative() {
        operands.sort_by_key(|&operand| b.as_constant(operand).is_some());
    }
    constant(b, op, operands)
        .or_else(|| selection(b, op, operands))
        .or_else(|| integer::simplify(b, op, operands))
        .or_else(|| wide::simplify(b, op, operands))
        .or_else(|| float::simplify(b, op, operands))
}

fn constant(b: &Builder, op: Op, operands: &[Value]) -> Option<Value> {
    let function = b.function();
    let t = op.type_parameter(operands, &function);
    let ty = op.result_type(t);
    let constants: Option<SmallVec<[u64; 3]>> =
        operands.iter().map(|&operand| function.as_constant(operand)).collect();
    // A device's approximation of a constant must equal its approximation of the same number at run time.
    let evaluated = constants
        .filter(|_| !matches!(op, Op::Special(_)))
        .and_then(|bits| eval::evaluate(op, t, &bits, function.nans));
    let bits = evaluated.or_else(|| KnownBits::of(&function, op, operands, ty).constant())?;
    drop(function);
    Some(b.constant(ty, bits))
}

fn selection(b: &Builder, op: Op, operands: &[Value]) -> Option<Value> {
    match (op, operands) {
        (Op::Select, &[condition, then, otherwise]) => select(b, condition, then, otherwise),
        // A test of a number that only encodes a condition.
        (Op::Eq | Op::Ne | Op::ULt | Op::ULe | Op::SLt | Op::SLe, &[encoded, limit]) => {
            let [condition, then, otherwise] = b.operands_of(Op::Select, encoded)?;
            let all_constant = [then, otherwise, limit].iter().all(|&value| b.as_constant(value).is_some());
            all_constant
                .then(|| b.select(condition, b.apply(op, &[then, limit]), b.apply(op, &[otherwise, limit])))
        }
        (Op::LocalId(axis), _) => {
            let size = b.function().workgroup?;
            (size[axis as usize] == size.iter().product()).then(|| b.local_index())
        }
        _ => None,
    }
}

fn select(b: &Builder, condition: Value, then: Value, otherwise: Value) -> Option<Value> {
    let is_unspecified = |value| b.function().definition(value) == Definition::Unspecified;
    if b.as_constant(condition) == Some(0) {
        return Some(otherwise);
    }
    if b.as_constant(condition) == Some(1) || then == otherwise || is_unspecified(otherwise) {
        return Some(then);
    }
    if is_unspecified(then) {
        return Some(otherwise);
    }
    if b.type_of(then) == Type::Bool {
        match (b.as_constant(then), b.as_constant(otherwise)) {
            (Some(1), _) => return Some(b.or(condition, otherwise)),
            (Some(_), _) => return Some(b.and(b.not(condition), otherwise)),
            (_, Some(0)) => return Some(b.and(condition, then)),
            (_, Some(_)) => return Some(b.or(b.not(condition), then)),
            _ => {}
        }
    }
    let arms_under = |value| b.operands_of(Op::Select, value).filter(|[inner, _, _]| *inner == condition);
    if let Some([_, then, _]) = arms_under(then) {
        return Some(b.select(condition, then, otherwise));
    }
    if let Some([_, _, otherwise]) = arms_under(otherwise) {
        return Some(b.select(condition, then, otherwise));
    }
    b.operands_of(Op::Not, condition).map(|[inverse]| b.select(inverse, otherwise, then))
}

/// Looks past the writes to single lanes, with which a guest keeps scalars in a vector.
fn written_to_lane(b: &Builder, whole: Value, lane: u64) -> Option<Value> {
    let last = u64::from(b.function().warp_width - 1);
    let step = |&value: &Value| {
        let [is_chosen, written, rest] = b.operands_of(Op::Select, value)?;
        let (own, chosen) = b.with_constant(Op::Eq, is_chosen)?;
        let (thread, mask) = b.with_constant(Op::And, own)?;
        b.operands_of::<0>(Op::LocalIndex, thread).filter(|_| mask == last)?;
        Some(if chosen == lane & last { written } else { rest })
    };
    std::iter::successors(step(&whole), step).take(4 * last as usize).last()
}

fn across_lanes(b: &Builder, op: Op, operands: &[Value]) -> Option<Value> {
    if let (Op::Shuffle, &[value, lane]) = (op, operands)
        && let Some(written) = b.as_constant(lane).and_then(|lane| written_to_lane(b, value, lane))
    {
        return Some(b.shuffle(written, lane));
    }
    let bits = b.as_constant(*operands.first()?)?;
    let mask = Type::lane_mask(b.function().warp_width);
    match op {
        Op::Shuffle | Op::AnyLane => Some(operands[0]),
        Op::Ballot if bits == 0 => Some(b.constant(mask, 0)),
        Op::Agree => Some(b.constant(mask, u64::MAX)),
        _ => None,
    }
}
