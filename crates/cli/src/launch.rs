//! The arguments that name a recorded launch, and say how to run it.

use crate::floats::Floats;
use crate::source::Source;
use anywarp::{Capture, Device, Module, Result};
use std::path::PathBuf;
use std::time::Duration;

pub use anywarp_runtime::allocation_file;

#[derive(clap::Args)]
pub struct RecordedLaunch {
    #[command(flatten)]
    source: Source,
    /// The kernel's name
    pub kernel: String,
    /// The folder with manifest.txt, args.bin and the allocations
    pub capture_dir: PathBuf,
    /// cpu, vulkan, vulkan:N or auto [default: ANYWARP_DEVICE, or else auto]
    #[arg(long, value_name = "NAME")]
    pub device: Option<String>,
    /// Fail if a launch runs for longer than this
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    #[command(flatten)]
    floats: Floats,
}

fn parse_seconds(text: &str) -> std::result::Result<Duration, &'static str> {
    let seconds = text.strip_suffix('s').unwrap_or(text).parse().ok().filter(|&seconds: &f64| seconds > 0.0);
    seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("expected a number of seconds above 0")
}

impl RecordedLaunch {
    pub fn load(&self) -> Result<(Module, Capture)> {
        let (module, capture) =
            (self.source.load()?, Capture::open(&self.capture_dir)?.exact(self.floats.exact));
        Ok((module, self.timeout.into_iter().fold(capture, Capture::timeout)))
    }

    pub fn open_device(&self) -> Result<Device> {
        self.floats.open_device(self.device.as_deref())
    }
}
