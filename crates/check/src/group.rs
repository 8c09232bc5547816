//! Follows one workgroup.

use crate::barriers::Barriers;
use crate::bounds::Bounds;
use crate::class::Class;
use crate::lanes::{LANES, Lanes, Run, ones};
use crate::order::{Clock, Stamp};
use crate::reach::Reach;
use crate::reporter::Reporter;
use crate::shared::SharedShadow;
use crate::sites::{Event, Site, Sites, Touch};
use crate::stores::{Store, Storing};
use crate::watch::Watch;
use crate::written::Written;
use anywarp_ir::{Result, Space};

/// For each word of a load, the lanes in which nothing has written it.
pub type Answers = [u64; 4];

/// What the checker needs of a note.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interest {
    /// It may be left out, and its answers are all 0.
    None,
    /// Only [`GroupWatch::meet`].
    Meeting,
    /// Which lanes run it.
    Lanes,
    /// Their addresses too.
    Addresses,
}

pub struct GroupWatch<'a> {
    watch: &'a Watch<'a>,
    threads: u32,
    clock: Clock<'a>,
    barriers: Barriers,
    bounds: Bounds,
    shared: SharedShadow,
    /// Each thread's local memory in turn.
    local: Written,
    reporter: Reporter<'a>,
    /// When the current instruction was first noted.
    instruction_start: u32,
}

fn unwritten_locals(sites: &Sites) -> Written {
    Written::none_of(u64::from(sites.threads()) * u64::from(sites.local_bytes))
}

impl<'a> GroupWatch<'a> {
    pub fn new(watch: &'a Watch<'a>, number: u64) -> Self {
        let sites = watch.sites;
        GroupWatch {
            watch,
            threads: sites.threads(),
            clock: Clock::new(sites, &watch.releases, number as u32),
            barriers: Barriers::default(),
            bounds: Bounds::default(),
            shared: SharedShadow::new(sites.shared_bytes),
            local: unwritten_locals(sites),
            reporter: Reporter::new(&watch.findings),
            instruction_start: 0,
        }
    }

    /// Readies it for a later workgroup.
    pub fn restart(&mut self, number: u64) {
        self.clock = Clock::new(self.watch.sites, &self.watch.releases, number as u32);
        self.local = unwritten_locals(self.watch.sites);
        self.bounds = Bounds::default();
        self.shared.restart();
        self.reporter.restart();
    }

    /// Comes before the notes of a store, which may be given in several parts.
    pub fn begin_store(&mut self) {
        self.instruction_start = self.clock.now().saturating_add(1);
    }

    #[inline]
    pub fn interest(&self, site: u32) -> Interest {
        match &self.watch.sites[site] {
            Site { event: Event::Touch(touch), reach: Reach::Any, .. }
                if touch.is_quiet && self.shared.is_whole() =>
            {
                Interest::None
            }
            Site { event: Event::Meet, .. } => Interest::Meeting,
            Site { event: Event::Touch(_) | Event::Spoil(..) | Event::DroppedWrite, .. } => {
                Interest::Addresses
            }
            _ => Interest::Lanes,
        }
    }

    /// Lanes that only pad a warp are no threads of the guest's.
    #[inline]
    pub fn real_lanes(&self, first_thread: u32) -> u64 {
        u64::MAX.unbounded_shr(LANES as u32 - self.threads.saturating_sub(first_thread).min(LANES as u32))
    }

    /// These lanes, all of them [real](Self::real_lanes), run together now.
    #[inline]
    pub fn meet(&mut self, first_thread: u32, together: u64) {
        self.clock.meet(first_thread, together);
    }

    /// The lanes, all of them [real](Self::real_lanes), run `site` now.
    pub fn note(&mut self, site: u32, lanes: &Lanes, storing: Option<&dyn Storing>) -> Result<Answers> {
        let now = self.clock.tick(site, lanes)?;
        let first = || now.by(lanes.first_thread + lanes.active.trailing_zeros());
        match self.watch.sites[site].event {
            _ if lanes.active == 0 => {}
            Event::Touch(touch) => {
                let store = storing.map(|values| Store { values, start: self.instruction_start });
                self.access(touch, now, lanes, store);
            }
            Event::Arrive => self.barriers.arrive(now, lanes),
            Event::Leave => {
                if self.barriers.leave(lanes, self.threads, &mut self.reporter) {
                    self.clock.barrier();
                    self.shared.barrier();
                }
            }
            Event::Fence(scope) => self.clock.fence(lanes, scope),
            Event::Acquire => self.clock.acquire(lanes),
            Event::Meet => {}
            Event::Spoil(space, bytes) => self.spoil(space, bytes, now, lanes),
            Event::Use(deed) => self.reporter.unwritten_use(first(), deed),
            Event::DroppedWrite => {
                let lane = lanes.active.trailing_zeros() as usize;
                self.reporter.dropped_write(first(), [lanes.low[lane], lanes.high[lane]]);
            }
        }
        Ok(self.reporter.take_answers())
    }

    fn access(&mut self, touch: Touch, now: Stamp, lanes: &Lanes, store: Option<Store>) {
        if touch.class != Class::Atomic && self.watch.sites.has_fences {
            self.clock.touch(lanes);
        }
        let (watch, reporter) = (self.watch, &mut self.reporter);
        let reach = &watch.sites[now.site()].reach;
        if !matches!(reach, Reach::Any) {
            self.bounds.check(&watch.findings.layout, reach, touch, now, lanes, reporter);
        }
        match touch.space {
            Space::Shared => self.shared.access(touch, now, lanes, store, &self.clock, reporter),
            Space::Local => self.access_local(touch, now, lanes),
            _ => watch.global.access(touch, now, lanes, store, &self.clock, reporter),
        }
    }

    /// Where a thread's bytes are in `self.local`, unless the engine will refuse them.
    fn local_start(&self, thread: u32, address: u64, bytes: u32) -> Option<u64> {
        let room = u64::from(self.watch.sites.local_bytes);
        (address + u64::from(bytes) <= room).then(|| u64::from(thread) * room + address)
    }

    fn access_local(&mut self, touch: Touch, now: Stamp, lanes: &Lanes) {
        for lane in ones(lanes.active) {
            let (thread, address) = (lanes.first_thread + lane, u64::from(lanes.low[lane as usize]));
            let Some(start) = self.local_start(thread, address, touch.bytes) else { continue };
            let range = start..start + u64::from(touch.bytes);
            if touch.writes {
                self.local.mark_alone(range);
            } else if self.local.first_gap(range).is_some() {
                let run = Run { thread, address, each: touch.bytes, bytes: touch.bytes };
                self.reporter.unwritten(touch, now, lanes, run, &self.local, start);
            }
        }
    }

    #[cold]
    fn spoil(&mut self, space: Space, bytes: u32, now: Stamp, lanes: &Lanes) {
        for lane in ones(lanes.active) {
            let (thread, address) = (lanes.first_thread + lane, u64::from(lanes.low[lane as usize]));
            self.reporter.sources.spoil(self.watch.sites, now.by(thread), space, address);
            if space == Space::Shared {
                self.shared.spoil(address..address + u64::from(bytes));
            } else if let Some(start) = self.local_start(thread, address, bytes) {
                self.local.unmark(start..start + u64::from(bytes));
            }
        }
    }
}
