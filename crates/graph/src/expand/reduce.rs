//! Reductions, and the stencils that are made of them.

use super::Expander;
use crate::infer::reduced_type;
use crate::node::{AxisMap, Combine, NodeId, Primitive, Scalar};
use crate::operation::{Binary, element_count};
use crate::target::{MOST_CHANNELS, MOST_UNROLLED, THREADS};
use crate::{DataType, Reduction, Stencil};

/// The most elements that one thread reduces in a row, which bounds a sum's rounding error.
const MOST_SERIAL: i64 = 512;

impl Expander {
    /// In several stages, if one would have too few threads.
    pub(super) fn combine(&mut self, combine: Combine, operands: &[NodeId], axes: &[usize]) -> NodeId {
        let (ty, source) = (self.ty(operands[0]), self.shape(operands[0]));
        let mut axes: Vec<usize> = axes.iter().copied().filter(|&axis| source[axis] > 1).collect();
        axes.sort();
        if axes.is_empty() && combine != Combine::Dot {
            return operands[0];
        }
        let mut shape = source.clone();
        let count = axes.iter().map(|&axis| std::mem::replace(&mut shape[axis], 1)).collect::<Vec<_>>();
        let count = element_count(&count);
        let serial = (element_count(&source) / self.target.reducing_threads)
            .clamp(self.target.least_serial, MOST_SERIAL);
        let is_along_lanes =
            source.iter().rposition(|&size| size > MOST_CHANNELS).is_some_and(|axis| axes.contains(&axis));
        let in_part = if is_along_lanes { serial * THREADS } else { serial };
        if count <= in_part.max(MOST_UNROLLED) {
            return self.add(Primitive::Reduce(combine, axes), operands, ty, &shape);
        }
        shape[axes[0]] = (count - 1) / in_part + 1;
        let parts = self.add(Primitive::Reduce(combine, axes.clone()), operands, ty, &shape);
        self.combine(combine.of_parts(), &[parts], &axes)
    }

    fn count(&self, id: NodeId, axes: &[usize]) -> i64 {
        axes.iter().map(|&axis| self.nodes[id].shape[axis]).product()
    }

    fn mean(&mut self, id: NodeId, axes: &[usize]) -> NodeId {
        let sum = self.combine(Combine::Sum, &[id], axes);
        self.with_number(Binary::Divide, sum, self.count(id, axes) as f64)
    }

    pub(super) fn reduction(&mut self, reduction: Reduction, id: NodeId, axes: &[usize]) -> NodeId {
        let ty = reduced_type(reduction, self.ty(id));
        let operand = match reduction {
            Reduction::Sum | Reduction::Product | Reduction::Mean | Reduction::Variance => {
                self.cast(id, ty.widened())
            }
            _ => id,
        };
        let result = match reduction {
            Reduction::Sum => self.combine(Combine::Sum, &[operand], axes),
            Reduction::Product => self.combine(Combine::Product, &[operand], axes),
            Reduction::Min => self.combine(Combine::Min, &[operand], axes),
            Reduction::Max => self.combine(Combine::Max, &[operand], axes),
            Reduction::Mean => self.mean(operand, axes),
            // In two passes, since a sum of squares would cancel.
            Reduction::Variance => {
                let mean = self.mean(operand, axes);
                let distance = self.binary(Binary::Subtract, operand, mean);
                let square = self.binary(Binary::Multiply, distance, distance);
                self.mean(square, axes)
            }
            Reduction::ArgMin => self.first_place(Combine::Min, id, axes),
            Reduction::ArgMax => self.first_place(Combine::Max, id, axes),
        };
        self.cast(result, ty)
    }

    /// If all are NaN, that is the first.
    fn first_place(&mut self, combine: Combine, id: NodeId, axes: &[usize]) -> NodeId {
        let (shape, count, extreme) =
            (self.shape(id), self.count(id, axes), self.combine(combine, &[id], axes));
        let is_extreme = self.binary(Binary::Equal, id, extreme);
        let stride =
            |axis: usize| axes.iter().filter(|&&other| other > axis).map(|&other| shape[other]).product();
        let map = AxisMap::linear(axes.iter().map(|&axis| (axis, stride(axis))), 0);
        let places = self.add(Primitive::Iota, &[], DataType::I32, &[count]);
        let places = self.view(places, vec![map], &shape);
        let beyond = self.like(places, count as f64);
        let candidates = self.map(Scalar::Select, &[is_extreme, places, beyond], DataType::I32);
        let first = self.combine(Combine::Min, &[candidates], axes);
        let [is_found, zero] = [self.with_number(Binary::Less, first, count as f64), self.like(first, 0.0)];
        self.map(Scalar::Select, &[is_found, first, zero], DataType::I32)
    }

    /// The taps' axes go first, so that neighbouring threads work on neighbouring windows.
    pub(super) fn stencil(
        &mut self,
        stencil: &Stencil,
        operands: [NodeId; 2],
        ty: DataType,
        shape: &[i64],
    ) -> NodeId {
        let [source, taps] = operands.map(|operand| self.shape(operand));
        let (rank, all) = (shape.len(), [&taps, shape].concat());
        let windows: Vec<_> = (0..rank).map(|axis| stencil.window(axis, source[axis], taps[axis])).collect();
        let padding: Vec<_> = windows.iter().map(|window| window.padding).collect();
        let padded = self.pad(operands[0], &padding, stencil.boundary);
        let [padded, weights] = [padded, operands[1]].map(|operand| self.cast(operand, ty));
        let maps = windows.iter().enumerate();
        let maps = maps.map(|(axis, window)| {
            AxisMap::linear([(axis, window.dilation), (rank + axis, window.stride)], 0)
        });
        let factors = [self.view(padded, maps.collect(), &all), self.spread(weights, 0.., &all)];
        let axes: Vec<usize> = (0..rank).collect();
        let result = if stencil.reduction == Reduction::Sum {
            self.combine(Combine::Dot, &factors, &axes)
        } else {
            let products = self.binary(Binary::Multiply, factors[0], factors[1]);
            self.reduction(stencil.reduction, products, &axes)
        };
        self.reshape(result, shape)
    }
}
