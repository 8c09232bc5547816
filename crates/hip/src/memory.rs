//! Linear memory of every kind, found by address.

use crate::abi::{Address, Result, Status, require};
use crate::context::Context;
use anywarp::{Buffer, DeviceKind};
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Device,
    Pinned,
    Managed,
    /// The program's own memory.
    Registered,
    /// A module's variables.
    Module,
    ManagedVariable,
    /// An array's texels, which a capture must find.
    Array,
}

pub struct Allocation {
    pub range: Range<Address>,
    pub kind: Kind,
    pub flags: u32,
    /// Registered memory has none.
    pub buffer: Option<Arc<Buffer>>,
    /// Lets the CPU engine reach registered memory.
    entry: Option<anywarp_cpu::Entry>,
}

impl Allocation {
    pub fn size(&self) -> u64 {
        self.range.end - self.range.start
    }

    pub fn is_device_only(&self) -> bool {
        matches!(self.kind, Kind::Device | Kind::Module | Kind::Array)
    }

    pub fn is_managed(&self) -> bool {
        matches!(self.kind, Kind::Managed | Kind::ManagedVariable)
    }

    pub fn check_reachable(&self) -> Result {
        let reason = "only the device `cpu` can reach memory of hipHostRegister; hipHostMalloc works on all";
        if self.buffer.is_some() || self.entry.is_some() {
            Ok(())
        } else {
            Err(Status::NotSupported.because(reason))
        }
    }
}

impl Context {
    pub fn allocate(&self, size: u64, kind: Kind, flags: u32) -> Result<Address> {
        if size == 0 {
            return Ok(0);
        }
        if size > self.total_bytes().max(crate::host::physical_bytes()) {
            return Err(Status::OutOfMemory.into());
        }
        let buffer = if kind == Kind::Device {
            self.device.alloc_unwritten(size)
        } else {
            self.device.alloc_shared_with_host(size)
        };
        Ok(self.adopt(buffer.map_err(|error| Status::OutOfMemory.because(error))?.into(), kind, flags))
    }

    pub fn adopt(&self, buffer: Arc<Buffer>, kind: Kind, flags: u32) -> Address {
        let range = buffer.address()..buffer.address() + buffer.size();
        self.allocations
            .add_as(range.start, Allocation { range, kind, flags, buffer: Some(buffer), entry: None })
    }

    pub fn register(&self, address: Address, size: u64, flags: u32) -> Result {
        crate::host::Memory::new(address, size)?;
        require(
            size > 0 && [address, address + size - 1].iter().all(|&end| crate::host::try_read(end, &mut [0])),
        )?;
        if self.allocations.at_or_before(address + size - 1).is_some_and(|other| other.range.end > address) {
            return Err(Status::HostMemoryAlreadyRegistered.into());
        }
        // SAFETY: it overlaps no allocation, and the program keeps it until it has unregistered it.
        let entry = anywarp_runtime::cpu_heap(&self.device)
            .map(|heap| unsafe { heap.admit(address, size, "registered memory") });
        let range = address..address + size;
        self.allocations
            .add_as(address, Allocation { range, kind: Kind::Registered, flags, buffer: None, entry });
        Ok(())
    }

    pub fn allocation(&self, address: Address) -> Option<Arc<Allocation>> {
        self.allocations.at_or_before(address).filter(|found| found.range.contains(&address))
    }

    /// For an address that the program says is the host's. A GPU has addresses of its own, and one may be the same.
    pub fn host_allocation(&self, address: Address) -> Option<Arc<Allocation>> {
        let may_collide =
            |found: &Allocation| found.is_device_only() && self.device.info().kind == DeviceKind::Gpu;
        self.allocation(address)
            .filter(|found| !(may_collide(found) && crate::host::try_read(address, &mut [0])))
    }

    /// Takes the allocation that starts at `address` from the program.
    pub fn release(&self, address: Address, kinds: &[Kind]) -> Option<Arc<Allocation>> {
        self.allocations.get(address).filter(|found| kinds.contains(&found.kind))?;
        self.allocations.remove(address)
    }

    pub fn total_bytes(&self) -> u64 {
        anywarp_runtime::gpu_memory_bytes(&self.device).unwrap_or_else(crate::host::physical_bytes)
    }

    pub fn used_bytes(&self) -> u64 {
        self.allocations.all().iter().filter(|one| one.is_device_only()).map(|one| one.size()).sum()
    }
}
