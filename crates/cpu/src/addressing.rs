//! How an access's index becomes an address.

use anywarp_ir::*;

/// How an index, the only part that varies, becomes a lane's address: `base + widen(position) * scale`. The
/// *position* is `(index << shift) + bias`, and wraps at 32 bits.
#[derive(Clone, Copy)]
pub struct Addressing {
    pub space: Space,
    /// Below 32.
    pub shift: u8,
    pub widening: Widening,
    /// The bits that must be zero in an address.
    pub misaligned: u8,
    /// Never 0.
    pub scale: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Widening {
    Zeros,
    Sign,
    /// The index has a high half, which is that of the position too.
    HighHalf,
}

impl Addressing {
    /// For steps that access nothing.
    pub const NONE: Addressing =
        Addressing { space: Space::Global, shift: 0, widening: Widening::Zeros, misaligned: 0, scale: 1 };

    /// The bytes from one index to the next.
    #[inline(always)]
    pub fn stride(self) -> u64 {
        u64::from(self.scale) << self.shift
    }

    /// How the index grows from lane to lane where accesses of `bytes` follow each other, if they can.
    #[inline(always)]
    pub fn run_step(self, bytes: u32) -> Option<u32> {
        let stride = self.stride();
        let can_run = stride.is_power_of_two() && stride <= bytes.into();
        can_run.then(|| bytes >> stride.trailing_zeros())
    }
}
