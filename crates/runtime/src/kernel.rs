//! Compiling a kernel for a device, and launching it.

use crate::assumed_sizes::assumed_sizes;
use crate::banks::LaunchBanks;
use crate::device::Backend;
use crate::finding::{FindingKind, count_finding};
use crate::gpu_kernel::GpuKernel;
use crate::guard::GuardedKernel;
use crate::translation::translate;
use crate::{Device, Launch, Program};
use anywarp_devicelib::sampler::modes_of;
use anywarp_ir::{Dispatch, ErrorKind, HiddenValue, KnownWords, MAX_SHARED_BYTES, Result, Shape};
use anywarp_lower::Exactness;
use anywarp_lower::GUARD_TABLE;
use anywarp_opt::{MOST_ALIGNMENT, wanted_addresses};
use std::collections::HashMap;
use std::io::Write;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// Unless it is empty, each launch is named on standard error.
const LOG_VARIABLE: &str = "ANYWARP_LOG_LAUNCHES";

/// A kernel on a device. It is compiled at its first launch with each workgroup size.
pub struct Kernel {
    device: Device,
    program: Arc<Program>,
    compiled: Mutex<HashMap<Key, Arc<Variant>>>,
}

/// The workgroup's size, the most extra shared memory, the exactness of its floats, and the modes of its textures.
type Key = ([u32; 3], u32, Exactness, Vec<(u32, KnownWords)>);

/// Past this many variants, a kernel reads its textures' modes as it runs.
const MAX_TEXTURE_VARIANTS: usize = 16;

/// A kernel is compiled for a multiple of this much extra shared memory, so that a new size seldom needs a new variant. On a
/// GPU, a larger step would leave room for fewer workgroups.
const GPU_SHARED_STEP: u32 = 8 << 10;
const CPU_SHARED_STEP: u32 = 64 << 10;
/// Passes may need this much shared memory of their own.
const SPARE_SHARED_BYTES: u32 = 16;

struct Variant {
    compiled: Compiled,
    /// What it assumes of its pointers. A launch with less replaces it, so these only ever fall.
    alignments: Vec<u32>,
    /// The addresses that it must be supplied with.
    wanted: Vec<HiddenValue>,
    extra_shared_bytes: u32,
}

enum Compiled {
    Cpu(Arc<anywarp_cpu::Heap>, anywarp_cpu::Program),
    Checked(Arc<anywarp_cpu::Heap>, anywarp_cpu::Program, anywarp_check::Sites),
    Vulkan(GpuKernel),
    Guarded(GuardedKernel),
}

/// A launch that is checked and compiled.
pub struct Prepared {
    device: Device,
    program: Arc<Program>,
    variant: Arc<Variant>,
    banks: LaunchBanks,
    grid: [u32; 3],
    timeout: Option<Duration>,
    absent_shared_bytes: u32,
    /// Whether it may run beside all launches back to the last that may not, that one included.
    pub overlaps: bool,
}

pub fn load_kernel(device: &Device, program: Arc<Program>) -> Kernel {
    let program = match device.backend() {
        Backend::Cpu(_) => program,
        Backend::Vulkan(..) if device.is_checking() => program.with_hidden_argument(GUARD_TABLE).into(),
        Backend::Vulkan(..) => program.trapping_overruns(),
    };
    Kernel { device: device.clone(), program, compiled: Mutex::default() }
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
        let variant = self.program.explain(self.compile(launch))?;
        self.log(launch);
        let banks = LaunchBanks::new(&self.device, &self.program, launch, &variant.wanted)?;
        Ok(Prepared {
            device: self.device.clone(),
            program: self.program.clone(),
            absent_shared_bytes: variant.extra_shared_bytes - launch.shared_bytes,
            variant,
            banks,
            grid: launch.grid,
            timeout: launch.timeout,
            overlaps: false,
        })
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

    fn compile(&self, launch: &Launch) -> Result<Arc<Variant>> {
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
        let mut key = (launch.workgroup, extra_shared_bytes, exactness, textures);
        let mut cache = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        if cache.len() >= MAX_TEXTURE_VARIANTS && !cache.contains_key(&key) {
            key.3 = Vec::new();
        }
        if let Some(variant) = cache.get(&key) {
            alignments
                .iter_mut()
                .zip(&variant.alignments)
                .for_each(|(now, &assumed)| *now = assumed.min(*now));
            if alignments == variant.alignments {
                return Ok(variant.clone());
            }
        }
        let assumed =
            assumed_sizes(self.program.header(), launch.shared_bytes).into_iter().map(|size| size.note());
        self.program.notes.iter().cloned().chain(assumed).for_each(|note| self.device.notify(note));
        let shape =
            Shape { workgroup: launch.workgroup, extra_shared_bytes, alignments, textures: key.3.clone() };
        let (compiled, wanted) = match (self.device.backend(), self.device.guard()) {
            (Backend::Cpu(heap), _) => {
                let mut function = self.program.specialized(&shape)?;
                let wanted = wanted_addresses(&function);
                let compiled = if heap.ledger().is_some() {
                    let sites = anywarp_check::instrument(&mut function, shape.workgroup)?;
                    Compiled::Checked(heap.clone(), anywarp_cpu::compile(function)?, sites)
                } else {
                    Compiled::Cpu(heap.clone(), anywarp_cpu::compile(function)?)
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
        cache.insert(key, variant.clone());
        Ok(variant)
    }
}

impl std::fmt::Debug for Kernel {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Kernel({} on {})", self.program.header().name, self.device.info().name)
    }
}

impl Prepared {
    /// Its time limit starts now.
    fn dispatch(&self) -> Dispatch<'_> {
        let deadline = self.timeout.and_then(|limit| Instant::now().checked_add(limit));
        Dispatch {
            grid: self.grid,
            banks: &self.banks.banks,
            deadline,
            absent_shared_bytes: self.absent_shared_bytes,
        }
    }

    /// Calls `run`, and then looks at what the kernel left for the host.
    fn finish<R>(mut self, run: impl FnOnce(&Self) -> Result<R>) -> crate::Result<R> {
        let result = self.program.explain(self.banks.printing(&self.program, || run(&self))?)?;
        let Some(trap) = self.banks.trap(&self.program)? else { return Ok(result) };
        if self.device.is_checking() {
            count_finding();
        }
        self.program.explain(Err(trap))
    }

    fn run_once(&self) -> Result<()> {
        match &self.variant.compiled {
            Compiled::Cpu(heap, program) => program.run(heap, &self.dispatch()),
            Compiled::Checked(heap, program, sites) => {
                self.report(program.run_checked(heap, &self.dispatch(), sites))
            }
            Compiled::Vulkan(kernel) => kernel.run(&self.dispatch()),
            Compiled::Guarded(kernel) => self.report(kernel.run(&self.dispatch())),
        }
    }

    /// A fault counts as a finding, unless one already explains it. The caller gets its text, as the launch's error.
    fn report(&self, (outcome, findings): (Result<()>, Vec<anywarp_check::Finding>)) -> Result<()> {
        let is_explained = findings.iter().any(|finding| finding.kind == FindingKind::UseAfterFree);
        findings.into_iter().for_each(|finding| self.device.findings().report(&self.program, finding));
        if !is_explained && outcome.as_ref().is_err_and(|error| error.kind == ErrorKind::Fault) {
            count_finding();
        }
        outcome
    }

    pub fn run(self) -> crate::Result<()> {
        self.finish(Self::run_once)
    }

    pub fn time(self, count: u32) -> crate::Result<Vec<Duration>> {
        self.finish(|this| match &this.variant.compiled {
            Compiled::Vulkan(kernel) => kernel.time(&this.dispatch(), count, this.timeout),
            _ => (0..count)
                .map(|_| Instant::now())
                .map(|start| this.run_once().map(|()| start.elapsed()))
                .collect(),
        })
    }

    /// Its kernel, if it needs nothing of the host between it and the next launch.
    fn sharing_a_submission(&self) -> Option<&GpuKernel> {
        let Compiled::Vulkan(kernel) = &self.variant.compiled else { return None };
        (kernel.shader.local_bytes == 0 && self.timeout.is_none() && !self.banks.prints()).then_some(kernel)
    }

    /// Runs launches for one device in order, and gives `report` the outcomes of each submission.
    pub fn run_all(launches: Vec<Prepared>, mut report: impl FnMut(Vec<crate::Result<()>>)) {
        let mut rest = launches.into_iter();
        loop {
            let together: Vec<_> = rest
                .as_slice()
                .iter()
                .map_while(|next| Some((next.sharing_a_submission()?, next.dispatch(), next.overlaps)))
                .collect();
            let (count, outcome) =
                (together.len(), GpuKernel::run_together(&together).map_err(crate::Error::from));
            let finish = |done: Prepared| outcome.clone().and_then(|()| done.finish(|_| Ok(())));
            if count > 0 {
                report(rest.by_ref().take(count).map(finish).collect());
            }
            let Some(alone) = rest.next() else { return };
            report(vec![alone.run()]);
        }
    }
}
