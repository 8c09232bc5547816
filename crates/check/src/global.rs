//! Accesses to global memory, which workgroups on several threads make at once.

use crate::lanes::Lanes;
use crate::order::{Clock, Stamp};
use crate::shadow::{Part, Shadow};
use crate::sites::Touch;

use crate::Ledger;
use crate::reporter::Reporter;
use crate::written::{Lack, Written};
use anywarp_ir::Allocation;
use anywarp_ir::lock;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

/// The bytes under one lock.
const PAGE: u64 = 4096;

struct Pages {
    pages: Box<[OnceLock<Box<Mutex<Shadow>>>]>,
    written: Option<Arc<Written>>,
}

pub struct GlobalShadow<'a> {
    ledger: Option<&'a Ledger>,
    allocations: &'a [Allocation],
    /// Made for each allocation when it is first accessed, if it is watched.
    shadows: Vec<OnceLock<Option<Pages>>>,
}

impl<'a> GlobalShadow<'a> {
    pub fn new(ledger: Option<&'a Ledger>, allocations: &'a [Allocation]) -> Self {
        GlobalShadow { ledger, allocations, shadows: allocations.iter().map(|_| OnceLock::new()).collect() }
    }

    pub fn around(&self, address: u64) -> Option<(usize, &'a Allocation)> {
        let index =
            self.allocations.partition_point(|allocation| allocation.address <= address).checked_sub(1)?;
        self.allocations[index].offset_of(address, 1).map(|_| (index, &self.allocations[index]))
    }

    fn pages(&self, address: u64) -> Option<(&Allocation, &Pages)> {
        let (index, allocation) = self.around(address)?;
        let new = || Pages {
            pages: (0..allocation.size.div_ceil(PAGE)).map(|_| OnceLock::new()).collect(),
            written: self.ledger.and_then(|ledger| ledger.written(allocation.address)),
        };
        let is_watched = || !self.ledger.is_some_and(|ledger| ledger.is_unwatched(allocation.address));
        Some((allocation, self.shadows[index].get_or_init(|| is_watched().then(new)).as_ref()?))
    }

    /// What lies outside every allocation is left for the engine to refuse.
    pub fn access(&self, touch: Touch, now: Stamp, lanes: &Lanes, clock: &Clock, reporter: &mut Reporter) {
        let mut last: Option<(&Allocation, &Pages)> = None;
        let mut held: Option<(u64, MutexGuard<Shadow>)> = None;
        lanes.runs(touch.bytes, touch.class, |run| {
            last = last
                .filter(|(last, _)| last.offset_of(run.address, 1).is_some())
                .or_else(|| self.pages(run.address));
            let Some((allocation, Pages { pages, written })) = last else {
                if let Some(freed) = self.ledger.and_then(|ledger| ledger.freed.freed_at(run.address)) {
                    reporter.freed(now.by(run.thread), run.address, &freed);
                }
                return;
            };
            let start = allocation.address;
            let offsets = run.address - start..allocation.size.min(run.end() - start);
            if let Some(written) = written {
                if let Some(Lack { offset, is_partial }) = written.lack(offsets.clone(), touch) {
                    reporter.unwritten(now.by(run.thread_at(start + offset)), start + offset, is_partial);
                }
                if touch.writes {
                    written.mark(offsets.clone());
                }
            }
            for page in offsets.start / PAGE..offsets.end.div_ceil(PAGE) {
                let base = start + page * PAGE;
                // The old lock goes first, so that no thread waits while it holds one.
                held.take_if(|(held, _)| *held != base);
                let new = || Box::new(Mutex::new(Shadow::new(PAGE as usize)));
                let (_, shadow) =
                    held.get_or_insert_with(|| (base, lock(pages[page as usize].get_or_init(new))));
                let mut clash = |earlier, thread, address| reporter.clash(earlier, now.by(thread), address);
                shadow.access(Part { run, base }, touch.class, now, clock, &mut clash);
            }
        });
    }
}
