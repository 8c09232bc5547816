//! Dot products of bytes, for a device that has no instruction for them.

use anywarp_ir::*;
use anywarp_opt::rewrite_values;

pub fn expand_dots(function: &mut Function) {
    rewrite_values(function, |b, inst| {
        let Op::Dot(signs) = inst.op else { return None };
        Some(b.sum_of_products([inst.operands[0], inst.operands[1]], 8, signs))
    });
}
