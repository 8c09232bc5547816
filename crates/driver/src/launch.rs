//! Launching a kernel in a stream.

use crate::host::{self, say_once};
use crate::{Cause, Context, Function, Kind, Result, Stream};
use anywarp_ir::HiddenValue;
use anywarp_runtime::{Allocations, Command, DeviceKind, ErrorKind, Kernel, Launch};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Copy)]
pub struct Configuration {
    /// In workgroups.
    pub grid: [u32; 3],
    pub workgroup: [u32; 3],
    pub shared_bytes: u64,
    /// The grid's size in threads, if its last workgroups may be partial.
    pub threads: Option<[u32; 3]>,
    /// Whether all its workgroups must run at once.
    pub is_cooperative: bool,
}

type Recorded = (Arc<Function>, Arc<Kernel>, Launch);

/// A launch with its arguments, which can start any number of times.
#[derive(Clone)]
pub struct KernelLaunch {
    pub(crate) command: Command,
    /// Only if launches are recorded.
    recorded: Option<Arc<Recorded>>,
}

impl Configuration {
    pub fn new(grid: [u32; 3], workgroup: [u32; 3], shared_bytes: u64) -> Self {
        Configuration { grid, workgroup, shared_bytes, threads: None, is_cooperative: false }
    }
}

impl Function {
    /// Whether its workgroups may wait for each other.
    pub fn syncs_grid(&self) -> bool {
        self.header().convention.find(HiddenValue::GridSync).is_some()
    }
}

impl Context {
    /// The caller has checked the configuration against its own library's limits.
    pub fn kernel_launch(
        &self,
        function: &Arc<Function>,
        configuration: Configuration,
        mut arguments: Vec<u8>,
    ) -> Result<KernelLaunch> {
        let Configuration { grid, workgroup, shared_bytes, threads, is_cooperative } = configuration;
        if self.has_foreign_memory.load(Relaxed) {
            self.point_to_device(function, &mut arguments)?;
        }
        self.check_system_atomics(function)?;
        let mut launch = Launch::new(grid, workgroup)
            .shared_bytes(shared_bytes.try_into().unwrap_or(u32::MAX))
            .args(arguments)
            .cooperative(is_cooperative && function.syncs_grid());
        if let Some(threads) = threads {
            launch = launch.grid_threads(threads);
        }
        let kernel = function.kernel(self)?;
        let may_record = self.recorder.is_some() && launch.can_be_captured();
        let recorded = may_record.then(|| Arc::new((function.clone(), kernel.clone(), launch.clone())));
        if self.recorder.is_some() && !may_record {
            say_once(
                "note: a cooperative launch, or one with partial blocks, runs without being recorded"
                    .to_owned(),
            );
        }
        let command = Command::launch(&kernel, launch).map_err(|error| match error.kind() {
            ErrorKind::Limit => Cause::OutOfResources.because(error),
            _ => error.into(),
        })?;
        Ok(KernelLaunch { command, recorded })
    }

    /// Whether a kernel's atomics on the host's memory exclude the host's own. Vulkan does not promise that, and NVIDIA's GPUs
    /// run them in their cache.
    pub fn shares_atomics_with_host(&self) -> bool {
        self.device.info().kind != DeviceKind::Gpu
    }

    /// Programs count on system-wide atomics in managed memory without asking the device. In pinned memory they cannot, since
    /// the guest's own GPUs on a PCIe bus do not exclude the host there either.
    fn check_system_atomics(&self, function: &Function) -> Result {
        let header = function.header();
        if !header.convention.has_system_atomics || self.shares_atomics_with_host() {
            return Ok(());
        }
        let mut has_managed_memory = false;
        self.allocations.each(|allocation| has_managed_memory |= allocation.is_managed());
        if has_managed_memory {
            return Err(Cause::NotSupported.because(format!(
                "`{}` has system-wide atomics, and on a GPU they would not exclude the host's in managed memory; \
                 use the device `cpu`, or atomics of device scope",
                header.name
            )));
        }
        Ok(())
    }

    /// As ROCm does, gives a kernel the device's address for a pointer to registered memory. Inside a structure, a number that looks
    /// like one can be neither trusted nor changed.
    fn point_to_device(&self, function: &Function, block: &mut [u8]) -> Result {
        for argument in function.arguments.iter().filter(|argument| argument.bytes.start % 8 == 0) {
            for word in block.get_mut(argument.bytes.clone()).unwrap_or_default().as_chunks_mut().0 {
                let address = u64::from_le_bytes(*word);
                let Some(found) = self.allocation(address).filter(|found| found.kind == Kind::Registered)
                else {
                    continue;
                };
                let on_device = found.on_device(address)?;
                if on_device != address && !argument.is_pointer {
                    let reason = "an argument holds the host's address of registered memory; ask for its device pointer";
                    return Err(Cause::NotSupported.because(reason));
                }
                *word = on_device.to_le_bytes();
            }
        }
        Ok(())
    }

    /// Whether launches must go through [`Context::start`] one by one.
    pub(crate) fn watches_launches(&self) -> bool {
        self.recorder.is_some() || self.blocks_launches
    }

    /// The stream is [ordered](crate::Streams::ordered).
    pub(crate) fn start(&self, stream: &Stream, launch: &KernelLaunch) -> Result {
        if let (Some(recorder), Some((function, kernel, launch))) =
            (&self.recorder, launch.recorded.as_deref())
            && let Some(number) = recorder.admit(kernel)
        {
            self.streams.wait(&stream.queue.mark())?;
            self.variables(&function.code)?;
            let file = function.code.recorded_file().ok_or(Cause::Internal)?;
            match recorder.launch(number, file, kernel, launch, self)? {
                Err(error) if error.kind() == ErrorKind::Fault => stream.queue.fail(error),
                outcome => outcome?,
            }
        } else {
            stream.queue.push(launch.command.clone());
        }
        if self.blocks_launches { self.streams.drain(stream) } else { Ok(()) }
    }
}

impl Allocations for Context {
    fn around(&self, address: u64) -> Option<Range<u64>> {
        let found = self.allocations.at_or_before(address).filter(|found| address <= found.range.end)?;
        if found.kind == Kind::Reserved {
            self.virtual_memory.mapped_around(address)
        } else {
            Some(found.range.clone())
        }
    }

    fn read(&self, range: Range<u64>) -> anywarp_runtime::Result<Vec<u8>> {
        let freed =
            || anywarp_runtime::Error::new(ErrorKind::Malformed, "memory was freed while a launch used it");
        let found = self.allocations.at_or_before(range.start).ok_or_else(freed)?;
        let mut bytes = vec![0; (range.end - range.start) as usize];
        match &found.buffer {
            Some(buffer) => buffer.read(range.start - found.range.start, &mut bytes)?,
            None => host::try_read(range.start, &mut bytes).then_some(()).ok_or_else(freed)?,
        }
        Ok(bytes)
    }
}
