//! What a graph keeps on its device from call to call: its constants, and what is computed from them alone.

use crate::node::{Node, Nodes};
use anywarp_ir::lock;
use anywarp_runtime::{Buffer, Digest, Result, digest};
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex, Weak};

/// The plans for different shapes share these, so that a model's weights are on the device once.
#[derive(Default)]
pub struct Constants(Mutex<FxHashMap<Digest, Weak<Buffer>>>);

/// For each node that depends on no input, a name for its value.
pub fn digests(nodes: &Nodes, is_constant: &[bool]) -> Vec<Option<Digest>> {
    let mut all: Vec<Option<Digest>> = Vec::new();
    for (Node { primitive, operands, ty, shape }, is_constant) in nodes.iter().zip(is_constant) {
        let operands: Vec<_> = operands.iter().map(|&operand| all[operand]).collect();
        all.push(
            is_constant.then(|| digest(&[format!("{primitive:?} {operands:?} {ty} {shape:?}").as_bytes()])),
        );
    }
    all
}

impl Constants {
    pub fn get(&self, name: &Digest) -> Option<Arc<Buffer>> {
        lock(&self.0).get(name)?.upgrade()
    }

    pub fn insert(&self, name: Digest, buffer: &Arc<Buffer>) {
        lock(&self.0).insert(name, Arc::downgrade(buffer));
    }

    pub fn get_or_make(&self, name: Digest, make: impl FnOnce() -> Result<Buffer>) -> Result<Arc<Buffer>> {
        self.get(&name).map_or_else(|| make().map(Arc::new).inspect(|buffer| self.insert(name, buffer)), Ok)
    }

    pub fn forget_dropped(&self) {
        lock(&self.0).retain(|_, buffer| buffer.strong_count() > 0);
    }
}
