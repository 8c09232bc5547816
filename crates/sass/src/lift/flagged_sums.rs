//! Maxwell's sums and products of integers, whose carry is a flag.

use super::Lifter;
use super::integer::Term;
use crate::decode::modifier::*;
use anywarp_ir::*;

impl Lifter<'_, '_> {
    /// The sum with `.X`'s carry, and then its own carry and overflow.
    fn flagged_sum(&self, x: Term, y: Term) -> Result<(Value, [Value; 2])> {
        let b = self.b;
        // Two signs stand for `.PO`, which adds one more.
        let adds_one = x.is_negated && y.is_negated;
        let [x, y] = if adds_one { [x.value, y.value].map(Term::from) } else { [x, y] };
        let carry_in = match (self.inst.has(EXTENDED), adds_one) {
            (true, true) => return Err(Error::unsupported("it adds both a carry and one")),
            (true, false) => self.flags()?.carry,
            (false, _) => b.boolean(adds_one),
        };
        let (sum, [carry, _]) = self.sum(&[x, y], &[carry_in]);
        let changed_sign =
            |term: Term| b.xor(sum, if term.is_negated { b.not(term.value) } else { term.value });
        Ok((sum, [carry, b.slt(b.and(changed_sign(x), changed_sign(y)), 0)]))
    }

    fn write_sum(&self, result: Value, (sum, outcome): (Value, [Value; 2])) -> Result<()> {
        if self.inst.has(WRITES_FLAGS) {
            self.set_flags(sum, Some(outcome))?;
        }
        self.write_words(0, &[result])
    }

    pub fn add_with_flags(&self, x: Term, y: Term) -> Result<()> {
        let sum = self.flagged_sum(x, y)?;
        self.write_sum(sum.0, sum)
    }

    pub fn scaled_add(&self) -> Result<()> {
        let x = self.term(1)?;
        self.add_with_flags(Term { value: self.b.shl(x.value, self.immediate(3)), ..x }, self.term(2)?)
    }

    pub fn scaled_add_high(&self) -> Result<()> {
        let b = self.b;
        let shifted = b.shl(b.pack(self.word(1)?, self.word(4)?), self.immediate(3));
        self.add_with_flags(b.high(shifted).into(), self.term(2)?)
    }

    /// The half that an operand chooses, as a word.
    fn half(&self, index: usize, sign: Signedness) -> Result<Value> {
        Ok(self.b.field(self.word(index)?, 16 * self.operand(index).halves[0], 16, sign))
    }

    pub fn add3_of_halves(&self) -> Result<()> {
        let b = self.b;
        let term = |index| {
            let operand = self.operand(index);
            let value = if operand.halves == [0, 1] {
                self.word(index)?
            } else {
                self.half(index, Signedness::Unsigned)?
            };
            Ok::<_, Error>(if operand.negate { b.sub(0, value) } else { value })
        };
        let (x, y) = (term(1)?, term(2)?);
        let first = match self.inst.option() {
            None | Some(SumShift::None) => b.add(x, y),
            Some(SumShift::Left) => b.shl(b.add(x, y), 16),
            Some(SumShift::Right) if self.operand(1).negate || self.operand(2).negate => {
                return Err(Error::unsupported("no open source says how a difference is shifted"));
            }
            // The carry is shifted in. Compilers rely on that for the high word of a product.
            Some(SumShift::Right) => b.low(b.shr(b.add(b.zero_extend(x), b.zero_extend(y)), 16)),
        };
        self.write(0, b.add(first, term(3)?))
    }

    pub fn multiply(&self) -> Result<()> {
        let (b, x, y) = (self.b, self.word(1)?, self.word(2)?);
        let widened =
            |word, flag| if self.inst.has(flag) { b.sign_extend(word) } else { b.zero_extend(word) };
        let product = match self.inst.has(HIGH) {
            true => b.high(b.mul(widened(x, A_SIGNED), widened(y, B_SIGNED))),
            false => b.mul(x, y),
        };
        self.add_with_flags(product.into(), self.term(3)?)
    }

    /// Three of these make the product of two words.
    pub fn multiply_halves(&self) -> Result<()> {
        let (b, whole_b, c) = (self.b, self.word(2)?, self.word(3)?);
        let (x, y) = (self.half(1, self.signedness(A_SIGNED))?, self.half(2, self.signedness(B_SIGNED))?);
        let product = b.shl(b.mul(x, y), if self.inst.has(SHIFT_PRODUCT) { 16 } else { 0 });
        let addend = match self.inst.choice()? {
            Addend::Whole => c,
            Addend::Low => b.and(c, 0xffff),
            Addend::High => b.shr(c, 16),
            Addend::Corrected => b.sub(c, b.shl(b.add(b.shr(x, 31), b.shr(y, 31)), 16)),
            Addend::WithB => b.add(c, b.shl(whole_b, 16)),
        };
        let sum = self.flagged_sum(product.into(), addend.into())?;
        let result =
            if self.inst.has(MERGE_B) { b.or(b.and(sum.0, 0xffff), b.shl(whole_b, 16)) } else { sum.0 };
        self.write_sum(result, sum)
    }
}
