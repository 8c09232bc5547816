//! Follows a handle or a pointer back to the words of constant banks that it was made from.
//!
//! Only a pointer's high half is followed. Its low half has offsets added that come from banks too.

use super::facts::Facts;
use anywarp_ir::analysis::{Cfg, Dominators};
use anywarp_ir::*;
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

/// More ways than this to make one value count as an unknown one.
const MAX_SUMS: usize = 16;
const MAX_TERMS: usize = 4;
/// How many values one search under known conditions may visit.
const SEARCH_STEPS: u32 = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Follow {
    Handles,
    Pointers,
}

/// A word of a bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Word {
    Fixed(Place),
    Indexed { bank: u32, offset: Value },
}

/// What was done to a word on the way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Whole,
    /// Cut down to an image's number, or to the address in a [`BankHandle`].
    Low,
    /// Cut down to a sampler's number.
    High,
    /// Moved up to be a sampler's number, or scaled from a [`BankHandle`]'s units to bytes.
    Shifted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Word(Word, Mark),
    Constant(u32),
    Unknown,
}

/// The terms that are added or ORed on one path, in the order of the operands.
pub type Sum = SmallVec<[Term; 2]>;
pub type Sums = SmallVec<[Sum; 1]>;

/// How a value was made.
pub enum Step {
    Leaf(Option<Term>),
    From(Value, Mark),
    Both([Value; 2]),
    Select(Value, [Value; 2]),
    Param(Block, usize),
}

pub struct Tracer {
    follow: Follow,
    /// Every way that a value may be made. Empty for one that was not followed.
    pub sums: SecondaryMap<Value, Sums>,
}

impl Word {
    fn read_by(function: &Function, inst: &Instruction) -> Option<Word> {
        if let Some(address) = function.as_constant(inst.operands[0]) {
            return Some(Word::Fixed(Place::at(address)));
        }
        let [offset, bank] = function.operands_of(Op::Pack, inst.operands[0])?;
        Some(Word::Indexed { bank: function.as_constant(bank)? as u32, offset })
    }
}

impl Tracer {
    /// Needs constant loads to be of one word.
    pub fn new(function: &Function, cfg: &Cfg, follow: Follow, roots: impl Iterator<Item = Value>) -> Self {
        let mut tracer = Tracer { follow, sums: SecondaryMap::new() };
        let (mut pending, mut slice): (Vec<Value>, _) = (roots.collect(), FxHashSet::default());
        while let Some(value) = pending.pop() {
            if !slice.insert(value) {
                continue;
            }
            match tracer.step(function, value) {
                Step::Leaf(term) => tracer.sums[value] = smallvec![term.into_iter().collect()],
                Step::From(source, _) => pending.push(source),
                Step::Both(sources) | Step::Select(_, sources) => pending.extend(sources),
                Step::Param(block, index) => pending.extend(cfg.arguments(function, block, index)),
            }
        }
        let definitions = cfg.order.iter().flat_map(|&block| function.definitions(block));
        let order: Vec<Value> = definitions.filter(|value| slice.contains(value)).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &value in &order {
                let known = |value: Value| tracer.sums[value].clone();
                let found = match tracer.step(function, value) {
                    Step::Leaf(_) => continue,
                    Step::From(source, mark) => tracer.marked(known(source), mark),
                    Step::Both(sources) => product(sources.map(known)),
                    Step::Select(_, arms) => union(arms.map(known)),
                    Step::Param(block, index) => union(cfg.arguments(function, block, index).map(known)),
                };
                let all = union([known(value), found]);
                changed |= all != tracer.sums[value];
                tracer.sums[value] = all;
            }
        }
        tracer
    }

    pub fn step(&self, function: &Function, value: Value) -> Step {
        let is_handle = self.follow == Follow::Handles;
        let inst = match function.definition(value) {
            Definition::Result(inst) => &function.insts[inst],
            Definition::Constant(bits) => {
                return Step::Leaf((is_handle && bits != 0).then_some(Term::Constant(bits as u32)));
            }
            Definition::Param(block) => {
                let index = function.blocks[block].params.iter().position(|&param| param == value);
                return index.map_or(Step::Leaf(Some(Term::Unknown)), |index| Step::Param(block, index));
            }
            Definition::Unspecified | Definition::Argument(_) | Definition::Alias(_) => {
                return Step::Leaf(None);
            }
        };
        let constant = inst.operands.get(1).and_then(|&operand| function.as_constant(operand));
        let own = match (inst.op, &inst.operands[..]) {
            (Op::Load(Access { space: Space::Constant, .. }), _) => Some(Step::Leaf(
                Word::read_by(function, inst)
                    .map_or(Some(Term::Unknown), |word| Some(Term::Word(word, Mark::Whole))),
            )),
            (Op::Select, &[condition, then, otherwise]) => Some(Step::Select(condition, [then, otherwise])),
            (Op::Bitcast(to), &[source]) if to != Type::F16 => Some(Step::From(source, Mark::Whole)),
            (op, operands) if is_handle => handle_step(function, op, operands, constant),
            (op, operands) => pointer_step(function, op, operands, constant),
        };
        own.unwrap_or(Step::Leaf(Some(Term::Unknown)))
    }

    fn marked(&self, sums: Sums, new: Mark) -> Sums {
        let is_handle = self.follow == Follow::Handles;
        let mark = |term| match (term, new) {
            (_, Mark::Whole) => Some(term),
            (Term::Word(word, Mark::Low), Mark::Shifted) if !is_handle => Some(Term::Word(word, new)),
            // A scaled index.
            (_, Mark::Shifted) if !is_handle => None,
            (Term::Word(word, old), _) if old == Mark::Whole || old == new => Some(Term::Word(word, new)),
            (Term::Word(_, Mark::Shifted), Mark::High) => Some(term),
            _ => Some(Term::Unknown),
        };
        union(sums.into_iter().map(|sum| smallvec![sum.into_iter().filter_map(mark).collect()]))
    }

    /// The ways that the first operand of `inst` may be made, given that `inst` runs.
    pub fn trace(
        &self,
        function: &Function,
        graph: (&Cfg, &Dominators),
        block: Block,
        inst: &Instruction,
    ) -> Sums {
        let value = inst.operands[0];
        if self.sums[value].len() == 1 {
            return self.sums[value].clone();
        }
        let guarded = inst
            .guard
            .into_iter()
            .try_fold(Facts::default(), |facts, guard| facts.given(function, guard, true));
        let facts = guarded.and_then(|facts| facts.in_block(function, graph.0, graph.1, block));
        let found = self.search(function, graph, value, facts, &mut { SEARCH_STEPS });
        if found.is_empty() { self.sums[value].clone() } else { found }
    }

    /// Without facts, the path is one that cannot be taken.
    fn search(
        &self,
        function: &Function,
        graph: (&Cfg, &Dominators),
        value: Value,
        facts: Option<Facts>,
        steps: &mut u32,
    ) -> Sums {
        let Some(facts) = facts else { return Sums::new() };
        if self.sums[value].len() <= 1 || *steps == 0 {
            return self.sums[value].clone();
        }
        *steps -= 1;
        let (cfg, dominators) = graph;
        let mut search = |value, facts| self.search(function, graph, value, facts, steps);
        match self.step(function, value) {
            Step::Leaf(_) => self.sums[value].clone(),
            Step::From(source, mark) => self.marked(search(source, Some(facts)), mark),
            Step::Both(sources) => product(sources.map(|source| search(source, Some(facts.clone())))),
            Step::Select(condition, [then, otherwise]) => union(
                [(then, true), (otherwise, false)]
                    .map(|(arm, truth)| search(arm, facts.clone().given(function, condition, truth))),
            ),
            Step::Param(block, index) => union(cfg.distinct_predecessors(block).flat_map(|from| {
                // What is known of this trip of a loop says nothing of the one before.
                let kept = if dominators.dominates(block, from) { Facts::default() } else { facts.clone() };
                let facts = kept
                    .on_edge(function, from, block)
                    .and_then(|facts| facts.in_block(function, cfg, dominators, from));
                let edges =
                    function.blocks[from].terminator.edges().iter().filter(|edge| edge.target == block);
                edges.map(|edge| search(edge.args[index], facts.clone())).collect::<Vec<_>>()
            })),
        }
    }
}

fn handle_step(function: &Function, op: Op, operands: &[Value], constant: Option<u64>) -> Option<Step> {
    const IMAGE: u64 = (1 << SAMPLER_SHIFT) - 1;
    const SAMPLER: u64 = IMAGE ^ u32::MAX as u64;
    let is_disjoint = |x, y| function.known(x).possible & function.known(y).possible == 0;
    Some(match (op, operands, constant) {
        (Op::And, _, Some(IMAGE)) => Step::From(operands[0], Mark::Low),
        (Op::And, _, Some(SAMPLER)) => Step::From(operands[0], Mark::High),
        (Op::Shl, _, Some(count)) if count == SAMPLER_SHIFT.into() => Step::From(operands[0], Mark::Shifted),
        // An image's number has no bits where it could carry into a shifted sampler's.
        (Op::Add, &[x, y], _)
            if is_disjoint(x, y) || [x, y].iter().any(|&side| function.known(side).possible & IMAGE == 0) =>
        {
            Step::Both([x, y])
        }
        (Op::Or, &[x, y], _) => Step::Both([x, y]),
        _ => return None,
    })
}

fn pointer_step(function: &Function, op: Op, operands: &[Value], constant: Option<u64>) -> Option<Step> {
    let is_scale = |count: u64| count == BankHandle::UNIT.ilog2().into();
    Some(match (op, operands) {
        (Op::Add | Op::Or, &[x, y]) => Step::Both([x, y]),
        (Op::Pack, &[_, source]) | (Op::High | Op::Sub, &[source, ..]) => Step::From(source, Mark::Whole),
        (Op::And, &[source, _]) => {
            let high_mask = constant? >> (function.type_of(source).bits() - 32);
            Step::From(
                source,
                if high_mask == (1 << (BankHandle::ADDRESS_BITS - 32)) - 1 { Mark::Low } else { Mark::Whole },
            )
        }
        (Op::Shl, &[source, _]) if constant.is_some_and(is_scale) => Step::From(source, Mark::Shifted),
        // These make the high half of an offset.
        (Op::SignExtend | Op::Mul | Op::Shl | Op::Shr | Op::Sar | Op::Not, _) => Step::Leaf(None),
        _ => return None,
    })
}

fn is_unknown(sums: &Sums) -> bool {
    sums.len() > MAX_SUMS
}

/// Stops growing once it is past the limit, with an unknown term to say so.
fn union(all: impl IntoIterator<Item = Sums>) -> Sums {
    let mut found = Sums::new();
    for sum in all.into_iter().flatten() {
        let is_same = |other: &Sum| other.len() == sum.len() && sum.iter().all(|term| other.contains(term));
        if !is_unknown(&found) && !found.iter().any(is_same) {
            found.push(if found.len() == MAX_SUMS { smallvec![Term::Unknown] } else { sum });
        }
    }
    found
}

fn product([left, right]: [Sums; 2]) -> Sums {
    union(left.iter().flat_map(|left| right.iter().map(move |right| (left, right))).map(|(left, right)| {
        let sum: Sum = left.iter().chain(right.iter().filter(|term| !left.contains(term))).copied().collect();
        smallvec![if sum.len() > MAX_TERMS { smallvec![Term::Unknown] } else { sum }]
    }))
}
