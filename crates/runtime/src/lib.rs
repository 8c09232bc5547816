//! Devices, buffers, kernels and captures, over both back ends.
//!
//! **Internal:** only what the `anywarp` crate re-exports is stable.

mod buffer;
mod capture;
mod device;
mod error;
mod kernel;
mod launch;
mod probe;
mod program;
mod supply;
mod variables;

pub use buffer::Buffer;
pub use capture::{Capture, Phase, Replay};
pub use device::{Device, DeviceInfo, DeviceKind, profile, with_profile};
pub use error::{Error, ErrorKind, Result};
pub use kernel::{Kernel, load_kernel};
pub use launch::Launch;
pub use program::{Program, denormal_notice};
pub use variables::Variables;
