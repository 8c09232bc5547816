//! Applies the rules of `simplify` to every instruction, and resolves constant guards and branches.

use super::rewrite::rewrite;
use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;
use smallvec::smallvec;

pub fn fold(function: &mut Function) -> bool {
    let mut changed = rewrite(function, |b, inst| {
        if inst.guard.is_some_and(|guard| b.as_constant(guard) == Some(0)) {
            return Some(inst.results.iter().map(|&result| b.unspecified(b.type_of(result))).collect());
        }
        inst.guard = b.guard();
        b.simplify(inst.op, &mut inst.operands).map(|simpler| smallvec![simpler])
    });
    for block in Cfg::reachable(function) {
        let Terminator::Branch(condition, [then, otherwise]) = &function.blocks[block].terminator else {
            continue;
        };
        function.blocks[block].terminator =
            match (function.as_constant(*condition), function.operands_of(Op::Not, *condition)) {
                (Some(0), _) => Terminator::Jump(otherwise.clone()),
                (Some(_), _) => Terminator::Jump(then.clone()),
                _ if then == otherwise => Terminator::Jump(then.clone()),
                (_, Some([inverse])) => Terminator::Branch(inverse, [otherwise.clone(), then.clone()]),
                _ => continue,
            };
        changed = true;
    }
    changed
}
