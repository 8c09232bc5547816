//! What is known to be true where an instruction runs.
//!
//! Compilers spell one condition in many ways: `!p && q` may arrive as `q ^ (p & q)`. So a condition is taken apart
//! down to its comparisons, and it is impossible if no answers to them make all that is known true.

use anywarp_ir::analysis::{Cfg, Dominators};
use anywarp_ir::*;

/// How many dominators are asked for their branches.
const REACH: usize = 64;
/// How many claims one call may take apart. What is not refuted by then counts as possible.
const STEPS: u32 = 1024;

/// A condition, in a form that it shares with its opposite.
#[derive(Clone, Copy, PartialEq)]
enum Question {
    Holds(Value),
    Compares(Op, Value, Value),
}

#[derive(Clone, Copy)]
enum Claim {
    Is(Value, bool),
    /// A set of lanes lacks the lane that computed it.
    LacksOwnLane(Value),
}

/// Two cases, of which at least one is true. A case is true if all its claims are.
type Choice = [[Claim; 2]; 2];

#[derive(Clone, Default)]
pub struct Facts {
    answers: Vec<(Question, bool)>,
    choices: Vec<Choice>,
}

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

impl Question {
    /// The integer and the constant that it is compared with, if that is the question.
    fn with_constant(self, function: &Function) -> Option<(Value, u64)> {
        let Question::Compares(Op::Eq | Op::ULt | Op::SLt, x, y) = self else { return None };
        let on_the_right = function.as_constant(y).map(|constant| (x, constant));
        on_the_right.or(function.as_constant(x).map(|constant| (y, constant)))
    }

    /// The answer to a question [`with_constant`](Self::with_constant), if its integer is `number`.
    fn answer_for(self, function: &Function, number: u64) -> Option<bool> {
        let Question::Compares(op, x, y) = self else { return None };
        let operands = [x, y].map(|side| function.as_constant(side).unwrap_or(number));
        eval::evaluate(op, function.type_of(x), &operands, function.nans).map(|bit| bit == 1)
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
        let mut claims = Vec::new();
        for block in chain.take(REACH) {
            if let [from] = cfg.predecessors[block][..] {
                claims.extend(taken(function, from, block));
            }
        }
        self.admit(function, &claims).then_some(self)
    }

    pub fn on_edge(mut self, function: &Function, from: Block, to: Block) -> Option<Facts> {
        self.admit(function, taken(function, from, to).as_slice()).then_some(self)
    }

    /// `None` if `condition` is known not to be `truth`.
    pub fn given(mut self, function: &Function, condition: Value, truth: bool) -> Option<Facts> {
        self.admit(function, &[Claim::Is(condition, truth)]).then_some(self)
    }

    /// Adds claims, and says whether the facts can still be true.
    fn admit(&mut self, function: &Function, claims: &[Claim]) -> bool {
        let mut search = Search { function, steps: STEPS };
        claims.is_empty() || search.add(self, claims) && search.is_possible(self.clone())
    }
}

/// What going from one block to another shows.
fn taken(function: &Function, from: Block, to: Block) -> Option<Claim> {
    match &function.blocks[from].terminator {
        Terminator::Branch(condition, [then, otherwise]) if then.target != otherwise.target => {
            Some(Claim::Is(*condition, then.target == to))
        }
        _ => None,
    }
}

/// Looks for answers that make all facts true.
struct Search<'f> {
    function: &'f Function,
    steps: u32,
}

impl Search<'_> {
    fn is_possible(&mut self, mut facts: Facts) -> bool {
        // Choices with one case left are settled first, since trying both cases of each doubles the work.
        let mut index = facts.choices.len();
        while index > 0 && self.steps > 0 {
            index -= 1;
            let cases = facts.choices[index].map(|case| {
                let mut trial = facts.clone();
                trial.choices.remove(index);
                self.add(&mut trial, &case).then_some(trial)
            });
            match cases {
                [None, None] => return false,
                [Some(only), None] | [None, Some(only)] => {
                    index = only.choices.len();
                    facts = only;
                }
                [Some(_), Some(_)] => {}
            }
        }
        let Some(choice) = facts.choices.pop().filter(|_| self.steps > 0) else { return true };
        choice.iter().any(|case| {
            let mut trial = facts.clone();
            self.add(&mut trial, case) && self.is_possible(trial)
        })
    }

    /// Says whether the claims agree with the answers so far. Choices are only noted.
    fn add(&mut self, facts: &mut Facts, claims: &[Claim]) -> bool {
        let mut pending = claims.to_vec();
        while let Some(claim) = pending.pop().filter(|_| self.steps > 0) {
            self.steps -= 1;
            let agrees = match claim {
                Claim::Is(condition, truth) => self.add_condition(facts, &mut pending, condition, truth),
                Claim::LacksOwnLane(lanes) => self.add_lanes(facts, &mut pending, lanes),
            };
            if !agrees {
                return false;
            }
        }
        true
    }

    fn add_condition(
        &self,
        facts: &mut Facts,
        pending: &mut Vec<Claim>,
        condition: Value,
        truth: bool,
    ) -> bool {
        use Claim::*;
        let function = self.function;
        if let Some(constant) = function.as_constant(condition) {
            return (constant == 1) == truth;
        }
        let (question, answer) = question(function, condition);
        let answer = answer == truth;
        if let Some(&(_, known)) = facts.answers.iter().find(|(asked, _)| *asked == question) {
            return known == answer;
        }
        facts.answers.push((question, answer));
        match function.producer(condition).map(|inst| (inst.op, &inst.operands[..])) {
            Some((Op::Not, &[x])) => pending.push(Is(x, !truth)),
            Some((op @ (Op::And | Op::Or), &[x, y])) if truth == (op == Op::And) => {
                pending.extend([Is(x, truth), Is(y, truth)])
            }
            Some((Op::And | Op::Or, &[x, y])) => {
                facts.choices.push([[Is(x, truth); 2], [Is(x, !truth), Is(y, truth)]])
            }
            Some((Op::Xor, &[x, y])) => {
                facts.choices.push([[Is(x, true), Is(y, !truth)], [Is(x, false), Is(y, truth)]])
            }
            Some((Op::Select, &[x, then, otherwise])) => {
                facts.choices.push([[Is(x, true), Is(then, truth)], [Is(x, false), Is(otherwise, truth)]])
            }
            _ => {}
        }
        let Some((integer, constant)) = question.with_constant(function) else { return true };
        if matches!(question, Question::Compares(Op::Eq, ..)) && answer && constant == 0 {
            pending.push(LacksOwnLane(integer));
        }
        self.has_solution(facts, integer)
    }

    fn add_lanes(&self, facts: &mut Facts, pending: &mut Vec<Claim>, lanes: Value) -> bool {
        use Claim::*;
        let function = self.function;
        let Some(inst) = function.producer(lanes).filter(|inst| inst.guard.is_none()) else {
            return function.as_constant(lanes) != Some(function.type_of(lanes).mask());
        };
        match (inst.op, &inst.operands[..]) {
            (Op::Ballot, &[condition]) => pending.push(Is(condition, false)),
            (Op::Agree, _) => return false,
            (Op::And, &[x, y]) => facts.choices.push([[LacksOwnLane(x); 2], [LacksOwnLane(y); 2]]),
            (Op::Or, &[x, y]) => pending.extend([LacksOwnLane(x), LacksOwnLane(y)]),
            _ => {}
        }
        true
    }

    /// Whether some number passes all of an integer's comparisons with constants. If one does, so does one that is next
    /// to a constant or at an end of the signed or unsigned range.
    fn has_solution(&self, facts: &Facts, integer: Value) -> bool {
        let function = self.function;
        let ty = function.type_of(integer);
        let mut tests = Vec::new();
        let mut edges = vec![0, ty.sign_bit()];
        for &(question, answer) in &facts.answers {
            if let Some((_, constant)) = question.with_constant(function).filter(|pair| pair.0 == integer) {
                tests.push((question, answer));
                edges.push(constant);
            }
        }
        let passes = |number: u64| {
            tests
                .iter()
                .all(|&(question, answer)| question.answer_for(function, number & ty.mask()) != Some(!answer))
        };
        edges.into_iter().flat_map(|edge| [edge.wrapping_sub(1), edge, edge.wrapping_add(1)]).any(passes)
    }
}
