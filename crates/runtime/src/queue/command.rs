//! What a queue does, as data. A clone is cheap, so a list of commands can be kept and run again.

use super::event::{Passing, QueueEvent};
use crate::movers::{Source, Transfer};
use crate::region::{Memory, Region};
use crate::{Device, Kernel, Launch, Moment, Prepared, Result};
use anywarp_ir::{CallStack, lock};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

/// A translator and a driver's compiler both recurse deeply.
pub(super) const STACK_BYTES: usize = 64 << 20;

#[derive(Clone)]
pub struct Command(pub(super) Action);

#[derive(Clone)]
pub(super) enum Action {
    Launch(Arc<Prepared>),
    Compile(Arc<Uncompiled>),
    /// With whether a Vulkan device can record it.
    Transfer(Arc<Transfer>, bool),
    Call(Arc<dyn Fn() -> Result<()> + Send + Sync>),
    Wait(QueueEvent),
    Signal(Arc<Passing>),
    /// For a check: what the thread that queued the next commands knew, and where it was.
    Queued(Arc<(Moment, Option<Arc<dyn CallStack>>)>),
    Hold(#[expect(dead_code, reason = "it is only dropped")] Arc<dyn Send + Sync>),
}

/// A launch whose kernel had no code for it yet.
pub(super) struct Uncompiled {
    kernel: Arc<Kernel>,
    launch: Launch,
    prepared: OnceLock<Result<Prepared>>,
}

/// What it takes to start a command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    /// A place in a submission.
    Device,
    /// Only that the commands before it end.
    Nothing,
    /// The queue's thread, once the commands before it have ended.
    Host,
    /// That its kernel is compiled, or its event passed.
    Patience,
}

impl Uncompiled {
    fn prepared(&self) -> &Result<Prepared> {
        self.prepared.get_or_init(|| self.kernel.prepare(&self.launch))
    }
}

/// Not the CPU engine's pool, whose threads a kernel may hold for ever.
static COMPILERS: LazyLock<Option<rayon::ThreadPool>> = LazyLock::new(|| {
    let builder = rayon::ThreadPoolBuilder::new()
        .stack_size(STACK_BYTES)
        .thread_name(|_| "anywarp compiler".to_owned());
    // The queue's own thread then tries again, and reports the panic.
    builder.panic_handler(drop).build().ok()
});

impl Command {
    /// The kernel's memory must live until it has run. If the kernel must be compiled first, that starts at once on another thread,
    /// and a failure is the command's.
    pub fn launch(kernel: &Arc<Kernel>, launch: Launch) -> Result<Self> {
        if let Some(prepared) = kernel.prepare_if_compiled(&launch)? {
            return Ok(prepared.into());
        }
        let uncompiled = Arc::new(Uncompiled { kernel: kernel.clone(), launch, prepared: OnceLock::new() });
        if let Some(compilers) = COMPILERS.as_ref().filter(|_| kernel.claim_compiling()) {
            let own = uncompiled.clone();
            compilers.spawn(move || {
                own.prepared();
                own.kernel.release_compiling();
            });
        }
        Ok(Command(Action::Compile(uncompiled)))
    }

    pub fn copy(device: &Device, to: Region, from: Region) -> Self {
        Command::transfer(device, Transfer { to, from: Source::Region(from) })
    }

    /// A row's size is a multiple of the pattern's own period.
    pub fn fill(device: &Device, to: Region, pattern: [u8; 4]) -> Self {
        Command::transfer(device, Transfer { to, from: Source::Pattern(pattern) })
    }

    fn transfer(device: &Device, transfer: Transfer) -> Self {
        let is_recordable = device.records_transfers() && transfer.is_recordable();
        Command(Action::Transfer(transfer.into(), is_recordable))
    }

    /// Writes a copy of `data`, which is made now.
    pub fn write(device: &Device, to: Region, data: &[u8]) -> Result<Self> {
        let from = Region::packed(
            device.staging(data.len() as u64)?.map_or_else(
                || Ok(Memory::Owned(data.into())),
                |staging| staging.write(0, data).map(|()| Memory::Buffer(staging.into())),
            )?,
            to.size,
        );
        Ok(Command::copy(device, to, from))
    }

    pub fn call(work: impl Fn() -> Result<()> + Send + Sync + 'static) -> Self {
        Command(Action::Call(Arc::new(work)))
    }

    /// Only its first run does anything.
    pub fn call_once(work: impl FnOnce() -> Result<()> + Send + 'static) -> Self {
        let work = Mutex::new(Some(work));
        Command::call(move || lock(&work).take().map_or(Ok(()), |work| work()))
    }

    /// Holds later commands back until the event is passed. If work before the event had failed, this queue has too.
    pub fn wait(event: QueueEvent) -> Self {
        Command(Action::Wait(event))
    }

    /// Keeps something alive until the commands before it have run.
    pub fn hold(needed: Arc<dyn Send + Sync>) -> Self {
        Command(Action::Hold(needed))
    }

    /// Waits until its kernel is compiled, and gives any failure of that.
    pub fn compiled(&self) -> Result<()> {
        let Action::Compile(uncompiled) = &self.0 else { return Ok(()) };
        uncompiled.prepared().as_ref().map(drop).map_err(Clone::clone)
    }

    pub(super) fn prepared(&self) -> Option<&Prepared> {
        match &self.0 {
            Action::Launch(prepared) => Some(prepared),
            Action::Compile(uncompiled) => uncompiled.prepared.get()?.as_ref().ok(),
            _ => None,
        }
    }

    pub(super) fn need(&self) -> Need {
        match &self.0 {
            _ if self.prepared().is_some_and(|prepared| prepared.recordable().is_some()) => Need::Device,
            Action::Transfer(_, true) => Need::Device,
            Action::Compile(uncompiled) if uncompiled.prepared.get().is_none() => Need::Patience,
            Action::Wait(event) if event.time().is_none() => Need::Patience,
            Action::Wait(_) | Action::Signal(_) | Action::Queued(_) | Action::Hold(_) => Need::Nothing,
            Action::Launch(_) | Action::Compile(_) | Action::Transfer(..) | Action::Call(_) => Need::Host,
        }
    }

    /// Returns once it no longer needs [`Need::Patience`].
    pub(super) fn await_readiness(&self) -> Result<()> {
        if let Action::Wait(event) = &self.0 {
            event.wait();
        }
        self.compiled()
    }

    /// Whether it reads or writes the program's own memory as a copy.
    pub fn copies_host_memory(&self) -> bool {
        let Action::Transfer(transfer, _) = &self.0 else { return false };
        transfer.regions().any(|region| matches!(region.memory, Memory::Host(_)))
    }

    /// Whether the program's own memory may have changed once it has run.
    pub(super) fn may_write_host(&self) -> bool {
        match &self.0 {
            Action::Call(_) => true,
            Action::Transfer(transfer, _) => matches!(transfer.to.memory, Memory::Host(_)),
            Action::Wait(event) => event.follows_host_write,
            _ => false,
        }
    }

    pub(super) fn run_on_host(&self) -> Result<()> {
        self.compiled()?;
        match &self.0 {
            Action::Transfer(transfer, _) => transfer.run_on_host(),
            Action::Call(work) => work(),
            _ => self.prepared().map_or(Ok(()), Prepared::run),
        }
    }
}

impl From<Prepared> for Command {
    fn from(prepared: Prepared) -> Self {
        Command(Action::Launch(prepared.into()))
    }
}
