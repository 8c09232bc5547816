//! `f32` operations that keep denormals, on a device that flushes them.
//!
//! Small numbers are *lifted*: multiplied by 2^126, which makes the denormals the multiples of 2^-23 below 1. Those are
//! the fractions of the floats from 1 to 2, so adding 1 to a lifted result rounds it as a denormal is rounded.

use super::soft_format::Bits;
use super::{Legalizer, soft};
use anywarp_ir::*;

const F32: Type = Type::F32;
const LIFT: i32 = 126;
/// A denormal does not change the rounded sum with a number of this exponent.
const SAFE_TERM: i32 = -100;
/// An exact product of this exponent has no bit among the denormals.
const SAFE_PRODUCT: i32 = -76;

fn power_bits(exponent: i32) -> u64 {
    F32.float_bits(2f64.powi(exponent))
}

impl Legalizer<'_> {
    /// For an operation that is right but for `f32` denormals.
    pub(super) fn keeping(&self, b: &Builder, (op, _): Form, operands: &[Value]) -> Value {
        let lifter = Lifter { legalizer: self, b };
        let first = Bits::of(b, operands[0]);
        let native = || b.apply(op, operands);
        let either = |is_doubtful, mended: &dyn Fn() -> Value, result: Value| {
            b.choose(is_doubtful, || smallvec::smallvec![mended()], || smallvec::smallvec![result])[0]
        };
        match (op, operands) {
            (Op::FAdd(_), &[x, y]) => lifter.add(x, y),
            (Op::FMul(_), &[x, y]) => lifter.mul(x, y),
            (Op::Fma(_), &[x, y, z]) => {
                let result = native();
                let [left, right, term] = [x, y, z].map(|operand| Bits::of(b, operand));
                // A zero wraps around to the greatest magnitude.
                let least = [left, right, term].map(|bits| b.sub(bits.magnitude, 1));
                let has_denormal =
                    b.ult(b.umin(b.umin(least[0], least[1]), least[2]), F32.least_normal() - 1);
                let has_product = b.ne(b.umin(left.magnitude, right.magnitude), 0);
                let underflows = b.and(Bits::of(b, result).is_zero(), has_product);
                either(b.or(has_denormal, underflows), &|| lifter.fma(x, y, z), result)
            }
            (Op::Convert(Conversion { to, .. }), _) => {
                let result = native();
                let narrow = if to == F32 { Bits::of(b, result) } else { first };
                let is_doubtful = b.and(b.ult(narrow.magnitude, F32.least_normal()), b.not(first.is_zero()));
                either(is_doubtful, &|| soft::emulate(b, op, operands), result)
            }
            (Op::Round(_), _) => b.apply(op, &[lifter.raised_to_normal(first)]),
            // Tanh is the one special function that keeps denormals, and near zero it changes nothing.
            (Op::Special(_), &[x]) => b.select(b.ult(first.magnitude, F32.least_normal()), x, native()),
            _ => soft::emulate(b, op, operands),
        }
    }
}

struct Lifter<'a, 'f> {
    legalizer: &'a Legalizer<'a>,
    b: &'a Builder<'f>,
}

impl Lifter<'_, '_> {
    fn sum(&self, x: Value, y: Value) -> Value {
        self.legalizer.step(self.b, Op::FAdd(FloatMode::IEEE), &[x, y])
    }

    fn product(&self, x: Value, y: Value) -> Value {
        self.legalizer.step(self.b, Op::FMul(FloatMode::IEEE), &[x, y])
    }

    fn fused(&self, x: Value, y: Value, z: Value) -> Value {
        self.legalizer.step(self.b, Op::Fma(FloatMode::IEEE), &[x, y, z])
    }

    fn number(&self, number: f64) -> Value {
        self.b.float(F32, number)
    }

    fn float(&self, bits: Value) -> Value {
        self.b.bitcast(F32, bits)
    }

    fn sign(&self, x: Value) -> Value {
        self.b.and(self.b.bits_of(x), F32.sign_bit())
    }

    /// The least normal number in place of a denormal, with its sign.
    fn raised_to_normal(&self, x: Bits) -> Value {
        let b = self.b;
        let raised = b.or(b.and(x.all, F32.sign_bit()), b.umax(x.magnitude, F32.least_normal()));
        self.float(b.select(x.is_zero(), x.all, raised))
    }

    /// The bits of a lifted magnitude, which must be below 1.
    fn lift_magnitude(&self, magnitude: Value) -> Value {
        let b = self.b;
        let denormal = self.sum(self.float(b.or(magnitude, power_bits(0))), self.number(-1.0));
        let normal = b.add(magnitude, LIFT << F32.fraction_bits());
        b.select(b.ult(magnitude, F32.least_normal()), b.bits_of(denormal), normal)
    }

    fn lift(&self, x: Value) -> Value {
        let magnitude = self.lift_magnitude(Bits::of(self.b, x).magnitude);
        self.float(self.b.or(magnitude, self.sign(x)))
    }

    /// Undoes lifting. Where `lifted` is below 1, `above_one` is its exact magnitude plus 1, rounded once.
    fn lower(&self, lifted: Value, above_one: Value) -> Value {
        let b = self.b;
        let denormal = b.or(b.sub(b.bits_of(above_one), power_bits(0)), self.sign(lifted));
        let normal = self.product(lifted, self.number(2f64.powi(-LIFT)));
        b.select(b.ult(Bits::of(b, lifted).magnitude, power_bits(0)), self.float(denormal), normal)
    }

    /// For a lifted number that has not been rounded.
    fn plus_one(&self, lifted: Value) -> Value {
        self.sum(self.float(Bits::of(self.b, lifted).magnitude), self.number(1.0))
    }

    fn add(&self, x: Value, y: Value) -> Value {
        let b = self.b;
        let larger = b.umax(Bits::of(b, x).magnitude, Bits::of(b, y).magnitude);
        let lifted = self.sum(self.lift(x), self.lift(y));
        let small = self.lower(lifted, self.plus_one(lifted));
        b.select(b.ult(larger, power_bits(SAFE_TERM)), small, self.sum(x, y))
    }

    /// The lesser magnitude, the greater one and the sign of the product. If both are denormals, the product is so far
    /// below all others that the least normal number can stand for the greater.
    fn factors(&self, x: Value, y: Value) -> [Value; 3] {
        let b = self.b;
        let [x, y] = [x, y].map(|factor| Bits::of(b, factor));
        let greater = b.umax(b.umax(x.magnitude, y.magnitude), F32.least_normal());
        [b.umin(x.magnitude, y.magnitude), greater, b.and(b.xor(x.all, y.all), F32.sign_bit())]
    }

    fn mul(&self, x: Value, y: Value) -> Value {
        let b = self.b;
        let [lesser, greater, sign] = self.factors(x, y);
        let plain = self.product(x, y);
        let factor = self.float(self.lift_magnitude(lesser));
        let lifted = self.product(factor, self.float(b.or(greater, sign)));
        let small = self.lower(lifted, self.fused(factor, self.float(greater), self.number(1.0)));
        b.select(b.ult(b.umin(lesser, Bits::of(b, plain).magnitude), F32.least_normal()), small, plain)
    }

    fn fma(&self, x: Value, y: Value, z: Value) -> Value {
        let b = self.b;
        let [lesser, greater, sign] = self.factors(x, y);
        let (factor, other) = (self.float(self.lift_magnitude(lesser)), self.float(b.or(greater, sign)));
        let term = Bits::of(b, z);

        // For a large result, a denormal factor borrows from the other, and a denormal term can only break a tie.
        let is_denormal = b.ult(lesser, F32.least_normal());
        let left = b.select(is_denormal, factor, self.float(lesser));
        let right = b.select(is_denormal, self.product(other, self.number(2f64.powi(-LIFT))), other);
        let large = self.fused(left, right, self.raised_to_normal(term));
        let larger = b.umax(Bits::of(b, self.product(left, right)).magnitude, term.magnitude);

        let lifted_term = self.lift(z);
        let lifted = self.fused(factor, other, lifted_term);
        let small = self.lower(lifted, self.fma_plus_one([factor, other, lifted_term], lifted));
        b.select(b.ult(larger, power_bits(SAFE_PRODUCT)), small, large)
    }

    /// 1 more than the magnitude of the exact `x * y + z`, rounded once. `rounded` is that `fma`, and is below 1.
    fn fma_plus_one(&self, [x, y, z]: [Value; 3], rounded: Value) -> Value {
        let b = self.b;
        let [y, z] = [y, z].map(|operand| self.float(b.xor(b.bits_of(operand), self.sign(rounded))));
        // Either offset takes the sum to a magnitude from 1 to 2. The one that opposes `z` is added to it exactly.
        let is_negative = Bits::of(b, z).is_negative();
        let offset = b.select(is_negative, self.number(1.0), -2.0);
        let rest = b.select(is_negative, self.number(0.0), 3.0);
        let once = self.sum(self.fused(x, y, self.sum(z, offset)), rest);
        // What is left of a larger term has so few bits that it was not rounded.
        b.select(b.ult(Bits::of(b, z).magnitude, power_bits(24)), once, self.plus_one(rounded))
    }
}
