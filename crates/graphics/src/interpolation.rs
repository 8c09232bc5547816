//! Undoes a guest's own perspective correction.
//!
//! Its hardware interpolates `value / w` and `1 / w`, and its code divides one by the other. A front
//! end lifts the first as the corrected value times the second, and here the two factors cancel.

use anywarp_ir::*;
use anywarp_opt::rewrite_values;

pub fn resolve_interpolation(function: &mut Function) {
    if function.stage != Stage::Pixel {
        return;
    }
    rewrite_values(function, |b, inst| {
        let (Op::FMul(mode) | Op::Fma(mode)) = inst.op else { return None };
        let [x, y] = [inst.operands[0], inst.operands[1]];
        let value = corrected(b, x, y).or_else(|| corrected(b, y, x))?;
        Some(inst.operands.get(2).map_or(value, |&addend| b.fadd(mode, value, addend)))
    });
    let runs_for_each_sample = function.modes.sample_shading;
    rewrite_values(function, |b, inst| {
        let Op::Interpolate(Interpolant { port, site }) = inst.op else { return None };
        if !matches!(port.varying, Varying::Position | Varying::PointCoord) {
            return None;
        }
        // Both are linear across the screen.
        let here = b.input(port, 0);
        let step = |value, axis: Axis| {
            b.fma(FloatMode::IEEE, b.derivative(axis, here), inst.operands[axis as usize], value)
        };
        match site {
            Site::Centre => Some(here),
            Site::Centroid => runs_for_each_sample.then_some(here),
            Site::Offset => (!runs_for_each_sample).then(|| step(step(here, Axis::X), Axis::Y)),
        }
    });
}

/// The value that `over_w` times `w` stands for.
fn corrected(b: &Builder, over_w: Value, w: Value) -> Option<Value> {
    if let Some([positive]) = b.operands_of(Op::FNeg, over_w) {
        return corrected(b, positive, w).map(|value| b.fneg(value));
    }
    if let Some([positive]) = b.operands_of(Op::FNeg, w) {
        return corrected(b, over_w, positive).map(|value| b.fneg(value));
    }
    let [value, inverse] = b.operands_of(Op::FMul(FloatMode::IEEE), over_w)?;
    let is_inverse_w = matches!(b.producer(inverse)?.0, Op::Interpolate(Interpolant { port, .. }) if port == Varying::Position.at(3));
    let cancels = b.operands_of(Op::Special(SpecialFunction::Reciprocal), w)? == [inverse];
    (is_inverse_w && cancels && matches!(b.producer(value)?.0, Op::Interpolate(_))).then_some(value)
}
