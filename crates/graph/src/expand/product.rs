//! Matrix products and convolutions, which are both sums of products over some axes.

use super::Expander;
use crate::blocking::{Arithmetic, Blocking, Problem, round_up};
use crate::node::{AxisMap, Combine, NodeId, Primitive};
use crate::operation::element_count;
use crate::target::{MOST_UNROLLED, Processor};
use crate::{Boundary, DataType};

/// With fewer columns or terms than this, most of a block would idle.
const LEAST_BLOCKED: i64 = 8;
/// A GPU loads at least this many adjacent terms at once.
const LEAST_RUN: i64 = 4;

impl Problem {
    /// Otherwise it is left to a plain reduction.
    pub(super) fn is_worth_blocking(self) -> bool {
        self.columns.min(self.terms) >= LEAST_BLOCKED
            || self.columns > 1 && self.terms > MOST_UNROLLED && self.rows >= LEAST_BLOCKED
    }
}

impl Expander {
    /// The type that a blocked product reads its factors in. The CPU would spend its time on conversions.
    pub(super) fn factor_type(&self, ty: DataType) -> DataType {
        if ty == DataType::F16 && !matches!(self.target.processor, Processor::Cpu { .. }) {
            ty
        } else {
            ty.widened()
        }
    }

    /// How many adjacent terms a convolution should have in place of `count`.
    pub(super) fn padded_terms(&self, count: i64) -> i64 {
        if let Processor::Cpu { .. } = self.target.processor { count } else { round_up(count, LEAST_RUN) }
    }

    /// A product reads each element many times, and so should only have to load it. This stores what lies behind the views that
    /// keep the last axis in one piece.
    pub(super) fn hold(&mut self, mut id: NodeId) {
        loop {
            let node = &self.nodes[id];
            let Some(&source) = node.operands.first() else { return };
            let last = node.shape.len().wrapping_sub(1);
            let keeps_rows = match &node.primitive {
                Primitive::Reshape => {
                    self.nodes[source].shape.last().is_none_or(|&size| size % LEAST_BLOCKED == 0)
                        || self.nodes[source].shape.last() == node.shape.last()
                }
                Primitive::View(maps) => maps.last().is_none_or(|map| {
                    map.terms.contains(&(last, 1)) && map.divisor == 1 && map.fold.is_none()
                }),
                _ => false,
            };
            if !keeps_rows {
                return self.held.push(id);
            }
            id = source;
        }
    }

    /// `[batch.., terms, columns]` with zeros up to whole blocks, in the order that teams read it.
    fn packed(&mut self, id: NodeId, blocking: &Blocking) -> NodeId {
        let (source, batch) = (self.shape(id), blocking.batch);
        let (panel, run) = (blocking.block[1], blocking.packed_terms());
        let terms = round_up(source[batch], blocking.step);
        let columns = round_up(source[batch + 1], panel * blocking.teams[1]);
        let mut amounts = vec![[0, 0]; batch];
        amounts.extend([[0, terms - source[batch]], [0, columns - source[batch + 1]]]);
        let padded = self.pad(id, &amounts, Boundary::Constant(0.0));
        let cut =
            self.reshape(padded, &[&source[..batch], &[terms / run, run, columns / panel, panel]].concat());
        let order = |last: [usize; 4]| Vec::from_iter((0..batch).chain(last.map(|axis| batch + axis)));
        let panels = self.transposed(cut, &order([2, 0, 3, 1]));
        self.held.push(panels);
        let cut = self.transposed(panels, &order([1, 3, 0, 2]));
        self.reshape(cut, &self.shape(padded))
    }

    /// `left` is `[batch.., rows.., terms..]` and held, and `right` is `[batch.., terms, columns]`, with sizes of 1 for the axes that it
    /// stretches along. The result is `[batch.., rows.., columns]`.
    pub(super) fn blocked(&mut self, [left, right]: [NodeId; 2], problem: Problem, shape: &[i64]) -> NodeId {
        let blocking = Blocking::new(problem, self.target);
        let is_unit = matches!(blocking.arithmetic, Arithmetic::Unit(_));
        let right = if is_unit || problem.rows > blocking.block[0] || self.is_constant[right] {
            self.packed(right, &blocking)
        } else {
            self.hold(right);
            right
        };
        let whole = [&shape[..blocking.batch], &self.shape(right)[blocking.batch..]].concat();
        let right = self.broadcast(right, &whole);
        self.add(Primitive::Product(blocking), &[left, right], problem.ty.widened(), shape)
    }

    pub(super) fn matmul(&mut self, [left, right]: [NodeId; 2], ty: DataType, shape: &[i64]) -> NodeId {
        let (last, right_shape) = (shape.len() - 1, self.shape(right));
        let (right_batch, matrix) = right_shape.split_at(right_shape.len() - 2);
        let right_batch = [&vec![1; last - 1 - right_batch.len()], right_batch].concat();
        // Along the other leading axes the right factor stays the same, so they only add rows.
        let batch_axes = right_batch.iter().rposition(|&size| size > 1).map_or(0, |axis| axis + 1);
        let problem = Problem {
            ty,
            batch_axes,
            batch: element_count(&shape[..batch_axes]),
            rows: element_count(&shape[batch_axes..last]),
            columns: matrix[1],
            terms: matrix[0],
            adjacent_terms: matrix[0],
        };
        let left_shape = [&shape[..last], &matrix[..1]].concat();
        let sums = if problem.is_worth_blocking() {
            let [left, right] = [left, right].map(|factor| self.cast(factor, self.factor_type(ty)));
            self.hold(left);
            let left = self.broadcast(left, &left_shape);
            let right = self.reshape(right, &[&right_batch[..batch_axes], matrix].concat());
            self.blocked([left, right], problem, shape)
        } else {
            let left = self.conform(left, ty.widened(), &left_shape);
            let right = self.conform(right, ty.widened(), &[&shape[..last - 1], matrix].concat());
            let all = [&left_shape, &matrix[1..]].concat();
            let factors =
                [self.spread(left, 0.., &all), self.spread(right, (0..last - 1).chain(last..), &all)];
            let sums = self.combine(Combine::Dot, &factors, &[last]);
            self.reshape(sums, shape)
        };
        self.cast(sums, ty)
    }

    /// The place `first * factor + second` of two axes of a view.
    pub(super) fn two_axes(first: usize, factor: i64, second: usize) -> AxisMap {
        AxisMap::linear([(first, factor), (second, 1)], 0)
    }
}
