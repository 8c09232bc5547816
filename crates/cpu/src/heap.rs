//! Global memory. A buffer's device address is its address in this process.
#![allow(unsafe_code)]

use anywarp_check::Ledger;
use anywarp_ir::{Allocation, Error, Result};
use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

/// What GPUs align allocations to.
const ALIGNMENT: usize = 256;
/// Unused bytes on each side of a buffer, so that a stray access is caught and does not land in the next one.
const MARGIN: usize = 32 << 10;

/// The live allocations, in order of address. Launches hold the lock to read; the host holds it
/// alone to add or free an allocation, or to touch its contents.
#[derive(Default)]
pub struct Heap {
    allocations: RwLock<Vec<Allocation>>,
    ledger: Option<Ledger>,
}

/// A range in the heap.
pub struct Entry {
    heap: Arc<Heap>,
    address: u64,
    /// The memory, if it is the heap's own.
    block: Option<Block>,
}

struct Block {
    start: usize,
    layout: Layout,
}

pub struct Buffer {
    entry: Entry,
    size: usize,
}

impl Heap {
    /// A heap that keeps track of unwritten and freed memory.
    pub fn checked() -> Self {
        Heap { ledger: Some(Ledger::default()), ..Heap::default() }
    }

    pub fn ledger(&self) -> Option<&Ledger> {
        self.ledger.as_ref()
    }

    pub(crate) fn pin(&self) -> RwLockReadGuard<'_, Vec<Allocation>> {
        self.allocations.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn exclusive(&self) -> RwLockWriteGuard<'_, Vec<Allocation>> {
        self.allocations.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Zeroed memory. Reports of faults call it `label`.
    pub fn allocate(self: &Arc<Self>, size: u64, label: &str) -> Result<Buffer> {
        let too_large = || Error::limit(format!("there is no room for {size} bytes in host memory"));
        let padded = usize::try_from(size).ok().and_then(|size| size.checked_add(2 * MARGIN + ALIGNMENT));
        // Unaligned, because only then does the allocator hand out untouched zero pages.
        let layout = padded.and_then(|padded| Layout::array::<u8>(padded).ok()).ok_or_else(too_large)?;
        // SAFETY: the layout is not empty.
        let block = unsafe { alloc_zeroed(layout) }.expose_provenance();
        if block == 0 {
            return Err(too_large());
        }
        let address = (block + MARGIN).next_multiple_of(ALIGNMENT) as u64;
        ask_for_huge_pages(address, size);
        // SAFETY: the entry owns the block.
        let mut entry = unsafe { self.admit(address, size, label) };
        entry.block = Some(Block { start: block, layout });
        Ok(Buffer { entry, size: size as usize })
    }

    /// Lets kernels access memory of this process, until the entry is dropped.
    ///
    /// # Safety
    /// For that long it must be valid to read and write, and lie in no other entry.
    pub unsafe fn admit(self: &Arc<Self>, address: u64, size: u64, label: &str) -> Entry {
        let mut allocations = self.exclusive();
        let index = allocations.partition_point(|other| other.address < address);
        allocations.insert(index, Allocation { address, size, label: label.to_owned() });
        Entry { heap: self.clone(), address, block: None }
    }
}

/// Kernels stride through large buffers, where with small pages each row of a tile would miss the TLB.
fn ask_for_huge_pages(address: u64, size: u64) {
    const HUGE_PAGE: u64 = 2 << 20;
    let (start, end) = (address.next_multiple_of(HUGE_PAGE), (address + size) / HUGE_PAGE * HUGE_PAGE);
    if start < end {
        #[cfg(target_os = "linux")]
        // SAFETY: this is only advice, and about memory of our own.
        unsafe {
            libc::madvise(
                std::ptr::with_exposed_provenance_mut(start as usize),
                (end - start) as usize,
                libc::MADV_HUGEPAGE,
            )
        };
    }
}

impl Buffer {
    pub fn address(&self) -> u64 {
        self.entry.address
    }

    pub fn heap(&self) -> &Arc<Heap> {
        &self.entry.heap
    }

    /// Waits for running launches, and lends the contents to `access`.
    pub fn with_contents<R>(&self, access: impl FnOnce(&mut [u8]) -> R) -> R {
        let _alone = self.heap().exclusive();
        // SAFETY: the bytes are initialised and inside the block, and the lock keeps everyone else out.
        access(unsafe {
            std::slice::from_raw_parts_mut(
                std::ptr::with_exposed_provenance_mut(self.address() as usize),
                self.size,
            )
        })
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        let mut allocations = self.heap.exclusive();
        if let Ok(index) = allocations.binary_search_by_key(&self.address, |allocation| allocation.address) {
            let allocation = allocations.remove(index);
            if let Some(ledger) = &self.heap.ledger {
                ledger.free(allocation, Box::new(self.block.take()));
            }
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the block came from this layout, and no launch can find it any more.
        unsafe { dealloc(std::ptr::with_exposed_provenance_mut(self.start), self.layout) }
    }
}
