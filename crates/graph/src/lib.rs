//! Image and tensor graphs, and their compiler.
//!
//! **Internal:** only what the `anywarp` crate re-exports is stable.
//!
//! A [`Graph`] records operations, and `infer` checks each as far as open dimensions allow. For the shapes
//! of a call, `expand` turns them into a few primitives, `fuse` decides which results are stored, `emit`
//! builds a kernel's IR for each group of those, and `plan` compiles them and shares out temporaries.
//! `onnx` records a model as a graph.

mod array;
mod blob;
mod blocking;
mod bounds;
mod call;
mod compiled;
mod constants;
mod data;
mod element;
mod emit;
mod expand;
mod files;
mod fuse;
mod graph;
mod hazards;
mod infer;
mod layers;
mod layout;
mod node;
mod onnx;
mod operation;
mod operators;
mod plan;
mod queue;
mod recording;
mod target;
mod tensor;
mod text;
mod windows;
mod workspace;

pub use array::Array;
pub use call::Call;
pub use compiled::CompiledGraph;
pub use data::{Data, Input, Outputs};
pub use element::{DataType, Element, convert, from_bytes, to_bytes};
pub use graph::{Graph, Tensor};
pub use half::f16;
pub use onnx::{ImageLayout, Model, ModelOptions, Port, Precision};
pub use operation::{Boundary, OPEN, Reduction, Resize, Stencil};
pub use operators::{Operand, Sizes};
pub use plan::KernelSummary;
pub use queue::{Pending, Queue};
pub use text::Dynamic;
pub use windows::Windows;

use anywarp_runtime::{Error, ErrorKind};

fn malformed(problem: impl Into<String>) -> Error {
    Error::new(ErrorKind::Malformed, problem)
}

/// Names for a message, such as "`a`, `b`".
fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<String> = names.into_iter().map(|name| format!("`{name}`")).collect();
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}
