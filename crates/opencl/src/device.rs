//! The one platform, its one device, and contexts on it.

use crate::abi::*;
use crate::allocations::Allocations;
use crate::constants::*;
use crate::mapping::OpenCopies;
use crate::object::{Kind, Object, Ref, Shared};
use anywarp_driver::Recorder;
use anywarp_driver::host::{physical_bytes, print, say_once};
use anywarp_ir::MAX_THREADS;
use anywarp_runtime::{gpu, profile};
use std::ffi::{CString, c_char};
use std::sync::{LazyLock, OnceLock};

/// The CPU engine's. A Vulkan device has its own.
const SHARED_BYTES: u32 = 64 << 10;
/// Vulkan drivers refuse not much more.
const MAX_GPU_ALLOCATION: u64 = 2 << 30;
const PAGE_BYTES: u64 = 4096;

pub struct Platform;

pub struct Device {
    pub inner: anywarp::Device,
    pub recorder: Option<Recorder>,
    pub allocations: Allocations,
    /// The one that opened it, and not a child of a `fork`.
    process: u32,
}

pub type ErrorCallback = Option<extern "C" fn(*const c_char, Address, u64, Address)>;

pub struct Context {
    pub device: Shared<Device>,
    pub properties: Properties,
    pub on_error: (ErrorCallback, Address),
    pub copies: OpenCopies,
}

impl Kind for Platform {
    const INVALID: i32 = CL_INVALID_PLATFORM;
}

impl Kind for Device {
    const INVALID: i32 = CL_INVALID_DEVICE;
}

impl Kind for Context {
    const INVALID: i32 = CL_INVALID_CONTEXT;
}

pub static PLATFORM: LazyLock<Shared<Platform>> = LazyLock::new(|| Object::new(Platform));
static DEVICE: OnceLock<Result<Shared<Device>>> = OnceLock::new();

/// A library's finalisers run after the program's destructors, which may release buffers.
#[used]
#[unsafe(link_section = ".fini_array")]
static AFTER_EXIT: extern "C" fn() = {
    extern "C" fn report_leaks() {
        if let Some(device) =
            DEVICE.get().into_iter().flatten().find(|device| device.process == std::process::id())
        {
            device.inner.report_leaks(device.allocations.live().iter().map(|buffer| &**buffer));
        }
    }
    report_leaks
};

impl Device {
    /// It is opened when it is first asked for.
    pub fn get() -> Result<Shared<Device>> {
        let open = || {
            let inner = anywarp::Device::open_default().map_err(because(CL_DEVICE_NOT_FOUND))?;
            inner.on_print(print);
            inner.on_notice(|notice| say_once(format!("note: {notice}")));
            let recorder = Recorder::from_environment().map_err(because(CL_DEVICE_NOT_FOUND))?;
            inner.trace_calls(anywarp_driver::call_stack::capture);
            let allocations = Allocations::new(recorder.is_some() || inner.follows_streams());
            Ok(Object::new(Device { inner, allocations, recorder, process: std::process::id() }))
        };
        DEVICE.get_or_init(open).clone()
    }

    /// Whatever it really is, it answers as a GPU.
    pub fn of_type(ty: u64) -> Result<Shared<Device>> {
        require(
            ty != 0 && (ty < 2 * CL_DEVICE_TYPE_CUSTOM || ty == CL_DEVICE_TYPE_ALL),
            CL_INVALID_DEVICE_TYPE,
        )?;
        require(ty & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT) != 0, CL_DEVICE_NOT_FOUND)?;
        Device::get()
    }

    /// Checks a list that may be left out.
    pub fn check_list(count: u32, devices: In<Ref<Device>>) -> Result {
        require((count == 0) == devices.is_null(), CL_INVALID_VALUE)?;
        devices.list(count as usize)?.into_iter().try_for_each(|device| device.get().map(drop))
    }

    /// Whether its buffers are memory of this process.
    pub fn is_host(&self) -> bool {
        profile(&self.inner).is_none()
    }

    pub fn max_threads(&self) -> u64 {
        profile(&self.inner).map_or(MAX_THREADS, |profile| profile.max_threads.min(MAX_THREADS)).into()
    }

    pub fn shared_bytes(&self) -> u64 {
        profile(&self.inner).map_or(SHARED_BYTES, |profile| profile.max_shared_bytes).into()
    }

    pub fn memory_bytes(&self) -> u64 {
        gpu(&self.inner).map_or_else(physical_bytes, |gpu| gpu.memory_bytes())
    }

    /// The specification asks for a quarter of the memory, or for 1 GiB if that is less.
    pub fn max_allocation(&self) -> u64 {
        let share = self.memory_bytes().div_ceil(4).next_multiple_of(PAGE_BYTES);
        if self.is_host() { share } else { share.min(MAX_GPU_ALLOCATION) }
    }
}

impl Context {
    /// Tells of a command that failed after its call had returned.
    pub fn report(&self, message: String) {
        if let (Some(callback), data) = self.on_error {
            callback(CString::new(message.as_str()).unwrap_or_default().as_ptr(), 0, 0, data);
        }
        say_once(message);
    }
}

pub fn require_same(first: &Shared<Context>, second: &Shared<Context>) -> Result {
    require(Shared::ptr_eq(first, second), CL_INVALID_CONTEXT)
}
