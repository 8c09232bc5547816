//! The functions and operators of graph files by their names, for a language that builds graphs as it runs.

use super::functions::{self, Argument, Arguments};
use super::value::Value;
use crate::operation::Kind;
use crate::recording::Origin;
use crate::{Graph, Tensor};
use anywarp_runtime::Result;

/// An argument. A tensor is named by its [number](Tensor::number).
#[derive(Clone, Debug)]
pub enum Dynamic {
    Tensor(usize),
    Tensors(Vec<usize>),
    Number(f64),
    /// With its shape.
    List(Vec<f64>, Vec<i64>),
    Word(String),
}

#[doc(hidden)]
impl Tensor<'_> {
    pub fn number(self) -> usize {
        self.entry
    }
}

#[doc(hidden)]
impl Graph {
    pub fn tensor(&self, number: usize) -> Tensor<'_> {
        Tensor { graph: self, entry: number }
    }

    /// Gives the mistake that `build` makes at once, and then forgets it. `place` is where later errors say it was.
    pub fn attempt<'g, T>(&'g self, place: &str, build: impl FnOnce(&'g Graph) -> Result<T>) -> Result<T> {
        self.set_line(Some(Origin::Named(place.into())));
        let ports = self.port_counts();
        let outcome = build(self);
        self.check().and(outcome).inspect_err(|_| self.forget_mistake(ports))
    }

    pub fn constant_from_bytes(&self, ty: crate::DataType, bytes: Vec<u8>, shape: Vec<i64>) -> Tensor<'_> {
        self.stored(&crate::blob::Blob::new(bytes), &Kind { ty, shape })
    }

    pub fn apply(
        &self,
        name: &str,
        unnamed: Vec<Dynamic>,
        named: Vec<(String, Dynamic)>,
    ) -> Result<Tensor<'_>> {
        let value = |argument: Dynamic| match argument {
            Dynamic::Tensor(number) => Value::Tensor(self.tensor(number)),
            Dynamic::Tensors(numbers) => {
                Value::Tensors(numbers.into_iter().map(|number| self.tensor(number)).collect())
            }
            Dynamic::Number(number) => Value::Number(number),
            Dynamic::List(numbers, shape) => Value::List(numbers.into(), shape),
            Dynamic::Word(word) => Value::Word(word.into()),
        };
        let values: Vec<Value> = unnamed.into_iter().map(value).collect();
        match (name, &values[..]) {
            ("-", [x]) => return Ok(-x.tensor(self)?),
            ("!", [x]) => return Ok(!x.tensor(self)?),
            (_, [x, y]) if super::INFIX.iter().any(|(symbol, _)| *symbol == name) => {
                return super::binary(self, name, x, y);
            }
            _ => {}
        }
        let argument = |value| Argument { value, name: None };
        let named = named.iter().map(|(key, given)| (&**key, argument(value(given.clone())))).collect();
        functions::call(self, name, Arguments { unnamed: values.into_iter().map(argument).collect(), named })
    }
}
