//! Failures, in terms that each library turns into its own codes.

use crate::BadPointer;
use anywarp_runtime::ErrorKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    InvalidValue,
    InvalidHandle,
    /// A stream that does not exist.
    InvalidStream,
    OutOfMemory,
    OutOfResources,
    NotSupported,
    NotFound,
    IllegalState,
    AlreadyRegistered,
    /// Queued work has failed.
    LaunchFailure,
    CooperativeLaunchTooLarge,
    /// The call is not allowed while a stream is captured.
    CaptureUnsupported,
    CaptureInvalidated,
    CaptureMerge,
    CaptureUnmatched,
    CaptureUnjoined,
    /// The null stream would depend on a captured one.
    CaptureImplicit,
    CaptureWrongThread,
    CapturedEvent,
    OperatingSystem,
    Internal,
}

#[derive(Clone, Debug)]
pub struct Error {
    pub cause: Cause,
    /// For the user, where the cause alone would leave them guessing.
    pub reason: Option<String>,
}

pub type Result<T = ()> = std::result::Result<T, Error>;

impl Cause {
    pub fn because(self, reason: impl ToString) -> Error {
        Error { cause: self, reason: Some(reason.to_string()) }
    }
}

/// Fails with [`Cause::InvalidValue`] unless `condition` holds.
pub fn require(condition: bool) -> Result {
    if condition { Ok(()) } else { Err(Cause::InvalidValue.into()) }
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        Error { cause, reason: None }
    }
}

impl From<BadPointer> for Error {
    fn from(_: BadPointer) -> Self {
        Cause::InvalidValue.into()
    }
}

impl From<anywarp_runtime::Error> for Error {
    fn from(error: anywarp_runtime::Error) -> Self {
        let cause = match error.kind() {
            ErrorKind::Malformed | ErrorKind::Limit => Cause::InvalidValue,
            ErrorKind::Unsupported => Cause::NotSupported,
            ErrorKind::Fault | ErrorKind::Device => Cause::LaunchFailure,
            ErrorKind::Io => Cause::OperatingSystem,
            _ => Cause::Internal,
        };
        cause.because(error)
    }
}
