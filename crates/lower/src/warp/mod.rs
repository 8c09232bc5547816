//! Runs a guest's warps on a host's subgroups of any size. Nothing here knows an instruction set.

mod expand;
mod fences;
mod narrow;
mod serial;

pub use expand::expand_cross_lane;
pub use fences::{has_uneven_syncs, syncs_to_fences};

use crate::{MatrixUnit, Subgroup, lower_products, predicate};
use anywarp_ir::*;
use anywarp_opt::rewrite_values;
use anywarp_opt::{clean_up, compact, flatten_workgroup, run_passes};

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
    let mut serial = PrimaryMap::new();
    if host.size < guest && host.max_repeated < u32::MAX {
        serial = serial::outline_solitary_arms(function, host.max_repeated as usize)?;
    }
    if needs_masks {
        run_passes!(function; clean_up(), compact(), predicate(Scope::Warp, threads)?);
    }
    if host.size < guest {
        run_passes!(function; clean_up(), narrow::stack_lanes(host, serial)?);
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
