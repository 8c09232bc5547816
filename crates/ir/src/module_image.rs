//! A module's code and variables, as they lie in global memory.

use std::ops::Range;

pub const MAX_MODULE_BYTES: u64 = 1 << 30;

/// Addresses count from the image's start. What no segment covers is zero.
#[derive(Debug, Default)]
pub struct ModuleImage {
    pub size: u64,
    /// In order of address.
    pub segments: Vec<(u64, Vec<u8>)>,
    pub relocations: Vec<Relocation>,
}

/// `place` holds some bytes of the device address of `target`.
#[derive(Debug)]
pub struct Relocation {
    pub place: u64,
    pub target: u64,
    pub part: Range<usize>,
}

impl ModuleImage {
    /// To the end of the segment that holds `address`.
    pub fn bytes_from(&self, address: u64) -> &[u8] {
        let segment = self.segments.iter().rfind(|(start, _)| *start <= address);
        segment
            .and_then(|(start, bytes)| bytes.get(usize::try_from(address - start).ok()?..))
            .unwrap_or_default()
    }
}
