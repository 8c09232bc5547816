//! Whether one access comes before another.
//!
//! Barriers and order within a warp are followed exactly. Fences are followed with one counter for the launch, and
//! not a clock for each thread: an atomic read is taken to learn of every fence that ran before it. That finds no
//! false race, and can miss one where the read was of another flag.

use crate::lanes::Lanes;

use crate::sites::Sites;
use crate::sites::THREAD_BITS;
use anywarp_ir::lock;
use anywarp_ir::{Error, MAX_THREADS, Result, Scope};
use rustc_hash::FxHashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// One access by one thread. The default is none.
#[derive(Clone, Copy, Default)]
pub struct Stamp {
    pub group: u32,
    /// By its workgroup's clock, which starts at 1.
    pub time: u32,
    site_and_thread: u32,
}

impl Stamp {
    pub fn is_none(self) -> bool {
        self.time == 0
    }

    pub fn site(self) -> u32 {
        self.site_and_thread >> THREAD_BITS
    }

    pub fn thread(self) -> u32 {
        self.site_and_thread % MAX_THREADS
    }

    /// Greater for two warps than for two lanes, and greater again for two workgroups.
    pub fn distance(self, other: Stamp) -> u64 {
        u64::from(self.group ^ other.group) << THREAD_BITS | u64::from(self.thread() ^ other.thread())
    }

    pub fn by(self, thread: u32) -> Stamp {
        Stamp { site_and_thread: self.site() << THREAD_BITS | thread, ..self }
    }
}

/// A fence. It covers its workgroup's accesses before the last barrier, and its own warp's since.
struct Release {
    number: u64,
    time: u32,
    last_barrier: u32,
    warp: usize,
    scope: Scope,
}

/// The fences of a launch, by workgroup.
#[derive(Default)]
pub struct Releases {
    count: AtomicU64,
    groups: Mutex<FxHashMap<u32, Vec<Release>>>,
}

#[derive(Clone, Default)]
struct Warp {
    /// Sets of lanes, each with the last time that it ran together. None is part of a later one.
    meetings: Vec<(u64, u32)>,
    /// The fences up to this number are known to it.
    acquired: u64,
    /// The widest scope that it has fenced since it last had something to release.
    released: Option<Scope>,
}

/// A workgroup's clock.
pub struct Clock<'a> {
    releases: &'a Releases,
    group: u32,
    now: u32,
    last_barrier: u32,
    warp_width: u32,
    orders_warps: bool,
    warps: Vec<Warp>,
}

impl<'a> Clock<'a> {
    pub fn new(sites: &Sites, releases: &'a Releases, group: u32) -> Self {
        let Sites { warp_width, orders_warps, .. } = *sites;
        let warps = vec![Warp::default(); sites.threads().div_ceil(warp_width) as usize];
        Clock { releases, group, now: 0, last_barrier: 0, warp_width, orders_warps, warps }
    }

    /// Moves on to a note, and gives its stamp for thread 0.
    pub fn tick(&mut self, site: u32, lanes: &Lanes) -> Result<Stamp> {
        self.now =
            self.now.checked_add(1).ok_or_else(|| Error::limit("a workgroup runs too long for a check"))?;
        for (warp, together) in lanes.warps(lanes.together, self.warp_width).filter(|_| self.orders_warps) {
            let meetings = &mut self.warps[warp].meetings;
            while meetings.pop_if(|(met, _)| *met & !together == 0).is_some() {}
            if meetings.len() >= 2 * self.warp_width as usize {
                meetings.retain(|(met, _)| met & !together != 0);
            }
            meetings.push((together, self.now));
        }
        Ok(Stamp { group: self.group, time: self.now, site_and_thread: site << THREAD_BITS })
    }

    /// The lanes make an access that a later fence must release.
    pub fn touch(&mut self, lanes: &Lanes) {
        lanes.warps(lanes.active, self.warp_width).for_each(|(warp, _)| self.warps[warp].released = None);
    }

    pub fn barrier(&mut self) {
        self.last_barrier = self.now;
        let acquired = self.warps.iter().map(|warp| warp.acquired).max().unwrap_or(0);
        self.warps.iter_mut().for_each(|warp| (warp.acquired, warp.released) = (acquired, None));
    }

    pub fn fence(&mut self, lanes: &Lanes, scope: Scope) {
        for (warp, _) in lanes.warps(lanes.active, self.warp_width) {
            // A loop that waits may fence on every trip, to no further effect.
            if self.warps[warp].released.is_none_or(|released| released != scope && released != Scope::Device)
            {
                self.warps[warp].released = Some(scope);
                let (time, last_barrier) = (self.now, self.last_barrier);
                let mut groups = lock(&self.releases.groups);
                let number = self.releases.count.fetch_add(1, SeqCst) + 1;
                groups.entry(self.group).or_default().push(Release {
                    number,
                    time,
                    last_barrier,
                    warp,
                    scope,
                });
            }
        }
    }

    pub fn acquire(&mut self, lanes: &Lanes) {
        let count = self.releases.count.load(SeqCst);
        lanes.warps(lanes.active, self.warp_width).for_each(|(warp, _)| self.warps[warp].acquired = count);
    }

    /// Whether there is no such access, or it is over for `thread` without a look at warps and fences.
    #[inline]
    pub fn is_settled(&self, earlier: Stamp, thread: u32) -> bool {
        earlier.is_none()
            || earlier.group == self.group && (earlier.time < self.last_barrier || earlier.thread() == thread)
    }

    /// Whether `earlier` comes before what `thread` does now.
    pub fn orders(&self, earlier: Stamp, thread: u32) -> bool {
        let (width, is_own_group) = (self.warp_width, earlier.group == self.group);
        let (warp, earlier_warp) =
            (&self.warps[(thread / width) as usize], (earlier.thread() / width) as usize);
        let both = 1 << (thread % width) | 1 << (earlier.thread() % width);
        let have_met = || {
            let mut since = warp.meetings.iter().rev().take_while(|&&(_, time)| time >= earlier.time);
            earlier.time < self.now && since.any(|&(met, _)| met & both == both)
        };
        let was_released = || {
            let groups = lock(&self.releases.groups);
            let releases = groups.get(&earlier.group).map_or(&[][..], Vec::as_slice);
            let later = &releases[releases.partition_point(|release| release.time < earlier.time)..];
            later.iter().take_while(|release| release.number <= warp.acquired).any(|release| {
                (release.scope == Scope::Device || is_own_group)
                    && (release.warp == earlier_warp || earlier.time < release.last_barrier)
            })
        };
        self.is_settled(earlier, thread)
            || is_own_group && earlier_warp == (thread / width) as usize && have_met()
            || warp.acquired > 0 && was_released()
    }
}
