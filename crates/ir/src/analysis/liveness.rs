//! Which values are still needed after a call or a barrier.

use super::Cfg;
use crate::*;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// For each instruction whose operation `is_point`, the values from before it that may be used after it.
pub fn live_across(function: &Function, is_point: fn(Op) -> bool) -> FxHashMap<Inst, Vec<Value>> {
    let mut live_out = live_out_of_blocks_with(function, is_point);
    let mut across = FxHashMap::default();
    for (&block, live) in &mut live_out {
        live.extend(function.blocks[block].terminator.uses());
        for &id in function.blocks[block].insts.iter().rev() {
            let inst = &function.insts[id];
            for result in &inst.results {
                live.remove(result);
            }
            if is_point(inst.op) {
                across
                    .insert(id, live.iter().copied().filter(|&value| !function.is_literal(value)).collect());
            }
            live.extend(inst.uses());
        }
    }
    across
}

/// Walks back from each use of a value to its definition, so the work follows the size of the live ranges.
fn live_out_of_blocks_with(
    function: &Function,
    is_point: fn(Op) -> bool,
) -> FxHashMap<Block, BTreeSet<Value>> {
    let cfg = Cfg::new(function);
    let mut homes = SecondaryMap::with_default(function.entry);
    let mut used_in = SecondaryMap::<Value, Vec<Block>>::new();
    for &block in &cfg.order {
        function.definitions(block).for_each(|value| homes[value] = block);
        for value in function.uses(block) {
            if homes[value] != block && !function.is_literal(value) {
                used_in[value].push(block);
            }
        }
    }
    let has_point = |&&block: &&Block| function.block_instructions(block).any(|inst| is_point(inst.op));
    let mut live_out: FxHashMap<Block, BTreeSet<Value>> =
        cfg.order.iter().filter(has_point).map(|&block| (block, BTreeSet::new())).collect();
    let mut visited_for = SecondaryMap::<Block, Option<Value>>::new();
    for (value, pending) in used_in.iter_mut() {
        while let Some(block) = pending.pop() {
            if block == homes[value] || visited_for[block].replace(value) == Some(value) {
                continue;
            }
            for &from in &cfg.predecessors[block] {
                if let Some(live) = live_out.get_mut(&from) {
                    live.insert(value);
                }
                pending.push(from);
            }
        }
    }
    live_out
}
