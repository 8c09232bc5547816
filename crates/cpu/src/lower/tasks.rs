//! The form between instructions and steps. A task has a kernel's inputs, which are still SSA values.

use super::address::Addresses;
use crate::access::{self};
use crate::addressing::Addressing;
use crate::vectors::Primitive;
use anywarp_ir::analysis::Region;
use anywarp_ir::*;
use smallvec::smallvec;

#[derive(Clone, Copy)]
pub enum Method {
    /// The operation's own kernel.
    Plain,
    /// A kernel that also computes some of the operands.
    Fused(Primitive),
    /// The inputs are a guard, a base, a bias, a survey, an index and the data.
    Access(Addressing),
    /// Surveys an index of type `t` for accesses like `op`.
    Survey,
    /// The result is in the input's registers, or in one of them.
    Rename,
}

pub struct Task {
    pub op: Op,
    /// The operation's type parameter.
    pub t: Type,
    pub method: Method,
    /// What the processor must be doing with denormals, if that matters.
    pub denormals: Option<Denormals>,
    pub inputs: Values,
    pub results: Values,
    pub origin: Option<u32>,
}

impl Task {
    /// Whether the results depend on nothing but the inputs and the workgroup, and it cannot fault.
    pub fn is_pure(&self, function: &Function) -> bool {
        match (self.method, self.op) {
            (Method::Survey | Method::Rename, _) | (_, Op::AnyLane) => true,
            (_, Op::Load(Access { space: Space::Constant, size, .. })) => {
                let address = function
                    .producer(self.results[0])
                    .and_then(|load| function.as_constant(load.operands[0]));
                address.is_some_and(|address| address.is_multiple_of(size.bytes().into()))
            }
            (_, op) => op.effect() == Effect::Pure,
        }
    }

    /// Makes the result another name for `value`.
    pub fn rename(&mut self, value: Value) {
        (self.op, self.method, self.inputs) = (Op::Bitcast(self.t), Method::Rename, smallvec![value]);
    }
}

pub struct Tasks {
    /// Runs once in a launch. The function's own blocks do not lead to it.
    pub prologue: Block,
    /// In program order, from the prologue on.
    pub blocks: Vec<Block>,
    lists: Vec<Vec<Task>>,
}

impl std::ops::Index<Block> for Tasks {
    type Output = Vec<Task>;

    fn index(&self, block: Block) -> &Vec<Task> {
        &self.lists[block.as_u32() as usize]
    }
}

impl std::ops::IndexMut<Block> for Tasks {
    fn index_mut(&mut self, block: Block) -> &mut Vec<Task> {
        &mut self.lists[block.as_u32() as usize]
    }
}

impl Tasks {
    pub fn new(function: &mut Function, body: &Region, addresses: &Addresses) -> Self {
        let prologue = function.new_block();
        let mut tasks = Tasks {
            prologue,
            blocks: [prologue].into_iter().chain(body.blocks()).collect(),
            lists: function.blocks.keys().map(|_| Vec::new()).collect(),
        };
        for block in body.blocks() {
            for id in function.blocks[block].insts.clone() {
                let inst = function.insts[id].clone();
                tasks.add(function, block, inst, addresses);
            }
        }
        tasks
    }

    fn add(&mut self, function: &mut Function, block: Block, inst: Instruction, addresses: &Addresses) {
        let (op, t) = (inst.op, inst.op.type_parameter(&inst.operands, function));
        let task = |method, t, inputs, results| Task {
            op,
            t,
            method,
            denormals: None,
            inputs,
            results,
            origin: inst.origin,
        };
        let (method, inputs) = match (op, op.space()) {
            // The lanes of a warp are in one batch, whose steps run in order.
            (Op::WarpSync(_), _) => return,
            // One thread of the host runs all of a workgroup.
            (Op::Fence(Scope::Warp | Scope::Workgroup), _) => return,
            (Op::Note(_) | Op::NoteStore(_) | Op::Alarm(_), _) => {
                let guard = inst.guard.unwrap_or_else(|| function.constant(Type::Bool, 1));
                (Method::Plain, inst.operands.iter().copied().chain([guard]).collect())
            }
            (Op::Bitcast(Type::F16), _) => (Method::Plain, inst.operands.clone()),
            (Op::Bitcast(_) | Op::Pack | Op::Low | Op::High, _) => (Method::Rename, inst.operands.clone()),
            (_, Some(space)) => {
                let bytes = access::size(op, t).bytes();
                let ([base, bias, index], addressing) = addresses.split(function, &inst, space, bytes);
                let run_step = function.constant(Type::I32, addressing.run_step(bytes).unwrap_or(1).into());
                // No instruction gives a survey, so its name is that of a parameter which nothing passes.
                let survey = function.add_param(self.prologue, Type::I32);
                let inputs = smallvec![run_step, index];
                self[block].push(task(Method::Survey, function.type_of(index), inputs, smallvec![survey]));
                let guard = inst.guard.unwrap_or_else(|| function.constant(Type::Bool, 1));
                let inputs =
                    [guard, base, bias, survey, index].into_iter().chain(inst.operands[1..].iter().copied());
                (Method::Access(addressing), inputs.collect())
            }
            _ => (Method::Plain, inst.operands.clone()),
        };
        self[block].push(task(method, t, inputs, inst.results.clone()));
    }

    /// How often each value is an input, an argument or a condition.
    pub fn uses(&self, function: &Function) -> SecondaryMap<Value, u32> {
        let mut uses = SecondaryMap::<Value, u32>::new();
        for &block in &self.blocks {
            let terminator = &function.blocks[block].terminator;
            let tested = terminator.condition().map(|condition| tested_mask(function, condition));
            let args = terminator.edges().iter().flat_map(|edge| &edge.args);
            let inputs = self[block].iter().flat_map(|task| &task.inputs);
            args.chain(inputs).chain(&tested).for_each(|&value| uses[value] += 1);
        }
        uses
    }

    /// Drops the pure tasks whose results nothing needs.
    pub fn prune(&mut self, function: &Function) {
        let mut uses = self.uses(function);
        for block in self.blocks.clone().into_iter().rev() {
            self[block].reverse();
            self[block].retain(|task| {
                let goes = task.is_pure(function) && task.results.iter().all(|&result| uses[result] == 0);
                task.inputs.iter().filter(|_| goes).for_each(|&input| uses[input] -= 1);
                !goes
            });
            self[block].reverse();
        }
    }
}

/// A jump tests whether any lane of a mask is set, so it needs no [`Op::AnyLane`] before it.
pub fn tested_mask(function: &Function, condition: Value) -> Value {
    function.operands_of(Op::AnyLane, condition).map_or(condition, |[mask]| mask)
}
