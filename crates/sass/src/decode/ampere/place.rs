//! The places in a 128-bit word that operands are read from.

use super::Variant;
use crate::decode::field::{Field, bit, bits};
use crate::decode::modifier::{Choice, Modifier, SpecialRegister, fixed};
use crate::decode::{Bank, File, Kind, Operand, Reader, Register};

/// Which modifiers an arithmetic source takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Plain,
    Negatable,
    /// Negatable unless it is moved to the third register slot, whose bit the instruction uses otherwise.
    NegatableInPlace,
    Float,
    /// A float that, if it is a half, can be either one of the word.
    FloatOrHalf,
    HalfPair,
    /// Like `HalfPair`. In the wide slot, its halves can also be swapped with the high one negated.
    RotatableHalfPair,
}

/// Where an operand is. Registers are uniform ones in the uniform variant of an instruction.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    /// A register whose number starts at this bit.
    Reg(u32),
    /// Like `Reg`, in a file that does not depend on the variant.
    In(File, u32),
    PredOut(u32),
    /// The bit after the number negates it.
    Pred(u32),
    /// Like `Pred`, in a file that does not depend on the variant.
    PredIn(File, u32),
    /// Like `Pred`, and uniform if the bit before the number is set.
    EitherPred(u32),
    /// Like `Pred`, with the number counted from the top.
    ReversedPred(u32),
    /// The first arithmetic source, always a register.
    A(Source),
    /// The second and third arithmetic sources. The form says which of them is in the wide slot.
    B(Source),
    C(Source),
    /// Whatever is in the wide slot.
    Wide(Source),
    Imm(Field),
    /// A register at this bit, or an immediate in the forms of the set.
    RegOrImm(u32, u8, Field),
    /// In some forms, a uniform register at this bit can be added.
    Address(u32),
    ScaledAddress(u32),
    /// Like `Address`. With the uniform register, the second bit says that the other one is a pair.
    GlobalAddress(u32, u32),
    /// An offset in this field, and a register if the flag is set. Without one the offset counts words.
    Attribute(Field, bool),
    /// In a bank, in a uniform register, or else among the sources.
    TextureHandle,
    /// In a bank or in the third slot.
    SurfaceHandle,
    /// A bank and offset with an index register at this bit, if any.
    Constant(Option<u32>),
    /// A bound bank and an offset, with a uniform register as the index.
    UniformlyIndexedConstant,
    /// A pixel shader's attribute, with a uniform register as the index.
    IndexedAttribute(Field),
    Target(Field),
    Special,
    /// The operand if the flag is set. Otherwise its bits have no effect.
    When(Modifier, &'static Place),
    /// Bits that have no effect. This is no operand, and stands after the others.
    Unused(Field),
}

const WIDE_SLOT: u32 = 32;
const THIRD_SLOT: u32 = 64;
const USES_UNIFORM_REGISTER: Field = bit(91);
const BANK: Field = bits(54..59);
const BANK_OFFSET: Field = bits(38..54);
const ADDRESS_REGISTER: u32 = 24;
const ADDRESS_OFFSET: Field = bits(40..64);
const ADDRESS_SCALE: Field = bits(78..80);
const HANDLE_WORD: Field = bits(40..54);
const HANDLE_REGISTER: u32 = 40;
const HANDLE_AMONG_SOURCES: Field = bit(59);
const ROTATES_HALVES: u32 = 86;

/// The bits that modify the source in one slot.
struct SlotBits {
    negate: u32,
    absolute: u32,
    swizzle: u32,
}

const A_BITS: SlotBits = SlotBits { negate: 72, absolute: 73, swizzle: 74 };
const WIDE_BITS: SlotBits = SlotBits { negate: 63, absolute: 62, swizzle: 60 };
const THIRD_BITS: SlotBits = SlotBits { negate: 75, absolute: 74, swizzle: 81 };
const THIRD_HALF_BITS: SlotBits = SlotBits { negate: 84, absolute: 83, swizzle: 81 };

/// A set of forms. The form is the top three bits of the opcode, and says what the wide slot holds.
pub const fn forms(list: &[u8]) -> u8 {
    match list {
        [] => 0,
        [first, rest @ ..] => 1 << *first | forms(rest),
    }
}

pub const IMMEDIATE_FORMS: u8 = forms(&[2, 4]);
pub const CONSTANT_FORMS: u8 = forms(&[3, 5]);
pub const UNIFORM_FORMS: u8 = forms(&[6, 7]);
/// The forms in which the wide slot holds C, and B moves to the third slot.
pub const SWAPPED_FORMS: u8 = forms(&[2, 3, 7]);
const UNIFORM_ADDRESS_FORMS: u8 = forms(&[4, 7]);
const BOUND_SURFACE_FORMS: u8 = forms(&[2, 5]);

impl Reader<Variant> {
    fn has_form(&self, set: u8) -> bool {
        set >> self.variant.form & 1 == 1
    }

    fn own_register(&mut self, start: u32) -> Register {
        self.register(if self.variant.is_uniform { File::Uniform } else { File::General }, start)
    }

    fn own_predicates(&self) -> File {
        if self.variant.is_uniform { File::UniformPredicate } else { File::Predicate }
    }

    pub(super) fn operand(&mut self, place: Place) -> Operand {
        let kind = match place {
            Place::Reg(start) => Kind::Register(self.own_register(start)),
            Place::In(file, start) => Kind::Register(self.register(file, start)),
            Place::PredOut(start) => Kind::Register(self.register(self.own_predicates(), start)),
            Place::Pred(start) => return self.operand(Place::PredIn(self.own_predicates(), start)),
            Place::PredIn(file, start) => {
                return Operand { negate: self.flag(start + 3), ..self.operand(Place::In(file, start)) };
            }
            Place::EitherPred(start) => {
                let file = if self.flag(start - 1) { File::UniformPredicate } else { self.own_predicates() };
                return self.operand(Place::PredIn(file, start));
            }
            Place::ReversedPred(start) => {
                let Register { file, index } = self.register(File::Predicate, start);
                return Operand {
                    negate: self.flag(start + 3),
                    ..Kind::Register(Register { file, index: file.sink() - index }).into()
                };
            }
            Place::A(source) => {
                let register = self.own_register(24);
                return self.modified(Kind::Register(register), source, &A_BITS);
            }
            Place::B(source) if self.has_form(SWAPPED_FORMS) => return self.third_slot(source),
            Place::C(source) if !self.has_form(SWAPPED_FORMS) => return self.third_slot(source),
            Place::B(source) | Place::C(source) | Place::Wide(source) => return self.wide_slot(source),
            Place::RegOrImm(start, set, _) if !self.has_form(set) => Kind::Register(self.own_register(start)),
            Place::Imm(field) | Place::RegOrImm(_, _, field) => Kind::Immediate(self.take(field) as u32),
            Place::Address(uniform) => self.address(1, uniform, None),
            Place::ScaledAddress(uniform) => {
                let scale = [1, 4, 8, 16][self.take(ADDRESS_SCALE) as usize];
                self.address(scale, uniform, None)
            }
            Place::GlobalAddress(uniform, is_pair) => self.address(1, uniform, Some(is_pair)),
            Place::Attribute(field, has_index) => Kind::Attribute {
                index: has_index
                    .then(|| self.own_register(ADDRESS_REGISTER))
                    .filter(|index| !index.is_sink()),
                offset: self.take(field) as u32 * if has_index { 1 } else { 4 },
            },
            Place::TextureHandle if self.has_form(CONSTANT_FORMS) => self.bound_handle(),
            Place::TextureHandle if self.has_form(UNIFORM_FORMS) => {
                self.modifier(&fixed!(USES_UNIFORM_REGISTER, 1));
                Kind::Register(self.register(File::Uniform, HANDLE_REGISTER))
            }
            Place::TextureHandle => {
                self.modifier(&fixed!(HANDLE_AMONG_SOURCES, 1));
                Kind::Absent
            }
            Place::SurfaceHandle if self.has_form(BOUND_SURFACE_FORMS) => self.bound_handle(),
            Place::SurfaceHandle => Kind::Register(self.own_register(THIRD_SLOT)),
            Place::Constant(index) => {
                let index = index.map(|start| self.own_register(start)).filter(|index| !index.is_sink());
                Kind::Constant {
                    bank: self.bank(ADDRESS_REGISTER),
                    index,
                    offset: self.offset(BANK_OFFSET, index.is_some()),
                }
            }
            Place::UniformlyIndexedConstant => {
                let index = self.index(File::Uniform, ADDRESS_REGISTER);
                let bank = Bank::Bound(self.take(BANK) as u8);
                Kind::Constant { bank, index, offset: self.offset(BANK_OFFSET, index.is_some()) }
            }
            Place::IndexedAttribute(field) => Kind::Attribute {
                index: self.index(File::Uniform, ADDRESS_REGISTER),
                offset: 4 * self.take(field) as u32,
            },
            Place::Target(field) => {
                self.take(field);
                Kind::Target(self.next_offset + 4 * field.read_signed(self.word))
            }
            Place::Special => self.choice(SpecialRegister::BITS).map_or(Kind::Absent, Kind::Special),
            Place::When(flag, place) => {
                let operand = self.operand(*place);
                return if flag.field.read(self.word) == 1 { operand } else { Kind::Absent.into() };
            }
            Place::Unused(field) => {
                self.take(field);
                Kind::Absent
            }
        };
        kind.into()
    }

    fn address(&mut self, scale: u32, uniform: u32, is_pair: Option<u32>) -> Kind {
        let base = self.own_register(ADDRESS_REGISTER);
        let adds_uniform = self.has_form(UNIFORM_ADDRESS_FORMS) && self.take(USES_UNIFORM_REGISTER) == 1;
        let is_narrow = adds_uniform && is_pair.is_some_and(|bit| !self.flag(bit));
        let uniform =
            adds_uniform.then(|| self.register(File::Uniform, uniform)).filter(|uniform| !uniform.is_sink());
        let offset = self.offset(ADDRESS_OFFSET, !base.is_sink() || uniform.is_some());
        Kind::Address { base, is_narrow, scale, uniform, offset }
    }

    fn bound_handle(&mut self) -> Kind {
        Kind::Constant {
            bank: Bank::Bound(self.take(BANK) as u8),
            index: None,
            offset: 4 * self.take(HANDLE_WORD) as i32,
        }
    }

    fn bank(&mut self, handle_start: u32) -> Bank {
        if self.take(USES_UNIFORM_REGISTER) == 1 {
            Bank::Bindless(self.register(File::Uniform, handle_start))
        } else {
            Bank::Bound(self.take(BANK) as u8)
        }
    }

    fn wide_slot(&mut self, source: Source) -> Operand {
        if self.variant.is_uniform || self.has_form(UNIFORM_FORMS) {
            self.take(USES_UNIFORM_REGISTER);
        }
        let kind = if self.has_form(IMMEDIATE_FORMS) {
            return Kind::Immediate(self.take(bits(WIDE_SLOT..THIRD_SLOT)) as u32).into();
        } else if self.has_form(CONSTANT_FORMS) {
            Kind::Constant {
                bank: self.bank(WIDE_SLOT),
                index: None,
                offset: self.offset(BANK_OFFSET, false),
            }
        } else if self.has_form(UNIFORM_FORMS) {
            Kind::Register(self.register(File::Uniform, WIDE_SLOT))
        } else {
            Kind::Register(self.own_register(WIDE_SLOT))
        };
        let operand = self.modified(kind, source, &WIDE_BITS);
        if source == Source::RotatableHalfPair && operand.halves == [0, 1] && self.flag(ROTATES_HALVES) {
            return Operand { halves: [1, 0], negate_low: true, ..operand };
        }
        operand
    }

    fn third_slot(&mut self, source: Source) -> Operand {
        let kind = Kind::Register(self.own_register(THIRD_SLOT));
        match source {
            Source::NegatableInPlace => kind.into(),
            Source::HalfPair | Source::RotatableHalfPair => self.modified(kind, source, &THIRD_HALF_BITS),
            _ => self.modified(kind, source, &THIRD_BITS),
        }
    }

    fn modified(&mut self, kind: Kind, source: Source, slot: &SlotBits) -> Operand {
        let is_float = !matches!(source, Source::Plain | Source::Negatable | Source::NegatableInPlace);
        let swizzle = bits(slot.swizzle..slot.swizzle + 2);
        let halves = match source {
            Source::FloatOrHalf => [self.flag(slot.swizzle).into(), 1],
            Source::HalfPair | Source::RotatableHalfPair => {
                self.modifier(&Modifier::unnamed(swizzle, &[(0, ""), (2, ""), (3, "")]));
                if swizzle.read(self.word) == 0 { [0, 1] } else { [self.flag(slot.swizzle).into(); 2] }
            }
            _ => [0, 1],
        };
        Operand {
            negate: source != Source::Plain && self.flag(slot.negate),
            absolute: is_float && self.flag(slot.absolute),
            halves,
            ..kind.into()
        }
    }
}
