//! One node of a model, as its operator sees it.

use super::Node;
use super::import::Importer;
use super::proto::Attribute;
use crate::infer::MAX_ELEMENTS;
use crate::operation::element_count;
use crate::{DataType, Element, Graph, Tensor, malformed};
use anywarp_runtime::{Error, ErrorKind, Result};
use std::cell::RefCell;

/// The longest list of sizes, axes or scales that is read.
const MAX_LIST: i64 = 1 << 16;

/// The values of `AttributeProto.AttributeType`.
#[derive(Clone, Copy, Debug)]
enum AttributeType {
    Float = 1,
    Integer = 2,
    Text = 3,
    Tensor = 4,
    Floats = 6,
    Integers = 7,
}

pub struct Call<'a, 'g> {
    importer: &'a Importer<'g>,
    node: &'g Node,
    /// Each with the type that the model gives it.
    inputs: Vec<Option<(Tensor<'g>, DataType)>>,
    /// The attributes that the operator has not asked for.
    unread: RefCell<Vec<&'g str>>,
}

pub fn unsupported<T>(what: impl std::fmt::Display) -> Result<T> {
    Err(Error::new(ErrorKind::Unsupported, format!("{what} is not supported")))
}

/// So that arithmetic on sizes cannot overflow.
fn bounded(numbers: Vec<i64>) -> Result<Vec<i64>> {
    match numbers.iter().find(|number| !(-MAX_ELEMENTS..=MAX_ELEMENTS).contains(number)) {
        Some(number) => {
            Err(Error::new(ErrorKind::Limit, format!("{number} is too large for a size or an axis")))
        }
        None => Ok(numbers),
    }
}

impl<'a, 'g> Call<'a, 'g> {
    pub fn new(
        importer: &'a Importer<'g>,
        node: &'g Node,
        inputs: Vec<Option<(Tensor<'g>, DataType)>>,
    ) -> Self {
        let names = node.proto.attributes.iter().map(|attribute| &*attribute.name);
        Call {
            importer,
            node,
            inputs,
            unread: RefCell::new(names.filter(|name| !name.starts_with("__")).collect()),
        }
    }

    /// An attribute that nothing has read may change the result.
    pub fn finish(self) -> Result<()> {
        self.unread
            .borrow()
            .first()
            .map_or(Ok(()), |name| unsupported(format_args!("its attribute `{name}`")))
    }

    pub fn graph(&self) -> &'g Graph {
        self.importer.graph
    }

    pub fn opset(&self) -> i64 {
        self.importer.opset
    }

    pub fn output_count(&self) -> usize {
        self.node.proto.outputs.len()
    }

    pub fn optional(&self, number: usize) -> Option<Tensor<'g>> {
        Some((*self.inputs.get(number)?)?.0)
    }

    fn required(&self, number: usize) -> Result<(Tensor<'g>, DataType)> {
        self.inputs
            .get(number)
            .copied()
            .flatten()
            .ok_or_else(|| malformed(format!("its input {number} is missing")))
    }

    pub fn input(&self, number: usize) -> Result<Tensor<'g>> {
        Ok(self.required(number)?.0)
    }

    pub fn declared_type(&self, number: usize) -> Result<DataType> {
        Ok(self.required(number)?.1)
    }

    /// There is at least one.
    pub fn all_inputs(&self) -> Result<Vec<Tensor<'g>>> {
        (0..self.inputs.len().max(1)).map(|number| self.input(number)).collect()
    }

    /// The first input and its shape, which has at least `rank` axes.
    pub fn with_rank(&self, rank: usize) -> Result<(Tensor<'g>, Vec<i64>)> {
        let (x, shape) = (self.input(0)?, self.input(0)?.shape());
        if shape.len() < rank {
            return Err(malformed(format!(
                "it needs at least {rank} axes, and its input has {}",
                shape.len()
            )));
        }
        Ok((x, shape))
    }

    /// The elements of an input, which the graph will then depend on.
    pub fn known<T: Element>(&self, number: usize) -> Result<Option<Vec<T>>> {
        let Some(tensor) = self.optional(number) else { return Ok(None) };
        if element_count(&tensor.shape()) > MAX_LIST {
            return Err(Error::new(
                ErrorKind::Limit,
                format!("its input {number} has more than {MAX_LIST} elements"),
            ));
        }
        Ok(Some(tensor.data_type().decode(&self.importer.evaluate(tensor)?)))
    }

    pub fn known_number<T: Element>(&self, number: usize) -> Result<Option<T>> {
        let single = |list: Vec<T>| {
            <[T; 1]>::try_from(list).map_err(|_| malformed(format!("its input {number} is not one number")))
        };
        Ok(self.known(number)?.map(single).transpose()?.map(|[only]| only))
    }

    /// Sizes or axes that are an attribute in early opsets, and an input in later ones.
    pub fn list(&self, name: &str, number: usize) -> Result<Option<Vec<i64>>> {
        self.places(name, number)?.map(bounded).transpose()
    }

    /// The same for places, where a huge number stands for the end.
    pub fn places(&self, name: &str, number: usize) -> Result<Option<Vec<i64>>> {
        match self.attribute(name, AttributeType::Integers)? {
            Some(attribute) => Ok(Some(attribute.integers.clone())),
            None => self.known(number),
        }
    }

    pub fn needed_list(&self, name: &str, number: usize) -> Result<Vec<i64>> {
        self.list(name, number)?.ok_or_else(|| missing(name))
    }

    /// For attributes that cannot change what anywarp computes.
    pub fn ignore(&self, names: &[&str]) {
        self.unread.borrow_mut().retain(|own| !names.contains(own));
    }

    fn attribute(&self, name: &str, wanted: AttributeType) -> Result<Option<&'g Attribute>> {
        self.ignore(&[name]);
        match self.node.proto.attributes.iter().find(|attribute| attribute.name == name) {
            // The first versions of the format had no types.
            Some(attribute) if ![0, wanted as i32].contains(&attribute.kind) => {
                Err(malformed(format!("its attribute `{name}` is not of the type {wanted:?}")))
            }
            found => Ok(found),
        }
    }

    pub fn optional_float(&self, name: &str) -> Result<Option<f64>> {
        Ok(self.attribute(name, AttributeType::Float)?.map(|attribute| attribute.float.into()))
    }

    pub fn float(&self, name: &str, default: f32) -> Result<f64> {
        Ok(self.optional_float(name)?.unwrap_or(default.into()))
    }

    pub fn floats(&self, name: &str) -> Result<Option<Vec<f32>>> {
        Ok(self.attribute(name, AttributeType::Floats)?.map(|attribute| attribute.floats.clone()))
    }

    pub fn any_integer(&self, name: &str) -> Result<Option<i64>> {
        Ok(self.attribute(name, AttributeType::Integer)?.map(|attribute| attribute.integer))
    }

    pub fn integer(&self, name: &str, default: i64) -> Result<i64> {
        Ok(bounded(vec![self.any_integer(name)?.unwrap_or(default)])?[0])
    }

    /// A count that has no default.
    pub fn count(&self, name: &str) -> Result<i64> {
        Some(self.integer(name, 0)?).filter(|&count| count > 0).ok_or_else(|| missing(name))
    }

    pub fn flag(&self, name: &str, default: bool) -> Result<bool> {
        Ok(self.integer(name, default.into())? != 0)
    }

    pub fn integers(&self, name: &str) -> Result<Option<Vec<i64>>> {
        self.list(name, usize::MAX)
    }

    /// The attribute `axis`, counted from the start.
    pub fn axis(&self, default: i64, rank: usize) -> Result<usize> {
        Ok(crate::graph::axes(&[self.integer("axis", default)?], rank)?[0])
    }

    pub fn text(&self, name: &str) -> Result<Option<String>> {
        Ok(self
            .attribute(name, AttributeType::Text)?
            .map(|attribute| String::from_utf8_lossy(&attribute.text).into_owned()))
    }

    /// The meaning of a word. The first in the table is the default.
    pub fn word<T: Copy>(&self, name: &str, table: &[(&str, T)]) -> Result<T> {
        let Some(text) = self.text(name)? else { return Ok(table[0].1) };
        let found = table.iter().find(|(word, _)| *word == text).map(|&(_, meaning)| meaning);
        found.map_or_else(|| unsupported(format_args!("the {name} {text:?}")), Ok)
    }

    /// The attribute `value`, as a constant.
    pub fn value(&self) -> Result<Option<Tensor<'g>>> {
        let stored = self.attribute("value", AttributeType::Tensor)?.and(self.node.value.as_ref());
        Ok(stored.map(|stored| self.graph().stored(&stored.bytes, &stored.kind)))
    }
}

pub fn missing(name: &str) -> Error {
    malformed(format!("its `{name}` is missing or not valid"))
}
