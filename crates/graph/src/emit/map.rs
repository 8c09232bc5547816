//! A kernel in which each thread computes and stores one tile.

use super::index::{Index, Place};
use super::tile::Tiling;
use super::{Emitter, ceil_div};
use crate::operation::element_count;
use crate::target::{Processor, THREADS};

/// So small a share of threads may idle for each workgroup to stay within one row.
const MOST_IDLE: i64 = 8;
const LEAST_CPU_THREADS: i64 = 32;

impl Emitter<'_> {
    pub fn map(&mut self, tiling: &Tiling) {
        self.for_each_item(&tiling.counts(), tiling.lanes, |this, tile| {
            this.visit(tiling, &tile, this.own, &|this, elements| {
                for (number, &id) in this.own.iter().enumerate() {
                    this.store(id, elements.iter().map(|(place, values)| (place, values[number])));
                }
            })
        });
    }

    /// Launches `team` neighbouring threads for each item in a box, and gives each its item and its number in the team.
    pub fn teams(&mut self, counts: &[i64], lanes: Option<usize>, team: i64) -> (Place, Index) {
        let (mut padded, mut in_group) = (counts.to_vec(), THREADS / team);
        // The CPU's vectors are fastest where they stay within one row, and its workgroups may have any size.
        if let (Processor::Cpu { lanes: width, .. }, Some(axis), 1) =
            (self.context.target.processor, lanes, team)
        {
            let mut sizes = (LEAST_CPU_THREADS..=THREADS).rev().filter(|size| size % width == 0);
            in_group = sizes.find(|size| counts[axis] % size == 0).unwrap_or(THREADS);
        }
        if let Some(count) = lanes.map(|axis| &mut padded[axis]) {
            let whole = ceil_div(*count, in_group) * in_group;
            *count = if whole - *count <= *count / MOST_IDLE { whole } else { *count };
        }
        let [group, thread] = self.launch(ceil_div(element_count(&padded), in_group), in_group * team);
        let (within, member) = self.divide(&thread, team);
        (self.place_in(group * in_group + within, &padded), member)
    }

    pub fn for_each_item(
        &mut self,
        counts: &[i64],
        lanes: Option<usize>,
        body: impl FnOnce(&mut Self, Place),
    ) {
        // A box of no axes still needs one, to tell the threads past its end.
        let sizes = if counts.is_empty() { &[1] } else { counts };
        let (item, _) = self.teams(sizes, lanes, 1);
        self.when_inside(&item, sizes, |this, item| body(this, item[..counts.len()].into()));
    }
}
