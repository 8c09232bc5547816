//! Booleans as literals, and what follows from one.

use anywarp_ir::analysis::{Node, Region};
use anywarp_ir::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Forgetting a fact is always safe, and this bounds the work.
pub const MAX_FACTS: usize = 16;

/// That `atom` has the value `holds`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Literal {
    pub atom: Value,
    pub holds: bool,
}

pub type Facts = SmallVec<[Literal; 4]>;

impl std::ops::Not for Literal {
    type Output = Literal;

    fn not(self) -> Literal {
        Literal { holds: !self.holds, ..self }
    }
}

pub struct Conditions {
    /// Negations and opposite comparisons share an atom.
    literals: SecondaryMap<Value, Option<Literal>>,
    /// What a loop's mask started as, if it only ever loses lanes.
    starts: SecondaryMap<Value, Option<Value>>,
}

/// The edges of a structured loop.
pub struct Trip {
    pub condition: Value,
    /// The value of `condition` that goes around again.
    pub stays: bool,
    pub params: Values,
    pub again: Values,
    pub exit: Edge,
}

impl Trip {
    pub fn of(function: &Function, head: &Region, tail: &Region) -> Option<Trip> {
        let Terminator::Branch(condition, edges) = &function.blocks[head.last()].terminator else {
            return None;
        };
        let stays = edges[0].target == tail.first;
        Some(Trip {
            condition: *condition,
            stays,
            params: function.blocks[head.first].params.clone(),
            again: passed_on(function, tail.last()).into(),
            exit: edges[usize::from(stays)].clone(),
        })
    }
}

/// The arguments of a block that ends in a jump.
pub fn passed_on(function: &Function, block: Block) -> &[Value] {
    &function.blocks[block].terminator.edges()[0].args
}

/// One of a comparison and its opposite, and whether it is the comparison itself.
fn canonical(op: Op, x: Value, y: Value) -> Option<((Op, Value, Value), bool)> {
    Some(match op {
        Op::Eq | Op::Ne => ((Op::Eq, x.min(y), x.max(y)), op == Op::Eq),
        Op::ULt | Op::SLt => ((op, x, y), true),
        Op::ULe => ((Op::ULt, y, x), false),
        Op::SLe => ((Op::SLt, y, x), false),
        Op::Compare(comparison) => {
            let relation = comparison.relation.min(comparison.relation.negated());
            ((Op::Compare(Comparison { relation, ..comparison }), x, y), relation == comparison.relation)
        }
        _ => return None,
    })
}

impl Conditions {
    /// Knows nothing of loops.
    pub fn of_instructions(function: &Function) -> Self {
        let mut conditions = Conditions { literals: SecondaryMap::new(), starts: SecondaryMap::new() };
        let mut comparisons = FxHashMap::default();
        for inst in function.instructions() {
            match (inst.op, &inst.operands[..], &inst.results[..]) {
                (Op::Not, &[operand], &[result]) => {
                    conditions.literals[result] = Some(conditions.literal(operand, false))
                }
                (op, &[x, y], &[atom]) if let Some((key, is_same)) = canonical(op, x, y) => {
                    let first = *comparisons.entry(key).or_insert(Literal { atom, holds: is_same });
                    conditions.literals[atom] = Some(if is_same { first } else { !first });
                }
                _ => {}
            }
        }
        conditions
    }

    pub fn new(function: &Function, body: &Region) -> Self {
        let mut conditions = Self::of_instructions(function);
        for (before, node, _) in body.all_constructs().into_iter().rev() {
            let Node::Loop { head, tail } = node else { continue };
            let arguments = passed_on(function, before).iter().zip(passed_on(function, tail.last()));
            for (&param, (&start, &next)) in function.blocks[head.first].params.iter().zip(arguments) {
                if conditions.implied(function, next, true).contains(&Literal { atom: param, holds: true }) {
                    conditions.starts[param] = Some(start);
                }
            }
        }
        conditions
    }

    pub fn literal(&self, value: Value, holds: bool) -> Literal {
        let positive = self.literals[value].unwrap_or(Literal { atom: value, holds: true });
        if holds { positive } else { !positive }
    }

    /// What is so if `value` is `holds`, starting with that.
    pub fn implied(&self, function: &Function, value: Value, holds: bool) -> Facts {
        let mut facts = Facts::from_slice(&[self.literal(value, holds)]);
        for index in 0..MAX_FACTS {
            let Some(&Literal { atom, holds }) = facts.get(index) else { break };
            let parts = function.operands_of::<2>(if holds { Op::And } else { Op::Or }, atom);
            for part in parts.into_iter().flatten().chain(self.starts[atom].filter(|_| holds)) {
                extend(&mut facts, &[self.literal(part, holds)]);
            }
        }
        facts
    }

    /// The value of a boolean, if `facts` name it.
    pub fn look_up(&self, facts: &[Literal], value: Value) -> Option<bool> {
        let literal = self.literal(value, true);
        facts.iter().find(|fact| fact.atom == literal.atom).map(|fact| fact.holds == literal.holds)
    }

    /// Calls `visit` with each block, in program order, and with what the branches on the way to it say.
    pub fn each_block(
        &self,
        function: &Function,
        region: &Region,
        facts: &Facts,
        visit: &mut impl FnMut(Block, &Facts),
    ) {
        let under = |condition, holds| {
            let mut inner = self.implied(function, condition, holds);
            extend(&mut inner, facts);
            inner
        };
        visit(region.first, facts);
        for (before, node, after) in region.constructs() {
            match node {
                Node::If(arms) if let Some(condition) = function.blocks[before].terminator.condition() => {
                    for (arm, holds) in arms.iter().zip([true, false]) {
                        self.each_block(function, arm, &under(condition, holds), visit);
                    }
                }
                Node::Loop { head, tail } if let Some(trip) = Trip::of(function, head, tail) => {
                    self.each_block(function, head, facts, visit);
                    self.each_block(function, tail, &under(trip.condition, trip.stays), visit);
                }
                _ => node
                    .regions()
                    .into_iter()
                    .for_each(|inner| self.each_block(function, inner, facts, visit)),
            }
            visit(after, facts);
        }
    }
}

pub fn extend(facts: &mut Facts, more: &[Literal]) {
    for literal in more {
        if facts.len() < MAX_FACTS && !facts.contains(literal) {
            facts.push(*literal);
        }
    }
}
