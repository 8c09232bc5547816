//! Memory that a graph's nodes allocate and free.
//!
//! Its address must be known when the node is made, and be the same in each launch. So it is made with the node and lasts as long, and
//! a launch only changes whether it counts as allocated.

use super::{Graphs, Work};
use crate::{Address, Allocation, Cause, Context, Handles, Kind, Result, Usage, lock, require};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

pub struct GraphMemory {
    pub address: Address,
    size: u64,
    allocations: Arc<Handles<Allocation>>,
    ledger: Arc<Ledger>,
}

/// No memory is dropped while one of these is locked.
#[derive(Default)]
pub(super) struct Ledger {
    /// That which no node frees yet.
    unfreed: Mutex<BTreeMap<Address, Weak<GraphMemory>>>,
    /// That which a launch has allocated, and so outlives its graph.
    allocated: Mutex<BTreeMap<Address, Arc<GraphMemory>>>,
    usage: Mutex<Usage>,
}

impl Drop for GraphMemory {
    fn drop(&mut self) {
        lock(&self.ledger.unfreed).remove(&self.address);
        lock(&self.ledger.usage).reserved -= self.size;
        self.allocations.remove(self.address);
    }
}

impl Ledger {
    fn free(&self, address: Address) -> Option<Arc<GraphMemory>> {
        let memory = lock(&self.allocated).remove(&address)?;
        lock(&self.usage).used -= memory.size;
        Some(memory)
    }

    /// Follows a launch of this work, and gives the memory that it must hold.
    pub fn launch(&self, all: &[&Work], frees_first: bool) -> Result<Vec<Arc<GraphMemory>>> {
        let is_allocated = |work: &&Work| matches!(work, Work::Allocate(own) if lock(&self.allocated).contains_key(&own.address));
        require(frees_first || !all.iter().any(is_allocated))?;
        let mut held = Vec::new();
        for work in all {
            let (Work::Allocate(memory) | Work::Free(memory)) = work else { continue };
            held.push(memory.clone());
            self.free(memory.address);
            if let Work::Allocate(_) = work {
                lock(&self.allocated).insert(memory.address, memory.clone());
                lock(&self.usage).grow(memory.size, 0);
            }
        }
        Ok(held)
    }

    pub fn reset(&self) {
        let addresses: Vec<Address> = lock(&self.allocated).keys().copied().collect();
        addresses.into_iter().for_each(|address| _ = self.free(address));
    }
}

impl Graphs {
    /// For a node that frees it. There can be only one.
    pub fn memory_to_free(&self, address: Address) -> Result<Arc<GraphMemory>> {
        let found = lock(&self.memory.unfreed).remove(&address);
        Ok(found.and_then(|memory| memory.upgrade()).ok_or(Cause::InvalidValue)?)
    }

    /// Frees it outside any graph.
    pub(crate) fn free_memory(&self, address: Address) -> Result<Arc<GraphMemory>> {
        Ok(self.memory.free(address).ok_or(Cause::InvalidValue)?)
    }

    pub fn memory_usage<T>(&self, access: impl FnOnce(&mut Usage) -> T) -> T {
        access(&mut lock(&self.memory.usage))
    }
}

impl Context {
    pub fn graph_memory(&self, size: u64) -> Result<Arc<GraphMemory>> {
        let address = self.adopt(self.new_buffer(size, Kind::Graph)?, Kind::Graph);
        let ledger = self.graphs.memory.clone();
        lock(&ledger.usage).grow(0, size);
        let memory = Arc::new(GraphMemory { address, size, allocations: self.allocations.clone(), ledger });
        lock(&memory.ledger.unfreed).insert(address, Arc::downgrade(&memory));
        Ok(memory)
    }
}
