//! The interpreter: lanes that share a program counter, and the loop that runs their steps.
#![allow(unsafe_code)]

use crate::denormals::FloatUnit;
use crate::file::{ROW, Storage};
use crate::program::{Action, Context, Outcome, Program, State, Surroundings, release_barrier};

/// Trips around loops between looks at the clock, and between the turns of warps that may be waiting.
pub const TRIPS_PER_TURN: u32 = 256;

/// What dispatching a step costs, in the time that it takes for a row.
const DISPATCH_WORK: u64 = 4;

/// A workgroup in the interpreter.
pub struct Batches<'a> {
    batches: Vec<Batch<'a>>,
    shared: Vec<u128>,
}

impl<'a> Batches<'a> {
    pub fn new(program: &'a Program) -> Self {
        Batches {
            batches: (0..program.batches).map(|index| Batch::new(program, index)).collect(),
            shared: vec![0; (program.all_shared_bytes as usize).div_ceil(size_of::<u128>())],
        }
    }

    /// Readies them for another workgroup of the same launch.
    pub fn restart(&mut self, surroundings: &Surroundings) {
        surroundings.clear_shared(&mut self.shared);
        self.batches.iter_mut().for_each(Batch::restart);
    }

    /// Runs for a while, and says whether the workgroup is done.
    pub fn take_turn(&mut self, surroundings: &mut Surroundings, floats: &mut FloatUnit) -> Outcome<bool> {
        let mut trips = 0;
        while trips < TRIPS_PER_TURN {
            for batch in self.batches.iter_mut().filter(|batch| batch.state == State::Running) {
                batch.advance(surroundings, &mut self.shared, floats, &mut trips)?;
            }
            if release_barrier(self.batches.iter_mut().map(|batch| &mut batch.state)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// What they have done so far, in the time that a step takes for a row.
    pub fn work(&self) -> u64 {
        let of_step = |batch: &Batch| DISPATCH_WORK + u64::from(batch.program.width) / ROW as u64;
        self.batches.iter().map(|batch| batch.steps_run * of_step(batch)).sum()
    }
}

struct Batch<'a> {
    program: &'a Program,
    storage: Storage,
    local: Vec<u128>,
    first_thread: u32,
    next_step: usize,
    steps_run: u64,
    state: State,
}

impl<'a> Batch<'a> {
    /// Batch number `index` of a workgroup. It has yet to run the prologue.
    fn new(program: &'a Program, index: u32) -> Self {
        Batch {
            program,
            storage: program.storage.clone(),
            local: vec![0; program.local_stride() / size_of::<u128>() * program.width as usize],
            first_thread: index * program.width,
            next_step: 0,
            steps_run: 0,
            state: State::Running,
        }
    }

    /// Readies it for another workgroup of the same launch.
    fn restart(&mut self) {
        crate::program::clear(&mut self.local);
        (self.next_step, self.state) = (self.program.start, State::Running);
    }

    /// Runs up to a barrier, the exit, or the end of its turn.
    fn advance(
        &mut self,
        surroundings: &mut Surroundings,
        shared: &mut [u128],
        floats: &mut FloatUnit,
        trips: &mut u32,
    ) -> Outcome {
        // SAFETY: the storage is a clone of the program's, and so has the registers of these steps.
        let (file, steps) = (unsafe { self.storage.file() }, &self.program.steps[..]);
        let context =
            &mut Context { surroundings, shared, local: &mut self.local, first_thread: self.first_thread };
        let (mut next, last_trip) = (self.next_step, *trips + TRIPS_PER_TURN);
        let mut steps_run = 0;
        self.state = loop {
            let step = &steps[next];
            next += 1;
            steps_run += 1;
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
        self.steps_run += steps_run;
        Ok(())
    }
}
