//! `anywarp replay`.

use crate::launch::{RecordedLaunch, allocation_file};
use crate::output::{note, print, print_json, sum_up_findings, write_files};
use anywarp::{Device, DeviceKind, Error, ErrorKind, Finding, Result};
use anywarp_runtime::announce;
use std::path::PathBuf;
use std::process::ExitCode;

/// Runs a recorded launch, and writes each allocation to OUT_DIR/alloc-ID.bin
#[derive(clap::Parser)]
#[command(
    after_help = "Examples:\n  anywarp replay saxpy/shader.json main saxpy out 0 --device cpu\n  anywarp replay kernels.hsaco scan capture out --check"
)]
pub struct Replay {
    #[command(flatten)]
    launch: RecordedLaunch,
    /// Created if it is missing
    out_dir: PathBuf,
    /// Further launches to time; 0 for none [default: 20, or 0 with --check]
    iterations: Option<u32>,
    /// Report bad accesses. Unless --device names a Vulkan device, run on the CPU, and also report races, reads of uninitialised memory and partial barriers
    #[arg(long)]
    check: bool,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

fn describe(finding: &Finding) -> serde_json::Value {
    let Finding { kind, kernel, summary, witnesses, .. } = finding;
    serde_json::json!({"kind": kind.name(), "kernel": kernel, "summary": summary, "witnesses": witnesses})
}

impl Replay {
    pub fn run(mut self) -> Result<ExitCode> {
        crate::prepare_to_write();
        self.launch.device = crate::device_for(self.launch.device, self.check);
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
        let is_checked = device.is_checking();
        let (sender, findings) = std::sync::mpsc::channel();
        device.on_finding(move |finding| {
            announce(finding);
            _ = sender.send(describe(finding));
        });
        let iterations = self.iterations.unwrap_or(if is_checked { 0 } else { 20 });
        let replay_on = |device: &Device| module.replay(device, kernel, &capture, iterations);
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
            Err(error) if is_checked && error.kind() == ErrorKind::Fault => {
                crate::complain(&error);
                sum_up_findings(findings.try_iter().count() + 1);
                return Ok(crate::verdict(false));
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
        let findings: Vec<_> = findings.try_iter().collect();
        if is_checked {
            sum_up_findings(findings.len());
        }
        replay.times.sort();
        let milliseconds = |index: usize| replay.times.get(index).map(|time| time.as_secs_f64() * 1e3);
        let launches = replay.times.len();
        match (milliseconds(launches / 2), milliseconds(0)) {
            (median, min) if self.json => {
                let mut report = serde_json::json!({"kernel": kernel, "device": device.info().name, "launches": launches, "median_ms": median, "min_ms": min});
                if is_checked {
                    report["findings"] = findings.as_slice().into();
                }
                print_json(report)
            }
            (Some(median), Some(min)) => {
                print(format!("{kernel}: median {median:.4} ms, min {min:.4} ms over {launches} launches\n"))
            }
            _ => Ok(()),
        }?;
        Ok(crate::verdict(findings.is_empty()))
    }
}
