//! Arithmetic on floats of any width.

use super::Lifter;
use crate::opcode::Float;
use anywarp_devicelib::math::{flushed, scale, split_exponent};
use anywarp_devicelib::sampler::cube_face;
use anywarp_ir::*;

impl Lifter<'_, '_> {
    pub fn float(self, float: Float, sources: &[Value]) -> Result<Value> {
        use Float::*;
        let (b, ty) = (self.b, self.b.type_of(sources[0]));
        let mode = self.mode.get().of(ty)?;
        let [x, y, z] = [0, 1, 2].map(|index| sources.get(index).copied().unwrap_or(sources[0]));
        let round = |rounding| b.round(FloatMode { rounding, ..mode }, x);
        let is_zero = |x| b.compare(Comparison { relation: Relation::Eq, denormals: mode.denormals }, x, 0.0);
        let unless_zero = |instead, product| b.select(b.or(is_zero(x), is_zero(y)), instead, product);
        let accumulator = || self.source(self.inst.results[0]);
        let approximate = |function| self.approximation(function, mode, x);
        let cube = || cube_face(b, [x, y, z]);
        Ok(match float {
            Add => b.fadd(mode, x, y),
            Sub => b.fadd(mode, x, b.fneg(y)),
            SubReversed => b.fadd(mode, y, b.fneg(x)),
            Mul => b.fmul(mode, x, y),
            Fma => b.fma(mode, x, y, z),
            Fmac => b.fma(mode, x, y, accumulator()?),
            MulDx9 => unless_zero(b.float(ty, 0.0), b.fmul(mode, x, y)),
            FmaDx9 => unless_zero(z, b.fma(mode, x, y, z)),
            FmacDx9 => unless_zero(accumulator()?, b.fma(mode, x, y, accumulator()?)),
            Truncate => round(Rounding::Zero),
            Ceil => round(Rounding::Up),
            Floor => round(Rounding::Down),
            RoundToEven => round(Rounding::Nearest),
            Fraction => {
                // A tiny negative number would round to 1.
                let fraction = b.fadd(mode, x, b.fneg(round(Rounding::Down)));
                b.select(
                    b.relation(Relation::Ge, fraction, 1.0),
                    b.constant(ty, ty.float_bits(1.0) - 1),
                    fraction,
                )
            }
            Ldexp if mode == FloatMode::IEEE => b.scale(x, y),
            Ldexp => scale(b, mode, x, y),
            Mantissa => split_exponent(b, mode, x).0,
            Exponent => split_exponent(b, mode, x).1,
            DivisionFma => self.division_step(mode, x, y, z),
            DivisionFixup => self.division_fixup(mode, x, y, z),
            TwoOverPi => self.two_over_pi(x, y),
            CubeFace => cube()[0],
            CubeAcross => cube()[1],
            CubeDown => cube()[2],
            CubeMajor => b.fmul(mode, cube()[3], 2.0),
            Reciprocal => {
                let estimate = approximate(SpecialFunction::Reciprocal);
                self.context.divisions.note_reciprocal(estimate, x);
                estimate
            }
            ReciprocalOfInteger => approximate(SpecialFunction::Reciprocal),
            ReciprocalSqrt => approximate(SpecialFunction::ReciprocalSqrt),
            Sqrt => approximate(SpecialFunction::Sqrt),
            Exp2 => approximate(SpecialFunction::Exp2),
            Log2 => approximate(SpecialFunction::Log2),
            Sin => approximate(SpecialFunction::Sin),
            Cos => approximate(SpecialFunction::Cos),
        })
    }

    fn approximation(self, function: SpecialFunction, mode: FloatMode, x: Value) -> Value {
        let b = self.b;
        match b.type_of(x) {
            Type::F32 => b.special(function, x),
            Type::F16 => flushed(
                b,
                mode,
                b.resize(Type::F16, b.special(function, b.resize(Type::F32, flushed(b, mode, x)))),
            ),
            _ => flushed(b, mode, b.estimate(function, flushed(b, mode, x))),
        }
    }
}
