//! From a 128-bit word to an instruction's fields. Nothing here knows what an instruction means.

mod field;
pub mod modifier;
mod operand;
mod table;

pub use operand::{Bank, File, Kind, Operand, Register};
pub use table::Opcode;

use crate::INSTRUCTION_BYTES;
use anywarp_ir::{Error, Result};
use field::{Field, bit, bits};
use modifier::{Choice, Modifier};
use operand::Place;
use smallvec::SmallVec;
use std::sync::LazyLock;
use table::{ROWS, Row};

const OPCODE: Field = bits(0..12);
const FORM: Field = bits(9..12);
const GUARD: Place = Place::Pred(12);
/// Stalls, scoreboards and reuse hints. Correct code gives the same results when run in order.
const SCHEDULING: Field = bits(105..126);

pub struct Instruction {
    pub offset: u32,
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

    fn declares(&self, modifier: Modifier) -> bool {
        self.row
            .modifiers
            .iter()
            .any(|declared| declared.field.0 == modifier.field.0 && declared.values == modifier.values)
    }

    /// False too if this instruction has no such flag.
    pub fn has(&self, flag: Modifier) -> bool {
        self.declares(flag) && flag.field.read(self.word) == 1
    }

    /// `None` if this instruction has no such modifier.
    pub fn option<C: Choice>(&self) -> Option<C> {
        let is_present = self.declares(C::BITS)
            || self.operands.iter().any(|operand| matches!(operand.kind, Kind::Special(_)));
        C::from_value(C::BITS.field.read(self.word)).filter(|_| is_present)
    }

    pub fn choice<C: Choice>(&self) -> Result<C> {
        self.option().ok_or_else(|| Error::bug("the lifter reads a modifier that the table does not list"))
    }
}

/// Reads fields, and notes which bits it has seen and which made no sense.
struct Reader {
    word: u128,
    form: u8,
    is_uniform: bool,
    next_offset: i64,
    seen: u128,
    unknown: u128,
}

impl Reader {
    fn take(&mut self, field: Field) -> u64 {
        self.seen |= field.0;
        field.read(self.word)
    }

    fn flag(&mut self, index: u32) -> bool {
        self.take(bit(index)) == 1
    }

    fn modifier(&mut self, modifier: &Modifier) -> &'static str {
        self.take(modifier.field);
        modifier.suffix(self.word).unwrap_or_else(|| {
            self.unknown |= modifier.field.0;
            ""
        })
    }
}

/// Each 12-bit opcode, with its row and whether it is the uniform variant.
fn opcodes() -> impl Iterator<Item = (usize, &'static Row, bool)> {
    ROWS.iter().flat_map(|row| row.encodings.iter().map(move |encoding| (row, encoding))).flat_map(
        |(row, encoding)| {
            let forms = (0..8).filter(|form| encoding.forms >> form & 1 == 1);
            forms.map(move |form| (form << 9 | usize::from(encoding.base), row, encoding.is_uniform))
        },
    )
}

static BY_OPCODE: LazyLock<Vec<Option<(&Row, bool)>>> = LazyLock::new(|| {
    let mut rows = vec![None; 1 << OPCODE.0.count_ones()];
    opcodes().for_each(|(opcode, row, is_uniform)| rows[opcode] = Some((row, is_uniform)));
    rows
});

pub fn word_at(code: &[u8], offset: u32) -> Option<u128> {
    code.get(offset as usize..)?.first_chunk().copied().map(u128::from_le_bytes)
}

pub fn decode(word: u128, offset: u32) -> Result<Instruction> {
    let opcode = OPCODE.read(word);
    let Some((row, is_uniform)) = BY_OPCODE[opcode as usize] else {
        return Err(Error::unsupported(format!("unknown opcode {opcode:#05x} at {offset:#x} ({word:032x})")));
    };
    let next_offset = i64::from(offset) + i64::from(INSTRUCTION_BYTES);
    let mut reader = Reader {
        word,
        form: FORM.read(word) as u8,
        is_uniform,
        next_offset,
        seen: OPCODE.and(SCHEDULING).0,
        unknown: 0,
    };
    let guard = reader.operand(GUARD);
    let operands = row.operands.iter().map(|&place| reader.operand(place)).collect();
    for modifier in row.modifiers {
        reader.modifier(modifier);
    }
    let unknown = Field(reader.unknown | word & !reader.seen);
    if unknown.0 != 0 {
        let noun = if unknown.0.count_ones() == 1 { "bit" } else { "bits" };
        return Err(Error::unsupported(format!(
            "unknown modifier of {} (opcode {opcode:#05x}) at {offset:#x}: {noun} {unknown} = {:#x} ({word:032x})",
            row.mnemonic,
            unknown.read(word)
        )));
    }
    Ok(Instruction { offset, word, row, is_uniform, guard, operands })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_rows_share_an_opcode() {
        let mut owners = std::collections::HashMap::new();
        for (opcode, row, _) in opcodes() {
            assert_eq!(owners.insert(opcode, row.opcode), None, "{opcode:#x} is also {:?}", row.opcode);
        }
    }

    #[test]
    fn no_bit_serves_two_fields_of_a_row() {
        for (opcode, row, is_uniform) in opcodes() {
            let reader = || Reader {
                word: 0,
                form: FORM.read(opcode as u128) as u8,
                is_uniform,
                next_offset: 0,
                seen: 0,
                unknown: 0,
            };
            let operands = row.operands.iter().chain([&GUARD]).map(|&place| {
                let mut reader = reader();
                reader.operand(place);
                // Two rows pin the bit that their operand also reads.
                reader.seen & !bit(91).0
            });
            operands.chain(row.modifiers.iter().map(|modifier| modifier.field.0)).fold(
                OPCODE.and(SCHEDULING).0,
                |taken, field| {
                    assert!(
                        taken & field == 0,
                        "{:?} {opcode:#x} reads bits {} twice",
                        row.opcode,
                        Field(taken & field)
                    );
                    taken | field
                },
            );
        }
    }
}
