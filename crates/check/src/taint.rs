//! Follows values that come from unwritten memory, with code that runs beside the kernel's own.
//!
//! Correct kernels often load what nothing has written, such as the padding of a tile, and then discard it. So each value gets a
//! *taint*: a condition that holds in the lanes where it depends on such a load.
//!
//! ```text
//! %x = load.shared.b32 %address               %x is tainted where %t = answer.0 holds
//! %y = fmul %x, %x                            %y too, at no cost
//! %z = select %inside, %y, 0                  %z is tainted where %inside and %t hold
//! ```
//!
//! Where a rule could only be too wide, it is too narrow instead. A lost taint leaves a note, and never a false alarm.

use crate::flow::Flow;
use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;

/// A taint with more conditions than this gets a value of its own.
const MAX_TERMS: usize = 4;

pub(crate) struct Taints {
    /// A value is tainted where any of these holds. They are in order.
    terms: SecondaryMap<Value, Values>,
    /// The indices of the parameters that have one more for their taint.
    params: SecondaryMap<Block, Vec<usize>>,
}

fn is_nonzero(b: &Builder, value: Value) -> Value {
    if b.type_of(value) == Type::Bool { value } else { b.ne(value, 0) }
}

impl Taints {
    pub fn new(function: &mut Function, flow: &Flow) -> Self {
        let mut taints = Taints { terms: SecondaryMap::new(), params: SecondaryMap::new() };
        for block in Cfg::reachable(function) {
            for (index, param) in function.blocks[block].params.clone().into_iter().enumerate() {
                if flow.follows_load(param) {
                    taints.terms[param].push(function.add_param(block, Type::Bool));
                    taints.params[block].push(index);
                }
            }
        }
        taints
    }

    pub fn is_clean(&self, value: Value) -> bool {
        self.terms[value].is_empty()
    }

    pub fn of(&self, b: &Builder, value: Value) -> Value {
        self.of_any(b, &[value])
    }

    pub fn of_any(&self, b: &Builder, values: &[Value]) -> Value {
        self.union(values).into_iter().fold(b.boolean(false), |any, term| b.or(any, term))
    }

    pub fn of_all(&self, b: &Builder, values: &[Value]) -> Value {
        values.iter().fold(b.boolean(true), |all, &value| b.and(all, self.of(b, value)))
    }

    pub fn set(&mut self, b: &Builder, value: Value, taint: Value) {
        self.terms[value] =
            if b.as_constant(taint) == Some(0) { Values::new() } else { Values::from_slice(&[taint]) };
    }

    fn union(&self, values: &[Value]) -> Values {
        let mut all: Values = values.iter().flat_map(|&value| &self.terms[value]).copied().collect();
        all.sort_unstable();
        all.dedup();
        all
    }

    fn covers(&self, value: Value, other: Value) -> bool {
        self.terms[other].iter().all(|term| self.terms[value].contains(term))
    }

    /// Gives a taint to the results of an instruction that accesses no memory.
    pub fn follow(&mut self, b: &Builder, inst: &Instruction) {
        let terms = self.union(&inst.operands);
        let (Some(&result), false) = (inst.results.first(), terms.is_empty()) else { return };
        if let Op::MatrixMultiply(product) = inst.op {
            return self.follow_product(b, product, inst);
        }
        match self.narrowed(b, inst) {
            Some(taint) => self.set(b, result, taint),
            None if terms.len() > MAX_TERMS => self.set(b, result, self.of_any(b, &inst.operands)),
            None => self.terms[result] = terms,
        }
    }

    /// `None` if the result is tainted wherever an operand is.
    fn narrowed(&self, b: &Builder, inst: &Instruction) -> Option<Value> {
        let is_constant = |value| b.as_constant(value).is_some();
        Some(match (inst.op, &inst.operands[..]) {
            (Op::Select, &[condition, then, otherwise]) => {
                let are_alike = self.terms[then] == self.terms[otherwise];
                if are_alike || self.covers(condition, then) && self.covers(condition, otherwise) {
                    return None;
                }
                b.or(self.of(b, condition), b.select(condition, self.of(b, then), self.of(b, otherwise)))
            }
            (Op::Shuffle, &[value, lane]) => {
                let tainted = b.ballot(self.of(b, value));
                let width = b.function().warp_width;
                let own = b.shr(tainted, b.and(lane, width - 1));
                b.ne(b.and(own, 1), 0)
            }
            (Op::Reduce(_), &[value, members]) => b.ne(b.and(b.ballot(self.of(b, value)), members), 0),
            (op, _) if op.effect() != Effect::Pure => b.boolean(false),
            (_, &[x, y]) if is_constant(x) || is_constant(y) || self.terms[x] == self.terms[y] => {
                return None;
            }
            (Op::And | Op::Mul | Op::Dot(_), &[x, y]) => {
                self.unless_absorbed(b, [x, y], |value| is_nonzero(b, value))
            }
            (Op::Or, &[x, y]) if b.type_of(x) == Type::Bool => {
                self.unless_absorbed(b, [x, y], |value| b.not(value))
            }
            // Two fields are packed into a word, and either may be taken out again.
            (Op::Or | Op::Xor | Op::Add, &[x, y]) if b.known(x).possible & b.known(y).possible == 0 => {
                self.of_all(b, &[x, y])
            }
            _ => return None,
        })
    }

    /// For an operation whose result one clean operand can decide alone, unless it `lets_through` the other.
    fn unless_absorbed(
        &self,
        b: &Builder,
        [x, y]: [Value; 2],
        lets_through: impl Fn(Value) -> Value,
    ) -> Value {
        let from = |own: Value, other: Value| match self.is_clean(own) {
            true => b.boolean(false),
            false => b.and(self.of(b, own), b.or(self.of(b, other), lets_through(other))),
        };
        b.or(from(x, y), from(y, x))
    }

    /// Only a factor that is tainted throughout is sure to reach each result.
    fn follow_product(&mut self, b: &Builder, product: MatrixProduct, inst: &Instruction) {
        let [left, right, starts] = product.split(&inst.operands);
        let throughout = |words| b.eq(b.ballot(b.not(self.of_all(b, words))), 0);
        let from_factors = b.or(throughout(left), throughout(right));
        for (&result, &start) in inst.results.iter().zip(starts) {
            self.set(b, result, b.or(from_factors, self.of(b, start)));
        }
    }

    /// Adds the taints of an edge's arguments to them.
    pub fn pass(&self, b: &Builder, edge: &mut Edge) {
        for &index in &self.params[edge.target] {
            edge.args.push(self.of(b, edge.args[index]));
        }
    }
}
