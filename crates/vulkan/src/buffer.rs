//! Device memory, and copies to and from it.

use crate::{Gpu, failed};
use anywarp_ir::{Error, Result};
use ash::vk;
use std::sync::Arc;

/// Large copies pass through host-visible memory in pieces of this size.
const STAGING_BYTES: usize = 32 << 20;
/// Sizes are rounded up, so that a byte can be stored through its word.
const GRANULE: u64 = 16;

pub struct Buffer {
    gpu: Arc<Gpu>,
    raw: vk::Buffer,
    memory: vk::DeviceMemory,
}

impl Buffer {
    /// Zeroed memory on the device.
    pub fn new(gpu: &Arc<Gpu>, size: u64) -> Result<Self> {
        let buffer = Self::allocate(
            gpu,
            size,
            &[vk::MemoryPropertyFlags::DEVICE_LOCAL, vk::MemoryPropertyFlags::empty()],
        )?;
        // SAFETY: the buffer is bound, and outlives the submission.
        gpu.submit(None, |commands| unsafe {
            gpu.device.cmd_fill_buffer(commands, buffer.raw, 0, vk::WHOLE_SIZE, 0)
        })?;
        Ok(buffer)
    }

    /// In memory with the first of `choices` that exists.
    fn allocate(gpu: &Arc<Gpu>, size: u64, choices: &[vk::MemoryPropertyFlags]) -> Result<Self> {
        use vk::BufferUsageFlags as Usage;
        let no_room = || Error::limit(format!("there is no room for {size} bytes on {}", gpu.adapter.name));
        let padded = size
            .max(1)
            .checked_next_multiple_of(GRANULE)
            .filter(|&padded| padded <= gpu.adapter.features.max_allocation())
            .ok_or_else(no_room)?;
        let usage =
            Usage::STORAGE_BUFFER | Usage::SHADER_DEVICE_ADDRESS | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let device = &gpu.device;
        // SAFETY: the structures are valid, and `Drop` frees whichever objects were made.
        unsafe {
            let raw = device
                .create_buffer(&vk::BufferCreateInfo::default().size(padded).usage(usage), None)
                .map_err(failed("make a buffer"))?;
            let mut buffer = Buffer { gpu: gpu.clone(), raw, memory: vk::DeviceMemory::null() };
            let needs = device.get_buffer_memory_requirements(raw);
            let fits =
                |kind: &vk::MemoryType| gpu.memory.memory_heaps[kind.heap_index as usize].size >= needs.size;
            let kinds = || {
                (0..)
                    .zip(gpu.memory.memory_types_as_slice())
                    .filter(|&(index, kind)| needs.memory_type_bits >> index & 1 == 1 && fits(kind))
            };
            let (kind, _) = choices
                .iter()
                .find_map(|&flags| kinds().find(|(_, kind)| kind.property_flags.contains(flags)))
                .ok_or_else(no_room)?;
            let mut flags =
                vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(kind)
                .push_next(&mut flags);
            buffer.memory = device.allocate_memory(&info, None).map_err(failed("allocate memory"))?;
            device.bind_buffer_memory(raw, buffer.memory, 0).map_err(failed("bind memory"))?;
            Ok(buffer)
        }
    }

    pub fn address(&self) -> u64 {
        // SAFETY: the buffer is bound, and was made for this.
        unsafe {
            self.gpu
                .device
                .get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(self.raw))
        }
    }

    /// Lends `copy` a host-visible buffer and its bytes.
    fn with_staging(&self, size: usize, copy: impl FnOnce(vk::Buffer, *mut u8) -> Result<()>) -> Result<()> {
        let visible = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let staging = Self::allocate(
            &self.gpu,
            size.min(STAGING_BYTES) as u64,
            &[visible | vk::MemoryPropertyFlags::HOST_CACHED, visible],
        )?;
        // SAFETY: the memory is host-visible and not mapped yet. Freeing it unmaps it.
        let bytes =
            unsafe { self.gpu.device.map_memory(staging.memory, 0, vk::WHOLE_SIZE, Default::default()) }
                .map_err(failed("map memory"))?;
        copy(staging.raw, bytes.cast())
    }

    fn copy(&self, from: (vk::Buffer, u64), to: (vk::Buffer, u64), size: usize) -> Result<()> {
        let region = vk::BufferCopy { src_offset: from.1, dst_offset: to.1, size: size as u64 };
        // SAFETY: both buffers are live, and the callers keep the region inside them.
        self.gpu.submit(None, |commands| unsafe {
            self.gpu.device.cmd_copy_buffer(commands, from.0, to.0, &[region])
        })
    }

    /// The range must lie inside the buffer.
    pub fn write(&self, offset: u64, data: &[u8]) -> Result<()> {
        self.with_staging(data.len(), |staging, bytes| {
            data.chunks(STAGING_BYTES).zip((offset..).step_by(STAGING_BYTES)).try_for_each(
                |(piece, offset)| {
                    // SAFETY: the staging buffer holds a piece, and the device is not using it.
                    unsafe { bytes.copy_from_nonoverlapping(piece.as_ptr(), piece.len()) };
                    self.copy((staging, 0), (self.raw, offset), piece.len())
                },
            )
        })
    }

    /// The range must lie inside the buffer.
    pub fn read(&self, offset: u64, data: &mut [u8]) -> Result<()> {
        self.with_staging(data.len(), |staging, bytes| {
            data.chunks_mut(STAGING_BYTES).zip((offset..).step_by(STAGING_BYTES)).try_for_each(
                |(piece, offset)| {
                    self.copy((self.raw, offset), (staging, 0), piece.len())?;
                    // SAFETY: the staging buffer holds a piece, and the copy has completed.
                    unsafe { bytes.copy_to_nonoverlapping(piece.as_mut_ptr(), piece.len()) };
                    Ok(())
                },
            )
        })
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.gpu.when_idle(|device| {
            // SAFETY: no submission is running.
            unsafe {
                device.destroy_buffer(self.raw, None);
                device.free_memory(self.memory, None);
            }
        });
    }
}
