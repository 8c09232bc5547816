//! The simplifications that follow most other passes.

use crate::{cse, dead_code, fold, merge_blocks, params};
use anywarp_ir::Function;

/// Simplifies until little more is gained.
pub fn clean_up(function: &mut Function) {
    // Each round only improves the code, so stopping early is safe. Few kernels need more than three.
    for _ in 0..6 {
        let changed = params::remove_trivial(function)
            | fold::fold(function)
            | cse::eliminate_common_subexpressions(function);
        dead_code::remove_dead_code(function);
        if !(merge_blocks::merge_blocks(function) || changed) {
            break;
        }
    }
}
