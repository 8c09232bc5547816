//! The form between instructions and steps. A task has a kernel's inputs, which are still SSA values.

use super::address::Addresses;
use crate::access::Addressing;
use crate::vectors::Kernel;
use anywarp_ir::analysis::Region;
use anywarp_ir::*;
use smallvec::SmallVec;

#[derive(Clone, Copy)]
pub enum Method {
    /// The operation's own kernel.
    Plain,
    /// A kernel that also computes some of the operands.
    Fused(Kernel),
    /// The inputs are a guard, a base, a bias, an index and the data.
    Access(Addressing),
    /// The result is in the input's registers, or in some of them.
    Rename,
}

pub struct Task {
    pub op: Op,
    /// The operation's type parameter.
    pub t: Type,
    pub method: Method,
    pub inputs: SmallVec<[Value; 4]>,
    pub results: Values,
    pub origin: Option<u32>,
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
        let (prologue, always) = (function.new_block(), function.constant(Type::Bool, 1));
        let mut tasks = Tasks {
            prologue,
            blocks: [prologue].into_iter().chain(body.blocks()).collect(),
            lists: function.blocks.keys().map(|_| Vec::new()).collect(),
        };
        let task = |inst: &Instruction| {
            let (method, inputs) = match inst.op {
                Op::Bitcast(Type::F16) => (Method::Plain, inst.operands.clone()),
                Op::Bitcast(_) | Op::Pack | Op::Low | Op::High => (Method::Rename, inst.operands.clone()),
                op if op.space().is_some() => {
                    let (parts, addressing) = addresses.split(function, inst.operands[0]);
                    let inputs = [inst.guard.unwrap_or(always)].into_iter().chain(parts);
                    (Method::Access(addressing), inputs.chain(inst.operands[1..].iter().copied()).collect())
                }
                _ => (Method::Plain, inst.operands.clone()),
            };
            let t = inst.op.type_parameter(&inst.operands, function);
            Task { op: inst.op, t, method, inputs, results: inst.results.clone(), origin: inst.origin }
        };
        for block in body.blocks() {
            // The lanes of a warp are in one batch, whose steps run in order.
            let insts = function.block_instructions(block).filter(|inst| !matches!(inst.op, Op::WarpSync(_)));
            tasks[block] = insts.map(task).collect();
        }
        tasks
    }

    /// Drops the tasks whose results nothing needs, and counts the uses that are left.
    pub fn prune(&mut self, function: &Function) -> SecondaryMap<Value, u32> {
        let mut uses = SecondaryMap::<Value, u32>::new();
        for block in self.blocks.clone().into_iter().rev() {
            let terminator = &function.blocks[block].terminator;
            let tested = terminator.condition().map(|condition| tested_mask(function, condition));
            let args = terminator.edges().iter().flat_map(|edge| edge.args.iter().copied());
            args.chain(tested).for_each(|value| uses[value] += 1);
            self[block].reverse();
            self[block].retain(|task| {
                let may_go = matches!(task.op.effect(), Effect::Pure | Effect::CrossLane);
                let stays = !may_go || task.results.iter().any(|&result| uses[result] > 0);
                task.inputs.iter().filter(|_| stays).for_each(|&input| uses[input] += 1);
                stays
            });
            self[block].reverse();
        }
        uses
    }
}

/// A jump tests whether any lane of a mask is set, so it needs no [`Op::AnyLane`] before it.
pub fn tested_mask(function: &Function, condition: Value) -> Value {
    function.operands_of(Op::AnyLane, condition).map_or(condition, |[mask]| mask)
}
