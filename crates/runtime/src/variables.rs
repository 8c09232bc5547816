//! A module's variables. Each device has one copy, which all the module's kernels share.

use crate::{Buffer, Device, Result};
use anywarp_ir::ModuleImage;
use anywarp_ir::lock;
use std::sync::{Arc, Mutex};

pub struct Variables {
    pub(crate) image: Arc<ModuleImage>,
    copies: Mutex<Vec<(Device, Arc<Buffer>)>>,
}

impl Variables {
    pub fn new(image: Arc<ModuleImage>) -> Self {
        Variables { image, copies: Mutex::default() }
    }

    /// Uploads them on first use.
    pub fn on(&self, device: &Device) -> Result<Arc<Buffer>> {
        let mut copies = lock(&self.copies);
        if let Some((_, copy)) = copies.iter().find(|(owner, _)| owner.is(device)) {
            return Ok(copy.clone());
        }
        let copy = Arc::new(device.alloc_labelled(self.image.size, "the module's code and variables")?);
        self.image.segments.iter().try_for_each(|(start, bytes)| copy.write(*start, bytes))?;
        let address = copy.address();
        for relocation in &self.image.relocations {
            copy.write(
                relocation.place,
                &address.wrapping_add(relocation.target).to_le_bytes()[relocation.part.clone()],
            )?;
        }
        copies.push((device.clone(), copy.clone()));
        Ok(copy)
    }
}
