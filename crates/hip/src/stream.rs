//! Streams, and the order between them and the null stream.

use crate::abi::{Handle, Result, Status};
use crate::handles::{Handles, lock};
use crate::host::say_once;
use anywarp_runtime::{Queue, QueueEvent};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

pub const NULL_STREAM: Handle = 0;
/// This and `hipStreamLegacy`, which is 1, mean the null stream: that only orders more work than was asked for.
const PER_THREAD_STREAM: Handle = 2;
pub const NON_BLOCKING: u32 = 1;

/// Whether queued work has failed since the program was last told.
static HAS_FAILED: AtomicBool = AtomicBool::new(false);

pub struct Stream {
    pub queue: Queue,
    pub flags: u32,
    pub priority: i32,
}

pub struct Streams {
    null: Arc<Stream>,
    created: Handles<Stream>,
    /// Destroyed while they had work, which others must still wait for.
    draining: Mutex<Vec<Arc<Stream>>>,
    process: u32,
}

pub struct Event {
    pub is_timed: bool,
    pub mark: Mutex<Option<QueueEvent>>,
}

/// Said at once, since the program may never ask.
pub fn report_failure(error: anywarp::Error) {
    say_once(format!("launch failed: {error}"));
    note_failure();
}

pub fn note_failure() {
    HAS_FAILED.store(true, SeqCst);
}

pub fn take_failure() -> Result {
    if HAS_FAILED.swap(false, SeqCst) { Err(Status::LaunchFailure.into()) } else { Ok(()) }
}

pub fn peek_failure() -> Status {
    if HAS_FAILED.load(SeqCst) { Status::LaunchFailure } else { Status::Success }
}

impl Stream {
    fn new(flags: u32, priority: i32) -> Result<Self> {
        let queue = Queue::new(report_failure).map_err(|error| Status::OutOfMemory.because(error))?;
        Ok(Stream { queue, flags, priority })
    }

    pub fn synchronize(&self) -> Result {
        self.queue.mark().wait();
        take_failure()
    }

    fn is_blocking(&self) -> bool {
        self.flags & NON_BLOCKING == 0
    }
}

impl Streams {
    pub fn new() -> Result<Self> {
        Ok(Streams {
            null: Stream::new(0, 0)?.into(),
            created: Handles::new(),
            draining: Mutex::default(),
            process: std::process::id(),
        })
    }

    /// Their threads do not survive a `fork`.
    pub fn are_this_process(&self) -> bool {
        self.process == std::process::id()
    }

    pub fn create(&self, flags: u32, priority: i32) -> Result<Handle> {
        Ok(self.created.add(Stream::new(flags, priority)?))
    }

    pub fn destroy(&self, handle: Handle) -> Result {
        let stream = self.created.get(handle).ok_or(Status::InvalidHandle)?;
        lock(&self.draining).push(stream);
        self.created.remove(handle);
        lock(&self.draining).retain(|stream| !stream.queue.is_idle());
        Ok(())
    }

    pub fn get(&self, handle: Handle) -> Result<Arc<Stream>> {
        match handle {
            NULL_STREAM..=PER_THREAD_STREAM => Ok(self.null.clone()),
            _ => Ok(self.created.get(handle).ok_or(Status::InvalidHandle)?),
        }
    }

    fn others(&self) -> Vec<Arc<Stream>> {
        let mut streams = self.created.all();
        streams.extend(lock(&self.draining).iter().cloned());
        streams
    }

    /// The busy streams whose work comes before anything new in `stream`.
    pub fn ahead_of(&self, stream: &Arc<Stream>) -> Vec<Arc<Stream>> {
        let mut ahead = if Arc::ptr_eq(stream, &self.null) { self.others() } else { vec![self.null.clone()] };
        ahead.retain(|other| stream.is_blocking() && other.is_blocking() && !other.queue.is_idle());
        ahead
    }

    /// The stream, ready for new work.
    pub fn ordered(&self, handle: Handle) -> Result<Arc<Stream>> {
        let stream = self.get(handle)?;
        self.ahead_of(&stream).iter().for_each(|other| stream.queue.wait_for(other.queue.mark()));
        Ok(stream)
    }

    /// Leaves a failure for a later call to report.
    pub fn wait_for_all(&self) {
        let marks: Vec<_> =
            self.others().iter().chain([&self.null]).map(|stream| stream.queue.mark()).collect();
        marks.iter().for_each(|mark| _ = mark.wait());
    }

    pub fn synchronize_all(&self) -> Result {
        self.wait_for_all();
        take_failure()
    }

    pub fn reset(&self) {
        _ = self.synchronize_all();
        self.created.clear();
    }
}
