//! The value of a pure operation.

use super::float;
use crate::{Nans, Op, Signedness, Signs, Type};
use rustc_apfloat::ieee::{Double, Half, Single};

/// The result of `op`, whose type parameter is `t`; `None` if it needs more than its operands.
pub fn evaluate(op: Op, t: Type, operands: &[u64], nans: Nans) -> Option<u64> {
    let operand = |index: usize| operands.get(index).copied().unwrap_or(0);
    let (a, b) = (operand(0), operand(1));
    let count = b as u32 % t.bits();
    let same_type = match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::UDiv => a / b.max(1),
        Op::Dot(signs) => dot(signs, a, b),
        Op::Carry => (a + b) >> 32,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::Shl => a << count,
        Op::Shr => a >> count,
        Op::Sar => (t.signed(a) >> count) as u64,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::SMin => t.signed(a).min(t.signed(b)) as u64,
        Op::SMax => t.signed(a).max(t.signed(b)) as u64,
        Op::HighestBit => a.checked_ilog2().unwrap_or(u32::MAX).into(),
        Op::CountBits => a.count_ones().into(),
        Op::ReverseBits => (a as u32).reverse_bits().into(),
        Op::Eq => (a == b).into(),
        Op::Ne => (a != b).into(),
        Op::ULt => (a < b).into(),
        Op::ULe => (a <= b).into(),
        Op::SLt => (t.signed(a) < t.signed(b)).into(),
        Op::SLe => (t.signed(a) <= t.signed(b)).into(),
        Op::Select => operand(if a == 1 { 1 } else { 2 }),
        Op::Bitcast(to) => a & to.mask(),
        Op::Low => a,
        Op::High => a >> 32,
        Op::Pack => return Some(b << 32 | a),
        Op::SignExtend => return Some(Type::I32.signed(a) as u64),
        Op::FNeg => a ^ t.sign_bit(),
        Op::FAbs => a & !t.sign_bit(),
        Op::Flush => float::flush(t, a),
        Op::Special(function) => {
            return Some(float::settle_nan(Type::F32, float::special(function, a), nans));
        }
        Op::FromInt(conversion) => return Some(float::from_int(conversion, t, a)),
        _ => {
            let operands = [a, b, operand(2)];
            return match t {
                Type::F16 => float::evaluate::<Half>(op, t, operands, nans),
                Type::F32 => float::evaluate::<Single>(op, t, operands, nans),
                Type::F64 => float::evaluate::<Double>(op, t, operands, nans),
                _ => None,
            };
        }
    };
    Some(same_type & t.mask())
}

fn dot(signs: Signs, a: u64, b: u64) -> u64 {
    let byte = |word: u64, index: u32, sign| match sign {
        Signedness::Unsigned => i64::from((word >> (8 * index)) as u8),
        Signedness::Signed => i64::from((word >> (8 * index)) as i8),
    };
    (0..4).map(|index| byte(a, index, signs.left) * byte(b, index, signs.right)).sum::<i64>() as u64
}
