//! Allocations of device memory, and mapping them into this process.

use crate::{Gpu, failed};
use anywarp_ir::{Error, Result};
use ash::vk::{self, MemoryPropertyFlags as Flags};

const COHERENT: Flags = Flags::from_raw(Flags::HOST_VISIBLE.as_raw() | Flags::HOST_COHERENT.as_raw());
/// What is mapped at a chosen address has pages of its own, whatever their size.
const LARGEST_PAGE: u64 = 64 << 10;
const PLACING_ATTEMPTS: usize = 16;
const HOST_ALLOCATION: vk::ExternalMemoryHandleTypeFlags =
    vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;

/// A buffer with memory of its own. Whoever holds it must free it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Block {
    pub raw: vk::Buffer,
    pub memory: vk::DeviceMemory,
    pub size: u64,
    /// As kernels know it: the driver's address, less the bias.
    pub address: u64,
    /// Where this process finds it.
    pub host: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Home {
    Device,
    /// The host reads it quickly.
    Host,
    /// The same, and the host finds it at the device's address.
    Shared,
    /// The device reads it quickly, and the host can reach it.
    Window,
}

impl Home {
    /// Best first.
    fn choices(self) -> [Flags; 2] {
        match self {
            Home::Device => [Flags::DEVICE_LOCAL, Flags::empty()],
            Home::Host | Home::Shared => [COHERENT | Flags::HOST_CACHED, COHERENT],
            Home::Window => [COHERENT | Flags::DEVICE_LOCAL, COHERENT],
        }
    }
}

fn no_room(gpu: &Gpu, size: u64) -> Error {
    Error::limit(format!("there is no room for {size} bytes on {}", gpu.adapter.name))
}

fn sparse_info() -> vk::BufferCreateInfo<'static> {
    use vk::BufferCreateFlags as Create;
    vk::BufferCreateInfo::default().flags(Create::SPARSE_BINDING | Create::SPARSE_RESIDENCY)
}

impl Block {
    /// Frees what was made if a step fails.
    fn build(gpu: &Gpu, size: u64, steps: impl FnOnce(&mut Block) -> Result<()>) -> Result<Block> {
        let mut block = Block { size, ..Block::default() };
        // SAFETY: nothing has used what was made of it.
        steps(&mut block).map(|()| block).inspect_err(|_| unsafe { block.free(&gpu.device) })
    }

    pub fn new(gpu: &Gpu, size: u64, home: Home) -> Result<Block> {
        let most = gpu.adapter.features.max_allocation();
        if size > most {
            let problem = no_room(gpu, size).message;
            return Err(Error::limit(format!("{problem}: its driver allocates at most {most} at once")));
        }
        if home == Home::Shared { Block::at_one_address(gpu, size) } else { Block::anywhere(gpu, size, home) }
    }

    fn anywhere(gpu: &Gpu, size: u64, home: Home) -> Result<Block> {
        Block::build(gpu, size, |block| {
            let needs = block.create(gpu, vk::BufferCreateInfo::default())?;
            // Without this, NVIDIA's driver 580 gives memory in which scattered accesses take twice as long.
            let mut dedicated = vk::MemoryDedicatedAllocateInfo::default().buffer(block.raw);
            let mut info = vk::MemoryAllocateInfo::default();
            if home == Home::Device {
                info = info.push_next(&mut dedicated);
            }
            let flags = block.allocate(gpu, needs, home, info)?;
            block.bind(gpu)?;
            // A software driver has one queue, so there the host clears new buffers, and waits for no kernel.
            if home != Home::Device || !gpu.adapter.is_hardware && flags.contains(COHERENT) {
                // SAFETY: the memory is host-visible, and neither mapped nor used yet. Freeing it unmaps it.
                let mapped =
                    unsafe { gpu.device.map_memory(block.memory, 0, vk::WHOLE_SIZE, Default::default()) };
                block.host = Some(mapped.map_err(failed("map memory"))?.expose_provenance());
            }
            Ok(())
        })
    }

    fn at_one_address(gpu: &Gpu, size: u64) -> Result<Block> {
        let (size, name) = (size.next_multiple_of(LARGEST_PAGE), &gpu.adapter.name);
        // Those whose address is taken are held until the end, so that the next gets another.
        let mut tried = Vec::new();
        let mut place = || {
            while tried.len() < PLACING_ATTEMPTS {
                let block = Block::anywhere(gpu, size, Home::Shared)?;
                tried.push(block);
                let is_placed = block.host == Some(block.address as usize);
                if !is_placed && !gpu.adapter.features.places_mappings() {
                    return Err(Error::unsupported(format!(
                        "{name} lacks VK_EXT_map_memory_placed, so it cannot share an address with the host"
                    )));
                }
                if is_placed || block.move_to_address(gpu, size)? {
                    tried.pop();
                    return Ok(Block { host: Some(block.address as usize), ..block });
                }
            }
            Err(Error::limit(format!(
                "each address that {name} offered for {size} bytes is taken in this process"
            )))
        };
        let placed = place();
        // SAFETY: nothing has used them.
        tried.into_iter().for_each(|block| unsafe { block.free(&gpu.device) });
        placed
    }

    /// The whole pages around some memory of this process, and where that starts in them.
    pub fn imported(gpu: &Gpu, address: u64, size: u64) -> Result<(Block, u64)> {
        let lacking =
            || Error::unsupported(format!("{} lacks VK_EXT_external_memory_host", gpu.adapter.name));
        let alignment = gpu.adapter.features.import_alignment().ok_or_else(lacking)?;
        let offset = address % alignment;
        let start = std::ptr::with_exposed_provenance_mut((address - offset) as usize);
        let block = Block::build(gpu, (offset + size).next_multiple_of(alignment), |block| {
            let functions =
                ash::ext::external_memory_host::Device::new(&gpu.adapter.instance.raw, &gpu.device);
            let mut allowed = vk::MemoryHostPointerPropertiesEXT::default();
            let ask = functions.fp().get_memory_host_pointer_properties_ext;
            // SAFETY: the device has the extension, and the pointer is aligned.
            unsafe { ask(functions.device(), HOST_ALLOCATION, start, &mut allowed) }
                .result()
                .map_err(failed("import memory"))?;
            let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(HOST_ALLOCATION);
            let mut needs = block.create(gpu, vk::BufferCreateInfo::default().push_next(&mut external))?;
            needs.memory_type_bits &= allowed.memory_type_bits;
            needs.size = block.size;
            let mut import = vk::ImportMemoryHostPointerInfoEXT::default()
                .handle_type(HOST_ALLOCATION)
                .host_pointer(start);
            block.allocate(
                gpu,
                needs,
                Home::Host,
                vk::MemoryAllocateInfo::default().push_next(&mut import),
            )?;
            block.host = Some(start.expose_provenance());
            block.bind(gpu)
        })?;
        Ok((block, offset))
    }

    /// A buffer without memory.
    pub fn sparse(gpu: &Gpu, size: u64) -> Result<Block> {
        if size > gpu.limits().sparse_address_space_size {
            return Err(no_room(gpu, size));
        }
        Block::build(gpu, size, |block| block.create(gpu, sparse_info()).map(|_| block.find_address(gpu)))
    }

    /// Memory for a [sparse](Self::sparse) buffer.
    pub fn unbound(gpu: &Gpu, size: u64) -> Result<Block> {
        Block::build(gpu, size, |block| {
            let needs = block.create(gpu, sparse_info())?;
            block.allocate(gpu, needs, Home::Device, vk::MemoryAllocateInfo::default()).map(drop)
        })
    }

    fn create(&mut self, gpu: &Gpu, info: vk::BufferCreateInfo) -> Result<vk::MemoryRequirements> {
        use vk::BufferUsageFlags as Usage;
        let usage =
            Usage::STORAGE_BUFFER | Usage::SHADER_DEVICE_ADDRESS | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let families: Vec<u32> = gpu.adapter.features.families.iter().map(|&(family, _)| family).collect();
        let sharing =
            if families.len() > 1 { vk::SharingMode::CONCURRENT } else { vk::SharingMode::EXCLUSIVE };
        let info = info.size(self.size).usage(usage).sharing_mode(sharing).queue_family_indices(&families);
        // SAFETY: the structure is valid.
        unsafe {
            self.raw = gpu.device.create_buffer(&info, None).map_err(failed("make a buffer"))?;
            Ok(gpu.device.get_buffer_memory_requirements(self.raw))
        }
    }

    /// Gives the properties of the memory that it chose.
    fn allocate(
        &mut self,
        gpu: &Gpu,
        needs: vk::MemoryRequirements,
        home: Home,
        info: vk::MemoryAllocateInfo,
    ) -> Result<Flags> {
        let fits =
            |kind: &vk::MemoryType| gpu.memory.memory_heaps[kind.heap_index as usize].size >= needs.size;
        let kinds = || {
            (0..)
                .zip(gpu.memory.memory_types_as_slice())
                .filter(|&(index, kind)| needs.memory_type_bits >> index & 1 == 1 && fits(kind))
        };
        let choose = |flags| kinds().find(|(_, kind)| kind.property_flags.contains(flags));
        let (index, kind) =
            home.choices().into_iter().find_map(choose).ok_or_else(|| no_room(gpu, self.size))?;
        let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = info.allocation_size(needs.size).memory_type_index(index).push_next(&mut flags);
        // SAFETY: the structure is valid.
        self.memory =
            unsafe { gpu.device.allocate_memory(&info, None) }.map_err(failed("allocate memory"))?;
        Ok(kind.property_flags)
    }

    fn bind(&mut self, gpu: &Gpu) -> Result<()> {
        // SAFETY: the memory was allocated for this buffer.
        unsafe { gpu.device.bind_buffer_memory(self.raw, self.memory, 0) }.map_err(failed("bind memory"))?;
        self.find_address(gpu);
        Ok(())
    }

    fn find_address(&mut self, gpu: &Gpu) {
        let info = vk::BufferDeviceAddressInfo::default().buffer(self.raw);
        // SAFETY: the buffer is bound or sparse.
        self.address =
            unsafe { gpu.device.get_buffer_device_address(&info) }.wrapping_sub(gpu.adapter.address_bias);
    }

    /// Maps a mapped block at its device address instead. Says whether that address was free.
    #[cfg(target_os = "linux")]
    fn move_to_address(self, gpu: &Gpu, size: u64) -> Result<bool> {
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
    fn move_to_address(self, _: &Gpu, _: u64) -> Result<bool> {
        Ok(false)
    }

    /// # Safety
    /// No running submission may use it, and no copy of this block may be used again.
    pub unsafe fn free(self, device: &ash::Device) {
        // SAFETY: as the caller promises; null handles are ignored.
        unsafe {
            device.destroy_buffer(self.raw, None);
            device.free_memory(self.memory, None);
        }
    }
}
