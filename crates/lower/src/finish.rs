//! The last passes before SPIR-V is written.

use crate::byte_swaps::hide_byte_swaps;
use crate::half_round_trips::hide_half_round_trips;
use anywarp_ir::analysis::Region;
use anywarp_ir::{Function, Result};
use anywarp_opt::{compact, run_passes, structure};

/// Hides what drivers get wrong, and gives the function's body. No clean-up may follow, since it could undo that.
pub fn finish_for_drivers(function: &mut Function) -> Result<Region> {
    run_passes!(function; hide_byte_swaps(), hide_half_round_trips(), compact());
    structure(function)
}
