//! The types that instructions and variables name.

use anywarp_ir::{Signedness, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Predicate,
    Bits,
    Unsigned,
    Signed,
    /// IEEE 754's binary formats.
    Float,
    Bf16,
    Tf32,
    E4M3,
    E5M2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ty {
    pub kind: Kind,
    /// Of one element.
    pub bits: u32,
    /// 2 for a packed pair, and otherwise 1.
    pub elements: u32,
}

pub const PRED: Ty = Ty::new(Kind::Predicate, 1);
pub const U32: Ty = Ty::new(Kind::Unsigned, 32);
pub const S32: Ty = Ty::new(Kind::Signed, 32);
pub const U64: Ty = Ty::new(Kind::Unsigned, 64);
pub const F16: Ty = Ty::new(Kind::Float, 16);
pub const F32: Ty = Ty::new(Kind::Float, 32);
pub const F64: Ty = Ty::new(Kind::Float, 64);

impl Ty {
    pub const fn new(kind: Kind, bits: u32) -> Ty {
        Ty { kind, bits, elements: 1 }
    }

    pub fn from_name(name: &str) -> Option<Ty> {
        let pair = |kind, bits| Ty { kind, bits, elements: 2 };
        Some(match name {
            "pred" => PRED,
            "f16" => F16,
            "f32" => F32,
            "f64" => F64,
            "f16x2" => pair(Kind::Float, 16),
            "bf16" => Ty::new(Kind::Bf16, 16),
            "bf16x2" => pair(Kind::Bf16, 16),
            "tf32" => Ty::new(Kind::Tf32, 32),
            "e4m3" => Ty::new(Kind::E4M3, 8),
            "e5m2" => Ty::new(Kind::E5M2, 8),
            "e4m3x2" => pair(Kind::E4M3, 8),
            "e5m2x2" => pair(Kind::E5M2, 8),
            "b1" => Ty::new(Kind::Bits, 1),
            "b128" => Ty::new(Kind::Bits, 128),
            _ => {
                let (letter, digits) = name.split_at_checked(1)?;
                let (_, kind) = [("b", Kind::Bits), ("u", Kind::Unsigned), ("s", Kind::Signed)]
                    .into_iter()
                    .find(|(own, _)| *own == letter)?;
                let bits = digits.parse().ok().filter(|bits| [2, 4, 8, 16, 32, 64].contains(bits))?;
                Ty::new(kind, bits)
            }
        })
    }

    /// Of all its elements.
    pub fn width(self) -> u32 {
        self.bits * self.elements
    }

    pub fn bytes(self) -> u32 {
        self.width().div_ceil(8)
    }

    pub fn element(self) -> Ty {
        Ty::new(self.kind, self.bits)
    }

    /// The IR's type for its bits.
    pub fn container(self) -> Type {
        match self.width() {
            _ if self.kind == Kind::Predicate => Type::Bool,
            64.. => Type::I64,
            _ => Type::I32,
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self.kind, Kind::Bits | Kind::Unsigned | Kind::Signed)
    }

    /// Whether it is a float that arithmetic is defined on.
    pub fn is_float(self) -> bool {
        matches!(self.kind, Kind::Float | Kind::Bf16)
    }

    pub fn sign(self) -> Signedness {
        if self.kind == Kind::Signed { Signedness::Signed } else { Signedness::Unsigned }
    }

    /// The IR's float type that holds an element's value.
    pub fn float(self) -> Type {
        match (self.kind, self.bits) {
            (Kind::Float, 16) => Type::F16,
            (Kind::Float, 64) => Type::F64,
            _ => Type::F32,
        }
    }

    /// The least and the greatest integer.
    pub fn range(self) -> [i128; 2] {
        let count = 1i128 << self.bits;
        if self.kind == Kind::Signed { [-count / 2, count / 2 - 1] } else { [0, count - 1] }
    }
}
