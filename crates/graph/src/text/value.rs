//! What an expression in a graph file can be, and what it means where each thing is wanted.

use crate::infer::MAX_ELEMENTS;
use crate::operation::Kind;
use crate::{DataType, Graph, Operand, Sizes, Tensor, listed, malformed};
use anywarp_runtime::Result;
use std::rc::Rc;

#[derive(Clone)]
pub enum Value<'g> {
    Tensor(Tensor<'g>),
    Number(f64),
    /// Numbers in nested brackets, with their shape.
    List(Rc<[f64]>, Vec<i64>),
    /// A list of tensors.
    Tensors(Rc<[Tensor<'g>]>),
    /// A name that nothing was given, such as `nearest`.
    Word(Rc<str>),
}

/// Finds a word in a table.
pub fn look_up<T: Copy>(word: &str, table: &[(&str, T)]) -> Result<T> {
    let found = table.iter().find(|(name, _)| *name == word).map(|&(_, meaning)| meaning);
    found.ok_or_else(|| {
        malformed(format!("`{word}` is not one of {}", listed(table.iter().map(|(name, _)| *name))))
    })
}

pub fn integer(number: f64) -> Result<i64> {
    let is_whole = number.fract() == 0.0 && number.abs() <= MAX_ELEMENTS as f64;
    is_whole
        .then_some(number as i64)
        .ok_or_else(|| malformed(format!("{number} is no whole number of 32 bits")))
}

impl<'g> Value<'g> {
    pub fn list(graph: &'g Graph, items: &[Value<'g>]) -> Result<Self> {
        let (mut numbers, mut inner) = (Vec::new(), None);
        for item in items {
            let (more, shape) = match item {
                Value::Number(number) => (std::slice::from_ref(number), &[][..]),
                Value::List(numbers, shape) => (&numbers[..], &shape[..]),
                _ => {
                    return items
                        .iter()
                        .map(|item| item.tensor(graph))
                        .collect::<Result<_>>()
                        .map(Value::Tensors);
                }
            };
            if *inner.get_or_insert(shape) != shape {
                return Err(malformed("the rows of a list differ in length"));
            }
            if numbers.len() + more.len() > super::MAX_LIST {
                return Err(anywarp_runtime::Error::new(
                    anywarp_runtime::ErrorKind::Limit,
                    format!("a list has at most {} numbers", super::MAX_LIST),
                ));
            }
            numbers.extend_from_slice(more);
        }
        let kind =
            Kind { ty: DataType::F32, shape: [&[items.len() as i64], inner.unwrap_or_default()].concat() };
        if !items.is_empty() {
            crate::infer::check_limits(&kind)?;
        }
        Ok(Value::List(numbers.into(), kind.shape))
    }

    fn unsuitable<T>(&self, wanted: &str) -> Result<T> {
        let found = match self {
            Value::Word(name) => return Err(malformed(format!("`{name}` is not defined"))),
            Value::Tensor(_) => "a tensor",
            Value::Number(_) => "a number",
            Value::List(_, shape) if shape.len() > 1 => "a list of lists",
            Value::List(..) => "a list",
            Value::Tensors(_) => "a list of tensors",
        };
        Err(malformed(format!("expected {wanted}, and found {found}")))
    }

    pub fn constant(&self, graph: &'g Graph, ty: DataType, shape: Option<Vec<i64>>) -> Result<Tensor<'g>> {
        let (numbers, own) = match self {
            Value::Number(number) => (std::slice::from_ref(number), &[][..]),
            Value::List(numbers, shape) => (&numbers[..], &shape[..]),
            _ => return self.unsuitable("a tensor or numbers"),
        };
        Ok(graph.numbers("constant", &[], numbers, Kind { ty, shape: shape.unwrap_or(own.to_vec()) }))
    }

    pub fn tensor(&self, graph: &'g Graph) -> Result<Tensor<'g>> {
        if let Value::Tensor(tensor) = self { Ok(*tensor) } else { self.constant(graph, DataType::F32, None) }
    }

    /// A list takes the type of an integer tensor beside it, and is otherwise `f32`.
    pub fn tensor_beside(&self, graph: &'g Graph, other: &Value) -> Result<Tensor<'g>> {
        let ty = if let Value::Tensor(other) = other { other.data_type() } else { DataType::F32 };
        match self {
            Value::List(..) if !ty.is_float() && ty != DataType::Bool => self.constant(graph, ty, None),
            _ => self.tensor(graph),
        }
    }

    pub fn operand_beside(&self, graph: &'g Graph, other: &Value) -> Result<Operand<'g>> {
        if let Value::Number(number) = *self {
            Ok(number.into())
        } else {
            self.tensor_beside(graph, other).map(Into::into)
        }
    }

    pub fn tensors(&self) -> Result<&[Tensor<'g>]> {
        if let Value::Tensors(tensors) = self { Ok(tensors) } else { self.unsuitable("a list of tensors") }
    }

    pub fn indices(&self, graph: &'g Graph) -> Result<Tensor<'g>> {
        if let Value::Tensor(tensor) = self { Ok(*tensor) } else { self.constant(graph, DataType::I32, None) }
    }

    pub fn number(&self) -> Result<f64> {
        if let Value::Number(number) = *self { Ok(number) } else { self.unsuitable("a number") }
    }

    pub fn integer(&self) -> Result<i64> {
        if let Value::Number(number) = *self { integer(number) } else { self.unsuitable("a whole number") }
    }

    /// One number stands for a list of one.
    pub fn integers(&self) -> Result<Vec<i64>> {
        match self {
            Value::Number(number) => Ok(vec![integer(*number)?]),
            Value::List(numbers, shape) if shape.len() == 1 => numbers.iter().copied().map(integer).collect(),
            _ => self.unsuitable("a list of whole numbers"),
        }
    }

    pub fn pairs(&self) -> Result<Vec<[i64; 2]>> {
        match self {
            Value::List(numbers, shape) if matches!(shape[..], [_, 2]) => {
                numbers.chunks(2).map(|pair| Ok([integer(pair[0])?, integer(pair[1])?])).collect()
            }
            _ => self.unsuitable("a list of pairs"),
        }
    }

    pub fn sizes(&self) -> Result<Sizes<'g>> {
        if let Value::Tensor(tensor) = *self { Ok(tensor.into()) } else { Ok(self.integers()?[..].into()) }
    }

    pub fn word<T: Copy>(&self, table: &[(&str, T)]) -> Result<T> {
        match self {
            Value::Word(word) => look_up(word, table),
            _ => self.unsuitable(&format!("one of {}", listed(table.iter().map(|(name, _)| *name)))),
        }
    }
}
