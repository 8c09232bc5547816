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
    if let Some(guard) = inst.guard {
        uses.push(guard);
    }
    uses.iter_mut().for_each(|value| *value = function.resolve(*value));
    if inst.op.is_commutative() && uses[0] > uses[1] {
        uses.swap(0, 1);
    }
    uses
}

fn are_equal(function: &Function, other: Inst, op: Op, uses: &Values) -> bool {
    let other = &function.insts[other];
    other.op == op && canonical_uses(function, other) == *uses
}

/// The instructions that were seen so far.
#[derive(Default)]
struct Seen {
    /// By an instruction's newest operand. Most values have one user, which so stays out of a table too large for the cache.
    first_users: SecondaryMap<Value, Option<(Block, Inst)>>,
    others: Table,
}

fn table_entry<'t>(table: &'t mut Table, op: Op, uses: &Values, own: (Block, Inst)) -> &'t mut (Block, Inst) {
    table.entry(FxBuildHasher.hash_one((op, uses))).or_insert(own)
}

impl Seen {
    /// Where an equal instruction is, if there is one. A new entry holds `own`.
    fn entry(&mut self, function: &Function, uses: &Values, own: (Block, Inst)) -> &mut (Block, Inst) {
        let op = function.insts[own.1].op;
        if let Some(&newest) = uses.iter().filter(|&&value| !function.is_literal(value)).max() {
            let first = self.first_users[newest].get_or_insert(own);
            if *first == own || are_equal(function, first.1, op, uses) {
                return first;
            }
        }
        table_entry(&mut self.others, op, uses, own)
    }
}

/// Says whether it replaced any.
pub fn eliminate_common_subexpressions(function: &mut Function) -> bool {
    let dominators = Dominators::new(&Cfg::new(function));
    // In preorder, an entry that does not dominate this block dominates no later one either.
    let mut available = Seen::default();
    let mut changed = false;
    for &block in &dominators.preorder {
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        // The same lanes are active throughout a block, unless others join at a barrier or some halt.
        let mut with_same_lanes = Table::default();
        insts.retain(|&mut id| {
            let inst = &function.insts[id];
            let is_cross_lane = match (inst.op, inst.op.effect()) {
                (op, effect) if effect == Effect::Pure || op.is_read_only() => false,
                (_, Effect::CrossLane) => true,
                (Op::Barrier(_) | Op::Call(_) | Op::CallIndirect, _) => {
                    with_same_lanes.clear();
                    return true;
                }
                _ => return true,
            };
            let uses = canonical_uses(function, inst);
            let entry = if is_cross_lane {
                table_entry(&mut with_same_lanes, inst.op, &uses, (block, id))
            } else {
                available.entry(function, &uses, (block, id))
            };
            let (home, first) = *entry;
            if first == id
                || !are_equal(function, first, inst.op, &uses)
                || !dominators.dominates(home, block)
            {
                *entry = (block, id);
                return true;
            }
            for (old, new) in inst.results.clone().into_iter().zip(function.insts[first].results.clone()) {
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
