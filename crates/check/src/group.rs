//! Follows one workgroup.

use crate::barriers::Barriers;
use crate::class::Class;
use crate::lanes::{LANES, Lanes, ones};
use crate::order::{Clock, Stamp};
use crate::reporter::Reporter;
use crate::shared::SharedShadow;
use crate::sites::{Event, Sites, Touch};
use crate::watch::Watch;
use crate::written::Written;
use anywarp_ir::{Result, Space};

pub struct GroupWatch<'a> {
    watch: &'a Watch<'a>,
    threads: u32,
    clock: Clock<'a>,
    barriers: Barriers,
    shared: SharedShadow,
    /// Each thread's local memory in turn.
    local: Written,
    reporter: Reporter<'a>,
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
            shared: SharedShadow::new(sites.shared_bytes),
            local: unwritten_locals(sites),
            reporter: Reporter::new(&watch.findings),
        }
    }

    /// Readies it for a later workgroup.
    pub fn restart(&mut self, number: u64) {
        self.clock = Clock::new(self.watch.sites, &self.watch.releases, number as u32);
        self.local = unwritten_locals(self.watch.sites);
        self.shared.restart();
    }

    /// The lanes run `note.site` now.
    pub fn note(&mut self, site: u32, lanes: &mut Lanes) -> Result<()> {
        // Lanes that only pad a warp are no threads of the guest's.
        let real = self.threads.saturating_sub(lanes.first_thread).min(LANES as u32);
        lanes.together &= u64::MAX.unbounded_shr(LANES as u32 - real);
        lanes.active &= lanes.together;
        let now = self.clock.tick(site, lanes)?;
        match self.watch.sites.events[site as usize] {
            _ if lanes.active == 0 => {}
            Event::Touch(touch) => self.access(touch, now, lanes),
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
        }
        Ok(())
    }

    fn access(&mut self, touch: Touch, now: Stamp, lanes: &Lanes) {
        if touch.class != Class::Atomic {
            self.clock.touch(lanes);
        }
        match touch.space {
            Space::Shared => self.shared.access(touch, now, lanes, &self.clock, &mut self.reporter),
            Space::Local => self.access_local(touch, now, lanes),
            _ => self.watch.global.access(touch, now, lanes, &self.clock, &mut self.reporter),
        }
    }

    fn access_local(&mut self, touch: Touch, now: Stamp, lanes: &Lanes) {
        let (room, bytes) = (u64::from(self.watch.sites.local_bytes), u64::from(touch.bytes));
        for lane in ones(lanes.active) {
            let (thread, address) = (lanes.first_thread + lane, u64::from(lanes.low[lane as usize]));
            let base = u64::from(thread) * room;
            let range = base + address..base + room.min(address + bytes);
            if touch.writes {
                self.local.mark_alone(range);
            } else if let Some(lack) = self.local.lack(range, touch) {
                self.reporter.unwritten(now.by(thread), lack.offset - base, lack.is_partial);
            }
        }
    }
}
