//! Turns a guest's masks back into the branches of single lanes.
//!
//! Such a guest runs whole warps. It guards each write with a mask, and branches on whether any lane
//! is left in it. Each step here is proved for the code at hand and assumes nothing of its compiler:
//! what cannot be proved stays as it is, and is only slower.
//!
//! ```text
//! if (ballot %mask) != 0 {              becomes    if %mask {
//!   %y = select %mask, (mul %x, 3), %x               %y = mul %x, 3
//!   store %place, %y if %mask                        store %place, %y
//! }                                                }
//! ```
//!
//! `idle` shows that a lane outside the mask changes nothing in the arm, so it may branch alone. `assume` then knows the mask to
//! be true there, and `demand` drops a `select` whose other side no lane reads.

mod assume;
mod conditions;
mod demand;
mod idle;
mod subsets;
mod truth;

use super::{clean_up, compact, run_passes, structure, uniform::fold_uniform_in};
use anywarp_ir::*;
use conditions::Conditions;
use demand::Demands;

/// One round unmasks every level of nesting. Later ones take up what it exposed, and a loop with many exits needs seven.
const MAX_ROUNDS: usize = 10;

pub fn unmask(function: &mut Function) -> Result<()> {
    for round in 0..MAX_ROUNDS {
        let mut changed = truth::simplify_booleans(function);
        if changed || round == 0 {
            run_passes!(function; clean_up());
        }
        run_passes!(function; compact());
        let body = structure(function)?;
        changed |= fold_uniform_in(function, &body);
        let conditions = Conditions::new(function, &body);
        let demands = Demands::new(function, &body, &conditions);
        changed |= idle::branch_by_lane(function, &body, &conditions, &demands)
            || demands.drop_idle_arguments(function);
        changed |= demands.drop_masks(function, &conditions);
        assume::assume_branches(function, &body, &conditions);
        run_passes!(function; clean_up());
        if !changed {
            break;
        }
    }
    Ok(())
}
