//! Scalar types. A value's bits are kept zero-extended in a `u64`.

use crate::keywords;

keywords! {
    pub enum Type { Bool = "bool", I32 = "i32", I64 = "i64", F16 = "f16", F32 = "f32", F64 = "f64" }
}

impl Type {
    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Type::Bool => 1,
            Type::F16 => 16,
            Type::I32 | Type::F32 => 32,
            Type::I64 | Type::F64 => 64,
        }
    }

    /// All of the type's bits set.
    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// Reads a value's bits as two's complement.
    pub fn signed(self, bits: u64) -> i64 {
        let spare = 64 - self.bits();
        (bits << spare) as i64 >> spare
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::F16 | Type::F32 | Type::F64)
    }

    /// The integer type that holds this type's bits.
    pub fn container(self) -> Type {
        if self.bits() == 64 { Type::I64 } else { Type::I32 }
    }

    /// The type of a mask with one bit for each lane of a warp.
    pub fn lane_mask(warp_width: u32) -> Type {
        if warp_width > 32 { Type::I64 } else { Type::I32 }
    }

    /// The stored fraction bits of a float type.
    pub fn fraction_bits(self) -> u32 {
        match self {
            Type::F16 => 10,
            Type::F32 => 23,
            _ => 52,
        }
    }

    /// The bits of positive infinity, which are also the mask of the exponent field.
    pub fn infinity(self) -> u64 {
        (self.sign_bit() - 1) >> self.fraction_bits() << self.fraction_bits()
    }

    /// The bits of the least positive normal number.
    pub fn least_normal(self) -> u64 {
        1 << self.fraction_bits()
    }

    pub fn exponent_bias(self) -> i32 {
        (self.infinity() >> self.fraction_bits() >> 1) as i32
    }

    pub fn is_nan(self, bits: u64) -> bool {
        bits & !self.sign_bit() > self.infinity()
    }

    /// The bits of the float of this type that is nearest to `value`.
    pub fn float_bits(self, value: f64) -> u64 {
        match self {
            Type::F16 => half::f16::from_f64(value).to_bits().into(),
            Type::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    pub fn float_value(self, bits: u64) -> f64 {
        match self {
            Type::F16 => half::f16::from_bits(bits as u16).to_f64(),
            Type::F32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }
}
