//! CUDA's codes and its rules for them. Most have HIP's numbers.
//!
//! Once a call has told of a kernel's fault, each call that needs the context fails in the same way until the device is reset.

use crate::abi::*;
use crate::context::context_if_open;
use crate::exports::status_of;
use crate::last_error;
use anywarp_runtime::Misstep;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub(crate) const INVALID_PTX: Status = Status(218);
const MISALIGNED_ADDRESS: Status = Status(716);

static STICKY: AtomicU32 = AtomicU32::new(Status::Success.0);

macro_rules! names {
    ($($code:literal $runtime:literal $($driver:literal)?;)*) => {
        /// The runtime's name for a code, and the driver's if it has one. Each ends in a zero byte.
        fn names(Status(code): Status) -> Option<(&'static str, Option<&'static str>)> {
            Some(match code {
                0 => ("cudaSuccess\0", Some("CUDA_SUCCESS\0")),
                $($code => (concat!("cudaError", $runtime, "\0"), None$(.or(Some(concat!("CUDA_ERROR_", $driver, "\0"))))?),)*
                _ => return None,
            })
        }
    };
}

names! {
    1 "InvalidValue" "INVALID_VALUE"; 2 "MemoryAllocation" "OUT_OF_MEMORY"; 3 "InitializationError" "NOT_INITIALIZED";
    4 "CudartUnloading" "DEINITIALIZED"; 9 "InvalidConfiguration"; 12 "InvalidPitchValue"; 13 "InvalidSymbol";
    17 "InvalidDevicePointer"; 21 "InvalidMemcpyDirection"; 35 "InsufficientDriver"; 52 "MissingConfiguration";
    98 "InvalidDeviceFunction"; 100 "NoDevice" "NO_DEVICE"; 101 "InvalidDevice" "INVALID_DEVICE";
    200 "InvalidKernelImage" "INVALID_IMAGE"; 201 "DeviceUninitialized" "INVALID_CONTEXT";
    209 "NoKernelImageForDevice" "NO_BINARY_FOR_GPU"; 215 "UnsupportedLimit" "UNSUPPORTED_LIMIT";
    217 "PeerAccessUnsupported" "PEER_ACCESS_UNSUPPORTED"; 218 "InvalidPtx" "INVALID_PTX"; 301 "FileNotFound" "FILE_NOT_FOUND";
    304 "OperatingSystem" "OPERATING_SYSTEM"; 400 "InvalidResourceHandle" "INVALID_HANDLE"; 401 "IllegalState" "ILLEGAL_STATE";
    500 "SymbolNotFound" "NOT_FOUND"; 600 "NotReady" "NOT_READY"; 700 "IllegalAddress" "ILLEGAL_ADDRESS";
    701 "LaunchOutOfResources" "LAUNCH_OUT_OF_RESOURCES"; 702 "LaunchTimeout" "LAUNCH_TIMEOUT";
    709 "ContextIsDestroyed" "CONTEXT_IS_DESTROYED"; 710 "Assert" "ASSERT";
    712 "HostMemoryAlreadyRegistered" "HOST_MEMORY_ALREADY_REGISTERED"; 713 "HostMemoryNotRegistered" "HOST_MEMORY_NOT_REGISTERED";
    716 "MisalignedAddress" "MISALIGNED_ADDRESS"; 719 "LaunchFailure" "LAUNCH_FAILED";
    720 "CooperativeLaunchTooLarge" "COOPERATIVE_LAUNCH_TOO_LARGE"; 801 "NotSupported" "NOT_SUPPORTED";
    900 "StreamCaptureUnsupported" "STREAM_CAPTURE_UNSUPPORTED"; 901 "StreamCaptureInvalidated" "STREAM_CAPTURE_INVALIDATED";
    902 "StreamCaptureMerge" "STREAM_CAPTURE_MERGE"; 903 "StreamCaptureUnmatched" "STREAM_CAPTURE_UNMATCHED";
    904 "StreamCaptureUnjoined" "STREAM_CAPTURE_UNJOINED"; 905 "StreamCaptureIsolation" "STREAM_CAPTURE_ISOLATION";
    906 "StreamCaptureImplicit" "STREAM_CAPTURE_IMPLICIT"; 907 "CapturedEvent" "CAPTURED_EVENT";
    908 "StreamCaptureWrongThread" "STREAM_CAPTURE_WRONG_THREAD"; 910 "GraphExecUpdateFailure" "GRAPH_EXEC_UPDATE_FAILURE";
    999 "Unknown" "UNKNOWN";
}

/// Gives a failed launch the code of its fault, and makes that sticky.
fn told(status: Status) -> Status {
    if status != Status::LaunchFailure {
        return status;
    }
    let status = match context_if_open().and_then(|context| context.streams.latest_misstep()) {
        Some(Misstep::OutOfBounds) => Status::IllegalAddress,
        Some(Misstep::Misaligned) => MISALIGNED_ADDRESS,
        Some(Misstep::Assertion) => Status::Assert,
        None => status,
    };
    STICKY.store(status.0, Relaxed);
    status
}

fn sticky() -> Option<Status> {
    Some(Status(STICKY.load(Relaxed))).filter(|&status| status != Status::Success)
}

pub(crate) fn forget_fault() {
    STICKY.store(Status::Success.0, Relaxed);
    last_error::take();
}

fn run(name: &str, survives_faults: bool, call: impl FnOnce() -> Result) -> Status {
    match sticky() {
        Some(status) if !survives_faults => status,
        _ => told(status_of(name, call)),
    }
}

pub(crate) fn in_runtime<const SURVIVES_FAULTS: bool>(name: &str, call: impl FnOnce() -> Result) -> Status {
    super::contexts::note_runtime_call();
    let status = run(name, SURVIVES_FAULTS, call);
    last_error::record(status);
    status
}

/// The driver has no last error, and fewer codes.
pub(crate) fn in_driver<const SURVIVES_FAULTS: bool>(name: &str, call: impl FnOnce() -> Result) -> Status {
    match run(name, SURVIVES_FAULTS, call) {
        Status::InvalidDeviceFunction => Status::InvalidHandle,
        status if names(status).is_some_and(|(_, in_driver)| in_driver.is_none()) => Status::InvalidValue,
        status => status,
    }
}

pub fn cudaGetLastError() -> Status {
    let last = told(last_error::take());
    sticky().unwrap_or(last)
}

pub fn cudaPeekAtLastError() -> Status {
    sticky().unwrap_or_else(|| told(last_error::peek()))
}

pub fn cudaGetErrorName(status: Status) -> *const c_char {
    names(status).map_or(c"unrecognized error code".as_ptr(), |(name, _)| name.as_ptr().cast())
}

pub fn cudaGetErrorString(status: Status) -> *const c_char {
    let meaning = match status {
        INVALID_PTX => c"the PTX is invalid or not supported",
        MISALIGNED_ADDRESS => c"misaligned address",
        _ => status.texts().map_or(c"unrecognized error code", |(_, meaning)| meaning),
    };
    meaning.as_ptr()
}

pub fn cuGetErrorName(status: Status, out: Out<*const c_char>) -> Result {
    let name = names(status).and_then(|(_, name)| name);
    out.set(name.map_or(std::ptr::null(), |name| name.as_ptr().cast()))?;
    require(name.is_some())
}

pub fn cuGetErrorString(status: Status, out: Out<*const c_char>) -> Result {
    cuGetErrorName(status, out)?;
    out.set(cudaGetErrorString(status))
}
