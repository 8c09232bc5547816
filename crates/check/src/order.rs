//! Whether one access comes before another.
//!
//! Barriers and order within a warp are followed exactly. Fences are followed with one counter for the launch, and
//! not a clock for each thread: an atomic read is taken to learn of every fence that ran before it. That finds no
//! false race, and can miss one where the read was of another flag.

use crate::lanes::{LANES, Lanes};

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

/// The lanes of each note start at a multiple of this, and a thread is always among the same lanes.
const PART_LANES: usize = 32;

/// When the lanes of one [`Lanes`] ran together.
#[derive(Clone, Default)]
struct Meetings {
    /// Sets of lanes, each with the last time that it ran together. The last is apart, and none is part of a later one.
    last: (u64, u32),
    earlier: Vec<(u64, u32)>,
}

impl Meetings {
    #[inline]
    fn add(&mut self, together: u64, now: u32) {
        if together != self.last.0 {
            self.change(together);
        }
        self.last = (together, now);
    }

    fn change(&mut self, together: u64) {
        self.earlier.push(self.last);
        while self.earlier.pop_if(|(met, _)| *met & !together == 0).is_some() {}
        if self.earlier.len() >= 2 * LANES {
            self.earlier.retain(|(met, _)| met & !together != 0);
        }
    }

    fn since(&self, time: u32, lanes: u64) -> bool {
        let all = [&self.last].into_iter().chain(self.earlier.iter().rev());
        all.take_while(|&&(_, own)| own >= time).any(|&(met, _)| met & lanes == lanes)
    }
}

#[derive(Clone, Default)]
struct Warp {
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
    /// The least [distance](Stamp::distance) of two threads that only a fence can order.
    strangers_distance: u64,
    warps: Vec<Warp>,
    /// By the first thread of the lanes, over [`PART_LANES`].
    meetings: Vec<Meetings>,
}

impl<'a> Clock<'a> {
    pub fn new(sites: &Sites, releases: &'a Releases, group: u32) -> Self {
        let Sites { warp_width, orders_warps, .. } = *sites;
        let warps = vec![Warp::default(); sites.threads().div_ceil(warp_width) as usize];
        let meetings = vec![Meetings::default(); (sites.threads() as usize).div_ceil(PART_LANES)];
        let strangers_distance = match (sites.has_barriers, orders_warps) {
            (true, _) => MAX_THREADS.into(),
            (false, true) => warp_width.into(),
            (false, false) => 1,
        };
        Clock {
            releases,
            group,
            now: 0,
            last_barrier: 0,
            warp_width,
            orders_warps,
            strangers_distance,
            warps,
            meetings,
        }
    }

    #[inline]
    pub fn are_strangers(&self, a: Stamp, b: Stamp) -> bool {
        a.distance(b) >= self.strangers_distance
    }

    #[inline]
    pub fn meet(&mut self, first_thread: u32, together: u64) {
        let meetings = &mut self.meetings[first_thread as usize / PART_LANES];
        // Each access is a meeting too, so none has come since the last.
        if together & !meetings.last.0 != 0 {
            meetings.add(together, self.now);
        }
    }

    /// Whether two threads of one warp have run together since `time`.
    fn have_met(&self, threads: [u32; 2], time: u32) -> bool {
        let part = threads[0].min(threads[1]) as usize / PART_LANES;
        let part = if self.meetings[part].last.0 != 0 { part } else { part - 1 };
        let [a, b] = threads.map(|thread| 1 << (thread as usize - part * PART_LANES));
        self.orders_warps && time < self.now && self.meetings[part].since(time, a | b)
    }

    pub fn now(&self) -> u32 {
        self.now
    }

    /// Moves on to a note, and gives its stamp for thread 0.
    #[inline]
    pub fn tick(&mut self, site: u32, lanes: &Lanes) -> Result<Stamp> {
        self.now =
            self.now.checked_add(1).ok_or_else(|| Error::limit("a workgroup runs too long for a check"))?;
        self.meetings[lanes.first_thread as usize / PART_LANES].add(lanes.together, self.now);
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
    #[inline]
    pub fn orders(&self, earlier: Stamp, thread: u32) -> bool {
        let (shift, is_own_group) = (self.warp_width.trailing_zeros(), earlier.group == self.group);
        let (warp, earlier_warp) =
            (&self.warps[(thread >> shift) as usize], (earlier.thread() >> shift) as usize);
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
            || is_own_group
                && earlier_warp == (thread >> shift) as usize
                && self.have_met([earlier.thread(), thread], earlier.time)
            || warp.acquired > 0 && was_released()
    }
}
