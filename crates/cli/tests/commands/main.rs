//! The executables, run as a user would.

mod accidents;
#[cfg(unix)]
mod cache;
mod case;
mod check;
mod code_objects;
mod cuda;
mod diff;
mod exec;
mod graph;
mod help;
mod hip_rules;
mod hip_streams;
mod jobs;
mod kernels;
mod on_shim;
mod opencl;
mod planted;
mod profile;
mod recording;

use std::ffi::OsStr;
use std::process::{Command, Output};

struct Outcome {
    status: Option<i32>,
    out: String,
    err: String,
}

fn finish(command: &mut Command) -> Outcome {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let outcome = Outcome {
        status: status.code(),
        out: String::from_utf8(stdout).unwrap(),
        err: String::from_utf8(stderr).unwrap(),
    };
    assert!(!outcome.err.contains("panicked"), "{}", outcome.err);
    outcome
}

fn command(args: &[&dyn AsRef<OsStr>]) -> Command {
    // Found from this executable, so that `tools/check-gpu` can take both to another machine.
    let mut command = Command::new(std::env::current_exe().unwrap().with_file_name("../anywarp"));
    command.args(args).env("ANYWARP_DEVICE", "cpu");
    command
}

fn anywarp(args: &[&dyn AsRef<OsStr>]) -> Outcome {
    finish(&mut command(args))
}

impl Outcome {
    #[track_caller]
    fn succeeded(self) -> String {
        assert_eq!(self.status, Some(0), "{}", self.err);
        self.out
    }

    #[track_caller]
    fn failed(self, status: i32, cause: &str) {
        assert_eq!(self.status, Some(status), "{}", self.err);
        assert!(self.err.contains(cause), "`{cause}` is not in: {}", self.err);
        assert_eq!(self.out, "");
    }

    fn json(self) -> serde_json::Value {
        serde_json::from_str(&self.succeeded()).unwrap()
    }
}
