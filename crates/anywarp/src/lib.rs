//! Runs GPU code on hardware it was not built for: on any Vulkan GPU, or on the CPU.
//!
//! Open a [`Device`], load a [`Module`], allocate [`Buffer`]s, [`Launch`] a [`Kernel`] and read back:
//!
//! ```
//! use anywarp::{Device, Launch, Module};
//!
//! # fn main() -> anywarp::Result<()> {
//! # let path = "../../tests/corpus/hip/kernels.hsaco";
//! let device = Device::open_default()?;
//! let kernel = Module::load(path)?.kernel(&device, "saxpy")?;
//!
//! // This kernel for a Radeon computes 2.5 * x + y, four floats a thread.
//! let x = device.upload_values(&[2f32; 1024])?;
//! let y = device.upload_values(&[1f32; 1024])?;
//! let sum = device.alloc_values::<f32>(1024)?;
//! kernel.launch(&Launch::new([1, 1, 1], [256, 1, 1]).buffer(&x).buffer(&y).buffer(&sum).value(1024u32))?;
//!
//! assert_eq!(sum.to_values::<f32>()?, [6.0; 1024]);
//! # Ok(())
//! # }
//! ```
//!
//! The device `check` runs kernels on the CPU, and reports their races and other bugs:
//!
//! ```
//! use anywarp::{Device, FindingKind, Launch, Module};
//!
//! # fn main() -> anywarp::Result<()> {
//! # let path = "../../tests/check/bugs.hsaco";
//! let (device, (sender, findings)) = (Device::open("check")?, std::sync::mpsc::channel());
//! device.on_finding(move |finding| _ = sender.send(finding.kind));
//!
//! let (kernel, data) = (Module::load(path)?.kernel(&device, "global_race")?, device.alloc(4096)?);
//! kernel.launch(&Launch::new([2, 1, 1], [128, 1, 1]).buffer(&data))?;
//! assert_eq!(findings.try_recv(), Ok(FindingKind::Race));
//! # Ok(())
//! # }
//! ```
//!
//! A graphics shader is not launched but translated, by [`Module::to_shader`]. With the feature
//! `msl`, `Module::to_msl` gives Metal source.
//!
//! [`graph`] compiles image and tensor expressions for the same devices.
//!
//! All that this page shows keeps working in later releases. The `anywarp-*` crates, items hidden
//! from this documentation and the IR's text form are internal.
#![warn(missing_docs)]

mod d4r;
pub mod graph;
mod inspect;
mod job;
mod module;
mod shader;
mod translate;

pub use anywarp_runtime::{
    AccessedMemory, Buffer, Capture, Channel, Device, DeviceInfo, DeviceKind, Edge, Error, ErrorKind, Extent,
    Filter, Finding, FindingKind, Format, Image, Kernel, Launch, Replay, Result, Sampler, Severity,
    SourceFrame, Texture, Witness,
};
pub use anywarp_spirv::Requirements;
pub use inspect::KernelInfo;
pub use job::Job;
pub use module::{Module, SassOptions};
pub use shader::Shader;
pub use translate::{PushConstant, Spirv, TranslateOptions};
