//! An access of one vector of lanes, as the emitter and the slow path both know it.
//!
//! A lane's address is `base + offset + displacements[lane] + widen(position + bias + index[lane]) * scale`, where
//! the inner sum wraps at 32 bits. An access tries three paths in turn:
//!
//! 1. Lanes at known distances from each other are checked together, by scalar code.
//! 2. Any others are checked as a vector, and then gathered or scattered.
//! 3. The slow path checks lane by lane, as the interpreter does, and reports faults.
//!
//! The first two compare with a *window*: the memory that the slow path last found for this site.

use super::machine::Area;
use crate::file::{Words, each_lane};
use anywarp_ir::Signedness;
use std::ops::Range;

// The operands. One that a site lacks is the immediate 0.
pub const BASE: usize = 0;
pub const POSITION: usize = 1;
pub const INDEX: usize = 2;
pub const INDEX_HIGH: usize = 3;
/// The base and the position of the first lane, for the first path.
pub const RUN_BASE: usize = 4;
pub const RUN_POSITION: usize = 5;
/// How far each lane's index is from the first lane's. The first path is taken if that is [`Site::steps`], or 0.
pub const DISTANCES: usize = 6;
pub const DATA: Range<usize> = 7..11;
/// From here on come the masks of the site's parts. Without any, all lanes are active.
pub const MASKS: usize = DATA.end;

/// A site with an index has this many more results, which are vectors to work in.
pub const TEMPORARIES: usize = 2;

/// Data is in the order that takes the fewest shuffles. Of an access that has `n` vectors, the first has the
/// first `4 / n` lanes of each four, the second has the next ones, and so on. A store of less than a word has each
/// four lanes side by side.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Load,
    /// For lanes that load from one address. It gives the offset in [`Area::Workspace`] of the bytes.
    Locate,
    /// The same for the lowest address of a [`Cover`].
    Cover,
    Store,
    /// Its data and its results are vectors of words.
    Atomic,
    /// Only checks.
    Probe,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Index {
    /// It is [`Site::steps`].
    Steps,
    Word,
    /// It has a high half, and is not widened.
    Wide,
}

/// Several loads with one check. Where that fails, the slow path checks each and copies what it reads, and the loads then read that copy.
pub struct Cover {
    /// From the lowest address, for each of [`Site::pieces`].
    pub distances: Vec<u32>,
    /// Its offset among the workspace's copies.
    pub copy: u32,
}

pub struct Site {
    pub purpose: Purpose,
    pub area: Area,
    pub bytes: u32,
    pub offset: i32,
    pub bias: u32,
    pub index: Index,
    /// The indices for which the first path is made. The least is 0, and all are small.
    pub steps: Option<Words>,
    /// All small, and 0 unless the index is the steps.
    pub displacements: Words,
    pub widening: Signedness,
    pub scale: u32,
    /// The bits that must be zero in an address, and are not known to be.
    pub misaligned: u8,
    /// `None` if all lanes, active or not, are sure to be in bounds and aligned. In global memory a cover has then
    /// checked them, and the position is the place that it gave.
    pub window: Option<u32>,
    pub cover: Option<Cover>,
    /// The steps of the guest's accesses. Several loads of neighbouring words may share a site.
    pub pieces: Range<u32>,
    /// Counted from the gang's.
    pub first_lane: u32,
    /// Whether each lane must make a single access.
    pub is_indivisible: bool,
}

impl Site {
    pub fn last_step(&self) -> u32 {
        self.steps.into_iter().flatten().max().unwrap_or(0)
    }

    /// The bytes from the first path's lowest address to the end of its highest access.
    pub fn span(&self) -> u32 {
        let furthest = self.cover.iter().flat_map(|cover| &cover.distances).max().unwrap_or(&0);
        self.offsets(self.steps.unwrap_or_default()).into_iter().fold(0, u32::max) + furthest + self.bytes
    }

    /// How far each lane's access is from the first path's lowest address.
    pub fn offsets(&self, steps: Words) -> Words {
        each_lane(|lane| steps[lane] * self.scale + self.displacements[lane])
    }
}
