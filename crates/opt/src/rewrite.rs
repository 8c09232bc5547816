//! The loop that most passes share.

use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;
use smallvec::smallvec;

/// Offers each instruction to `rule`, definitions before uses, and says whether any was replaced.
///
/// The builder stands just before the instruction, with its origin and guard. The rule builds a
/// replacement, which may have control flow of its own, and gives its results; or it gives `None`
/// and the instruction stays, with any edits that the rule made to it.
pub fn rewrite(
    function: &mut Function,
    mut rule: impl FnMut(&Builder, &mut Instruction) -> Option<Values>,
) -> bool {
    let mut changed = false;
    for block in Cfg::reachable(function) {
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        let b = Builder::new(function, block);
        for id in insts {
            let mut inst = b.function().insts[id].clone();
            inst.uses_mut().for_each(|value| *value = b.function().resolve(*value));
            b.inherit_origin(&inst);
            b.set_guard(inst.guard);
            if let Some(results) = rule(&b, &mut inst) {
                inst.results.iter().zip(results).for_each(|(&old, new)| b.function_mut().replace(old, new));
                changed = true;
            } else {
                b.function_mut().insts[id] = inst;
                b.append(id);
            }
        }
        terminator.uses_mut().for_each(|value| *value = b.function().resolve(*value));
        b.terminate(terminator);
    }
    if changed {
        function.resolve_aliases();
    }
    changed
}

/// [`rewrite`] for rules that replace one value.
pub fn rewrite_values(
    function: &mut Function,
    mut rule: impl FnMut(&Builder, &mut Instruction) -> Option<Value>,
) -> bool {
    rewrite(function, |b, inst| rule(b, inst).map(|value| smallvec![value]))
}

/// Drops each instruction with such an operation, which must have no results.
pub(crate) fn remove_ops(function: &mut Function, is_unwanted: impl Fn(Op) -> bool) {
    let Function { blocks, insts, .. } = function;
    blocks.values_mut().for_each(|block| block.insts.retain(|&mut id| !is_unwanted(insts[id].op)));
}
