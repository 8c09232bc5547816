//! What a check reports.

use anywarp_ir::{Allocation, Array};

/// The kinds of bug that a check finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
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
    /// An access leaves the shared or private array that its pointer came from.
    Overrun,
    /// A thread writes to a read-only buffer, or reads a write-only one.
    Permission,
    /// A write lies outside its image, and is dropped.
    DroppedWrite,
    /// Two streams, or a stream and a copy of the host's, access one byte with no order between them.
    StreamRace,
    /// Memory is still allocated when the program exits.
    Leak,
    /// A bad access or a trap has ended a launch, or anywarp could not run the kernel.
    Fault,
}

impl FindingKind {
    #[doc(hidden)]
    pub const ALL: [FindingKind; 10] = {
        use FindingKind::*;
        [
            Race,
            Uninitialised,
            Barrier,
            UseAfterFree,
            Overrun,
            Permission,
            DroppedWrite,
            StreamRace,
            Leak,
            Fault,
        ]
    };

    /// Its name in reports and suppression files, such as `race` or `use-after-free`.
    pub fn name(self) -> &'static str {
        match self {
            FindingKind::Race => "race",
            FindingKind::Uninitialised => "uninitialised",
            FindingKind::Barrier => "barrier",
            FindingKind::UseAfterFree => "use-after-free",
            FindingKind::Overrun => "overrun",
            FindingKind::Permission => "permission",
            FindingKind::DroppedWrite => "dropped-write",
            FindingKind::StreamRace => "stream-race",
            FindingKind::Leak => "leak",
            FindingKind::Fault => "fault",
        }
    }
}

/// Whether a finding fails a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Severity {
    /// It is a bug.
    Error,
    /// It was not seen to do harm, as when several threads store one value.
    Note,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: FindingKind,
    pub severity: Severity,
    pub summary: String,
    pub parties: Vec<Party>,
    pub memory: Option<Memory>,
}

/// What was accessed.
#[derive(Clone, Debug)]
pub enum Memory {
    Allocation(Allocation),
    Array(Array),
}

/// A thread, and what it did.
#[derive(Clone, Debug)]
pub struct Party {
    pub group: [u32; 3],
    pub thread: [u32; 3],
    pub deed: &'static str,
    /// The guest instruction, and then each inlined call that led to it. It is empty if the thread has exited.
    pub origins: Vec<u32>,
}

pub fn within(allocation: &Allocation, address: u64) -> String {
    let Allocation { address: start, size, label } = allocation;
    format!("global memory at offset {} of {label} ({size} bytes)", address - start)
}
