//! Reads a word's fields, and notes which bits it has seen and which made no sense.

use super::field::{Field, bit, bits};
use super::modifier::{Choice, Modifier};
use super::{File, Instruction, Register};
use anywarp_ir::{Error, Result};

/// `V` is what a generation's opcode says of where the operands are.
pub struct Reader<V> {
    pub word: u128,
    pub variant: V,
    /// Where the word ends. Targets count from here.
    pub next_offset: i64,
    pub seen: u128,
    pub unknown: u128,
}

impl<V> Reader<V> {
    pub fn new(word: u128, variant: V, next_offset: u32) -> Self {
        Reader { word, variant, next_offset: next_offset.into(), seen: 0, unknown: 0 }
    }

    pub fn take(&mut self, field: Field) -> u64 {
        self.seen |= field.0;
        field.read(self.word)
    }

    pub fn flag(&mut self, index: u32) -> bool {
        self.take(bit(index)) == 1
    }

    pub fn modifier(&mut self, modifier: &Modifier) {
        self.take(modifier.field);
        if modifier.suffix(self.word).is_none() {
            self.unknown |= modifier.field.0;
        }
    }

    pub fn choice<C: Choice>(&mut self, modifier: Modifier) -> Option<C> {
        self.modifier(&modifier);
        C::from_value(modifier.read(self.word))
    }

    pub fn register(&mut self, file: File, start: u32) -> Register {
        Register { file, index: self.take(bits(start..start + file.index_bits())) as u8 }
    }

    /// A register that is added to an offset, unless it is the zero register.
    pub fn index(&mut self, file: File, start: u32) -> Option<Register> {
        Some(self.register(file, start)).filter(|index| !index.is_sink())
    }

    /// An offset is signed only where a register is added to it.
    pub fn offset(&mut self, field: Field, has_register: bool) -> i32 {
        let unsigned = self.take(field) as i32;
        if has_register { field.read_signed(self.word) as i32 } else { unsigned }
    }

    /// Checks the modifiers of an instruction whose operands have been read, and that no set bit is left over.
    pub fn finish(mut self, inst: Instruction, opcode: u16) -> Result<Instruction> {
        inst.row.modifiers.iter().for_each(|modifier| self.modifier(modifier));
        let unknown = Field(self.unknown | self.word & !self.seen);
        if unknown.0 == 0 {
            return Ok(inst);
        }
        let noun = if unknown.0.count_ones() == 1 { "bit" } else { "bits" };
        let what = format!("unknown modifier in this {} form (opcode {opcode:#05x})", inst.row.mnemonic);
        let (offset, value) = (inst.offset, unknown.read_wide(self.word));
        let message = format!("{what} at {offset:#x}: {noun} {unknown} = {value:#x} ({})", inst.hex());
        Err(Error::unsupported(message).with_cause(format!("{what}: {noun} {unknown}")))
    }
}
