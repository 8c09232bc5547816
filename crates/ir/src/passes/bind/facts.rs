//! What is known to be true where an instruction runs.

use crate::analysis::{Cfg, Dominators};
use crate::*;

/// Deeper than the logic that compilers put between a test and a guard.
const DEPTH: u32 = 8;
/// How many dominators are asked for their branches.
const REACH: usize = 64;

/// A condition, in a form that it shares with its opposite.
#[derive(Clone, Copy, PartialEq)]
enum Question {
    Holds(Value),
    Compares(Op, Value, Value),
}

#[derive(Clone, Default)]
pub struct Facts(Vec<(Question, bool)>);

/// The question, and the answer to it that makes `value` true.
fn question(function: &Function, value: Value) -> (Question, bool) {
    let Some(&Instruction { op, ref operands, .. }) =
        function.producer(value).filter(|inst| inst.operands.len() == 2)
    else {
        return (Question::Holds(value), true);
    };
    let [x, y] = [operands[0], operands[1]];
    match op {
        Op::Eq | Op::Ne => (Question::Compares(Op::Eq, x.min(y), x.max(y)), op == Op::Eq),
        Op::ULe => (Question::Compares(Op::ULt, y, x), false),
        Op::SLe => (Question::Compares(Op::SLt, y, x), false),
        Op::Compare(comparison) if comparison.relation >= Relation::Unordered => {
            let opposite = Comparison { relation: comparison.relation.negated(), ..comparison };
            (Question::Compares(Op::Compare(opposite), x, y), false)
        }
        Op::ULt | Op::SLt | Op::Compare(_) => (Question::Compares(op, x, y), true),
        _ => (Question::Holds(value), true),
    }
}

impl Facts {
    /// Adds the branches that were taken to reach `block`. `None` if they contradict what is known.
    pub fn in_block(
        mut self,
        function: &Function,
        cfg: &Cfg,
        dominators: &Dominators,
        block: Block,
    ) -> Option<Facts> {
        let chain = std::iter::successors(Some(block), |&block| {
            (block != function.entry).then(|| dominators.parent(block))
        });
        for block in chain.take(REACH) {
            if let [from] = cfg.predecessors[block][..] {
                self = self.on_edge(function, from, block)?;
            }
        }
        Some(self)
    }

    pub fn on_edge(self, function: &Function, from: Block, to: Block) -> Option<Facts> {
        match &function.blocks[from].terminator {
            Terminator::Branch(condition, [then, otherwise]) if then.target != otherwise.target => {
                self.given(function, *condition, then.target == to)
            }
            _ => Some(self),
        }
    }

    /// `None` if `condition` is known not to be `truth`.
    pub fn given(mut self, function: &Function, condition: Value, truth: bool) -> Option<Facts> {
        (self.decide(function, condition, DEPTH) != Some(!truth)).then(|| {
            self.learn(function, condition, truth, DEPTH);
            self
        })
    }

    fn learn(&mut self, function: &Function, condition: Value, truth: bool, depth: u32) {
        let (question, answer) = question(function, condition);
        self.0.push((question, answer == truth));
        let Some(inst) = function.producer(condition).filter(|_| depth > 0) else { return };
        match (inst.op, truth) {
            (Op::Not, _) => self.learn(function, inst.operands[0], !truth, depth - 1),
            (Op::And, true) | (Op::Or, false) => {
                inst.operands.iter().for_each(|&operand| self.learn(function, operand, truth, depth - 1))
            }
            _ => {}
        }
    }

    fn decide(&self, function: &Function, condition: Value, depth: u32) -> Option<bool> {
        let (question, answer) = question(function, condition);
        if let Some((_, known)) = self.0.iter().find(|(asked, _)| *asked == question) {
            return Some(*known == answer);
        }
        let inst = function.producer(condition).filter(|_| depth > 0)?;
        let operand = |index: usize| self.decide(function, inst.operands[index], depth - 1);
        match inst.op {
            Op::Not => operand(0).map(|truth| !truth),
            Op::And | Op::Or => {
                let (decisive, both) = (Some(inst.op == Op::Or), [operand(0), operand(1)]);
                if both.contains(&decisive) { decisive } else { both[0].and(both[1]) }
            }
            Op::Eq | Op::Ne if function.as_constant(inst.operands[1]) == Some(0) => {
                self.has_own_lane(function, inst.operands[0], depth - 1).then_some(inst.op == Op::Ne)
            }
            _ => None,
        }
    }

    /// Whether a set of lanes surely holds the lane that computed it.
    fn has_own_lane(&self, function: &Function, lanes: Value, depth: u32) -> bool {
        let Some(inst) = function.producer(lanes).filter(|inst| depth > 0 && inst.guard.is_none()) else {
            return function.as_constant(lanes) == Some(function.type_of(lanes).mask());
        };
        let holds = |&operand: &Value| self.has_own_lane(function, operand, depth - 1);
        match inst.op {
            Op::Ballot => self.decide(function, inst.operands[0], depth - 1) == Some(true),
            Op::Agree => true,
            Op::And => inst.operands.iter().all(holds),
            Op::Or => inst.operands.iter().any(holds),
            _ => false,
        }
    }
}
