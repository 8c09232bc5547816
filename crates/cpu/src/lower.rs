//! From a predicated, structured function to steps.
//!
//! While steps are being made, a [`Register`] is the number of a virtual one.

use crate::allocate::{Virtual, allocate};
use crate::lanes::{Chunk, Register};
use crate::program::{Action, MAX_INPUTS, MAX_OUTPUTS, Step};
use crate::{access, alu, warp};
use anywarp_ir::analysis::{Node, Region, Uniformity};
use anywarp_ir::*;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

type Registers = SmallVec<[usize; 4]>;

struct Lowerer<'f> {
    function: &'f Function,
    uniformity: Uniformity,
    chunks: usize,
    steps: Vec<Step>,
    virtuals: Vec<Virtual>,
    homes: SecondaryMap<Value, Registers>,
    constants: FxHashMap<u32, usize>,
    /// For each open loop: its first step, and the registers from before it that it touches.
    loops: Vec<(usize, Vec<usize>)>,
}

/// Gives the steps, and the registers as a batch of `chunks` starts.
pub fn lower(function: &Function, body: &Region, chunks: usize) -> Result<(Vec<Step>, Vec<Chunk>)> {
    let mut lowerer = Lowerer {
        function,
        uniformity: Uniformity::new(function, body, Scope::Workgroup),
        chunks,
        steps: Vec::new(),
        virtuals: Vec::new(),
        homes: SecondaryMap::new(),
        constants: FxHashMap::default(),
        loops: Vec::new(),
    };
    // Register 0 fills the slots that a step does not use.
    lowerer.constant(0);
    lowerer.region(body)?;
    lowerer.push(Action::Exit, &[], &[], None);
    let (places, file) = allocate(&lowerer.virtuals, chunks);
    for register in lowerer.steps.iter_mut().flat_map(|step| step.inputs.iter_mut().chain(&mut step.outputs))
    {
        *register = places[register.first as usize];
    }
    Ok((lowerer.steps, file))
}

impl Lowerer<'_> {
    fn new_register(&mut self, is_uniform: bool, constant: Option<u32>) -> usize {
        self.virtuals.push(Virtual { is_uniform, constant, live: self.steps.len()..=self.steps.len() });
        self.virtuals.len() - 1
    }

    fn constant(&mut self, word: u32) -> usize {
        let register =
            self.constants.get(&word).copied().unwrap_or_else(|| self.new_register(true, Some(word)));
        self.constants.insert(word, register);
        register
    }

    /// A value's registers. They come to life when they are first asked for.
    fn registers(&mut self, value: Value) -> Registers {
        if self.homes[value].is_empty() {
            let ty = self.function.type_of(value);
            let register = |index: usize| match self.function.definition(value) {
                Definition::Constant(1) if ty == Type::Bool => self.constant(u32::MAX),
                Definition::Constant(bits) => self.constant((bits >> (32 * index)) as u32),
                Definition::Unspecified => self.constant(0),
                _ => self.new_register(self.uniformity.is_uniform(value), None),
            };
            self.homes[value] = (0..Size::of(ty).words()).map(register).collect();
        }
        self.homes[value].clone()
    }

    fn all_registers(&mut self, values: &[Value]) -> Registers {
        values.iter().flat_map(|&value| self.registers(value)).collect()
    }

    /// Gives the step's number.
    fn push(
        &mut self,
        action: Action,
        inputs: &[usize],
        outputs: &[usize],
        inst: Option<&Instruction>,
    ) -> usize {
        let now = self.steps.len();
        for &register in inputs.iter().chain(outputs) {
            let born = *self.virtuals[register].live.start();
            self.virtuals[register].live = born..=now;
            if let Some((_, touched)) = self.loops.iter_mut().find(|(first, _)| born < *first) {
                touched.push(register);
            }
        }
        let slot = |list: &[usize], index: usize| Register {
            first: list.get(index).map_or(0, |&register| register as u32),
            stride: 0,
        };
        let is_uniform = outputs.first().is_some_and(|&output| self.virtuals[output].is_uniform);
        self.steps.push(Step {
            action,
            inputs: std::array::from_fn::<_, MAX_INPUTS, _>(|index| slot(inputs, index)),
            outputs: std::array::from_fn::<_, MAX_OUTPUTS, _>(|index| slot(outputs, index)),
            chunks: if is_uniform { 1 } else { self.chunks },
            op: inst.map_or(Op::Not, |inst| inst.op),
            origin: inst.and_then(|inst| inst.origin),
        });
        now
    }

    /// Makes the jump at step `from` go to the next step.
    fn land(&mut self, from: usize) {
        let here = self.steps.len();
        if let Action::Jump(target) | Action::JumpIf(_, target) = &mut self.steps[from].action {
            *target = here;
        }
    }

    /// Starts a jump that is taken unless `block` branches to `target`.
    fn jump_unless(&mut self, block: Block, target: Block) -> Result<usize> {
        match &self.function.blocks[block].terminator {
            Terminator::Branch(condition, edges) if self.uniformity.is_uniform(*condition) => {
                let inputs = self.registers(*condition);
                Ok(self.push(Action::JumpIf(edges[0].target != target, 0), &inputs, &[], None))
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
                    let to_end = self.push(Action::Jump(0), &[], &[], None);
                    self.land(to_otherwise);
                    self.region(otherwise)?;
                    self.pass_arguments(otherwise.last(), after);
                    self.land(to_end);
                }
                Node::Loop { head, tail } => self.repeat(before, head, tail, after)?,
            }
            self.block(after)?;
        }
        Ok(())
    }

    fn repeat(&mut self, before: Block, head: &Region, tail: &Region, after: Block) -> Result<()> {
        self.pass_arguments(before, head.first);
        // A step of its own, so that even parameters with no first value are born before the loop.
        let first = self.push(Action::Jump(self.steps.len() + 1), &[], &[], None) + 1;
        self.loops.push((first, Vec::new()));
        self.region(head)?;
        let to_end = self.jump_unless(head.last(), tail.first)?;
        self.region(tail)?;
        self.pass_arguments(tail.last(), head.first);
        let last = self.push(Action::Repeat(first), &[], &[], None);
        for register in self.loops.pop().into_iter().flat_map(|(_, touched)| touched) {
            self.virtuals[register].live = *self.virtuals[register].live.start()..=last;
        }
        self.land(to_end);
        self.pass_arguments(head.last(), after);
        Ok(())
    }

    fn pass_arguments(&mut self, from: Block, to: Block) {
        let function = self.function;
        let args = function.blocks[from]
            .terminator
            .edges()
            .iter()
            .filter(|edge| edge.target == to)
            .flat_map(|edge| &edge.args);
        let mut moves = Vec::new();
        for (&arg, &param) in args.zip(&function.blocks[to].params) {
            let pairs = self.registers(arg).into_iter().zip(self.registers(param));
            moves.extend(pairs.filter(|(source, target)| {
                source != target && function.definition(arg) != Definition::Unspecified
            }));
        }
        // The moves happen at once, so a source that is also a target is saved first.
        let targets: rustc_hash::FxHashSet<usize> = moves.iter().map(|&(_, target)| target).collect();
        for (source, _) in moves.iter_mut().filter(|(source, _)| targets.contains(source)) {
            let saved = self.new_register(self.virtuals[*source].is_uniform, None);
            self.push(Action::Compute(alu::COPY), &[std::mem::replace(source, saved)], &[saved], None);
        }
        for (source, target) in moves {
            self.push(Action::Compute(alu::COPY), &[source], &[target], None);
        }
    }

    fn block(&mut self, block: Block) -> Result<()> {
        self.function.block_instructions(block).try_for_each(|inst| self.instruction(inst))
    }

    fn instruction(&mut self, inst: &Instruction) -> Result<()> {
        let mut inputs = self.all_registers(&inst.operands);
        let renamed = match inst.op {
            // The lanes of a warp are in one batch, whose steps run in order.
            Op::WarpSync(_) => return Ok(()),
            Op::Bitcast(Type::F16) => None,
            Op::Bitcast(_) | Op::Pack => Some(inputs.clone()),
            Op::Low => Some(smallvec![inputs[0]]),
            Op::High => Some(smallvec![inputs[1]]),
            _ => None,
        };
        if let Some(registers) = renamed {
            self.homes[inst.results[0]] = registers;
            return Ok(());
        }
        let outputs = self.all_registers(&inst.results);
        if let Some(kernel) = alu::bitwise_kernel(inst.op) {
            for (half, &output) in outputs.iter().enumerate() {
                let halves = inst.operands.iter().map(|&operand| &self.homes[operand]);
                let inputs: Registers =
                    halves.map(|registers| registers[half.min(registers.len() - 1)]).collect();
                self.push(Action::Compute(kernel), &inputs, &[output], Some(inst));
            }
            return Ok(());
        }
        let t = inst.op.type_parameter(&inst.operands, self.function);
        let action = if let Some(space) = inst.op.space() {
            if space.address_type() == Type::I32 {
                inputs.insert(1, self.constant(0));
            }
            inputs.insert(
                0,
                inst.guard.map(|guard| self.registers(guard)[0]).unwrap_or_else(|| self.constant(u32::MAX)),
            );
            Some(Action::Affect(access::effect(inst.op, t)))
        } else {
            warp::action(inst.op).or_else(|| alu::kernel(inst.op, t).map(Action::Compute))
        };
        let action = action.ok_or_else(|| {
            Error::unsupported(format!("the CPU engine cannot run `{}`", inst.op)).at(inst.origin)
        })?;
        self.push(action, &inputs, &outputs, Some(inst));
        Ok(())
    }
}
