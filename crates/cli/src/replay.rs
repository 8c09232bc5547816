//! `anywarp replay`.

use crate::launch::{RecordedLaunch, allocation_file};
use crate::output::{note, print, print_json, write_files};
use anywarp::{Device, DeviceKind, Error, ErrorKind, Result};
use std::path::PathBuf;
use std::process::ExitCode;

/// Runs a recorded launch, and writes each allocation to OUT_DIR/alloc-ID.bin
#[derive(clap::Parser)]
#[command(after_help = "Example:\n  anywarp replay saxpy/shader.json main saxpy out 0 --device cpu")]
pub struct Replay {
    #[command(flatten)]
    launch: RecordedLaunch,
    /// Created if it is missing
    out_dir: PathBuf,
    /// Further launches to time; 0 for none
    #[arg(default_value_t = 20)]
    iterations: u32,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

impl Replay {
    pub fn run(self) -> Result<ExitCode> {
        crate::prepare_to_write();
        let ((module, capture), kernel) = (self.launch.load()?, &self.launch.kernel);
        if self
            .out_dir
            .canonicalize()
            .is_ok_and(|out| self.launch.capture_dir.canonicalize().is_ok_and(|capture| capture == out))
        {
            return Err(Error::new(
                ErrorKind::Io,
                "OUT_DIR is the capture's own folder, and the results would overwrite its inputs",
            ));
        }
        let mut device = self.launch.open_device()?;
        let replay_on = |device: &Device| module.replay(device, kernel, &capture, self.iterations);
        let may_fall_back = device.is_automatic() && device.info().kind != DeviceKind::Cpu;
        let mut replay = match replay_on(&device) {
            Err(error)
                if may_fall_back && matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::Limit) =>
            {
                // What no device can run is reported as such, and not as this device's failing.
                module.inspect(kernel)?;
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
                .map(|(id, contents)| (self.out_dir.join(allocation_file(*id)), &contents[..])),
        )?;
        replay.times.sort();
        let milliseconds = |index: usize| replay.times.get(index).map(|time| time.as_secs_f64() * 1e3);
        let launches = replay.times.len();
        match (milliseconds(launches / 2), milliseconds(0)) {
            (median, min) if self.json => print_json(
                serde_json::json!({"kernel": kernel, "device": device.info().name, "launches": launches, "median_ms": median, "min_ms": min}),
            ),
            (Some(median), Some(min)) => {
                print(format!("{kernel}: median {median:.4} ms, min {min:.4} ms over {launches} launches\n"))
            }
            _ => Ok(()),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}
