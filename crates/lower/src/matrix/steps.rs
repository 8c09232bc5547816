//! Joins two products along K, where a unit is so long that half of it would multiply zeros.
//!
//! ```text
//! %c = matrix_multiply %a0, %b0, %start
//! %d = matrix_multiply %a1, %b1, %c        becomes    %d = matrix_multiply %a0 %a1, %b0 %b1, %start
//! ```

use super::tiles::Tiling;
use crate::MatrixUnit;
use anywarp_ir::*;
use anywarp_opt::rewrite;

pub fn join_steps(function: &mut Function, units: &[MatrixUnit]) {
    let (uses, width) = (function.use_counts(), function.warp_width);
    rewrite(function, |b, inst| {
        let Op::MatrixMultiply(product) = inst.op else { return None };
        if !Tiling::new(product, units, width)?.is_padded() {
            return None;
        }
        let [left, right, middle] = product.split(&inst.operands);
        let first = b.function().producer(middle[0])?.clone();
        if first.op != inst.op || first.results[..] != *middle || middle.iter().any(|&word| uses[word] != 1) {
            return None;
        }
        let [first_left, first_right, start] = product.split(&first.operands);
        Some(
            b.matrix_multiply(doubled(product)?, &[first_left, left, first_right, right, start].concat()[..]),
        )
    });
}

/// `None` if the sums are clamped or rounded to 16 bits between the two products.
fn doubled(product: MatrixProduct) -> Option<MatrixProduct> {
    let longer = |factor: Fragment| {
        let mut layout = factor.layout();
        layout.slots.push(Digit::Column(product.size()[2].ilog2()));
        Fragment::new(factor.element, &layout)
    };
    let has_plain_sums = matches!(product.c.element, MatrixElement::S32 | MatrixElement::F32);
    has_plain_sums.then_some(MatrixProduct { a: longer(product.a)?, b: longer(product.b)?, ..product })
}
