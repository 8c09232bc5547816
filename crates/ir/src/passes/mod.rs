//! The passes, and the order in which they run.
//!
//! [`optimize`] follows a front end, [`specialize`] follows the launch's shape, and each back end
//! then lists the lowerings that it needs. `ANYWARP_DUMP=1` prints the function after each pass.

mod alignment;
mod barriers;
mod bind;
mod bind_constants;
mod byte_swaps;
mod compact;
mod dead_code;
mod exchange;
mod float;
mod fold;
mod guard;
mod half_round_trips;
mod hull;
mod interpolation;
mod lane_reads;
mod legalize_memory;
mod locals;
mod matrix;
mod merge_blocks;
mod ordering;
mod overruns;
mod params;
mod place_locals;
mod predicate;
mod quads;
mod recover_types;
mod rewrite;
mod share;
mod structure;
mod supplies;
mod textures;
mod thread_exits;
mod unmask;
mod variables;
mod warp;
mod workgroup;

pub use alignment::MOST_ALIGNMENT;
pub use barriers::converge_barriers;
pub use bind::{Bindings, bind_resources};
pub use bind_constants::{Parameter, bank_table, bind_constants};
pub use byte_swaps::hide_byte_swaps;
pub use compact::compact;
pub use float::{FloatOptions, FloatPlan, OpaqueZero, legalize_floats};
pub use guard::{GUARD_TABLE, guard_accesses};
pub use half_round_trips::hide_half_round_trips;
pub use legalize_memory::legalize_memory;
pub use matrix::lower_products;
pub use overruns::{OVERRUN_TRAP, access_end, trap_overruns};
pub use place_locals::{LOCAL_PARAMETERS, move_locals_to_global, unguard_locals};
pub use predicate::predicate;
pub use structure::structure;
pub use supplies::wanted_addresses;
pub use textures::{TEXTURE_BANK, sample_in_software};
pub use variables::promote_variables;
pub use warp::{expand_cross_lane, has_uneven_syncs, map_warps, syncs_to_fences};
pub use workgroup::flatten_workgroup;

use crate::{Error, Function, Result, Shape, verify};
use std::sync::LazyLock;

/// Runs the passes in order, each as `pass(function, arguments...)`, with a [`checkpoint`] after each.
#[macro_export]
macro_rules! run_passes {
    ($function:expr; $($($pass:ident)::+ ($($argument:expr),*) $(? $(@$fallible:tt)?)?),+ $(,)?) => {{$(
        $($pass)::+($function $(, $argument)*) $(? $($fallible)?)?;
        $crate::passes::checkpoint($function, stringify!($($pass)::+))?;
    )+}};
}

pub fn is_dumping() -> bool {
    static DUMP: LazyLock<bool> = LazyLock::new(|| std::env::var_os("ANYWARP_DUMP").is_some());
    *DUMP
}

/// Prints the function if asked to, and verifies it in debug builds.
pub fn checkpoint(function: &Function, pass: &str) -> Result<()> {
    if is_dumping() {
        eprintln!("; after {pass}\n{function}");
    }
    if cfg!(debug_assertions) {
        verify(function).map_err(|error| Error::bug(format!("`{pass}` broke the IR: {error}")))?;
    }
    Ok(())
}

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
        warp::fold_uniform()?,
        clean_up(),
    );
    // Kernels that use subgroups were often written for hardware that keeps one in order.
    if !function.convention.is_portable || function.needs_warp() {
        run_passes!(function; exchange::order_exchanges(), warp::reread_shuffled()?);
    }
    run_passes!(function;
        ordering::relax_barriers(),
        workgroup::drop_idle_padding(threads),
        compact(),
    );
    Ok(())
}

/// What [`specialize`] is to a kernel, for a graphics stage. Its warps are whatever the host's subgroups
/// give it, as they are whatever its own hardware does.
pub fn specialize_stage(function: &mut Function) -> Result<()> {
    run_passes!(function;
        ordering::relax_accesses()?,
        warp::fold_uniform()?,
        clean_up(),
        quads::recover_quads(),
        interpolation::resolve_interpolation(),
        expand_cross_lane(false),
        clean_up(),
        hull::order_outputs()?,
    );
    Ok(())
}

/// Simplifies until little more is gained.
pub fn clean_up(function: &mut Function) {
    // Each round only improves the code, so stopping early is safe. Few kernels need more than three.
    for _ in 0..6 {
        let changed = params::remove_trivial(function) | fold::fold(function) | share::share_values(function);
        dead_code::remove_dead_code(function);
        if !(merge_blocks::merge_blocks(function) || changed) {
            break;
        }
    }
}
