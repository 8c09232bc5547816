//! Restores a loop's real exit.
//!
//! To reconverge on each trip, a compiler turns `break` into "set a flag, meet the others, test the
//! flag". Where no lane can tell, the edge that sets the flag leaves directly, and the host's
//! compiler sees a counted loop again.

use super::ssa::{demote_params, demote_stranded, promote_variables};
use anywarp_ir::analysis::{Cfg, Loops};
use anywarp_ir::*;

/// The edge `side` of `from` reaches `test` only to leave by its edge `exit`. All others stay.
struct Shortcut {
    from: Block,
    side: usize,
    test: Block,
    exit: usize,
}

pub fn thread_exits(function: &mut Function) -> Result<()> {
    let cfg = Cfg::new(function);
    let loops = Loops::new(function, &cfg)?;
    let uses = function.use_counts();
    let mut observes_lanes = vec![false; loops.loops.len()];
    for &block in &cfg.order {
        if function.block_instructions(block).any(|inst| {
            matches!(inst.op.effect(), Effect::CrossLane | Effect::Sync) || matches!(inst.op, Op::Fence(_))
        }) {
            std::iter::successors(loops.innermost[block], |&index| loops.loops[index].parent)
                .for_each(|index| observes_lanes[index] = true);
        }
    }
    let candidates =
        cfg.order.iter().filter(|&&block| loops.innermost[block].is_some_and(|index| !observes_lanes[index]));
    let mut shortcuts: Vec<Shortcut> =
        candidates.filter_map(|&test| shortcut(function, &cfg, &loops, &uses, test)).collect();
    if shortcuts.is_empty() {
        return Ok(());
    }
    for shortcut in &mut shortcuts {
        let own_block = function.new_block();
        let edge = std::mem::replace(
            &mut function.blocks[shortcut.from].terminator.edges_mut()[shortcut.side],
            own_block.into(),
        );
        function.blocks[own_block].terminator = Terminator::Jump(edge);
        shortcut.from = own_block;
    }
    demote_params(function);
    for Shortcut { from, test, exit, .. } in shortcuts {
        let edges = function.blocks[test].terminator.edges().to_vec();
        function.blocks[from].terminator = Terminator::Jump(edges[exit].clone());
        function.blocks[test].terminator = Terminator::Jump(edges[1 - exit].clone());
    }
    demote_stranded(function);
    promote_variables(function);
    Ok(())
}

fn shortcut(
    function: &Function,
    cfg: &Cfg,
    loops: &Loops,
    uses: &SecondaryMap<Value, u32>,
    test: Block,
) -> Option<Shortcut> {
    let index = loops.innermost[test].filter(|&index| !loops.loops[index].headers.contains(&test))?;
    let data = &function.blocks[test];
    let Terminator::Branch(condition, edges) = &data.terminator else { return None };
    let exit = edges.iter().position(|edge| !loops.contains(index, edge.target))?;
    let only_decides = function
        .block_instructions(test)
        .all(|inst| inst.op.effect() == Effect::Pure && inst.results[..] == [*condition]);
    if !only_decides || uses[*condition] != 1 {
        return None;
    }
    let mut leaving = Vec::new();
    for from in cfg.distinct_predecessors(test) {
        for (side, edge) in function.blocks[from]
            .terminator
            .edges()
            .iter()
            .enumerate()
            .filter(|(_, edge)| edge.target == test)
        {
            let known = |value| {
                function.as_constant(
                    data.params.iter().position(|&param| param == value).map_or(value, |at| edge.args[at]),
                )
            };
            let truth = match function.producer(*condition) {
                Some(inst) => {
                    let operands: Vec<u64> =
                        inst.operands.iter().map(|&operand| known(operand)).collect::<Option<_>>()?;
                    eval::evaluate(
                        inst.op,
                        inst.op.type_parameter(&inst.operands, function),
                        &operands,
                        function.nans,
                    )?
                }
                None => known(*condition)?,
            };
            if usize::from(truth == 0) == exit {
                leaving.push((from, side));
            }
        }
    }
    let [(from, side)] = leaving[..] else { return None };
    Some(Shortcut { from, side, test, exit })
}
