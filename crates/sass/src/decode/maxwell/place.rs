//! The places in a 64-bit word that operands are read from.

use crate::decode::field::{Field, bit, bits};
use crate::decode::modifier::{Choice, Condition, Modifier, SpecialRegister};
use crate::decode::{Bank, File, Kind, Operand, Reader};

/// What an arithmetic instruction has in its wide slot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Reg,
    Imm,
    Bank,
    /// The slot holds C, and B moves to C's register.
    BankC,
}

/// How the 20 bits of a short immediate make a word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Short {
    Signed,
    /// They are its top bits.
    Float,
    /// They are the top ten bits of each half.
    Halves,
    /// Only the first six belong to it.
    Count,
}

/// A range is its first bit and the bit after its last.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// A register whose number starts at this bit.
    In(File, u32),
    B(Short),
    C,
    Imm(u32, u32),
    /// An immediate in this range if the last bit is set, and otherwise a register at the first.
    RegOrImm(u32, (u32, u32), u32),
    /// The register in A's place, plus the range's number of units of so many bytes.
    Address(u32, u32, i32),
    IndexedConstant,
    /// An offset in this range, plus the register in A's place.
    Attribute(u32, u32),
    /// A word of the bank of handles.
    BoundHandle,
    ShortChannels,
    Condition(u32),
    Special,
    Target,
    /// A predicate that always holds, and takes no bits.
    Always,
    /// No operand. The bits of the range have no effect.
    Unused(u32, u32),
}

/// How a source's two halves are chosen.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Halves {
    Both,
    /// This bit takes the high one.
    Either(u32),
    /// Two bits from this one take both, the word as an `f32`, the low one twice or the high one twice.
    Swizzle(u32),
    /// Two bits from this one take the word, its low half or its high half.
    Part(u32),
    F32,
}

/// A place, with the bits that modify what is there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Slot {
    place: Place,
    negate: Option<u32>,
    absolute: Option<u32>,
    halves: Halves,
}

pub const fn slot(place: Place) -> Slot {
    Slot { place, negate: None, absolute: None, halves: Halves::Both }
}

pub const fn reg(start: u32) -> Slot {
    slot(Place::In(File::General, start))
}

pub const fn pred_out(start: u32) -> Slot {
    slot(Place::In(File::Predicate, start))
}

/// The bit after the number negates it.
pub const fn pred(start: u32) -> Slot {
    pred_out(start).neg(start + 3)
}

pub const SHORT_CHANNELS: Slot = slot(Place::ShortChannels);

impl Slot {
    pub const fn neg(self, index: u32) -> Slot {
        Slot { negate: Some(index), ..self }
    }

    pub const fn abs(self, index: u32) -> Slot {
        Slot { absolute: Some(index), ..self }
    }

    pub const fn half(self, index: u32) -> Slot {
        Slot { halves: Halves::Either(index), ..self }
    }

    pub const fn swizzle(self, start: u32) -> Slot {
        Slot { halves: Halves::Swizzle(start), ..self }
    }

    pub const fn part(self, start: u32) -> Slot {
        Slot { halves: Halves::Part(start), ..self }
    }

    pub const fn f32(self) -> Slot {
        Slot { halves: Halves::F32, ..self }
    }
}

const A_REGISTER: u32 = 8;
const B_REGISTER: u32 = 20;
const C_REGISTER: u32 = 39;
const SHORT_IMMEDIATE: Field = bits(20..39).and(bit(56));
const COUNT: Field = bits(20..26);
const BANK_WORD: Field = bits(20..34);
const BANK: Field = bits(34..39);
const HANDLE_WORD: Field = bits(36..49);
/// The hardware is told which bank this is, and NVIDIA's driver for the Switch says 2.
const HANDLE_BANK: u8 = 2;
const TARGET: Field = bits(20..44);
const SECOND_DESTINATION: u32 = 28;
const SHORT_CHANNEL_CHOICE: Field = bits(50..53);
/// The masks of a short texture form with one destination, and with two.
const FEW_CHANNELS: &[u32] = &[0b0001, 0b0010, 0b0100, 0b1000, 0b0011, 0b1001, 0b1010, 0b1100];
const MANY_CHANNELS: &[u32] = &[0b0111, 0b1011, 0b1101, 0b1110, 0b1111];

impl Reader<Form> {
    pub(super) fn operand(&mut self, slot: Slot) -> Operand {
        let mut operand = Operand::from(self.kind(slot.place));
        operand.negate = slot.negate.is_some_and(|index| self.flag(index));
        operand.absolute = slot.absolute.is_some_and(|index| self.flag(index));
        match slot.halves {
            Halves::Both => {}
            Halves::F32 => operand.is_f32 = true,
            Halves::Either(index) => operand.halves[0] = self.flag(index).into(),
            Halves::Swizzle(start) => match self.take(bits(start..start + 2)) as u32 {
                0 => {}
                1 => operand.is_f32 = true,
                choice => operand.halves = [choice - 2; 2],
            },
            Halves::Part(start) => {
                let field = bits(start..start + 2);
                self.modifier(&Modifier::unnamed(field, &[(0, ""), (1, ""), (2, "")]));
                operand.halves =
                    (field.read(self.word) as u32).checked_sub(1).map_or([0, 1], |half| [half; 2]);
            }
        }
        operand
    }

    fn kind(&mut self, place: Place) -> Kind {
        let general = |start| Place::In(File::General, start);
        match (place, self.variant) {
            (Place::In(file, start), _) => Kind::Register(self.register(file, start)),
            (Place::B(_), Form::Reg) => self.kind(general(B_REGISTER)),
            (Place::B(short), Form::Imm) => Kind::Immediate(self.short_immediate(short)),
            (Place::B(_), Form::Bank) | (Place::C, Form::BankC) => {
                let bank = Bank::Bound(self.take(BANK) as u8);
                Kind::Constant { bank, index: None, offset: 4 * self.take(BANK_WORD) as i32 }
            }
            (Place::B(_) | Place::C, _) => self.kind(general(C_REGISTER)),
            (Place::Imm(start, end), _) => Kind::Immediate(self.take(bits(start..end)) as u32),
            (Place::RegOrImm(register, (start, end), is_immediate), _) => {
                let place = if self.flag(is_immediate) { Place::Imm(start, end) } else { general(register) };
                self.kind(place)
            }
            (Place::Address(start, end, unit), _) => {
                let base = self.register(File::General, A_REGISTER);
                let offset = unit * self.offset(bits(start..end), !base.is_sink());
                Kind::Address { base, is_narrow: false, scale: 1, uniform: None, offset }
            }
            (Place::IndexedConstant, _) => {
                let index = self.index(File::General, A_REGISTER);
                let bank = Bank::Bound(self.take(bits(36..41)) as u8);
                Kind::Constant { bank, index, offset: self.offset(bits(20..36), index.is_some()) }
            }
            (Place::Attribute(start, end), _) => {
                let index = self.index(File::General, A_REGISTER);
                Kind::Attribute { index, offset: self.take(bits(start..end)) as u32 }
            }
            (Place::BoundHandle, _) => {
                let offset = 4 * self.take(HANDLE_WORD) as i32;
                Kind::Constant { bank: Bank::Bound(HANDLE_BANK), index: None, offset }
            }
            (Place::ShortChannels, _) => Kind::Immediate(self.short_channels()),
            (Place::Condition(start), _) => {
                self.choice(Condition::BITS.within(start..start + 5)).map_or(Kind::Absent, Kind::Condition)
            }
            (Place::Special, _) => {
                self.choice(SpecialRegister::BITS.within(20..28)).map_or(Kind::Absent, Kind::Special)
            }
            (Place::Target, _) => Kind::Target(self.next_offset + i64::from(self.offset(TARGET, true))),
            (Place::Always, _) => Kind::Condition(Condition::Always),
            (Place::Unused(start, end), _) => {
                self.seen |= (1 << end) - (1 << start);
                Kind::Absent
            }
        }
    }

    fn short_immediate(&mut self, short: Short) -> u32 {
        let number = self.take(if short == Short::Count { COUNT } else { SHORT_IMMEDIATE }) as u32;
        match short {
            Short::Count => number,
            Short::Signed => SHORT_IMMEDIATE.read_signed(self.word) as u32,
            Short::Float => number << 12,
            Short::Halves => (number >> 10) << 22 | (number & 0x3ff) << 6,
        }
    }

    fn short_channels(&mut self) -> u32 {
        let has_second = self.index(File::General, SECOND_DESTINATION).is_some();
        let masks = if has_second { MANY_CHANNELS } else { FEW_CHANNELS };
        masks.get(self.take(SHORT_CHANNEL_CHOICE) as usize).copied().unwrap_or_else(|| {
            self.unknown |= SHORT_CHANNEL_CHOICE.0;
            0
        })
    }
}
