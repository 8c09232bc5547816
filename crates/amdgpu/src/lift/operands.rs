//! Reading sources and writing results.

use super::{Lifter, refuse};
use crate::convention::aperture;
use crate::decode::{Class, Data, INLINE_FLOATS, NULL, Operand, Place};
use crate::opcode::{Alu, Integer, Opcode};
use anywarp_ir::*;

impl Lifter<'_, '_> {
    /// The registers of an operand, or what stands in for them.
    pub fn words(self, operand: Operand) -> Values {
        let (b, data, count) = (self.b, operand.data, operand.data.registers());
        let bits = match operand.place {
            Place::Scalar(NULL) | Place::Off => 0,
            Place::Scalar(first) => {
                return (first..first + count).map(|register| self.r.word(register)).collect();
            }
            Place::Vector(first) => {
                return (first..first + count).map(|register| self.r.vector(register)).collect();
            }
            Place::Scc => {
                return (0..count)
                    .map(|index| if index == 0 { b.bit(self.r.scc()) } else { b.word(0) })
                    .collect();
            }
            Place::Integer(number) => i64::from(number) as u64,
            Place::Float(index) => {
                let ty = [Type::F32, Type::F64][usize::from(count == 2)];
                let bits =
                    if data.ty() == Type::F16 { Type::F16 } else { ty }.float_bits(INLINE_FLOATS[index]);
                if data.class == Class::Bf16 { bits >> 16 } else { bits }
            }
            Place::Literal(bits) if data.ty() == Type::F64 => u64::from(bits) << 32,
            Place::Literal(bits) if data.class == Class::Signed => Type::I32.signed(bits.into()) as u64,
            Place::Literal(bits) | Place::Immediate(bits) => bits.into(),
            Place::Aperture { is_private, is_limit } => {
                u64::from(aperture(is_private)) << 32 | if is_limit { u32::MAX.into() } else { 0 }
            }
        };
        // A constant fills each register of a matrix.
        (0..count)
            .map(|index| b.word((if count == 2 { bits >> (32 * index) } else { bits }) as u32))
            .collect()
    }

    /// An operand of one or two registers, as an `i32` or `i64`.
    pub fn bits(self, operand: Operand) -> Value {
        self.b.join(&self.words(operand))
    }

    /// This lane's bit of an operand that is as wide as the wave.
    pub fn own_bit(self, operand: Operand) -> Value {
        match operand.place {
            Place::Scalar(first) => self.r.bit(first),
            _ => self.r.own_bit(self.bits(operand)),
        }
    }

    /// One number of type `data` in `bits`. A small integer is extended to a word.
    pub fn number(self, data: Data, bits: Value, is_high: bool) -> Value {
        let (b, first) = (self.b, if is_high { 16 } else { 0 });
        match data.class {
            Class::Float => b.bitcast(data.ty(), b.shr(bits, first)),
            Class::Bf16 => b.bitcast(Type::F32, b.shl(b.shr(bits, first), 16)),
            _ if data.bits < 32 => b.field(bits, first, data.bits, data.sign()),
            _ => bits,
        }
    }

    pub fn with_sign(self, value: Value, is_absolute: bool, negates: bool) -> Value {
        let value = if is_absolute { self.b.fabs(value) } else { value };
        if negates { self.b.fneg(value) } else { value }
    }

    /// A source as its type and modifiers make it, from its bits. A pair stays a word.
    pub fn interpret(self, operand: Operand, bits: Value) -> Result<Value> {
        let (b, data, Operand { negates, is_absolute, takes_high: [is_high, _], .. }) =
            (self.b, operand.data, operand);
        if is_high && !data.is_half() {
            return refuse("it selects a half of an operand that is not 16 bits wide");
        }
        if data.is_float() && !data.is_pair {
            return Ok(self.with_sign(self.number(data, bits, is_high), is_absolute, negates));
        }
        let value = if data.is_pair { bits } else { self.number(data, bits, is_high) };
        let sign = match data {
            _ if !negates && !is_absolute => return Ok(value),
            Data { is_pair: true, class: Class::Float | Class::Bf16, .. } => 0x8000_8000u32,
            // A selection is also how floats are chosen.
            _ if self.inst.opcode() == Opcode::Alu(Alu::Integer(Integer::Select)) => 1 << (data.bits - 1),
            _ => return refuse("it negates an integer"),
        };
        Ok(b.xor(b.and(value, if is_absolute { !sign } else { u32::MAX }), if negates { sign } else { 0 }))
    }

    pub fn source(self, operand: Operand) -> Result<Value> {
        match operand.data.class {
            Class::Mask => Ok(self.r.where_active(self.own_bit(operand))),
            _ => self.interpret(operand, self.bits(operand)),
        }
    }

    /// A number's bits as `data` has them.
    pub fn encode(self, data: Data, value: Value) -> Value {
        let b = self.b;
        let bits = if b.type_of(value).is_float() { b.bits_of(value) } else { value };
        if data.class != Class::Bf16 {
            return bits;
        }
        let rounded = b.add(b.add(bits, b.and(b.shr(bits, 16), 1)), 0x7fff);
        b.shr(b.select(b.is_nan(value), b.or(bits, 1u32 << 22), rounded), 16)
    }

    pub fn join_halves(self, low: Value, high: Value) -> Value {
        self.b.or(self.b.and(low, 0xffff), self.b.shl(high, 16))
    }

    pub fn insert_half(self, word: Value, half: Value, is_high: bool) -> Value {
        let b = self.b;
        if is_high {
            self.join_halves(word, half)
        } else {
            b.or(b.and(word, 0xffff_0000u32), b.and(half, 0xffff))
        }
    }

    /// The words that a register holds once `value` is written to it. The other half of a vector register is kept.
    pub fn result_words(self, operand: Operand, value: Value) -> Values {
        let bits = self.encode(operand.data, value);
        match operand.place {
            Place::Vector(_) if operand.data.is_half() => {
                Values::from_slice(&[self.insert_half(self.bits(operand), bits, operand.takes_high[0])])
            }
            _ => self.b.split(bits),
        }
    }

    pub fn write_words(self, operand: Operand, words: &[Value]) {
        for (index, &word) in (0..).zip(words) {
            match operand.place {
                Place::Scalar(first) if first != NULL => self.r.set_word(first + index, word),
                Place::Vector(first) => self.r.set_vector(first + index, word),
                _ => {}
            }
        }
    }

    /// Writes the instruction's first result.
    pub fn write(self, value: Value) {
        let result = self.inst.results[0];
        self.write_words(result, &self.result_words(result, value));
    }

    pub fn write_mask(self, operand: Operand, bit: Value) {
        if let Place::Scalar(first) = operand.place {
            self.r.set_mask(first, bit);
        }
    }
}
