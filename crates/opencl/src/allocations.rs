//! The buffers that a capture can reach, or that a check may find unreleased.

use crate::abi::*;
use anywarp::{Buffer, Error, ErrorKind};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, Weak};

/// By address. It stays empty unless launches are recorded or checked.
pub struct Allocations(Option<Mutex<BTreeMap<Address, Weak<Buffer>>>>);

impl Allocations {
    pub fn new(is_needed: bool) -> Self {
        Allocations(is_needed.then(Mutex::default))
    }

    pub fn add(&self, buffer: &Arc<Buffer>) {
        if let Some(mut all) = self.0.as_ref().map(lock) {
            all.retain(|_, other| other.strong_count() > 0);
            all.insert(buffer.address(), Arc::downgrade(buffer));
        }
    }

    pub fn live(&self) -> Vec<Arc<Buffer>> {
        self.0
            .iter()
            .flat_map(|all| lock(all).values().filter_map(Weak::upgrade).collect::<Vec<_>>())
            .collect()
    }

    fn at_or_before(&self, address: Address) -> Option<Arc<Buffer>> {
        lock(self.0.as_ref()?).range(..=address).next_back()?.1.upgrade()
    }
}

impl anywarp_runtime::Allocations for Allocations {
    fn around(&self, address: u64) -> Option<Range<u64>> {
        let buffer = self.at_or_before(address)?;
        Some(buffer.address()..buffer.address() + buffer.size()).filter(|range| address <= range.end)
    }

    fn read(&self, range: Range<u64>) -> anywarp::Result<Vec<u8>> {
        self.at_or_before(range.start)
            .ok_or_else(|| {
                Error::new(ErrorKind::Malformed, "a buffer was released while a launch was recorded")
            })?
            .to_vec()
    }
}
