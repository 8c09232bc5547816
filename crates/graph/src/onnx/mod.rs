//! ONNX models. For the shapes of each call, `import` records a model as a graph. So it needs no inference of shapes of its own, and
//! the model's arithmetic on shapes is done on numbers.

mod call;
mod images;
mod import;
mod operators;
mod options;
mod proto;
mod tensors;

pub use import::{Imported, import};
pub use options::{ImageLayout, ModelOptions, Precision};

use crate::compiled::Source;
use crate::operation::{Kind, OPEN};
use crate::{CompiledGraph, DataType, listed, malformed};
use anywarp_runtime::{Device, Error, ErrorKind, Result, read_file};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;
use tensors::{Reader, Stored, data_type};

/// That of a protocol buffer.
const MAX_FILE_BYTES: u64 = i32::MAX as u64;
const OPSETS: RangeInclusive<i64> = 7..=29;

/// An ONNX model. Clones share its weights.
#[derive(Clone)]
pub struct Model(Arc<Contents>);

struct Contents {
    opset: i64,
    inputs: Vec<Port>,
    outputs: Vec<Port>,
    initializers: FxHashMap<String, Stored>,
    /// Only those that an output depends on, in order.
    nodes: Vec<Node>,
    unsupported: Vec<String>,
}

struct Node {
    proto: proto::Node,
    /// Its attribute `value`.
    value: Option<Stored>,
}

/// An input or an output of a [`Model`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Port {
    /// Its name.
    pub name: String,
    /// `None` if it is no tensor, or one of a type that graphs lack.
    pub data_type: Option<DataType>,
    /// With [`OPEN`] for a size that each call decides. `None` if the model does not even give the number of axes.
    pub shape: Option<Vec<i64>>,
    description: String,
}

/// Its type and shape, with the names that the model gives to open sizes.
impl std::fmt::Display for Port {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.description)
    }
}

impl Port {
    pub(crate) fn kind(&self) -> Kind {
        Kind { ty: self.data_type.unwrap_or(DataType::F32), shape: self.shape.clone().unwrap_or(vec![OPEN]) }
    }
}

fn is_standard(domain: &str) -> bool {
    matches!(domain, "" | "ai.onnx")
}

/// Reads a model's parts, and collects what it cannot run.
struct Loader<'a> {
    reader: Reader<'a>,
    unsupported: BTreeSet<String>,
}

impl Loader<'_> {
    fn data_type(&mut self, number: i64) -> Option<DataType> {
        data_type(number).map_err(|name| self.unsupported.insert(format!("the type {name}"))).ok()
    }

    fn port(&mut self, info: &proto::ValueInfo, is_input: bool) -> Port {
        let name = info.name.clone();
        let Some(tensor) = info.ty.as_ref().and_then(|ty| ty.tensor.as_ref()) else {
            self.unsupported
                .extend((is_input || info.ty.is_some()).then(|| "values that are no tensors".to_owned()));
            return Port { name, data_type: None, shape: None, description: "no known tensor".to_owned() };
        };
        let number = |size: &proto::Size| size.number.filter(|&number| number >= 0);
        let text = |size: &proto::Size| match (number(size), &*size.name) {
            (Some(number), _) => number.to_string(),
            (None, "") => "?".to_owned(),
            (None, name) => name.to_owned(),
        };
        let sizes = tensor.shape.as_ref().map(|shape| &shape.sizes);
        let texts =
            sizes.map_or("...".to_owned(), |sizes| sizes.iter().map(text).collect::<Vec<_>>().join(", "));
        let type_name = data_type(tensor.element.into()).map_or_else(|name| name, |ty| ty.to_string());
        Port {
            name,
            data_type: self.data_type(tensor.element.into()),
            shape: sizes.map(|sizes| sizes.iter().map(|size| number(size).unwrap_or(OPEN)).collect()),
            description: format!("{type_name}[{texts}]"),
        }
    }

    fn tensor(&mut self, tensor: &proto::Tensor) -> Result<Option<Stored>> {
        let stored = self.data_type(tensor.element.into()).map(|ty| self.reader.read(tensor, ty));
        stored.transpose().map_err(|error| error.within(format_args!("tensor `{}`", tensor.name)))
    }

    fn node(&mut self, mut proto: proto::Node) -> Result<Node> {
        if !is_standard(&proto.domain) {
            self.unsupported.insert(format!("{}.{}", proto.domain, proto.operator));
        } else if operators::find(&proto.operator).is_none() {
            self.unsupported.insert(proto.operator.clone());
        }
        let mut value = None;
        for attribute in &mut proto.attributes {
            match (&*proto.operator, &*attribute.name, attribute.tensor.take()) {
                ("Cast", "to", _) => _ = self.data_type(attribute.integer),
                (_, "value", Some(tensor)) => value = self.tensor(&tensor)?,
                _ => {}
            }
        }
        Ok(Node { proto, value })
    }

    fn contents(mut self, model: proto::Model) -> Result<Contents> {
        let graph = model.graph.ok_or_else(|| malformed("this is no ONNX model, since it has no graph"))?;
        if graph.outputs.is_empty() {
            return Err(malformed("the model has no output"));
        }
        // The list of opsets follows the graph in a file.
        let opset = model.opsets.iter().find(|opset| is_standard(&opset.domain)).map(|opset| opset.version);
        if model.opsets.is_empty() {
            return Err(malformed("the model names no opset, so it may be cut short"));
        }
        if let Some(opset) = opset.filter(|opset| !OPSETS.contains(opset)) {
            self.unsupported.insert(format!(
                "opset {opset} (only {} to {} are known)",
                OPSETS.start(),
                OPSETS.end()
            ));
        }
        self.unsupported.extend(graph.sparse_initializers.first().map(|_| "sparse initializers".to_owned()));

        let mut needed: FxHashSet<String> = graph.outputs.iter().map(|output| output.name.clone()).collect();
        let mut nodes = Vec::new();
        for node in graph.nodes.into_iter().rev() {
            if node.outputs.iter().any(|output| !output.is_empty() && needed.contains(output)) {
                needed.extend(node.inputs.iter().cloned());
                nodes.push(self.node(node)?);
            }
        }
        nodes.reverse();
        let mut initializers = FxHashMap::default();
        for tensor in graph.initializers.iter().filter(|tensor| needed.contains(&tensor.name)) {
            initializers.extend(self.tensor(tensor)?.map(|stored| (tensor.name.clone(), stored)));
        }
        // Old models list their weights among the inputs too.
        let weights: FxHashSet<&String> = graph.initializers.iter().map(|tensor| &tensor.name).collect();
        let inputs = graph.inputs.iter().filter(|input| !weights.contains(&input.name));
        Ok(Contents {
            opset: opset.unwrap_or(*OPSETS.end()),
            inputs: inputs.map(|input| self.port(input, true)).collect(),
            outputs: graph.outputs.iter().map(|output| self.port(output, false)).collect(),
            initializers,
            nodes,
            unsupported: self.unsupported.into_iter().collect(),
        })
    }
}

impl Model {
    /// Reads a model, and its external weights, which must lie in its folder or below.
    pub fn load(path: impl AsRef<Path>) -> Result<Model> {
        let path = path.as_ref();
        let bytes = read_file(path, MAX_FILE_BYTES)?;
        Model::read(bytes, path.parent()).map_err(|error| error.within(path.display()))
    }

    /// A model that has no external weights.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Model> {
        Model::read(bytes.into(), None)
    }

    fn read(bytes: Vec<u8>, folder: Option<&Path>) -> Result<Model> {
        let loader = Loader { reader: Reader::new(folder), unsupported: BTreeSet::new() };
        Ok(Model(loader.contents(proto::decode(bytes.into())?)?.into()))
    }

    /// Whether a file is meant as a model. One starts with the version of its format, in a byte that no text has.
    #[doc(hidden)]
    pub fn is_in(path: &Path) -> bool {
        const VERSION_FIELD: u8 = 0x08;
        let starts_so = || {
            let mut start = [0; 2];
            let read = std::fs::File::open(path)
                .and_then(|mut file| std::io::Read::read_exact(&mut file, &mut start));
            read.is_ok() && matches!(start, [VERSION_FIELD, 1..64])
        };
        path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("onnx"))
            || path.is_file() && starts_so()
    }

    /// The version of ONNX's operators that it uses.
    pub fn opset(&self) -> i64 {
        self.0.opset
    }

    /// What each call must give.
    pub fn inputs(&self) -> &[Port] {
        &self.0.inputs
    }

    /// What each call gives back.
    pub fn outputs(&self) -> &[Port] {
        &self.0.outputs
    }

    /// Each operator and type that keeps it from running.
    pub fn unsupported(&self) -> &[String] {
        &self.0.unsupported
    }

    /// The model, ready for calls on `device`. Its kernels are built at the first call with each set of shapes.
    pub fn compile(&self, device: &Device, options: ModelOptions) -> Result<CompiledGraph> {
        if !self.0.unsupported.is_empty() {
            let problem = format!("the model uses what is not supported: {}", self.0.unsupported.join(", "));
            return Err(Error::new(ErrorKind::Unsupported, problem));
        }
        let names = || self.0.outputs.iter().map(|port| &*port.name);
        if let Some(name) = options.image_outputs.iter().find(|name| !names().any(|own| own == *name)) {
            return Err(malformed(format!("there is no output `{name}`; there are {}", listed(names()))));
        }
        let mut ranges = [options.input_range, options.output_range].into_iter();
        if let Some([black, white]) = ranges.find(|[black, white]| !(white - black).is_normal()) {
            return Err(malformed(format!("a range needs two different numbers, not {black} and {white}")));
        }
        Ok(CompiledGraph::new(device, Source::Model(self.clone(), options)))
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Model({} nodes of opset {})", self.0.nodes.len(), self.0.opset)
    }
}
