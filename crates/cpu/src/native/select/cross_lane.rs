//! Operations across the lanes of a gang, which is then one warp. Predication has masked their operands.

use super::builder::{Builder, Vector};
use super::form::{Form, width_of};
use super::operations::Pure;
use super::word::Word;
use super::{Forms, Selector};
use crate::file::Words;
use crate::native::isa::CHUNK_LANES;
use crate::native::machine::{Arithmetic, Reg, Width};
use anywarp_ir::*;
use iced_x86::Mnemonic::*;

impl Builder {
    /// Each lane takes the word of lane `source(lane)`.
    pub fn permute(&mut self, x: Reg, source: impl Fn(usize) -> usize) -> Reg {
        let lanes = self.lanes();
        let in_first_chunk = |lane: usize| source(lane % CHUNK_LANES) % CHUNK_LANES;
        let stays_in_chunks =
            (0..lanes).all(|lane| source(lane) == lane - lane % CHUNK_LANES + in_first_chunk(lane));
        if (0..lanes).all(|lane| source(lane) == lane) {
            x
        } else if stays_in_chunks {
            self.vector_with(
                Vpshufd,
                &[x],
                (0..CHUNK_LANES).rfold(0, |all, lane| all << 2 | source(lane) as u8),
            )
        } else {
            let sources = self.constant(|lane| source(lane) as u32);
            self.vector(Vpermd, &[sources, x])
        }
    }

    /// Looks each lane's constant index up in the vectors, as one table.
    fn pick_constant(&mut self, table: &[Reg], indices: Words) -> Reg {
        let (lanes, mut result) = (self.lanes(), None);
        for (part, &vector) in table.iter().enumerate() {
            let is_here = |lane: usize| indices[lane] as usize / lanes == part;
            let bits = (0..lanes).rfold(0, |bits, lane| bits << 1 | u32::from(is_here(lane)));
            if bits != 0 {
                let picked = self.permute(vector, |lane| indices[lane] as usize % lanes);
                let truth = self.constant_truth(bits);
                result = Some(result.map_or(picked, |earlier| self.blend(truth, picked, earlier)));
            }
        }
        result.unwrap_or(table[0])
    }

    /// Looks each lane's index up in the vectors, modulo their number of lanes.
    fn pick(&mut self, table: &[Reg], indices: Reg) -> Reg {
        if let &[only] = table {
            return self.vector(Vpermd, &[indices, only]);
        }
        let (lower, upper) = table.split_at(table.len() / 2);
        let [from_lower, from_upper] = [lower, upper].map(|half| self.pick(half, indices));
        let bit = self.vector_by(Vpand, indices, (lower.len() * self.lanes()) as u32);
        let zero = self.repeated(0);
        let is_lower = self.compare(Vector::new(Vpcmpeqd), bit, zero);
        self.blend(is_lower, from_lower, from_upper)
    }

    fn combine(&mut self, reduction: Reduction, x: Form, y: Form) -> Form {
        let pure = Pure { op: reduction.op(), t: Type::I32, denormals: None, is_term: false };
        self.operation(pure, &[x, y]).expect("each reduction is a vector instruction")
    }
}

impl Selector<'_> {
    pub(super) fn across_lanes(&mut self, inst: &Instruction) -> Result<()> {
        let result = inst.results[0];
        let operand: Forms = self.all_parts().map(|part| self.form(inst.operands[0], part)).collect();
        let form = match inst.op {
            Op::AnyLane => self.any_lane(&operand),
            Op::Ballot => self.ballot(&operand, width_of(self.function.type_of(result))),
            Op::Reduce(reduction) => self.reduce(reduction, &operand),
            Op::Shuffle => {
                for part in self.distinct_parts(result) {
                    let source = self.form(inst.operands[1], part);
                    let form = self.shuffle(&operand, source);
                    self.define(result, part, form);
                }
                return Ok(());
            }
            op => return Err(Error::unsupported(format!("native code cannot run `{op}`")).at(inst.origin)),
        };
        self.all_parts().for_each(|part| self.define(result, part, form));
        Ok(())
    }

    fn any_lane(&mut self, parts: &[Form]) -> Form {
        let none = self.b.immediate(0);
        let merged = parts.iter().fold(none, |merged, &part| {
            let truth = self.b.truth(part);
            if truth == merged { merged } else { self.b.logic(Arithmetic::Or, merged, truth) }
        });
        Form::Truth(self.b.any_lane(merged))
    }

    fn ballot(&mut self, parts: &[Form], width: Width) -> Form {
        let mut all = self.b.immediate(0);
        for (part, &form) in parts.iter().enumerate() {
            let truth = self.b.truth(form);
            let bits = self.b.lane_bits(truth);
            let placed = self.b.scalar_by(Arithmetic::Shl, width, bits, (part * self.b.lanes()) as u64);
            all = self.b.scalar(Arithmetic::Or, width, all, placed);
        }
        match width {
            Width::Word => Form::Word(self.b.word_of_scalar(all)),
            Width::Wide => Form::Wide(self.b.wide_of_scalar(all)),
        }
    }

    /// Folds the parts into one, and that in a butterfly.
    fn reduce(&mut self, reduction: Reduction, parts: &[Form]) -> Form {
        let mut total =
            parts[1..].iter().fold(parts[0], |total, &part| self.b.combine(reduction, total, part));
        for bit in 0..self.b.lanes().ilog2() {
            let vector = self.b.as_vector(total);
            let swapped = self.b.permute(vector, |lane| lane ^ 1 << bit);
            let swapped = self.b.vector_form(swapped);
            total = self.b.combine(reduction, total, swapped);
        }
        self.b.uniform(total)
    }

    fn shuffle(&mut self, parts: &[Form], source: Form) -> Form {
        let source = self.b.word(source);
        let source: Word = self.b.arithmetic_by(Arithmetic::And, source, self.plan.width() - 1);
        let table: Vec<Reg> = parts.iter().map(|&part| self.b.as_vector(part)).collect();
        let picked = match self.b.constant_lanes(Form::Word(source)) {
            Some(indices) => self.b.pick_constant(&table, indices),
            None => {
                let indices = self.b.vector_of(source);
                self.b.pick(&table, indices)
            }
        };
        let form = self.b.vector_form(picked);
        if source.is_uniform() { self.b.uniform(form) } else { form }
    }
}
