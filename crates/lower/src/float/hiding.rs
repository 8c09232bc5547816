//! Hides constants from a driver's optimiser, where it would change a result with them.
//!
//! With `zero` a word that the driver does not know to be 0, a value `%x` is hidden as `%x | zero`.
//!
//! - NVIDIA's driver and lavapipe round the product of two constants in an `fma`.
//! - Both work an operation out as though it kept denormals, so that a flushing `x * 1` becomes `x`.
//! - Both turn a choice by a flushing comparison into a minimum or a maximum, which flushes the number chosen.
//! - NVIDIA's takes a choice between -0 and 1 for one between 0 and 1.
//! - Lavapipe ignores the sign of a constant zero in a maximum or a product.
//! - Lavapipe runs with denormals flushed, but compiles as though they were kept. So it swaps a comparison with 0 for a
//!   test of bits, and back.

use super::congruence::f32_merges;
use super::foldable::{Analysis, unsigned};
use super::{Legalizer, OpaqueZero};
use anywarp_ir::analysis::Cfg;
use anywarp_ir::*;
use anywarp_opt::rewrite_values;
use rustc_hash::FxHashSet;

/// Whether the operation is left to the device to flush.
fn flushes(op: Op) -> bool {
    op != op.keeping_denormals()
}

/// Offers each use by a terminator to `edit`, with a builder that stands before it.
pub fn edit_arguments(function: &mut Function, edit: impl Fn(&Builder, &mut Value)) {
    for block in Cfg::reachable(function) {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        let b = Builder::new(function, block);
        terminator.uses_mut().for_each(|argument| edit(&b, argument));
        b.terminate(terminator);
    }
}

impl OpaqueZero {
    pub(super) fn build(self, b: &Builder) -> Value {
        if let OpaqueZero::Parameter(index) = self {
            return b.parameter(index);
        }
        let stage = b.function().stage;
        let seed = match stage {
            Stage::Compute => b.group_id(Axis::X),
            Stage::Vertex => b.input(Varying::VertexIndex.at(0), 0),
            Stage::Pixel => b.bits_of(b.input(Varying::Position.at(0), 0)),
            Stage::Hull | Stage::Domain | Stage::Geometry => b.input(Varying::PrimitiveId.at(0), 0),
        };
        // The square of an odd number is 1 modulo 8. The product leaves a driver no bit that it knows to be clear.
        let square = b.mul(seed, seed);
        let never = b.and(b.and(b.shr(square, 2), seed), 1);
        b.mul(never, seed)
    }
}

struct Risks<'a> {
    function: &'a Function,
    analysis: Analysis<'a>,
    /// Whether a comparison that should keep `f32` denormals would not.
    comparisons_flush: bool,
    /// The floats that a select or a branch chooses, without their signs.
    chosen: FxHashSet<Value>,
}

impl Risks<'_> {
    fn is_foldable(&self, value: Value) -> bool {
        self.analysis.seen_from(None, value).is_foldable
    }

    fn must_hide(&self, inst: &Instruction, index: usize) -> bool {
        let operand = inst.operands[index];
        let ty = self.function.type_of(operand);
        let constant = self.function.as_constant(operand);
        let is_zero = || constant.is_some_and(|bits| bits & !ty.sign_bit() == 0);
        // `flushing` has dealt with the constants that it can see.
        let may_become_constant = constant.is_none() && self.is_foldable(operand);
        match inst.op {
            Op::Fma(_) if index == 0 && self.is_foldable(operand) && self.is_foldable(inst.operands[1]) => {
                true
            }
            Op::FMin(_) | Op::FMax(_) => may_become_constant || is_zero(),
            Op::Compare(_) if flushes(inst.op) => {
                // Comparing a number with its negative is comparing it with 0.
                let [left, right] = [0, 1].map(|side| unsigned(self.function, inst.operands[side]));
                let is_with_itself = left == right && operand != left;
                may_become_constant
                    || is_zero()
                    || is_with_itself
                    || self.chosen.contains(&[left, right][index])
            }
            Op::And => {
                self.comparisons_flush && ty == Type::I32 && constant == Some(Type::F32.sign_bit() - 1)
            }
            Op::FAdd(_) | Op::FMul(_) | Op::Fma(_) if is_zero() => true,
            op => flushes(op) && may_become_constant,
        }
    }
}

impl Legalizer<'_> {
    /// The operands to hide, each by its instruction's result and its index.
    fn risky_operands(&self, function: &Function) -> Result<FxHashSet<(Value, usize)>> {
        let equality = Op::Compare(Comparison { relation: Relation::Eq, denormals: Denormals::Keep });
        let comparisons_flush = !self.support.is_right((equality, Type::F32), self.request);
        let chosen = f32_merges(function).into_iter().map(|[_, source]| unsigned(function, source)).collect();
        let risks = Risks { function, analysis: Analysis::new(function)?, comparisons_flush, chosen };
        let mut risky = FxHashSet::default();
        for inst in function.instructions() {
            let indices = (0..inst.operands.len()).filter(|&index| risks.must_hide(inst, index));
            risky.extend(indices.map(|index| (inst.results[0], index)));
        }
        Ok(risky)
    }

    pub(super) fn hide_constants(&self, function: &mut Function) -> Result<()> {
        if self.zero.is_none() {
            return Ok(());
        }
        // First, so that a sum that starts at 0 is hidden once, and not on each trip.
        self.hide_chosen(function);
        let risky = self.risky_operands(function)?;
        rewrite_values(function, |b, inst| {
            let &result = inst.results.first()?;
            for (index, operand) in inst.operands.iter_mut().enumerate() {
                if risky.contains(&(result, index)) {
                    *operand = self.hidden_value(b, *operand)?;
                }
            }
            None
        });
        Ok(())
    }

    /// Hides each `f32` constant that a select or a branch chooses.
    fn hide_chosen(&self, function: &mut Function) {
        let hide = |b: &Builder, value: &mut Value| {
            if b.type_of(*value) == Type::F32 && b.as_constant(*value).is_some() {
                *value = self.hidden_value(b, *value).unwrap_or(*value);
            }
        };
        rewrite_values(function, |b, inst| {
            if inst.op == Op::Select {
                inst.operands.iter_mut().for_each(|arm| hide(b, arm));
            }
            None
        });
        edit_arguments(function, hide);
    }

    /// An `f32` with the bits of `number`. `None` without a zero to hide it with.
    pub(super) fn hidden(&self, b: &Builder, number: f64) -> Option<Value> {
        self.hidden_value(b, b.float(Type::F32, number))
    }

    pub(super) fn hidden_value(&self, b: &Builder, value: Value) -> Option<Value> {
        let ty = b.type_of(value);
        let zero = self.zero?.build(b);
        let zero = if ty == Type::F64 { b.zero_extend(zero) } else { zero };
        Some(b.bitcast(ty, b.or(zero, b.bits_of(value))))
    }
}
