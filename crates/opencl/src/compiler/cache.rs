//! Compiled programs on disk. An entry depends on no device and names no compiler, so it serves a machine without one.

use anywarp_runtime::CacheEntry;

/// With one of these, a source's meaning may depend on more than its text.
const OPEN_ENDED: [&str; 6] = ["include", "import", "embed", "__DATE__", "__TIME", "??/"];

/// `None` if such a compilation is not kept.
pub fn entry(source: &[u8], settings: &[&str]) -> Option<CacheEntry> {
    let parts: Vec<&[u8]> =
        std::iter::once(source).chain(settings.iter().map(|setting| setting.as_bytes())).collect();
    let mut joined = parts.concat();
    joined.retain(|&byte| !byte.is_ascii_whitespace() && byte != b'\\');
    let joined = String::from_utf8_lossy(&joined);
    CacheEntry::new("opencl", &parts).filter(|_| !OPEN_ENDED.iter().any(|word| joined.contains(word)))
}
