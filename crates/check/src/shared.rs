//! Accesses to a workgroup's shared memory.
//!
//! Between two barriers, most kernels only read what they do not write. Such reads are put aside whole, and the
//! next barrier drops them unseen.

use crate::lanes::Lanes;
use crate::order::{Clock, Stamp};
use crate::shadow::{Part, Shadow};
use crate::sites::{Class, Touch};
use crate::watch::Reporter;
use crate::written::Written;
use std::ops::Range;

/// Past this many, reads are recorded to make room.
const MAX_DEFERRED: usize = 16384;

struct Deferred {
    lanes: Lanes,
    each: u32,
    stamp: Stamp,
}

pub struct SharedShadow {
    bytes: u64,
    shadow: Shadow,
    written: Written,
    /// Since the last barrier: the hull of all writes, and the reads outside it with their own.
    changed: Range<u64>,
    deferred: Vec<Deferred>,
    deferred_hull: Range<u64>,
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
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
            changed: 0..0,
            deferred: Vec::new(),
            deferred_hull: 0..0,
        }
    }

    /// Readies it for another workgroup.
    pub fn restart(&mut self) {
        (self.shadow, self.written) = (Shadow::new(self.bytes as usize), Written::none_of(self.bytes));
        self.barrier();
    }

    pub fn barrier(&mut self) {
        (self.changed, self.deferred_hull) = (0..0, 0..0);
        self.deferred.clear();
    }

    fn record_deferred(&mut self, clock: &Clock) {
        for Deferred { lanes, each, stamp } in self.deferred.drain(..) {
            lanes.runs(each, true, |run| self.shadow.record_reads(Part { run, base: 0 }, stamp, clock));
        }
        self.deferred_hull = 0..0;
    }

    pub fn access(
        &mut self,
        touch: Touch,
        now: Stamp,
        lanes: &Lanes,
        clock: &Clock,
        reporter: &mut Reporter,
    ) {
        let hull = lanes.hull(touch.bytes);
        // The engine refuses that.
        if hull.end > self.bytes {
            return;
        }
        let is_row_alike = !matches!(touch.class, Class::Write | Class::Signal);
        if self.written.first_gap(hull.clone()).is_some() {
            lanes.runs(touch.bytes, true, |run| {
                if touch.reads
                    && let Some(gap) = self.written.first_gap(run.address..run.end())
                {
                    reporter.unwritten(now.by(run.thread_at(gap)), gap);
                }
                if touch.writes {
                    self.written.mark_alone(run.address..run.end());
                }
            });
        }
        if touch.writes && overlap(&hull, &self.deferred_hull) || self.deferred.len() == MAX_DEFERRED {
            self.record_deferred(clock);
        }
        if touch.class == Class::Read && !overlap(&hull, &self.changed) {
            widen(&mut self.deferred_hull, &hull);
            return self.deferred.push(Deferred { lanes: lanes.clone(), each: touch.bytes, stamp: now });
        }
        if touch.writes {
            widen(&mut self.changed, &hull);
        }
        let mut clash = |earlier, thread, address| reporter.clash(earlier, now.by(thread), address);
        lanes.runs(touch.bytes, is_row_alike, |run| {
            self.shadow.access(Part { run, base: 0 }, touch.class, now, clock, &mut clash);
        });
    }
}
