//! Compiled programs on disk. An entry depends on no device and names no compiler, so it serves a machine without one.

use super::Compiled;
use sha2::{Digest, Sha256};
use std::io::Write;
use std::path::PathBuf;

/// With one of these, a source's meaning may depend on more than its text.
const OPEN_ENDED: [&str; 6] = ["include", "import", "embed", "__DATE__", "__TIME", "??/"];

/// A file holds the digest of the rest, the log up to a 0, and the code.
pub struct Entry(PathBuf);

impl Entry {
    /// `None` if such a compilation is not kept.
    pub fn of(source: &[u8], settings: &[&str]) -> Option<Entry> {
        let parts = || std::iter::once(source).chain(settings.iter().map(|setting| setting.as_bytes()));
        let is_kept = |byte: &&u8| !byte.is_ascii_whitespace() && **byte != b'\\';
        let joined = String::from_utf8_lossy(&parts().flatten().filter(is_kept).copied().collect::<Vec<_>>())
            .into_owned();
        if OPEN_ENDED.iter().any(|word| joined.contains(word)) {
            return None;
        }
        let digest = parts().fold(Sha256::new(), |digest, part| {
            digest.chain_update(part.len().to_le_bytes()).chain_update(part)
        });
        Some(Entry(anywarp_runtime::cache_folder()?.join(format!("opencl/{:x}", digest.finalize()))))
    }

    /// `None` for a damaged one too.
    pub fn read(&self) -> Option<Compiled> {
        let bytes = std::fs::read(&self.0).ok()?;
        let (_, rest) = bytes
            .split_at_checked(Sha256::output_size())
            .filter(|(digest, rest)| Sha256::digest(rest)[..] == **digest)?;
        let end = rest.iter().position(|&byte| byte == 0)?;
        Some(Compiled {
            log: String::from_utf8_lossy(&rest[..end]).into_owned(),
            code: rest[end + 1..].to_vec(),
        })
    }

    pub fn write(&self, compiled: &Compiled) -> std::io::Result<()> {
        let folder = self.0.parent().unwrap_or(&self.0);
        let rest = [compiled.log.replace('\0', "").as_bytes(), &[0], &compiled.code].concat();
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&[&Sha256::digest(&rest)[..], &rest].concat())?;
        Ok(file.persist(&self.0).map(drop)?)
    }
}
