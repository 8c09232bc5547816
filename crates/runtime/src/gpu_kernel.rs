//! A kernel on a Vulkan device: its pipeline, and the dispatches that make up a launch.

use crate::CacheEntry;
use crate::queue::MAX_SUBMISSION_TIME;
use anywarp_ir::{Dispatch, Error, Result, position};
use anywarp_lower::{Parameter, bank_table};
use anywarp_spirv::Shader;
use anywarp_vulkan::{Buffer, Engine, Gpu, Pipeline, Recording, Slice};
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// A grid that needs more dispatches than this would not end in any useful time.
const MAX_SLICES: u64 = 1 << 20;
/// A launch whose local or shared memory is in a buffer runs as many workgroups at a time as fit in this.
const BUFFER_BYTES: u64 = 256 << 20;

pub struct GpuKernel {
    gpu: Arc<Gpu>,
    shader: Shader,
    pipeline: Pipeline,
    /// The seconds that a workgroup last added to a launch, as the bits of an `f64`.
    group_time: AtomicU64,
}

/// The dispatches of a launch, and the memory that they point to.
pub struct Dispatches {
    slices: SmallVec<[Slice; 1]>,
    groups: f64,
    _buffers: [Option<Buffer>; 3],
}

/// A GPU's driver is asked for its machine code, which is kept beside the translation.
fn cached_pipeline(gpu: &Arc<Gpu>, shader: &Shader) -> Result<Pipeline> {
    let words: Vec<u8> = shader.words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let size = shader.subgroup_size.unwrap_or(0).to_le_bytes();
    let entry = CacheEntry::new("pipelines", &[gpu.adapter.identity.as_bytes(), &size, &words]);
    let mut made = None;
    let code = CacheEntry::bytes_or_make(entry.filter(|_| gpu.adapter.is_hardware), || {
        let (pipeline, code) = Pipeline::new(gpu, shader, None)?;
        made = Some(pipeline);
        Result::Ok(code)
    })?;
    made.map_or_else(|| Ok(Pipeline::new(gpu, shader, Some(&code))?.0), Ok)
}

impl GpuKernel {
    pub fn new(gpu: &Arc<Gpu>, shader: Shader) -> Result<Self> {
        let group_time = f64::INFINITY.to_bits().into();
        Ok(GpuKernel { gpu: gpu.clone(), pipeline: cached_pipeline(gpu, &shader)?, shader, group_time })
    }

    /// Whether each launch takes large buffers for its local or shared memory.
    pub fn needs_buffers(&self) -> bool {
        self.shader.local_bytes + self.shader.shared_bytes > 0
    }

    pub fn record(&self, recording: &mut Recording, dispatches: &Dispatches, overlaps: bool) {
        recording.dispatch(&self.pipeline, &dispatches.slices, overlaps);
    }

    pub fn run(&self, dispatch: &Dispatch) -> Result<()> {
        let dispatches = self.dispatches(dispatch)?;
        let mut recording = Recording::new(&self.gpu, Engine::Compute)?;
        self.record(&mut recording, &dispatches, false);
        recording.run(dispatch.deadline)
    }

    pub fn time(&self, dispatch: &Dispatch, count: u32, limit: Option<Duration>) -> Result<Vec<Duration>> {
        self.pipeline.time(&self.dispatches(dispatch)?.slices, count, limit)
    }

    /// A kernel that has never run is taken to fill a submission.
    pub fn expected_time(&self, dispatches: &Dispatches) -> Duration {
        let seconds = f64::from_bits(self.group_time.load(Relaxed)) * dispatches.groups;
        Duration::from_secs_f64(seconds.clamp(1e-6, MAX_SUBMISSION_TIME.as_secs_f64()))
    }

    pub fn learn_time(&self, dispatches: &Dispatches, seconds: f64) {
        self.group_time.store((seconds / dispatches.groups).to_bits(), Relaxed);
    }

    /// Cuts the grid to the device's limits, and fills in each part's parameters.
    pub fn dispatches(&self, dispatch: &Dispatch) -> Result<Dispatches> {
        let (mut most, mut table) = (self.gpu.max_grid(), None);
        if self.shader.parameters.iter().any(|parameter| matches!(parameter, Parameter::BankTable { .. })) {
            let bytes = bank_table(dispatch.banks);
            let whole = 0..bytes.len() as u64;
            table.insert(Buffer::scratch(&self.gpu, whole.end)?).write(&[whole], &bytes)?;
        }
        if let Some(groups) = BUFFER_BYTES.checked_div(self.shader.local_bytes + self.shader.shared_bytes) {
            let mut left = groups.max(1) as u32;
            for (most, wanted) in most.iter_mut().zip(dispatch.grid) {
                *most = wanted.min(left).min(*most);
                left /= *most;
            }
        }
        let for_each_group = |bytes: u64| {
            (bytes > 0)
                .then(|| Buffer::new(&self.gpu, most.map(u64::from).iter().product::<u64>() * bytes))
                .transpose()
        };
        let (locals, shared) =
            (for_each_group(self.shader.local_bytes)?, for_each_group(self.shader.shared_bytes)?);
        let half = |address: Option<u64>, is_high: bool| {
            ((address.unwrap_or(0) >> (32 * u32::from(is_high))) as u32).to_le_bytes()
        };
        let counts: [u32; 3] = std::array::from_fn(|axis| dispatch.grid[axis].div_ceil(most[axis]));
        let count: u64 = counts.iter().map(|&count| u64::from(count)).product();
        if count > MAX_SLICES {
            return Err(Error::limit("the grid is too large for this device"));
        }
        let computed = self.shader.preamble.evaluate(dispatch);
        let slice = |index| {
            let first: [u32; 3] = std::array::from_fn(|axis| position(index, counts)[axis] * most[axis]);
            let grid: [u32; 3] =
                std::array::from_fn(|axis| most[axis].min(dispatch.grid[axis] - first[axis]));
            let word = |parameter: &Parameter| match *parameter {
                Parameter::Constant(address) => dispatch.constant_word(address).to_le_bytes(),
                Parameter::Computed { step, is_high } => half(Some(computed[step as usize]), is_high),
                Parameter::FirstGroup(axis) => first[axis as usize].to_le_bytes(),
                Parameter::BankTable { is_high } => half(table.as_ref().map(Buffer::address), is_high),
                Parameter::LocalMemory { is_high } => half(locals.as_ref().map(Buffer::address), is_high),
                Parameter::SharedMemory { is_high } => half(shared.as_ref().map(Buffer::address), is_high),
                Parameter::Groups(axis) => grid[axis as usize].to_le_bytes(),
            };
            Slice { grid, push_constants: self.shader.parameters.iter().map(word).collect() }
        };
        let slices = (0..count).map(slice).collect();
        Ok(Dispatches { slices, groups: dispatch.groups() as f64, _buffers: [table, locals, shared] })
    }
}
