//! The three helpers of correctly rounded division.
//!
//! `div_scale` moves both numbers to where Newton's method loses nothing, `div_fmas` takes the last step
//! and undoes the scaling, and `div_fixup` handles zeros, infinities and overflow. The guide's pseudocode
//! contradicts itself on the factors, so these are the ones with which the sequence gives IEEE 754's quotient.

use super::Lifter;
use crate::decode::VCC;
use anywarp_ir::math::{exponent_field, flushed};
use anywarp_ir::*;

/// The factor of the scaling, and how far apart two exponents may be without it.
fn scaling(ty: Type) -> (f64, i32) {
    if ty == Type::F64 { (2f64.powi(128), 768) } else { (2f64.powi(64), 96) }
}

impl Lifter<'_, '_> {
    /// `x` is one of the other two. Also says whether the quotient changes.
    pub fn division_scale(self, x: Value, divisor: Value, dividend: Value) -> Result<(Value, Value)> {
        let (b, ty) = (self.b, self.b.type_of(x));
        let ((factor, apart), [below, above]) =
            (scaling(ty), [divisor, dividend].map(|x| exponent_field(b, x)));
        let gap = b.sub(above, below);
        let (is_large, is_small) = (b.sle(apart, gap), b.sle(gap, -apart));
        let has_tiny_inverse = b.ule(2 * ty.exponent_bias() - 1, below);
        // Twice the guide's margin, so that no remainder is a denormal, which a GPU may flush.
        let is_tiny = b.or(b.eq(below, 0), b.ule(above, 2 * ty.fraction_bits() + 2));
        let [one, up, down] = [1.0, factor, 1.0 / factor].map(|number| b.float(ty, number));
        let both = b.select(has_tiny_inverse, down, b.select(is_tiny, up, one));
        let for_divisor =
            b.select(is_large, up, b.select(is_small, b.select(has_tiny_inverse, down, one), both));
        let for_dividend =
            b.select(is_large, one, b.select(is_small, b.select(has_tiny_inverse, one, up), both));
        let is_divisor = b.eq(b.bits_of(x), b.bits_of(divisor));
        Ok((
            b.fmul(self.mode.get().of(ty)?, x, b.select(is_divisor, for_divisor, for_dividend)),
            b.or(is_large, is_small),
        ))
    }

    /// `x * y + quotient`, scaled back where VCC says so, and rounded once.
    pub fn division_step(self, mode: FloatMode, x: Value, y: Value, quotient: Value) -> Value {
        const IEEE: FloatMode = FloatMode::IEEE;
        let (b, ty) = (self.b, self.b.type_of(x));
        let (factor, sum) = (scaling(ty).0, b.fma(mode, x, y, quotient));
        let rescale = || {
            let minus = |x, y| b.fadd(IEEE, x, b.fneg(y));
            let rounded = b.fmul(IEEE, b.fmul(IEEE, sum, 1.0 / factor), factor);
            // A sum halfway between two denormals goes to the side that its own rounding error lies on.
            let (lost, error) = (minus(sum, rounded), b.fma(IEEE, x, y, minus(quotient, sum)));
            let is_tie = b.relation(Relation::Eq, b.fabs(lost), factor / 2.0 * ty.float_value(1));
            let is_beyond = b.select(
                b.relation(Relation::Gt, lost, 0.0),
                b.relation(Relation::Gt, error, 0.0),
                b.relation(Relation::Lt, error, 0.0),
            );
            let nearest = b.select(b.and(is_tie, is_beyond), b.fadd(IEEE, sum, lost), sum);
            let way =
                b.select(b.relation(Relation::Lt, b.fabs(quotient), 1.0), b.float(ty, 1.0 / factor), factor);
            Values::from_slice(&[b.fmul(mode, nearest, way)])
        };
        b.choose(self.r.bit(VCC), rescale, || Values::from_slice(&[sum]))[0]
    }

    pub fn division_fixup(self, mode: FloatMode, quotient: Value, divisor: Value, dividend: Value) -> Value {
        let (b, ty) = (self.b, self.b.type_of(quotient));
        let [infinity, quiet] = [ty.infinity(), ty.least_normal() / 2];
        let [over, under] = [dividend, divisor].map(|x| b.bits_of(flushed(b, mode, x)));
        let [result, top, bottom] =
            [b.bits_of(quotient), over, under].map(|bits| b.and(bits, ty.sign_bit() - 1));
        let gap = b.sub(exponent_field(b, dividend), exponent_field(b, divisor));
        let underflows = b.slt(gap, -ty.exponent_bias() - ty.fraction_bits() as i32 - 1);
        let is_zero = b.or(b.or(b.eq(top, 0), b.eq(bottom, infinity)), underflows);
        let is_infinite = b.or(b.eq(bottom, 0), b.eq(top, infinity));
        // Newton's method can settle one unit low for a power of two over a divisor of all ones (Markstein).
        let fraction = ty.least_normal() - 1;
        let is_power = b.or(b.eq(b.and(top, fraction), 0), b.eq(b.and(top, b.sub(top, 1)), 0));
        let is_exception = b.and(is_power, b.eq(b.and(bottom, fraction), fraction));
        let result = b.select(b.and(is_exception, b.ult(fraction, result)), b.or(result, 1), result);
        let magnitude = b.select(is_infinite, infinity, b.select(is_zero, 0, b.umin(result, infinity)));
        let number = b.or(magnitude, b.and(b.xor(over, under), ty.sign_bit()));
        let defined =
            b.select(b.and(is_infinite, b.eq(top, bottom)), ty.sign_bit() | infinity | quiet, number);
        let unless_nan =
            |otherwise, (magnitude, bits)| b.select(b.ult(infinity, magnitude), b.or(bits, quiet), otherwise);
        b.bitcast(ty, [(bottom, under), (top, over)].into_iter().fold(defined, unless_nan))
    }
}
