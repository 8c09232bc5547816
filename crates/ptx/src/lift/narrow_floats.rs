//! The formats that the IR lacks: `bf16`, `tf32` and the two of 8 bits.

use super::*;
use anywarp_devicelib::math::Real;
use anywarp_ir::{Rounding, Signedness};

const SIGN: u32 = 1 << 31;
/// How many low bits of an `f32` a `tf32` lacks.
pub const TF32_SPARE_BITS: u32 = 13;

/// The bits of an `f32` that is no NaN, rounded so that the `spare` low ones are clear.
fn rounded_bits(b: &Builder, rounding: Rounding, x: Value, spare: u32) -> Value {
    let (bits, all_spare) = (b.bits_of(x), (1u32 << spare) - 1);
    let increment = match rounding {
        Rounding::Nearest => b.add(b.and(b.shr(bits, spare), 1), all_spare / 2),
        Rounding::Zero => b.word(0),
        Rounding::Up => b.select(b.slt(bits, 0), 0, all_spare),
        Rounding::Down => b.select(b.slt(bits, 0), all_spare, 0),
    };
    b.and(b.add(bits, increment), !all_spare)
}

pub fn to_bf16(b: &Builder, rounding: Rounding, x: Value) -> Value {
    b.select(b.is_nan(x), 0x7fff, b.shr(rounded_bits(b, rounding, x, 16), 16))
}

/// `None` rounds to nearest, and a tie away from zero.
pub fn to_tf32(b: &Builder, rounding: Option<Rounding>, x: Value) -> Value {
    let kept = u32::MAX << TF32_SPARE_BITS;
    let Some(rounding) = rounding else {
        let half = b.select(Real::new(b, x).is_finite(), 1u32 << (TF32_SPARE_BITS - 1), 0);
        return b.and(b.add(b.bits_of(x), half), kept);
    };
    b.select(b.is_nan(x), !SIGN & kept, rounded_bits(b, rounding, x, TF32_SPARE_BITS))
}

/// An `f32` from which `bf16` is rounded as from the exact number. `in_direction` rounds that number to an `f32`.
pub fn to_odd(b: &Builder, in_direction: impl Fn(Rounding) -> Value) -> Value {
    let [down, up, toward_zero] =
        [Rounding::Down, Rounding::Up, Rounding::Zero].map(|rounding| b.bits_of(in_direction(rounding)));
    b.bitcast(Type::F32, b.or(toward_zero, b.bit(b.ne(down, up))))
}

/// The same for a fused multiply-add of three `bf16`, whose product is exact in an `f32`.
pub fn fma_to_odd(b: &Builder, operands: [Value; 3]) -> Value {
    let [x, y, z] = operands.map(|operand| Real::new(b, operand));
    let (product, sum) = (x * y, x.fma(y, z));
    // Knuth's two-sum gives what the rounding lost.
    let z_share = sum - product;
    let lost = ((product - (sum - z_share)) + (z - z_share)).times_sign_of(sum);
    let is_inexact = b.and(b.or(lost.lt(0.0), lost.gt(0.0)), sum.abs().gt(0.0));
    let toward_zero = b.sub(sum.bits(), b.bit(lost.lt(0.0)));
    sum.unless(is_inexact, sum.with_bits(b.or(toward_zero, 1))).value
}

/// An 8-bit format's fraction bits, exponent bias and greatest finite code.
fn byte_format(kind: Kind) -> (u32, i32, u32) {
    if kind == Kind::E4M3 { (3, 7, 0x7e) } else { (2, 15, 0x7b) }
}

/// An `f32` rounded to nearest. Anything too large becomes the greatest number.
pub fn to_byte(b: &Builder, kind: Kind, x: Value) -> Value {
    let (fraction_bits, bias, greatest) = byte_format(kind);
    let (x, spare) = (Real::new(b, x), Type::F32.fraction_bits() - fraction_bits);
    let rebias = ((Type::F32.exponent_bias() - bias) as u32) << fraction_bits;
    let normal = b.sub(b.shr(rounded_bits(b, Rounding::Nearest, x.abs().value, spare), spare), rebias);
    // In a sum with this number, the last place is the format's least denormal.
    let anchor = x.number(2f64.powi(1 - bias + spare as i32));
    let denormal = b.sub((x.abs() + anchor).bits(), anchor.bits());
    let code = b.umin(b.select(x.abs().lt(2f64.powi(1 - bias)), denormal, normal), greatest);
    b.select(x.is_nan(), 0x7f, b.or(code, b.shr(b.and(x.bits(), SIGN), 24)))
}

/// As the bits of an `f16`, which holds each such number.
pub fn from_byte(b: &Builder, kind: Kind, code: Value) -> Value {
    let magnitude = b.and(code, 0x7f);
    if kind == Kind::E5M2 {
        return b.select(b.ult(0x7c, magnitude), 0x7fff, b.shl(code, 8));
    }
    let sign = b.shl(b.field(code, 7, 1, Signedness::Unsigned), 15);
    let small = Real::new(b, b.bitcast(Type::F16, b.or(sign, b.shl(magnitude, 7))));
    b.select(b.eq(magnitude, 0x7f), 0x7fff, (small * 256.0).bits())
}
