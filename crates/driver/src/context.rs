//! One device, and all that a program has made on it.

use crate::graph::Graphs;
use crate::memory::{Allocation, Kind};
use crate::pool::Pools;
use crate::virtual_memory::VirtualMemory;
use crate::{Event, Function, Handles, Module, Recorder, Result, Streams};
use anywarp_runtime::Device;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32};

pub struct Context {
    pub device: Device,
    pub streams: Streams,
    pub events: Handles<Event>,
    /// By their first address.
    pub(crate) allocations: Arc<Handles<Allocation>>,
    /// Whether some registered memory has no address on the device, or another than the host's.
    pub(crate) has_foreign_memory: AtomicBool,
    pub pools: Pools,
    pub virtual_memory: VirtualMemory,
    pub graphs: Graphs,
    pub modules: Handles<Module>,
    pub functions: Handles<Function>,
    pub(crate) recorder: Option<Recorder>,
    /// What is added to the stack of a kernel whose compiler could not bound it.
    pub extra_stack_bytes: AtomicU32,
    /// Whether each launch has ended when its call returns.
    pub(crate) blocks_launches: bool,
}

impl Context {
    pub fn new(device: Device, blocks_launches: bool) -> Result<Self> {
        device.on_print(crate::host::print);
        device.trace_calls(crate::call_stack::capture);
        Ok(Context {
            streams: Streams::new(&device)?,
            device,
            events: Handles::new(),
            allocations: Arc::default(),
            has_foreign_memory: false.into(),
            pools: Pools::default(),
            virtual_memory: VirtualMemory::default(),
            graphs: Graphs::default(),
            modules: Handles::new(),
            functions: Handles::new(),
            recorder: Recorder::from_environment()?,
            extra_stack_bytes: 0.into(),
            blocks_launches,
        })
    }

    /// Waits for all streams, and gives any failure.
    pub fn synchronize(&self) -> Result {
        self.streams.forbid_while_capturing()?;
        self.streams.synchronize_all().inspect(|()| self.pools.release_excess())
    }

    /// Drops all that the program has made, but for its managed variables.
    pub fn reset(&self) {
        self.streams.reset();
        self.graphs.reset();
        self.pools.reset();
        self.virtual_memory.reset();
        self.events.clear();
        self.functions.clear();
        self.modules.clear();
        self.allocations.retain(|allocation| allocation.kind == Kind::ManagedVariable);
    }

    /// Runs after the program's last destructor.
    pub fn report_leaks(&self) {
        let is_programs = |kind| matches!(kind, Kind::Device | Kind::Pinned | Kind::Managed | Kind::Array);
        let all = self.allocations.all();
        self.device.report_leaks(
            all.iter().filter(|one| is_programs(one.kind)).filter_map(|one| one.buffer.as_deref()),
        );
    }

    /// Runs as the process exits. Later destructors of the program may free things, and by then the driver may be gone.
    pub fn before_exit(&self) {
        self.streams.before_exit();
        std::mem::forget((self.allocations.all(), self.modules.all(), self.functions.all()));
    }
}
