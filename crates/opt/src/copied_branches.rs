//! Undoes tail duplication, which leaves edges that cross.
//!
//! A compiler may copy a block's branch into each of its predecessors. Structuring then needs a flag, and a loop that started
//! with the branch has two entries. If the branch is on a mask, the flag differs between lanes, and so does each value that
//! passes it.
//!
//! ```text
//! one:   branch %p, a, b    becomes    one:   jump both(%p)
//! other: branch %q, a, b               other: jump both(%q)
//!                                      both(%c): branch %c, a, b
//! ```

use anywarp_ir::analysis::{Cfg, Dominators};
use anywarp_ir::*;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

/// Each merge needs a new dominator tree.
const MAX_MERGES: usize = 64;

/// A branch that takes its first edge if a condition holds, or if it holds in any lane.
struct Test {
    condition: Value,
    is_vote: bool,
    edges: [Edge; 2],
}

/// The function's warps must take each branch as a whole, since the merged lanes meet.
pub fn merge_copied_branches(function: &mut Function) {
    for _ in 0..MAX_MERGES {
        let Some(copies) = find_copies(function) else { return };
        merge(function, copies);
    }
}

fn test_of(function: &Function, block: Block) -> Option<Test> {
    let Terminator::Branch(condition, mut edges) = function.blocks[block].terminator.clone() else {
        return None;
    };
    let Some((mask, is_any)) = function.as_vote(condition) else {
        return Some(Test { condition, is_vote: false, edges });
    };
    if !is_any {
        edges.reverse();
    }
    Some(Test { condition: mask, is_vote: true, edges })
}

/// Two branches to the same targets, unless one is the test before a loop and the other the test at its end.
fn find_copies(function: &Function) -> Option<[(Block, Test); 2]> {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let mut ranks = SecondaryMap::<Block, usize>::new();
    cfg.order.iter().enumerate().for_each(|(rank, &block)| ranks[block] = rank);
    let closes_loop = |block| {
        let repeats = function.successors(block).any(|target| dominators.dominates(target, block));
        repeats && function.successors(block).any(|target| ranks[target] > ranks[block])
    };
    let has_only_joins = |block| function.successors(block).all(|target| cfg.predecessors[target].len() > 1);
    let mut seen = FxHashMap::default();
    for &block in cfg.order.iter().filter(|&&block| has_only_joins(block) && !closes_loop(block)) {
        let Some(test) = test_of(function, block) else { continue };
        let targets = test.edges.each_ref().map(|edge| edge.target);
        match seen.entry((test.is_vote, targets)) {
            Entry::Occupied(original) => return Some([original.remove(), (block, test)]),
            Entry::Vacant(place) => _ = place.insert((block, test)),
        }
    }
    None
}

fn merge(function: &mut Function, [(first, original), (second, copy)]: [(Block, Test); 2]) {
    let both = function.new_block();
    let b = Builder::new(function, both);
    let mut args = [Vec::new(), Vec::new()];
    // One parameter for each pair, so that the condition is still seen to be the mask that the arms get.
    let mut params = FxHashMap::default();
    let mut joined = |one: Value, other: Value| {
        *params.entry((one, other)).or_insert_with(|| {
            args[0].push(one);
            args[1].push(other);
            b.add_param(both, b.type_of(one))
        })
    };
    let mut condition = joined(original.condition, copy.condition);
    if original.is_vote {
        condition = b.ne(b.ballot(condition), 0);
    }
    let [then, otherwise] = [0, 1].map(|side| {
        let pairs = original.edges[side].args.iter().zip(&copy.edges[side].args);
        Edge::new(original.edges[side].target, pairs.map(|(&one, &other)| joined(one, other)))
    });
    b.branch(condition, then, otherwise);
    for (block, args) in [first, second].into_iter().zip(args) {
        function.blocks[block].terminator = Terminator::Jump(Edge::new(both, args));
    }
}
