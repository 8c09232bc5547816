//! Drops the arguments and results that nothing needs, across the whole module.
//!
//! This is dead code elimination with calls as edges: a result is live if some caller needs it, and an argument if the callee
//! does. It starts from what has an effect, so a register that only goes round a recursion is dropped too.

use crate::dead_code::remove_dead_code;
use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// Functions and calls that must keep one signature.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Interface {
    Direct(FunctionId),
    Indirect(Signature),
}

/// A value of the function at this index of [`Module::all`].
type Site = (usize, Value);

/// An argument or a result of the interface with this number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    Argument(usize, usize),
    Result(usize, usize),
}

/// The number of the interface of each function and each call.
struct Numbers {
    /// By the index in [`Module::all`].
    functions: Vec<usize>,
    calls: Vec<FxHashMap<Inst, usize>>,
}

impl Numbers {
    fn new(module: &Module) -> Self {
        let mut known = FxHashMap::default();
        let mut number = |interface| {
            let next = known.len();
            *known.entry(interface).or_insert(next)
        };
        // The kernel has no arguments or results, so its number is never used.
        let mut functions = vec![usize::MAX];
        for (id, function) in &module.functions {
            functions.push(number(match (function.address, &function.signature) {
                (Some(_), Some(signature)) => Interface::Indirect(signature.clone()),
                _ => Interface::Direct(id),
            }));
        }
        let mut calls = Vec::new();
        for function in module.all() {
            let of_call = |(_, call): (Block, Inst)| match function.insts[call].op {
                Op::Call(id) => (call, functions[1 + id.index()]),
                _ => (call, number(Interface::Indirect(function.call_signature(&function.insts[call])))),
            };
            calls.push(function.calls().into_iter().map(of_call).collect());
        }
        Numbers { functions, calls }
    }
}

fn live_slots(module: &Module, numbers: &Numbers) -> FxHashSet<Slot> {
    let functions: Vec<&Function> = module.all().collect();
    let mut pending: Vec<Site> = Vec::new();
    // The values that flow into each slot.
    let mut sources = FxHashMap::<Slot, Vec<Site>>::default();
    for (index, function) in functions.iter().enumerate() {
        for block in Cfg::reachable(function) {
            for &id in &function.blocks[block].insts {
                let inst = &function.insts[id];
                if let Some(&callee) = numbers.calls[index].get(&id) {
                    pending.extend((inst.op == Op::CallIndirect).then(|| (index, inst.operands[0])));
                    for (position, &value) in inst.arguments().iter().enumerate() {
                        sources.entry(Slot::Argument(callee, position)).or_default().push((index, value));
                    }
                } else if inst.op.has_side_effect() {
                    pending.extend(inst.uses().map(|value| (index, value)));
                }
            }
            let terminator = &function.blocks[block].terminator;
            pending.extend(terminator.condition().map(|condition| (index, condition)));
            if let Terminator::Return(results) = terminator {
                for (position, &value) in results.iter().enumerate() {
                    sources
                        .entry(Slot::Result(numbers.functions[index], position))
                        .or_default()
                        .push((index, value));
                }
            }
        }
    }

    let cfgs: Vec<Cfg> = functions.iter().map(|function| Cfg::new(function)).collect();
    let mut seen = vec![SecondaryMap::<Value, bool>::new(); functions.len()];
    let mut live = FxHashSet::default();
    while let Some((index, value)) = pending.pop() {
        if std::mem::replace(&mut seen[index][value], true) {
            continue;
        }
        let function = functions[index];
        let position_in = |values: &[Value]| values.iter().position(|&other| other == value).unwrap_or(0);
        let slot = match function.definition(value) {
            Definition::Argument(position) => Slot::Argument(numbers.functions[index], position as usize),
            Definition::Result(id) if let Some(&callee) = numbers.calls[index].get(&id) => {
                Slot::Result(callee, position_in(&function.insts[id].results))
            }
            Definition::Result(id) => {
                pending.extend(function.insts[id].uses().map(|operand| (index, operand)));
                continue;
            }
            Definition::Param(block) => {
                let arguments =
                    cfgs[index].arguments(function, block, position_in(&function.blocks[block].params));
                pending.extend(arguments.map(|argument| (index, argument)));
                continue;
            }
            _ => continue,
        };
        live.insert(slot);
        pending.extend(sources.remove(&slot).unwrap_or_default());
    }
    live
}

fn kept<T: Copy>(all: &[T], is_live: impl Fn(usize) -> bool) -> Vec<T> {
    all.iter().enumerate().filter(|&(position, _)| is_live(position)).map(|(_, &item)| item).collect()
}

pub fn prune_signatures(module: &mut Module) {
    if module.functions.is_empty() {
        return;
    }
    let numbers = Numbers::new(module);
    let live = live_slots(module, &numbers);
    for (index, function) in module.all_mut().enumerate() {
        for (&call, &callee) in &numbers.calls[index] {
            prune_call(function, call, callee, &live);
        }
        function.resolve_aliases();
        if !function.is_kernel() {
            prune_function(function, numbers.functions[index], &live);
        }
        remove_dead_code(function);
    }
}

fn prune_call(function: &mut Function, call: Inst, callee: usize, live: &FxHashSet<Slot>) {
    let inst = &mut function.insts[call];
    let arguments = kept(inst.arguments(), |position| live.contains(&Slot::Argument(callee, position)));
    inst.operands.truncate(usize::from(inst.op == Op::CallIndirect));
    inst.operands.extend(arguments);
    let is_live = |position| live.contains(&Slot::Result(callee, position));
    let dead = kept(&inst.results, |position| !is_live(position));
    inst.results = kept(&inst.results, is_live).into();
    for result in dead {
        let unspecified = function.unspecified(function.type_of(result));
        function.replace(result, unspecified);
    }
}

fn prune_function(function: &mut Function, interface: usize, live: &FxHashSet<Slot>) {
    let is_live_result = |position| live.contains(&Slot::Result(interface, position));
    let results = kept(function.result_types(), is_live_result);
    let old = function.signature.replace(Signature { arguments: Vec::new(), results }).unwrap_or_default();
    let mut arguments = Vec::new();
    for (position, ty) in old.arguments.into_iter().enumerate() {
        let is_live = live.contains(&Slot::Argument(interface, position));
        arguments.push(if is_live { function.add_argument(ty) } else { function.unspecified(ty) });
    }
    for block in Cfg::reachable(function) {
        if let Terminator::Return(results) = &mut function.blocks[block].terminator {
            *results = kept(results, is_live_result);
        }
        function.map_uses(block, |function, value| match function.definition(value) {
            Definition::Argument(position) => arguments[position as usize],
            _ => value,
        });
    }
}
