//! Operations that move elements, and resizing.

use super::Expander;
use crate::node::{AxisMap, Fold, NodeId, Primitive};
use crate::operation::{Binary, Unary};
use crate::{Boundary, DataType, Resize};

impl Expander {
    pub(super) fn view(&mut self, id: NodeId, maps: Vec<AxisMap>, shape: &[i64]) -> NodeId {
        let is_same = self.nodes[id].shape == shape
            && maps
                .iter()
                .enumerate()
                .all(|(axis, map)| shape[axis] == 1 && map.terms.is_empty() || *map == AxisMap::axis(axis));
        if is_same { id } else { self.add(Primitive::View(maps), &[id], self.ty(id), shape) }
    }

    /// A view that changes one axis.
    fn along(&mut self, id: NodeId, axis: usize, map: AxisMap, size: i64) -> NodeId {
        let mut shape = self.shape(id);
        let mut maps: Vec<AxisMap> = (0..shape.len()).map(AxisMap::axis).collect();
        (maps[axis], shape[axis]) = (map, size);
        self.view(id, maps, &shape)
    }

    pub(super) fn stride(&mut self, id: NodeId, axis: usize, start: i64, step: i64, count: i64) -> NodeId {
        self.along(id, axis, AxisMap::linear([(axis, step)], start), count)
    }

    /// Axis `n` of the operand becomes axis `axes[n]` of `shape`, and stretches if it is 1.
    pub(super) fn spread(
        &mut self,
        id: NodeId,
        axes: impl IntoIterator<Item = usize>,
        shape: &[i64],
    ) -> NodeId {
        let map = |(&size, axis)| AxisMap::linear((size > 1).then_some((axis, 1)), 0);
        self.view(id, self.nodes[id].shape.iter().zip(axes).map(map).collect(), shape)
    }

    pub(super) fn broadcast(&mut self, id: NodeId, shape: &[i64]) -> NodeId {
        self.spread(id, shape.len() - self.nodes[id].shape.len().., shape)
    }

    pub(super) fn reshape(&mut self, id: NodeId, shape: &[i64]) -> NodeId {
        if self.nodes[id].shape == shape {
            id
        } else {
            self.add(Primitive::Reshape, &[id], self.ty(id), shape)
        }
    }

    /// Moves the operand to `start` on an axis of `size`.
    fn placed(&mut self, id: NodeId, axis: usize, start: i64, size: i64, fold: Fold) -> NodeId {
        self.along(id, axis, AxisMap::linear([(axis, 1)], -start).folded(fold), size)
    }

    pub(super) fn pad(&mut self, id: NodeId, amounts: &[[i64; 2]], boundary: Boundary) -> NodeId {
        let fold = match boundary {
            Boundary::Constant(_) | Boundary::Clamp => Fold::Clamp,
            Boundary::Reflect => Fold::Reflect,
            Boundary::Symmetric => Fold::Symmetric,
            Boundary::Wrap => Fold::Wrap,
        };
        let padded = amounts.iter().enumerate().filter(|(_, amounts)| **amounts != [0, 0]);
        padded.fold(id, |id, (axis, &[before, after])| {
            let end = before + self.nodes[id].shape[axis];
            let folded = self.placed(id, axis, before, end + after, fold);
            let Boundary::Constant(number) = boundary else { return folded };
            let operands = [folded, self.like(folded, number)];
            self.add(Primitive::Choose(axis, before..end), &operands, self.ty(id), &self.shape(folded))
        })
    }

    /// The pieces have one type.
    pub(super) fn concat(&mut self, pieces: &[NodeId], axis: usize) -> NodeId {
        if let [only] = *pieces {
            return only;
        }
        let (first, second) = pieces.split_at(pieces.len() / 2);
        let [first, second] = [first, second].map(|half| self.concat(half, axis));
        let border = self.nodes[first].shape[axis];
        let size = border + self.nodes[second].shape[axis];
        let halves = [(first, 0), (second, border)]
            .map(|(half, start)| self.placed(half, axis, start, size, Fold::Clamp));
        self.add(Primitive::Choose(axis, 0..border), &halves, self.ty(first), &self.shape(halves[0]))
    }

    /// The centre of element `i` lies at `(2i + 1) * from / (2 * to)`, which is computed in integers so that ties are exact.
    pub(super) fn resize(&mut self, id: NodeId, method: Resize, shape: &[i64]) -> NodeId {
        let (ty, source) = (self.ty(id), self.shape(id));
        let centre = |axis: usize| AxisMap {
            divisor: 2 * shape[axis],
            ..AxisMap::linear([(axis, 2 * source[axis])], source[axis])
        };
        let changed = (0..shape.len()).rev().filter(|&axis| source[axis] != shape[axis]);
        if method == Resize::Nearest || source == shape {
            return changed.fold(id, |id, axis| self.along(id, axis, centre(axis), shape[axis]));
        }
        let wide = self.cast(id, DataType::F32);
        let blended = changed.fold(wide, |id, axis| self.blend(id, axis, centre(axis), shape[axis]));
        let rounded = if ty.is_float() { blended } else { self.unary(Unary::Rint, blended) };
        self.cast(rounded, ty)
    }

    fn blend(&mut self, id: NodeId, axis: usize, centre: AxisMap, size: i64) -> NodeId {
        // Half an element further on, the quotient is the upper neighbour and the remainder its share.
        let upper = AxisMap { offset: centre.offset + size, ..centre };
        let [below, above] = [-1, 0]
            .map(|shift| self.along(id, axis, AxisMap { shift, ..upper.clone() }.folded(Fold::Clamp), size));
        let places = self.add(Primitive::Iota, &[], DataType::I32, &[upper.divisor]);
        let dividend = AxisMap::linear([(0, upper.terms[0].1)], upper.offset).folded(Fold::Wrap);
        let remainder = self.view(places, vec![dividend], &[size]);
        let remainder = self.cast(remainder, DataType::F32);
        let share = self.with_number(Binary::Divide, remainder, upper.divisor as f64);
        let share = self.spread(share, [axis], &self.shape(below));
        let difference = self.binary(Binary::Subtract, above, below);
        let step = self.binary(Binary::Multiply, difference, share);
        self.binary(Binary::Add, below, step)
    }
}
