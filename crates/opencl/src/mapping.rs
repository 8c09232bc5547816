//! Mappings that are a copy in the program's memory, because the device's memory is elsewhere.
//!
//! The specification leaves a command on mapped memory undefined. It works on GPUs that share the host's memory, so
//! programs do it. Such a command therefore sees what the program has written to a copy, and the copy then gets
//! what the command wrote.

use crate::abi::*;
use crate::memory::Memory;
use crate::object::{Object, Shared};
use anywarp_runtime::region::Region;
use std::sync::{Arc, Mutex, Weak};

pub struct MappedCopy {
    own: Region,
    host: Region,
    is_writable: bool,
    /// From when its map has run until its unmap has. A command holds the lock while it runs.
    is_current: Mutex<bool>,
}

impl MappedCopy {
    pub fn new(own: Region, host: Region, is_writable: bool) -> Arc<Self> {
        Arc::new(MappedCopy { own, host, is_writable, is_current: false.into() })
    }

    /// `discards` says that the program will not read the old contents.
    pub fn map(&self, discards: bool) -> anywarp::Result<()> {
        if !discards {
            self.host.copy_from(&self.own)?;
        }
        *lock(&self.is_current) = true;
        Ok(())
    }

    pub fn unmap(&self) -> anywarp::Result<()> {
        let mut is_current = lock(&self.is_current);
        let was_current = std::mem::take(&mut *is_current);
        if was_current && self.is_writable { self.own.copy_from(&self.host) } else { Ok(()) }
    }

    /// Gives the device what the program has written, and returns the contents that both then have.
    fn push(&self) -> anywarp::Result<Vec<u8>> {
        let contents = self.host.to_vec()?;
        if self.is_writable {
            self.own.write(&contents)?;
        }
        Ok(contents)
    }

    /// Only the bytes that changed on the device are copied, since the program may meanwhile write to the others.
    fn pull(&self, before: &[u8]) -> anywarp::Result<()> {
        self.host.write_changes(before, &self.own.to_vec()?)
    }
}

/// The copies of one context that the program has not unmapped. Their memory objects own them.
#[derive(Default)]
pub struct OpenCopies(Mutex<Vec<OpenCopy>>);

type OpenCopy = (Weak<Object<Memory>>, Weak<MappedCopy>);

impl OpenCopies {
    pub fn add(&self, memory: &Shared<Memory>, copy: &Arc<MappedCopy>) {
        lock(&self.0).push((Arc::downgrade(memory), Arc::downgrade(copy)));
    }

    pub fn remove(&self, copy: &Arc<MappedCopy>) {
        lock(&self.0).retain(|(_, other)| other.strong_count() > 0 && other.as_ptr() != Arc::as_ptr(copy));
    }

    /// Those that have a byte in common with one of `regions`, through whichever object they were mapped.
    pub fn overlapping<'r>(&self, regions: impl Iterator<Item = &'r Region> + Clone) -> Touched {
        let open = lock(&self.0).clone();
        let touched = |(memory, copy): (Weak<Object<Memory>>, Weak<MappedCopy>)| {
            let copy = copy.upgrade()?;
            let overlaps = regions.clone().any(|region| region.overlaps(&copy.own));
            if overlaps { Some((memory.upgrade()?, copy)) } else { None }
        };
        Touched(open.into_iter().filter_map(touched).collect())
    }
}

/// The copies of memory that a command uses, each with the object that keeps its place in the program's memory valid.
/// They are in the order of their mapping, so all commands lock them in one order.
#[derive(Default)]
pub struct Touched(Vec<(Shared<Memory>, Arc<MappedCopy>)>);

impl Touched {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Runs a command as if the copies were the device's memory itself.
    pub fn around<R>(&self, command: impl FnOnce() -> anywarp::Result<R>) -> anywarp::Result<R> {
        let mut current = Vec::new();
        for (_, copy) in &self.0 {
            let is_current = lock(&copy.is_current);
            if *is_current {
                current.push((copy, copy.push()?, is_current));
            }
        }
        let result = command()?;
        for (copy, before, _held) in &current {
            copy.pull(before)?;
        }
        Ok(result)
    }
}
