//! WMMA: a product of 16 by 16 matrices, whatever EXEC is.
//!
//! Lane `n` of every 16 holds row `n` of A and column `n` of B. Of the sums it holds column `n`, and
//! the groups of 16 lanes take turns at its rows, a register for each.

use super::Lifter;
use crate::decode::{Class, Data, Operand, Place};
use anywarp_ir::*;

const SINGLE: Data = Data { class: Class::Float, bits: 32, is_pair: false };

fn layouts(wave_size: u32) -> [Layout; 3] {
    let (digits, groups) = (Digit::run, (wave_size / 16).ilog2());
    let factor = Layout {
        slots: digits(Digit::Column, 0..4),
        lanes: [digits(Digit::Row, 0..4), vec![Digit::Copy; groups as usize]].concat(),
    };
    let sums = Layout {
        slots: digits(Digit::Row, groups..4),
        lanes: [digits(Digit::Column, 0..4), digits(Digit::Row, 0..groups)].concat(),
    };
    [factor.clone(), factor, sums]
}

impl Lifter<'_, '_> {
    /// Floats are summed as `f32`. An integer factor is signed if its operand has the NEG bit.
    fn product(self) -> Option<MatrixProduct> {
        use MatrixElement::*;
        let (inst, factor) = (self.inst, self.inst.row.data);
        let element = |index: usize| match (index, factor.class, factor.bits, inst.sources[index].negates) {
            (2, ..) if factor.is_float() => F32,
            (2, ..) if inst.flags.clamp => SaturatingS32,
            (2, ..) => S32,
            (_, Class::Float, ..) => F16,
            (_, Class::Bf16, ..) => BF16,
            (.., 8, true) => S8,
            (.., 8, false) => U8,
            (.., true) => S4,
            (.., false) => U4,
        };
        let layouts = layouts(self.r.wave_size);
        let [a, b, c] = [0, 1, 2].map(|index| Fragment::new(element(index), &layouts[index]));
        Some(MatrixProduct { a: a?, b: b?, c: c? })
    }

    pub fn matrix_product(self) -> Result<()> {
        let (b, r, inst, factor) = (self.b, self.r, self.inst, self.inst.row.data);
        let whole = |operand: Operand, data: Data| -> Values {
            let count = operand.data.registers();
            match operand.place {
                Place::Vector(first) => {
                    (first..first + count).map(|register| r.whole_vector(register)).collect()
                }
                _ => Values::from_elem(self.words(Operand { data, ..operand })[0], count as usize),
            }
        };
        let sum = if inst.row.result_data.bits == 32 || !factor.is_float() { SINGLE } else { factor };
        let [mut rows, mut columns, mut starts] =
            [(0, factor), (1, factor), (2, sum)].map(|(index, data)| whole(inst.sources[index], data));
        // Sums of 16 bits use one half of each register, and leave the other alone.
        let (third, olds) = (inst.sources[2], whole(inst.results[0], sum));
        let is_high = sum.is_half() && third.takes_high[0];
        if factor.is_float() {
            for (words, operand) in [&mut rows, &mut columns].into_iter().zip(&inst.sources) {
                let signs = u32::from(operand.negates) << 15 | u32::from(operand.is_absolute) << 31;
                words.iter_mut().for_each(|word| *word = b.xor(*word, signs));
            }
            for word in &mut starts {
                let start =
                    self.with_sign(self.number(sum, *word, is_high), third.is_absolute, third.negates);
                *word = b.bits_of(b.resize(Type::F32, start));
            }
        }
        let (Place::Vector(first), Some(product)) = (inst.results[0].place, self.product()) else {
            return super::unsupported();
        };
        let totals = b.matrix_multiply(product, &[rows, columns, starts].concat()[..]);
        for (register, (mut bits, old)) in (first..).zip(totals.into_iter().zip(olds)) {
            if factor.is_float() {
                let total = b.resize(sum.ty(), b.bitcast(Type::F32, bits));
                bits = self.encode(sum, self.with_output_modifiers(total)?);
            }
            r.set_whole_vector(
                register,
                if sum.is_half() { self.insert_half(old, bits, is_high) } else { bits },
            );
        }
        Ok(())
    }
}
