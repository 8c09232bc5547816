//! Logic, shifts and bit fields.

use super::*;
use anywarp_devicelib::nvidia::{self, truth_table};
use anywarp_ir::Op;

const PERMUTE_MODES: [(&str, usize); 6] =
    [("f4e", 0), ("b4e", 1), ("rc8", 2), ("ecl", 3), ("ecr", 4), ("rc16", 5)];

impl Lifter<'_, '_> {
    pub fn logic(&self, op: Op) -> Result<()> {
        let ty = self.ty()?;
        self.put(ty, self.b.apply(op, &self.sources::<2>(ty)?))
    }

    pub fn complement(&self) -> Result<()> {
        let ty = self.ty()?;
        self.put(ty, self.b.not(self.get(1, ty)?))
    }

    pub fn logical_not(&self) -> Result<()> {
        let (b, ty) = (self.b, self.integer_ty()?);
        self.put(ty, b.select(b.eq(self.get(1, ty)?, 0), b.constant(ty.container(), 1), 0))
    }

    pub fn logic3(&self) -> Result<()> {
        let (b, ty, [result, test]) = (self.b, self.word_ty()?, self.result_pair()?);
        let word = truth_table::apply(b, self.immediate(4)? as u8, self.sources(ty)?);
        if let Some(op) = self.option(&[("and", Op::And), ("or", Op::Or)]) {
            self.write(test, PRED, b.apply(op, &[b.ne(word, 0), self.get(5, PRED)?]))?;
        }
        self.write(result, ty, word)
    }

    pub fn shift(&self, op: Op) -> Result<()> {
        let ty = self.integer_ty()?;
        let op = if op == Op::Shr && ty.kind == Kind::Signed { Op::Sar } else { op };
        self.put(ty, nvidia::shifted(self.b, op, self.get(1, ty)?, self.get(2, U32)?))
    }

    /// Takes `.clamp` or `.wrap`, and gives what limits a count of bits in that way.
    pub fn count_limit(&self) -> Result<impl Fn(Value) -> Value> {
        let (b, wraps) = (self.b, self.choice(&[("clamp", false), ("wrap", true)])?);
        Ok(move |count| if wraps { b.and(count, 31) } else { b.umin(count, 32) })
    }

    pub fn funnel_shift(&self) -> Result<()> {
        let (b, ty, is_left) = (self.b, self.word_ty()?, self.choice(&[("l", true), ("r", false)])?);
        let [low, high, count] = self.sources(ty)?;
        let count = self.count_limit()?(count);
        let result =
            match b.as_constant(count).map(|count| if is_left { 32 - count as u32 } else { count as u32 }) {
                Some(right @ 1..32) => b.or(b.shr(low, right), b.shl(high, 32 - right)),
                _ if is_left => b.high(b.shl(b.pack(low, high), count)),
                _ => b.low(b.shr(b.pack(low, high), count)),
            };
        self.put(ty, result)
    }

    pub fn permute(&self) -> Result<()> {
        let ty = self.word_ty()?;
        let [low, high, selector] = self.sources(ty)?;
        self.put(ty, nvidia::permute(self.b, [low, high], selector, self.option(&PERMUTE_MODES)))
    }

    /// The type of an instruction that is defined for 32 and 64 bits.
    fn long_ty(&self) -> Result<Ty> {
        self.integer_ty().and_then(|ty| require_type(ty.bits >= 32).map(|()| ty))
    }

    pub fn count_ones(&self) -> Result<()> {
        let (b, words) = (self.b, self.b.split(self.get(1, self.long_ty()?)?));
        self.put(U32, words.into_iter().fold(b.word(0), |sum, word| b.add(sum, b.count_bits(word))))
    }

    pub fn count_leading_zeros(&self) -> Result<()> {
        let ty = self.long_ty()?;
        self.put(U32, self.b.sub(ty.bits - 1, self.b.highest_set(self.get(1, ty)?)))
    }

    pub fn find_leading(&self) -> Result<()> {
        let ty = self.long_ty()?;
        self.put(U32, nvidia::find_leading(self.b, ty.sign(), self.get(1, ty)?, self.has("shiftamt")))
    }

    /// The place of the `offset`th set bit from `base`, upward or downward.
    pub fn find_nth(&self) -> Result<()> {
        let (b, [mask, base, offset]) = (self.b, self.sources(self.word_ty()?)?);
        let is_down = b.slt(offset, 0);
        let above = b.and(mask, b.shl(b.select(b.eq(offset, 0), 1, -1), base));
        let ahead = b.select(is_down, b.and(b.reverse_bits(mask), b.shl(-1, b.not(base))), above);
        let skipped = b.sub(b.umax(b.smax(offset, b.sub(0, offset)), 1), 1);
        let has_more = |[bits, left]: [Value; 2]| b.and(b.ne(bits, 0), b.ne(left, 0));
        let [rest, _] = b.repeat_while([ahead, skipped], has_more, |[bits, left]| {
            [b.and(bits, b.sub(bits, 1)), b.sub(left, 1)]
        });
        let lowest = b.highest_bit(b.and(rest, b.sub(0, rest)));
        self.put(U32, b.select(b.and(is_down, b.ne(rest, 0)), b.sub(31, lowest), lowest))
    }

    pub fn reverse(&self) -> Result<()> {
        let (b, ty) = (self.b, self.long_ty()?);
        let words: Values =
            b.split(self.get(1, ty)?).into_iter().rev().map(|word| b.reverse_bits(word)).collect();
        self.put(ty, b.join(&words))
    }

    /// The first bit and the width, from operand `first` on.
    /// The GPU looks at their low bytes alone only for 32 bits.
    fn field_range(&self, ty: Ty, first: usize) -> Result<[Value; 2]> {
        let limited =
            |number| if ty.bits == 32 { self.b.and(number, 0xff) } else { self.b.umin(number, 0xff) };
        Ok([self.get(first, U32)?, self.get(first + 1, U32)?].map(limited))
    }

    pub fn extract_field(&self) -> Result<()> {
        let ty = self.long_ty()?;
        self.put(ty, nvidia::extract_field(self.b, ty.sign(), self.get(1, ty)?, self.field_range(ty, 2)?))
    }

    pub fn insert_field(&self) -> Result<()> {
        let ty = self.long_ty()?;
        self.put(
            ty,
            nvidia::insert_field(self.b, self.get(1, ty)?, self.get(2, ty)?, self.field_range(ty, 3)?),
        )
    }

    pub fn extend(&self) -> Result<()> {
        let ty = self.word_ty()?;
        let [word, width] = self.sources(ty)?;
        self.put(ty, nvidia::extend(self.b, ty.sign(), word, self.count_limit()?(width)))
    }

    pub fn bit_mask(&self) -> Result<()> {
        let ty = self.word_ty()?;
        let [first, width] = self.sources(ty)?.map(self.count_limit()?);
        self.put(ty, nvidia::bit_mask(self.b, first, width))
    }
}
