//! Points in a queue, and waiting for them.

use super::Shared;
use crate::{Error, Moment};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// A point in a queue. Unlike a [`QueueEvent`], it lets the commands around it share a submission, and so may be passed late.
#[derive(Clone)]
pub struct Ticket {
    pub(super) queue: Arc<Shared>,
    /// How many commands lie before it.
    pub(super) position: u64,
}

/// How things stood when a queue got to an event.
pub(super) struct Passed {
    pub time: Instant,
    pub failure: Option<Error>,
    pub moment: Moment,
}

pub(super) type Passing = OnceLock<Passed>;

/// A point in a queue, and the time when the host saw the queue get there.
#[derive(Clone)]
pub struct QueueEvent {
    pub(super) ticket: Ticket,
    pub(super) passing: Arc<Passing>,
    pub(super) follows_host_write: bool,
}

impl Ticket {
    pub fn is_passed(&self) -> bool {
        self.queue.has_finished(self.position)
    }

    pub fn wait(&self) {
        self.queue.wait(self.position, None);
        self.queue.device.learn(&self.queue.moment());
    }
}

impl QueueEvent {
    /// `None` until it is passed.
    pub fn time(&self) -> Option<Instant> {
        self.passing.get().filter(|_| self.ticket.is_passed()).map(|passed| passed.time)
    }

    /// The failure that its queue had when it was passed.
    pub fn failure(&self) -> Option<&Error> {
        self.passing.get()?.failure.as_ref()
    }

    pub fn wait(&self) {
        self.ticket.queue.wait(self.ticket.position, None);
        self.observe();
    }

    /// Says whether it is passed. For a check, what this thread does from now on then comes after it.
    pub fn observe(&self) -> bool {
        let passed = self.passing.get().filter(|_| self.ticket.is_passed());
        passed.inspect(|passed| self.ticket.queue.device.learn(&passed.moment)).is_some()
    }

    /// Says whether it was passed in time.
    pub fn wait_for(&self, limit: Duration) -> bool {
        self.ticket.queue.wait(self.ticket.position, Some(limit)) && self.observe()
    }

    /// Whether this thread is the one that must get to it, so that a wait would never end.
    pub fn is_ahead_of_this_thread(&self) -> bool {
        self.ticket.queue.is_served_here() && !self.ticket.is_passed()
    }
}
