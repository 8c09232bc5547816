//! Writing results so that a failure leaves nothing half done.

use crate::{Error, Result};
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
