//! Replaces the float operations that a device lacks, or gets wrong, by ones that it has.

mod division;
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
    /// Whether some operation is now built from others, which must not be fused.
    pub emulates: bool,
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
    let divides = division::expand(function, support);
    let forms: rustc_hash::FxHashSet<Form> =
        function.instructions().filter_map(|inst| form_of(function, inst)).collect();
    let asks = |wanted| {
        forms
            .iter()
            .any(|&(op, t)| t == Type::F32 && op.denormals() == Some(wanted) && !is_indifferent((op, t)))
    };
    // A device may flush the other types along with `f32`. They were probed while it kept them.
    let has_others = forms
        .iter()
        .any(|&(op, t)| [t, op.result_type(t)].iter().any(|ty| matches!(ty, Type::F16 | Type::F64)));
    let (keeps, flushes) = (asks(Denormals::Keep) || has_others, asks(Denormals::Flush));
    let request = support.request(if keeps || exact { Denormals::Keep } else { Denormals::Flush });
    let legalizer = Legalizer { support, exact, is_mixed: keeps && flushes, request, unmet: None.into() };

    let spoils_nans = |&(op, t): &Form| op.replaces_nans(t) && support.flaws((op, t)).nan_bits;
    if function.nans == Nans::AllOnes && (exact || forms.iter().any(spoils_nans)) {
        merged::settle_nans(function);
    }
    let emulates = rewrite_values(function, |b, inst| {
        let form = form_of(&b.function(), inst)?;
        legalizer.replacement(b, form, &inst.operands, true)
    });
    merged::drop_needless_flushes(function);
    FloatPlan { request, unmet: legalizer.unmet.get(), emulates: emulates || divides }
}

/// Whether an `f32` denormal can neither come out of the operation nor change its result.
fn is_indifferent(form: Form) -> bool {
    match form {
        (Op::Convert(Conversion { to: Type::F16, mode }), Type::F32) => {
            matches!(mode.rounding, Rounding::Nearest | Rounding::Zero)
        }
        (Op::Compare(Comparison { relation: Relation::Ordered | Relation::Unordered, .. }), _) => true,
        (Op::Convert(_), Type::F16) | (Op::ToInt(_) | Op::FromInt(_), _) => true,
        _ => false,
    }
}

impl Legalizer<'_> {
    /// Builds one step of an emulation from what the device has. Steps stay clear of `f32` denormals.
    fn step(&self, b: &Builder, op: Op, operands: &[Value]) -> Value {
        let form = (op, op.type_parameter(operands, &b.function()));
        self.replacement(b, form, operands, false).unwrap_or_else(|| b.apply(op, operands))
    }

    /// Without a requested mode a driver decides kernel by kernel, whatever the probe saw.
    fn treats_denormals_right(&self, form @ (op, _): Form) -> bool {
        self.request.is_some() && self.request == op.denormals() && !self.support.flaws(form).f32_denormals
    }

    /// `None` if the device's own instruction will do.
    fn replacement(
        &self,
        b: &Builder,
        form @ (op, t): Form,
        operands: &[Value],
        denormals_matter: bool,
    ) -> Option<Value> {
        let (flaws, flushes) = (self.support.flaws(form), op.denormals() == Some(Denormals::Flush));
        let flushed = || operands.iter().map(|&operand| b.flush(operand)).collect::<Values>();
        if flaws.denormal_operands {
            return Some(b.apply(op, &flushed()));
        }
        if !flaws.values {
            let involves_f32 = t == Type::F32 || op.result_type(t) == Type::F32;
            if !denormals_matter || !involves_f32 || is_indifferent(form) || self.treats_denormals_right(form)
            {
                return None;
            }
            let can_flush_by_hand = flushes && self.is_mixed && self.request == Some(Denormals::Keep);
            if !self.exact && !can_flush_by_hand {
                self.unmet.set(op.denormals());
                return None;
            }
        }
        Some(match op {
            Op::Special(_) if flushes && !flaws.values => b.flush(b.apply(op, &flushed())),
            Op::Special(function) if flushes => {
                b.flush(special::approximate(self, b, function, flushed()[0]))
            }
            Op::Special(function) => special::approximate(self, b, function, operands[0]),
            _ if flushes => self.with_result_flushed(b, (op.keeping_denormals(), t), flushed()),
            _ => self.through_f32(b, form, operands).unwrap_or_else(|| soft::emulate(b, op, operands)),
        })
    }

    /// Right whatever the device itself does with denormals.
    fn with_result_flushed(&self, b: &Builder, (op, t): Form, mut operands: Values) -> Value {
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
