//! Float arithmetic, and the functions of `OpenCL.std` on floats.

use super::*;
use anywarp_devicelib::math::Real;
use anywarp_ir::{Relation, Rounding, SpecialFunction};
use rspirv::spirv::{Decoration, FPFastMathMode, OpenclStd100Op as Std};
use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2, PI, TAU};

fn relation(op: Op) -> Option<Relation> {
    Some(match op {
        Op::FOrdEqual => Relation::Eq,
        Op::FOrdNotEqual | Op::LessOrGreater => Relation::Ne,
        Op::FOrdLessThan => Relation::Lt,
        Op::FOrdLessThanEqual => Relation::Le,
        Op::FOrdGreaterThan => Relation::Gt,
        Op::FOrdGreaterThanEqual => Relation::Ge,
        Op::FUnordEqual => Relation::UEq,
        Op::FUnordNotEqual => Relation::UNe,
        Op::FUnordLessThan => Relation::ULt,
        Op::FUnordLessThanEqual => Relation::ULe,
        Op::FUnordGreaterThan => Relation::UGt,
        Op::FUnordGreaterThanEqual => Relation::UGe,
        Op::Ordered => Relation::Ordered,
        Op::Unordered => Relation::Unordered,
        _ => return None,
    })
}

/// The library computes halves as `f32`.
fn widened<'a, 'f>(x: Real<'a, 'f>) -> Real<'a, 'f> {
    if x.ty() == Type::F16 { x.to(Type::F32) } else { x }
}

/// The function of one float that gives one, if it is such.
fn unary<'a, 'f>(function: Std) -> Option<fn(Real<'a, 'f>) -> Real<'a, 'f>> {
    use SpecialFunction::*;
    Some(match function {
        Std::acos => |x| x.acos().radians(),
        Std::acospi => |x| x.acos().half_turns(),
        Std::asin => |x| x.asin().radians(),
        Std::asinpi => |x| x.asin().half_turns(),
        Std::atan => |x| x.atan().radians(),
        Std::atanpi => |x| x.atan().half_turns(),
        Std::acosh => Real::acosh,
        Std::asinh => Real::asinh,
        Std::atanh => Real::atanh,
        Std::cbrt => Real::cbrt,
        Std::ceil => |x| x.round(Rounding::Up),
        Std::floor => |x| x.round(Rounding::Down),
        Std::rint => |x| x.round(Rounding::Nearest),
        Std::trunc => |x| x.round(Rounding::Zero),
        Std::round => Real::round_away,
        Std::cos | Std::half_cos => Real::cos,
        Std::sin | Std::half_sin => Real::sin,
        Std::tan | Std::half_tan => Real::tan,
        Std::cosh => Real::cosh,
        Std::sinh => Real::sinh,
        Std::tanh => Real::tanh,
        Std::cospi => Real::cospi,
        Std::sinpi => Real::sinpi,
        Std::tanpi => Real::tanpi,
        Std::erf => Real::erf,
        Std::erfc => Real::erfc,
        Std::exp => Real::exp,
        Std::exp2 => Real::exp2,
        Std::exp10 => Real::exp10,
        Std::expm1 => Real::expm1,
        Std::lgamma => |x| x.lgamma().0,
        Std::tgamma => Real::tgamma,
        Std::log | Std::half_log => Real::log,
        Std::log2 | Std::half_log2 => Real::log2,
        Std::log10 | Std::half_log10 => Real::log10,
        Std::log1p => Real::log1p,
        Std::logb => Real::logb,
        Std::rsqrt => Real::rsqrt,
        Std::sqrt => Real::sqrt,
        Std::degrees => |x| x * (180.0 / PI),
        Std::radians => |x| x * (PI / 180.0),
        Std::sign => |x| x.number(1.0).copysign(x).unless(x.equals(0.0), x).unless(x.is_nan(), 0.0),
        Std::native_cos => |x| (x * (1.0 / TAU)).estimate(Cos),
        Std::native_sin => |x| (x * (1.0 / TAU)).estimate(Sin),
        Std::native_tan => {
            |x| (x * (1.0 / TAU)).estimate(Sin) * (x * (1.0 / TAU)).estimate(Cos).estimate(Reciprocal)
        }
        Std::native_exp | Std::half_exp => |x| (x * LOG2_E).estimate(Exp2),
        Std::native_exp2 | Std::half_exp2 => |x| x.estimate(Exp2),
        Std::native_exp10 | Std::half_exp10 => |x| (x * LOG2_10).estimate(Exp2),
        Std::native_log => |x| x.estimate(Log2) * LN_2,
        Std::native_log2 => |x| x.estimate(Log2),
        Std::native_log10 => |x| x.estimate(Log2) * LOG10_2,
        Std::native_recip | Std::half_recip => |x| x.estimate(Reciprocal),
        Std::native_rsqrt | Std::half_rsqrt => |x| x.estimate(ReciprocalSqrt),
        Std::native_sqrt | Std::half_sqrt => |x| x.estimate(Sqrt),
        _ => return None,
    })
}

fn binary<'a, 'f>(function: Std) -> Option<fn(Real<'a, 'f>, Real<'a, 'f>) -> Real<'a, 'f>> {
    use SpecialFunction::*;
    Some(match function {
        Std::atan2 => |y, x| y.atan2(x).radians(),
        Std::atan2pi => |y, x| y.atan2(x).half_turns(),
        Std::fdim => |x, y| (x - y).unless(x.le(y), 0.0),
        Std::fmax | Std::fmax_common => |x, y| x.max(y),
        Std::fmin | Std::fmin_common => |x, y| x.min(y),
        Std::maxmag => |x, y| x.max(y).unless(x.abs().gt(y.abs()), x).unless(y.abs().gt(x.abs()), y),
        Std::minmag => |x, y| x.min(y).unless(x.abs().lt(y.abs()), x).unless(y.abs().lt(x.abs()), y),
        Std::fmod => Real::fmod,
        Std::remainder => |x, y| x.remquo(y).0,
        Std::hypot => Real::hypot,
        Std::pow => Real::pow,
        Std::powr | Std::half_powr => Real::powr,
        Std::step => |edge, x| x.number(1.0).unless(x.lt(edge), 0.0),
        Std::half_divide => |x, y| x / y,
        Std::native_divide => |x, y| x * y.estimate(Reciprocal),
        Std::native_powr => |x, y| (x.estimate(Log2) * y).estimate(Exp2),
        _ => return None,
    })
}

impl<'m, 'a, 'f> Lifter<'m, 'a, 'f> {
    fn reals<const N: usize>(&mut self, inst: Instruction) -> Result<Vec<[Real<'a, 'f>; N]>> {
        let (b, (slot, rows)) = (self.b, self.components::<N>(inst)?);
        require(matches!(slot, Slot::Float(_)))?;
        Ok(rows.into_iter().map(|row| row.map(|value| Real::new(b, value))).collect())
    }

    fn floats<const N: usize>(
        &mut self,
        inst: Instruction,
        each: impl Fn([Real<'a, 'f>; N]) -> Value,
    ) -> Lifted {
        Ok(Some(self.reals(inst)?.into_iter().map(each).collect()))
    }

    /// Like [`Self::floats`], for the library.
    fn wide_floats<const N: usize>(
        &mut self,
        inst: Instruction,
        each: impl Fn([Real<'a, 'f>; N]) -> Real<'a, 'f>,
    ) -> Lifted {
        self.floats(inst, |row: [Real; N]| each(row.map(widened)).to(row[0].ty()).value)
    }

    /// For a function with a second result, which it stores through the pointer after its `N` floats.
    fn with_second<const N: usize>(
        &mut self,
        inst: Instruction,
        each: impl Fn([Real<'a, 'f>; N]) -> (Real<'a, 'f>, Value),
    ) -> Lifted {
        let (b, (pointer, ty), rows) = (self.b, self.pointer_operand(inst, N)?, self.reals::<N>(inst)?);
        let own = rows[0][0].ty();
        let narrowed = |value| if b.type_of(value).is_float() { b.resize(own, value) } else { value };
        let (results, seconds): (Values, Values) = rows
            .into_iter()
            .map(|row| each(row.map(widened)))
            .map(|(first, second)| (narrowed(first.value), narrowed(second)))
            .unzip();
        // The translator does not always know what such a pointer points to.
        let slot = if b.type_of(seconds[0]).is_float() { Slot::Float(own) } else { Slot::Int(32) };
        let slots: Vec<_> = (0..seconds.len() as u32).map(|index| (index * slot.bits() / 8, slot)).collect();
        self.store(pointer.aligned(ty.alignment | u64::from(slot.bits() / 8)), &slots, &seconds);
        Ok(Some(results))
    }

    fn with_integer(&mut self, inst: Instruction, each: fn(Real<'a, 'f>, Value) -> Real<'a, 'f>) -> Lifted {
        let (numbers, integers) = (self.reals::<1>(inst)?, self.indices(inst, 1, Type::I32)?);
        Ok(Some(
            numbers
                .into_iter()
                .zip(integers.iter().cycle())
                .map(|([x], &n)| each(widened(x), n).to(x.ty()).value)
                .collect(),
        ))
    }

    /// For a function of whole vectors.
    fn geometric<const N: usize>(
        &mut self,
        inst: Instruction,
        all: impl Fn([Vec<Real<'a, 'f>>; N]) -> Vec<Real<'a, 'f>>,
    ) -> Lifted {
        let rows = self.reals::<N>(inst)?;
        let vectors = std::array::from_fn(|index| rows.iter().map(|row| widened(row[index])).collect());
        Ok(Some(all(vectors).into_iter().map(|x| x.to(rows[0][0].ty()).value).collect()))
    }

    pub(super) fn float(&mut self, inst: Instruction<'m>) -> Lifted {
        let b = self.b;
        if let Some(relation) = relation(inst.op) {
            return self.floats(inst, |[x, y]| b.relation(relation, x.value, y.value));
        }
        match inst.op {
            Op::FAdd => self.floats(inst, |[x, y]| (x + y).value),
            Op::FSub => self.floats(inst, |[x, y]| (x - y).value),
            Op::FMul => self.floats(inst, |[x, y]| (x * y).value),
            Op::FNegate => self.floats(inst, |[x]| (-x).value),
            Op::FDiv => {
                let mode = self
                    .module
                    .decoration(inst.result, Decoration::FPFastMathMode)
                    .map_or(Ok(0), |mode| mode.word(0))?;
                let is_relaxed = FPFastMathMode::from_bits_retain(mode)
                    .intersects(FPFastMathMode::ALLOW_RECIP | FPFastMathMode::FAST);
                self.floats(inst, |[x, y]| match x.ty() {
                    Type::F32 if is_relaxed && b.as_constant(y.value).is_none() => {
                        (x * y.estimate(SpecialFunction::Reciprocal)).value
                    }
                    _ => (x / y).value,
                })
            }
            Op::FRem => self.wide_floats(inst, |[x, y]| x.fmod(y)),
            Op::FMod => self.wide_floats(inst, |[x, y]| {
                let rest = x.fmod(y);
                rest.unless(b.and(rest.abs().gt(0.0), b.xor(x.has_sign(), y.has_sign())), rest + y)
                    .copysign(y)
            }),
            Op::VectorTimesScalar => {
                let (mut all, _) = (self.joined(inst)?, self.reals::<1>(inst)?);
                let factor = Real::new(b, all.pop().ok_or_else(mismatch)?);
                Ok(Some(all.into_iter().map(|x| (factor.with(x) * factor).value).collect()))
            }
            Op::Dot => self.geometric(inst, |[x, y]| vec![Real::dot(&x, &y)]),
            Op::IsNan => self.floats(inst, |[x]| x.is_nan()),
            Op::IsInf => self.floats(inst, |[x]| x.is_infinite()),
            Op::IsFinite => self.floats(inst, |[x]| x.is_finite()),
            Op::IsNormal => {
                self.floats(inst, |[x]| b.and(x.is_finite(), b.ule(x.ty().least_normal(), x.magnitude())))
            }
            Op::SignBitSet => self.floats(inst, |[x]| x.has_sign()),
            _ => Ok(None),
        }
    }

    pub(super) fn float_function(&mut self, function: Std, inst: Instruction<'m>) -> Lifted {
        let b = self.b;
        if let Some(each) = unary(function) {
            return self.wide_floats(inst, |[x]| each(x));
        }
        if let Some(each) = binary(function) {
            return self.wide_floats(inst, |[x, y]| each(x, y));
        }
        let second = |[first, second]: [Real<'a, 'f>; 2]| (first, second.value);
        let gaps =
            |[x, y]: [Vec<Real<'a, 'f>>; 2]| x.into_iter().zip(y).map(|(x, y)| x - y).collect::<Vec<_>>();
        let fast_length = |x: &[Real<'a, 'f>]| vec![Real::dot(x, x).estimate(SpecialFunction::Sqrt)];
        match function {
            Std::fabs => self.floats(inst, |[x]| x.abs().value),
            Std::copysign => self.floats(inst, |[x, y]| x.copysign(y).value),
            Std::nextafter => self.floats(inst, |[x, y]| x.nextafter(y).value),
            Std::fma | Std::mad => self.floats(inst, |[x, y, z]| x.fma(y, z).value),
            Std::fclamp => self.floats(inst, |[x, least, most]| x.max(least).min(most).value),
            Std::mix => self.wide_floats(inst, |[x, y, share]| (y - x).fma(share, x)),
            Std::smoothstep => self.wide_floats(inst, |[start, end, x]| {
                let share = ((x - start) / (end - start)).max(0.0).min(1.0);
                share * share * share.fma(-2.0, 3.0)
            }),
            Std::ilogb => self.floats(inst, |[x]| {
                let finite = b.select(b.eq(x.magnitude(), 0), i32::MIN, b.sub(widened(x).split().1, 1));
                b.select(x.is_finite(), finite, i32::MAX)
            }),
            Std::nan => {
                let ((slot, codes), ty) =
                    (self.components::<1>(inst)?, self.result_type(inst)?.element()?.ty());
                require(ty.is_float() && slot == Slot::Int(ty.bits()))?;
                Ok(Some(
                    codes
                        .into_iter()
                        .map(|[code]| b.bitcast(ty, b.or(code, ty.infinity() | ty.least_normal() >> 1)))
                        .collect(),
                ))
            }
            Std::ldexp => self.with_integer(inst, Real::scaled),
            Std::pown => self.with_integer(inst, Real::pown),
            Std::rootn => self.with_integer(inst, Real::rootn),
            Std::fract => {
                let own = self.reals::<1>(inst)?[0][0].ty();
                self.with_second(inst, |[x]| second(x.to(own).fract()))
            }
            Std::modf => self.with_second(inst, |[x]| second(x.modf())),
            Std::sincos => self.with_second(inst, |[x]| second(x.sincos())),
            Std::frexp => self.with_second(inst, |[x]| x.split()),
            Std::lgamma_r => self.with_second(inst, |[x]| x.lgamma()),
            Std::remquo => self.with_second(inst, |[x, y]| x.remquo(y)),
            Std::length => self.geometric(inst, |[x]| vec![Real::length(&x)]),
            Std::distance => self.geometric(inst, |both| vec![Real::length(&gaps(both))]),
            Std::normalize => self.geometric(inst, |[x]| Real::normalize(&x)),
            Std::fast_length => self.geometric(inst, |[x]| fast_length(&x)),
            Std::fast_distance => self.geometric(inst, |both| fast_length(&gaps(both))),
            Std::fast_normalize => self.geometric(inst, |[x]| {
                let squares = Real::dot(&x, &x);
                let factor = squares.rsqrt().unless(squares.equals(0.0), 1.0);
                x.into_iter().map(|x| x * factor).collect()
            }),
            Std::cross => self.geometric(inst, |[x, y]| {
                let at = |vector: &[Real<'a, 'f>], axis: usize| vector[axis % 3 % vector.len()];
                let component = |axis: usize| {
                    at(&x, axis + 1).fma(at(&y, axis + 2), -(at(&x, axis + 2) * at(&y, axis + 1)))
                };
                (0..3).map(component).chain([x[0].number(0.0)]).take(x.len()).collect()
            }),
            _ => Ok(None),
        }
    }
}
