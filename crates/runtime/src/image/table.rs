//! A device's texture objects. They never change, so a kernel can be compiled for what one holds.

use crate::{Buffer, Device, Result};
use anywarp_devicelib::sampler::{OBJECT_BYTES, ObjectWords, TABLE_OBJECTS};
use std::collections::{BTreeSet, HashMap};

#[derive(Default)]
pub struct TextureTable {
    /// Handles reach only the first.
    pages: Vec<Buffer>,
    /// Number 0 is never given out, so that it can stand for none.
    free: BTreeSet<u32>,
    live: HashMap<u64, ObjectWords>,
}

impl TextureTable {
    fn grow(&mut self, device: &Device) -> Result<()> {
        let first = self.pages.len() as u32 * TABLE_OBJECTS;
        self.pages.push(device.alloc_labelled((TABLE_OBJECTS * OBJECT_BYTES).into(), "the texture objects")?);
        self.free.extend(first.max(1)..first + TABLE_OBJECTS);
        Ok(())
    }

    /// Of the first page.
    pub fn address(&mut self, device: &Device) -> Result<u64> {
        if self.pages.is_empty() {
            self.grow(device)?;
        }
        Ok(self.pages[0].address())
    }

    pub fn words(&self, address: u64) -> Option<ObjectWords> {
        self.live.get(&address).copied()
    }

    /// Gives the object's address.
    fn write(&self, number: u32, words: &ObjectWords) -> Result<u64> {
        let (page, offset) = (
            &self.pages[(number / TABLE_OBJECTS) as usize],
            u64::from(number % TABLE_OBJECTS * OBJECT_BYTES),
        );
        page.write(offset, words.map(u32::to_le_bytes).as_flattened()).map(|()| page.address() + offset)
    }

    /// Gives its number and its address.
    pub(super) fn insert(&mut self, device: &Device, words: ObjectWords) -> Result<(u32, u64)> {
        loop {
            let Some(number) = self.free.pop_first() else {
                self.grow(device)?;
                continue;
            };
            let address = self.write(number, &words)?;
            self.live.insert(address, words);
            return Ok((number, address));
        }
    }

    /// It is cleared, so that a kernel which still uses it fails.
    pub(super) fn remove(&mut self, number: u32, address: u64) {
        self.live.remove(&address);
        self.free.extend(self.write(number, &Default::default()).map(|_| number));
    }
}
