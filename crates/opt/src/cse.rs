//! Common subexpression elimination.

use anywarp_ir::analysis::{Cfg, Dominators};
use anywarp_ir::*;
use rustc_hash::FxHashMap;

/// Replaces an instruction by an equal one that dominates it.
pub fn eliminate_common_subexpressions(function: &mut Function) -> bool {
    let dominators = Dominators::new(&Cfg::new(function));
    // In preorder, an entry that does not dominate this block dominates no later one either.
    let mut available: FxHashMap<(Op, Values), (Block, Inst)> = FxHashMap::default();
    let mut changed = false;
    for &block in &dominators.preorder {
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        let mut since_barrier = FxHashMap::default();
        insts.retain(|&id| {
            let inst = &function.insts[id];
            let table = match (inst.op, inst.op.effect()) {
                (op, effect) if op.is_read_only() || effect == Effect::Pure => &mut available,
                // The same lanes are active throughout a block, unless others join at a barrier.
                (_, Effect::CrossLane) => &mut since_barrier,
                (Op::Barrier(_), _) => {
                    since_barrier.clear();
                    return true;
                }
                _ => return true,
            };
            let mut uses: Values = inst.uses().map(|value| function.resolve(value)).collect();
            if inst.op.is_commutative() {
                uses.sort();
            }
            let first = table.entry((inst.op, uses)).or_insert((block, id));
            if first.1 == id || !dominators.dominates(first.0, block) {
                *first = (block, id);
                return true;
            }
            for (old, new) in inst.results.clone().into_iter().zip(function.insts[first.1].results.clone()) {
                function.replace(old, new);
            }
            changed = true;
            false
        });
        function.blocks[block].insts = insts;
    }
    if changed {
        function.resolve_aliases();
    }
    changed
}
