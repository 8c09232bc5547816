//! Exponentials, logarithms, powers and the hyperbolic functions.

use super::pair::{Constant, LN_2};
use super::{Pair, Real, factorial};
use anywarp_ir::*;
use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E, LOG10_E};

const LN_10: Constant = [std::f64::consts::LN_10, -2.1707562233822494e-16];
const LOG10_2: Constant = [std::f64::consts::LOG10_2, -2.8037281277851704e-18];
const TWO_THIRDS: Constant = [2.0 / 3.0, 3.700743415417188e-17];
/// Of the square of `(m - 1) / (m + 1)`, for `m` between the roots of 1/2 and 2.
const MOST_RATIO_SQUARED: f64 = 0.0295;

/// The number `(1 + excess) * 2^power`.
struct Growth<'a, 'f> {
    excess: Real<'a, 'f>,
    power: Value,
}

impl<'a, 'f> Growth<'a, 'f> {
    /// `rest` is at most half of ln 2.
    fn new(doublings: Real<'a, 'f>, rest: Real<'a, 'f>) -> Self {
        let excess = (rest * rest).fma(rest.series(0.35, 0.2, |n| 1.0 / factorial(n + 2)), rest);
        Growth { excess, power: doublings.small_integer() }
    }

    /// Of e to the power `x + tail`.
    fn of(x: Real<'a, 'f>, tail: Option<Real<'a, 'f>>) -> Self {
        let (within, ln_2) = (x.limited(x.most_doublings() * LN_2[0]), x.constant(LN_2));
        let doublings = (within * LOG2_E).round(Rounding::Nearest);
        let near = doublings.fma(-ln_2.high, within);
        let rest = match tail {
            Some(tail) => near + doublings.fma(-ln_2.low, x.number(0.0).unless(within.equals(x), tail)),
            None => doublings.fma(-ln_2.low, near),
        };
        Self::new(doublings, rest)
    }

    /// Times two to the power `more`. Each of the two factors is a normal number.
    fn value(self, more: i32) -> Real<'a, 'f> {
        let (x, b) = (self.excess + 1.0, self.excess.b);
        let (power, half) = (b.add(self.power, more), b.sar(self.power, 1));
        x * x.power_of_two(half) * x.power_of_two(b.sub(power, half))
    }
}

impl<'a, 'f> Pair<'a, 'f> {
    /// The low part is ignored where the result is out of range.
    pub(super) fn exp(self) -> Real<'a, 'f> {
        Growth::of(self.high, Some(self.low)).value(0)
    }
}

impl<'a, 'f> Real<'a, 'f> {
    /// Two to more than this power, or its inverse, is out of range.
    fn most_doublings(self) -> f64 {
        f64::from(self.ty().exponent_bias() + self.precision() + 4)
    }

    pub fn exp(self) -> Self {
        Growth::of(self, None).value(0)
    }

    pub fn exp2(self) -> Self {
        let within = self.limited(self.most_doublings());
        let doublings = within.round(Rounding::Nearest);
        Growth::new(doublings, (within - doublings) * LN_2[0]).value(0)
    }

    pub fn exp10(self) -> Self {
        (self.pair() * self.constant(LN_10)).exp()
    }

    pub fn expm1(self) -> Self {
        let limit = f64::from(self.precision());
        let growth = Growth::of(self.unless(self.lt(-limit), -limit), None);
        let factor = self.power_of_two(growth.power);
        let near = factor.fma(growth.excess, factor - 1.0);
        near.unless(self.gt(limit), growth.value(0)).unless(self.equals(0.0), self)
    }

    /// For a positive finite number `(1 + excess) * 2^power`: the excess nearest to zero, and the power.
    fn binade(self) -> (Self, Self) {
        let (b, ty) = (self.b, self.ty());
        let is_tiny = self.lt(ty.float_value(ty.least_normal()));
        let bits = self.unless(is_tiny, self * 2f64.powi(self.precision())).bits();
        let power = b.sar(b.sub(bits, ty.float_bits(FRAC_1_SQRT_2)), ty.fraction_bits());
        let excess = self.with_bits(b.sub(bits, b.shl(power, ty.fraction_bits()))) - 1.0;
        (excess, self.with_integer(b.sub(b.split(power)[0], b.select(is_tiny, self.precision(), 0))))
    }

    /// `logarithm` where the number is positive and finite.
    fn in_log_domain(self, logarithm: Self) -> Self {
        let otherwise = self.unless(self.lt(0.0), f64::NAN).unless(self.equals(0.0), f64::NEG_INFINITY);
        otherwise.unless(self.b.and(self.gt(0.0), self.lt(f64::INFINITY)), logarithm)
    }

    /// In the base that gives these for 2 and e. The natural logarithm of `1 + f` is `2 atanh(f / (2 + f))`.
    fn logarithm(self, of_two: Constant, of_e: f64) -> Self {
        let ((excess, power), of_two) = (self.binade(), self.constant(of_two));
        let ratio = match self.ty() {
            Type::F32 => excess * (excess + 2.0).estimate(SpecialFunction::Reciprocal),
            _ => excess / (excess + 2.0),
        };
        let square = ratio * ratio;
        let tail = square.series(MOST_RATIO_SQUARED, 0.01, |n| 2.0 / f64::from(2 * n + 3));
        let natural = ratio.fma(square.fma(tail, -excess), excess);
        self.in_log_domain(power.fma(of_two.high, natural.fma(of_e, power * of_two.low)))
    }

    pub fn log(self) -> Self {
        self.logarithm(LN_2, 1.0)
    }

    pub fn log2(self) -> Self {
        self.logarithm([1.0, 0.0], LOG2_E)
    }

    pub fn log10(self) -> Self {
        self.logarithm(LOG10_2, LOG10_E)
    }

    /// With some 10 bits more than the type has, for a positive finite number.
    pub(super) fn precise_log(self) -> Pair<'a, 'f> {
        let (excess, power) = self.binade();
        let divisor = self.number(2.0).ordered_sum(excess);
        let inverse = divisor.high.estimate(SpecialFunction::Reciprocal);
        let steps = if self.ty() == Type::F64 { 2 } else { 0 };
        let inverse = (0..steps).fold(inverse, |guess, _| (-divisor.high).fma(guess, 1.0).fma(guess, guess));
        let high = excess * inverse;
        let ratio = high.ordered_sum((-high).fma(divisor.low, (-high).fma(divisor.high, excess)) * inverse);
        let square = ratio * ratio;
        let tail = square.high.series(MOST_RATIO_SQUARED, 0.2, |n| 2.0 / f64::from(2 * n + 5));
        let factor = self.constant(TWO_THIRDS) + (square.high * tail).pair();
        let doubled = Pair { high: ratio.high * 2.0, low: ratio.low * 2.0 };
        power.pair() * self.constant(LN_2) + (doubled + ratio * square * factor)
    }

    pub fn log1p(self) -> Self {
        let sum = self.exact_sum(self.number(1.0));
        let logarithm = (sum.high.precise_log() + (sum.low / sum.high).pair()).high;
        sum.high.in_log_domain(logarithm).unless(self.abs().lt(2f64.powi(-self.precision() - 1)), self)
    }

    /// Its magnitude to a power that is not 0. Zero and infinity count as very small and very large.
    fn magnitude_to(self, exponent: Pair<'a, 'f>) -> Self {
        let x = self.abs();
        let is_extreme = self.b.not(self.b.and(x.gt(0.0), x.is_finite()));
        let logarithm = x.precise_log().unless(is_extreme, x.in_log_domain(x).pair());
        (logarithm * exponent).exp()
    }

    pub fn pow(self, y: Self) -> Self {
        let b = self.b;
        let is_whole = |number: Self| number.round(Rounding::Zero).equals(number);
        let is_odd = b.and(is_whole(y), b.not(is_whole(y * 0.5)));
        let magnitude = self.magnitude_to(y.pair()).unless(self.abs().equals(1.0), 1.0);
        let is_complex = b.and(b.and(self.lt(0.0), self.is_finite()), b.not(is_whole(y)));
        magnitude
            .unless(is_odd, magnitude.copysign(self))
            .unless(is_complex, f64::NAN)
            .unless(y.equals(0.0), 1.0)
    }

    /// As `exp(y * log(x))`, so that a negative number, 0^0, ∞^0 and 1^∞ give NaN.
    pub fn powr(self, y: Self) -> Self {
        self.magnitude_to(y.pair()).unless(self.lt(0.0), f64::NAN)
    }

    /// An `i32`, exactly.
    fn integer_pair(self, n: Value) -> Pair<'a, 'f> {
        self.with_integer(self.b.and(n, -256)).ordered_sum(self.with_integer(self.b.and(n, 255)))
    }

    pub fn pown(self, n: Value) -> Self {
        let (b, magnitude) = (self.b, self.magnitude_to(self.integer_pair(n)));
        magnitude.unless(b.ne(b.and(n, 1), 0), magnitude.copysign(self)).unless(b.eq(n, 0), 1.0)
    }

    pub fn rootn(self, n: Value) -> Self {
        let (b, degree) = (self.b, self.integer_pair(n));
        let (high, is_odd) = (1.0 / degree.high, b.ne(b.and(n, 1), 0));
        let low = (-high).fma(degree.low, (-high).fma(degree.high, 1.0)) * high;
        let magnitude = self.magnitude_to(Pair { high, low });
        let is_undefined = b.or(b.eq(n, 0), b.and(self.lt(0.0), b.not(is_odd)));
        magnitude.unless(is_odd, magnitude.copysign(self)).unless(is_undefined, f64::NAN)
    }

    pub fn sinh(self) -> Self {
        let (half, square) = (Growth::of(self.abs(), None).value(-1), self * self);
        let near = (self * square).fma(square.series(1.0, 0.2, |n| 1.0 / factorial(2 * n + 3)), self);
        (half - 0.25 / half).unless(square.lt(1.0), near).copysign(self)
    }

    pub fn cosh(self) -> Self {
        let half = Growth::of(self.abs(), None).value(-1);
        half + 0.25 / half
    }

    pub fn tanh(self) -> Self {
        let excess = (self.abs().limited(20.0) * 2.0).expm1();
        (excess / (excess + 2.0)).copysign(self)
    }

    /// The logarithm of `1 + excess`, or of twice the number where that is too large to square.
    fn area(self, excess: Self) -> Self {
        let is_large = self.gt(2f64.powi(self.precision() + 2));
        excess.unless(is_large, self).log1p() + self.number(0.0).unless(is_large, LN_2[0])
    }

    pub fn asinh(self) -> Self {
        let x = self.abs();
        x.area(x.fma(x / (x.fma(x, 1.0).sqrt() + 1.0), x)).copysign(self)
    }

    pub fn acosh(self) -> Self {
        let excess = self - 1.0;
        self.area(excess + excess.fma(excess, excess * 2.0).sqrt()).unless(self.lt(1.0), f64::NAN)
    }

    pub fn atanh(self) -> Self {
        let x = self.abs();
        ((x * 2.0 / (1.0 - x)).log1p() * 0.5).copysign(self).unless(x.gt(1.0), f64::NAN)
    }
}
