//! `anywarp jobs` as an executable of its own, for tools that take one path.

fn main() -> std::process::ExitCode {
    anywarp_cli::finish(anywarp_cli::parse_as::<anywarp_cli::Jobs>("anywarp-jobs").run())
}
