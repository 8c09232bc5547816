//! Roots and lengths.

use super::Real;
use anywarp_ir::*;

impl Real<'_, '_> {
    pub fn rsqrt(self) -> Self {
        let ty = self.ty();
        if ty == Type::F64 {
            return 1.0 / self.sqrt();
        }
        // The estimate flushes denormals.
        let is_tiny = self.lt(ty.float_value(ty.least_normal()));
        let estimate = self.unless(is_tiny, self * 2f64.powi(24)).estimate(SpecialFunction::ReciprocalSqrt);
        estimate.unless(is_tiny, estimate * 2f64.powi(12))
    }

    pub fn cbrt(self) -> Self {
        // So that the exponent is positive when it is divided.
        const THIRDS: u32 = 1024;
        let (b, (fraction, power)) = (self.b, self.abs().split());
        let third = b.sub(b.udiv(b.add(power, 3 * THIRDS), 3), THIRDS);
        let x = fraction * self.power_of_two(b.sub(power, b.mul(third, 3)));
        let guess = (x.estimate(SpecialFunction::Log2) * (1.0 / 3.0)).estimate(SpecialFunction::Exp2);
        let slope = (guess * guess * -3.0).estimate(SpecialFunction::Reciprocal);
        let steps = if self.ty() == Type::F64 { 2 } else { 1 };
        let root = (0..steps).fold(guess, |guess, _| (guess * guess).fma(guess, -x).fma(slope, guess));
        let is_plain = b.and(self.abs().gt(0.0), self.is_finite());
        self.unless(is_plain, (root * self.power_of_two(third)).copysign(self))
    }

    /// Neither is empty.
    pub fn dot(first: &[Self], second: &[Self]) -> Self {
        first.iter().zip(second).skip(1).fold(first[0] * second[0], |sum, (&x, &y)| x.fma(y, sum))
    }

    /// A power of two with which a vector's squares stay in range, the sum of those, and the inverse power.
    fn balanced(vector: &[Self]) -> (Self, Self, Self) {
        let squares = |vector: &[Self]| Self::dot(vector, vector);
        let (plain, bias) = (squares(vector), vector[0].ty().exponent_bias());
        let factor = |power: i32| {
            let is_small = plain.lt(2f64.powi(2 * plain.precision() - bias));
            plain
                .number(1.0)
                .unless(is_small, 2f64.powi(power))
                .unless(plain.is_infinite(), 2f64.powi(-power))
        };
        let (there, back) = (factor(bias * 3 / 4), factor(-bias * 3 / 4));
        (there, squares(&vector.iter().map(|&x| x * there).collect::<Vec<_>>()), back)
    }

    /// `vector` is not empty.
    pub fn length(vector: &[Self]) -> Self {
        let (_, sum, back) = Self::balanced(vector);
        sum.sqrt() * back
    }

    pub fn hypot(self, other: Self) -> Self {
        Self::length(&[self, other]).unless(self.b.or(self.is_infinite(), other.is_infinite()), f64::INFINITY)
    }

    /// Zeros stay as they are. Beside an infinity, a finite number counts as 0.
    pub fn normalize(vector: &[Self]) -> Vec<Self> {
        let b = vector[0].b;
        let is_endless = vector.iter().fold(b.boolean(false), |any, x| b.or(any, x.is_infinite()));
        let direction =
            |x: Self| x.unless(is_endless, (x * 0.0).unless(x.is_infinite(), x.number(1.0).copysign(x)));
        let vector: Vec<Self> = vector.iter().copied().map(direction).collect();
        let (there, sum, _) = Self::balanced(&vector);
        // Scaling down comes last, so that a small component does not underflow on the way.
        let (factor, up, down) = (sum.rsqrt().unless(sum.equals(0.0), 1.0), there.max(1.0), there.min(1.0));
        vector.into_iter().map(|x| x * up * factor * down).collect()
    }
}
