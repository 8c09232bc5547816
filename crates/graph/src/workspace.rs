//! The memory that calls borrow.

use crate::plan::Plan;

use crate::hazards::Hazards;
use anywarp_runtime::{Buffer, Device, Result};
use std::sync::Arc;

/// What calls that run one after another share.
#[derive(Default)]
pub struct Workspace {
    temporaries: Vec<Arc<Buffer>>,
    pub hazards: Hazards,
}

impl Workspace {
    /// Each is at least as large as asked.
    pub fn buffers(&mut self, device: &Device, sizes: &[u64]) -> Result<&[Arc<Buffer>]> {
        for (slot, &size) in sizes.iter().enumerate() {
            match self.temporaries.get_mut(slot) {
                Some(buffer) if buffer.size() >= size => {}
                Some(buffer) => *buffer = device.alloc(size)?.into(),
                None => self.temporaries.push(device.alloc(size)?.into()),
            }
        }
        Ok(&self.temporaries[..sizes.len()])
    }
}

/// What must live until a call's launches have run.
pub struct Lease {
    pub _plan: Arc<Plan>,
    pub _memory: Vec<Arc<Buffer>>,
}
