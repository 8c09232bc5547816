//! Streams, the order between them and the null stream, and their failures.
//!
//! A failure belongs to the stream that had it, and to those that waited for that work. It stays until a wait for such a stream
//! has told the program.

use crate::capture::{Capture, Capturing};
use crate::host::say_once;
use crate::{Cause, Handle, Handles, Result, lock};
use anywarp_runtime::{Command, Device, Misstep, Queue, QueueEvent};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// After this long, a wait says so.
const PATIENCE: Duration = Duration::from_secs(30);
/// As the process exits, a stream in which no command ends for this long is left behind.
const PATIENCE_AT_EXIT: Duration = Duration::from_secs(5);

#[derive(Clone, Default)]
pub struct StreamOptions {
    /// Whether it takes no turns with the null stream.
    pub is_non_blocking: bool,
    /// These two are only kept.
    pub priority: i32,
    /// A bit for each compute unit that it may use. Without any, it may use all.
    pub unit_mask: Vec<u32>,
}

pub struct Stream {
    pub(crate) queue: Queue,
    pub options: StreamOptions,
    /// No other stream of the process has it.
    pub id: u64,
    pub(crate) capturing: Mutex<Option<Capturing>>,
}

pub struct Streams {
    device: Device,
    pub null: Arc<Stream>,
    created: Handles<Stream>,
    /// Destroyed while they had work or an untold failure.
    draining: Mutex<Vec<Arc<Stream>>>,
    pub(crate) captures: Mutex<Vec<Arc<Capture>>>,
    failures: Arc<Failures>,
    /// Whether a launch was refused, and the program has not been told.
    has_lost_launch: AtomicBool,
    /// Whether the process is exiting, and has given up on some stream.
    is_abandoned: AtomicBool,
}

#[derive(Default)]
struct Failures {
    /// Until it is set, no stream needs looking at.
    has_any: AtomicBool,
    latest: Mutex<Option<Misstep>>,
}

impl Stream {
    fn new(device: &Device, options: StreamOptions, failures: &Arc<Failures>) -> Result<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let failures = failures.clone();
        // It is said at once, since the program may never ask.
        let report = move |error: &anywarp_runtime::Error| {
            say_once(format!("launch failed: {error}"));
            *lock(&failures.latest) = error.misstep();
            failures.has_any.store(true, SeqCst);
        };
        let queue = Queue::new(device, report).map_err(|error| Cause::OutOfMemory.because(error))?;
        Ok(Stream { queue, options, id: COUNT.fetch_add(1, SeqCst), capturing: Mutex::default() })
    }

    pub(crate) fn is_blocking(&self) -> bool {
        !self.options.is_non_blocking
    }

    pub fn has_failed(&self) -> bool {
        self.queue.failure().is_some()
    }
}

fn failed_if(has_failed: bool) -> Result {
    if has_failed { Err(Cause::LaunchFailure.into()) } else { Ok(()) }
}

impl Streams {
    pub(crate) fn new(device: &Device) -> Result<Self> {
        let failures = Arc::default();
        Ok(Streams {
            device: device.clone(),
            null: Stream::new(device, StreamOptions::default(), &failures)?.into(),
            created: Handles::new(),
            draining: Mutex::default(),
            captures: Mutex::default(),
            failures,
            has_lost_launch: false.into(),
            is_abandoned: false.into(),
        })
    }

    /// What the kernel that failed last did wrong.
    pub fn latest_misstep(&self) -> Option<Misstep> {
        *lock(&self.failures.latest)
    }

    pub fn create(&self, options: StreamOptions) -> Result<Handle> {
        Ok(self.created.add(Stream::new(&self.device, options, &self.failures)?))
    }

    pub fn destroy(&self, handle: Handle) -> Result {
        let stream = self.get(handle)?;
        self.leave_capture(&stream);
        let mut draining = lock(&self.draining);
        draining.push(stream);
        self.created.remove(handle);
        // A later wait for the device may be all that orders the stream's work, so a check takes that as known.
        for ended in draining.extract_if(.., |stream| stream.queue.is_idle() && !stream.has_failed()) {
            ended.queue.mark().observe();
        }
        Ok(())
    }

    pub fn get(&self, handle: Handle) -> Result<Arc<Stream>> {
        Ok(self.created.get(handle).ok_or(Cause::InvalidStream)?)
    }

    pub(crate) fn is_null(&self, stream: &Stream) -> bool {
        stream.id == self.null.id
    }

    fn all(&self) -> Vec<Arc<Stream>> {
        let draining = lock(&self.draining);
        self.created.all().into_iter().chain(draining.iter().chain([&self.null]).cloned()).collect()
    }

    /// The other streams whose work comes before anything new in `stream`.
    fn ahead_of(&self, stream: &Stream) -> Vec<Arc<Stream>> {
        match stream.is_blocking() {
            true if self.is_null(stream) => {
                self.all().into_iter().filter(|other| other.is_blocking() && !self.is_null(other)).collect()
            }
            true => vec![self.null.clone()],
            false => Vec::new(),
        }
    }

    /// The stream's queue, ready for new work. The stream is not being captured.
    pub(crate) fn ordered<'a>(&self, stream: &'a Stream) -> Result<&'a Queue> {
        if self.is_null(stream) {
            self.forbid_beside_blocking_capture()?;
        }
        for other in self
            .ahead_of(stream)
            .iter()
            .filter(|other| !other.queue.is_idle() || self.device.follows_streams())
        {
            stream.queue.push(Command::wait(other.queue.mark()));
        }
        Ok(&stream.queue)
    }

    /// Fails only if the wait could never end.
    pub(crate) fn wait(&self, event: &QueueEvent) -> Result {
        if event.is_ahead_of_this_thread() {
            return Err(Cause::IllegalState.because("a host function cannot wait for its own stream"));
        }
        let mut has_spoken = false;
        loop {
            if self.is_abandoned.load(SeqCst) {
                return failed_if(!event.wait_for(PATIENCE_AT_EXIT));
            }
            if event.wait_for(PATIENCE) {
                return Ok(());
            }
            if !std::mem::replace(&mut has_spoken, true) {
                say_once(self.long_wait_note());
            }
        }
    }

    fn long_wait_note(&self) -> String {
        let queues = anywarp_runtime::gpu(&self.device).map(|gpu| gpu.compute_queues());
        let limit =
            queues.map(|count| format!(". This device runs the work of at most {count} stream(s) at a time"));
        format!(
            "note: the program has waited {} s for a stream, whose work is long or is itself waiting for something{}",
            PATIENCE.as_secs(),
            limit.unwrap_or_default()
        )
    }

    /// Waits for an event of `stream`, and tells of the failures that the stream may depend on.
    pub(crate) fn finish(&self, stream: &Stream, event: &QueueEvent) -> Result {
        self.wait(event)?;
        if self.is_null(stream) && self.failures.has_any.load(SeqCst) {
            return self
                .take_failures(self.all().iter().map(|other| &**other).filter(|other| other.is_blocking()));
        }
        self.take_failures([stream])
    }

    fn take_failures<'a>(&self, streams: impl IntoIterator<Item = &'a Stream>) -> Result {
        let failures = streams.into_iter().filter_map(|stream| stream.queue.take_failure()).count();
        failed_if(self.take_lost_launch() || failures > 0)
    }

    pub(crate) fn drain(&self, stream: &Stream) -> Result {
        self.finish(stream, &self.ordered(stream)?.mark())
    }

    /// Says whether all its work has run, and leaves a failure for a wait to tell again.
    pub fn query(&self, stream: &Stream) -> Result<bool> {
        self.forbid_waiting_for(stream)?;
        let others = if self.is_null(stream) { self.ahead_of(stream) } else { Vec::new() };
        let mut streams = others.iter().map(|other| &**other).chain([stream]);
        let is_idle = streams.clone().all(|stream| stream.queue.is_idle());
        if is_idle && self.device.follows_streams() {
            streams.clone().for_each(|stream| _ = stream.queue.mark().observe());
        }
        failed_if(streams.any(Stream::has_failed)).map(|()| is_idle)
    }

    /// Leaves a failure for a later call to tell. From a host function, it waits for nothing: other streams may be waiting for that.
    pub fn wait_for_all(&self) {
        _ = self.try_wait_for_all();
    }

    fn try_wait_for_all(&self) -> Result {
        let mut marks: Vec<_> = self.all().iter().map(|stream| stream.queue.mark()).collect();
        marks.sort_by_key(|mark| !mark.is_ahead_of_this_thread());
        marks.iter().try_for_each(|mark| self.wait(mark))
    }

    pub(crate) fn synchronize_all(&self) -> Result {
        self.try_wait_for_all()?;
        self.take_failures(self.all().iter().map(|stream| &**stream))
    }

    /// Whether any work was lost that no wait has told of.
    pub fn has_untold_failure(&self) -> bool {
        self.has_lost_launch.load(SeqCst)
            || self.failures.has_any.load(SeqCst) && self.all().iter().any(|stream| stream.has_failed())
    }

    /// For a refused launch whose status the program may never see. The next wait fails.
    pub fn note_lost_launch(&self) {
        self.has_lost_launch.store(true, SeqCst);
    }

    pub fn take_lost_launch(&self) -> bool {
        self.has_lost_launch.swap(false, SeqCst)
    }

    pub(crate) fn reset(&self) {
        _ = self.synchronize_all();
        lock(&self.captures).clear();
        self.created.clear();
    }

    /// Lets queued work end, so that it can print and be checked. A kernel that waits for the host would never do so.
    pub(crate) fn before_exit(&self) {
        if self.device.is_checking() {
            return self.wait_for_all();
        }
        let streams = self.all();
        let backlog = || streams.iter().map(|stream| stream.queue.backlog()).sum::<u64>();
        for mark in
            streams.iter().map(|stream| stream.queue.mark()).filter(|mark| !mark.is_ahead_of_this_thread())
        {
            let mut before = backlog();
            while !mark.wait_for(PATIENCE_AT_EXIT) {
                if std::mem::replace(&mut before, backlog()) == before {
                    say_once("note: the program is exiting while a stream still has work, which is left unfinished".to_owned());
                    return self.is_abandoned.store(true, SeqCst);
                }
            }
        }
    }
}

impl crate::Context {
    /// Waits for the stream, and gives any failure.
    pub fn synchronize_stream(&self, stream: &Stream) -> Result {
        self.streams.forbid_waiting_for(stream)?;
        self.streams.drain(stream).inspect(|()| self.pools.release_excess())
    }
}
