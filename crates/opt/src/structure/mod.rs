//! Turns any control flow graph into nested ifs and loops.
//!
//! No code is duplicated: where edges cross, lanes set a flag and a later `if` tests it. So all
//! lanes that run a block in one trip of a loop run it together, as the IR defines.

mod close_loops;
mod nest;
mod shape_loops;

use super::dead_code::remove_dead_code;
use super::ssa::{confine_variables, demote_params, demote_stranded, promote_variables};
use anywarp_ir::analysis::Region;
use anywarp_ir::{Function, Result};

/// Gives the function's body. It stays valid while passes change instructions but not edges.
pub fn structure(function: &mut Function) -> Result<Region> {
    promote_variables(function);
    demote_params(function);
    let loops = shape_loops::shape_loops(function)?;
    let (body, flags) = nest::nest(function, loops);
    demote_stranded(function);
    confine_variables(function, &flags);
    promote_variables(function);
    remove_dead_code(function);
    super::params::remove_trivial(function);
    close_loops::close_loops(function, &body);
    super::checkpoint(function, "structure")?;
    Ok(body)
}

pub use shape_loops::dispatch;
