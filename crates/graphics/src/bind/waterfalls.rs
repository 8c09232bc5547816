//! Removes the loops in which lanes take turns to have a warp-wide handle.
//!
//! Maxwell's lookups need one handle for a quad, so compilers write this, which gives each lane its own handle back:
//!
//! ```text
//! loop:
//!   %turn = shuffle %handle, (the first active lane)
//!   branch (eq %turn, %handle), done, loop
//! ```

use anywarp_ir::analysis::{Cfg, Loops};
use anywarp_ir::*;
use rustc_hash::FxHashSet;

pub fn remove_waterfalls(function: &mut Function) -> Result<()> {
    if !function.instructions().any(|inst| inst.op == Op::Shuffle) {
        return Ok(());
    }
    let cfg = Cfg::new(function);
    let (loops, uses) = (Loops::new(function, &cfg)?, function.use_counts());
    let found = (0..loops.loops.len()).filter_map(|index| turn_and_handle(function, &loops, index, &uses));
    for [turn, handle] in found.collect::<Vec<_>>() {
        function.replace(turn, handle);
    }
    function.resolve_aliases();
    Ok(())
}

/// `None` unless the loop does nothing but wait for its turn.
fn turn_and_handle(
    function: &Function,
    loops: &Loops,
    index: usize,
    uses: &SecondaryMap<Value, u32>,
) -> Option<[Value; 2]> {
    let blocks = loops.blocks(index);
    let is_outside = |block| !loops.contains(index, block);
    let mut leaving = blocks.iter().filter(|&&block| function.successors(block).any(is_outside));
    let (Some(&last), None) = (leaving.next(), leaving.next()) else { return None };
    let terminator = &function.blocks[last].terminator;
    let leaves_if = if is_outside(terminator.edges()[0].target) { Op::Eq } else { Op::Ne };
    let [x, y] = function.operands_of(leaves_if, terminator.condition()?)?;
    let is_turn = |&[turn, handle]: &[Value; 2]| {
        function.producer(turn).is_some_and(|inst| inst.op == Op::Shuffle && inst.operands[0] == handle)
    };
    let [turn, handle] = [[x, y], [y, x]].into_iter().find(is_turn)?;

    let own: FxHashSet<Value> = blocks.iter().flat_map(|&block| function.definitions(block)).collect();
    let is_private = |value: &Value| *value != turn && own.contains(value);
    let passed_out =
        terminator.edges().iter().filter(|edge| is_outside(edge.target)).flat_map(|edge| &edge.args);
    let uses_inside = blocks.iter().flat_map(|&block| function.uses(block)).filter(is_private).count();
    let all_uses: u32 = own.iter().filter(|value| is_private(value)).map(|&value| uses[value]).sum();
    let shows_work = uses_inside != all_uses as usize || passed_out.into_iter().any(is_private);
    let has_effect = blocks
        .iter()
        .flat_map(|&block| function.block_instructions(block))
        .any(|inst| inst.op.has_side_effect());
    (own.contains(&turn) && !own.contains(&handle) && !shows_work && !has_effect).then_some([turn, handle])
}
