//! Compiling a kernel for a device, and launching it.

use crate::device::Backend;
use crate::supply::Supplies;
use crate::{Device, Launch, Program, denormal_notice};
use anywarp_ir::passes::{MOST_ALIGNMENT, Parameter, bank_table, wanted_addresses};
use anywarp_ir::{Dispatch, Error, ErrorKind, Function, Result, Shape, Supplied};
use anywarp_spirv::{Profile, Shader};
use anywarp_vulkan::{Gpu, Pipeline, Slice};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// A kernel on a device. It is compiled at its first launch with each workgroup size.
pub struct Kernel {
    device: Device,
    program: Arc<Program>,
    compiled: Mutex<HashMap<Key, Arc<Variant>>>,
}

/// The workgroup's size, its extra shared memory, and whether floats are exact.
type Key = ([u32; 3], u32, bool);

struct Variant {
    compiled: Compiled,
    /// What it assumes of its pointers. A launch with less replaces it, so these only ever fall.
    alignments: Vec<u32>,
    /// The addresses that it must be supplied with.
    wanted: Vec<Supplied>,
}

enum Compiled {
    Cpu(Arc<anywarp_cpu::Heap>, anywarp_cpu::Program),
    Vulkan(GpuKernel),
}

pub fn load_kernel(device: &Device, program: Arc<Program>) -> Kernel {
    Kernel { device: device.clone(), program, compiled: Mutex::default() }
}

impl Kernel {
    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Runs the kernel once, and waits for it.
    pub fn launch(&self, launch: &Launch) -> crate::Result<()> {
        self.with_compiled(launch, |compiled, dispatch| match compiled {
            Compiled::Cpu(heap, program) => program.run(heap, &dispatch()),
            Compiled::Vulkan(kernel) => kernel.run(&dispatch()),
        })
    }

    /// Runs the kernel `count` times in a row, and gives the time that each run took on the device.
    pub fn time(&self, launch: &Launch, count: u32) -> crate::Result<Vec<Duration>> {
        self.with_compiled(launch, |compiled, dispatch| match compiled {
            Compiled::Cpu(heap, program) => (0..count)
                .map(|_| Instant::now())
                .map(|start| program.run(heap, &dispatch()).map(|()| start.elapsed()))
                .collect(),
            Compiled::Vulkan(kernel) => {
                kernel.with_slices(&dispatch(), |slices| kernel.pipeline.time(slices, count, launch.timeout))
            }
        })
    }

    /// `run` is also given a function that makes a dispatch whose time limit starts then.
    fn with_compiled<R>(
        &self,
        launch: &Launch,
        run: impl for<'a> FnOnce(&Compiled, &'a dyn Fn() -> Dispatch<'a>) -> Result<R>,
    ) -> crate::Result<R> {
        let variant = self.program.explain(self.compile(launch))?;
        let supplies = Supplies::new(&self.device, &self.program, launch, &variant.wanted)?;
        let dispatch = || Dispatch {
            grid: launch.grid,
            banks: &supplies.banks,
            deadline: launch.timeout.and_then(|limit| Instant::now().checked_add(limit)),
        };
        let result = self.program.explain(run(&variant.compiled, &dispatch))?;
        self.program.explain(match supplies.trapped_at()? {
            None => Ok(result),
            origin => {
                Err(Error::new(ErrorKind::Fault, "it trapped there, or could not be followed further")
                    .at(origin))
            }
        })
    }

    fn compile(&self, launch: &Launch) -> Result<Arc<Variant>> {
        let key = (launch.workgroup, launch.shared_bytes, launch.exact);
        let arguments = launch.banks.get(&0).map_or(&[][..], Vec::as_slice);
        let low_zeros = |&offset: &u32| {
            arguments
                .get(offset as usize)
                .map_or(MOST_ALIGNMENT, |byte| byte.trailing_zeros().min(MOST_ALIGNMENT))
        };
        let mut alignments: Vec<u32> =
            self.program.function().convention.pointers.iter().map(low_zeros).collect();
        let mut cache = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(variant) = cache.get(&key) {
            alignments
                .iter_mut()
                .zip(&variant.alignments)
                .for_each(|(now, &assumed)| *now = assumed.min(*now));
            if alignments == variant.alignments {
                return Ok(variant.clone());
            }
        }
        let shape =
            Shape { workgroup: launch.workgroup, extra_shared_bytes: launch.shared_bytes, alignments };
        let function = self.program.specialized(&shape)?;
        let wanted = wanted_addresses(&function);
        let compiled = match self.device.backend() {
            Backend::Cpu(heap) => Compiled::Cpu(heap.clone(), anywarp_cpu::compile(function)?),
            Backend::Vulkan(gpu, profile) => {
                let kernel = GpuKernel::new(gpu, profile, function, launch.exact)?;
                if let Some(wanted) = kernel.shader.unmet_denormals {
                    self.device.notify(denormal_notice(&gpu.adapter.name, wanted));
                }
                Compiled::Vulkan(kernel)
            }
        };
        let variant = Arc::new(Variant { compiled, alignments: shape.alignments, wanted });
        cache.insert(key, variant.clone());
        Ok(variant)
    }
}

impl std::fmt::Debug for Kernel {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Kernel({} on {})", self.program.function().name, self.device.info().name)
    }
}

pub(crate) struct GpuKernel {
    gpu: Arc<Gpu>,
    shader: Shader,
    pipeline: Pipeline,
}

/// A grid that needs more dispatches than this would not end in any useful time.
const MAX_SLICES: u64 = 1 << 20;
/// A launch whose local memory is in a buffer runs as many workgroups at a time as fit in this.
const LOCAL_BUFFER_BYTES: u64 = 256 << 20;

impl GpuKernel {
    pub fn new(gpu: &Arc<Gpu>, profile: &Profile, function: Function, exact: bool) -> Result<Self> {
        let shader = anywarp_spirv::translate(function, profile, exact)?;
        Ok(GpuKernel { gpu: gpu.clone(), pipeline: Pipeline::new(gpu, &shader)?, shader })
    }

    pub fn run(&self, dispatch: &Dispatch) -> Result<()> {
        self.with_slices(dispatch, |slices| self.pipeline.run(slices, dispatch.deadline))
    }

    /// Cuts the grid to the device's limits, and fills in each part's parameters.
    fn with_slices<R>(&self, dispatch: &Dispatch, run: impl FnOnce(&[Slice]) -> Result<R>) -> Result<R> {
        let mut table = None;
        if self.shader.parameters.iter().any(|parameter| matches!(parameter, Parameter::BankTable { .. })) {
            let bytes = bank_table(dispatch.banks);
            table.insert(anywarp_vulkan::Buffer::new(&self.gpu, bytes.len() as u64)?).write(0, &bytes)?;
        }

        let (mut most, mut locals) = (self.gpu.max_grid(), None);
        if let Some(groups) = LOCAL_BUFFER_BYTES.checked_div(self.shader.local_bytes) {
            let mut left = groups.max(1) as u32;
            for (most, wanted) in most.iter_mut().zip(dispatch.grid) {
                *most = wanted.min(left).min(*most);
                left /= *most;
            }
            let bytes = most.map(u64::from).iter().product::<u64>() * self.shader.local_bytes;
            locals = Some(anywarp_vulkan::Buffer::new(&self.gpu, bytes)?);
        }
        let half = |buffer: &Option<anywarp_vulkan::Buffer>, is_high: bool| {
            let address = buffer.as_ref().map_or(0, anywarp_vulkan::Buffer::address);
            ((address >> (32 * u32::from(is_high))) as u32).to_le_bytes()
        };
        let counts: [u32; 3] = std::array::from_fn(|axis| dispatch.grid[axis].div_ceil(most[axis]));
        let count: u64 = counts.iter().map(|&count| u64::from(count)).product();
        if count > MAX_SLICES {
            return Err(anywarp_ir::Error::limit("the grid is too large for this device"));
        }
        let slice = |index| {
            let first: [u32; 3] =
                std::array::from_fn(|axis| anywarp_ir::position(index, counts)[axis] * most[axis]);
            let grid: [u32; 3] =
                std::array::from_fn(|axis| most[axis].min(dispatch.grid[axis] - first[axis]));
            let word = |parameter: &Parameter| match *parameter {
                Parameter::Constant(address) => {
                    let mut bytes = [0; 4];
                    dispatch.read_constant(address, &mut bytes);
                    bytes
                }
                Parameter::FirstGroup(axis) => first[axis as usize].to_le_bytes(),
                Parameter::BankTable { is_high } => half(&table, is_high),
                Parameter::LocalMemory { is_high } => half(&locals, is_high),
                Parameter::Groups(axis) => grid[axis as usize].to_le_bytes(),
            };

            Slice { grid, push_constants: self.shader.parameters.iter().flat_map(word).collect() }
        };
        run(&(0..count).map(slice).collect::<Vec<_>>())
    }
}
