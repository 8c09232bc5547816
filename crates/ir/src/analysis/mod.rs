//! Facts about a function. Each goes stale when the function changes.

mod alignment;
mod bit_uses;
mod breaks;
mod cfg;
mod footprints;
mod known_bits;
mod liveness;
mod loops;
mod polling;
mod regions;
mod uniformity;

pub use alignment::{Alignments, MOST_ALIGNMENT};
pub use bit_uses::bits_matter;
pub use breaks::break_from;
pub use cfg::{Cfg, Dominators};
pub use footprints::Footprints;
pub use known_bits::KnownBits;
pub use liveness::live_across;
pub use loops::{Loop, Loops};
pub use polling::{polled, polls};
pub use regions::{Node, Region};
pub use uniformity::Uniformity;
