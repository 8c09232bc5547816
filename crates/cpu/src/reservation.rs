//! Reserved addresses, which memory is mapped into piece by piece.
//!
//! What is not mapped is private memory that takes no room until it is touched. Kernels cannot reach it, and a copy that comes
//! late does no harm.
#![cfg(target_os = "linux")]
#![allow(unsafe_code)]

use crate::heap::{Buffer, Entry, Heap};
use anywarp_ir::{Error, Result, lock};
use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd};
use std::ptr::with_exposed_provenance_mut;
use std::sync::{Arc, Mutex};

const UNBACKED: i32 = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;

/// Memory that has no address. It can be mapped at several.
pub struct Pages(File);

struct Addresses(Range<u64>);

pub struct Reservation {
    heap: Arc<Heap>,
    addresses: Arc<Addresses>,
    start: u64,
    /// By their offset.
    mapped: Mutex<BTreeMap<u64, Entry>>,
}

fn no_room(size: u64) -> Error {
    Error::limit(format!("cannot map {size} bytes of host memory: {}", std::io::Error::last_os_error()))
}

/// # Safety
/// With `MAP_FIXED`, the range must be the caller's to replace.
unsafe fn map(address: u64, size: u64, flags: i32, file: i32) -> Result<u64> {
    let (place, access) = (with_exposed_provenance_mut(address as usize), libc::PROT_READ | libc::PROT_WRITE);
    // SAFETY: as the caller promises.
    let start = unsafe { libc::mmap(place, size as usize, access, flags, file, 0) };
    if start == libc::MAP_FAILED { Err(no_room(size)) } else { Ok(start.expose_provenance() as u64) }
}

impl Pages {
    pub fn new(size: u64) -> Result<Self> {
        // SAFETY: the name ends in a zero, and a new descriptor has no other owner.
        let file = unsafe {
            match libc::memfd_create(c"anywarp".as_ptr(), libc::MFD_CLOEXEC) {
                -1 => return Err(no_room(size)),
                descriptor => File::from_raw_fd(descriptor),
            }
        };
        file.set_len(size).map_err(|_| no_room(size))?;
        Ok(Pages(file))
    }
}

impl Reservation {
    /// The buffer covers all of it.
    pub fn new(heap: &Arc<Heap>, size: u64, alignment: u64) -> Result<(Self, Buffer)> {
        let padded = size.saturating_add(alignment);
        // SAFETY: this replaces nothing.
        let first = unsafe { map(0, padded, UNBACKED, -1) }?;
        let (addresses, start) =
            (Arc::new(Addresses(first..first + padded)), first.next_multiple_of(alignment));
        let buffer = Buffer { heap: heap.clone(), address: start, size, _held: Box::new(addresses.clone()) };
        Ok((Reservation { heap: heap.clone(), addresses, start, mapped: Mutex::default() }, buffer))
    }

    /// Puts the start of `pages` behind a range of whole pages, or takes away what is there.
    pub fn bind(&self, range: Range<u64>, pages: Option<&Pages>) -> Result<()> {
        let (address, size) = (self.start + range.start, range.end - range.start);
        assert!(address + size <= self.addresses.0.end);
        assert!(pages.is_none_or(|pages| pages.0.metadata().is_ok_and(|file| size <= file.len())));
        let mut mapped = lock(&self.mapped);
        mapped.retain(|offset, _| !range.contains(offset));
        let (flags, file) = pages.map_or((UNBACKED, -1), |pages| (libc::MAP_SHARED, pages.0.as_raw_fd()));
        // SAFETY: the range is this reservation's, and stays valid to read and write.
        unsafe { map(address, size, flags | libc::MAP_FIXED, file) }?;
        if pages.is_some() {
            mapped.insert(
                range.start,
                self.heap.admit(address, size, "mapped memory".into(), Some(self.addresses.clone())),
            );
        }
        Ok(())
    }
}

impl Drop for Addresses {
    fn drop(&mut self) {
        // SAFETY: the range was mapped for this, and nothing can find it any more.
        unsafe {
            libc::munmap(
                with_exposed_provenance_mut(self.0.start as usize),
                (self.0.end - self.0.start) as usize,
            )
        };
    }
}
