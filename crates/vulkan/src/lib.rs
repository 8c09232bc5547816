//! Vulkan devices, memory, pipelines and timing. The loader is opened at run time.
//!
//! **Internal:** this crate is not stable. Use the `anywarp` crate.
#![allow(unsafe_code)]

mod adapter;
mod bfloat;
mod block;
mod buffer;
mod features;
mod gpu;
mod matrices;
mod pipeline;
mod pool;
mod queue;
mod recording;
#[cfg(feature = "render")]
pub mod render;
mod sparse;
mod staging;

pub use adapter::{Adapter, adapters};
pub use buffer::Buffer;
pub use gpu::Gpu;
pub use pipeline::{Pipeline, Slice};
pub use queue::{Engine, Submission};
pub use recording::{CopyRegion, Recording};
pub use sparse::Pages;

use anywarp_ir::{Error, ErrorKind, lock};
use ash::vk;

/// Names what was being done when Vulkan failed.
fn failed(action: &'static str) -> impl Fn(vk::Result) -> Error {
    move |result| {
        let is_full =
            matches!(result, vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY);
        let hint = if result == vk::Result::ERROR_DEVICE_LOST {
            "; a kernel may have made an invalid access, which the `cpu` device would locate"
        } else {
            ""
        };
        Error::new(
            if is_full { ErrorKind::Limit } else { ErrorKind::Device },
            format!("Vulkan could not {action}: {result:?}{hint}"),
        )
    }
}
