//! Convolutions and pools. A model has its channels second, and a graph has them last.

use super::layers::by_channel;
use crate::blocking::ceil_div;
use crate::onnx::call::{Call, missing, unsupported};
use crate::{Boundary, DataType, Tensor, Windows};
use anywarp_runtime::Result;

#[derive(Clone, Copy, PartialEq)]
enum AutoPad {
    Explicit,
    Valid,
    /// An odd element of the padding goes at the end.
    SameUpper,
    SameLower,
}

/// A node's windows along one axis.
#[derive(Clone, Copy)]
struct Axis {
    size: i64,
    taps: i64,
    stride: i64,
    dilation: i64,
    padding: [i64; 2],
    /// A pool's `ceil_mode`.
    rounds_up: bool,
}

impl Axis {
    fn span(self) -> i64 {
        (self.taps - 1) * self.dilation + 1
    }

    /// What the last window of a pool in `ceil_mode` reaches past the padding. No window starts in the padding at the end.
    fn overhang(self) -> i64 {
        let [before, after] = self.padding;
        let room = before + self.size + after - self.span();
        let last = (room + self.stride - 1).div_euclid(self.stride) * self.stride;
        if self.rounds_up && last < before + self.size { last - room } else { 0 }
    }
}

impl AutoPad {
    fn split(self, total: i64) -> [i64; 2] {
        let less = total.div_euclid(2);
        if self == AutoPad::SameUpper { [less, total - less] } else { [total - less, less] }
    }

    fn keeps_size(self) -> bool {
        matches!(self, AutoPad::SameUpper | AutoPad::SameLower)
    }
}

fn list(call: &Call, name: &str, length: usize, least: i64) -> Result<Vec<i64>> {
    let list = call.integers(name)?.unwrap_or(vec![least; length]);
    Some(list)
        .filter(|list| list.len() == length && list.iter().all(|&number| number >= least))
        .ok_or_else(|| missing(name))
}

/// With the padding that the node spells out.
fn given_axes(call: &Call, taps: &[i64]) -> Result<(Vec<Axis>, AutoPad)> {
    let (_, shape) = call.with_rank(3)?;
    let count = shape.len() - 2;
    if taps.len() != count
        || taps.iter().any(|&taps| taps < 1)
        || call.integers("kernel_shape")?.is_some_and(|own| own != taps)
    {
        return Err(missing("kernel_shape"));
    }
    let (strides, dilations) = (list(call, "strides", count, 1)?, list(call, "dilations", count, 1)?);
    let pads = list(call, "pads", 2 * count, 0)?;
    use AutoPad::*;
    let mode = call.word(
        "auto_pad",
        &[
            ("NOTSET", Explicit),
            ("", Explicit),
            ("VALID", Valid),
            ("SAME_UPPER", SameUpper),
            ("SAME_LOWER", SameLower),
        ],
    )?;
    let axis = |n: usize| {
        let padding = if mode == Explicit { [pads[n], pads[count + n]] } else { [0, 0] };
        Axis {
            size: shape[2 + n],
            taps: taps[n],
            stride: strides[n],
            dilation: dilations[n],
            padding,
            rounds_up: false,
        }
    };
    Ok(((0..count).map(axis).collect(), mode))
}

fn padded_axes(call: &Call, taps: &[i64]) -> Result<Vec<Axis>> {
    let (mut axes, mode) = given_axes(call, taps)?;
    for axis in axes.iter_mut().filter(|_| mode.keeps_size()) {
        axis.padding = mode
            .split(((ceil_div(axis.size, axis.stride) - 1) * axis.stride + axis.span() - axis.size).max(0));
    }
    Ok(axes)
}

fn windows(axes: &[Axis], padding: impl Fn(&Axis) -> [i64; 2]) -> Windows {
    let each = |field: fn(&Axis) -> i64| Vec::from_iter(axes.iter().map(field));
    Windows::new()
        .strides(each(|axis| axis.stride))
        .dilations(each(|axis| axis.dilation))
        .padding(Vec::from_iter(axes.iter().map(padding)))
}

fn channels_last(x: Tensor) -> Tensor {
    x.permute(Vec::from_iter([0].into_iter().chain(2..x.shape().len() as i64).chain([1])))
}

pub fn with_channels_last<'g>(x: Tensor<'g>, layer: impl FnOnce(Tensor<'g>) -> Tensor<'g>) -> Tensor<'g> {
    let last = x.shape().len() as i64 - 1;
    layer(channels_last(x)).permute(Vec::from_iter([0, last].into_iter().chain(1..last)))
}

fn biased<'g>(call: &Call<'_, 'g>, sums: Tensor<'g>) -> Result<Tensor<'g>> {
    let rank = call.input(0)?.shape().len();
    Ok(call.optional(2).map_or(sums, |bias| sums + by_channel(bias, rank)))
}

fn pad_places<'g>(x: Tensor<'g>, amounts: impl Iterator<Item = [i64; 2]>) -> Tensor<'g> {
    x.pad(Vec::from_iter([[0, 0]; 2].into_iter().chain(amounts)), Boundary::Constant(0.0))
}

pub fn convolution<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let (x, weights) = (call.input(0)?, call.input(1)?);
    let axes = padded_axes(call, weights.shape().get(2..).unwrap_or_default())?;
    let windows = windows(&axes, |axis| axis.padding).groups(call.integer("group", 1)?);
    biased(call, with_channels_last(x, |x| x.convolve(channels_last(weights), windows).unrounded()))
}

pub fn transposed_convolution<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let (x, weights) = (call.input(0)?, call.input(1)?);
    let (mut axes, mode) = given_axes(call, weights.shape().get(2..).unwrap_or_default())?;
    let (count, wanted) = (axes.len(), call.integers("output_shape")?);
    let wanted = wanted
        .as_ref()
        .map(|sizes| sizes.get(sizes.len().wrapping_sub(count)..).ok_or_else(|| missing("output_shape")))
        .transpose()?;
    for (number, (axis, extra)) in axes.iter_mut().zip(list(call, "output_padding", count, 0)?).enumerate() {
        let whole = (axis.size - 1) * axis.stride + axis.span() + extra;
        if let Some(size) =
            wanted.map(|sizes| sizes[number]).or(mode.keeps_size().then_some(axis.size * axis.stride))
        {
            axis.padding = if size <= whole { mode.split(whole - size) } else { [0, whole - size] };
        }
        axis.padding[1] -= extra;
    }
    let windows =
        windows(&axes, |axis| axis.padding.map(|amount| amount.max(0))).groups(call.integer("group", 1)?);
    let sums = with_channels_last(x, |x| x.convolve_transposed(channels_last(weights), windows));
    biased(call, pad_places(sums, axes.iter().map(|axis| [0, (-axis.padding[1]).max(0)])))
}

/// The size of a pool's window, and its axes.
fn pool_axes(call: &Call) -> Result<(Vec<i64>, Vec<Axis>)> {
    let taps = call.integers("kernel_shape")?.unwrap_or_default();
    let (axes, rounds_up) = (padded_axes(call, &taps)?, call.flag("ceil_mode", false)?);
    Ok((taps, axes.into_iter().map(|axis| Axis { rounds_up, ..axis }).collect()))
}

pub fn average_pool<'g>(call: &Call<'_, 'g>) -> Result<Tensor<'g>> {
    let (taps, mut axes) = pool_axes(call)?;
    let mut x = call.input(0)?;
    let counts_padding = call.flag("count_include_pad", false)?;
    // ONNX's tests count what a dilated window reaches past the padding, and ONNX Runtime does not.
    if counts_padding && axes.iter().any(|axis| axis.dilation > 1 && axis.overhang() > 0) {
        return unsupported("`ceil_mode` with both `count_include_pad` and `dilations`");
    }
    if counts_padding {
        x = pad_places(x, axes.iter().map(|axis| axis.padding));
    }
    for axis in &mut axes {
        let [before, after] = if counts_padding { [0, 0] } else { axis.padding };
        axis.padding = [before, after + axis.overhang()];
    }
    Ok(with_channels_last(x, |x| x.average_pool(taps, windows(&axes, |axis| axis.padding))))
}

pub fn max_pool<'g>(call: &Call<'_, 'g>) -> Result<Vec<Tensor<'g>>> {
    let (taps, mut axes) = pool_axes(call)?;
    axes.iter_mut().for_each(|axis| axis.padding[1] += axis.overhang());
    let (x, has_first_axis_fastest) = (call.input(0)?, call.flag("storage_order", false)?);
    let greatest = with_channels_last(x, |x| x.max_pool(taps, windows(&axes, |axis| axis.padding)));
    if call.output_count() < 2 {
        return Ok(vec![greatest]);
    }
    call.graph().check()?;
    Ok(vec![greatest, places_of(x, greatest, &axes, has_first_axis_fastest)?])
}

/// For each window, the place in all of `x` of its first element that equals `greatest`.
fn places_of<'g>(
    x: Tensor<'g>,
    greatest: Tensor<'g>,
    axes: &[Axis],
    has_first_axis_fastest: bool,
) -> Result<Tensor<'g>> {
    const MAX_TAPS: i64 = 1024;
    let (shape, count) =
        (x.shape(), crate::operation::element_count(&Vec::from_iter(axes.iter().map(|axis| axis.taps))));
    if count > MAX_TAPS {
        return unsupported(format_args!("giving the places in a window of over {MAX_TAPS} elements"));
    }
    let mut order = Vec::from_iter(0..shape.len());
    if has_first_axis_fastest {
        order[2..].reverse();
    }
    let further = |place: Tensor<'g>, &axis: &usize| place * shape[axis] as f64 + x.coordinates(axis as i64);
    let places = order[1..].iter().fold(x.coordinates(0), further).cast(DataType::I64);
    // The padding has the place -1.
    let [padded, places] =
        [x, places + 1].map(|tensor| pad_places(tensor, axes.iter().map(|axis| axis.padding)));
    let (sizes, mut found) = (greatest.shape(), x.graph.number(DataType::I64, 0.0));
    for mut tap in (0..count).rev() {
        let mut under = [padded, places];
        for (number, axis) in axes.iter().enumerate().rev() {
            let start = tap % axis.taps * axis.dilation;
            let end = start + (sizes[2 + number] - 1) * axis.stride;
            under = under.map(|tensor| tensor.slice_by(2 + number as i64, start..=end, axis.stride));
            tap /= axis.taps;
        }
        found = (under[0].eq(greatest) & under[1].gt(0)).select(under[1], found);
    }
    Ok(found - 1)
}
