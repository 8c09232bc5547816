//! The kernels of pure operations.

use crate::file::File;
use crate::halves;
use crate::lanes::{Selector, per_lane, per_row};
use crate::program::Step;
use crate::vectors::{Primitive, primitive, truncate_to_signed, truncate_to_unsigned};
use anywarp_ir::*;

pub const FLUSHING: FloatMode = FloatMode { denormals: Denormals::Flush, ..FloatMode::IEEE };

pub const COPY: Primitive = per_lane!(|x: u32| x);

const SELECT: Primitive = primitive!(true, UNROLL, |file, step, _| select::<UNROLL>(file, step));

#[inline(always)]
fn select<const UNROLL: usize>(file: File, step: &Step) {
    let ([condition, then, otherwise, ..], output) = (step.inputs, step.outputs[0]);
    let (chosen, selector) = (file.lanes(condition, step.rows), Selector::new());
    if chosen.is_empty() || chosen.is_all(step.rows) {
        let source = if chosen.is_empty() { otherwise } else { then };
        if source != output {
            step.rows.for_each::<UNROLL>(
                #[inline(always)]
                |row, _| file.write(output, row, file.read(source, row)),
            );
        }
        return;
    }
    step.rows.for_each::<UNROLL>(
        #[inline(always)]
        |row, _| {
            let words =
                selector.select(file.bits(condition, row), file.read(then, row), file.read(otherwise, row));
            file.write(output, row, words)
        },
    );
}

macro_rules! integer_kernels {
    ($op:expr, $u:ty, $i:ty) => {
        match $op {
            Op::Mul => per_lane!(|x: $u, y: $u| x.wrapping_mul(y)),
            Op::Sar => per_lane!(|x: $i, count: u32| x.wrapping_shr(count)),
            Op::UMin => per_lane!(|x: $u, y: $u| x.min(y)),
            Op::UMax => per_lane!(|x: $u, y: $u| x.max(y)),
            Op::SMin => per_lane!(|x: $i, y: $i| x.min(y)),
            Op::SMax => per_lane!(|x: $i, y: $i| x.max(y)),
            Op::FromInt(IntConversion { to, sign, rounding: Rounding::Nearest }) => match (to, sign) {
                (Type::F32, Signedness::Unsigned) => per_lane!(|x: $u| x as f32),
                (Type::F32, Signedness::Signed) => per_lane!(|x: $i| x as f32),
                (Type::F64, Signedness::Unsigned) => per_lane!(|x: $u| x as f64),
                (Type::F64, Signedness::Signed) => per_lane!(|x: $i| x as f64),
                _ => return None,
            },
            _ => return None,
        }
    };
}

macro_rules! float_kernels {
    ($op:expr, $f:ty, $bits:ty) => {
        match $op {
            Op::FAdd(FloatMode::IEEE) => per_lane!(|x: $f, y: $f| x + y),
            Op::FMul(FloatMode::IEEE) => per_lane!(|x: $f, y: $f| x * y),
            Op::Fma(FloatMode::IEEE) => per_lane!(|x: $f, y: $f, z: $f| x.mul_add(y, z)),
            Op::FDiv => per_lane!(|x: $f, y: $f| x / y),
            Op::Sqrt => per_lane!(|x: $f| x.sqrt()),
            Op::FNeg => per_lane!(|x: $f| -x),
            Op::FAbs => per_lane!(|x: $f| x.abs()),
            // Equal numbers differ at most in the sign of zero. A second choice would not be vectorised.
            Op::FMin(_) => per_lane!(|x: $f, y: $f| {
                let least = if (x < y) | y.is_nan() { x } else { y };
                least.to_bits() | x.to_bits() & <$bits>::from(x == y).wrapping_neg()
            }),
            Op::FMax(_) => per_lane!(|x: $f, y: $f| {
                let most = if (x > y) | y.is_nan() { x } else { y };
                most.to_bits() & (x.to_bits() | <$bits>::from(x != y).wrapping_neg())
            }),
            Op::Saturate(_) => per_lane!(|x: $f| if x > 0.0 { x.min(1.0) } else { 0.0 }),
            Op::Flush => {
                per_lane!(|x: $f| if x.abs() < <$f>::MIN_POSITIVE { <$f>::copysign(0.0, x) } else { x })
            }
            Op::Round(mode) => match mode.rounding {
                Rounding::Nearest => per_lane!(|x: $f| x.round_ties_even()),
                Rounding::Down => per_lane!(|x: $f| x.floor()),
                Rounding::Up => per_lane!(|x: $f| x.ceil()),
                Rounding::Zero => per_lane!(|x: $f| x.trunc()),
            },
            Op::Compare(comparison) => match comparison.relation {
                Relation::Lt => per_lane!(|x: $f, y: $f| x < y),
                Relation::Eq => per_lane!(|x: $f, y: $f| x == y),
                Relation::Le => per_lane!(|x: $f, y: $f| x <= y),
                Relation::Gt => per_lane!(|x: $f, y: $f| x > y),
                Relation::Ne => per_lane!(|x: $f, y: $f| (x < y) | (x > y)),
                Relation::Ge => per_lane!(|x: $f, y: $f| x >= y),
                Relation::Ordered => per_lane!(|x: $f, y: $f| !(x.is_nan() | y.is_nan())),
                Relation::Unordered => per_lane!(|x: $f, y: $f| x.is_nan() | y.is_nan()),
                Relation::ULt => per_lane!(|x: $f, y: $f| !x.ge(&y)),
                Relation::UEq => per_lane!(|x: $f, y: $f| !((x < y) | (x > y))),
                Relation::ULe => per_lane!(|x: $f, y: $f| !x.gt(&y)),
                Relation::UGt => per_lane!(|x: $f, y: $f| !x.le(&y)),
                Relation::UNe => per_lane!(|x: $f, y: $f| x != y),
                Relation::UGe => per_lane!(|x: $f, y: $f| !x.lt(&y)),
                Relation::Never | Relation::Always => return None,
            },
            Op::ToInt(Truncation { to: Type::I64, sign }) => match sign {
                Signedness::Unsigned => per_lane!(|x: $f| x as u64),
                Signedness::Signed => per_lane!(|x: $f| x as i64),
            },
            _ => return None,
        }
    };
}

/// The kernel of `op` with the type parameter `t`. One that flushes takes its operands as they are.
pub fn primitive(op: Op, t: Type) -> Option<Primitive> {
    const SIGN_16: u32 = 0x8000;
    const EXPONENT_16: u32 = 0x7c00;
    let converts_to = |to| op == Op::Convert(Conversion { to, mode: FloatMode::IEEE });
    Some(match (op, t) {
        (Op::Add, Type::I32) => per_lane!(|x: u32, y: u32| x.wrapping_add(y)),
        (Op::Sub, Type::I32) => per_lane!(|x: u32, y: u32| x.wrapping_sub(y)),
        (Op::Shl, Type::I32) => per_lane!(|x: u32, count: u32| x.wrapping_shl(count)),
        (Op::Shr, Type::I32) => per_lane!(|x: u32, count: u32| x.wrapping_shr(count)),
        (Op::Eq, Type::I32) => per_lane!(|x: u32, y: u32| x == y),
        (Op::Ne, Type::I32) => per_lane!(|x: u32, y: u32| x != y),
        (Op::ULt, Type::I32) => per_lane!(|x: u32, y: u32| x < y),
        (Op::ULe, Type::I32) => per_lane!(|x: u32, y: u32| x <= y),
        (Op::SLt, Type::I32) => per_lane!(|x: i32, y: i32| x < y),
        (Op::SLe, Type::I32) => per_lane!(|x: i32, y: i32| x <= y),
        (Op::Carry, _) => per_lane!(|x: u32, y: u32| x.wrapping_add(y) < x),
        // Vector units divide only floats. Adding 2^52 leaves a whole number in the low bits.
        (Op::UDiv, Type::I32) => per_lane!(|x: u32, y: u32| {
            ((f64::from(x) / f64::from(y.max(1))).floor() + (1u64 << 52) as f64).to_bits() as u32
        }),
        (Op::UDiv, _) => per_lane!(|x: u64, y: u64| x / y.max(1)),
        (Op::HighestBit, _) => per_lane!(|x: u32| 31u32.wrapping_sub(x.leading_zeros())),
        (Op::CountBits, _) => per_lane!(|x: u32| x.count_ones()),
        (Op::ReverseBits, _) => per_lane!(|x: u32| x.reverse_bits()),
        (Op::SignExtend, _) => per_lane!(|x: i32| i64::from(x)),
        (Op::Bitcast(Type::F16), _) => per_lane!(|x: u32| x & 0xffff),
        (Op::Special(SpecialFunction::Reciprocal), _) => per_lane!(|x: f32| x.recip()),
        (Op::Special(SpecialFunction::Sqrt), _) => per_lane!(|x: f32| x.sqrt()),
        (Op::Special(SpecialFunction::ReciprocalSqrt), _) => per_lane!(|x: f32| x.sqrt().recip()),
        (Op::FAdd(FLUSHING), Type::F32) => per_lane!(|x: f32, y: f32| flush((x + y).to_bits())),
        (Op::FMul(FLUSHING), Type::F32) => per_lane!(|x: f32, y: f32| flush_scaled(x * y, (x + x) * y)),
        (Op::Fma(FLUSHING), Type::F32) => {
            per_lane!(|x: f32, y: f32, z: f32| flush_scaled(x.mul_add(y, z), (x + x).mul_add(y, z + z)))
        }
        (Op::Flush, Type::F32) => per_lane!(|x: u32| flush(x)),
        (Op::ToInt(Truncation { to: Type::I32, sign }), Type::F32) => match sign {
            Signedness::Unsigned => per_lane!(|x: f32| truncate_to_unsigned(x)),
            Signedness::Signed => per_lane!(|x: f32| truncate_to_signed(x)),
        },
        (Op::ToInt(Truncation { to: Type::I32, sign }), Type::F64) => match sign {
            Signedness::Unsigned => per_lane!(|x: f64| x as u32),
            Signedness::Signed => per_lane!(|x: f64| x as i32),
        },
        (Op::FNeg, Type::F16) => per_lane!(|x: u32| x ^ SIGN_16),
        (Op::FAbs, Type::F16) => per_lane!(|x: u32| x & !SIGN_16),
        (Op::Flush, Type::F16) => per_lane!(|x: u32| if x & EXPONENT_16 == 0 { x & SIGN_16 } else { x }),
        (_, Type::F16) if converts_to(Type::F32) => per_row!(|x| V::widen_halves(x)),
        (_, Type::F32) if converts_to(Type::F16) => per_row!(|x| V::narrow_to_halves(x)),
        (_, Type::F32) if converts_to(Type::F64) => per_lane!(|x: f32| f64::from(x)),
        (_, Type::F64) if converts_to(Type::F32) => per_lane!(|x: f64| x as f32),
        (_, Type::I32) => integer_kernels!(op, u32, i32),
        (_, Type::I64) => match halves::primitive(op) {
            Some(kernel) => kernel,
            None => integer_kernels!(op, u64, i64),
        },
        (_, Type::F32) => float_kernels!(op, f32, u32),
        (_, Type::F64) => float_kernels!(op, f64, u64),
        (_, Type::Bool | Type::F16) => return None,
    })
}

/// The kernel of an operation that treats all bits alike, and so runs once for each register of a value. It
/// takes masks as rows of plain words.
pub fn bitwise_kernel(op: Op, t: Type) -> Option<Primitive> {
    Some(match op {
        Op::And => per_lane!(|x: u32, y: u32| x & y),
        Op::Or => per_lane!(|x: u32, y: u32| x | y),
        Op::Xor => per_lane!(|x: u32, y: u32| x ^ y),
        Op::Not => per_lane!(|x: u32| !x),
        Op::Select if t == Type::Bool => {
            per_lane!(|condition: u32, then: u32, otherwise: u32| condition & then | !condition & otherwise)
        }
        Op::Select => SELECT,
        _ => return None,
    })
}

pub const SIGN: u32 = (-0.0f32).to_bits();

/// [`Op::Flush`] on the bits of an `f32`.
#[inline(always)]
pub fn flush(bits: u32) -> u32 {
    if bits & f32::INFINITY.to_bits() == 0 { bits & SIGN } else { bits }
}

/// Tininess shows in the result of the doubled operands, which has its full precision. Where doubling
/// overflows, the result is either not tiny or an operand.
#[inline(always)]
fn flush_scaled(result: f32, doubled: f32) -> u32 {
    if doubled.abs() < 2.0 * f32::MIN_POSITIVE { result.to_bits() & SIGN } else { result.to_bits() }
}
