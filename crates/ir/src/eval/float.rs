//! Float arithmetic through `rustc_apfloat`, so that the oracle shares nothing with the host's
//! hardware or with the soft floats of `passes`.

use crate::*;
use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

fn direction(rounding: Rounding) -> Round {
    match rounding {
        Rounding::Nearest => Round::NearestTiesToEven,
        Rounding::Down => Round::TowardNegative,
        Rounding::Up => Round::TowardPositive,
        Rounding::Zero => Round::TowardZero,
    }
}

pub fn flush(ty: Type, bits: u64) -> u64 {
    if bits & ty.infinity() == 0 { bits & ty.sign_bit() } else { bits }
}

pub fn settle_nan(ty: Type, bits: u64, nans: Nans) -> u64 {
    if nans == Nans::AllOnes && ty != Type::F64 && ty.is_nan(bits) { ty.sign_bit() - 1 } else { bits }
}

fn converted<From: FloatConvert<To>, To: Float>(value: From, rounding: Rounding) -> u64 {
    value.convert_r(direction(rounding), &mut false).value.to_bits() as u64
}

pub trait Format: Float + FloatConvert<Half> + FloatConvert<Single> + FloatConvert<Double> {}
impl<F: Float + FloatConvert<Half> + FloatConvert<Single> + FloatConvert<Double>> Format for F {}

pub fn evaluate<F: Format>(op: Op, t: Type, operands: [u64; 3], nans: Nans) -> Option<u64> {
    if op.denormals() == Some(Denormals::Flush) {
        return flushing::<F>(op, t, operands, nans);
    }
    let finish = |ty, bits| Some(if op.replaces_nans(t) { settle_nan(ty, bits, nans) } else { bits });
    let [a, b, c] = operands.map(|bits| F::from_bits(bits.into()));
    let result = match op {
        Op::FAdd(mode) => a.add_r(b, direction(mode.rounding)).value,
        Op::FMul(mode) => a.mul_r(b, direction(mode.rounding)).value,
        Op::Fma(mode) => a.mul_add_r(b, c, direction(mode.rounding)).value,
        Op::MulAdd => a.mul_add(b, c).value,
        Op::FDiv => (a / b).value,
        Op::Estimate(function) => {
            let x = t.float_value(operands[0]);
            let exact = match function {
                SpecialFunction::Reciprocal => x.recip(),
                SpecialFunction::Sqrt => x.sqrt(),
                _ => x.sqrt().recip(),
            };
            return Some(exact.to_bits());
        }
        Op::Scale => a.scalbn(operands[1] as i32),
        // The crate has no root. Rounding that of an `f64` again is harmless, as it has over twice the bits.
        Op::Sqrt => return finish(t, t.float_bits(t.float_value(operands[0]).sqrt())),
        Op::FMin(_) | Op::FMax(_) => {
            let a_is_less = a < b || a == b && a.is_negative();
            if b.is_nan() || !a.is_nan() && a_is_less == matches!(op, Op::FMin(_)) { a } else { b }
        }
        Op::Saturate(_) => {
            let one = F::from_u128(1).value;
            if a > F::ZERO { a.min(one) } else { F::ZERO }
        }
        Op::Round(mode) => {
            let whole = a.round_to_integral(direction(mode.rounding)).value;
            whole.copy_sign(a)
        }
        Op::Compare(comparison) => return Some(comparison.relation.holds(a.partial_cmp(&b)).into()),
        Op::Convert(Conversion { to, mode }) => {
            let convert = match to {
                Type::F16 => converted::<F, Half>,
                Type::F32 => converted::<F, Single>,
                _ => converted::<F, Double>,
            };
            return finish(to, convert(a, mode.rounding));
        }
        Op::ToInt(Truncation { to, sign }) => {
            // Rust's casts truncate, clamp and turn NaN into 0, and an f64 holds any operand exactly.
            let value = t.float_value(operands[0]);
            return Some(match (to, sign) {
                (Type::I32, Signedness::Signed) => (value as i32 as u32).into(),
                (Type::I32, Signedness::Unsigned) => (value as u32).into(),
                (_, Signedness::Signed) => value as i64 as u64,
                (_, Signedness::Unsigned) => value as u64,
            });
        }
        _ => return None,
    };
    finish(t, result.to_bits() as u64)
}

fn flushing<F: Format>(op: Op, t: Type, operands: [u64; 3], nans: Nans) -> Option<u64> {
    let (ty, mut operands) = (op.result_type(t), operands.map(|bits| flush(t, bits)));
    let result = evaluate::<F>(op.keeping_denormals(), t, operands, nans)?;
    if !ty.is_float() {
        return Some(result);
    }
    // One binade higher, the result is rounded to its full precision.
    for &index in op.scaling_operands(t) {
        let operand = F::from_bits(operands[index].into());
        operands[index] = (operand + operand).value.to_bits() as u64;
    }
    let doubled = evaluate::<F>(op.keeping_denormals(), t, operands, nans)?;
    let is_tiny = !op.scaling_operands(t).is_empty() && doubled & !ty.sign_bit() < 2 * ty.least_normal();
    Some(if is_tiny { result & ty.sign_bit() } else { flush(ty, result) })
}

pub fn from_int(conversion: IntConversion, from: Type, bits: u64) -> u64 {
    let value =
        if conversion.sign == Signedness::Signed { from.signed(bits).into() } else { i128::from(bits) };
    let round = direction(conversion.rounding);
    let bits = match conversion.to {
        Type::F16 => Half::from_i128_r(value, round).value.to_bits(),
        Type::F32 => Single::from_i128_r(value, round).value.to_bits(),
        _ => Double::from_i128_r(value, round).value.to_bits(),
    };
    bits as u64
}

pub fn special(function: SpecialFunction, bits: u64) -> u64 {
    let flushed = |bits| if function == SpecialFunction::Tanh { bits } else { flush(Type::F32, bits) };
    let x = Type::F32.float_value(flushed(bits));
    let radians = x % 1.0 * std::f64::consts::TAU;
    flushed(Type::F32.float_bits(match function {
        SpecialFunction::Reciprocal => x.recip(),
        SpecialFunction::Sqrt => x.sqrt(),
        SpecialFunction::ReciprocalSqrt => x.sqrt().recip(),
        SpecialFunction::Exp2 => x.exp2(),
        SpecialFunction::Log2 => x.log2(),
        SpecialFunction::Sin => radians.sin(),
        SpecialFunction::Cos => radians.cos(),
        SpecialFunction::Tanh => x.tanh(),
    }))
}
