//! Runs GPU code on hardware it was not built for: on any Vulkan GPU, or on the CPU.
//!
//! Open a [`Device`], load a [`Module`], allocate [`Buffer`]s, [`Launch`] a [`Kernel`] and read back:
//!
//! ```
//! use anywarp::{Device, Launch, Module};
//!
//! # fn main() -> anywarp::Result<()> {
//! # let path = "../../tests/corpus/sm86/saxpy/shader.json";
//! let device = Device::open_default()?;
//! let kernel = Module::load(path)?.kernel(&device, "main")?;
//!
//! // This sm_86 kernel computes 2.5 * x + y, four floats a thread.
//! let x = device.upload(&2.0f32.to_le_bytes().repeat(1024))?;
//! let y = device.upload(&1.0f32.to_le_bytes().repeat(1024))?;
//! let sum = device.alloc(4096)?;
//!
//! // Its compiler put the arguments at offset 0x700 of constant bank 0.
//! let mut args = vec![0; 0x700];
//! args.extend([&x, &y, &sum].iter().flat_map(|buffer| buffer.address().to_le_bytes()));
//! args.extend(1024u32.to_le_bytes());
//! kernel.launch(&Launch::new([1, 1, 1], [256, 1, 1]).args(args))?;
//!
//! assert_eq!(sum.to_vec()?, 6.0f32.to_le_bytes().repeat(1024));
//! # Ok(())
//! # }
//! ```
//!
//! The device `check` runs kernels on the CPU, and reports their races and other bugs:
//!
//! ```
//! use anywarp::{Capture, Device, FindingKind, Module};
//!
//! # fn main() -> anywarp::Result<()> {
//! # let folder = std::path::Path::new("../../tests/corpus/sm86/shared_atomics");
//! let (device, (sender, findings)) = (Device::open("check")?, std::sync::mpsc::channel());
//! device.on_finding(move |finding| _ = sender.send(finding.kind));
//!
//! let kernel = Module::load(folder.join("shader.json"))?.kernel(&device, "main")?;
//! Capture::open(folder)?.replay(&kernel, 0)?;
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
