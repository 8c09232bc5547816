//! What a check reports.

use anywarp_ir::Allocation;

/// The kinds of bug that a check finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// Two threads access one byte with no order between them. One writes, and not both are atomic.
    Race,
    /// A thread reads memory that nothing has written.
    Uninitialised,
    /// Only part of a workgroup reaches a barrier.
    Barrier,
    /// A thread accesses an allocation that was freed.
    UseAfterFree,
}

impl FindingKind {
    /// `race`, `uninitialised`, `barrier` or `use-after-free`.
    pub fn name(self) -> &'static str {
        match self {
            FindingKind::Race => "race",
            FindingKind::Uninitialised => "uninitialised",
            FindingKind::Barrier => "barrier",
            FindingKind::UseAfterFree => "use-after-free",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: FindingKind,
    pub summary: String,
    pub parties: Vec<Party>,
}

/// A thread, and what it did.
#[derive(Clone, Debug)]
pub struct Party {
    pub group: [u32; 3],
    pub thread: [u32; 3],
    pub deed: &'static str,
    /// The guest instruction, unless the thread has exited.
    pub origin: Option<u32>,
}

pub(crate) fn within(allocation: &Allocation, address: u64) -> String {
    let Allocation { address: start, size, label } = allocation;
    format!("global memory at offset {} of {label} ({size} bytes)", address - start)
}
