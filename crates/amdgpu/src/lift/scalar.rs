//! The scalar unit's arithmetic, on numbers and on masks.

use super::arithmetic::*;
use super::{Lifter, refuse, unsupported};
use crate::decode::{Class, Data, EXEC, M0, NULL, Operand, Place, VCC};
use anywarp_ir::*;

impl Lifter<'_, '_> {
    pub fn scalar(self) -> Result<()> {
        let (b, inst, stem) = (self.b, self.inst, self.inst.stem());
        let is_nullified = inst.results.first().is_some_and(|result| result.place == Place::Scalar(NULL));
        match stem {
            // It does not even set SCC.
            _ if is_nullified && !stem.ends_with("exec") => {}
            "getpc" => self.write(b.add(self.context.base, self.address + inst.bytes)),
            "getreg" | "setreg" | "setreg_imm32" | "sendmsg_rtn" => self.hardware_register()?,
            "waitcnt_vscnt" => self.release(),
            "waitcnt_vmcnt" | "waitcnt_expcnt" | "waitcnt_lgkmcnt" | "version" => {}
            "movrels" | "movreld" => self.scalar_relative_move()?,
            "mov" => self.bitwise(&inst.sources, |x| x[0]),
            "cmov" => {
                self.bitwise(&[inst.sources[0], inst.results[0]], |x| b.select(self.r.scc(), x[0], x[1]))
            }
            "cselect" => self.bitwise(&inst.sources, |x| b.select(self.r.scc(), x[0], x[1])),
            "not" => self.logic(inst.results[0], &inst.sources, |x| b.not(x[0])),
            _ if let Some(combine) = logic(stem) => {
                self.logic(inst.results[0], &inst.sources, |x| combine(b, x[0], x[1]))
            }
            _ if let Some((name, ending @ ("saveexec" | "wrexec"))) = stem.rsplit_once('_') => {
                self.change_exec(logic(name).map_or_else(unsupported, Ok)?, ending == "saveexec")
            }
            _ if stem.contains("cmp") => self.r.set_scc(self.scalar_compare()?),
            _ if inst.results.is_empty() => return unsupported(),
            _ if inst.operands().any(|operand| operand.data.is_float()) => {
                self.write(self.arithmetic(stem, &self.sources()?)?)
            }
            _ => {
                let (result, scc) = self.scalar_integer(&self.sources()?)?;
                self.write(result);
                scc.into_iter().for_each(|scc| self.r.set_scc(scc));
            }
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
    fn change_exec(self, combine: Logic, saves: bool) {
        let (result, source) = (self.inst.results[0], self.inst.sources[0]);
        let exec = [Operand::new(Place::Scalar(EXEC), result.data)];
        let old = self.combined(&exec, |x| x[0]);
        self.logic(exec[0], &[exec[0], source], |x| combine(self.b, x[1], x[0]));
        self.write_both(result, &if saves { old } else { self.combined(&exec, |x| x[0]) });
    }

    /// Beyond the last register, a source is the first register and a result is dropped.
    fn scalar_relative_move(self) -> Result<()> {
        let (b, r, (result, source)) = (self.b, self.r, (self.inst.results[0], self.inst.sources[0]));
        let (reads, index) = (self.inst.stem() == "movrels", r.word(M0));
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
    fn scalar_integer(self, sources: &[Value]) -> Result<(Value, Option<Value>)> {
        let (b, data, stem) = (self.b, self.inst.row.data, self.inst.stem());
        let (x, y, sign) = (sources[0], sources[sources.len() - 1], data.sign());
        let (old, no) = (|| self.bits(self.inst.results[0]), b.boolean(false));
        let tested = |result| (result, Some(b.ne(result, 0)));
        let flagged = |(result, scc)| (result, Some(scc));
        let signed_sum = |x, y| {
            let sum = b.add(x, y);
            (sum, Some(b.slt(b.and(b.xor(sum, x), b.xor(sum, y)), 0)))
        };
        let magnitude = |x| b.smax(x, b.sub(0, x));
        let half = |word, letter: u8| b.shr(word, if letter == b'h' { 16 } else { 0 });
        Ok(match stem {
            "add" if data.class == Class::Signed => signed_sum(x, y),
            "addk" => signed_sum(old(), x),
            "sub" if data.class == Class::Signed => {
                (b.sub(x, y), Some(b.slt(b.and(b.xor(x, y), b.xor(b.sub(x, y), x)), 0)))
            }
            "add" => flagged(add_with_carry(b, x, y, no)),
            "addc" => flagged(add_with_carry(b, x, y, self.r.scc())),
            "sub" => flagged(subtract_with_borrow(b, x, y, no)),
            "subb" => flagged(subtract_with_borrow(b, x, y, self.r.scc())),
            "lshl1_add" | "lshl2_add" | "lshl3_add" | "lshl4_add" => {
                let count = u32::from(stem.as_bytes()[4] - b'0');
                let shifted = b.shl(x, count);
                (b.add(shifted, y), Some(b.or(b.ne(b.shr(x, 32 - count), 0), b.carry(shifted, y))))
            }
            "abs" => tested(magnitude(x)),
            "absdiff" => tested(magnitude(b.sub(x, y))),
            "min" => (self.extreme(data, false, x, y)?, Some(less(b, x, y, sign))),
            "max" => (self.extreme(data, true, x, y)?, Some(b.not(less(b, x, y, sign)))),
            "lshl" => tested(b.shl(x, y)),
            "lshr" => tested(b.shr(x, y)),
            "ashr" => tested(b.sar(x, y)),
            "bfe" => tested(extract(b, x, y, b.field(y, 16, 7, Signedness::Unsigned), sign)),
            "bcnt0" => tested(count_bits(b, b.not(x))),
            "bcnt1" => tested(count_bits(b, x)),
            "wqm" => tested(b.mul(any_in_quads(b, x), 15)),
            "quadmask" => tested(move_bits(b, any_in_quads(b, x), data.bits / 4, 4, 1)),
            "bitreplicate" => (b.mul(move_bits(b, b.zero_extend(x), 32, 1, 2), 3), None),
            "mul" => (b.mul(x, y), None),
            "mulk" => (b.mul(old(), x), None),
            "mul_hi" => (b.high(wide_product(b, x, y, sign)), None),
            "movk" | "sext" => (x, None),
            "cmovk" => (b.select(self.r.scc(), x, old()), None),
            "bfm" => (b.shl(low_bits(b, data.ty(), x), y), None),
            "brev" => (reverse_bits(b, x), None),
            "clz" | "ctz" | "cls" => (find_bit(b, stem, x), None),
            "bitset0" => (b.and(old(), b.not(b.shl(b.constant(data.ty(), 1), x))), None),
            "bitset1" => (b.or(old(), b.shl(b.constant(data.ty(), 1), x)), None),
            _ if let Some(&[low, high]) = stem.strip_prefix("pack_").map(str::as_bytes) => {
                (self.join_halves(half(x, low), half(y, high)), None)
            }
            _ => return unsupported(),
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
