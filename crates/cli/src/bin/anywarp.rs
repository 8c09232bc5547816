use clap::Parser;

fn main() -> std::process::ExitCode {
    anywarp_cli::finish(anywarp_cli::Command::parse().run())
}
