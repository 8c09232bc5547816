//! Tests accesses against the arrays in shared and local memory.

use crate::lanes::{Lanes, ones};
use crate::order::Stamp;
use crate::reach::Reach;
use crate::reporter::Reporter;
use crate::sites::{Sites, Touch};
use crate::watch::Permissions;
use anywarp_ir::*;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Where a kernel's arrays lie in one launch.
pub(crate) struct Layout<'a> {
    pub arrays: &'a [Array],
    pub extents: Vec<Range<u64>>,
}

impl<'a> Layout<'a> {
    pub fn new(sites: &'a Sites, permissions: &Permissions) -> Self {
        let all = 0..sites.shared_bytes;
        let extent = |array: &Array| match array.extent {
            ArrayExtent::Fixed(ref bytes) => bytes.clone(),
            ArrayExtent::Rest(start) => start..all.end.max(start),
            ArrayExtent::Argument(offset) => {
                permissions.shared_arguments.get(&offset).unwrap_or(&all).clone()
            }
        };
        let extents = sites.arrays.iter().map(extent).map(|bytes| bytes.start.into()..bytes.end.into());
        Layout { arrays: &sites.arrays, extents: extents.collect() }
    }

    /// The index of the smallest array that holds a byte.
    pub fn around(&self, space: Space, address: u64) -> Option<usize> {
        let holds =
            |&index: &usize| self.arrays[index].space == space && self.extents[index].contains(&address);
        (0..self.arrays.len())
            .filter(holds)
            .min_by_key(|&index| self.extents[index].end - self.extents[index].start)
    }

    /// A narrow access to local memory may have been widened to its word.
    fn holds(&self, index: usize, bytes: &Range<u64>) -> bool {
        let extent = &self.extents[index];
        let end = if self.arrays[index].space == Space::Local {
            extent.end.next_multiple_of(4)
        } else {
            extent.end
        };
        extent.start <= bytes.start && bytes.end <= end
    }
}

/// The array that each site of machine code has been seen to access.
#[derive(Default)]
pub(crate) struct Bounds(FxHashMap<u32, usize>);

impl Bounds {
    pub fn check(
        &mut self,
        layout: &Layout,
        reach: &Reach,
        touch: Touch,
        now: Stamp,
        lanes: &Lanes,
        reporter: &mut Reporter,
    ) {
        let address = |lane: u32| u64::from(lanes.low[lane as usize]);
        let seen;
        // A compiler may join accesses to neighbouring variables, so of machine code only the first byte counts.
        let (meant, bytes) = match reach {
            Reach::Any => return,
            Reach::Among(arrays) => (&arrays[..], touch.bytes),
            Reach::OneArray => {
                let Some(array) = self.meant(layout, touch, now, lanes) else { return };
                seen = [array];
                (&seen[..], 1)
            }
        };
        let is_inside = |bytes: Range<u64>| meant.iter().any(|&array| layout.holds(array, &bytes));
        if is_inside(lanes.hull(bytes)) {
            return;
        }
        if let Some(lane) =
            ones(lanes.active).find(|&lane| !is_inside(address(lane)..address(lane) + u64::from(bytes)))
        {
            let distance = |&array: &usize| {
                let extent = &layout.extents[array];
                address(lane).abs_diff(extent.start).min(address(lane).abs_diff(extent.end))
            };
            let nearest = meant.iter().copied().min_by_key(distance).unwrap_or_default();
            reporter.overrun(now.by(lanes.first_thread + lane), touch, address(lane), nearest);
        }
    }

    /// The one that most lanes accessed, the first time that any did.
    fn meant(&mut self, layout: &Layout, touch: Touch, now: Stamp, lanes: &Lanes) -> Option<usize> {
        if let Some(&array) = self.0.get(&now.site()) {
            return Some(array);
        }
        let around = |lane: u32| layout.around(touch.space, lanes.low[lane as usize].into());
        let accessed: Vec<usize> = ones(lanes.active).filter_map(around).collect();
        let count = |array: &usize| accessed.iter().filter(|&other| other == array).count();
        let array = accessed.iter().rev().copied().max_by_key(count)?;
        self.0.insert(now.site(), array);
        Some(array)
    }
}
