//! Loop parameters that grow by a uniform step on each trip.
//!
//! Only the scalar term of such a value goes around the loop. The lanes keep their distances, so an index that
//! starts as a run of neighbours stays one.

use super::Selector;
use super::bounds::Bounds;
use super::form::{Form, width_of};
use super::wide::Wide;
use super::word::Word;
use crate::native::isa::Class;
use crate::native::machine::{Arithmetic, Phi, Reg, Width};
use anywarp_ir::*;
use smallvec::SmallVec;

/// The most additions that one trip may make.
const MAX_STEPS: usize = 8;
/// The most trips that are played through to find a counter's bounds.
const MAX_TRIPS: usize = 256;
/// The most operations between a counter and its loop's condition.
const MAX_DEPTH: u32 = 3;

pub struct Induction {
    param: Value,
    width: Width,
    steps: SmallVec<[(Arithmetic, Value); 2]>,
    /// What each part starts with.
    firsts: Vec<Form>,
    /// The scalar terms on the first trip. Parts that have the same one share a counter.
    starts: Vec<Reg>,
    counters: Vec<Reg>,
    /// All the values that it takes, where the loop's condition shows them.
    counted: Option<Bounds>,
}

fn scalar_term(form: Form) -> Option<Reg> {
    match form {
        Form::Word(word) => word.scalar,
        Form::Wide(wide) => wide.scalar,
        Form::Truth(_) => None,
    }
}

/// The number that `value` is when `param` is `number`, if it depends on nothing else.
fn play(function: &Function, value: Value, (param, number): (Value, u64), depth: u32) -> Option<u64> {
    if value == param || function.is_literal(value) {
        return if value == param { Some(number) } else { function.as_constant(value) };
    }
    let inst = function.producer(value).filter(|inst| depth > 0 && inst.op.effect() == Effect::Pure)?;
    let t = inst.op.type_parameter(&inst.operands, function);
    if t.is_float() || inst.operands.is_empty() {
        return None;
    }
    let operands = inst.operands.iter().map(|&operand| play(function, operand, (param, number), depth - 1));
    eval::evaluate(inst.op, t, &operands.collect::<Option<SmallVec<[u64; 3]>>>()?, function.nans)
}

fn count(
    function: &Function,
    param: Value,
    [first, next]: [Value; 2],
    exit: (Value, bool),
) -> Option<Bounds> {
    let (condition, stays_if) = exit;
    let mut number = function.as_constant(first)?;
    let mut bounds = Bounds::exactly(number);
    for _ in 0..MAX_TRIPS {
        if (play(function, condition, (param, number), MAX_DEPTH)? != 0) != stays_if {
            return Some(bounds);
        }
        number = play(function, next, (param, number), MAX_DEPTH)?;
        bounds = bounds.either(Bounds::exactly(number));
    }
    None
}

impl Selector<'_> {
    /// `exit` is the loop's condition, and the value of it that goes around again.
    pub(super) fn find_induction(
        &mut self,
        param: Value,
        values @ [first, next]: [Value; 2],
        exit: (Value, bool),
    ) -> Option<Induction> {
        let (function, mut steps, mut sum) = (self.function, SmallVec::new(), next);
        while sum != param {
            let inst = function.producer(sum).filter(|inst| matches!(inst.op, Op::Add | Op::Sub))?;
            let [mut rest, mut step] = [inst.operands[0], inst.operands[1]];
            if inst.op == Op::Add && (step == param || !self.uniformity.is_uniform(step)) {
                std::mem::swap(&mut rest, &mut step);
            }
            if !self.uniformity.is_uniform(step) || steps.len() == MAX_STEPS {
                return None;
            }
            steps.push((Arithmetic::of(inst.op)?, step));
            sum = rest;
        }
        let carrier = self.carrier(param);
        if steps.is_empty() {
            return None;
        }
        let mut firsts: Vec<Form> = self.distinct_parts(param).map(|part| self.form(first, part)).collect();
        let mut starts = Vec::new();
        if carrier.is_uniform {
            starts.extend(self.b.load_carrier(carrier, firsts[0]));
            firsts[0] = self.b.constant_form(carrier.ty, 0);
        } else {
            starts
                .extend(firsts.iter().map(|&form| scalar_term(form).unwrap_or_else(|| self.b.immediate(0))));
        }
        let counted = if carrier.is_uniform { count(function, param, values, exit) } else { None };
        Some(Induction {
            param,
            width: width_of(carrier.ty),
            steps,
            firsts,
            starts,
            counters: Vec::new(),
            counted,
        })
    }

    /// The low bits that are clear in a step, which may not have been selected yet.
    fn step_zeros(&mut self, step: Value, width: Width) -> u32 {
        if self.function.as_constant(step).is_none() && self.defined(step, 0).is_none() {
            return 0;
        }
        let scalar = self.step_scalar(step, width);
        self.b.bounds(scalar, width).zeros()
    }

    fn step_scalar(&mut self, step: Value, width: Width) -> Reg {
        let form = self.form(step, 0);
        let carrier = super::Carrier { ty: width.pick(Type::I32, Type::I64), is_uniform: true };
        self.b.load_carrier(carrier, form)[0]
    }

    /// Defines the parameter, at the top of the loop.
    pub(super) fn start_induction(&mut self, induction: &mut Induction) {
        let width = induction.width;
        let zeros = induction.steps.iter().map(|&(_, step)| self.step_zeros(step, width)).min().unwrap_or(0);
        for (part, &start) in induction.starts.iter().enumerate() {
            let shared = induction.starts[..part].iter().position(|&other| other == start);
            let counter =
                shared.map_or_else(|| self.b.new_reg(Class::Scalar), |other| induction.counters[other]);
            let aligned = Bounds::aligned(zeros.min(self.b.bounds(start, width).zeros()), width);
            let scalar = Some(self.b.bounded(counter, induction.counted.unwrap_or(aligned)));
            induction.counters.push(counter);
            let form = match induction.firsts[part] {
                Form::Wide(wide) => Form::Wide(Wide { scalar, ..wide }),
                form => Form::Word(Word { scalar, ..self.b.word(form) }),
            };
            self.define(induction.param, part, form);
        }
    }

    /// The phis of the counters, at the bottom of the loop.
    pub(super) fn step_induction(&mut self, induction: &Induction) -> Vec<Phi> {
        let mut phis: Vec<Phi> = Vec::new();
        for (&result, &start) in induction.counters.iter().zip(&induction.starts) {
            if phis.iter().any(|phi| phi.result == result) {
                continue;
            }
            let next = induction.steps.iter().fold(result, |sum, &(arithmetic, step)| {
                let step = self.step_scalar(step, induction.width);
                self.b.scalar(arithmetic, induction.width, sum, step)
            });
            phis.push(Phi { result, sources: [start, next] });
        }
        phis
    }
}
