//! What the workgroups of one launch share, and the findings that they collect.

use crate::finding::{Finding, FindingKind, Party};
use crate::global::GlobalShadow;
use crate::order::{Releases, Stamp};
use crate::sites::{Class, Sites, Touch};
use crate::{Ledger, lock};
use anywarp_ir::*;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::sync::Mutex;

/// A kind of finding, at one or two sites.
type Key = (FindingKind, [u32; 2]);

pub struct Watch<'a> {
    pub(crate) sites: &'a Sites,
    pub(crate) global: GlobalShadow<'a>,
    pub(crate) releases: Releases,
    grid: [u32; 3],
    /// Each with the workgroup that made it. The lowest counts, so that runs mostly agree.
    findings: Mutex<BTreeMap<Key, (u32, Finding)>>,
}

impl<'a> Watch<'a> {
    /// `allocations` are in order of address.
    pub fn new(
        sites: &'a Sites,
        ledger: Option<&'a Ledger>,
        allocations: &'a [Allocation],
        dispatch: &Dispatch,
    ) -> Result<Self> {
        if dispatch.groups() > u32::MAX.into() {
            return Err(Error::limit(format!("a check can follow {} workgroups", u32::MAX)));
        }
        let (global, grid) = (GlobalShadow::new(ledger, allocations), dispatch.grid);
        Ok(Watch { sites, global, releases: Releases::default(), grid, findings: Mutex::default() })
    }

    pub fn findings(&self) -> Vec<Finding> {
        lock(&self.findings).values().map(|(_, finding)| finding.clone()).collect()
    }
}

/// Words one workgroup's findings.
pub(crate) struct Reporter<'a> {
    watch: &'a Watch<'a>,
    seen: FxHashSet<Key>,
}

impl<'a> Reporter<'a> {
    pub fn new(watch: &'a Watch<'a>) -> Self {
        Reporter { watch, seen: FxHashSet::default() }
    }

    fn party(&self, stamp: Stamp) -> Party {
        let sites = self.watch.sites;
        let deed = match sites.touch(stamp.site()).map(|touch| (touch.class == Class::Atomic, touch.writes)) {
            None => "waits",
            Some((false, false)) => "reads",
            Some((false, true)) => "writes",
            Some((true, false)) => "reads atomically",
            Some((true, true)) => "writes atomically",
        };
        Party {
            group: position(stamp.group.into(), self.watch.grid),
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
            let mut findings = lock(&self.watch.findings);
            if findings.get(&key).is_none_or(|&(first, _)| group < first) {
                let (summary, parties) = describe(self);
                findings.insert(key, (group, Finding { kind, summary, parties }));
            }
        }
    }

    fn place(&self, access: Stamp, address: u64) -> String {
        match (
            self.watch.sites.touch(access.site()).map(|touch| touch.space),
            self.watch.global.around(address),
        ) {
            (Some(Space::Shared), _) => format!("shared memory at {address:#x}"),
            (Some(Space::Local), _) => format!("local memory at {address:#x}"),
            (_, Some((_, allocation))) => within(allocation, address),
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
                if atomic.class == Class::Atomic && !self.watch.sites.marks_atomic_stores =>
            {
                Some(", harmless if the write is atomic in the source")
            }
            _ => None,
        }
    }

    /// Reports two accesses with no order between them, if their kinds conflict.
    #[cold]
    pub fn clash(&mut self, earlier: Stamp, now: Stamp, address: u64) {
        let [Some(a), Some(b)] = [earlier, now].map(|stamp| self.watch.sites.touch(stamp.site())) else {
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
                format!("barrier that only {count} of {} threads reach", this.watch.sites.threads());
            (summary, vec![this.party(present), other])
        });
    }
}

pub(crate) fn within(allocation: &Allocation, address: u64) -> String {
    let Allocation { address: start, size, label } = allocation;
    format!("global memory at offset {} of {label} ({size} bytes)", address - start)
}
