//! Arithmetic on floats of any width.

use super::{Lifter, unsupported};
use anywarp_devicelib::math::{flushed, scale, split_exponent};
use anywarp_ir::*;

impl Lifter<'_, '_> {
    pub fn float(self, stem: &str, sources: &[Value]) -> Result<Value> {
        let (b, ty) = (self.b, self.b.type_of(sources[0]));
        let mode = self.mode.get().of(ty)?;
        let [x, y, z] = [0, 1, 2].map(|index| sources.get(index).copied().unwrap_or(sources[0]));
        let round = |rounding| b.round(FloatMode { rounding, ..mode }, x);
        let is_zero = |x| b.compare(Comparison { relation: Relation::Eq, denormals: mode.denormals }, x, 0.0);
        let unless_zero = |instead, product| b.select(b.or(is_zero(x), is_zero(y)), instead, product);
        let accumulator = || self.source(self.inst.results[0]);
        Ok(match stem {
            "add" => b.fadd(mode, x, y),
            "sub" => b.fadd(mode, x, b.fneg(y)),
            "subrev" => b.fadd(mode, y, b.fneg(x)),
            "mul" => b.fmul(mode, x, y),
            "fma" | "fmaak" | "fmamk" => b.fma(mode, x, y, z),
            "fmac" => b.fma(mode, x, y, accumulator()?),
            "mul_dx9_zero" => unless_zero(b.float(ty, 0.0), b.fmul(mode, x, y)),
            "fma_dx9_zero" => unless_zero(z, b.fma(mode, x, y, z)),
            "fmac_dx9_zero" => unless_zero(accumulator()?, b.fma(mode, x, y, accumulator()?)),
            "trunc" => round(Rounding::Zero),
            "ceil" => round(Rounding::Up),
            "floor" => round(Rounding::Down),
            "rndne" => round(Rounding::Nearest),
            "fract" => {
                // A tiny negative number would round to 1.
                let fraction = b.fadd(mode, x, b.fneg(round(Rounding::Down)));
                b.select(
                    b.relation(Relation::Ge, fraction, 1.0),
                    b.constant(ty, ty.float_bits(1.0) - 1),
                    fraction,
                )
            }
            "ldexp" => scale(b, mode, x, y),
            "frexp_mant" => split_exponent(b, mode, x).0,
            "frexp_exp" => split_exponent(b, mode, x).1,
            "div_fmas" => self.division_step(mode, x, y, z),
            "div_fixup" => self.division_fixup(mode, x, y, z),
            "trig_preop" => self.two_over_pi(x, y),
            "cubeid" | "cubesc" | "cubetc" | "cubema" => cube(b, mode, stem, [x, y, z]),
            "rcp" => {
                let estimate = self.approximation(SpecialFunction::Reciprocal, mode, x);
                self.context.divisions.note_reciprocal(estimate, x);
                estimate
            }
            _ => self.approximation(special_function(stem).map_or_else(unsupported, Ok)?, mode, x),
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
            _ => double_approximation(b, function, mode, x),
        }
    }
}

fn special_function(stem: &str) -> Option<SpecialFunction> {
    Some(match stem {
        "rcp" | "rcp_iflag" => SpecialFunction::Reciprocal,
        "rsq" => SpecialFunction::ReciprocalSqrt,
        "sqrt" => SpecialFunction::Sqrt,
        "exp" => SpecialFunction::Exp2,
        "log" => SpecialFunction::Log2,
        "sin" => SpecialFunction::Sin,
        "cos" => SpecialFunction::Cos,
        _ => return None,
    })
}

/// The hardware promises about as many bits as an `f32` has. One step of Newton's method keeps well within that.
fn double_approximation(b: &Builder, function: SpecialFunction, mode: FloatMode, x: Value) -> Value {
    const IEEE: FloatMode = FloatMode::IEEE;
    let rough = |function, x| b.resize(Type::F64, b.special(function, b.resize(Type::F32, x)));
    let (fraction, exponent) = split_exponent(b, mode, x);
    let (refined, power) = if function == SpecialFunction::Reciprocal {
        let guess = rough(function, fraction);
        (b.fma(IEEE, b.fma(IEEE, b.fneg(fraction), guess, 1.0), guess, guess), b.sub(0, exponent))
    } else {
        let even =
            b.fmul(IEEE, fraction, b.select(b.eq(b.and(exponent, 1), 0), b.float(Type::F64, 1.0), 2.0));
        let guess = rough(SpecialFunction::ReciprocalSqrt, even);
        let error = b.fma(IEEE, b.fneg(b.fmul(IEEE, even, guess)), guess, 1.0);
        let (inverse_root, half) = (b.fma(IEEE, b.fmul(IEEE, error, 0.5), guess, guess), b.sar(exponent, 1));
        if function == SpecialFunction::Sqrt {
            (b.fmul(IEEE, even, inverse_root), half)
        } else {
            (inverse_root, b.sub(0, half))
        }
    };
    // The refinement of a zero or an infinity is NaN.
    b.select(b.is_nan(refined), rough(function, fraction), scale(b, mode, refined, power))
}

/// The face, the two coordinates on it, or twice the major axis.
fn cube(b: &Builder, mode: FloatMode, stem: &str, direction: [Value; 3]) -> Value {
    let [face, across, down, major] = anywarp_devicelib::sampler::cube_face(b, direction);
    match stem {
        "cubeid" => face,
        "cubesc" => across,
        "cubetc" => down,
        _ => b.fmul(mode, major, 2.0),
    }
}
