//! Turns the registers that machine code shares between functions into arguments and results.
//!
//! A front end lifts each function with a variable for each register, and makes calls that pass none of them. A function then
//! takes each register that it or its callees mention, and gives back each that they write:
//!
//! ```text
//! call.0            becomes    %r: i32 = call.0 (get.4), (get.7)
//!                              set.7 %r
//! ```
//!
//! So no calling convention is assumed, but for the registers that the front end saw a function save. `prune_signatures` later drops what proves to be dead.

use super::graph::CallGraph;
use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;
use fixedbitset::FixedBitSet;

#[derive(Clone, Default, PartialEq)]
struct Usage {
    /// This has those that are written too, since a write need not happen on every path.
    mentioned: FixedBitSet,
    written: FixedBitSet,
}

impl Usage {
    fn add(&mut self, other: &Usage) {
        self.mentioned.union_with(&other.mentioned);
        self.written.union_with(&other.written);
    }
}

#[derive(Clone, Default, PartialEq)]
struct Usages {
    direct: SecondaryMap<FunctionId, Usage>,
    /// All functions with an address share this, so that one call fits them all.
    indirect: Usage,
}

impl Usages {
    fn new(module: &Module, registers: usize, saved: &SecondaryMap<FunctionId, Vec<Variable>>) -> Self {
        let mut usages = Usages::default();
        let mut calls = SecondaryMap::<FunctionId, Vec<Op>>::new();
        for (id, function) in &module.functions {
            usages.direct[id] = own_usage(function, registers);
            calls[id] = function.instructions().map(|inst| inst.op).filter(|op| op.is_call()).collect();
        }
        let order = CallGraph::new(module).bottom_up;
        loop {
            let before = usages.clone();
            for &id in &order {
                let mut usage = usages.direct[id].clone();
                calls[id].iter().for_each(|&call| usage.add(usages.of(call)));
                for register in &saved[id] {
                    usage.mentioned.remove(register.index());
                    usage.written.remove(register.index());
                }
                if module.functions[id].address.is_some() {
                    usage.add(&usages.indirect);
                    usages.indirect.clone_from(&usage);
                }
                usages.direct[id] = usage;
            }
            if usages == before {
                return usages;
            }
        }
    }

    fn of(&self, call: Op) -> &Usage {
        if let Op::Call(id) = call { &self.direct[id] } else { &self.indirect }
    }
}

fn own_usage(function: &Function, registers: usize) -> Usage {
    let none = FixedBitSet::with_capacity(registers);
    let mut usage = Usage { mentioned: none.clone(), written: none };
    for inst in function.instructions() {
        let (Op::Get(variable) | Op::Set(variable)) = inst.op else { continue };
        if variable.index() < registers {
            usage.mentioned.insert(variable.index());
            if matches!(inst.op, Op::Set(_)) {
                usage.written.insert(variable.index());
            }
        }
    }
    usage
}

fn variables(set: &FixedBitSet) -> impl Iterator<Item = Variable> {
    set.ones().map(Variable::new)
}

/// The first `registers` variables of every function stand for the same registers. They follow any arguments and results
/// that a function has already. A function only saves and restores what its `saved` registers held, so they need not pass.
pub fn pass_in_registers(
    module: &mut Module,
    registers: usize,
    saved: &SecondaryMap<FunctionId, Vec<Variable>>,
) {
    let usages = Usages::new(module, registers, saved);
    for function in module.all_mut() {
        pass_at_calls(function, &usages);
    }
    for (id, function) in &mut module.functions {
        take_arguments(function, &usages.direct[id]);
        give_results(function, &usages.direct[id]);
    }
}

fn pass_at_calls(function: &mut Function, usages: &Usages) {
    for block in Cfg::reachable(function) {
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let b = Builder::new(function, block);
        for inst in insts {
            let op = b.function().insts[inst].op;
            if !op.is_call() {
                b.append(inst);
                continue;
            }
            let usage = usages.of(op);
            let arguments: Values = variables(&usage.mentioned).map(|register| b.get(register)).collect();
            b.function_mut().insts[inst].operands.extend(arguments);
            b.append(inst);
            for register in variables(&usage.written) {
                let ty = b.function().variables[register];
                let result = b.function_mut().add_result(inst, ty);
                b.set(register, result);
            }
        }
    }
}

fn take_arguments(function: &mut Function, usage: &Usage) {
    let start = function.new_block();
    let old_entry = std::mem::replace(&mut function.entry, start);
    let b = Builder::new(function, start);
    for register in variables(&usage.mentioned) {
        let ty = b.function().variables[register];
        let argument = b.function_mut().add_argument(ty);
        b.set(register, argument);
    }
    b.jump(old_entry);
}

fn give_results(function: &mut Function, usage: &Usage) {
    let types: Vec<Type> = variables(&usage.written).map(|register| function.variables[register]).collect();
    function.signature.get_or_insert_default().results.extend(types);
    for block in Cfg::reachable(function) {
        let Terminator::Return(mut results) = function.blocks[block].terminator.clone() else { continue };
        let has_halted = function.block_instructions(block).any(|inst| inst.op == Op::Halt);
        let b = Builder::new(function, block);
        for register in variables(&usage.written) {
            let ty = b.function().variables[register];
            results.push(if has_halted { b.unspecified(ty) } else { b.get(register) });
        }
        b.terminate(Terminator::Return(results));
    }
}
