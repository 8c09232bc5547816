//! What vector arithmetic has in common: its sources, its modifiers and its writes.

use super::arithmetic::*;
use super::{Lifter, refuse};
use crate::decode::{M0, Operand, Place};
use anywarp_ir::*;

impl Lifter<'_, '_> {
    pub fn vector(self) -> Result<()> {
        let inst = self.inst;
        match inst.stem() {
            "nop" | "pipeflush" => Ok(()),
            "readlane" | "readfirstlane" | "writelane" | "permlane16" | "permlanex16" | "permlane64" => {
                self.across_lanes()
            }
            "movrels" | "movreld" | "movrelsd" => self.relative_move(),
            "qsad_pk" | "mqsad_pk" | "mqsad" => self.sliding_differences(),
            "swap" => {
                let [result, source] = [inst.results[0], inst.sources[0]];
                let (first, second) = (self.source(result)?, self.source(source)?);
                self.write(second);
                self.write_words(source, &self.result_words(source, first));
                Ok(())
            }
            _ => {
                let (sources, is_enabled) = self.vector_sources()?;
                let words = match inst.results[..] {
                    [_, carries] => {
                        let (words, carry) = self.with_carry(&sources)?;
                        self.write_enabled(&words, is_enabled);
                        self.write_mask(carries, self.b.and(self.b.and(self.r.exec(), is_enabled), carry));
                        return Ok(());
                    }
                    _ => self.vector_result(&sources)?,
                };
                self.write_enabled(&words, is_enabled);
                Ok(())
            }
        }
    }

    /// Both halves read before either writes.
    pub fn dual(self) -> Result<()> {
        let results = self.inst.parts().map(|inst| {
            let half = Lifter { inst, ..self };
            Ok((inst.results[0], half.vector_result(&half.sources()?)?))
        });
        results
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .for_each(|(result, words)| self.write_words(result, &words));
        Ok(())
    }

    /// The sources, and whether DPP leaves this lane switched on.
    pub fn vector_sources(self) -> Result<(Values, Value)> {
        let (first, is_enabled) = self.first_source();
        let mut sources = self.sources()?;
        sources[0] = self.interpret(self.inst.sources[0], first)?;
        Ok((sources, is_enabled))
    }

    fn vector_result(self, sources: &[Value]) -> Result<Values> {
        let (result, value) = (self.inst.results[0], self.arithmetic(self.inst.stem(), sources)?);
        if result.takes_high[0] && !result.data.is_half() {
            return refuse("it selects a half of a result that is not 16 bits wide");
        }
        Ok(self.result_words(result, self.with_output_modifiers(value)?))
    }

    pub fn write_enabled(self, words: &[Value], is_enabled: Value) {
        let result = self.inst.results[0];
        let kept =
            words.iter().zip(self.words(result)).map(|(&new, old)| self.b.select(is_enabled, new, old));
        self.write_words(result, &kept.collect::<Values>());
    }

    /// The result of the instruction that `stem` names, for the types of this one.
    pub fn arithmetic(self, stem: &str, sources: &[Value]) -> Result<Value> {
        let first = self.inst.sources[0].data;
        match stem {
            _ if stem.starts_with("cvt") || matches!(stem, "pack" | "sat_pk") => self.convert(stem, sources),
            _ if stem.starts_with("dot2") => self.float_dot(sources),
            "pk_fmac" => self.packed_accumulate(sources),
            _ if stem.contains("min") || stem.contains("max") || stem == "med3" => {
                self.order_statistic(stem, sources)
            }
            _ if first.is_float() => self.float(stem, sources),
            _ => self.integer(stem, sources),
        }
    }

    /// An integer's clamp is part of its own arithmetic.
    pub fn with_output_modifiers(self, mut value: Value) -> Result<Value> {
        let (b, flags, ty) = (self.b, self.inst.flags, self.b.type_of(value));
        if !ty.is_float() {
            let is_of_floats = self.inst.results[0].data.is_float() && flags.clamp;
            return if flags.scale != 0 || is_of_floats {
                refuse("its output modifier is not supported for this type")
            } else {
                Ok(value)
            };
        }
        if flags.scale != 0 {
            let mode = self.mode.get().of(ty)?;
            if self.mode.get().is_ieee() || mode.denormals == Denormals::Keep {
                return refuse("a result is only scaled outside IEEE mode, and with denormals flushed");
            }
            // The sum turns -0 into +0.
            value = b.fma(mode, value, [2.0, 4.0, 0.5][flags.scale as usize - 1], 0.0);
        }
        if flags.clamp {
            if self.inst.stem().starts_with("dot") || self.inst.stem().starts_with("wmma") {
                return refuse("LLVM and the guide disagree on whether a product of floats is clamped");
            }
            let clamped = b.saturate(self.mode.get().of(ty)?.denormals, value);
            value = if self.mode.get().clamps_nan() {
                clamped
            } else {
                b.select(b.is_nan(value), value, clamped)
            };
        }
        Ok(value)
    }

    /// An instruction whose second result is a mask.
    fn with_carry(self, sources: &[Value]) -> Result<(Values, Value)> {
        let (b, stem, sign, clamps) =
            (self.b, self.inst.stem(), self.inst.row.data.sign(), self.inst.flags.clamp);
        let (x, y, z) = (sources[0], sources[1], sources.get(2).copied().unwrap_or(b.boolean(false)));
        let ((result, carry), limit) = match stem.trim_end_matches("_ci") {
            "div_scale" => {
                let (scaled, is_rescaled) = self.division_scale(x, y, z)?;
                return Ok((b.split(b.bits_of(self.with_output_modifiers(scaled)?)), is_rescaled));
            }
            "mad" if clamps => return refuse("a clamped 64-bit sum is not supported"),
            "mad" => {
                let product = wide_product(b, x, y, sign);
                let sum = b.add(product, z);
                let signs = b.and(b.xor(b.slt(product, 0), b.slt(z, 0)), sign == Signedness::Signed);
                // Compilers use this for 32-bit sums too, with anything in the high half.
                return Ok((
                    Values::from_slice(&[b.add(b.mul(x, y), b.low(z)), b.high(sum)]),
                    b.xor(b.ult(sum, z), signs),
                ));
            }
            "add_co" => (add_with_carry(b, x, y, z), u32::MAX),
            "sub_co" => (subtract_with_borrow(b, x, y, z), 0),
            _ => (subtract_with_borrow(b, y, x, z), 0),
        };
        Ok((Values::from_slice(&[b.select(b.and(carry, clamps), limit, result)]), carry))
    }

    /// Beyond the wave's registers, a source is the first register and a result is dropped.
    fn relative_move(self) -> Result<()> {
        let (b, r, stem, index) = (self.b, self.r, self.inst.stem(), self.r.word(M0));
        let choices = |operand: Operand| match operand.place {
            Place::Vector(base) if self.inst.dpp.is_none() => {
                Ok((base..r.allocated).map(move |register| (register, b.eq(index, register - base))))
            }
            _ => refuse("only plain vector registers can be indexed"),
        };
        let value = match stem {
            "movreld" => self.source(self.inst.sources[0])?,
            _ => choices(self.inst.sources[0])?
                .fold(r.vector(0), |found, (register, is_it)| b.select(is_it, r.vector(register), found)),
        };
        match stem {
            "movrels" if self.inst.dpp.is_none() => self.write(value),
            _ => choices(self.inst.results[0])?.for_each(|(register, is_it)| {
                r.set_vector(register, b.select(is_it, value, r.vector(register)))
            }),
        }
        Ok(())
    }
}
