//! Matrix products, on a device's matrix units or else by shuffles.

mod relayout;
mod reload;
mod shuffles;
mod steps;
mod sums;
mod tiles;

use crate::MatrixUnit;
use anywarp_ir::analysis::Uniformity;
use anywarp_ir::*;
use anywarp_opt::rewrite;
use anywarp_opt::structure;
use sums::{Forms, Sums};
use tiles::Tiling;

/// A product by shuffles takes about a thousand instructions. In a kernel with more than these, each is a loop.
const MAX_UNROLLED_PRODUCTS: usize = 32;

/// Leaves only products that are among `units`.
pub fn lower_products(function: &mut Function, units: &[MatrixUnit]) -> Result<()> {
    let width = function.warp_width;
    let plan = |inst: &Instruction| {
        let Op::MatrixMultiply(product) = inst.op else { return None };
        let tiling = Tiling::new(product, units, width)?;
        let [.., tiled] = tiling.layouts();
        Some((product, tiling, Forms { bits: product.c.element.bits(), guest: product.c.layout(), tiled }))
    };
    if !function.instructions().any(|inst| plan(inst).is_some()) {
        expand_products(function);
        return Ok(());
    }
    steps::join_steps(function, units);
    let (body, mut sums) = (structure(function)?, Sums::default());
    let uniformity = Uniformity::new(function, &body, Scope::Warp);
    reload::reload_factors(function, units, &uniformity);
    let moved = function.instructions().filter_map(|inst| Some((inst.results.clone(), plan(inst)?.2)));
    let moved = moved.filter(|(_, forms)| forms.guest != forms.tiled).collect();
    sums.add_params(function, &uniformity, moved);
    rewrite(function, |b, inst| {
        sums.follow(b, inst);
        let Some((product, tiling, forms)) = plan(inst) else { return by_shuffles(b, inst, false) };
        let [left, right, starts] = product.split(&inst.operands);
        let starts = sums.tiled(b, starts, &forms);
        let results = if product.c.element == MatrixElement::SaturatingS32 {
            let dots = tiling.multiply(b, [left, right], &Values::from_elem(b.word(0), starts.len()));
            starts.into_iter().zip(dots).map(|(start, dot)| shuffles::saturating_sum(b, start, dot)).collect()
        } else {
            tiling.multiply(b, [left, right], &starts)
        };
        Some(sums.untiled(b, results, &forms))
    });
    sums.pass_arguments(function);
    Ok(())
}

pub fn expand_products(function: &mut Function) {
    let count = function.instructions().filter(|inst| matches!(inst.op, Op::MatrixMultiply(_))).count();
    if count > 0 {
        rewrite(function, |b, inst| by_shuffles(b, inst, count > MAX_UNROLLED_PRODUCTS));
    }
}

fn by_shuffles(b: &Builder, inst: &Instruction, as_loop: bool) -> Option<Values> {
    let Op::MatrixMultiply(product) = inst.op else { return None };
    Some(shuffles::multiply(b, product, &inst.operands, as_loop))
}
