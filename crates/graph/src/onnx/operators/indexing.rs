//! Operators that pick elements by their places.

use super::shapes::filled;
use crate::graph::axes as counted;
use crate::onnx::call::{Call, missing};
use crate::operation::element_count;
use crate::{Boundary, DataType, Tensor, malformed};
use anywarp_runtime::Result;

/// `count` elements along an axis, from `start` on. The step may be negative.
fn part(x: Tensor, axis: usize, start: i64, step: i64, count: i64) -> Result<Tensor> {
    x.graph.check()?;
    let mut shape = x.shape();
    let size = std::mem::replace(&mut shape[axis], count);
    if shape.contains(&0) {
        return filled(x, &shape);
    }
    let (x, start) = if step < 0 { (x.reverse(axis as i64), size - 1 - start) } else { (x, start) };
    Ok(x.slice_by(axis as i64, start..=start + (count - 1) * step.abs(), step.abs()))
}

/// The axes that a node names, or else the first `count`.
fn named_axes(call: &Call, number: usize, count: usize, rank: usize) -> Result<Vec<usize>> {
    let axes = call.list("axes", number)?.unwrap_or((0..count as i64).collect());
    if axes.len() == count { counted(&axes, rank) } else { Err(missing("axes")) }
}

pub fn slice<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let (mut x, shape) = call.with_rank(0)?;
    let starts = call.places("starts", 1)?.ok_or_else(|| missing("starts"))?;
    let ends =
        call.places("ends", 2)?.filter(|ends| ends.len() == starts.len()).ok_or_else(|| missing("ends"))?;
    let steps = call.places("steps", 4)?.unwrap_or(vec![1; starts.len()]);
    if steps.len() != starts.len() || steps.contains(&0) {
        return Err(missing("steps"));
    }
    for (number, axis) in named_axes(call, 3, starts.len(), shape.len())?.into_iter().enumerate() {
        let size = shape[axis];
        let step = steps[number].clamp(-size - 1, size + 1);
        let [start, end] =
            [starts[number], ends[number]].map(|place| if place < 0 { place + size } else { place });
        let [start, end] = match step {
            1.. => [start.clamp(0, size), end.clamp(0, size)],
            _ => [start.max(0).min(size - 1), end.clamp(-1, size - 1)],
        };
        x = part(x, axis, start, step, ((end - start + step - step.signum()) / step).max(0))?;
    }
    Ok(x)
}

pub fn split<'g>(call: &Call<'_, 'g>) -> Result<Vec<Tensor<'g>>> {
    let (x, shape) = call.with_rank(1)?;
    let (axis, count) =
        (call.axis(0, shape.len())?, call.integer("num_outputs", call.output_count() as i64)?);
    if count != call.output_count() as i64 {
        return Err(missing("num_outputs"));
    }
    let even = (shape[axis] + count - 1) / count;
    let evenly = (0..count).map(|piece| (shape[axis] - piece * even).clamp(0, even));
    let sizes = call.list("split", 1)?.filter(|sizes| !sizes.is_empty()).unwrap_or(evenly.collect());
    if sizes.len() as i64 != count
        || sizes.iter().any(|&size| size < 0)
        || sizes.iter().sum::<i64>() != shape[axis]
    {
        return Err(malformed(format!(
            "{sizes:?} does not split {} elements into {count} outputs",
            shape[axis]
        )));
    }
    let starts = sizes.iter().scan(0, |end, size| Some(std::mem::replace(end, *end + size)));
    starts.zip(&sizes).map(|(start, &size)| part(x, axis, start, 1, size)).collect()
}

/// A negative amount cuts elements off.
pub fn pad<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let ((x, shape), pads) = (call.with_rank(0)?, call.needed_list("pads", 1)?);
    let count = if call.optional(3).is_some() { pads.len() / 2 } else { shape.len() };
    if pads.len() != 2 * count {
        return Err(missing("pads"));
    }
    let mut amounts = vec![[0, 0]; shape.len()];
    for (number, axis) in named_axes(call, 3, count, shape.len())?.into_iter().enumerate() {
        amounts[axis] = [pads[number], pads[count + number]];
    }
    let added: Vec<[i64; 2]> = amounts.iter().map(|pair| pair.map(|amount| amount.max(0))).collect();
    let cut = |mut x: Tensor<'g>| {
        for (axis, (size, [before, after])) in x.shape().into_iter().zip(&amounts).enumerate() {
            x = part(x, axis, -before.min(&0), 1, (size + before.min(&0) + after.min(&0)).max(0))?;
        }
        Ok(x)
    };
    let modes = [
        ("constant", None),
        ("reflect", Some(Boundary::Reflect)),
        ("edge", Some(Boundary::Clamp)),
        ("wrap", Some(Boundary::Wrap)),
    ];
    let of_attribute = call.optional_float("value")?.map(|number| call.graph().number(DataType::F32, number));
    if let Some(boundary) = call.word("mode", &modes)? {
        return cut(x).map(|x| x.pad(added, boundary));
    }
    let padded = x.pad(&added, Boundary::Constant(0.0));
    let filling = call.optional(2).filter(|filling| !filling.shape().contains(&0)).or(of_attribute);
    let Some(filling) = filling.filter(|filling| !filling.is_constant_zero()) else { return cut(padded) };
    let is_inside = filled(call.graph().constant([true], []), &shape)?.pad(added, Boundary::Constant(0.0));
    cut(is_inside.select(padded, filling.reshape([]).cast(x.data_type())))
}

pub fn gather<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let ((x, shape), indices) = (call.with_rank(1)?, call.input(1)?);
    let axis = call.axis(0, shape.len())?;
    if indices.shape().contains(&0) {
        return filled(x, &[&shape[..axis], &indices.shape(), &shape[axis + 1..]].concat());
    }
    Ok(x.gather(indices, axis as i64))
}

/// The last axis of the indices has a place along each of some axes of the data.
pub fn gather_by_coordinates<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let ((x, shape), indices) = (call.with_rank(1)?, call.input(1)?.cast(DataType::I64));
    let (own, batch) =
        (indices.shape(), usize::try_from(call.integer("batch_dims", 0)?).unwrap_or(usize::MAX));
    let count = own.last().filter(|_| batch < own.len()).map(|&count| batch + count as usize);
    let count = count
        .filter(|&count| count <= shape.len() && own[..batch] == shape[..batch])
        .ok_or_else(|| missing("indices"))?;
    let coordinate = |axis: usize| match axis.checked_sub(batch) {
        Some(own) => indices.slice(-1, own as i64..=own as i64),
        None => indices.slice(-1, ..1).coordinates(axis as i64).cast(DataType::I64),
    };
    let (mut flat, mut is_inside) =
        (call.graph().number(DataType::I64, 0.0), call.graph().constant([true], []));
    for (axis, &size) in shape[..count].iter().enumerate() {
        let given = coordinate(axis);
        let place = given.lt(0).select(given + size as f64, given);
        is_inside = is_inside & place.ge(0) & place.lt(size as f64);
        flat = flat * size as f64 + place;
    }
    let rows = element_count(&shape[..count]);
    let flat = is_inside.select(flat, rows as f64).squeeze_axes([-1]);
    Ok(x.reshape(&[&[rows], &shape[count..]].concat()[..]).gather(flat, 0))
}

pub fn triangle<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let ((x, _), is_upper) = (call.with_rank(2)?, call.flag("upper", true)?);
    let diagonal = (x.coordinates(-1) - x.coordinates(-2)).cast(DataType::I64);
    let last =
        call.optional(1).map_or_else(|| call.graph().number(DataType::I64, 0.0), |last| last.reshape([]));
    let is_kept = if is_upper { diagonal.ge(last) } else { diagonal.le(last) };
    Ok(is_kept.select(x, call.graph().number(x.data_type(), 0.0)))
}
