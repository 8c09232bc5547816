//! Where the unwritten data that a workgroup holds was first read.

use crate::order::Stamp;
use crate::sites::Sites;
use anywarp_ir::Space;
use rustc_hash::FxHashMap;

/// A search for the source of a value looks at so many of its loads.
const MAX_SOURCES: usize = 256;

/// A read of memory that nothing had written.
#[derive(Clone, Copy)]
pub(crate) struct Source {
    pub read: Stamp,
    pub address: u64,
}

/// A word of shared memory, or of one thread's local memory.
type Word = (Space, u32, u64);

fn word(space: Space, thread: u32, address: u64) -> Word {
    (space, if space == Space::Local { thread } else { 0 }, address / 4)
}

#[derive(Default)]
pub(crate) struct Sources {
    /// By the site and the thread of a load that gave such data, and by the site alone.
    by_thread: FxHashMap<(u32, u32), Source>,
    by_site: FxHashMap<u32, Source>,
    /// The words that it was stored to.
    spoiled: FxHashMap<Word, Source>,
}

impl Sources {
    /// Says whether the data is new, and was not left there by an earlier store.
    pub fn read(&mut self, read: Stamp, space: Space, address: u64) -> bool {
        let earlier = self.spoiled.get(&word(space, read.thread(), address)).copied();
        let source = earlier.unwrap_or(Source { read, address });
        self.by_thread.insert((read.site(), read.thread()), source);
        self.by_site.insert(read.site(), source);
        earlier.is_none()
    }

    pub fn spoil(&mut self, sites: &Sites, store: Stamp, space: Space, address: u64) {
        if let Some(source) = self.behind(sites, store) {
            self.spoiled.insert(word(space, store.thread(), address), source);
        }
    }

    /// The source of the data that `user` has. It is another thread's if the data came by a shuffle.
    pub fn behind(&self, sites: &Sites, user: Stamp) -> Option<Source> {
        let mut loads = sites.sources(user.site()).iter().take(MAX_SOURCES);
        let own = loads.clone().find_map(|&load| self.by_thread.get(&(load, user.thread())));
        own.or_else(|| loads.find_map(|load| self.by_site.get(load))).copied()
    }
}
