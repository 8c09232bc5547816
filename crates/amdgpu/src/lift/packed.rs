//! Pairs of 16-bit numbers, mixed precision and dot products.

use super::arithmetic::{saturate, widen};
use super::{Lifter, refuse};
use crate::decode::{Class, Data, Operand};
use crate::opcode::{Alu, Mixed, Packed};
use anywarp_ir::*;

const HALF: Data = Data { class: Class::Float, bits: 16, is_pair: false };

impl Lifter<'_, '_> {
    pub fn packed(self, packed: Packed) -> Result<()> {
        let (first, is_enabled) = self.first_source();
        let words = || {
            let mut words: Values = self.inst.sources.iter().map(|&source| self.bits(source)).collect();
            words[0] = first;
            words
        };
        let word = match packed {
            Packed::Halves(alu) => self.on_halves(alu, &words())?,
            Packed::Mixed(mixed) => self.mixed(mixed, &words())?,
            Packed::FloatDot => self.packed_dot(&words())?,
            Packed::IntegerDot => self.integer_dot(&words()),
            Packed::MatrixProduct => return self.matrix_product(),
        };
        self.write_enabled(&[word], is_enabled);
        Ok(())
    }

    fn on_halves(self, alu: Alu, words: &[Value]) -> Result<Value> {
        let half = |side| {
            let sources = self.inst.sources.iter().zip(words);
            let sources: Values =
                sources.map(|(&source, &word)| self.half_for(source, word, side)).collect::<Result<_>>()?;
            let result = self.with_output_modifiers(self.arithmetic(alu, &sources)?)?;
            Ok(self.encode(self.inst.row.data, result))
        };
        Ok(self.join_halves(half(0)?, half(1)?))
    }

    fn packed_dot(self, words: &[Value]) -> Result<Value> {
        let sources = &self.inst.sources;
        let factors = |index: usize| -> Result<Values> {
            (0..2).map(|side| self.half_for(sources[index], words[index], side)).collect()
        };
        let start = self.interpret(Operand { takes_high: [false; 2], ..sources[2] }, words[2])?;
        let sum = float_products(self.b, start, &factors(0)?, &factors(1)?);
        Ok(self.b.bits_of(self.with_output_modifiers(sum)?))
    }

    /// What a source gives the low (0) or the high (1) result.
    fn half_for(self, source: Operand, word: Value, side: usize) -> Result<Value> {
        let (value, negates) = (
            self.number(source.data, word, source.takes_high[side]),
            [source.negates, source.is_absolute][side],
        );
        if negates && !source.data.is_float() {
            refuse("it negates an integer")
        } else {
            Ok(self.with_sign(value, false, negates))
        }
    }

    /// Each source is an `f32`, or with its second selector a half.
    fn mixed(self, mixed: Mixed, words: &[Value]) -> Result<Value> {
        let (b, inst, mode) = (self.b, self.inst, self.mode.get());
        let source = |index: usize| {
            let (operand, [is_high, is_half]) = (inst.sources[index], inst.sources[index].takes_high);
            let word = if index == 0 && inst.dpp.is_some() || !is_half {
                words[index]
            } else {
                self.bits(Operand { data: HALF, ..operand })
            };
            let value = if is_half {
                b.resize(Type::F32, self.number(HALF, word, is_high))
            } else {
                b.bitcast(Type::F32, word)
            };
            self.with_sign(value, operand.is_absolute, operand.negates)
        };
        let sum = b.fma(mode.of(Type::F32)?, source(0), source(1), source(2));
        if mixed == Mixed::Word {
            return Ok(b.bits_of(self.with_output_modifiers(sum)?));
        }
        let half = self
            .with_output_modifiers(b.convert(Conversion { to: Type::F16, mode: mode.of(Type::F16)? }, sum))?;
        Ok(self.insert_half(self.bits(inst.results[0]), b.bits_of(half), mixed == Mixed::HighHalf))
    }

    /// The two numbers in each word.
    fn halves(self, data: Data, words: &[Value]) -> Values {
        words.iter().flat_map(|&word| [false, true].map(|is_high| self.number(data, word, is_high))).collect()
    }

    pub fn packed_accumulate(self, sources: &[Value]) -> Result<Value> {
        let (b, mode) = (self.b, self.mode.get().of(Type::F16)?);
        let halves = self.halves(HALF, &[sources[0], sources[1], self.bits(self.inst.results[0])]);
        let [low, high] =
            [0, 1].map(|side| b.bits_of(b.fma(mode, halves[side], halves[2 + side], halves[4 + side])));
        Ok(self.join_halves(low, high))
    }

    /// Without a third source it adds to its result.
    pub fn float_dot(self, sources: &[Value]) -> Result<Value> {
        let (b, result) = (self.b, self.inst.results[0]);
        let start = sources.get(2).copied().map_or_else(|| self.source(result), Ok)?;
        let [x, y] = [0, 1].map(|index| self.halves(self.inst.row.data, &sources[index..=index]));
        if result.data.class != Class::Bf16 {
            return Ok(b.resize(result.data.ty(), float_products(b, start, &x, &y)));
        }
        // A sum of `bf16` has no denormals, whatever the mode.
        let [x, y] =
            [x, y].map(|factors| factors.into_iter().map(|factor| b.flush(factor)).collect::<Values>());
        Ok(b.flush(float_products(b, b.flush(start), &x, &y)))
    }

    /// A factor is signed if the instruction sums signed numbers and its operand has the NEG bit.
    fn integer_dot(self, words: &[Value]) -> Value {
        let (b, inst, start) = (self.b, self.inst, words[2]);
        let bits = inst.row.data.bits;
        let sign = inst.row.result_data.sign();
        let [left, right] =
            [0, 1].map(|index| if inst.sources[index].negates { sign } else { Signedness::Unsigned });
        let dot = match bits {
            8 => b.dot(Signs { left, right }, words[0], words[1]),
            _ => b.sum_of_products([words[0], words[1]], bits, Signs { left, right }),
        };
        if inst.flags.clamp {
            saturate(b, b.add(widen(b, start, sign), widen(b, dot, sign)), 32, sign)
        } else {
            b.add(start, dot)
        }
    }
}

/// Summed in `f32` and in order. The guide does not say how the hardware rounds its partial sums.
fn float_products(b: &Builder, start: Value, x: &[Value], y: &[Value]) -> Value {
    let single = |x| b.resize(Type::F32, x);
    x.iter().zip(y).fold(single(start), |sum, (&x, &y)| b.fma(FloatMode::IEEE, single(x), single(y), sum))
}
