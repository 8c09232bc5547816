//! Tells whether two racing stores write the same bytes.
//!
//! The checker keeps no values. When a store races with the last one, that one's bytes are still in memory, unless both belong to one
//! instruction that has yet to run.

use crate::order::Stamp;
use anywarp_ir::Space;
use std::ops::Range;

/// The store that a note is about, for all the threads that make it together.
pub trait Storing {
    /// What `thread` stores at `address`.
    fn new_byte(&self, thread: u32, address: u64) -> Option<u8>;

    fn old_byte(&self, space: Space, address: u64) -> Option<u8>;

    /// Makes these threads' stores to global memory now, if they are in bounds. The checker holds the lock of those bytes, so that another
    /// workgroup cannot find its record of a store before the store itself.
    fn store_now(&self, threads: Range<u32>, address: u64, each: u32);
}

#[derive(Clone, Copy)]
pub(crate) struct Store<'a> {
    pub values: &'a dyn Storing,
    /// When the first threads noted it, by the workgroup's clock.
    pub start: u32,
}

impl Store<'_> {
    /// Whether `now` stores what `earlier` did in these bytes.
    pub fn repeats(self, earlier: Stamp, now: Stamp, space: Space, mut bytes: Range<u64>) -> bool {
        let is_pending = earlier.group == now.group && earlier.time >= self.start;
        bytes.all(|address| {
            let old = match is_pending {
                true => self.values.new_byte(earlier.thread(), address),
                false => self.values.old_byte(space, address),
            };
            old == self.values.new_byte(now.thread(), address)
        })
    }
}
