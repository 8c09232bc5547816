//! Replaces calls by copies of their callees, where `plan` finds that it pays.
//!
//! The copying goes from the caller down, so that a constant argument, such as a stack pointer, simplifies each level of
//! callees as it is copied.

use super::copy::{Linker, copy_body};
use super::plan::choose_inlined;
use crate::rewrite;
use anywarp_ir::*;

/// The body of each function that is to be inlined.
type Bodies = SecondaryMap<FunctionId, Option<Function>>;

/// One inlined call.
struct Inlined<'a> {
    bodies: &'a Bodies,
    /// Each block that would return, with its results.
    returns: Vec<(Block, Vec<Value>)>,
}

impl Linker for Inlined<'_> {
    fn call(&mut self, b: &Builder, call: &Instruction, result_types: &[Type]) -> Values {
        inline(b, self.bodies, call).unwrap_or_else(|| {
            let copy = match call.op {
                Op::Call(id) => b.call(id, call.arguments()),
                _ => b.call_indirect(call.operands[0], call.arguments()),
            };
            b.results_of(copy, result_types)
        })
    }

    fn leave(&mut self, b: &Builder, results: Vec<Value>) {
        self.returns.push((b.block(), results));
    }
}

/// Gives the results, or `None` if the instruction stays.
fn inline(b: &Builder, bodies: &Bodies, call: &Instruction) -> Option<Values> {
    let Op::Call(id) = call.op else { return None };
    let callee = bodies[id].as_ref()?;
    let site = CallSite { origin: call.origin, location: call.location };
    let mut inlined = Inlined { bodies, returns: Vec::new() };
    copy_body(b, callee, &call.operands, Some(site), &mut inlined);
    if let [(block, results)] = &inlined.returns[..] {
        b.switch_to(*block);
        return Some(Values::from_slice(results));
    }
    let after = b.new_block();
    for (block, args) in inlined.returns {
        b.switch_to(block);
        b.jump(Edge { target: after, args });
    }
    b.switch_to(after);
    Some(callee.result_types().iter().map(|&ty| b.add_param(after, ty)).collect())
}

/// No function has variables, and all are reachable. Those that were inlined are left in the module.
pub fn inline_calls(module: &mut Module) {
    let is_inlined = choose_inlined(module);
    let mut bodies = Bodies::new();
    for (id, function) in module.functions.iter().filter(|&(id, _)| is_inlined[id]) {
        bodies[id] = Some(function.clone());
    }
    let staying =
        module.functions.iter_mut().filter(|(id, function)| !is_inlined[*id] || function.address.is_some());
    for function in staying.map(|(_, function)| function).chain([&mut module.kernel]) {
        rewrite(function, |b, inst| inline(b, &bodies, inst));
    }
}
