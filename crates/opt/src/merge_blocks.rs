//! Joins straight runs of blocks, and skips empty ones.

use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;

pub fn merge_blocks(function: &mut Function) -> bool {
    skip_empty(function) | join_runs(function)
}

fn skip_empty(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let mut changed = false;
    for &block in cfg.order.iter().rev() {
        for index in 0..function.blocks[block].terminator.edges().len() {
            let empty = function.blocks[block].terminator.edges()[index].target;
            let BlockData { params, insts, terminator: Terminator::Jump(onward) } = &function.blocks[empty]
            else {
                continue;
            };
            // Moving a join could change which blocks head a loop, and so where lanes meet.
            if params.is_empty() && insts.is_empty() && cfg.predecessors[empty].len() == 1 {
                function.blocks[block].terminator.edges_mut()[index] = onward.clone();
                changed = true;
            }
        }
    }
    changed
}

fn join_runs(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let mut changed = false;
    for &block in &cfg.order {
        while let Terminator::Jump(edge) = &function.blocks[block].terminator
            && cfg.predecessors[edge.target].len() == 1
        {
            let edge = edge.clone();
            let next = std::mem::take(&mut function.blocks[edge.target]);
            next.params.into_iter().zip(edge.args).for_each(|(param, arg)| function.replace(param, arg));
            function.blocks[block].insts.extend(next.insts);
            function.blocks[block].terminator = next.terminator;
            changed = true;
        }
    }
    if changed {
        function.resolve_aliases();
    }
    changed
}
