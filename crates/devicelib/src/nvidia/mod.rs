//! What SASS and PTX have in common, as the PTX manual defines it.

mod bits;
mod convert;
pub mod truth_table;
mod warp;

pub use bits::*;
pub use convert::*;
pub use warp::*;
