//! The operations of a graph as they were written, with where each came from.

use crate::operation::{Kind, Operation};
use anywarp_runtime::{Error, Format};
use std::collections::BTreeSet;
use std::panic::Location;
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Recording {
    /// Operands come before their users.
    pub entries: Vec<Entry>,
    pub inputs: Vec<InputPort>,
    pub outputs: Vec<OutputPort>,
}

#[derive(Clone)]
pub struct Entry {
    /// What the user called the operation.
    pub name: &'static str,
    pub operation: Operation,
    pub operands: Vec<usize>,
    pub kind: Kind,
    pub origin: Origin,
}

#[derive(Clone)]
pub struct InputPort {
    pub name: String,
    pub kind: Kind,
    pub has_channels_first: bool,
}

#[derive(Clone)]
pub struct OutputPort {
    pub name: String,
    pub entry: usize,
    pub format: Option<Format>,
}

#[derive(Clone)]
pub enum Origin {
    Caller(&'static Location<'static>),
    Line(Option<Arc<str>>, usize),
    /// Such as a node of a model.
    Named(Arc<str>),
}

impl std::fmt::Display for Origin {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Origin::Caller(location) => write!(f, "{}, line {}", location.file(), location.line()),
            Origin::Line(Some(file), line) => write!(f, "{file}, line {line}"),
            Origin::Named(place) => f.write_str(place),
            Origin::Line(None, line) => write!(f, "line {line}"),
        }
    }
}

impl Recording {
    /// The entries that one depends on, with that as the only output, which has no name. Also gives the old numbers of its inputs.
    pub fn of_entry(&self, last: usize) -> (Recording, Vec<usize>) {
        let (mut needed, mut waiting) = (BTreeSet::new(), vec![last]);
        while let Some(entry) = waiting.pop() {
            if needed.insert(entry) {
                waiting.extend(&self.entries[entry].operands);
            }
        }
        let (old, mut part, mut inputs) = (Vec::from_iter(needed), Recording::default(), Vec::new());
        for mut entry in old.iter().map(|&entry| self.entries[entry].clone()) {
            entry
                .operands
                .iter_mut()
                .for_each(|operand| *operand = old.partition_point(|other| other < operand));
            if let Operation::Input(number, _) = &mut entry.operation {
                part.inputs.push(self.inputs[*number].clone());
                inputs.push(std::mem::replace(number, part.inputs.len() - 1));
            }
            part.entries.push(entry);
        }
        part.outputs.push(OutputPort { name: String::new(), entry: old.len() - 1, format: None });
        (part, inputs)
    }
}

/// Says which operation on which shapes an error is about.
pub fn blame(error: Error, origin: &Origin, name: &str, operands: &[&Kind]) -> Error {
    let kinds: Vec<String> = operands.iter().take(16).map(|kind| kind.to_string()).collect();
    let of = if kinds.is_empty() { "" } else { " of " };
    error.within(format_args!("`{name}`{of}{}", kinds.join(" and "))).within(origin)
}
