//! The table of what a kernel's notes stand for.

use crate::class::Class;
use crate::flow::Flow;
use crate::reach::Reach;
use anywarp_ir::*;
use rustc_hash::FxHashMap;
use std::sync::OnceLock;

/// A stamp has a thread and a site in one word.
pub const THREAD_BITS: u32 = MAX_THREADS.ilog2();

pub const MAX_SITES: usize = 1 << (32 - THREAD_BITS);

#[derive(Clone, Copy)]
pub(crate) struct Touch {
    pub op: Op,
    pub space: Space,
    pub class: Class,
    pub bytes: u32,
    /// Whether what it finds there matters.
    pub reads: bool,
    pub writes: bool,
    /// Whether the guest's instruction also stores what it loads.
    pub is_copy: bool,
    /// Whether it is known to race with nothing.
    pub is_quiet: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Event {
    Touch(Touch),
    /// Before and after a barrier.
    Arrive,
    Leave,
    Fence(Scope),
    /// After an atomic read, from which a thread may learn of another's fence.
    Acquire,
    /// The lanes are together, and nothing else.
    Meet,
    /// So many bytes of shared or local memory got a value that comes from unwritten memory.
    Spoil(Space, u32),
    /// Such a value takes effect, in the way that these words say.
    Use(&'static str),
    DroppedWrite,
}

pub struct Site {
    pub(crate) event: Event,
    /// As in a [`Party`](crate::Party).
    pub(crate) origins: Vec<u32>,
    /// Of an access.
    pub(crate) address: Option<Value>,
    pub(crate) reach: Reach,
    /// What it stores or uses.
    pub(crate) data: Values,
    /// The sites that load what `data` is computed from. Few are ever asked for.
    pub(crate) sources: OnceLock<Vec<u32>>,
}

/// A kernel as the checker sees it.
pub struct Sites {
    pub(crate) all: Vec<Site>,
    pub(crate) flow: Flow,
    /// The site that gives each loaded value.
    pub(crate) loads: FxHashMap<Value, u32>,
    pub(crate) arrays: Vec<Array>,
    /// The guest's own, without padding.
    pub(crate) workgroup: [u32; 3],
    pub(crate) warp_width: u32,
    /// Whether the accesses of lanes that run together take effect in program order.
    pub(crate) orders_warps: bool,
    /// Whether the guest tells an atomic store from a plain one.
    pub(crate) marks_atomic_stores: bool,
    pub(crate) has_barriers: bool,
    pub(crate) has_fences: bool,
    pub(crate) shared_bytes: u32,
    pub(crate) local_bytes: u32,
}

impl std::ops::Index<u32> for Sites {
    type Output = Site;

    fn index(&self, site: u32) -> &Site {
        &self.all[site as usize]
    }
}

impl Sites {
    pub(crate) fn threads(&self) -> u32 {
        self.workgroup.iter().product()
    }

    pub(crate) fn touch(&self, site: u32) -> Option<Touch> {
        if let Event::Touch(touch) = self[site].event { Some(touch) } else { None }
    }

    /// The nearest come first.
    pub(crate) fn sources(&self, site: u32) -> &[u32] {
        let find = || {
            self.flow.loaded(&self[site].data).filter_map(|value| self.loads.get(&value)).copied().collect()
        };
        self[site].sources.get_or_init(find)
    }

    /// Whether a store's value comes from a load of its own address, as in `*count += 1`.
    pub(crate) fn is_update(&self, store: u32) -> bool {
        self.sources(store).iter().any(|&load| self[load].address == self[store].address)
    }

    /// The guest instruction of an access, and each inlined call that led to it.
    pub fn origins(&self, site: u32) -> &[u32] {
        &self[site].origins
    }

    /// Whether the kernel may order its accesses with another's, by fences or by atomic reads.
    pub fn may_synchronise(&self) -> bool {
        self.all.iter().any(|site| matches!(site.event, Event::Acquire | Event::Fence(Scope::Device)))
    }
}
