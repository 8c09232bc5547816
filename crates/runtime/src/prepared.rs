//! A launch that is ready to run, as often as is wanted.

use crate::banks::LaunchBanks;
use crate::finding::{FindingKind, count_finding};
use crate::gpu_kernel::{Dispatches, GpuKernel};
use crate::kernel::{Compiled, Variant};
use crate::{Device, Launch, Program};
use anywarp_ir::{Dispatch, ErrorKind, Result};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub struct Prepared {
    pub(crate) device: Device,
    program: Arc<Program>,
    variant: Arc<Variant>,
    banks: LaunchBanks,
    grid: [u32; 3],
    timeout: Option<Duration>,
    absent_shared_bytes: u32,
    /// Only if it needs nothing of the host between it and the next launch, and so can share a submission.
    dispatches: Option<Dispatches>,
    /// Whether it may run beside all launches back to the last that may not, that one included.
    pub overlaps: bool,
}

impl Prepared {
    pub(crate) fn new(
        device: &Device,
        program: &Arc<Program>,
        variant: Arc<Variant>,
        launch: &Launch,
    ) -> crate::Result<Self> {
        let mut prepared = Prepared {
            device: device.clone(),
            program: program.clone(),
            banks: LaunchBanks::new(device, program, launch, &variant.wanted)?,
            absent_shared_bytes: variant.extra_shared_bytes - launch.shared_bytes,
            variant,
            grid: launch.grid,
            timeout: launch.timeout,
            dispatches: None,
            overlaps: false,
        };
        if let Compiled::Vulkan(kernel) = &prepared.variant.compiled
            && !kernel.needs_buffers()
            && launch.timeout.is_none()
            && !prepared.banks.prints()
        {
            prepared.dispatches = Some(program.explain(kernel.dispatches(&prepared.dispatch()))?);
        }
        Ok(prepared)
    }

    pub(crate) fn recordable(&self) -> Option<(&GpuKernel, &Dispatches)> {
        let Compiled::Vulkan(kernel) = &self.variant.compiled else { return None };
        Some((kernel, self.dispatches.as_ref()?))
    }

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
    pub(crate) fn finish<R>(&self, run: impl FnOnce() -> Result<R>) -> crate::Result<R> {
        let result = self.program.explain(self.banks.printing(&self.program, run)?)?;
        let Some(trap) = self.banks.take_trap(&self.program)? else { return Ok(result) };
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

    pub fn run(&self) -> crate::Result<()> {
        self.finish(|| self.run_once())
    }

    pub fn time(&self, count: u32) -> crate::Result<Vec<Duration>> {
        let time_one = |_| {
            let start = Instant::now();
            self.run_once().map(|()| start.elapsed())
        };
        self.finish(|| match &self.variant.compiled {
            Compiled::Vulkan(kernel) => kernel.time(&self.dispatch(), count, self.timeout),
            _ => (0..count).map(time_one).collect(),
        })
    }
}
