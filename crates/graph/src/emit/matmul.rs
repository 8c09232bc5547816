//! A matrix product in square tiles. A workgroup copies slabs of both operands to shared memory, and each
//! thread keeps blocks of 4 by 4 sums in registers.

use super::index::{Index, Place};
use super::memory::access;
use super::{Emitter, ceil_div};
use crate::node::{Combine, NodeId};
use crate::operation::element_count;
use crate::target::LEAST_MATMUL_TILE;
use crate::target::THREADS;
use anywarp_ir::*;

/// The threads along each side of a workgroup.
const SIDE: i64 = LEAST_MATMUL_TILE / RUN;
/// A thread's rows and columns come in runs of this many, so that one load fetches each.
const RUN: i64 = 4;
/// The terms of each sum in one slab.
const SLAB: i64 = 16;
const WORD_BYTES: i64 = 4;

impl Emitter<'_> {
    pub fn matmul(&mut self, id: NodeId) {
        let (nodes, node) = (self.context.nodes, &self.context.nodes[id]);
        let (batch, ty) = (node.shape.len() - 2, self.register_type(id));
        let depth = nodes[node.operands[0]].shape[batch + 1];
        let tiles_of = |side: i64| -> Vec<i64> {
            let count = |(axis, &size): (usize, &i64)| if axis < batch { size } else { ceil_div(size, side) };
            node.shape.iter().enumerate().map(count).collect()
        };
        // Larger tiles load half as much, if there are enough of them.
        let is_large = element_count(&tiles_of(2 * LEAST_MATMUL_TILE)) * THREADS
            >= self.context.target.least_threads
            && node.shape[batch..].iter().all(|&size| size > LEAST_MATMUL_TILE);
        let runs = if is_large { 2 } else { 1 };
        let side = runs * LEAST_MATMUL_TILE;
        // A spare run in each row spreads a column over the banks.
        let row_bytes = (side + RUN) * WORD_BYTES;
        self.b.function_mut().shared_bytes = (2 * SLAB * row_bytes) as u32;

        let (tile, thread) = self.teams(&tiles_of(side), None, THREADS);
        let corner = [0, 1].map(|axis| tile[batch + axis].clone() * side);
        let at = |row: Index, column: Index| -> Place {
            tile[..batch].iter().cloned().chain([row, column]).collect()
        };
        let own = <[Index; 2]>::from(self.divide(&thread, SIDE)).map(|index| index * RUN);
        let starts: Vec<i64> = (0..runs).map(|run| run * LEAST_MATMUL_TILE).collect();
        let count = (runs * RUN) as usize;
        let sums: Vec<Variable> = (0..count * count).map(|_| self.b.new_variable(ty)).collect();
        sums.iter().for_each(|&sum| self.b.set(sum, self.identity(Combine::Dot, node.ty)));

        self.repeat(ceil_div(depth, SLAB), |this, slab| {
            for item in (0..side * SLAB).step_by(THREADS as usize).map(|first| thread.clone() + first) {
                // Neighbouring threads fetch neighbours in a row of each operand.
                let ((row, left_term), (right_term, column)) =
                    (this.divide(&item, SLAB), this.divide(&item, side));
                for (operand, (term, across)) in
                    [(left_term, row), (right_term, column)].into_iter().enumerate()
                {
                    let wanted = slab.clone() * SLAB + term.clone();
                    let inner = this.clamp(&wanted, depth - 1);
                    let outer = this
                        .clamp(&(corner[operand].clone() + across.clone()), node.shape[batch + operand] - 1);
                    let place = if operand == 0 { at(outer, inner) } else { at(inner, outer) };
                    let value = this.element(node.operands[operand], &place);
                    let (b, address) =
                        (&this.b, (term + operand as i64 * SLAB) * row_bytes + across * WORD_BYTES);
                    let bits = b.select(this.is_within(&wanted, depth), b.bits_of(value), 0);
                    b.store(access(Space::Shared, WORD_BYTES, Order::Plain), this.word(&address), bits);
                }
            }
            this.b.barrier(Ordered::Shared);
            for term in 0..SLAB {
                let [left, right] = [0, 1].map(|operand| -> Vec<Value> {
                    let words = starts.iter().flat_map(|&start| {
                        let address = (own[operand].clone() + start) * WORD_BYTES
                            + (term + operand as i64 * SLAB) * row_bytes;
                        this.b
                            .load(access(Space::Shared, RUN * WORD_BYTES, Order::Plain), this.word(&address))
                    });
                    words.map(|word| this.b.bitcast(ty, word)).collect()
                });
                for (number, &sum) in sums.iter().enumerate() {
                    let factors = [left[number / count], right[number % count]];
                    this.b.set(sum, this.combine(Combine::Dot, node.ty, this.b.get(sum), &factors));
                }
            }
            this.b.barrier(Ordered::Shared);
        });

        let width = if node.shape[batch + 1] % RUN == 0 { RUN } else { 1 };
        let place = |axis: usize, number: usize| {
            corner[axis].clone() + own[axis].clone() + starts[number / RUN as usize] + number as i64 % RUN
        };
        for (number, _) in sums.iter().enumerate().step_by(width as usize) {
            let [row, column] = [place(0, number / count), place(1, number % count)];
            let tests = [(&row, batch), (&column, batch + 1)]
                .map(|(index, axis)| self.is_within(index, node.shape[axis]));
            let places: Vec<Place> = (0..width).map(|step| at(row.clone(), column.clone() + step)).collect();
            self.when(self.b.and(tests[0], tests[1]), |this| {
                let values: Vec<Value> =
                    sums[number..][..places.len()].iter().map(|&sum| this.b.get(sum)).collect();
                this.store(id, places.iter().zip(values))
            });
        }
    }
}
