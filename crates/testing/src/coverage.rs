//! Which instructions the tests run. `docs/opcodes.md` is made from this.

use std::collections::BTreeSet;
use std::io::Write;

/// Notes instructions that are about to run and have their results checked, in the file that `ANYWARP_OPCODE_LOG` names.
pub fn note_run(mnemonics: Vec<String>) {
    if let Some(path) = std::env::var_os("ANYWARP_OPCODE_LOG") {
        let mut log = std::fs::File::options().create(true).append(true).open(path).unwrap();
        log.write_all((mnemonics.join("\n") + "\n").as_bytes()).unwrap();
    }
}

pub fn page(log: &str) -> String {
    let run: BTreeSet<&str> = log.lines().collect();
    let rows = anywarp_sass::known_opcodes().into_iter().map(|(name, opcodes)| {
        let status = match opcodes.refusal {
            Some(reason) => format!("refused: {reason}"),
            None => (if run.contains(&name[..]) { "run in a test" } else { "translated only" }).to_owned(),
        };
        let numbers: Vec<String> = opcodes.numbers.iter().map(|number| format!("{number:03x}")).collect();
        format!("| `{name}` | {} | {status} |\n", numbers.join(" "))
    });
    let head = "# SASS opcodes

<!-- Generated; docs/testing.md has the command. -->

An opcode is the low 12 bits of an instruction, in hex. Any that is not listed is refused as unknown, and so is an unknown
modifier. \"Run in a test\" means that some test runs the instruction, in at least one of its forms, and checks values.

| Instruction | Opcodes | Status |
|---|---|---|
";
    head.to_owned() + &rows.collect::<String>()
}
