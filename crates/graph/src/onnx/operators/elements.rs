//! Operators on each element. Unlike a graph's `minimum` and `maximum`, they pass a NaN on.

use crate::onnx::call::{Call, missing};
use crate::onnx::tensors::data_type;
use crate::{DataType, Operand, Tensor};
use anywarp_runtime::Result;
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

pub fn greater<'g>(x: Tensor<'g>, y: Tensor<'g>) -> Tensor<'g> {
    (x.lt(y) | y.ne(y)).select(y, x)
}

pub fn lesser<'g>(x: Tensor<'g>, y: Tensor<'g>) -> Tensor<'g> {
    (x.gt(y) | y.ne(y)).select(y, x)
}

pub fn folded<'g>(
    call: &Call<'_, 'g>,
    combine: fn(Tensor<'g>, Tensor<'g>) -> Tensor<'g>,
) -> Result<Tensor<'g>> {
    Ok(call.all_inputs()?.into_iter().skip(1).fold(call.input(0)?, combine))
}

fn clamped<'g>(x: Tensor<'g>, [least, most]: [Option<Operand<'g>>; 2]) -> Tensor<'g> {
    let raised = least.map_or(x, |least| x.lt(least).select(least, x));
    most.map_or(raised, |most| raised.gt(most).select(most, raised))
}

pub fn clip<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let bound = |name: &str, number: usize| {
        Result::Ok(call.optional_float(name)?.map(Operand::from).or(call.optional(number).map(Operand::from)))
    };
    Ok(clamped(call.input(0)?, [bound("min", 1)?, bound("max", 2)?]))
}

pub fn hard_sigmoid(x: Tensor, slope: f64, offset: f64) -> Tensor {
    clamped(x * slope + offset, [Some(0.into()), Some(1.into())])
}

pub fn leaky<'g>(x: Tensor<'g>, slope: impl Into<Operand<'g>>) -> Tensor<'g> {
    x.lt(0).select(x * slope, x)
}

/// `exp(x) - 1` for a number that is not positive. Through the tangent, nothing cancels near 0.
fn exp_less_one(x: Tensor) -> Tensor {
    let tangent = (x * 0.5).tanh();
    2.0 * tangent / (1.0 - tangent)
}

pub fn elu(x: Tensor, alpha: f64) -> Tensor {
    x.lt(0).select(exp_less_one(x) * alpha, x)
}

pub fn celu<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let (x, alpha) = (call.input(0)?, call.float("alpha", 1.0)?);
    Ok(x.lt(0).select(exp_less_one(x / alpha) * alpha, x))
}

/// `log(1 + x)`, with a factor that makes up for the rounding of the sum.
pub fn log_of_one_plus(x: Tensor) -> Tensor {
    let rounded = 1.0 + x;
    rounded.eq(1).select(x, rounded.log() * x / (rounded - 1.0))
}

/// `log(1 + exp(x))`, which neither overflows nor loses a small result.
pub fn softplus(x: Tensor) -> Tensor {
    x.maximum(0) + log_of_one_plus((-x.abs()).exp())
}

pub fn gelu<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let x = call.input(0)?;
    let curve = match call.word("approximate", &[("none", false), ("tanh", true)])? {
        false => (x * FRAC_1_SQRT_2).erf(),
        true => ((x + 0.044715 * x * x * x) * FRAC_2_PI.sqrt()).tanh(),
    };
    Ok(0.5 * x * (1.0 + curve))
}

pub fn sign<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let x = call.input(0)?;
    let positive = x.gt(0).select(1, x);
    Ok(if x.data_type().is_signed() { x.lt(0).select(-1, positive) } else { positive })
}

pub fn is_infinite<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let x = call.input(0)?;
    let test = |name: &str, infinity: f64| {
        Result::Ok(x.eq(if call.flag(name, true)? { infinity } else { f64::NAN }))
    };
    Ok(test("detect_negative", f64::NEG_INFINITY)? | test("detect_positive", f64::INFINITY)?)
}

pub fn modulo<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let (x, y) = (call.input(0)?, call.input(1)?);
    let rest = x.remainder(y);
    if call.flag("fmod", false)? {
        return Ok(rest);
    }
    // The result takes the sign of the divisor, and so does a float's zero.
    let zero = if x.data_type().is_float() { y.lt(0).select(-0.0, 0.0) } else { rest };
    Ok(rest.eq(0).select(zero, rest.lt(0).ne(y.lt(0)).select(rest + y, rest)))
}

pub fn power<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let (x, y) = (call.input(0)?, call.input(1)?);
    if y.data_type().is_float() {
        return Ok(x.cast(DataType::F32).pow(y).cast(x.data_type()));
    }
    Ok(x.pow(y.cast(x.data_type())))
}

pub fn cast<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    cast_to(call, data_type(call.integer("to", 0)?).map_err(|_| missing("to"))?)
}

/// An integer that does not fit loses its high bits, where a graph's cast would clamp it.
pub fn cast_to<'g>(call: &Call<'_, 'g>, to: DataType) -> Result<Tensor<'g>> {
    // Both are for types of 8 bits.
    call.ignore(&["saturate", "round_mode"]);
    let x = call.input(0)?;
    if call.declared_type(0)? == to {
        return Ok(x);
    }
    let ([own_least, own_most], [least, most]) = (x.data_type().range(), to.range());
    if x.data_type().is_float()
        || to.is_float()
        || to == DataType::Bool
        || least <= own_least && own_most <= most
    {
        return Ok(x.cast(to));
    }
    Ok((((x.cast(DataType::I64) - least) & (most - least)) + least).cast(to))
}
