//! The three helpers of correctly rounded division.
//!
//! `div_scale` moves both numbers to where Newton's method loses nothing, `div_fmas` takes the last step
//! and undoes the scaling, and `div_fixup` handles zeros, infinities and overflow. The guide's pseudocode
//! contradicts itself on the factors, so these are the ones with which the sequence gives IEEE 754's quotient.
//!
//! Where they stand in the compilers' own sequence, the whole of it becomes one division.

use super::Lifter;
use crate::decode::VCC;
use anywarp_devicelib::math::{exponent_field, flushed};
use anywarp_ir::*;
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// What the helpers were given, by their results.
#[derive(Default)]
pub struct Divisions {
    /// With whether the quotient changes.
    scales: RefCell<FxHashMap<Value, ([Value; 3], Value)>>,
    /// With VCC.
    steps: RefCell<FxHashMap<Value, ([Value; 3], Value)>>,
    reciprocals: RefCell<FxHashMap<Value, Value>>,
}

/// Whether two values are sure to be equal. Each read of a register joins and casts its bits anew.
pub fn same(b: &Builder, x: Value, y: Value) -> bool {
    same_within(b, x, y, 6)
}

fn same_within(b: &Builder, x: Value, y: Value, depth: u32) -> bool {
    let is_copy = |((op, xs), (other, ys)): ((Op, Values), (Op, Values))| {
        op == other
            && op.effect() == Effect::Pure
            && xs.into_iter().zip(ys).all(|(x, y)| same_within(b, x, y, depth - 1))
    };
    x == y || depth > 0 && b.producer(x).zip(b.producer(y)).is_some_and(is_copy)
}

impl Divisions {
    /// Whether `quotient` ends LLVM's sequence for these two numbers, with denormals kept.
    fn is_whole(&self, b: &Builder, quotient: Value, divisor: Value, dividend: Value) -> Option<()> {
        const IEEE: FloatMode = FloatMode::IEEE;
        let require = |holds: bool| holds.then_some(());
        let scaled = |value: Value, original: Value| {
            let (operands, changes) = *self.scales.borrow().get(&value)?;
            let mut pairs = operands.into_iter().zip([original, divisor, dividend]);
            pairs.all(|(found, wanted)| same(b, found, wanted)).then_some(changes)
        };
        // The factors of a product can come in either order.
        let other = |[x, y]: [Value; 2], one: Value| if x == one { Some(y) } else { (y == one).then_some(x) };
        // What `guess` leaves of the number that this gives.
        let remainder = |value: Value, guess: Value| {
            let [x, y, whole] = b.operands_of(Op::Fma(IEEE), value)?;
            let [under] = b.operands_of(Op::FNeg, other([x, y], guess)?)?;
            scaled(under, divisor).map(|_| whole)
        };
        // The estimate that one of Newton's steps made this reciprocal from.
        let improved = |inverse: Value| {
            let [x, y, guess] = b.operands_of(Op::Fma(IEEE), inverse)?;
            let one = remainder(other([x, y], guess)?, guess)?;
            (one == b.float(b.type_of(one), 1.0)).then_some(guess)
        };

        let ([x, y, mut guess], rescales) = *self.steps.borrow().get(&quotient)?;
        let (inverse, over) =
            remainder(x, guess).map(|over| (y, over)).or(remainder(y, guess).map(|over| (x, over)))?;
        require(scaled(over, dividend)? == rescales)?;
        let mut estimate = improved(inverse)?;
        if b.type_of(quotient) == Type::F64 {
            estimate = improved(estimate)?;
        } else {
            let [x, y, first] = b.operands_of(Op::Fma(IEEE), guess)?;
            require(remainder(other([x, y], inverse)?, first)? == over)?;
            guess = first;
        }
        require(other(b.operands_of(Op::FMul(IEEE), guess)?, inverse)? == over)?;
        scaled(*self.reciprocals.borrow().get(&estimate)?, divisor).map(drop)
    }

    pub fn note_reciprocal(&self, estimate: Value, of: Value) {
        self.reciprocals.borrow_mut().insert(estimate, of);
    }
}

/// The factor of the scaling, and how far apart two exponents may be without it.
fn scaling(ty: Type) -> (f64, i32) {
    if ty == Type::F64 { (2f64.powi(128), 768) } else { (2f64.powi(64), 96) }
}

impl Lifter<'_, '_> {
    /// `x` is one of the other two. Also says whether the quotient changes.
    pub fn division_scale(self, x: Value, divisor: Value, dividend: Value) -> Result<(Value, Value)> {
        let (b, ty) = (self.b, self.b.type_of(x));
        let ((factor, apart), [below, above]) =
            (scaling(ty), [divisor, dividend].map(|x| exponent_field(b, x)));
        let gap = b.sub(above, below);
        let (is_large, is_small) = (b.sle(apart, gap), b.sle(gap, -apart));
        let has_tiny_inverse = b.ule(2 * ty.exponent_bias() - 1, below);
        // Twice the guide's margin, so that no remainder is a denormal, which a GPU may flush.
        let is_tiny = b.or(b.eq(below, 0), b.ule(above, 2 * ty.fraction_bits() + 2));
        let [one, up, down] = [1.0, factor, 1.0 / factor].map(|number| b.float(ty, number));
        let both = b.select(has_tiny_inverse, down, b.select(is_tiny, up, one));
        let for_divisor =
            b.select(is_large, up, b.select(is_small, b.select(has_tiny_inverse, down, one), both));
        let for_dividend =
            b.select(is_large, one, b.select(is_small, b.select(has_tiny_inverse, one, up), both));
        let is_divisor = b.eq(b.bits_of(x), b.bits_of(divisor));
        let mode = self.mode.get().of(ty)?;
        let scaled = b.fmul(mode, x, b.select(is_divisor, for_divisor, for_dividend));
        let changes = b.or(is_large, is_small);
        if mode == FloatMode::IEEE {
            self.context.divisions.scales.borrow_mut().insert(scaled, ([x, divisor, dividend], changes));
        }
        Ok((scaled, changes))
    }

    /// `x * y + quotient`, scaled back where VCC says so, and rounded once.
    pub fn division_step(self, mode: FloatMode, x: Value, y: Value, quotient: Value) -> Value {
        const IEEE: FloatMode = FloatMode::IEEE;
        let (b, ty) = (self.b, self.b.type_of(x));
        let (factor, sum) = (scaling(ty).0, b.fma(mode, x, y, quotient));
        let rescale = || {
            let minus = |x, y| b.fadd(IEEE, x, b.fneg(y));
            let rounded = b.fmul(IEEE, b.fmul(IEEE, sum, 1.0 / factor), factor);
            // A sum halfway between two denormals goes to the side that its own rounding error lies on.
            let (lost, error) = (minus(sum, rounded), b.fma(IEEE, x, y, minus(quotient, sum)));
            let is_tie = b.relation(Relation::Eq, b.fabs(lost), factor / 2.0 * ty.float_value(1));
            let is_beyond = b.select(
                b.relation(Relation::Gt, lost, 0.0),
                b.relation(Relation::Gt, error, 0.0),
                b.relation(Relation::Lt, error, 0.0),
            );
            let nearest = b.select(b.and(is_tie, is_beyond), b.fadd(IEEE, sum, lost), sum);
            let way =
                b.select(b.relation(Relation::Lt, b.fabs(quotient), 1.0), b.float(ty, 1.0 / factor), factor);
            Values::from_slice(&[b.fmul(mode, nearest, way)])
        };
        let result = b.choose(self.r.bit(VCC), rescale, || Values::from_slice(&[sum]))[0];
        if mode == IEEE {
            let rescales = self.r.where_active(self.r.bit(VCC));
            self.context.divisions.steps.borrow_mut().insert(result, ([x, y, quotient], rescales));
        }
        result
    }

    pub fn division_fixup(self, mode: FloatMode, quotient: Value, divisor: Value, dividend: Value) -> Value {
        let (b, ty) = (self.b, self.b.type_of(quotient));
        if mode == FloatMode::IEEE
            && self.context.divisions.is_whole(b, quotient, divisor, dividend).is_some()
        {
            return b.fdiv(dividend, divisor);
        }
        let [infinity, quiet] = [ty.infinity(), ty.least_normal() / 2];
        let [over, under] = [dividend, divisor].map(|x| b.bits_of(flushed(b, mode, x)));
        let [result, top, bottom] =
            [b.bits_of(quotient), over, under].map(|bits| b.and(bits, ty.sign_bit() - 1));
        let gap = b.sub(exponent_field(b, dividend), exponent_field(b, divisor));
        let underflows = b.slt(gap, -ty.exponent_bias() - ty.fraction_bits() as i32 - 1);
        let is_zero = b.or(b.or(b.eq(top, 0), b.eq(bottom, infinity)), underflows);
        let is_infinite = b.or(b.eq(bottom, 0), b.eq(top, infinity));
        // Newton's method can settle one unit low for a power of two over a divisor of all ones (Markstein).
        let fraction = ty.least_normal() - 1;
        let is_power = b.or(b.eq(b.and(top, fraction), 0), b.eq(b.and(top, b.sub(top, 1)), 0));
        let is_exception = b.and(is_power, b.eq(b.and(bottom, fraction), fraction));
        let result = b.select(b.and(is_exception, b.ult(fraction, result)), b.or(result, 1), result);
        let magnitude = b.select(is_infinite, infinity, b.select(is_zero, 0, b.umin(result, infinity)));
        let number = b.or(magnitude, b.and(b.xor(over, under), ty.sign_bit()));
        let defined =
            b.select(b.and(is_infinite, b.eq(top, bottom)), ty.sign_bit() | infinity | quiet, number);
        let unless_nan =
            |otherwise, (magnitude, bits)| b.select(b.ult(infinity, magnitude), b.or(bits, quiet), otherwise);
        b.bitcast(ty, [(bottom, under), (top, over)].into_iter().fold(defined, unless_nan))
    }
}
