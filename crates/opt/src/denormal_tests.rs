//! Drops the scaling of denormals around a root or a logarithm, where the operand is a sum of squares and a constant.
//!
//! ```text
//! %x = fadd (fmul %d, %d), 0.5
//! %y = fmul %x, (select (compare.lt %x, 1.2e-38), 16777216.0, 1.0)        %y becomes %x
//! ```

use crate::rewrite_values;
use anywarp_ir::*;

/// How many operations [`least`] looks through.
const MAX_DEPTH: u32 = 6;

/// Follows `recover_functions`, whose patterns have these tests in them.
pub fn drop_denormal_tests(function: &mut Function) {
    let has_any_nans = function.nans == Nans::Unspecified;
    rewrite_values(function, |b, inst| match (inst.op, &inst.operands[..]) {
        (Op::Compare(Comparison { relation: Relation::Gt, .. }), &[limit, x])
        | (Op::Compare(Comparison { relation: Relation::Lt, .. }), &[x, limit]) => {
            let limit = as_bound(b, limit)?;
            (least(b, x, MAX_DEPTH)? >= limit).then(|| b.boolean(false))
        }
        (Op::Select, &[condition, _, otherwise]) => (b.as_constant(condition)? == 0).then_some(otherwise),
        (Op::FMul(FloatMode::IEEE), &[x, y]) if has_any_nans => {
            let is_one = |factor| b.as_constant(factor) == Some(b.type_of(factor).float_bits(1.0));
            [(x, y), (y, x)].into_iter().find_map(|(kept, factor)| is_one(factor).then_some(kept))
        }
        _ => None,
    });
}

/// The bits of a constant that is +0 or a positive normal number. Such bits are in the order of their numbers.
fn as_bound(b: &Builder, value: Value) -> Option<u64> {
    let ty = b.type_of(value);
    b.as_constant(value).filter(|bits| *bits == 0 || (ty.least_normal()..ty.infinity()).contains(bits))
}

/// A bound that `value` is never less than. `None` if it may be negative.
fn least(b: &Builder, value: Value, depth: u32) -> Option<u64> {
    let Some((op, operands)) = b.producer(value) else { return as_bound(b, value) };
    let of = |operand| least(b, operand, depth.checked_sub(1)?);
    match (op, &operands[..]) {
        (Op::FAbs, _) => Some(0),
        (Op::FMul(_), &[x, y]) if x == y => Some(0),
        (Op::Fma(_), &[x, y, z]) if x == y => of(z),
        (Op::FAdd(_), &[x, y]) => Some(of(x)?.max(of(y)?)),
        _ => None,
    }
}
