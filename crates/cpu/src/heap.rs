//! Global memory. A buffer's device address is its address in this process.
//!
//! A launch takes the table of allocations as it is then, and holds no lock. Memory that is freed meanwhile lasts until it ends.
#![allow(unsafe_code)]

use anywarp_check::Ledger;
use anywarp_ir::{Allocation, Error, Label, Result, lock};
use std::alloc::{Layout, alloc, alloc_zeroed, dealloc};
use std::collections::BTreeMap;
use std::ptr::with_exposed_provenance_mut;
use std::sync::{Arc, Condvar, Mutex};

/// What GPUs align allocations to.
const ALIGNMENT: usize = 256;
/// Unused bytes on each side of a buffer, so that a stray access is caught and does not land in the next one.
const MARGIN: usize = 32 << 10;
/// Beyond this many allocations, a margin is only as large as its buffer.
const MAX_WIDE_MARGINS: usize = 1024;

/// Whatever keeps memory valid.
pub(crate) type Owner = Arc<dyn Send + Sync>;

#[derive(Default)]
pub struct Heap {
    table: Mutex<Table>,
    launch_ended: Condvar,
    ledger: Option<Ledger>,
}

#[derive(Default)]
struct Table {
    /// The live allocations, in order of address.
    allocations: Arc<Vec<Allocation>>,
    /// For each running launch by its number, the memory that was freed since it started.
    running: BTreeMap<u64, Vec<Owner>>,
    launches: u64,
}

/// The allocations that a launch may access.
pub(crate) struct Pinned<'a> {
    heap: &'a Heap,
    number: u64,
    pub allocations: Arc<Vec<Allocation>>,
}

/// A range in the heap.
pub(crate) struct Entry {
    heap: Arc<Heap>,
    address: u64,
    /// `None` for the program's own memory.
    owner: Option<Owner>,
}

struct Block {
    start: usize,
    layout: Layout,
}

pub struct Buffer {
    pub(crate) heap: Arc<Heap>,
    pub(crate) address: u64,
    pub(crate) size: u64,
    pub(crate) _held: Box<dyn Send + Sync>,
}

impl Heap {
    /// A heap that keeps track of unwritten and freed memory.
    pub fn checked() -> Self {
        Heap { ledger: Some(Ledger::default()), ..Heap::default() }
    }

    pub fn ledger(&self) -> Option<&Ledger> {
        self.ledger.as_ref()
    }

    pub(crate) fn pin(&self) -> Pinned<'_> {
        let mut table = lock(&self.table);
        let number = table.launches;
        table.launches += 1;
        table.running.insert(number, Vec::new());
        Pinned { heap: self, number, allocations: table.allocations.clone() }
    }

    /// Zeroed memory. Reports of faults call it `label`.
    pub fn allocate(self: &Arc<Self>, size: u64, label: Label) -> Result<Buffer> {
        self.allocate_aligned(size, ALIGNMENT, label)
    }

    /// The same at a multiple of `alignment`.
    pub fn allocate_aligned(self: &Arc<Self>, size: u64, alignment: usize, label: Label) -> Result<Buffer> {
        let too_large = || Error::limit(format!("there is no room for {size} bytes in host memory"));
        let bytes = usize::try_from(size).map_err(|_| too_large())?;
        let is_crowded = self.ledger.is_none() && lock(&self.table).allocations.len() >= MAX_WIDE_MARGINS;
        let margin = if is_crowded { bytes.clamp(ALIGNMENT, MARGIN) } else { MARGIN };
        let padded = bytes.checked_add(2 * margin + alignment);
        // Unaligned, because only then does the allocator hand out untouched zero pages.
        let layout = padded.and_then(|padded| Layout::array::<u8>(padded).ok()).ok_or_else(too_large)?;
        // Zeroing the margins of a small buffer would make them resident.
        let is_small = bytes < MARGIN;
        // SAFETY: the layout is not empty.
        let start =
            unsafe { if is_small { alloc(layout) } else { alloc_zeroed(layout) } }.expose_provenance();
        if start == 0 {
            return Err(too_large());
        }
        let address = (start + margin).next_multiple_of(alignment) as u64;
        if is_small {
            // SAFETY: these bytes lie in the block.
            unsafe { with_exposed_provenance_mut::<u8>(address as usize).write_bytes(0, bytes) };
        }
        ask_for_huge_pages(address, size);
        let entry = self.admit(address, size, label, Some(Arc::new(Block { start, layout })));
        Ok(Buffer { heap: self.clone(), address, size, _held: Box::new(entry) })
    }

    /// Lets kernels access memory of this process. Dropping the buffer waits for the launches that could.
    ///
    /// # Safety
    /// Until then it must be valid to read and write, and lie in no other buffer.
    pub unsafe fn import(self: &Arc<Self>, address: u64, size: u64, label: Label) -> Buffer {
        Buffer { heap: self.clone(), address, size, _held: Box::new(self.admit(address, size, label, None)) }
    }

    pub(crate) fn admit(
        self: &Arc<Self>,
        address: u64,
        size: u64,
        label: Label,
        owner: Option<Owner>,
    ) -> Entry {
        let mut table = lock(&self.table);
        let allocations = Arc::make_mut(&mut table.allocations);
        let index = allocations.partition_point(|other| other.address < address);
        allocations.insert(index, Allocation { address, size, label });
        Entry { heap: self.clone(), address, owner }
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
                with_exposed_provenance_mut(start as usize),
                (end - start) as usize,
                libc::MADV_HUGEPAGE,
            )
        };
    }
}

/// These wait for no launch. Like a kernel's own threads, the host gets unspecified bytes if it races with one.
impl Buffer {
    pub fn address(&self) -> u64 {
        self.address
    }

    pub fn heap(&self) -> &Arc<Heap> {
        &self.heap
    }

    fn place(&self, offset: u64, length: usize) -> *mut u8 {
        assert!(offset <= self.size && length as u64 <= self.size - offset);
        with_exposed_provenance_mut((self.address + offset) as usize)
    }

    pub fn write(&self, offset: u64, data: &[u8]) {
        // SAFETY: the place has been checked.
        unsafe { self.place(offset, data.len()).copy_from(data.as_ptr(), data.len()) }
    }

    pub fn read(&self, offset: u64, data: &mut [u8]) {
        // SAFETY: the place has been checked.
        unsafe { self.place(offset, data.len()).copy_to(data.as_mut_ptr(), data.len()) }
    }

    /// The two ranges may overlap.
    pub fn copy_from(&self, offset: u64, source: &Buffer, source_offset: u64, length: usize) {
        // SAFETY: both places have been checked.
        unsafe { self.place(offset, length).copy_from(source.place(source_offset, length), length) }
    }
}

impl Drop for Pinned<'_> {
    fn drop(&mut self) {
        let _freed_after_unlocking = lock(&self.heap.table).running.remove(&self.number);
        self.heap.launch_ended.notify_all();
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        let mut table = lock(&self.heap.table);
        let Ok(index) = table.allocations.binary_search_by_key(&self.address, |other| other.address) else {
            return;
        };
        let allocation = Arc::make_mut(&mut table.allocations).remove(index);
        if let Some(ledger) = &self.heap.ledger {
            ledger.free(allocation, Box::new(self.owner.clone()));
        }
        match &self.owner {
            Some(owner) => table.running.values_mut().for_each(|freed| freed.push(owner.clone())),
            None => {
                let started = table.launches;
                drop(
                    self.heap
                        .launch_ended
                        .wait_while(table, |table| table.running.range(..started).next().is_some()),
                );
            }
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the block came from this layout, and no launch can find it any more.
        unsafe { dealloc(with_exposed_provenance_mut(self.start), self.layout) }
    }
}
