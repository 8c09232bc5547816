//! Sets aside large arms of branches that no lane needs another for, so that a narrow subgroup can run them layer after layer.
//!
//! Stacking would repeat such an arm for each layer. As a call it is written once, in a loop over the active layers, and needs no
//! masks. The call's first argument says whether a lane makes it, and its second is the thread's number:
//!
//! ```text
//! if %c { %y = ... %x ... }    becomes    if %c { %y = call.0 true, local_index, %x }
//! ```

use anywarp_ir::analysis::{Cfg, Node, Region};
use anywarp_ir::*;
use anywarp_opt::{compact, rewrite_values, structure};
use rustc_hash::{FxHashMap, FxHashSet};

/// The index of the thread's number among the arguments.
pub const THREAD_ARGUMENT: usize = 1;

/// Outlines each arm of at least `min_instructions`. The function's workgroup is a row.
pub fn outline_solitary_arms(
    function: &mut Function,
    min_instructions: usize,
) -> Result<PrimaryMap<FunctionId, Function>> {
    let body = structure(function)?;
    let mut arms = Vec::new();
    find_arms(function, &body, min_instructions, &mut arms);
    let mut outlined = PrimaryMap::new();
    for arm in arms {
        let callee = outline(function, arm, outlined.next_key());
        outlined.push(callee);
    }
    Ok(outlined)
}

/// Only the outermost.
fn find_arms<'r>(
    function: &Function,
    region: &'r Region,
    min_instructions: usize,
    found: &mut Vec<&'r Region>,
) {
    for (node, _) in &region.rest {
        for inner in node.regions() {
            let insts = || inner.blocks().into_iter().flat_map(|block| function.block_instructions(block));
            if insts().count() < min_instructions {
                continue;
            }
            let meets_others =
                insts().any(|inst| matches!(inst.op.effect(), Effect::CrossLane | Effect::Sync));
            if matches!(node, Node::If(_)) && !meets_others {
                found.push(inner);
            } else {
                find_arms(function, inner, min_instructions, found);
            }
        }
    }
}

fn outline(function: &mut Function, arm: &Region, id: FunctionId) -> Function {
    let onward = function.blocks[arm.last()].terminator.edges()[0].clone();
    let results = function.types_of(&onward.args);
    let mut callee = function.clone();
    callee.signature = Some(Signature { arguments: vec![Type::Bool, Type::I32], results: results.clone() });
    callee.entry = arm.first;
    callee.blocks[arm.last()].terminator = Terminator::Return(onward.args.into_vec());

    let blocks = Cfg::reachable(&callee);
    let defined: FxHashSet<Value> = blocks.iter().flat_map(|&block| callee.definitions(block)).collect();
    let mut inputs = Vec::new();
    let mut arguments = FxHashMap::default();
    for block in blocks {
        callee.map_uses(block, |callee, value| {
            if defined.contains(&value) || callee.is_literal(value) {
                return value;
            }
            *arguments.entry(value).or_insert_with(|| {
                inputs.push(value);
                callee.add_argument(callee.type_of(value))
            })
        });
    }
    rewrite_values(&mut callee, |b, inst| {
        (inst.op == Op::LocalIndex).then(|| b.function_mut().argument(THREAD_ARGUMENT))
    });
    compact(&mut callee);

    function.blocks[arm.first].insts.clear();
    let b = Builder::new(function, arm.first);
    let arguments = [&[b.boolean(true), b.local_index()], &inputs[..]].concat();
    let results = b.results_of(b.call(id, &arguments[..]), &results);
    b.jump(Edge::new(onward.target, results.iter().copied()));
    callee
}
