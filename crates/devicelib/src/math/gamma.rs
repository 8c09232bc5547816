//! The gamma and error functions.

use super::pair::Constant;
use super::{Pair, Real, alternating, factorial};
use anywarp_ir::*;
use std::f64::consts::FRAC_2_SQRT_PI;

const LN_PI: Constant = [1.1447298858494002, 1.0265951162707826e-17];
const LN_ROOT_OF_TAU: Constant = [0.9189385332046728, -3.8782941580672414e-17];
/// Stirling's series serves from here on.
const LEAST_FOR_STIRLING: u32 = 10;
/// `B(2n) / (2n (2n - 1))` for the Bernoulli numbers, as fractions.
#[rustfmt::skip]
const STIRLING: [(f64, f64); 8] =
    [(1., 12.), (-1., 360.), (1., 1260.), (-1., 1680.), (1., 1188.), (-691., 360360.), (1., 156.), (-3617., 122400.)];

/// Chebyshev fits of `(1 + 2x) exp(x^2) erfc(x)` in powers of `(x - 4) / (x + 4)`, for `x` up to 11 and up to 28.
#[rustfmt::skip]
const ERFC_SINGLE: [f64; 11] = [
    1.23299513, -0.139620936, 0.0153775926, 0.068088399, -0.10100143, 0.0938634879, -0.0665093782, 0.0363834737,
    -0.0162923571, 0.0065980025, 0.000742842785,
];
#[rustfmt::skip]
const ERFC_DOUBLE: [f64; 24] = [
    1.2329951186255526, -0.13962111684056253, 0.015379652102619558, 0.06809705425469323, -0.10103906603629459,
    0.09373283499833023, -0.0663303658124095, 0.03716751553777026, -0.01619773405599449, 0.005031969975753176,
    -0.0007577732973669146, -0.00019925668432389153, 0.00015062169704678355, -2.439924428312988e-05,
    -1.1222046316669005e-05, 5.709784760966506e-06, 2.9377854943443786e-07, -8.254699744871162e-07,
    7.471952780500971e-08, 1.1005996198640057e-07, -1.799947545903142e-08, -1.4091982822555755e-08,
    1.868487385473519e-09, 1.263782858042137e-09,
];

impl<'a, 'f> Pair<'a, 'f> {
    fn log(self) -> Self {
        self.high.precise_log() + (self.low / self.high).pair()
    }
}

impl<'a, 'f> Real<'a, 'f> {
    /// For a number that is not negative.
    fn tail_area(self) -> Self {
        let (most, fit) =
            if self.ty() == Type::F64 { (28.0, &ERFC_DOUBLE[..]) } else { (11.0, &ERFC_SINGLE[..]) };
        let x = self.limited(most);
        ((x - 4.0) / (x + 4.0)).polynomial(fit) / x.fma(2.0, 1.0) * (-x).exact_product(x).exp()
    }

    pub fn erf(self) -> Self {
        let coefficient = |n| FRAC_2_SQRT_PI * alternating(n) / factorial(n) / f64::from(2 * n + 1);
        let near = self * (self * self).series(1.0, 1.0, coefficient);
        (1.0 - self.abs().tail_area()).copysign(self).unless(self.abs().lt(1.0), near)
    }

    pub fn erfc(self) -> Self {
        let area = self.abs().tail_area();
        area.unless(self.lt(0.0), 2.0 - area)
    }

    fn is_tiny(self) -> Value {
        self.abs().lt(2f64.powi(-self.precision() - 1))
    }

    /// The logarithm of the gamma function's magnitude, and a number with its sign that is 0 at its poles.
    fn log_gamma(self) -> (Pair<'a, 'f>, Self) {
        let (x, one) = (self.abs(), self.number(1.0));
        let (is_small, step) =
            (x.lt(f64::from(LEAST_FOR_STIRLING)), |n: u32| x.exact_sum(x.number(n.into())));
        let rising = (1..LEAST_FOR_STIRLING).fold(x.pair(), |product, n| product * step(n));
        let z = x.pair().unless(is_small, step(LEAST_FOR_STIRLING));
        let (inverse, terms) = (1.0 / z.high, if self.ty() == Type::F64 { 8 } else { 3 });
        let tail =
            inverse * (inverse * inverse).polynomial(&STIRLING.map(|(over, under)| over / under)[..terms]);
        let stirling = (z + x.number(-0.5).pair()) * (z.log() + (-one).pair())
            + (x.constant(LN_ROOT_OF_TAU) + (tail - 0.5).pair());

        // Γ(x) = -π / (x sin(πx) Γ(-x)) for a negative x.
        let (is_negative, sine) = (self.lt(0.0), self.sinpi());
        let positive = stirling + -one.pair().unless(is_small, rising).log();
        let reflected = x.constant(LN_PI) + -(x.exact_product(sine.abs()).log() + positive);
        (positive.unless(is_negative, reflected), self.unless(is_negative, sine))
    }

    pub fn tgamma(self) -> Self {
        const OVERFLOWS: f64 = 200.0;
        let (b, (logarithm, sign)) = (self.b, self.unless(self.gt(OVERFLOWS), OVERFLOWS).log_gamma());
        let is_undefined = b.not(sign.abs().gt(0.0));
        logarithm.exp().copysign(sign).unless(is_undefined, f64::NAN).unless(self.is_tiny(), 1.0 / self)
    }

    /// Also the sign of the gamma function as an `i32`, which is 0 at its poles.
    pub fn lgamma(self) -> (Self, Value) {
        let (b, (logarithm, sign)) = (self.b, self.log_gamma());
        let (rough, finite) = (self.abs().log(), logarithm.rounded());
        let result = finite
            .unless(self.gt(2f64.powi(self.precision() + 8)), self * (rough - 1.0))
            .unless(self.is_tiny(), -rough)
            .unless(b.or(self.equals(1.0), self.equals(2.0)), 0.0)
            .unless(b.or(sign.equals(0.0), self.is_infinite()), f64::INFINITY)
            .unless(self.is_nan(), self);
        (result, b.sub(b.bit(sign.gt(0.0)), b.bit(sign.lt(0.0))))
    }
}
