//! Devices, buffers, kernels and captures, over both back ends.
//!
//! **Internal:** only what the `anywarp` crate re-exports is stable.

mod assumed_sizes;
mod banks;
mod buffer;
mod cache;
mod capture;
mod device;
mod error;
mod files;
mod finding;
mod gpu_kernel;
mod guard;
mod image;
mod kernel;
mod launch;
mod near_miss;
mod printf;
mod probe;
mod program;
mod queue;
mod translation;
mod variables;

pub use buffer::Buffer;
pub use cache::{CacheEntry, Digest, cache_folder, digest};
pub use capture::{Allocations, CAPTURE_VARIABLE, Capture, Replay, allocation_file, record};
pub use device::{
    CHECK_DEVICE, DEVICE_VARIABLE, Device, DeviceInfo, DeviceKind, FLOATS_VARIABLE, cpu_heap,
    gpu_memory_bytes, open_adapter, profile, with_profile,
};
pub use error::{Error, ErrorKind, Result};
pub use files::{
    MAX_MODULE_FILE_BYTES, MAX_TEXT_FILE_BYTES, abandon_writes, read_file, read_file_by_start, write_files,
};
pub use finding::{FINDINGS_VARIABLE, Finding, FindingKind, Witness, announce};
pub use image::{
    Channel, ChannelOrder, Edge, Extent, Filter, Format, Image, MAX_BUFFER_TEXELS, MAX_SIDE, MAX_SLICES,
    Sampler, Texture,
};
pub use kernel::{Kernel, Prepared, load_kernel};
pub use launch::Launch;
pub use near_miss::near_miss;
pub use printf::format::message as format_message;
pub use program::{Header, Program};
pub use queue::{Queue, QueueEvent, Ticket};
pub use variables::Variables;
