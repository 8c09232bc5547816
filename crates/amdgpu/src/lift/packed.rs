//! Pairs of 16-bit numbers, mixed precision and dot products.

use super::arithmetic::{saturate, widen};
use super::{Lifter, refuse};
use crate::decode::{Class, Data, Operand};
use anywarp_ir::*;

const HALF: Data = Data { class: Class::Float, bits: 16, is_pair: false };

impl Lifter<'_, '_> {
    pub fn packed(self) -> Result<()> {
        let (inst, stem) = (self.inst, self.inst.stem());
        if stem.starts_with("wmma") {
            return self.matrix_product();
        }
        let (first, is_enabled) = self.first_source();
        let mut words: Values = inst.sources.iter().map(|&source| self.bits(source)).collect();
        words[0] = first;
        let word = match stem {
            _ if let Some(stem) = stem.strip_prefix("pk_") => {
                let half = |side| {
                    let sources = inst
                        .sources
                        .iter()
                        .zip(&words)
                        .map(|(&source, &word)| self.half_for(source, word, side));
                    let result = self.with_output_modifiers(
                        self.arithmetic(stem, &sources.collect::<Result<Values>>()?)?,
                    )?;
                    Ok(self.encode(inst.row.data, result))
                };
                self.join_halves(half(0)?, half(1)?)
            }
            "dot2" => {
                let factors = |index: usize| {
                    [0, 1]
                        .map(|side| self.half_for(inst.sources[index], words[index], side))
                        .into_iter()
                        .collect::<Result<Values>>()
                };
                let start =
                    self.interpret(Operand { takes_high: [false; 2], ..inst.sources[2] }, words[2])?;
                self.b.bits_of(self.with_output_modifiers(float_products(
                    self.b,
                    start,
                    &factors(0)?,
                    &factors(1)?,
                ))?)
            }
            "dot4" | "dot8" => self.integer_dot(words[2], &words[..1], &words[1..2]),
            _ => self.mixed(&words)?,
        };
        self.write_enabled(&[word], is_enabled);
        Ok(())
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
    fn mixed(self, words: &[Value]) -> Result<Value> {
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
        if inst.stem() == "fma_mix" {
            return Ok(b.bits_of(self.with_output_modifiers(sum)?));
        }
        let half = self
            .with_output_modifiers(b.convert(Conversion { to: Type::F16, mode: mode.of(Type::F16)? }, sum))?;
        Ok(self.insert_half(self.bits(inst.results[0]), b.bits_of(half), inst.stem() == "fma_mixhi"))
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
        if result.data.class != Class::Brain {
            return Ok(b.resize(result.data.ty(), float_products(b, start, &x, &y)));
        }
        // A sum of `bf16` has no denormals, whatever the mode.
        let [x, y] =
            [x, y].map(|factors| factors.into_iter().map(|factor| b.flush(factor)).collect::<Values>());
        Ok(b.flush(float_products(b, b.flush(start), &x, &y)))
    }

    /// A factor is signed if the instruction sums signed numbers and its operand has the NEG bit.
    fn integer_dot(self, start: Value, x: &[Value], y: &[Value]) -> Value {
        let (b, inst, bits) = (self.b, self.inst, self.inst.row.data.bits);
        let sign = if inst.row.name.contains("_i32_") { Signedness::Signed } else { Signedness::Unsigned };
        let fields = |words: &[Value], operand: Operand| -> Vec<Value> {
            let sign = if operand.negates { sign } else { Signedness::Unsigned };
            words
                .iter()
                .flat_map(|&word| {
                    (0..32).step_by(bits as usize).map(move |first| b.field(word, first, bits, sign))
                })
                .collect()
        };
        let pairs = fields(x, inst.sources[0]).into_iter().zip(fields(y, inst.sources[1]));
        let dot = pairs.fold(b.word(0), |sum, (x, y)| b.add(sum, b.mul(x, y)));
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
