//! Operators that combine elements along axes.

use super::elements::log_of_one_plus;
use super::shapes::{filled, reshaped};
use crate::graph::axes as counted;
use crate::onnx::call::{Call, missing, unsupported};
use crate::{Boundary, DataType, Reduction, Tensor};
use anywarp_runtime::Result;

pub fn range_of(axes: std::ops::Range<usize>) -> Vec<i64> {
    axes.map(|axis| axis as i64).collect()
}

/// `of_nothing` is the result for axes with no elements.
pub fn reduce<'g>(
    call: &Call<'_, 'g>,
    of_nothing: f64,
    combine: fn(Tensor<'g>, &[i64]) -> Tensor<'g>,
) -> Result<Tensor<'g>> {
    let (x, shape) = call.with_rank(0)?;
    let takes_none = call.flag("noop_with_empty_axes", false)?;
    let named = call.list("axes", 1)?.filter(|axes| !axes.is_empty());
    let axes = named.unwrap_or(range_of(0..if takes_none { 0 } else { shape.len() }));
    let (reduced, keeps) = (counted(&axes, shape.len())?, call.flag("keepdims", true)?);
    let size = |axis: usize| if reduced.contains(&axis) { keeps.then_some(1) } else { Some(shape[axis]) };
    let result: Vec<i64> = (0..shape.len()).filter_map(size).collect();
    if shape.contains(&0) {
        let [least, most] = x.data_type().range();
        let number = if x.data_type().is_float() { of_nothing } else { of_nothing.clamp(least, most) };
        return filled(call.graph().number(x.data_type(), number), &result);
    }
    reshaped(combine(x, &axes).cast(x.data_type()), &result)
}

/// That of integers drops its fraction.
pub fn mean<'g>(x: Tensor<'g>, axes: &[i64]) -> Tensor<'g> {
    if x.data_type().is_float() {
        return x.mean(axes);
    }
    let (sum, count) =
        (x.cast(DataType::I64).sum(axes), |tensor: Tensor| tensor.shape().iter().product::<i64>() as f64);
    sum / (count(x) / count(sum))
}

pub fn log_sum_exp<'g>(x: Tensor<'g>, axes: &[i64]) -> Tensor<'g> {
    let x = x.cast(DataType::F32);
    let greatest = x.max(axes);
    let shift = greatest.abs().lt(f64::INFINITY).select(greatest, 0);
    (x - shift).exp().sum(axes).log() + shift
}

pub fn log_softmax<'g>(x: Tensor<'g>, axes: &[i64]) -> Tensor<'g> {
    let shifted = x - x.max(axes);
    // One greatest element adds exactly 1. It is left out of the sum, where it would swamp the others.
    let is_greatest = shifted.eq(0);
    let others =
        is_greatest.select(0, shifted.exp()).sum(axes) + (is_greatest.cast(DataType::F32).sum(axes) - 1.0);
    shifted - log_of_one_plus(others)
}

/// Before opset 13, all axes from `axis` on count as one.
pub fn softmax_axes<'g>(call: &Call<'_, 'g>) -> Result<(Tensor<'g>, Vec<i64>)> {
    let (x, shape) = call.with_rank(1)?;
    if call.opset() < 13 {
        return Ok((x, range_of(call.axis(1, shape.len())?..shape.len())));
    }
    Ok((x, vec![call.integer("axis", -1)?]))
}

pub fn place_of<'g>(call: &Call<'_, 'g>, reduction: Reduction) -> Result<Tensor<'g>> {
    let (x, shape) = call.with_rank(1)?;
    let axis = call.axis(0, shape.len())?;
    let first = |x: Tensor<'g>| x.reduce("place", reduction, &[axis as i64]).cast(DataType::I64);
    let place = match call.flag("select_last_index", false)? {
        true => (shape[axis] - 1) as f64 - first(x.reverse(axis as i64)),
        false => first(x),
    };
    Ok(if call.flag("keepdims", true)? { place } else { place.squeeze_axes([axis as i64]) })
}

pub fn global_pool<'g>(call: &Call<'_, 'g>, reduction: Reduction) -> Result<Tensor<'g>> {
    let (x, shape) = call.with_rank(2)?;
    Ok(x.reduce("pool", reduction, &range_of(2..shape.len())))
}

pub fn lp_normalization<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let (x, axis) = (call.input(0)?, [call.integer("axis", -1)?]);
    let length = match call.integer("p", 2)? {
        1 => x.abs().sum(axis),
        2 => x.square().sum(axis).sqrt(),
        other => return unsupported(format_args!("p = {other}")),
    };
    Ok(length.eq(0).select(0, x / length))
}

/// Each step doubles the number of elements that a sum has.
pub fn cumulative_sum<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let (x, shape) = call.with_rank(1)?;
    let axis =
        counted(&[call.known_number::<i32>(1)?.ok_or_else(|| missing("axis"))?.into()], shape.len())?[0];
    let is_reversed = call.flag("reverse", false)?;
    let turned = |x: Tensor<'g>| if is_reversed { x.reverse(axis as i64) } else { x };
    let delayed = |x: Tensor<'g>, distance: i64| {
        let mut amounts = vec![[0, 0]; shape.len()];
        amounts[axis][0] = distance;
        x.pad(amounts, Boundary::Constant(0.0)).slice(axis as i64, ..shape[axis])
    };
    let start = if call.flag("exclusive", false)? { delayed(turned(x), 1) } else { turned(x) };
    let distances = (0..).map(|step| 1 << step).take_while(|&distance| distance < shape[axis]);
    Ok(turned(distances.fold(start, |sums, distance| sums + delayed(sums, distance))))
}
