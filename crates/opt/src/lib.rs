//! The passes that keep a kernel's meaning and know no device, and the order in which they run.
//!
//! **Internal:** this crate is not stable. Use the `anywarp` crate.
//!
//! [`optimize`] follows a front end, and [`specialize`] follows the launch's shape. Each back end then lists the
//! lowerings that it needs. `ANYWARP_DUMP=1` prints the function after each pass.

mod alignment;
mod checkpoint;
mod compact;
mod cse;
mod dead_code;
mod exchange;
mod fold;
mod lane_reads;
mod locals;
mod merge_blocks;
mod ordering;
mod params;
mod recover_types;
mod rewrite;
mod ssa;
mod structure;
mod supplies;
mod thread_exits;
mod uniform;
mod unmask;
mod workgroup;

pub use alignment::{MOST_ALIGNMENT, unaligned_access};
pub use checkpoint::{checkpoint, is_dumping};
pub use compact::compact;
pub use locals::{promote_locals, within_word};
pub use ordering::relax_accesses;
pub use rewrite::{rewrite, rewrite_values};
pub use ssa::{demote_params, demote_stranded, promote_variables};
pub use structure::{dispatch, structure};
pub use supplies::wanted_addresses;
pub use uniform::fold_uniform;
pub use workgroup::flatten_workgroup;

use anywarp_ir::{Function, Result, Shape, verify};

/// Undoes the vendor compiler's lowering. Needs no launch and no device.
pub fn optimize(function: &mut Function) -> Result<()> {
    run_passes!(function; promote_variables(), dead_code::remove_dead_code(), compact(), clean_up());
    if !function.convention.supplies.is_empty() {
        run_passes!(function; supplies::read_banks_directly(), clean_up());
    }
    if function.convention.is_portable && function.local_bytes > 0 {
        run_passes!(function; locals::promote_variables_in_memory());
    }
    // Masks hide what `recover` looks for, and the first one depends on the workgroup.
    if !function.convention.masks_lanes {
        recover(function)?;
    }
    run_passes!(function; compact());
    Ok(())
}

fn recover(function: &mut Function) -> Result<()> {
    run_passes!(function;
        thread_exits::thread_exits()?,
        recover_types::pair_params(),
        clean_up(),
        recover_types::retype(),
        clean_up(),
    );
    Ok(())
}

/// Fixes the workgroup's size and shared memory, and makes explicit the ordering that the kernel
/// relies on. After this, [`Function::needs_warp`] is final.
pub fn specialize(function: &mut Function, shape: &Shape) -> Result<()> {
    let own_shared_bytes = function.shared_bytes;
    function.workgroup = Some(shape.workgroup);
    function.shared_bytes = own_shared_bytes.saturating_add(shape.extra_shared_bytes);
    verify(function)?;
    let threads = function.threads();
    if function.convention.masks_lanes && !threads.is_multiple_of(function.warp_width) {
        let width = function.warp_width;
        run_passes!(function; flatten_workgroup(width));
    }
    run_passes!(function; supplies::fold_supplies(shape, own_shared_bytes), clean_up());
    if !shape.textures.is_empty() {
        run_passes!(function; supplies::fold_textures(shape), clean_up());
    }
    if function.convention.masks_lanes {
        if let bytes @ 1.. = function.local_bytes {
            run_passes!(function; lane_reads::forward_lanes(), clean_up(), locals::promote_locals(bytes), clean_up());
        }
        run_passes!(function;
            unmask::unmask()?,
            supplies::read_banks_directly(),
            supplies::fold_supplies(shape, own_shared_bytes),
            recover()?,
        );
    }
    run_passes!(function;
        alignment::prove_alignment(shape),
        ordering::relax_accesses()?,
        fold_uniform()?,
        clean_up(),
    );
    // Kernels that use subgroups were often written for hardware that keeps one in order.
    if !function.convention.is_portable || function.needs_warp() {
        run_passes!(function; exchange::order_exchanges(), uniform::reread_shuffled()?);
    }
    run_passes!(function;
        ordering::relax_barriers(),
        workgroup::drop_idle_padding(threads),
        compact(),
    );
    Ok(())
}

/// Simplifies until little more is gained.
pub fn clean_up(function: &mut Function) {
    // Each round only improves the code, so stopping early is safe. Few kernels need more than three.
    for _ in 0..6 {
        let changed = params::remove_trivial(function)
            | fold::fold(function)
            | cse::eliminate_common_subexpressions(function);
        dead_code::remove_dead_code(function);
        if !(merge_blocks::merge_blocks(function) || changed) {
            break;
        }
    }
}
