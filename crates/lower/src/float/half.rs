//! `f16` arithmetic for a device that has only `f32`.

use super::{Legalizer, soft_format};
use anywarp_ir::*;

impl Legalizer<'_> {
    /// An `f16` operation computed in `f32`, where that gives the same result.
    pub(super) fn through_f32(&self, b: &Builder, (op, t): Form, operands: &[Value]) -> Option<Value> {
        let resize = |to, rounding, value| {
            self.step(
                b,
                Op::Convert(Conversion { to, mode: FloatMode { rounding, ..FloatMode::IEEE } }),
                &[value],
            )
        };
        if let Op::FromInt(conversion @ IntConversion { to: Type::F16, .. }) = op {
            // An integer that `f32` has to round is beyond the range of `f16` either way.
            let wide = self.step(
                b,
                Op::FromInt(IntConversion { to: Type::F32, rounding: Rounding::Nearest, ..conversion }),
                operands,
            );
            return Some(resize(Type::F16, conversion.rounding, wide));
        }
        if t == Type::F16 && op.result_type(t) == Type::F32 {
            return Some(self.widened(b, operands[0]));
        }
        let is_directed = matches!(op, Op::FAdd(mode) | Op::FMul(mode) | Op::Fma(mode) if mode.rounding != Rounding::Nearest);
        if t != Type::F16 || is_directed || matches!(op, Op::Convert(_)) {
            return None;
        }
        let wide: Values =
            operands.iter().map(|&operand| resize(Type::F32, Rounding::Nearest, operand)).collect();
        let result = match op {
            Op::Fma(_) => {
                self.sum_rounded_to_odd(b, self.step(b, Op::FMul(FloatMode::IEEE), &wide[..2]), wide[2])
            }
            // With more than twice the precision, rounding a sum or a product twice is harmless.
            _ => self.step(b, op, &wide),
        };
        Some(if b.type_of(result) == Type::F32 {
            resize(Type::F16, Rounding::Nearest, result)
        } else {
            result
        })
    }

    /// An `f16` as an `f32`. All `f16` arithmetic on a device without it starts here, so this is
    /// much shorter than the general conversion.
    fn widened(&self, b: &Builder, half: Value) -> Value {
        let (narrow, wide, x) = (Type::F16, Type::F32, soft_format::Bits::of(b, half));
        let moved = b.shl(x.magnitude, wide.fraction_bits() - narrow.fraction_bits());
        let rebiased = b.add(moved, (wide.exponent_bias() - narrow.exponent_bias()) << wide.fraction_bits());
        let normal = b.select(b.ult(x.magnitude, narrow.infinity()), rebiased, b.or(moved, wide.infinity()));
        let count = self.step(
            b,
            Op::FromInt(IntConversion { to: wide, sign: Signedness::Signed, rounding: Rounding::Nearest }),
            &[x.magnitude],
        );
        let denormal =
            self.step(b, Op::FMul(FloatMode::IEEE), &[count, b.float(wide, narrow.float_value(1))]);
        let magnitude = b.select(b.ult(x.magnitude, narrow.least_normal()), b.bits_of(denormal), normal);
        b.bitcast(wide, b.or(magnitude, b.shl(b.xor(x.all, x.magnitude), wide.bits() - narrow.bits())))
    }

    /// `x + y` with an odd last bit if it is inexact, so that a second rounding sees which side it fell on.
    fn sum_rounded_to_odd(&self, b: &Builder, x: Value, y: Value) -> Value {
        let add = |x, y| self.step(b, Op::FAdd(FloatMode::IEEE), &[x, y]);
        let sub = |x, y| add(x, b.fneg(y));
        // Knuth's two-sum. The error is NaN if the sum is not finite.
        let sum = add(x, y);
        let y_part = sub(sum, x);
        let error = add(sub(x, sub(sum, y_part)), sub(y, y_part));
        let is_inexact = b.relation(Relation::Ne, error, 0.0);
        let bits = b.bits_of(sum);
        let truncated = b.add(bits, b.sar(b.xor(bits, b.bits_of(error)), 31));
        b.bitcast(Type::F32, b.select(is_inexact, b.or(truncated, 1), bits))
    }
}
