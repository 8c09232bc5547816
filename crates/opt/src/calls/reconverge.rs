//! Keeps lanes that part around a call from running ahead of each other, once calls are jumps.
//!
//! A lane that skips a call would reach the code after it many trips of the dispatcher before a lane that makes it. A vote
//! there would then miss that lane. So each `if` or loop with a call in it is followed by a call that does nothing, and the
//! dispatcher only lets the earliest lanes run:
//!
//! ```text
//! if %c { call.0 }    becomes    if %c { call.0 }
//! ballot true                    call.nothing
//!                                ballot true
//! ```

use crate::structure;
use anywarp_ir::analysis::{Node, Region};
use anywarp_ir::*;
use std::collections::BTreeSet;

/// Which lanes the dispatcher lets through on one trip.
#[derive(Clone, Copy, PartialEq)]
pub enum Turns {
    /// All of them.
    None,
    /// All of them, and they have one number. No analysis can see that in a number from the stack, so it is broadcast, and a
    /// host that predicates needs no masks for the dispatch.
    Together,
    /// Those with the least number.
    ByNumber,
    /// The deepest call goes first, then the earliest call of that function, and its entry before its return.
    InOrder,
}

impl Turns {
    pub fn of(module: &Module, calls_together: bool) -> Self {
        if needs_reconvergence(module) {
            Turns::InOrder
        } else if !module.has_op(Op::needs_warp) {
            Turns::None
        } else if calls_together {
            Turns::Together
        } else {
            Turns::ByNumber
        }
    }
}

/// Whether the module can tell which lanes run together, and does not keep them together itself.
fn needs_reconvergence(module: &Module) -> bool {
    let convention = &module.kernel.convention;
    !convention.masks_lanes && (!convention.has_independent_lanes || module.has_op(Op::needs_warp))
}

fn add_empty_function(module: &mut Module) -> FunctionId {
    let mut empty = module.kernel.new_callee("nothing", Signature::default());
    empty.blocks[empty.entry].terminator = Terminator::Return(Vec::new());
    module.functions.push(empty)
}

/// Follows each barrier that will lie under the dispatcher with a call that does nothing. A thread then resumes from the barrier
/// through the dispatcher, and `converge_barriers` adds no second way into its loop.
pub fn call_after_barriers(module: &mut Module) {
    let mut nothing = None;
    let next_id = module.functions.next_key();
    for function in module.all_mut() {
        for block in blocks_under_dispatcher(function) {
            for (index, inst) in function.blocks[block].insts.clone().into_iter().enumerate().rev() {
                if let Op::Barrier(_) = function.insts[inst].op {
                    let call =
                        function.new_inst(Op::Call(*nothing.insert(next_id)), Values::new(), None, None);
                    function.blocks[block].insts.insert(index + 1, call);
                }
            }
        }
    }
    if nothing.is_some() {
        add_empty_function(module);
    }
}

fn blocks_under_dispatcher(function: &Function) -> BTreeSet<Block> {
    let mut pending: Vec<Block> = function.calls().into_iter().map(|(block, _)| block).collect();
    if !function.is_kernel() {
        pending.push(function.entry);
    }
    let mut blocks = BTreeSet::new();
    while let Some(block) = pending.pop() {
        if blocks.insert(block) {
            pending.extend(function.successors(block));
        }
    }
    blocks
}

/// Gives the calls of each function in [`Module::all`], in program order.
pub fn add_meeting_points(module: &mut Module) -> Result<Vec<Vec<Inst>>> {
    let nothing = add_empty_function(module);
    let in_program_order = |function: &mut Function| {
        let body = structure(function)?;
        meet_after_calls(function, &body, nothing);
        if function.is_kernel() {
            meet_before_calls(function, &body, nothing);
        }
        let insts = body.blocks().into_iter().flat_map(|block| &function.blocks[block].insts);
        Ok(insts.copied().filter(|&inst| function.insts[inst].op.is_call()).collect())
    };
    module.all_mut().map(in_program_order).collect()
}

/// Has all lanes enter the dispatcher's loop through the dispatcher, by a direct call that they make together. With any other
/// header, such as the resolver of indirect calls, a lane that came there would miss a turn, and later lanes would pass it.
fn meet_before_calls(kernel: &mut Function, body: &Region, nothing: FunctionId) {
    let has_calls = |node: &Node| {
        node.regions().into_iter().flat_map(Region::blocks).any(|block| has_call(kernel, block))
    };
    let first = body.constructs().find(|&(before, node, _)| has_call(kernel, before) || has_calls(node));
    let block = first.map_or(body.last(), |(before, ..)| before);
    let position = kernel.block_instructions(block).take_while(|inst| !inst.op.is_call()).count();
    let call = kernel.new_inst(Op::Call(nothing), Values::new(), None, None);
    kernel.blocks[block].insts.insert(position, call);
}

fn has_call(function: &Function, block: Block) -> bool {
    function.block_instructions(block).any(|inst| inst.op.is_call())
}

/// Says whether the region has a call.
fn meet_after_calls(function: &mut Function, region: &Region, nothing: FunctionId) -> bool {
    let mut found = has_call(function, region.first);
    for (node, after) in &region.rest {
        let inside = node.regions().map(|inner| meet_after_calls(function, inner, nothing));
        if inside.contains(&true) {
            let call = function.new_inst(Op::Call(nothing), Values::new(), None, None);
            function.blocks[*after].insts.insert(0, call);
        }
        found |= has_call(function, *after);
    }
    found
}

/// Whether this lane is among the earliest of those that are active: by the first of `keys`, and then by the next. Also gives
/// the last key of those lanes, as a uniform value.
pub fn earliest(b: &Builder, keys: &[Value]) -> (Value, Value) {
    keys.iter().fold((b.boolean(true), b.word(0)), |(is_candidate, _), &key| {
        let least = b.reduce(Reduction::UMin, b.select(is_candidate, key, u32::MAX), u64::MAX);
        (b.and(is_candidate, b.eq(key, least)), least)
    })
}

/// A value that all active lanes share, in a form that shows it.
pub fn broadcast(b: &Builder, value: Value) -> Value {
    b.shuffle(value, b.highest_set(b.ballot(b.boolean(true))))
}
