//! The functions of a graph file. Each is the method of `Tensor` with its name.

use super::value::Value;
use crate::{Boundary, DataType, Graph, Reduction, Resize, Stencil, Tensor, Windows, malformed};
use anywarp_runtime::Result;
use std::collections::VecDeque;
use std::ops::Bound;

type Method = for<'g> fn(Tensor<'g>) -> Tensor<'g>;

macro_rules! methods {
    ($($method:ident),*) => { &[$((stringify!($method), |tensor| tensor.$method())),*] };
}

const PLAIN: &[(&str, Method)] = methods!(
    abs,
    floor,
    ceil,
    round,
    rint,
    saturate,
    sqrt,
    square,
    exp,
    log,
    sin,
    cos,
    tanh,
    erf,
    sigmoid,
    decode_srgb,
    encode_srgb,
    shape_of,
    size,
    to_nchw,
    to_nhwc
);

const REDUCTIONS: &[(&str, Reduction)] = &[
    ("sum", Reduction::Sum),
    ("product", Reduction::Product),
    ("min", Reduction::Min),
    ("max", Reduction::Max),
    ("mean", Reduction::Mean),
    ("variance", Reduction::Variance),
    ("argmin", Reduction::ArgMin),
    ("argmax", Reduction::ArgMax),
];

const BOUNDARIES: &[(&str, Boundary)] = &[
    ("clamp", Boundary::Clamp),
    ("reflect", Boundary::Reflect),
    ("symmetric", Boundary::Symmetric),
    ("wrap", Boundary::Wrap),
];

const RESIZES: &[(&str, Resize)] = &[("nearest", Resize::Nearest), ("bilinear", Resize::Bilinear)];

/// The arguments that a function has not taken yet.
#[derive(Default)]
pub struct Arguments<'t, 'g> {
    pub unnamed: VecDeque<Argument<'t, 'g>>,
    pub named: Vec<(&'t str, Argument<'t, 'g>)>,
}

pub struct Argument<'t, 'g> {
    pub value: Value<'g>,
    /// Set if it is one name alone. Where a word is wanted, no definition of that name hides it.
    pub name: Option<&'t str>,
}

impl<'t, 'g> Arguments<'t, 'g> {
    fn take(&mut self, name: &str) -> Option<Argument<'t, 'g>> {
        let named = self.named.iter().position(|(own, _)| *own == name);
        self.unnamed.pop_front().or_else(|| Some(self.named.remove(named?).1))
    }

    fn optional<T>(&mut self, name: &str, read: impl FnOnce(&Value<'g>) -> Result<T>) -> Result<Option<T>> {
        let read = self.take(name).map(|argument| read(&argument.value));
        read.transpose().map_err(|error| error.within(format_args!("argument `{name}`")))
    }

    fn get<T>(&mut self, name: &str, read: impl FnOnce(&Value<'g>) -> Result<T>) -> Result<T> {
        self.optional(name, read)?.ok_or_else(|| missing(name))
    }

    fn value(&mut self, name: &str) -> Result<Value<'g>> {
        self.get(name, |value| Ok(value.clone()))
    }

    /// A word of `table`, or else what `other` makes of the value.
    fn word_or<T: Copy, U>(
        &mut self,
        name: &str,
        table: &[(&str, T)],
        other: impl FnOnce(&Value<'g>) -> Option<Result<U>>,
    ) -> Result<Option<std::result::Result<T, U>>> {
        let read = |Argument { value, name }: Argument<'t, 'g>| match name
            .map(|word| super::value::look_up(word, table))
        {
            Some(Ok(meaning)) => Ok(Ok(meaning)),
            _ => other(&value).map_or_else(|| value.word(table).map(Ok), |other| other.map(Err)),
        };
        self.take(name).map(read).transpose().map_err(|error| error.within(format_args!("argument `{name}`")))
    }

    fn word<T: Copy>(&mut self, name: &str, table: &[(&str, T)]) -> Result<Option<T>> {
        Ok(self.word_or::<T, ()>(name, table, |_| None)?.and_then(|word| word.ok()))
    }

    fn boundary(&mut self) -> Result<Boundary> {
        let number = |value: &Value| if let Value::Number(number) = *value { Some(Ok(number)) } else { None };
        Ok(self
            .word_or("boundary", BOUNDARIES, number)?
            .unwrap_or(Err(0.0))
            .unwrap_or_else(Boundary::Constant))
    }

    fn padding(&mut self) -> Result<Stencil> {
        let pairs = |value: &Value| (!matches!(value, Value::Word(_))).then(|| value.pairs());
        Ok(match self.word_or("padding", &[("same", ())], pairs)? {
            Some(Ok(())) => Stencil::new().same_size(),
            other => Stencil::new().padding(other.and_then(|amounts| amounts.err()).unwrap_or_default()),
        })
    }

    fn windows(&mut self) -> Result<Windows> {
        Ok(Windows { stencil: self.padding()?, groups: 1 }
            .strides(self.optional("strides", Value::integers)?.unwrap_or_default())
            .dilations(self.optional("dilations", Value::integers)?.unwrap_or_default())
            .groups(self.optional("groups", Value::integer)?.unwrap_or(1)))
    }

    fn last_axis(&mut self) -> Result<Vec<i64>> {
        Ok(self.optional("axes", Value::integers)?.unwrap_or(vec![-1]))
    }

    fn epsilon(&mut self) -> Result<f64> {
        Ok(self.optional("epsilon", Value::number)?.unwrap_or(1e-5))
    }

    fn stencil(&mut self) -> Result<Stencil> {
        Ok(self
            .padding()?
            .boundary(self.boundary()?)
            .strides(self.optional("strides", Value::integers)?.unwrap_or_default())
            .dilations(self.optional("dilations", Value::integers)?.unwrap_or_default())
            .reduction(self.word("reduction", REDUCTIONS)?.unwrap_or(Reduction::Sum)))
    }
}

fn missing(name: &str) -> anywarp_runtime::Error {
    malformed(format!("argument `{name}` is missing"))
}

pub fn call<'g>(graph: &'g Graph, name: &str, mut arguments: Arguments<'_, 'g>) -> Result<Tensor<'g>> {
    let result = apply(graph, name, &mut arguments).and_then(|result| {
        match (arguments.named.first(), arguments.unnamed.len()) {
            (Some((extra, _)), _) => Err(malformed(format!("argument `{extra}` is unknown, or given twice"))),
            (None, 1..) => Err(malformed("there are too many arguments")),
            (None, 0) => Ok(result),
        }
    });
    result.map_err(|error| error.within(format_args!("`{name}`")))
}

fn apply<'g>(graph: &'g Graph, name: &str, arguments: &mut Arguments<'_, 'g>) -> Result<Tensor<'g>> {
    let first = arguments.value("x");
    let (x, a) = (|| first.clone()?.tensor(graph), arguments);
    let beside = |a: &mut Arguments<'_, 'g>, name| {
        a.value(name)?.operand_beside(graph, first.as_ref().map_err(Clone::clone)?)
    };
    if let Some((_, method)) = PLAIN.iter().find(|(own, _)| *own == name) {
        return x().map(method);
    }
    if let Some(&(name, reduction)) = REDUCTIONS.iter().find(|(own, _)| *own == name) {
        let x = x()?;
        let all = || (0..x.shape().len() as i64).collect();
        return Ok(x.reduce(name, reduction, &a.optional("axes", Value::integers)?.unwrap_or_else(all)));
    }
    Ok(match name {
        "constant" => {
            let shape = a.optional("shape", Value::integers)?;
            first?.constant(graph, a.word("type", DataType::NAMED)?.unwrap_or(DataType::F32), shape)?
        }
        "cast" => x()?.cast(a.word("type", DataType::NAMED)?.ok_or_else(|| missing("type"))?),
        "pow" | "remainder" | "minimum" | "maximum" => super::binary(graph, name, &first?, &a.value("y")?)?,
        "clamp" => x()?.clamp(beside(a, "least")?, beside(a, "most")?),
        "select" => {
            let (then, otherwise) = (a.value("then")?, a.value("otherwise")?);
            x()?.select(then.operand_beside(graph, &otherwise)?, otherwise.operand_beside(graph, &then)?)
        }
        "matmul" => super::binary(graph, "@", &first?, &a.value("y")?)?,
        "stencil" => {
            let (x, weights) = (x()?, a.value("weights")?.tensor_beside(graph, &first.clone()?)?);
            x.stencil_with(weights, a.stencil()?)
        }
        "convolve" => x()?.convolve(a.value("weights")?.tensor_beside(graph, &first.clone()?)?, a.windows()?),
        "convolve_transposed" => {
            x()?.convolve_transposed(a.value("weights")?.tensor_beside(graph, &first.clone()?)?, a.windows()?)
        }
        "max_pool" => x()?.max_pool(a.get("size", Value::integers)?, a.windows()?),
        "average_pool" => x()?.average_pool(a.get("size", Value::integers)?, a.windows()?),
        "softmax" => x()?.softmax(a.last_axis()?),
        "normalize" => x()?.normalize(a.last_axis()?, a.epsilon()?),
        "normalize_by" => x()?.normalize_by(
            a.value("mean")?.tensor(graph)?,
            a.value("variance")?.tensor(graph)?,
            a.epsilon()?,
        ),
        "normalize_groups" => x()?.normalize_groups(a.get("groups", Value::integer)?, a.epsilon()?),
        "gather" => {
            x()?.gather(a.get("indices", |value| value.indices(graph))?, a.get("axis", Value::integer)?)
        }
        "gather_elements" => x()?
            .gather_elements(a.get("indices", |value| value.indices(graph))?, a.get("axis", Value::integer)?),
        "coordinates" => x()?.coordinates(a.get("axis", Value::integer)?),
        "broadcast" => x()?.broadcast(a.get("shape", Value::integers)?),
        "reshape" => x()?.reshape(a.get("shape", Value::sizes)?),
        "resize" => {
            let (method, size) =
                (a.word("method", RESIZES)?.ok_or_else(|| missing("method"))?, a.get("size", Value::sizes)?);
            x()?.resize_axes(method, a.optional("axes", Value::integers)?.unwrap_or(vec![1, 2]), size)
        }
        "permute" => x()?.permute(a.get("order", Value::integers)?),
        "swap_axes" => x()?.swap_axes(a.get("first", Value::integer)?, a.get("second", Value::integer)?),
        "squeeze" => match a.optional("axes", Value::integers)? {
            Some(axes) => x()?.squeeze_axes(axes),
            None => x()?.squeeze(),
        },
        "unsqueeze" => x()?.unsqueeze(a.get("axes", Value::integers)?),
        "slice" => {
            let (axis, start) =
                (a.get("axis", Value::integer)?, a.optional("start", Value::integer)?.unwrap_or(0));
            let end = a.optional("end", Value::integer)?.map_or(Bound::Unbounded, Bound::Excluded);
            x()?.slice_by(
                axis,
                (Bound::Included(start), end),
                a.optional("step", Value::integer)?.unwrap_or(1),
            )
        }
        "reverse" => x()?.reverse(a.get("axis", Value::integer)?),
        "sort" => x()?.sort(a.get("axis", Value::integer)?),
        "pad" => x()?.pad(a.get("amounts", Value::pairs)?, a.boundary()?),
        "pad_2d" => {
            let sides = |value: &Value| {
                value.integers()?.try_into().map_err(|_| malformed("expected [top, bottom, left, right]"))
            };
            x()?.pad_2d(a.get("amounts", sides)?, a.boundary()?)
        }
        "concat" => graph.concat(first?.tensors()?, a.get("axis", Value::integer)?),
        _ => return Err(malformed("there is no such function")),
    })
}
