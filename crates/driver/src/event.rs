//! Events. One is passed when the host sees that the work before it is done.

use crate::capture::CapturedPoint;
use crate::graph::{Operation, Work};
use crate::{Cause, Context, Result, Stream, lock};
use anywarp_runtime::{Command, Queue, QueueEvent};
use std::sync::{Arc, Mutex, Weak};
use std::time::Instant;

pub struct Event {
    pub is_timed: bool,
    record: Mutex<Record>,
}

/// Where an event was last recorded.
#[derive(Clone)]
enum Record {
    Nowhere,
    Queued(QueueEvent, Weak<Stream>),
    Captured(CapturedPoint),
}

impl Event {
    pub fn new(is_timed: bool) -> Self {
        Event { is_timed, record: Mutex::new(Record::Nowhere) }
    }

    /// `None` if there is nothing to wait for.
    fn queued(&self) -> Result<Option<(QueueEvent, Weak<Stream>)>> {
        match lock(&self.record).clone() {
            Record::Nowhere => Ok(None),
            Record::Queued(mark, stream) => Ok(Some((mark, stream))),
            Record::Captured(point) => point.forbid_waiting().map(|()| None),
        }
    }

    /// Says whether it has been passed, and leaves a failure for a wait to tell again.
    pub fn query(&self) -> Result<bool> {
        let Some((mark, stream)) = self.queued()? else { return Ok(true) };
        let is_untold = || stream.upgrade().is_some_and(|stream| stream.has_failed());
        if mark.failure().is_some() && is_untold() {
            Err(Cause::LaunchFailure.into())
        } else {
            Ok(mark.observe())
        }
    }

    /// When it was passed, or `None` if that is still to come.
    pub fn time(&self) -> Result<Option<Instant>> {
        let (mark, _) = self.queued()?.filter(|_| self.is_timed).ok_or(Cause::InvalidHandle)?;
        Ok(mark.observe().then(|| mark.time()).flatten())
    }

    pub(crate) fn record_in(&self, stream: &Arc<Stream>) {
        *lock(&self.record) = Record::Queued(stream.queue.mark(), Arc::downgrade(stream));
    }

    pub(crate) fn hold_back(&self, queue: &Queue) {
        let record = lock(&self.record).clone();
        if let Record::Queued(mark, stream) = record {
            let is_untold =
                mark.failure().is_some() && stream.upgrade().is_some_and(|stream| stream.has_failed());
            if mark.time().is_none() || is_untold || queue.device().follows_streams() {
                queue.push(Command::wait(mark));
            }
        }
    }
}

impl Context {
    /// In a capture, an event only orders the graph's own nodes, unless it `is_external`. Then it becomes a node.
    pub fn record_event(&self, event: &Arc<Event>, stream: &Arc<Stream>, is_external: bool) -> Result {
        if is_external && stream.capture(|| Ok(Operation::new(Work::Record(event.clone()))))? {
            return Ok(());
        }
        match stream.captured_point() {
            Some(point) => *lock(&event.record) = Record::Captured(point),
            None => self.streams.ordered(stream).map(|_| event.record_in(stream))?,
        }
        Ok(())
    }

    pub fn wait_for_event(&self, stream: &Arc<Stream>, event: &Arc<Event>, is_external: bool) -> Result {
        if is_external && stream.capture(|| Ok(Operation::new(Work::Wait(event.clone()))))? {
            return Ok(());
        }
        let record = lock(&event.record).clone();
        match record {
            Record::Captured(point) => self.streams.join_capture(stream, &point),
            // As in ROCm, the stream's later work waits, and so does a launch of the graph there.
            Record::Nowhere | Record::Queued(..) => {
                event.hold_back(&stream.queue);
                Ok(())
            }
        }
    }

    pub fn synchronize_event(&self, event: &Event) -> Result {
        let Some((mark, stream)) = event.queued()? else { return Ok(()) };
        self.streams.wait(&mark)?;
        self.pools.release_excess();
        let own = stream
            .upgrade()
            .filter(|_| mark.failure().is_some())
            .and_then(|stream| stream.queue.take_failure());
        if self.streams.take_lost_launch() || own.is_some() {
            Err(Cause::LaunchFailure.into())
        } else {
            Ok(())
        }
    }
}
