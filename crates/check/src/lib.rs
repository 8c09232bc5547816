//! Finds races, reads of unwritten memory, barriers that part of a group misses, and use after free.
//!
//! **Internal:** this crate is not stable. Use the `anywarp` crate.
//!
//! [`instrument`] puts a note beside each access, fence and barrier of a kernel. An engine hands each note that it
//! runs to its workgroup's [`GroupWatch`]. `docs/checking.md` has the rules.

mod barriers;
mod class;
mod finding;
mod global;
mod group;
mod lanes;
mod ledger;
mod order;
mod quarantine;
mod reporter;
mod screen;
mod shadow;
mod shared;
mod sites;
mod watch;
mod written;

pub use finding::{Finding, FindingKind, Party};
pub use group::GroupWatch;
pub use lanes::{LANES, Lanes};
pub use ledger::Ledger;
pub use quarantine::Quarantine;
pub use sites::{Sites, instrument};
pub use watch::Watch;
