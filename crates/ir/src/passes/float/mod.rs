//! Replaces the float operations that a device lacks, or gets wrong, by ones that it has.

mod merged;
mod soft;
mod soft_fma;
mod soft_format;
mod special;

use super::rewrite::rewrite_values;
use crate::*;

/// What [`legalize_floats`] decided about `f32` denormals.
#[derive(Clone, Copy, Debug, Default)]
pub struct FloatPlan {
    /// The mode to ask the device for.
    pub request: Option<Denormals>,
    /// What the guest asks of some operation that will follow the device instead.
    pub unmet: Option<Denormals>,
}

struct Legalizer<'a> {
    support: &'a FloatSupport,
    exact: bool,
    /// Whether the kernel both keeps and flushes, which no single mode of a device can serve.
    is_mixed: bool,
    request: Option<Denormals>,
    unmet: std::cell::Cell<Option<Denormals>>,
}

fn form_of(function: &Function, inst: &Instruction) -> Option<Form> {
    let is_float = inst.op.denormals().is_some() || matches!(inst.op, Op::FromInt(_) | Op::ToInt(_));
    is_float.then(|| (inst.op, inst.op.type_parameter(&inst.operands, function)))
}

/// Without `exact`, an operation follows a device that cannot treat `f32` denormals as it asks.
pub fn legalize_floats(function: &mut Function, support: &FloatSupport, exact: bool) -> FloatPlan {
    let forms: rustc_hash::FxHashSet<Form> =
        function.instructions().filter_map(|inst| form_of(function, inst)).collect();
    let asks = |wanted| {
        forms
            .iter()
            .any(|&(op, t)| t == Type::F32 && op.denormals() == Some(wanted) && !is_indifferent((op, t)))
    };
    let (keeps, flushes) = (asks(Denormals::Keep), asks(Denormals::Flush));
    let request = support.request(if keeps || exact { Denormals::Keep } else { Denormals::Flush });
    let legalizer = Legalizer { support, exact, is_mixed: keeps && flushes, request, unmet: None.into() };

    let spoils_nans = |&(op, t): &Form| op.is_float_arithmetic() && support.flaws((op, t)).nan_bits;
    if function.nans == Nans::AllOnes && (exact || forms.iter().any(spoils_nans)) {
        merged::settle_nans(function);
    }
    rewrite_values(function, |b, inst| {
        let form = form_of(&b.function(), inst)?;
        legalizer.replacement(b, form, &inst.operands, true)
    });
    merged::drop_needless_flushes(function);
    FloatPlan { request, unmet: legalizer.unmet.get() }
}

/// Whether an `f32` denormal can neither come out of the operation nor change its result.
fn is_indifferent(form: Form) -> bool {
    match form {
        (Op::Convert(Conversion { to: Type::F16, mode }), Type::F32) => {
            matches!(mode.rounding, Rounding::Nearest | Rounding::Zero)
        }
        (Op::Convert(_), Type::F16) | (Op::ToInt(_) | Op::FromInt(_), _) => true,
        _ => false,
    }
}

impl Legalizer<'_> {
    /// Builds `op` from what the device has.
    fn build(&self, b: &Builder, op: Op, operands: &[Value], denormals_matter: bool) -> Value {
        let form = (op, op.type_parameter(operands, &b.function()));
        self.replacement(b, form, operands, denormals_matter).unwrap_or_else(|| b.apply(op, operands))
    }

    /// For the steps of an emulation, which stay clear of `f32` denormals.
    fn step(&self, b: &Builder, op: Op, operands: &[Value]) -> Value {
        self.build(b, op, operands, false)
    }

    fn treats_denormals_right(&self, form @ (op, _): Form) -> bool {
        let has_mode = op.denormals().is_none_or(|wanted| self.support.request(wanted) == self.request);
        has_mode && !self.support.flaws(form).f32_denormals
    }

    /// `None` if the device's own instruction will do.
    fn replacement(
        &self,
        b: &Builder,
        form @ (op, t): Form,
        operands: &[Value],
        denormals_matter: bool,
    ) -> Option<Value> {
        let mut keeping = op;
        keeping.denormals_mut().into_iter().for_each(|denormals| *denormals = Denormals::Keep);
        let flushes = op.denormals() == Some(Denormals::Flush);
        let involves_f32 = t == Type::F32 || matches!(op, Op::Convert(Conversion { to: Type::F32, .. }));
        let is_native = !self.support.flaws(form).values;
        if is_native {
            if !denormals_matter || !involves_f32 || is_indifferent(form) || self.treats_denormals_right(form)
            {
                return None;
            }
            let can_flush_by_hand =
                flushes && self.is_mixed && self.treats_denormals_right((Op::FMul(FloatMode::IEEE), t));
            if !self.exact && !can_flush_by_hand {
                self.unmet.set(op.denormals());
                return None;
            }
        }
        if flushes {
            let operands: Values = operands.iter().map(|&operand| b.flush(operand)).collect();
            let result = match op {
                Op::Special(_) if is_native => b.apply(op, &operands),
                Op::Special(function) => special::approximate(self, b, function, operands[0]),
                _ => self.build(b, keeping, &operands, self.exact),
            };
            return Some(if b.type_of(result).is_float() { b.flush(result) } else { result });
        }
        Some(match op {
            Op::Special(function) => special::approximate(self, b, function, operands[0]),
            _ => self.through_f32(b, form, operands).unwrap_or_else(|| soft::emulate(b, op, operands)),
        })
    }

    /// An `f16` operation computed in `f32`, where that gives the same result.
    fn through_f32(&self, b: &Builder, (op, t): Form, operands: &[Value]) -> Option<Value> {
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
        let is_directed = matches!(op, Op::FAdd(mode) | Op::FMul(mode) | Op::Fma(mode) if mode.rounding != Rounding::Nearest);
        if t != Type::F16 || is_directed || matches!(op, Op::Convert(Conversion { to: Type::F32, .. })) {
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
