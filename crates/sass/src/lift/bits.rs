//! Logic, shifts and bit fields.

use super::Lifter;
use crate::decode::modifier::*;
use anywarp_devicelib::nvidia::{self, truth_table};
use anywarp_ir::*;

impl Lifter<'_, '_> {
    /// Operand `test`, if there is one, says whether the result is zero.
    fn write_logic(&self, result: Value, test: usize) -> Result<()> {
        let b = self.b;
        self.write(0, result)?;
        match self.inst.option() {
            None => Ok(()),
            Some(ResultTest::Zero) => self.write(test, b.eq(result, 0)),
            Some(ResultTest::NotZero) => self.write(test, b.ne(result, 0)),
            Some(fixed) => self.write(test, b.boolean(fixed == ResultTest::Always)),
        }
    }

    pub fn logic2(&self) -> Result<()> {
        let (b, x, y) = (self.b, self.complemented(1)?, self.complemented(2)?);
        let result = match self.inst.choice()? {
            Logic::And => b.and(x, y),
            Logic::Or => b.or(x, y),
            Logic::Xor => b.xor(x, y),
            Logic::PassB => y,
        };
        self.write_logic(result, 3)
    }

    pub fn logic3(&self) -> Result<()> {
        let inputs = [self.word(1)?, self.word(2)?, self.word(3)?];
        self.write_logic(truth_table::apply(self.b, self.immediate(4) as u8, inputs), 5)
    }

    fn maybe_reversed(&self, index: usize) -> Result<Value> {
        self.word(index).map(|word| if self.inst.has(REVERSED) { self.b.reverse_bits(word) } else { word })
    }

    pub fn shift(&self, op: Op) -> Result<()> {
        let op = if self.inst.has(SIGNED) { Op::Sar } else { op };
        self.write(0, nvidia::shifted(self.b, op, self.maybe_reversed(1)?, self.count(2, 32)?))
    }

    /// The first bit and the width in B's low bytes. As in PTX, a field ends at the top of the word.
    fn field_range(&self) -> Result<[Value; 2]> {
        let range = self.word(2)?;
        Ok([0, 8].map(|first| self.b.field(range, first, 8, Signedness::Unsigned)))
    }

    pub fn extract_field(&self) -> Result<()> {
        let sign = self.signedness(SIGNED);
        self.write(0, nvidia::extract_field(self.b, sign, self.maybe_reversed(1)?, self.field_range()?))
    }

    pub fn insert_field(&self) -> Result<()> {
        self.write(0, nvidia::insert_field(self.b, self.word(1)?, self.word(3)?, self.field_range()?))
    }

    /// A count from operand `index`: modulo `width` with `.W`, and otherwise at most `width`.
    fn count(&self, index: usize, width: u32) -> Result<Value> {
        let count = self.word(index)?;
        Ok(if self.inst.has(WRAP) { self.b.and(count, width - 1) } else { self.b.umin(count, width) })
    }

    pub fn funnel_shift(&self) -> Result<()> {
        let (b, low, high, ty) = (self.b, self.word(1)?, self.word(3)?, self.inst.choice()?);
        let count = self.count(2, if matches!(ty, ShiftType::S64 | ShiftType::U64) { 64 } else { 32 })?;
        let op = match ty {
            _ if !self.inst.has(RIGHT) => Op::Shl,
            ShiftType::S64 | ShiftType::S32 => Op::Sar,
            ShiftType::U64 | ShiftType::U32 => Op::Shr,
        };
        // The result is a plain shift of one word if no bit of the other can reach it.
        let (own, other) = if self.inst.has(HIGH) { (high, low) } else { (low, high) };
        let receives = self.inst.has(HIGH) == (op == Op::Shl);
        if b.known(count).possible < 32 && (!receives || b.as_constant(other) == Some(0)) {
            return self
                .write(0, b.apply(if receives && op == Op::Sar { Op::Shr } else { op }, &[own, count]));
        }
        let whole = b.pack(low, high);
        let beyond = if op == Op::Sar { b.sar(whole, 63) } else { b.constant(Type::I64, 0) };
        let shifted = b.select(b.ult(count, 64), b.apply(op, &[whole, count]), beyond);
        self.write(0, if self.inst.has(HIGH) { b.high(shifted) } else { b.low(shifted) })
    }

    pub fn permute(&self) -> Result<()> {
        use Permute::*;
        let mode: Permute = self.inst.choice()?;
        let modes = [Forward, Backward, Replicate8, ClampLeft, ClampRight, Replicate16];
        let mode = modes.into_iter().position(|other| other == mode);
        self.write(0, nvidia::permute(self.b, [self.word(1)?, self.word(3)?], self.word(2)?, mode))
    }

    pub fn bit_mask(&self) -> Result<()> {
        self.write(0, nvidia::bit_mask(self.b, self.count(1, 32)?, self.count(2, 32)?))
    }

    pub fn extend(&self) -> Result<()> {
        self.write(0, nvidia::extend(self.b, self.signedness(SIGNED), self.word(1)?, self.count(2, 32)?))
    }

    pub fn find_leading(&self) -> Result<()> {
        let sign = self.signedness(SIGNED);
        self.write(0, nvidia::find_leading(self.b, sign, self.complemented(1)?, self.inst.has(SHIFT_AMOUNT)))
    }
}
