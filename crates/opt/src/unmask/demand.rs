//! In which lanes a value matters. A masked write that is only read under its own mask needs none.

use super::conditions::{Conditions, Facts, Literal, extend};
use anywarp_ir::analysis::{Node, Region};
use anywarp_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Demands {
    /// What holds whenever the value has an effect on the lane; `None` if it never has.
    when: SecondaryMap<Value, Option<Facts>>,
    /// The arguments that have no effect on a lane that takes their edge: its block, its side and their place.
    idle_arguments: Vec<(Block, usize, usize)>,
}

/// What the facts `later` at the edge's target say where the edge starts. `repeated` has the conditions
/// of the loop that the target heads, which are other values on its next trip.
fn before_edge(
    function: &Function,
    conditions: &Conditions,
    edge: &Edge,
    later: &[Literal],
    repeated: Option<&FxHashSet<Value>>,
) -> Facts {
    let (params, mut facts) = (&function.blocks[edge.target].params, Facts::new());
    for fact in later {
        if let Some(index) = params.iter().position(|&param| param == fact.atom) {
            extend(&mut facts, &conditions.implied(function, edge.args[index], fact.holds));
        } else if repeated.is_none_or(|own| !own.contains(&fact.atom)) {
            extend(&mut facts, &[*fact]);
        }
    }
    facts
}

fn can_hold(function: &Function, facts: &[Literal]) -> bool {
    facts.iter().all(|&fact| {
        function.as_constant(fact.atom) != Some(u64::from(!fact.holds)) && !facts.contains(&!fact)
    })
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
        let mut demands = Demands { when: SecondaryMap::new(), idle_arguments: Vec::new() };
        // Only a loop's parameters are read before the walk has met all their uses. Facts only dwindle, so a count shows a change.
        let at_headers = |demands: &Demands| -> Vec<Option<usize>> {
            let params = in_loop.keys().flat_map(|&header| &function.blocks[header].params);
            params.map(|&param| demands.when(param).map(<[Literal]>::len)).collect()
        };
        loop {
            let before = at_headers(&demands);
            demands.idle_arguments.clear();
            for (block, path) in blocks.iter().rev() {
                let terminator = &function.blocks[*block].terminator;
                for &operand in terminator.operands() {
                    demands.add(operand, path);
                }
                for (side, edge) in terminator.edges().iter().enumerate() {
                    let mut taken = Facts::new();
                    taken.extend(
                        terminator
                            .condition()
                            .into_iter()
                            .flat_map(|test| conditions.implied(function, test, side == 0)),
                    );
                    extend(&mut taken, path);
                    for (index, &param) in function.blocks[edge.target].params.iter().enumerate() {
                        let Some(later) = &demands.when[param] else { continue };
                        let mut facts =
                            before_edge(function, conditions, edge, later, in_loop.get(&edge.target));
                        extend(&mut facts, &taken);
                        if can_hold(function, &facts) {
                            demands.add(edge.args[index], &facts);
                        } else if !function.is_literal(edge.args[index]) {
                            demands.idle_arguments.push((*block, side, index));
                        }
                    }
                }
                for inst in function.block_instructions(*block).rev() {
                    demands.pass_back(function, conditions, inst, path);
                }
            }
            if at_headers(&demands) == before {
                return demands;
            }
        }
    }

    pub fn when(&self, value: Value) -> Option<&[Literal]> {
        self.when[value].as_deref()
    }

    fn add(&mut self, value: Value, facts: &Facts) {
        match &mut self.when[value] {
            Some(known) => known.retain(|fact| facts.contains(fact)),
            unknown => *unknown = Some(facts.clone()),
        }
    }

    fn pass_back(&mut self, function: &Function, conditions: &Conditions, inst: &Instruction, path: &Facts) {
        let mut facts = path.clone();
        if inst.op.effect() == Effect::Pure {
            let Some(own) = &self.when[inst.results[0]] else { return };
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
                self.add(condition, &facts);
                self.add(then, &under(condition, true));
                self.add(otherwise, &under(condition, false));
            }
            (Op::And, &[mask, test], _) if function.type_of(mask) == Type::Bool => {
                self.add(mask, &facts);
                self.add(test, &under(mask, true));
            }
            (_, operands, Some(guard)) => {
                let guarded = under(guard, true);
                self.add(guard, &facts);
                operands.iter().for_each(|&operand| self.add(operand, &guarded));
            }
            (_, operands, None) => operands.iter().for_each(|&operand| self.add(operand, &facts)),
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

    /// Only right while each lane takes the edges that it took when the demands were found.
    pub fn drop_idle_arguments(&self, function: &mut Function) -> bool {
        for &(block, side, index) in &self.idle_arguments {
            let ty = function.type_of(function.blocks[block].terminator.edges()[side].args[index]);
            function.blocks[block].terminator.edges_mut()[side].args[index] = function.unspecified(ty);
        }
        !self.idle_arguments.is_empty()
    }
}
