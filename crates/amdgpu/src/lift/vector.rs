//! What vector arithmetic has in common: its sources, its modifiers and its writes.

use super::arithmetic::*;
use super::{Lifter, refuse, unsupported};
use crate::decode::{M0, Operand, Place};
use crate::opcode::{Alu, Carry, Indexed, Opcode, Packed, Vector};
use anywarp_ir::*;

impl Lifter<'_, '_> {
    pub fn vector_alu(self, alu: Alu) -> Result<()> {
        let (sources, is_enabled) = self.vector_sources()?;
        self.write_enabled(&self.vector_result(alu, &sources)?, is_enabled);
        Ok(())
    }

    pub fn vector(self, vector: Vector) -> Result<()> {
        let (b, inst) = (self.b, self.inst);
        match vector {
            Vector::Lanes(lanes) => self.across_lanes(lanes)?,
            Vector::Indexed(indexed) => self.relative_move(indexed)?,
            Vector::SlidingSad(kind) => self.sliding_differences(kind)?,
            Vector::Swap => {
                let [result, source] = [inst.results[0], inst.sources[0]];
                let (first, second) = (self.source(result)?, self.source(source)?);
                self.write(second);
                self.write_words(source, &self.result_words(source, first));
            }
            Vector::Carry(kind) => {
                let (sources, is_enabled) = self.vector_sources()?;
                let (words, carry) = self.with_carry(kind, &sources)?;
                self.write_enabled(&words, is_enabled);
                self.write_mask(inst.results[1], b.and(b.and(self.r.exec(), is_enabled), carry));
            }
        }
        Ok(())
    }

    /// Both halves read before either writes.
    pub fn dual(self) -> Result<()> {
        let mut results = Vec::new();
        for inst in self.inst.parts() {
            let half = Lifter { inst, ..self };
            let Opcode::Alu(alu) = inst.opcode() else { return unsupported() };
            results.push((inst.results[0], half.vector_result(alu, &half.sources()?)?));
        }
        for (result, words) in results {
            self.write_words(result, &words);
        }
        Ok(())
    }

    /// The sources, and whether DPP leaves this lane switched on.
    pub fn vector_sources(self) -> Result<(Values, Value)> {
        let (first, is_enabled) = self.first_source();
        let mut sources = self.sources()?;
        sources[0] = self.interpret(self.inst.sources[0], first)?;
        Ok((sources, is_enabled))
    }

    fn vector_result(self, alu: Alu, sources: &[Value]) -> Result<Values> {
        let result = self.inst.results[0];
        let value = self.arithmetic(alu, sources)?;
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

    /// The result of an operation for the types of this instruction.
    pub fn arithmetic(self, alu: Alu, sources: &[Value]) -> Result<Value> {
        match alu {
            Alu::Logic(_) | Alu::Integer(_) if self.inst.flags.clamp => refuse("its clamp is not supported"),
            Alu::Logic(logic) => Ok(combine(self.b, logic, sources[0], sources[1])),
            Alu::Integer(integer) => Ok(self.integer(integer, sources)),
            Alu::Sum(sum) => Ok(self.sum(sum, sources)),
            Alu::Float(float) => self.float(float, sources),
            Alu::OrderStatistic(statistic) => self.order_statistic(statistic, sources),
            Alu::Convert(convert) => self.convert(convert, sources),
            Alu::Dot2 => self.float_dot(sources),
            Alu::PackedFmac => self.packed_accumulate(sources),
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
            if matches!(
                self.inst.opcode(),
                Opcode::Alu(Alu::Dot2) | Opcode::Packed(Packed::FloatDot | Packed::MatrixProduct)
            ) {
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
    fn with_carry(self, kind: Carry, sources: &[Value]) -> Result<(Values, Value)> {
        let b = self.b;
        let sign = self.inst.row.data.sign();
        let clamps = self.inst.flags.clamp;
        let (x, y, z) = (sources[0], sources[1], sources.get(2).copied().unwrap_or(b.boolean(false)));
        let ((result, carry), limit) = match kind {
            Carry::DivisionScale => {
                let (scaled, is_rescaled) = self.division_scale(x, y, z)?;
                return Ok((b.split(b.bits_of(self.with_output_modifiers(scaled)?)), is_rescaled));
            }
            Carry::MulAdd if clamps => return refuse("a clamped 64-bit sum is not supported"),
            Carry::MulAdd => {
                let product = wide_product(b, x, y, sign);
                let sum = b.add(product, z);
                let signs = b.and(b.xor(b.slt(product, 0), b.slt(z, 0)), sign == Signedness::Signed);
                // Compilers use this for 32-bit sums too, with anything in the high half.
                return Ok((
                    Values::from_slice(&[b.add(b.mul(x, y), b.low(z)), b.high(sum)]),
                    b.xor(b.ult(sum, z), signs),
                ));
            }
            Carry::Add => (add_with_carry(b, x, y, z), u32::MAX),
            Carry::Sub => (subtract_with_borrow(b, x, y, z), 0),
            Carry::SubReversed => (subtract_with_borrow(b, y, x, z), 0),
        };
        Ok((Values::from_slice(&[b.select(b.and(carry, clamps), limit, result)]), carry))
    }

    /// Beyond the wave's registers, a source is the first register and a result is dropped.
    fn relative_move(self, indexed: Indexed) -> Result<()> {
        let (b, r) = (self.b, self.r);
        let index = r.word(M0);
        let choices = |operand: Operand| match operand.place {
            Place::Vector(base) if self.inst.dpp.is_none() => {
                Ok((base..r.allocated).map(move |register| (register, b.eq(index, register - base))))
            }
            _ => refuse("only plain vector registers can be indexed"),
        };
        let value = match indexed {
            Indexed::Destination => self.source(self.inst.sources[0])?,
            Indexed::Source | Indexed::Both => choices(self.inst.sources[0])?
                .fold(r.vector(0), |found, (register, is_it)| b.select(is_it, r.vector(register), found)),
        };
        match indexed {
            Indexed::Source => self.write(value),
            Indexed::Destination | Indexed::Both => {
                choices(self.inst.results[0])?.for_each(|(register, is_it)| {
                    r.set_vector(register, b.select(is_it, value, r.vector(register)))
                })
            }
        }
        Ok(())
    }
}
