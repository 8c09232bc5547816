//! Compiling a kernel for a device, and launching it.

use crate::assumed_sizes::assumed_sizes;
use crate::device::Backend;
use crate::gpu_kernel::GpuKernel;
use crate::guard::GuardedKernel;
use crate::progress::translating;
use crate::translation::translate;
use crate::{Device, Launch, Prepared, Program};
use anywarp_cpu::{Options, Tier};
use anywarp_devicelib::sampler::modes_of;
use anywarp_ir::analysis::MOST_ALIGNMENT;
use anywarp_ir::lock;
use anywarp_ir::{HiddenValue, MAX_SHARED_BYTES, Result, Shape};
use anywarp_lower::Exactness;
use anywarp_lower::GUARD_TABLE;
use anywarp_opt::wanted_addresses;
use std::collections::HashMap;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

/// Unless it is empty, each launch is named on standard error.
const LOG_VARIABLE: &str = "ANYWARP_LOG_LAUNCHES";

/// A kernel on a device. It is compiled at its first launch with each workgroup size.
pub struct Kernel {
    device: Device,
    program: Arc<Program>,
    variants: Mutex<HashMap<Key, Arc<Variant>>>,
    /// Held while a variant is compiled, so that none is compiled twice.
    compiling: Mutex<()>,
    /// Whether a thread of the pool of compilers has been given one of its launches.
    is_claimed: AtomicBool,
}

/// A shape without its alignments, and the exactness of its floats.
type Key = (Shape, Exactness);

/// Past this many variants, a kernel reads its textures' modes as it runs.
const MAX_TEXTURE_VARIANTS: usize = 16;

/// A kernel is compiled for a multiple of this much extra shared memory, so that a new size seldom needs a new variant. On a
/// GPU, a larger step would leave room for fewer workgroups.
const GPU_SHARED_STEP: u32 = 8 << 10;
const CPU_SHARED_STEP: u32 = 64 << 10;
/// Passes may need this much shared memory of their own.
const SPARE_SHARED_BYTES: u32 = 16;

pub(crate) struct Variant {
    pub compiled: Compiled,
    /// What it assumes of its pointers. A launch with less replaces it, so these only ever fall.
    alignments: Vec<u32>,
    /// The addresses that it must be supplied with.
    pub wanted: Vec<HiddenValue>,
    pub extra_shared_bytes: u32,
}

pub(crate) enum Compiled {
    Cpu(Arc<anywarp_cpu::Heap>, anywarp_cpu::Program),
    Checked(Arc<anywarp_cpu::Heap>, anywarp_cpu::Program, Arc<anywarp_check::Sites>),
    Vulkan(GpuKernel),
    Guarded(GuardedKernel),
}

pub fn load_kernel(device: &Device, program: Arc<Program>) -> Kernel {
    let program = match device.backend() {
        Backend::Cpu(_) => program,
        Backend::Vulkan(..) if device.is_checking() => program.with_hidden_argument(GUARD_TABLE).into(),
        Backend::Vulkan(..) => program.trapping_overruns(),
    };
    Kernel {
        device: device.clone(),
        program,
        variants: Mutex::default(),
        compiling: Mutex::default(),
        is_claimed: false.into(),
    }
}

impl Kernel {
    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    #[doc(hidden)]
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    /// Runs the kernel once, and waits for it.
    pub fn launch(&self, launch: &Launch) -> crate::Result<()> {
        self.prepare(launch)?.run()
    }

    /// Runs the kernel `count` times in a row, and gives the time that each run took on the device.
    pub fn time(&self, launch: &Launch, count: u32) -> crate::Result<Vec<Duration>> {
        self.prepare(launch)?.time(count)
    }

    #[doc(hidden)]
    pub fn prepare(&self, launch: &Launch) -> crate::Result<Prepared> {
        if !launch.arguments.is_empty() {
            return self.prepare(&self.with_block(launch)?);
        }
        if let Some(prepared) = self.prepare_if_compiled(launch)? {
            return Ok(prepared);
        }
        let _alone = lock(&self.compiling);
        let variant = self.find(launch).or_else(|(key, alignments)| {
            translating(&self.program.header().name, || {
                self.program.explain(self.compile(key, alignments, launch))
            })
        })?;
        self.prepare_with(variant, launch)
    }

    pub(crate) fn prepare_if_compiled(&self, launch: &Launch) -> crate::Result<Option<Prepared>> {
        self.program.explain(self.program.check(launch.workgroup, launch.shared_bytes))?;
        self.find(launch).ok().map(|variant| self.prepare_with(variant, launch)).transpose()
    }

    fn prepare_with(&self, variant: Arc<Variant>, launch: &Launch) -> crate::Result<Prepared> {
        self.log(launch);
        Prepared::new(&self.device, &self.program, variant, launch)
    }

    /// Says whether nobody else had. One launch at a time is enough to compile ahead, since the next mostly has its shape.
    pub(crate) fn claim_compiling(&self) -> bool {
        !self.is_claimed.swap(true, SeqCst)
    }

    pub(crate) fn release_compiling(&self) {
        self.is_claimed.store(false, SeqCst);
    }

    fn log(&self, Launch { grid, workgroup, .. }: &Launch) {
        static IS_ON: LazyLock<bool> =
            LazyLock::new(|| std::env::var_os(LOG_VARIABLE).is_some_and(|value| !value.is_empty()));
        if *IS_ON {
            let (name, device) = (&self.program.header().name, &self.device.info().name);
            let line = format!(
                "anywarp: launch: kernel `{name}` on {device}, in {grid:?} workgroups of {workgroup:?} threads\n"
            );
            _ = std::io::stderr().write_all(line.as_bytes());
        }
    }

    /// How much extra shared memory to compile for, if a launch asks for `bytes`.
    fn shared_capacity(&self, bytes: u32) -> u32 {
        let (step, device_limit) = match self.device.backend() {
            // The checks are compiled for the exact size.
            _ if self.device.is_checking() => return bytes,
            Backend::Cpu(_) => (CPU_SHARED_STEP, MAX_SHARED_BYTES),
            Backend::Vulkan(_, profile) => (GPU_SHARED_STEP, profile.max_shared_bytes.min(MAX_SHARED_BYTES)),
        };
        let header = self.program.header();
        let limit = header.convention.max_shared_bytes.unwrap_or(u32::MAX).min(device_limit);
        let room = limit.saturating_sub(header.shared_bytes).saturating_sub(SPARE_SHARED_BYTES);
        bytes.checked_next_multiple_of(step).unwrap_or(bytes).min(room).max(bytes)
    }

    /// The variant that can run a launch, or else the key and the alignments of one that could.
    fn find(&self, launch: &Launch) -> std::result::Result<Arc<Variant>, (Key, Vec<u32>)> {
        let (convention, arguments) =
            (&self.program.header().convention, launch.banks.get(&0).map_or(&[][..], Vec::as_slice));
        let low_zeros = |&offset: &u32| {
            arguments
                .get(offset as usize)
                .map_or(MOST_ALIGNMENT, |byte| byte.trailing_zeros().min(MOST_ALIGNMENT))
        };
        let texture = |&offset: &u32| {
            let address = u64::from_le_bytes(*arguments.get(offset as usize..)?.first_chunk()?);
            Some((offset, modes_of(&self.device.textures().words(address)?)))
        };
        let mut alignments: Vec<u32> = convention.pointers.iter().map(low_zeros).collect();
        let textures =
            convention.pointers.iter().filter(|_| convention.has_images).filter_map(texture).collect();
        let exactness = if launch.exact { Exactness::Exact } else { self.device.exactness() };
        let extra_shared_bytes = self.shared_capacity(launch.shared_bytes);
        let has_partial_groups = launch.grid_threads.is_some();
        let mut key = (
            Shape { extra_shared_bytes, textures, has_partial_groups, ..Shape::new(launch.workgroup) },
            exactness,
        );
        let variants = lock(&self.variants);
        if variants.len() >= MAX_TEXTURE_VARIANTS && !variants.contains_key(&key) {
            key.0.textures = Vec::new();
        }
        if let Some(variant) = variants.get(&key) {
            alignments
                .iter_mut()
                .zip(&variant.alignments)
                .for_each(|(now, &assumed)| *now = assumed.min(*now));
            if alignments == variant.alignments {
                return Ok(variant.clone());
            }
        }
        Err((key, alignments))
    }

    fn compile(&self, key: Key, alignments: Vec<u32>, launch: &Launch) -> Result<Arc<Variant>> {
        let assumed =
            assumed_sizes(self.program.header(), launch.shared_bytes).into_iter().map(|size| size.note());
        self.program.notes.iter().cloned().chain(assumed).for_each(|note| self.device.notify(note));
        let (shape, exactness) = (Shape { alignments, ..key.0.clone() }, key.1);
        let extra_shared_bytes = shape.extra_shared_bytes;
        let (compiled, wanted) = match (self.device.backend(), self.device.guard()) {
            (Backend::Cpu(heap), _) => {
                let mut function = self.program.specialized(&shape)?;
                let wanted = wanted_addresses(&function);
                let options = Options { optional_shared_bytes: extra_shared_bytes, ..Options::chosen()? };
                let compiled = if heap.ledger().is_some() {
                    function.convention.forgives_shared_loads = false;
                    let arrays = self.program.source_map.as_ref().map(|map| map.arrays()).unwrap_or_default();
                    let sites = anywarp_check::instrument(&mut function, shape.workgroup, arrays)?.into();
                    // The checker takes nearly all of the time, so native code would gain nothing.
                    let options = Options { tier: Tier::Interpreter, ..options };
                    Compiled::Checked(heap.clone(), anywarp_cpu::compile(function, options)?, sites)
                } else {
                    Compiled::Cpu(heap.clone(), anywarp_cpu::compile(function, options)?)
                };
                (compiled, wanted)
            }
            (Backend::Vulkan(_, profile), Some(guard)) => {
                let function = self.program.specialized(&shape)?;
                let (kernel, wanted) =
                    GuardedKernel::new(guard, function, shape.workgroup, profile, exactness)?;
                (Compiled::Guarded(kernel), wanted)
            }
            (Backend::Vulkan(gpu, profile), None) => {
                let (shader, wanted) = translate(&self.program, &shape, profile, exactness)?;
                (Compiled::Vulkan(GpuKernel::new(gpu, shader)?), wanted)
            }
        };
        let variant =
            Arc::new(Variant { compiled, alignments: shape.alignments, wanted, extra_shared_bytes });
        lock(&self.variants).insert(key, variant.clone());
        Ok(variant)
    }
}

impl std::fmt::Debug for Kernel {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Kernel({} on {})", self.program.header().name, self.device.info().name)
    }
}
