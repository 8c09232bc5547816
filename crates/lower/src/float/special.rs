//! Special functions for devices that lack them, or whose own are less accurate than the IR demands.

use super::Legalizer;
use anywarp_devicelib::math::factorial;
use anywarp_ir::*;
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, TAU};

struct Math<'a, 'f> {
    legalizer: &'a Legalizer<'a>,
    b: &'a Builder<'f>,
}

/// `x` is already flushed where the function flushes, and the caller flushes the result.
pub fn approximate(legalizer: &Legalizer, b: &Builder, function: SpecialFunction, x: Value) -> Value {
    let math = Math { legalizer, b };
    match function {
        SpecialFunction::Exp2 => math.exp2(x),
        SpecialFunction::Log2 => math.log2(x),
        SpecialFunction::Sin => math.sin(math.fraction_of_turn(x)),
        SpecialFunction::Cos => math.sin(math.sub(math.number(0.25), b.fabs(math.fraction_of_turn(x)))),
        SpecialFunction::Tanh => math.tanh(x),
        _ => math.refined(function, x),
    }
}

impl Math<'_, '_> {
    fn number(&self, value: f64) -> Value {
        self.b.float(Type::F32, value)
    }

    fn apply(&self, op: Op, operands: &[Value]) -> Value {
        self.legalizer.step(self.b, op, operands)
    }

    fn add(&self, x: Value, y: Value) -> Value {
        self.apply(Op::FAdd(FloatMode::IEEE), &[x, y])
    }

    fn sub(&self, x: Value, y: Value) -> Value {
        self.add(x, self.b.fneg(y))
    }

    fn mul(&self, x: Value, y: Value) -> Value {
        self.apply(Op::FMul(FloatMode::IEEE), &[x, y])
    }

    fn fma(&self, x: Value, y: Value, z: Value) -> Value {
        self.apply(Op::Fma(FloatMode::IEEE), &[x, y, z])
    }

    fn nearest_whole(&self, x: Value) -> Value {
        self.apply(Op::Round(FloatMode::IEEE), &[x])
    }

    fn reciprocal(&self, x: Value) -> Value {
        self.apply(Op::Special(SpecialFunction::Reciprocal), &[x])
    }

    /// The first `terms` of the power series with these coefficients.
    fn series(&self, x: Value, terms: i32, coefficient: impl Fn(i32) -> f64) -> Value {
        (0..terms - 1)
            .rev()
            .fold(self.number(coefficient(terms - 1)), |sum, n| self.fma(sum, x, self.number(coefficient(n))))
    }

    /// The device's own estimate after one Newton step. The step makes NaN of zeros and infinities,
    /// for which the estimate is already exact.
    fn refined(&self, function: SpecialFunction, x: Value) -> Value {
        let b = self.b;
        let estimate = b.special(function, x);
        let (one, half) = (self.number(1.0), self.number(0.5));
        let (residual, slope) = match function {
            SpecialFunction::Reciprocal => (self.fma(b.fneg(x), estimate, one), estimate),
            SpecialFunction::Sqrt => (
                self.fma(b.fneg(estimate), estimate, x),
                self.mul(half, b.special(SpecialFunction::Reciprocal, estimate)),
            ),
            _ => (self.fma(b.fneg(self.mul(x, estimate)), estimate, one), self.mul(half, estimate)),
        };
        let better = self.fma(residual, slope, estimate);
        b.select(b.is_nan(better), estimate, better)
    }

    fn exp2(&self, x: Value) -> Value {
        let b = self.b;
        let whole = self.nearest_whole(x);
        let power = self.series(self.sub(x, whole), 8, |n| LN_2.powi(n) / factorial(n));
        // Adding 1.5 * 2^23 leaves a small whole number in the low bits.
        let exponent = b.bits_of(self.add(whole, self.number(12_582_912.0)));
        let scaled =
            b.bitcast(Type::F32, b.add(b.bits_of(power), b.shl(exponent, Type::F32.fraction_bits())));
        let large = self.add(x, self.number(f64::INFINITY));
        b.select(
            b.relation(Relation::Lt, x, -126.0),
            0.0,
            b.select(b.relation(Relation::Lt, x, 128.0), scaled, large),
        )
    }

    fn log2(&self, x: Value) -> Value {
        let (b, fraction_bits) = (self.b, Type::F32.fraction_bits());
        let bits = b.bits_of(x);
        // x = m * 2^exponent with m between the roots of 1/2 and 2, and ln m = 2 atanh((m - 1) / (m + 1)).
        let exponent = b.sar(b.sub(bits, Type::F32.float_bits(FRAC_1_SQRT_2)), fraction_bits);
        let m = b.bitcast(Type::F32, b.sub(bits, b.shl(exponent, fraction_bits)));
        let ratio = self.mul(self.add(m, self.number(-1.0)), self.reciprocal(self.add(m, self.number(1.0))));
        let series = self.series(self.mul(ratio, ratio), 5, |n| 2.0 * LOG2_E / f64::from(2 * n + 1));
        let whole = self.apply(
            Op::FromInt(IntConversion {
                to: Type::F32,
                sign: Signedness::Signed,
                rounding: Rounding::Nearest,
            }),
            &[exponent],
        );
        let positive =
            b.select(b.relation(Relation::Lt, x, f64::INFINITY), self.fma(series, ratio, whole), x);
        let otherwise = b.select(b.relation(Relation::Eq, x, 0.0), self.number(f64::NEG_INFINITY), f64::NAN);
        b.select(b.relation(Relation::Gt, x, 0.0), positive, otherwise)
    }

    /// From -1/2 to 1/2, and exact for any number of turns.
    fn fraction_of_turn(&self, x: Value) -> Value {
        self.sub(x, self.nearest_whole(x))
    }

    fn sin(&self, turns: Value) -> Value {
        let b = self.b;
        let mirror = b.select(b.relation(Relation::Lt, turns, 0.0), self.number(-0.5), 0.5);
        let near = b.select(b.relation(Relation::Gt, b.fabs(turns), 0.25), self.sub(mirror, turns), turns);
        self.mul(
            near,
            self.series(self.mul(near, near), 6, |n| {
                (-1f64).powi(n) * TAU.powi(2 * n + 1) / factorial(2 * n + 1)
            }),
        )
    }

    fn tanh(&self, x: Value) -> Value {
        let b = self.b;
        let growth =
            self.apply(Op::Special(SpecialFunction::Exp2), &[self.mul(x, self.number(2.0 * LOG2_E))]);
        let far = self.fma(
            self.number(-2.0),
            self.reciprocal(self.add(growth, self.number(1.0))),
            self.number(1.0),
        );
        // Near zero that cancels, and tanh x is x to within x^3 / 3.
        b.select(b.relation(Relation::Lt, b.fabs(x), 1.0 / 128.0), x, far)
    }
}
