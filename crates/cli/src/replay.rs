//! `anywarp replay`.

use crate::findings::CheckOptions;
use crate::launch::{RecordedLaunch, allocation_file};
use crate::output::{note, print, print_json, write_files};
use anywarp::{Capture, Device, DeviceKind, Error, ErrorKind, Module, Result};
use anywarp_runtime::{announce, readable};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Runs and times a recorded launch, and writes each allocation to OUT_DIR/alloc-ID.bin
///
/// A capture that holds its module may stand alone, in the place of MODULE.
#[derive(clap::Parser)]
#[command(
    after_help = "Examples:\n  anywarp replay captures/0000-saxpy --check\n  anywarp replay saxpy/shader.json main saxpy out 0 --device cpu",
    group = clap::ArgGroup::new("named").arg("capture_dir").requires("results"),
    group = clap::ArgGroup::new("results")
)]
pub struct Replay {
    #[command(flatten)]
    launch: RecordedLaunch,
    /// Created if it is missing
    #[arg(group = "results")]
    out_dir: Option<PathBuf>,
    /// Further launches to time; 0 for none [default: 20, or 0 with --check]
    iterations: Option<u32>,
    /// The same as OUT_DIR, for a capture that holds its module [default: write nothing]
    #[arg(short, long, value_name = "DIR", group = "results")]
    output: Option<PathBuf>,
    /// Report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    checking: CheckOptions,
}

fn is_same_folder(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

/// Goes on with the CPU if the user has not chosen the device, and it cannot run the kernel.
fn replay(
    device: &mut Device,
    module: &Module,
    kernel: &str,
    capture: &Capture,
    iterations: u32,
) -> Result<anywarp::Replay> {
    let may_fall_back = device.is_automatic() && device.info().kind != DeviceKind::Cpu;
    match module.replay(device, kernel, capture, iterations) {
        Err(error) if may_fall_back && matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::Limit) => {
            // What no device can run is reported as such, and not as this device's failing.
            module.inspect(kernel)?;
            note(format_args!("{error}; running on the CPU instead of {}", device.info().description));
            *device = Device::open("cpu")?;
            module.replay(device, kernel, capture, iterations)
        }
        outcome => outcome,
    }
}

impl Replay {
    pub fn run(mut self) -> Result<ExitCode> {
        crate::prepare_to_write();
        self.launch.device = crate::device_for(self.launch.device, self.checking.check);
        self.checking.prepare()?;
        let (module, kernel, capture) = self.launch.load()?;
        let out_dir = self.out_dir.as_ref().or(self.output.as_ref());
        if out_dir.is_some_and(|folder| is_same_folder(folder, capture.folder())) {
            let problem = "OUT_DIR is the capture's own folder, and the results would overwrite its inputs";
            return Err(Error::new(ErrorKind::Io, problem));
        }
        let mut device = self.launch.open_device()?;
        let is_checked = device.is_checking();
        let (sender, records) = std::sync::mpsc::channel();
        device.on_finding(move |finding| _ = sender.send(announce(finding)));
        let iterations = self.iterations.unwrap_or(if is_checked { 0 } else { 20 });
        let replay = match replay(&mut device, &module, &kernel, &capture, iterations) {
            Err(error) if is_checked && error.kind() == ErrorKind::Fault => {
                crate::complain(&error);
                None
            }
            outcome => Some(outcome?),
        };
        if let (Some(folder), Some(replay)) = (out_dir, &replay) {
            std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
            write_files(
                replay
                    .allocations
                    .iter()
                    .map(|(id, contents)| (folder.join(allocation_file(*id)), &contents[..])),
            )?;
        }
        let findings = is_checked.then(|| self.checking.conclude(records.try_iter())).transpose()?;
        let is_clean = replay.is_some() && findings.as_ref().is_none_or(|findings| findings.is_clean());

        let mut times = replay.map(|replay| replay.times).unwrap_or_default();
        times.sort();
        let milliseconds = |index: usize| times.get(index).map(|time| time.as_secs_f64() * 1e3);
        let (launches, median, min) = (times.len(), milliseconds(times.len() / 2), milliseconds(0));
        if self.json {
            let mut report = serde_json::json!({"kernel": kernel, "device": device.info().name, "launches": launches, "median_ms": median, "min_ms": min});
            findings.iter().for_each(|findings| report["findings"] = findings.json());
            print_json(report)?;
        } else if let (Some(median), Some(min)) = (median, min) {
            // Whoever names the kernel gets that name back.
            let name = if self.launch.capture_dir.is_some() { kernel } else { readable(&kernel) };
            print(format!("{name}: median {median:.4} ms, min {min:.4} ms over {launches} launches\n"))?;
        }
        Ok(crate::verdict(is_clean))
    }
}
