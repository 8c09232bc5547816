//! Runs a program for `anywarp exec --check`, and waits to count its findings.
#![allow(unsafe_code)]

use anywarp::{Error, Result};
use anywarp_runtime::FINDINGS_VARIABLE;
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

/// Ends as the program does, unless that succeeds in spite of findings.
pub fn run(mut program: Command) -> Result<ExitCode> {
    let (name, folder) = (PathBuf::from(program.get_program()), std::env::temp_dir());
    // A file with no name cannot be left behind.
    let tally = tempfile::tempfile().map_err(Error::io("write in", &folder))?;
    program.env(FINDINGS_VARIABLE, format!("/proc/{}/fd/{}", std::process::id(), tally.as_raw_fd()));
    let mut signals =
        Signals::new([SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM]).map_err(Error::io("start", &name))?;
    let mut child = program.spawn().map_err(Error::io("start", &name))?;
    let status = loop {
        if let Some(status) = child.try_wait().map_err(Error::io("wait for", &name))? {
            break status;
        }
        for signal in signals.wait().filter(|&signal| signal != SIGCHLD) {
            // SAFETY: this takes only numbers, and the child's is its own until it has been waited for.
            unsafe { libc::kill(child.id() as libc::pid_t, signal) };
        }
    };
    let count = tally.metadata().map_err(Error::io("read", Path::new("the count of findings")))?.len();
    crate::output::sum_up_findings(count as usize);
    Ok(match (status.code(), status.signal()) {
        (Some(0), _) => crate::verdict(count == 0),
        (code, signal) => ExitCode::from(code.unwrap_or(128 + signal.unwrap_or(0)) as u8),
    })
}
