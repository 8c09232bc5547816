//! The anywarp commands.
//!
//! **Internal:** the command line is stable, this crate's functions are not.

mod completions;
mod diff;
#[cfg(target_os = "linux")]
mod exec;
mod findings;
mod floats;
mod graph;
mod jobs;
mod launch;
mod model;
mod output;
#[cfg(target_os = "linux")]
mod profile;
mod replay;
mod report;
#[cfg(unix)]
mod signals;
mod source;
#[cfg(target_os = "linux")]
mod supervise;
mod translate;

pub use jobs::Jobs;
pub use replay::Replay;

use anywarp::{Error, ErrorKind, Result};
use anywarp_runtime::CHECK_DEVICE;
use std::process::{ExitCode, Termination};

/// Runs GPU code on hardware it was not built for.
#[derive(clap::Parser)]
#[command(
    name = "anywarp",
    version,
    after_help = "Examples:
  anywarp exec -- ./program
  anywarp exec --check -- ./program
  anywarp replay captures/0000-saxpy
  anywarp graph laplacian.graph --input image=photo.jpg --output result=edges.png"
)]
pub enum Command {
    Devices(report::Devices),
    #[cfg(target_os = "linux")]
    Exec(exec::Exec),
    Replay(Replay),
    Diff(diff::Diff),
    Graph(graph::RunGraph),
    Translate(translate::Translate),
    Jobs(Jobs),
    Disasm(report::Disasm),
    Inspect(report::Inspect),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let outcome = match self {
            Command::Jobs(command) => return command.run(),
            #[cfg(target_os = "linux")]
            Command::Exec(command) => return command.run(),
            Command::Replay(command) => return command.run(),
            Command::Diff(command) => return command.run(),
            Command::Devices(command) => command.run(),
            Command::Completions(command) => command.run(),
            Command::Graph(command) => command.run(),
            Command::Translate(command) => command.run(),
            Command::Disasm(command) => command.run(),
            Command::Inspect(command) => command.run(),
        };
        outcome.map(|()| ExitCode::SUCCESS)
    }
}

/// Reads the arguments of a subcommand that runs as an executable of its own.
pub fn parse_as<C: clap::Parser>(name: &'static str) -> C {
    let command = C::command().name(name).version(env!("CARGO_PKG_VERSION"));
    C::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit())
}

fn complain(error: &Error) {
    let class = match error.kind() {
        ErrorKind::Malformed => "malformed input",
        ErrorKind::Unsupported => "unsupported",
        ErrorKind::Limit => "over a limit",
        ErrorKind::Fault => "kernel fault",
        ErrorKind::Timeout => "timeout",
        ErrorKind::Bug => "internal error, please report it",
        _ => "error",
    };
    output::say(format_args!("{class}: {error}"));
}

/// The name of the device for the flags `--device` and `--check`.
fn device_for(name: Option<String>, check: bool) -> Option<String> {
    match name.as_deref() {
        _ if !check => name,
        None | Some("cpu" | "auto" | CHECK_DEVICE) => Some(CHECK_DEVICE.to_owned()),
        Some(other) if other.starts_with("vulkan") => Some(format!("{CHECK_DEVICE}:{other}")),
        Some(_) => name,
    }
}

/// The status of a check or a comparison that ran to its end.
fn verdict(is_clean: bool) -> ExitCode {
    ExitCode::from(if is_clean { 0 } else { 4 })
}

/// Comes before a command writes files.
fn prepare_to_write() {
    #[cfg(unix)]
    signals::watch();
}

/// Reports a failure. Wrong usage has already ended the process, with status 2.
pub fn finish(result: Result<impl Termination>) -> ExitCode {
    result.inspect_err(complain).map_or_else(
        |error| ExitCode::from(if error.kind() == ErrorKind::Incomplete { 3 } else { 1 }),
        Termination::report,
    )
}
