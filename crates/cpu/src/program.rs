//! The lowered form of a kernel, and the state that its steps work on.

use crate::lanes::{Chunk, Register};
use anywarp_ir::{Allocation, Dispatch, Nans, Op, Result};

pub struct Program {
    pub(crate) steps: Vec<Step>,
    /// A batch's registers as it starts: the constants, then room for the rest.
    pub(crate) file: Vec<Chunk>,
    /// Lanes in a batch.
    pub(crate) width: u32,
    /// Batches in a workgroup.
    pub(crate) batches: u32,
    /// Whether a loop may be waiting for another warp.
    pub(crate) takes_turns: bool,
    pub(crate) workgroup: [u32; 3],
    pub(crate) warp_width: u32,
    /// The guest's own shared memory.
    pub(crate) shared_bytes: u32,
    /// That, and what passes added behind it.
    pub(crate) all_shared_bytes: u32,
    pub(crate) local_bytes: u32,
    pub(crate) nans: Nans,
}

/// Computes registers from registers, and cannot fail.
pub type Kernel = fn(&mut Batch, &Step);
/// Works with more than the batch.
pub type Effect = fn(&mut Batch, &Step, &mut Surroundings) -> Result<()>;

#[derive(Clone, Copy)]
pub enum Action {
    Compute(Kernel),
    Affect(Effect),
    Jump(usize),
    /// Jumps if the first input, which is uniform, is the given truth.
    JumpIf(bool, usize),
    /// Jumps back to the start of a loop.
    Repeat(usize),
    Barrier,
    Exit,
}

/// An access has the most inputs: a guard, two halves of an address and four words.
pub const MAX_INPUTS: usize = 7;
pub const MAX_OUTPUTS: usize = 4;

/// A 64-bit value takes two registers, the low half first.
#[derive(Clone)]
pub struct Step {
    pub action: Action,
    pub inputs: [Register; MAX_INPUTS],
    pub outputs: [Register; MAX_OUTPUTS],
    /// One if the results are uniform, otherwise all the batch's.
    pub chunks: usize,
    /// The operation that the step came from, for kernels that serve several.
    pub op: Op,
    pub origin: Option<u32>,
}

pub struct Batch {
    pub arch: pulp::Arch,
    pub file: Vec<Chunk>,
    /// Each lane's local memory in turn.
    pub local: Vec<u128>,
    /// The index in the workgroup of its first lane.
    pub first_thread: u32,
    pub chunks: usize,
    pub warp_width: usize,
    pub next_step: usize,
}

pub struct Surroundings<'a> {
    pub program: &'a Program,
    pub dispatch: &'a Dispatch<'a>,
    /// In order of address. The memory stays allocated for `'a`.
    pub allocations: &'a [Allocation],
    pub group: [u32; 3],
    pub shared: Vec<u128>,
}
