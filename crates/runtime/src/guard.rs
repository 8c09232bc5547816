//! Guarded launches on a Vulkan device: the host's side of [`anywarp_lower::guard_table`].

use crate::gpu_kernel::GpuKernel;
use anywarp_check::{Finding, Party, Quarantine};
use anywarp_ir::lock;
use anywarp_lower::guard_table::*;

use anywarp_ir::{Allocation, Dispatch, Fault, Function, Label, Result, Space};
use anywarp_lower::Exactness;
use anywarp_lower::guard_accesses;
use anywarp_spirv::Profile;
use anywarp_vulkan::{Buffer, Gpu};
use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::{Arc, Mutex};

/// Follows each allocation, so that no two touch one page.
const PADDING: u64 = 1 << PAGE_BITS;
const MAX_FREED_ALLOCATIONS: usize = 4096;
const MAX_FREED_BYTES: u64 = 256 << 20;

/// The allocations of one device.
pub struct Guard {
    table: Buffer,
    state: Mutex<State>,
    freed: Quarantine,
    /// Held from a launch until its report is read.
    turn: Mutex<()>,
}

#[derive(Default)]
struct State {
    /// By the index in the directory.
    leaves: BTreeMap<u64, Buffer>,
    allocations: BTreeMap<u64, Allocation>,
}

/// Keeps an allocation in the table.
pub struct Registration {
    guard: Arc<Guard>,
    allocation: Allocation,
    pub buffer: Arc<Buffer>,
}

fn write(buffer: &Buffer, offset: u64, data: &[u8]) -> Result<()> {
    buffer.write(std::slice::from_ref(&(offset..offset + data.len() as u64)), data)
}

impl Guard {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Guard> {
        Ok(Guard {
            table: Buffer::new(gpu, TABLE_BYTES.into())?,
            state: Mutex::default(),
            freed: Quarantine::new(MAX_FREED_ALLOCATIONS, MAX_FREED_BYTES),
            turn: Mutex::default(),
        })
    }

    pub fn address(&self) -> u64 {
        self.table.address()
    }

    /// Gets memory from `make`, and lets kernels access its first `size` bytes.
    pub fn allocate(
        self: &Arc<Self>,
        size: u64,
        label: Label,
        make: impl Fn(u64) -> Result<Buffer>,
    ) -> Result<Registration> {
        let padded = size.saturating_add(PADDING);
        let buffer = match make(padded) {
            Err(_) if self.freed.release() => make(padded),
            outcome => outcome,
        }?;
        let allocation = Allocation { address: buffer.address(), size, label };
        let registration = Registration { guard: self.clone(), allocation, buffer: Arc::new(buffer) };
        self.enter(&registration.allocation, true)?;
        Ok(registration)
    }

    /// Sets the entry of each page that the allocation touches.
    fn enter(&self, allocation: &Allocation, is_live: bool) -> Result<()> {
        let &Allocation { address, size, .. } = allocation;
        let mut state = lock(&self.state);
        if is_live {
            state.allocations.insert(address, allocation.clone());
        } else {
            state.allocations.remove(&address);
        }
        let entry = [address, if is_live { size } else { 0 }].map(u64::to_le_bytes);
        let mut pages = address >> PAGE_BITS..(address + size).div_ceil(1 << PAGE_BITS);
        while !pages.is_empty() {
            let first = pages.start % (1 << INDEX_BITS);
            let count = (pages.end - pages.start).min((1 << INDEX_BITS) - first);
            let leaf = self.leaf(&mut state, (pages.start >> INDEX_BITS) % (1 << INDEX_BITS))?;
            write(leaf, first * u64::from(LEAF_ENTRY_BYTES), &entry.as_flattened().repeat(count as usize))?;
            pages.start += count;
        }
        Ok(())
    }

    fn leaf<'a>(&self, state: &'a mut State, index: u64) -> Result<&'a Buffer> {
        Ok(match state.leaves.entry(index) {
            Entry::Occupied(leaf) => leaf.into_mut(),
            Entry::Vacant(place) => {
                let leaf = Buffer::new(&self.table.gpu, LEAF_BYTES.into())?;
                let distance = leaf.address().wrapping_sub(self.address());
                let offset = u64::from(DIRECTORY) + index * u64::from(DIRECTORY_ENTRY_BYTES);
                write(&self.table, offset, &distance.to_le_bytes())?;
                place.insert(leaf)
            }
        })
    }

    /// Calls `launch`, and gives the report that it leaves.
    fn watch(&self, launch: impl FnOnce() -> Result<()>) -> Result<[u8; REPORT_BYTES as usize]> {
        let _turn = lock(&self.turn);
        launch()?;
        let mut report = [0; REPORT_BYTES as usize];
        self.table.read(std::slice::from_ref(&(REPORT.into()..TABLE_BYTES.into())), &mut report)?;
        if report.iter().any(|&byte| byte != 0) {
            write(&self.table, REPORT.into(), &[0; REPORT_BYTES as usize])?;
        }
        Ok(report)
    }

    fn use_after_free(&self, fault: &Fault) -> Option<Finding> {
        if fault.space != Space::Global {
            return None;
        }
        let deed = if fault.is_write { "writes" } else { "reads" };
        let party = Party {
            group: fault.group,
            thread: fault.thread,
            deed,
            origins: fault.origin.into_iter().collect(),
        };
        Some(Finding::use_after_free(&self.freed.freed_at(fault.address)?, fault.address, party))
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // This only fails on a device that runs nothing more.
        _ = self.guard.enter(&self.allocation, false);
        self.guard.freed.hold(self.allocation.clone(), Box::new(self.buffer.clone()));
    }
}

pub struct GuardedKernel {
    guard: Arc<Guard>,
    kernel: GpuKernel,
    sites: Vec<GuardedSite>,
    workgroup: [u32; 3],
    shared_bytes: u32,
    local_bytes: u32,
}

impl GuardedKernel {
    /// Also gives the addresses that it must be supplied with.
    pub fn new(
        guard: &Arc<Guard>,
        mut function: Function,
        workgroup: [u32; 3],
        profile: &Profile,
        exactness: Exactness,
    ) -> Result<(Self, Vec<anywarp_ir::HiddenValue>)> {
        let sites = guard_accesses(&mut function)?;
        let wanted = anywarp_opt::wanted_addresses(&function);
        let Function { shared_bytes, local_bytes, .. } = function;
        let kernel =
            GpuKernel::new(&guard.table.gpu, anywarp_spirv::translate(function, profile, exactness)?)?;
        Ok((
            GuardedKernel { guard: guard.clone(), kernel, sites, workgroup, shared_bytes, local_bytes },
            wanted,
        ))
    }

    /// Fails as the CPU engine does if an access was bad.
    pub fn run(&self, dispatch: &Dispatch) -> (Result<()>, Vec<Finding>) {
        let report = self.guard.watch(|| self.kernel.run(dispatch));
        let fault = match report.map(|report| read_report(&report, &self.sites, self.workgroup)) {
            Ok(Some(fault)) => fault,
            outcome => return (outcome.map(drop), Vec::new()),
        };
        let capacity = if fault.space == Space::Shared { self.shared_bytes } else { self.local_bytes };
        let state = lock(&self.guard.state);
        (
            Err(fault.report(capacity, state.allocations.values())),
            Vec::from_iter(self.guard.use_after_free(&fault)),
        )
    }
}
