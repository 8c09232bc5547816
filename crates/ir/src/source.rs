//! What a module's debug information says of its source, for reports.

use crate::Space;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;

/// A place in a program's source. Lines and columns count from 1, and are 0 where they are not known.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct SourceFrame {
    /// The function that it lies in.
    pub function: Option<String>,
    /// The source file. For host code without debug information, it is the executable or the library.
    pub file: String,
    /// The line in that file.
    pub line: u32,
    /// The column in that line.
    pub column: u32,
    /// The text of that line, if it could be read.
    pub text: Option<String>,
}

impl SourceFrame {
    #[doc(hidden)]
    pub fn new(function: Option<String>, file: impl Into<String>, line: u32, column: u32) -> Self {
        SourceFrame { function, file: file.into(), line, column, text: None }
    }
}

/// Where the host's program was when it called anywarp.
pub trait CallStack: Send + Sync {
    /// Innermost first. This may be slow.
    fn frames(&self) -> Vec<SourceFrame>;
}

/// What reports call an allocation.
#[derive(Clone)]
pub struct Label {
    pub name: String,
    pub made_at: Option<Arc<dyn CallStack>>,
}

impl From<&str> for Label {
    fn from(name: &str) -> Self {
        Label { name: name.to_owned(), made_at: None }
    }
}

impl std::fmt::Display for Label {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

impl std::fmt::Debug for Label {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.name.fmt(f)
    }
}

/// A variable in shared or local memory.
#[derive(Clone, Debug)]
pub struct Array {
    pub name: String,
    pub space: Space,
    pub extent: ArrayExtent,
    pub declared_at: Option<SourceFrame>,
}

#[derive(Clone, Debug)]
pub enum ArrayExtent {
    Fixed(Range<u32>),
    /// All the shared memory that a launch adds, from this address on.
    Rest(u32),
    /// The part of that which the launch gives to the argument at this offset.
    Argument(u32),
}

/// The variables of one kernel.
#[derive(Clone, Debug, Default)]
pub struct Arrays {
    pub all: Vec<Array>,
    /// For the origin of an access, those that its pointer may come from. Machine code does not say.
    pub reached: Option<FxHashMap<u32, Vec<usize>>>,
}
