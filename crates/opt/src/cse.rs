//! Common subexpression elimination: replaces an instruction by an equal one that dominates it.
//!
//! ```text
//! %a = add %x, %y
//! %b = add %y, %x    becomes    store %a
//! store %b
//! ```

use anywarp_ir::analysis::{Cfg, Dominators};
use anywarp_ir::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;

/// The last instruction with each hash, and its block. Keeping no keys makes the table a fifth of the size, and two
/// instructions that collide only go unshared.
type Table = FxHashMap<u64, (Block, Inst)>;

/// Equal instructions have the same operation and these uses.
fn canonical_uses(function: &Function, inst: &Instruction) -> Values {
    let mut uses = Values::from_slice(&inst.operands);
    uses.extend(inst.guard);
    uses.iter_mut().for_each(|value| *value = function.resolve(*value));
    if inst.op.is_commutative() && uses[0] > uses[1] {
        uses.swap(0, 1);
    }
    uses
}

/// Says whether it replaced any.
pub fn eliminate_common_subexpressions(function: &mut Function) -> bool {
    let dominators = Dominators::new(&Cfg::new(function));
    let count = dominators.preorder.iter().map(|&block| function.blocks[block].insts.len()).sum();
    // In preorder, an entry that does not dominate this block dominates no later one either.
    let mut available = Table::with_capacity_and_hasher(count, FxBuildHasher);
    let mut changed = false;
    for &block in &dominators.preorder {
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        // The same lanes are active throughout a block, unless others join at a barrier or some halt.
        let mut with_same_lanes = Table::default();
        insts.retain(|&id| {
            let inst = &function.insts[id];
            let table = match (inst.op, inst.op.effect()) {
                (op, effect) if effect == Effect::Pure || op.is_read_only() => &mut available,
                (_, Effect::CrossLane) => &mut with_same_lanes,
                (Op::Barrier(_) | Op::Call(_) | Op::CallIndirect, _) => {
                    with_same_lanes.clear();
                    return true;
                }
                _ => return true,
            };
            let uses = canonical_uses(function, inst);
            let entry = table.entry(FxBuildHasher.hash_one((inst.op, &uses))).or_insert((block, id));
            let (home, first) = (entry.0, &function.insts[entry.1]);
            let is_equal = entry.1 != id && first.op == inst.op && canonical_uses(function, first) == uses;
            if !is_equal || !dominators.dominates(home, block) {
                *entry = (block, id);
                return true;
            }
            for (old, new) in inst.results.clone().into_iter().zip(first.results.clone()) {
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
