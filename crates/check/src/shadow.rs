//! The latest accesses to each byte of a piece of memory.

use crate::lanes::Run;
use crate::order::{Clock, Stamp};

use crate::class::Class;
use crate::written::Written;
use anywarp_ir::overlap;
use std::ops::Range;

/// No access is larger.
const COARSEST: u32 = 4;
/// Each is compared with all before it.
const MAX_FIRSTS: usize = 128;

/// A *cell* is a power of two of bytes, which every access so far has covered wholly or not at all. A *plane*
/// has a stamp for each cell, and is empty until it is needed.
///
/// Reads do not race with each other, and nor do atomics. Of each, a cell keeps the two that are furthest apart,
/// since a thread that is ordered after both of those is after the others too, unless by fences.
pub struct Shadow {
    bytes: usize,
    cell_shift: u32,
    writes: Vec<Stamp>,
    reads: [Vec<Stamp>; 2],
    atomics: [Vec<Stamp>; 2],
    /// Most memory is accessed by one thread. So until two threads meet, they are only listed, and there are no planes.
    firsts: Option<Vec<(Part, Class, Stamp)>>,
    /// The bytes that two threads have read which nothing can order. Any write races with one of them, so further reads add nothing.
    widely_read: Option<Written>,
}

/// The part of a run that lies in a shadow, which begins at the address `base`.
#[derive(Clone, Copy)]
pub struct Part {
    pub run: Run,
    pub base: u64,
}

/// The cells of a [`Part`].
struct Cells {
    range: Range<usize>,
    shift: u32,
    part: Part,
}

impl Cells {
    fn address(&self, cell: usize) -> u64 {
        self.part.base + ((cell as u64) << self.shift)
    }

    /// Each cell, with its thread.
    #[inline]
    fn threads(&self) -> impl Iterator<Item = (usize, u32)> {
        let (run, size) = (self.part.run, 1 << self.shift);
        let skipped = (self.address(self.range.start) - run.address) as u32;
        let (mut thread, mut within) = if skipped == 0 {
            (run.thread, 0)
        } else {
            (run.thread + skipped / run.each, skipped % run.each)
        };
        self.range.clone().map(move |cell| {
            let own = thread;
            within += size;
            if within == run.each {
                (thread, within) = (thread + 1, 0);
            }
            (cell, own)
        })
    }
}

impl Shadow {
    pub fn new(bytes: usize) -> Self {
        let bytes = bytes.next_multiple_of(1 << COARSEST);
        Shadow {
            bytes,
            cell_shift: COARSEST,
            writes: Vec::new(),
            reads: Default::default(),
            atomics: Default::default(),
            firsts: Some(Vec::new()),
            widely_read: None,
        }
    }

    /// Lists an access and says so, or else moves the list to the planes.
    #[inline]
    fn lists(&mut self, part: Part, class: Class, now: Stamp) -> bool {
        let (Some(firsts), run) = (&mut self.firsts, part.run) else { return false };
        let mut met = firsts.iter_mut().filter(|(other, ..)| overlap(&other.run.range(), &run.range()));
        let mut has_replaced = false;
        let is_alone = met.all(|(other, other_class, stamp)| {
            let is_own = other.run == run && stamp.group == now.group;
            if is_own && *other_class == class {
                (*stamp, has_replaced) = (now, true);
            }
            is_own
        });
        if is_alone && (has_replaced || firsts.len() < MAX_FIRSTS) {
            firsts.extend((!has_replaced).then_some((part, class, now)));
            return true;
        }
        for (part, class, stamp) in self.firsts.take().into_iter().flatten() {
            let cells = self.cells(part);
            let plane = match class {
                Class::Read => &mut self.reads[0],
                Class::Atomic => &mut self.atomics[0],
                Class::Write | Class::Signal => &mut self.writes,
            };
            overwrite(filled(plane, self.bytes >> self.cell_shift), &cells, stamp);
        }
        false
    }

    #[inline]
    fn cells(&mut self, part: Part) -> Cells {
        let Part { run, base } = part;
        let shift = (run.address.wrapping_sub(base) | u64::from(run.each)).trailing_zeros();
        if shift < self.cell_shift {
            self.refine(shift);
        }
        let cell =
            |address: u64| (address.saturating_sub(base).min(self.bytes as u64) >> self.cell_shift) as usize;
        Cells { range: cell(run.address)..cell(run.end()), shift: self.cell_shift, part }
    }

    #[cold]
    fn refine(&mut self, shift: u32) {
        let parts = 1 << (std::mem::replace(&mut self.cell_shift, shift) - shift);
        for plane in self.reads.iter_mut().chain(&mut self.atomics).chain([&mut self.writes]) {
            *plane = plane.iter().flat_map(|&stamp| std::iter::repeat_n(stamp, parts)).collect();
        }
    }

    /// Records accesses that are known to race with nothing so far.
    pub fn record(&mut self, part: Part, class: Class, now: Stamp, clock: &Clock) {
        if !self.lists(part, class, now) {
            let cells = self.cells(part);
            self.keep(&cells, class, now, clock);
        }
    }

    /// Records accesses, and gives `clash` each earlier one that is not before them, with the thread and the bytes.
    #[inline]
    pub fn access(
        &mut self,
        part: Part,
        class: Class,
        now: Stamp,
        clock: &Clock,
        clash: &mut impl FnMut(Stamp, u32, Range<u64>),
    ) {
        if self.lists(part, class, now) {
            return;
        }
        if class == Class::Read && self.is_widely_read(part) {
            return;
        }
        let cells = self.cells(part);
        let mut compare = |plane: &[Stamp]| {
            for (cell, thread) in cells.threads() {
                if !clock.is_settled(plane[cell], thread) && !clock.orders(plane[cell], thread) {
                    clash(plane[cell], thread, cells.address(cell)..cells.address(cell + 1));
                }
            }
        };
        let reads = if class == Class::Read { &[][..] } else { &self.reads };
        let atomics = if matches!(class, Class::Atomic | Class::Signal) { &[][..] } else { &self.atomics };
        for planes in [std::slice::from_ref(&self.writes), reads, atomics] {
            planes.iter().take_while(|plane| !plane.is_empty()).for_each(|plane| compare(plane));
        }
        self.keep(&cells, class, now, clock);
    }

    /// And whether nothing has written any of the shadow, which a read would have to be compared with.
    #[inline]
    fn is_widely_read(&self, Part { run, base }: Part) -> bool {
        let bytes = run.address.saturating_sub(base)..(run.end() - base).min(self.bytes as u64);
        let is_unwritten = self.writes.is_empty() && self.atomics[0].is_empty();
        is_unwritten && self.widely_read.as_ref().is_some_and(|read| read.first_gap(bytes).is_none())
    }

    /// Gives `visit` ranges of addresses that cover all accesses, each with its class and the site of one access to it.
    pub fn spans(&self, base: u64, mut visit: impl FnMut(Range<u64>, Class, u32)) {
        for (part, class, stamp) in self.firsts.iter().flatten() {
            visit(
                part.run.address.max(base)..part.run.end().min(base + self.bytes as u64),
                *class,
                stamp.site(),
            );
        }
        for (plane, class) in
            [(&self.writes, Class::Write), (&self.reads[0], Class::Read), (&self.atomics[0], Class::Atomic)]
        {
            let mut start = base;
            for cells in plane.chunk_by(|a, b| a.is_none() == b.is_none() && a.site() == b.site()) {
                let end = start + ((cells.len() as u64) << self.cell_shift);
                if !cells[0].is_none() {
                    visit(start..end, class, cells[0].site());
                }
                start = end;
            }
        }
    }

    #[inline]
    fn keep(&mut self, cells: &Cells, class: Class, now: Stamp, clock: &Clock) {
        let length = self.bytes >> self.cell_shift;
        match class {
            Class::Read => {
                if keep_furthest(&mut self.reads, length, cells, now, clock) {
                    let bytes =
                        (cells.range.start << cells.shift) as u64..(cells.range.end << cells.shift) as u64;
                    self.widely_read
                        .get_or_insert_with(|| Written::none_of(self.bytes as u64))
                        .mark_alone(bytes);
                }
            }
            Class::Atomic => _ = keep_furthest(&mut self.atomics, length, cells, now, clock),
            Class::Write | Class::Signal => overwrite(filled(&mut self.writes, length), cells, now),
        }
    }
}

#[inline]
fn overwrite(plane: &mut [Stamp], cells: &Cells, now: Stamp) {
    cells.threads().for_each(|(cell, thread)| plane[cell] = now.by(thread));
}

#[inline]
fn filled(plane: &mut Vec<Stamp>, length: usize) -> &mut [Stamp] {
    if plane.is_empty() {
        plane.resize(length, Stamp::default());
    }
    plane
}

/// Says whether each cell now has two accesses that nothing can order.
#[inline]
fn keep_furthest(
    [first, second]: &mut [Vec<Stamp>; 2],
    length: usize,
    cells: &Cells,
    now: Stamp,
    clock: &Clock,
) -> bool {
    let mut are_foreign = true;
    let first = &mut filled(first, length)[cells.range.clone()];
    let mut others = second.get_mut(cells.range.clone()).unwrap_or_default();
    for (index, (kept, (_, thread))) in first.iter_mut().zip(cells.threads()).enumerate() {
        let new = now.by(thread);
        if clock.is_settled(*kept, thread) {
            *kept = new;
            are_foreign = false;
            continue;
        }
        are_foreign &= clock.are_strangers(*kept, new);
        if others.is_empty() {
            others = &mut filled(second, length)[cells.range.clone()];
        }
        let other = &mut others[index];
        if kept.distance(new) > kept.distance(*other) || clock.is_settled(*other, thread) {
            *other = new;
        }
    }
    are_foreign
}
