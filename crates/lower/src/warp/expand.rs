//! Builds the richer cross-lane operations from ballots and shuffles.

use crate::matrix::expand_products;
use anywarp_ir::*;
use anywarp_opt::{rewrite, rewrite_values};
use smallvec::smallvec;

/// With `keep_whole_reductions`, a reduction over all active lanes stays as it is.
pub fn expand_cross_lane(function: &mut Function, keep_whole_reductions: bool) {
    expand_products(function);
    expand_votes(function, keep_whole_reductions);
}

/// All but matrix products.
pub fn expand_votes(function: &mut Function, keep_whole_reductions: bool) {
    let width = function.warp_width;
    let all_lanes = u64::MAX >> (64 - width);
    rewrite(function, |b, inst| match (inst.op, &inst.operands[..]) {
        (Op::Agree, &[condition]) => {
            let holding = b.ballot(condition);
            Some(smallvec![b.not(b.select(condition, b.xor(holding, b.ballot(true)), holding))])
        }
        (Op::Reduce(reduction), &[value, members]) => {
            let is_whole = b.known(members).certain & all_lanes == all_lanes;
            (!is_whole || !keep_whole_reductions)
                .then(|| smallvec![reduce(b, reduction, value, members, width)])
        }
        _ => None,
    });
}

/// After `predicate` every lane takes part, so a reduction is a plain butterfly.
pub fn expand_masked_reductions(function: &mut Function) {
    let steps = function.warp_width.ilog2();
    rewrite_values(function, |b, inst| {
        let Op::Reduce(reduction) = inst.op else { return None };
        let combine =
            |value, step| b.apply(reduction.op(), &[value, b.shuffle(value, b.xor(b.lane(), 1u32 << step))]);
        Some((0..steps).fold(inst.operands[0], combine))
    });
}

/// A prefix sum along the list of members, by pointer jumping. The last member has the total.
fn reduce(b: &Builder, reduction: Reduction, mut value: Value, members: Value, width: u32) -> Value {
    let members = b.and(members, b.ballot(true));
    let lane = b.lane();
    let below = b.sub(b.shl(b.constant(b.type_of(members), 1), lane), 1);
    let mut previous = b.highest_set(b.and(members, below));
    for _ in 0..width.ilog2() {
        let has_previous = b.sle(0, previous);
        let source = b.select(has_previous, previous, lane);
        value = b.select(has_previous, b.apply(reduction.op(), &[value, b.shuffle(value, source)]), value);
        previous = b.shuffle(previous, source);
    }
    b.shuffle(value, b.highest_set(members))
}
