//! A kernel on a Vulkan device: its pipeline, and the dispatches that make up a launch.

use anywarp_ir::{Dispatch, Error, Result, position};
use anywarp_lower::{Parameter, bank_table};
use anywarp_spirv::Shader;
use anywarp_vulkan::{Buffer, Gpu, Pipeline, Scratch, Slice, Work};
use smallvec::SmallVec;
use std::sync::Arc;
use std::time::Duration;

/// A grid that needs more dispatches than this would not end in any useful time.
const MAX_SLICES: u64 = 1 << 20;
/// A launch whose local memory is in a buffer runs as many workgroups at a time as fit in this.
const LOCAL_BUFFER_BYTES: u64 = 256 << 20;

pub struct GpuKernel {
    gpu: Arc<Gpu>,
    pub shader: Shader,
    pipeline: Pipeline,
}

/// The dispatches of a launch, and the memory that they point to.
struct Slices {
    slices: SmallVec<[Slice; 1]>,
    _table: Option<Scratch>,
    _locals: Option<Buffer>,
}

impl GpuKernel {
    pub fn new(gpu: &Arc<Gpu>, shader: Shader) -> Result<Self> {
        Ok(GpuKernel { gpu: gpu.clone(), pipeline: Pipeline::new(gpu, &shader)?, shader })
    }

    pub fn run(&self, dispatch: &Dispatch) -> Result<()> {
        Self::run_together(&[(self, *dispatch, false)])
    }

    /// On one device with one wait, and the deadline of the first. Each comes with [`Work::overlaps`].
    pub fn run_together(launches: &[(&GpuKernel, Dispatch, bool)]) -> Result<()> {
        let Some((first, Dispatch { deadline, .. }, _)) = launches.first() else { return Ok(()) };
        let all = launches.iter().map(|(kernel, dispatch, _)| kernel.slices(dispatch));
        let all = all.collect::<Result<Vec<_>>>()?;
        let work = launches.iter().zip(&all).map(|(&(kernel, _, overlaps), own)| Work {
            pipeline: &kernel.pipeline,
            slices: &own.slices,
            overlaps,
        });
        first.gpu.run(&work.collect::<Vec<_>>(), *deadline)
    }

    pub fn time(&self, dispatch: &Dispatch, count: u32, limit: Option<Duration>) -> Result<Vec<Duration>> {
        self.pipeline.time(&self.slices(dispatch)?.slices, count, limit)
    }

    /// Cuts the grid to the device's limits, and fills in each part's parameters.
    fn slices(&self, dispatch: &Dispatch) -> Result<Slices> {
        let (mut most, mut table, mut locals) = (self.gpu.max_grid(), None, None);
        if self.shader.parameters.iter().any(|parameter| matches!(parameter, Parameter::BankTable { .. })) {
            let bytes = bank_table(dispatch.banks);
            table.insert(Scratch::new(&self.gpu, bytes.len())?).contents()[..bytes.len()]
                .copy_from_slice(&bytes);
        }
        if let Some(groups) = LOCAL_BUFFER_BYTES.checked_div(self.shader.local_bytes) {
            let mut left = groups.max(1) as u32;
            for (most, wanted) in most.iter_mut().zip(dispatch.grid) {
                *most = wanted.min(left).min(*most);
                left /= *most;
            }
            locals = Some(Buffer::new(
                &self.gpu,
                most.map(u64::from).iter().product::<u64>() * self.shader.local_bytes,
            )?);
        }
        let half = |address: Option<u64>, is_high: bool| {
            ((address.unwrap_or(0) >> (32 * u32::from(is_high))) as u32).to_le_bytes()
        };
        let counts: [u32; 3] = std::array::from_fn(|axis| dispatch.grid[axis].div_ceil(most[axis]));
        let count: u64 = counts.iter().map(|&count| u64::from(count)).product();
        if count > MAX_SLICES {
            return Err(Error::limit("the grid is too large for this device"));
        }
        let slice = |index| {
            let first: [u32; 3] = std::array::from_fn(|axis| position(index, counts)[axis] * most[axis]);
            let grid: [u32; 3] =
                std::array::from_fn(|axis| most[axis].min(dispatch.grid[axis] - first[axis]));
            let word = |parameter: &Parameter| match *parameter {
                Parameter::Constant(address) => {
                    let mut bytes = [0; 4];
                    dispatch.read_constant(address, &mut bytes);
                    bytes
                }
                Parameter::FirstGroup(axis) => first[axis as usize].to_le_bytes(),
                Parameter::BankTable { is_high } => half(table.as_ref().map(Scratch::address), is_high),
                Parameter::LocalMemory { is_high } => half(locals.as_ref().map(Buffer::address), is_high),
                Parameter::Groups(axis) => grid[axis as usize].to_le_bytes(),
            };
            Slice { grid, push_constants: self.shader.parameters.iter().map(word).collect() }
        };
        Ok(Slices { slices: (0..count).map(slice).collect(), _table: table, _locals: locals })
    }
}
