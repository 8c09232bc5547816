//! The memory that a guarded kernel looks its addresses up in, and reports to. `anywarp_lower::guard_accesses` is the kernel's
//! side.
//!
//! It is a page table of two levels. Bits 32 to 47 of an address choose an entry of the directory, which is the
//! distance from the table to a leaf. Bits 16 to 31 choose an entry there: the start and the size of the one allocation
//! that touches that page. The table begins with an empty leaf, so a table of zeros has no allocations.

use anywarp_ir::{Fault, Space, position};

pub const PAGE_BITS: u32 = 16;
pub const INDEX_BITS: u32 = 16;
pub const LEAF_ENTRY_BYTES: u32 = 16;
pub const LEAF_BYTES: u32 = LEAF_ENTRY_BYTES << INDEX_BITS;
pub const DIRECTORY_ENTRY_BYTES: u32 = 8;

/// The offsets of the table's parts.
pub const DIRECTORY: u32 = LEAF_BYTES;
pub const REPORT: u32 = DIRECTORY + (DIRECTORY_ENTRY_BYTES << INDEX_BITS);
/// Its words are 1 plus the site or else 0, the thread's index, the address's two halves, and the workgroup.
pub const REPORT_BYTES: u32 = 7 * 4;
pub const TABLE_BYTES: u32 = REPORT + REPORT_BYTES;

/// An instruction whose accesses are tested.
#[derive(Clone, Copy, Debug)]
pub struct GuardedSite {
    pub space: Space,
    pub bytes: u32,
    pub is_write: bool,
    pub may_be_unaligned: bool,
    pub origin: Option<u32>,
}

/// The fault that a report tells of, if any.
pub fn read_report(
    report: &[u8; REPORT_BYTES as usize],
    sites: &[GuardedSite],
    workgroup: [u32; 3],
) -> Option<Fault> {
    let words = report.as_chunks().0;
    let [site, index, low, high, x, y, z] = std::array::from_fn(|index| u32::from_le_bytes(words[index]));
    let site = sites.get(site.checked_sub(1)? as usize)?;
    Some(Fault {
        space: site.space,
        address: u64::from(high) << 32 | u64::from(low),
        bytes: site.bytes,
        is_write: site.is_write,
        is_misaligned: !site.may_be_unaligned && !low.is_multiple_of(site.bytes),
        thread: position(index.into(), workgroup),
        group: [x, y, z],
        origin: site.origin,
    })
}
