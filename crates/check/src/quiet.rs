//! Finds the reads of shared memory that cannot race, because no thread can write any between the barriers around them.

use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;
use anywarp_lower::has_stray_barriers;
use rustc_hash::FxHashSet;

fn is_barrier(inst: &Instruction) -> bool {
    matches!(inst.op, Op::Barrier(_))
}

/// Whether a write can come before the next barrier, given that for the end of `rest`.
fn write_ahead<'a>(mut rest: impl Iterator<Item = &'a Instruction>, at_end: bool) -> bool {
    rest.find(|inst| is_barrier(inst) || inst.op.writes(Space::Shared))
        .map_or(at_end, |inst| !is_barrier(inst))
}

/// Repeats `step` on each block until it sets no more flags.
fn spread(
    blocks: &[Block],
    mut step: impl FnMut(Block, &SecondaryMap<Block, bool>) -> bool,
) -> SecondaryMap<Block, bool> {
    let mut flags = SecondaryMap::<Block, bool>::new();
    loop {
        let mut has_changed = false;
        for &block in blocks {
            if !flags[block] && step(block, &flags) {
                (flags[block], has_changed) = (true, true);
            }
        }
        if !has_changed {
            return flags;
        }
    }
}

pub(crate) fn quiet_reads(function: &Function, cfg: &Cfg) -> Result<FxHashSet<Inst>> {
    // Only then do all threads start each stretch from the same barrier.
    if function.shared_bytes == 0 || has_stray_barriers(function, Scope::Workgroup)? {
        return Ok(FxHashSet::default());
    }
    let backward: Vec<Block> = cfg.order.iter().rev().copied().collect();
    let after = |block, flags: &SecondaryMap<Block, bool>| function.successors(block).any(|next| flags[next]);
    let writes_ahead = spread(&backward, |block, flags| {
        write_ahead(function.block_instructions(block), after(block, flags))
    });

    // Calls `visit` with each instruction, and with whether its stretch may have a write. Gives that for the block's end.
    let walk = |block: Block, at_ends: &SecondaryMap<Block, bool>, visit: &mut dyn FnMut(Inst, bool)| {
        let mut is_written = match block == function.entry {
            true => writes_ahead[block],
            false => cfg.predecessors[block].iter().any(|&earlier| at_ends[earlier]),
        };
        for (index, &id) in function.blocks[block].insts.iter().enumerate() {
            if is_barrier(&function.insts[id]) {
                is_written = write_ahead(
                    function.block_instructions(block).skip(index + 1),
                    after(block, &writes_ahead),
                );
            }
            visit(id, is_written);
        }
        is_written
    };
    let at_ends = spread(&cfg.order, |block, flags| walk(block, flags, &mut |_, _| {}));
    let mut quiet = FxHashSet::default();
    let is_read = |id: Inst| matches!(function.insts[id].op, Op::Load(Access { space: Space::Shared, .. }));
    for &block in &cfg.order {
        walk(block, &at_ends, &mut |id, is_written| quiet.extend((is_read(id) && !is_written).then_some(id)));
    }
    Ok(quiet)
}
