//! Devices, buffers, kernels and captures, over both back ends.
//!
//! **Internal:** only what the `anywarp` crate re-exports is stable.

mod arguments;
mod assumed_sizes;
mod banks;
mod buffer;
mod cache;
mod capture;
mod check;
mod device;
mod error;
mod files;
mod gpu_kernel;
mod guard;
mod heap;
mod host_memory;
mod image;
mod kernel;
mod launch;
mod movers;
mod near_miss;
mod prepared;
mod printf;
mod probe;
mod program;
mod progress;
mod queue;
pub mod region;
mod reservation;
mod trace;
mod translation;
mod values;
mod variables;

pub use anywarp_check::Permissions;
pub use arguments::Parameter;
pub use buffer::Buffer;
pub use cache::{CacheEntry, Digest, cache_folder, digest};
pub use capture::{
    Allocations, CAPTURE_KERNELS_VARIABLE, CAPTURE_LAUNCHES_VARIABLE, CAPTURE_VARIABLE, Capture,
    CaptureFilter, Replay, Store, allocation_file, record,
};
pub use check::{
    AccessedMemory, FINDINGS_VARIABLE, Finding, FindingKind, Moment, Record, SUPPRESSIONS_VARIABLE, Severity,
    SourceFrame, Suppressions, Witness, announce, own_frame, readable, shown_path,
};
pub use device::{
    CHECK_DEVICE, DEVICE_VARIABLE, Device, DeviceInfo, DeviceKind, FLOATS_VARIABLE, cpu_heap, gpu,
    open_adapter, profile, with_profile,
};
pub use error::{Error, ErrorKind, Misstep, Result};
pub use files::{
    MAX_MODULE_FILE_BYTES, MAX_TEXT_FILE_BYTES, abandon_writes, read_file, read_file_by_start, write_files,
};
pub use host_memory::HostMemory;
pub use image::{
    Channel, ChannelOrder, Edge, Extent, Filter, Format, Image, MAX_BUFFER_TEXELS, MAX_SIDE, MAX_SLICES,
    Sampler, Texture,
};
pub use kernel::{Kernel, load_kernel};
pub use launch::Launch;
pub use near_miss::near_miss;
pub use prepared::Prepared;
pub use printf::format::message as format_message;
pub use program::{Header, Program, SourceMap};
pub use queue::{Command, Queue, QueueEvent, Ticket, run_launches};
#[cfg(target_os = "linux")]
pub use reservation::{PAGE_BYTES, Pages, Reservation};
pub use trace::{Activity, TRACE_VARIABLE, TraceEvent};
pub use variables::Variables;
