//! Replaces divergent control flow by masks, so that a set of lanes can share one program counter.
//! The CPU engine and hosts with narrow subgroups both run this form.
//!
//! Uniform branches stay. A divergent arm or loop runs while any lane wants it, with its effects
//! guarded. Code that touches memory only ever runs with some lane active.

use anywarp_ir::analysis::{Node, Region, Uniformity};
use anywarp_ir::*;
use anywarp_opt::structure;

/// An arm with no more pure instructions than this is cheaper to run than to skip.
const CHEAP_ARM: usize = 8;

/// The lanes that run together lie within `scope`. Threads from `live_threads` on are padding, and do nothing.
///
/// Needs `converge_barriers` and `expand_cross_lane` first.
pub fn predicate(function: &mut Function, scope: Scope, live_threads: u32) -> Result<()> {
    run(function, scope, live_threads, false)
}

/// [`predicate`] for a warp, on a back end that gives a load from a uniform address the same result in all lanes, if
/// any is active. Such a load is then guarded too, so that a fault can name a lane that made it.
pub fn predicate_keeping_guards(function: &mut Function, live_threads: u32) -> Result<()> {
    run(function, Scope::Warp, live_threads, true)
}

fn run(function: &mut Function, scope: Scope, live_threads: u32, guards_uniform_loads: bool) -> Result<()> {
    let body = structure(function)?;
    let uniformity = Uniformity::new(function, &body, scope);
    let positions = Positions::new(function, &body);
    let entry = function.new_block();
    let old_entry = std::mem::replace(&mut function.entry, entry);
    let is_padded = live_threads < function.threads();
    let b = Builder::new(function, entry);
    let mask = if is_padded { b.ult(b.local_index(), live_threads) } else { b.boolean(true) };
    b.jump(old_entry);
    Predicator { b, uniformity, positions, guards_uniform_loads }.region(&body, mask);
    function.resolve_aliases();
    Ok(())
}

struct Predicator<'f> {
    b: Builder<'f>,
    uniformity: Uniformity,
    positions: Positions,
    guards_uniform_loads: bool,
}

/// Where each block lies in the order of the regions, counted from 1, and where each value is defined. A constant is at 0.
#[derive(Default)]
struct Positions {
    of_blocks: SecondaryMap<Block, u32>,
    of_values: SecondaryMap<Value, u32>,
}

impl Positions {
    fn new(function: &Function, body: &Region) -> Self {
        let mut positions = Positions::default();
        for (block, position) in body.blocks().into_iter().zip(1..) {
            positions.of_blocks[block] = position;
            function.definitions(block).for_each(|value| positions.of_values[value] = position);
        }
        positions
    }
}

impl Predicator<'_> {
    fn terminator(&self, block: Block) -> Terminator {
        self.b.function().blocks[block].terminator.clone()
    }

    fn divergent_branch(&self, block: Block) -> Option<(Value, [Edge; 2])> {
        match self.terminator(block) {
            Terminator::Branch(condition, edges) if !self.uniformity.is_uniform(condition) => {
                Some((condition, edges))
            }
            _ => None,
        }
    }

    fn region(&self, region: &Region, mask: Value) {
        self.guard_block(region.first, mask);
        for (before, node, after) in region.constructs() {
            match (node, self.divergent_branch(node.deciding(before))) {
                (Node::If(arms), Some((condition, _))) => self.branch(before, condition, arms, after, mask),
                (Node::Loop { head, tail }, Some(test)) => self.repeat(before, [head, tail], test, mask),
                (_, None) => node.regions().into_iter().for_each(|inner| self.region(inner, mask)),
            }
            self.guard_block(after, mask);
        }
    }

    fn guard_block(&self, block: Block, mask: Value) {
        let b = &self.b;
        b.switch_to(block);
        let insts = std::mem::take(&mut b.function_mut().blocks[block].insts);
        for id in insts {
            let mut inst = b.function().insts[id].clone();
            let guard = inst.guard;
            let active = || guard.map_or(mask, |guard| b.and(mask, guard));
            // Uniform results must be right in every lane, since branches depend on them.
            inst.guard = match inst.op {
                op if op.is_access()
                    && !self.guards_uniform_loads
                    && inst.results.first().is_some_and(|&result| self.uniformity.is_uniform(result)) =>
                {
                    guard
                }
                op if op.is_access() => Some(active()).filter(|&active| b.as_constant(active) != Some(1)),
                // The only calls here are those of `warp::serial`.
                Op::Ballot | Op::AnyLane | Op::Call(_) => {
                    inst.operands[0] = b.and(inst.operands[0], active());
                    None
                }
                Op::Reduce(reduction) => {
                    inst.operands[0] = b.select(active(), inst.operands[0], reduction.identity(Type::I32));
                    None
                }
                _ => None,
            };
            b.function_mut().insts[id] = inst;
            b.append(id);
        }
    }

    fn is_cheap(&self, arm: &Region) -> bool {
        let function = self.b.function();
        let is_pure = function.block_instructions(arm.first).all(|inst| inst.op.effect() == Effect::Pure);
        arm.rest.is_empty() && is_pure && function.blocks[arm.first].insts.len() <= CHEAP_ARM
    }

    /// Runs an arm from the current block on, unless no lane wants it. Gives its results.
    fn arm(&self, arm: &Region, mask: Value) -> Values {
        let b = &self.b;
        let next = b.new_block();
        let is_cheap = self.is_cheap(arm);
        let mut results = self.terminator(arm.last()).edges()[0].args.clone();
        // Only what a skipped arm would have computed needs a parameter.
        let is_inside = |value: Value| self.positions.of_values[value] >= self.positions.of_blocks[arm.first];
        let mut computed = Vec::new();
        for result in results.iter_mut().filter(|result| !is_cheap && is_inside(**result)) {
            computed.push(std::mem::replace(result, b.add_param(next, b.type_of(*result))));
        }
        if is_cheap {
            b.jump(arm.first);
        } else {
            let args: Values = computed.iter().map(|&result| b.unspecified(b.type_of(result))).collect();
            b.branch(b.any_lane(mask), arm.first, Edge::new(next, args));
        }
        self.region(arm, mask);
        b.switch_to(arm.last());
        b.jump(Edge::new(next, computed));
        b.switch_to(next);
        results
    }

    /// Runs one arm after the other, and selects between their results.
    fn branch(&self, before: Block, condition: Value, arms: &[Region; 2], after: Block, mask: Value) {
        let b = &self.b;
        b.switch_to(before);
        let [then, otherwise] = [0, 1].map(|side| {
            let arm_mask = b.and(mask, if side == 0 { condition } else { b.not(condition) });
            self.arm(&arms[side], arm_mask)
        });
        let args =
            then.into_iter().zip(otherwise).map(|(then, otherwise)| b.select(condition, then, otherwise));
        b.jump(Edge::new(after, args));
    }

    /// Goes around while any lane stays. Each lane keeps the results of its last trip.
    fn repeat(
        &self,
        before: Block,
        [head, tail]: [&Region; 2],
        (condition, edges): (Value, [Edge; 2]),
        mask: Value,
    ) {
        let b = &self.b;
        let stays_if_true = edges[0].target == tail.first;
        let mut exit = edges[usize::from(stays_if_true)].clone();
        let types: Vec<Type> = exit.args.iter().map(|&result| b.type_of(result)).collect();
        let running = b.add_param(head.first, Type::Bool);
        let kept: Vec<Value> = types.iter().map(|&ty| b.add_param(head.first, ty)).collect();
        let pass = |from: Block, mask: Value, results: &[Value]| {
            b.function_mut().blocks[from].terminator.edges_mut()[0]
                .args
                .extend([mask].iter().chain(results).copied());
        };
        pass(before, mask, &types.iter().map(|&ty| b.unspecified(ty)).collect::<Vec<_>>());

        self.region(head, running);
        b.switch_to(head.last());
        exit.args.iter_mut().zip(kept).for_each(|(result, kept)| *result = b.select(running, *result, kept));
        let staying = b.and(running, if stays_if_true { condition } else { b.not(condition) });
        pass(tail.last(), staying, &exit.args);
        b.branch(b.any_lane(staying), tail.first, exit);
        self.region(tail, staying);
    }
}
