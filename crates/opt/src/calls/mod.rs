//! Calls, from a front end's registers to a back end's jumps.
//!
//! | File | Job |
//! |---|---|
//! | `registers` | Turns the registers that machine code shares between functions into arguments and results |
//! | `indirect` | Turns an indirect call with few targets into direct ones |
//! | `inline` | Copies callees into their callers, as far as the cost model in `plan` allows |
//! | `signatures` | Drops the arguments and results that nothing needs |
//! | `flatten` | Makes one function of what is left, in which a call is a jump. `frames`, `segments` and `reconverge` prepare that |

mod copy;
mod flatten;
mod frames;
mod graph;
mod indirect;
mod inline;
mod plan;
mod reconverge;
mod registers;
mod segments;
mod signatures;

pub use flatten::flatten_calls;
pub use graph::remove_unreachable_functions;
pub use indirect::promote_indirect_calls;
pub use inline::{inline_all, inline_calls};
pub use registers::pass_in_registers;
pub use signatures::prune_signatures;
