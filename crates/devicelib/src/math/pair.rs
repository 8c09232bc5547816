//! Numbers of twice the precision, as the sum of two floats (Dekker). Neither part may be infinite.

use super::Real;
use std::ops::{Add, Mul, Neg};

#[derive(Clone, Copy)]
pub struct Pair<'a, 'f> {
    pub high: Real<'a, 'f>,
    pub low: Real<'a, 'f>,
}

/// The nearest `f64`, and what that leaves.
pub type Constant = [f64; 2];

pub const PI: Constant = [std::f64::consts::PI, 1.2246467991473532e-16];
pub const LN_2: Constant = [std::f64::consts::LN_2, 2.3190468138462996e-17];

impl<'a, 'f> Real<'a, 'f> {
    pub(super) fn pair(self) -> Pair<'a, 'f> {
        Pair { high: self, low: self.number(0.0) }
    }

    /// In the same type.
    pub(super) fn constant(self, [nearest, rest]: Constant) -> Pair<'a, 'f> {
        Pair { high: self.number(nearest), low: self.number(nearest - self.representable(nearest) + rest) }
    }

    pub(super) fn exact_sum(self, other: Self) -> Pair<'a, 'f> {
        let high = self + other;
        let others_part = high - self;
        Pair { high, low: (self - (high - others_part)) + (other - others_part) }
    }

    /// For an `other` that is no larger.
    pub(super) fn ordered_sum(self, other: Self) -> Pair<'a, 'f> {
        let high = self + other;
        Pair { high, low: other - (high - self) }
    }

    pub(super) fn exact_product(self, other: Self) -> Pair<'a, 'f> {
        let high = self * other;
        Pair { high, low: self.fma(other, -high) }
    }

    /// Rounded about once.
    pub(super) fn times_constant(self, constant: Constant) -> Self {
        let factor = self.constant(constant);
        self.fma(factor.high, self * factor.low)
    }
}

impl<'a, 'f> Pair<'a, 'f> {
    pub fn rounded(self) -> Real<'a, 'f> {
        self.high + self.low
    }

    pub fn unless(self, condition: anywarp_ir::Value, other: Self) -> Self {
        Pair { high: self.high.unless(condition, other.high), low: self.low.unless(condition, other.low) }
    }
}

impl Add for Pair<'_, '_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let sum = self.high.exact_sum(other.high);
        sum.high.ordered_sum(sum.low + (self.low + other.low))
    }
}

impl Mul for Pair<'_, '_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let product = self.high.exact_product(other.high);
        Pair { low: self.high.fma(other.low, self.low.fma(other.high, product.low)), ..product }
    }
}

impl Neg for Pair<'_, '_> {
    type Output = Self;

    fn neg(self) -> Self {
        Pair { high: -self.high, low: -self.low }
    }
}
