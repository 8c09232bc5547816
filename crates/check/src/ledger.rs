//! What is known of a device's memory from launch to launch.

use crate::Quarantine;
use crate::written::Written;
use anywarp_ir::Allocation;
use anywarp_ir::lock;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Arc, Mutex};

const MAX_FREED_BYTES: u64 = 1 << 30;
const MAX_FREED_ALLOCATIONS: usize = 4096;

pub struct Ledger {
    /// The allocations that began with no defined contents, by address.
    written: Mutex<BTreeMap<u64, Arc<Written>>>,
    /// The addresses of the allocations that are not the user's to mend.
    unwatched: Mutex<BTreeSet<u64>>,
    pub(crate) freed: Quarantine,
}

impl Default for Ledger {
    fn default() -> Self {
        let freed = Quarantine::new(MAX_FREED_ALLOCATIONS, MAX_FREED_BYTES);
        Ledger { written: Mutex::default(), unwatched: Mutex::default(), freed }
    }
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
        self.freed.hold(allocation, memory);
    }

    pub(crate) fn written(&self, address: u64) -> Option<Arc<Written>> {
        lock(&self.written).get(&address).cloned()
    }

    pub(crate) fn is_unwatched(&self, address: u64) -> bool {
        lock(&self.unwatched).contains(&address)
    }
}
