//! A float under construction, with operators.

use super::{power_of_two, scale, split_exponent};
use anywarp_ir::*;
use std::ops::{Add, Div, Mul, Neg, Sub};

const IEEE: FloatMode = FloatMode::IEEE;

#[derive(Clone, Copy)]
pub struct Real<'a, 'f> {
    pub b: &'a Builder<'f>,
    pub value: Value,
}

/// A [`Real`], or a literal that takes its type from the other operand.
pub trait Number: Copy {
    fn beside(self, other: Real) -> Value;
}

impl Number for f64 {
    fn beside(self, other: Real) -> Value {
        other.b.float(other.ty(), self)
    }
}

impl Number for Real<'_, '_> {
    fn beside(self, _: Real) -> Value {
        self.value
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident |$b:ident, $x:ident, $y:ident| $result:expr;)*) => {$(
        impl<N: Number> $operator<N> for Real<'_, '_> {
            type Output = Self;

            fn $method(self, other: N) -> Self {
                let ($b, $x, $y) = (self.b, self.value, other.beside(self));
                self.with($result)
            }
        }

        impl<'a, 'f> $operator<Real<'a, 'f>> for f64 {
            type Output = Real<'a, 'f>;

            fn $method(self, other: Real<'a, 'f>) -> Real<'a, 'f> {
                other.number(self).$method(other)
            }
        }
    )*};
}

operators! {
    Add add |b, x, y| b.fadd(IEEE, x, y);
    Sub sub |b, x, y| b.fadd(IEEE, x, b.fneg(y));
    Mul mul |b, x, y| b.fmul(IEEE, x, y);
    Div div |b, x, y| b.fdiv(x, y);
}

impl Neg for Real<'_, '_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.with(self.b.fneg(self.value))
    }
}

macro_rules! relations {
    ($($method:ident $relation:ident),*) => {$(
        pub fn $method(self, other: impl Number) -> Value {
            self.b.relation(Relation::$relation, self.value, other.beside(self))
        }
    )*};
}

impl<'a, 'f> Real<'a, 'f> {
    pub fn new(b: &'a Builder<'f>, value: Value) -> Self {
        Real { b, value }
    }

    pub fn with(self, value: Value) -> Self {
        Real { value, ..self }
    }

    pub fn ty(self) -> Type {
        self.b.type_of(self.value)
    }

    /// The bits of a significand.
    pub fn precision(self) -> i32 {
        self.ty().fraction_bits() as i32 + 1
    }

    /// A constant of the same type.
    pub fn number(self, number: f64) -> Self {
        self.with(number.beside(self))
    }

    /// What a constant of this type makes of `number`.
    pub(super) fn representable(self, number: f64) -> f64 {
        self.ty().float_value(self.ty().float_bits(number))
    }

    pub fn to(self, ty: Type) -> Self {
        self.with(self.b.resize(ty, self.value))
    }

    pub fn bits(self) -> Value {
        self.b.bits_of(self.value)
    }

    /// Its bits without the sign.
    pub fn magnitude(self) -> Value {
        self.b.and(self.bits(), self.ty().sign_bit() - 1)
    }

    pub fn with_bits(self, bits: Value) -> Self {
        self.with(self.b.bitcast(self.ty(), bits))
    }

    /// A signed integer as a float of the same type.
    pub fn with_integer(self, integer: Value) -> Self {
        let conversion =
            IntConversion { to: self.ty(), sign: Signedness::Signed, rounding: Rounding::Nearest };
        self.with(self.b.from_int(conversion, integer))
    }

    relations!(lt Lt, le Le, gt Gt, ge Ge, equals Eq);

    pub fn is_nan(self) -> Value {
        self.b.is_nan(self.value)
    }

    pub fn is_infinite(self) -> Value {
        self.abs().equals(f64::INFINITY)
    }

    pub fn is_finite(self) -> Value {
        self.abs().lt(f64::INFINITY)
    }

    pub fn has_sign(self) -> Value {
        self.b.ne(self.b.and(self.bits(), self.ty().sign_bit()), 0)
    }

    /// `other` where `condition` holds.
    pub fn unless(self, condition: Value, other: impl Number) -> Self {
        self.with(self.b.select(condition, other.beside(self), self.value))
    }

    /// Branches to what one of the two builds.
    pub fn either(
        self,
        condition: Value,
        then: impl FnOnce() -> Self,
        otherwise: impl FnOnce() -> Self,
    ) -> Self {
        let one = |real: Self| Values::from_slice(&[real.value]);
        self.with(self.b.choose(condition, || one(then()), || one(otherwise()))[0])
    }

    pub fn abs(self) -> Self {
        self.with(self.b.fabs(self.value))
    }

    pub fn copysign(self, other: Self) -> Self {
        self.with_bits(self.magnitude()).times_sign_of(other)
    }

    pub fn times_sign_of(self, other: Self) -> Self {
        self.with_bits(self.b.xor(self.bits(), self.b.and(other.bits(), self.ty().sign_bit())))
    }

    pub fn fma(self, factor: impl Number, term: impl Number) -> Self {
        self.with(self.b.fma(IEEE, self.value, factor.beside(self), term.beside(self)))
    }

    pub fn sqrt(self) -> Self {
        self.with(self.b.sqrt(self.value))
    }

    /// A number wins over NaN.
    pub fn min(self, other: impl Number) -> Self {
        self.with(self.b.fmin(Denormals::Keep, self.value, other.beside(self)))
    }

    pub fn max(self, other: impl Number) -> Self {
        self.with(self.b.fmax(Denormals::Keep, self.value, other.beside(self)))
    }

    /// Within `limit` of zero, or NaN.
    pub(super) fn limited(self, limit: f64) -> Self {
        self.unless(self.gt(limit), limit).unless(self.lt(-limit), -limit)
    }

    pub fn round(self, rounding: Rounding) -> Self {
        self.with(self.b.round(FloatMode { rounding, ..IEEE }, self.value))
    }

    /// A whole number below 2^22, or for `f64` below 2^31, as an `i32`.
    pub(super) fn small_integer(self) -> Value {
        // Adding this leaves the number in the low bits.
        let magic = self.number(1.5 * 2f64.powi(self.precision() - 1));
        let [sum, base] = [self + magic, magic].map(|real| self.b.split(real.bits())[0]);
        self.b.sub(sum, base)
    }

    /// The device's own approximation, which has the range and about the precision of `f32`.
    pub fn estimate(self, function: SpecialFunction) -> Self {
        self.with(self.b.special(function, self.to(Type::F32).value)).to(self.ty())
    }

    /// See [`split_exponent`].
    pub fn split(self) -> (Self, Value) {
        let (fraction, power) = split_exponent(self.b, IEEE, self.value);
        (self.with(fraction), power)
    }

    /// See [`power_of_two`].
    pub fn power_of_two(self, power: Value) -> Self {
        self.with(power_of_two(self.b, self.ty(), power))
    }

    /// Times two to any power.
    pub fn scaled(self, power: Value) -> Self {
        self.with(scale(self.b, IEEE, self.value, power))
    }

    /// The coefficients start with the constant one.
    pub(super) fn polynomial(self, coefficients: &[f64]) -> Self {
        let terms = coefficients.iter().rev().map(|&coefficient| self.number(coefficient));
        terms.reduce(|sum, coefficient| sum.fma(self, coefficient)).unwrap_or(self.number(0.0))
    }

    /// A power series for numbers within `bound` of zero, whose sum is `share` of some result at most.
    pub(super) fn series(self, bound: f64, share: f64, coefficient: impl Fn(i32) -> f64) -> Self {
        let negligible = coefficient(0).abs() * 2f64.powi(-self.precision() - 2) / share;
        let matters = |&n: &i32| coefficient(n).abs() * bound.powi(n) > negligible;
        self.polynomial(&(0..).take_while(matters).map(&coefficient).collect::<Vec<_>>())
    }
}
