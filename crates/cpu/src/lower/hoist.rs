//! Moves pure tasks out of the loops that do not change their inputs, and lets equal ones share a result.
//!
//! The outermost loop is the one over workgroups: what depends only on the thread's index and on constants
//! goes to the prologue.

use super::tasks::{Method, Task, Tasks};
use anywarp_ir::analysis::{Node, Region, Uniformity};
use anywarp_ir::*;
use rustc_hash::FxHashMap;

/// The most varying results that move to one place. Each may take up cache for as long as the loop runs.
const BUDGET: u32 = 48;

/// What decides a task's result. A survey has no operation.
type Key = (Option<Op>, Option<Denormals>, Values);

/// The end of the block before an open loop.
struct Outside {
    block: Block,
    /// The number of the region that it is in.
    region: usize,
    budget: u32,
}

struct Hoister<'a> {
    function: &'a Function,
    uniformity: &'a Uniformity,
    tasks: &'a mut Tasks,
    /// The number of loops around each value's definition.
    depths: SecondaryMap<Value, usize>,
    outside: Vec<Outside>,
    /// For each region so far, whether its results are still at hand.
    is_open: Vec<bool>,
    results: FxHashMap<Key, (Value, usize)>,
    /// The first name of each result that was shared.
    originals: SecondaryMap<Value, Option<Value>>,
}

pub fn hoist(function: &Function, body: &Region, uniformity: &Uniformity, tasks: &mut Tasks) {
    let mut hoister = Hoister {
        function,
        uniformity,
        depths: SecondaryMap::new(),
        outside: vec![Outside { block: tasks.prologue, region: 0, budget: BUDGET }],
        tasks,
        is_open: vec![true],
        results: FxHashMap::default(),
        originals: SecondaryMap::new(),
    };
    hoister.region(body);
}

impl Hoister<'_> {
    fn region(&mut self, region: &Region) {
        let number = self.is_open.len();
        self.is_open.push(true);
        self.block(region.first, number);
        for (before, node, after) in region.constructs() {
            let open = self.outside.len();
            if matches!(node, Node::Loop { .. }) {
                self.outside.push(Outside { block: before, region: number, budget: BUDGET });
            }
            node.regions().into_iter().for_each(|inner| self.region(inner));
            self.outside.truncate(open);
            self.block(after, number);
        }
        self.is_open[number] = false;
    }

    fn key(&self, task: &Task) -> Option<Key> {
        let op = (!matches!(task.method, Method::Survey)).then_some(task.op);
        (task.is_pure(self.function) && task.results.len() == 1)
            .then(|| (op, task.denormals, task.inputs.clone()))
    }

    /// The least depth at which a task gives the same results, and there is room for them.
    fn depth(&mut self, task: &Task) -> usize {
        let here = self.outside.len();
        let least = match task.op {
            Op::GroupId(_) => 1,
            _ if !task.is_pure(self.function) => here,
            _ => task.inputs.iter().map(|&input| self.depths[input]).max().unwrap_or(0),
        };
        let is_large = |&result: &Value| {
            !self.uniformity.is_uniform(result) && self.function.type_of(result) != Type::Bool
        };
        let cost = u32::from(!matches!(task.method, Method::Rename) && task.results.iter().any(is_large));
        let depth = (least..here).find(|&depth| self.outside[depth].budget >= cost);
        depth.inspect(|&depth| self.outside[depth].budget -= cost).unwrap_or(here)
    }

    fn block(&mut self, block: Block, region: usize) {
        self.function.blocks[block].params.iter().for_each(|&param| self.depths[param] = self.outside.len());
        for mut task in std::mem::take(&mut self.tasks[block]) {
            task.inputs.iter_mut().for_each(|input| *input = self.originals[*input].unwrap_or(*input));
            let mut key = self.key(&task);
            let earlier = key.as_ref().and_then(|key| self.results.get(key));
            if let Some(&(original, _)) = earlier.filter(|&&(_, region)| self.is_open[region]) {
                // Terminators still use the later name.
                task.rename(original);
                (self.originals[task.results[0]], key) = (Some(original), None);
            }
            let depth = self.depth(&task);
            let (home, region) =
                self.outside.get(depth).map_or((block, region), |outside| (outside.block, outside.region));
            task.results.iter().for_each(|&result| self.depths[result] = depth);
            self.results.extend(key.map(|key| (key, (task.results[0], region))));
            self.tasks[home].push(task);
        }
    }
}
