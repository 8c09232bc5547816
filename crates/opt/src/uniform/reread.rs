//! Replaces a shuffle of a word from shared memory by a load from the other lane's address.

use super::recompute::in_lane;
use crate::rewrite::rewrite_values;
use crate::{clean_up, structure};
use anywarp_ir::analysis::{Cfg, Uniformity};
use anywarp_ir::*;
use rustc_hash::FxHashMap;

/// Each new load can have the bank conflicts of the old one, which a shuffle has not.
const MAX_USES: u32 = 2;

/// Needs `order_exchanges` first.
pub fn reread_shuffled(function: &mut Function) -> Result<()> {
    // A lane that does not load may have an address that is out of bounds.
    if !function.threads().is_multiple_of(function.warp_width) || candidates(function).is_empty() {
        return Ok(());
    }
    let body = structure(function)?;
    let (uniformity, loads) = (Uniformity::new(function, &body, Scope::Warp), candidates(function));
    rewrite_values(function, |b, inst| {
        let &(load, address) =
            loads.get(inst.results.first()?).filter(|_| uniformity.is_convergent(b.block()))?;
        let address = b.function().resolve(address);
        Some(b.apply(load, &[in_lane(b, &uniformity, address, inst.operands[1])?]))
    });
    clean_up(function);
    Ok(())
}

/// By a shuffle's result, its word's load and address. Both lie between two syncs with no write, so the new load
/// exchanges nothing.
fn candidates(function: &Function) -> FxHashMap<Value, (Op, Value)> {
    let (uses, mut candidates) = (function.use_counts(), FxHashMap::default());
    for block in Cfg::reachable(function) {
        let (mut loads, mut shuffles, mut is_synced) = (FxHashMap::default(), Vec::new(), false);
        for inst in function.block_instructions(block) {
            match (inst.op, &inst.operands[..], &inst.results[..]) {
                (op, ..) if op.has_side_effect() => {
                    is_synced = op.effect() == Effect::Sync && inst.guard.is_none();
                    candidates.extend(shuffles.drain(..).filter(|_| is_synced));
                    loads = FxHashMap::default();
                }
                _ if !is_synced || inst.guard.is_some() => {}
                (
                    op @ Op::Load(Access { space: Space::Shared, order: Order::Plain, .. }),
                    &[address],
                    &[word],
                ) if uses[word] <= MAX_USES => {
                    loads.insert(word, (op, address));
                }
                (Op::Shuffle, &[word, _], &[result]) => {
                    shuffles.extend(loads.get(&word).map(|&load| (result, load)))
                }
                _ => {}
            }
        }
    }
    candidates
}
