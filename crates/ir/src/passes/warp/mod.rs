//! Runs a guest's warps on a host's subgroups of any size. Nothing here knows an instruction set.

mod expand;
mod fences;
mod narrow;
mod recompute;
mod reread;

pub use expand::expand_cross_lane;
pub use fences::{has_uneven_syncs, syncs_to_fences};
pub use reread::reread_shuffled;

use super::rewrite::rewrite_values;
use super::{clean_up, flatten_workgroup, lower_products, predicate, structure};
use crate::analysis::{Region, Uniformity};
use crate::*;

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

/// Rewrites a kernel so that its warps are the host's subgroups, and its workgroup a row of whole
/// ones. Needs `converge_barriers` first.
///
/// Only ballots, shuffles, `any_lane`, syncs and the products of `units` remain. A host's own reductions are
/// not used: NVIDIA's driver 580 gets some wrong inside loops.
pub fn map_warps(function: &mut Function, host: Subgroup, units: &[MatrixUnit]) -> Result<()> {
    let (guest, threads) = (function.warp_width, function.threads());
    let multiple = guest.max(host.size);
    let needs_masks = host.size < guest || !threads.is_multiple_of(multiple) || !host.reconverges;
    run_passes!(function;
        lower_products(if host.size == guest { units } else { &[] })?,
        expand::expand_votes(needs_masks && host.size <= guest),
        flatten_workgroup(multiple),
    );
    if host.size > guest {
        run_passes!(function; share_subgroup(host.size));
    }
    if needs_masks {
        run_passes!(function; clean_up(), predicate(Scope::Warp, threads)?);
    }
    if host.size < guest {
        run_passes!(function; clean_up(), narrow::stack_lanes(host)?);
    }
    run_passes!(function; expand::expand_masked_reductions());
    Ok(())
}

/// Puts several warps side by side in a subgroup of `size` lanes.
fn share_subgroup(function: &mut Function, size: u32) {
    let guest = std::mem::replace(&mut function.warp_width, size);
    rewrite_values(function, |b, inst| {
        let first_lane = || b.and(b.local_index(), (size - 1) & !(guest - 1));
        Some(match (inst.op, &inst.operands[..]) {
            (Op::Ballot, &[condition]) => {
                b.and(b.split(b.shr(b.ballot(condition), first_lane()))[0], u32::MAX >> (32 - guest))
            }
            (Op::Shuffle, &[value, lane]) => b.shuffle(value, b.or(first_lane(), b.and(lane, guest - 1))),
            _ => return None,
        })
    });
}
