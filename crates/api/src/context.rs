//! The one device, and what HIP adds to the driver's context.

use crate::abi::{Result, Status};
use crate::array::Array;
use crate::target::Target;
use crate::texture::TextureObject;
use anywarp::Device;
use anywarp_driver::Handles;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};

/// ROCm's own default.
const HEAP_BYTES: u64 = 8 << 20;

pub struct Context {
    driver: anywarp_driver::Context,
    pub target: Target,
    pub arrays: Handles<Array>,
    /// Textures and surfaces, by their address on the device.
    pub textures: Handles<TextureObject>,
    pub flags: AtomicU32,
    pub heap_bytes: AtomicU64,
}

static CONTEXT: OnceLock<Result<Context>> = OnceLock::new();
/// Neither the streams' threads nor a Vulkan device survive a `fork`.
static IS_FORKED: AtomicBool = AtomicBool::new(false);

/// Opens the device on first use.
pub fn context() -> Result<&'static Context> {
    if IS_FORKED.load(Relaxed) {
        return Err(Status::NotInitialized
            .because("the device was opened before a fork, and only the parent can use it"));
    }
    if crate::exit_handlers::is_loading_driver() {
        // NVIDIA's Vulkan driver looks for its own CUDA library.
        return Err(Status::NoDevice.into());
    }
    CONTEXT.get_or_init(Context::open).as_ref().map_err(Clone::clone)
}

pub fn context_if_open() -> Option<&'static Context> {
    CONTEXT.get().filter(|_| !IS_FORKED.load(Relaxed))?.as_ref().ok()
}

extern "C" fn after_fork() {
    IS_FORKED.store(true, Relaxed);
}

/// Runs before those exit handlers of the Vulkan driver that [`exit_handlers`](crate::exit_handlers) could not stop.
extern "C" fn before_exit() {
    if let Some(context) = context_if_open() {
        context.driver.before_exit();
        std::mem::forget((context.arrays.all(), context.textures.all()));
    }
}

/// A library's finalisers run after the program's destructors, which may free memory.
#[used]
#[unsafe(link_section = ".fini_array")]
static AFTER_EXIT: extern "C" fn() = {
    extern "C" fn report_leaks() {
        context_if_open().inspect(|context| context.driver.report_leaks());
    }
    report_leaks
};

impl Context {
    fn open() -> Result<Self> {
        // SAFETY: the handler only sets a flag.
        unsafe { libc::pthread_atfork(None, None, Some(after_fork)) };
        let target = Target::from_environment()?;
        let device = crate::exit_handlers::loading_driver(Device::open_default)
            .map_err(|error| Status::NoDevice.because(error))?;
        device.set_heap_limit(HEAP_BYTES);
        // SAFETY: the handler takes nothing and does not unwind.
        unsafe { libc::atexit(before_exit) };
        let variable = if crate::host::is_cuda() { "CUDA_LAUNCH_BLOCKING" } else { "HIP_LAUNCH_BLOCKING" };
        let blocks_launches =
            std::env::var_os(variable).is_some_and(|value| !value.is_empty() && value != "0");
        Ok(Context {
            driver: anywarp_driver::Context::new(device, blocks_launches)?,
            target,
            arrays: Handles::new(),
            textures: Handles::new(),
            flags: AtomicU32::new(0),
            heap_bytes: HEAP_BYTES.into(),
        })
    }

    pub fn reset(&self) {
        self.driver.reset();
        self.textures.clear();
        self.arrays.clear();
    }
}

impl std::ops::Deref for Context {
    type Target = anywarp_driver::Context;

    fn deref(&self) -> &Self::Target {
        &self.driver
    }
}

/// There is one device.
pub fn device(ordinal: i32) -> Result<&'static Context> {
    let context = context()?;
    if ordinal == 0 { Ok(context) } else { Err(Status::InvalidDevice.into()) }
}
