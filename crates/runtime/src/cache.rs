//! What anywarp keeps on disk to save making it again.
//!
//! An entry is a file that is named by the digest of its key, and holds a digest of that name and the contents,
//! and then the contents. It is only ever moved into place whole, so processes need no lock. Whatever goes wrong,
//! the entry just counts as missing.

use serde::{Serialize, de::DeserializeOwned};
use sha2::{Digest as _, Sha256};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The part of a key that tells this build of anywarp from any other.
pub(crate) const BUILD: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("ANYWARP_FINGERPRINT"));

const DEFAULT_MIB: u64 = 256;
/// A kind of entry has a folder for each first digit of a name. Each is bounded alone, so a write lists few files.
const SHARDS: u64 = 16;
/// What even the smallest file takes on disk.
const BLOCK_BYTES: u64 = 4096;
/// Starts the name of a file that is being written, or whose writer died.
const UNFINISHED: &str = "unfinished-";

/// Where anywarp keeps what it can make again.
pub fn cache_folder() -> Option<PathBuf> {
    let named = std::env::var_os("ANYWARP_CACHE_DIR").filter(|name| !name.is_empty());
    named.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("anywarp")))
}

pub type Digest = [u8; 32];

fn hash(parts: &[&[u8]]) -> Sha256 {
    let add =
        |hash: Sha256, part: &&[u8]| hash.chain_update((part.len() as u64).to_le_bytes()).chain_update(part);
    parts.iter().fold(Sha256::new(), add)
}

/// Stands for these parts in a key.
pub fn digest(parts: &[&[u8]]) -> Digest {
    hash(parts).finalize().into()
}

pub struct CacheEntry {
    shard: PathBuf,
    name: String,
    shard_bytes: u64,
}

impl CacheEntry {
    /// In the folder `kind` of the cache. `None` if there is no cache.
    pub fn new(kind: &str, key: &[&[u8]]) -> Option<Self> {
        let mib =
            std::env::var("ANYWARP_CACHE_MIB").ok().and_then(|mib| mib.parse().ok()).unwrap_or(DEFAULT_MIB);
        let folder = cache_folder().filter(|_| mib > 0)?;
        Some(Self::within(&folder.join(kind), mib.saturating_mul(1 << 20), key))
    }

    fn within(folder: &Path, bytes: u64, key: &[&[u8]]) -> Self {
        let name = format!("{:x}", hash(key).finalize());
        CacheEntry { shard: folder.join(&name[..1]), name, shard_bytes: bytes / SHARDS }
    }

    /// What `entry` holds, or else what `make` gives, which it then holds.
    pub fn get_or_make<T: Serialize + DeserializeOwned, E>(
        entry: Option<Self>,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let Some(entry) = entry else { return make() };
        if let Some(kept) = entry.read().and_then(|contents| rmp_serde::from_slice(&contents).ok()) {
            return Ok(kept);
        }
        let made = make()?;
        // Without the entry, the next time is only slower.
        _ = rmp_serde::to_vec(&made).map(|contents| entry.write(&contents));
        Ok(made)
    }

    /// [`CacheEntry::get_or_make`] for plain bytes.
    pub(crate) fn bytes_or_make<E>(
        entry: Option<Self>,
        make: impl FnOnce() -> Result<Vec<u8>, E>,
    ) -> Result<Vec<u8>, E> {
        let Some(entry) = entry else { return make() };
        entry.read().map_or_else(|| make().inspect(|made| _ = entry.write(made)), Ok)
    }

    fn seal(&self, contents: &[u8]) -> [u8; 32] {
        Sha256::new().chain_update(&self.name).chain_update(contents).finalize().into()
    }

    fn read(&self) -> Option<Vec<u8>> {
        let (file, mut bytes) = (File::open(self.shard.join(&self.name)).ok()?, Vec::new());
        (&file).take(self.shard_bytes).read_to_end(&mut bytes).ok()?;
        let (_, contents) =
            bytes.split_first_chunk().filter(|(seal, contents)| self.seal(contents) == **seal)?;
        // It is now the last to be evicted. A cache that cannot be written still serves.
        _ = file.set_modified(SystemTime::now());
        Some(contents.to_vec())
    }

    fn write(&self, contents: &[u8]) -> io::Result<()> {
        let bytes = [&self.seal(contents), contents].concat();
        if on_disk(bytes.len() as u64) > self.shard_bytes {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        fs::create_dir_all(&self.shard)?;
        let create = |path: &Path| File::create_new(path);
        let mut file = tempfile::Builder::new().prefix(UNFINISHED).make_in(&self.shard, create)?;
        file.write_all(&bytes)?;
        // By the clock that reads use, which can be ahead of the file system's.
        _ = file.as_file().set_modified(SystemTime::now());
        file.persist(self.shard.join(&self.name))?;
        self.evict()
    }

    /// Removes the files that were used longest ago, until the shard is within its bound.
    fn evict(&self) -> io::Result<()> {
        let is_own = |name: &str| {
            name.starts_with(UNFINISHED)
                || name.len() == self.name.len() && name.bytes().all(|digit| digit.is_ascii_hexdigit())
        };
        let describe = |file: fs::DirEntry| {
            let facts = file.metadata().ok().filter(|_| file.file_name().to_str().is_some_and(is_own))?;
            Some((facts.modified().ok()?, on_disk(facts.len()), file.path()))
        };
        let mut files: Vec<_> = fs::read_dir(&self.shard)?.flatten().filter_map(describe).collect();
        files.sort();
        let mut total = 0;
        for (_, bytes, path) in files.into_iter().rev() {
            total += bytes;
            if total > self.shard_bytes {
                // Another process may have been faster.
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

fn on_disk(bytes: u64) -> u64 {
    bytes.max(1).next_multiple_of(BLOCK_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROOMY: u64 = 1 << 30;

    fn get(entry: CacheEntry, otherwise: &str) -> String {
        CacheEntry::get_or_make(Some(entry), || Ok::<_, ()>(otherwise.to_owned())).unwrap()
    }

    #[test]
    fn an_entry_serves_only_its_own_key() {
        let folder = tempfile::tempdir().unwrap();
        let entry = |key: &[&[u8]]| CacheEntry::within(folder.path(), ROOMY, key);
        assert_eq!(get(entry(&[b"ab", b"c"]), "first"), "first");
        assert_eq!(get(entry(&[b"ab", b"c"]), "second"), "first");
        assert_eq!(get(entry(&[b"a", b"bc"]), "third"), "third");

        let [one, other] =
            [entry(&[b"ab", b"c"]), entry(&[b"a", b"bc"])].map(|entry| entry.shard.join(entry.name));
        fs::rename(one, other).unwrap();
        assert_eq!(get(entry(&[b"a", b"bc"]), "fourth"), "fourth");
    }

    #[test]
    fn any_damage_is_a_miss_and_is_mended() {
        let folder = tempfile::tempdir().unwrap();
        let entry = || CacheEntry::within(folder.path(), ROOMY, &[b"key"]);
        get(entry(), "old");
        let path = entry().shard.join(entry().name);
        let whole = fs::read(&path).unwrap();
        for place in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[place] ^= 1;
            for damaged in [flipped, whole[..place].to_vec(), [&whole[..], &whole[place..]].concat()] {
                fs::write(&path, damaged).unwrap();
                assert_eq!([get(entry(), "new"), get(entry(), "newer")], ["new", "new"]);
            }
        }
    }

    #[test]
    fn what_was_used_longest_ago_goes_first_and_foreign_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        let entry = |number: u32| {
            CacheEntry::within(folder.path(), SHARDS * 3 * BLOCK_BYTES, &[&number.to_le_bytes()])
        };
        let shard = entry(0).shard;
        let numbers: Vec<u32> = (0..).filter(|&number| entry(number).shard == shard).take(5).collect();
        let [foreign, abandoned] = ["notes.txt", &format!("{UNFINISHED}abc")].map(|name| shard.join(name));
        fs::create_dir_all(&shard).unwrap();
        for path in [&foreign, &abandoned] {
            File::create(path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        for index in [0, 1, 2, 0, 3] {
            get(entry(numbers[index]), "small");
        }
        get(entry(numbers[4]), &"too large".repeat(2000));
        let kept: Vec<bool> = numbers.iter().map(|&number| entry(number).read().is_some()).collect();
        assert_eq!(kept, [true, false, true, true, false]);
        assert!(foreign.exists() && !abandoned.exists());
    }

    #[test]
    fn writers_that_race_and_evict_each_other_read_only_whole_entries() {
        let (folder, bound) = (tempfile::tempdir().unwrap(), SHARDS * 4 * BLOCK_BYTES);
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    for number in (0..300).map(|_| fastrand::u32(..100)) {
                        let (key, contents) = (number.to_le_bytes(), number.to_string().repeat(3000));
                        assert_eq!(
                            get(CacheEntry::within(folder.path(), bound, &[&key]), &contents),
                            contents
                        );
                    }
                });
            }
        });
        let files =
            fs::read_dir(&folder).unwrap().flat_map(|shard| fs::read_dir(shard.unwrap().path()).unwrap());
        let total: u64 = files.map(|file| file.unwrap().metadata().unwrap().len()).sum();
        assert!((1..=bound).contains(&total), "{total}");
    }
}
