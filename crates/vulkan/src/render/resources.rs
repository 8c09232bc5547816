//! Buffers, images and descriptor sets. Every function here is safe under the terms of `Renderer::run`.

use super::{Image, Resource, Run, Sampler, Work, vk};
use ash::Device;
use ash::prelude::VkResult;

const SETS: u32 = 3;
pub const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// A mapped buffer, and the image to copy into it first.
pub struct Readback {
    pub buffer: vk::Buffer,
    mapped: *const u8,
    bytes: usize,
    image: Option<(vk::Image, vk::BufferImageCopy)>,
}

impl Readback {
    pub unsafe fn contents(&self) -> Vec<u8> {
        // SAFETY: the memory is mapped, coherent and idle.
        unsafe { std::slice::from_raw_parts(self.mapped, self.bytes) }.to_vec()
    }
}

impl Image {
    fn aspect(&self) -> vk::ImageAspectFlags {
        if self.format == vk::Format::D32_SFLOAT {
            vk::ImageAspectFlags::DEPTH
        } else {
            vk::ImageAspectFlags::COLOR
        }
    }

    fn range(&self) -> vk::ImageSubresourceRange {
        vk::ImageSubresourceRange::default()
            .aspect_mask(self.aspect())
            .level_count(self.levels)
            .layer_count(self.layers)
    }

    fn level_bytes(&self, level: u32) -> usize {
        (self.extent.iter().map(|side| (side >> level).max(1)).product::<u32>()
            * self.layers
            * self.texel_bytes) as usize
    }

    /// Of its levels before `end`.
    pub fn bytes(&self, end: u32) -> usize {
        (0..end).map(|level| self.level_bytes(level)).sum()
    }

    fn copy(&self, level: u32) -> vk::BufferImageCopy {
        let [width, height, depth] = self.extent.map(|side| (side >> level).max(1));
        vk::BufferImageCopy::default()
            .buffer_offset(self.bytes(level) as u64)
            .image_subresource(
                vk::ImageSubresourceLayers::default()
                    .aspect_mask(self.aspect())
                    .mip_level(level)
                    .layer_count(self.layers),
            )
            .image_extent(vk::Extent3D { width, height, depth })
    }
}

impl Resource {
    fn descriptor_type(&self) -> vk::DescriptorType {
        match self {
            Resource::Uniform(_) => vk::DescriptorType::UNIFORM_BUFFER,
            Resource::Storage(_) => vk::DescriptorType::STORAGE_BUFFER,
            Resource::UniformTexels(..) => vk::DescriptorType::UNIFORM_TEXEL_BUFFER,
            Resource::StorageTexels(..) => vk::DescriptorType::STORAGE_TEXEL_BUFFER,
            Resource::Texture(..) => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
            Resource::SeparateTexture(_) => vk::DescriptorType::SAMPLED_IMAGE,
            Resource::StorageImage(_) => vk::DescriptorType::STORAGE_IMAGE,
            Resource::Sampler(_) => vk::DescriptorType::SAMPLER,
        }
    }
}

impl Run<'_> {
    unsafe fn allocate(
        &mut self,
        needs: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
    ) -> VkResult<vk::DeviceMemory> {
        let adapter = &self.renderer.adapter;
        // SAFETY: see the module.
        unsafe {
            let kinds =
                adapter.instance.raw.get_physical_device_memory_properties(adapter.physical).memory_types;
            let with = |flags| {
                let is_allowed = |&kind: &usize| needs.memory_type_bits >> kind & 1 == 1;
                (0..kinds.len()).filter(is_allowed).find(|&kind| kinds[kind].property_flags.contains(flags))
            };
            let best = with(flags | vk::MemoryPropertyFlags::DEVICE_LOCAL);
            let kind = best.or_else(|| with(flags)).ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
            let info =
                vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(kind as u32);
            self.keep(self.device.allocate_memory(&info, None), Device::free_memory)
        }
    }

    pub(super) unsafe fn buffer(&mut self, contents: &[u8]) -> VkResult<Readback> {
        use vk::BufferUsageFlags as Usage;
        let texels = Usage::UNIFORM_TEXEL_BUFFER | Usage::STORAGE_TEXEL_BUFFER;
        let usage = Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST
            | Usage::UNIFORM_BUFFER
            | Usage::STORAGE_BUFFER
            | Usage::VERTEX_BUFFER
            | texels;
        let (device, info) =
            (self.device, vk::BufferCreateInfo::default().size(contents.len() as u64).usage(usage));
        // SAFETY: see the module. The mapping is as long as `contents`.
        unsafe {
            let buffer = self.keep(device.create_buffer(&info, None), Device::destroy_buffer)?;
            let visible = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
            let memory = self.allocate(device.get_buffer_memory_requirements(buffer), visible)?;
            device.bind_buffer_memory(buffer, memory, 0)?;
            let mapped = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?.cast::<u8>();
            mapped.copy_from_nonoverlapping(contents.as_ptr(), contents.len());
            Ok(Readback { buffer, mapped, bytes: contents.len(), image: None })
        }
    }

    pub(super) unsafe fn image(
        &mut self,
        image: &Image,
        usage: vk::ImageUsageFlags,
        is_read_back: bool,
    ) -> VkResult<vk::ImageView> {
        use vk::{ImageCreateFlags as Flags, ImageType as Type, ImageViewType as View};
        let (ty, flags) = match image.view {
            View::TYPE_1D | View::TYPE_1D_ARRAY => (Type::TYPE_1D, Flags::empty()),
            View::TYPE_3D => (Type::TYPE_3D, Flags::empty()),
            View::CUBE | View::CUBE_ARRAY => (Type::TYPE_2D, Flags::CUBE_COMPATIBLE),
            _ => (Type::TYPE_2D, Flags::empty()),
        };
        let info = vk::ImageCreateInfo::default()
            .flags(flags)
            .image_type(ty)
            .format(image.format)
            .extent(image.copy(0).image_extent)
            .mip_levels(image.levels)
            .array_layers(image.layers)
            .samples(vk::SampleCountFlags::from_raw(image.samples))
            .usage(usage | vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST);
        let device = self.device;
        // SAFETY: see the module.
        unsafe {
            let raw = self.keep(device.create_image(&info, None), Device::destroy_image)?;
            let memory = self.allocate(device.get_image_memory_requirements(raw), Default::default())?;
            device.bind_image_memory(raw, memory, 0)?;
            let first_use = vk::ImageMemoryBarrier::default()
                .dst_access_mask(vk::AccessFlags::MEMORY_WRITE)
                .new_layout(LAYOUT);
            self.barrier(&[first_use.image(raw).subresource_range(image.range())]);
            self.fill(raw, image)?;
            if is_read_back {
                let buffer = self.buffer(&vec![0; image.bytes(1)])?;
                self.readbacks.push(Readback { image: Some((raw, image.copy(0))), ..buffer });
            }
            let view = vk::ImageViewCreateInfo::default()
                .image(raw)
                .view_type(image.view)
                .format(image.format)
                .subresource_range(image.range());
            self.keep(device.create_image_view(&view, None), Device::destroy_image_view)
        }
    }

    unsafe fn fill(&mut self, raw: vk::Image, image: &Image) -> VkResult<()> {
        // SAFETY: see the module.
        unsafe {
            if image.samples > 1 {
                for (layer, texel) in (0..).zip(image.texels.as_chunks::<4>().0) {
                    let colour = vk::ClearColorValue { float32: texel.map(|byte| f32::from(byte) / 255.0) };
                    self.device.cmd_clear_color_image(
                        self.commands,
                        raw,
                        LAYOUT,
                        &colour,
                        &[image.range().base_array_layer(layer).layer_count(1)],
                    );
                }
            } else if !image.texels.is_empty() {
                let (source, copies) =
                    (self.buffer(&image.texels)?.buffer, (0..image.levels).map(|level| image.copy(level)));
                self.device.cmd_copy_buffer_to_image(
                    self.commands,
                    source,
                    raw,
                    LAYOUT,
                    &copies.collect::<Vec<_>>(),
                );
            }
        }
        Ok(())
    }

    pub(super) unsafe fn copy_back(&self, readback: &Readback) {
        if let Some((image, copy)) = readback.image {
            // SAFETY: see the module.
            unsafe {
                self.device.cmd_copy_image_to_buffer(self.commands, image, LAYOUT, readback.buffer, &[copy])
            }
        }
    }

    unsafe fn sampler(&mut self, Sampler { filter, address, compares }: Sampler) -> VkResult<vk::Sampler> {
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(filter)
            .min_filter(filter)
            .mipmap_mode(vk::SamplerMipmapMode::from_raw(filter.as_raw()))
            .address_mode_u(address)
            .address_mode_v(address)
            .address_mode_w(address)
            .compare_enable(compares)
            .compare_op(vk::CompareOp::LESS)
            .max_lod(vk::LOD_CLAMP_NONE);
        // SAFETY: see the module.
        self.keep(unsafe { self.device.create_sampler(&info, None) }, Device::destroy_sampler)
    }

    unsafe fn write(&mut self, write: vk::WriteDescriptorSet, resource: &Resource) -> VkResult<()> {
        let (mut image, mut buffers, mut views) =
            ([vk::DescriptorImageInfo::default().image_layout(LAYOUT)], Vec::new(), Vec::new());
        // SAFETY: see the module.
        unsafe {
            if let Resource::Texture(_, sampler) | Resource::Sampler(sampler) = resource {
                image[0].sampler = self.sampler(*sampler)?;
            }
            match resource {
                Resource::Texture(texture, _) | Resource::SeparateTexture(texture) => {
                    image[0].image_view = self.image(texture, vk::ImageUsageFlags::SAMPLED, false)?
                }
                Resource::StorageImage(storage) => {
                    image[0].image_view = self.image(storage, vk::ImageUsageFlags::STORAGE, true)?
                }
                Resource::Uniform(bytes)
                | Resource::Storage(bytes)
                | Resource::UniformTexels(_, bytes)
                | Resource::StorageTexels(_, bytes) => {
                    let made = self.buffer(bytes)?;
                    buffers
                        .push(vk::DescriptorBufferInfo::default().buffer(made.buffer).range(vk::WHOLE_SIZE));
                    if let Resource::UniformTexels(format, _) | Resource::StorageTexels(format, _) = *resource
                    {
                        let info = vk::BufferViewCreateInfo::default()
                            .buffer(made.buffer)
                            .format(format)
                            .range(vk::WHOLE_SIZE);
                        views.push(self.keep(
                            self.device.create_buffer_view(&info, None),
                            Device::destroy_buffer_view,
                        )?);
                    }
                    self.readbacks.extend(
                        matches!(resource, Resource::Storage(_) | Resource::StorageTexels(..))
                            .then_some(made),
                    );
                }
                Resource::Sampler(_) => {}
            }
            let write = write
                .descriptor_type(resource.descriptor_type())
                .buffer_info(&buffers)
                .texel_buffer_view(&views)
                .image_info(&image);
            self.device.update_descriptor_sets(&[write], &[]);
        }
        Ok(())
    }

    pub(super) unsafe fn bind(&mut self, work: &Work) -> VkResult<vk::PipelineLayout> {
        let (device, everywhere) = (self.device, vk::ShaderStageFlags::ALL);
        let described = |binding: &super::Binding| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding.binding)
                .descriptor_type(binding.elements[0].descriptor_type())
                .descriptor_count(binding.elements.len() as u32)
                .stage_flags(everywhere)
        };
        let sizes = work.bindings.iter().map(described).map(|one| vk::DescriptorPoolSize {
            ty: one.descriptor_type,
            descriptor_count: one.descriptor_count,
        });
        // A pool may not be empty.
        let sizes: Vec<_> = sizes.chain([vk::DescriptorPoolSize::default().descriptor_count(1)]).collect();
        // SAFETY: see the module.
        unsafe {
            let mut layouts = Vec::new();
            for set in 0..SETS {
                let bindings: Vec<_> =
                    work.bindings.iter().filter(|binding| binding.set == set).map(described).collect();
                let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
                layouts.push(self.keep(
                    device.create_descriptor_set_layout(&info, None),
                    Device::destroy_descriptor_set_layout,
                )?);
            }
            let pool = vk::DescriptorPoolCreateInfo::default().max_sets(SETS).pool_sizes(&sizes);
            let pool =
                self.keep(device.create_descriptor_pool(&pool, None), Device::destroy_descriptor_pool)?;
            let sets = device.allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts),
            )?;
            for binding in &work.bindings {
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(sets[binding.set as usize])
                    .dst_binding(binding.binding);
                (0..).zip(&binding.elements).try_for_each(|(element, resource)| {
                    self.write(write.dst_array_element(element), resource)
                })?;
            }
            let push = [vk::PushConstantRange::default()
                .stage_flags(everywhere)
                .size(work.push_constants.len() as u32)];
            let info =
                vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts).push_constant_ranges(&push);
            let layout =
                self.keep(device.create_pipeline_layout(&info, None), Device::destroy_pipeline_layout)?;
            let point = if work.draw.is_some() {
                vk::PipelineBindPoint::GRAPHICS
            } else {
                vk::PipelineBindPoint::COMPUTE
            };
            device.cmd_bind_descriptor_sets(self.commands, point, layout, 0, &sets, &[]);
            device.cmd_push_constants(self.commands, layout, everywhere, 0, &work.push_constants);
            Ok(layout)
        }
    }
}
