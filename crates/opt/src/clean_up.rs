//! The simplifications that follow most other passes.

use crate::cse::eliminate_common_subexpressions;
use crate::dead_code::remove_dead_code;
use crate::fold::fold;
use crate::merge_blocks::merge_blocks;
use crate::params::remove_trivial;
use anywarp_ir::Function;
use anywarp_ir::analysis::Cfg;

/// Few kernels need more than three.
const MAX_ROUNDS: usize = 6;
/// A function with more instructions gets another round only after one that removed a fiftieth of them.
const LARGE: usize = 20_000;

fn size(function: &Function) -> usize {
    Cfg::reachable(function).into_iter().map(|block| function.blocks[block].insts.len()).sum()
}

/// Simplifies until little more is gained. Each round only improves the code, so stopping early is safe.
pub fn clean_up(function: &mut Function) {
    let mut before = size(function);
    for _ in 0..MAX_ROUNDS {
        let mut changed = remove_trivial(function);
        changed |= fold(function);
        changed |= eliminate_common_subexpressions(function);
        remove_dead_code(function);
        changed |= merge_blocks(function);
        let after = size(function);
        if !changed || after > LARGE && after + before / 50 > before {
            break;
        }
        before = after;
    }
}
