//! Logic, shifts and bit fields.

use super::{Lifter, truth_table};
use crate::decode::modifier::*;
use crate::decode::{File, Register};
use anywarp_ir::*;

/// In a nibble of `PRMT`'s selector: the byte to take, and the flag that spreads its sign instead.
const BYTE_NUMBER: u32 = 7;
const SPREAD_SIGN: u32 = 8;

impl Lifter<'_, '_> {
    pub fn logic3(&self) -> Result<()> {
        self.write(
            0,
            truth_table::apply(
                self.b,
                self.immediate(4) as u8,
                [self.word(1)?, self.word(2)?, self.word(3)?],
            ),
        )
    }

    pub fn predicate_logic3(&self) -> Result<()> {
        let inputs = [self.predicate(2)?, self.predicate(3)?, self.predicate(4)?];
        let mut outputs = (0..2).filter(|&index| !self.discards(index));
        outputs.try_for_each(|index| {
            self.write(index, truth_table::apply(self.b, self.immediate(5 + index) as u8, inputs))
        })
    }

    /// Bit n of the result is uniform predicate n, where the mask has that bit.
    pub fn predicates_to_register(&self) -> Result<()> {
        let (b, mask, count) = (self.b, self.immediate(2), File::UniformPredicate.sink());
        if !self.discards(1) || mask >> count != 0 {
            return Err(Error::unsupported(
                "UP2UR with a merge source, or with a mask past the predicates, is not documented",
            ));
        }
        let predicates =
            self.read_registers(Register { file: File::UniformPredicate, index: 0 }, count.into())?;
        let bits = (0..).zip(predicates).map(|(index, predicate)| b.select(predicate, mask & 1 << index, 0));
        self.write(0, bits.fold(b.word(0), |all, bit| b.or(all, bit)))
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
