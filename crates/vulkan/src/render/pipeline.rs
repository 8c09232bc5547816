//! Pipelines and their commands. Every function here is safe under the terms of `Renderer::run`.

use super::resources::LAYOUT;
use super::{Draw, Image, Run, TARGET_SIZE, Work, vk};
use ash::Device;
use ash::prelude::VkResult;

const DEPTH: (vk::Format, u32) = (vk::Format::D32_SFLOAT, 4);
const AREA: vk::Rect2D = vk::Rect2D {
    offset: vk::Offset2D { x: 0, y: 0 },
    extent: vk::Extent2D { width: TARGET_SIZE, height: TARGET_SIZE },
};

impl Run<'_> {
    unsafe fn stages(&mut self, work: &Work) -> VkResult<Vec<vk::PipelineShaderStageCreateInfo<'static>>> {
        let mut stage = |(stage, words): &(vk::ShaderStageFlags, Vec<u32>)| {
            // SAFETY: see the module.
            let made = unsafe {
                self.device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None)
            };
            let module = self.keep(made, Device::destroy_shader_module)?;
            Ok(vk::PipelineShaderStageCreateInfo::default().stage(*stage).module(module).name(c"main"))
        };
        work.shaders.iter().map(&mut stage).collect()
    }

    unsafe fn use_pipeline(
        &mut self,
        point: vk::PipelineBindPoint,
        made: Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>,
    ) -> VkResult<()> {
        let pipeline =
            self.keep(made.map(|made| made[0]).map_err(|(_, error)| error), Device::destroy_pipeline)?;
        // SAFETY: see the module.
        unsafe {
            self.device.cmd_bind_pipeline(self.commands, point, pipeline);
            self.barrier(&[]);
        }
        Ok(())
    }

    pub(super) unsafe fn dispatch(&mut self, work: &Work, layout: vk::PipelineLayout) -> VkResult<()> {
        let [x, y, z] = work.groups;
        // SAFETY: see the module.
        unsafe {
            let info = vk::ComputePipelineCreateInfo::default().stage(self.stages(work)?[0]).layout(layout);
            self.use_pipeline(
                vk::PipelineBindPoint::COMPUTE,
                self.device.create_compute_pipelines(Default::default(), &[info], None),
            )?;
            self.device.cmd_dispatch(self.commands, x, y, z);
        }
        Ok(())
    }

    /// Cleared to zero. Several samples are resolved before they are read back.
    unsafe fn target(
        &mut self,
        draw: &Draw,
        (format, texel_bytes): (vk::Format, u32),
    ) -> VkResult<vk::RenderingAttachmentInfo<'static>> {
        let (usage, resolve) = match format == DEPTH.0 {
            true => (vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT, vk::ResolveModeFlags::SAMPLE_ZERO),
            false => (vk::ImageUsageFlags::COLOR_ATTACHMENT, vk::ResolveModeFlags::AVERAGE),
        };
        let (view, extent) = (vk::ImageViewType::TYPE_2D_ARRAY, [TARGET_SIZE, TARGET_SIZE, 1]);
        let image = Image {
            view,
            format,
            texel_bytes,
            extent,
            layers: draw.layers,
            levels: 1,
            samples: 1,
            texels: Vec::new(),
        };
        let attachment =
            vk::RenderingAttachmentInfo::default().image_layout(LAYOUT).load_op(vk::AttachmentLoadOp::CLEAR);
        // SAFETY: see the module.
        unsafe {
            let result = self.image(&image, usage, true)?;
            if draw.samples == 1 {
                return Ok(attachment.image_view(result));
            }
            let samples = self.image(&Image { samples: draw.samples, ..image }, usage, false)?;
            Ok(attachment
                .image_view(samples)
                .resolve_mode(resolve)
                .resolve_image_view(result)
                .resolve_image_layout(LAYOUT))
        }
    }

    unsafe fn graphics_pipeline(
        &mut self,
        work: &Work,
        draw: &Draw,
        layout: vk::PipelineLayout,
    ) -> VkResult<()> {
        let buffers =
            [vk::VertexInputBindingDescription::default().stride(16 * draw.attributes.len() as u32)];
        let attribute = |(location, &format)| vk::VertexInputAttributeDescription {
            location,
            binding: 0,
            format,
            offset: 16 * location,
        };
        let attributes: Vec<_> = (0..).zip(&draw.attributes).map(attribute).collect();
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&buffers)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(draw.topology);
        let tessellation =
            vk::PipelineTessellationStateCreateInfo::default().patch_control_points(draw.patch_vertices);
        // The second viewport is the upper half of the first.
        let whole =
            vk::Viewport::default().width(TARGET_SIZE as f32).height(TARGET_SIZE as f32).max_depth(1.0);
        let (viewports, scissors) = ([whole, whole.height(whole.height / 2.0)], [AREA; 2]);
        let viewport =
            vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::from_raw(draw.samples));
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_write_enable(true)
            .depth_compare_op(vk::CompareOp::ALWAYS);
        let one_blend = vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA)
            .blend_enable(draw.dual_source)
            .src_color_blend_factor(vk::BlendFactor::SRC1_COLOR)
            .src_alpha_blend_factor(vk::BlendFactor::SRC1_ALPHA);
        let blends = vec![
            if draw.dual_source {
                one_blend
            } else {
                vk::PipelineColorBlendAttachmentState::default().color_write_mask(one_blend.color_write_mask)
            };
            draw.targets.len()
        ];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
        let formats: Vec<vk::Format> = draw.targets.iter().map(|target| target.0).collect();
        let mut rendering = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&formats)
            .depth_attachment_format(DEPTH.0);
        // SAFETY: see the module.
        unsafe {
            let stages = self.stages(work)?;
            let info = vk::GraphicsPipelineCreateInfo::default()
                .stages(&stages)
                .vertex_input_state(&input)
                .input_assembly_state(&assembly)
                .tessellation_state(&tessellation)
                .viewport_state(&viewport)
                .rasterization_state(&raster)
                .multisample_state(&samples)
                .depth_stencil_state(&depth)
                .color_blend_state(&blend)
                .layout(layout)
                .push_next(&mut rendering);
            self.use_pipeline(
                vk::PipelineBindPoint::GRAPHICS,
                self.device.create_graphics_pipelines(Default::default(), &[info], None),
            )
        }
    }

    pub(super) unsafe fn draw(
        &mut self,
        work: &Work,
        draw: &Draw,
        layout: vk::PipelineLayout,
    ) -> VkResult<()> {
        let (device, commands) = (self.device, self.commands);
        // SAFETY: see the module.
        unsafe {
            let colours =
                draw.targets.iter().map(|&target| self.target(draw, target)).collect::<VkResult<Vec<_>>>()?;
            let depth = self.target(draw, DEPTH)?;
            device.cmd_bind_vertex_buffers(commands, 0, &[self.buffer(&draw.vertex_bytes)?.buffer], &[0]);
            self.graphics_pipeline(work, draw, layout)?;
            let info = vk::RenderingInfo::default()
                .render_area(AREA)
                .layer_count(draw.layers)
                .color_attachments(&colours)
                .depth_attachment(&depth);
            device.cmd_begin_rendering(commands, &info);
            device.cmd_draw(
                commands,
                draw.vertices.len() as u32,
                draw.instances.len() as u32,
                draw.vertices.start,
                draw.instances.start,
            );
            device.cmd_end_rendering(commands);
        }
        Ok(())
    }
}
