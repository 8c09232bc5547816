//! Machine words to instructions. Nothing here says what an instruction does.

mod image;
mod memory;
mod operand;
mod rdna3;
mod scalar;
mod table;
mod vector;

pub use image::{IMAGE_TYPES, ImageFlags};
pub use operand::*;
pub use table::{Format, Row};

use crate::opcode::Opcode;
use anywarp_ir::{Error, Result};
use rdna3::ROWS;
use smallvec::SmallVec;
use table::Slot;

#[derive(Clone, Copy)]
pub struct Bits(pub u128);

impl Bits {
    pub fn field(self, first: u32, width: u32) -> u32 {
        (self.0 >> first) as u32 & u32::MAX >> (32 - width)
    }

    pub fn signed(self, first: u32, width: u32) -> i32 {
        (self.field(first, width) << (32 - width)) as i32 >> (32 - width)
    }

    pub fn flag(self, bit: u32) -> bool {
        self.field(bit, 1) == 1
    }
}

/// Which lane a vector instruction's first source comes from.
#[derive(Clone, Copy, Debug)]
pub enum Pattern {
    /// Three bits for each lane of eight.
    Eight(u32),
    /// Two bits for each lane of a quad.
    Quad(u32),
    ShiftLeft(u32),
    ShiftRight(u32),
    RotateRight(u32),
    Mirror,
    HalfMirror,
    Share(u32),
    Xor(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Dpp {
    pub pattern: Pattern,
    pub reads_inactive: bool,
    /// A lane with no source reads 0, instead of being switched off.
    pub fills_zero: bool,
    /// The rows of 16 lanes, and the quads in each, that write.
    pub rows: u32,
    pub banks: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Flags {
    pub clamp: bool,
    /// 1 to 3 multiply the result by 2, 4 and 0.5.
    pub scale: u32,
    /// It is in a VOP3 encoding.
    pub is_long: bool,
    pub glc: bool,
    pub slc: bool,
    pub dlc: bool,
    pub gds: bool,
    pub has_index: bool,
    pub has_offset: bool,
    pub image: Option<ImageFlags>,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub bytes: u32,
    pub(crate) row: &'static Row,
    /// A second result is a mask of carries.
    pub(crate) results: SmallVec<[Operand; 2]>,
    pub(crate) sources: SmallVec<[Operand; 4]>,
    /// Of an address.
    pub(crate) offset: i32,
    pub(crate) flags: Flags,
    pub(crate) dpp: Option<Dpp>,
    /// The other half of a dual instruction.
    pub(crate) partner: Option<Box<Instruction>>,
}

/// The name of every instruction that decodes.
pub fn mnemonics() -> impl Iterator<Item = &'static str> {
    ROWS.values().map(|row| row.name.as_str())
}

struct Decoder {
    bits: Bits,
    wave_size: u32,
    /// The length without a literal.
    words: u32,
    has_literal: bool,
}

/// The instruction at the start of `code`.
pub fn decode(code: &[u8], wave_size: u32) -> Result<Instruction> {
    let bits = Bits(code.iter().take(16).rfold(0, |bits, &byte| bits << 8 | u128::from(byte)));
    let mut decoder = Decoder { bits, wave_size, words: 1, has_literal: false };
    let decoded = decoder.instruction();
    let words = decoder.words + u32::from(decoder.has_literal);
    if code.len() < 4 * words as usize {
        return Err(Error::malformed("the code ends before this instruction does"));
    }
    let with_bits = |error: Error| {
        let hex: Vec<String> = (0..words).map(|word| format!("{:08x}", bits.field(32 * word, 32))).collect();
        Error::new(error.kind, format!("{} (`{}`)", error.message, hex.join(" "))).with_cause(error.message)
    };
    decoded.map(|instruction| Instruction { bytes: 4 * words, ..instruction }).map_err(with_bits)
}

impl Decoder {
    fn instruction(&mut self) -> Result<Instruction> {
        let (bits, top) = (self.bits, self.bits.field(23, 9));
        self.words = if bits.field(30, 2) == 0b11 && top >> 1 != 0b1100_1110 { 2 } else { 1 };
        let refuse = |what: &str| Err(Error::unsupported(format!("{what} instructions are not supported")));
        let instruction = match top >> 3 {
            0..0b10_0000 => self.short_vector(),
            0b10_0000..0b11_0000 => self.scalar(),
            0b11_0010 => self.dual(),
            0b11_0011 if top >> 1 == 0b1100_1100 => self.packed(),
            0b11_0101 => self.long_vector(),
            0b11_0110 => self.data_share(),
            0b11_0111 => self.flat(),
            0b11_1000 => self.buffer(),
            0b11_1101 => self.scalar_memory(),
            0b11_1010 => refuse("typed buffer"),
            0b11_1100 => self.image(),
            0b11_0011 | 0b11_1110 => refuse("graphics"),
            _ => Err(Error::malformed("this is no RDNA3 instruction")),
        }?;
        if !instruction.parts().flat_map(Instruction::operands).all(Operand::is_valid) {
            return Err(Error::malformed(format!(
                "`{}` names registers that are misaligned or do not exist",
                instruction.row.name
            )));
        }
        Ok(instruction)
    }

    fn start(&self, format: Format, opcode: u32) -> Result<Instruction> {
        let unknown = || {
            Error::unsupported(format!(
                "opcode {opcode} of the {} format is not known",
                format!("{format:?}").to_uppercase()
            ))
        };
        Ok(Instruction {
            bytes: 0,
            row: ROWS.get(&(format, opcode)).ok_or_else(unknown)?,
            results: SmallVec::new(),
            sources: SmallVec::new(),
            offset: 0,
            flags: Flags::default(),
            dpp: None,
            partner: None,
        })
    }

    fn data(&self, slot: Slot) -> Data {
        match slot {
            Slot::Data(data) | Slot::Literal(data) => data,
            Slot::Mask => Data { class: Class::Mask, bits: self.wave_size, is_pair: false },
            Slot::Immediate | Slot::Scalar => Data::WORD,
            Slot::Accumulator => Data::words(16 * 16 / self.wave_size),
        }
    }

    fn operand(&mut self, slot: Slot, code: u32) -> Result<Operand> {
        self.has_literal |= code == LITERAL;
        let place = if code == LITERAL {
            Some(Place::Literal(self.bits.field(32 * self.words, 32)))
        } else {
            Place::of(code)
        };
        let place = place.filter(|place| slot != Slot::Mask || !matches!(place, Place::Vector(_)));
        Ok(Operand::new(
            place.ok_or_else(|| Error::unsupported(format!("operand code {code} is not supported here")))?,
            self.data(slot),
        ))
    }

    fn vector(&self, slot: Slot, first: u32) -> Operand {
        Operand::new(Place::Vector(self.bits.field(first, 8)), self.data(slot))
    }
}

impl Instruction {
    pub(crate) fn operands(&self) -> impl Iterator<Item = Operand> {
        self.results.iter().chain(&self.sources).copied()
    }

    /// Itself, or both halves of a dual instruction.
    pub(crate) fn parts(&self) -> impl Iterator<Item = &Instruction> {
        std::iter::once(self).chain(self.partner.as_deref())
    }

    pub(crate) fn opcode(&self) -> Opcode {
        self.row.opcode
    }

    pub(crate) fn immediate(&self) -> u32 {
        self.sources
            .iter()
            .find_map(|source| if let Place::Immediate(bits) = source.place { Some(bits) } else { None })
            .unwrap_or(0)
    }
}
