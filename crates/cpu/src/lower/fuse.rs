//! Lets a task do the work of those that feed it. They stay, until they are pruned.

use super::flushing::unflushed;
use super::tasks::{Method, Task, Tasks};
use crate::fused::{self, Link};
use anywarp_ir::analysis::Uniformity;
use anywarp_ir::*;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// How a value is computed in one step. See [`fused::chain`].
#[derive(Clone)]
struct Chain {
    links: SmallVec<[Link; 3]>,
    inputs: Values,
    denormals: Option<Denormals>,
}

struct Fuser<'a> {
    function: &'a Function,
    uniformity: &'a Uniformity,
    uses: &'a SecondaryMap<Value, u32>,
    /// The results of this block so far that have only one use.
    chains: FxHashMap<Value, Chain>,
}

pub fn fuse(function: &Function, uniformity: &Uniformity, tasks: &mut Tasks) {
    let uses = &tasks.uses(function);
    for block in tasks.blocks.clone() {
        let mut fuser = Fuser { function, uniformity, uses, chains: FxHashMap::default() };
        let is_arithmetic =
            |task: &&mut Task| matches!(task.method, Method::Plain) && task.op.effect() == Effect::Pure;
        tasks[block].iter_mut().filter(is_arithmetic).for_each(|task| fuser.task(task));
    }
}

/// Whether the first two operands may change places.
fn commutes(op: Op) -> bool {
    op.is_commutative() || matches!(op, Op::FAdd(_) | Op::FMul(_) | Op::Fma(_))
}

impl Fuser<'_> {
    fn task(&mut self, task: &mut Task) {
        if let Some(inputs) = self.nan_replacement(task) {
            (task.method, task.inputs) = (Method::Fused(fused::REPLACE_NAN), inputs);
            return;
        }
        // Kernels expect a uniform operand to come second.
        if commutes(task.op) && self.uniformity.is_uniform(task.inputs[0]) {
            task.inputs.swap(0, 1);
        }
        let alone = || Chain {
            links: smallvec![Link { op: task.op, t: task.t, entry: 0 }],
            inputs: task.inputs.clone(),
            denormals: task.denormals,
        };
        let longer = (0..task.inputs.len()).filter_map(|entry| self.extended(task, entry));
        let chain = longer.max_by_key(|chain| chain.links.len()).unwrap_or_else(alone);
        let uniform = chain
            .inputs
            .iter()
            .rfold(0, |bits, &input| 2 * bits + u32::from(self.uniformity.is_uniform(input)));
        if let Some(kernel) = fused::chain(&chain.links, uniform) {
            (task.method, task.inputs, task.denormals) =
                (Method::Fused(kernel), chain.inputs.clone(), chain.denormals);
        }
        if self.uses[task.results[0]] == 1 {
            self.chains.insert(task.results[0], chain);
        }
    }

    fn nan_replacement(&self, task: &Task) -> Option<Values> {
        let (Op::Select, Type::F32, &[condition, then, otherwise]) = (task.op, task.t, &task.inputs[..])
        else {
            return None;
        };
        let test = self.function.producer(condition)?;
        let is_nan = matches!(test.op, Op::Compare(Comparison { relation: Relation::Unordered, .. }));
        (is_nan && test.operands[..] == [otherwise; 2]).then(|| smallvec![otherwise, then])
    }

    /// A negation costs nothing, so it joins each of its users.
    fn negation(&self, task: &Task, value: Value) -> Option<Chain> {
        let [x] = self.function.operands_of(Op::FNeg, value).filter(|_| task.t == Type::F32)?;
        let x = if task.denormals == Some(Denormals::Flush) { unflushed(self.function, x) } else { x };
        Some(Chain { links: smallvec![fused::FNEG], inputs: smallvec![x], denormals: None })
    }

    /// The chain that gives one of a task's inputs, followed by the task, if there is a kernel for that.
    fn extended(&self, task: &Task, entry: usize) -> Option<Chain> {
        let input = task.inputs[entry];
        // A uniform operation is cheaper on its own.
        if self.uniformity.is_uniform(input) != self.uniformity.is_uniform(task.results[0]) {
            return None;
        }
        let mut chain = self.negation(task, input).or_else(|| self.chains.get(&input).cloned())?;
        if chain.denormals.zip(task.denormals).is_some_and(|(earlier, own)| earlier != own) {
            return None;
        }
        chain.denormals = chain.denormals.or(task.denormals);
        chain.inputs.extend(task.inputs[..entry].iter().chain(&task.inputs[entry + 1..]).copied());
        let entry = if entry == 1 && commutes(task.op) { 0 } else { entry };
        chain.links.push(Link { op: task.op, t: task.t, entry });
        fused::chain(&chain.links, 0).map(|_| chain)
    }
}
