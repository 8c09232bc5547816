//! Moves tasks out of the loops that do not change their inputs.
//!
//! The outermost loop is the one over workgroups: what depends only on the thread's index and on constants
//! goes to the prologue.

use super::tasks::{Method, Task, Tasks};
use anywarp_ir::analysis::{Node, Region, Uniformity};
use anywarp_ir::*;

/// The most varying results that move to one place. Each may take up cache for as long as the loop runs.
const BUDGET: u32 = 48;

struct Hoister<'a> {
    function: &'a Function,
    uniformity: &'a Uniformity,
    tasks: &'a mut Tasks,
    /// The number of loops around each value's definition.
    depths: SecondaryMap<Value, usize>,
    /// For each open loop, the block before it and the budget that is left there.
    outside: Vec<(Block, u32)>,
}

pub fn hoist(function: &Function, body: &Region, uniformity: &Uniformity, tasks: &mut Tasks) {
    let outside = vec![(tasks.prologue, BUDGET)];
    Hoister { function, uniformity, tasks, depths: SecondaryMap::new(), outside }.region(body);
}

impl Hoister<'_> {
    fn region(&mut self, region: &Region) {
        self.block(region.first);
        for (before, node, after) in region.constructs() {
            let open = self.outside.len();
            self.outside.extend(matches!(node, Node::Loop { .. }).then_some((before, BUDGET)));
            node.regions().into_iter().for_each(|inner| self.region(inner));
            self.outside.truncate(open);
            self.block(after);
        }
    }

    /// The least depth at which a task gives the same results. One that could fault does not move.
    fn least_depth(&self, task: &Task) -> Option<usize> {
        let of_inputs = || task.inputs.iter().map(|&input| self.depths[input]).max().unwrap_or(0);
        match task.op {
            Op::GroupId(_) => Some(1),
            Op::Load(Access { space: Space::Constant, size, .. }) => {
                let address = self.function.producer(task.results[0])?.operands[0];
                self.function.as_constant(address)?.is_multiple_of(size.bytes().into()).then(of_inputs)
            }
            op => (op.effect() == Effect::Pure || op == Op::AnyLane).then(of_inputs),
        }
    }

    fn block(&mut self, block: Block) {
        let here = self.outside.len();
        self.function.blocks[block].params.iter().for_each(|&param| self.depths[param] = here);
        for task in std::mem::take(&mut self.tasks[block]) {
            let is_large = |&result: &Value| {
                !self.uniformity.is_uniform(result) && self.function.type_of(result) != Type::Bool
            };
            let cost = u32::from(!matches!(task.method, Method::Rename) && task.results.iter().any(is_large));
            let least = self.least_depth(&task).unwrap_or(here);
            let depth = (least..here).find(|&depth| self.outside[depth].1 >= cost).unwrap_or(here);
            task.results.iter().for_each(|&result| self.depths[result] = depth);
            let home = self.outside.get_mut(depth).map_or(block, |(before, budget)| {
                *budget -= cost;
                *before
            });
            self.tasks[home].push(task);
        }
    }
}
