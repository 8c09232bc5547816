//! The 128-bit words of Turing, Ampere and Ada.

mod place;
mod table;

use super::field::{Field, bits};
use super::modifier::{Choice, Consistency, Modifier};
use super::{Instruction, Opcodes, Reader, unknown_opcode};
use crate::Family;
use anywarp_ir::Result;
use place::Place;
use std::collections::BTreeMap;
use std::sync::LazyLock;
use table::{ENTRIES, Entry, REFUSED};

const OPCODE: Field = bits(0..12);
const BASE: Field = bits(0..9);
const FORM: Field = bits(9..12);
const GUARD: Place = Place::Pred(12);
/// Stalls, scoreboards and reuse hints. Correct code gives the same results when run in order.
const SCHEDULING: Field = bits(105..126);

/// What the opcode says of where the operands are.
#[derive(Clone, Copy)]
struct Variant {
    form: u8,
    is_uniform: bool,
}

/// Each 12-bit opcode, with its entry and whether it is the uniform variant.
fn opcodes() -> impl Iterator<Item = (u16, &'static Entry, bool)> {
    let encodings = ENTRIES.iter().flat_map(|entry| entry.encodings.iter().map(move |one| (entry, one)));
    encodings.flat_map(|(entry, encoding)| {
        let forms = (0..8).filter(|form| encoding.forms >> form & 1 == 1);
        forms.map(move |form| (form << 9 | encoding.base, entry, encoding.is_uniform))
    })
}

static BY_OPCODE: LazyLock<Vec<Option<(&Entry, bool)>>> = LazyLock::new(|| {
    let mut entries = vec![None; 1 << OPCODE.0.count_ones()];
    opcodes()
        .for_each(|(opcode, entry, is_uniform)| entries[usize::from(opcode)] = Some((entry, is_uniform)));
    entries
});

/// Tells apart the entries that print alike, by their first opcode.
fn name(entry: &Entry, is_uniform: bool) -> String {
    let mnemonic = entry.row.mnemonic;
    let is_shared = ENTRIES.iter().filter(|other| other.row.mnemonic == mnemonic).count() > 1;
    let first = opcodes().find(|&(_, other, uniform)| std::ptr::eq(entry, other) && uniform == is_uniform);
    let suffix = first.filter(|_| is_shared).map(|(opcode, ..)| format!(" ({opcode:#05x})"));
    format!("{}{mnemonic}{}", if is_uniform { "U" } else { "" }, suffix.unwrap_or_default())
}

pub fn name_of(word: u128) -> Option<String> {
    BY_OPCODE[OPCODE.read(word) as usize].map(|(entry, is_uniform)| name(entry, is_uniform))
}

pub fn known_opcodes() -> BTreeMap<String, Opcodes> {
    let mut known = Opcodes::refused(REFUSED);
    for (opcode, entry, is_uniform) in opcodes() {
        known.entry(name(entry, is_uniform)).or_default().numbers.push(opcode);
    }
    known
}

/// Whether the opcode is from the second of its entry's encodings.
pub fn has_second_encoding(word: u128) -> bool {
    let second = BY_OPCODE[OPCODE.read(word) as usize].and_then(|(entry, _)| entry.encodings.get(1));
    second.is_some_and(|encoding| u64::from(encoding.base) == BASE.read(word))
}

/// Turing has a scope and an order where Ampere has one field. Gives the word as Ampere would have it.
fn with_ampere_consistency(word: u128) -> Option<u128> {
    let field = Consistency::BITS.field;
    let consistency = match (bits(79..81).read(word), bits(77..79).read(word)) {
        (0, _) => Consistency::Constant,
        (1, _) => Consistency::Weak,
        (2, 0) => Consistency::Workgroup,
        (2, 1 | 2) => Consistency::Device,
        (2, _) => Consistency::System,
        _ => return None,
    };
    Some(word & !field.0 | (consistency as u128) << field.0.trailing_zeros())
}

pub fn decode(raw: u128, offset: u32, family: Family) -> Result<Instruction> {
    const CONSISTENCY: Modifier = Consistency::BITS;
    let opcode = OPCODE.read(raw) as u16;
    let Some((entry, is_uniform)) = BY_OPCODE[usize::from(opcode)] else {
        let refusal = REFUSED.iter().find(|(numbers, ..)| numbers.contains(&opcode));
        let refusal = refusal.map(|&(_, name, reason)| (name, reason));
        return Err(unknown_opcode(&format!("{opcode:#05x}"), refusal, offset, family.hex(raw)));
    };
    let is_old = family == Family::Turing && entry.row.modifier(CONSISTENCY).is_some();
    let converted = if is_old { with_ampere_consistency(raw) } else { Some(raw) };
    let variant = Variant { form: FORM.read(raw) as u8, is_uniform };
    let mut reader = Reader::new(converted.unwrap_or(raw), variant, offset + family.instruction_bytes());
    reader.take(OPCODE);
    reader.take(SCHEDULING);
    if converted.is_none() {
        reader.unknown |= CONSISTENCY.field.0;
    }
    let guard = reader.operand(GUARD);
    let operands = entry.operands.iter().map(|&place| reader.operand(place)).collect();
    let (word, row) = (reader.word, &entry.row);
    reader.finish(Instruction { family, offset, raw, word, row, is_uniform, guard, operands }, opcode)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_entries_share_an_opcode() {
        let mut owners = std::collections::HashMap::new();
        for (opcode, entry, _) in opcodes() {
            let mnemonic = entry.row.mnemonic;
            assert_eq!(owners.insert(opcode, mnemonic), None, "{opcode:#x} is also {mnemonic}");
        }
    }

    #[test]
    fn no_bit_serves_two_fields_of_an_entry() {
        for (opcode, entry, is_uniform) in opcodes() {
            let operands = entry.operands.iter().chain([&GUARD]).map(|&place| {
                let mut reader =
                    Reader::new(0, Variant { form: FORM.read(opcode.into()) as u8, is_uniform }, 0);
                reader.operand(place);
                // Two entries pin the bit that their operand also reads.
                reader.seen & !(1 << 91)
            });
            let mut taken = OPCODE.and(SCHEDULING).0;
            for field in operands.chain(entry.row.modifiers.iter().map(|modifier| modifier.field.0)) {
                assert!(taken & field == 0, "{opcode:#x} reads bits {} twice", Field(taken & field));
                taken |= field;
            }
        }
    }
}
