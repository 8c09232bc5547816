//! Computes, beside a handle or a pointer, which terms it was made from on the path that was really taken.

use super::trace::{Step, Term, Tracer, Word};
use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

const MAX_DEPTH: u32 = 256;

/// What each term stands for in a shadow. The terms of a sum are ORed, and any other is 0.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Reading {
    /// Bit n for the nth of these. A constant is the word at that offset of no bank.
    Bits(Vec<Word>),
    /// The offset that this word was read from.
    Offset(Word),
}

pub struct Shadows<'t> {
    tracer: &'t Tracer,
    params: FxHashMap<(Reading, Value), Value>,
    /// New parameters that have no arguments yet, oldest first, with the index of the one they shadow.
    unfed: VecDeque<(Reading, Block, usize)>,
}

impl Term {
    pub fn key(self) -> Option<Word> {
        match self {
            Term::Word(word, _) => Some(word),
            Term::Constant(offset) => Some(Word::Fixed(Place { bank: u32::MAX, offset })),
            Term::Unknown => None,
        }
    }
}

/// The bits that [`Reading::Bits`] gives a sum.
pub fn bits_of(keys: &[Word], sum: &[Term]) -> u32 {
    let positions = sum.iter().filter_map(|term| keys.iter().position(|&key| Some(key) == term.key()));
    positions.fold(0, |bits, position| bits | 1 << position)
}

impl<'t> Shadows<'t> {
    pub fn new(tracer: &'t Tracer) -> Self {
        Shadows { tracer, params: FxHashMap::default(), unfed: VecDeque::new() }
    }

    /// Builds where `b` stands. [`Shadows::finish`] must follow.
    pub fn of(&mut self, b: &Builder, reading: &Reading, value: Value) -> Result<Value> {
        self.build(b, reading, value, &mut FxHashMap::default(), MAX_DEPTH)
    }

    fn build(
        &mut self,
        b: &Builder,
        reading: &Reading,
        value: Value,
        built: &mut FxHashMap<Value, Value>,
        depth: u32,
    ) -> Result<Value> {
        let value = b.function().resolve(value);
        let keys = match reading {
            Reading::Bits(keys) => keys,
            Reading::Offset(word) => std::slice::from_ref(word),
        };
        let mut bits = self.tracer.sums[value].iter().map(|sum| bits_of(keys, sum));
        let first = bits.next().unwrap_or(0);
        if bits.all(|other| other == first) && (first == 0 || matches!(reading, Reading::Bits(_))) {
            return Ok(b.word(first));
        }
        if let Some(&shadow) = built.get(&value) {
            return Ok(shadow);
        }
        if depth == 0 {
            return Err(Error::limit("a handle or pointer is too many steps from its source"));
        }
        let step = self.tracer.step(&b.function(), value);
        let mut inner = |source| self.build(b, reading, source, built, depth - 1);
        let shadow = match step {
            Step::Leaf(Some(Term::Word(Word::Indexed { offset, .. }, _))) => b.function().resolve(offset),
            Step::Leaf(_) => b.word(0),
            Step::From(source, _) => inner(source)?,
            Step::Both([x, y]) => b.or(inner(x)?, inner(y)?),
            Step::Select(condition, [then, otherwise]) => {
                let condition = b.function().resolve(condition);
                b.select(condition, inner(then)?, inner(otherwise)?)
            }
            Step::Param(block, index) => *self.params.entry((reading.clone(), value)).or_insert_with(|| {
                self.unfed.push_back((reading.clone(), block, index));
                b.add_param(block, Type::I32)
            }),
        };
        built.insert(value, shadow);
        Ok(shadow)
    }

    /// Gives the new parameters their arguments.
    pub fn finish(mut self, function: &mut Function) -> Result<()> {
        let cfg = Cfg::new(function);
        while let Some((reading, block, index)) = self.unfed.pop_front() {
            for from in cfg.distinct_predecessors(block) {
                let mut terminator = std::mem::take(&mut function.blocks[from].terminator);
                let b = Builder::new(function, from);
                for edge in terminator.edges_mut().iter_mut().filter(|edge| edge.target == block) {
                    edge.args.push(self.of(&b, &reading, edge.args[index])?);
                }
                b.terminate(terminator);
            }
        }
        Ok(())
    }
}
