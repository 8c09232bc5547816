//! An open device and its one queue.

use crate::block::{Block, Home};
use crate::scratch::Pool;
use crate::{Adapter, failed};
use anywarp_ir::{Error, ErrorKind, Result};
use anywarp_spirv::Profile;
use ash::vk;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

/// The most command buffers in flight.
pub(crate) const MAX_PARTS: usize = 4;

pub struct Gpu {
    pub adapter: Adapter,
    pub(crate) device: ash::Device,
    pub(crate) memory: vk::PhysicalDeviceMemoryProperties,
    /// How many bits of a timestamp count.
    pub(crate) timestamp_bits: u32,
    queue: Mutex<Queue>,
    /// With its address in this process.
    pub(crate) staging: Mutex<Option<(Block, usize)>>,
    pub(crate) scratch: Mutex<Pool>,
    /// Vulkan cannot cancel work. After a timeout it may run on, so nothing that it uses is ever freed.
    is_abandoned: AtomicBool,
}

#[derive(Default)]
struct Queue {
    raw: vk::Queue,
    pool: vk::CommandPool,
    parts: Vec<vk::CommandBuffer>,
    fence: vk::Fence,
}

/// RADV and Intel's driver allocate in the upper half of the address space, where no descriptor can point and the host
/// cannot map. The bias moves the 16 TiB around such an address to where a process has nothing of its own.
fn bias_for(address: u64) -> u64 {
    const GUEST_BITS: u32 = 48;
    const WINDOW_BYTES: u64 = 1 << 44;
    const NEW_START: u64 = 2 * WINDOW_BYTES;
    if address >> GUEST_BITS == 0 { 0 } else { address - address % WINDOW_BYTES - NEW_START }
}

impl Gpu {
    pub fn open(mut adapter: Adapter) -> Result<Arc<Self>> {
        let (None, Some((family, properties))) = (adapter.lacks(), adapter.features.compute_family) else {
            return Err(Error::new(
                ErrorKind::Device,
                format!("{} lacks {}", adapter.name, adapter.lacks().unwrap_or_default()),
            ));
        };
        let device = adapter.features.open(&adapter.instance.raw, adapter.physical, family)?;
        // SAFETY: the handles are live, and `Drop` frees whichever objects were made.
        unsafe {
            let memory = adapter.instance.raw.get_physical_device_memory_properties(adapter.physical);
            let timestamp_bits = properties.timestamp_valid_bits;
            let mut gpu = Gpu {
                adapter,
                device,
                memory,
                timestamp_bits,
                queue: Mutex::default(),
                staging: Mutex::default(),
                scratch: Mutex::default(),
                is_abandoned: false.into(),
            };
            let (device, queue) = (&gpu.device, gpu.queue.get_mut().unwrap_or_else(PoisonError::into_inner));
            queue.raw = device.get_device_queue(family, 0);
            let pool = vk::CommandPoolCreateInfo::default().queue_family_index(family);
            queue.pool = device.create_command_pool(&pool, None).map_err(failed("make a command pool"))?;
            let parts = vk::CommandBufferAllocateInfo::default()
                .command_pool(queue.pool)
                .command_buffer_count(MAX_PARTS as u32);
            queue.parts = device.allocate_command_buffers(&parts).map_err(failed("make command buffers"))?;
            queue.fence = device.create_fence(&Default::default(), None).map_err(failed("make a fence"))?;
            let sample = Block::new(&gpu, 1, Home::Device)?;
            sample.free(&gpu.device);
            gpu.adapter.address_bias = gpu.adapter.address_bias.wrapping_add(bias_for(sample.address));
            Ok(Arc::new(gpu))
        }
    }

    /// What the device says of itself. A probe has yet to confirm it.
    pub fn claimed_profile(&self) -> Profile {
        Profile { address_bias: self.adapter.address_bias, ..self.adapter.features.profile() }
    }

    pub(crate) fn limits(&self) -> &vk::PhysicalDeviceLimits {
        &self.adapter.features.properties.limits
    }

    /// The size of the largest heap on the device.
    pub fn memory_bytes(&self) -> u64 {
        let own = self
            .memory
            .memory_heaps_as_slice()
            .iter()
            .filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
        own.map(|heap| heap.size).max().unwrap_or(0)
    }

    pub fn max_grid(&self) -> [u32; 3] {
        self.limits().max_compute_work_group_count
    }

    fn idle_device(&self) -> Option<&ash::Device> {
        (!self.is_abandoned.load(Relaxed)).then_some(&self.device)
    }

    /// Runs `destroy` between submissions: a kernel on another thread can reach any buffer by its address.
    pub(crate) fn when_idle(&self, destroy: impl FnOnce(&ash::Device)) {
        let _queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(device) = self.idle_device() {
            destroy(device);
        }
    }

    /// Runs the commands that `record` records, after all earlier ones, and waits for them.
    pub(crate) fn submit(
        &self,
        deadline: Option<Instant>,
        mut record: impl FnMut(vk::CommandBuffer),
    ) -> Result<()> {
        self.submit_in_parts(deadline, 1, |_, commands| record(commands))
    }

    /// The device starts on each of these 1 to [`MAX_PARTS`] parts while the next is recorded.
    pub(crate) fn submit_in_parts(
        &self,
        deadline: Option<Instant>,
        parts: usize,
        mut record: impl FnMut(usize, vk::CommandBuffer),
    ) -> Result<()> {
        let queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        let device = self.idle_device().ok_or_else(|| {
            Error::new(ErrorKind::Device, "the device may still be running a kernel that timed out")
        })?;
        // SAFETY: the lock guards the queue and the pool, and the previous submission has completed.
        unsafe {
            device
                .reset_command_pool(queue.pool, Default::default())
                .map_err(failed("reset its commands"))?;
            device.reset_fences(&[queue.fence]).map_err(failed("reset a fence"))?;
            let begin =
                vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
            let send = |(part, &commands): (usize, &vk::CommandBuffer)| {
                let is_last = part + 1 == parts;
                device.begin_command_buffer(commands, &begin).map_err(failed("record commands"))?;
                record(part, commands);
                if is_last {
                    self.barrier(commands);
                }
                device.end_command_buffer(commands).map_err(failed("record commands"))?;
                let (commands, fence) = ([commands], if is_last { queue.fence } else { vk::Fence::null() });
                device
                    .queue_submit(queue.raw, &[vk::SubmitInfo::default().command_buffers(&commands)], fence)
                    .map_err(failed("submit work"))
            };
            let sent = queue.parts[..parts].iter().enumerate().try_for_each(send);
            sent.inspect_err(|_| _ = device.queue_wait_idle(queue.raw))?;
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()).as_nanos());
            match device.wait_for_fences(
                &[queue.fence],
                true,
                left.and_then(|left| left.try_into().ok()).unwrap_or(u64::MAX),
            ) {
                Err(vk::Result::TIMEOUT) => {
                    self.is_abandoned.store(true, Relaxed);
                    Err(Error::timeout())
                }
                result => result.map_err(failed("finish its work")),
            }
        }
    }

    /// Makes what kernels have written visible to later kernels.
    pub(crate) fn between_kernels(&self, commands: vk::CommandBuffer) {
        let (stage, write) = (vk::PipelineStageFlags::COMPUTE_SHADER, vk::AccessFlags::SHADER_WRITE);
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(write)
            .dst_access_mask(write | vk::AccessFlags::SHADER_READ);
        // SAFETY: `submit` is recording these commands.
        unsafe {
            self.device.cmd_pipeline_barrier(commands, stage, stage, Default::default(), &[barrier], &[], &[])
        }
    }

    /// Makes all earlier writes visible to later commands and to the host.
    pub(crate) fn barrier(&self, commands: vk::CommandBuffer) {
        let later = vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE | vk::AccessFlags::HOST_READ;
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(later);
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        // SAFETY: `submit` is recording these commands.
        unsafe {
            self.device.cmd_pipeline_barrier(
                commands,
                all,
                all | vk::PipelineStageFlags::HOST,
                Default::default(),
                &[barrier],
                &[],
                &[],
            )
        }
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        let Some(device) = self.idle_device() else { return std::mem::forget(self.adapter.instance.clone()) };
        let queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        let staging = self.staging.lock().unwrap_or_else(PoisonError::into_inner).map(|(block, _)| block);
        let scratch = self.scratch.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: all work has completed, and every buffer and pipeline held this device.
        unsafe {
            scratch.pages.iter().chain(&staging).for_each(|block| block.free(device));
            device.destroy_fence(queue.fence, None);
            device.destroy_command_pool(queue.pool, None);
            device.destroy_device(None);
        }
    }
}
