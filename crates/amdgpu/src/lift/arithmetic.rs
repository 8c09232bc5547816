//! Integer sequences that scalar and vector instructions share.

use crate::opcode::Logic;
use anywarp_ir::*;

pub fn widen(b: &Builder, value: Value, sign: Signedness) -> Value {
    if sign == Signedness::Signed { b.sign_extend(value) } else { b.zero_extend(value) }
}

pub fn wide_product(b: &Builder, x: Value, y: Value, sign: Signedness) -> Value {
    b.mul(widen(b, x, sign), widen(b, y, sign))
}

pub fn less(b: &Builder, x: Value, y: Value, sign: Signedness) -> Value {
    if sign == Signedness::Signed { b.slt(x, y) } else { b.ult(x, y) }
}

/// The nearest number to the signed `value` that has so many bits.
pub fn saturate(b: &Builder, value: Value, bits: u32, sign: Signedness) -> Value {
    let (least, most) = if sign == Signedness::Signed {
        (-1i64 << (bits - 1), (1u64 << (bits - 1)) - 1)
    } else {
        (0, (1 << bits) - 1)
    };
    b.split(b.smax(b.smin(value, most), least as u64))[0]
}

/// `x + y + carry`, and its carry.
pub fn add_with_carry(b: &Builder, x: Value, y: Value, carry: Value) -> (Value, Value) {
    let (sum, one) = (b.add(x, y), b.bit(carry));
    (b.add(sum, one), b.or(b.carry(x, y), b.carry(sum, one)))
}

/// `x - y - borrow`, and its borrow.
pub fn subtract_with_borrow(b: &Builder, x: Value, y: Value, borrow: Value) -> (Value, Value) {
    if b.as_constant(borrow) == Some(0) {
        return (b.sub(x, y), b.ult(x, y));
    }
    let (difference, carry) = add_with_carry(b, x, b.not(y), b.not(borrow));
    (difference, b.not(carry))
}

/// The low `count` bits set, for a count modulo the width.
pub fn low_bits(b: &Builder, ty: Type, count: Value) -> Value {
    b.sub(b.shl(b.constant(ty, 1), count), 1)
}

/// `width` bits from bit `first`. A width beyond the type's takes all that there are.
pub fn extract(b: &Builder, value: Value, first: Value, width: Value, sign: Signedness) -> Value {
    let ty = b.type_of(value);
    let width = b.umin(width, ty.bits());
    let spare = b.sub(ty.bits(), width);
    let field = match sign {
        Signedness::Signed => b.sar(b.shl(b.sar(value, first), spare), spare),
        Signedness::Unsigned => b.and(b.shr(value, first), b.shr(b.constant(ty, u64::MAX), spare)),
    };
    b.select(b.eq(width, 0), 0, field)
}

/// This and the next two give -1 if they find no bit.
pub fn leading_zeros(b: &Builder, value: Value) -> Value {
    let last = b.type_of(value).bits() - 1;
    b.select(b.eq(value, 0), -1, b.sub(last, b.highest_set(value)))
}

pub fn leading_signs(b: &Builder, value: Value) -> Value {
    let signs = b.sar(value, b.type_of(value).bits() - 1);
    leading_zeros(b, b.xor(value, signs))
}

pub fn trailing_zeros(b: &Builder, value: Value) -> Value {
    b.highest_set(b.and(value, b.sub(0, value)))
}

pub fn count_bits(b: &Builder, value: Value) -> Value {
    b.split(value).into_iter().fold(b.word(0), |count, word| b.add(count, b.count_bits(word)))
}

pub fn reverse_bits(b: &Builder, value: Value) -> Value {
    b.join(&b.split(value).into_iter().rev().map(|word| b.reverse_bits(word)).collect::<Values>())
}

/// Of two booleans or two words.
pub fn combine(b: &Builder, logic: Logic, x: Value, y: Value) -> Value {
    match logic {
        Logic::And => b.and(x, y),
        Logic::Or => b.or(x, y),
        Logic::Xor => b.xor(x, y),
        Logic::Nand => b.not(b.and(x, y)),
        Logic::Nor => b.not(b.or(x, y)),
        Logic::Xnor => b.not(b.xor(x, y)),
        Logic::AndNot0 => b.and(y, b.not(x)),
        Logic::AndNot1 => b.and(x, b.not(y)),
        Logic::OrNot0 => b.or(y, b.not(x)),
        Logic::OrNot1 => b.or(x, b.not(y)),
    }
}
