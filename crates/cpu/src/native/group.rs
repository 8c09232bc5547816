//! Runs the native code of one workgroup after another, in a workspace that lasts for the launch.
#![allow(unsafe_code)]

use super::Native;
use super::layout::*;
use super::machine::Stage;
use super::slow_path::{Call, serve};
use crate::batch::TRIPS_PER_TURN;
use crate::denormals::FloatUnit;
use crate::file::Storage;
use crate::program::{Outcome, State, Surroundings, release_barrier};

/// Where no warp waits for another, a turn ends only for a look at the clock.
const TRIPS_PER_LONG_TURN: u32 = 16 * TRIPS_PER_TURN;

/// Why native code returned.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Pause {
    InLoop,
    AtBarrier,
    Exited,
    Failed,
}

/// Zeroed memory that starts at a line of the cache. Native code and the host use it in turn, through pointers.
pub struct Workspace {
    _memory: Vec<u128>,
    start: *mut u8,
    bytes: usize,
}

impl Workspace {
    fn new(bytes: usize) -> Self {
        let mut memory = vec![0u128; (bytes + LINE as usize).div_ceil(size_of::<u128>())];
        let unaligned = memory.as_mut_ptr().cast::<u8>();
        let start = unaligned.map_addr(|address| address.next_multiple_of(LINE as usize));
        Workspace { _memory: memory, start, bytes }
    }

    pub fn pointer(&self, offset: usize) -> *mut u8 {
        self.start.wrapping_add(offset)
    }

    /// `T` is made of integers.
    pub fn read<T: Copy>(&self, offset: usize) -> T {
        assert!(offset + size_of::<T>() <= self.bytes);
        // SAFETY: the bytes are inside, and any are a valid `T`.
        unsafe { self.pointer(offset).cast::<T>().read_unaligned() }
    }

    pub fn write<T: Copy>(&self, offset: usize, value: T) {
        assert!(offset + size_of::<T>() <= self.bytes);
        // SAFETY: the bytes are inside.
        unsafe { self.pointer(offset).cast::<T>().write_unaligned(value) }
    }

    fn write_address(&self, offset: usize, pointer: *const u8) {
        self.write(offset, pointer.expose_provenance());
    }

    /// The offset of the frame that is running, or that runs next.
    pub fn running_frame(&self) -> usize {
        self.read::<usize>(NEXT_FRAME as usize) - self.start.addr()
    }

    /// # Safety
    /// The workspace was made for this code, and nothing else uses its shared memory while the slice lives.
    #[allow(clippy::mut_from_ref, reason = "the memory is behind a pointer")]
    pub unsafe fn shared(&self, native: &Native) -> &mut [u128] {
        let Layout { shared, after_shared, .. } = native.layout;
        let length = (after_shared - shared) as usize / size_of::<u128>();
        // SAFETY: the layout puts those bytes inside, at the start of a line.
        unsafe { std::slice::from_raw_parts_mut(self.pointer(shared as usize).cast(), length) }
    }
}

pub struct Group<'a> {
    native: &'a Native,
    workspace: Workspace,
    /// Of each gang, if the host decides whose turn it is.
    states: Vec<State>,
    storage: Option<Storage>,
}

impl<'a> Group<'a> {
    pub fn new(native: &'a Native, surroundings: &Surroundings) -> Self {
        let (layout, workspace) = (&native.layout, Workspace::new(native.layout.bytes()));
        for (&address, offset) in native.arguments.iter().zip((ARGUMENTS as usize..).step_by(8)) {
            workspace.write(offset, surroundings.dispatch.constant_word(address));
        }
        workspace.write_address(SLOW_PATH as usize, serve as *const u8);
        workspace.write_address(LAST_FRAME as usize, workspace.pointer(layout.frame(layout.frame_count - 1)));
        let states =
            vec![State::Running; if native.plan.takes_turns { native.plan.gangs as usize } else { 0 }];
        let mut group = Group { native, workspace, states, storage: None };
        group.start(Stage::Launch, surroundings);
        group
    }

    /// Readies it for another workgroup of the same launch.
    pub fn restart(&mut self, surroundings: &Surroundings) {
        // SAFETY: the workspace is this code's, which is not running.
        surroundings.clear_shared(unsafe { self.workspace.shared(self.native) });
        self.start(Stage::Workgroup, surroundings);
    }

    /// The first gang runs first, and computes what all of them share.
    fn start(&mut self, stage: Stage, surroundings: &Surroundings) {
        let (Native { layout, plan, .. }, workspace) = (self.native, &self.workspace);
        for (number, offset) in surroundings.group.into_iter().zip((GROUP_ID as usize..).step_by(8)) {
            workspace.write(offset, u64::from(number));
        }
        for gang in 0..layout.frame_count {
            let entry = self.native.entry(if gang == 0 { stage } else { Stage::Gang });
            workspace.write_address(layout.frame(gang) + RESUME as usize, entry);
            workspace.write(layout.frame(gang) + FIRST_THREAD as usize, u64::from(gang * plan.width()));
        }
        workspace.write(LIVING as usize, plan.gangs);
        self.choose(0);
        self.states.fill(State::Running);
    }

    fn choose(&self, gang: u32) {
        self.workspace
            .write_address(NEXT_FRAME as usize, self.workspace.pointer(self.native.layout.frame(gang)));
    }

    fn run(
        &mut self,
        surroundings: &mut Surroundings<'a>,
        floats: &mut FloatUnit,
        trips: u32,
    ) -> Outcome<State> {
        let Group { native, workspace, storage, .. } = self;
        floats.set(Some(native.plan.denormals));
        workspace.write(TRIPS as usize, trips);
        let (start, field) = (workspace.pointer(0), workspace.pointer(CALL as usize));
        let mut call = Call { native, workspace, surroundings, storage, outcome: Ok(()) };
        // SAFETY: the workspace was made for this code, and its next frame has been started and has not exited.
        // The code checks each access against the memory that the launch has pinned.
        let pause = unsafe {
            field.cast::<*mut Call>().write(&raw mut call);
            native.run(start)
        };
        call.outcome?;
        Ok(match pause {
            Pause::InLoop => State::Running,
            Pause::AtBarrier => State::AtBarrier,
            Pause::Exited | Pause::Failed => State::Exited,
        })
    }

    /// Runs for a while, and says whether the workgroup is done.
    pub fn take_turn(
        &mut self,
        surroundings: &mut Surroundings<'a>,
        floats: &mut FloatUnit,
    ) -> Outcome<bool> {
        if !self.native.plan.takes_turns {
            return Ok(self.run(surroundings, floats, TRIPS_PER_LONG_TURN)? == State::Exited);
        }
        let mut trips = 0;
        while trips < TRIPS_PER_TURN {
            for gang in 0..self.states.len() {
                if self.states[gang] == State::Running {
                    self.choose(gang as u32);
                    self.states[gang] = self.run(surroundings, floats, TRIPS_PER_TURN)?;
                    trips += TRIPS_PER_TURN - self.workspace.read::<u32>(TRIPS as usize);
                }
            }
            if release_barrier(self.states.iter_mut()) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
