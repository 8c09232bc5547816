//! Rare operations, which call the interpreter's steps.

use super::Selector;
use super::form::Form;
use super::wide::{Varying, Wide};
use crate::file::Rows;
use crate::native::isa::Class;
use crate::native::machine::{Operation, Reg, Regs};
use crate::native::slow_path::new_step;
use crate::{alu, warp};
use anywarp_ir::*;

impl Selector<'_> {
    /// A vector for each word of the values.
    pub(super) fn word_vectors(&mut self, forms: &[Form]) -> Regs {
        let mut vectors = Regs::new();
        for &form in forms {
            match form {
                Form::Wide(wide) => vectors.extend(self.b.halves(wide).map(|half| self.b.vector_of(half))),
                _ => vectors.push(self.b.as_vector(form)),
            }
        }
        vectors
    }

    /// Undoes [`Selector::word_vectors`] for one value.
    pub(super) fn of_word_vectors(&mut self, vectors: &[Reg]) -> Form {
        match *vectors {
            [low, high, ..] => Form::Wide(Wide::of(Varying::Words([low, high]))),
            _ => self.b.vector_form(vectors[0]),
        }
    }

    pub(super) fn call_step(&mut self, id: Inst, operands: &[Form]) -> Result<Form> {
        let inst = &self.function.insts[id];
        let (op, t) = (inst.op, inst.op.type_parameter(&inst.operands, self.function));
        let primitive = if op == Op::Clock { warp::primitive(op) } else { alu::primitive(op, t) };
        let refusal = || Error::unsupported(format!("native code cannot run `{op}`")).at(inst.origin);
        let routine = primitive.ok_or_else(refusal)?.bind(self.plan.set, Rows::ONE);
        let steps = &mut self.b.machine.steps;
        let step = *self.steps.entry((id, 1)).or_insert_with(|| {
            steps.push(new_step(inst, Some(routine)));
            steps.len() as u32 - 1
        });
        let words = Size::of(self.function.type_of(inst.results[0])).words();
        let (classes, vectors) = (&[Class::Vector; 2][..words], self.word_vectors(operands));
        let results = match op.effect() {
            Effect::Pure => self.b.pure_results(Operation::Step(step), classes, &vectors),
            _ => self.b.effect(Operation::Step(step), classes, &vectors),
        };
        Ok(self.of_word_vectors(&results))
    }
}
