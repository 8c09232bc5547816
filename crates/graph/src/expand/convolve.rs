//! Convolutions and pools of `[batch, places.., channels]`.

use super::Expander;
use crate::blocking::{Problem, ceil_div};
use crate::node::{AxisMap, Combine, NodeId};
use crate::operation::{Binary, Pool, Window, element_count};
use crate::target::Processor;
use crate::windows::middle;
use crate::{Boundary, DataType, Windows};

const FEW_CHANNELS: i64 = 8;

/// For each axis of places, the element under a tap. A view has the windows from axis `places` on, and the taps from axis `taps` on.
fn under_taps(windows: &[Window], places: usize, taps: usize) -> Vec<AxisMap> {
    let map = |(axis, window): (usize, &Window)| {
        AxisMap::linear([(places + axis, window.stride), (taps + axis, window.dilation)], 0)
    };
    windows.iter().enumerate().map(map).collect()
}

impl Expander {
    fn windows(&self, id: NodeId, sliding: &Windows, taps: &[i64]) -> Vec<Window> {
        let sizes = middle(&self.nodes[id].shape).iter().zip(taps).enumerate();
        sizes.map(|(axis, (&size, &taps))| sliding.stencil.window(axis, size, taps)).collect()
    }

    fn pad_places(&mut self, id: NodeId, windows: &[Window], number: f64) -> NodeId {
        let amounts: Vec<[i64; 2]> =
            [[0, 0]].into_iter().chain(windows.iter().map(|window| window.padding)).collect();
        self.pad(id, &amounts, Boundary::Constant(number))
    }

    /// Adds zeros to the end of one axis.
    fn lengthen(&mut self, id: NodeId, axis: usize, size: i64) -> NodeId {
        let mut amounts = vec![[0, 0]; axis];
        amounts.push([0, size - self.nodes[id].shape[axis]]);
        self.pad(id, &amounts, Boundary::Constant(0.0))
    }

    pub(super) fn convolve(
        &mut self,
        operands: [NodeId; 2],
        sliding: &Windows,
        ty: DataType,
        shape: &[i64],
    ) -> NodeId {
        let (weights, last) = (self.shape(operands[1]), shape.len() - 1);
        let windows = self.windows(operands[0], sliding, middle(&weights));
        let adjacent_terms =
            if sliding.groups == 1 { self.padded_terms(weights[last]) } else { weights[last] };
        let problem = Problem {
            ty,
            batch_axes: usize::from(sliding.groups > 1),
            batch: sliding.groups,
            rows: element_count(&shape[..last]),
            columns: weights[0] / sliding.groups,
            terms: element_count(middle(&weights)) * adjacent_terms,
            adjacent_terms,
        };
        let is_on_cpu = matches!(self.target.processor, Processor::Cpu { .. });
        let has_runs = is_on_cpu
            && sliding.groups == 1
            && adjacent_terms < FEW_CHANNELS
            && windows[last - 2].dilation == 1;
        let sums = match problem.is_worth_blocking() {
            true if has_runs => self.convolve_by_runs(operands, &windows, problem, shape),
            true => self.convolve_in_blocks(operands, &windows, problem, shape),
            false => self.convolve_by_elements(operands, &windows, problem, shape),
        };
        self.cast(sums, ty)
    }

    /// Each window is a row of a matrix, which is never stored.
    fn convolve_in_blocks(
        &mut self,
        operands: [NodeId; 2],
        windows: &[Window],
        problem: Problem,
        shape: &[i64],
    ) -> NodeId {
        let Problem { batch_axes: first, batch: groups, adjacent_terms, columns, terms, .. } = problem;
        let last = shape.len() - 1;
        let [images, weights] = operands.map(|operand| self.cast(operand, self.factor_type(problem.ty)));
        let images = self.lengthen(images, last, groups * adjacent_terms);
        let weights = self.lengthen(weights, last, adjacent_terms);
        let padded = self.pad_places(images, windows, 0.0);
        // A GPU tests for the padding as it loads. On the CPU that would take the place of arithmetic.
        self.hold(if let Processor::Cpu { .. } = self.target.processor { padded } else { images });

        let batch = &[groups][..first];
        let all = [batch, &shape[..last], &self.shape(weights)[1..]].concat();
        let channel = all.len() - 1;
        let mut maps = vec![AxisMap::axis(first)];
        maps.extend(under_taps(windows, first + 1, first + last));
        maps.push(if groups > 1 {
            Self::two_axes(0, adjacent_terms, channel)
        } else {
            AxisMap::axis(channel)
        });
        let left = self.view(padded, maps, &all);
        let rows = self.reshape(weights, &[batch, &[columns, terms]].concat());
        let right = self.transposed(rows, &Vec::from_iter((0..first).chain([first + 1, first])));
        let sums = self.blocked([left, right], problem, &[batch, &shape[..last], &[columns]].concat());
        let order: Vec<usize> = (first..first + last).chain(0..first).chain([first + last]).collect();
        let side_by_side = self.transposed(sums, &order);
        self.reshape(side_by_side, shape)
    }

    /// Where pixels have few channels, a window's pixels along the last axis of places are taken as one run of terms.
    fn convolve_by_runs(
        &mut self,
        operands: [NodeId; 2],
        windows: &[Window],
        problem: Problem,
        shape: &[i64],
    ) -> NodeId {
        let [images, weights] = operands.map(|operand| self.cast(operand, self.factor_type(problem.ty)));
        let padded = self.pad_places(images, windows, 0.0);
        let ([source, taps], last) = ([padded, weights].map(|id| self.shape(id)), shape.len() - 1);
        let joined = |shape: &[i64]| [&shape[..last - 1], &[element_count(&shape[last - 1..])]].concat();
        let rows = self.reshape(padded, &joined(&source));
        self.held.push(rows);
        let all = [&shape[..last], &joined(&taps)[1..]].concat();
        let mut maps = vec![AxisMap::axis(0)];
        maps.extend(under_taps(&windows[..last - 2], 1, last));
        maps.push(Self::two_axes(last - 1, windows[last - 2].stride * source[last], all.len() - 1));
        let left = self.view(rows, maps, &all);
        let by_output = self.reshape(weights, &[problem.columns, problem.terms]);
        let right = self.transposed(by_output, &[1, 0]);
        self.blocked([left, right], Problem { adjacent_terms: all[all.len() - 1], ..problem }, shape)
    }

    /// For few channels in a group. The view is `[taps.., inputs, batch, places.., groups, outputs]`.
    fn convolve_by_elements(
        &mut self,
        operands: [NodeId; 2],
        windows: &[Window],
        problem: Problem,
        shape: &[i64],
    ) -> NodeId {
        let (weights, last) = (self.shape(operands[1]), shape.len() - 1);
        let all = [&weights[1..], &shape[..last], &[problem.batch, problem.columns]].concat();
        let padded = self.pad_places(operands[0], windows, 0.0);
        let [padded, weights] = [padded, operands[1]].map(|operand| self.cast(operand, problem.ty.widened()));
        let mut maps = vec![AxisMap::axis(last)];
        maps.extend(under_taps(windows, last + 1, 0));
        maps.push(Self::two_axes(2 * last, all[last - 1], last - 1));
        let left = self.view(padded, maps, &all);
        // Neighbouring threads have neighbouring outputs, so that axis of the weights goes last.
        let by_output = self.transposed(weights, &Vec::from_iter((1..=last).chain([0])));
        let maps =
            (0..last).map(AxisMap::axis).chain([Self::two_axes(2 * last, problem.columns, 2 * last + 1)]);
        let right = self.view(by_output, maps.collect(), &all);
        let sums = self.combine(Combine::Dot, &[left, right], &Vec::from_iter(0..last));
        self.reshape(sums, shape)
    }

    /// The taps along an axis, with zeros between them, up to a multiple of the stride. Without a stride they can stay dilated.
    fn spread_taps(&mut self, mut id: NodeId, axis: usize, window: &Window) -> NodeId {
        if window.stride == 1 {
            return id;
        }
        if window.dilation > 1 {
            let mut shape = self.shape(id);
            id = self.reshape(id, &[&shape[..=axis], &[1], &shape[axis + 1..]].concat());
            id = self.lengthen(id, axis + 1, window.dilation);
            shape[axis] *= window.dilation;
            id = self.reshape(id, &shape);
            id = self.stride(id, axis, 0, 1, window.span);
        }
        self.lengthen(id, axis, ceil_div(window.span, window.stride) * window.stride)
    }

    /// With a stride `s`, result `q * s + r` is the sum of `image[q - j] * weights[j * s + r]`. That is a plain convolution with a set of
    /// outputs for each phase `r`, which are then interleaved.
    pub(super) fn convolve_transposed(
        &mut self,
        operands: [NodeId; 2],
        sliding: &Windows,
        ty: DataType,
        shape: &[i64],
    ) -> NodeId {
        let ([images, given], groups) = (operands.map(|operand| self.shape(operand)), sliding.groups);
        let count = shape.len() - 2;
        let windows: Vec<Window> =
            (0..count).map(|axis| sliding.stencil.transposed_window(axis, given[axis + 1])).collect();
        let weights =
            (1..).zip(&windows).fold(operands[1], |id, (axis, window)| self.spread_taps(id, axis, window));
        let phases: Vec<i64> = windows.iter().map(|window| window.stride).collect();
        let taps: Vec<i64> =
            middle(&self.shape(weights)).iter().zip(&phases).map(|(taps, phases)| taps / phases).collect();
        let dilations: Vec<i64> =
            windows.iter().map(|window| if window.stride == 1 { window.dilation } else { 1 }).collect();
        let (inputs, outputs) = (given[0] / groups, given[count + 1]);

        let all = [&[groups], &phases[..], &[outputs], &taps, &[inputs]].concat();
        let flipped = |axis: usize| {
            AxisMap::linear(
                [(count + 2 + axis, -phases[axis]), (1 + axis, 1)],
                (taps[axis] - 1) * phases[axis],
            )
        };
        let mut maps = vec![Self::two_axes(0, inputs, all.len() - 1)];
        maps.extend((0..count).map(flipped).chain([AxisMap::axis(count + 1)]));
        let by_phase = self.view(weights, maps, &all);
        let channels = element_count(&all[..count + 2]);
        let by_phase = self.reshape(by_phase, &[&[channels], &all[count + 2..]].concat());

        let padding: Vec<[i64; 2]> =
            taps.iter().zip(&dilations).map(|(taps, dilation)| [(taps - 1) * dilation; 2]).collect();
        let places: Vec<i64> =
            middle(&images).iter().zip(&padding).map(|(size, padding)| size + padding[0]).collect();
        let plain = Windows::new().padding(padding).dilations(dilations).groups(groups);
        let sums =
            self.convolve([operands[0], by_phase], &plain, ty, &[&shape[..1], &places, &[channels]].concat());

        let sums = self.reshape(sums, &[&shape[..1], &places, &all[..count + 2]].concat());
        let pairs = (1..=count).flat_map(|axis| [axis, count + 1 + axis]);
        let interleaved = self.transposed(
            sums,
            &Vec::from_iter([0].into_iter().chain(pairs).chain([count + 1, 2 * count + 2])),
        );
        let whole: Vec<i64> = places.iter().zip(&phases).map(|(places, phases)| places * phases).collect();
        let result = self.reshape(interleaved, &[&shape[..1], &whole, &shape[count + 1..]].concat());
        (1..)
            .zip(&windows)
            .fold(result, |id, (axis, window)| self.stride(id, axis, window.padding[0], 1, shape[axis]))
    }

    fn over_windows(
        &mut self,
        id: NodeId,
        combine: Combine,
        taps: &[i64],
        windows: &[Window],
        shape: &[i64],
    ) -> NodeId {
        let lowest = if self.ty(id).is_float() { f64::NEG_INFINITY } else { self.ty(id).range()[0] };
        let padded = self.pad_places(id, windows, if combine == Combine::Max { lowest } else { 0.0 });
        let all = [taps, shape].concat();
        let mut maps = vec![AxisMap::axis(taps.len())];
        maps.extend(under_taps(windows, taps.len() + 1, 0));
        maps.push(AxisMap::axis(all.len() - 1));
        let terms = self.view(padded, maps, &all);
        let combined = self.combine(combine, &[terms], &Vec::from_iter(0..taps.len()));
        self.reshape(combined, shape)
    }

    pub(super) fn pool(
        &mut self,
        id: NodeId,
        pool: Pool,
        taps: &[i64],
        sliding: &Windows,
        shape: &[i64],
    ) -> NodeId {
        let windows = self.windows(id, sliding, taps);
        if pool == Pool::Max {
            return self.over_windows(id, Combine::Max, taps, &windows, shape);
        }
        let wide = self.cast(id, DataType::F32);
        let sums = self.over_windows(wide, Combine::Sum, taps, &windows, shape);
        if windows.iter().all(|window| window.padding == [0, 0]) {
            return self.with_number(Binary::Divide, sums, element_count(taps) as f64);
        }
        let one_channel = |shape: &[i64]| [&[1], middle(shape), &[1]].concat();
        let one = self.numbers(DataType::F32, &[1.0], &[]);
        let ones = self.broadcast(one, &one_channel(&self.shape(id)));
        let counts = self.over_windows(ones, Combine::Sum, taps, &windows, &one_channel(shape));
        self.binary(Binary::Divide, sums, counts)
    }
}
