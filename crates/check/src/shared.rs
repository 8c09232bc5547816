//! Accesses to a workgroup's shared memory.
//!
//! Between two barriers, most kernels only read what they do not write, or keep each written word to one thread. While
//! that is seen to hold, accesses are put aside whole, and the next barrier drops them unrecorded.

use crate::class::Class;
use crate::lanes::{Lanes, ones};
use crate::order::{Clock, Stamp};
use crate::screen::Screen;
use crate::shadow::{Part, Shadow};
use crate::sites::Touch;

use crate::reporter::Reporter;
use crate::stores::Store;
use crate::written::Written;
use anywarp_ir::overlap;
use std::ops::Range;

/// Past this many, accesses are recorded to make room.
const MAX_DEFERRED: usize = 16384;

struct Deferred {
    lanes: Lanes,
    each: u32,
    class: Class,
    stamp: Stamp,
    is_screened: bool,
}

pub struct SharedShadow {
    bytes: u64,
    shadow: Shadow,
    written: Written,
    /// Whether all of it was written at the last barrier, and still is.
    is_whole: bool,
    screen: Screen,
    // The rest is since the last barrier.
    /// Whether the shadow has any access. From then on the screen is of no use.
    is_recording: bool,
    /// The hull of all writes.
    changed: Range<u64>,
    deferred: Vec<Deferred>,
    /// The hull of the deferred reads that lay outside `changed`, and so have not been screened.
    unscreened: Range<u64>,
    /// No access before this one in `deferred` is among them.
    first_unscreened: usize,
}

fn widen(hull: &mut Range<u64>, by: &Range<u64>) {
    *hull = if hull.is_empty() { by.clone() } else { hull.start.min(by.start)..hull.end.max(by.end) };
}

impl SharedShadow {
    pub fn new(bytes: u32) -> Self {
        let (shadow, written) = (Shadow::new(bytes as usize), Written::none_of(bytes.into()));
        SharedShadow {
            bytes: bytes.into(),
            shadow,
            written,
            is_whole: false,
            screen: Screen::new(bytes),
            is_recording: false,
            changed: 0..0,
            deferred: Vec::new(),
            unscreened: 0..0,
            first_unscreened: 0,
        }
    }

    /// Readies it for another workgroup.
    pub fn restart(&mut self) {
        (self.shadow, self.written) = (Shadow::new(self.bytes as usize), Written::none_of(self.bytes));
        self.is_whole = false;
        self.barrier();
    }

    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    pub fn barrier(&mut self) {
        self.is_whole = self.is_whole || self.written.first_gap(0..self.bytes).is_none();
        (self.is_recording, self.changed, self.unscreened, self.first_unscreened) = (false, 0..0, 0..0, 0);
        self.deferred.clear();
        self.screen.barrier();
    }

    pub fn spoil(&mut self, bytes: Range<u64>) {
        self.is_whole = false;
        self.written.unmark(bytes.start..bytes.end.min(self.bytes));
    }

    /// The hull of a column has the padding of each row in it.
    fn has_gap(&self, touch: Touch, lanes: &Lanes) -> bool {
        let start = |lane: u32| u64::from(lanes.low[lane as usize]);
        ones(lanes.active).any(|lane| !self.written.has_all(start(lane), touch.bytes))
    }

    fn record_deferred(&mut self, clock: &Clock) {
        for Deferred { lanes, each, class, stamp, .. } in self.deferred.drain(..) {
            lanes.runs(each, class, |run| self.shadow.record(Part { run, base: 0 }, class, stamp, clock));
        }
        (self.is_recording, self.unscreened, self.first_unscreened) = (true, 0..0, 0);
    }

    fn screen_deferred(&mut self) {
        for read in self.deferred[self.first_unscreened..].iter().filter(|access| !access.is_screened) {
            self.screen.passes(&read.lanes, read.each, read.class);
        }
        (self.unscreened, self.first_unscreened) = (0..0, self.deferred.len());
    }

    pub fn access(
        &mut self,
        touch: Touch,
        now: Stamp,
        lanes: &Lanes,
        store: Option<Store>,
        clock: &Clock,
        reporter: &mut Reporter,
    ) {
        let hull = lanes.hull(touch.bytes);
        // The engine refuses that.
        if hull.end > self.bytes {
            return;
        }
        if !self.is_whole
            && self.written.first_gap(hull.clone()).is_some()
            && (touch.writes || self.has_gap(touch, lanes))
        {
            lanes.runs(touch.bytes, Class::Read, |run| {
                if touch.reads && self.written.first_gap(run.range()).is_some() {
                    reporter.unwritten(touch, now, lanes, run, &self.written, run.address);
                }
                if touch.writes {
                    self.written.mark_alone(run.range());
                }
            });
        }
        if touch.is_quiet {
            return;
        }
        let meets_reads = touch.writes && overlap(&hull, &self.unscreened);
        if meets_reads && self.is_recording || self.deferred.len() == MAX_DEFERRED {
            self.record_deferred(clock);
        } else if meets_reads {
            self.screen_deferred();
        }
        let (each, class) = (touch.bytes, touch.class);
        let deferred = |is_screened| Deferred { lanes: lanes.clone(), each, class, stamp: now, is_screened };
        if class == Class::Read && !overlap(&hull, &self.changed) {
            widen(&mut self.unscreened, &hull);
            return self.deferred.push(deferred(false));
        }
        if touch.writes {
            widen(&mut self.changed, &hull);
        }
        if !self.is_recording {
            if self.screen.passes(lanes, each, class) {
                return self.deferred.push(deferred(true));
            }
            self.record_deferred(clock);
        }
        let mut clash = |earlier, thread, bytes| reporter.clash(earlier, now.by(thread), bytes, store);
        lanes.runs(each, class, |run| {
            self.shadow.access(Part { run, base: 0 }, class, now, clock, &mut clash);
        });
    }
}
