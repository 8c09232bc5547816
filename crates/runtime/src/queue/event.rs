//! Points in a queue, and waiting for them.

use super::Shared;
use crate::Error;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// A point in a queue. Unlike a [`QueueEvent`], it lets the commands around it share a submission, and so may be passed late.
#[derive(Clone)]
pub struct Ticket {
    pub(super) queue: Arc<Shared>,
    /// How many commands lie before it.
    pub(super) position: u64,
}

/// When a queue got to an event, and the failure that it had then.
pub(super) type Passing = OnceLock<(Instant, Option<Error>)>;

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
    }
}

impl QueueEvent {
    /// `None` until it is passed.
    pub fn time(&self) -> Option<Instant> {
        self.passing.get().filter(|_| self.ticket.is_passed()).map(|&(time, _)| time)
    }

    /// The failure that its queue had when it was passed.
    pub fn failure(&self) -> Option<&Error> {
        self.passing.get()?.1.as_ref()
    }

    pub fn wait(&self) {
        self.ticket.wait();
    }

    /// Says whether it was passed in time.
    pub fn wait_for(&self, limit: Duration) -> bool {
        self.ticket.queue.wait(self.ticket.position, Some(limit))
    }

    /// Whether this thread is the one that must get to it, so that a wait would never end.
    pub fn is_ahead_of_this_thread(&self) -> bool {
        self.ticket.queue.is_served_here() && !self.ticket.is_passed()
    }
}
