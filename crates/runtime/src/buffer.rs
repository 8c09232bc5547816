//! Memory that kernels reach by its address.

use crate::device::Backend;
use crate::{Device, Error, ErrorKind, Result};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Memory on a device, freed when dropped. A kernel is given its [`Buffer::address`].
pub struct Buffer {
    memory: Memory,
    size: u64,
}

enum Memory {
    Cpu(anywarp_cpu::Buffer),
    Vulkan(anywarp_vulkan::Buffer),
}

impl Device {
    /// Allocates `size` bytes of zeros.
    pub fn alloc(&self, size: u64) -> Result<Buffer> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        self.alloc_labelled(size, &format!("buffer {}", COUNT.fetch_add(1, Relaxed)))
    }

    /// Allocates a copy of `data`.
    pub fn upload(&self, data: &[u8]) -> Result<Buffer> {
        let buffer = self.alloc(data.len() as u64)?;
        buffer.write(0, data)?;
        Ok(buffer)
    }

    pub(crate) fn alloc_labelled(&self, size: u64, label: &str) -> Result<Buffer> {
        let memory = match self.backend() {
            Backend::Cpu(heap) => Memory::Cpu(heap.allocate(size, label)?),
            Backend::Vulkan(gpu, _) => Memory::Vulkan(anywarp_vulkan::Buffer::new(gpu, size)?),
        };
        Ok(Buffer { memory, size })
    }
}

impl Buffer {
    /// The 64-bit address that kernels on this buffer's device use for its first byte.
    pub fn address(&self) -> u64 {
        match &self.memory {
            Memory::Cpu(buffer) => buffer.address(),
            Memory::Vulkan(buffer) => buffer.address(),
        }
    }

    /// The size in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    fn range(&self, offset: u64, length: usize) -> Result<std::ops::Range<usize>> {
        let end = offset.checked_add(length as u64).filter(|&end| end <= self.size);
        let beyond = || {
            Error::new(
                ErrorKind::Malformed,
                format!("{length} bytes at offset {offset} do not fit a buffer of {}", self.size),
            )
        };
        Ok(offset as usize..end.ok_or_else(beyond)? as usize)
    }

    /// Copies `data` into the buffer, from byte `offset` on.
    pub fn write(&self, offset: u64, data: &[u8]) -> Result<()> {
        let range = self.range(offset, data.len())?;
        match &self.memory {
            Memory::Cpu(buffer) => buffer.with_contents(|contents| contents[range].copy_from_slice(data)),
            Memory::Vulkan(buffer) => buffer.write(offset, data)?,
        }
        Ok(())
    }

    /// Fills `data` from the buffer, from byte `offset` on.
    pub fn read(&self, offset: u64, data: &mut [u8]) -> Result<()> {
        let range = self.range(offset, data.len())?;
        match &self.memory {
            Memory::Cpu(buffer) => buffer.with_contents(|contents| data.copy_from_slice(&contents[range])),
            Memory::Vulkan(buffer) => buffer.read(offset, data)?,
        }
        Ok(())
    }

    /// The whole contents.
    pub fn to_vec(&self) -> Result<Vec<u8>> {
        let mut data = vec![0; self.size as usize];
        self.read(0, &mut data)?;
        Ok(data)
    }
}

impl std::fmt::Debug for Buffer {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Buffer({} bytes at {:#x})", self.size, self.address())
    }
}
