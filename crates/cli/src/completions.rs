//! `anywarp completions`.

use anywarp::Result;
use clap::CommandFactory;

/// Prints a script that completes anywarp's arguments in a shell
#[derive(clap::Parser)]
#[command(
    after_help = "Example:\n  anywarp completions bash > ~/.local/share/bash-completion/completions/anywarp"
)]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::Command::command(), "anywarp", &mut script);
        crate::output::print(script)
    }
}
