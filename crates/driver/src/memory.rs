//! Linear memory of every kind, in one table that is searched by address.

use crate::advice::Hints;
use crate::{Address, Cause, Context, Pool, Result, host, require};
use anywarp_runtime::{Buffer, DeviceKind};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Device,
    Pinned,
    Managed,
    /// The program's own memory.
    Registered,
    /// The same, where a GPU finds it at another address.
    RegisteredOnDevice,
    /// A module's variables.
    Module,
    ManagedVariable,
    /// An array's texels, which a capture must find.
    Array,
    /// From a graph's node.
    Graph,
    /// Reserved addresses, with memory in some places.
    Reserved,
}

pub struct Allocation {
    pub range: Range<Address>,
    pub kind: Kind,
    pub flags: u32,
    /// No other allocation of the process has it.
    pub id: u64,
    /// `None` for registered memory that the device cannot reach.
    pub buffer: Option<Arc<Buffer>>,
    /// Where the host finds its first byte.
    pub host: Option<Address>,
    pub pool: Option<Arc<Pool>>,
    /// Whether the program has asked that a synchronous copy or fill of it never stays queued.
    pub syncs_transfers: AtomicBool,
    pub(crate) hints: Mutex<Hints>,
}

impl Allocation {
    pub(crate) fn new(range: Range<Address>, kind: Kind, buffer: Option<Arc<Buffer>>) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(1);
        let is_on_host =
            matches!(kind, Kind::Pinned | Kind::Managed | Kind::Registered | Kind::ManagedVariable);
        let host = is_on_host.then_some(range.start);
        Allocation {
            range,
            kind,
            flags: 0,
            id: COUNT.fetch_add(1, Relaxed),
            buffer,
            host,
            pool: None,
            syncs_transfers: false.into(),
            hints: Mutex::default(),
        }
    }

    pub(crate) fn of(buffer: Arc<Buffer>, kind: Kind) -> Self {
        Allocation::new(buffer.address()..buffer.address() + buffer.size(), kind, Some(buffer))
    }

    pub fn size(&self) -> u64 {
        self.range.end - self.range.start
    }

    pub fn is_device_only(&self) -> bool {
        self.host.is_none()
    }

    pub fn is_managed(&self) -> bool {
        matches!(self.kind, Kind::Managed | Kind::ManagedVariable)
    }

    /// Where kernels find the byte at `address`.
    pub fn on_device(&self, address: Address) -> Result<Address> {
        let reason = "this device cannot reach the program's registered memory; pinned memory works on all";
        Ok(self.buffer.as_ref().ok_or_else(|| Cause::NotSupported.because(reason))?.address()
            + (address - self.range.start))
    }

    /// Where the host finds it.
    pub fn on_host(&self, address: Address) -> Option<Address> {
        Some(self.host? + (address - self.range.start))
    }
}

impl Context {
    pub(crate) fn new_buffer(&self, size: u64, kind: Kind) -> Result<Arc<Buffer>> {
        if size > self.total_bytes().max(host::physical_bytes()) {
            return Err(Cause::OutOfMemory.into());
        }
        let allocate = || match kind {
            Kind::Device | Kind::Graph => self.device.alloc_unwritten(size),
            _ => self.device.alloc_shared_with_host(size),
        };
        let made = allocate().or_else(|_| {
            self.pools.release_all();
            allocate()
        });
        Ok(made.map_err(|error| Cause::OutOfMemory.because(error))?.into())
    }

    /// No bytes are at address 0.
    pub fn allocate(&self, size: u64, kind: Kind, flags: u32) -> Result<Address> {
        self.streams.forbid_unless_relaxed()?;
        if size == 0 {
            return Ok(0);
        }
        Ok(self.enter(Allocation { flags, ..Allocation::of(self.new_buffer(size, kind)?, kind) }))
    }

    pub fn adopt(&self, buffer: Arc<Buffer>, kind: Kind) -> Address {
        self.enter(Allocation::of(buffer, kind))
    }

    pub(crate) fn enter(&self, allocation: Allocation) -> Address {
        self.allocations.add_as(allocation.range.start, allocation)
    }

    /// Takes the allocation that starts at `address` from the program.
    pub fn release(&self, address: Address, kinds: &[Kind]) -> Option<Arc<Allocation>> {
        self.allocations.get(address).filter(|found| kinds.contains(&found.kind))?;
        self.allocations.remove(address)
    }

    /// Frees memory of any kind that the program can allocate, once all queued work has run.
    pub fn free(&self, address: Address) -> Result {
        self.streams.forbid_unless_relaxed()?;
        let found = self.allocations.get(address).ok_or(Cause::InvalidValue)?;
        self.streams.wait_for_all();
        if found.kind == Kind::Graph {
            return self.graphs.free_memory(address).map(drop);
        }
        self.release(address, &[Kind::Device, Kind::Pinned, Kind::Managed]).ok_or(Cause::InvalidValue)?;
        if let Some(pool) = &found.pool {
            pool.forget(&found);
        }
        Ok(())
    }

    pub fn register(&self, address: Address, size: u64, flags: u32) -> Result {
        self.streams.forbid_unless_relaxed()?;
        let memory = host::memory(address, size)?;
        require(size > 0 && [address, address + size - 1].iter().all(|&end| host::try_read(end, &mut [0])))?;
        if self.allocations.at_or_before(address + size - 1).is_some_and(|other| other.range.end > address) {
            return Err(Cause::AlreadyRegistered.into());
        }
        // Without an import, it can still be copied as any other memory of the program's.
        let buffer = self.device.import(memory).ok().map(Arc::new);
        if buffer.as_ref().is_none_or(|buffer| buffer.address() != address) {
            self.has_foreign_memory.store(true, Relaxed);
        }
        if let Some(buffer) = buffer.clone().filter(|buffer| buffer.address() != address) {
            self.enter(Allocation {
                flags,
                host: Some(address),
                ..Allocation::of(buffer, Kind::RegisteredOnDevice)
            });
        }
        self.enter(Allocation {
            flags,
            ..Allocation::new(address..address + size, Kind::Registered, buffer)
        });
        Ok(())
    }

    /// Says whether the memory was registered.
    pub fn unregister(&self, address: Address) -> Result<bool> {
        self.streams.forbid_unless_relaxed()?;
        self.streams.wait_for_all();
        let Some(found) = self.release(address, &[Kind::Registered]) else { return Ok(false) };
        if let Some(buffer) = &found.buffer {
            self.release(buffer.address(), &[Kind::RegisteredOnDevice]);
        }
        Ok(true)
    }

    pub fn allocation(&self, address: Address) -> Option<Arc<Allocation>> {
        self.allocations.at_or_before(address).filter(|found| found.range.contains(&address))
    }

    /// For an address that the program says is the host's. A GPU has addresses of its own, and one may be the same.
    pub fn host_allocation(&self, address: Address) -> Option<Arc<Allocation>> {
        let may_collide = |found: &Allocation| {
            found.host != Some(found.range.start) && self.device.info().kind == DeviceKind::Gpu
        };
        self.allocation(address).filter(|found| !(may_collide(found) && host::try_read(address, &mut [0])))
    }

    /// Writes the device's memory outside any stream.
    pub fn write_now(&self, address: Address, data: &[u8]) -> Result {
        let found = self.allocation(address).ok_or(Cause::InvalidValue)?;
        Ok(found.buffer.as_ref().ok_or(Cause::InvalidValue)?.write(address - found.range.start, data)?)
    }

    pub fn total_bytes(&self) -> u64 {
        anywarp_runtime::gpu(&self.device).map_or_else(host::physical_bytes, |gpu| gpu.memory_bytes())
    }

    pub fn used_bytes(&self) -> u64 {
        let counts = |one: &&Arc<Allocation>| one.is_device_only() && one.kind != Kind::Reserved;
        let allocated: u64 = self.allocations.all().iter().filter(counts).map(|one| one.size()).sum();
        allocated + self.pools.spare_bytes() + self.virtual_memory.used_bytes()
    }
}
