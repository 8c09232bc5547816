//! Replaces calls by copies of their callees, where `plan` finds that it pays.
//!
//! The copying goes from the caller down, so that a constant argument, such as a stack pointer, simplifies each level of
//! callees as it is copied.

use super::copy::{Linker, copy_body};
use super::plan::{choose_inlined, is_shared_ending};
use crate::rewrite;
use anywarp_ir::*;
use rustc_hash::FxHashMap;

/// The body of each function that is to be inlined.
type Bodies = SecondaryMap<FunctionId, Option<Function>>;

/// Inlines into one function.
struct Inliner<'a> {
    bodies: &'a Bodies,
    /// The one copy of each callee that [`is_shared_ending`]. Its parameters are the arguments.
    endings: FxHashMap<FunctionId, Block>,
    /// Each block that would return from the innermost open call, with its results.
    returns: Vec<(Block, Vec<Value>)>,
}

impl Linker for Inliner<'_> {
    fn call(&mut self, b: &Builder, call: &Instruction, result_types: &[Type]) -> Values {
        self.inline(b, call).unwrap_or_else(|| {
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

impl Inliner<'_> {
    /// Gives the blocks that would return.
    fn copy(
        &mut self,
        b: &Builder,
        callee: &Function,
        arguments: &[Value],
        site: Option<CallSite>,
    ) -> Vec<(Block, Vec<Value>)> {
        let outer = std::mem::take(&mut self.returns);
        copy_body(b, callee, arguments, site, self);
        std::mem::replace(&mut self.returns, outer)
    }

    /// Gives the results, or `None` if the instruction stays.
    fn inline(&mut self, b: &Builder, call: &Instruction) -> Option<Values> {
        let Op::Call(id) = call.op else { return None };
        let callee = self.bodies[id].as_ref()?;
        let returns = if is_shared_ending(callee) {
            self.jump_to_ending(b, id, callee, &call.operands);
            Vec::new()
        } else {
            self.copy(
                b,
                callee,
                &call.operands,
                Some(CallSite { origin: call.origin, location: call.location }),
            )
        };
        Some(join_returns(b, returns, callee.result_types()))
    }

    fn jump_to_ending(&mut self, b: &Builder, id: FunctionId, callee: &Function, arguments: &[Value]) {
        let is_new = !self.endings.contains_key(&id);
        let target = *self.endings.entry(id).or_insert_with(|| b.new_block());
        b.jump(Edge::new(target, arguments.iter().copied()));
        if is_new {
            b.switch_to(target);
            let params: Values = callee.argument_types().iter().map(|&ty| b.add_param(target, ty)).collect();
            for (block, _) in self.copy(b, callee, &params, None) {
                b.switch_to(block);
                b.end_thread();
            }
        }
    }
}

/// Leaves the builder where the caller goes on, and gives the results there.
fn join_returns(b: &Builder, returns: Vec<(Block, Vec<Value>)>, types: &[Type]) -> Values {
    if let [(block, results)] = &returns[..] {
        b.switch_to(*block);
        return Values::from_slice(results);
    }
    let after = b.new_block();
    for (block, args) in returns {
        b.switch_to(block);
        b.jump(Edge::new(after, args));
    }
    b.switch_to(after);
    types.iter().map(|&ty| b.add_param(after, ty)).collect()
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
        inline_into(function, &bodies);
    }
}

/// Inlines every call of a function. The callees are not recursive.
pub fn inline_all(function: &mut Function, callees: PrimaryMap<FunctionId, Function>) {
    if callees.is_empty() {
        return;
    }
    let mut bodies = Bodies::new();
    for (id, callee) in callees {
        bodies[id] = Some(callee);
    }
    inline_into(function, &bodies);
}

fn inline_into(function: &mut Function, bodies: &Bodies) {
    let mut inliner = Inliner { bodies, endings: FxHashMap::default(), returns: Vec::new() };
    rewrite(function, |b, inst| inliner.inline(b, inst));
}
