//! What a driver's optimiser might learn of each value: that it is a constant, or the same on each trip of a loop.

use anywarp_ir::analysis::{Cfg, Loops};
use anywarp_ir::*;
use rustc_hash::FxHashSet;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Facts {
    /// Whether a driver might find it to be a constant on some path, for instance after unrolling a loop.
    pub is_foldable: bool,
    /// A bit for each loop around its definition that it changes in, from the outermost.
    pub varies_in: u64,
}

/// `value` without the negations and absolute values around it, which a driver sees through.
pub fn unsigned(function: &Function, value: Value) -> Value {
    let signed = [Op::FNeg, Op::FAbs].into_iter().find_map(|op| function.operands_of(op, value));
    signed.map_or(value, |[inner]| unsigned(function, inner))
}

pub struct Analysis<'a> {
    function: &'a Function,
    pub loops: Loops,
    facts: SecondaryMap<Value, Facts>,
    /// The innermost loop around each definition.
    homes: SecondaryMap<Value, Option<usize>>,
    /// Each loop with each space that may change in it.
    written: FxHashSet<(usize, Space)>,
}

impl<'a> Analysis<'a> {
    pub fn new(function: &'a Function) -> Result<Self> {
        let cfg = Cfg::new(function);
        let loops = Loops::new(function, &cfg)?;
        let mut this = Analysis {
            function,
            loops,
            facts: SecondaryMap::new(),
            homes: SecondaryMap::new(),
            written: FxHashSet::default(),
        };
        for &block in &cfg.order {
            let home = this.loops.innermost[block];
            function.definitions(block).for_each(|value| this.homes[value] = home);
            let changes = |&space: &Space| {
                function
                    .block_instructions(block)
                    .any(|inst| inst.op.writes(space) || matches!(inst.op, Op::Barrier(_)))
            };
            for space in [Space::Global, Space::Shared].into_iter().filter(changes) {
                let around: Vec<usize> = this.around(home).collect();
                this.written.extend(around.into_iter().map(|index| (index, space)));
            }
        }
        // Facts only grow.
        while cfg.order.iter().fold(false, |changed, &block| this.visit(&cfg, block) | changed) {}
        Ok(this)
    }

    /// A loop and those around it, from the inside.
    fn around(&self, home: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(home, |&index| self.loops.loops[index].parent)
    }

    fn level(&self, index: usize) -> u64 {
        1 << (self.around(Some(index)).count() - 1)
    }

    pub fn levels(&self, home: Option<usize>) -> u64 {
        home.map_or(0, |index| self.level(index) | (self.level(index) - 1))
    }

    /// Without the loops that a use in `home` is outside of.
    pub fn seen_from(&self, home: Option<usize>, value: Value) -> Facts {
        if self.function.definition(value) == Definition::Unspecified {
            return Facts::default();
        }
        // A driver inlines a function, and then sees its arguments.
        if self.function.is_literal(value)
            || matches!(self.function.definition(value), Definition::Argument(_))
        {
            return Facts { is_foldable: true, varies_in: 0 };
        }
        let shared = self.around(home).find(|&index| self.around(self.homes[value]).any(|own| own == index));
        let facts = self.facts[value];
        Facts { varies_in: facts.varies_in & self.levels(shared), ..facts }
    }

    /// Says whether any fact changed.
    fn visit(&mut self, cfg: &Cfg, block: Block) -> bool {
        let (function, home) = (self.function, self.loops.innermost[block]);
        let headed = home.filter(|&index| self.loops.loops[index].headers.contains(&block));
        let mut changed = false;
        for (index, &param) in function.blocks[block].params.iter().enumerate() {
            let mut facts =
                Facts { varies_in: headed.map_or(0, |index| self.level(index)), ..Facts::default() };
            for argument in
                cfg.arguments(function, block, index).map(|argument| self.seen_from(home, argument))
            {
                facts.is_foldable |= argument.is_foldable;
                facts.varies_in |= argument.varies_in;
            }
            changed |= std::mem::replace(&mut self.facts[param], facts) != facts;
        }
        for inst in function.block_instructions(block) {
            let facts = self.of_results(home, inst);
            inst.results.iter().for_each(|&result| self.facts[result] = facts);
        }
        changed
    }

    fn of_results(&self, home: Option<usize>, inst: &Instruction) -> Facts {
        let operands = || inst.operands.iter().map(|&operand| self.seen_from(home, operand));
        let mut varies_in = operands().fold(0, |levels, operand| levels | operand.varies_in);
        let is_foldable = match inst.op {
            Op::Select => operands().skip(1).any(|arm| arm.is_foldable),
            // Its anchor sees to that.
            Op::MulAdd => false,
            // A driver keeps local memory in registers where it can.
            Op::Load(Access { space: Space::Local, .. }) => true,
            Op::Load(access) => {
                let is_written = |&index: &usize| {
                    access.order != Order::ReadOnly && self.written.contains(&(index, access.space))
                };
                varies_in |=
                    self.around(home).filter(is_written).fold(0, |levels, index| levels | self.level(index));
                false
            }
            op => {
                (op.effect() == Effect::Pure || op.is_call())
                    && !inst.operands.is_empty()
                    && operands().all(|operand| operand.is_foldable)
            }
        };
        Facts { is_foldable, varies_in }
    }
}
