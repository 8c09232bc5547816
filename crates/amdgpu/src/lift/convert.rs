//! Conversions, and packing two results into a word.

use super::arithmetic::saturate;
use super::{Lifter, refuse};
use crate::decode::{Class, Data};
use anywarp_devicelib::math::flushed;
use anywarp_ir::*;

impl Lifter<'_, '_> {
    pub fn convert(self, stem: &str, sources: &[Value]) -> Result<Value> {
        let (b, from, to, x) =
            (self.b, self.inst.sources[0].data, self.inst.results[0].data.single(), sources[0]);
        let mode = || self.mode.get().of(from.ty());
        let floor = |x| Ok(b.round(FloatMode { rounding: Rounding::Down, ..mode()? }, x));
        let pair = |each: &dyn Fn(Value) -> Result<Value>| {
            Ok(self.join_halves(self.encode(to, each(x)?), self.encode(to, each(sources[1])?)))
        };
        match stem {
            "cvt" => self.change_type(from, to, x),
            "cvt_hi" => self.change_type(self.inst.row.data, to, self.number(self.inst.row.data, x, true)),
            "cvt_floor" => self.change_type(from, to, floor(x)?),
            "cvt_nearest" => self.change_type(from, to, floor(b.fadd(mode()?, x, 0.5))?),
            "cvt_off" => Ok(b.fmul(FloatMode::IEEE, self.change_type(from, to, x)?, 1.0 / 16.0)),
            _ if let Some(Ok(byte)) = stem.strip_prefix("cvt_ubyte").map(str::parse::<u32>) => {
                self.change_type(from, to, b.field(x, 8 * byte, 8, Signedness::Unsigned))
            }
            "cvt_norm" => Ok(normalised(b, x, to.sign())),
            "cvt_pk_norm" => pair(&|x| Ok(normalised(b, x, to.sign()))),
            "cvt_pk" if sources.len() == 2 => pair(&|x| self.change_type(from, to, x)),
            "cvt_pk_rtz" => {
                let narrow = FloatMode { rounding: Rounding::Zero, ..self.mode.get().of(Type::F16)? };
                pair(&|x| Ok(b.convert(Conversion { to: Type::F16, mode: narrow }, x)))
            }
            "pack" => pair(&|x| Ok(flushed(b, mode()?, x))),
            "sat_pk" => {
                let [low, high] = [0, 16].map(|first| {
                    saturate(b, b.field(x, first, 16, Signedness::Signed), 8, Signedness::Unsigned)
                });
                Ok(b.or(low, b.shl(high, 8)))
            }
            _ => refuse("the guide does not say how this instruction rounds"),
        }
    }

    /// A conversion to an integer rounds toward zero and saturates.
    fn change_type(self, from: Data, to: Data, x: Value) -> Result<Value> {
        let (b, mode) = (self.b, |data: Data| self.mode.get().of(data.ty()));
        Ok(match (from.is_float(), to.is_float()) {
            (true, true) => {
                let conversion =
                    Conversion { to: to.ty(), mode: FloatMode { denormals: Denormals::Keep, ..mode(to)? } };
                flushed(b, mode(to)?, b.convert(conversion, flushed(b, mode(from)?, x)))
            }
            (false, true) => {
                b.from_int(IntConversion { to: to.ty(), sign: from.sign(), rounding: mode(to)?.rounding }, x)
            }
            (is_float, false) => {
                let word =
                    if is_float { b.to_int(Truncation { to: Type::I32, sign: to.sign() }, x) } else { x };
                match to.class {
                    _ if to.bits == 32 => word,
                    Class::Signed => saturate(b, word, to.bits, to.sign()),
                    _ => b.umin(word, 0xffff),
                }
            }
        })
    }
}

/// The nearest 16-bit fraction, in the low half of a word. NaN gives 0.
fn normalised(b: &Builder, x: Value, sign: Signedness) -> Value {
    /// Adding this leaves a whole number in the low bits.
    const ROUNDER: f64 = 12_582_912.0;
    let x = b.resize(Type::F32, x);
    let (least, steps) = if sign == Signedness::Signed { (-1.0, 32767.0) } else { (0.0, 65535.0) };
    let clamped = b.fmin(Denormals::Keep, b.fmax(Denormals::Keep, x, least), 1.0);
    b.select(b.is_nan(x), 0, b.bits_of(b.fma(FloatMode::IEEE, clamped, steps, ROUNDER)))
}
