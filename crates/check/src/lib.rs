//! Finds races, uses of unwritten memory, overruns of arrays, barriers that part of a group misses, and use after free.
//!
//! **Internal:** this crate is not stable. Use the `anywarp` crate.
//!
//! [`instrument`] puts a note beside each access, fence and barrier of a kernel. An engine hands each note that it
//! runs to its workgroup's [`GroupWatch`]. `docs/checking.md` has the rules.

mod barriers;
mod bounds;
mod class;
mod finding;
mod flow;
mod global;
mod group;
mod instrument;
mod lanes;
mod ledger;
mod order;
mod quarantine;
mod quiet;
mod reach;
mod reporter;
mod screen;
mod shadow;
mod shared;
mod sites;
mod speculation;
mod stores;
mod taint;
mod unwritten;
mod watch;
mod written;

pub use class::Class;
pub use finding::{Finding, FindingKind, Memory, Party, Severity, within};
pub use global::Span;
pub use group::{Answers, GroupWatch, Interest};
pub use instrument::instrument;
pub use lanes::{LANES, Lanes};
pub use ledger::Ledger;
pub use quarantine::Quarantine;
pub use sites::Sites;
pub use stores::Storing;
pub use watch::{Permissions, Watch};
