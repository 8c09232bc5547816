//! The kinds of access, as races see them.

/// What an access can race with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Read,
    Write,
    /// A store that follows a fence. Machine code has no other sign of a release, so atomics do not race with it.
    Signal,
    Atomic,
}
