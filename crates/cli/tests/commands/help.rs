//! Help and completions.

use crate::anywarp;
use clap::{CommandFactory, Parser};

#[test]
fn every_command_has_an_example_that_parses() {
    for command in anywarp_cli::Command::command().get_subcommands() {
        let help = anywarp(&[&command.get_name(), &"--help"]).succeeded();
        let examples: Vec<&str> = help.lines().filter(|line| line.starts_with("  anywarp ")).collect();
        assert!(!examples.is_empty(), "{help}");
        for example in examples {
            let words = example.split_whitespace().take_while(|&word| word != ">");
            assert!(anywarp_cli::Command::try_parse_from(words).is_ok(), "{example}");
        }
    }
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(anywarp(&[&"completions", &shell]).succeeded().contains("heat-map"), "{shell}");
    }
}
