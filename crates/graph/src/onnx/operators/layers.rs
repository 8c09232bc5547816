//! Matrix products and normalisations.

use super::reductions::range_of;
use super::shapes::filled;
use crate::onnx::call::{Call, unsupported};
use crate::{Boundary, DataType, Tensor};
use anywarp_runtime::Result;

/// A list for each channel, which broadcasts along the second of `rank` axes.
pub fn by_channel(list: Tensor, rank: usize) -> Tensor {
    let own = list.shape().len();
    list.unsqueeze(range_of(own..own.max(rank - 1)))
}

/// As NumPy's, where a list is one row or one column.
fn product<'g>(x: Tensor<'g>, y: Tensor<'g>) -> Tensor<'g> {
    match [x, y].map(|factor| factor.shape().len() == 1) {
        [_, true] => product(x, y.unsqueeze([1])).squeeze_axes([-1]),
        [true, false] => product(x.unsqueeze([0]), y).squeeze_axes([-2]),
        [false, false] => x.matmul(y).unrounded(),
    }
}

pub fn matmul<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    Ok(product(call.input(0)?, call.input(1)?))
}

pub fn gemm<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let factor = |number: usize, name: &str| {
        let factor = call.input(number)?;
        Result::Ok(if call.flag(name, false)? && factor.shape().len() > 1 {
            factor.swap_axes(-1, -2)
        } else {
            factor
        })
    };
    let scaled = product(factor(0, "transA")?, factor(1, "transB")?) * call.float("alpha", 1.0)?;
    let beta = call.float("beta", 1.0)?;
    Ok(call.optional(2).filter(|_| beta != 0.0).map_or(scaled, |term| scaled + term * beta))
}

pub fn batch_normalization<'g>(call: &Call<'_, 'g>) -> Result<Vec<Tensor<'g>>> {
    let (x, shape) = call.with_rank(2)?;
    let (epsilon, momentum) = (call.float("epsilon", 1e-5)?, call.float("momentum", 0.9)?);
    // Without it, the shapes of the other inputs say the same.
    call.ignore(&["spatial"]);
    let [scale, bias, mean, variance] = [call.input(1)?, call.input(2)?, call.input(3)?, call.input(4)?];
    let normalized = |mean: Tensor<'g>, variance: Tensor<'g>| {
        let factor = scale / (variance + epsilon).sqrt();
        (x - by_channel(mean, shape.len())) * by_channel(factor, shape.len()) + by_channel(bias, shape.len())
    };
    if !call.flag("training_mode", false)? {
        return Ok(vec![normalized(mean, variance)]);
    }
    let axes = [vec![0], range_of(2..shape.len())].concat();
    let [own_mean, own_variance] =
        [x.mean(&axes), x.variance(&axes)].map(|statistic| statistic.reshape([-1]));
    let running = |old: Tensor<'g>, own: Tensor<'g>| old * momentum + own * (1.0 - momentum);
    Ok(vec![normalized(own_mean, own_variance), running(mean, own_mean), running(variance, own_variance)])
}

pub fn instance_normalization<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let (x, shape) = call.with_rank(2)?;
    let normalized = x.normalize(range_of(2..shape.len()), call.float("epsilon", 1e-5)?);
    Ok(normalized * by_channel(call.input(1)?, shape.len()) + by_channel(call.input(2)?, shape.len()))
}

/// Before opset 21, the scale and the bias have an element for each group.
pub fn group_normalization<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let ((x, shape), groups) = (call.with_rank(2)?, call.count("num_groups")?);
    call.ignore(&["stash_type"]);
    let of_channels = |list: Tensor<'g>| match call.opset() {
        ..21 => {
            by_channel(list.unsqueeze([1]).broadcast([groups, shape[1] / groups]).reshape([-1]), shape.len())
        }
        _ => by_channel(list, shape.len()),
    };
    let epsilon = call.float("epsilon", 1e-5)?;
    let normalized = super::windows::with_channels_last(x, |x| x.normalize_groups(groups, epsilon));
    Ok(normalized * of_channels(call.input(1)?) + of_channels(call.input(2)?))
}

pub fn layer_normalization<'g>(call: &Call<'_, 'g>) -> Result<Vec<Tensor<'g>>> {
    let (x, shape) = call.with_rank(1)?;
    call.ignore(&["stash_type"]);
    let (mean, variance) = x.mean_and_variance(range_of(call.axis(-1, shape.len())?..shape.len()));
    let factor = 1.0 / (variance + call.float("epsilon", 1e-5)?).sqrt();
    let scaled = (x - mean) * factor * call.input(1)?;
    let result = call.optional(2).map_or(scaled, |bias| scaled + bias);
    // The statistics are `f32` whatever the input is, and would get the type of the result.
    Ok(if call.declared_type(0)? == DataType::F32 { vec![result, mean, factor] } else { vec![result] })
}

pub fn local_response_normalization<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let ((x, shape), size) = (call.with_rank(2)?, call.count("size")?);
    let (mut taps, mut amounts) = (vec![1; shape.len()], vec![[0, 0]; shape.len()]);
    (taps[1], amounts[1]) = (size, [(size - 1) / 2, size / 2]);
    let sums = x
        .square()
        .pad(amounts, Boundary::Constant(0.0))
        .stencil(filled(call.graph().number(DataType::F32, 1.0), &taps)?);
    let base = sums * (call.float("alpha", 1e-4)? / size as f64) + call.float("bias", 1.0)?;
    Ok(x / base.pow(call.float("beta", 0.75)?))
}

pub fn dropout<'g>(call: &Call<'_, 'g>) -> Result<Vec<Tensor<'g>>> {
    let x = call.input(0)?;
    call.ignore(&["ratio", "seed"]);
    if call.known_number(2)? == Some(true) && call.known_number(1)? != Some(0f32) {
        return unsupported("dropping elements at random, as in training,");
    }
    let mask_type = if call.opset() < 10 { x.data_type() } else { DataType::Bool };
    Ok(vec![x, filled(call.graph().number(mask_type, 1.0), &x.shape())?])
}
