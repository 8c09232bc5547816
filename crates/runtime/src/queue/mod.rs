//! Commands that run in order while the host goes on.
//!
//! Each queue has a thread, which runs the commands that need the host and sees to the rest. But waking a thread takes longer than a
//! small kernel. So on a GPU, a thread that adds commands submits them itself if the queue's own is asleep, and a thread that waits
//! submits and retires them meanwhile. Whoever holds the [`Submitter`] is the one that moves the queue on.

mod command;
mod event;
mod order;
mod submitter;

pub use command::Command;
pub use event::{QueueEvent, Ticket};
pub(crate) use order::{current_stream, has_streams};
pub use submitter::{MAX_SUBMISSION_TIME, run_launches};

use crate::region::{Memory, Region};
use crate::{Device, DeviceKind, Error, ErrorKind, Moment, Result};
use anywarp_ir::lock;
use anywarp_vulkan::Submission;
use command::{Action, Need, STACK_BYTES};
use event::Passed;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Condvar, LazyLock, Mutex, OnceLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};
use submitter::{Entry, Submitter};

/// How long a queue's thread polls for news before it sleeps.
const SERVER_POLLING_TIME: Duration = Duration::from_micros(500);
/// It lets commands gather while they come this closely, up to the second time.
const GATHERING_TIMES: [Duration; 2] = [Duration::from_micros(3), Duration::from_micros(25)];
/// The same for a thread that waits.
const WAITER_POLLING_TIME: Duration = Duration::from_millis(20);

/// How many more threads of queues may poll.
static POLLERS: LazyLock<AtomicUsize> =
    LazyLock::new(|| (std::thread::available_parallelism().map_or(1, usize::from) / 4).into());

/// All its commands are for one device. Its thread ends once it is dropped and has nothing left.
pub struct Queue(Arc<Shared>, Option<JoinHandle<()>>);

struct Shared {
    device: Device,
    /// No other queue of the process has it.
    number: usize,
    backlog: Mutex<Backlog>,
    has_news: Condvar,
    submitter: Mutex<Submitter>,
    /// Counts of commands. The first only changes under the backlog's lock.
    queued: AtomicU64,
    finished: AtomicU64,
    /// The count up to the last command that may write the program's memory.
    last_host_write: AtomicU64,
    is_polling: AtomicBool,
    sleepers: AtomicUsize,
    sleeping: Mutex<()>,
    has_advanced: Condvar,
    /// The first that nobody has taken.
    failure: Mutex<Option<Error>>,
    report: Box<dyn Fn(&Error) + Send + Sync>,
}

#[derive(Default)]
struct Backlog {
    entries: VecDeque<Entry>,
    is_asleep: bool,
    is_closed: bool,
}

fn without_panic(work: impl FnOnce() -> Result<()>) -> Result<()> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::new(ErrorKind::Bug, "queued work panicked")))
}

impl Queue {
    /// `report` is told of each failure, on any thread. Later commands still run.
    pub fn new(device: &Device, report: impl Fn(&Error) + Send + Sync + 'static) -> Result<Queue> {
        let shared = Arc::new(Shared {
            device: device.clone(),
            number: order::new_stream(),
            backlog: Mutex::default(),
            has_news: Condvar::new(),
            submitter: Submitter::new(device).into(),
            queued: 0.into(),
            finished: 0.into(),
            last_host_write: 0.into(),
            is_polling: false.into(),
            sleepers: 0.into(),
            sleeping: Mutex::default(),
            has_advanced: Condvar::new(),
            failure: Mutex::default(),
            report: Box::new(report),
        });
        let (own, thread) = (shared.clone(), std::thread::Builder::new().name("anywarp queue".to_owned()));
        let started = thread.stack_size(STACK_BYTES).spawn(move || own.serve());
        let thread = started.map_err(|error| {
            Error::new(ErrorKind::Limit, format!("cannot start a queue's thread: {error}"))
        })?;
        Ok(Queue(shared, Some(thread)))
    }

    pub fn device(&self) -> &Device {
        &self.0.device
    }

    pub fn push(&self, command: Command) {
        self.0.push([command.into()]);
    }

    /// No other thread's command comes between these.
    pub fn extend(&self, commands: impl IntoIterator<Item = Command>) {
        self.0.push(commands.into_iter().map(Entry::from));
    }

    /// `afterwards` gets the outcome on the queue's thread, and the queue records no failure for it.
    pub fn push_then(&self, command: Command, afterwards: impl FnOnce(Result<()>) + Send + 'static) {
        self.0.push([Entry { command, afterwards: Some(Box::new(afterwards)) }]);
    }

    /// Starts a copy of a small box to the host. What it gives holds the bytes once the queue has got there.
    pub fn download(&self, from: &Region) -> Result<Option<(Region, QueueEvent)>> {
        let Some(staging) = self.0.device.staging(from.bytes())? else { return Ok(None) };
        let staged = Region::packed(Memory::Buffer(staging.into()), from.size);
        let event = self.mark_after(Some(Command::copy(&self.0.device, staged.clone(), from.clone())));
        Ok(Some((staged, event)))
    }

    pub fn is_idle(&self) -> bool {
        self.0.has_finished(self.0.queued.load(SeqCst))
    }

    /// How many commands have yet to end.
    pub fn backlog(&self) -> u64 {
        let finished = self.0.finished.load(SeqCst);
        self.0.queued.load(SeqCst) - finished
    }

    /// Whether a command that has yet to end may change the program's own memory.
    pub fn may_write_host(&self) -> bool {
        !self.0.has_finished(self.0.last_host_write.load(SeqCst))
    }

    /// The point after all that is queued now.
    pub fn ticket(&self) -> Ticket {
        Ticket { queue: self.0.clone(), position: self.0.queued.load(SeqCst) }
    }

    /// The same point, with its time.
    pub fn mark(&self) -> QueueEvent {
        self.mark_after(None)
    }

    /// Adds any command, and gives the point after it.
    pub fn mark_after(&self, command: Option<Command>) -> QueueEvent {
        let (passing, mut ticket) = (Arc::new(OnceLock::new()), self.ticket());
        if command.is_none() && ticket.is_passed() {
            passing.get_or_init(|| self.0.passed());
        } else {
            let commands = command.into_iter().chain([Command(Action::Signal(passing.clone()))]);
            ticket.position = self.0.push(commands.map(Entry::from));
        }
        QueueEvent { ticket, passing, follows_host_write: self.may_write_host() }
    }

    pub fn failure(&self) -> Option<Error> {
        lock(&self.0.failure).clone()
    }

    pub fn take_failure(&self) -> Option<Error> {
        lock(&self.0.failure).take()
    }

    /// Reports and records a failure of work that ran outside the queue.
    pub fn fail(&self, error: Error) {
        self.0.fail(error);
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        lock(&self.0.backlog).is_closed = true;
        self.0.has_news.notify_one();
        // Otherwise the thread could be the one to close the device, while the process exits and unloads the driver.
        if self.is_idle() && !self.0.is_served_here() {
            _ = self.1.take().map(JoinHandle::join);
        }
    }
}

impl Shared {
    fn is_on_gpu(&self) -> bool {
        self.device.info().kind == DeviceKind::Gpu
    }

    fn is_served_here(&self) -> bool {
        current_stream() == Some(self.number)
    }

    /// What a check knows to be over, here and to the thread that asks.
    fn moment(&self) -> Moment {
        self.device.streams().map(|streams| streams.now(Some(self.number))).unwrap_or_default()
    }

    fn passed(&self) -> Passed {
        Passed { time: Instant::now(), failure: lock(&self.failure).clone(), moment: self.moment() }
    }

    fn has_finished(&self, count: u64) -> bool {
        self.finished.load(SeqCst) >= count
    }

    /// Gives the count of commands up to the last of these.
    fn push(&self, entries: impl IntoIterator<Item = Entry>) -> u64 {
        let context =
            |streams: &crate::check::Streams| (streams.now(None), self.device.checker().call_stack());
        let queued =
            self.device.streams().map(|streams| Command(Action::Queued(context(streams).into())).into());
        let mut backlog = lock(&self.backlog);
        let mut count = self.queued.load(SeqCst);
        for entry in queued.into_iter().chain(entries) {
            count += 1;
            if entry.command.may_write_host() {
                self.last_host_write.store(count, SeqCst);
            }
            backlog.entries.push_back(entry);
        }
        self.queued.store(count, SeqCst);
        let is_asleep = std::mem::take(&mut backlog.is_asleep);
        drop(backlog);
        if self.is_on_gpu() && !self.is_polling.load(SeqCst) {
            self.help();
        }
        if is_asleep {
            self.has_news.notify_one();
        }
        count
    }

    /// Moves the queue on, unless another thread is doing so. It runs nobody's code.
    fn help(&self) {
        if let Ok(mut submitter) = self.submitter.try_lock() {
            self.pump(&mut submitter, |entries| entries.iter().all(|entry| entry.afterwards.is_none()));
        }
    }

    /// Retires what has ended, and submits what can start.
    fn pump(&self, submitter: &mut Submitter, may_retire: fn(&[Entry]) -> bool) {
        loop {
            while let Some(ended) = submitter.retire(may_retire) {
                self.complete(ended);
            }
            let batch = submitter.next_batch(&mut lock(&self.backlog).entries);
            if batch.is_empty() {
                return;
            }
            submitter.submit(batch);
        }
    }

    fn fail(&self, error: Error) {
        (self.report)(&error);
        self.device.report_refusal(&error);
        lock(&self.failure).get_or_insert(error);
    }

    fn complete(&self, ended: Vec<(Entry, Result<()>)>) {
        let count = ended.len() as u64;
        for (Entry { command, afterwards }, mut outcome) in ended {
            match &command.0 {
                Action::Signal(passing) => _ = passing.set(self.passed()),
                Action::Wait(event) => {
                    event.observe();
                    if let Some(failure) = event.failure() {
                        lock(&self.failure).get_or_insert_with(|| failure.clone());
                    }
                }
                Action::Queued(context) if let Some(streams) = self.device.streams() => {
                    streams.teach(Some(self.number), &context.0);
                    streams.set_caller(Some(self.number), context.1.clone());
                }
                _ => {}
            }
            if let Some(afterwards) = afterwards {
                outcome = without_panic(|| {
                    afterwards(outcome);
                    Ok(())
                });
            }
            outcome.unwrap_or_else(|error| self.fail(error));
        }
        self.finished.fetch_add(count, SeqCst);
        if self.sleepers.load(SeqCst) > 0 {
            drop(lock(&self.sleeping));
            self.has_advanced.notify_all();
        }
    }

    /// Says whether `count` commands have ended within the limit.
    fn wait(&self, count: u64, limit: Option<Duration>) -> bool {
        let start = Instant::now();
        while self.is_on_gpu() && !self.has_finished(count) && start.elapsed() < WAITER_POLLING_TIME {
            self.help();
            std::hint::spin_loop();
        }
        if !self.has_finished(count) {
            self.sleepers.fetch_add(1, SeqCst);
            let (guard, is_early) = (lock(&self.sleeping), |_: &mut ()| !self.has_finished(count));
            match limit {
                Some(limit) => drop(self.has_advanced.wait_timeout_while(guard, limit, is_early)),
                None => drop(self.has_advanced.wait_while(guard, is_early)),
            }
            self.sleepers.fetch_sub(1, SeqCst);
        }
        self.has_finished(count)
    }

    fn serve(&self) {
        order::serve_stream(self.number);
        loop {
            let seen = self.queued.load(SeqCst);
            let mut submitter = lock(&self.submitter);
            self.pump(&mut submitter, |_| true);
            if submitter.is_idle() && self.serve_next(&submitter) {
                continue;
            }
            let oldest = submitter.oldest();
            drop(submitter);
            if self.poll(seen, oldest.as_deref()) {
                continue;
            }
            match oldest {
                // Retiring it gives the outcome.
                Some(oldest) => _ = oldest.wait(None),
                None if self.sleep() => {}
                None => return,
            }
        }
    }

    /// With the submitter idle, sees to the next command. Says whether there was one.
    fn serve_next(&self, submitter: &Submitter) -> bool {
        let Some(command) = lock(&self.backlog).entries.front().map(|entry| entry.command.clone()) else {
            return false;
        };
        let outcome = match command.need() {
            Need::Nothing => return true,
            Need::Device if !submitter.should_bypass(&command) => return true,
            Need::Device | Need::Host => without_panic(|| command.run_on_host()),
            Need::Patience => match without_panic(|| command.await_readiness()) {
                Ok(()) => return true,
                failure => failure,
            },
        };
        drop(command);
        let entry = lock(&self.backlog).entries.pop_front();
        self.complete(entry.into_iter().zip([outcome]).collect());
        true
    }

    /// Says whether there is news: `oldest` has ended, or more than `seen` commands were queued.
    fn poll(&self, seen: u64, oldest: Option<&Submission>) -> bool {
        if !self.is_on_gpu() || POLLERS.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_err() {
            self.is_polling.store(false, SeqCst);
            return self.queued.load(SeqCst) != seen;
        }
        self.is_polling.store(true, SeqCst);
        let (start, has_ended) = (Instant::now(), || oldest.is_some_and(Submission::is_done));
        while self.queued.load(SeqCst) == seen && !has_ended() && start.elapsed() < SERVER_POLLING_TIME {
            std::hint::spin_loop();
        }
        self.let_gather(seen);
        let has_news = self.queued.load(SeqCst) != seen || has_ended();
        // It stays true while this thread submits, so that the program's own goes on.
        self.is_polling.store(has_news, SeqCst);
        POLLERS.fetch_add(1, SeqCst);
        has_news || self.queued.load(SeqCst) != seen
    }

    fn let_gather(&self, mut seen: u64) {
        let start = Instant::now();
        while seen != self.queued.load(SeqCst) && start.elapsed() < GATHERING_TIMES[1] {
            seen = self.queued.load(SeqCst);
            let last = Instant::now();
            while last.elapsed() < GATHERING_TIMES[0] {
                std::hint::spin_loop();
            }
        }
    }

    /// Returns once there is work. Says whether there will be any.
    fn sleep(&self) -> bool {
        let is_idle = || self.has_finished(self.queued.load(SeqCst));
        let stays = |backlog: &mut Backlog| {
            backlog.is_asleep = is_idle() && !backlog.is_closed;
            backlog.is_asleep
        };
        drop(self.has_news.wait_while(lock(&self.backlog), stays));
        !is_idle() || !lock(&self.backlog).is_closed
    }
}
