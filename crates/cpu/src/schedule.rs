//! Runs a launch: workgroups over threads, each in the interpreter or as native code.

use crate::batch::Batches;
use crate::denormals::FloatUnit;
use crate::heap::Heap;
use crate::native::{Group, Native};
use crate::program::{Program, Surroundings};
use crate::watch::Watching;
use anywarp_check::{GroupWatch, Permissions, Sites, Watch};
use anywarp_ir::*;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};

/// The most workgroups that one thread keeps going at once while they may be waiting for each other.
const MAX_RESIDENT: usize = 128;
/// About the time that it takes to wake a helper, in the interpreter's units of work.
const WAKING_COST: u64 = 50_000;

/// The size of rayon's pool. Asking the pool itself would start its threads.
pub static THREADS: LazyLock<usize> = LazyLock::new(|| {
    let wanted = std::env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok());
    wanted.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from)
});

enum Lanes<'a> {
    Interpreted(Batches<'a>),
    Native(Group<'a>),
}

struct Workgroup<'a> {
    number: u64,
    lanes: Lanes<'a>,
    surroundings: Surroundings<'a>,
}

/// What the threads of one launch share.
struct Launch<'a> {
    program: &'a Program,
    dispatch: &'a Dispatch<'a>,
    allocations: &'a [Allocation],
    watch: Option<&'a Watch<'a>>,
    /// The code of the workgroups that start from now on, unless they are interpreted.
    native: Option<&'a Native>,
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

    /// Runs a kernel that has notes for `sites`. `inspect` gets what was found, even after a failure.
    pub fn run_checked(
        &self,
        heap: &Heap,
        dispatch: &Dispatch,
        sites: &Sites,
        permissions: &Permissions,
        inspect: impl FnOnce(&Watch),
    ) -> Result<()> {
        let pinned = heap.pin();
        let watch = Watch::new(sites, permissions, heap.ledger(), &pinned.allocations, dispatch)?;
        let outcome = self.launch(&pinned.allocations, dispatch, Some(&watch));
        inspect(&watch);
        outcome
    }

    /// Whether its next launch runs as native code.
    pub fn is_native(&self) -> bool {
        self.promotion.native().is_some()
    }

    fn launch(&self, allocations: &[Allocation], dispatch: &Dispatch, watch: Option<&Watch>) -> Result<()> {
        let groups = u64::try_from(dispatch.groups())
            .ok()
            .filter(|&groups| groups < 1 << 63)
            .ok_or_else(|| Error::limit("the grid is too large"))?;
        if dispatch.absent_shared_bytes > self.optional_shared_bytes {
            return Err(Error::bug("a launch lacks shared memory that its kernel was promised"));
        }
        let mut launch = Launch {
            program: self,
            dispatch,
            allocations,
            watch,
            native: None,
            groups,
            share: 1,
            next: AtomicU64::new(0),
            first_failed: AtomicU64::new(u64::MAX),
            failure: Mutex::new(None),
        };
        let begun = if self.promotion.is_settled() || groups == 0 { None } else { launch.sample()? };
        launch.native = self.promotion.native();
        let left = groups - launch.next.load(Relaxed) + u64::from(begun.is_some());
        let helpers = Helpers::take(left, self.takes_turns);
        let threads = 1 + helpers.count;
        if !self.takes_turns {
            launch.share = (groups / (16 * threads)).clamp(1, 64);
        }
        if threads == 1 {
            launch.work(begun);
        } else {
            rayon::in_place_scope(|scope| {
                (1..threads).for_each(|_| scope.spawn(|_| launch.work(None)));
                launch.work(begun);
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
    /// Interprets workgroup 0, to learn whether compiling pays. Gives it back if it had not ended by the time that
    /// was clear.
    fn sample(&self) -> Result<Option<Workgroup<'a>>> {
        let promotion = &self.program.promotion;
        let mut group = self.new_workgroup(self.next.fetch_add(1, Relaxed));
        let (mut floats, mut work, mut is_done) = (FloatUnit::take(), 0, false);
        while !is_done && work < promotion.cost {
            is_done = group.take_turn(&mut floats)?;
            work = group.interpreted_work().saturating_mul(self.groups);
        }
        drop(floats);
        promotion.expect_work(work);
        match is_done {
            true if work < WAKING_COST && !self.program.takes_turns => self.go_on_alone(group),
            true => Ok(None),
            false => Ok(Some(group)),
        }
    }

    /// Interprets further workgroups while the launch stays too small for helpers. Gives back one that had not ended.
    fn go_on_alone(&self, mut group: Workgroup<'a>) -> Result<Option<Workgroup<'a>>> {
        let mut floats = FloatUnit::take();
        while self.next.load(Relaxed) < self.groups {
            self.restart(&mut group, self.next.fetch_add(1, Relaxed));
            loop {
                if group.interpreted_work() >= WAKING_COST {
                    return Ok(Some(group));
                }
                if group.take_turn(&mut floats)? {
                    break;
                }
            }
        }
        Ok(None)
    }

    fn work(&self, begun: Option<Workgroup<'a>>) {
        let mut claimed = 0..0;
        let mut claim = || {
            if claimed.is_empty() {
                let first = self.next.fetch_add(self.share, Relaxed);
                claimed = first..self.groups.min(first + self.share);
            }
            claimed.next().filter(|&number| number < self.first_failed.load(Relaxed))
        };
        let mut resident = Vec::from_iter(begun);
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
                    claim().map(|number| self.restart(group, number)).is_some()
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
        let mut failure = lock(&self.failure);
        if failure.as_ref().is_none_or(|(first, _)| number < *first) {
            *failure = Some((number, error));
        }
    }

    fn new_workgroup(&self, number: u64) -> Workgroup<'a> {
        let surroundings = Surroundings {
            program: self.program,
            dispatch: self.dispatch,
            allocations: self.allocations,
            group: position(number, self.dispatch.grid),
            watch: self.watch.map(|watch| Watching::new(GroupWatch::new(watch, number))),
        };
        let lanes = match self.native {
            Some(native) => Lanes::Native(Group::new(native, &surroundings)),
            None => Lanes::Interpreted(Batches::new(self.program)),
        };
        Workgroup { number, lanes, surroundings }
    }

    /// Memory starts as zeros, so that a kernel which reads it unwritten does so alike on each run.
    fn restart(&self, group: &mut Workgroup<'a>, number: u64) {
        let surroundings = &mut group.surroundings;
        group.number = number;
        surroundings.group = position(number, self.dispatch.grid);
        surroundings.watch.iter_mut().for_each(|watch| watch.group.restart(number));
        match &mut group.lanes {
            Lanes::Native(gangs) => gangs.restart(surroundings),
            Lanes::Interpreted(_) if self.native.is_some() => *group = self.new_workgroup(number),
            Lanes::Interpreted(batches) => batches.restart(surroundings),
        }
    }
}

impl Workgroup<'_> {
    /// Runs for a while, and says whether the workgroup is done.
    fn take_turn(&mut self, floats: &mut FloatUnit) -> Result<bool> {
        self.surroundings.dispatch.check_deadline()?;
        let outcome = match &mut self.lanes {
            Lanes::Interpreted(batches) => batches.take_turn(&mut self.surroundings, floats),
            Lanes::Native(gangs) => gangs.take_turn(&mut self.surroundings, floats),
        };
        outcome.map_err(|error| *error)
    }

    fn interpreted_work(&self) -> u64 {
        if let Lanes::Interpreted(batches) = &self.lanes { batches.work() } else { 0 }
    }
}
