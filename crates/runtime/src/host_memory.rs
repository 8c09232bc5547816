//! Memory of the program that calls a C library.
#![allow(unsafe_code)]

use std::ptr::with_exposed_provenance_mut as pointer;

#[derive(Clone, Copy)]
pub struct HostMemory {
    address: usize,
    size: usize,
}

impl HostMemory {
    /// `None` for a null pointer, or a range that no memory can have.
    ///
    /// # Safety
    /// The bytes must be valid, and left alone by others, whenever they are accessed through this.
    pub unsafe fn new(address: u64, size: u64) -> Option<Self> {
        let is_possible =
            address != 0 && address.checked_add(size).is_some_and(|end| end <= isize::MAX as u64);
        is_possible.then_some(HostMemory { address: address as usize, size: size as usize })
    }

    pub fn read<R>(self, access: impl FnOnce(&[u8]) -> R) -> R {
        // SAFETY: as its maker promised.
        access(unsafe { std::slice::from_raw_parts(pointer(self.address), self.size) })
    }

    pub fn write<R>(self, access: impl FnOnce(&mut [u8]) -> R) -> R {
        // SAFETY: as its maker promised.
        access(unsafe { std::slice::from_raw_parts_mut(pointer(self.address), self.size) })
    }

    pub(crate) fn import_to_cpu(
        self,
        heap: &std::sync::Arc<anywarp_cpu::Heap>,
        label: anywarp_ir::Label,
    ) -> anywarp_cpu::Buffer {
        // SAFETY: as its maker promised.
        unsafe { heap.import(self.address as u64, self.size as u64, label) }
    }

    pub(crate) fn import_to_gpu(
        self,
        gpu: &std::sync::Arc<anywarp_vulkan::Gpu>,
    ) -> anywarp_ir::Result<anywarp_vulkan::Buffer> {
        // SAFETY: as its maker promised.
        unsafe { anywarp_vulkan::Buffer::imported(gpu, self.address as u64, self.size as u64) }
    }

    pub fn size(self) -> u64 {
        self.size as u64
    }
}
