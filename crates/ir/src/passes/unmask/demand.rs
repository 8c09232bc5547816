//! In which lanes a value matters. A masked write that is only read under its own mask needs none.

use super::conditions::{Conditions, Facts, Literal, extend};
use crate::analysis::{Node, Region};
use crate::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Demands {
    /// What holds whenever the value has an effect on the lane; `None` if it never has.
    when: SecondaryMap<Value, Option<Facts>>,
}

impl Demands {
    pub fn new(function: &Function, body: &Region, conditions: &Conditions) -> Self {
        let mut blocks = Vec::new();
        conditions.each_block(function, body, &Facts::new(), &mut |block, facts| {
            blocks.push((block, facts.clone()))
        });
        let mut in_loop = FxHashMap::<Block, FxHashSet<Value>>::default();
        for (_, node, _) in body.all_constructs() {
            if let Node::Loop { head, tail } = node {
                let members = [head.blocks(), tail.blocks()]
                    .concat()
                    .into_iter()
                    .flat_map(|block| function.definitions(block));
                in_loop.insert(
                    head.first,
                    members.filter(|&value| function.type_of(value) == Type::Bool).collect(),
                );
            }
        }
        let mut demands = Demands { when: SecondaryMap::new() };
        loop {
            let mut changed = false;
            for (block, path) in blocks.iter().rev() {
                let terminator = &function.blocks[*block].terminator;
                terminator
                    .condition()
                    .into_iter()
                    .for_each(|condition| changed |= demands.add(condition, path));
                for edge in terminator.edges() {
                    for (&argument, &param) in edge.args.iter().zip(&function.blocks[edge.target].params) {
                        let Some(mut facts) = demands.when[param].clone() else { continue };
                        // What a loop defines is another value on its next trip.
                        facts.retain(|fact| {
                            in_loop.get(&edge.target).is_none_or(|own| !own.contains(&fact.atom))
                        });
                        extend(&mut facts, path);
                        changed |= demands.add(argument, &facts);
                    }
                }
                for inst in function.block_instructions(*block).rev() {
                    changed |= demands.pass_back(function, conditions, inst, path);
                }
            }
            if !changed {
                return demands;
            }
        }
    }

    pub fn when(&self, value: Value) -> Option<&[Literal]> {
        self.when[value].as_deref()
    }

    fn add(&mut self, value: Value, facts: &Facts) -> bool {
        let Some(known) = &mut self.when[value] else {
            self.when[value] = Some(facts.clone());
            return true;
        };
        let before = known.len();
        known.retain(|fact| facts.contains(fact));
        known.len() < before
    }

    fn pass_back(
        &mut self,
        function: &Function,
        conditions: &Conditions,
        inst: &Instruction,
        path: &Facts,
    ) -> bool {
        let mut facts = path.clone();
        if inst.op.effect() == Effect::Pure {
            let Some(own) = &self.when[inst.results[0]] else { return false };
            facts = own.clone();
            extend(&mut facts, path);
        }
        let under = |condition, holds| {
            let mut inner = conditions.implied(function, condition, holds);
            extend(&mut inner, &facts);
            inner
        };
        if let Some(kept) = self.unmasked(function, conditions, inst) {
            return self.add(kept, &facts);
        }
        match (inst.op, &inst.operands[..], inst.guard) {
            (Op::Select, &[condition, then, otherwise], _) => {
                self.add(condition, &facts)
                    | self.add(then, &under(condition, true))
                    | self.add(otherwise, &under(condition, false))
            }
            (Op::And, &[mask, test], _) if function.type_of(mask) == Type::Bool => {
                self.add(mask, &facts) | self.add(test, &under(mask, true))
            }
            (_, operands, Some(guard)) => {
                let guarded = under(guard, true);
                operands
                    .iter()
                    .fold(self.add(guard, &facts), |changed, &operand| changed | self.add(operand, &guarded))
            }
            (_, operands, None) => {
                operands.iter().fold(false, |changed, &operand| changed | self.add(operand, &facts))
            }
        }
    }

    /// The operand that can stand for a masked value in every lane where that matters.
    fn unmasked(&self, function: &Function, conditions: &Conditions, inst: &Instruction) -> Option<Value> {
        let truth = |condition| conditions.look_up(self.when(inst.results[0])?, condition);
        match (inst.op, &inst.operands[..]) {
            (Op::Select, &[condition, then, otherwise]) => {
                truth(condition).map(|holds| if holds { then } else { otherwise })
            }
            (Op::And, &[mask, test]) if function.type_of(mask) == Type::Bool => truth(mask)?.then_some(test),
            _ => None,
        }
    }

    pub fn drop_masks(&self, function: &mut Function, conditions: &Conditions) -> bool {
        let unmasked =
            |inst: &Instruction| Some((self.unmasked(function, conditions, inst)?, inst.results[0]));
        let pairs: Vec<(Value, Value)> = function.instructions().filter_map(unmasked).collect();
        let mut kept = SecondaryMap::<Value, Option<Value>>::new();
        pairs.iter().for_each(|&(operand, result)| kept[result] = kept[operand].or(Some(operand)));
        for block in analysis::Cfg::reachable(function) {
            function.map_uses(block, |_, value| kept[value].unwrap_or(value));
        }
        !pairs.is_empty()
    }
}
