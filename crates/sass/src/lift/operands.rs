//! Reading and writing an instruction's operands, which are named by their index in its table row.

use super::Lifter;
use crate::decode::modifier::WRITES_FLAGS;
use crate::decode::{File, Kind, Operand, Register};
use anywarp_ir::*;
use smallvec::smallvec;

impl Register {
    pub fn ty(self) -> Type {
        if matches!(self.file, File::Predicate | File::UniformPredicate | File::Flag) {
            Type::Bool
        } else {
            Type::I32
        }
    }

    /// This register and the following ones, `count` in all. The sink stands for any number of itself.
    fn run(self, count: usize) -> Result<impl Iterator<Item = Register>> {
        if !self.is_sink() && usize::from(self.index) + count > usize::from(self.file.sink()) {
            return Err(Error::malformed(format!("{count} registers from {self} run past the last one")));
        }
        Ok((0..count as u8)
            .map(move |step| Register { index: self.index + if self.is_sink() { 0 } else { step }, ..self }))
    }
}

impl Lifter<'_, '_> {
    pub fn operand(&self, index: usize) -> Operand {
        self.inst.operands[index]
    }

    pub fn read_registers(&self, first: Register, count: usize) -> Result<Values> {
        let ty = first.ty();
        let read = |register: Register| {
            if register.is_sink() {
                self.b.constant(ty, (ty == Type::Bool).into())
            } else {
                self.b.get(self.kernel.variable(register))
            }
        };
        Ok(first.run(count)?.map(read).collect())
    }

    /// The operand's bits, before its modifiers.
    fn read(&self, operand: Operand, count: usize) -> Result<Values> {
        match (operand.kind, count) {
            (Kind::Register(register), _) => self.read_registers(register, count),
            (Kind::Absent, _) => Ok(smallvec![self.b.word(0); count]),
            (Kind::Condition(condition), _) => Ok(smallvec![self.holds(condition)?]),
            (Kind::Immediate(bits), 1) => Ok(smallvec![self.b.word(bits)]),
            (Kind::Constant { .. }, _) => {
                self.read_constant(operand.kind, if count == 1 { Size::B4 } else { Size::B8 })
            }
            _ => Err(Error::unsupported("a 64-bit integer cannot come from an immediate")),
        }
    }

    pub fn words(&self, index: usize, count: usize) -> Result<Values> {
        if count == 0 { Ok(Values::new()) } else { self.read(self.operand(index), count) }
    }

    pub fn word(&self, index: usize) -> Result<Value> {
        Ok(self.words(index, 1)?[0])
    }

    /// An `i32` or an `i64`.
    pub fn integer(&self, index: usize, ty: Type) -> Result<Value> {
        Ok(self.b.join(&self.words(index, Size::of(ty).words())?))
    }

    /// A word whose negation is a bitwise one.
    pub fn complemented(&self, index: usize) -> Result<Value> {
        self.condition(self.operand(index))
    }

    pub fn condition(&self, operand: Operand) -> Result<Value> {
        let value = self.read(operand, 1)?[0];
        Ok(if operand.negate { self.b.not(value) } else { value })
    }

    /// False if this variant of the instruction has no such operand.
    pub fn predicate(&self, index: usize) -> Result<Value> {
        match self.inst.operands.get(index) {
            Some(&operand) if operand.kind != Kind::Absent => self.condition(operand),
            _ => Ok(self.b.boolean(false)),
        }
    }

    pub fn immediate(&self, index: usize) -> u32 {
        if let Kind::Immediate(bits) = self.operand(index).kind { bits } else { 0 }
    }

    /// A float with its modifiers. `half` says which one of a pair of halves, unless an `f32` stands in for them.
    pub fn float(&self, index: usize, ty: Type, half: usize) -> Result<Value> {
        let (b, operand) = (self.b, self.operand(index));
        let ty = if operand.is_f32 { Type::F32 } else { ty };
        let bits = match (ty, operand.kind) {
            (Type::F16, _) => b.shr(self.word(index)?, 16 * operand.halves[half]),
            _ if operand.halves != [0, 1] => {
                return Err(Error::unsupported("only a half can be selected from a word"));
            }
            (Type::F64, Kind::Immediate(high)) => b.pack(0, high),
            _ => self.integer(index, ty.container())?,
        };
        let value = b.bitcast(ty, bits);
        let value = if operand.absolute { b.fabs(value) } else { value };
        Ok(if operand.negate != (operand.negate_low && half == 0) { b.fneg(value) } else { value })
    }

    /// Whether a result is thrown away.
    pub fn discards(&self, index: usize) -> bool {
        self.inst.operands.get(index).is_none_or(|operand| operand.is_true() || operand.kind == Kind::Absent)
    }

    /// Writes a value of any type. A half goes to the low half of a zeroed register.
    pub fn write(&self, index: usize, value: Value) -> Result<()> {
        if self.inst.has(WRITES_FLAGS) && self.b.type_of(value) != Type::Bool {
            self.set_flags(value, None)?;
        }
        self.write_words(index, &self.b.split(self.as_bits(value)))
    }

    pub fn as_bits(&self, value: Value) -> Value {
        if self.b.type_of(value).is_float() { self.b.bits_of(value) } else { value }
    }

    pub fn write_words(&self, index: usize, words: &[Value]) -> Result<()> {
        match self.operand(index).kind {
            Kind::Register(first) => self.write_registers(first, words),
            Kind::Absent => Ok(()),
            _ => Err(Error::bug("a result is not a register")),
        }
    }

    pub fn write_registers(&self, first: Register, words: &[Value]) -> Result<()> {
        for (register, &word) in
            first.run(words.len())?.zip(words).filter(|(register, _)| !register.is_sink())
        {
            self.assign(self.kernel.variable(register), word);
        }
        Ok(())
    }

    /// Sets a variable in the lanes that the guard lets through.
    pub fn assign(&self, variable: Variable, value: Value) {
        let b = self.b;
        b.set(
            variable,
            if b.as_constant(self.guard) == Some(1) {
                value
            } else {
                b.select(self.guard, value, b.get(variable))
            },
        );
    }
}
