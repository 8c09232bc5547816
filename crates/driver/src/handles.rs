//! Objects that the program holds by a number. A number that was not handed out is never followed.

use crate::lock;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

pub type Handle = u64;

pub struct Handles<T>(Mutex<BTreeMap<Handle, Arc<T>>>);

pub fn handle_of<T>(object: &Arc<T>) -> Handle {
    Arc::as_ptr(object).expose_provenance() as Handle
}

impl<T> Handles<T> {
    pub const fn new() -> Self {
        Handles(Mutex::new(BTreeMap::new()))
    }

    /// Its handle is its address.
    pub fn add(&self, object: impl Into<Arc<T>>) -> Handle {
        let object = object.into();
        self.add_as(handle_of(&object), object)
    }

    pub fn add_as(&self, handle: Handle, object: impl Into<Arc<T>>) -> Handle {
        lock(&self.0).insert(handle, object.into());
        handle
    }

    pub fn get(&self, handle: Handle) -> Option<Arc<T>> {
        lock(&self.0).get(&handle).cloned()
    }

    /// The last one whose handle is not above `handle`.
    pub fn at_or_before(&self, handle: Handle) -> Option<Arc<T>> {
        lock(&self.0).range(..=handle).next_back().map(|(_, object)| object.clone())
    }

    pub fn remove(&self, handle: Handle) -> Option<Arc<T>> {
        lock(&self.0).remove(&handle)
    }

    pub fn retain(&self, keep: impl Fn(&T) -> bool) {
        // Dropping an object may use this table.
        let _gone: Vec<_> = lock(&self.0).extract_if(.., |_, object| !keep(object)).collect();
    }

    pub fn clear(&self) {
        self.retain(|_| false);
    }

    /// `visit` must not use this table.
    pub fn each(&self, mut visit: impl FnMut(&T)) {
        lock(&self.0).values().for_each(|object| visit(object));
    }

    pub fn all(&self) -> Vec<Arc<T>> {
        lock(&self.0).values().cloned().collect()
    }
}

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Self::new()
    }
}
