//! What a plan's kernels do, in words.

use super::{Home, kind_of};
use crate::emit::Emitted;
use crate::fuse::{Form, Group};
use crate::node::{NodeId, Nodes};
use crate::recording::Recording;

/// One of the kernels that a call runs. How a graph is split into kernels may change between releases.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelSummary {
    /// `map`, `reduce`, `matmul` or `sort`.
    pub kind: &'static str,
    /// The operations that are fused into it, each named once.
    pub operations: Vec<&'static str>,
    /// The inputs and temporaries that it reads, each with its type and shape.
    pub reads: Vec<String>,
    /// The outputs and temporaries that it writes.
    pub writes: Vec<String>,
}

impl std::fmt::Display for KernelSummary {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (reads, writes) = (self.reads.join(", "), self.writes.join(", "));
        write!(f, "{} ({}): {reads} -> {writes}", self.kind, self.operations.join(" "))
    }
}

pub(super) fn summarise(
    recording: &Recording,
    nodes: &Nodes,
    group: &Group,
    kernel: &Emitted,
    homes: &[Home],
) -> KernelSummary {
    let buffers = |is_written: bool| {
        let all = kernel.buffers.iter().zip(homes).filter(|(id, _)| group.nodes.contains(id) == is_written);
        let describe = |(&id, home): (&NodeId, &Home)| {
            let name = match *home {
                Home::Input(number) => recording.inputs[number].name.clone(),
                Home::Output(number) => recording.outputs[number].name.clone(),
                Home::Temporary(number) => format!("#{number}"),
                Home::Constant(_) => "#constant".to_owned(),
            };
            format!("{name} {}", kind_of(nodes, id))
        };
        all.map(describe).collect()
    };
    let mut operations = Vec::new();
    for name in kernel.computed.iter().map(|&id| nodes.names[id]) {
        if !operations.contains(&name) {
            operations.push(name);
        }
    }
    let kind = match group.form {
        Form::Map { .. } => "map",
        Form::Reduce { .. } => "reduce",
        Form::Product(_) => "matmul",
        Form::Merge(_) => "sort",
    };
    KernelSummary { kind, operations, reads: buffers(false), writes: buffers(true) }
}
