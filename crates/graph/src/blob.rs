//! The bytes of a constant.

use bytes::Bytes;
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const MOST_SMALL_BYTES: usize = 4096;

/// Small ones are equal if their bytes are. A large one, such as a layer's weights, only equals its own clones, so that a plan
/// never has to read it.
#[derive(Clone)]
pub struct Blob {
    bytes: Bytes,
    serial: u64,
}

impl Blob {
    pub fn new(bytes: impl Into<Bytes>) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Blob { bytes: bytes.into(), serial: COUNT.fetch_add(1, Relaxed) }
    }

    pub fn is_small(&self) -> bool {
        self.bytes.len() <= MOST_SMALL_BYTES
    }

    fn identity(&self) -> Result<&[u8], u64> {
        if self.is_small() { Ok(&self.bytes) } else { Err(self.serial) }
    }
}

impl std::ops::Deref for Blob {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

impl PartialEq for Blob {
    fn eq(&self, other: &Blob) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Blob {}

impl Hash for Blob {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

/// Equal blobs, and only those, have the same text.
impl std::fmt::Debug for Blob {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.identity().fmt(f)
    }
}
