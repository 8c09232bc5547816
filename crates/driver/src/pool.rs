//! Memory that is allocated and freed in a stream's order.
//!
//! What is freed stays in its pool. The same stream may have it again at once, and another when the first has got there.

use crate::graph::{Operation, Parameters, Work};
use crate::{Address, Allocation, Cause, Context, Handles, Kind, Result, Stream, lock};
use anywarp_runtime::{Buffer, Command, Ticket};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// A larger number of spare buffers is slow to search, and the device's own allocator is quick.
const MAX_SPARE_BUFFERS: usize = 256;

#[derive(Default)]
pub struct Pool {
    /// The most that it may have in use.
    pub max_bytes: Option<u64>,
    /// The library's switches, which are only kept.
    pub settings: Mutex<BTreeMap<u32, i32>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    usage: Usage,
    /// The oldest first.
    spare: Vec<Spare>,
}

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub used: u64,
    pub used_high: u64,
    /// What is used or spare.
    pub reserved: u64,
    pub reserved_high: u64,
    /// A wait gives spare memory back until no more than this is reserved.
    pub release_threshold: u64,
}

struct Spare {
    buffer: Arc<Buffer>,
    stream: u64,
    freed: Ticket,
}

pub struct Pools {
    pub default: Arc<Pool>,
    pub current: Mutex<Arc<Pool>>,
    /// With the default one.
    pub all: Handles<Pool>,
}

impl Usage {
    pub(crate) fn grow(&mut self, used: u64, reserved: u64) {
        self.used += used;
        self.reserved += reserved;
        self.used_high = self.used_high.max(self.used);
        self.reserved_high = self.reserved_high.max(self.reserved);
    }
}

impl State {
    /// The stream that freed a buffer still holds it, so it can go at any time.
    fn trim(&mut self, kept_bytes: u64, may_go: impl Fn(&Spare) -> bool) {
        let reserved = &mut self.usage.reserved;
        self.spare.retain(|spare| {
            let goes = *reserved > kept_bytes && may_go(spare);
            *reserved -= if goes { spare.buffer.size() } else { 0 };
            !goes
        });
    }
}

impl Pool {
    pub fn usage<T>(&self, access: impl FnOnce(&mut Usage) -> T) -> T {
        access(&mut lock(&self.state).usage)
    }

    pub fn trim(&self, kept_bytes: u64) {
        lock(&self.state).trim(kept_bytes, |spare| spare.freed.is_passed());
    }

    /// For an allocation that is freed outside any stream.
    pub(crate) fn forget(&self, allocation: &Allocation) {
        let bytes = allocation.buffer.as_ref().map_or(0, |buffer| buffer.size());
        self.usage(|usage| (usage.used, usage.reserved) = (usage.used - bytes, usage.reserved - bytes));
    }

    fn reuse(&self, size: u64, stream: &Stream) -> Option<Arc<Buffer>> {
        let mut state = lock(&self.state);
        let suits = |spare: &Spare| {
            (size..=size + size / 8).contains(&spare.buffer.size())
                && (spare.stream == stream.id || spare.freed.is_passed())
        };
        let index = state.spare.iter().rposition(suits)?;
        let buffer = state.spare.remove(index).buffer;
        state.usage.grow(buffer.size(), 0);
        Some(buffer)
    }

    fn take_back(&self, spare: Spare) {
        let mut state = lock(&self.state);
        state.usage.used -= spare.buffer.size();
        state.spare.push(spare);
        if state.spare.len() > MAX_SPARE_BUFFERS {
            let oldest = state.spare.remove(0);
            state.usage.reserved -= oldest.buffer.size();
        }
    }
}

impl Default for Pools {
    fn default() -> Self {
        let (default, all) = (Arc::<Pool>::default(), Handles::new());
        all.add(default.clone());
        Pools { current: default.clone().into(), default, all }
    }
}

impl Pools {
    pub(crate) fn release_excess(&self) {
        self.all.each(|pool| pool.trim(pool.usage(|usage| usage.release_threshold)));
    }

    pub(crate) fn release_all(&self) {
        self.all.each(|pool| lock(&pool.state).trim(0, |_| true));
    }

    pub(crate) fn spare_bytes(&self) -> u64 {
        self.all.all().iter().map(|pool| pool.usage(|usage| usage.reserved - usage.used)).sum()
    }

    pub(crate) fn reset(&self) {
        *lock(&self.default.state) = State::default();
        *lock(&self.current) = self.default.clone();
        self.all.retain(|pool| std::ptr::eq(pool, &*self.default));
    }
}

impl Context {
    /// In a capture the memory is the graph's, and its node has what `describe` makes of the address.
    pub fn allocate_in(
        &self,
        stream: &Stream,
        pool: &Arc<Pool>,
        size: u64,
        describe: impl FnOnce(Address) -> Parameters,
    ) -> Result<Address> {
        let mut address = 0;
        let as_node = || {
            let memory = self.graph_memory(size)?;
            address = memory.address;
            Ok(Operation { work: Work::Allocate(memory), parameters: Some(describe(address)) })
        };
        if stream.capture(as_node)? {
            return Ok(address);
        }
        if pool.max_bytes.is_some_and(|most| pool.usage(|usage| usage.used.saturating_add(size)) > most) {
            return Err(Cause::OutOfMemory.into());
        }
        // A check must see each allocation's own size, and that it is unwritten.
        let reused = if self.device.is_checking() || size > self.total_bytes() {
            None
        } else {
            pool.reuse(size, stream)
        };
        let buffer = reused.map_or_else(
            || self.new_buffer(size, Kind::Device).inspect(|_| pool.usage(|usage| usage.grow(size, size))),
            Ok,
        )?;
        let range = buffer.address()..buffer.address() + size;
        Ok(self.enter(Allocation {
            pool: Some(pool.clone()),
            ..Allocation::new(range, Kind::Device, Some(buffer))
        }))
    }

    pub fn free_in(&self, stream: &Stream, address: Address) -> Result {
        if stream.capture(|| Ok(Operation::new(Work::Free(self.graphs.memory_to_free(address)?))))? {
            return Ok(());
        }
        let queue = self.streams.ordered(stream)?;
        if self.allocation(address).is_some_and(|found| found.kind == Kind::Graph) {
            queue.push(Command::hold(self.graphs.free_memory(address)?));
            return Ok(());
        }
        let freed =
            self.release(address, &[Kind::Device, Kind::Pinned, Kind::Managed]).ok_or(Cause::InvalidValue)?;
        let ticket = queue.ticket();
        match (&freed.pool, freed.buffer.clone()) {
            (Some(pool), _) if self.device.is_checking() => pool.forget(&freed),
            (Some(pool), Some(buffer)) => pool.take_back(Spare { buffer, stream: stream.id, freed: ticket }),
            _ => {}
        }
        if !queue.is_idle() {
            queue.push(Command::hold(freed));
        }
        Ok(())
    }
}
