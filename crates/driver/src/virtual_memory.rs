//! Addresses and memory that the program manages apart, and maps together.

use crate::graph::Parameters;
use crate::{Address, Cause, Context, Handles, Kind, Result, lock, require};
use anywarp_runtime::{ErrorKind, PAGE_BYTES, Pages, Reservation};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

/// Memory that has no address of its own.
pub struct Physical {
    pages: Pages,
    size: u64,
    /// What the library was told when it was made.
    pub parameters: Parameters,
    /// How many the program has. Its mappings keep it alive without any.
    pub references: AtomicU64,
    all_bytes: Arc<AtomicU64>,
}

struct Mapping {
    end: Address,
    physical: Arc<Physical>,
    /// The library's own flags. Kernels can read and write whatever is mapped.
    access: u32,
}

#[derive(Default)]
pub struct VirtualMemory {
    pub physical: Handles<Physical>,
    /// These two are by their first address.
    reservations: Handles<Reservation>,
    mappings: Mutex<BTreeMap<Address, Mapping>>,
    used_bytes: Arc<AtomicU64>,
}

impl Drop for Physical {
    fn drop(&mut self) {
        self.all_bytes.fetch_sub(self.size, SeqCst);
    }
}

/// The starts of the mappings that make up `range` exactly, or that cover it.
fn cover(
    mappings: &BTreeMap<Address, Mapping>,
    range: &Range<Address>,
    is_exact: bool,
) -> Option<Vec<Address>> {
    let (&first, _) = mappings.range(..=range.start).next_back()?;
    let (mut starts, mut end) = (Vec::new(), first);
    while end < range.end {
        starts.push(end);
        end = mappings.get(&end)?.end;
    }
    (!is_exact || (first..end) == *range).then_some(starts).filter(|starts| !starts.is_empty())
}

fn whole_pages(address: Address, size: u64) -> Result<Range<Address>> {
    require(address != 0 && size > 0 && size.is_multiple_of(PAGE_BYTES))?;
    Ok(address..address.checked_add(size).ok_or(Cause::InvalidValue)?)
}

fn out_of_memory(error: anywarp_runtime::Error) -> crate::Error {
    if error.kind() == ErrorKind::Limit { Cause::OutOfMemory.because(error) } else { error.into() }
}

impl VirtualMemory {
    pub(crate) fn is_mapped(&self, range: Range<Address>) -> bool {
        cover(&lock(&self.mappings), &range, false).is_some()
    }

    /// The longest run of mappings that holds `address`.
    pub(crate) fn mapped_around(&self, address: Address) -> Option<Range<Address>> {
        let mappings = lock(&self.mappings);
        let ranges: Vec<_> = mappings.iter().map(|(&start, mapping)| start..mapping.end).collect();
        let runs = ranges.chunk_by(|one, next| one.end == next.start);
        runs.map(|run| run[0].start..run[run.len() - 1].end)
            .find(|run| (run.start..=run.end).contains(&address))
    }

    pub(crate) fn used_bytes(&self) -> u64 {
        self.used_bytes.load(SeqCst)
    }

    fn reservation(&self, range: &Range<Address>) -> Result<(Arc<Reservation>, Range<u64>)> {
        let reservation = self.reservations.at_or_before(range.start).ok_or(Cause::InvalidValue)?;
        let start = reservation.buffer.address();
        let offsets = range.start - start..range.end - start;
        require(offsets.start.is_multiple_of(PAGE_BYTES) && offsets.end <= reservation.buffer.size())?;
        Ok((reservation, offsets))
    }

    pub fn map(&self, address: Address, size: u64, physical: Arc<Physical>) -> Result {
        let range = whole_pages(address, size)?;
        let ((reservation, offsets), mut mappings) = (self.reservation(&range)?, lock(&self.mappings));
        let is_taken = mappings.range(..range.end).next_back().is_some_and(|(_, other)| other.end > address);
        require(size <= physical.size && !is_taken)?;
        reservation.bind(offsets, Some(&physical.pages))?;
        mappings.insert(address, Mapping { end: range.end, physical, access: 0 });
        Ok(())
    }

    pub fn set_access(&self, address: Address, size: u64, access: u32) -> Result {
        let mut mappings = lock(&self.mappings);
        for start in cover(&mappings, &whole_pages(address, size)?, false).ok_or(Cause::InvalidValue)? {
            mappings.entry(start).and_modify(|mapping| mapping.access = access);
        }
        Ok(())
    }

    /// The memory that is mapped at `address`, and its flags of access.
    pub fn mapped_at(&self, address: Address) -> Result<(Arc<Physical>, u32)> {
        let mappings = lock(&self.mappings);
        let found = mappings.range(..=address).next_back().filter(|(_, mapping)| address < mapping.end);
        Ok(found.map(|(_, mapping)| (mapping.physical.clone(), mapping.access)).ok_or(Cause::InvalidValue)?)
    }

    pub(crate) fn reset(&self) {
        self.reservations.clear();
        lock(&self.mappings).clear();
        self.physical.clear();
    }
}

impl Context {
    pub fn reserve(&self, size: u64, alignment: u64) -> Result<Address> {
        require(
            size > 0 && size.is_multiple_of(PAGE_BYTES) && (alignment == 0 || alignment.is_power_of_two()),
        )?;
        let reservation = Reservation::new(&self.device, size, alignment).map_err(out_of_memory)?;
        let address = self.adopt(reservation.buffer.clone(), Kind::Reserved);
        Ok(self.virtual_memory.reservations.add_as(address, reservation))
    }

    /// Anything that is still mapped there goes too.
    pub fn unreserve(&self, address: Address, size: u64) -> Result {
        let memory = &self.virtual_memory;
        require(memory.reservations.get(address).is_some_and(|found| found.buffer.size() == size))?;
        self.streams.wait_for_all();
        self.release(address, &[Kind::Reserved]);
        memory.reservations.remove(address);
        lock(&memory.mappings).retain(|start, _| !(address..address + size).contains(start));
        Ok(())
    }

    pub fn new_physical(&self, size: u64, parameters: Parameters) -> Result<Physical> {
        require(size > 0 && size.is_multiple_of(PAGE_BYTES))?;
        if size > self.total_bytes() {
            return Err(Cause::OutOfMemory.into());
        }
        let pages = Pages::new(&self.device, size).map_err(out_of_memory)?;
        let all_bytes = self.virtual_memory.used_bytes.clone();
        all_bytes.fetch_add(size, SeqCst);
        Ok(Physical { pages, size, parameters, references: 1.into(), all_bytes })
    }

    /// Waits for queued work first.
    pub fn unmap(&self, address: Address, size: u64) -> Result {
        let (memory, range) = (&self.virtual_memory, whole_pages(address, size)?);
        self.streams.wait_for_all();
        let ((reservation, offsets), mut mappings) = (memory.reservation(&range)?, lock(&memory.mappings));
        let starts = cover(&mappings, &range, true).ok_or(Cause::InvalidValue)?;
        reservation.bind(offsets, None)?;
        starts.iter().for_each(|start| _ = mappings.remove(start));
        Ok(())
    }
}
