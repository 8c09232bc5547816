//! Lets a task do the work of those that feed it. They stay, until they are pruned.

use super::tasks::{Method, Task, Tasks};
use crate::fused;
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

pub fn fuse(
    function: &Function,
    uniformity: &Uniformity,
    uses: &SecondaryMap<Value, u32>,
    tasks: &mut Tasks,
) {
    for block in tasks.blocks.clone() {
        let mut fuser = Fuser { function, uniformity, uses, done: Vec::new(), makers: FxHashMap::default() };
        for mut task in std::mem::take(&mut tasks[block]) {
            if let Some(fused) = fuser.fused(&task) {
                (task.method, task.inputs) = fused;
            }
            fuser.makers.extend(task.results.iter().map(|&result| (result, fuser.done.len())));
            fuser.done.push(task);
        }
        tasks[block] = fuser.done;
    }
}

impl Fuser<'_> {
    /// The task of this block that gives `value`, if that has a single use.
    fn feeder(&self, value: Value) -> Option<usize> {
        self.makers.get(&value).copied().filter(|_| self.uses[value] == 1)
    }

    fn fused(&mut self, task: &Task) -> Option<(Method, Values)> {
        match (task.op, task.t, &task.inputs[..]) {
            (Op::Flush, Type::F32, &[x]) => (self.is_never_denormal(x) || self.flush_in_load(x).is_some())
                .then(|| (Method::Rename, smallvec![x])),
            (Op::Select, Type::F32, &[condition, then, otherwise]) => {
                let test = self.function.producer(condition)?;
                let is_nan = matches!(test.op, Op::Compare(Comparison { relation: Relation::Unordered, .. }));
                (is_nan && test.operands[..] == [otherwise; 2])
                    .then(|| (Method::Fused(fused::REPLACE_NAN), smallvec![otherwise, then]))
            }
            (Op::FAdd(_) | Op::Fma(_), Type::F32, &[x, y, ref rest @ ..]) => {
                [(x, y), (y, x)].into_iter().find_map(|(x, y)| {
                    let [x] = self.function.operands_of(Op::FNeg, x)?;
                    let inputs = [x, y].into_iter().chain(rest.iter().copied());
                    Some((Method::Fused(fused::negating_first(task.op)?), inputs.collect()))
                })
            }
            (outer, Type::I32, &[x, y]) => {
                let orders = [Some((x, y)), outer.is_commutative().then_some((y, x))];
                orders.into_iter().flatten().find_map(|(x, z)| {
                    let inner = &self.done[self.feeder(x)?];
                    let kernel =
                        fused::pair(inner.op, outer).filter(|_| matches!(inner.method, Method::Plain))?;
                    // A uniform operation is cheaper on its own.
                    (self.uniformity.is_uniform(x) == self.uniformity.is_uniform(task.results[0]))
                        .then(|| (Method::Fused(kernel), smallvec![inner.inputs[0], inner.inputs[1], z]))
                })
            }
            _ => None,
        }
    }

    /// A root is nearer to 1 than its operand.
    fn is_never_denormal(&self, value: Value) -> bool {
        let is_root = |op| matches!(op, Op::Special(SpecialFunction::Sqrt | SpecialFunction::ReciprocalSqrt));
        self.function.producer(value).is_some_and(|inst| is_root(inst.op))
    }

    /// Has the load that gives the bits of `float` flush them.
    fn flush_in_load(&mut self, float: Value) -> Option<()> {
        let cast = &self.done[self.feeder(float)?];
        let bits = *cast.inputs.first().filter(|_| cast.op == Op::Bitcast(Type::F32))?;
        let feeder = self.feeder(bits)?;
        let Task { op: Op::Load(access), method: Method::Access(addressing), results, .. } =
            &mut self.done[feeder]
        else {
            return None;
        };
        let word = results.iter().position(|&result| result == bits).filter(|_| access.size >= Size::B4)?;
        addressing.flushed |= 1 << word;
        Some(())
    }
}
