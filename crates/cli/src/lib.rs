//! The anywarp commands.
//!
//! **Internal:** the command line is stable, this crate's functions are not.

mod output;
mod replay;
mod report;
mod source;
mod translate;

pub use replay::Replay;

use anywarp::{ErrorKind, Result};
use std::process::ExitCode;

/// Runs GPU code on hardware it was not built for.
#[derive(clap::Parser)]
#[command(name = "anywarp", version)]
pub enum Command {
    Devices(report::Devices),
    Replay(Replay),
    Translate(translate::Translate),
    Disasm(report::Disasm),
    Inspect(report::Inspect),
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Command::Devices(command) => command.run(),
            Command::Replay(command) => command.run(),
            Command::Translate(command) => command.run(),
            Command::Disasm(command) => command.run(),
            Command::Inspect(command) => command.run(),
        }
    }
}

/// Reports a failure. Wrong usage has already ended the process, with status 2.
pub fn finish(result: Result<()>) -> ExitCode {
    let Err(error) = result else { return ExitCode::SUCCESS };
    let class = match error.kind() {
        ErrorKind::Malformed => "malformed input",
        ErrorKind::Unsupported => "unsupported",
        ErrorKind::Limit => "over a limit",
        ErrorKind::Fault => "kernel fault",
        ErrorKind::Timeout => "timeout",
        ErrorKind::Bug => "internal error, please report it",
        _ => "error",
    };
    eprintln!("anywarp: {class}: {error}");
    ExitCode::from(if error.kind() == ErrorKind::Incomplete { 3 } else { 1 })
}
