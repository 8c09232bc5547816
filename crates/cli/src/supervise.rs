//! Runs a program that `anywarp exec` has something to say about afterwards.
#![allow(unsafe_code)]

use anywarp::{Error, Result};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Command;

/// A file to which the program's processes add lines of JSON. It has no name, and so cannot be left behind.
pub struct Inbox(File);

impl Inbox {
    pub fn new(program: &mut Command, variable: &str) -> Result<Self> {
        let file = tempfile::tempfile().map_err(Error::io("write in", &std::env::temp_dir()))?;
        program.env(variable, format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()));
        Ok(Inbox(file))
    }

    pub fn read<T: serde::de::DeserializeOwned>(self) -> Result<Vec<T>> {
        let parse = |line: std::io::Result<String>| Ok(serde_json::from_str(&line?)?);
        let all: std::io::Result<_> = BufReader::new(self.0).lines().map(parse).collect();
        all.map_err(Error::io("read", "what the program reported".as_ref()))
    }
}

/// Passes signals on to the program, and gives the status that a shell would.
pub fn run(mut program: Command) -> Result<u8> {
    let name = PathBuf::from(program.get_program());
    let mut signals =
        Signals::new([SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM]).map_err(Error::io("start", &name))?;
    let mut child = program.spawn().map_err(Error::io("start", &name))?;
    loop {
        if let Some(status) = child.try_wait().map_err(Error::io("wait for", &name))? {
            return Ok(status.code().unwrap_or(128 + status.signal().unwrap_or(0)) as u8);
        }
        for signal in signals.wait().filter(|&signal| signal != SIGCHLD) {
            // SAFETY: this takes only numbers, and the child's is its own until it has been waited for.
            unsafe { libc::kill(child.id() as libc::pid_t, signal) };
        }
    }
}
