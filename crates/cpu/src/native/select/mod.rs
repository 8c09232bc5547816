//! From a predicated, structured function to machine instructions.
//!
//! A gang has one or more *parts*, each as wide as a vector. Every instruction is selected once for each part, and
//! what the parts have in common is computed once. Their instructions alternate, so that the processor overlaps
//! one part's latencies with another's work.

mod address;
mod bounds;
mod builder;
mod clusters;
mod control;
mod cross_lane;
mod dead_code;
mod float;
mod form;
mod induction;
mod integer;
mod local;
mod masks;
mod memory;
mod neighbours;
mod operations;
mod scalar;
mod steps;
mod wide;
mod wide_integer;
mod word;

pub use wide::{EVEN_WORDS, ODD_WORDS};

use super::isa::Class;
use super::machine::{Home, Item, Machine, Operation};
use super::plan::Plan;
use crate::lower::{can_be_left_to_processor, is_indifferent, terms, unflushed};
use anywarp_ir::analysis::{Region, Uniformity};
use anywarp_ir::*;
use bounds::Bounds;
use builder::Builder;
use form::{Carrier, Form};
use operations::Pure;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::Range;

type Forms = SmallVec<[Form; 4]>;

struct Selector<'a> {
    function: &'a Function,
    plan: &'a Plan,
    uniformity: Uniformity,
    /// The guards of loads, which their instructions no longer have.
    guards: SecondaryMap<Inst, Option<Value>>,
    is_term: SecondaryMap<Value, bool>,
    /// Whether something reads a word as an integer, and not only as the bits of a float.
    is_integer: SecondaryMap<Value, bool>,
    b: Builder,
    /// Those of a value's parts are side by side.
    forms: Vec<Option<Form>>,
    neighbours: neighbours::Neighbours,
    clusters: clusters::Clusters,
    /// The first of the steps of each instruction that has some.
    steps: FxHashMap<(Inst, usize), u32>,
    /// The parts of an access share a window if they have the same span.
    windows: FxHashMap<(u32, u32), u32>,
    /// The number of each of [`Machine::arguments`].
    arguments: FxHashMap<u64, u32>,
}

pub fn select(function: &mut Function, body: &Region, plan: &Plan) -> Result<Machine> {
    let blocks = body.blocks();
    let mut guards = SecondaryMap::new();
    let mut is_integer = SecondaryMap::new();
    for &id in blocks.iter().flat_map(|&block| &function.blocks[block].insts) {
        let inst = &mut function.insts[id];
        // Lanes that load from one address all get the value, whichever of them are active.
        if matches!(inst.op, Op::Load(_)) {
            guards[id] = inst.guard.take();
        }
        if !matches!(inst.op, Op::Bitcast(Type::F32) | Op::Dot(_)) {
            inst.operands.iter().for_each(|&operand| is_integer[operand] = true);
        }
    }
    let mut selector = Selector {
        function,
        plan,
        uniformity: Uniformity::new(function, body, Scope::Warp),
        guards,
        is_term: terms(function, &blocks),
        is_integer,
        b: Builder::new(plan.isa),
        forms: vec![None; function.values.len() * plan.parts],
        neighbours: neighbours::Neighbours::default(),
        clusters: clusters::Clusters::default(),
        steps: FxHashMap::default(),
        windows: FxHashMap::default(),
        arguments: FxHashMap::default(),
    };
    selector.region(body)?;
    let mut machine = selector.b.finish();
    dead_code::remove(&mut machine);
    Ok(machine)
}

impl Selector<'_> {
    fn all_parts(&self) -> Range<usize> {
        0..self.plan.parts
    }

    fn carrier(&self, value: Value) -> Carrier {
        Carrier { ty: self.function.type_of(value), is_uniform: self.uniformity.is_uniform(value) }
    }

    fn defined(&self, value: Value, part: usize) -> Option<Form> {
        self.forms[value.index() * self.plan.parts + part]
    }

    /// An unspecified value is 0, so that a kernel which stores one does so alike on each run.
    fn form(&mut self, value: Value, part: usize) -> Form {
        self.defined(value, part).unwrap_or_else(|| {
            self.b.constant_form(self.function.type_of(value), self.function.as_constant(value).unwrap_or(0))
        })
    }

    /// A uniform value is defined for all parts at once.
    fn define(&mut self, value: Value, part: usize, form: Form) {
        let own = &mut self.forms[value.index() * self.plan.parts..][..self.plan.parts];
        if self.uniformity.is_uniform(value) {
            own.fill(Some(self.b.uniform(form)));
        } else {
            own[part] = Some(form);
        }
    }

    /// Whether all parts must have run what precedes the instruction before any runs what follows it.
    fn joins_parts(&self, id: Inst) -> bool {
        let inst = &self.function.insts[id];
        let op = inst.op;
        // One load serves all parts, and needs the masks of all.
        let is_pending = |guard| self.defined(guard, self.plan.parts - 1).is_none();
        if self.guards[id].is_some_and(is_pending) && self.uniformity.is_uniform(inst.results[0]) {
            return true;
        }
        let keeps_order = self.plan.is_in_lockstep && op.has_side_effect();
        keeps_order || op.needs_warp() || matches!(op, Op::Barrier(_) | Op::Fence(_))
    }

    fn block(&mut self, block: Block) -> Result<()> {
        let function = self.function;
        let insts = &function.blocks[block].insts;
        self.neighbours = neighbours::Neighbours::new(function, insts, &self.guards);
        self.clusters = clusters::Clusters::new(function, insts, &self.guards);
        let mut rest = &insts[..];
        while !rest.is_empty() {
            let length = rest.iter().take_while(|&&id| !self.joins_parts(id)).count();
            let (apart, joining) = (&rest[..length], rest.get(length));
            rest = rest.get(length + 1..).unwrap_or_default();
            for first in self.all_parts().step_by(self.plan.interleaved) {
                let parts = first..self.plan.parts.min(first + self.plan.interleaved);
                apart.iter().try_for_each(|&id| self.instruction(id, parts.clone()))?;
            }
            joining.into_iter().try_for_each(|&id| self.instruction(id, self.all_parts()))?;
        }
        Ok(())
    }

    fn instruction(&mut self, id: Inst, parts: Range<usize>) -> Result<()> {
        let inst = &self.function.insts[id];
        match inst.op {
            // The parts have been joined, and one thread of the host runs all of a workgroup.
            Op::WarpSync(_) | Op::Fence(Scope::Warp | Scope::Workgroup) => {}
            Op::Fence(Scope::Device) => drop(self.b.effect(Operation::Fence, &[], &[])),
            Op::Barrier(_) if self.plan.gangs == 1 => {}
            Op::Barrier(_) => self.b.push([Item::Barrier]),
            op if op.needs_warp() => self.across_lanes(inst)?,
            op => {
                for part in parts {
                    if inst.results.first().is_some_and(|&result| self.defined(result, part).is_some()) {
                        continue;
                    }
                    if op.space().is_some() { self.access(id, part)? } else { self.compute(id, part)? }
                }
            }
        }
        Ok(())
    }

    fn compute(&mut self, id: Inst, part: usize) -> Result<()> {
        let inst = &self.function.insts[id];
        let form = match inst.op {
            Op::LocalIndex => {
                let first = self.b.fixed(Class::Scalar, Home::FirstThread);
                let last_gang = (self.plan.gangs - 1) * self.plan.width();
                self.b.bounded(first, Bounds::new(!u64::from(self.plan.width() - 1), last_gang.into()));
                let first_lane = part * self.b.lanes();
                Form::Word(
                    self.b.word_of_lanes((last_gang > 0).then_some(first), |lane| (first_lane + lane) as u32),
                )
            }
            Op::GroupId(axis) => {
                let number = self.b.fixed(Class::Scalar, Home::GroupId(axis as u32));
                Form::Word(self.b.word_of_scalar(number))
            }
            op if op.effect() == Effect::Pure => self.pure(id, part)?,
            _ => self.call_step(id, &[])?,
        };
        self.define(inst.results[0], part, form);
        Ok(())
    }

    fn pure(&mut self, id: Inst, part: usize) -> Result<Form> {
        let (function, inst) = (self.function, &self.function.insts[id]);
        let t = inst.op.type_parameter(&inst.operands, function);
        let mut pure = Pure { op: inst.op, t, denormals: None, is_term: self.is_term[inst.results[0]] };
        let mut operands = inst.operands.clone();
        let is_left_to_processor =
            |op| self.plan.denormals == Denormals::Flush && can_be_left_to_processor(op, t);
        if is_left_to_processor(inst.op) {
            (pure.op, pure.denormals) = (inst.op.keeping_denormals(), Some(Denormals::Flush));
            operands.iter_mut().for_each(|operand| *operand = unflushed(function, *operand));
        } else if inst.op == Op::Flush
            && function.producer(operands[0]).is_some_and(|own| is_left_to_processor(own.op))
        {
            pure.op = Op::Bitcast(t);
        } else if !is_indifferent(inst.op, t) {
            pure.denormals = Some(Denormals::Keep);
        }
        let forms: Forms = operands.iter().map(|&operand| self.form(operand, part)).collect();
        let form = match self.b.fold(pure, &forms).or_else(|| self.b.operation(pure, &forms)) {
            Some(form) => form,
            None => self.call_step(id, &forms)?,
        };
        let is_uniform = forms.iter().all(|&operand| self.b.is_uniform(operand));
        Ok(if is_uniform { self.b.uniform(form) } else { form })
    }
}
