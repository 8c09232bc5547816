//! Logic, shifts and bit fields.

use super::{Lifter, truth_table};
use crate::decode::modifier::*;
use anywarp_ir::*;

/// In a nibble of `PRMT`'s selector: the byte to take, and the flag that spreads its sign instead.
const BYTE_NUMBER: u32 = 7;
const SPREAD_SIGN: u32 = 8;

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

    /// `count` may be 32 or more.
    fn shifted(&self, op: Op, word: Value, count: Value) -> Value {
        let b = self.b;
        match op {
            Op::Sar => b.sar(word, b.umin(count, 31)),
            _ => b.select(b.ult(count, 32), b.apply(op, &[word, count]), 0),
        }
    }

    pub fn shift(&self, op: Op) -> Result<()> {
        let op = if self.inst.has(SIGNED) { Op::Sar } else { op };
        self.write(0, self.shifted(op, self.maybe_reversed(1)?, self.count(2, 32)?))
    }

    /// The first bit and the width in B's low bytes. As in PTX, a field ends at the top of the word.
    fn field_range(&self) -> Result<[Value; 2]> {
        let range = self.word(2)?;
        Ok([0, 8].map(|first| self.b.field(range, first, 8, Signedness::Unsigned)))
    }

    fn low_ones(&self, width: Value) -> Value {
        self.b.not(self.shifted(Op::Shl, self.b.word(u32::MAX), width))
    }

    pub fn extract_field(&self) -> Result<()> {
        let (b, word, [first, width]) = (self.b, self.maybe_reversed(1)?, self.field_range()?);
        if !self.inst.has(SIGNED) {
            return self.write(0, b.and(self.shifted(Op::Shr, word, first), self.low_ones(width)));
        }
        let spare = b.sub(32, b.umin(width, 32));
        self.write(0, b.sar(self.shifted(Op::Shl, self.shifted(Op::Sar, word, first), spare), spare))
    }

    pub fn insert_field(&self) -> Result<()> {
        let (b, [first, width]) = (self.b, self.field_range()?);
        let mask = self.shifted(Op::Shl, self.low_ones(width), first);
        let inserted = b.and(b.shl(self.word(1)?, first), mask);
        self.write(0, b.or(inserted, b.and(self.word(3)?, b.not(mask))))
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
        let (b, sources, selector) = (self.b, [self.word(1)?, self.word(3)?], self.word(2)?);
        // Each other mode picks one of four selectors, as the PTX manual lists them.
        let pick = |selectors: u64| b.low(b.shr(b.constant(Type::I64, selectors), b.shl(selector, 4)));
        let selector = match self.inst.choice()? {
            Permute::Index => selector,
            Permute::Forward => pick(0x6543_5432_4321_3210),
            Permute::Backward => pick(0x0123_7012_6701_5670),
            Permute::Replicate8 => pick(0x3333_2222_1111_0000),
            Permute::ClampLeft => pick(0x3333_3222_3211_3210),
            Permute::ClampRight => pick(0x3210_2210_1110_0000),
            Permute::Replicate16 => pick(0x3232_1010_3232_1010),
        };
        self.write(
            0,
            match b.as_constant(selector) {
                Some(selector) => fixed_permutation(b, sources, selector as u32),
                None => permutation(b, sources, selector),
            },
        )
    }

    pub fn bit_mask(&self) -> Result<()> {
        let b = self.b;
        let ones = b.sub(b.shl(b.constant(Type::I64, 1), self.count(2, 32)?), 1);
        self.write(0, b.low(b.shl(ones, self.count(1, 32)?)))
    }

    pub fn extend(&self) -> Result<()> {
        let (b, width) = (self.b, self.count(2, 32)?);
        let spare = b.sub(32, width);
        let extended = b.apply(
            if self.inst.has(SIGNED) { Op::Sar } else { Op::Shr },
            &[b.shl(self.word(1)?, spare), spare],
        );
        self.write(0, b.select(b.eq(width, 0), 0, extended))
    }

    /// The highest bit that differs from the sign, or -1 if there is none.
    pub fn find_leading(&self) -> Result<()> {
        let (b, x) = (self.b, self.complemented(1)?);
        let index = b.highest_bit(if self.inst.has(SIGNED) { b.xor(x, b.sar(x, 31)) } else { x });
        self.write(
            0,
            if self.inst.has(SHIFT_AMOUNT) {
                b.select(b.slt(index, 0), index, b.sub(31, index))
            } else {
                index
            },
        )
    }
}

fn permutation(b: &Builder, [low, high]: [Value; 2], selector: Value) -> Value {
    (0..4).fold(b.word(0), |result, place: u32| {
        let nibble = b.shr(selector, 4 * place);
        let source = b.low(b.shr(b.pack(low, high), b.mul(b.and(nibble, BYTE_NUMBER), 8)));
        let byte =
            b.select(b.ne(b.and(nibble, SPREAD_SIGN), 0), b.field(source, 7, 1, Signedness::Signed), source);
        b.or(result, b.shl(b.and(byte, 0xff), 8 * place))
    })
}

/// Bytes that move together take one shift, so that the usual selectors become plain extensions.
fn fixed_permutation(b: &Builder, sources: [Value; 2], selector: u32) -> Value {
    let nibbles = [0, 1, 2, 3].map(|place| selector >> (4 * place) & 15);
    let continues = |&lower: &u32, &upper: &u32| {
        upper == lower | SPREAD_SIGN || upper == lower + 1 && upper < SPREAD_SIGN && upper % 4 != 0
    };
    let (mut result, mut place) = (b.word(0), 0);
    for run in nibbles.chunk_by(continues) {
        let (source, first_bit) = (sources[(run[0] & BYTE_NUMBER) as usize / 4], run[0] % 4 * 8);
        let (copied, width) =
            (8 * run.iter().filter(|&&nibble| nibble < SPREAD_SIGN).count() as u32, 8 * run.len() as u32);
        let part = match copied {
            0 => b.field(source, first_bit + 7, 1, Signedness::Signed),
            _ if copied == width => b.shr(source, first_bit),
            _ => b.field(source, first_bit, copied, Signedness::Signed),
        };
        result = b.or(result, b.shl(b.field(part, 0, width, Signedness::Unsigned), place));
        place += width;
    }
    result
}
