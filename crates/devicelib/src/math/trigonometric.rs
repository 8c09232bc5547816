//! Sines, cosines and tangents, of radians and of half turns.

use super::pair::PI;
use super::{Real, alternating, factorial, two_over_pi};
use anywarp_ir::*;
use std::f64::consts::FRAC_2_PI;

/// What is left of π/2 after half of [`PI`].
const LAST_OF_HALF_PI: f64 = -1.4973849048591698e-33;

/// The angle `rest + quarters * π/2`, with `rest` within about π/4 of zero.
#[derive(Clone, Copy)]
struct Angle<'a, 'f> {
    rest: Real<'a, 'f>,
    quarters: Value,
}

impl<'a, 'f> Angle<'a, 'f> {
    /// `x` is not negative.
    fn of_radians(x: Real<'a, 'f>) -> Self {
        let limit = if x.ty() == Type::F64 { 2f64.powi(30) } else { 2f64.powi(16) };
        let parts = |angle: Self| Values::from_slice(&[angle.rest.value, angle.quarters]);
        let found = x.b.choose(x.lt(limit), || parts(Self::of_small(x)), || parts(Self::of_large(x)));
        Angle { rest: x.with(found[0]), quarters: found[1] }
    }

    /// Cody and Waite's reduction, with π/2 in three parts.
    fn of_small(x: Real<'a, 'f>) -> Self {
        let (quarters, mut left) =
            ((x * FRAC_2_PI).round(Rounding::Nearest), [PI[0] / 2.0, PI[1] / 2.0, LAST_OF_HALF_PI]);
        let rest = (0..3).fold(x, |rest, _| {
            let part = x.representable(left[0]);
            left = if part == left[0] {
                [left[1], left[2], 0.0]
            } else {
                [left[0] - part + left[1], left[2], 0.0]
            };
            quarters.fma(-part, rest)
        });
        Angle { rest, quarters: quarters.small_integer() }
    }

    /// Payne and Hanek's: the significand times those 192 bits of 2/π that do not make whole turns.
    fn of_large(x: Real<'a, 'f>) -> Self {
        let (b, ty) = (x.b, x.ty());
        let significand = b.or(b.and(x.bits(), ty.least_normal() - 1), ty.least_normal());
        let significand = if ty == Type::F64 { significand } else { b.zero_extend(significand) };
        let first = b.sub(super::exponent_field(b, x.value), ty.exponent_bias() + x.precision() + 1);
        let [top, middle, bottom] = [0, 64, 128]
            .map(|skipped| two_over_pi(b, b.add(first, skipped), ty.exponent_bias() as u32 + 128));
        let carried = |word| b.mul_high(Signedness::Unsigned, significand, word);
        let from_bottom = carried(bottom);
        let low = b.add(b.mul(significand, middle), from_bottom);
        let carry = b.zero_extend(b.bit(b.ult(low, from_bottom)));
        let high = b.add(b.add(b.mul(significand, top), carried(middle)), carry);
        let quarters = b.low(b.shr(b.add(high, 1u64 << 61), 62));

        // No float is so near a multiple of π/2 that the first word of the fraction is empty.
        let fraction = b.or(b.shl(high, 2), b.shr(low, 62));
        let [high, low] = [fraction, b.shl(low, 2)].map(|word| b.xor(word, b.sar(fraction, 63)));
        let shift = b.sub(62, b.highest_set(b.or(high, 1)));
        let leading = b.or(b.shl(high, shift), b.shr(b.shr(low, 1), b.not(shift)));
        let inexact = u64::MAX >> (x.precision() + 1);
        let [upper, lower] = [!inexact, inexact].map(|mask| x.with_integer(b.and(leading, mask)));
        let pi = x.constant(PI);
        let rest = upper.fma(pi.high, upper.fma(pi.low, lower * pi.high))
            * x.power_of_two(b.sub(-1, shift))
            * 2f64.powi(-64);
        Angle {
            rest: rest.unless(b.slt(fraction, 0), -rest).unless(b.not(x.is_finite()), f64::NAN),
            quarters,
        }
    }

    fn of_half_turns(x: Real<'a, 'f>) -> Self {
        let within = (x * 0.5).round(Rounding::Zero).fma(-2.0, x);
        let quarters = (within * 2.0).round(Rounding::Nearest);
        Angle { rest: quarters.fma(-0.5, within).times_constant(PI), quarters: quarters.small_integer() }
    }

    /// A zero is positive.
    fn sine(self, more_quarters: u32) -> Real<'a, 'f> {
        let (x, b) = (self.rest, self.rest.b);
        let (square, quarters) = (x * x, b.add(self.quarters, more_quarters));
        let tail =
            |first: i32, share| square.series(0.63, share, |n| -alternating(n) / factorial(2 * n + first));
        let has = |bit: u32| b.ne(b.and(quarters, bit), 0);
        let magnitude = (x * square).fma(tail(3, 0.12), x).unless(has(1), square.fma(tail(2, 0.45), 1.0));
        magnitude.unless(has(2), 0.0 - magnitude)
    }

    fn tangent(self) -> Real<'a, 'f> {
        self.sine(0) / self.sine(1)
    }
}

impl Real<'_, '_> {
    pub fn sin(self) -> Self {
        Angle::of_radians(self.abs()).sine(0).times_sign_of(self)
    }

    pub fn cos(self) -> Self {
        Angle::of_radians(self.abs()).sine(1)
    }

    pub fn sincos(self) -> [Self; 2] {
        let angle = Angle::of_radians(self.abs());
        [angle.sine(0).times_sign_of(self), angle.sine(1)]
    }

    pub fn tan(self) -> Self {
        Angle::of_radians(self.abs()).tangent().times_sign_of(self)
    }

    pub fn sinpi(self) -> Self {
        Angle::of_half_turns(self.abs()).sine(0).times_sign_of(self)
    }

    pub fn cospi(self) -> Self {
        Angle::of_half_turns(self.abs()).sine(1)
    }

    pub fn tanpi(self) -> Self {
        Angle::of_half_turns(self.abs()).tangent().times_sign_of(self)
    }
}
