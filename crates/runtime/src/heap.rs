//! The host's side of a kernel's `malloc`. `anywarp_devicelib::heap` has the kernel's.

use crate::{Buffer, Device, Result};
use anywarp_devicelib::heap::*;

/// What a heap has beyond the program's limit. AMD's library takes a slab for each of its sizes, and ROCm's heap grows past the limit.
const SPARE_BYTES: u64 = 256 << 20;
const MAX_BYTES: u64 = 3 << 30;

/// Blocks are rounded up to a power of two, so `limit` counts twice.
pub fn new_heap(device: &Device, limit: u64) -> Result<Buffer> {
    let pages = limit.saturating_mul(2).saturating_add(SPARE_BYTES).min(MAX_BYTES) >> PAGE_BITS;
    let table_end = u64::from(PAGE_TABLE) + pages * u64::from(PAGE_ENTRY_BYTES);
    let heap = device
        .alloc_labelled(table_end + u64::from(SLAB_BYTES) + (pages << PAGE_BITS), "the heap of malloc")?;
    if let Some(ledger) = device.ledger() {
        ledger.leave_unwatched(heap.address());
    }
    let first_page = (heap.address() + table_end).next_multiple_of(SLAB_BYTES.into());
    heap.write(PAGES_ADDRESS.into(), &first_page.to_le_bytes())?;
    heap.write(PAGE_COUNT.into(), &(pages as u32).to_le_bytes())?;
    Ok(heap)
}
