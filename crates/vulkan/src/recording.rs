//! Records dispatches, copies and fills, each ordered after those before it.

use crate::{Buffer, Engine, Gpu, Pipeline, Slice, failed, lock};
use anywarp_ir::Result;
use ash::vk;
use std::ops::Range;
use std::sync::Arc;

/// Each has a pool of its own, so that threads record without a lock.
#[derive(Clone, Copy)]
pub(crate) struct CommandBuffer {
    pub pool: vk::CommandPool,
    raw: vk::CommandBuffer,
    family: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Kernel,
    Transfer,
}

/// Whatever its commands use must live until they have run.
pub struct Recording {
    pub(crate) gpu: Arc<Gpu>,
    commands: CommandBuffer,
    /// Of the commands since the last barrier.
    open: Option<Stage>,
    /// Whether one of its kernels may wait for memory to change.
    pub(crate) polls: bool,
}

impl CommandBuffer {
    fn new(gpu: &Gpu, family: u32) -> Result<Self> {
        let device = &gpu.device;
        // SAFETY: the structures are valid, and nothing has used the pool if it is destroyed.
        unsafe {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
            let pool = device.create_command_pool(&info, None).map_err(failed("make a command pool"))?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let made = device
                .allocate_command_buffers(&info)
                .inspect_err(|_| device.destroy_command_pool(pool, None));
            Ok(CommandBuffer { pool, raw: made.map_err(failed("make a command buffer"))?[0], family })
        }
    }
}

impl Recording {
    pub fn new(gpu: &Arc<Gpu>, engine: Engine) -> Result<Self> {
        gpu.check_usable()?;
        let family = gpu.family(engine);
        let mut spare = lock(&gpu.spare_commands);
        let found =
            spare.iter().rposition(|commands| commands.family == family).map(|index| spare.remove(index));
        drop(spare);
        let commands = found.map_or_else(|| CommandBuffer::new(gpu, family), Ok)?;
        let recording = Recording { gpu: gpu.clone(), commands, open: None, polls: false };
        let begin = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: a spare command buffer has run, and nobody else has it.
        unsafe {
            gpu.device
                .reset_command_pool(commands.pool, Default::default())
                .map_err(failed("reset its commands"))?;
            gpu.device.begin_command_buffer(commands.raw, &begin).map_err(failed("record commands"))?;
        }
        Ok(recording)
    }

    pub(crate) fn family(&self) -> u32 {
        self.commands.family
    }

    pub(crate) fn raw(&self) -> vk::CommandBuffer {
        self.commands.raw
    }

    fn order(&mut self, next: Stage) {
        let (stage, write) = (vk::PipelineStageFlags::COMPUTE_SHADER, vk::AccessFlags::SHADER_WRITE);
        match (self.open, next) {
            (None, _) => {}
            (Some(Stage::Kernel), Stage::Kernel) => {
                self.barrier([stage, stage], [write, write | vk::AccessFlags::SHADER_READ])
            }
            _ => self.full_barrier(),
        }
        self.open = Some(next);
    }

    fn barrier(&self, stages: [vk::PipelineStageFlags; 2], accesses: [vk::AccessFlags; 2]) {
        let barrier =
            [vk::MemoryBarrier::default().src_access_mask(accesses[0]).dst_access_mask(accesses[1])];
        // SAFETY: the commands are being recorded.
        unsafe {
            self.gpu.device.cmd_pipeline_barrier(
                self.raw(),
                stages[0],
                stages[1],
                Default::default(),
                &barrier,
                &[],
                &[],
            )
        }
    }

    /// Makes all earlier writes visible to later commands, also those of later submissions, and to the host.
    pub(crate) fn full_barrier(&mut self) {
        let (all, write) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::AccessFlags::MEMORY_WRITE);
        let later = write | vk::AccessFlags::MEMORY_READ | vk::AccessFlags::HOST_READ;
        self.barrier([all, all | vk::PipelineStageFlags::HOST], [write, later]);
        self.open = None;
    }

    pub(crate) fn end(&mut self) -> Result<vk::CommandBuffer> {
        self.full_barrier();
        // SAFETY: the commands are being recorded.
        unsafe { self.gpu.device.end_command_buffer(self.raw()) }.map_err(failed("record commands"))?;
        Ok(self.raw())
    }

    /// With `overlaps`, it may run beside the dispatches just before it. Slices never overlap, since they may take turns with the
    /// same local memory.
    pub fn dispatch(&mut self, pipeline: &Pipeline, slices: &[Slice], overlaps: bool) {
        self.polls |= pipeline.polls;
        for (index, Slice { grid: [x, y, z], push_constants }) in slices.iter().enumerate() {
            if index > 0 || !overlaps || self.open != Some(Stage::Kernel) {
                self.order(Stage::Kernel);
            }
            let (device, commands, stage) = (&self.gpu.device, self.raw(), vk::ShaderStageFlags::COMPUTE);
            // SAFETY: the commands are being recorded, and the caller keeps each grid within the device's limits.
            unsafe {
                device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline.raw);
                if !push_constants.is_empty() {
                    device.cmd_push_constants(
                        commands,
                        pipeline.layout,
                        stage,
                        0,
                        push_constants.as_flattened(),
                    );
                }
                device.cmd_dispatch(commands, *x, *y, *z);
            }
        }
    }

    /// The regions' offsets count from the start of each buffer. They lie inside, and none is empty or overlaps another.
    pub fn copy(&mut self, to: &Buffer, from: &Buffer, regions: impl IntoIterator<Item = CopyRegion>) {
        self.order(Stage::Transfer);
        let in_blocks = |region: CopyRegion| vk::BufferCopy {
            src_offset: from.offset + region.from,
            dst_offset: to.offset + region.to,
            size: region.size,
        };
        let regions: smallvec::SmallVec<[_; 1]> = regions.into_iter().map(in_blocks).collect();
        // SAFETY: as the caller promises.
        unsafe { self.gpu.device.cmd_copy_buffer(self.raw(), from.raw, to.raw, &regions) }
    }

    /// The range is whole words inside the buffer.
    pub fn fill(&mut self, buffer: &Buffer, range: Range<u64>, word: u32) {
        self.order(Stage::Transfer);
        self.fill_block(buffer.raw, buffer.offset + range.start..buffer.offset + range.end, word);
    }

    pub(crate) fn fill_block(&self, block: vk::Buffer, range: Range<u64>, word: u32) {
        // SAFETY: the caller keeps the range inside the block.
        unsafe {
            self.gpu.device.cmd_fill_buffer(self.raw(), block, range.start, range.end - range.start, word)
        }
    }
}

#[derive(Clone, Copy)]
pub struct CopyRegion {
    pub to: u64,
    pub from: u64,
    pub size: u64,
}

impl Drop for Recording {
    fn drop(&mut self) {
        lock(&self.gpu.spare_commands).push(self.commands);
    }
}
