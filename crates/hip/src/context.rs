//! The one device, and all that the program has made on it.

use crate::abi::{Result, Status};
use crate::array::Array;
use crate::handles::Handles;
use crate::memory::{Allocation, Kind};
use crate::program::{Function, Loaded};
use crate::stream::{Event, Streams};
use crate::target::Target;
use crate::texture::TextureObject;
use anywarp::Device;
use anywarp_ffi::capture::Recorder;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;

pub struct Context {
    pub device: Device,
    pub target: Target,
    pub streams: Streams,
    pub events: Handles<Event>,
    /// By their first address.
    pub allocations: Handles<Allocation>,
    pub arrays: Handles<Array>,
    /// Textures and surfaces, by their address on the device.
    pub textures: Handles<TextureObject>,
    /// Those that the program loaded, and its fat binaries by their own handles.
    pub modules: Handles<Loaded>,
    pub functions: Handles<Function>,
    pub recorder: Option<Recorder>,
    pub flags: AtomicU32,
}

static CONTEXT: OnceLock<Result<Context>> = OnceLock::new();

/// Opens the device on first use.
pub fn context() -> Result<&'static Context> {
    CONTEXT.get_or_init(Context::open).as_ref().map_err(Clone::clone)
}

pub fn context_if_open() -> Option<&'static Context> {
    CONTEXT.get()?.as_ref().ok()
}

/// Runs before those exit handlers of the Vulkan driver that [`exit_handlers`](crate::exit_handlers) could not stop.
extern "C" fn before_exit() {
    if let Some(context) = context_if_open().filter(|context| context.streams.are_this_process()) {
        _ = context.streams.synchronize_all();
        // Later destructors of the program may free things, and by then the driver may be gone.
        let Context { allocations, arrays, textures, modules, .. } = context;
        std::mem::forget((allocations.all(), arrays.all(), textures.all(), modules.all()));
    }
}

impl Context {
    fn open() -> Result<Self> {
        let target = Target::from_environment()?;
        let device = crate::exit_handlers::loading_driver(Device::open_default)
            .map_err(|error| Status::NoDevice.because(error))?;
        device.on_print(crate::host::print);
        // SAFETY: the handler takes nothing and does not unwind.
        unsafe { libc::atexit(before_exit) };
        Ok(Context {
            device,
            target,
            streams: Streams::new()?,
            events: Handles::new(),
            allocations: Handles::new(),
            arrays: Handles::new(),
            textures: Handles::new(),
            modules: Handles::new(),
            functions: Handles::new(),
            recorder: Recorder::from_environment(),
            flags: AtomicU32::new(0),
        })
    }

    pub fn reset(&self) {
        self.streams.reset();
        self.events.clear();
        self.textures.clear();
        self.arrays.clear();
        self.functions.clear();
        self.modules.clear();
        self.allocations.retain(|allocation| allocation.kind == Kind::ManagedVariable);
    }
}

/// There is one device.
pub fn device(ordinal: i32) -> Result<&'static Context> {
    let context = context()?;
    if ordinal == 0 { Ok(context) } else { Err(Status::InvalidDevice.into()) }
}
