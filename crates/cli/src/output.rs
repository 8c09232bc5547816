//! What the commands print and write.

use anywarp::{Error, Result};
use std::io::Write;
use std::path::Path;

pub use anywarp_runtime::write_files;

pub fn spirv_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// A reader that has gone away, such as `head`, is no failure.
pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut out = std::io::stdout().lock();
    match out.write_all(text.as_ref()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::io("write", Path::new("standard output"))(error))
        }
        _ => Ok(()),
    }
}

pub fn print_json(value: serde_json::Value) -> Result<()> {
    print(format!("{value:#}\n"))
}

pub fn note(text: impl std::fmt::Display) {
    say(format_args!("note: {text}"));
}

/// Unlike `eprintln!`, this does not panic if standard error is on a full disk.
pub fn say(text: impl std::fmt::Display) {
    _ = writeln!(std::io::stderr(), "anywarp: {text}");
}

pub fn write_json(path: &Path, value: &serde_json::Value) -> Result<()> {
    write_files([(path.to_owned(), format!("{value:#}\n").as_bytes())])
}
