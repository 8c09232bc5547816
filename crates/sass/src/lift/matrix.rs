//! The matrix instructions. In an 8 x 8 matrix of halves, quad `r` holds row `r`, two elements a lane.

use super::Lifter;
use crate::decode::modifier::*;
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

    /// This lane's quad, and its place in the quad.
    fn quad_position(&self) -> (Value, Value) {
        let lane = self.b.lane();
        (self.b.shr(lane, 2), self.b.and(lane, 3))
    }

    /// Lanes `8 i` to `8 i + 7` give the addresses of the rows of matrix `i`.
    pub fn load_matrices(&self) -> Result<()> {
        let (b, rows, (quad, place)) = (self.b, self.address(1, Space::Shared)?, self.quad_position());
        let matrix = |index: u32| {
            let load = |size: Size, row, column| {
                let start = b.shuffle(rows, b.or(row, 8 * index));
                b.load(self.access(Space::Shared, size), b.add(start, b.mul(column, size.bytes())))[0]
            };
            if !self.inst.has(TRANSPOSED) {
                return load(Size::B4, quad, place);
            }
            let [low, high] = [0, 1].map(|half: u32| load(Size::B2, b.or(b.mul(place, 2), half), quad));
            b.or(low, b.shl(high, 16))
        };
        self.write_words(
            0,
            &(0..1 << self.inst.choice::<MatrixCount>()? as u32).map(matrix).collect::<Values>(),
        )
    }

    pub fn transposed(&self, word: Value) -> Value {
        let (b, (quad, place)) = (self.b, self.quad_position());
        // Element (quad, column) comes from row `column`, where lane `quad / 2` has it.
        let [low, high] = [0, 1].map(|half: u32| {
            let source = b.or(b.or(b.mul(place, 8), 4 * half), b.shr(quad, 1));
            b.bitcast(Type::F16, b.shr(b.shuffle(word, source), b.mul(b.and(quad, 1), 16)))
        });
        self.join_halves(low, high)
    }
}
