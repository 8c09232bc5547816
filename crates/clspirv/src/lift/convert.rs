//! Conversions between numbers, and casts of bits.

use super::bits::{Bits, dense};
use super::integer::Width;
use super::*;
use crate::types::Kind;
use anywarp_ir::Signedness::{self, Signed, Unsigned};
use anywarp_ir::{Conversion, FloatMode, IntConversion, Rounding, Truncation};
use rspirv::spirv::{Decoration, FPRoundingMode};

/// How a number is converted. The signs only count for integers.
pub struct Cast {
    pub from: Signedness,
    pub to: Signedness,
    pub saturates: bool,
    pub rounding: Option<Rounding>,
}

pub fn rounding(inst: Instruction, index: usize) -> Result<Rounding> {
    Ok(match inst.named(index, FPRoundingMode::from_u32)? {
        FPRoundingMode::RTE => Rounding::Nearest,
        FPRoundingMode::RTZ => Rounding::Zero,
        FPRoundingMode::RTP => Rounding::Up,
        FPRoundingMode::RTN => Rounding::Down,
    })
}

pub fn resize_float(b: &Builder, to: Type, rounding: Rounding, x: Value) -> Value {
    match b.type_of(x).bits() > to.bits() {
        true => b.convert(Conversion { to, mode: FloatMode { rounding, ..FloatMode::IEEE } }, x),
        false => b.resize(to, x),
    }
}

/// `x` is extended as `own` says, and stays in its IR type.
fn clamp(b: &Builder, x: Value, own: Signedness, to: Width, sign: Signedness) -> Value {
    let (ty, [least, most]) = (b.type_of(x), to.range(sign));
    match own {
        Unsigned => b.umin(x, most.min(ty.mask())),
        Signed if sign == Signed && to.bits >= ty.bits() => x,
        Signed => b.smin(b.smax(x, least), most.min(ty.mask() >> 1)),
    }
}

impl<'m> Lifter<'m, '_, '_> {
    pub(super) fn convert(&mut self, inst: Instruction<'m>) -> Lifted {
        let (from, to) = match inst.op {
            Op::Bitcast => return self.bitcast(inst).map(Some),
            Op::UConvert | Op::ConvertUToF | Op::ConvertFToU | Op::FConvert => (Unsigned, Unsigned),
            Op::SConvert | Op::ConvertSToF | Op::ConvertFToS => (Signed, Signed),
            Op::SatConvertSToU => (Signed, Unsigned),
            Op::SatConvertUToS => (Unsigned, Signed),
            _ => return Ok(None),
        };
        let decoration = |kind| self.module.decoration(inst.result, kind);
        let rounding = decoration(Decoration::FPRoundingMode).map(|mode| rounding(mode, 0)).transpose()?;
        let saturates = from != to || decoration(Decoration::SaturatedConversion).is_some();
        self.cast(inst, Cast { from, to, saturates, rounding }).map(Some)
    }

    /// Converts the first operand to the result's type.
    pub(super) fn cast(&mut self, inst: Instruction<'m>, cast: Cast) -> Result<Values> {
        let Cast { from: own, to: sign, saturates, rounding: asked } = cast;
        let b = self.b;
        let (from, numbers) = self.components::<1>(inst)?;
        let to = self.result_type(inst)?.element()?;
        let convert = |[x]: [Value; 1]| match (from, to) {
            (Slot::Float(_), Slot::Float(to)) => {
                Ok(resize_float(b, to, asked.unwrap_or(Rounding::Nearest), x))
            }
            (_, Slot::Float(to)) => {
                let conversion = IntConversion { to, sign, rounding: asked.unwrap_or(Rounding::Nearest) };
                Ok(b.from_int(conversion, self.width(from)?.extended(sign, x)))
            }
            (Slot::Float(_), _) => {
                let (width, rounding) =
                    (self.width(to)?, asked.filter(|&rounding| rounding != Rounding::Zero));
                let whole =
                    rounding.map_or(x, |rounding| b.round(FloatMode { rounding, ..FloatMode::IEEE }, x));
                // Out of range, plain conversions to a byte or a short wrap on most hardware.
                let wraps = !saturates && width.bits < 32;
                let number =
                    b.to_int(Truncation { to: to.ty(), sign: if wraps { Signed } else { sign } }, whole);
                Ok(if wraps { number } else { clamp(b, number, sign, width, sign) })
            }
            _ => {
                let (whole, width) = (self.width(Slot::Int(from.ty().bits()))?, self.width(to)?);
                let x = self.width(from)?.extended(own, x);
                let x = if saturates { clamp(b, x, own, width, sign) } else { x };
                Ok(if own == Signed {
                    whole.resize_signed(x, to.ty())
                } else {
                    whole.resize_unsigned(x, to.ty())
                })
            }
        };
        numbers.into_iter().map(convert).collect()
    }

    fn bitcast(&mut self, inst: Instruction) -> Result<Values> {
        let (value, to) = (self.operand(inst, 0)?, self.result_type(inst)?);
        let (given, wanted) = (dense(value.ty)?, dense(to)?);
        let size = |slots: &[(u32, Slot)]| slots.iter().map(|(_, slot)| slot.bits()).sum::<u32>();
        require(size(&given) == size(&wanted))?;
        if matches!(to.kind, Kind::Pointer(..)) && given == wanted {
            return Ok(value.parts);
        }
        Ok(Bits::pack(self.b, &given, 1, &value.parts).unpack(&wanted, 1))
    }
}
