//! Integer and boolean identities. A commutative operation has its constant on the right.

use crate::*;

pub fn simplify(b: &Builder, op: Op, operands: &[Value]) -> Option<Value> {
    match (op, operands) {
        (Op::Add | Op::Sub | Op::Mul | Op::UDiv | Op::Carry, &[x, y]) => arithmetic(b, op, x, y),
        (Op::And | Op::Or | Op::Xor, &[x, y]) => logic(b, op, x, y),
        (Op::Not, &[x]) => not(b, x),
        (Op::Shl | Op::Shr | Op::Sar, &[x, count]) => shift(b, op, x, count),
        (Op::UMin, &[x, y]) => (b.known(x).possible <= b.known(y).certain).then_some(x),
        (Op::Eq | Op::Ne | Op::ULt | Op::ULe | Op::SLt | Op::SLe, &[x, y]) => {
            decided(b, op, x, y).map(|truth| b.boolean(truth)).or_else(|| equality(b, op, x, y))
        }
        _ => None,
    }
}

fn arithmetic(b: &Builder, op: Op, x: Value, y: Value) -> Option<Value> {
    match (op, b.as_constant(y)) {
        (Op::Add, Some(0)) | (Op::Mul, Some(1)) => Some(x),
        (Op::Add, Some(outer)) => {
            b.with_constant(Op::Add, x).map(|(x, inner)| b.add(x, inner.wrapping_add(outer)))
        }
        // Constants move outward, where they merge and become address offsets.
        (Op::Add, None) => [(x, y), (y, x)].into_iter().find_map(|(x, y)| {
            let moved = b.with_constant(Op::Add, x).map(|(x, constant)| b.add(b.add(x, y), constant));
            moved.or_else(|| {
                let [whole, part] = b.operands_of(Op::Sub, x)?;
                if part == y {
                    Some(whole)
                } else {
                    (b.as_constant(whole) == Some(0)).then(|| b.sub(y, part))
                }
            })
        }),
        (Op::Sub, Some(constant)) => Some(b.add(x, constant.wrapping_neg())),
        (Op::Sub, None) if x == y => Some(b.constant(b.type_of(x), 0)),
        (Op::Sub, None) => without_term(b, x, y, 3),
        (Op::Mul, Some(constant)) if constant.is_power_of_two() => Some(b.shl(x, constant.ilog2())),
        (Op::UDiv, Some(constant)) if constant.is_power_of_two() => Some(b.shr(x, constant.ilog2())),
        (Op::UDiv, _)
            if b.type_of(x) == Type::I64 && (b.known(x).possible | b.known(y).possible) >> 32 == 0 =>
        {
            Some(b.zero_extend(b.udiv(b.low(x), b.low(y))))
        }
        (Op::Carry, _) if (b.known(x).possible + b.known(y).possible) >> 32 == 0 => Some(b.boolean(false)),
        _ => None,
    }
}

/// What is left of a sum that has `term` in it.
fn without_term(b: &Builder, sum: Value, term: Value, depth: u32) -> Option<Value> {
    let [x, y] = b.operands_of(Op::Add, sum).filter(|_| depth > 0)?;
    [(x, y), (y, x)].into_iter().find_map(|(x, y)| {
        if x == term { Some(y) } else { without_term(b, x, term, depth - 1).map(|rest| b.add(rest, y)) }
    })
}

fn logic(b: &Builder, op: Op, x: Value, y: Value) -> Option<Value> {
    let ty = b.type_of(x);
    let covers = |big: Value, small: Value| b.known(small).possible & !b.known(big).certain == 0;
    let opposite = b.operands_of(Op::Not, x) == Some([y]) || b.operands_of(Op::Not, y) == Some([x]);
    match op {
        Op::And | Op::Or if x == y => return Some(x),
        Op::And if covers(y, x) => return Some(x),
        Op::Or if covers(x, y) => return Some(x),
        Op::Xor if x == y => return Some(b.constant(ty, 0)),
        _ if opposite => return Some(b.constant(ty, if op == Op::And { 0 } else { u64::MAX })),
        Op::Or if ty == Type::Bool => return joined_ranges(b, x, y),
        _ => {}
    }
    let constant = b.as_constant(y)?;
    if let Some([inner, other]) = b.operands_of(op, x).filter(|&[_, other]| b.as_constant(other).is_some()) {
        return Some(b.apply(op, &[inner, b.apply(op, &[other, y])]));
    }
    match op {
        Op::Xor if constant == 0 => Some(x),
        Op::Xor if constant == ty.mask() => Some(b.not(x)),
        Op::And => {
            let shifted = || {
                let (x, count) =
                    b.with_constant(Op::Shr, x).filter(|&(_, count)| count < ty.bits().into())?;
                reduced_to(b, x, constant << count & ty.mask()).map(|x| b.shr(x, count))
            };
            reduced_to(b, x, constant).or_else(shifted).map(|x| b.and(x, y))
        }
        _ => None,
    }
}

/// An operand of `value` that has the same bits under `mask`.
fn reduced_to(b: &Builder, value: Value, mask: u64) -> Option<Value> {
    let (op, operands) = b.producer(value)?;
    let relevant = match op {
        Op::Or | Op::Xor | Op::And => mask,
        // Carries come from below.
        Op::Add => u64::MAX.checked_shr(mask.leading_zeros())?,
        _ => return None,
    };
    let changes = |operand| if op == Op::And { !b.known(operand).certain } else { b.known(operand).possible };
    [(0, 1), (1, 0)]
        .into_iter()
        .find(|&(_, other)| changes(operands[other]) & relevant == 0)
        .map(|(kept, _)| operands[kept])
}

fn not(b: &Builder, x: Value) -> Option<Value> {
    let (op, operands) = b.producer(x)?;
    let inverse = match op {
        Op::Not => return Some(operands[0]),
        Op::Compare(comparison) => {
            return Some(b.apply(
                Op::Compare(Comparison { relation: comparison.relation.negated(), ..comparison }),
                &operands,
            ));
        }
        Op::Eq => Op::Ne,
        Op::Ne => Op::Eq,
        Op::ULt => Op::ULe,
        Op::ULe => Op::ULt,
        Op::SLt => Op::SLe,
        Op::SLe => Op::SLt,
        _ => return None,
    };
    Some(b.apply(inverse, &[operands[1], operands[0]]))
}

fn shift(b: &Builder, op: Op, x: Value, count: Value) -> Option<Value> {
    let ty = b.type_of(x);
    let width = u64::from(ty.bits());
    if op == Op::Sar && b.known(x).possible & ty.sign_bit() == 0 {
        return Some(b.shr(x, count));
    }
    let Some(count) = b.as_constant(count).map(|count| count % width) else {
        return reduced_to(b, count, width - 1).map(|count| b.apply(op, &[x, count]));
    };
    if count == 0 {
        return Some(x);
    }
    let shifted = |x, count: u64| b.apply(op, &[x, b.word(count as u32)]);
    if let Some((x, first)) = b.with_constant(op, x).filter(|(_, first)| first + count < width) {
        return Some(shifted(x, first + count));
    }
    if op == Op::Shr
        && let Some((x, _)) = b.with_constant(Op::Shl, x).filter(|&(_, left)| left == count)
    {
        return Some(b.and(x, ty.mask() >> count));
    }
    if op == Op::Sar
        && let Some((x, _)) = b.with_constant(Op::Shl, x).filter(|&(_, left)| left == count)
        && u64::from(sign_copies(b, x, 3)) >= count
    {
        return Some(x);
    }
    let kept = if op == Op::Shl { ty.mask() >> count } else { ty.mask() >> count << count };
    // The low half of a 64-bit shift must stay recognisable, so only right shifts drop operands.
    reduced_to(b, x, kept).filter(|_| op != Op::Shl).map(|x| shifted(x, count))
}

/// The outcome of a comparison that the operands' ranges decide.
fn decided(b: &Builder, op: Op, x: Value, y: Value) -> Option<bool> {
    if x == y {
        return Some(matches!(op, Op::Eq | Op::ULe | Op::SLe));
    }
    let (sign_bit, x, y) = (b.type_of(x).sign_bit(), b.known(x), b.known(y));
    let (always, never) = match op {
        Op::Eq | Op::Ne => {
            return (x.certain & !y.possible | y.certain & !x.possible != 0).then_some(op == Op::Ne);
        }
        Op::SLt | Op::SLe if (x.possible | y.possible) & sign_bit != 0 => return None,
        Op::ULt | Op::SLt => (x.possible < y.certain, x.certain >= y.possible),
        _ => (x.possible <= y.certain, x.certain > y.possible),
    };
    (always || never).then_some(always)
}

/// A range of one number is a test for that number, and a constant term moves to the other side.
fn equality(b: &Builder, op: Op, x: Value, y: Value) -> Option<Value> {
    match (op, b.as_constant(y)?) {
        (Op::ULt, 1) => Some(b.eq(x, 0)),
        (Op::Eq | Op::Ne, limit) => {
            let (x, term) = b.with_constant(Op::Add, x)?;
            // Only where a mask has taken a float's sign away. A loop's counter would stay alive beside its next value.
            b.with_constant(Op::And, x)?;
            Some(b.apply(op, &[x, b.constant(b.type_of(x), limit.wrapping_sub(term))]))
        }
        _ => None,
    }
}

/// The number, the start and the length of a test that a number lies in a range.
fn as_range(b: &Builder, test: Value) -> Option<(Value, u64, u64)> {
    let (moved, length) = match b.with_constant(Op::Eq, test) {
        Some((x, only)) => return Some((x, only, 1)),
        None => b.with_constant(Op::ULt, test)?,
    };
    let (x, term) = b.with_constant(Op::Add, moved).unwrap_or((moved, 0));
    Some((x, term.wrapping_neg() & b.type_of(x).mask(), length))
}

/// One test for two ranges, of which the second begins where the first ends.
fn joined_ranges(b: &Builder, first: Value, second: Value) -> Option<Value> {
    let (x, start, length) = as_range(b, first)?;
    let (same, next, more) = as_range(b, second)?;
    let total = length.checked_add(more).filter(|&total| total <= b.type_of(x).mask())?;
    (x == same && start.checked_add(length) == Some(next)).then(|| b.ult(b.sub(x, start), total))
}

/// How many of the bits below the sign are sure to equal it.
fn sign_copies(b: &Builder, x: Value, depth: u32) -> u32 {
    let (ty, known) = (b.type_of(x), b.known(x));
    let spare = 64 - ty.bits();
    let plainly = (known.possible << spare).leading_zeros().max((known.certain << spare).leading_ones());
    let derived = b.producer(x).filter(|_| depth > 0).map_or(0, |(op, operands)| {
        let of = |index: usize| sign_copies(b, operands[index], depth - 1);
        match op {
            Op::Add | Op::Sub => of(0).min(of(1)).saturating_sub(1),
            Op::Mul => (of(0) + of(1)).saturating_sub(ty.bits()),
            Op::SMin | Op::SMax => of(0).min(of(1)),
            Op::Sar => of(0) + b.as_constant(operands[1]).map_or(0, |count| count as u32 % ty.bits()),
            // Four products of bytes take 19 bits.
            Op::Dot(_) => 13,
            _ => 0,
        }
    });
    derived.max(plainly.saturating_sub(1)).min(ty.bits() - 1)
}
