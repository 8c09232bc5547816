//! A renderer for tests: one draw or dispatch, with all that it writes read back. It needs Vulkan 1.3.

mod pipeline;
mod resources;

pub use ash::vk;

use crate::{Adapter, failed};
use anywarp_ir::Result;
use ash::prelude::VkResult;
use resources::Readback;

/// Both sides of every target.
pub const TARGET_SIZE: u32 = 32;

#[derive(Clone)]
pub struct Image {
    pub view: vk::ImageViewType,
    pub format: vk::Format,
    pub texel_bytes: u32,
    pub extent: [u32; 3],
    pub layers: u32,
    pub levels: u32,
    pub samples: u32,
    /// Level after level. A multisampled image has one texel for each layer.
    pub texels: Vec<u8>,
}

#[derive(Clone, Copy)]
pub struct Sampler {
    pub filter: vk::Filter,
    pub address: vk::SamplerAddressMode,
    pub compares: bool,
}

#[derive(Clone)]
pub enum Resource {
    Uniform(Vec<u8>),
    Storage(Vec<u8>),
    UniformTexels(vk::Format, Vec<u8>),
    StorageTexels(vk::Format, Vec<u8>),
    Texture(Image, Sampler),
    SeparateTexture(Image),
    StorageImage(Image),
    Sampler(Sampler),
}

#[derive(Clone)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    pub elements: Vec<Resource>,
}

#[derive(Clone)]
pub struct Draw {
    pub topology: vk::PrimitiveTopology,
    pub patch_vertices: u32,
    pub vertex_bytes: Vec<u8>,
    /// Of 16 bytes each.
    pub attributes: Vec<vk::Format>,
    pub vertices: std::ops::Range<u32>,
    pub instances: std::ops::Range<u32>,
    /// Each with the bytes of a texel. A depth target is added.
    pub targets: Vec<(vk::Format, u32)>,
    pub layers: u32,
    pub samples: u32,
    /// The first target gets the product of its two sources.
    pub dual_source: bool,
}

#[derive(Clone)]
pub struct Work {
    pub shaders: Vec<(vk::ShaderStageFlags, Vec<u32>)>,
    pub bindings: Vec<Binding>,
    pub push_constants: Vec<u8>,
    /// Without one, the workgroups of a dispatch.
    pub draw: Option<Draw>,
    pub groups: [u32; 3],
}

/// A device with all its core features. It is never closed.
pub struct Renderer {
    adapter: Adapter,
    device: ash::Device,
    queue: vk::Queue,
    family: u32,
    /// Whether any texture lookup may have a texel offset that varies.
    pub has_varying_offsets: bool,
}

const MAINTENANCE_8: &std::ffi::CStr = c"VK_KHR_maintenance8";

type Cleanup = Box<dyn FnOnce(&ash::Device)>;

/// The objects of one run.
struct Run<'r> {
    renderer: &'r Renderer,
    device: &'r ash::Device,
    commands: vk::CommandBuffer,
    readbacks: Vec<Readback>,
    cleanups: Vec<Cleanup>,
}

impl Renderer {
    pub fn open(adapter: Adapter) -> Result<Self> {
        let (instance, physical) = (&adapter.instance.raw, adapter.physical);
        let mut newer = (
            vk::PhysicalDeviceVulkan11Features::default(),
            vk::PhysicalDeviceVulkan12Features::default(),
            vk::PhysicalDeviceVulkan13Features::default(),
        );
        let mut features = vk::PhysicalDeviceFeatures2::default()
            .push_next(&mut newer.0)
            .push_next(&mut newer.1)
            .push_next(&mut newer.2);
        // SAFETY: the handles are live, and the structures outlive the calls.
        unsafe {
            instance.get_physical_device_features2(physical, &mut features);
            let families = instance.get_physical_device_queue_family_properties(physical);
            let family = families
                .iter()
                .position(|family| family.queue_flags.contains(vk::QueueFlags::GRAPHICS))
                .unwrap_or(0) as u32;
            let queues =
                [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
            let mut info =
                vk::DeviceCreateInfo::default().queue_create_infos(&queues).push_next(&mut features);
            let offered = instance
                .enumerate_device_extension_properties(physical)
                .map_err(failed("list extensions"))?;
            let has_varying_offsets =
                offered.iter().any(|offer| offer.extension_name_as_c_str() == Ok(MAINTENANCE_8));
            let extensions = [MAINTENANCE_8.as_ptr()];
            // `ash` lacks this structure, which is laid out as its fourth namesake is.
            let mut maintenance = vk::PhysicalDeviceMaintenance4Features::default().maintenance4(true);
            maintenance.s_type = vk::StructureType::from_raw(1_000_574_000);
            if has_varying_offsets {
                info = info.enabled_extension_names(&extensions).push_next(&mut maintenance);
            }
            let device = instance.create_device(physical, &info, None).map_err(failed("open the device"))?;
            Ok(Renderer {
                queue: device.get_device_queue(family, 0),
                device,
                family,
                adapter,
                has_varying_offsets,
            })
        }
    }

    /// The lanes in the subgroups of a compute shader.
    pub fn subgroup_size(&self) -> u32 {
        self.adapter.features.profile().subgroup_sizes.last().copied().unwrap_or(32)
    }

    /// Gives the contents of each storage resource in order, then of each colour target, then of the depth target.
    pub fn run(&mut self, work: &Work) -> Result<Vec<Vec<u8>>> {
        let mut run = Run {
            renderer: self,
            device: &self.device,
            commands: vk::CommandBuffer::null(),
            readbacks: Vec::new(),
            cleanups: Vec::new(),
        };
        // SAFETY: the caller's shaders are valid for its bindings, and `&mut self` guards the queue.
        // Objects are destroyed only once the queue is idle, newest first.
        let outcome = unsafe { run.perform(work) };
        run.cleanups.into_iter().rev().for_each(|cleanup| cleanup(&self.device));
        outcome.map_err(failed("render"))
    }
}

impl Run<'_> {
    fn keep<T: Copy + 'static>(
        &mut self,
        made: VkResult<T>,
        destroy: unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>),
    ) -> VkResult<T> {
        let object = made?;
        // SAFETY: see `Renderer::run`.
        self.cleanups.push(Box::new(move |device| unsafe { destroy(device, object, None) }));
        Ok(object)
    }

    unsafe fn perform(&mut self, work: &Work) -> VkResult<Vec<Vec<u8>>> {
        let device = self.device;
        // SAFETY: see `Renderer::run`.
        unsafe {
            let pool = vk::CommandPoolCreateInfo::default().queue_family_index(self.renderer.family);
            let pool =
                self.keep(device.create_command_pool(&pool, None), ash::Device::destroy_command_pool)?;
            self.commands = device.allocate_command_buffers(
                &vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1),
            )?[0];
            device.begin_command_buffer(self.commands, &Default::default())?;
            let layout = self.bind(work)?;
            match &work.draw {
                Some(draw) => self.draw(work, draw, layout)?,
                None => self.dispatch(work, layout)?,
            }
            self.barrier(&[]);
            self.readbacks.iter().for_each(|readback| self.copy_back(readback));
            self.barrier(&[]);
            device.end_command_buffer(self.commands)?;
            device.queue_submit(
                self.renderer.queue,
                &[vk::SubmitInfo::default().command_buffers(&[self.commands])],
                vk::Fence::null(),
            )?;
            device.queue_wait_idle(self.renderer.queue)?;
            Ok(self.readbacks.iter().map(|readback| readback.contents()).collect())
        }
    }

    /// Orders everything before it with everything after it, and with the host.
    unsafe fn barrier(&self, images: &[vk::ImageMemoryBarrier]) {
        let later = vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE | vk::AccessFlags::HOST_READ;
        let memory = [vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(later)];
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        // SAFETY: the commands are being recorded.
        unsafe {
            self.device.cmd_pipeline_barrier(
                self.commands,
                all,
                all | vk::PipelineStageFlags::HOST,
                Default::default(),
                &memory,
                &[],
                images,
            )
        }
    }
}
