//! Branches and loops. After predication all lanes of a gang take the same way.

use super::Selector;
use super::form::Form;
use crate::native::isa::Class;
use crate::native::machine::*;
use anywarp_ir::analysis::{Node, Region};
use anywarp_ir::*;
use rustc_hash::FxHashMap;

impl<'a> Selector<'a> {
    pub(super) fn region(&mut self, region: &Region) -> Result<()> {
        self.block(region.first)?;
        for (before, node, after) in region.constructs() {
            match node {
                Node::If(arms) => self.branch(before, arms, after)?,
                Node::Loop { head, tail } => self.repeat(before, head, tail, after)?,
            }
            self.block(after)?;
        }
        Ok(())
    }

    fn passed(&self, from: Block, to: Block) -> &'a [Value] {
        let edges = self.function.blocks[from].terminator.edges();
        edges.iter().find(|edge| edge.target == to).map_or(&[], |edge| &edge.args)
    }

    /// The condition that `block` branches on, and its value for a branch to `target`.
    pub(super) fn condition(&self, block: Block, target: Block) -> Result<(Value, bool)> {
        match &self.function.blocks[block].terminator {
            &Terminator::Branch(condition, ref edges) if self.uniformity.is_uniform(condition) => {
                Ok((condition, edges[0].target == target))
            }
            _ => Err(Error::bug("a branch is divergent after predication")),
        }
    }

    /// A test that holds if `block` branches to `target`.
    fn test(&mut self, block: Block, target: Block) -> Result<(Test, Regs)> {
        let (condition, wanted) = self.condition(block, target)?;
        let form = self.form(condition, 0);
        let truth = self.b.truth(form);
        let (test, operands) = self.b.test_of(truth);
        Ok((if wanted { test } else { test.negated() }, operands))
    }

    /// The parts that have registers of their own for a value.
    pub(super) fn distinct_parts(&self, value: Value) -> std::ops::Range<usize> {
        if self.uniformity.is_uniform(value) { 0..1 } else { self.all_parts() }
    }

    /// The registers that pass `argument` to `param`, part by part.
    fn pass(&mut self, argument: Value, param: Value) -> Vec<Reg> {
        let carrier = self.carrier(param);
        let is_unspecified = self.function.definition(argument) == Definition::Unspecified;
        let mut regs = Vec::new();
        for part in self.distinct_parts(param) {
            let classes = carrier.classes(&self.b);
            if is_unspecified && carrier.ty != Type::Bool && classes[0] == Class::Vector {
                regs.extend(classes.iter().map(|&class| self.b.fixed(class, Home::Undefined)));
            } else {
                let form = self.form(argument, part);
                regs.extend(self.b.load_carrier(carrier, form));
            }
        }
        regs
    }

    /// Defines `param` by registers like those of [`Selector::pass`].
    fn receive(&mut self, param: Value, regs: &mut impl Iterator<Item = Reg>) {
        let carrier = self.carrier(param);
        for part in self.distinct_parts(param) {
            let own: Regs = regs.take(carrier.classes(&self.b).len()).collect();
            let form = self.b.unload_carrier(carrier, &own);
            self.define(param, part, form);
        }
    }

    fn pass_all(&mut self, pairs: impl IntoIterator<Item = (Value, Value)>) -> Vec<Reg> {
        pairs.into_iter().flat_map(|(argument, param)| self.pass(argument, param)).collect()
    }

    fn reg_like(&mut self, reg: Reg) -> Reg {
        self.b.new_reg(self.b.machine.class(reg))
    }

    fn branch(&mut self, before: Block, arms: &[Region; 2], after: Block) -> Result<()> {
        let (test, operands) = self.test(before, arms[0].first)?;
        let params = &self.function.blocks[after].params;
        let mut select_arm = |arm: &Region| -> Result<_> {
            self.b.open(false);
            self.region(arm)?;
            let arguments = self.passed(arm.last(), after);
            let sources = self.pass_all(arguments.iter().copied().zip(params.iter().copied()));
            Ok((self.b.close(), sources))
        };
        let ((then, from_then), (otherwise, from_otherwise)) = (select_arm(&arms[0])?, select_arm(&arms[1])?);
        let mut phis = Vec::new();
        for sources in from_then.into_iter().zip(from_otherwise).map(<[Reg; 2]>::from) {
            let [first, second] = sources.map(|source| self.b.bounds(source, Width::Wide));
            let result = self.reg_like(sources[0]);
            phis.push(Phi { result: self.b.bounded(result, first.either(second)), sources });
        }
        let results: Vec<Reg> = phis.iter().map(|phi| phi.result).collect();
        self.b.push([Item::If(test, operands)].into_iter().chain(then).chain([Item::Else]));
        self.b.push(otherwise.into_iter().chain([Item::EndIf(phis)]));
        let results = &mut results.into_iter();
        params.iter().for_each(|&param| self.receive(param, results));
        Ok(())
    }

    fn repeat(&mut self, before: Block, head: &Region, tail: &Region, after: Block) -> Result<()> {
        let params = &self.function.blocks[head.first].params;
        let (firsts, nexts) = (self.passed(before, head.first), self.passed(tail.last(), head.first));
        let exit = self.condition(head.last(), tail.first)?;
        let (mut inductions, mut carried) = (Vec::new(), Vec::new());
        for ((&param, &first), &next) in params.iter().zip(firsts).zip(nexts) {
            match self.find_induction(param, [first, next], exit) {
                Some(induction) => inductions.push(induction),
                None => carried.push((param, first, next)),
            }
        }
        let mut entering = self.pass_all(carried.iter().map(|&(param, first, _)| (first, param)));

        self.b.open(true);
        let mut results: Vec<Reg> = entering.iter().map(|&source| self.reg_like(source)).collect();
        let unclaimed = &mut results.iter().copied();
        carried.iter().for_each(|&(param, ..)| self.receive(param, unclaimed));
        inductions.iter_mut().for_each(|induction| self.start_induction(induction));
        self.region(head)?;
        let leaving = self.leave(head.last(), after);
        let (test, operands) = self.test(head.last(), tail.first)?;
        self.b.push([Item::BreakUnless(test, operands)]);
        self.region(tail)?;
        let mut returning = self.pass_all(carried.iter().map(|&(param, _, next)| (next, param)));
        for Phi { result, sources } in inductions.iter().flat_map(|induction| self.step_induction(induction))
        {
            results.push(result);
            entering.push(sources[0]);
            returning.push(sources[1]);
        }
        let body = self.b.close();

        let sources = entering.into_iter().zip(returning).map(<[Reg; 2]>::from);
        let phis =
            results.into_iter().zip(sources).map(|(result, sources)| Phi { result, sources }).collect();
        self.b.push([Item::Loop(phis)].into_iter().chain(body).chain([Item::EndLoop]));
        self.arrive(leaving);
        Ok(())
    }

    /// What leaves the loop for each parameter and part. A uniform float leaves as the vector that it is in.
    fn leave(&mut self, from: Block, after: Block) -> Vec<(Value, usize, Form)> {
        let mut leaving = Vec::new();
        for (&argument, &param) in self.passed(from, after).iter().zip(&self.function.blocks[after].params) {
            for part in self.distinct_parts(param) {
                let form = match self.form(argument, part) {
                    form @ Form::Word(_) if self.carrier(param).ty.is_float() => {
                        let vector = self.b.as_vector(form);
                        self.b.vector_form(vector)
                    }
                    form => form,
                };
                leaving.push((param, part, form));
            }
        }
        leaving
    }

    /// A value that is spilled after a loop gets a name of its own, or else it would be stored on each trip.
    fn arrive(&mut self, leaving: Vec<(Value, usize, Form)>) {
        let mut copies = FxHashMap::default();
        for (param, part, form) in leaving {
            let b = &mut self.b;
            let renamed = form.map(&mut |reg| match b.is_from_closed_scope(reg) {
                true => *copies.entry(reg).or_insert_with(|| b.copy(reg)),
                false => reg,
            });
            self.define(param, part, renamed);
        }
    }
}
