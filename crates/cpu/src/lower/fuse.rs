//! Lets a task do the work of those that feed it. They stay, until they are pruned.

use super::flushing::unflushed;
use super::tasks::{Method, Task, Tasks};
use crate::fused;
use crate::vectors::Kernel;
use anywarp_ir::analysis::Uniformity;
use anywarp_ir::*;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

struct Fuser<'a> {
    function: &'a Function,
    uniformity: &'a Uniformity,
    uses: &'a SecondaryMap<Value, u32>,
    /// The block's tasks so far, and which of them gives each value.
    done: Vec<Task>,
    makers: FxHashMap<Value, usize>,
}

pub fn fuse(function: &Function, uniformity: &Uniformity, tasks: &mut Tasks) {
    let uses = &tasks.uses(function);
    for block in tasks.blocks.clone() {
        let mut fuser = Fuser { function, uniformity, uses, done: Vec::new(), makers: FxHashMap::default() };
        for mut task in std::mem::take(&mut tasks[block]) {
            if matches!(task.method, Method::Plain)
                && let Some((kernel, inputs)) = fuser
                    .nan_replacement(&task)
                    .or_else(|| fuser.negation(&task))
                    .or_else(|| fuser.pair(&task))
            {
                (task.method, task.inputs) = (Method::Fused(kernel), inputs);
            }
            fuser.makers.extend(task.results.iter().map(|&result| (result, fuser.done.len())));
            fuser.done.push(task);
        }
        tasks[block] = fuser.done;
    }
}

impl Fuser<'_> {
    fn nan_replacement(&self, task: &Task) -> Option<(Kernel, Values)> {
        let (Op::Select, Type::F32, &[condition, then, otherwise]) = (task.op, task.t, &task.inputs[..])
        else {
            return None;
        };
        let test = self.function.producer(condition)?;
        let is_nan = matches!(test.op, Op::Compare(Comparison { relation: Relation::Unordered, .. }));
        (is_nan && test.operands[..] == [otherwise; 2])
            .then(|| (fused::REPLACE_NAN, smallvec![otherwise, then]))
    }

    fn negation(&self, task: &Task) -> Option<(Kernel, Values)> {
        let (Type::F32, &[x, y, ref rest @ ..]) = (task.t, &task.inputs[..]) else { return None };
        [(x, y), (y, x)].into_iter().find_map(|(x, y)| {
            let [x] = self.function.operands_of(Op::FNeg, x)?;
            let x = if task.denormals == Some(Denormals::Flush) { unflushed(self.function, x) } else { x };
            Some((fused::negating_first(task.op)?, [x, y].into_iter().chain(rest.iter().copied()).collect()))
        })
    }

    /// With a task of this block whose result has no other use.
    fn pair(&self, task: &Task) -> Option<(Kernel, Values)> {
        let &[x, y] = &task.inputs[..] else { return None };
        let commutes = task.op.is_commutative() || matches!(task.op, Op::FAdd(_) | Op::FMul(_));
        [Some((x, y)), commutes.then_some((y, x))].into_iter().flatten().find_map(|(x, z)| {
            let inner = &self.done[*self.makers.get(&x).filter(|_| self.uses[x] == 1)?];
            let is_alike = matches!(inner.method, Method::Plain)
                && (inner.t, inner.denormals) == (task.t, task.denormals);
            // A uniform operation is cheaper on its own.
            let gains = self.uniformity.is_uniform(x) == self.uniformity.is_uniform(*task.results.first()?);
            let kernel = fused::pair(inner.op, task.op, task.t).filter(|_| is_alike && gains)?;
            Some((kernel, smallvec![inner.inputs[0], inner.inputs[1], z]))
        })
    }
}
