//! Operations that flush denormals, on a device that may keep them.

use super::{Legalizer, soft_format};
use anywarp_ir::*;

const FLUSHING_FMA: Op = Op::Fma(FloatMode { denormals: Denormals::Flush, ..FloatMode::IEEE });

pub fn flushed(b: &Builder, operands: &[Value]) -> Values {
    operands.iter().map(|&operand| b.flush(operand)).collect()
}

/// Whether a driver may work the operation out itself, as though it kept denormals: `x + 0` becomes `x`.
fn is_foldable(b: &Builder, op: Op, operands: &[Value]) -> bool {
    let magnitude = |&operand: &Value| Some(b.type_of(operand).float_value(b.as_constant(operand)?).abs());
    let has = |operands: &[Value], test: fn(f64) -> bool| operands.iter().filter_map(magnitude).any(test);
    let is_identity = match op {
        Op::FAdd(_) => has(operands, |number| number == 0.0),
        Op::FMul(_) => has(operands, |number| number == 1.0),
        Op::Fma(_) => has(&operands[..2], |number| number == 0.0 || number == 1.0),
        Op::FMin(_) | Op::FMax(_) => {
            operands[0] == operands[1] || has(operands, |number| !number.is_finite())
        }
        _ => false,
    };
    is_identity || has(operands, |number| (number as f32).is_subnormal())
}

impl Legalizer<'_> {
    /// For an `f32` operation that is right but perhaps for denormals. `None` if it is right for those too.
    pub(super) fn flushing(&self, b: &Builder, form @ (op, t): Form, operands: &[Value]) -> Option<Value> {
        if self.support.is_right(form, self.request) {
            return is_foldable(b, op, operands).then(|| b.apply(op, &flushed(b, operands)));
        }
        Some(match op {
            Op::Special(SpecialFunction::Exp2) => b.flush(b.apply(op, operands)),
            Op::Special(SpecialFunction::Reciprocal) => {
                self.flush_number(b, b.apply(op, &[self.flush_number(b, operands[0])]))
            }
            Op::Special(_) => b.apply(op, &flushed(b, operands)),
            _ => self
                .as_flushing_fma(b, op, operands)
                .unwrap_or_else(|| self.flushed_by_hand(b, (op.keeping_denormals(), t), operands)),
        })
    }

    /// A flush that need not keep the bits of a NaN. A device's own product can then do it in one step.
    fn flush_number(&self, b: &Builder, x: Value) -> Value {
        let by_product = || self.as_flushing_fma(b, Op::FMul(FloatMode::IEEE), &[x, self.hidden(b, 1.0)?]);
        by_product().unwrap_or_else(|| b.flush(x))
    }

    /// NVIDIA's driver flushes in an `Fma` even where its sums and products keep denormals.
    fn as_flushing_fma(&self, b: &Builder, op: Op, operands: &[Value]) -> Option<Value> {
        if !self.support.is_right((FLUSHING_FMA, Type::F32), self.request) {
            return None;
        }
        let operands = match (op, operands) {
            (Op::FAdd(_), &[x, y]) => [x, self.hidden(b, 1.0)?, y],
            (Op::FMul(_), &[x, y]) => [x, y, self.hidden(b, -0.0)?],
            _ => return None,
        };
        let is_foldable = is_foldable(b, FLUSHING_FMA, &operands);
        Some(b.apply(FLUSHING_FMA, &if is_foldable { flushed(b, &operands) } else { operands[..].into() }))
    }

    /// `op` keeps denormals. The result is right whatever the device itself does with them.
    pub(super) fn flushed_by_hand(&self, b: &Builder, (op, t): Form, operands: &[Value]) -> Value {
        let mut operands = flushed(b, operands);
        let (ty, result) = (op.result_type(t), self.step(b, op, &operands));
        if op.scaling_operands(t).is_empty() {
            return if ty.is_float() { b.flush(result) } else { result };
        }
        // One binade higher, a result near the least normal number is rounded to its full precision.
        for &index in op.scaling_operands(t) {
            operands[index] = self.step(b, Op::FAdd(FloatMode::IEEE), &[operands[index]; 2]);
        }
        let doubled = soft_format::Bits::of(b, self.step(b, op, &operands));
        let halved = b.or(b.xor(doubled.all, doubled.magnitude), b.shr(doubled.magnitude, 1));
        b.flush(b.select(b.ule(doubled.magnitude, 2 * ty.least_normal()), b.bitcast(ty, halved), result))
    }
}
