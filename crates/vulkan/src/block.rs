//! Allocations of device memory, and mapping them into this process.

use crate::{Gpu, failed};
use anywarp_ir::{Error, Result};
use ash::vk::{self, MemoryPropertyFlags as Flags};

/// Sizes are rounded up, so that a byte can be stored through its word.
const GRANULE: u64 = 16;
const COHERENT: Flags = Flags::from_raw(Flags::HOST_VISIBLE.as_raw() | Flags::HOST_COHERENT.as_raw());

/// A buffer with memory of its own. Whoever holds it must free it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Block {
    pub raw: vk::Buffer,
    memory: vk::DeviceMemory,
    /// As kernels know it: the driver's address, less the bias.
    pub address: u64,
}

#[derive(Clone, Copy)]
pub(crate) enum Home {
    Device,
    /// The host reads it quickly.
    Host,
    /// The device reads it quickly, and the host can reach it.
    Window,
}

impl Home {
    /// Best first.
    fn choices(self) -> [Flags; 2] {
        match self {
            Home::Device => [Flags::DEVICE_LOCAL, Flags::empty()],
            Home::Host => [COHERENT | Flags::HOST_CACHED, COHERENT],
            Home::Window => [COHERENT | Flags::DEVICE_LOCAL, COHERENT],
        }
    }
}

impl Block {
    pub fn new(gpu: &Gpu, size: u64, home: Home) -> Result<Block> {
        let mut block = Block::default();
        // SAFETY: nothing has used what was made of it.
        block.make(gpu, size, home).map(|()| block).inspect_err(|_| unsafe { block.free(&gpu.device) })
    }

    fn make(&mut self, gpu: &Gpu, size: u64, home: Home) -> Result<()> {
        use vk::BufferUsageFlags as Usage;
        let no_room = || Error::limit(format!("there is no room for {size} bytes on {}", gpu.adapter.name));
        let most = gpu.adapter.features.max_allocation();
        let padded = size
            .max(1)
            .checked_next_multiple_of(GRANULE)
            .filter(|&padded| padded <= most)
            .ok_or_else(|| {
                Error::limit(format!("{}: its driver allocates at most {most} at once", no_room().message))
            })?;
        let usage =
            Usage::STORAGE_BUFFER | Usage::SHADER_DEVICE_ADDRESS | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let device = &gpu.device;
        // SAFETY: the structures are valid.
        unsafe {
            let info = vk::BufferCreateInfo::default().size(padded).usage(usage);
            self.raw = device.create_buffer(&info, None).map_err(failed("make a buffer"))?;
            let needs = device.get_buffer_memory_requirements(self.raw);
            let fits =
                |kind: &vk::MemoryType| gpu.memory.memory_heaps[kind.heap_index as usize].size >= needs.size;
            let kinds = || {
                (0..)
                    .zip(gpu.memory.memory_types_as_slice())
                    .filter(|&(index, kind)| needs.memory_type_bits >> index & 1 == 1 && fits(kind))
            };
            let choose = |flags| kinds().find(|(_, kind)| kind.property_flags.contains(flags));
            let (kind, _) = home.choices().into_iter().find_map(choose).ok_or_else(no_room)?;
            let mut flags =
                vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(kind)
                .push_next(&mut flags);
            self.memory = device.allocate_memory(&info, None).map_err(failed("allocate memory"))?;
            device.bind_buffer_memory(self.raw, self.memory, 0).map_err(failed("bind memory"))?;
            let own =
                device.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(self.raw));
            self.address = own.wrapping_sub(gpu.adapter.address_bias);
        }
        Ok(())
    }

    /// A block that the host can reach, and the address where it does.
    pub fn mapped(gpu: &Gpu, size: u64, home: Home) -> Result<(Block, usize)> {
        let block = Block::new(gpu, size, home)?;
        // SAFETY: the memory is host-visible, and neither mapped nor used yet. Freeing it unmaps it.
        unsafe {
            let mapped = gpu.device.map_memory(block.memory, 0, vk::WHOLE_SIZE, Default::default());
            let bytes = mapped.map_err(failed("map memory")).inspect_err(|_| block.free(&gpu.device))?;
            Ok((block, bytes.expose_provenance()))
        }
    }

    /// Maps a block from [`Block::mapped`] at its device address instead. Says whether that address was free.
    #[cfg(target_os = "linux")]
    pub fn move_to_address(self, gpu: &Gpu, size: u64) -> Result<bool> {
        let (wanted, size) = (std::ptr::without_provenance_mut(self.address as usize), size as usize);
        let reserve = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED_NOREPLACE;
        // SAFETY: the reservation replaces nothing, and the driver's mapping replaces only the reservation.
        unsafe {
            let reserved = libc::mmap(wanted, size, libc::PROT_NONE, reserve, -1, 0);
            if reserved != wanted {
                libc::munmap(reserved, size);
                return Ok(false);
            }
            gpu.device.unmap_memory(self.memory);
            let mut placed = vk::MemoryMapPlacedInfoEXT::default().placed_address(wanted);
            let info = vk::MemoryMapInfoKHR::default()
                .flags(vk::MemoryMapFlags::PLACED_EXT)
                .memory(self.memory)
                .size(vk::WHOLE_SIZE);
            let mapper = ash::khr::map_memory2::Device::new(&gpu.adapter.instance.raw, &gpu.device);
            let mut mapped = std::ptr::null_mut();
            let outcome =
                (mapper.fp().map_memory2_khr)(mapper.device(), &info.push_next(&mut placed), &mut mapped)
                    .result();
            outcome
                .inspect_err(|_| _ = libc::munmap(reserved, size))
                .map_err(failed("map memory at its device address"))?;
            Ok(mapped.expose_provenance() as u64 == self.address)
        }
    }

    #[cfg(not(target_os = "linux"))]
    pub fn move_to_address(self, _: &Gpu, _: u64) -> Result<bool> {
        Ok(false)
    }

    /// # Safety
    /// No submission may be running, and no copy of this block may be used again.
    pub unsafe fn free(self, device: &ash::Device) {
        // SAFETY: as the caller promises; null handles are ignored.
        unsafe {
            device.destroy_buffer(self.raw, None);
            device.free_memory(self.memory, None);
        }
    }
}
