//! Finds loads that a compiler may have moved out of a condition, since they cannot fault.
//!
//! ```text
//! if (thread == 0) sum += carry;      becomes      %carry = load.shared.b32 16
//!                                                  %new = select %is_first, (fadd %sum, %carry), %sum
//! ```
//!
//! Every thread then reads `carry`, but only the first can race on it in the source.

use anywarp_ir::analysis::{Cfg, Dominators};
use anywarp_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// A load that feeds more values than this is taken to be needed.
const MAX_VALUES: usize = 32;
/// Of a condition that is computed again before the load.
const MAX_DEPTH: u32 = 4;

/// A value, and the truth of it under which a load is needed.
pub(crate) type Condition = (Value, bool);

/// One use of a value.
#[derive(Clone)]
struct Use {
    block: Block,
    /// What must hold for it beyond getting to its block: a guard, or what chooses an arm or an edge.
    condition: Option<Condition>,
    /// The value that it passes the used one on to. `None` if it has an effect.
    result: Option<Value>,
}

struct Finder<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    dominators: Dominators,
    uses: SecondaryMap<Value, Vec<Use>>,
    homes: SecondaryMap<Value, Option<Block>>,
}

/// For each load from a fixed address of shared memory that is only needed under one condition.
pub(crate) fn find_conditions(function: &Function, cfg: &Cfg) -> FxHashMap<Inst, Condition> {
    let dominators = Dominators::new(cfg);
    let mut finder =
        Finder { function, cfg, dominators, uses: SecondaryMap::new(), homes: SecondaryMap::new() };
    cfg.order.iter().for_each(|&block| finder.add_uses(block));
    let all =
        cfg.order.iter().flat_map(|&block| function.blocks[block].insts.iter().map(move |&id| (block, id)));
    let cannot_fault = |inst: &Instruction| {
        matches!(inst.op, Op::Load(Access { space: Space::Shared, .. }))
            && function.is_literal(inst.operands[0])
    };
    let loads = all.filter(|&(_, id)| cannot_fault(&function.insts[id]));
    loads.filter_map(|(block, load)| Some((load, finder.condition(block, load)?))).collect()
}

impl Finder<'_> {
    fn add_uses(&mut self, block: Block) {
        let function = self.function;
        function.definitions(block).for_each(|value| self.homes[value] = Some(block));
        let mut add =
            |value: Value, condition, result| self.uses[value].push(Use { block, condition, result });
        for inst in function.block_instructions(block) {
            let result = inst.results.first().copied().filter(|_| inst.op.effect() == Effect::Pure);
            for (index, &operand) in inst.operands.iter().enumerate() {
                let chosen = (inst.op == Op::Select && index > 0).then(|| (inst.operands[0], index == 1));
                add(operand, chosen.or(inst.guard.map(|guard| (guard, true))), result);
            }
            inst.guard.into_iter().for_each(|guard| add(guard, None, None));
        }
        let terminator = &function.blocks[block].terminator;
        terminator.operands().iter().for_each(|&value| add(value, None, None));
        for (index, edge) in terminator.edges().iter().enumerate() {
            let taken = terminator.condition().map(|condition| (condition, index == 0));
            edge.args
                .iter()
                .zip(&function.blocks[edge.target].params)
                .for_each(|(&arg, &param)| add(arg, taken, Some(param)));
        }
    }

    fn condition(&self, home: Block, load: Inst) -> Option<Condition> {
        let mut candidates = Vec::new();
        self.is_covered(load, |one| {
            candidates.extend(self.conditions(home, one));
            false
        });
        let is_known = |(value, _): &Condition| {
            self.homes[*value].is_some_and(|own| self.dominators.dominates(own, home))
        };
        let is_sufficient = |&candidate: &Condition| {
            self.is_covered(load, |one| self.conditions(home, one).any(|own| self.are_same(own, candidate)))
        };
        candidates.into_iter().filter(is_known).take(MAX_VALUES).find(is_sufficient)
    }

    /// Whether each way from the load to an effect has a use that `covers` agrees to.
    fn is_covered(&self, load: Inst, mut covers: impl FnMut(&Use) -> bool) -> bool {
        let mut values = self.function.insts[load].results.to_vec();
        for next in 0..MAX_VALUES {
            let Some(&value) = values.get(next) else { return true };
            for open in self.uses[value].iter().filter(|one| !covers(one)) {
                let Some(result) = open.result else { return false };
                values.extend((!values.contains(&result)).then_some(result));
            }
        }
        false
    }

    /// What holds at a use, and need not hold in `home`.
    fn conditions(&self, home: Block, one: &Use) -> impl Iterator<Item = Condition> {
        let parent = |&block: &Block| (block != self.function.entry).then(|| self.dominators.parent(block));
        let below_home =
            std::iter::successors(Some(one.block), parent).take_while(move |&block| block != home);
        let on_entry = |block: Block| {
            let [only] = self.cfg.predecessors[block][..] else { return None };
            let terminator = &self.function.blocks[only].terminator;
            Some((terminator.condition()?, terminator.edges()[0].target == block))
        };
        one.condition.into_iter().chain(below_home.take(MAX_VALUES).filter_map(on_entry))
    }

    fn are_same(&self, (x, truth): Condition, (y, other_truth): Condition) -> bool {
        let function = self.function;
        let denies = |x, y| {
            let unequal = function.operands_of::<2>(Op::Ne, x);
            function.operands_of(Op::Not, x) == Some([y])
                || unequal.is_some() && unequal == function.operands_of(Op::Eq, y)
        };
        if truth == other_truth { x == y } else { denies(x, y) || denies(y, x) }
    }
}

/// Gives a condition at the builder's place. `later` has the values that its block has yet to compute.
pub(crate) fn build(b: &Builder, (value, truth): Condition, later: &FxHashSet<Value>) -> Option<Value> {
    let value = recompute(b, value, later, MAX_DEPTH)?;
    Some(if truth { value } else { b.not(value) })
}

fn recompute(b: &Builder, value: Value, later: &FxHashSet<Value>, depth: u32) -> Option<Value> {
    if !later.contains(&value) {
        return Some(value);
    }
    let (op, operands) = b.producer(value).filter(|(op, _)| op.effect() == Effect::Pure)?;
    let operands: Option<Values> =
        operands.into_iter().map(|operand| recompute(b, operand, later, depth.checked_sub(1)?)).collect();
    Some(b.apply(op, &operands?))
}
