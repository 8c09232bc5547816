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
    misstep: Option<Misstep>,
}

/// What a kernel did wrong, where a guest's runtime has a code for that.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub enum Misstep {
    OutOfBounds,
    Misaligned,
    Assertion,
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
    pub fn misstep(&self) -> Option<Misstep> {
        self.misstep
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
            misstep: None,
        }
    }
}

#[doc(hidden)]
impl From<anywarp_ir::Error> for Error {
    fn from(error: anywarp_ir::Error) -> Self {
        let summary = error.cause.unwrap_or_else(|| error.message.clone());
        let misstep = match error.details {
            Some(details) if details.fault.is_misaligned => Some(Misstep::Misaligned),
            Some(_) => Some(Misstep::OutOfBounds),
            None => (summary == anywarp_ir::ASSERTION_FAILED).then_some(Misstep::Assertion),
        };
        Error { kind: error.kind, summary, message: error.message, misstep }
    }
}
