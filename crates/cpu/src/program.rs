//! The lowered form of a kernel, and the state that its steps work on.

use crate::addressing::Addressing;
use crate::file::{File, Register, Rows, Storage};
use crate::tier::Promotion;
use crate::watch::Watching;
use anywarp_ir::{Allocation, Denormals, Dispatch, Error, Nans, Op};
use smallvec::SmallVec;

pub struct Program {
    /// First come the steps that a batch runs only for its first workgroup.
    pub(crate) steps: Vec<Step>,
    /// The step at which it starts each later one.
    pub(crate) start: usize,
    /// A batch's registers before its first step. The steps use no others.
    pub(crate) storage: Storage,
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
    pub(crate) forgives_shared_loads: bool,
    pub(crate) local_bytes: u32,
    pub(crate) nans: Nans,
    /// The most shared memory that a launch may lack.
    pub(crate) optional_shared_bytes: u32,
    pub(crate) promotion: Promotion,
}

/// The error is boxed so that success comes back in a register.
pub type Outcome<T = ()> = Result<T, Box<Error>>;

/// While a program is being lowered, `K` is a kernel that is not yet bound to an instruction set.
///
/// With so few variants, telling them apart takes no indirect branch.
#[derive(Clone, Copy)]
pub enum Action<K = Routine> {
    Run(K),
    /// Jumps if the first input holds in any lane (`true`), or if it holds in none (`false`).
    JumpIf(bool, usize),
    /// Ends the batch's turn.
    Stop(State),
}

impl<K> Action<K> {
    /// For a step with no inputs, which reads zeros.
    pub const fn jump(target: usize) -> Self {
        Action::JumpIf(false, target)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Running,
    AtBarrier,
    Exited,
}

/// Lets those at a barrier go on once none is running. Says whether all have exited.
pub fn release_barrier<'a>(states: impl Iterator<Item = &'a mut State>) -> bool {
    let living: SmallVec<[&mut State; 32]> = states.filter(|state| **state != State::Exited).collect();
    let is_done = living.is_empty();
    if living.iter().all(|state| **state == State::AtBarrier) {
        living.into_iter().for_each(|state| *state = State::Running);
    }
    is_done
}

/// An access has the most inputs: a guard, five parts of an address, its survey and four words.
pub const MAX_INPUTS: usize = 11;
pub const MAX_OUTPUTS: usize = 4;

/// A 64-bit value takes two registers, the low half first.
///
/// What most steps read comes first, so that it shares a line of the cache.
#[repr(C, align(64))]
pub struct Step {
    pub action: Action,
    pub rows: Rows,
    /// What the processor must be doing with denormals, if that matters.
    pub denormals: Option<Denormals>,
    pub outputs: [Register; MAX_OUTPUTS],
    pub inputs: [Register; MAX_INPUTS],
    pub addressing: Addressing,
    /// The operation that the step came from, for kernels that serve several.
    pub op: Op,
    pub origin: Option<u32>,
}

/// What the batches of a workgroup share.
pub struct Surroundings<'a> {
    pub program: &'a Program,
    pub dispatch: &'a Dispatch<'a>,
    /// In order of address. The memory stays allocated for `'a`.
    pub allocations: &'a [Allocation],
    pub group: [u32; 3],
    pub watch: Option<Watching<'a>>,
}

/// What a step can reach besides its batch's registers.
pub struct Context<'a, 'b> {
    pub surroundings: &'b mut Surroundings<'a>,
    pub shared: &'b mut [u128],
    /// Each lane's local memory in turn.
    pub local: &'b mut [u128],
    /// The index in the workgroup of the batch's first lane.
    pub first_thread: u32,
}

impl Surroundings<'_> {
    /// What the guest has in this launch.
    pub fn shared_bytes(&self) -> u32 {
        self.program.shared_bytes - self.dispatch.absent_shared_bytes
    }

    /// Leaves out the part that this launch lacks, which nothing can reach.
    pub fn clear_shared(&self, shared: &mut [u128]) {
        let present_end = (self.shared_bytes() as usize).div_ceil(size_of::<u128>());
        let added_start = self.program.shared_bytes as usize / size_of::<u128>();
        clear(&mut shared[..present_end]);
        clear(&mut shared[added_start..]);
    }
}

/// With AVX-512, glibc's `memset` of no bytes is a masked store. At an empty vector's unmapped address, that takes as long as a
/// small workgroup.
pub(crate) fn clear(memory: &mut [u128]) {
    if !memory.is_empty() {
        memory.fill(0);
    }
}

/// A primitive, compiled for instructions that this processor has.
#[derive(Clone, Copy)]
pub struct Routine(unsafe fn(File, &Step, &mut Context) -> Outcome);

#[allow(unsafe_code)]
impl Routine {
    /// # Safety
    ///
    /// This processor has the instructions that `code` needs.
    pub unsafe fn new(code: unsafe fn(File, &Step, &mut Context) -> Outcome) -> Self {
        Routine(code)
    }

    #[inline(always)]
    pub fn call(self, file: File, step: &Step, context: &mut Context) -> Outcome {
        // SAFETY: see `new`.
        unsafe { self.0(file, step, context) }
    }
}
