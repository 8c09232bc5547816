//! Compute pipelines, dispatches and their timing.

use crate::{Engine, Gpu, Recording, failed};
use anywarp_ir::{Error, Result};
use anywarp_spirv::Shader;
use ash::vk;
use smallvec::SmallVec;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Timed launches in one submission.
const TIMED_TOGETHER: u32 = 256;

pub struct Pipeline {
    gpu: Arc<Gpu>,
    pub(crate) layout: vk::PipelineLayout,
    pub(crate) raw: vk::Pipeline,
    pub(crate) polls: bool,
}

/// A part of a launch that fits in one dispatch.
pub struct Slice {
    pub grid: [u32; 3],
    pub push_constants: SmallVec<[[u8; 4]; 16]>,
}

impl Pipeline {
    /// `compiled` is what an earlier call gave for the same shader and device. Without it, this gives the driver's code for that use.
    pub fn new(gpu: &Arc<Gpu>, shader: &Shader, compiled: Option<&[u8]>) -> Result<(Self, Vec<u8>)> {
        let info = vk::PipelineCacheCreateInfo::default().initial_data(compiled.unwrap_or_default());
        // SAFETY: the data is the driver's own, and nothing uses the cache once the pipeline is made.
        unsafe {
            let cache =
                gpu.device.create_pipeline_cache(&info, None).map_err(failed("make a pipeline cache"))?;
            let pipeline = Pipeline::compile(gpu, shader, cache);
            let code =
                if compiled.is_some() { Ok(Vec::new()) } else { gpu.device.get_pipeline_cache_data(cache) };
            gpu.device.destroy_pipeline_cache(cache, None);
            Ok((pipeline?, code.unwrap_or_default()))
        }
    }

    fn compile(gpu: &Arc<Gpu>, shader: &Shader, cache: vk::PipelineCache) -> Result<Self> {
        let (device, features) = (&gpu.device, &gpu.adapter.features);
        let mut stage =
            vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE).name(c"main");
        let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        if let Some(size) = shader.subgroup_size {
            if features.has_full_subgroups() {
                stage = stage.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS);
            }
            if features.chooses_subgroup_size() {
                let (needed, most) =
                    (shader.threads / size, features.subgroup_sizes.max_compute_workgroup_subgroups);
                if needed > most {
                    return Err(Error::limit(format!(
                        "the kernel needs {needed} subgroups in a workgroup, and this device has {most}"
                    )));
                }
                required.required_subgroup_size = size;
                stage = stage.push_next(&mut required);
            }
        }
        let range = vk::PushConstantRange {
            stage_flags: vk::ShaderStageFlags::COMPUTE,
            offset: 0,
            size: 4 * shader.parameters.len().max(1) as u32,
        };
        // SAFETY: the shader was translated for this device, and `Drop` frees whichever objects were made.
        unsafe {
            let layout = device.create_pipeline_layout(
                &vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&[range]),
                None,
            );
            let mut pipeline = Pipeline {
                gpu: gpu.clone(),
                layout: layout.map_err(failed("make a pipeline layout"))?,
                raw: vk::Pipeline::null(),
                polls: shader.polls,
            };
            let module = device
                .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&shader.words), None)
                .map_err(failed("load the kernel"))?;
            let info =
                vk::ComputePipelineCreateInfo::default().stage(stage.module(module)).layout(pipeline.layout);
            let compiled = device.create_compute_pipelines(cache, &[info], None);
            device.destroy_shader_module(module, None);
            pipeline.raw = compiled.map_err(|(_, result)| failed("compile the kernel")(result))?[0];
            Ok(pipeline)
        }
    }

    /// Runs `count` launches back to back, and gives the device's time for each. `limit` holds for each launch.
    pub fn time(&self, slices: &[Slice], count: u32, limit: Option<Duration>) -> Result<Vec<Duration>> {
        let (gpu, device) = (&self.gpu, &self.gpu.device);
        let timestamp_bits = gpu.adapter.features.families[0].1.timestamp_valid_bits;
        if timestamp_bits == 0 {
            return Err(Error::unsupported(format!(
                "{} has no timestamps, so it cannot time launches",
                gpu.adapter.name
            )));
        }
        let info = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::TIMESTAMP)
            .query_count(TIMED_TOGETHER + 1);
        // SAFETY: the structure is valid.
        let pool = unsafe { device.create_query_pool(&info, None) }.map_err(failed("make a query pool"))?;
        let mut times = Vec::new();
        let result = (0..count).step_by(TIMED_TOGETHER as usize).try_for_each(|done| {
            let now = (count - done).min(TIMED_TOGETHER);
            let mut ticks = vec![0u64; now as usize + 1];
            // SAFETY: the pool has room for these queries, and each is reset, written and then read.
            unsafe {
                let mut recording = Recording::new(gpu, Engine::Compute)?;
                device.cmd_reset_query_pool(recording.raw(), pool, 0, now + 1);
                for query in 0..=now {
                    if query > 0 {
                        recording.dispatch(self, slices, false);
                    }
                    recording.full_barrier();
                    device.cmd_write_timestamp(
                        recording.raw(),
                        vk::PipelineStageFlags::BOTTOM_OF_PIPE,
                        pool,
                        query,
                    );
                }
                recording.run(limit.and_then(|limit| Instant::now().checked_add(limit.checked_mul(now)?)))?;
                device
                    .get_query_pool_results(
                        pool,
                        0,
                        &mut ticks,
                        vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT,
                    )
                    .map_err(failed("read timestamps"))?;
            }
            let elapsed = ticks
                .windows(2)
                .map(|pair| pair[1].wrapping_sub(pair[0]) & u64::MAX >> (64 - timestamp_bits));
            times.extend(elapsed.map(|ticks| {
                Duration::from_nanos((ticks as f64 * f64::from(gpu.limits().timestamp_period)) as u64)
            }));
            Ok(())
        });
        // SAFETY: the launches have ended.
        gpu.unless_abandoned(|device| unsafe { device.destroy_query_pool(pool, None) });
        result.map(|()| times)
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        self.gpu.unless_abandoned(|device| {
            // SAFETY: whoever recorded a dispatch has held the pipeline until that ran.
            unsafe {
                device.destroy_pipeline(self.raw, None);
                device.destroy_pipeline_layout(self.layout, None);
            }
        });
    }
}
