//! Removes cross-lane operations whose results a lane can get by itself.

mod recompute;
mod reread;

pub use reread::reread_shuffled;

use crate::{rewrite_values, structure};
use anywarp_ir::analysis::{Region, Uniformity};
use anywarp_ir::*;

/// Removes cross-lane operations on values that all lanes share, or can compute.
pub fn fold_uniform(function: &mut Function) -> Result<()> {
    if function.needs_warp() {
        let body = structure(function)?;
        fold_uniform_in(function, &body);
    }
    Ok(())
}

pub fn fold_uniform_in(function: &mut Function, body: &Region) -> bool {
    let uniformity = Uniformity::new(function, body, Scope::Warp);
    let mask = Type::lane_mask(function.warp_width);
    let is_uniform = |b: &Builder, value| uniformity.is_known_uniform(&b.function(), value);
    rewrite_values(function, |b, inst| match inst.op {
        Op::Agree if is_uniform(b, inst.operands[0]) => Some(b.constant(mask, u64::MAX)),
        Op::Shuffle if is_uniform(b, inst.operands[0]) => Some(inst.operands[0]),
        // In a graphics stage, the shuffle may be all that shows a quad.
        Op::Shuffle if b.function().stage == Stage::Compute => {
            recompute::in_lane(b, &uniformity, inst.operands[0], inst.operands[1])
        }
        Op::Eq | Op::Ne => {
            let (mask, is_any) = b.function().as_vote(inst.results[0])?;
            is_uniform(b, mask).then(|| if is_any { mask } else { b.not(mask) })
        }
        _ => None,
    })
}
