//! The one error type of the inner crates.

/// Whose problem an error is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input breaks the rules of its format.
    Malformed,
    /// The input may be valid, but anywarp or the device cannot run it correctly.
    Unsupported,
    /// The input is larger than anywarp or the device allows.
    Limit,
    /// A capture names an image that it does not hold.
    Incomplete,
    /// The kernel made an invalid memory access.
    Fault,
    /// The kernel ran for longer than it was allowed to.
    Timeout,
    /// A device is missing, or its driver failed.
    Device,
    /// A file could not be read or written.
    Io,
    /// anywarp broke one of its own invariants.
    Bug,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// The offset of the guest instruction at fault, where the message does not name it yet.
    pub origin: Option<u32>,
    /// What errors like this have in common, where the message says more.
    pub cause: Option<String>,
    /// Only a bad access has them.
    pub details: Option<Box<crate::FaultDetails>>,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), origin: None, cause: None, details: None }
    }

    pub fn malformed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Malformed, message)
    }

    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    pub fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    pub fn bug(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Bug, message)
    }

    pub fn timeout() -> Self {
        Self::new(ErrorKind::Timeout, "the kernel was still running when its time limit passed")
    }

    pub fn with_cause(self, cause: impl Into<String>) -> Self {
        Self { cause: Some(cause.into()), ..self }
    }

    /// Puts where it happened in front of the message.
    pub fn within(self, place: impl std::fmt::Display) -> Self {
        Self {
            message: format!("{place}: {}", self.message),
            cause: self.cause.or(Some(self.message)),
            ..self
        }
    }

    pub fn at(self, origin: Option<u32>) -> Self {
        Self { origin, ..self }
    }
}
