//! What a check reports.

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

impl Finding {
    /// The guest instructions, in order.
    pub fn origins(&self) -> Vec<u32> {
        let mut origins: Vec<u32> = self.parties.iter().filter_map(|party| party.origin).collect();
        origins.sort_unstable();
        origins.dedup();
        origins
    }
}
