//! The arguments that name a recorded launch, and say how to run it.

use crate::floats::Floats;
use crate::source::Source;
use anywarp::{Capture, Device, Error, ErrorKind, Module, Result};
use std::path::PathBuf;
use std::time::Duration;

pub use anywarp_runtime::allocation_file;

#[derive(clap::Args)]
pub struct RecordedLaunch {
    #[command(flatten)]
    source: Source,
    /// The kernel's name
    #[arg(requires = "capture_dir")]
    kernel: Option<String>,
    /// The folder with manifest.txt, args.bin and the allocations. If it holds its module, it may be the only argument
    pub capture_dir: Option<PathBuf>,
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
    /// Also gives the kernel's name.
    pub fn load(&self) -> Result<(Module, String, Capture)> {
        let (module, kernel, capture) = match (&self.kernel, &self.capture_dir) {
            (Some(kernel), Some(folder)) => (self.source.load()?, kernel.clone(), Capture::open(folder)?),
            _ => self.load_whole()?,
        };
        Ok((
            module,
            kernel,
            self.timeout.into_iter().fold(capture.exact(self.floats.exact), Capture::timeout),
        ))
    }

    fn load_whole(&self) -> Result<(Module, String, Capture)> {
        let folder = self.source.path();
        let lacking = |problem: &str| {
            Error::new(ErrorKind::Malformed, format!("{problem}, so give MODULE KERNEL CAPTURE_DIR"))
                .within(folder.display())
        };
        if !folder.is_dir() {
            let usage = format!("{}\n", lacking("this is not a capture's folder"));
            clap::Error::raw(clap::error::ErrorKind::MissingRequiredArgument, usage).exit();
        }
        let capture = Capture::open(folder)?;
        let module = Module::load(
            capture.module_path().ok_or_else(|| lacking("the capture does not hold its module"))?,
        )?;
        let kernel = match (capture.kernel_name(), &module.kernel_names()[..]) {
            (Some(name), _) | (None, &[name]) => name.to_owned(),
            _ => return Err(lacking("the capture does not name its kernel")),
        };
        Ok((module, kernel, capture))
    }

    pub fn open_device(&self) -> Result<Device> {
        self.floats.open_device(self.device.as_deref())
    }
}
