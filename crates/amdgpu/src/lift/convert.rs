//! Conversions, and packing two results into a word.

use super::arithmetic::saturate;
use super::{Lifter, refuse};
use crate::decode::{Class, Data};
use crate::opcode::Convert;
use anywarp_devicelib::math::flushed;
use anywarp_ir::*;

impl Lifter<'_, '_> {
    pub fn convert(self, convert: Convert, sources: &[Value]) -> Result<Value> {
        let (b, x) = (self.b, sources[0]);
        let from = self.inst.sources[0].data;
        let to = self.inst.results[0].data.single();
        let mode = || self.mode.get().of(from.ty());
        let floor = |x| Ok(b.round(FloatMode { rounding: Rounding::Down, ..mode()? }, x));
        let pair = |each: &dyn Fn(Value) -> Result<Value>| {
            Ok(self.join_halves(self.encode(to, each(x)?), self.encode(to, each(sources[1])?)))
        };
        let from_byte =
            |index: u32| self.change_type(from, to, b.field(x, 8 * index, 8, Signedness::Unsigned));
        match convert {
            Convert::Plain => self.change_type(from, to, x),
            Convert::FromHighHalf => {
                self.change_type(self.inst.row.data, to, self.number(self.inst.row.data, x, true))
            }
            Convert::Floor => self.change_type(from, to, floor(x)?),
            Convert::Nearest => self.change_type(from, to, floor(b.fadd(mode()?, x, 0.5))?),
            Convert::Sixteenths => Ok(b.fmul(FloatMode::IEEE, self.change_type(from, to, x)?, 1.0 / 16.0)),
            Convert::Byte0 => from_byte(0),
            Convert::Byte1 => from_byte(1),
            Convert::Byte2 => from_byte(2),
            Convert::Byte3 => from_byte(3),
            Convert::Normalise => Ok(normalised(b, x, to.sign())),
            Convert::PairNormalised => pair(&|x| Ok(normalised(b, x, to.sign()))),
            Convert::Pair if sources.len() == 2 => pair(&|x| self.change_type(from, to, x)),
            Convert::PairTowardZero => {
                let narrow = FloatMode { rounding: Rounding::Zero, ..self.mode.get().of(Type::F16)? };
                pair(&|x| Ok(b.convert(Conversion { to: Type::F16, mode: narrow }, x)))
            }
            Convert::Pack => pair(&|x| Ok(flushed(b, mode()?, x))),
            Convert::SaturateBytes => {
                let [low, high] = [0, 16].map(|first| {
                    saturate(b, b.field(x, first, 16, Signedness::Signed), 8, Signedness::Unsigned)
                });
                Ok(b.or(low, b.shl(high, 8)))
            }
            Convert::Pair => refuse("the guide does not say how this instruction rounds"),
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
