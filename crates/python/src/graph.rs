//! Graphs and models.

use crate::OrRaise;
use crate::device::{Device, Memory};
use anywarp::graph::{Array, CompiledGraph, ModelOptions, Port, Precision, Tensor};
use anywarp_graph::Dynamic;
use anywarp_ir::lock;
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use std::path::PathBuf;
use std::sync::Mutex;

#[pyclass(frozen)]
pub struct Graph(Mutex<anywarp::graph::Graph>);

#[pyclass(frozen)]
pub struct Model(anywarp::graph::Model);

#[pyclass(frozen)]
pub struct Compiled(CompiledGraph);

/// A tensor's number or an array's memory, with its type and its shape.
type Typed<T> = (T, String, Vec<i64>);
/// A name, a type and a shape, as far as they are known.
type Described = (String, Option<String>, Option<Vec<i64>>);

#[derive(FromPyObject)]
enum Argument {
    Word(String),
    Number(f64),
    Tensor {
        #[pyo3(item)]
        tensor: usize,
    },
    Tensors {
        #[pyo3(item)]
        tensors: Vec<usize>,
    },
    List(Vec<f64>, Vec<i64>),
}

impl From<Argument> for Dynamic {
    fn from(argument: Argument) -> Self {
        match argument {
            Argument::Word(word) => Dynamic::Word(word),
            Argument::Number(number) => Dynamic::Number(number),
            Argument::Tensor { tensor } => Dynamic::Tensor(tensor),
            Argument::Tensors { tensors } => Dynamic::Tensors(tensors),
            Argument::List(numbers, shape) => Dynamic::List(numbers, shape),
        }
    }
}

impl Graph {
    /// `place` is the line of Python that asks.
    fn record(
        &self,
        place: &str,
        build: impl FnOnce(&anywarp::graph::Graph) -> anywarp::Result<Tensor>,
    ) -> PyResult<Typed<usize>> {
        let graph = lock(&self.0);
        let tensor = graph.attempt(place, build).or_raise()?;
        Ok((tensor.number(), tensor.data_type().to_string(), tensor.shape()))
    }
}

#[pymethods]
impl Graph {
    #[new]
    fn new(path: Option<PathBuf>) -> PyResult<Self> {
        let graph = path.map_or_else(|| Ok(anywarp::graph::Graph::new()), anywarp::graph::Graph::load);
        Ok(Graph(graph.or_raise()?.into()))
    }

    fn input(&self, place: &str, name: &str, ty: &str, shape: Vec<i64>) -> PyResult<Typed<usize>> {
        self.record(place, |graph| Ok(graph.input(name, ty.parse()?, shape)))
    }

    fn constant(
        &self,
        py: Python,
        place: &str,
        bytes: PyBuffer<u8>,
        ty: &str,
        shape: Vec<i64>,
    ) -> PyResult<Typed<usize>> {
        let bytes = bytes.to_vec(py)?;
        self.record(place, |graph| Ok(graph.constant_from_bytes(ty.parse()?, bytes, shape)))
    }

    fn apply(
        &self,
        place: &str,
        name: &str,
        unnamed: Vec<Argument>,
        named: Vec<(String, Argument)>,
    ) -> PyResult<Typed<usize>> {
        let unnamed = unnamed.into_iter().map(Into::into).collect();
        let named = named.into_iter().map(|(key, argument)| (key, argument.into())).collect();
        self.record(place, |graph| graph.apply(name, unnamed, named))
    }

    fn output(&self, place: &str, name: &str, tensor: usize) -> PyResult<Typed<usize>> {
        self.record(place, |graph| {
            graph.output(name, graph.tensor(tensor));
            Ok(graph.tensor(tensor))
        })
    }

    fn compile(&self, device: &Device) -> PyResult<Compiled> {
        lock(&self.0).compile(&device.inner).map(Compiled).or_raise()
    }
}

fn describe(ports: &[Port]) -> Vec<Described> {
    ports
        .iter()
        .map(|port| (port.name.clone(), port.data_type.map(|ty| ty.to_string()), port.shape.clone()))
        .collect()
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        py.detach(|| anywarp::graph::Model::load(path)).map(Model).or_raise()
    }

    #[staticmethod]
    fn from_bytes(py: Python, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| anywarp::graph::Model::from_bytes(bytes)).map(Model).or_raise()
    }

    fn ports(&self) -> [Vec<Described>; 2] {
        [self.0.inputs(), self.0.outputs()].map(describe)
    }

    fn unsupported(&self) -> Vec<String> {
        self.0.unsupported().to_vec()
    }

    /// `is_half` chooses between `f16` and `f32`.
    fn compile(&self, device: &Device, is_half: Option<bool>) -> PyResult<Compiled> {
        let precision = is_half
            .map_or(Precision::Declared, |is_half| if is_half { Precision::F16 } else { Precision::F32 });
        self.0.compile(&device.inner, ModelOptions::new().precision(precision)).map(Compiled).or_raise()
    }
}

#[pymethods]
impl Compiled {
    fn input_type(&self, name: &str) -> Option<String> {
        self.0.input_type(name).map(|ty| ty.to_string())
    }

    fn run(
        &self,
        py: Python,
        inputs: Vec<(String, Typed<Py<Memory>>)>,
    ) -> PyResult<Vec<(String, Typed<Memory>)>> {
        let run = || {
            let mut call = self.0.call();
            for (name, (memory, ty, shape)) in &inputs {
                let Memory { device, buffer, offset } = memory.get();
                call = call.input(name, &Array::over(device, buffer.clone(), *offset, ty.parse()?, shape)?);
            }
            let outputs = call.run()?;
            let result = |name: &str| {
                let array = outputs.array(name)?;
                let memory = Memory {
                    device: self.0.device().clone(),
                    buffer: array.buffer().0.clone(),
                    offset: array.buffer().1,
                };
                Ok((name.to_owned(), (memory, array.data_type().to_string(), array.shape().to_vec())))
            };
            self.0.outputs().map(result).collect::<anywarp::Result<_>>()
        };
        py.detach(run).or_raise()
    }
}
