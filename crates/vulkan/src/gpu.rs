//! An open device.

use crate::block::{Block, Home};
use crate::pool::{Pool, Uncleared};
use crate::queue::Queue;
use crate::recording::CommandBuffer;
use crate::{Adapter, lock};
use anywarp_ir::{Error, ErrorKind, Result};
use anywarp_spirv::Profile;
use ash::vk;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

pub struct Gpu {
    pub adapter: Adapter,
    pub(crate) device: ash::Device,
    pub(crate) memory: vk::PhysicalDeviceMemoryProperties,
    pub(crate) queues: Vec<Queue>,
    /// Guards all queues, and counts the submissions that found none idle. Nobody waits while holding it.
    pub(crate) submitting: Mutex<usize>,
    /// How many have a kernel that may wait for the host or for a copy.
    pub(crate) polling_submissions: AtomicUsize,
    pub(crate) spare_commands: Mutex<Vec<CommandBuffer>>,
    pub(crate) pool: Mutex<Pool>,
    pub(crate) uncleared: Mutex<Uncleared>,
    /// Vulkan cannot cancel work. After a timeout it may run on, so nothing that it uses is ever freed.
    is_abandoned: AtomicBool,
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
        if let Some(missing) = adapter.lacks() {
            return Err(Error::new(ErrorKind::Device, format!("{} lacks {missing}", adapter.name)));
        }
        let device = adapter.features.open(&adapter.instance.raw, adapter.physical)?;
        // SAFETY: the device is the instance's.
        let memory = unsafe { adapter.instance.raw.get_physical_device_memory_properties(adapter.physical) };
        let mut gpu = Gpu {
            adapter,
            device,
            memory,
            queues: Vec::new(),
            submitting: Mutex::default(),
            polling_submissions: 0.into(),
            spare_commands: Mutex::default(),
            pool: Mutex::default(),
            uncleared: Mutex::default(),
            is_abandoned: false.into(),
        };
        for &(family, properties) in &gpu.adapter.features.families {
            for index in 0..properties.queue_count {
                gpu.queues.push(Queue::new(&gpu.device, family, index)?);
            }
        }
        let sample = Block::new(&gpu, 1, Home::Device)?;
        // SAFETY: nothing has used it.
        unsafe { sample.free(&gpu.device) };
        gpu.adapter.address_bias = gpu.adapter.address_bias.wrapping_add(bias_for(sample.address));
        Ok(Arc::new(gpu))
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

    /// How many workgroups of any size are sure to run at once, if the driver tells.
    pub fn units(&self) -> Option<u32> {
        self.adapter.features.units
    }

    pub(crate) fn abandon(&self) {
        self.is_abandoned.store(true, Relaxed);
    }

    pub(crate) fn check_usable(&self) -> Result<()> {
        if self.is_abandoned.load(Relaxed) {
            return Err(Error::new(
                ErrorKind::Device,
                "the device may still be running a kernel that timed out",
            ));
        }
        Ok(())
    }

    pub(crate) fn unless_abandoned(&self, destroy: impl FnOnce(&ash::Device)) {
        if !self.is_abandoned.load(Relaxed) {
            destroy(&self.device);
        }
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        if self.check_usable().is_err() {
            return std::mem::forget(self.adapter.instance.clone());
        }
        let device = &self.device;
        // SAFETY: every buffer, pipeline and submission held this device, so all work has ended.
        unsafe {
            _ = device.device_wait_idle();
            lock(&self.pool).blocks().for_each(|block| block.free(device));
            lock(&self.spare_commands)
                .iter()
                .for_each(|commands| device.destroy_command_pool(commands.pool, None));
            self.queues.iter().for_each(|queue| device.destroy_semaphore(queue.timeline, None));
            device.destroy_device(None);
        }
    }
}
