//! Records a model as a graph, for the inputs of one call.

use super::call::Call;
use super::operators::{self, Class};
use super::{Contents, Model, ModelOptions, Node, Port, Precision, images};
use crate::compiled::Source;
use crate::layout::Given;
use crate::operation::{OPEN, Operation, element_count};
use crate::recording::{Origin, Recording};
use crate::{Array, CompiledGraph, Data, DataType, Graph, Tensor, malformed};
use anywarp_runtime::{Device, Error, ErrorKind, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

/// A product's further input is a bias.
const FACTORS: usize = 2;

pub struct Imported {
    pub recording: Recording,
    /// The contents of each input that a shape or an axis was computed from, by the input's number.
    pub assumed: BTreeMap<usize, Vec<u8>>,
}

/// A value of the model. A float may be held in another type than the model gives it.
#[derive(Clone, Copy)]
struct Value<'g> {
    tensor: Tensor<'g>,
    declared: DataType,
}

pub struct Importer<'g> {
    pub graph: &'g Graph,
    pub opset: i64,
    model: &'g Contents,
    precision: Precision,
    inputs: &'g [Data],
    values: FxHashMap<&'g str, Value<'g>>,
    /// The values that go into a product, at most moved on their way.
    factors: FxHashSet<&'g str>,
    assumed: RefCell<BTreeMap<usize, Vec<u8>>>,
    cpu: OnceCell<Result<Device>>,
}

fn factors(model: &Contents) -> FxHashSet<&str> {
    let mut factors = FxHashSet::default();
    for Node { proto, .. } in model.nodes.iter().rev() {
        let count = match operators::find(&proto.operator).map(|operator| operator.class) {
            Some(Class::Product) => FACTORS,
            Some(Class::Movement) if proto.outputs.iter().any(|output| factors.contains(&**output)) => {
                usize::MAX
            }
            _ => 0,
        };
        factors.extend(proto.inputs.iter().map(String::as_str).take(count));
    }
    factors
}

/// A product of smaller factors would lose precision in `f16`, and gain no time.
fn is_large(factor: Tensor) -> bool {
    element_count(&factor.shape()) >= 1024
}

/// Floats become `ty`, and all else stays.
fn held_as(tensor: Tensor, ty: DataType) -> Tensor {
    if tensor.data_type().is_float() && tensor.data_type() != ty { tensor.cast(ty) } else { tensor }
}

pub fn import(model: &Model, options: &ModelOptions, inputs: &[Data], given: &[Given]) -> Result<Imported> {
    let (graph, model) = (Graph::new(), &*model.0);
    let mut importer = Importer {
        graph: &graph,
        opset: model.opset,
        model,
        precision: options.precision,
        inputs,
        values: FxHashMap::default(),
        factors: factors(model),
        assumed: RefCell::default(),
        cpu: OnceCell::new(),
    };
    for (port, given) in model.inputs.iter().zip(given) {
        importer.at(format!("input `{}`", port.name), |this| this.input(port, given, options))?;
    }
    for node in &model.nodes {
        let name = [&node.proto.name].into_iter().chain(&node.proto.outputs).find(|name| !name.is_empty());
        importer.at(format!("{} `{}`", node.proto.operator, name.map_or("", |name| name)), |this| {
            this.node(node)
        })?;
    }
    for Port { name, .. } in &model.outputs {
        importer.at(format!("output `{name}`"), |this| {
            let Value { tensor, declared } = this.value(name)?;
            if options.image_outputs.contains(name) {
                return images::output(name, tensor, options);
            }
            this.graph.output(name, held_as(tensor, declared));
            Ok(())
        })?;
    }
    Ok(Imported { recording: graph.recording(), assumed: importer.assumed.into_inner() })
}

impl<'g> Importer<'g> {
    /// Runs a step, and names `place` in any error.
    fn at(&mut self, place: String, step: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.graph.set_line(Some(Origin::Named(place.as_str().into())));
        let outcome = step(self).map_err(|error| error.within(place));
        self.graph.check().and(outcome)
    }

    fn input(&mut self, port: &'g Port, given: &Given, options: &ModelOptions) -> Result<()> {
        let (declared, shape) = (port.kind().ty, &given.kind.shape);
        let fits = |own: &Vec<i64>| {
            own.len() == shape.len() && own.iter().zip(shape).all(|(&own, &size)| own == OPEN || own == size)
        };
        let tensor = match given.format {
            Some(_) => images::input(self.graph, port, &given.kind, options)?,
            None if given.kind.ty != declared || !port.shape.as_ref().is_none_or(fits) => {
                return Err(malformed(format!("it is {port}, and cannot take {}", given.kind)));
            }
            None if shape.contains(&0) => {
                self.graph.add_port(&port.name, given.kind.clone(), false);
                self.graph.empty(declared, shape.clone())
            }
            None => self.graph.input(&port.name, declared, shape),
        };
        self.values.insert(&port.name, Value { tensor, declared });
        Ok(())
    }

    fn value(&mut self, name: &'g str) -> Result<Value<'g>> {
        if let Some(&value) = self.values.get(name) {
            return Ok(value);
        }
        let missing = || malformed(format!("nothing before it defines `{name}`"));
        let stored = self.model.initializers.get(name).ok_or_else(missing)?;
        let value =
            Value { tensor: self.graph.stored(&stored.bytes, &stored.kind), declared: stored.kind.ty };
        Ok(*self.values.entry(name).or_insert(value))
    }

    /// The type for a float of this declared type, where it is or is not a large product's factor. Elsewhere `f16` would
    /// gain little, and squares or masks would overflow.
    fn float_type(&self, declared: DataType, is_at_product: bool) -> DataType {
        match self.precision {
            Precision::Declared if is_at_product => declared,
            Precision::F16 if is_at_product => DataType::F16,
            _ => DataType::F32,
        }
    }

    fn node(&mut self, node: &'g Node) -> Result<()> {
        let operator = operators::find(&node.proto.operator).ok_or_else(|| malformed("it is unknown"))?;
        let named =
            node.proto.inputs.iter().map(|name| (!name.is_empty()).then(|| self.value(name)).transpose());
        let values: Vec<Option<Value>> = named.collect::<Result<_>>()?;
        let of_floats = values
            .iter()
            .flatten()
            .map(|value| value.declared)
            .find(|ty| ty.is_float())
            .unwrap_or(DataType::F32);
        let has_large_factor = values.iter().take(FACTORS).flatten().any(|value| is_large(value.tensor));
        let operand = |number: usize, Value { tensor, declared }: Value<'g>| match operator.class {
            Class::Product if number < FACTORS => {
                (held_as(tensor, self.float_type(declared, has_large_factor)), declared)
            }
            Class::Arithmetic | Class::Product => (held_as(tensor, DataType::F32), declared),
            Class::Movement | Class::Typed => (tensor, declared),
        };
        let call = Call::new(
            self,
            node,
            values
                .iter()
                .enumerate()
                .map(|(number, value)| value.map(|value| operand(number, value)))
                .collect(),
        );
        let results = operator.apply(&call)?;
        self.graph.check().and(call.finish())?;
        if let Some(name) = node.proto.outputs.iter().skip(results.len()).find(|name| !name.is_empty()) {
            return Err(Error::new(
                ErrorKind::Unsupported,
                format!("its further output `{name}` is not supported"),
            ));
        }
        for (name, tensor) in node.proto.outputs.iter().zip(results) {
            let own = tensor.data_type();
            let is_unchanged =
                values.first().copied().flatten().is_some_and(|value| value.tensor.entry == tensor.entry);
            let declared = if own.is_float() && (operator.class != Class::Typed || is_unchanged) {
                of_floats
            } else {
                own
            };
            let tensor = match operator.class {
                Class::Arithmetic | Class::Product => held_as(
                    tensor,
                    self.float_type(declared, self.factors.contains(&**name) && is_large(tensor)),
                ),
                _ => tensor,
            };
            self.values.insert(name, Value { tensor, declared });
        }
        Ok(())
    }

    /// The bytes of a tensor's elements. What is no plain constant is computed on the CPU engine, from this call's inputs if need be.
    pub fn evaluate(&self, tensor: Tensor) -> Result<Vec<u8>> {
        self.graph.check()?;
        let (recording, numbers) = self.graph.recording_of(tensor);
        match &recording.entries[..] {
            [only] if let Operation::Constant(bytes, _) = &only.operation => return Ok(bytes.to_vec()),
            [only] if let Operation::Empty(_) = only.operation => return Ok(Vec::new()),
            _ => {}
        }
        let cpu = self.cpu.get_or_init(|| Device::open("cpu")).as_ref().map_err(Clone::clone)?;
        let compiled = CompiledGraph::new(cpu, Source::Recorded(recording));
        let mut call = compiled.call();
        for number in numbers {
            let Data::Array(array) = &self.inputs[number] else {
                return Err(Error::new(ErrorKind::Unsupported, "a shape depends on the pixels of a picture"));
            };
            let bytes = array.to_bytes()?;
            call = call.input(
                &self.model.inputs[number].name,
                &Array::from_bytes(cpu, array.data_type(), &bytes, array.shape())?,
            );
            self.assumed.borrow_mut().insert(number, bytes);
        }
        call.run()?.array("")?.to_bytes()
    }
}
