//! From a 128-bit word to an instruction's fields. Nothing here knows what an instruction means.

mod field;
pub mod modifier;
mod operand;
mod table;

pub use operand::{Bank, File, Kind, Operand, Register};
pub use table::Opcode;

use crate::{Family, INSTRUCTION_BYTES};
use anywarp_ir::{Error, Result};
use field::{Field, bit, bits};
use modifier::{Choice, Consistency, Modifier, with_ampere_consistency};
use operand::Place;
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::sync::LazyLock;
use table::{REFUSED, ROWS, Row};

const OPCODE: Field = bits(0..12);
const BASE: Field = bits(0..9);
const FORM: Field = bits(9..12);
const GUARD: Place = Place::Pred(12);
/// Stalls, scoreboards and reuse hints. Correct code gives the same results when run in order.
const SCHEDULING: Field = bits(105..126);

pub struct Instruction {
    pub offset: u32,
    /// As the file has it.
    pub raw: u128,
    /// As Ampere would have it.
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

    /// Tells apart the rows that print alike.
    pub fn name(&self) -> String {
        self.row.name(self.is_uniform)
    }

    /// Whether its opcode is from the second of its row's encodings.
    pub fn has_second_encoding(&self) -> bool {
        self.row.encodings.get(1).is_some_and(|encoding| u64::from(encoding.base) == BASE.read(self.word))
    }

    /// False too if this instruction has no such flag.
    pub fn has(&self, flag: Modifier) -> bool {
        self.row.declares(flag) && flag.field.read(self.word) == 1
    }

    /// `None` if this instruction has no such modifier.
    pub fn option<C: Choice>(&self) -> Option<C> {
        let is_present = self.row.declares(C::BITS)
            || self.operands.iter().any(|operand| matches!(operand.kind, Kind::Special(_)));
        C::from_value(C::BITS.field.read(self.word)).filter(|_| is_present)
    }

    pub fn choice<C: Choice>(&self) -> Result<C> {
        self.option().ok_or_else(|| Error::bug("the lifter reads a modifier that the table does not list"))
    }
}

impl Row {
    fn declares(&self, modifier: Modifier) -> bool {
        self.modifiers
            .iter()
            .any(|declared| declared.field.0 == modifier.field.0 && declared.values == modifier.values)
    }

    fn name(&self, is_uniform: bool) -> String {
        let is_shared =
            ROWS.iter().any(|other| other.mnemonic == self.mnemonic && other.opcode != self.opcode);
        let opcode = opcodes().find(|(_, row, uniform)| (row.opcode, *uniform) == (self.opcode, is_uniform));
        let suffix = opcode.filter(|_| is_shared).map(|(opcode, ..)| format!(" ({opcode:#05x})"));
        format!("{}{}{}", if is_uniform { "U" } else { "" }, self.mnemonic, suffix.unwrap_or_default())
    }
}

/// The 12-bit opcodes of one instruction.
#[derive(Default)]
pub struct Opcodes {
    pub numbers: Vec<u16>,
    /// Why it is refused, if it is.
    pub refusal: Option<&'static str>,
}

/// Every instruction that has a name.
pub fn known_opcodes() -> BTreeMap<String, Opcodes> {
    let mut known = BTreeMap::<String, Opcodes>::new();
    opcodes().for_each(|(opcode, row, is_uniform)| {
        known.entry(row.name(is_uniform)).or_default().numbers.push(opcode as u16)
    });
    known.extend(REFUSED.iter().map(|&(numbers, name, reason)| {
        (name.to_owned(), Opcodes { numbers: numbers.to_vec(), refusal: Some(reason) })
    }));
    known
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

pub fn decode(raw: u128, offset: u32, family: Family) -> Result<Instruction> {
    let opcode = OPCODE.read(raw);
    let Some((row, is_uniform)) = BY_OPCODE[opcode as usize] else {
        let (what, why) = match REFUSED.iter().find(|(numbers, ..)| numbers.contains(&(opcode as u16))) {
            Some((_, name, reason)) => (format!("{name} (opcode {opcode:#05x})"), format!(": {reason}")),
            None => (format!("unknown opcode {opcode:#05x}"), String::new()),
        };
        return Err(
            Error::unsupported(format!("{what} at {offset:#x} ({raw:032x}){why}")).with_cause(what + &why)
        );
    };
    let is_old = family == Family::Turing && row.declares(Consistency::BITS);
    let converted = if is_old { with_ampere_consistency(raw) } else { Some(raw) };
    let word = converted.unwrap_or(raw);
    let next_offset = i64::from(offset) + i64::from(INSTRUCTION_BYTES);
    let mut reader = Reader {
        word,
        form: FORM.read(word) as u8,
        is_uniform,
        next_offset,
        seen: OPCODE.and(SCHEDULING).0,
        unknown: if converted.is_none() { Consistency::BITS.field.0 } else { 0 },
    };
    let guard = reader.operand(GUARD);
    let operands = row.operands.iter().map(|&place| reader.operand(place)).collect();
    for modifier in row.modifiers {
        reader.modifier(modifier);
    }
    let unknown = Field(reader.unknown | word & !reader.seen);
    if unknown.0 != 0 {
        let noun = if unknown.0.count_ones() == 1 { "bit" } else { "bits" };
        let what = format!("unknown modifier in this {} form (opcode {opcode:#05x})", row.mnemonic);
        let message =
            format!("{what} at {offset:#x}: {noun} {unknown} = {:#x} ({raw:032x})", unknown.read_wide(word));
        return Err(Error::unsupported(message).with_cause(format!("{what}: {noun} {unknown}")));
    }
    Ok(Instruction { offset, raw, word, row, is_uniform, guard, operands })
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
