//! `anywarp replay` as an executable of its own, for tools that take one path.

use clap::{CommandFactory, FromArgMatches};

fn main() -> std::process::ExitCode {
    let command = anywarp_cli::Replay::command().name("anywarp-replay").version(env!("CARGO_PKG_VERSION"));
    let replay =
        anywarp_cli::Replay::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit());
    anywarp_cli::finish(replay.run())
}
