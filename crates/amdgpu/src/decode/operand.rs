//! What an operand's code stands for.

use anywarp_ir::{Signedness, Type};

pub const VCC: u32 = 106;
pub const FIRST_TRAP_REGISTER: u32 = 108;
pub const NULL: u32 = 124;
pub const M0: u32 = 125;
pub const EXEC: u32 = 126;
pub const SCALAR_REGISTERS: u32 = 128;
pub const VECTOR_REGISTERS: u32 = 256;

/// Operand codes beyond the scalar registers.
pub const DPP8: u32 = 233;
pub const DPP8_ANY_LANE: u32 = 234;
pub const DPP16: u32 = 250;
pub const LITERAL: u32 = 255;
pub const FIRST_VECTOR: u32 = 256;

/// From code 240 on. The last is 1/2π, whose `f64` form the hardware truncates.
pub const INLINE_FLOATS: [f64; 9] =
    [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, f64::from_bits(0x3fc4_5f30_6dc9_c882)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Also plain bits.
    Unsigned,
    Signed,
    Float,
    /// The high half of an `f32`.
    Bf16,
    /// One bit for each lane.
    Mask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Data {
    pub class: Class,
    pub bits: u32,
    /// Two numbers of 16 bits.
    pub is_pair: bool,
}

impl Data {
    pub const WORD: Data = Data::words(1);

    pub const fn words(count: u32) -> Data {
        Data { class: Class::Unsigned, bits: 32 * count, is_pair: false }
    }

    pub fn registers(self) -> u32 {
        self.bits.div_ceil(32)
    }

    /// Whether it is one half of a register.
    pub fn is_half(self) -> bool {
        self.bits == 16 && !self.is_pair
    }

    pub fn single(self) -> Data {
        Data { is_pair: false, ..self }
    }

    pub fn is_float(self) -> bool {
        matches!(self.class, Class::Float | Class::Bf16)
    }

    pub fn sign(self) -> Signedness {
        if self.class == Class::Signed { Signedness::Signed } else { Signedness::Unsigned }
    }

    /// The type that one such number is computed in.
    pub fn ty(self) -> Type {
        match (self.class, self.bits) {
            (Class::Float, 16) => Type::F16,
            (Class::Float, 64) => Type::F64,
            (Class::Float | Class::Bf16, _) => Type::F32,
            (_, 64) => Type::I64,
            _ => Type::I32,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Scalar(u32),
    Vector(u32),
    Integer(i32),
    /// An index into [`INLINE_FLOATS`].
    Float(usize),
    Literal(u32),
    /// The instruction's own 16 bits.
    Immediate(u32),
    Aperture {
        is_private: bool,
        is_limit: bool,
    },
    Scc,
    /// An address has no such part.
    Off,
}

impl Place {
    /// `None` if the code is reserved, or stands for a literal or DPP.
    pub fn of(code: u32) -> Option<Place> {
        Some(match code {
            0..SCALAR_REGISTERS => Place::Scalar(code),
            128..=192 => Place::Integer(code as i32 - 128),
            193..=208 => Place::Integer(192 - code as i32),
            235..=238 => Place::Aperture { is_private: code >= 237, is_limit: code.is_multiple_of(2) },
            240..=248 => Place::Float(code as usize - 240),
            253 => Place::Scc,
            FIRST_VECTOR.. => Place::Vector(code - FIRST_VECTOR),
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub place: Place,
    pub data: Data,
    pub negates: bool,
    /// For a packed instruction's high result this negates instead.
    pub is_absolute: bool,
    /// Which half is read, for the low and for the high result.
    pub takes_high: [bool; 2],
}

impl Operand {
    pub fn new(place: Place, data: Data) -> Self {
        Operand { place, data, negates: false, is_absolute: false, takes_high: [false, true] }
    }

    /// Whether its registers exist, and scalar ones are aligned as the hardware demands.
    pub fn is_valid(self) -> bool {
        let count = self.data.registers();
        match self.place {
            Place::Scalar(NULL) => true,
            Place::Scalar(first) => first + count <= SCALAR_REGISTERS && first.is_multiple_of(count.min(4)),
            Place::Vector(first) => first + count <= VECTOR_REGISTERS,
            _ => true,
        }
    }
}
