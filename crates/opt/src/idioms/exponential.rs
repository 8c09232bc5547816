//! LLVM's `expf` and `exp10f` for AMD's hardware, where `high + low` is the base's logarithm:
//!
//! ```text
//! power  = x * high
//! error  = fma x, low, (fma x, high, -power)
//! whole  = round power
//! result = x > most ? infinity : x < least ? 0 : scale (special.exp2 (power - whole + error)), (to_int whole)
//! ```
//!
//! Its rounding, conversion and scaling are single steps there, and slow or long on other devices. The replacement has the same
//! `exp2` at its core, and keeps the whole part among the normal exponents. So `exp2` overflows and underflows by itself.

use super::pattern::{Number, require};
use anywarp_ir::*;

const IEEE: FloatMode = FloatMode::IEEE;

/// The exponent, and the two parts of the logarithm.
pub fn find(last: Number) -> Option<(Value, [f64; 2])> {
    let [x, most, infinity, finite] = last.chosen_by(Relation::Gt)?;
    let [same, least, zero, scaled] = finite.chosen_by(Relation::Lt)?;
    require(same == x && infinity.constant() == Some(f32::INFINITY) && zero.bits() == Some(0))?;

    let [fraction, exponent] = scaled.operands(Op::Scale)?;
    let whole = exponent.operand(Op::ToInt(Truncation { to: Type::I32, sign: Signedness::Signed }))?;
    let power = whole.operand(Op::Round(IEEE))?;
    let high = power.commuted(Op::FMul(IEEE), |factor, high| high.constant().filter(|_| factor == x))?;
    let low =
        fraction.operand(Op::Special(SpecialFunction::Exp2))?.commuted(Op::FAdd(IEEE), |rest, error| {
            rest.commuted(Op::FAdd(IEEE), |first, second| {
                require(first == power && second.operand(Op::FNeg)? == whole)
            })?;
            let [low, rounding] = error.fused_with(x)?;
            let [factor, negated] = rounding.fused_with(x)?;
            require(factor.constant() == Some(high) && negated.operand(Op::FNeg)? == power)?;
            low.constant()
        })?;

    // The limits must lie where the result leaves the range anyway, and an infinite `x` must meet no term of the other sign.
    let exponent_at = |limit: Number| Some(f64::from(limit.constant()?) * (f64::from(high) + f64::from(low)));
    require(exponent_at(most)? > 128.0 - 1e-4 && exponent_at(least)? < -149.0 + 1e-4)?;
    require((1.0..4.0).contains(&high) && low > 0.0 && low < 1e-6)?;
    Some((x.value, [high, low].map(f64::from)))
}

pub fn build(b: &Builder, x: Value, [high, low]: [f64; 2]) -> Value {
    /// A sum with this has a biased exponent in its low bits.
    const ROUNDER: f64 = 12_582_912.0 + 127.0;
    let rounded = b.fma(IEEE, x, high, ROUNDER);
    let clamped = b.fmin(Denormals::Keep, b.fmax(Denormals::Keep, rounded, ROUNDER - 126.0), ROUNDER + 127.0);
    let negated_whole = b.fadd(IEEE, b.fneg(clamped), ROUNDER);
    let rest = b.fma(IEEE, x, low, b.fma(IEEE, x, high, negated_whole));
    let factor = b.bitcast(Type::F32, b.shl(b.bits_of(clamped), Type::F32.fraction_bits()));
    b.fmul(IEEE, b.special(SpecialFunction::Exp2, rest), factor)
}
