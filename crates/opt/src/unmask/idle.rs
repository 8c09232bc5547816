//! Lets a lane skip the code that its mask switches off.
//!
//! A warp enters an arm, or goes around a loop, while any lane is in a mask. A lane outside the mask
//! may stay out if, run under that assumption, it would have no effect, no part in a cross-lane
//! result, and end with the values that it has anyway.

use super::conditions::{Conditions, Facts, Trip, passed_on};
use super::demand::Demands;
use anywarp_ir::analysis::{Node, Region};
use anywarp_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// How far a condition is taken apart to find its value.
const MAX_DEPTH: u32 = 6;

pub fn branch_by_lane(
    function: &mut Function,
    body: &Region,
    conditions: &Conditions,
    demands: &Demands,
) -> bool {
    let truths = [0, 1].map(|bits| function.constant(Type::Bool, bits));
    let mut changed = false;
    for (before, node, after) in body.all_constructs() {
        let deciding = node.deciding(before);
        let vote = function.blocks[deciding]
            .terminator
            .condition()
            .and_then(|condition| function.as_vote(condition));
        let Some((mask, is_any)) = vote else { continue };
        let outside = conditions.implied(function, mask, false);
        let mut lane = Idle {
            function,
            conditions,
            truths,
            facts: outside,
            same: FxHashMap::default(),
            changing: FxHashSet::default(),
        };
        let may_stay_out = match node {
            Node::If([then, otherwise]) if is_any => lane.may_skip(then, otherwise, after, demands),
            Node::If([then, otherwise]) => lane.may_skip(otherwise, then, after, demands),
            Node::Loop { head, tail } => Trip::of(function, head, tail)
                .is_some_and(|trip| trip.stays == is_any && lane.may_leave(head, tail, &trip, mask)),
        };
        if may_stay_out {
            let own = if is_any { mask } else { Builder::new(function, deciding).not(mask) };
            function.blocks[deciding].terminator.uses_mut().take(1).for_each(|condition| *condition = own);
            changed = true;
        }
    }
    changed
}

/// A lane that is outside a mask, run symbolically.
struct Idle<'a> {
    function: &'a Function,
    conditions: &'a Conditions,
    /// The constants false and true.
    truths: [Value; 2],
    facts: Facts,
    /// An earlier value that each is known to equal.
    same: FxHashMap<Value, Value>,
    /// The parameters of inner loops that were found not to keep their first value.
    changing: FxHashSet<Value>,
}

impl Idle<'_> {
    fn may_skip(&mut self, arm: &Region, bypass: &Region, after: Block, demands: &Demands) -> bool {
        let function = self.function;
        if !bypass.rest.is_empty() || !function.blocks[bypass.first].insts.is_empty() || !self.region(arm) {
            return false;
        }
        let arguments = passed_on(function, arm.last()).iter().zip(passed_on(function, bypass.first));
        let mut changed = Vec::new();
        for (&param, (&inside, &outside)) in function.blocks[after].params.iter().zip(arguments) {
            match self.value(outside) {
                kept if kept == self.value(inside) => drop(self.same.insert(param, kept)),
                _ => changed.push(param),
            }
        }
        // A scalar register is written whatever the mask, which is harmless if this lane never reads it.
        changed.into_iter().all(|param| {
            demands.when(param).is_none_or(|when| {
                when.iter().any(|fact| self.later_truth(fact.atom, MAX_DEPTH) == Some(!fact.holds))
            })
        })
    }

    /// By induction: a lane that is out of the mask at the test is so at the next, with the same results.
    fn may_leave(&mut self, head: &Region, tail: &Region, trip: &Trip, mask: Value) -> bool {
        if !self.region(tail) {
            return false;
        }
        let [again, results] = [&trip.again, &trip.exit.args].map(|values| self.values(values));
        self.facts.clear();
        self.same = trip
            .params
            .iter()
            .copied()
            .zip(again.clone())
            .filter(|(_, next)| self.function.is_literal(*next))
            .collect();
        let is_idle = self.region(head) && self.truth(mask) == Some(false);
        let defined: FxHashSet<Value> =
            head.blocks().into_iter().flat_map(|block| self.function.definitions(block)).collect();
        let is_kept =
            |(next, result): (Value, Value)| match trip.params.iter().position(|&param| param == next) {
                Some(index) => again[index] == result,
                None => next == result && !defined.contains(&next),
            };
        is_idle && self.values(&trip.exit.args).into_iter().zip(results).all(is_kept)
    }

    fn value(&self, value: Value) -> Value {
        let value = self.same.get(&value).copied().unwrap_or(value);
        self.conditions.look_up(&self.facts, value).map_or(value, |holds| self.truths[usize::from(holds)])
    }

    fn values(&self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn truth(&self, value: Value) -> Option<bool> {
        self.function.as_constant(self.value(value)).map(|bits| bits != 0)
    }

    /// The value of a condition that may be computed after the code that was run.
    fn later_truth(&self, value: Value, depth: u32) -> Option<bool> {
        self.truth(value).or_else(|| {
            let inst = self.function.producer(self.value(value)).filter(|_| depth > 0)?;
            let of = |index: usize| self.later_truth(inst.operands[index], depth - 1);
            match inst.op {
                Op::Not => of(0).map(|holds| !holds),
                Op::Xor => Some(of(0)? != of(1)?),
                Op::And | Op::Or => {
                    let (deciding, both) = (inst.op == Op::Or, [of(0), of(1)]);
                    if both.contains(&Some(deciding)) { Some(deciding) } else { both[0].and(both[1]) }
                }
                _ => None,
            }
        })
    }

    /// Whether the lane has no effect there.
    fn region(&mut self, region: &Region) -> bool {
        self.block(region.first)
            && region.constructs().all(|(before, node, after)| {
                let results = match node {
                    Node::If(arms) => self.branch(before, arms),
                    Node::Loop { head, tail } => self.repeat(before, head, tail),
                };
                results.is_some_and(|results| {
                    for (&param, result) in self.function.blocks[after].params.iter().zip(results) {
                        self.same.insert(param, result.unwrap_or(param));
                    }
                    self.block(after)
                })
            })
    }

    fn branch(&mut self, before: Block, arms: &[Region; 2]) -> Option<Vec<Option<Value>>> {
        let truth = self.truth(self.function.blocks[before].terminator.condition()?);
        let mut outcomes = Vec::new();
        for (arm, _) in arms.iter().zip([true, false]).filter(|(_, holds)| truth != Some(!holds)) {
            outcomes.push(self.region(arm).then(|| self.values(passed_on(self.function, arm.last())))?);
        }
        Some(
            outcomes
                .first()?
                .iter()
                .zip(outcomes.last()?)
                .map(|(&one, &other)| (one == other).then_some(one))
                .collect(),
        )
    }

    fn repeat(&mut self, before: Block, head: &Region, tail: &Region) -> Option<Vec<Option<Value>>> {
        let (trip, starts) =
            (Trip::of(self.function, head, tail)?, self.values(passed_on(self.function, before)));
        loop {
            for (&param, &start) in trip.params.iter().zip(&starts) {
                self.same.insert(param, if self.changing.contains(&param) { param } else { start });
            }
            if !self.region(head) || !self.region(tail) {
                return None;
            }
            let (known, again) = (self.changing.len(), self.values(&trip.again));
            let moved =
                trip.params.iter().zip(starts.iter().zip(again)).filter(|(_, (start, next))| *start != next);
            self.changing.extend(moved.map(|(param, _)| param));
            if self.changing.len() == known {
                return Some(self.values(&trip.exit.args).into_iter().map(Some).collect());
            }
        }
    }

    fn block(&mut self, block: Block) -> bool {
        self.function.block_instructions(block).all(|inst| {
            if let Some(&result) = inst.results.first() {
                self.same.insert(result, self.simpler(inst).unwrap_or(result));
            }
            match (inst.op, inst.op.effect()) {
                (_, Effect::Pure | Effect::Read) | (Op::Fence(_), _) => true,
                (Op::Ballot, _) => self.truth(inst.operands[0]) == Some(false),
                (_, Effect::Write) => inst.guard.is_some_and(|guard| self.truth(guard) == Some(false)),
                _ => false,
            }
        })
    }

    fn simpler(&self, inst: &Instruction) -> Option<Value> {
        let (value, truth) = (
            |index: usize| self.value(inst.operands[index]),
            |index: usize| self.truth(inst.operands[index]),
        );
        let is_boolean = self.function.type_of(inst.results[0]) == Type::Bool;
        match inst.op {
            Op::Select => truth(0)
                .map(|holds| value(if holds { 1 } else { 2 }))
                .or((value(1) == value(2)).then(|| value(1))),
            Op::Not if is_boolean => truth(0).map(|holds| self.truths[usize::from(!holds)]),
            Op::And | Op::Or | Op::Xor if is_boolean => {
                [(0, 1), (1, 0)].into_iter().find_map(|(known, other)| match (inst.op, truth(known)?) {
                    (Op::And, true) | (Op::Or | Op::Xor, false) => Some(value(other)),
                    (Op::Xor, true) => truth(other).map(|holds| self.truths[usize::from(!holds)]),
                    _ => Some(value(known)),
                })
            }
            _ => None,
        }
    }
}
