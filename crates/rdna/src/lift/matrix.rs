//! WMMA: a product of 16 by 16 matrices, whatever EXEC is.
//!
//! Lane `n` of every 16 holds row `n` of A and column `n` of B. Of the sums it holds column `n`, and
//! the groups of 16 lanes take turns at its rows, a register for each.

use super::Lifter;
use super::packed::float_products;
use crate::decode::{Class, Data, Operand, Place};
use anywarp_ir::*;

const SINGLE: Data = Data { class: Class::Float, bits: 32, is_pair: false };

impl Lifter<'_, '_> {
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
        let sum = if inst.row.name.contains("_f32_") || !factor.is_float() { SINGLE } else { factor };
        let [rows, column, starts] =
            [(0, factor), (1, factor), (2, sum)].map(|(index, data)| whole(inst.sources[index], data));
        let numbers = |words: &[Value], operand: Operand| -> Values {
            let signs = [operand.negates, operand.is_absolute].into_iter().cycle();
            self.halves(factor, words)
                .into_iter()
                .zip(signs)
                .map(|(number, negates)| self.with_sign(number, false, negates))
                .collect()
        };
        // Sums of 16 bits use one half of each register, and leave the other alone.
        let (third, olds) = (inst.sources[2], whole(inst.results[0], sum));
        let is_high = sum.is_half() && third.takes_high[0];
        let Place::Vector(first) = inst.results[0].place else { return super::unsupported() };
        for (index, (start, old)) in (0..).zip(starts.into_iter().zip(olds)) {
            let holder = b.add(b.shr(r.lane, 4), index * r.wave_size / 16);
            let row: Values = rows.iter().map(|&word| b.shuffle(word, holder)).collect();
            if !factor.is_float() {
                r.set_whole_vector(first + index, self.integer_dot(start, &row, &column));
                continue;
            }
            let start = self.with_sign(self.number(sum, start, is_high), third.is_absolute, third.negates);
            let total =
                float_products(b, start, &numbers(&row, inst.sources[0]), &numbers(&column, inst.sources[1]));
            let bits = self.encode(sum, self.with_output_modifiers(b.resize(sum.ty(), total))?);
            r.set_whole_vector(
                first + index,
                if sum.is_half() { self.insert_half(old, bits, is_high) } else { bits },
            );
        }
        Ok(())
    }
}
