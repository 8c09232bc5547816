//! A launch that is ready to run, as often as is wanted.

use crate::banks::LaunchBanks;
use crate::check::{FindingKind, Work};
use crate::gpu_kernel::{Dispatches, GpuKernel};
use crate::kernel::{Compiled, Variant};
use crate::trace::{self, Activity};
use crate::{Device, Launch, Program};
use anywarp_check::{Permissions, Watch};
use anywarp_ir::{Dispatch, ErrorKind, Result};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub struct Prepared {
    pub(crate) device: Device,
    program: Arc<Program>,
    variant: Arc<Variant>,
    banks: LaunchBanks,
    grid: [u32; 3],
    workgroup: [u32; 3],
    permissions: Option<Arc<Permissions>>,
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
            workgroup: launch.workgroup,
            permissions: launch.permissions.clone(),
            timeout: launch.timeout,
            dispatches: None,
            overlaps: false,
        };
        if let Compiled::Vulkan(kernel) = &prepared.variant.compiled
            && !kernel.needs_buffers()
            && launch.timeout.is_none()
            && !prepared.banks.prints()
            && !trace::is_tracing()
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
            self.device.checker().report_fault(&self.program, &trap);
        }
        self.program.explain(Err(trap))
    }

    fn run_once(&self) -> Result<()> {
        match &self.variant.compiled {
            Compiled::Cpu(heap, program) => program.run(heap, &self.dispatch()),
            Compiled::Checked(heap, program, sites) => {
                let (permissions, mut findings) = (self.permissions.clone().unwrap_or_default(), Vec::new());
                let inspect = |watch: &Watch| {
                    findings = watch.findings();
                    // Without a queue, all launches so far have ended before any that is still to come.
                    if crate::queue::has_streams() {
                        self.device
                            .checker()
                            .follow(Work::Launch(self.program.clone(), sites.clone()), watch.footprint());
                    }
                };
                let outcome = program.run_checked(heap, &self.dispatch(), sites, &permissions, inspect);
                self.report(outcome, findings)
            }
            Compiled::Vulkan(kernel) => kernel.run(&self.dispatch()),
            Compiled::Guarded(kernel) => {
                let (outcome, findings) = kernel.run(&self.dispatch());
                self.report(outcome, findings)
            }
        }
    }

    /// A fault is a finding too, unless another explains it.
    fn report(&self, outcome: Result<()>, findings: Vec<anywarp_check::Finding>) -> Result<()> {
        let checker = self.device.checker();
        let explains = |finding: &anywarp_check::Finding, fault: &anywarp_ir::Error| match finding.kind {
            FindingKind::Overrun => finding.parties[0].origins.first() == fault.origin.as_ref(),
            kind => kind == FindingKind::UseAfterFree,
        };
        let fault = outcome.as_ref().err().filter(|error| error.kind == ErrorKind::Fault);
        let unexplained = fault.filter(|fault| !findings.iter().any(|finding| explains(finding, fault)));
        findings.into_iter().for_each(|finding| checker.report(&self.program, finding));
        if let Some(fault) = unexplained {
            checker.report_fault(&self.program, fault);
        }
        outcome
    }

    pub fn run(&self) -> crate::Result<()> {
        if trace::is_tracing() { self.time(1).map(drop) } else { self.finish(|| self.run_once()) }
    }

    pub fn time(&self, count: u32) -> crate::Result<Vec<Duration>> {
        let time_one = |_| {
            let start = Instant::now();
            self.run_once().map(|()| start.elapsed())
        };
        let times: Vec<Duration> = self.finish(|| match &self.variant.compiled {
            Compiled::Vulkan(kernel) => kernel.time(&self.dispatch(), count, self.timeout),
            _ => (0..count).map(time_one).collect(),
        })?;
        for &time in &times {
            trace::record(
                Activity::Launch { grid: self.grid, workgroup: self.workgroup },
                &self.program.header().name,
                time,
            );
        }
        Ok(times)
    }
}
