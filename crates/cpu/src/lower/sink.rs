//! Moves what a loop computes only for its results to after it, where it runs once.

use anywarp_ir::analysis::{Node, Region};
use anywarp_ir::*;
use rustc_hash::FxHashMap;

pub fn sink(function: &mut Function, body: &Region) {
    let uses = function.use_counts();
    for (_, node, after) in body.all_constructs() {
        if let Node::Loop { head, .. } = node {
            sink_from(function, &uses, head.last(), after);
        }
    }
    function.resolve_aliases();
}

fn exit(function: &mut Function, from: Block, after: Block) -> Option<&mut Edge> {
    function.blocks[from].terminator.edges_mut().iter_mut().find(|edge| edge.target == after)
}

fn sink_from(function: &mut Function, uses: &SecondaryMap<Value, u32>, from: Block, after: Block) {
    let Some(args) = exit(function, from, after).map(|edge| edge.args.clone()) else { return };
    let mut late_uses = FxHashMap::<Value, u32>::default();
    args.iter().for_each(|&arg| *late_uses.entry(arg).or_default() += 1);
    let (mut staying, mut sunk) = (Insts::new(), Insts::new());
    for &id in function.blocks[from].insts.iter().rev() {
        let inst = &function.insts[id];
        if inst.op.effect() == Effect::Pure && late_uses.get(&inst.results[0]) == Some(&uses[inst.results[0]])
        {
            inst.operands.iter().for_each(|&operand| *late_uses.entry(operand).or_default() += 1);
            sunk.push(id);
        } else {
            staying.push(id);
        }
    }
    if sunk.is_empty() {
        return;
    }
    staying.reverse();
    sunk.reverse();
    function.blocks[from].insts = staying;

    // A value leaves a loop only as a parameter.
    let mut names: FxHashMap<Value, Value> =
        sunk.iter().map(|&id| function.insts[id].results[0]).map(|result| (result, result)).collect();
    let (old_params, mut new_args) = (std::mem::take(&mut function.blocks[after].params), Values::new());
    let mut name_outside = |function: &mut Function, value: Value| {
        if function.is_literal(value) {
            return value;
        }
        *names.entry(value).or_insert_with(|| {
            new_args.push(value);
            function.add_param(after, function.type_of(value))
        })
    };
    for &id in &sunk {
        let operands = function.insts[id].operands.clone();
        function.insts[id].operands =
            operands.into_iter().map(|operand| name_outside(function, operand)).collect();
    }
    for (param, arg) in old_params.into_iter().zip(args) {
        let name = name_outside(function, arg);
        function.replace(param, name);
    }
    exit(function, from, after).into_iter().for_each(|edge| edge.args = std::mem::take(&mut new_args));
    function.blocks[after].insts.insert_many(0, sunk);
}
