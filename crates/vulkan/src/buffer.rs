//! Buffers, and copies to and from them.

use crate::Gpu;
use crate::block::{Block, Home};
use anywarp_ir::{Error, Result};
use ash::vk;
use std::ops::Range;
use std::sync::{Arc, PoisonError};

/// Copies pass through host-visible memory in pieces of this size.
const STAGING_BYTES: u64 = 16 << 20;
/// What is mapped at a chosen address has pages of its own, whatever their size.
const LARGEST_PAGE: u64 = 64 << 10;
const PLACING_ATTEMPTS: usize = 16;

pub struct Buffer {
    pub gpu: Arc<Gpu>,
    block: Block,
}

impl Buffer {
    /// Zeroed memory on the device.
    pub fn new(gpu: &Arc<Gpu>, size: u64) -> Result<Self> {
        Buffer { gpu: gpu.clone(), block: Block::new(gpu, size, Home::Device)? }.zeroed()
    }

    /// Zeroed memory that the host reaches at the same address as kernels do.
    pub fn shared_with_host(gpu: &Arc<Gpu>, size: u64) -> Result<Self> {
        let size = size.max(1).checked_next_multiple_of(LARGEST_PAGE).unwrap_or(u64::MAX);
        // Those whose address is taken are held until the end, so that the next gets another.
        let mut rejected = Vec::new();
        while rejected.len() < PLACING_ATTEMPTS {
            let (block, host) = Block::mapped(gpu, size, Home::Host)?;
            let buffer = Buffer { gpu: gpu.clone(), block };
            if host as u64 != block.address && !gpu.adapter.features.places_mappings() {
                return Err(Error::unsupported(format!(
                    "{} lacks VK_EXT_map_memory_placed, so it cannot share an address with the host",
                    gpu.adapter.name
                )));
            }
            if host as u64 == block.address || block.move_to_address(gpu, size)? {
                return buffer.zeroed();
            }
            rejected.push(buffer);
        }
        Err(Error::limit(format!(
            "each address that {} offered for {size} bytes is taken in this process",
            gpu.adapter.name
        )))
    }

    fn zeroed(self) -> Result<Self> {
        self.fill(0, vk::WHOLE_SIZE, 0).map(|()| self)
    }

    pub fn address(&self) -> u64 {
        self.block.address
    }

    /// The range must be whole words inside the buffer.
    pub fn fill(&self, offset: u64, size: u64, word: u32) -> Result<()> {
        // SAFETY: the buffer is live, and the caller keeps the range inside it.
        self.gpu.submit(None, |commands| unsafe {
            self.gpu.device.cmd_fill_buffer(commands, self.block.raw, offset, size, word)
        })
    }

    fn copy(&self, from: Block, to: Block, regions: &[vk::BufferCopy]) -> Result<()> {
        // SAFETY: both buffers are live, and the callers keep the regions inside them and apart.
        self.gpu.submit(None, |commands| unsafe {
            self.gpu.device.cmd_copy_buffer(commands, from.raw, to.raw, regions)
        })
    }

    /// Each range of `source` goes to the range of the same size here. None is empty or overlaps another.
    pub fn copy_from(
        &self,
        ranges: &[Range<u64>],
        source: &Buffer,
        source_ranges: &[Range<u64>],
    ) -> Result<()> {
        let region = |(to, from): (&Range<u64>, &Range<u64>)| vk::BufferCopy {
            src_offset: from.start,
            dst_offset: to.start,
            size: to.end - to.start,
        };
        self.copy(source.block, self.block, &ranges.iter().zip(source_ranges).map(region).collect::<Vec<_>>())
    }

    /// Cuts `ranges` into loads for the staging buffer. `carry` gets that buffer, its bytes, regions that
    /// lead from here to there, and the part of the packed data that they are.
    fn in_loads(
        &self,
        ranges: &[Range<u64>],
        mut carry: impl FnMut(Block, *mut u8, &mut [vk::BufferCopy], Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let mut staging = self.gpu.staging.lock().unwrap_or_else(PoisonError::into_inner);
        let (block, bytes) = match *staging {
            Some(made) => made,
            None => *staging.insert(Block::mapped(&self.gpu, STAGING_BYTES, Home::Host)?),
        };
        let (mut regions, mut done, mut filled) = (Vec::new(), 0, 0);
        for (index, mut range) in ranges.iter().cloned().enumerate() {
            while !range.is_empty() {
                let size = (range.end - range.start).min(STAGING_BYTES - filled);
                regions.push(vk::BufferCopy { src_offset: range.start, dst_offset: filled, size });
                (range.start, filled) = (range.start + size, filled + size);
                if filled == STAGING_BYTES || range.is_empty() && index + 1 == ranges.len() {
                    carry(
                        block,
                        std::ptr::with_exposed_provenance_mut(bytes),
                        &mut regions,
                        done..done + filled as usize,
                    )?;
                    (done, filled) = (done + filled as usize, 0);
                    regions.clear();
                }
            }
        }
        Ok(())
    }

    /// Spreads `data` over `ranges`, which lie inside the buffer. The last is not empty.
    pub fn write(&self, ranges: &[Range<u64>], data: &[u8]) -> Result<()> {
        self.in_loads(ranges, |staging, bytes, regions, part| {
            let piece = &data[part];
            // SAFETY: the staging buffer holds a load, and the device is not using it.
            unsafe { bytes.copy_from_nonoverlapping(piece.as_ptr(), piece.len()) };
            regions
                .iter_mut()
                .for_each(|region| std::mem::swap(&mut region.src_offset, &mut region.dst_offset));
            self.copy(staging, self.block, regions)
        })
    }

    /// The reverse of [`Buffer::write`].
    pub fn read(&self, ranges: &[Range<u64>], data: &mut [u8]) -> Result<()> {
        self.in_loads(ranges, |staging, bytes, regions, part| {
            self.copy(self.block, staging, regions)?;
            let piece = &mut data[part];
            // SAFETY: the staging buffer holds a load, and the copy has completed.
            unsafe { bytes.copy_to_nonoverlapping(piece.as_mut_ptr(), piece.len()) };
            Ok(())
        })
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: no submission is running.
        self.gpu.when_idle(|device| unsafe { self.block.free(device) });
    }
}
