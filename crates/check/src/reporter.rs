//! Judges and words a launch's findings.

use crate::bounds::Layout;
use crate::class::Class;
use crate::finding::{Finding, FindingKind, Memory, Party, Severity, within};
use crate::group::Answers;
use crate::lanes::{Lanes, Run, ones};
use crate::order::Stamp;
use crate::reach::Reach;
use crate::sites::{Sites, Touch};
use crate::stores::Store;
use crate::unwritten::{Source, Sources};
use crate::written::Written;
use anywarp_ir::*;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;

/// A kind of finding, at one or two sites.
type Key = (Severity, FindingKind, [u32; 2]);

/// A finding's summary, its parties and its memory.
type Description = (String, Vec<Party>, Option<Memory>);

/// What the workgroups of one launch report to.
pub(crate) struct Findings<'a> {
    sites: &'a Sites,
    pub layout: Layout<'a>,
    /// In order of address.
    allocations: &'a [Allocation],
    grid: [u32; 3],
    /// Each with the workgroup that made it. The lowest counts, so that runs mostly agree.
    found: Mutex<BTreeMap<Key, (u32, Finding)>>,
}

impl<'a> Findings<'a> {
    pub fn new(sites: &'a Sites, layout: Layout<'a>, allocations: &'a [Allocation], grid: [u32; 3]) -> Self {
        Findings { sites, layout, allocations, grid, found: Mutex::default() }
    }

    /// A note is left out if an error of its kind has one of its sites.
    pub fn to_vec(&self) -> Vec<Finding> {
        let found = lock(&self.found);
        let errors = found.keys().filter(|(severity, ..)| *severity == Severity::Error);
        let faulty: FxHashSet<_> =
            errors.flat_map(|&(_, kind, sites)| sites.map(|site| (kind, site))).collect();
        let is_news = |&(severity, kind, sites): &Key| {
            severity == Severity::Error || !sites.iter().any(|&site| faulty.contains(&(kind, site)))
        };
        found.iter().filter(|(key, _)| is_news(key)).map(|(_, (_, finding))| finding.clone()).collect()
    }
}

/// Words one workgroup's findings.
pub(crate) struct Reporter<'a> {
    launch: &'a Findings<'a>,
    seen: FxHashSet<Key>,
    pub sources: Sources,
    answers: Answers,
}

fn space_name(space: Space) -> &'static str {
    if space == Space::Shared { "shared" } else { "local" }
}

impl<'a> Reporter<'a> {
    pub fn new(launch: &'a Findings<'a>) -> Self {
        Reporter {
            launch,
            seen: FxHashSet::default(),
            sources: Sources::default(),
            answers: Answers::default(),
        }
    }

    pub fn restart(&mut self) {
        self.sources = Sources::default();
    }

    /// What [`Self::unwritten`] has found since the last call.
    #[inline]
    pub fn take_answers(&mut self) -> Answers {
        std::mem::take(&mut self.answers)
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
            origins: sites[stamp.site()].origins.clone(),
        }
    }

    fn key(severity: Severity, kind: FindingKind, stamps: [Stamp; 2]) -> Key {
        let [a, b] = stamps.map(Stamp::site);
        (severity, kind, [a.min(b), a.max(b)])
    }

    fn report(
        &mut self,
        severity: Severity,
        kind: FindingKind,
        stamps: [Stamp; 2],
        describe: impl FnOnce(&Self) -> Description,
    ) {
        let (key, group) = (Self::key(severity, kind, stamps), stamps[1].group);
        if self.seen.insert(key) {
            let mut findings = lock(&self.launch.found);
            if findings.get(&key).is_none_or(|&(first, _)| group < first) {
                let (summary, parties, memory) = describe(self);
                findings.insert(key, (group, Finding { kind, severity, summary, parties, memory }));
            }
        }
    }

    fn place(&self, access: Stamp, address: u64) -> (String, Option<Memory>) {
        let Findings { sites, layout, allocations, .. } = self.launch;
        let space = sites.touch(access.site()).map_or(Space::Global, |touch| touch.space);
        if space == Space::Global {
            return match allocations.iter().find(|allocation| allocation.offset_of(address, 1).is_some()) {
                Some(allocation) => {
                    (within(allocation, address), Some(Memory::Allocation(allocation.clone())))
                }
                None => (format!("global memory at {address:#x}"), None),
            };
        }
        let space_name = space_name(space);
        // The variables of two functions may share their addresses.
        let meant = if let Reach::Among(arrays) = &sites[access.site()].reach { &arrays[..] } else { &[] };
        let meant = meant.iter().copied().find(|&index| layout.extents[index].contains(&address));
        let Some(index) = meant.or(layout.around(space, address)) else {
            return (format!("{space_name} memory at {address:#x}"), None);
        };
        let (array, Range { start, end }) = (&layout.arrays[index], &layout.extents[index]);
        let place = format!(
            "{space_name} memory at offset {} of `{}` ({} bytes)",
            address - start,
            array.name,
            end - start
        );
        (place, Some(Memory::Array(array.clone())))
    }

    /// Why a race between these two sites may be no bug.
    fn excuse(&self, atomic: u32, other: u32) -> Option<&'static str> {
        let sites = self.launch.sites;
        let (own, others) = (sites.touch(atomic)?, sites.touch(other)?);
        match (own.op, others.op) {
            (Op::CompareExchange(_), Op::Load(_)) if sites[atomic].address == sites[other].address => {
                Some("the read only looks before a compare-and-swap")
            }
            (Op::Load(_), Op::Store(_)) if own.class == Class::Atomic && !sites.marks_atomic_stores => {
                Some("the write may be atomic in the source, which machine code does not show")
            }
            _ => None,
        }
    }

    /// Reports two accesses with no order between them, if their kinds conflict.
    #[cold]
    pub fn clash(&mut self, earlier: Stamp, now: Stamp, bytes: Range<u64>, store: Option<Store>) {
        let (sites, stamps) = (self.launch.sites, [earlier, now]);
        let [Some(a), Some(b)] = stamps.map(|stamp| sites.touch(stamp.site())) else { return };
        let is_allowed = !(a.writes || b.writes) || (a.class, b.class) == (Class::Signal, Class::Atomic);
        if is_allowed || self.seen.contains(&Self::key(Severity::Error, FindingKind::Race, stamps)) {
            return;
        }
        // Threads that all add 1 to what they have read also store one value.
        let repeats = |store: Store| {
            let is_plain = |touch: Touch| touch.writes && touch.class != Class::Atomic;
            is_plain(a)
                && is_plain(b)
                && store.repeats(earlier, now, b.space, bytes.clone())
                && !sites.is_update(now.site())
        };
        let excuse = match store.is_some_and(repeats) {
            true => Some("both store the same value"),
            false => self.excuse(earlier.site(), now.site()).or(self.excuse(now.site(), earlier.site())),
        };
        let severity = if excuse.is_some() { Severity::Note } else { Severity::Error };
        self.report(severity, FindingKind::Race, stamps, |this| {
            let (place, memory) = this.place(now, bytes.start);
            let remark = excuse.map(|excuse| format!(", but {excuse}")).unwrap_or_default();
            (format!("race in {place}{remark}"), vec![this.party(earlier), this.party(now)], memory)
        });
    }

    /// Looks at each word that `run` reads. Its first byte is at `start` in `written`.
    #[cold]
    pub fn unwritten(
        &mut self,
        touch: Touch,
        now: Stamp,
        lanes: &Lanes,
        run: Run,
        written: &Written,
        start: u64,
    ) {
        let word_bytes = touch.bytes.min(4);
        for offset in (0..run.bytes / word_bytes).map(|word| word * word_bytes) {
            let bytes = start + u64::from(offset)..start + u64::from(offset + word_bytes);
            let Some(gap) = written.first_gap(bytes.clone()) else { continue };
            let (thread, address) = (run.thread + offset / run.each, run.address + (gap - start));
            let piece = start + u64::from(offset - offset % run.each);
            // A structure's padding is shorter than its alignment, which is the size of a copy's pieces.
            if touch.is_copy
                && written.has_any(piece..(start + u64::from(run.bytes)).min(piece + u64::from(run.each)))
            {
                continue;
            }
            // A word with a written byte may be a narrow value that is loaded with its neighbours, as all are in local memory.
            if written.has_any(bytes) {
                if touch.space != Space::Local {
                    self.unwritten_read(Severity::Note, now.by(thread), address);
                }
            } else if touch.writes {
                self.unwritten_read(Severity::Error, now.by(thread), address);
            } else {
                // One run may stand for all the lanes that read an address.
                let own = lanes.address((thread - lanes.first_thread) as usize);
                let alike = ones(lanes.active).filter(|&lane| lanes.address(lane as usize) == own);
                self.answers[(offset % run.each / word_bytes) as usize] |=
                    alike.fold(0, |all, lane| all | 1 << lane);
                if self.sources.read(now.by(thread), touch.space, address) {
                    self.unwritten_read(Severity::Note, now.by(thread), address);
                }
            }
        }
    }

    fn unwritten_read(&mut self, severity: Severity, now: Stamp, address: u64) {
        self.report(severity, FindingKind::Uninitialised, [now; 2], |this| {
            let (place, memory) = this.place(now, address);
            let remark =
                if severity == Severity::Note { ", but it was not seen to reach a result" } else { "" };
            (format!("read of uninitialised {place}{remark}"), vec![this.party(now)], memory)
        });
    }

    #[cold]
    pub fn unwritten_use(&mut self, now: Stamp, deed: &'static str) {
        let source = self.sources.behind(self.launch.sites, now);
        let first = source.map_or(now, |source| source.read);
        self.report(Severity::Error, FindingKind::Uninitialised, [first, now], |this| {
            let user = Party { deed, ..this.party(now) };
            let Some(Source { read, address }) = source else {
                return ("use of uninitialised memory".to_owned(), vec![user], None);
            };
            let (place, memory) = this.place(read, address);
            (format!("read of uninitialised {place}"), vec![this.party(read), user], memory)
        });
    }

    #[cold]
    pub fn overrun(&mut self, now: Stamp, touch: Touch, address: u64, meant: usize) {
        self.report(Severity::Error, FindingKind::Overrun, [now; 2], |this| {
            let layout = &this.launch.layout;
            let (array, Range { start, end }) = (&layout.arrays[meant], &layout.extents[meant]);
            let offset = (address as u32).wrapping_sub(*start as u32) as i32;
            let verb = if touch.writes { "write" } else { "read" };
            let neighbour = layout.around(touch.space, address).filter(|&other| other != meant);
            let remark = neighbour.map(|other| format!(", which lands in `{}`", layout.arrays[other].name));
            let summary = format!(
                "out-of-bounds {}-byte {verb} at offset {offset} of `{}` ({} bytes of {} memory){}",
                touch.bytes,
                array.name,
                end - start,
                space_name(touch.space),
                remark.unwrap_or_default()
            );
            (summary, vec![this.party(now)], Some(Memory::Array(array.clone())))
        });
    }

    #[cold]
    pub fn forbidden(&mut self, now: Stamp, touch: Touch, address: u64) {
        self.report(Severity::Error, FindingKind::Permission, [now; 2], |this| {
            let (place, memory) = this.place(now, address);
            let what = if touch.writes { "write to read-only" } else { "read of write-only" };
            (format!("{what} {place}"), vec![this.party(now)], memory)
        });
    }

    #[cold]
    pub fn dropped_write(&mut self, now: Stamp, place: [u32; 2]) {
        self.report(Severity::Error, FindingKind::DroppedWrite, [now; 2], |this| {
            let [x, y] = place.map(u32::cast_signed);
            let party = Party { deed: "writes", ..this.party(now) };
            (format!("write outside an image, at x = {x} and y = {y}, which is dropped"), vec![party], None)
        });
    }

    #[cold]
    pub fn freed(&mut self, now: Stamp, address: u64, allocation: &Allocation) {
        self.report(Severity::Error, FindingKind::UseAfterFree, [now; 2], |this| {
            let finding = Finding::use_after_free(allocation, address, this.party(now));
            (finding.summary, finding.parties, finding.memory)
        });
    }

    /// `count` threads wait with `present`, and `absent` waits elsewhere or else has exited.
    #[cold]
    pub fn partial_barrier(&mut self, count: u32, present: Stamp, absent: Stamp, has_exited: bool) {
        self.report(Severity::Error, FindingKind::Barrier, [present, absent], |this| {
            let other = this.party(absent);
            let other =
                if has_exited { Party { deed: "has exited", origins: Vec::new(), ..other } } else { other };
            let summary =
                format!("barrier that only {count} of {} threads reach", this.launch.sites.threads());
            (summary, vec![this.party(present), other], None)
        });
    }
}
