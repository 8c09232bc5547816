//! Lanes that share a program counter, and the loop that runs their steps.
#![allow(unsafe_code)]

use crate::denormals::FloatUnit;
use crate::file::Storage;
use crate::program::{Action, Context, Outcome, Program, State, Surroundings};

/// Trips around loops between looks at the clock, and between the turns of warps that may be waiting.
pub const TRIPS_PER_TURN: u32 = 256;

pub struct Batch<'a> {
    program: &'a Program,
    storage: Storage,
    local: Vec<u128>,
    first_thread: u32,
    next_step: usize,
    pub state: State,
}

impl<'a> Batch<'a> {
    /// Batch number `index` of a workgroup. It has yet to run the prologue.
    pub fn new(program: &'a Program, index: u32) -> Self {
        Batch {
            program,
            storage: program.storage.clone(),
            local: vec![0; program.local_stride() / size_of::<u128>() * program.width as usize],
            first_thread: index * program.width,
            next_step: 0,
            state: State::Running,
        }
    }

    /// Readies it for another workgroup of the same launch.
    pub fn restart(&mut self) {
        crate::program::clear(&mut self.local);
        (self.next_step, self.state) = (self.program.start, State::Running);
    }

    /// Runs up to a barrier, the exit, or the end of its turn.
    pub fn advance(
        &mut self,
        surroundings: &mut Surroundings,
        floats: &mut FloatUnit,
        trips: &mut u32,
    ) -> Outcome {
        // SAFETY: the storage is a clone of the program's, and so has the registers of these steps.
        let (file, steps) = (unsafe { self.storage.file() }, &self.program.steps[..]);
        let context = &mut Context { surroundings, local: &mut self.local, first_thread: self.first_thread };
        let (mut next, last_trip) = (self.next_step, *trips + TRIPS_PER_TURN);
        self.state = loop {
            let step = &steps[next];
            next += 1;
            match step.action {
                Action::Run(routine) => {
                    floats.set(step.denormals);
                    routine.call(file, step, context)?;
                }
                Action::JumpIf(truth, _) if file.lanes(step.inputs[0], step.rows).is_empty() == truth => {}
                Action::JumpIf(_, target) => {
                    *trips += u32::from(target < next);
                    next = target;
                    if *trips == last_trip {
                        break State::Running;
                    }
                }
                Action::Stop(state) => break state,
            }
        };
        self.next_step = next;
        Ok(())
    }
}
