//! Rules that give a simpler value for one operation. The builder applies them to all that it
//! emits, and `anywarp_opt::fold` to what is already there. Every rule is exact.

mod float;
mod integer;
mod wide;

use crate::analysis::KnownBits;
use crate::*;
use smallvec::SmallVec;

/// How far a mask is taken apart.
const MAX_MASK_DEPTH: u32 = 4;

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
        .filter(|_| !op.is_approximate())
        .and_then(|bits| eval::evaluate(op, t, &bits, function.nans));
    let bits = evaluated.or_else(|| KnownBits::of(&function, op, operands, ty).constant())?;
    drop(function);
    Some(b.constant(ty, bits))
}

fn selection(b: &Builder, op: Op, operands: &[Value]) -> Option<Value> {
    match (op, operands) {
        (Op::Select, &[condition, then, otherwise]) => select(b, condition, then, otherwise),
        (Op::Eq | Op::Ne, &[bit, zero])
            if b.as_constant(zero) == Some(0)
                && let Some(vote) = own_bit(b, bit) =>
        {
            Some(if op == Op::Ne { vote } else { b.not(vote) })
        }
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

/// `(lane, written, rest)` if `value` is `rest` but for one lane, which is how a guest keeps scalars in a vector.
pub fn lane_write(function: &Function, value: Value) -> Option<(u64, Value, Value)> {
    let [is_chosen, written, rest] = function.operands_of(Op::Select, value)?;
    let (own, chosen) = function.with_constant(Op::Eq, is_chosen)?;
    is_lane(function, own).then_some((chosen, written, rest))
}

fn is_lane(function: &Function, value: Value) -> bool {
    let last = u64::from(function.warp_width - 1);
    let thread =
        function.with_constant(Op::And, value).filter(|&(_, mask)| mask == last).map(|(thread, _)| thread);
    let is_whole = thread.is_some() || function.threads() <= function.warp_width;
    is_whole && function.operands_of::<0>(Op::LocalIndex, thread.unwrap_or(value)).is_some()
}

/// Looks past the writes to single lanes.
fn written_to_lane(function: &Function, whole: Value, lane: u64) -> Option<Value> {
    let width = u64::from(function.warp_width);
    let step = |&value: &Value| {
        lane_write(function, value)
            .map(|(chosen, written, rest)| if chosen == lane % width { written } else { rest })
    };
    std::iter::successors(step(&whole), step).take(4 * width as usize).last()
}

/// A lane's own bit of a mask that is made from ballots, or from all lanes and none.
fn own_bit(b: &Builder, bit: Value) -> Option<Value> {
    let (shifted, 1) = b.with_constant(Op::And, bit)? else { return None };
    let [mask, lane] = b.operands_of(Op::Shr, shifted)?;
    // A shift drops what a lane's number has beyond the mask's width.
    let is_modulo = b.type_of(mask).bits() == b.function().warp_width
        && b.operands_of::<0>(Op::LocalIndex, lane).is_some();
    (is_modulo || is_lane(&b.function(), lane)).then(|| as_condition(b, mask, MAX_MASK_DEPTH))?
}

fn as_condition(b: &Builder, mask: Value, depth: u32) -> Option<Value> {
    if let Some(bits) = b.as_constant(mask) {
        return (bits == 0 || bits == b.type_of(mask).mask()).then(|| b.boolean(bits != 0));
    }
    let is_guarded = b.function().producer(mask)?.guard.is_some();
    match b.producer(mask).filter(|_| depth > 0 && !is_guarded)? {
        (Op::Ballot, operands) => Some(operands[0]),
        (Op::Select, operands) => {
            let [then, otherwise] = [1, 2].map(|arm| as_condition(b, operands[arm], depth - 1));
            Some(b.select(operands[0], then?, otherwise?))
        }
        (op @ (Op::And | Op::Or | Op::Xor | Op::Not), operands) => {
            let conditions = operands.iter().map(|&operand| as_condition(b, operand, depth - 1));
            Some(b.apply(op, &conditions.collect::<Option<Values>>()?))
        }
        _ => None,
    }
}

fn across_lanes(b: &Builder, op: Op, operands: &[Value]) -> Option<Value> {
    if let (Op::Shuffle, &[value, lane]) = (op, operands)
        && let Some(written) =
            b.as_constant(lane).and_then(|lane| written_to_lane(&b.function(), value, lane))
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
