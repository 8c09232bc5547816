//! Work that runs in order while the host goes on.

use crate::kernel::Prepared;
use crate::{Error, ErrorKind, Kernel, Launch, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError, mpsc};
use std::time::Instant;

/// So many launches can share a submission.
const MAX_BATCH: usize = 2048;

/// Takes the outcome of a launch, in place of the queue's own report.
type Afterwards = Box<dyn FnOnce(Result<()>) + Send>;

enum Work {
    Launch(Box<Prepared>, Option<Afterwards>),
    Call(Box<dyn FnOnce() -> Result<()> + Send>),
    QueueEvent(QueueEvent),
}

/// All its kernels are on one device. Its thread ends once it is dropped and has nothing left.
pub struct Queue {
    sender: mpsc::Sender<Work>,
    progress: Arc<Progress>,
}

/// A mark is passed under its lock, so whoever waited for the last finds the queue idle.
#[derive(Default)]
struct Progress {
    counts: Mutex<Counts>,
    advanced: Condvar,
}

#[derive(Default)]
struct Counts {
    queued: u64,
    finished: u64,
}

impl Progress {
    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn advance(&self, change: impl FnOnce(&mut u64)) {
        change(&mut self.counts().finished);
        self.advanced.notify_all();
    }
}

/// A point in a queue. Unlike a [`QueueEvent`], it lets the launches around it share a submission.
pub struct Ticket(Arc<Progress>, u64);

impl Ticket {
    pub fn wait(&self) {
        drop(self.0.advanced.wait_while(self.0.counts(), |counts| counts.finished < self.1));
    }
}

/// A point in a queue, and the time when the queue got there.
#[derive(Clone, Default)]
pub struct QueueEvent(Arc<OnceLock<Instant>>);

impl QueueEvent {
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
        let ((sender, receiver), progress) = (mpsc::channel(), Arc::new(Progress::default()));
        let own = progress.clone();
        let thread = std::thread::Builder::new().name("anywarp queue".to_owned());
        let started = thread.spawn(move || serve(&receiver, &own, &report));
        started.map_err(|error| {
            Error::new(ErrorKind::Limit, format!("cannot start a queue's thread: {error}"))
        })?;
        Ok(Queue { sender, progress })
    }

    fn push(&self, work: Work) {
        self.progress.counts().queued += 1;
        // The thread outlives the sender.
        _ = self.sender.send(work);
    }

    /// Fails at once if the kernel cannot be launched so. Its memory must live until it has run.
    pub fn launch(&self, kernel: &Kernel, launch: &Launch) -> Result<()> {
        kernel.prepare(launch).map(|prepared| self.push(Work::Launch(prepared.into(), None)))
    }

    pub fn submit(&self, prepared: Prepared, afterwards: impl FnOnce(Result<()>) + Send + 'static) {
        self.push(Work::Launch(prepared.into(), Some(Box::new(afterwards))));
    }

    pub fn call(&self, work: impl FnOnce() -> Result<()> + Send + 'static) {
        self.push(Work::Call(Box::new(work)));
    }

    pub fn is_idle(&self) -> bool {
        let counts = self.progress.counts();
        counts.finished == counts.queued
    }

    /// The point after all that is queued now.
    pub fn ticket(&self) -> Ticket {
        Ticket(self.progress.clone(), self.progress.counts().queued)
    }

    /// The same point, with its time.
    pub fn mark(&self) -> QueueEvent {
        let mark = QueueEvent::default();
        if self.is_idle() {
            mark.0.get_or_init(Instant::now);
        } else {
            self.push(Work::QueueEvent(mark.clone()));
        }
        mark
    }

    /// Holds later work back until another queue gets to `mark`.
    pub fn wait_for(&self, mark: QueueEvent) {
        if mark.time().is_none() {
            self.call(move || {
                mark.wait();
                Ok(())
            });
        }
    }
}

fn serve(receiver: &mpsc::Receiver<Work>, progress: &Progress, report: &dyn Fn(Error)) {
    let guarded = |count: usize, run: Box<dyn FnOnce() + '_>| {
        let end = progress.counts().finished + count as u64;
        if catch_unwind(AssertUnwindSafe(run)).is_err() {
            report(Error::new(ErrorKind::Bug, "queued work panicked"));
        }
        progress.advance(|finished| *finished = end);
    };
    while let Ok(first) = receiver.recv() {
        let (mut launches, mut followers, mut call) = (Vec::new(), Vec::new(), None);
        for work in std::iter::once(first).chain(receiver.try_iter()).take(MAX_BATCH) {
            match work {
                Work::Launch(prepared, afterwards) => {
                    launches.push(*prepared);
                    followers.push(afterwards);
                }
                other => {
                    call = Some(other);
                    break;
                }
            }
        }
        let mut followers = followers.into_iter();
        // Waking a waiter takes longer than a small launch, so it is done once for a submission.
        let finish = move |outcomes: Vec<Result<()>>| {
            let count = outcomes.len() as u64;
            for outcome in outcomes {
                match followers.next().flatten() {
                    Some(afterwards) => afterwards(outcome),
                    None => outcome.unwrap_or_else(report),
                }
            }
            progress.advance(|finished| *finished += count);
        };
        guarded(launches.len(), Box::new(|| Prepared::run_all(launches, finish)));
        match call {
            Some(Work::Call(call)) => guarded(1, Box::new(|| call().unwrap_or_else(report))),
            Some(Work::QueueEvent(mark)) => progress.advance(|finished| {
                mark.0.get_or_init(Instant::now);
                *finished += 1;
            }),
            _ => {}
        }
    }
}
