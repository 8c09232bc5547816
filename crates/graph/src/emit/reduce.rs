//! A kernel of reductions over the same axes. A team of threads loops over the tiles of one part, and
//! then joins its totals by shuffles and through shared memory.

use super::index::{Index, Place};
use super::memory::access;
use super::tile::Tiling;
use super::{Emitter, ceil_div};
use crate::node::{Combine, NodeId, Primitive};
use crate::operation::element_count;
use crate::target::THREADS;
use anywarp_ir::*;

/// A team is no larger than gives each thread about this many elements.
const LEAST_SHARE: i64 = 8;

/// What a thread has so far of one element of one reduction.
#[derive(Clone, Copy)]
struct Total {
    id: NodeId,
    combine: Combine,
    /// Its place along the channels' axis, if that is not reduced.
    channel: Option<(usize, i64)>,
    variable: Variable,
}

impl Emitter<'_> {
    pub fn reduce(&mut self, tiling: &Tiling, axes: &[usize]) {
        let (nodes, counts) = (self.context.nodes, tiling.counts());
        let kept_channels = tiling.channels.filter(|axis| !axes.contains(axis));
        let mut results = nodes[self.own[0]].shape.clone();
        kept_channels.into_iter().for_each(|axis| results[axis] = 1);

        let reduced: Vec<i64> = axes.iter().map(|&axis| counts[axis]).collect();
        let (tiles, parts) = (element_count(&reduced), results[axes[0]]);
        let (in_part, share) = (ceil_div(tiles, parts), nodes.reduced_per_part(self.own[0]) / LEAST_SHARE);
        let is_along_lanes = tiling.lanes.is_none_or(|axis| axes.contains(&axis));
        let team = if is_along_lanes { 1 << share.min(in_part * 3 / 2).clamp(1, THREADS).ilog2() } else { 1 };
        let trips = ceil_div(in_part, team);

        let (result, member) = self.teams(&results, tiling.lanes.filter(|_| !is_along_lanes), team);
        let totals = self.totals(kept_channels);
        let operands: Vec<NodeId> = self.own.iter().flat_map(|&id| nodes[id].operands.clone()).collect();
        self.when_inside(&result, &results, |this, result| {
            this.repeat(trips, |this, trip| {
                let item = (result[axes[0]].clone() * trips + trip) * team + member.clone();
                let mut tile = result.clone();
                axes.iter().zip(this.place_in(item, &reduced)).for_each(|(&axis, index)| tile[axis] = index);
                this.when_inside(&tile, &counts, |this, tile| {
                    this.visit(tiling, &tile, &operands, &|this, elements| {
                        elements
                            .iter()
                            .for_each(|(place, values)| this.accumulate(&totals, &operands, place, values))
                    })
                });
            })
        });
        self.join_team(&totals, team, &member);
        self.when(self.is_within(&member, 1), |this| {
            this.when_inside(&result, &results, |this, result| {
                for total in &totals {
                    let mut place = result.clone();
                    total.channel.into_iter().for_each(|(axis, channel)| place[axis] = channel.into());
                    this.store(total.id, [(&place, this.b.get(total.variable))]);
                }
            })
        });
    }

    fn totals(&self, kept_channels: Option<usize>) -> Vec<Total> {
        let mut totals = Vec::new();
        for (id, node) in self.own.iter().map(|&id| (id, &self.context.nodes[id])) {
            let Primitive::Reduce(combine, _) = node.primitive else { continue };
            for channel in 0..kept_channels.map_or(1, |axis| node.shape[axis]) {
                let variable = self.b.new_variable(self.register_type(id));
                self.b.set(variable, self.identity(combine, node.ty));
                totals.push(Total {
                    id,
                    combine,
                    channel: kept_channels.map(|axis| (axis, channel)),
                    variable,
                });
            }
        }
        totals
    }

    fn add_to(&self, total: &Total, combine: Combine, term: &[Value]) {
        let so_far = self.b.get(total.variable);
        self.b.set(total.variable, self.combine(combine, self.context.nodes[total.id].ty, so_far, term));
    }

    /// `values` has an element of each of `operands`.
    fn accumulate(&self, totals: &[Total], operands: &[NodeId], place: &Place, values: &[Value]) {
        let value =
            |id: &NodeId| operands.iter().position(|operand| operand == id).map(|found| values[found]);
        for total in
            totals.iter().filter(|total| total.channel.is_none_or(|(axis, own)| place[axis].constant == own))
        {
            let term: Values = self.context.nodes[total.id].operands.iter().filter_map(value).collect();
            self.add_to(total, total.combine, &term);
        }
    }

    /// Leaves the team's totals in its first thread.
    fn join_team(&mut self, totals: &[Total], team: i64, member: &Index) {
        let (b, warp) = (&self.b, self.context.target.warp);
        let words_of = |total: &Total| self.words_of(b.get(total.variable));
        let add = |this: &Self, total: &Total, words: &[Value]| {
            this.add_to(total, total.combine.of_parts(), &[this.of_words(total.id, words)])
        };
        for step in 0..team.min(warp).ilog2() {
            let from_other = |word: &Value| b.shuffle(*word, b.xor(b.lane(), 1u32 << step));
            totals.iter().for_each(|total| {
                add(self, total, &words_of(total).iter().map(from_other).collect::<Values>())
            });
        }
        if team <= warp {
            return;
        }
        let words: Values = totals.iter().flat_map(words_of).collect();
        let (word, row_bytes) = (access(Space::Shared, 4, Order::Plain), 4 * words.len() as u32);
        b.function_mut().shared_bytes = (THREADS / warp) as u32 * row_bytes;
        let row = b.mul(b.shr(b.local_index(), warp.ilog2()), row_bytes);
        b.guarded(b.eq(b.and(b.local_index(), warp as u32 - 1), 0), || {
            b.in_pieces(word, row_bytes, row, &words)
        });
        b.barrier(Ordered::Shared);
        self.when(self.is_within(member, 1), |this| {
            this.repeat(team / warp - 1, |this, other| {
                let address = this.b.add(row, this.word(&((other + 1) * row_bytes.into())));
                let mut words = this.b.in_pieces(word, row_bytes, address, &[]).into_iter();
                for total in totals {
                    let count = Size::of(this.register_type(total.id)).words();
                    add(this, total, &words.by_ref().take(count).collect::<Values>());
                }
            })
        });
    }
}
