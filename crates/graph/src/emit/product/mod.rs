//! A kernel of one matrix product, and of the element-wise work that follows it. [`Blocking`] says how it is shared out.

mod halves;
mod share;

use super::Emitter;
use super::index::{Index, Place, gcd};
use super::memory::access;
use crate::blocking::{Arithmetic, Blocking, ceil_div};
use crate::node::{Combine, NodeId, Primitive};
use crate::operation::element_count;
use anywarp_ir::*;
use share::Share;

/// A product, and one thread's part in it.
struct Work<'a> {
    id: NodeId,
    blocking: &'a Blocking,
    share: Share,
    batch: Place,
    /// The sizes of the axes that make up the rows.
    row_axes: &'a [i64],
    /// The first row and column of the team's block.
    corner: [Index; 2],
    /// The team's number among those that share the block.
    split: Index,
    sums: Vec<Variable>,
}

impl Emitter<'_> {
    pub fn product(&mut self, id: NodeId) {
        let node = &self.context.nodes[id];
        let Primitive::Product(blocking) = &node.primitive else { return };
        let Blocking { batch, arithmetic, block, teams, splits, turns, .. } = *blocking;
        let (row_axes, columns) =
            (&node.shape[batch..node.shape.len() - 1], node.shape[node.shape.len() - 1]);
        let row_blocks = ceil_div(element_count(row_axes), block[0]);
        let across = [ceil_div(row_blocks, teams[0] * turns), ceil_div(columns, block[1] * teams[1])];
        let groups = [&node.shape[..batch], &across].concat();
        let threads = [teams[0], teams[1], splits, arithmetic.lanes()];
        if let Arithmetic::Unit(_) = arithmetic {
            self.b.function_mut().warp_width = arithmetic.lanes() as u32;
        }
        let [group, thread] = self.launch(element_count(&groups), element_count(&threads));
        let (group, thread) = (self.place_in(group, &groups), self.place_in(thread, &threads));
        let share = self.share(blocking, &thread[3]);
        let sums = share.cells.iter().map(|_| self.b.new_variable(self.register_type(id))).collect();
        let (corner, split) = (Default::default(), thread[2].clone());
        let mut work =
            Work { id, blocking, share, batch: group[..batch].into(), row_axes, corner, split, sums };
        self.repeat(turns, |this, turn| {
            let row_block = (group[batch].clone() * turns + turn) * teams[0] + thread[0].clone();
            let column_block = group[batch + 1].clone() * teams[1] + thread[1].clone();
            work.corner = [row_block * block[0], column_block * block[1]];
            this.add_up(&work);
            this.join_splits(&work, &thread[3]);
            this.when(this.is_within(&work.split, 1), |this| this.finish(&work));
        });
    }

    /// A row or a column beyond the end repeats the last, and its sums are dropped.
    fn add_up(&mut self, work: &Work) {
        let (nodes, Work { blocking, share, batch, row_axes, corner, .. }) = (self.context.nodes, work);
        let [left, right] = [0, 1].map(|side| nodes[work.id].operands[side]);
        work.sums.iter().for_each(|&sum| self.b.set(sum, self.identity(Combine::Dot, nodes[work.id].ty)));
        let row_place = |row: &Index| {
            let row = self.clamp(&(corner[0].clone() + row.clone()), element_count(row_axes) - 1);
            batch.iter().cloned().chain(self.place_in(row, row_axes)).collect()
        };
        let rows: Vec<Place> = share.rows.iter().map(row_place).collect();
        let last_column = nodes[right].shape[batch.len() + 1] - 1;
        let columns: Vec<Index> = share
            .columns
            .iter()
            .map(|column| self.clamp(&(corner[1].clone() + column.clone()), last_column))
            .collect();

        // An outer loop over a convolution's taps leaves the inner one with little but loads.
        let term_axes = &nodes[left].shape[batch.len() + row_axes.len()..];
        let stride = blocking.step * blocking.splits;
        let is_nested = term_axes[term_axes.len() - 1] % stride == 0;
        let (outer_axes, inner_axes) = term_axes.split_at(if is_nested { term_axes.len() - 1 } else { 0 });
        let count = element_count(inner_axes);
        self.repeat(element_count(outer_axes), |this, outer| {
            let taps = this.place_in(outer.clone(), outer_axes);
            this.repeat(ceil_div(count, stride), |this, trip| {
                let first = trip * stride + work.split.clone() * blocking.step;
                let (mut of_left, mut of_right) = (Vec::new(), Vec::new());
                for term in &share.terms {
                    let (term, exists) =
                        this.existing_term(&(first.clone() + term.clone()), count, share.run);
                    of_left.push((
                        taps.iter().cloned().chain(this.place_in(term, inner_axes)).collect::<Place>(),
                        exists,
                    ));
                }
                for term in &share.right_terms {
                    let term = outer.clone() * count + first.clone() + term.clone();
                    of_right.push(this.existing_term(&term, nodes[right].shape[batch.len()], share.run));
                }
                let left_row = |row: &Place| -> Vec<(Place, Value)> {
                    of_left
                        .iter()
                        .map(|(term, exists)| (row.iter().chain(term).cloned().collect(), *exists))
                        .collect()
                };
                let right_column = |column: &Index| -> Vec<(Place, Value)> {
                    let place = |term: &Index| batch.iter().chain([term, column]).cloned().collect();
                    of_right.iter().map(|(term, exists)| (place(term), *exists)).collect()
                };
                let factors =
                    [rows.iter().map(left_row).collect(), columns.iter().map(right_column).collect()];
                match blocking.arithmetic {
                    Arithmetic::Scalar { .. } => this.multiply_by_lane(work, &factors),
                    Arithmetic::Unit(unit) => this.multiply_on_unit(work, unit, &factors),
                }
            })
        });
    }

    /// The nearest of `count` terms, and whether that is `term`. Terms that lie in one `run` stay side by side.
    fn existing_term(&mut self, term: &Index, count: i64, run: i64) -> (Index, Value) {
        if matches!(self.range(term), [_, most] if most < count) {
            return (term.clone(), self.b.boolean(true));
        }
        let grain = gcd(count, run);
        let (piece, within) = self.divide(term, grain);
        (self.clamp(&piece, count / grain - 1) * grain + within, self.is_within(&piece, count / grain))
    }

    fn multiply_by_lane(&mut self, work: &Work, factors: &Factors) {
        let node = &self.context.nodes[work.id];
        let factor = |this: &mut Self, side: usize, (place, exists): &(Place, Value)| {
            let value = this.element(node.operands[side], place);
            this.b.select(*exists, value, this.identity(Combine::Dot, node.ty))
        };
        for term in 0..work.share.terms.len() {
            let right: Vec<Value> = factors[1].iter().map(|column| factor(self, 1, &column[term])).collect();
            for (row, sums) in factors[0].iter().zip(work.sums.chunks(right.len())) {
                let left = factor(self, 0, &row[term]);
                for (&sum, &right) in sums.iter().zip(&right) {
                    self.b.set(sum, self.combine(Combine::Dot, node.ty, self.b.get(sum), &[left, right]));
                }
            }
        }
    }

    fn multiply_on_unit(&mut self, work: &Work, unit: MatrixProduct, factors: &Factors) {
        let operands = &self.context.nodes[work.id].operands;
        for step in &work.share.steps {
            let [lefts, rights] = [0, 1].map(|side| -> Vec<Values> {
                let fragment = |slots: &Vec<[usize; 2]>| {
                    let pairs = slots.as_chunks().0.iter();
                    let word = |pair: &[[usize; 2]; 2]| {
                        self.halves(operands[side], pair.map(|[line, term]| &factors[side][line][term]))
                    };
                    pairs.map(word).collect()
                };
                step[side].iter().map(fragment).collect()
            });
            let pairs = lefts.iter().flat_map(|left| rights.iter().map(move |right| (left, right)));
            for ((left, right), sums) in pairs.zip(work.sums.chunks(unit.c.words())) {
                let b = &self.b;
                let starts: Values = sums.iter().map(|&sum| b.bits_of(b.get(sum))).collect();
                let results = b.matrix_multiply(unit, &[&left[..], right, &starts].concat()[..]);
                sums.iter().zip(results).for_each(|(&sum, bits)| b.set(sum, b.bitcast(Type::F32, bits)));
            }
        }
    }

    /// Leaves the whole sums in the first team. Each round halves the teams that have some.
    fn join_splits(&mut self, work: &Work, lane: &Index) {
        let (lanes, ty) = (work.blocking.arithmetic.lanes(), self.context.nodes[work.id].ty);
        let bytes = i64::from(self.register_type(work.id).bits() / 8);
        let piece = access(Space::Shared, bytes, Order::Plain);
        let team_bytes = work.sums.len() as i64 * lanes * bytes;
        self.b.function_mut().shared_bytes = (work.blocking.splits / 2 * team_bytes) as u32;
        for half in (0..work.blocking.splits.ilog2()).rev().map(|round| 1 << round) {
            let address = |this: &Self, team: &Index, number: usize| {
                this.word(&(team.clone() * team_bytes + (lane.clone() + number as i64 * lanes) * bytes))
            };
            let giver = work.split.clone() - half;
            self.when(self.is_within(&giver, half), |this| {
                for (number, &sum) in work.sums.iter().enumerate() {
                    this.b.store(piece, address(this, &giver, number), &this.words_of(this.b.get(sum))[..]);
                }
            });
            self.b.barrier(Ordered::Shared);
            self.when(self.is_within(&work.split, half), |this| {
                for (number, &sum) in work.sums.iter().enumerate() {
                    let part =
                        this.of_words(work.id, &this.b.load(piece, address(this, &work.split, number)));
                    this.b.set(sum, this.combine(Combine::Sum, ty, this.b.get(sum), &[part]));
                }
            });
            if half > 1 {
                self.b.barrier(Ordered::Shared);
            }
        }
    }

    /// Computes and stores what follows from the sums, in runs of adjacent columns.
    fn finish(&mut self, work: &Work) {
        let shape = &self.context.nodes[work.id].shape;
        let (columns, result) = (shape[shape.len() - 1], self.own[0]);
        let grain = gcd(columns, work.share.column_run);
        let mut cells: Vec<_> = work.share.cells.iter().zip(&work.sums).collect();
        cells.sort();
        for row in cells.chunk_by(|one, other| one.0[0] == other.0[0]) {
            let number = work.corner[0].clone() + row[0].0[0].clone();
            self.when_inside(&[number], &[element_count(work.row_axes)], |this, number| {
                let start: Place = work
                    .batch
                    .iter()
                    .cloned()
                    .chain(this.place_in(number[0].clone(), work.row_axes))
                    .collect();
                for run in row.chunks(grain as usize) {
                    let piece = this.divide(&(work.corner[1].clone() + run[0].0[1].clone()), grain).0;
                    this.when_inside(&[piece], &[columns / grain], |this, piece| {
                        let mut elements = Vec::new();
                        for (step, &(_, &sum)) in (0..).zip(run) {
                            let place: Place =
                                start.iter().cloned().chain([piece[0].clone() * grain + step]).collect();
                            let sum = this.b.get(sum);
                            this.scope().elements.insert((work.id, place.clone()), sum);
                            elements.push((this.element(result, &place), place));
                        }
                        this.store(result, elements.iter().map(|(value, place)| (place, *value)));
                    });
                }
            });
        }
    }
}

/// For each of a thread's rows of the left factor, and columns of the right one: the place of each term, and whether it exists.
type Factors = [Vec<Vec<(Place, Value)>>; 2];
