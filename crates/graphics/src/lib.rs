//! The passes for a shader that another renderer runs: its stage's conventions, and its bindings.
//!
//! **Internal:** this crate is not stable. Use the `anywarp` crate.

mod bind;
mod geometry;
mod hull;
mod interpolation;
mod quads;
mod resource;

pub use bind::{Bindings, bind_resources};
pub use geometry::{GeometryAsCompute, GeometryBuffer, GeometryLayout};
pub use resource::*;

use anywarp_ir::{Function, Result};
use anywarp_lower::expand_cross_lane;
use anywarp_opt::{clean_up, fold_uniform, relax_accesses, run_passes};

/// What [`anywarp_opt::specialize`] is to a kernel, for a graphics stage. Its warps are whatever the host's subgroups
/// give it, as they are whatever its own hardware does.
pub fn specialize_stage(function: &mut Function) -> Result<()> {
    run_passes!(function;
        relax_accesses()?,
        fold_uniform()?,
        clean_up(),
        quads::recover_quads(),
        interpolation::resolve_interpolation(),
        expand_cross_lane(false),
        clean_up(),
        hull::order_outputs()?,
    );
    Ok(())
}
