//! Keeps subgroup barriers out of code that the warps of a workgroup run different numbers of times.
//!
//! Lavapipe takes a subgroup's barrier for the workgroup's. That is harmless where all warps pass it equally often.
//! Elsewhere it lets a warp through a real barrier early, or ends the workgroup while some warps still run. A shader
//! for any device therefore orders such accesses with fences: under masks, a subgroup's lanes never part.

use anywarp_ir::analysis::Uniformity;
use anywarp_ir::*;
use anywarp_opt::rewrite;
use anywarp_opt::structure;

/// Whether warps may run a sync, or an operation that [`map_warps`](super::map_warps) may build from syncs,
/// different numbers of times.
pub fn has_uneven_syncs(function: &Function) -> Result<bool> {
    if function.threads() <= function.warp_width || !function.needs_warp() {
        return Ok(false);
    }
    let mut structured = function.clone();
    let body = structure(&mut structured)?;
    let uniformity = Uniformity::new(&structured, &body, Scope::Workgroup);
    let mut divergent = body.blocks().into_iter().filter(|&block| !uniformity.is_convergent(block));
    Ok(divergent.any(|block| structured.block_instructions(block).any(|inst| inst.op.needs_warp())))
}

/// Follows [`map_warps`](super::map_warps).
pub fn syncs_to_fences(function: &mut Function) {
    rewrite(function, |b, inst| {
        matches!(inst.op, Op::WarpSync(_)).then(|| {
            b.fence(Scope::Warp);
            // The vote is always true. It makes a driver that has let the lanes part bring them together.
            b.guarded(b.any_lane(b.eq(b.lane(), 0)), || b.fence(Scope::Warp));
            Values::new()
        })
    });
}
