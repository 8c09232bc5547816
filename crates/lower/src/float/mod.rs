//! Replaces the float operations that a device lacks, or gets wrong, by ones that it has.
//!
//! A kernel can make one request of a device for `f32` denormals, while each operation has a mode of its own. The pass
//! makes the request that leaves the least to emulate. `magnitudes` finds the operations that no denormal can reach;
//! `flushing`, `keeping` and `fusion` mend the others.

mod congruence;
mod division;
mod flushing;
mod foldable;
mod fusion;
mod half;
mod hiding;
mod keeping;
mod magnitudes;
mod merged;
mod routines;
mod scaling;
mod soft;
mod soft_fma;
mod soft_format;
mod special;

pub use routines::Routine;

use crate::{Exactness, FloatSupport};
use anywarp_ir::*;
use anywarp_opt::rewrite_values;
use rustc_hash::FxHashSet;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, Default)]
pub struct FloatOptions {
    pub exactness: Exactness,
    /// What hides constants and shared products from a driver. `None` where there is no driver to hide them from.
    pub zero: Option<OpaqueZero>,
    /// Whether emulations may become functions. The device must then have no `mul_add`, whose rules hold for a whole shader.
    pub allows_routines: bool,
}

/// A word that is always 0, though a driver cannot tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OpaqueZero {
    /// The [`Op::Parameter`] with this index.
    Parameter(u32),
    /// One that the shader computes from a built-in input, so that it asks nothing of the host.
    Computed,
}

impl From<Exactness> for FloatOptions {
    fn from(exactness: Exactness) -> Self {
        FloatOptions { exactness, zero: None, allows_routines: false }
    }
}

/// What [`legalize_floats`] decided.
#[derive(Clone, Debug)]
pub struct FloatPlan {
    /// What to ask the device to do with `f32` denormals.
    pub request: Denormals,
    /// Whether some operation is now built from others, which must not be fused.
    pub emulates: bool,
    /// What the function now calls.
    pub routines: PrimaryMap<FunctionId, Arc<Routine>>,
}

struct Legalizer<'a> {
    support: &'a FloatSupport,
    request: Denormals,
    zero: Option<OpaqueZero>,
}

fn form_of(function: &Function, inst: &Instruction) -> Option<Form> {
    let is_float = inst.op.denormals().is_some() || matches!(inst.op, Op::FromInt(_) | Op::ToInt(_));
    is_float.then(|| (inst.op, inst.op.type_parameter(&inst.operands, function)))
}

pub fn legalize_floats(
    function: &mut Function,
    support: &FloatSupport,
    options: FloatOptions,
) -> Result<FloatPlan> {
    scaling::expand(function);
    if options.zero.is_some() && options.exactness != Exactness::Exact {
        scaling::choose_after_scaling(function);
    }
    let moderate = division::ModerateSteps::default();
    let divides = division::expand(function, support, &moderate);
    let mut exposed = magnitudes::exposed_to_denormals(function);
    exposed.retain(|&result| !moderate.contains(result));
    let forms: FxHashSet<Form> = function.instructions().filter_map(|inst| form_of(function, inst)).collect();
    let request = choose_request(function, support, &forms, &exposed);
    if options.exactness == Exactness::FastDenormals {
        exposed.clear();
    }
    let legalizer = Legalizer { support, request, zero: options.zero };

    let spoils_nans = |&form @ (op, t): &Form| {
        // To keep denormals by hand, a minimum chooses one of its operands, even if both are NaNs.
        let is_choice = matches!(op, Op::FMin(Denormals::Keep) | Op::FMax(Denormals::Keep))
            && support.quirks(form).spoils_denormals(request);
        op.replaces_nans(t) && (support.quirks(form).nan_bits || is_choice)
    };
    if function.nans == Nans::AllOnes
        && (options.exactness == Exactness::Exact || forms.iter().any(spoils_nans))
    {
        merged::settle_nans(function);
    }
    let operations = function.instructions().filter(|inst| form_of(function, inst).is_some()).count();
    let mut routines = routines::Routines::default();
    let emulates = rewrite_values(function, |b, inst| {
        let form = form_of(&b.function(), inst)?;
        let is_exposed = exposed.contains(&inst.results[0]);
        if options.allows_routines && routines::is_worth_a_call(inst.op, operations) {
            routines.call(&legalizer, b, form, is_exposed, &inst.operands)
        } else {
            legalizer.mend(b, form, is_exposed, &inst.operands)
        }
    });
    routines.failure.map_or(Ok(()), Err)?;
    legalizer.secure(function)?;
    Ok(FloatPlan { request, emulates: emulates || divides, routines: routines.called })
}

/// `exposed` has the results of the operations that may meet an `f32` denormal.
fn choose_request(
    function: &Function,
    support: &FloatSupport,
    forms: &FxHashSet<Form>,
    exposed: &FxHashSet<Value>,
) -> Denormals {
    if let Some(request) = support.fixed_request {
        return request;
    }
    // A device may flush the other types along with `f32`. They were probed while it was asked to keep denormals.
    let is_other = |ty| matches!(ty, Type::F16 | Type::F64);
    let has_others = forms.iter().any(|&(op, t)| is_other(t) || is_other(op.result_type(t)));
    if has_others || function.instructions().any(|inst| matches!(inst.op, Op::MatrixMultiply(_))) {
        return Denormals::Keep;
    }
    // Keeping by hand takes about three times as many instructions as flushing.
    let cost = |&request: &Denormals| -> u32 {
        let sensitive =
            function.instructions().filter(|inst| inst.results.iter().any(|result| exposed.contains(result)));
        let forms = sensitive.filter_map(|inst| form_of(function, inst));
        let contracts = support.is_right((Op::MulAdd, Type::F32), request);
        let spoiled = forms
            .filter(|&form| support.quirks(form).spoils_denormals(request))
            .filter(|&(op, _)| !(contracts && op == Op::Fma(FloatMode::IEEE)));
        spoiled.map(|(op, _)| if op.denormals() == Some(Denormals::Keep) { 3 } else { 1 }).sum()
    };
    [Denormals::Keep, Denormals::Flush].into_iter().min_by_key(cost).unwrap_or(Denormals::Keep)
}

impl Legalizer<'_> {
    /// The steps that follow the mending of a function's operations.
    fn secure(&self, function: &mut Function) -> Result<()> {
        merged::drop_needless_flushes(function);
        self.hide_constants(function)?;
        self.secure_fusion(function)
    }

    /// `None` if the device's own instruction will do. `is_exposed` says whether an `f32` denormal can reach it.
    fn mend(&self, b: &Builder, form @ (op, _): Form, is_exposed: bool, operands: &[Value]) -> Option<Value> {
        let quirks = self.support.quirks(form);
        if quirks.values || quirks.denormal_operands || !is_exposed {
            return self.replacement(b, form, operands);
        }
        match op {
            _ if op.denormals() == Some(Denormals::Flush) => self.flushing(b, form, operands),
            _ if !quirks.spoils_denormals(self.request) => None,
            Op::Fma(_) if self.can_contract() => Some(b.apply(Op::MulAdd, operands)),
            _ => Some(self.keeping(b, form, operands)),
        }
    }

    /// Builds one step of an emulation from what the device has. Steps stay clear of `f32` denormals.
    fn step(&self, b: &Builder, op: Op, operands: &[Value]) -> Value {
        let form = (op, op.type_parameter(operands, &b.function()));
        self.replacement(b, form, operands).unwrap_or_else(|| b.apply(op, operands))
    }

    /// `None` if the device's own instruction will do, but perhaps for `f32` denormals. A replacement is right for
    /// those too.
    fn replacement(&self, b: &Builder, form @ (op, t): Form, operands: &[Value]) -> Option<Value> {
        let quirks = self.support.quirks(form);
        let flushes = op.denormals() == Some(Denormals::Flush);
        if quirks.denormal_operands {
            return Some(b.apply(op, &flushing::flushed(b, operands)));
        }
        if !quirks.values {
            return None;
        }
        Some(match op {
            Op::Special(function) if flushes => {
                b.flush(special::approximate(self, b, function, b.flush(operands[0])))
            }
            Op::Special(function) => special::approximate(self, b, function, operands[0]),
            _ if flushes => self.flushed_by_hand(b, (op.keeping_denormals(), t), operands),
            _ => self.through_f32(b, form, operands).unwrap_or_else(|| soft::emulate(b, op, operands)),
        })
    }
}
