//! Freed memory that is held back, so that its addresses are not used again at once.

use crate::{Finding, FindingKind, Memory, Party, Severity};
use anywarp_ir::Allocation;
use anywarp_ir::lock;
use std::collections::VecDeque;
use std::sync::Mutex;

pub struct Quarantine {
    /// The oldest are let go when there are more than these, or more than one with more bytes than these in all.
    max_allocations: usize,
    max_bytes: u64,
    /// Oldest first, each with what holds its addresses.
    freed: Mutex<VecDeque<(Allocation, Box<dyn Send>)>>,
}

impl Quarantine {
    pub fn new(max_allocations: usize, max_bytes: u64) -> Self {
        Quarantine { max_allocations, max_bytes, freed: Mutex::default() }
    }

    pub fn hold(&self, allocation: Allocation, memory: Box<dyn Send>) {
        let mut freed = lock(&self.freed);
        freed.push_back((allocation, memory));
        let mut bytes: u64 = freed.iter().map(|(allocation, _)| allocation.size).sum();
        while freed.len() > self.max_allocations || bytes > self.max_bytes && freed.len() > 1 {
            bytes -= freed.pop_front().map_or(0, |(allocation, _)| allocation.size);
        }
    }

    /// Lets all go, and says whether there were any.
    pub fn release(&self) -> bool {
        !std::mem::take(&mut *lock(&self.freed)).is_empty()
    }

    pub fn freed_at(&self, address: u64) -> Option<Allocation> {
        let freed = lock(&self.freed);
        let mut allocations = freed.iter().map(|(allocation, _)| allocation);
        allocations.find(|freed| freed.offset_of(address, 1).is_some()).cloned()
    }
}

impl Finding {
    pub fn use_after_free(freed: &Allocation, address: u64, party: Party) -> Self {
        let summary = format!("use after free of {}", crate::finding::within(freed, address));
        let memory = Some(Memory::Allocation(freed.clone()));
        Finding {
            kind: FindingKind::UseAfterFree,
            severity: Severity::Error,
            summary,
            parties: vec![party],
            memory,
        }
    }
}
