//! Float arithmetic. A `bf16` is computed as an `f32`, and a pair element by element.

use super::narrow_floats::{fma_to_odd, to_bf16};
use super::*;
use crate::opcode::Opcode;
use anywarp_devicelib::math::{Real, flushed};
use anywarp_ir::{Denormals, FloatMode, Op, Relation, Rounding, SpecialFunction};

/// What lifts an `f32` denormal into the normal range, as a power of two.
const BOOST: i32 = 24;

/// A NaN with all bits set but the sign.
pub fn canonical_nan(b: &Builder, ty: Type) -> Value {
    b.constant(ty, ty.sign_bit() - 1)
}

/// A negative number becomes +0.
pub fn rectified(b: &Builder, x: Value) -> Value {
    b.select(b.is_nan(x), canonical_nan(b, b.type_of(x)), b.fmax(Denormals::Keep, x, 0.0))
}

/// An approximation of an `f32`, which can keep denormals although the IR's own cannot.
pub fn approximation(b: &Builder, function: SpecialFunction, denormals: Denormals, x: Value) -> Value {
    use SpecialFunction::*;
    let x = Real::new(b, x);
    let special = |x: Real| x.with(b.special(function, x.value)).value;
    let power = |exponent: i32| 2f64.powi(exponent);
    let scaled = |condition, before: f64, after: f64| {
        let factor = |number| x.number(1.0).unless(condition, number);
        (x.with(special(x * factor(before))) * factor(after)).value
    };
    let is_tiny = || x.abs().lt(f64::from(f32::MIN_POSITIVE));
    match function {
        Sin | Cos => {
            let mode = FloatMode { denormals: Denormals::Flush, ..FloatMode::IEEE };
            special(x.with(b.fmul(mode, x.value, 1.0 / std::f64::consts::TAU)))
        }
        Tanh => special(x),
        _ if denormals == Denormals::Flush => special(x),
        Sqrt => scaled(is_tiny(), power(BOOST), power(-BOOST / 2)),
        ReciprocalSqrt => scaled(is_tiny(), power(BOOST), power(BOOST / 2)),
        Reciprocal => {
            let factor = x.number(1.0).unless(is_tiny(), power(BOOST)).unless(x.abs().gt(power(126)), 0.25);
            (x.with(special(x * factor)) * factor).value
        }
        Log2 => {
            let logarithm = x.with(special(x * x.number(1.0).unless(is_tiny(), power(BOOST))));
            (logarithm + x.number(0.0).unless(is_tiny(), -f64::from(BOOST))).value
        }
        Exp2 => {
            let underflows = x.lt(-126.0);
            let root = x.with(special(x * x.number(1.0).unless(underflows, 0.5)));
            root.unless(underflows, root * root).value
        }
    }
}

impl Lifter<'_, '_> {
    /// The elements of a register's bits.
    pub fn decode(&self, ty: Ty, bits: Value) -> Values {
        let b = self.b;
        let element = |index: u32| match ty.kind {
            Kind::Bf16 => b.bitcast(Type::F32, b.shl(b.shr(bits, 16 * index), 16)),
            _ => b.bitcast(ty.float(), b.shr(bits, ty.bits * index)),
        };
        (0..ty.elements).map(element).collect()
    }

    /// A `bf16` is rounded to nearest.
    pub fn encode(&self, ty: Ty, elements: &[Value]) -> Value {
        let b = self.b;
        let bits = |&element: &Value| {
            if ty.kind == Kind::Bf16 { to_bf16(b, Rounding::Nearest, element) } else { b.bits_of(element) }
        };
        b.join(&packed(b, ty.bits, &elements.iter().map(bits).collect::<Values>()))
    }

    /// For each element, its values in the `N` operands after the result.
    pub fn float_sources<const N: usize>(&self, ty: Ty) -> Result<Vec<[Value; N]>> {
        require_type(ty.is_float())?;
        let sources = self.sources::<N>(ty)?.map(|bits| self.decode(ty, bits));
        Ok((0..ty.elements as usize)
            .map(|element| sources.each_ref().map(|source| source[element]))
            .collect())
    }

    pub fn each_element<const N: usize>(&self, ty: Ty, compute: impl Fn([Value; N]) -> Value) -> Result<()> {
        let elements: Values = self.float_sources(ty)?.into_iter().map(compute).collect();
        self.put(ty, self.encode(ty, &elements))
    }

    fn extreme(&self, ty: Ty, op: Op) -> Result<()> {
        let (b, spreads_nans) = (self.b, self.has("NaN"));
        let compares_magnitudes = self.has("xorsign") && self.has("abs");
        self.each_element(ty, |[x, y]| {
            let mut result = b.apply(op, &[x, y]);
            if compares_magnitudes {
                let least = Real::new(b, b.apply(op, &[b.fabs(x), b.fabs(y)]));
                result = least
                    .times_sign_of(least.with(x))
                    .times_sign_of(least.with(y))
                    .unless(least.is_nan(), least)
                    .value;
            }
            let has_nan = b.and(b.relation(Relation::Unordered, x, y), spreads_nans);
            b.select(has_nan, canonical_nan(b, ty.float()), result)
        })
    }

    pub fn float_arithmetic(&self, opcode: Opcode, ty: Ty) -> Result<()> {
        use Opcode::*;
        let (b, mode) = (self.b, self.float_mode());
        require_type(ty.kind != Kind::Bf16 || mode == FloatMode::IEEE)?;
        let is_rounded = matches!(opcode, Add | Sub | Mul | Mad | Fma);
        let (saturates, rectifies) = (is_rounded && self.has("sat"), is_rounded && self.has("relu"));
        let limited = |x| match (saturates, rectifies) {
            (true, _) => b.saturate(mode.denormals, x),
            (_, true) => rectified(b, x),
            _ => x,
        };
        match opcode {
            Add => self.each_element(ty, |[x, y]| limited(b.fadd(mode, x, y))),
            Sub => self.each_element(ty, |[x, y]| limited(b.fadd(mode, x, b.fneg(y)))),
            Mul => self.each_element(ty, |[x, y]| limited(b.fmul(mode, x, y))),
            Mad | Fma if ty.kind == Kind::Bf16 => {
                self.each_element(ty, |operands| limited(fma_to_odd(b, operands)))
            }
            Mad | Fma => self.each_element(ty, |[x, y, z]| limited(b.fma(mode, x, y, z))),
            Div => self.divide(ty, mode),
            Abs => self.each_element(ty, |[x]| b.fabs(flushed(b, mode, x))),
            Neg => self.each_element(ty, |[x]| b.fneg(flushed(b, mode, x))),
            Min => self.extreme(ty, Op::FMin(mode.denormals)),
            Max => self.extreme(ty, Op::FMax(mode.denormals)),
            _ => Err(undefined_for_type()),
        }
    }

    pub fn approximate(&self, function: SpecialFunction) -> Result<()> {
        let (b, ty, denormals) = (self.b, self.ty()?, self.denormals());
        self.choice(&[("approx", ())])?;
        require_type(ty != F64)?;
        // No `f16` is an `f32` denormal.
        let denormals = if ty.float() == Type::F16 { Denormals::Flush } else { denormals };
        self.each_element(ty, |[x]| {
            b.resize(ty.float(), approximation(b, function, denormals, b.resize(Type::F32, x)))
        })
    }

    pub fn copy_sign(&self) -> Result<()> {
        let b = self.b;
        self.each_element(self.ty()?, |[sign, magnitude]| {
            Real::new(b, magnitude).copysign(Real::new(b, sign)).value
        })
    }
}
