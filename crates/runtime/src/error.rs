//! The public error type.

pub use anywarp_ir::ErrorKind;
use std::path::Path;

/// What went wrong, in a message for the user.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    summary: String,
}

/// The result of anything that can fail in anywarp.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// Whose problem it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The message without where it happened, so that errors can be counted by cause.
    pub fn summary(&self) -> &str {
        &self.summary
    }

    #[doc(hidden)]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        anywarp_ir::Error::new(kind, message).into()
    }

    /// Puts where it happened in front of the message.
    #[doc(hidden)]
    pub fn within(self, place: impl std::fmt::Display) -> Self {
        Error { message: format!("{place}: {}", self.message), ..self }
    }

    #[doc(hidden)]
    pub fn io<'a>(verb: &'a str, path: &'a Path) -> impl Fn(std::io::Error) -> Self + 'a {
        move |error| Error {
            kind: ErrorKind::Io,
            message: format!("cannot {verb} {}: {error}", path.display()),
            summary: format!("cannot {verb} a file: {error}"),
        }
    }
}

#[doc(hidden)]
impl From<anywarp_ir::Error> for Error {
    fn from(error: anywarp_ir::Error) -> Self {
        Error {
            kind: error.kind,
            summary: error.cause.unwrap_or_else(|| error.message.clone()),
            message: error.message,
        }
    }
}
