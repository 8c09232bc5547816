//! Values as a string of bits, which is how loads, stores and casts see them.

use super::pointer::{generic_bits, offset_in, tag_of};
use super::*;

/// Pieces of at most a word, in order. Bits that no piece covers are 0.
pub struct Bits<'a, 'f> {
    b: &'a Builder<'f>,
    /// The first bit, the number of bits, and a word with no others set.
    pieces: Vec<(u32, u32, Value)>,
}

/// The integer with a slot's bits.
pub fn integer_of(b: &Builder, slot: Slot, value: Value) -> Value {
    match slot {
        Slot::Bool => b.bit(value),
        Slot::Offset(space) => generic_bits(b, space, value),
        _ => b.bits_of(value),
    }
}

/// The inverse of [`integer_of`].
pub fn from_integer(b: &Builder, slot: Slot, bits: Value) -> Value {
    match slot {
        Slot::Bool => b.ne(bits, 0),
        Slot::Offset(_) => offset_in(b, bits),
        Slot::Tag => tag_of(b, bits),
        _ => b.bitcast(slot.ty(), bits),
    }
}

/// The slots with no padding between them, and with offsets that count bits.
pub fn dense(ty: &Ty) -> Result<Vec<(u32, Slot)>> {
    let mut end = 0;
    let place = |(_, slot): (u32, Slot)| {
        end += slot.bits();
        (end - if slot == Slot::Tag { 64 } else { slot.bits() }, slot)
    };
    Ok(ty.slots()?.into_iter().map(place).collect())
}

impl<'a, 'f> Bits<'a, 'f> {
    pub fn new(b: &'a Builder<'f>) -> Self {
        Bits { b, pieces: Vec::new() }
    }

    /// The offsets of `slots` count `unit` bits.
    pub fn pack(b: &'a Builder<'f>, slots: &[(u32, Slot)], unit: u32, parts: &[Value]) -> Self {
        let mut bits = Bits::new(b);
        for (&(offset, slot), &part) in slots.iter().zip(parts).filter(|((_, slot), _)| *slot != Slot::Tag) {
            for (skipped, word) in (0..).step_by(32).zip(b.split(integer_of(b, slot, part))) {
                bits.push(offset * unit + skipped, (slot.bits() - skipped).min(32), word);
            }
        }
        bits
    }

    pub fn push(&mut self, first: u32, count: u32, word: Value) {
        self.pieces.push((first, count, word));
    }

    pub fn unpack(&self, slots: &[(u32, Slot)], unit: u32) -> Values {
        let part = |&(offset, slot): &(u32, Slot)| {
            from_integer(
                self.b,
                slot,
                self.integer(offset * unit, if slot == Slot::Tag { 64 } else { slot.bits() }),
            )
        };
        slots.iter().map(part).collect()
    }

    /// An `i64` for more than 32 bits.
    pub fn integer(&self, first: u32, count: u32) -> Value {
        let b = self.b;
        if count > 32 {
            return b.pack(self.integer(first, 32), self.integer(first + 32, count - 32));
        }
        let later = &self.pieces[self.pieces.partition_point(|(start, length, _)| start + length <= first)..];
        let placed =
            later.iter().take_while(|(start, ..)| *start < first + count).map(|&(start, _, word)| {
                if start < first { b.shr(word, first - start) } else { b.shl(word, start - first) }
            });
        b.and(placed.reduce(|all, word| b.or(all, word)).unwrap_or(b.word(0)), u32::MAX >> (32 - count))
    }
}
