//! Logic on predicates, their moves to and from registers, and the endings that all comparisons share.

use super::Lifter;
use crate::decode::modifier::*;
use crate::decode::{File, Register};
use anywarp_devicelib::nvidia::truth_table;
use anywarp_ir::*;

impl Lifter<'_, '_> {
    pub fn predicate_logic3(&self) -> Result<()> {
        let inputs = [self.predicate(2)?, self.predicate(3)?, self.predicate(4)?];
        let mut outputs = (0..2).filter(|&index| !self.discards(index));
        outputs.try_for_each(|index| {
            self.write(index, truth_table::apply(self.b, self.immediate(5 + index) as u8, inputs))
        })
    }

    /// Of operand `first` and the next.
    pub fn predicate_logic2(&self, first: usize) -> Result<Value> {
        let op = match self.inst.choice()? {
            FirstCombine::And => Op::And,
            FirstCombine::Or => Op::Or,
            FirstCombine::Xor => Op::Xor,
        };
        Ok(self.b.apply(op, &[self.predicate(first)?, self.predicate(first + 1)?]))
    }

    /// Combines a comparison with the predicate in operand `index`.
    fn combined(&self, outcome: Value, index: usize) -> Result<Value> {
        let op = match self.inst.choice()? {
            Combine::And => Op::And,
            Combine::Or => Op::Or,
            Combine::Xor => Op::Xor,
        };
        Ok(self.b.apply(op, &[outcome, self.predicate(index)?]))
    }

    /// The ending of every `SETP`.
    pub fn write_outcomes(&self, [first, second]: [Value; 2]) -> Result<()> {
        let [first, second] = [self.combined(first, 4)?, self.combined(second, 4)?];
        self.write(0, first)?;
        self.write(1, second)
    }

    pub fn write_outcome(&self, outcome: Value) -> Result<()> {
        self.write_outcomes([outcome, self.b.not(outcome)])
    }

    /// The ending of every `SET`: a word, or two halves if `ty` is `f16`, of ones or 1.0 for an outcome that holds.
    pub fn write_truth(&self, ty: Type, outcomes: &[Value]) -> Result<()> {
        let (b, ty) = (self.b, if ty == Type::F16 { ty } else { Type::F32 });
        let truth = if self.inst.has(BOOL_FLOAT) { ty.float_bits(1.0) } else { ty.mask() } as u32;
        let mut word = b.word(0);
        for (half, &outcome) in (0..).zip(outcomes) {
            word = b.or(word, b.select(self.combined(outcome, 3)?, truth << (16 * half), 0));
        }
        self.write(0, word)
    }

    /// The first of the predicates or flags that `P2R` and `R2P` move, and the bit of the word that stands for it.
    fn moved_predicates(&self) -> (Register, u32) {
        let file = if self.inst.has(OF_FLAGS) { File::Flag } else { File::Predicate };
        (Register { file, index: 0 }, self.inst.option().map_or(0, |byte: Byte| 8 * byte as u32))
    }

    /// A bit for each predicate of a file, where the mask has that bit. No other is read, since a flag may be unknown.
    fn predicate_bits(&self, first: Register, mask: Value) -> Result<Value> {
        let b = self.b;
        let predicates = self.read_registers(first, first.file.sink().into())?;
        let bits = (0..).zip(predicates).map(|(index, one)| b.select(one, b.and(mask, 1u32 << index), 0));
        Ok(bits.fold(b.word(0), |all, bit| b.or(all, bit)))
    }

    pub fn uniform_predicates_to_register(&self) -> Result<()> {
        let file = File::UniformPredicate;
        if !self.discards(1) || self.immediate(2) >> file.sink() != 0 {
            return Err(Error::unsupported(
                "UP2UR with a merge source, or with a mask past the predicates, is not documented",
            ));
        }
        self.write(0, self.predicate_bits(Register { file, index: 0 }, self.word(2)?)?)
    }

    /// The bits of the byte that the mask leaves out come from A.
    pub fn predicates_to_register(&self) -> Result<()> {
        let (b, (first, shift)) = (self.b, self.moved_predicates());
        let mask = b.and(self.word(2)?, 0xff);
        let kept = b.and(self.word(1)?, b.not(b.shl(mask, shift)));
        self.write(0, b.or(kept, b.shl(self.predicate_bits(first, mask)?, shift)))
    }

    pub fn register_to_predicates(&self) -> Result<()> {
        let (b, (first, shift)) = (self.b, self.moved_predicates());
        let (bits, mask) = (b.shr(self.word(0)?, shift), self.word(1)?);
        let has = |word, index: u32| b.ne(b.and(word, 1u32 << index), 0);
        let old = self.read_registers(first, first.file.sink().into())?;
        let new = (0..).zip(old).map(|(index, old)| b.select(has(mask, index), has(bits, index), old));
        self.write_registers(first, &new.collect::<Values>())
    }
}
