//! `Resize` and `Upsample`. Along each axis, a table says which elements of the input go into each of the result, and with what weights.

use crate::graph::axes as counted;
use crate::onnx::call::{Call, missing};
use crate::{DataType, Resize, Tensor};
use anywarp_runtime::{Error, ErrorKind, Result};

/// The most entries in one axis's table.
const MAX_TAPS: f64 = (1 << 24) as f64;

#[derive(Clone, Copy, PartialEq)]
enum Coordinates {
    HalfPixel,
    HalfPixelSymmetric,
    PytorchHalfPixel,
    HalfPixelForNearest,
    AlignCorners,
    Asymmetric,
    Crop,
}

type Rounding = fn(f64) -> f64;

#[derive(Clone, Copy)]
enum Method {
    Nearest(Rounding),
    Linear,
    /// With its coefficient.
    Cubic(f64),
}

struct Resizer {
    coordinates: Coordinates,
    method: Method,
    is_antialiased: bool,
    excludes_outside: bool,
    /// For places outside a cropped input.
    outside: f64,
}

#[derive(Clone, Copy)]
struct Axis {
    number: usize,
    from: i64,
    to: i64,
    /// The size that the scale gives, before it is rounded to `to`.
    width: f64,
    /// The part of the input to crop, from 0 to 1.
    region: [f64; 2],
}

const COORDINATES: &[(&str, Coordinates)] = &[
    ("half_pixel", Coordinates::HalfPixel),
    ("half_pixel_symmetric", Coordinates::HalfPixelSymmetric),
    ("pytorch_half_pixel", Coordinates::PytorchHalfPixel),
    ("tf_half_pixel_for_nn", Coordinates::HalfPixelForNearest),
    ("align_corners", Coordinates::AlignCorners),
    ("asymmetric", Coordinates::Asymmetric),
    ("tf_crop_and_resize", Coordinates::Crop),
];

const ROUNDINGS: &[(&str, Rounding)] = &[
    ("round_prefer_floor", |place| (place - 0.5).ceil()),
    ("round_prefer_ceil", |place| (place + 0.5).floor()),
    ("floor", f64::floor),
    ("ceil", f64::ceil),
];

impl Method {
    /// How far from a place its weights reach.
    fn reach(self) -> f64 {
        if let Method::Cubic(_) = self { 2.0 } else { 1.0 }
    }

    fn weight(self, distance: f64) -> f64 {
        match (self, distance.abs()) {
            (Method::Cubic(a), x @ ..1.0) => ((a + 2.0) * x - (a + 3.0)) * x * x + 1.0,
            (Method::Cubic(a), x @ ..2.0) => ((x - 5.0) * x + 8.0) * x * a - 4.0 * a,
            (_, x) => (1.0 - x).max(0.0),
        }
    }
}

impl Resizer {
    /// Where an element of the result lies in the input. Each formula divides last, so that ties are exact.
    fn place(&self, Axis { from, to, width, region: [start, end], .. }: Axis, index: i64) -> f64 {
        let (from, index) = (from as f64, index as f64);
        let centre = (index + 0.5) * from / width;
        match self.coordinates {
            Coordinates::PytorchHalfPixel | Coordinates::AlignCorners if to == 1 => 0.0,
            Coordinates::HalfPixel | Coordinates::PytorchHalfPixel => centre - 0.5,
            Coordinates::HalfPixelSymmetric => from / 2.0 * (1.0 - to as f64 / width) + centre - 0.5,
            Coordinates::HalfPixelForNearest => centre,
            Coordinates::AlignCorners => index * (from - 1.0) / (to - 1) as f64,
            Coordinates::Asymmetric => index * from / width,
            Coordinates::Crop if to == 1 => (start + end) * (from - 1.0) / 2.0,
            Coordinates::Crop => {
                start * (from - 1.0) + index * (end - start) * (from - 1.0) / (to - 1) as f64
            }
        }
    }

    fn along<'g>(&self, x: Tensor<'g>, axis: Axis, rank: usize) -> Result<Tensor<'g>> {
        let stretch = if self.is_antialiased { (axis.from as f64 / axis.width).max(1.0) } else { 1.0 };
        let taps = 2.0 * (self.method.reach() * stretch).ceil();
        if taps * axis.to as f64 > MAX_TAPS {
            return Err(Error::new(
                ErrorKind::Limit,
                format!("an axis of {} elements is too long to make", axis.to),
            ));
        }
        let places: Vec<f64> = (0..axis.to).map(|index| self.place(axis, index)).collect();
        let table_shape = [&[axis.to][..], &vec![1; rank - 1 - axis.number]].concat();
        let result = match self.method {
            Method::Nearest(round) => picked(x, axis, places.iter().map(|&place| round(place))),
            _ => self.blended(x, axis, &places, stretch, taps as i64, &table_shape),
        };
        if self.coordinates != Coordinates::Crop {
            return Ok(result);
        }
        let are_inside: Vec<bool> =
            places.iter().map(|place| (0.0..=(axis.from - 1) as f64).contains(place)).collect();
        Ok(x.graph.constant(are_inside, table_shape).select(result, self.outside))
    }

    fn blended<'g>(
        &self,
        x: Tensor<'g>,
        axis: Axis,
        places: &[f64],
        stretch: f64,
        taps: i64,
        table_shape: &[i64],
    ) -> Tensor<'g> {
        let source = |place: f64, tap: i64| place.floor() + (tap + 1 - taps / 2) as f64;
        let weight = |place: f64, tap: i64| match source(place, tap) {
            source if self.excludes_outside && !(0.0..axis.from as f64).contains(&source) => 0.0,
            source => self.method.weight((source - place) / stretch),
        };
        let totals: Vec<f64> =
            places.iter().map(|&place| (0..taps).map(|tap| weight(place, tap)).sum()).collect();
        let term = |tap: i64| {
            let weights: Vec<f32> = places
                .iter()
                .zip(&totals)
                .map(|(&place, total)| (weight(place, tap) / total) as f32)
                .collect();
            picked(x, axis, places.iter().map(|&place| source(place, tap)))
                * x.graph.constant(weights, table_shape)
        };
        (1..taps).fold(term(0), |sum, tap| sum + term(tap))
    }
}

/// The elements at whole places, or at the nearest end. A graph's own resize needs no table, where it does the same.
fn picked(x: Tensor, Axis { number, from, to, .. }: Axis, places: impl Iterator<Item = f64>) -> Tensor {
    let indices: Vec<i32> = places.map(|place| (place as i64).clamp(0, from - 1) as i32).collect();
    if (0..).zip(&indices).all(|(index, &source)| i64::from(source) == (2 * index + 1) * from / (2 * to)) {
        return x.resize_axes(Resize::Nearest, [number as i64], [to]);
    }
    x.gather(x.graph.constant(indices, [to]), number as i64)
}

fn axes(call: &Call, shape: &[i64], is_early: bool) -> Result<Vec<Axis>> {
    let numbers = counted(&call.integers("axes")?.unwrap_or((0..shape.len() as i64).collect()), shape.len())?;
    let froms = numbers.iter().map(|&number| shape[number] as f64);
    let scales = match call.floats("scales")? {
        Some(scales) => Some(scales),
        None => call.known::<f32>(if is_early { 1 } else { 2 })?,
    };
    type Choice = Option<fn(f64, f64) -> f64>;
    let policy: Choice = call.word(
        "keep_aspect_ratio_policy",
        &[("stretch", None), ("not_larger", Some(f64::min as _)), ("not_smaller", Some(f64::max as _))],
    )?;
    let sizes: Vec<(f64, f64)> = match (call.list("sizes", 3)?, scales) {
        (Some(sizes), _) if sizes.len() == numbers.len() => {
            let scale = policy.and_then(|choose| {
                sizes.iter().zip(froms.clone()).map(|(&to, from)| to as f64 / from).reduce(choose)
            });
            let widths =
                sizes.iter().zip(froms).map(|(&to, from)| scale.map_or(to as f64, |scale| scale * from));
            widths.map(|width| ((width + 0.5).floor(), width)).collect()
        }
        // The size is rounded as in `f32`, where 10 times 0.7 is 7.
        (_, Some(scales)) if scales.len() == numbers.len() => scales
            .iter()
            .zip(froms)
            .map(|(&scale, from)| ((scale * from as f32).floor().into(), f64::from(scale) * from))
            .collect(),
        _ => return Err(missing("scales` or `sizes")),
    };
    if !sizes.iter().all(|&(to, _)| to >= 1.0) || shape.contains(&0) {
        return Err(missing("scales` or `sizes"));
    }
    let axis = |(&number, (to, width)): (&usize, (f64, f64))| Axis {
        number,
        from: shape[number],
        to: to as i64,
        width,
        region: [0.0, 1.0],
    };
    Ok(numbers.iter().zip(sizes).map(axis).collect())
}

/// The early form is `Upsample`, and `Resize` before opset 11.
pub fn resize<'g>(call: &Call<'_, 'g>, is_early: bool) -> Result<Tensor<'g>> {
    let (x, shape) = call.with_rank(1)?;
    let mut axes = axes(call, &shape, is_early)?;
    let (round, cubic) = (call.word("nearest_mode", ROUNDINGS)?, call.float("cubic_coeff_a", -0.75)?);
    let methods = [
        ("nearest", Method::Nearest(round)),
        ("linear", Method::Linear),
        ("bilinear", Method::Linear),
        ("cubic", Method::Cubic(cubic)),
    ];
    let mut resizer = Resizer {
        coordinates: if is_early {
            Coordinates::Asymmetric
        } else {
            call.word("coordinate_transformation_mode", COORDINATES)?
        },
        method: call.word("mode", &methods)?,
        is_antialiased: call.flag("antialias", false)?,
        excludes_outside: call.flag("exclude_outside", false)?,
        outside: call.float("extrapolation_value", 0.0)?,
    };
    if resizer.coordinates == Coordinates::Crop {
        let region = call
            .known::<f32>(1)?
            .filter(|region| region.len() == 2 * axes.len())
            .ok_or_else(|| missing("roi"))?;
        let (starts, ends) = region.split_at(axes.len());
        axes.iter_mut()
            .zip(starts.iter().zip(ends))
            .for_each(|(axis, (&start, &end))| axis.region = [start.into(), end.into()]);
    }
    let is_nearest = matches!(resizer.method, Method::Nearest(_));
    let mut result = if is_nearest { x } else { x.cast(DataType::F32) };
    for axis in axes.into_iter().filter(|axis| axis.width != axis.from as f64 || axis.region != [0.0, 1.0]) {
        // The specification names no rounding for the early form. This is ONNX Runtime's.
        if is_nearest && is_early {
            resizer.method = Method::Nearest(if axis.to < axis.from { f64::ceil } else { f64::floor });
        }
        result = resizer.along(result, axis, shape.len())?;
    }
    Ok(if x.data_type().is_float() { result } else { result.rint() }.cast(x.data_type()))
}
