//! A module's variables. Each device has one copy, which all the module's kernels share.

use crate::{Buffer, Device, Result};
use anywarp_ir::ModuleImage;
use anywarp_ir::lock;
use std::sync::{Arc, Mutex};

pub struct Variables {
    pub(crate) image: Arc<ModuleImage>,
    /// Whether kernels can write any of it.
    is_writable: bool,
    copies: Mutex<Vec<(Device, Arc<Buffer>)>>,
}

impl Variables {
    pub fn new(image: Arc<ModuleImage>, is_writable: bool) -> Self {
        Variables { image, is_writable, copies: Mutex::default() }
    }

    /// Uploads them on first use.
    pub fn on(&self, device: &Device) -> Result<Arc<Buffer>> {
        let mut copies = lock(&self.copies);
        if let Some((_, copy)) = copies.iter().find(|(owner, _)| owner.is(device)) {
            return Ok(copy.clone());
        }
        let copy = Arc::new(device.alloc_labelled(self.image.size, "the module's code and variables")?);
        self.image.segments.iter().try_for_each(|(start, bytes)| copy.write(*start, bytes))?;
        self.relocated(copy.address()).try_for_each(|(place, bytes)| copy.write(place, &bytes))?;
        copies.push((device.clone(), copy.clone()));
        Ok(copy)
    }

    /// The place and the bytes of each relocation, in a copy at `address`.
    fn relocated(&self, address: u64) -> impl Iterator<Item = (u64, Vec<u8>)> {
        self.image.relocations.iter().map(move |relocation| {
            let target = address.wrapping_add(relocation.target).to_le_bytes();
            (relocation.place, target[relocation.part.clone()].to_vec())
        })
    }

    /// Whether a device's copy is as a new one would be, and will stay so during a launch.
    pub(crate) fn are_constant_on(&self, device: &Device) -> Result<bool> {
        if self.is_writable {
            return Ok(false);
        }
        // The host may write what kernels cannot.
        let copy = self.on(device)?;
        let mut new = vec![0; self.image.size as usize];
        let mut put = |place: u64, bytes: &[u8]| new[place as usize..][..bytes.len()].copy_from_slice(bytes);
        self.image.segments.iter().for_each(|(start, bytes)| put(*start, bytes));
        self.relocated(copy.address()).for_each(|(place, bytes)| put(place, &bytes));
        Ok(copy.to_vec()? == new)
    }
}
