//! Work that runs in order while the host goes on.

use crate::kernel::Prepared;
use crate::{Error, ErrorKind, Kernel, Launch, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, mpsc};
use std::time::Instant;

/// So many launches can share a submission.
const MAX_BATCH: usize = 512;

/// Takes the outcome of a launch, in place of the queue's own report.
type Afterwards = Box<dyn FnOnce(Result<()>) + Send>;

enum Work {
    Launch(Prepared, Option<Afterwards>),
    Call(Box<dyn FnOnce() -> Result<()> + Send>),
    Mark(Mark),
}

/// All its kernels are on one device. Its thread ends once it is dropped and has nothing left.
pub struct Queue {
    sender: mpsc::Sender<Work>,
    unfinished: Arc<Unfinished>,
}

/// How much work is left. A mark is passed under its lock, so whoever waited for the last finds the queue idle.
#[derive(Default)]
struct Unfinished(Mutex<usize>);

impl Unfinished {
    fn count(&self) -> MutexGuard<'_, usize> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A point in a queue, and the time when the queue got there.
#[derive(Clone, Default)]
pub struct Mark(Arc<OnceLock<Instant>>);

impl Mark {
    pub fn time(&self) -> Option<Instant> {
        self.0.get().copied()
    }

    pub fn wait(&self) -> Instant {
        *self.0.wait()
    }
}

impl Queue {
    /// `report` is given each failure, on the queue's thread. Later work still runs.
    pub fn new(report: impl Fn(Error) + Send + 'static) -> Result<Queue> {
        let ((sender, receiver), unfinished) = (mpsc::channel(), Arc::new(Unfinished::default()));
        let left = unfinished.clone();
        let thread = std::thread::Builder::new().name("anywarp queue".to_owned());
        let started = thread.spawn(move || serve(&receiver, &left, &report));
        started.map_err(|error| {
            Error::new(ErrorKind::Limit, format!("cannot start a queue's thread: {error}"))
        })?;
        Ok(Queue { sender, unfinished })
    }

    fn push(&self, work: Work) {
        *self.unfinished.count() += 1;
        // The thread outlives the sender.
        _ = self.sender.send(work);
    }

    /// Fails at once if the kernel cannot be launched so. Its memory must live until it has run.
    pub fn launch(&self, kernel: &Kernel, launch: &Launch) -> Result<()> {
        kernel.prepare(launch).map(|prepared| self.push(Work::Launch(prepared, None)))
    }

    pub fn submit(&self, prepared: Prepared, afterwards: impl FnOnce(Result<()>) + Send + 'static) {
        self.push(Work::Launch(prepared, Some(Box::new(afterwards))));
    }

    pub fn call(&self, work: impl FnOnce() -> Result<()> + Send + 'static) {
        self.push(Work::Call(Box::new(work)));
    }

    pub fn is_idle(&self) -> bool {
        *self.unfinished.count() == 0
    }

    /// The point after all that is queued now.
    pub fn mark(&self) -> Mark {
        let mark = Mark::default();
        if self.is_idle() {
            mark.0.get_or_init(Instant::now);
        } else {
            self.push(Work::Mark(mark.clone()));
        }
        mark
    }

    /// Holds later work back until another queue gets to `mark`.
    pub fn wait_for(&self, mark: Mark) {
        if mark.time().is_none() {
            self.call(move || {
                mark.wait();
                Ok(())
            });
        }
    }
}

fn serve(receiver: &mpsc::Receiver<Work>, unfinished: &Unfinished, report: &dyn Fn(Error)) {
    let guarded = |count: usize, run: Box<dyn FnOnce() + '_>| {
        if catch_unwind(AssertUnwindSafe(run)).is_err() {
            report(Error::new(ErrorKind::Bug, "queued work panicked"));
        }
        *unfinished.count() -= count;
    };
    while let Ok(first) = receiver.recv() {
        let (mut launches, mut followers, mut call) = (Vec::new(), Vec::new(), None);
        for work in std::iter::once(first).chain(receiver.try_iter()).take(MAX_BATCH) {
            match work {
                Work::Launch(prepared, afterwards) => {
                    launches.push(prepared);
                    followers.push(afterwards);
                }
                other => {
                    call = Some(other);
                    break;
                }
            }
        }
        let mut followers = followers.into_iter();
        let finish = move |outcome: Result<()>| match followers.next().flatten() {
            Some(afterwards) => afterwards(outcome),
            None => outcome.unwrap_or_else(report),
        };
        guarded(launches.len(), Box::new(|| Prepared::run_all(launches, finish)));
        match call {
            Some(Work::Call(call)) => guarded(1, Box::new(|| call().unwrap_or_else(report))),
            Some(Work::Mark(mark)) => {
                let mut count = unfinished.count();
                mark.0.get_or_init(Instant::now);
                *count -= 1;
            }
            _ => {}
        }
    }
}
