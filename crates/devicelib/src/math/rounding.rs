//! The functions whose results are exact: whole parts, remainders and neighbours.

use super::Real;
use anywarp_ir::*;

impl Real<'_, '_> {
    /// Halves go away from zero.
    pub fn round_away(self) -> Self {
        // A half itself would carry the number just below a half up to 1.
        let nearly_half = self.number(0.5 - 2f64.powi(-self.precision() - 1));
        (self + nearly_half.times_sign_of(self)).round(Rounding::Zero)
    }

    /// What is left beside the whole part, and that part.
    pub fn modf(self) -> [Self; 2] {
        let whole = self.round(Rounding::Zero);
        [(self - whole).unless(self.is_infinite(), 0.0).copysign(self), whole]
    }

    /// What is left above the floor, which is less than 1, and the floor.
    pub fn fract(self) -> [Self; 2] {
        let floor = self.round(Rounding::Down);
        let (rest, keeps_sign) = (self - floor, self.b.or(self.is_infinite(), self.equals(0.0)));
        let below_one = rest.unless(rest.equals(1.0), 1.0 - 2f64.powi(-self.precision()));
        [below_one.unless(keeps_sign, self.number(0.0).copysign(self)), floor]
    }

    pub fn nextafter(self, goal: Self) -> Self {
        let (b, bits) = (self.b, self.bits());
        let shrinks =
            b.or(b.xor(self.has_sign(), goal.has_sign()), b.ult(goal.magnitude(), self.magnitude()));
        let least = self.with_bits(b.constant(self.ty().container(), 1)).copysign(goal);
        self.with_bits(b.select(shrinks, b.sub(bits, 1), b.add(bits, 1)))
            .unless(b.eq(self.magnitude(), 0), least)
            .unless(b.or(b.eq(bits, goal.bits()), b.eq(b.or(self.magnitude(), goal.magnitude()), 0)), goal)
            .unless(b.or(self.is_nan(), goal.is_nan()), f64::NAN)
    }

    /// The remainder of the magnitudes, and the low bits of their quotient, by long division.
    fn divide_whole(self, divisor: Self) -> (Self, Value) {
        let (b, ty) = (self.b, self.ty());
        let [(over, above), (under, below)] = [self, divisor].map(|x| {
            let (fraction, power) = x.split();
            (b.or(b.and(fraction.bits(), ty.least_normal() - 1), ty.least_normal()), power)
        });
        let step = |[rest, quotient, left]: [Value; 3]| {
            let count = b.smin(left, ty.bits() as i32 - self.precision());
            let digit = b.udiv(b.shl(rest, count), under);
            let rest = b.sub(b.shl(rest, count), b.mul(digit, under));
            [rest, b.add(b.shl(quotient, count), b.split(digit)[0]), b.sub(left, count)]
        };
        let first = step([over, b.word(0), b.smax(b.sub(above, below), 0)]);
        let [rest, quotient, _] = b.repeat_while(first, |[.., left]| b.ne(left, 0), step);
        let is_smaller = b.ult(self.magnitude(), divisor.magnitude());
        let is_defined =
            b.and(b.and(self.is_finite(), b.not(divisor.is_nan())), b.ne(divisor.magnitude(), 0));
        let rest =
            self.with_integer(rest).scaled(b.sub(below, self.precision())).unless(is_smaller, self.abs());
        (
            rest.unless(b.not(is_defined), f64::NAN),
            b.select(b.and(is_defined, b.not(is_smaller)), quotient, 0),
        )
    }

    pub fn fmod(self, divisor: Self) -> Self {
        self.divide_whole(divisor).0.copysign(self)
    }

    /// What is left beside the nearest multiple, and the sign and low seven bits of the quotient.
    pub fn remquo(self, divisor: Self) -> (Self, Value) {
        let (b, (rest, quotient)) = (self.b, self.divide_whole(divisor));
        let lacking = divisor.abs() - rest;
        let rounds_up = b.or(rest.gt(lacking), b.and(rest.equals(lacking), b.ne(b.and(quotient, 1), 0)));
        let quotient = b.and(b.add(quotient, b.bit(rounds_up)), 127);
        let is_negative = b.xor(self.has_sign(), divisor.has_sign());
        (
            rest.unless(rounds_up, -lacking).times_sign_of(self),
            b.select(is_negative, b.sub(0, quotient), quotient),
        )
    }

    /// The exponent, as a float.
    pub fn logb(self) -> Self {
        let exponent = self.with_integer(self.b.sub(self.split().1, 1));
        (self * self).unless(self.is_finite(), exponent).unless(self.equals(0.0), f64::NEG_INFINITY)
    }
}
