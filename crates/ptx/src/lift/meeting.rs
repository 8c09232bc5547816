//! Checks that the lanes which an instruction names were there.
//!
//! From sm_70 on, lanes may meet at two different instructions, such as a `bar.warp.sync` in each arm of a branch. The IR runs one
//! arm after the other. A named lane may also just have exited, which is common and harmless. So each lane keeps the set of lanes
//! that it has missed, and the launch fails if two have missed each other. Most kernels cannot, and need no check.

use anywarp_ir::analysis::{Cfg, Dominators, Loops};
use anywarp_ir::*;

/// What a report calls the check.
pub const MEETING_CHECK: &str =
    "the check that lanes of a warp do not wait for each other at different instructions";

/// Where a kernel ends, with the variable that holds the missed lanes.
pub struct Exit {
    pub block: Block,
    pub missed: Variable,
}

/// Whether an instruction with this mnemonic has a member mask.
pub fn names_lanes(mnemonic: &str) -> bool {
    ["shfl.", "vote.", "match.", "redux.", "bar.warp."].iter().any(|start| mnemonic.starts_with(start))
}

/// Whether a lane can pass by one of `meetings`, and go on to another or to the same on a later trip.
pub fn may_meet_apart(function: &Function, meetings: &[Block]) -> Result<bool> {
    if meetings.is_empty() {
        return Ok(false);
    }
    let cfg = Cfg::new(function);
    let (dominators, loops) = (Dominators::new(&cfg), Loops::new(function, &cfg)?);
    let is_meeting: rustc_hash::FxHashSet<Block> = meetings.iter().copied().collect();
    let in_order: Vec<Block> = cfg.order.iter().copied().filter(|block| is_meeting.contains(block)).collect();
    let edges = cfg.order.iter().flat_map(|&from| function.successors(from).map(move |to| (from, to)));
    let mut trips = edges.filter_map(|(from, to)| Some((from, loops.repeated_by(from, to)?)));
    let skips = |(latch, index)| {
        in_order.iter().any(|&block| loops.contains(index, block) && !dominators.dominates(block, latch))
    };
    Ok(in_order.windows(2).any(|pair| !dominators.dominates(pair[0], pair[1])) || trips.any(skips))
}

pub fn check(kernel: &mut Function, exit: Exit, origin: u32) {
    let b = Builder::new(kernel, exit.block);
    b.set_origin(Some(origin));
    let missed = b.get(exit.missed);
    let compare_with_highest = |[lanes]: [Value; 1]| {
        let other = b.highest_bit(lanes);
        let is_mutual = b.and(b.shr(missed, other), b.shr(b.shuffle(missed, other), b.lane()));
        b.trap_if(b.ne(b.and(is_mutual, 1), 0), TrapReason::Guest);
        [b.xor(lanes, b.shl(1, other))]
    };
    b.repeat_while([b.ballot(b.ne(missed, 0))], |[lanes]| b.ne(lanes, 0), compare_with_highest);
}
