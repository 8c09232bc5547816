//! Reads and writes operands.

use super::*;
use crate::image::{address_of, literal_bits};
use crate::syntax::{Span, Symbol};
use anywarp_ir::Signedness;

/// A register, or one element of a vector register.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Register {
    pub id: VariableId,
    /// In its family.
    pub index: u32,
    pub element: u32,
}

pub enum Named<'a> {
    /// With what follows its dot.
    Register(Register, Option<&'a str>),
    Variable(VariableId),
    Routine(usize),
    Special,
}

impl Tree {
    pub(super) fn named(&self, inst: &Instruction, name: Span) -> Result<Named<'_>> {
        let text = self.text(name);
        let (base, selector) = text.split_once('.').map_or((text, None), |(base, rest)| (base, Some(rest)));
        let Some((symbol, index)) = self.find(inst.scope, base, name.start) else {
            return Ok(Named::Special);
        };
        match (&*symbol, selector) {
            (&Symbol::Variable(id), _) if self.variables[id].space == StateSpace::Register => {
                Ok(Named::Register(Register { id, index, element: 0 }, selector))
            }
            (&Symbol::Variable(id), None) => Ok(Named::Variable(id)),
            (&Symbol::Routine(id), None) => Ok(Named::Routine(id)),
            _ => Err(Error::malformed(format!("`{text}` is no value"))),
        }
    }
}

impl<'a> Lifter<'a, '_> {
    pub fn optional_operand(&self, index: usize) -> Option<&'a Operand> {
        self.operands_seen.set(self.operands_seen.get().max(index + 1));
        self.inst.operands.get(index)
    }

    pub fn operand(&self, index: usize) -> Result<&'a Operand> {
        self.optional_operand(index).ok_or_else(|| Error::malformed("it has too few operands"))
    }

    /// The two results of `d|p`, or the one of `d`.
    pub fn result_pair(&self) -> Result<[&'a Operand; 2]> {
        Ok(match self.operand(0)? {
            Operand::Pair(pair) => [&pair[0], &pair[1]],
            single => [single, &Operand::Sink],
        })
    }

    pub fn named(&self, name: Span) -> Result<Named<'a>> {
        self.tree.named(self.inst, name)
    }

    pub fn register_type(&self, register: Register) -> Ty {
        self.tree.variables[register.id].ty
    }

    fn scalar(&self, register: Register, selector: Option<&str>) -> Result<Register> {
        let length = self.tree.variables[register.id].vector;
        let position =
            |letter| ["x", "y", "z", "w", "r", "g", "b", "a"].iter().position(|&own| own == letter);
        match selector.map(|letter| position(letter).map(|index| index as u32 % 4)) {
            None if length == 1 => Ok(register),
            Some(Some(element)) if element < length => Ok(Register { element, ..register }),
            _ => Err(Error::malformed("a register and its selector do not name one value")),
        }
    }

    pub fn read_register(&self, register: Register, ty: Ty) -> Result<Value> {
        let own = self.register_type(register);
        if (own == PRED) != (ty == PRED) || own.width() < ty.width() {
            return Err(Error::malformed("a register does not hold the instruction's type"));
        }
        let bits = self.b.get(self.frame.register(self.b, register));
        Ok(extended(self.b, ty, resized(self.b, bits, ty.container(), Signedness::Unsigned)))
    }

    pub fn write_register(&self, register: Register, ty: Ty, value: Value) -> Result<()> {
        let (b, own) = (self.b, self.register_type(register));
        if (own == PRED) != (ty == PRED) || own.width() < ty.width() {
            return Err(Error::malformed("a register cannot hold the result"));
        }
        let mut bits = resized(b, extended(b, ty, value), own.container(), ty.sign());
        if own != PRED && own.width() < 32 {
            bits = b.and(bits, (1u32 << own.width()) - 1);
        }
        self.assign(self.frame.register(b, register), bits);
        Ok(())
    }

    /// Sets a variable in the lanes that run the instruction.
    pub fn assign(&self, variable: anywarp_ir::Variable, value: Value) {
        let b = self.b;
        b.set(variable, self.guard.map_or(value, |guard| b.select(guard, value, b.get(variable))));
    }

    /// What a name stands for, in its own width.
    pub fn value_of(&self, name: Span) -> Result<Value> {
        match self.named(name)? {
            Named::Register(register, selector) => {
                let unsigned = Ty::new(Kind::Unsigned, self.register_type(register).width());
                self.read_register(self.scalar(register, selector)?, unsigned)
            }
            Named::Variable(id) => self.address_of(id),
            Named::Routine(id) => Ok(self.b.word(address_of(id))),
            Named::Special => self.special_register(self.tree.text(name)),
        }
    }

    /// The bytes that an operand adds to its name.
    pub fn displacement(&self, name: Span, offset: u64, is_in_elements: bool) -> Result<u64> {
        match self.named(name)? {
            Named::Variable(id) if is_in_elements => {
                Ok(offset.wrapping_mul(self.tree.variables[id].element_bytes()))
            }
            _ if is_in_elements => Err(Error::malformed("only an array has elements")),
            _ => Ok(offset),
        }
    }

    /// An integer comes extended to its container as its sign says, and a float as its bits.
    pub fn read(&self, operand: &Operand, ty: Ty) -> Result<Value> {
        let b = self.b;
        let fit = |value| extended(b, ty, resized(b, value, ty.container(), Signedness::Unsigned));
        match *operand {
            Operand::Number(number) => Ok(fit(b.constant(ty.container(), literal_bits(number, ty)?))),
            Operand::Name { name, is_negated } => match self.named(name)? {
                _ if is_negated && ty != PRED => Err(Error::malformed("only a predicate can be negated")),
                Named::Register(register, selector) => {
                    let value = self.read_register(self.scalar(register, selector)?, ty)?;
                    Ok(if is_negated { b.not(value) } else { value })
                }
                _ if ty == PRED => {
                    Err(Error::malformed(format!("`{}` is no predicate", self.tree.text(name))))
                }
                _ => self.value_of(name).map(fit),
            },
            Operand::Offset { name, offset, is_in_elements } if ty.is_integer() => {
                Ok(fit(b.add(self.value_of(name)?, self.displacement(name, offset, is_in_elements)?)))
            }
            Operand::Vector(ref one) if one.len() == 1 => self.read(&one[0], ty),
            _ => Err(Error::malformed("an operand is not one value")),
        }
    }

    /// `value` is in the container of `ty`, and has anything above that type's width.
    pub fn write(&self, operand: &Operand, ty: Ty, value: Value) -> Result<()> {
        match *operand {
            Operand::Sink => Ok(()),
            Operand::Vector(ref one) if one.len() == 1 => self.write(&one[0], ty, value),
            Operand::Name { name, is_negated: false } => match self.named(name)? {
                Named::Register(register, selector) => {
                    self.write_register(self.scalar(register, selector)?, ty, value)
                }
                _ => Err(Error::malformed(format!("`{}` is no register", self.tree.text(name)))),
            },
            _ => Err(Error::malformed("a result is no register")),
        }
    }

    pub fn get(&self, index: usize, ty: Ty) -> Result<Value> {
        self.read(self.operand(index)?, ty)
    }

    /// The operands after the result.
    pub fn sources<const N: usize>(&self, ty: Ty) -> Result<[Value; N]> {
        let all = (1..=N).map(|index| self.get(index, ty)).collect::<Result<Values>>()?;
        Ok(std::array::from_fn(|index| all[index]))
    }

    pub fn put(&self, ty: Ty, value: Value) -> Result<()> {
        self.write(self.operand(0)?, ty, value)
    }

    pub fn immediate(&self, index: usize) -> Result<u32> {
        let constant = self.b.as_constant(self.get(index, U32)?);
        constant.map(|bits| bits as u32).ok_or_else(|| Error::malformed("an operand is not a constant"))
    }

    /// The elements of a whole vector register.
    fn vector_register(&self, operand: &Operand) -> Option<Vec<Register>> {
        let &Operand::Name { name, is_negated: false } = operand else { return None };
        let Ok(Named::Register(register, None)) = self.named(name) else { return None };
        let length = self.tree.variables[register.id].vector;
        (length > 1).then(|| (0..length).map(|element| Register { element, ..register }).collect())
    }

    /// How many elements it has.
    pub fn length_of(&self, operand: &Operand) -> usize {
        match operand {
            Operand::Vector(elements) => elements.len(),
            _ => self.vector_register(operand).map_or(1, |elements| elements.len()),
        }
    }

    fn check_length(&self, operand: &Operand, length: usize) -> Result<()> {
        let own = self.length_of(operand);
        if own == length {
            Ok(())
        } else {
            Err(Error::malformed(format!("an operand has {own} elements, not {length}")))
        }
    }

    pub fn read_vector(&self, operand: &Operand, ty: Ty, length: usize) -> Result<Values> {
        self.check_length(operand, length)?;
        match (operand, self.vector_register(operand)) {
            (Operand::Vector(elements), _) => elements.iter().map(|element| self.read(element, ty)).collect(),
            (_, Some(registers)) => {
                registers.into_iter().map(|register| self.read_register(register, ty)).collect()
            }
            _ => Ok(Values::from_slice(&[self.read(operand, ty)?])),
        }
    }

    pub fn write_vector(&self, operand: &Operand, ty: Ty, values: &[Value]) -> Result<()> {
        self.check_length(operand, values.len())?;
        match (operand, self.vector_register(operand)) {
            (Operand::Vector(elements), _) => {
                elements.iter().zip(values).try_for_each(|(element, &value)| self.write(element, ty, value))
            }
            (_, Some(registers)) => registers
                .into_iter()
                .zip(values)
                .try_for_each(|(register, &value)| self.write_register(register, ty, value)),
            _ => self.write(operand, ty, values[0]),
        }
    }

    /// The type of each of the parts that make up `ty`.
    fn part_type(&self, operand: &Operand, ty: Ty) -> Result<Ty> {
        let count = self.length_of(operand) as u32;
        let bits = ty
            .width()
            .checked_div(count)
            .filter(|bits| (8..=64).contains(bits) && bits * count == ty.width());
        Ok(Ty::new(Kind::Bits, bits.ok_or_else(|| Error::malformed("a vector does not make up the type"))?))
    }

    pub fn mov(&self) -> Result<()> {
        let (b, length, ty) = (self.b, self.vector_length(), self.any_ty()?);
        let (to, from) = (self.operand(0)?, self.operand(1)?);
        if length > 1 || ty.bits <= 64 && self.length_of(to) == 1 && self.length_of(from) == 1 {
            require_type(ty.bits <= 64)?;
            return self.write_vector(to, ty, &self.read_vector(from, ty, length)?);
        }
        let [to_part, from_part] = [self.part_type(to, ty)?, self.part_type(from, ty)?];
        let words = packed(b, from_part.bits, &self.read_vector(from, from_part, self.length_of(from))?);
        self.write_vector(to, to_part, &unpacked(b, to_part.bits, self.length_of(to), &words))
    }
}
