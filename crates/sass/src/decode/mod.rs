//! From a word to an instruction's fields. Nothing here knows what an instruction means.
//!
//! Each generation has a table of its own. A row lists its operands in the order that its opcode's lifting expects.

mod ampere;
mod field;
mod maxwell;
pub mod modifier;
mod opcode;
mod operand;
mod reader;

pub use opcode::{Opcode, Token};
pub use operand::{Bank, File, Kind, Operand, Register};

use crate::Family;
use anywarp_ir::{Error, Result};
use modifier::{Choice, Modifier};
use reader::Reader;
use smallvec::SmallVec;
use std::collections::BTreeMap;

pub struct Row {
    pub opcode: Opcode,
    pub mnemonic: &'static str,
    pub modifiers: &'static [Modifier],
}

impl Row {
    /// The modifier of that name, where this row has it.
    fn modifier(&self, wanted: Modifier) -> Option<&Modifier> {
        self.modifiers.iter().find(|modifier| modifier.name == wanted.name)
    }
}

pub struct Instruction {
    pub family: Family,
    pub offset: u32,
    /// As the file has it.
    pub raw: u128,
    /// As its row reads it. Only Turing's differs.
    pub word: u128,
    pub row: &'static Row,
    pub is_uniform: bool,
    pub guard: Operand,
    pub operands: SmallVec<[Operand; 8]>,
}

impl Instruction {
    pub fn opcode(&self) -> Opcode {
        self.row.opcode
    }

    pub fn hex(&self) -> String {
        self.family.hex(self.raw)
    }

    /// Its name in [`known_opcodes`].
    pub fn name(&self) -> String {
        match self.family {
            Family::Maxwell => maxwell::name(self.row.mnemonic),
            Family::Turing | Family::Ampere => ampere::name_of(self.word).unwrap_or_default(),
        }
    }

    /// Whether this is a conversion's opcode for a side of 64 bits. `None` if one opcode serves all sizes.
    pub fn is_wide_conversion(&self) -> Option<bool> {
        (self.family != Family::Maxwell).then(|| ampere::has_second_encoding(self.word))
    }

    /// False too if this instruction has no such flag.
    pub fn has(&self, flag: Modifier) -> bool {
        self.row.modifier(flag).is_some_and(|flag| flag.read(self.word) == 1)
    }

    /// `None` if this instruction has no such modifier.
    pub fn option<C: Choice>(&self) -> Option<C> {
        C::from_value(self.row.modifier(C::BITS)?.read(self.word))
    }

    pub fn choice<C: Choice>(&self) -> Result<C> {
        self.option().ok_or_else(|| Error::bug("the lifter reads a modifier that the table does not list"))
    }
}

/// The opcodes of one instruction.
#[derive(Default)]
pub struct Opcodes {
    pub numbers: Vec<u16>,
    /// Why it is refused, if it is.
    pub refusal: Option<&'static str>,
}

impl Opcodes {
    fn refused(list: &[(&[u16], &str, &'static str)]) -> BTreeMap<String, Opcodes> {
        let opcodes = |numbers: &[u16], reason| Opcodes { numbers: numbers.to_vec(), refusal: Some(reason) };
        list.iter().map(|&(numbers, name, reason)| (name.to_owned(), opcodes(numbers, reason))).collect()
    }
}

/// Every instruction that has a name. No two generations share a name.
pub fn known_opcodes(family: Family) -> BTreeMap<String, Opcodes> {
    match family {
        Family::Maxwell => maxwell::known_opcodes(),
        Family::Turing | Family::Ampere => ampere::known_opcodes(),
    }
}

/// `refusal` has the instruction's name and the reason, if it is known.
fn unknown_opcode(opcode: &str, refusal: Option<(&str, &str)>, offset: u32, word: String) -> Error {
    let (what, why) = match refusal {
        Some((name, reason)) => (format!("{name} (opcode {opcode})"), format!(": {reason}")),
        None => (format!("unknown opcode {opcode}"), String::new()),
    };
    Error::unsupported(format!("{what} at {offset:#x} ({word}){why}")).with_cause(what + &why)
}

impl Family {
    pub(crate) fn instruction_bytes(self) -> u32 {
        if self == Family::Maxwell { 8 } else { 16 }
    }

    /// The first instruction from `offset` on, which is the start of a word.
    pub(crate) fn first_instruction(self, offset: u32) -> u32 {
        let is_scheduling = self == Family::Maxwell && offset.is_multiple_of(maxwell::BUNDLE_BYTES);
        if is_scheduling { offset + self.instruction_bytes() } else { offset }
    }

    pub(crate) fn word_at(self, code: &[u8], offset: u32) -> Option<u128> {
        let bytes = code.get(offset as usize..)?.get(..self.instruction_bytes() as usize)?;
        Some(bytes.iter().rfold(0, |word, &byte| word << 8 | u128::from(byte)))
    }

    pub(crate) fn hex(self, word: u128) -> String {
        format!("{word:0digits$x}", digits = 2 * self.instruction_bytes() as usize)
    }

    pub(crate) fn decode(self, word: u128, offset: u32) -> Result<Instruction> {
        match self {
            Family::Maxwell => maxwell::decode(word, offset),
            Family::Turing | Family::Ampere => ampere::decode(word, offset, self),
        }
    }
}
