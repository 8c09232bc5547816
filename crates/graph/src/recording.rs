//! The operations of a graph as they were written, with where each came from.

use crate::operation::{Kind, Operation};
use anywarp_runtime::{Error, Format};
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
}

impl std::fmt::Display for Origin {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Origin::Caller(location) => write!(f, "{}, line {}", location.file(), location.line()),
            Origin::Line(Some(file), line) => write!(f, "{file}, line {line}"),
            Origin::Line(None, line) => write!(f, "line {line}"),
        }
    }
}

/// Says which operation on which shapes an error is about.
pub fn blame(error: Error, origin: &Origin, name: &str, operands: &[&Kind]) -> Error {
    let kinds: Vec<String> = operands.iter().take(16).map(|kind| kind.to_string()).collect();
    let of = if kinds.is_empty() { "" } else { " of " };
    error.within(format_args!("`{name}`{of}{}", kinds.join(" and "))).within(origin)
}
