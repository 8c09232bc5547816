//! The matrix instructions.

use super::Lifter;
use crate::decode::modifier::*;
use anywarp_devicelib::nvidia;
use anywarp_ir::*;

impl Lifter<'_, '_> {
    fn matrix_multiply(&self, shape: MatrixShape, elements: [MatrixElement; 3]) -> Result<()> {
        let product = MatrixProduct::of_ptx(shape, elements)
            .ok_or_else(|| Error::unsupported("this shape is not defined for these element types"))?;
        let mut words = Values::new();
        for (index, fragment) in (1..).zip(product.fragments()) {
            words.extend(self.words(index, fragment.words())?);
        }
        self.write_words(0, &self.b.matrix_multiply(product, &words[..]))
    }

    pub fn half_matrix_multiply(&self) -> Result<()> {
        let shape = if self.inst.has(HMMA_K16) { MatrixShape::M16N8K16 } else { MatrixShape::M16N8K8 };
        let sums = if self.inst.has(HMMA_F32) { MatrixElement::F32 } else { MatrixElement::F16 };
        self.matrix_multiply(shape, [MatrixElement::F16, MatrixElement::F16, sums])
    }

    pub fn int_matrix_multiply(&self) -> Result<()> {
        let shape = match self.inst.choice()? {
            ImmaShape::M8N8K16 => MatrixShape::M8N8K16,
            ImmaShape::M8N8K32 => MatrixShape::M8N8K32,
            ImmaShape::M16N8K16 => MatrixShape::M16N8K16,
            ImmaShape::M16N8K32 => MatrixShape::M16N8K32,
            ImmaShape::M16N8K64 => MatrixShape::M16N8K64,
        };
        let element = |signed, nibbles| match (self.inst.has(signed), self.inst.has(nibbles)) {
            (false, false) => MatrixElement::U8,
            (true, false) => MatrixElement::S8,
            (false, true) => MatrixElement::U4,
            (true, true) => MatrixElement::S4,
        };
        let c = if self.inst.has(IMMA_SAT) { MatrixElement::SaturatingS32 } else { MatrixElement::S32 };
        self.matrix_multiply(
            shape,
            [element(IMMA_A_SIGNED, IMMA_A_NIBBLES), element(IMMA_B_SIGNED, IMMA_B_NIBBLES), c],
        )
    }

    pub fn load_matrices(&self) -> Result<()> {
        let rows = self.address(1, Space::Shared)?;
        let order = self.access(Space::Shared, Size::B4).order;
        let matrix = |index| nvidia::load_matrix(self.b, order, rows, index, self.inst.has(TRANSPOSED));
        let count = 1 << self.inst.choice::<MatrixCount>()? as u32;
        self.write_words(0, &(0..count).map(matrix).collect::<Values>())
    }
}
