//! `cvt`.

use super::float::{canonical_nan, rectified};
use super::integer::clamped;
use super::narrow_floats::*;
use super::suffixes::ROUNDINGS;
use super::*;
use anywarp_devicelib::math::flushed;
use anywarp_devicelib::nvidia;
use anywarp_ir::{Conversion, Denormals, FloatMode, IntConversion, Rounding, Signedness};

const WHOLE_ROUNDINGS: [(&str, Rounding); 4] =
    [("rni", Rounding::Nearest), ("rmi", Rounding::Down), ("rpi", Rounding::Up), ("rzi", Rounding::Zero)];

/// What the instruction's words ask of a float result.
#[derive(Clone, Copy)]
struct Style {
    /// `None` for `.rna`.
    rounding: Option<Rounding>,
    whole: Option<Rounding>,
    denormals: Denormals,
    saturates: bool,
    rectifies: bool,
    stays_finite: bool,
}

impl Style {
    fn mode(self, ty: Ty) -> FloatMode {
        // `.ftz` concerns `f32` alone.
        let denormals = if ty == F32 { self.denormals } else { Denormals::Keep };
        FloatMode { rounding: self.rounding.unwrap_or(Rounding::Nearest), denormals }
    }

    /// The bits of a float in the format `to`. For one that the IR lacks, it is an `f32` that is not yet rounded.
    fn finish(self, b: &Builder, to: Ty, mut x: Value) -> Value {
        if self.saturates {
            x = b.saturate(self.mode(to).denormals, x);
        }
        if self.rectifies {
            x = rectified(b, x);
        }
        let (bits, infinity, least_place) = match to.kind {
            Kind::Bf16 => (to_bf16(b, self.mode(to).rounding, x), Type::F32.infinity() >> 16, 1),
            Kind::Tf32 => (to_tf32(b, self.rounding, x), Type::F32.infinity(), 1u32 << TF32_SPARE_BITS),
            Kind::E4M3 | Kind::E5M2 => return to_byte(b, to.kind, x),
            _ => (b.bits_of(x), to.float().infinity(), 1),
        };
        let magnitude = b.and(bits, u64::MAX >> (65 - to.bits));
        // After `.rna` the GPU takes a NaN for an infinity too.
        let is_infinite =
            if self.rounding.is_none() { b.ule(infinity, magnitude) } else { b.eq(magnitude, infinity) };
        b.select(b.and(is_infinite, self.stays_finite), b.sub(bits, least_place), bits)
    }

    fn convert_float(self, b: &Builder, to: Ty, from: Ty, x: Value) -> Value {
        let (own, wanted, mode) = (b.type_of(x), to.float(), self.mode(to));
        // The GPU rounds a denormal to an `f16` even with `.ftz`.
        let mut x = if to == F16 { x } else { flushed(b, self.mode(from), x) };
        if let Some(rounding) = self.whole {
            x = b.round(FloatMode { rounding, ..FloatMode::IEEE }, x);
        }
        let narrowed = |mode| b.convert(Conversion { to: wanted, mode }, x);
        let converted = match to.kind {
            _ if wanted.bits() >= own.bits() => flushed(b, mode, b.resize(wanted, x)),
            Kind::Float => narrowed(mode),
            _ => to_odd(b, |rounding| narrowed(FloatMode { rounding, ..mode })),
        };
        let is_operation = to == F16 && from == F16 || mode.denormals == Denormals::Flush && own == Type::F32;
        let converted =
            b.select(b.and(is_operation, b.is_nan(converted)), canonical_nan(b, wanted), converted);
        let bits = self.finish(b, to, converted);
        if to.kind == Kind::Bf16 && from == F64 {
            // A NaN keeps its sign and the start of its payload.
            let high = b.high(b.bits_of(x));
            let nan = b.or(b.and(b.shr(high, 16), 0x8000), b.or(b.and(b.shr(high, 13), 0x7f), 0x7fc0));
            return b.select(b.and(b.is_nan(x), !self.saturates), nan, bits);
        }
        bits
    }
}

impl Lifter<'_, '_> {
    fn integer_to_integer(&self, to: Ty, from: Ty) -> Result<()> {
        let (b, x) = (self.b, self.get(1, from)?);
        if !self.has("sat") {
            return self.put(to, resized(b, x, to.container(), from.sign()));
        }
        let wide = resized(b, x, Type::I64, from.sign());
        let ([least, greatest], [own_least, own_greatest]) = (to.range(), from.range());
        let raised = if own_least < least { b.smax(wide, least as u64) } else { wide };
        let limited = if own_greatest > greatest {
            integer::least(b, from.sign(), raised, b.constant(Type::I64, greatest as u64))
        } else {
            raised
        };
        self.put(to, resized(b, limited, to.container(), Signedness::Unsigned))
    }

    fn pack_integers(&self) -> Result<()> {
        let (b, to) = (self.b, self.any_ty()?);
        require_type(self.has("sat") && to.is_integer() && to.bits <= 16 && self.ty()? == S32)?;
        let [high, low] = self.sources(S32)?.map(|word| b.low(clamped(b, to, b.sign_extend(word))));
        let rest = if to.bits < 16 { b.shl(self.get(3, self.word_ty()?)?, 2 * to.bits) } else { b.word(0) };
        self.put(U32, b.or(rest, packed(b, to.bits, &[low, high])[0]))
    }

    /// The elements of the source, from the lowest. Of two sources, the first makes the high half.
    fn converted_floats(&self, to: Ty, from: Ty) -> Result<Values> {
        let (b, first) = (self.b, self.get(1, from)?);
        let elements = match from.kind {
            Kind::E4M3 | Kind::E5M2 => {
                let codes = unpacked(b, 8, from.elements as usize, &[first]);
                codes.into_iter().map(|code| b.bitcast(Type::F16, from_byte(b, from.kind, code))).collect()
            }
            _ if to.elements > from.elements => {
                [self.get(2, from)?, first].into_iter().flat_map(|bits| self.decode(from, bits)).collect()
            }
            _ => self.decode(from, first),
        };
        require_type(from != PRED && elements.len() == to.elements as usize).map(|()| elements)
    }

    pub fn convert(&self) -> Result<()> {
        if self.has("pack") {
            return self.pack_integers();
        }
        let (b, to, from) = (self.b, self.ty()?, self.ty()?);
        require_type(to != PRED && from != PRED)?;
        if to.is_integer() && from.is_integer() {
            return self.integer_to_integer(to, from);
        }
        let style = Style {
            rounding: self.option(&ROUNDINGS).or_else(|| (!self.has("rna")).then_some(Rounding::Nearest)),
            whole: self.option(&WHOLE_ROUNDINGS),
            denormals: self.denormals(),
            saturates: self.has("sat"),
            rectifies: self.has("relu"),
            stays_finite: self.has("satfinite"),
        };
        if from.is_integer() {
            require_type(to.is_float() && to.elements == 1)?;
            let x = self.get(1, from)?;
            let rounded =
                |rounding| b.from_int(IntConversion { to: to.float(), sign: from.sign(), rounding }, x);
            let number =
                if to.kind == Kind::Bf16 { to_odd(b, rounded) } else { rounded(style.mode(to).rounding) };
            return self.put(to, style.finish(b, to, number));
        }
        let elements = self.converted_floats(to, from)?;
        if to.is_integer() {
            let rounding =
                style.whole.ok_or_else(|| Error::malformed("it needs a rounding such as `.rzi`"))?;
            let mode = FloatMode { rounding, ..style.mode(from) };
            return self.put(to, nvidia::to_integer(b, elements[0], mode, to.bits, to.sign(), true));
        }
        let converted: Values =
            elements.into_iter().map(|x| style.convert_float(b, to.element(), from.element(), x)).collect();
        self.put(to, b.join(&packed(b, to.bits, &converted)))
    }
}
