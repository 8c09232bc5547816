//! Writing results so that a failure leaves nothing half done.

use anywarp::{Error, Result};
use std::io::Write;
use std::path::{Path, PathBuf};

/// Writes every file beside its place first, and only then moves them in.
pub fn write_files<'a>(files: impl IntoIterator<Item = (PathBuf, &'a [u8])>) -> Result<()> {
    let mut staged = Vec::new();
    for (path, contents) in files {
        let failed = Error::io("write", &path);
        match std::fs::symlink_metadata(&path) {
            // A link, a device or a pipe must not be replaced, and writing to a folder fails before anything has moved.
            Ok(existing) if !existing.is_file() => std::fs::write(&path, contents).map_err(failed)?,
            _ => {
                let folder =
                    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
                let create = |path: &Path| std::fs::File::create_new(path);
                let mut file = tempfile::Builder::new().make_in(folder, create).map_err(&failed)?;
                file.write_all(contents).map_err(&failed)?;
                staged.push((file.into_temp_path(), path.clone()));
            }
        }
    }
    staged.into_iter().try_for_each(|(file, path)| {
        file.persist(&path).map_err(|error| Error::io("write", &path)(error.error))
    })
}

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
    eprintln!("anywarp: note: {text}");
}
