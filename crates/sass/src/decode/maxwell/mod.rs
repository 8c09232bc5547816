//! The 64-bit words of Maxwell.

mod place;
mod table;

use super::field::{Field, bits};
use super::modifier::Condition;
use super::{Instruction, Kind, Opcode, Opcodes, Reader, unknown_opcode};
use crate::Family;
use anywarp_ir::Result;
use place::{Form, pred};
use std::collections::BTreeMap;
use table::{ENTRIES, Entry, REFUSED};

/// Three instructions follow a word of stalls, scoreboards and reuse hints. Correct code gives the same results when run in order.
pub const BUNDLE_BYTES: u32 = 32;
/// An opcode takes the top ones of these bits, and leaves the rest to operands.
const OPCODE: Field = bits(48..64);
/// In those bits, the sign of a short immediate.
const SIGN: u16 = 0x0100;
const GUARD: u32 = 16;

/// Each opcode with the mask of its bits, its entry and its form.
fn opcodes() -> impl Iterator<Item = (u16, u16, &'static Entry, Form)> {
    ENTRIES.iter().flat_map(|entry| {
        entry.encodings.iter().map(move |&(form, opcode)| {
            (opcode, if form == Form::Imm { entry.mask & !SIGN } else { entry.mask }, entry, form)
        })
    })
}

pub fn name(mnemonic: &str) -> String {
    format!("{mnemonic} (Maxwell)")
}

pub fn known_opcodes() -> BTreeMap<String, Opcodes> {
    let mut known = BTreeMap::<String, Opcodes>::new();
    for (opcode, _, entry, _) in opcodes() {
        known.entry(name(entry.row.mnemonic)).or_default().numbers.push(opcode);
    }
    for &(_, numbers, mnemonic, reason) in REFUSED {
        known.insert(name(mnemonic), Opcodes { numbers: numbers.to_vec(), refusal: Some(reason) });
    }
    known
}

pub fn decode(word: u128, offset: u32) -> Result<Instruction> {
    let (family, top) = (Family::Maxwell, OPCODE.read(word) as u16);
    let Some((opcode, mask, entry, form)) = opcodes().find(|&(opcode, mask, ..)| top & mask == opcode) else {
        let refusal = REFUSED.iter().find(|(mask, numbers, ..)| numbers.contains(&(top & mask)));
        let refusal = refusal.map(|&(.., name, reason)| (name, reason));
        return Err(unknown_opcode(&format!("{top:#06x} of Maxwell"), refusal, offset, family.hex(word)));
    };
    let mut reader = Reader::new(word, form, offset + family.instruction_bytes());
    reader.take(Field(u128::from(mask) << OPCODE.0.trailing_zeros()));
    let guard = match (reader.operand(pred(GUARD)), entry.row.opcode) {
        // These have no guard. NAK fills its bits with `PT`, and NVIDIA's compiler with zeros.
        (_, Opcode::Push(_) | Opcode::Call) => Kind::Condition(Condition::Always).into(),
        (guard, _) => guard,
    };
    let operands = entry.operands.iter().map(|&slot| reader.operand(slot)).collect();
    let row = &entry.row;
    reader.finish(
        Instruction { family, offset, raw: word, word, row, is_uniform: false, guard, operands },
        opcode,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_word_has_two_opcodes() {
        let known = opcodes().map(|(opcode, mask, ..)| (opcode, mask));
        let refused =
            REFUSED.iter().flat_map(|&(mask, numbers, ..)| numbers.iter().map(move |&one| (one, mask)));
        let all: Vec<(u16, u16)> = known.chain(refused).collect();
        for (index, &(opcode, mask)) in all.iter().enumerate() {
            assert_eq!(opcode & !mask, 0, "{opcode:#x}");
            for &(other, other_mask) in &all[..index] {
                assert_ne!((opcode ^ other) & mask & other_mask, 0, "{opcode:#x} and {other:#x}");
            }
        }
    }

    #[test]
    fn no_field_lies_in_its_opcode_or_in_an_operand() {
        for (opcode, mask, entry, form) in opcodes() {
            let mut taken = u128::from(mask) << 48;
            // A long immediate leaves no room for C, which is then the destination.
            for &slot in entry.operands.iter().skip(1).chain([&pred(GUARD)]) {
                let mut reader = Reader::new(0, form, 0);
                reader.operand(slot);
                // A short texture form's channels depend on its second destination.
                let own = if slot == place::SHORT_CHANNELS { reader.seen & !taken } else { reader.seen };
                assert!(taken & own == 0, "{opcode:#x} reads bits {} twice", Field(taken & own));
                taken |= own;
            }
            for modifier in entry.row.modifiers {
                let shared = taken & modifier.field.0;
                assert!(shared == 0, "{opcode:#x} reads bits {} twice", Field(shared));
            }
        }
    }
}
