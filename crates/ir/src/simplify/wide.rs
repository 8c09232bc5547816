//! Recovers 64-bit arithmetic that a compiler split into halves.
//!
//! Recovery starts from a `pack`, that is from a use of the whole number such as an address.

use crate::*;
use smallvec::{SmallVec, smallvec};

type Terms = SmallVec<[Value; 8]>;

pub fn simplify(b: &Builder, op: Op, operands: &[Value]) -> Option<Value> {
    match (op, operands) {
        (Op::Pack, &[low, high]) => {
            whole(b, low, high).or_else(|| sum(b, low, high)).or_else(|| selection(b, low, high))
        }
        (Op::Add, &[x, y]) if b.type_of(x) == Type::I64 => regrouped(b, x, y).or_else(|| regrouped(b, y, x)),
        (Op::Low | Op::High, &[wide]) => match (op, b.producer(wide)?) {
            (Op::Low, (Op::Pack | Op::SignExtend, halves)) => Some(halves[0]),
            (Op::High, (Op::Pack, halves)) => Some(halves[1]),
            (Op::High, (Op::SignExtend, halves)) => Some(b.sar(halves[0], 31)),
            _ => None,
        },
        _ => None,
    }
}

/// The number of which these are plainly the two halves.
fn whole(b: &Builder, low: Value, high: Value) -> Option<Value> {
    if b.with_constant(Op::Sar, high).is_some_and(|(source, count)| count == 31 && equal(b, source, low, 2)) {
        return Some(b.sign_extend(low));
    }
    b.operands_of(Op::High, high).map(|[wide]| wide).filter(|&wide| is_low_half(b, low, wide, 3))
}

fn is_low_half(b: &Builder, low: Value, wide: Value, depth: u32) -> bool {
    if b.operands_of(Op::Low, low) == Some([wide])
        || b.as_constant(wide).is_some_and(|bits| b.as_constant(low) == Some(bits as u32 as u64))
    {
        return true;
    }
    let Some((op, operands)) = b.producer(wide).filter(|_| depth > 0) else { return false };
    let from = |low, index: usize| is_low_half(b, low, operands[index], depth - 1);
    match op {
        Op::Pack | Op::SignExtend => equal(b, low, operands[0], 2),
        Op::Shl => b
            .with_constant(op, low)
            .is_some_and(|(x, count)| count < 32 && b.as_constant(operands[1]) == Some(count) && from(x, 0)),
        Op::Add | Op::Mul => {
            b.operands_of(op, low).is_some_and(|[x, y]| from(x, 0) && from(y, 1) || from(y, 0) && from(x, 1))
        }
        _ => false,
    }
}

/// Whether two values are the same expression.
fn equal(b: &Builder, x: Value, y: Value, depth: u32) -> bool {
    x == y
        || depth > 0
            && b.producer(x).zip(b.producer(y)).is_some_and(|((op, xs), (other_op, ys))| {
                let matches = |ys: &mut dyn Iterator<Item = &Value>| {
                    xs.iter().zip(ys).all(|(&x, &y)| equal(b, x, y, depth - 1))
                };
                op == other_op
                    && op.effect() == Effect::Pure
                    && (matches(&mut ys.iter()) || op.is_commutative() && matches(&mut ys.iter().rev()))
            })
}

fn terms(b: &Builder, sum: Value) -> Terms {
    let mut terms: Terms = smallvec![sum];
    let mut index = 0;
    while index < terms.len() && terms.len() < terms.inline_size() {
        match b.operands_of(Op::Add, terms[index]) {
            Some([x, y]) => {
                terms[index] = x;
                terms.push(y);
            }
            None => index += 1,
        }
    }
    terms
}

/// `low` is `x + y` or `x - y`, and `high` is a sum with that operation's carry among its terms.
fn sum(b: &Builder, low: Value, high: Value) -> Option<Value> {
    let mut terms = terms(b, high);
    let (index, op, x, y) = terms.iter().enumerate().find_map(|(index, &term)| {
        let [carry, one, zero] = b.operands_of(Op::Select, term)?;
        let (op, [x, y]) = match b.operands_of(Op::Carry, carry) {
            Some(addends) => (Op::Add, addends),
            None => b
                .operands_of(Op::ULe, carry)
                .filter(|&[y, _]| b.type_of(y) == Type::I32)
                .map(|[y, x]| (Op::Sub, [x, y]))?,
        };
        let is_bit = (b.as_constant(one), b.as_constant(zero)) == (Some(1), Some(0));
        (is_bit && equal(b, low, b.apply(op, &[x, y]), 3)).then_some((index, op, x, y))
    })?;
    terms.remove(index);
    let total = |terms: &[Value]| terms.iter().fold(b.word(0), |sum, &term| b.add(sum, term));
    // Any split of the terms is right. The one that the compiler started from recovers the most.
    let partner = |low, invert: bool| {
        terms.iter().position(|&term| belong_together(b, low, if invert { b.not(term) } else { term }))
    };
    let (x_high, y_high) = match (partner(x, false), partner(y, op == Op::Sub)) {
        (Some(index), _) => (terms.remove(index), total(&terms)),
        (None, Some(index)) => {
            let y_high = terms.remove(index);
            (total(&terms), y_high)
        }
        (None, None) => (total(&terms), b.word(0)),
    };
    let y_high = if op == Op::Sub { b.not(y_high) } else { y_high };
    Some(b.apply(op, &[b.pack(x, x_high), b.pack(y, y_high)]))
}

/// Gives a term its own high half back, where [`sum`] could not yet tell which that was.
fn regrouped(b: &Builder, x: Value, y: Value) -> Option<Value> {
    let (y_low, 0) = b.with_constant(Op::Pack, y)? else { return None };
    let [x_low, high] = b.operands_of(Op::Pack, x)?;
    let [one, other] = b.operands_of(Op::Add, high)?;
    let is_split = |&(x_high, y_high): &(Value, Value)| {
        belong_together(b, x_low, x_high) || belong_together(b, y_low, y_high)
    };
    let (x_high, y_high) = [(one, other), (other, one)].into_iter().find(is_split)?;
    Some(b.add(b.pack(x_low, x_high), b.pack(y_low, y_high)))
}

fn belong_together(b: &Builder, low: Value, high: Value) -> bool {
    let definitions = [low, high].map(|half| b.function().definition(half));
    let constant_address = |half| {
        let (op, operands) = b.producer(half)?;
        b.as_constant(*operands.first()?).filter(|_| op.space() == Some(Space::Constant))
    };
    matches!(definitions, [Definition::Constant(_), Definition::Constant(_)])
        || definitions[0] == definitions[1] && low != high
        || constant_address(low).is_some_and(|address| constant_address(high) == address.checked_add(4))
        || whole(b, low, high).is_some()
}

/// Both halves are chosen by one condition, and at least one choice is a whole number.
fn selection(b: &Builder, low: Value, high: Value) -> Option<Value> {
    let [condition, then_low, otherwise_low] = b.operands_of(Op::Select, low)?;
    let [same, then_high, otherwise_high] = b.operands_of(Op::Select, high)?;
    // This is how a loop keeps a masked lane's register. To look past it would keep the last trip's mask alive after the loop.
    if matches!(b.function().definition(otherwise_low), Definition::Param(_)) {
        return None;
    }
    let gains =
        || belong_together(b, then_low, then_high) || belong_together(b, otherwise_low, otherwise_high);
    (condition == same && gains())
        .then(|| b.select(condition, b.pack(then_low, then_high), b.pack(otherwise_low, otherwise_high)))
}
