//! Which instructions the tests run. `docs/opcodes.md` is made from this.

use anywarp_sass::Family;
use std::collections::BTreeSet;
use std::io::Write;

/// Notes instructions that are about to run and have their results checked, in the file that `ANYWARP_OPCODE_LOG` names.
pub fn note_run(mnemonics: Vec<String>) {
    if let Some(path) = std::env::var_os("ANYWARP_OPCODE_LOG") {
        let mut log = std::fs::File::options().create(true).append(true).open(path).unwrap();
        log.write_all((mnemonics.join("\n") + "\n").as_bytes()).unwrap();
    }
}

fn table(family: Family, run: &BTreeSet<&str>) -> String {
    let rows = anywarp_sass::known_opcodes(family).into_iter().map(|(name, opcodes)| {
        let status = match opcodes.refusal {
            Some(reason) => format!("refused: {reason}"),
            None => (if run.contains(&name[..]) { "run in a test" } else { "translated only" }).to_owned(),
        };
        let digits = if family == Family::Maxwell { 4 } else { 3 };
        let numbers: Vec<String> =
            opcodes.numbers.iter().map(|number| format!("{number:0digits$x}")).collect();
        format!("| `{}` | {} | {status} |\n", name.trim_end_matches(" (Maxwell)"), numbers.join(" "))
    });
    "| Instruction | Opcodes | Status |\n|---|---|---|\n".to_owned() + &rows.collect::<String>()
}

pub fn page(log: &str) -> String {
    let run: BTreeSet<&str> = log.lines().collect();
    let [ampere, maxwell] = [Family::Ampere, Family::Maxwell].map(|family| table(family, &run));
    format!(
        "# SASS opcodes

<!-- Generated; docs/testing.md has the command. -->

An opcode that is not listed is refused as unknown, and so is an unknown modifier. \"Run in a test\" means that some test runs
the instruction, in at least one of its forms, and checks values.

## Turing, Ampere and Ada

An opcode is the low 12 bits of an instruction, in hex.

{ampere}
## Maxwell

An opcode is the top 16 bits of an instruction, in hex, with those of its operands and modifiers cleared.

{maxwell}"
    )
}
