//! Warp-wide matrix products, and how their matrices are spread over 32 lanes.
//!
//! The layouts are those of the PTX manual's `mma` instruction.

use crate::attribute::{keywords, records};

keywords! {
    pub enum MatrixShape {
        M8N8K16 = "m8n8k16", M8N8K32 = "m8n8k32", M16N8K8 = "m16n8k8", M16N8K16 = "m16n8k16",
        M16N8K32 = "m16n8k32", M16N8K64 = "m16n8k64",
    }

    pub enum MatrixElement {
        F16 = "f16", F32 = "f32", U4 = "u4", S4 = "s4", U8 = "u8", S8 = "s8", S32 = "s32",
        /// A 32-bit sum that is clamped instead of wrapping.
        SaturatingS32 = "s32sat",
    }
}

records! {
    /// `a * b + c`, where the result has the type of `c`.
    pub struct MatrixProduct { shape: MatrixShape, a: MatrixElement, b: MatrixElement, c: MatrixElement }
}

/// One lane's share of a matrix. B counts as transposed, so a row of A or B runs along K.
///
/// A row belongs to the four lanes of quad `row % 8`, which take turns holding `run` adjacent elements.
#[derive(Clone, Copy, Debug)]
pub struct Fragment {
    pub rows: u32,
    pub columns: u32,
    pub element: MatrixElement,
    pub run: u32,
}

impl MatrixElement {
    pub fn bits(self) -> u32 {
        match self {
            Self::U4 | Self::S4 => 4,
            Self::U8 | Self::S8 => 8,
            Self::F16 => 16,
            Self::F32 | Self::S32 | Self::SaturatingS32 => 32,
        }
    }

    pub fn is_signed(self) -> bool {
        !matches!(self, Self::U4 | Self::U8)
    }
}

impl MatrixProduct {
    pub const WARP_WIDTH: u32 = 32;

    pub fn fragments(self) -> [Fragment; 3] {
        let (m, k) = match self.shape {
            MatrixShape::M8N8K16 => (8, 16),
            MatrixShape::M8N8K32 => (8, 32),
            MatrixShape::M16N8K8 => (16, 8),
            MatrixShape::M16N8K16 => (16, 16),
            MatrixShape::M16N8K32 => (16, 32),
            MatrixShape::M16N8K64 => (16, 64),
        };
        let factor =
            |rows, element: MatrixElement| Fragment { rows, columns: k, element, run: 32 / element.bits() };
        [factor(m, self.a), factor(8, self.b), Fragment { rows: m, columns: 8, element: self.c, run: 2 }]
    }

    pub fn is_float(self) -> bool {
        self.a == MatrixElement::F16
    }

    pub fn is_valid(self) -> bool {
        use MatrixElement::*;
        let [a, ..] = self.fragments();
        let types = matches!(
            (self.a, self.b, self.c),
            (F16, F16, F16 | F32)
                | (U4 | S4, U4 | S4, S32 | SaturatingS32)
                | (U8 | S8, U8 | S8, S32 | SaturatingS32)
        );
        types && [4 * a.run, 8 * a.run].contains(&a.columns)
    }
}

impl Fragment {
    /// How many 32-bit words each lane holds.
    pub fn words(self) -> usize {
        (self.rows * self.columns * self.element.bits() / 32 / MatrixProduct::WARP_WIDTH) as usize
    }

    /// The lane, word and first bit of an element.
    pub fn locate(self, row: u32, column: u32) -> (u32, usize, u32) {
        let (turn, within_run) = (column / self.run, column % self.run);
        let run_index = turn / 4 * (self.rows / 8) + row / 8;
        let bit = (run_index * self.run + within_run) * self.element.bits();
        (row % 8 * 4 + turn % 4, bit as usize / 32, bit % 32)
    }
}
