//! `hipError_t`, and failures that also have a reason for the user.

use super::Dialect;
use crate::host::dialect;
use anywarp_driver::Cause;
use anywarp_driver::entry::Reportable;
use std::ffi::CStr;

#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status(pub u32);

#[derive(Clone, Debug)]
pub struct Failure {
    pub status: Status,
    /// Printed once, where the code alone would leave the user guessing.
    pub reason: Option<String>,
}

pub type Result<T = ()> = std::result::Result<T, Failure>;

macro_rules! errors {
    ($($name:ident = $code:literal, $text:literal;)*) => {
        #[allow(non_upper_case_globals)]
        impl Status {
            pub const Success: Status = Status(0);
            $(pub const $name: Status = Status($code);)*

            /// Its name, which ends in a zero byte, and its meaning.
            pub fn texts(self) -> Option<(&'static str, &'static CStr)> {
                match self {
                    Status::Success => Some(("hipSuccess\0", c"no error")),
                    $(Status::$name => Some((concat!("hipError", stringify!($name), "\0"), $text)),)*
                    _ => None,
                }
            }
        }
    };
}

errors! {
    InvalidValue = 1, c"invalid argument";
    OutOfMemory = 2, c"out of memory";
    NotInitialized = 3, c"the runtime is not initialised";
    Deinitialized = 4, c"the runtime has shut down";
    ProfilerDisabled = 5, c"the profiler is disabled";
    ProfilerNotInitialized = 6, c"the profiler is not initialised";
    ProfilerAlreadyStarted = 7, c"the profiler has already started";
    ProfilerAlreadyStopped = 8, c"the profiler has already stopped";
    InvalidConfiguration = 9, c"invalid launch configuration";
    InvalidPitchValue = 12, c"invalid pitch";
    InvalidSymbol = 13, c"invalid device symbol";
    InvalidDevicePointer = 17, c"invalid device pointer";
    InvalidMemcpyDirection = 21, c"invalid direction of a copy";
    InsufficientDriver = 35, c"the driver is too old";
    MissingConfiguration = 52, c"the launch was not configured";
    PriorLaunchFailure = 53, c"an earlier launch failed";
    InvalidDeviceFunction = 98, c"invalid device function";
    NoDevice = 100, c"no device could be opened";
    InvalidDevice = 101, c"invalid device ordinal";
    InvalidImage = 200, c"invalid code object";
    InvalidContext = 201, c"invalid context";
    ContextAlreadyCurrent = 202, c"the context is already current";
    MapFailed = 205, c"mapping failed";
    UnmapFailed = 206, c"unmapping failed";
    ArrayIsMapped = 207, c"the array is mapped";
    AlreadyMapped = 208, c"the resource is already mapped";
    NoBinaryForGpu = 209, c"there is no code for this device";
    AlreadyAcquired = 210, c"the resource is already acquired";
    NotMapped = 211, c"the resource is not mapped";
    NotMappedAsArray = 212, c"the resource is not mapped as an array";
    NotMappedAsPointer = 213, c"the resource is not mapped as a pointer";
    ECCNotCorrectable = 214, c"uncorrectable memory error";
    UnsupportedLimit = 215, c"this limit is not supported";
    ContextAlreadyInUse = 216, c"the context is in use";
    PeerAccessUnsupported = 217, c"peer access is not supported";
    InvalidKernelFile = 218, c"invalid kernel file";
    InvalidGraphicsContext = 219, c"invalid graphics context";
    InvalidSource = 300, c"invalid kernel source";
    FileNotFound = 301, c"file not found";
    SharedObjectSymbolNotFound = 302, c"a shared object lacks a symbol";
    SharedObjectInitFailed = 303, c"a shared object failed to start";
    OperatingSystem = 304, c"a system call failed";
    InvalidHandle = 400, c"invalid resource handle";
    IllegalState = 401, c"not allowed in this state";
    NotFound = 500, c"named symbol not found";
    NotReady = 600, c"not ready";
    IllegalAddress = 700, c"illegal memory access";
    LaunchOutOfResources = 701, c"the launch needs too many resources";
    LaunchTimeOut = 702, c"the launch timed out";
    PeerAccessAlreadyEnabled = 704, c"peer access is already enabled";
    PeerAccessNotEnabled = 705, c"peer access is not enabled";
    SetOnActiveProcess = 708, c"the device is already active";
    ContextIsDestroyed = 709, c"the object was destroyed";
    Assert = 710, c"an assertion failed on the device";
    HostMemoryAlreadyRegistered = 712, c"the host memory is already registered";
    HostMemoryNotRegistered = 713, c"the host memory is not registered";
    LaunchFailure = 719, c"the launch failed";
    CooperativeLaunchTooLarge = 720, c"too many blocks for a cooperative launch";
    NotSupported = 801, c"operation not supported";
    StreamCaptureUnsupported = 900, c"not allowed while a stream is captured";
    StreamCaptureInvalidated = 901, c"the capture has failed";
    StreamCaptureMerge = 902, c"this would merge two captures";
    StreamCaptureUnmatched = 903, c"the capture did not start in this stream";
    StreamCaptureUnjoined = 904, c"the capture has unjoined work";
    StreamCaptureIsolation = 905, c"this would depend on work outside the capture";
    StreamCaptureImplicit = 906, c"the null stream would depend on a capture";
    CapturedEvent = 907, c"the event was recorded in a capture";
    StreamCaptureWrongThread = 908, c"the capture started in another thread";
    GraphExecUpdateFailure = 910, c"the graph cannot be updated so";
    Unknown = 999, c"unknown error";
    RuntimeMemory = 1052, c"a memory call of the runtime failed";
    RuntimeOther = 1053, c"a call of the runtime failed";
}

impl Status {
    pub fn because(self, reason: impl ToString) -> Failure {
        Failure { status: self, reason: Some(reason.to_string()) }
    }
}

/// What a call that panicked returns.
impl Default for Status {
    fn default() -> Self {
        Status::Unknown
    }
}

impl From<Status> for Failure {
    fn from(status: Status) -> Self {
        Failure { status, reason: None }
    }
}

impl From<anywarp::Error> for Failure {
    fn from(error: anywarp::Error) -> Self {
        anywarp_driver::Error::from(error).into()
    }
}

impl From<anywarp_driver::Error> for Failure {
    fn from(anywarp_driver::Error { cause, reason }: anywarp_driver::Error) -> Self {
        let status = match cause {
            Cause::InvalidStream if matches!(dialect(), Dialect::Rocm5 | Dialect::Rocm6) => {
                Status::ContextIsDestroyed
            }
            Cause::InvalidHandle | Cause::InvalidStream => Status::InvalidHandle,
            Cause::InvalidValue => Status::InvalidValue,
            Cause::OutOfMemory => Status::OutOfMemory,
            Cause::OutOfResources => Status::LaunchOutOfResources,
            Cause::NotSupported => Status::NotSupported,
            Cause::NotFound => Status::NotFound,
            Cause::IllegalState => Status::IllegalState,
            Cause::AlreadyRegistered => Status::HostMemoryAlreadyRegistered,
            Cause::LaunchFailure => Status::LaunchFailure,
            Cause::CooperativeLaunchTooLarge => Status::CooperativeLaunchTooLarge,
            Cause::CapturedEvent => Status::CapturedEvent,
            Cause::OperatingSystem => Status::OperatingSystem,
            Cause::Internal => Status::Unknown,
            Cause::CaptureUnsupported => Status::StreamCaptureUnsupported,
            Cause::CaptureInvalidated => Status::StreamCaptureInvalidated,
            Cause::CaptureMerge => Status::StreamCaptureMerge,
            Cause::CaptureUnmatched => Status::StreamCaptureUnmatched,
            Cause::CaptureUnjoined => Status::StreamCaptureUnjoined,
            Cause::CaptureImplicit => Status::StreamCaptureImplicit,
            Cause::CaptureWrongThread => Status::StreamCaptureWrongThread,
        };
        Failure { status, reason }
    }
}

impl Reportable for Failure {
    type Code = Status;
    const INTERNAL: Status = Status::Unknown;

    fn parts(self) -> (Status, Option<String>) {
        (self.status, self.reason)
    }
}

/// Fails with `hipErrorInvalidValue` unless `condition` holds.
pub fn require(condition: bool) -> Result {
    if condition { Ok(()) } else { Err(Status::InvalidValue.into()) }
}

impl From<anywarp_driver::BadPointer> for Failure {
    fn from(_: anywarp_driver::BadPointer) -> Self {
        Status::InvalidValue.into()
    }
}
