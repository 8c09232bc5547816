//! Words a launch's findings.

use crate::class::Class;
use crate::finding::within;
use crate::finding::{Finding, FindingKind, Party};

use crate::order::Stamp;
use crate::sites::{Sites, Touch};
use anywarp_ir::lock;
use anywarp_ir::*;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::sync::Mutex;

/// A kind of finding, at one or two sites.
type Key = (FindingKind, [u32; 2]);

/// What the workgroups of one launch report to.
pub(crate) struct Findings<'a> {
    sites: &'a Sites,
    /// In order of address.
    allocations: &'a [Allocation],
    grid: [u32; 3],
    /// Each with the workgroup that made it. The lowest counts, so that runs mostly agree.
    found: Mutex<BTreeMap<Key, (u32, Finding)>>,
}

impl<'a> Findings<'a> {
    pub fn new(sites: &'a Sites, allocations: &'a [Allocation], grid: [u32; 3]) -> Self {
        Findings { sites, allocations, grid, found: Mutex::default() }
    }

    pub fn to_vec(&self) -> Vec<Finding> {
        lock(&self.found).values().map(|(_, finding)| finding.clone()).collect()
    }
}

/// Words one workgroup's findings.
pub(crate) struct Reporter<'a> {
    launch: &'a Findings<'a>,
    seen: FxHashSet<Key>,
}

impl<'a> Reporter<'a> {
    pub fn new(launch: &'a Findings<'a>) -> Self {
        Reporter { launch, seen: FxHashSet::default() }
    }

    fn party(&self, stamp: Stamp) -> Party {
        let sites = self.launch.sites;
        let deed = match sites.touch(stamp.site()).map(|touch| (touch.class == Class::Atomic, touch.writes)) {
            None => "waits",
            Some((false, false)) => "reads",
            Some((false, true)) => "writes",
            Some((true, false)) => "reads atomically",
            Some((true, true)) => "writes atomically",
        };
        Party {
            group: position(stamp.group.into(), self.launch.grid),
            thread: position(stamp.thread().into(), sites.workgroup),
            deed,
            origin: sites.origins[stamp.site() as usize],
        }
    }

    fn report(
        &mut self,
        kind: FindingKind,
        stamps: [Stamp; 2],
        describe: impl FnOnce(&Self) -> (String, Vec<Party>),
    ) {
        let ([a, b], group) = (stamps.map(Stamp::site), stamps[1].group);
        let key = (kind, [a.min(b), a.max(b)]);
        if self.seen.insert(key) {
            let mut findings = lock(&self.launch.found);
            if findings.get(&key).is_none_or(|&(first, _)| group < first) {
                let (summary, parties) = describe(self);
                findings.insert(key, (group, Finding { kind, summary, parties }));
            }
        }
    }

    fn place(&self, access: Stamp, address: u64) -> String {
        match (
            self.launch.sites.touch(access.site()).map(|touch| touch.space),
            self.launch.allocations.iter().find(|allocation| allocation.offset_of(address, 1).is_some()),
        ) {
            (Some(Space::Shared), _) => format!("shared memory at {address:#x}"),
            (Some(Space::Local), _) => format!("local memory at {address:#x}"),
            (_, Some(allocation)) => within(allocation, address),
            _ => format!("global memory at {address:#x}"),
        }
    }

    /// When a race between an atomic access and another is no bug.
    fn excuse(&self, atomic: Touch, other: Touch) -> Option<&'static str> {
        match (atomic.op, other.op) {
            (Op::CompareExchange(_), Op::Load(_)) => {
                Some(", harmless if the read only starts a compare-and-swap loop")
            }
            (Op::Load(_), Op::Store(_))
                if atomic.class == Class::Atomic && !self.launch.sites.marks_atomic_stores =>
            {
                Some(", harmless if the write is atomic in the source")
            }
            _ => None,
        }
    }

    /// Reports two accesses with no order between them, if their kinds conflict.
    #[cold]
    pub fn clash(&mut self, earlier: Stamp, now: Stamp, address: u64) {
        let [Some(a), Some(b)] = [earlier, now].map(|stamp| self.launch.sites.touch(stamp.site())) else {
            return;
        };
        if !(a.writes || b.writes) || (a.class, b.class) == (Class::Signal, Class::Atomic) {
            return;
        }
        self.report(FindingKind::Race, [earlier, now], |this| {
            let remark = this.excuse(a, b).or(this.excuse(b, a)).unwrap_or_default();
            (
                format!("race in {}{remark}", this.place(now, address)),
                vec![this.party(earlier), this.party(now)],
            )
        });
    }

    #[cold]
    pub fn unwritten(&mut self, now: Stamp, address: u64, is_partial: bool) {
        self.report(FindingKind::Uninitialised, [now; 2], |this| {
            let remark = if is_partial { ", harmless if that is a structure's padding" } else { "" };
            (format!("read of uninitialised {}{remark}", this.place(now, address)), vec![this.party(now)])
        });
    }

    #[cold]
    pub fn freed(&mut self, now: Stamp, address: u64, allocation: &Allocation) {
        self.report(FindingKind::UseAfterFree, [now; 2], |this| {
            let finding = Finding::use_after_free(allocation, address, this.party(now));
            (finding.summary, finding.parties)
        });
    }

    /// `count` threads wait with `present`, and `absent` waits elsewhere or else has exited.
    #[cold]
    pub fn partial_barrier(&mut self, count: u32, present: Stamp, absent: Stamp, has_exited: bool) {
        self.report(FindingKind::Barrier, [present, absent], |this| {
            let other = this.party(absent);
            let other = if has_exited { Party { deed: "has exited", origin: None, ..other } } else { other };
            let summary =
                format!("barrier that only {count} of {} threads reach", this.launch.sites.threads());
            (summary, vec![this.party(present), other])
        });
    }
}
