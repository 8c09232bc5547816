//! The passes that keep a kernel's meaning and know no device, and the order in which they run.
//!
//! **Internal:** this crate is not stable. Use the `anywarp` crate.
//!
//! [`optimize`] follows a front end, and [`specialize`] follows the launch's shape. Each back end then lists the
//! lowerings that it needs. `ANYWARP_DUMP=1` prints the function after each pass.

mod alignment;
mod calls;
mod checkpoint;
mod clean_up;
mod compact;
mod copied_branches;
mod cse;
mod dead_code;
mod denormal_tests;
mod exchange;
#[cfg(test)]
mod file_tests;
mod fold;
mod generic;
mod hidden_arguments;
mod idioms;
mod isolate;
mod lane_reads;
mod locals;
mod merge_blocks;
mod narrow_addresses;
mod ordering;
mod overruns;
mod params;
mod partial_groups;
mod pipeline;
mod recover_types;
mod rewrite;
mod saturation;
mod ssa;
mod structure;
mod thread_exits;
mod traps;
mod uniform;
mod unmask;
mod workgroup;

pub use alignment::unaligned_access;
pub use calls::{inline_all, pass_in_registers};
pub use checkpoint::{checkpoint, is_dumping};
pub use clean_up::clean_up;
pub use compact::compact;
pub use dead_code::remove_dead_code;
pub use exchange::order_exchanges;
pub use hidden_arguments::wanted_addresses;
pub use locals::{promote_locals, within_word};
pub use ordering::relax_accesses;
pub use overruns::{access_bytes, access_end, trap_overruns};
pub use pipeline::{optimize, specialize};
pub use rewrite::{rewrite, rewrite_values};
pub use ssa::{demote_params, demote_stranded, promote_variables};
pub use structure::{dispatch, structure};
pub use traps::{lower_traps, remove_traps};
pub use uniform::fold_uniform;
pub use workgroup::flatten_workgroup;
