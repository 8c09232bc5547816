//! Operands, as every generation has them.

use super::modifier::{Condition, SpecialRegister};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum File {
    General,
    Uniform,
    Predicate,
    UniformPredicate,
    /// Convergence barriers.
    Barrier,
    /// Maxwell's condition code: zero, sign, carry and overflow.
    Flag,
}

impl File {
    pub const ALL: [File; 6] =
        [File::General, File::Uniform, File::Predicate, File::UniformPredicate, File::Barrier, File::Flag];

    /// The register that reads as zero or true and ignores writes. It is also the number of the others.
    pub fn sink(self) -> u8 {
        match self {
            File::General => 255,
            File::Uniform => 63,
            File::Predicate | File::UniformPredicate => 7,
            File::Barrier => 16,
            File::Flag => 4,
        }
    }

    pub(super) fn index_bits(self) -> u32 {
        (u32::from(self.sink()) + 1).ilog2()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    pub file: File,
    pub index: u8,
}

impl Register {
    pub fn is_sink(self) -> bool {
        self.index == self.file.sink()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bank {
    Bound(u8),
    /// A pair of uniform registers holds the bank's address and size.
    Bindless(Register),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Register(Register),
    Immediate(u32),
    Constant {
        bank: Bank,
        index: Option<Register>,
        offset: i32,
    },
    /// `base * scale + uniform + offset`. In global memory each register is the first of a pair, unless `is_narrow`.
    Address {
        base: Register,
        is_narrow: bool,
        scale: u32,
        uniform: Option<Register>,
        offset: i32,
    },
    /// A place among a stage's attributes, or in its memory.
    Attribute {
        index: Option<Register>,
        offset: u32,
    },
    /// An offset in the code, which need not exist.
    Target(i64),
    Special(SpecialRegister),
    /// A test of the flags, which serves as a predicate.
    Condition(Condition),
    /// This variant of the instruction has no such operand. It reads as zero or false, and ignores writes.
    Absent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub kind: Kind,
    /// Arithmetic or logical, as the instruction decides.
    pub negate: bool,
    pub absolute: bool,
    /// Which halves of the word stand in for its low and its high half.
    pub halves: [u32; 2],
    /// Negates what stands in for its low half.
    pub negate_low: bool,
    /// It is an `f32`, which stands in for both halves.
    pub is_f32: bool,
}

impl Operand {
    /// Whether this is the predicate that always holds.
    pub fn is_true(&self) -> bool {
        match self.kind {
            Kind::Register(register) => !self.negate && register.is_sink(),
            Kind::Condition(Condition::Always) => !self.negate,
            Kind::Condition(Condition::Never) => self.negate,
            _ => false,
        }
    }

    /// Whether this is the predicate that never holds.
    pub fn is_false(&self) -> bool {
        Operand { negate: !self.negate, ..*self }.is_true()
    }
}

impl From<Kind> for Operand {
    fn from(kind: Kind) -> Self {
        Operand { kind, negate: false, absolute: false, halves: [0, 1], negate_low: false, is_f32: false }
    }
}
