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
    /// The least and the greatest of `low`, once [`Lanes::measure`] has run.
    pub extremes: [u32; 2],
    /// And the step from each lane's address to the next one's, if all are active and have the same.
    pub stride: Option<u32>,
}

/// Accesses by consecutive threads, which follow each other in memory.
#[derive(Clone, Copy, PartialEq, Eq)]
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

    /// The threads whose last byte lies in `bytes`, and the address of the first of them.
    #[inline]
    pub fn ending_in(self, bytes: Range<u64>) -> (Range<u32>, u64) {
        // The size of a store is a power of two.
        let ended = |at: u64| {
            (at.clamp(self.address, self.end()) - self.address) as u32 >> self.each.trailing_zeros()
        };
        let (first, end) = (ended(bytes.start), ended(bytes.end));
        (self.thread + first..self.thread + end, self.address + u64::from(first * self.each))
    }

    pub fn end(self) -> u64 {
        self.address.saturating_add(self.bytes.into())
    }

    pub fn range(self) -> Range<u64> {
        self.address..self.end()
    }
}

impl Default for Lanes {
    fn default() -> Self {
        Lanes {
            first_thread: 0,
            together: 0,
            active: 0,
            low: [0; LANES],
            high: [0; LANES],
            extremes: [0; 2],
            stride: None,
        }
    }
}

impl Lanes {
    pub(crate) fn address(&self, lane: usize) -> u64 {
        u64::from(self.high[lane]) << 32 | u64::from(self.low[lane])
    }

    /// The active lanes' accesses of `each` bytes. Of a row of lanes with one address, the first and the last stand
    /// for all, unless they race with each other.
    #[inline]
    pub(crate) fn runs(&self, each: u32, class: Class, mut visit: impl FnMut(Run)) {
        if self.stride == Some(each) {
            return visit(Run {
                thread: self.first_thread,
                address: self.address(0),
                each,
                bytes: each * LANES as u32,
            });
        }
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

    /// An engine inlines this, to have it compiled for its own vector instructions.
    #[inline(always)]
    pub fn measure(&mut self) {
        let (mut least, mut most) = (u32::MAX, 0);
        for (half, addresses) in self.low.as_chunks::<32>().0.iter().enumerate() {
            let active = (self.active >> (32 * half)) as u32;
            for (lane, &address) in addresses.iter().enumerate() {
                let is_active = (active >> lane & 1).wrapping_neg();
                least = least.min(address | !is_active);
                most = most.max(address & is_active);
            }
        }
        self.extremes = [least, most];
        let stride = self.low[1].wrapping_sub(self.low[0]);
        let mut differences = 0;
        for (lane, (&low, &high)) in (0u32..).zip(self.low.iter().zip(&self.high)) {
            differences |= (low ^ least.wrapping_add(lane.wrapping_mul(stride))) | (high ^ self.high[0]);
        }
        self.stride = (self.active == u64::MAX && differences == 0).then_some(stride);
    }

    /// From the least address to past the greatest, where addresses have 32 bits.
    pub(crate) fn hull(&self, each: u32) -> Range<u64> {
        self.extremes[0].into()..u64::from(self.extremes[1]) + u64::from(each)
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
