//! Runs a launch: workgroups over threads, and within each its batches in turn.

use crate::batch::{Batch, TRIPS_PER_TURN};
use crate::denormals::FloatUnit;
use crate::heap::Heap;
use crate::program::{Program, State, Surroundings};
use anywarp_check::{Finding, GroupWatch, Sites, Watch};
use anywarp_ir::*;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The most workgroups that one thread keeps going at once while they may be waiting for each other.
const MAX_RESIDENT: usize = 128;

struct Workgroup<'a> {
    number: u64,
    batches: Vec<Batch<'a>>,
    surroundings: Surroundings<'a>,
}

/// What the threads of one launch share.
struct Launch<'a> {
    program: &'a Program,
    dispatch: &'a Dispatch<'a>,
    allocations: &'a [Allocation],
    watch: Option<&'a Watch<'a>>,
    groups: u64,
    /// Workgroups are handed out in order, this many at a time.
    share: u64,
    next: AtomicU64,
    /// The lowest workgroup that failed, so that the same fault is reported on each run.
    first_failed: AtomicU64,
    failure: Mutex<Option<(u64, Error)>>,
}

/// The threads of the pool that help one launch.
struct Helpers {
    count: u64,
    /// Whether the kernel may wait for ever, so that no other launch can count on them.
    may_wait: bool,
}

static WAITING_HELPERS: AtomicU64 = AtomicU64::new(0);

impl Helpers {
    /// A launch cannot end before its helpers have had a turn, so it asks for none that a waiting kernel holds.
    fn take(groups: u64, may_wait: bool) -> Self {
        let mut count = 0;
        if groups > 1 {
            let pool = rayon::current_num_threads() as u64;
            _ = WAITING_HELPERS.fetch_update(Relaxed, Relaxed, |waiting| {
                count = (pool.min(groups) - 1).min(pool.saturating_sub(waiting));
                may_wait.then_some(waiting + count)
            });
        }
        Helpers { count, may_wait }
    }
}

impl Drop for Helpers {
    fn drop(&mut self) {
        if self.may_wait {
            WAITING_HELPERS.fetch_sub(self.count, Relaxed);
        }
    }
}

impl Program {
    pub fn run(&self, heap: &Heap, dispatch: &Dispatch) -> Result<()> {
        self.launch(&heap.pin().allocations, dispatch, None)
    }

    /// Runs a kernel that has notes for `sites`. What was found comes even with a failure.
    pub fn run_checked(&self, heap: &Heap, dispatch: &Dispatch, sites: &Sites) -> (Result<()>, Vec<Finding>) {
        let pinned = heap.pin();
        match Watch::new(sites, heap.ledger(), &pinned.allocations, dispatch) {
            Ok(watch) => (self.launch(&pinned.allocations, dispatch, Some(&watch)), watch.findings()),
            Err(error) => (Err(error), Vec::new()),
        }
    }

    fn launch(&self, allocations: &[Allocation], dispatch: &Dispatch, watch: Option<&Watch>) -> Result<()> {
        let groups = u64::try_from(dispatch.groups())
            .ok()
            .filter(|&groups| groups < 1 << 63)
            .ok_or_else(|| Error::limit("the grid is too large"))?;
        let helpers = Helpers::take(groups, self.takes_turns);
        let threads = 1 + helpers.count;
        let share = if self.takes_turns { 1 } else { (groups / (16 * threads)).clamp(1, 64) };
        let launch = Launch {
            program: self,
            dispatch,
            allocations,
            watch,
            groups,
            share,
            next: AtomicU64::new(0),
            first_failed: AtomicU64::new(u64::MAX),
            failure: Mutex::new(None),
        };
        if threads == 1 {
            launch.work();
        } else {
            rayon::in_place_scope(|scope| {
                (1..threads).for_each(|_| scope.spawn(|_| launch.work()));
                launch.work();
            });
        }
        launch
            .failure
            .into_inner()
            .unwrap_or_else(|poisoned| poisoned.into_inner())
            .map_or(Ok(()), |(_, error)| Err(error))
    }

    /// The bytes from one lane's local memory to the next one's.
    pub(crate) fn local_stride(&self) -> usize {
        (self.local_bytes as usize).next_multiple_of(size_of::<u128>())
    }
}

impl<'a> Launch<'a> {
    fn work(&self) {
        let mut claimed = 0..0;
        let mut claim = || {
            if claimed.is_empty() {
                let first = self.next.fetch_add(self.share, Relaxed);
                claimed = first..self.groups.min(first + self.share);
            }
            claimed.next().filter(|&number| number < self.first_failed.load(Relaxed))
        };
        let mut resident: Vec<Workgroup> = Vec::new();
        let (mut stalled_rounds, mut floats) = (0, FloatUnit::take());
        loop {
            // On a GPU many workgroups run at once, and kernels that wait for a later one rely on it.
            let wants_company = self.program.takes_turns
                && stalled_rounds > 2 * resident.len()
                && resident.len() < MAX_RESIDENT;
            if resident.is_empty() || wants_company {
                resident.extend(claim().map(|number| self.new_workgroup(number)));
                stalled_rounds = 0;
            }
            if resident.is_empty() {
                return;
            }
            stalled_rounds += 1;
            let mut is_over = false;
            resident.retain_mut(|group| match group.take_turn(&mut floats) {
                Ok(true) => {
                    stalled_rounds = 0;
                    claim().map(|number| group.restart(number)).is_some()
                }
                Ok(false) => {
                    is_over |= self.first_failed.load(Relaxed) != u64::MAX;
                    true
                }
                Err(error) => {
                    self.fail(group.number, error);
                    is_over = true;
                    false
                }
            });
            if is_over {
                return;
            }
        }
    }

    fn fail(&self, number: u64, error: Error) {
        self.first_failed.fetch_min(number, Relaxed);
        let mut failure = self.failure.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        if failure.as_ref().is_none_or(|(first, _)| number < *first) {
            *failure = Some((number, error));
        }
    }

    fn new_workgroup(&self, number: u64) -> Workgroup<'a> {
        let program = self.program;
        let group = position(number, self.dispatch.grid);
        let shared = vec![0; (program.all_shared_bytes as usize).div_ceil(size_of::<u128>())];
        Workgroup {
            number,
            batches: (0..program.batches).map(|index| Batch::new(program, index)).collect(),
            surroundings: Surroundings {
                program,
                dispatch: self.dispatch,
                allocations: self.allocations,
                group,
                shared,
                watch: self.watch.map(|watch| GroupWatch::new(watch, number)),
            },
        }
    }
}

impl Workgroup<'_> {
    /// Memory starts as zeros, so that a kernel which reads it unwritten does so alike on each run.
    fn restart(&mut self, number: u64) {
        self.number = number;
        self.surroundings.group = position(number, self.surroundings.dispatch.grid);
        self.surroundings.clear_shared();
        self.surroundings.watch.iter_mut().for_each(|watch| watch.restart(number));
        self.batches.iter_mut().for_each(Batch::restart);
    }

    /// Runs for a while, and says whether the workgroup is done.
    fn take_turn(&mut self, floats: &mut FloatUnit) -> Result<bool> {
        self.surroundings.dispatch.check_deadline()?;
        let mut trips = 0;
        while trips < TRIPS_PER_TURN {
            for batch in self.batches.iter_mut().filter(|batch| batch.state == State::Running) {
                batch.advance(&mut self.surroundings, floats, &mut trips).map_err(|error| *error)?;
            }
            if self.batches.iter().all(|batch| batch.state == State::Exited) {
                return Ok(true);
            }
            if self.batches.iter().all(|batch| batch.state != State::Running) {
                let waiting = self.batches.iter_mut().filter(|batch| batch.state == State::AtBarrier);
                waiting.for_each(|batch| batch.state = State::Running);
            }
        }
        Ok(false)
    }
}
