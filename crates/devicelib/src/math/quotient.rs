//! Correctly rounded quotients of numbers that are so near 1 that no step overflows or meets a denormal.

use super::Real;
use anywarp_ir::*;

/// The greatest moderate magnitude, and the inverse of the least.
pub const MODERATE: f64 = (1u64 << 60) as f64;

impl Real<'_, '_> {
    pub fn is_moderate(self) -> Value {
        self.abs().is_positive_and_moderate()
    }

    /// An `f64` is judged by its upper word, since GPUs have few units for it. The greatest may then be a little more.
    pub fn is_positive_and_moderate(self) -> Value {
        let b = self.b;
        if self.ty() != Type::F64 {
            return b.and(self.ge(MODERATE.recip()), self.le(MODERATE));
        }
        let [least, greatest] = [MODERATE.recip(), MODERATE].map(|bound| (bound.to_bits() >> 32) as u32);
        b.ule(b.sub(b.high(self.bits()), least), greatest - least)
    }

    /// False for NaN.
    pub fn is_not_huge(self) -> Value {
        self.abs().le(MODERATE)
    }

    /// True for zero, which wraps around.
    pub fn is_not_tiny(self) -> Value {
        let (b, least) = (self.b, self.ty().float_bits(MODERATE.recip()));
        b.ule(2 * least - 1, b.sub(b.shl(self.bits(), 1), 1))
    }

    /// The divisor is moderate, and the dividend moderate or zero. With a correctly rounded inverse, one correction is enough:
    /// see Brisebarre, Muller and Raina, "Accelerating correctly rounded floating-point division when the divisor is known in advance".
    pub fn moderate_quotient(self, divisor: Self) -> Self {
        // With a positive divisor, these steps keep the sign of a zero.
        let (x, y) = (self.times_sign_of(divisor), divisor.abs());
        if let Some([high, low]) = y.short_inverse() {
            return x.fma(high, x * low);
        }
        let inverse = y.moderate_inverse();
        if self.value == self.number(1.0).value {
            return inverse.times_sign_of(divisor);
        }
        let guess = x * inverse;
        y.fma(guess, -x).fma(-inverse, guess)
    }

    /// The inverse in two parts, of an `f32` constant with few bits. No quotient by that comes within 2^-42 of a
    /// tie, and these give it to 2^-46. Neither is negative, so that a zero keeps its sign.
    fn short_inverse(self) -> Option<[f64; 2]> {
        let bits = self.b.as_constant(self.value).filter(|_| self.ty() == Type::F32)?;
        let inverse = self.ty().float_value(bits).recip();
        let near = inverse as f32;
        let high = f64::from(if f64::from(near) > inverse { near.next_down() } else { near });
        (bits.trailing_zeros() >= 7 && inverse.log2().abs() <= 20.0).then_some([high, inverse - high])
    }

    /// Correctly rounded.
    fn moderate_inverse(self) -> Self {
        let (b, fraction) = (self.b, self.ty().least_normal() - 1);
        if let Some(bits) = b.as_constant(self.value) {
            return self.number(self.ty().float_value(bits).recip());
        }
        let steps = if self.ty() == Type::F64 { 3 } else { 2 };
        let inverse = (0..steps).fold(self.estimate(SpecialFunction::Reciprocal), |guess, _| {
            (-self).fma(guess, 1.0).fma(guess, guess)
        });
        // The steps can settle one unit low for a divisor of all ones.
        let is_exception = b.eq(b.and(self.bits(), fraction), fraction);
        self.with_bits(b.select(is_exception, b.or(inverse.bits(), 1), inverse.bits()))
    }
}
