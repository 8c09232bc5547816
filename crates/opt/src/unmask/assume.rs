//! Replaces a condition by its value in the code that a branch on it leads to.

use super::conditions::{Conditions, Facts, Trip, passed_on};
use anywarp_ir::analysis::{Node, Region};
use anywarp_ir::*;

pub fn assume_branches(function: &mut Function, body: &Region, conditions: &Conditions) {
    let mut blocks = Vec::new();
    conditions
        .each_block(function, body, &Facts::new(), &mut |block, facts| blocks.push((block, facts.clone())));
    let assume = |function: &mut Function, facts: &Facts, value| {
        let truth = conditions.look_up(facts, value).filter(|_| !function.is_literal(value));
        truth.map_or(value, |holds| function.constant(Type::Bool, holds.into()))
    };
    for (_, node, _) in body.all_constructs() {
        if let Node::Loop { head, tail } = node
            && let Some(mut trip) = Trip::of(function, head, tail)
        {
            let leaving = conditions.implied(function, trip.condition, !trip.stays);
            trip.exit.args.iter_mut().for_each(|result| *result = assume(function, &leaving, *result));
            function.blocks[head.last()].terminator.edges_mut()[usize::from(trip.stays)] = trip.exit;
        }
    }
    for (block, facts) in blocks.iter().filter(|(_, facts)| !facts.is_empty()) {
        function.map_uses(*block, |function, value| assume(function, facts, value));
    }
    for (before, node, after) in body.all_constructs() {
        if let Node::If(arms) = node {
            recover_condition(function, before, arms, after);
        }
    }
}

/// A parameter that only records which arm ran is the branch's own condition.
fn recover_condition(function: &mut Function, before: Block, arms: &[Region; 2], after: Block) {
    let Some(condition) = function.blocks[before].terminator.condition() else { return };
    for (index, param) in function.blocks[after].params.clone().into_iter().enumerate() {
        let [then, otherwise] = arms.each_ref().map(|arm| passed_on(function, arm.last())[index]);
        if function.type_of(param) == Type::Bool
            && function.is_literal(then)
            && function.is_literal(otherwise)
        {
            let same = Builder::new(function, before).select(condition, then, otherwise);
            arms.iter()
                .for_each(|arm| function.blocks[arm.last()].terminator.edges_mut()[0].args[index] = same);
        }
    }
}
