//! From a predicated, structured function to steps.

mod address;
mod allocate;
mod flushing;
mod fuse;
mod hoist;
mod listing;
mod sink;
mod tasks;

#[cfg(target_arch = "x86_64")]
pub use {
    address::terms,
    flushing::{can_be_left_to_processor, is_indifferent, unflushed},
};

use crate::file::{Class, Rows, Storage};
use crate::program::{Action, State, Step};
use crate::vectors::{InstructionSet, Primitive};
use crate::{access, alu, warp};
use anywarp_ir::analysis::{Node, Region, Uniformity};
use anywarp_ir::*;
use listing::{Draft, Listing, Registers};
use rustc_hash::FxHashSet;
use tasks::{Method, Task, Tasks, tested_mask};

struct Lowerer<'a> {
    function: &'a Function,
    uniformity: &'a Uniformity,
    tasks: &'a Tasks,
    /// Whether a workgroup is one batch, whose lanes need no barrier to wait for each other.
    is_whole_group: bool,
    listing: Listing,
    homes: SecondaryMap<Value, Registers>,
}

/// Gives the steps, the one that follows the prologue, and a batch's registers.
pub fn lower(
    function: &mut Function,
    body: &Region,
    rows: Rows,
    set: InstructionSet,
) -> Result<(Vec<Step>, usize, Storage)> {
    sink::sink(function, body);
    let addresses = address::Addresses::new(function, body);
    let uniformity = &Uniformity::new(function, body, Scope::Workgroup);
    let mut tasks = Tasks::new(function, body, &addresses);
    flushing::choose_modes(function, &mut tasks, set.flushes());
    tasks.prune(function);
    hoist::hoist(function, body, uniformity, &mut tasks);
    // Fusing reads operands from the instructions, so the names that hoisting left unused must still exist.
    fuse::fuse(function, uniformity, &mut tasks);
    tasks.prune(function);

    let mut lowerer = Lowerer {
        function,
        uniformity,
        tasks: &tasks,
        is_whole_group: function.threads() as usize == rows.lanes(),
        listing: Listing::default(),
        homes: SecondaryMap::new(),
    };
    lowerer.block(tasks.prologue)?;
    let mut start = lowerer.listing.next();
    // The body runs again for each workgroup.
    lowerer.listing.open_loop(&[]);
    lowerer.region(body)?;
    lowerer.listing.push(Draft::new(Action::Stop(State::Exited)));
    lowerer.listing.close_loop(&[]);
    let (steps, storage) = lowerer.listing.finish(rows, set, &mut start)?;
    Ok((steps, start, storage))
}

impl<'a> Lowerer<'a> {
    fn registers(&mut self, value: Value) -> Registers {
        if self.homes[value].is_empty() {
            let (ty, listing) = (self.function.type_of(value), &mut self.listing);
            let register = |index: usize| match self.function.definition(value) {
                Definition::Constant(1) if ty == Type::Bool => listing.constant(u32::MAX),
                Definition::Constant(bits) => listing.constant((bits >> (32 * index)) as u32),
                Definition::Unspecified => listing.constant(0),
                _ if ty == Type::Bool => listing.register(Class::Mask),
                _ if self.uniformity.is_uniform(value) => listing.register(Class::Uniform),
                _ => listing.register(Class::Varying),
            };
            self.homes[value] = (0..Size::of(ty).words()).map(register).collect();
        }
        self.homes[value].clone()
    }

    fn all_registers(&mut self, values: &[Value]) -> Registers {
        values.iter().flat_map(|&value| self.registers(value)).collect()
    }

    /// Starts a jump that is taken unless `block` branches to `target`.
    fn jump_unless(&mut self, block: Block, target: Block) -> Result<usize> {
        match &self.function.blocks[block].terminator {
            &Terminator::Branch(condition, ref edges) if self.uniformity.is_uniform(condition) => {
                let mask = tested_mask(self.function, condition);
                let draft = Draft {
                    is_wide: !self.uniformity.is_uniform(mask),
                    inputs: self.registers(mask),
                    ..Draft::new(Action::JumpIf(edges[0].target != target, 0))
                };
                Ok(self.listing.push(draft))
            }
            _ => Err(Error::bug("a branch is divergent after predication")),
        }
    }

    fn region(&mut self, region: &Region) -> Result<()> {
        self.block(region.first)?;
        for (before, node, after) in region.constructs() {
            match node {
                Node::If([then, otherwise]) => {
                    let to_otherwise = self.jump_unless(before, then.first)?;
                    self.region(then)?;
                    self.pass_arguments(then.last(), after);
                    let to_end = self.listing.push(Draft::new(Action::jump(0)));
                    self.listing.land(to_otherwise);
                    self.region(otherwise)?;
                    self.pass_arguments(otherwise.last(), after);
                    self.listing.land(to_end);
                }
                Node::Loop { head, tail } => self.repeat(before, head, tail, after)?,
            }
            self.block(after)?;
        }
        Ok(())
    }

    fn repeat(&mut self, before: Block, head: &Region, tail: &Region, after: Block) -> Result<()> {
        self.pass_arguments(before, head.first);
        let (first, params) =
            (self.listing.next(), self.all_registers(&self.function.blocks[head.first].params));
        self.listing.open_loop(&params);
        self.region(head)?;
        let to_end = self.jump_unless(head.last(), tail.first)?;
        // All lanes leave together, so the results stay where they are.
        let mut results = Registers::new();
        for (result, param) in self.arguments(head.last(), after) {
            self.homes[param] = self.registers(result);
            results.extend_from_slice(&self.homes[param]);
        }
        results.iter().for_each(|&result| self.listing.keep(result));
        self.region(tail)?;
        self.pass_arguments(tail.last(), head.first);
        self.listing.push(Draft::new(Action::jump(first)));
        self.listing.close_loop(&results);
        self.listing.land(to_end);
        Ok(())
    }

    /// Each argument with its parameter.
    fn arguments(&self, from: Block, to: Block) -> impl Iterator<Item = (Value, Value)> + use<'a> {
        let blocks = &self.function.blocks;
        let edges = blocks[from].terminator.edges().iter().filter(move |edge| edge.target == to);
        edges.flat_map(|edge| edge.args.iter().copied()).zip(blocks[to].params.iter().copied())
    }

    fn pass_arguments(&mut self, from: Block, to: Block) {
        let (mut moves, mut unspecified) = (Vec::new(), Vec::new());
        for (arg, param) in self.arguments(from, to) {
            if self.function.definition(arg) == Definition::Unspecified {
                unspecified.extend(self.registers(param));
            } else {
                moves.extend(self.registers(arg).into_iter().zip(self.registers(param)));
            }
        }
        // The moves happen at once, so a source that another one overwrites is saved first.
        let overwritten: FxHashSet<usize> =
            moves.iter().filter(|(source, target)| source != target).map(|&(_, target)| target).collect();
        for (source, _) in moves.iter_mut().filter(|(source, _)| overwritten.contains(source)) {
            let saved = self.listing.register(self.listing.class(*source));
            self.listing.copy(std::mem::replace(source, saved), saved);
        }
        for &(source, target) in moves.iter().filter(|(source, target)| source != target) {
            self.listing.copy(source, target);
        }
        moves.iter().for_each(|&(_, target)| self.listing.keep(target));
        unspecified.into_iter().for_each(|param| self.listing.define(param));
    }

    fn block(&mut self, block: Block) -> Result<()> {
        self.tasks[block].iter().try_for_each(|task| self.task(task))
    }

    /// Runs `kernel` once for each register of the result.
    fn each_half(&mut self, task: &Task, kernel: Primitive) {
        for (half, output) in self.registers(task.results[0]).into_iter().enumerate() {
            let halves = task.inputs.iter().map(|&input| &self.homes[input]);
            self.listing.push(Draft {
                is_wide: self.listing.class(output) == Class::Varying,
                inputs: halves.map(|registers| registers[half.min(registers.len() - 1)]).collect(),
                outputs: Registers::from_slice(&[output]),
                ..Draft::new(Action::Run(kernel))
            });
        }
    }

    fn task(&mut self, task: &Task) -> Result<()> {
        let (op, mut inputs) = (task.op, self.all_registers(&task.inputs));
        let is_uniform = task.results.first().is_some_and(|&result| self.uniformity.is_uniform(result));
        let mut draft = Draft {
            // All of a mask is in one row.
            is_wide: !is_uniform && task.t != Type::Bool,
            denormals: task.denormals,
            op,
            origin: task.origin,
            ..Draft::new(Action::Stop(State::AtBarrier))
        };
        let kernel = match task.method {
            Method::Rename => {
                let halves = if op == Op::High {
                    &inputs[1..]
                } else if op == Op::Low {
                    &inputs[..1]
                } else {
                    &inputs
                };
                self.homes[task.results[0]] = Registers::from_slice(halves);
                return Ok(());
            }
            Method::Fused(kernel) => Some(kernel),
            Method::Survey => {
                draft.is_wide = true;
                Some(if task.t == Type::I64 { access::WIDE_SURVEY } else { access::SURVEY })
            }
            Method::Access(addressing) => {
                if addressing.widening != crate::addressing::Widening::HighHalf {
                    inputs.insert(access::INDEX_HIGH, self.listing.constant(0));
                }
                (draft.addressing, draft.works_in_place) = (addressing, false);
                Some(access::primitive(op, task.t, is_uniform))
            }
            Method::Plain if matches!(op, Op::Barrier(_)) && self.is_whole_group => return Ok(()),
            Method::Plain => {
                if let Some(kernel) = alu::bitwise_kernel(op, task.t) {
                    self.each_half(task, kernel);
                    return Ok(());
                }
                draft.works_in_place = op.effect() == Effect::Pure;
                warp::primitive(op).or_else(|| alu::primitive(op, task.t))
            }
        };
        if !matches!(op, Op::Barrier(_)) {
            let refusal = || Error::unsupported(format!("the CPU engine cannot run `{op}`")).at(task.origin);
            draft.action = Action::Run(kernel.ok_or_else(refusal)?);
        }
        (draft.inputs, draft.outputs) = (inputs, self.all_registers(&task.results));
        self.listing.push(draft);
        Ok(())
    }
}
