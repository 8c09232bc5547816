//! Reading files of a bounded size, and writing results so that a failure leaves nothing half done.

use crate::{Error, ErrorKind, Result};
use anywarp_ir::lock;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

/// The largest module, and the largest text file.
pub const MAX_MODULE_FILE_BYTES: u64 = 1 << 30;
pub const MAX_TEXT_FILE_BYTES: u64 = 64 << 20;

/// Enough to tell a file's format, and to hold the longest header of a `.npy` file of version 1.
const START_BYTES: u64 = 65 << 10;

/// Reads no more than it takes to see that a file, or an endless device, has over `most` bytes.
pub fn read_file(path: &Path, most: u64) -> Result<Vec<u8>> {
    let file = File::open(path).map_err(Error::io("read", path))?;
    read_rest(file, path, Vec::new(), most)
}

/// Like [`read_file`], with a limit that depends on how the file starts. `most` may also refuse that start.
pub fn read_file_by_start(path: &Path, most: impl FnOnce(&[u8]) -> Result<u64>) -> Result<Vec<u8>> {
    let failed = Error::io("read", path);
    let file = File::open(path).map_err(&failed)?;
    let mut start = Vec::new();
    (&file).take(START_BYTES).read_to_end(&mut start).map_err(&failed)?;
    let most = most(&start).map_err(|error| error.within(path.display()))?;
    read_rest(file, path, start, most)
}

/// `bytes` are those that have been read.
fn read_rest(file: File, path: &Path, mut bytes: Vec<u8>, most: u64) -> Result<Vec<u8>> {
    let failed = Error::io("read", path);
    let size = file.metadata().ok().filter(|about| about.is_file()).map_or(0, |about| about.len());
    if size <= most {
        let known = bytes.len() as u64;
        bytes.try_reserve_exact(size.saturating_sub(known) as usize).map_err(|error| failed(error.into()))?;
        file.take(most.saturating_add(1).saturating_sub(known)).read_to_end(&mut bytes).map_err(&failed)?;
        if bytes.len() as u64 <= most {
            return Ok(bytes);
        }
    }
    Err(Error::new(ErrorKind::Limit, format!("the file has more than {most} bytes")).within(path.display()))
}

/// The temporary files of all writes under way. Files are made, moved in and removed only under this lock.
fn unfinished() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    static FILES: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    lock(&FILES)
}

/// Temporary files, each with its place. Those that are left are removed when it is dropped.
#[derive(Default)]
struct Staged(Vec<(PathBuf, PathBuf)>);

impl Staged {
    fn add(&mut self, place: PathBuf, contents: &[u8]) -> std::io::Result<()> {
        let folder = place.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        let (mut unfinished, permissions) = (unfinished(), place.metadata().map(|old| old.permissions()));
        let (mut file, path) =
            tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?.keep()?;
        unfinished.insert(path.clone());
        self.0.push((path, place));
        drop(unfinished);
        // Not every file system has permissions.
        _ = permissions.and_then(|permissions| file.set_permissions(permissions));
        file.write_all(contents)
    }

    fn move_in(mut self) -> Result<()> {
        let mut unfinished = unfinished();
        while let Some((path, place)) = self.0.first() {
            std::fs::rename(path, place).map_err(Error::io("write", place))?;
            unfinished.remove(path);
            self.0.remove(0);
        }
        Ok(())
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        let mut unfinished = unfinished();
        self.0
            .iter()
            .filter(|(path, _)| unfinished.remove(path))
            .for_each(|(path, _)| _ = std::fs::remove_file(path));
    }
}

/// Writes every file beside its place first, and only then moves them in.
pub fn write_files<'a>(files: impl IntoIterator<Item = (PathBuf, &'a [u8])>) -> Result<()> {
    let mut staged = Staged::default();
    for (path, contents) in files {
        // A link stays, and the file that it leads to is replaced.
        let place =
            if path.is_symlink() { path.canonicalize().unwrap_or(path.clone()) } else { path.clone() };
        match place.symlink_metadata() {
            // A device or a pipe must not be replaced, and writing to a folder fails before anything has moved.
            Ok(existing) if !existing.is_file() || is_stream(&path) => std::fs::write(&path, contents),
            _ => staged.add(place, contents),
        }
        .map_err(Error::io("write", &path))?;
    }
    staged.move_in()
}

/// Whether a path such as `/dev/stdout` names an open file, whose holder would not see a replacement.
fn is_stream(path: &Path) -> bool {
    path.is_symlink() && (path.starts_with("/dev") || path.starts_with("/proc"))
}

/// Removes the files of writes under way, and calls `end` while no other can start or finish.
pub fn abandon_writes(end: impl FnOnce()) {
    let unfinished = unfinished();
    unfinished.iter().for_each(|path| _ = std::fs::remove_file(path));
    end();
}

/// Adds a line to a file that the parent process reads. One write keeps it whole beside those of other processes.
pub(crate) fn append_json(path: &Path, value: &impl serde::Serialize) {
    let Ok(line) = serde_json::to_string(value) else { return };
    _ = std::fs::OpenOptions::new()
        .append(true)
        .open(path)
        .and_then(|mut file| file.write_all((line + "\n").as_bytes()));
}
