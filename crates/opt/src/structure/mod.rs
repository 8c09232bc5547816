//! Turns any control flow graph into nested ifs and loops.
//!
//! No code is duplicated: where edges cross, lanes set a flag and a later `if` tests it. So all
//! lanes that run a block in one trip of a loop run it together, as the IR defines.

mod close_loops;
mod nest;
mod shape_loops;

pub use shape_loops::dispatch;

use super::dead_code::remove_dead_code;
use super::ssa::{confine_variables, demote_params, demote_stranded, promote_variables};
use anywarp_ir::analysis::{Cfg, Region};
use anywarp_ir::*;

/// Gives the function's body. It stays valid while passes change instructions but not edges.
pub fn structure(function: &mut Function) -> Result<Region> {
    promote_variables(function);
    let results = demote_results(function);
    demote_params(function);
    let loops = shape_loops::shape_loops(function)?;
    let (body, flags) = nest::nest(function, loops);
    if !function.is_kernel() {
        let b = Builder::new(function, body.last());
        b.terminate(Terminator::Return(results.into_iter().map(|result| b.get(result)).collect()));
    }
    demote_stranded(function);
    confine_variables(function, &flags);
    promote_variables(function);
    remove_dead_code(function);
    super::params::remove_trivial(function);
    close_loops::close_loops(function, &body);
    super::checkpoint(function, "structure")?;
    Ok(body)
}

/// Has each return set variables and exit, so that all can share one. Gives the variables.
fn demote_results(function: &mut Function) -> Vec<Variable> {
    let types = function.result_types().to_vec();
    let variables: Vec<Variable> = types.into_iter().map(|ty| function.variables.push(ty)).collect();
    for block in Cfg::reachable(function) {
        let Terminator::Return(results) = function.blocks[block].terminator.clone() else { continue };
        let b = Builder::new(function, block);
        variables.iter().zip(results).for_each(|(&variable, result)| b.set(variable, result));
        b.terminate(Terminator::Exit);
    }
    variables
}
