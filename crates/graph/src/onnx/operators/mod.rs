//! Each operator that is supported, as operations of a graph. Their meanings are from ONNX's `Operators.md` and `Changelog.md`.

mod einsum;
mod elements;
mod indexing;
mod layers;
mod reductions;
mod resize;
mod shapes;
mod windows;

use super::call::Call;
use crate::{DataType, Reduction, Tensor};
use anywarp_runtime::Result;
use {einsum::*, elements::*, indexing::*, layers::*, reductions::*, resize::*, shapes::*, windows::*};

/// What an operator does to the types of floats.
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    /// It gets `f32`.
    Arithmetic,
    /// Its first two inputs are `f16` where the precision allows.
    Product,
    /// It takes elements as they are.
    Movement,
    /// Its result has a type of its own.
    Typed,
}

type One = for<'a, 'g> fn(&Call<'a, 'g>) -> Result<Tensor<'g>>;
type Several = for<'a, 'g> fn(&Call<'a, 'g>) -> Result<Vec<Tensor<'g>>>;

pub struct Operator {
    pub class: Class,
    function: std::result::Result<One, Several>,
}

const ARITHMETIC: &[(&str, One)] = &[
    ("Abs", |call| Ok(call.input(0)?.abs())),
    ("Add", |call| Ok(call.input(0)? + call.input(1)?)),
    ("And", |call| Ok(call.input(0)? & call.input(1)?)),
    ("ArgMax", |call| place_of(call, Reduction::ArgMax)),
    ("ArgMin", |call| place_of(call, Reduction::ArgMin)),
    ("AveragePool", average_pool),
    ("Ceil", |call| Ok(call.input(0)?.ceil())),
    ("Celu", celu),
    ("Clip", clip),
    ("Cos", |call| Ok(call.input(0)?.cos())),
    ("CumSum", cumulative_sum),
    ("Div", |call| Ok(call.input(0)? / call.input(1)?)),
    ("Elu", |call| Ok(elu(call.input(0)?, call.float("alpha", 1.0)?))),
    ("Equal", |call| Ok(call.input(0)?.eq(call.input(1)?))),
    ("Erf", |call| Ok(call.input(0)?.erf())),
    ("Exp", |call| Ok(call.input(0)?.exp())),
    ("Floor", |call| Ok(call.input(0)?.floor())),
    ("Gelu", gelu),
    ("GlobalAveragePool", |call| global_pool(call, Reduction::Mean)),
    ("GlobalMaxPool", |call| global_pool(call, Reduction::Max)),
    ("Greater", |call| Ok(call.input(0)?.gt(call.input(1)?))),
    ("GreaterOrEqual", |call| Ok(call.input(0)?.ge(call.input(1)?))),
    ("GroupNormalization", group_normalization),
    ("HardSigmoid", |call| {
        Ok(hard_sigmoid(call.input(0)?, call.float("alpha", 0.2)?, call.float("beta", 0.5)?))
    }),
    ("HardSwish", |call| call.input(0).map(|x| x * hard_sigmoid(x, 1.0 / 6.0, 0.5))),
    ("InstanceNormalization", instance_normalization),
    ("IsInf", is_infinite),
    ("IsNaN", |call| call.input(0).map(|x| x.ne(x))),
    ("LRN", local_response_normalization),
    ("LeakyRelu", |call| Ok(leaky(call.input(0)?, call.float("alpha", 0.01)?))),
    ("Less", |call| Ok(call.input(0)?.lt(call.input(1)?))),
    ("LessOrEqual", |call| Ok(call.input(0)?.le(call.input(1)?))),
    ("Log", |call| Ok(call.input(0)?.log())),
    ("LogSoftmax", |call| softmax_axes(call).map(|(x, axes)| log_softmax(x, &axes))),
    ("LpNormalization", lp_normalization),
    ("Max", |call| folded(call, greater)),
    ("Mean", |call| Ok(folded(call, |x, y| x + y)? / call.all_inputs()?.len() as f64)),
    ("Min", |call| folded(call, lesser)),
    ("Mish", |call| call.input(0).map(|x| x * softplus(x).tanh())),
    ("Mod", modulo),
    ("Mul", |call| Ok(call.input(0)? * call.input(1)?)),
    ("Neg", |call| Ok(-call.input(0)?)),
    ("Not", |call| Ok(!call.input(0)?)),
    ("Or", |call| Ok(call.input(0)? | call.input(1)?)),
    ("PRelu", |call| Ok(leaky(call.input(0)?, call.input(1)?))),
    ("Pow", power),
    ("Range", range),
    ("Reciprocal", |call| Ok(1.0 / call.input(0)?)),
    ("ReduceL1", |call| reduce(call, 0.0, |x, axes| x.abs().sum(axes))),
    ("ReduceL2", |call| reduce(call, 0.0, |x, axes| x.cast(DataType::F32).square().sum(axes).sqrt())),
    ("ReduceLogSum", |call| reduce(call, f64::NEG_INFINITY, |x, axes| x.sum(axes).log())),
    ("ReduceLogSumExp", |call| reduce(call, f64::NEG_INFINITY, log_sum_exp)),
    ("ReduceMax", |call| reduce(call, f64::NEG_INFINITY, |x, axes| x.max(axes))),
    ("ReduceMean", |call| reduce(call, f64::NAN, mean)),
    ("ReduceMin", |call| reduce(call, f64::INFINITY, |x, axes| x.min(axes))),
    ("ReduceProd", |call| reduce(call, 1.0, |x, axes| x.product(axes))),
    ("ReduceSum", |call| reduce(call, 0.0, |x, axes| x.sum(axes))),
    ("ReduceSumSquare", |call| reduce(call, 0.0, |x, axes| x.square().sum(axes))),
    ("Relu", |call| call.input(0).map(|x| x.lt(0).select(0, x))),
    ("Round", |call| Ok(call.input(0)?.rint())),
    ("Selu", |call| {
        Ok(elu(call.input(0)?, call.float("alpha", 1.673_263_2)?) * call.float("gamma", 1.050_701)?)
    }),
    ("Sigmoid", |call| Ok(call.input(0)?.sigmoid())),
    ("Sign", sign),
    ("Sin", |call| Ok(call.input(0)?.sin())),
    ("Softmax", |call| softmax_axes(call).map(|(x, axes)| x.softmax(axes))),
    ("Softplus", |call| call.input(0).map(softplus)),
    ("Softsign", |call| call.input(0).map(|x| x / (1.0 + x.abs()))),
    ("Sqrt", |call| Ok(call.input(0)?.sqrt())),
    ("Sub", |call| Ok(call.input(0)? - call.input(1)?)),
    ("Sum", |call| folded(call, |x, y| x + y)),
    ("Tanh", |call| Ok(call.input(0)?.tanh())),
    ("ThresholdedRelu", |call| Ok(call.input(0)?.gt(call.float("alpha", 1.0)?).select(call.input(0)?, 0))),
    ("Where", |call| Ok(call.input(0)?.select(call.input(1)?, call.input(2)?))),
    ("Xor", |call| Ok(call.input(0)?.ne(call.input(1)?))),
];

const PRODUCTS: &[(&str, One)] = &[
    ("Conv", convolution),
    ("ConvTranspose", transposed_convolution),
    ("Einsum", einsum),
    ("Gemm", gemm),
    ("MatMul", matmul),
];

const MOVEMENTS: &[(&str, One)] = &[
    ("Concat", concat),
    ("DepthToSpace", depth_to_space),
    ("Expand", expand),
    ("Flatten", flatten),
    ("Gather", gather),
    ("GatherElements", |call| Ok(call.input(0)?.gather_elements(call.input(1)?, call.integer("axis", 0)?))),
    ("GatherND", gather_by_coordinates),
    ("Identity", |call| call.input(0)),
    ("Pad", pad),
    ("Reshape", reshape),
    ("Resize", |call| resize(call, call.opset() < 11)),
    ("Slice", slice),
    ("SpaceToDepth", space_to_depth),
    ("Squeeze", squeeze),
    ("Tile", tile),
    ("Transpose", transpose),
    ("Trilu", triangle),
    ("Unsqueeze", unsqueeze),
    ("Upsample", |call| resize(call, true)),
];

const TYPED: &[(&str, One)] = &[
    ("Cast", cast),
    ("CastLike", |call| cast_to(call, call.declared_type(1)?)),
    ("Constant", constant),
    ("ConstantOfShape", constant_of_shape),
    ("Shape", shape),
    ("Size", size),
];

const WITH_SEVERAL_OUTPUTS: &[(&str, Class, Several)] = &[
    ("BatchNormalization", Class::Arithmetic, batch_normalization),
    ("Dropout", Class::Movement, dropout),
    ("LayerNormalization", Class::Arithmetic, layer_normalization),
    ("MaxPool", Class::Movement, max_pool),
    ("Split", Class::Movement, split),
];

pub fn find(name: &str) -> Option<Operator> {
    let tables = [
        (Class::Arithmetic, ARITHMETIC),
        (Class::Product, PRODUCTS),
        (Class::Movement, MOVEMENTS),
        (Class::Typed, TYPED),
    ];
    let with_one = tables.into_iter().find_map(|(class, table)| {
        table
            .iter()
            .find(|row| row.0 == name)
            .map(|&(_, function)| Operator { class, function: Ok(function) })
    });
    let with_several = WITH_SEVERAL_OUTPUTS.iter().find(|row| row.0 == name);
    with_one.or(with_several.map(|&(_, class, function)| Operator { class, function: Err(function) }))
}

impl Operator {
    pub fn apply<'g>(&self, call: &Call<'_, 'g>) -> Result<Vec<Tensor<'g>>> {
        match self.function {
            Ok(one) => one(call).map(|result| vec![result]),
            Err(several) => several(call),
        }
    }
}
