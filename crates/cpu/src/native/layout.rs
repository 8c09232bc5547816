//! The memory that native code works in. Each workgroup that a thread keeps going has a *workspace*:
//!
//! | Part | Holds |
//! |---|---|
//! | Header | The fields below, and the buffers for slow paths |
//! | Arguments | Words of the constant banks |
//! | Slots | Spilled values that all gangs share |
//! | Windows | The memory that each site last accessed |
//! | Copies | What the slow path last read for each cluster of loads |
//! | Shared | The workgroup's shared memory |
//! | Frames | For each gang: where it resumes, its spilled values and its local memory |
//!
//! Without barriers, a gang runs to its end before the next starts, and they use one frame in turn.

use super::allocate::Slots;
use super::machine::Machine;
use super::plan::Plan;

pub const LINE: u32 = 64;
/// The most that one site moves.
const BUFFER_BYTES: u32 = 4 * LINE;

// The header.
/// The address of the frame that runs next.
pub const NEXT_FRAME: u32 = 0;
/// Counts down the trips around loops that are left of a turn.
pub const TRIPS: u32 = 8;
/// The gangs that have yet to exit.
pub const LIVING: u32 = 16;
/// The first argument of the slow path, and its address.
pub const CALL: u32 = 24;
pub const SLOW_PATH: u32 = 32;
pub const GROUP_ID: u32 = 40;
// What a site hands to the slow path.
pub const BASE: u32 = LINE;
pub const POSITION: u32 = LINE + 8;
pub const ACTIVE: u32 = LINE + 16;
pub const LAST_FRAME: u32 = LINE + 24;
/// The control word of floats, while the slow path runs.
pub const FLOAT_CONTROL: u32 = LINE + 32;
pub const INDEX: u32 = 2 * LINE;
pub const INDEX_HIGH: u32 = 3 * LINE;
/// The checked offsets of a gather's or a scatter's lanes.
pub const OFFSETS: u32 = 4 * LINE;
pub const SPARE: u32 = 5 * LINE;
/// Each lane's bytes in turn, or else one vector of words in each line.
pub const BUFFER: u32 = 6 * LINE;
pub const ARGUMENTS: u32 = BUFFER + BUFFER_BYTES;

// A frame.
pub const RESUME: u32 = 0;
pub const FIRST_THREAD: u32 = 8;
/// Where a gang whose turn ended in a loop goes on, once it has its registers back.
pub const CONTINUE: u32 = 16;
pub const FRAME_SLOTS: u32 = LINE;
/// Room for 16 general, 32 vector and 8 mask registers.
const SAVED_BYTES: u32 = 35 * LINE;

/// Guest addresses from `start` on that have been found to be in bounds. Zeros make an empty one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Window {
    pub start: u64,
    /// The offset of `start` from the workspace, for memory that lies outside it.
    pub host: u64,
    /// How many offsets from `start` leave room for the site's span, and for one lane's bytes.
    pub room_for_span: u64,
    pub room_for_lane: u64,
}

/// Offsets, of which the last two are in a frame.
#[derive(Clone, Copy)]
pub struct Layout {
    pub slots: u32,
    pub windows: u32,
    pub copies: u32,
    pub shared: u32,
    /// Inactive lanes may store here, and a run with some may reach past the end of shared memory.
    pub after_shared: u32,
    pub frames: u32,
    pub frame_count: u32,
    pub frame_bytes: u32,
    pub saved: u32,
    pub local: u32,
}

impl Layout {
    pub fn new(machine: &Machine, slots: &Slots, plan: &Plan) -> Self {
        let after = |start: u32, bytes: u32| (start + bytes).next_multiple_of(LINE);
        let shared_slots = after(ARGUMENTS, 8 * machine.arguments.len() as u32);
        let windows = after(shared_slots, slots.workspace_bytes);
        let copies = after(windows, machine.windows * size_of::<Window>() as u32);
        let shared = after(copies, machine.copy_bytes);
        let after_shared = after(shared, plan.all_shared_bytes);
        let saved = after(FRAME_SLOTS, slots.frame_bytes);
        let local = saved + SAVED_BYTES;
        Layout {
            slots: shared_slots,
            windows,
            copies,
            shared,
            after_shared,
            frames: after_shared + BUFFER_BYTES,
            frame_count: if plan.has_barriers || plan.takes_turns { plan.gangs } else { 1 },
            // An odd number of lines spreads the frames over the cache's sets.
            frame_bytes: after(local, plan.local_bytes() + BUFFER_BYTES) | LINE,
            saved,
            local,
        }
    }

    pub fn frame(&self, index: u32) -> usize {
        self.frames as usize + index as usize * self.frame_bytes as usize
    }

    pub fn bytes(&self) -> usize {
        self.frame(self.frame_count)
    }

    pub fn window(&self, number: u32) -> u32 {
        self.windows + number * size_of::<Window>() as u32
    }
}
