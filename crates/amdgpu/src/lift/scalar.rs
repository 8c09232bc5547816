//! The scalar unit's arithmetic, on numbers and on masks.

use super::arithmetic::*;
use super::{Lifter, refuse};
use crate::decode::{Class, Data, EXEC, M0, Operand, Place, VCC};
use crate::opcode::{Alu, Logic, Scalar, ScalarInteger, ScalarMove};
use anywarp_ir::*;

impl Lifter<'_, '_> {
    pub fn scalar(self, scalar: Scalar) -> Result<()> {
        let (b, inst) = (self.b, self.inst);
        match scalar {
            Scalar::Move(kind) => self.scalar_move(kind)?,
            Scalar::Not => self.logic(inst.results[0], &inst.sources, |x| b.not(x[0])),
            Scalar::Logic(logic) => {
                self.logic(inst.results[0], &inst.sources, |x| combine(b, logic, x[0], x[1]))
            }
            Scalar::SaveExec(logic) => self.change_exec(logic, true),
            Scalar::WriteExec(logic) => self.change_exec(logic, false),
            Scalar::Integer(integer) => {
                let (result, scc) = self.scalar_integer(integer, &self.sources()?)?;
                self.write(result);
                if let Some(scc) = scc {
                    self.r.set_scc(scc);
                }
            }
        }
        Ok(())
    }

    pub fn scalar_float(self, alu: Alu) -> Result<()> {
        self.write(self.arithmetic(alu, &self.sources()?)?);
        Ok(())
    }

    fn scalar_move(self, kind: ScalarMove) -> Result<()> {
        let (b, inst) = (self.b, self.inst);
        let by_scc = |x: &[Value]| b.select(self.r.scc(), x[0], x[1]);
        match kind {
            ScalarMove::Move => self.bitwise(&inst.sources, |x| x[0]),
            ScalarMove::MoveIf => self.bitwise(&[inst.sources[0], inst.results[0]], by_scc),
            ScalarMove::Select => self.bitwise(&inst.sources, by_scc),
            ScalarMove::GetPc => self.write(b.add(self.context.base, self.address + inst.bytes)),
            ScalarMove::FromIndexed => self.scalar_relative_move(true)?,
            ScalarMove::ToIndexed => self.scalar_relative_move(false)?,
        }
        Ok(())
    }

    /// With a signed or unsigned immediate as its type says.
    pub fn sources(self) -> Result<Values> {
        let read = |&operand: &Operand| match operand.place {
            Place::Immediate(_) => {
                Ok(self.number(Data { bits: 16, ..self.inst.row.data }, self.bits(operand), false))
            }
            _ => self.source(operand),
        };
        self.inst.sources.iter().map(read).collect()
    }

    fn is_mask_wide(self) -> bool {
        self.inst.row.data.bits == self.r.wave_size
    }

    /// Applies `combine` to the sources' words, and to this lane's bit of them if they may be masks.
    fn combined(self, sources: &[Operand], combine: impl Fn(&[Value]) -> Value) -> (Values, Option<Value>) {
        let all: Vec<Values> = sources.iter().map(|&source| self.words(source)).collect();
        let words =
            (0..all[0].len()).map(|index| combine(&all.iter().map(|words| words[index]).collect::<Values>()));
        (
            words.collect(),
            self.is_mask_wide()
                .then(|| combine(&sources.iter().map(|&source| self.own_bit(source)).collect::<Values>())),
        )
    }

    fn write_both(self, result: Operand, (words, bit): &(Values, Option<Value>)) {
        self.write_words(result, words);
        if let (Place::Scalar(first), Some(bit)) = (result.place, bit) {
            self.r.set_bit(first, *bit);
        }
    }

    fn bitwise(self, sources: &[Operand], combine: impl Fn(&[Value]) -> Value) {
        self.write_both(self.inst.results[0], &self.combined(sources, combine));
    }

    /// Also sets SCC if any bit of the result is.
    fn logic(self, result: Operand, sources: &[Operand], combine: impl Fn(&[Value]) -> Value) {
        let (b, both) = (self.b, self.combined(sources, combine));
        let is_of_lanes =
            sources.iter().chain([&result]).any(|operand| matches!(operand.place, Place::Scalar(EXEC)));
        match both.1.filter(|_| is_of_lanes) {
            Some(bit) => {
                self.write_mask(result, bit);
                self.r.set_scc(self.r.any(bit));
            }
            None => {
                self.write_both(result, &both);
                self.r.set_scc(b.ne(b.join(&both.0), 0));
            }
        }
    }

    /// The result is the old EXEC if it `saves`, and otherwise the new one.
    fn change_exec(self, logic: Logic, saves: bool) {
        let (result, source) = (self.inst.results[0], self.inst.sources[0]);
        let exec = [Operand::new(Place::Scalar(EXEC), result.data)];
        let old = self.combined(&exec, |x| x[0]);
        self.logic(exec[0], &[exec[0], source], |x| combine(self.b, logic, x[1], x[0]));
        self.write_both(result, &if saves { old } else { self.combined(&exec, |x| x[0]) });
    }

    /// Beyond the last register, a source is the first register and a result is dropped.
    fn scalar_relative_move(self, reads: bool) -> Result<()> {
        let (b, r, (result, source)) = (self.b, self.r, (self.inst.results[0], self.inst.sources[0]));
        let index = r.word(M0);
        let Place::Scalar(base @ ..VCC) = (if reads { source } else { result }).place else {
            return refuse("only the general registers can be indexed");
        };
        let mut values = self.words(source);
        for (value, part) in values.iter_mut().zip(0..) {
            let choices = (base + part..VCC).map(|register| (register, b.eq(index, register - base - part)));
            if reads {
                *value = choices
                    .fold(r.word(part), |found, (register, is_it)| b.select(is_it, r.word(register), found));
            } else {
                choices.for_each(|(register, is_it)| r.set_word_if(is_it, register, *value));
            }
        }
        if reads {
            self.write_words(result, &values);
        }
        Ok(())
    }

    /// The result, and SCC if the instruction sets it.
    fn scalar_integer(self, integer: ScalarInteger, sources: &[Value]) -> Result<(Value, Option<Value>)> {
        use ScalarInteger::*;
        let (b, data) = (self.b, self.inst.row.data);
        let (x, y, sign) = (sources[0], sources[sources.len() - 1], data.sign());
        let (old, no) = (|| self.bits(self.inst.results[0]), b.boolean(false));
        let tested = |result| (result, Some(b.ne(result, 0)));
        let flagged = |(result, scc)| (result, Some(scc));
        let signed_sum = |x, y| {
            let sum = b.add(x, y);
            (sum, Some(b.slt(b.and(b.xor(sum, x), b.xor(sum, y)), 0)))
        };
        let magnitude = |x| b.smax(x, b.sub(0, x));
        let shift_add = |count: u32| {
            let shifted = b.shl(x, count);
            let overflows = b.ne(b.shr(x, 32 - count), 0);
            (b.add(shifted, y), Some(b.or(overflows, b.carry(shifted, y))))
        };
        let pack = |low_shift: u32, high_shift: u32| {
            (self.join_halves(b.shr(x, low_shift), b.shr(y, high_shift)), None)
        };
        Ok(match integer {
            Add if data.class == Class::Signed => signed_sum(x, y),
            AddImmediate => signed_sum(old(), x),
            Sub if data.class == Class::Signed => {
                (b.sub(x, y), Some(b.slt(b.and(b.xor(x, y), b.xor(b.sub(x, y), x)), 0)))
            }
            Add => flagged(add_with_carry(b, x, y, no)),
            AddWithCarry => flagged(add_with_carry(b, x, y, self.r.scc())),
            Sub => flagged(subtract_with_borrow(b, x, y, no)),
            SubWithBorrow => flagged(subtract_with_borrow(b, x, y, self.r.scc())),
            Shift1Add => shift_add(1),
            Shift2Add => shift_add(2),
            Shift3Add => shift_add(3),
            Shift4Add => shift_add(4),
            Abs => tested(magnitude(x)),
            AbsDifference => tested(magnitude(b.sub(x, y))),
            Min => (self.extreme(data, false, x, y)?, Some(less(b, x, y, sign))),
            Max => (self.extreme(data, true, x, y)?, Some(b.not(less(b, x, y, sign)))),
            ShiftLeft => tested(b.shl(x, y)),
            ShiftRight => tested(b.shr(x, y)),
            ShiftRightSigned => tested(b.sar(x, y)),
            ExtractField => tested(extract(b, x, y, b.field(y, 16, 7, Signedness::Unsigned), sign)),
            CountZeros => tested(count_bits(b, b.not(x))),
            CountOnes => tested(count_bits(b, x)),
            WholeQuads => tested(b.mul(any_in_quads(b, x), 15)),
            QuadMask => tested(move_bits(b, any_in_quads(b, x), data.bits / 4, 4, 1)),
            ReplicateBits => (b.mul(move_bits(b, b.zero_extend(x), 32, 1, 2), 3), None),
            Mul => (b.mul(x, y), None),
            MulImmediate => (b.mul(old(), x), None),
            MulHigh => (b.high(wide_product(b, x, y, sign)), None),
            Extend => (x, None),
            MoveImmediateIf => (b.select(self.r.scc(), x, old()), None),
            FieldMask => (b.shl(low_bits(b, data.ty(), x), y), None),
            ReverseBits => (reverse_bits(b, x), None),
            LeadingZeros => (leading_zeros(b, x), None),
            TrailingZeros => (trailing_zeros(b, x), None),
            LeadingSigns => (leading_signs(b, x), None),
            ClearBit => (b.and(old(), b.not(b.shl(b.constant(data.ty(), 1), x))), None),
            SetBit => (b.or(old(), b.shl(b.constant(data.ty(), 1), x)), None),
            PackLowLow => pack(0, 0),
            PackLowHigh => pack(0, 16),
            PackHighLow => pack(16, 0),
            PackHighHigh => pack(16, 16),
        })
    }
}

/// The lowest bit of each four is set if any of them is.
fn any_in_quads(b: &Builder, value: Value) -> Value {
    let pairs = b.or(value, b.shr(value, 2));
    b.and(b.or(pairs, b.shr(pairs, 1)), 0x1111_1111_1111_1111u64)
}

/// Takes `count` bits that are `from` apart, and puts them `to` apart.
fn move_bits(b: &Builder, value: Value, count: u32, from: u32, to: u32) -> Value {
    (0..count).fold(b.and(value, 0), |moved, index| {
        b.or(moved, b.shl(b.and(b.shr(value, index * from), 1), index * to))
    })
}
