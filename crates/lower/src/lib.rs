//! The passes that fit a specialised kernel to a device. Each back end lists those that it needs.
//!
//! **Internal:** this crate is not stable. Use the `anywarp` crate.

mod barriers;
mod bind_constants;
mod byte_swaps;
mod dots;
#[cfg(test)]
mod file_tests;
mod finish;
mod float;
mod guard;
pub mod guard_table;
mod half_round_trips;
mod legalize_memory;
mod matrix;
mod place_locals;
mod place_shared;
mod preamble;
mod predicate;
mod regroup_loads;
mod staying;
mod target;
mod textures;
mod unaligned;
mod unroll;
mod warp;
mod wide_integers;

pub use barriers::{converge_barriers, has_stray_barriers};
pub use bind_constants::{Parameter, bank_table, bind_constants};
pub use dots::expand_dots;
pub use finish::finish_for_drivers;
pub use float::{FloatOptions, FloatPlan, OpaqueZero, Routine, legalize_floats};
pub use guard::{GUARD_TABLE, guard_accesses};
pub use legalize_memory::legalize_memory;
pub use matrix::lower_products;
pub use place_locals::{LOCAL_PARAMETERS, move_locals_to_global, unguard_locals};
pub use place_shared::{SHARED_PARAMETERS, move_shared_to_global};
pub use preamble::{Preamble, precompute};
pub use predicate::{predicate, predicate_keeping_guards};
pub use regroup_loads::regroup_loads;
pub use staying::simplify_staying;
pub use target::*;
pub use textures::sample_in_software;
pub use unroll::unroll_loops;
pub use warp::{expand_cross_lane, has_uneven_syncs, map_warps, syncs_to_fences};
pub use wide_integers::shape_wide_integers;
