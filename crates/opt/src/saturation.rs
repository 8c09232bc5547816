//! Lets a saturating matrix product wrap instead, where its sums cannot overflow.
//!
//! Quantised products start each short chain from zero. A device would otherwise clamp each element after each product.

use crate::rewrite;
use anywarp_ir::*;
use rustc_hash::FxHashMap;

pub fn drop_needless_saturation(function: &mut Function) {
    let saturates =
        |op| matches!(op, Op::MatrixMultiply(product) if product.c.element == MatrixElement::SaturatingS32);
    if !function.instructions().any(|inst| saturates(inst.op)) {
        return;
    }
    // The greatest magnitude of each result so far.
    let mut bounds = FxHashMap::<Value, u64>::default();
    rewrite(function, |b, inst| {
        let is_saturating = saturates(inst.op);
        let (Op::MatrixMultiply(product), true) = (&mut inst.op, is_saturating) else { return None };
        let [.., starts] = product.split(&inst.operands);
        let bound_of = |start: &Value| match b.as_constant(*start) {
            Some(bits) => Some(Type::I32.signed(bits).unsigned_abs()),
            None => bounds.get(start).copied(),
        };
        let start = starts.iter().try_fold(0, |most, start| Some(bound_of(start)?.max(most)))?;
        let [.., depth] = product.size();
        let bound = start + (u64::from(depth) << (product.a.element.bits() + product.b.element.bits()));
        if bound <= i32::MAX as u64 {
            product.c.element = MatrixElement::S32;
            bounds.extend(inst.results.iter().map(|&result| (result, bound)));
        }
        None
    });
}
