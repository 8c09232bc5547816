//! Conversions between floats and integers.

use super::Lifter;
use crate::decode::modifier::*;
use anywarp_devicelib::nvidia;
use anywarp_ir::*;

/// A size field holds the logarithm of a number of bytes.
fn width(size: u32) -> u32 {
    8 << size
}

fn float_type(size: u32) -> Type {
    match width(size) {
        16 => Type::F16,
        32 => Type::F32,
        _ => Type::F64,
    }
}

fn int_type(size: u32) -> Type {
    if width(size) == 64 { Type::I64 } else { Type::I32 }
}

impl Lifter<'_, '_> {
    pub fn signedness(&self, flag: Modifier) -> Signedness {
        if self.inst.has(flag) { Signedness::Signed } else { Signedness::Unsigned }
    }

    /// Each conversion has one opcode for sides of up to 32 bits, and another for a side of 64.
    pub fn check_conversion_opcode(&self) -> Result<()> {
        let inst = self.inst;
        let has_wide_side = inst.option() == Some(FloatSource::F64)
            || inst.option() == Some(FloatResult::F64)
            || inst.option() == Some(IntSource::B64)
            || inst.option() == Some(IntResult::B64);
        if inst.is_wide_conversion().is_none_or(|is_wide| is_wide == has_wide_side) {
            return Ok(());
        }
        Err(Error::unsupported("no open source gives this opcode these sizes"))
    }

    fn float_source(&self) -> Result<Value> {
        self.float(1, float_type(self.inst.choice::<FloatSource>()? as u32), 0)
    }

    fn float_result_type(&self) -> Result<Type> {
        Ok(float_type(self.inst.choice::<FloatResult>()? as u32))
    }

    pub fn float_to_float(&self) -> Result<()> {
        let (b, source, to) = (self.b, self.float_source()?, self.float_result_type()?);
        if b.type_of(source) == to {
            return self.write(0, self.saturated(b.fmul(self.mode(), source, 1.0)));
        }
        // Widening is exact in any direction.
        let rounding =
            if to.bits() > b.type_of(source).bits() { Rounding::Nearest } else { self.mode().rounding };
        let converted = b.convert(Conversion { to, mode: FloatMode { rounding, ..self.mode() } }, source);
        self.write(0, self.saturated(converted))
    }

    pub fn round_to_whole(&self) -> Result<()> {
        let source = self.float_source()?;
        if self.b.type_of(source) != self.float_result_type()? {
            return Err(Error::unsupported("rounding and converting at once"));
        }
        self.write(0, self.saturated(self.b.round(self.mode(), source)))
    }

    pub fn float_to_int(&self) -> Result<()> {
        let (b, source, mode) = (self.b, self.float_source()?, self.mode());
        let (size, sign) = (self.inst.choice::<IntResult>()? as u32, self.signedness(RESULT_SIGNED));
        self.write(0, nvidia::to_integer(b, source, mode, width(size), sign, !self.inst.has(NAN_TO_ZERO)))
    }

    /// Extended to a word if it is narrower, and before its modifiers.
    fn int_source(&self) -> Result<Value> {
        let size = self.inst.choice::<IntSource>()? as u32;
        let first = self.inst.option().map_or(0, |byte: Byte| 8 * byte as u32);
        if !first.is_multiple_of(width(size)) {
            return Err(Error::unsupported("its source does not start at a multiple of its size"));
        }
        let source = self.integer(1, int_type(size))?;
        Ok(if width(size) < 32 {
            self.b.field(source, first, width(size), self.signedness(SOURCE_SIGNED))
        } else {
            source
        })
    }

    fn with_int_modifiers(&self, source: Value) -> Value {
        let (b, operand) = (self.b, self.operand(1));
        let takes_magnitude = operand.absolute && self.inst.has(SOURCE_SIGNED);
        let value = if takes_magnitude { b.smax(source, b.sub(0, source)) } else { source };
        if operand.negate { b.sub(0, value) } else { value }
    }

    pub fn int_to_float(&self) -> Result<()> {
        let (to, sign) = (self.float_result_type()?, self.signedness(SOURCE_SIGNED));
        if self.operand(1).negate && sign == Signedness::Unsigned {
            return Err(Error::unsupported(
                "no open source says in which width an unsigned source is negated",
            ));
        }
        let source = self.with_int_modifiers(self.int_source()?);
        self.write(0, self.b.from_int(IntConversion { to, sign, rounding: self.mode().rounding }, source))
    }

    pub fn int_to_int(&self) -> Result<()> {
        let (b, source) = (self.b, self.int_source()?);
        let bits = width(self.inst.choice::<IntResult>()? as u32);
        if self.inst.has(SAT) {
            let wide =
                if self.inst.has(SOURCE_SIGNED) { b.sign_extend(source) } else { b.zero_extend(source) };
            let least = if self.inst.has(RESULT_SIGNED) { u64::MAX << (bits - 1) } else { 0 };
            let greatest = least.wrapping_add((1 << bits) - 1);
            return self.write(0, b.low(b.smin(b.smax(self.with_int_modifiers(wide), least), greatest)));
        }
        let value = self.with_int_modifiers(source);
        let is_narrowed = bits < width(self.inst.choice::<IntSource>()? as u32);
        let mask = u32::MAX >> (32 - bits);
        self.write(0, if is_narrowed { self.partly_known(b.and(value, mask), mask) } else { value })
    }

    /// A signed word as an `f32`.
    pub fn as_float(&self, word: Value) -> Value {
        self.b.from_int(
            IntConversion { to: Type::F32, sign: Signedness::Signed, rounding: Rounding::Nearest },
            word,
        )
    }

    /// Compilers widen a half by adding it to zero.
    pub fn half_to_float(&self) -> Result<()> {
        let (b, [x, y]) = (self.b, [self.float(1, Type::F16, 0)?, self.float(2, Type::F16, 0)?]);
        let is_zero = |half| b.as_constant(half).is_some_and(|bits| Type::F16.float_value(bits) == 0.0);
        if !is_zero(x) && !is_zero(y) || self.inst.has(SAT) {
            return Err(Error::unsupported("no open source says in which precision this adds"));
        }
        self.write(0, b.resize(Type::F32, b.fadd(self.mode(), x, y)))
    }

    /// The first source becomes the high half. A merge takes a half of C instead, the high one if the
    /// bit that would negate the first source is set.
    pub fn pack_halves(&self) -> Result<()> {
        let rounding = if self.inst.choice::<PackRound>()? == PackRound::Zero {
            Rounding::Zero
        } else {
            Rounding::Nearest
        };
        let conversion = Conversion { to: Type::F16, mode: FloatMode { rounding, ..FloatMode::IEEE } };
        let half = |index| self.float(index, Type::F32, 0).map(|source| self.b.convert(conversion, source));
        let high = match self.inst.has(MERGE) {
            true => {
                self.b.bitcast(Type::F16, self.b.shr(self.word(3)?, 16 * u32::from(self.operand(1).negate)))
            }
            false => half(1)?,
        };
        self.write(0, self.join_halves(half(2)?, high))
    }
}
