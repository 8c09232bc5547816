//! Accesses to global memory, which workgroups on several threads make at once.

use crate::class::Class;
use crate::lanes::{Lanes, Run};
use crate::order::{Clock, Stamp};
use crate::shadow::{Part, Shadow};
use crate::sites::Touch;

use crate::Ledger;
use crate::reporter::Reporter;
use crate::stores::Store;
use crate::watch::Permissions;
use crate::written::Written;
use anywarp_ir::{Allocation, lock, overlap};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

/// The bytes under one lock.
const PAGE: u64 = 4096;

struct Pages {
    pages: Box<[OnceLock<Box<Mutex<Shadow>>>]>,
    written: Option<Arc<Written>>,
}

/// Addresses that a launch has accessed in one way, and a site that accessed some of them.
pub struct Span {
    pub bytes: Range<u64>,
    pub class: Class,
    pub site: u32,
}

pub struct GlobalShadow<'a> {
    permissions: &'a Permissions,
    ledger: Option<&'a Ledger>,
    allocations: &'a [Allocation],
    /// Made for each allocation when it is first accessed, if it is watched.
    shadows: Vec<OnceLock<Option<Pages>>>,
}

impl<'a> GlobalShadow<'a> {
    pub fn new(
        ledger: Option<&'a Ledger>,
        allocations: &'a [Allocation],
        permissions: &'a Permissions,
    ) -> Self {
        GlobalShadow {
            permissions,
            ledger,
            allocations,
            shadows: allocations.iter().map(|_| OnceLock::new()).collect(),
        }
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
    pub fn access(
        &self,
        touch: Touch,
        now: Stamp,
        lanes: &Lanes,
        store: Option<Store>,
        clock: &Clock,
        reporter: &mut Reporter,
    ) {
        let mut last: Option<(&Allocation, &Pages)> = None;
        let mut held: Option<(u64, MutexGuard<Shadow>)> = None;
        let forbidden = if touch.writes { &self.permissions.read_only } else { &self.permissions.write_only };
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
            if let Some(range) = forbidden.iter().find(|range| overlap(range, &run.range())) {
                let address = range.start.max(run.address);
                reporter.forbidden(now.by(run.thread_at(address)), touch, address);
            }
            let start = allocation.address;
            let offsets = run.address - start..allocation.size.min(run.end() - start);
            if let Some(written) = written {
                if touch.reads && written.first_gap(offsets.clone()).is_some() {
                    let inside = Run { bytes: (offsets.end - offsets.start) as u32, ..run };
                    reporter.unwritten(touch, now, lanes, inside, written, offsets.start);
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
                let mut clash =
                    |earlier, thread, bytes| reporter.clash(earlier, now.by(thread), bytes, store);
                shadow.access(Part { run, base }, touch.class, now, clock, &mut clash);
                // Atomic stores are not compared, and a misaligned one is left to fault.
                let is_aligned = touch.op.is_unaligned() || run.address & u64::from(run.each - 1) == 0;
                if let Some(store) = store.filter(|_| touch.class != Class::Atomic && is_aligned) {
                    let (threads, address) = run.ending_in(base..base + PAGE);
                    store.values.store_now(threads, address, run.each);
                }
            }
        });
    }

    pub fn footprint(&self) -> impl Iterator<Item = (&Allocation, Vec<Span>)> {
        let accessed = self.allocations.iter().zip(&self.shadows);
        accessed.filter_map(|(allocation, shadow)| {
            Some((allocation, shadow.get()?.as_ref()?.spans(allocation.address)))
        })
    }
}

impl Pages {
    /// Neighbours of one class are joined.
    fn spans(&self, start: u64) -> Vec<Span> {
        let mut spans = Vec::new();
        for (index, page) in (0..).zip(&self.pages).filter_map(|(index, page)| Some((index, page.get()?))) {
            lock(page).spans(start + index * PAGE, |bytes, class, site| {
                let class = if class == Class::Signal { Class::Write } else { class };
                match spans.last_mut() {
                    Some(Span { bytes: last, class: own, .. })
                        if *own == class && last.end == bytes.start =>
                    {
                        last.end = bytes.end
                    }
                    _ => spans.push(Span { bytes, class, site }),
                }
            });
        }
        spans
    }
}
