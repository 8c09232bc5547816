//! What an engine tells of a note.

use crate::class::Class;
use std::ops::Range;

/// A multiple of every warp's width.
pub const LANES: usize = 64;

#[derive(Clone)]
pub struct Lanes {
    /// A multiple of [`LANES`], or of the warp's width if fewer lanes are given.
    pub first_thread: u32,
    /// The lanes that run the note together.
    pub together: u64,
    /// Those of them that it applies to.
    pub active: u64,
    /// The halves of each lane's address.
    pub low: [u32; LANES],
    pub high: [u32; LANES],
}

/// Accesses by consecutive threads, which follow each other in memory.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub thread: u32,
    pub address: u64,
    /// The bytes of each, and of all.
    pub each: u32,
    pub bytes: u32,
}

impl Run {
    /// The thread that accesses the byte at `address`.
    pub fn thread_at(self, address: u64) -> u32 {
        self.thread + (address - self.address) as u32 / self.each
    }

    pub fn end(self) -> u64 {
        self.address.saturating_add(self.bytes.into())
    }

    pub fn range(self) -> Range<u64> {
        self.address..self.end()
    }
}

impl Lanes {
    fn address(&self, lane: usize) -> u64 {
        u64::from(self.high[lane]) << 32 | u64::from(self.low[lane])
    }

    /// The active lanes' accesses of `each` bytes. Of a row of lanes with one address, the first and the last stand
    /// for all, unless they race with each other.
    #[inline]
    pub(crate) fn runs(&self, each: u32, class: Class, mut visit: impl FnMut(Run)) {
        let is_row_alike = matches!(class, Class::Read | Class::Atomic);
        let mut left = self.active;
        while left != 0 {
            let first = left.trailing_zeros() as usize;
            let (address, most) = (self.address(first), (left >> first).trailing_ones() as usize);
            let length = |step: u32| {
                let follows = |&count: &usize| {
                    self.address(first + count) == address.wrapping_add(count as u64 * u64::from(step))
                };
                1 + (1..most).take_while(follows).count()
            };
            let run = Run { thread: self.first_thread + first as u32, address, each, bytes: each };
            let mut count = length(each);
            visit(Run { bytes: each * count as u32, ..run });
            if count == 1 && is_row_alike {
                count = length(0);
                if count > 1 {
                    visit(Run { thread: run.thread + count as u32 - 1, ..run });
                }
            }
            left &= !(u64::MAX >> (LANES - count) << first);
        }
    }

    /// From the least address to past the greatest, where addresses have 32 bits.
    pub(crate) fn hull(&self, each: u32) -> Range<u64> {
        let widen = |(least, most): (u32, u32), address: u32| (least.min(address), most.max(address));
        let (least, most) = if self.active == u64::MAX {
            self.low.into_iter().fold((u32::MAX, 0), widen)
        } else {
            ones(self.active).map(|lane| self.low[lane as usize]).fold((u32::MAX, 0), widen)
        };
        least.into()..u64::from(most) + u64::from(each)
    }

    /// The number of each warp that has lanes in `mask`, with those lanes.
    pub(crate) fn warps(&self, mask: u64, width: u32) -> impl Iterator<Item = (usize, u64)> {
        let (first, shift) = (self.first_thread, width.trailing_zeros());
        let warp =
            move |start: u32| (((first + start) >> shift) as usize, mask >> start & u64::MAX >> (64 - width));
        (0..LANES as u32 >> shift).map(move |index| warp(index << shift)).filter(|&(_, lanes)| lanes != 0)
    }
}

pub(crate) fn ones(mut bits: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let number = (bits != 0).then(|| bits.trailing_zeros());
        bits &= bits.wrapping_sub(1);
        number
    })
}
