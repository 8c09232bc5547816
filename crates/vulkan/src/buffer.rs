//! Memory that kernels reach by its address.

use crate::Gpu;
use crate::block::{Block, Home};
use crate::pool::Piece;
use anywarp_ir::Result;
use ash::vk;
use std::ptr::with_exposed_provenance_mut;
use std::sync::Arc;

pub struct Buffer {
    pub gpu: Arc<Gpu>,
    pub(crate) raw: vk::Buffer,
    /// Where it starts in `raw`.
    pub(crate) offset: u64,
    size: u64,
    home: Home,
    owner: Owner,
}

enum Owner {
    Pool(Piece),
    Itself(Block),
}

impl Buffer {
    /// Zeroed memory on the device.
    pub fn new(gpu: &Arc<Gpu>, size: u64) -> Result<Self> {
        Buffer::pooled(gpu, size, Home::Device)?.zeroed()
    }

    /// Zeroed memory that the host reaches at the same address as kernels do.
    pub fn shared_with_host(gpu: &Arc<Gpu>, size: u64) -> Result<Self> {
        Buffer::pooled(gpu, size, Home::Shared)?.zeroed()
    }

    /// For what the host writes and one launch reads. It holds whatever its last owner left.
    pub fn scratch(gpu: &Arc<Gpu>, size: u64) -> Result<Self> {
        Buffer::pooled(gpu, size, Home::Window)
    }

    /// For data on its way to or from the host. It holds whatever its last owner left.
    pub fn staging(gpu: &Arc<Gpu>, size: u64) -> Result<Self> {
        Buffer::pooled(gpu, size, Home::Host)
    }

    /// Lets the device reach memory of this process. Its address there may be another.
    ///
    /// # Safety
    /// The memory must be valid to read and write for as long as the buffer is used.
    pub unsafe fn imported(gpu: &Arc<Gpu>, address: u64, size: u64) -> Result<Self> {
        let (block, offset) = Block::imported(gpu, address, size)?;
        Ok(Buffer::owning(gpu, block, offset, size, Home::Host))
    }

    pub(crate) fn owning(gpu: &Arc<Gpu>, block: Block, offset: u64, size: u64, home: Home) -> Self {
        Buffer { gpu: gpu.clone(), raw: block.raw, offset, size, home, owner: Owner::Itself(block) }
    }

    fn pooled(gpu: &Arc<Gpu>, size: u64, home: Home) -> Result<Self> {
        gpu.check_usable()?;
        let piece = gpu.take_piece(size, home)?;
        let (raw, offset) = (piece.block.raw, piece.range.start);
        Ok(Buffer { gpu: gpu.clone(), raw, offset, size, home, owner: Owner::Pool(piece) })
    }

    fn zeroed(self) -> Result<Self> {
        match (&self.owner, self.block().host) {
            (Owner::Pool(piece), None) => self.gpu.clear_later(piece)?,
            // SAFETY: the place has been checked.
            _ => unsafe { self.place(0, self.size as usize).write_bytes(0, self.size as usize) },
        }
        Ok(self)
    }

    fn block(&self) -> &Block {
        match &self.owner {
            Owner::Pool(piece) => &piece.block,
            Owner::Itself(block) => block,
        }
    }

    pub fn address(&self) -> u64 {
        self.block().address + self.offset
    }

    /// Whether the host reads and writes it in place.
    pub fn is_mapped(&self) -> bool {
        self.home != Home::Device
    }

    fn place(&self, offset: u64, length: usize) -> *mut u8 {
        assert!(offset + length as u64 <= self.size);
        let start = self.block().host.expect("only a mapped buffer is accessed in place");
        with_exposed_provenance_mut(start + (self.offset + offset) as usize)
    }

    /// For a [mapped](Self::is_mapped) buffer.
    pub(crate) fn write_in_place(&self, offset: u64, data: &[u8]) {
        // SAFETY: the place has been checked.
        unsafe { self.place(offset, data.len()).copy_from(data.as_ptr(), data.len()) }
    }

    pub(crate) fn read_in_place(&self, offset: u64, data: &mut [u8]) {
        // SAFETY: the place has been checked.
        unsafe { self.place(offset, data.len()).copy_to(data.as_mut_ptr(), data.len()) }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        match &self.owner {
            Owner::Pool(piece) => self.gpu.give_back(piece.clone()),
            // SAFETY: whoever recorded a command on the buffer has held it until that ran.
            Owner::Itself(block) => self.gpu.unless_abandoned(|device| unsafe { block.free(device) }),
        }
    }
}
