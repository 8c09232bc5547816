//! What is known of a device's memory from launch to launch.

use crate::lock;
use crate::written::Written;
use anywarp_ir::Allocation;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::{Arc, Mutex};

/// Freed memory is held back until there is more of it than this, in more than one allocation.
const MAX_FREED_BYTES: u64 = 1 << 30;
const MAX_FREED_ALLOCATIONS: usize = 4096;

#[derive(Default)]
pub struct Ledger {
    /// The allocations that began with no defined contents, by address.
    written: Mutex<BTreeMap<u64, Arc<Written>>>,
    /// The addresses of the allocations that are not the user's to mend.
    unwatched: Mutex<BTreeSet<u64>>,
    /// Oldest first, each with what keeps its addresses from being used again.
    freed: Mutex<VecDeque<(Allocation, Box<dyn Send>)>>,
}

impl Ledger {
    pub fn leave_unwritten(&self, address: u64, size: u64) {
        lock(&self.written).insert(address, Arc::new(Written::none_of(size)));
    }

    /// Accesses within the allocation at `address` are not checked.
    pub fn leave_unwatched(&self, address: u64) {
        lock(&self.unwatched).insert(address);
    }

    /// The host has written these offsets of the allocation at `address`.
    pub fn write(&self, address: u64, rows: &[Range<u64>]) {
        if let Some(written) = self.written(address) {
            rows.iter().for_each(|row| written.mark(row.clone()));
        }
    }

    pub fn free(&self, allocation: Allocation, memory: Box<dyn Send>) {
        lock(&self.written).remove(&allocation.address);
        lock(&self.unwatched).remove(&allocation.address);
        let mut freed = lock(&self.freed);
        freed.push_back((allocation, memory));
        let mut bytes: u64 = freed.iter().map(|(allocation, _)| allocation.size).sum();
        while freed.len() > MAX_FREED_ALLOCATIONS || bytes > MAX_FREED_BYTES && freed.len() > 1 {
            bytes -= freed.pop_front().map_or(0, |(allocation, _)| allocation.size);
        }
    }

    pub(crate) fn written(&self, address: u64) -> Option<Arc<Written>> {
        lock(&self.written).get(&address).cloned()
    }

    pub(crate) fn is_unwatched(&self, address: u64) -> bool {
        lock(&self.unwatched).contains(&address)
    }

    pub(crate) fn freed_at(&self, address: u64) -> Option<Allocation> {
        let freed = lock(&self.freed);
        freed
            .iter()
            .map(|(allocation, _)| allocation)
            .find(|freed| freed.offset_of(address, 1).is_some())
            .cloned()
    }
}
