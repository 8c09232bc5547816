//! Reserved addresses, which memory is bound to piece by piece.

use crate::block::{Block, Home};
use crate::{Buffer, Gpu, failed};
use anywarp_ir::Result;
use ash::vk;
use std::ops::Range;
use std::sync::Arc;

/// Memory on the device that has no address.
pub struct Pages {
    gpu: Arc<Gpu>,
    block: Block,
}

impl Pages {
    pub fn new(gpu: &Arc<Gpu>, size: u64) -> Result<Self> {
        Ok(Pages { gpu: gpu.clone(), block: Block::unbound(gpu, size)? })
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: whoever bound the pages has held them until they were unbound.
        self.gpu.unless_abandoned(|device| unsafe { self.block.free(device) });
    }
}

impl Gpu {
    pub fn can_reserve(&self) -> bool {
        self.adapter.features.sparse_family().is_some()
    }
}

impl Buffer {
    /// Addresses with no memory behind them. The device [can reserve](Gpu::can_reserve).
    pub fn reserved(gpu: &Arc<Gpu>, size: u64) -> Result<Self> {
        Ok(Buffer::owning(gpu, Block::sparse(gpu, size)?, 0, size, Home::Device))
    }

    /// Puts the start of `pages` behind a range of a [reserved](Self::reserved) buffer, or takes away what is there.
    pub fn bind(&self, range: Range<u64>, pages: Option<&Pages>) -> Result<()> {
        let gpu = &self.gpu;
        let binds = [vk::SparseMemoryBind::default()
            .resource_offset(range.start)
            .size(range.end - range.start)
            .memory(pages.map_or(vk::DeviceMemory::null(), |pages| pages.block.memory))];
        let buffers = [vk::SparseBufferMemoryBindInfo::default().buffer(self.raw).binds(&binds)];
        let family = gpu.adapter.features.sparse_family().unwrap_or_default();
        let point = gpu.enqueue(family, None, |queue, point| {
            let (timelines, values) = ([queue.timeline], [point.value]);
            let mut signal = vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&values);
            let info = vk::BindSparseInfo::default().buffer_binds(&buffers).signal_semaphores(&timelines);
            // SAFETY: `enqueue` guards the queue, and the caller keeps the range aligned and inside both.
            unsafe {
                gpu.device.queue_bind_sparse(queue.raw, &[info.push_next(&mut signal)], vk::Fence::null())
            }
            .map_err(failed("bind memory"))
        })?;
        gpu.wait(point, None)
    }
}
