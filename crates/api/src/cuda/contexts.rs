//! Contexts. Each is only a name: all share the one device, its memory and its streams.

use super::errors::forget_fault;
use crate::abi::*;
use crate::calls::device::{hipDeviceReset, hipGetDeviceFlags, hipSetDeviceFlags};
use crate::context::{context_if_open, device};
use anywarp_driver::{Handles, lock};
use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const PRIMARY: Handle = 1;
/// How many contexts a thread can push. A fixed stack needs no destructor, and so outlives those of the program.
const MAX_DEPTH: usize = 32;
/// What `cuCtxGetApiVersion` gives for all of today's interface.
const API_VERSION: u32 = 3020;

/// Each holds its flags.
static CREATED: Handles<u32> = Handles::new();
static PRIMARY_USERS: Mutex<u32> = Mutex::new(0);
static HAS_RUNTIME: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The current context comes first, and zeros follow the last.
    static STACK: Cell<[Handle; MAX_DEPTH]> = const { Cell::new([0; MAX_DEPTH]) };
}

fn current() -> Handle {
    STACK.get()[0]
}

/// The runtime makes the primary context current where there is none.
pub(crate) fn note_runtime_call() {
    if current() == 0 {
        HAS_RUNTIME.store(true, Relaxed);
        _ = cuCtxPushCurrent(PRIMARY);
    }
}

fn check(handle: Handle) -> Result {
    if handle == PRIMARY || CREATED.get(handle).is_some() {
        Ok(())
    } else {
        Err(Status::InvalidContext.into())
    }
}

/// What a context held goes with the last one.
fn reset_if_unused() {
    if CREATED.all().is_empty() && *lock(&PRIMARY_USERS) == 0 && !HAS_RUNTIME.load(Relaxed) {
        context_if_open().inspect(|context| context.reset());
        forget_fault();
    }
}

pub fn cuCtxCreate(out: Out<Handle>, flags: u32, ordinal: i32) -> Result {
    out.set_with(|| {
        let handle = device(ordinal).map(|_| CREATED.add(flags))?;
        cuCtxPushCurrent(handle).map(|()| handle)
    })
}

pub fn cuCtxCreate_v3(
    out: Out<Handle>,
    _affinities: Address,
    _count: i32,
    flags: u32,
    ordinal: i32,
) -> Result {
    cuCtxCreate(out, flags, ordinal)
}

pub fn cuCtxCreate_v4(out: Out<Handle>, _parameters: Address, flags: u32, ordinal: i32) -> Result {
    cuCtxCreate(out, flags, ordinal)
}

pub fn cuCtxDestroy(handle: Handle) -> Result {
    CREATED.remove(handle).ok_or(Status::InvalidContext)?;
    if current() == handle {
        cuCtxPopCurrent(Out::NULL)?;
    }
    reset_if_unused();
    Ok(())
}

pub fn cuCtxPushCurrent(handle: Handle) -> Result {
    let mut stack = STACK.get();
    check(handle)?;
    if stack[MAX_DEPTH - 1] != 0 {
        return Err(Status::OutOfMemory.because(format!("a thread can push at most {MAX_DEPTH} contexts")));
    }
    stack.rotate_right(1);
    stack[0] = handle;
    STACK.set(stack);
    Ok(())
}

pub fn cuCtxPopCurrent(out: Out<Handle>) -> Result {
    let mut stack = STACK.get();
    let popped =
        Some(std::mem::take(&mut stack[0])).filter(|&handle| handle != 0).ok_or(Status::InvalidContext)?;
    stack.rotate_left(1);
    STACK.set(stack);
    out.set_if_given(popped);
    Ok(())
}

pub fn cuCtxSetCurrent(handle: Handle) -> Result {
    if handle != 0 {
        check(handle)?;
    }
    _ = cuCtxPopCurrent(Out::NULL);
    if handle == 0 { Ok(()) } else { cuCtxPushCurrent(handle) }
}

pub fn cuCtxGetCurrent(out: Out<Handle>) -> Result {
    out.set(current())
}

pub fn cuStreamGetCtx(_stream: Handle, out: Out<Handle>) -> Result {
    check(current()).and_then(|()| cuCtxGetCurrent(out))
}

pub fn cuCtxGetDevice(ordinal: Out<i32>) -> Result {
    check(current()).and_then(|()| ordinal.set(0))
}

pub fn cuCtxGetFlags(flags: Out<u32>) -> Result {
    check(current())?;
    CREATED.get(current()).map_or_else(|| hipGetDeviceFlags(flags), |own| flags.set(*own))
}

pub fn cuCtxGetApiVersion(_handle: Handle, version: Out<u32>) -> Result {
    version.set(API_VERSION)
}

pub fn cuDevicePrimaryCtxRetain(out: Out<Handle>, ordinal: i32) -> Result {
    out.set_with(|| device(ordinal).map(|_| PRIMARY))?;
    *lock(&PRIMARY_USERS) += 1;
    Ok(())
}

pub fn cuDevicePrimaryCtxRelease(ordinal: i32) -> Result {
    device(ordinal)?;
    let mut users = lock(&PRIMARY_USERS);
    *users = users.checked_sub(1).ok_or(Status::InvalidContext)?;
    drop(users);
    reset_if_unused();
    Ok(())
}

pub fn cuDevicePrimaryCtxGetState(ordinal: i32, flags: Out<u32>, is_active: Out<i32>) -> Result {
    device(ordinal)?;
    hipGetDeviceFlags(flags)?;
    is_active.set((*lock(&PRIMARY_USERS) > 0 || HAS_RUNTIME.load(Relaxed)).into())
}

pub fn cuDevicePrimaryCtxSetFlags(ordinal: i32, flags: u32) -> Result {
    device(ordinal).and_then(|_| hipSetDeviceFlags(flags))
}

pub fn cuDevicePrimaryCtxReset(ordinal: i32) -> Result {
    device(ordinal).and_then(|_| cudaDeviceReset())
}

pub fn cudaDeviceReset() -> Result {
    hipDeviceReset().map(|()| forget_fault())
}
