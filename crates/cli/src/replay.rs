//! `anywarp replay`.

use crate::output::{note, print, print_json, write_files};
use crate::source::Source;
use anywarp::{Capture, Device, DeviceKind, Error, ErrorKind, Result};
use std::path::PathBuf;
use std::time::Duration;

/// Runs a recorded launch, and writes each allocation to OUT_DIR/alloc-ID.bin
#[derive(clap::Parser)]
#[command(after_help = "Example:\n  anywarp replay saxpy/shader.json main saxpy out 0 --device cpu")]
pub struct Replay {
    #[command(flatten)]
    source: Source,
    /// The kernel's name
    kernel: String,
    /// The folder with manifest.txt, args.bin and the allocations
    capture_dir: PathBuf,
    /// Created if it is missing
    out_dir: PathBuf,
    /// Further launches to time; 0 for none
    #[arg(default_value_t = 20)]
    iterations: u32,
    /// cpu, vulkan, vulkan:N or auto [default: ANYWARP_DEVICE, or else auto]
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    /// Fail if a launch runs for longer than this
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    /// Emulate f32 denormals on a GPU that treats them otherwise than the kernel asks
    #[arg(long)]
    exact: bool,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

fn parse_seconds(text: &str) -> std::result::Result<Duration, &'static str> {
    let seconds = text.strip_suffix('s').unwrap_or(text).parse().ok().filter(|&seconds: &f64| seconds > 0.0);
    seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("expected a number of seconds above 0")
}

impl Replay {
    pub fn run(self) -> Result<()> {
        let module = self.source.load()?;
        let capture = self
            .timeout
            .into_iter()
            .fold(Capture::open(&self.capture_dir)?.exact(self.exact), Capture::timeout);
        if self
            .out_dir
            .canonicalize()
            .is_ok_and(|out| self.capture_dir.canonicalize().is_ok_and(|capture| capture == out))
        {
            return Err(Error::new(
                ErrorKind::Io,
                "OUT_DIR is the capture's own folder, and the results would overwrite its inputs",
            ));
        }
        let mut device = self.device.as_deref().map_or_else(Device::open_default, Device::open)?;
        let replay_on = |device: &Device| module.replay(device, &self.kernel, &capture, self.iterations);
        let may_fall_back = device.is_automatic() && device.info().kind != DeviceKind::Cpu;
        let mut replay = match replay_on(&device) {
            Err(error)
                if may_fall_back && matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::Limit) =>
            {
                // What no device can run is reported as such, and not as this device's failing.
                module.inspect(&self.kernel)?;
                note(format_args!("{error}; running on the CPU instead of {}", device.info().description));
                device = Device::open("cpu")?;
                replay_on(&device)?
            }
            result => result?,
        };

        std::fs::create_dir_all(&self.out_dir).map_err(Error::io("create", &self.out_dir))?;
        write_files(
            replay
                .allocations
                .iter()
                .map(|(id, contents)| (self.out_dir.join(format!("alloc-{id}.bin")), &contents[..])),
        )?;
        replay.times.sort();
        let milliseconds = |index: usize| replay.times.get(index).map(|time| time.as_secs_f64() * 1e3);
        let (kernel, launches) = (&self.kernel, replay.times.len());
        match (milliseconds(launches / 2), milliseconds(0)) {
            (median, min) if self.json => print_json(
                serde_json::json!({"kernel": kernel, "device": device.info().name, "launches": launches, "median_ms": median, "min_ms": min}),
            ),
            (Some(median), Some(min)) => {
                print(format!("{kernel}: median {median:.4} ms, min {min:.4} ms over {launches} launches\n"))
            }
            _ => Ok(()),
        }
    }
}
