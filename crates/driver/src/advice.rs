//! Hints about managed memory. It never moves, so they are only kept for the program to read back.

use crate::{Address, Allocation, lock};
use std::collections::BTreeMap;
use std::ops::Range;

const PAGE_BYTES: u64 = 4096;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Advice {
    ReadMostly,
    PreferredLocation,
    AccessedBy(i32),
    LastPrefetch,
    CoarseGrain,
}

/// For each kind of hint, its value from each of these pages on.
pub(crate) type Hints = BTreeMap<Advice, BTreeMap<u64, Option<i32>>>;

fn pages(range: Range<Address>) -> Range<u64> {
    range.start / PAGE_BYTES..range.end.div_ceil(PAGE_BYTES)
}

fn value_at(steps: &BTreeMap<u64, Option<i32>>, page: u64) -> Option<i32> {
    *steps.range(..=page).next_back()?.1
}

impl Allocation {
    /// `None` withdraws the hint.
    pub fn advise(&self, range: Range<Address>, advice: Advice, value: Option<i32>) {
        let (pages, mut hints) = (pages(range), lock(&self.hints));
        let steps = hints.entry(advice).or_default();
        let after = value_at(steps, pages.end);
        steps.retain(|page, _| !pages.contains(page));
        steps.extend([(pages.start, value), (pages.end, after)]);
    }

    /// The value that every page of the range has.
    pub fn advice(&self, range: Range<Address>, advice: Advice) -> Option<i32> {
        let (pages, hints) = (pages(range), lock(&self.hints));
        let steps = hints.get(&advice)?;
        let first = value_at(steps, pages.start);
        first.filter(|_| steps.range(pages).all(|(_, value)| *value == first))
    }
}
