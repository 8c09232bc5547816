//! Writes the files of a recording. Equal ones are hard links to each other, so each capture is still a whole folder.

use crate::{Digest, Result, digest, write_files};
use std::collections::HashMap;
use std::path::PathBuf;

/// A smaller file takes one block of the disk either way.
const LEAST_LINKED_BYTES: usize = 4096;

/// A file with each content.
#[derive(Default)]
pub struct Store(HashMap<Digest, PathBuf>);

impl Store {
    pub fn write(&mut self, path: PathBuf, contents: &[u8]) -> Result<()> {
        if std::fs::remove_file(&path).is_ok() {
            self.0.retain(|_, other| *other != path);
        }
        if contents.len() >= LEAST_LINKED_BYTES {
            let digest = digest(&[contents]);
            // A file system may have no links, or only so many for one file.
            if self.0.get(&digest).is_some_and(|first| std::fs::hard_link(first, &path).is_ok()) {
                return Ok(());
            }
            self.0.insert(digest, path.clone());
        }
        write_files([(path, contents)])
    }
}
