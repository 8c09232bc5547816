//! Operators that make tensors, or give their elements another shape. These also take tensors with no elements.

use crate::graph::axes as counted;
use crate::infer::{MAX_ELEMENTS, broadcast};
use crate::onnx::call::{Call, missing, unsupported};
use crate::operation::element_count;
use crate::{DataType, Tensor, malformed};
use anywarp_runtime::{Error, ErrorKind, Result};

fn check_sizes(shape: &[i64]) -> Result<()> {
    if shape.iter().any(|&size| size < 0) { Err(malformed(format!("{shape:?} is no shape"))) } else { Ok(()) }
}

/// `x` stretched to a shape.
pub fn filled<'g>(x: Tensor<'g>, shape: &[i64]) -> Result<Tensor<'g>> {
    check_sizes(shape)?;
    Ok(if shape.contains(&0) { x.graph.empty(x.data_type(), shape.to_vec()) } else { x.broadcast(shape) })
}

/// One size may be -1.
pub fn reshaped<'g>(x: Tensor<'g>, shape: &[i64]) -> Result<Tensor<'g>> {
    match [&x.shape()[..], shape].map(|shape| shape.contains(&0)) {
        [false, _] => Ok(x.reshape(shape)),
        [true, false] if !shape.contains(&-1) => Err(malformed(format!("no elements do not fill {shape:?}"))),
        [true, true] if shape.contains(&-1) => Err(malformed(format!("any size fills {shape:?}"))),
        [true, _] => filled(x, &Vec::from_iter(shape.iter().map(|&size| if size == -1 { 0 } else { size }))),
    }
}

fn list<'g>(call: &Call<'_, 'g>, numbers: &[i64]) -> Tensor<'g> {
    match numbers.len() {
        0 => call.graph().empty(DataType::I64, vec![0]),
        length => call.graph().constant(numbers, [length as i64]),
    }
}

pub fn constant<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let graph = call.graph();
    let forms = [
        call.value()?,
        call.optional_float("value_float")?.map(|number| graph.number(DataType::F32, number)),
        call.floats("value_floats")?.map(|numbers| graph.constant(&numbers, [numbers.len() as i64])),
        call.any_integer("value_int")?.map(|number| graph.constant([number], [])),
        call.places("value_ints", usize::MAX)?.map(|numbers| list(call, &numbers)),
    ];
    forms
        .into_iter()
        .flatten()
        .next()
        .map_or_else(|| unsupported("a sparse constant, or one of strings,"), Ok)
}

pub fn constant_of_shape<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let number =
        call.value()?.map_or_else(|| call.graph().number(DataType::F32, 0.0), |value| value.reshape([]));
    filled(number, &call.needed_list("input", 0)?)
}

pub fn range<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    call.ignore(&["stash_type"]);
    let (start, step, ty) = (call.input(0)?, call.input(2)?, call.input(0)?.data_type());
    let number = |input: usize| {
        let number = match ty.is_float() {
            true => call.known_number::<f32>(input)?.map(f64::from),
            false => call.known_number::<i64>(input)?.map(|number| number as f64),
        };
        number.ok_or_else(|| missing("limit"))
    };
    let count = ((number(1)? - number(0)?) / number(2)?).ceil();
    if count.is_nan() || count > MAX_ELEMENTS as f64 {
        return Err(Error::new(ErrorKind::Limit, format!("it would have {count} elements")));
    }
    let places = filled(start.reshape([]), &[count.max(0.0) as i64])?;
    Ok(if count > 0.0 { places + places.coordinates(0).cast(ty) * step.reshape([]) } else { places })
}

pub fn shape<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let shape = call.input(0)?.shape();
    let rank = shape.len() as i64;
    let place = |name: &str, default: i64| {
        let place = call.any_integer(name)?.unwrap_or(default);
        Result::Ok(if place < 0 { place + rank } else { place }.clamp(0, rank) as usize)
    };
    Ok(list(call, shape.get(place("start", 0)?..place("end", rank)?).unwrap_or_default()))
}

pub fn size<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    Ok(call.graph().constant([element_count(&call.input(0)?.shape())], []))
}

pub fn reshape<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let ((x, own), mut sizes) = (call.with_rank(0)?, call.needed_list("shape", 1)?);
    if !call.flag("allowzero", false)? {
        sizes.iter_mut().zip(own).filter(|(size, _)| **size == 0).for_each(|(size, own)| *size = own);
    }
    reshaped(x, &sizes)
}

pub fn flatten<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let (x, shape) = call.with_rank(0)?;
    let axis =
        if call.integer("axis", 1)? == shape.len() as i64 { shape.len() } else { call.axis(1, shape.len())? };
    reshaped(x, &[element_count(&shape[..axis]), element_count(&shape[axis..])])
}

pub fn squeeze<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let x = call.input(0)?;
    Ok(call
        .list("axes", 1)?
        .filter(|axes| !axes.is_empty())
        .map_or_else(|| x.squeeze(), |axes| x.squeeze_axes(axes)))
}

pub fn unsqueeze<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let ((x, mut shape), axes) = (call.with_rank(0)?, call.needed_list("axes", 1)?);
    let mut axes = counted(&axes, shape.len() + axes.len())?;
    axes.sort();
    axes.into_iter().for_each(|axis| shape.insert(axis, 1));
    reshaped(x, &shape)
}

pub fn transpose<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let (x, shape) = call.with_rank(0)?;
    Ok(x.permute(call.integers("perm")?.unwrap_or((0..shape.len() as i64).rev().collect())))
}

pub fn expand<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let ((x, shape), sizes) = (call.with_rank(0)?, call.needed_list("shape", 1)?);
    check_sizes(&sizes)?;
    filled(x, &broadcast([&shape[..], &sizes])?)
}

pub fn tile<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let ((x, shape), repeats) = (call.with_rank(0)?, call.needed_list("repeats", 1)?);
    if repeats.len() != shape.len() {
        return Err(missing("repeats"));
    }
    let result: Vec<i64> = shape.iter().zip(&repeats).map(|(size, count)| size * count).collect();
    if result.iter().any(|&size| size <= 0) {
        return filled(x, &result);
    }
    Ok(x.pad(
        Vec::from_iter(result.iter().zip(&shape).map(|(whole, size)| [0, whole - size])),
        crate::Boundary::Wrap,
    ))
}

pub fn concat<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let (axis, mut pieces) = (call.integer("axis", 0)?, call.all_inputs()?);
    pieces.retain(|piece| !piece.shape().contains(&0));
    if pieces.is_empty() {
        let (x, mut shape) = call.with_rank(1)?;
        let axis = call.axis(0, shape.len())?;
        shape[axis] = call.all_inputs()?.iter().filter_map(|piece| piece.shape().get(axis).copied()).sum();
        return filled(x, &shape);
    }
    Ok(call.graph().concat(pieces, axis))
}

/// Whether the blocks count faster than the channels.
fn has_blocks_last(call: &Call) -> Result<bool> {
    call.word("mode", &[("DCR", false), ("CRD", true)])
}

fn image<'g>(call: &Call<'_, 'g>) -> Result<(Tensor<'g>, [i64; 4], i64)> {
    let (x, shape) = call.with_rank(4)?;
    Ok((x, shape.try_into().map_err(|_| malformed("it needs four axes"))?, call.count("blocksize")?))
}

pub fn depth_to_space<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let (x, [batch, depth, height, width], block) = image(call)?;
    let (pixels, channels) = (x.to_nhwc(), depth / (block * block));
    let blocks = match has_blocks_last(call)? {
        false => pixels.reshape([batch, height, width, block, block, channels]).permute([0, 1, 3, 2, 4, 5]),
        true => pixels.reshape([batch, height, width, channels, block, block]).permute([0, 1, 4, 2, 5, 3]),
    };
    Ok(blocks.reshape([batch, height * block, width * block, channels]).to_nchw())
}

pub fn space_to_depth<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let (x, [batch, channels, height, width], block) = image(call)?;
    let blocks = x.to_nhwc().reshape([batch, height / block, block, width / block, block, channels]);
    let order = if has_blocks_last(call)? { [0, 1, 3, 5, 2, 4] } else { [0, 1, 3, 2, 4, 5] };
    Ok(blocks.permute(order).reshape([batch, height / block, width / block, -1]).to_nchw())
}
