//! An unfused evaluator, written from `docs/graphs.md`: each operation is a loop that stores its result.

use anywarp::graph::{Boundary, DataType, Reduction, f16};

/// An `f64` holds any element of any type.
#[derive(Clone, Debug)]
pub struct Plain {
    pub ty: DataType,
    pub shape: Vec<i64>,
    pub values: Vec<f64>,
}

pub fn is_float(ty: DataType) -> bool {
    matches!(ty, DataType::F16 | DataType::F32)
}

pub fn cast(ty: DataType, x: f64) -> f64 {
    match ty {
        DataType::Bool => (x != 0.0).into(),
        DataType::U8 => (x as u8).into(),
        DataType::I8 => (x as i8).into(),
        DataType::U16 => (x as u16).into(),
        DataType::I16 => (x as i16).into(),
        DataType::U32 => (x as u32).into(),
        DataType::I32 => (x as i32).into(),
        DataType::F16 => f16::from_f32(x as f32).into(),
        _ => (x as f32).into(),
    }
}

pub fn wrap(ty: DataType, x: i128) -> f64 {
    match ty {
        DataType::U8 => (x as u8).into(),
        DataType::I8 => (x as i8).into(),
        DataType::U16 => (x as u16).into(),
        DataType::I16 => (x as i16).into(),
        DataType::U32 => (x as u32).into(),
        _ => (x as i32).into(),
    }
}

pub fn arithmetic(ty: DataType, operator: char, x: f64, y: f64) -> f64 {
    let (i, j) = (x as i128, y as i128);
    match (operator, is_float(ty)) {
        ('+', true) => cast(ty, x + y),
        ('-', true) => cast(ty, x - y),
        ('*', true) => cast(ty, x * y),
        (_, true) => cast(ty, x / y),
        ('+', _) => wrap(ty, i + j),
        ('-', _) => wrap(ty, i - j),
        ('*', _) => wrap(ty, i * j),
        _ => wrap(ty, i.checked_div(j).unwrap_or(0)),
    }
}

/// The type that sums are taken in.
pub fn wide(ty: DataType) -> DataType {
    match ty {
        DataType::F16 | DataType::F32 => DataType::F32,
        DataType::U8 | DataType::U16 | DataType::U32 => DataType::U32,
        _ => DataType::I32,
    }
}

pub fn reduced_type(reduction: Reduction, ty: DataType) -> DataType {
    match reduction {
        Reduction::ArgMin | Reduction::ArgMax => DataType::I32,
        Reduction::Sum | Reduction::Product if !is_float(ty) => wide(ty),
        Reduction::Mean if !is_float(ty) => DataType::F32,
        _ => ty,
    }
}

/// Before it is rounded to the result's type.
pub fn reduce(reduction: Reduction, ty: DataType, items: &[f64]) -> f64 {
    let fold = |step: &dyn Fn(f64, f64) -> f64| items.iter().copied().reduce(step).unwrap();
    let place_of = |extreme: f64| items.iter().position(|&item| item == extreme).unwrap_or(0) as f64;
    match reduction {
        Reduction::Sum => fold(&|x, y| arithmetic(wide(ty), '+', x, y)),
        Reduction::Product => fold(&|x, y| arithmetic(wide(ty), '*', x, y)),
        Reduction::Min => fold(&f64::min),
        Reduction::Max => fold(&f64::max),
        Reduction::ArgMin => place_of(fold(&f64::min)),
        Reduction::ArgMax => place_of(fold(&f64::max)),
        _ => cast(DataType::F32, items.iter().sum::<f64>() / items.len() as f64),
    }
}

/// Every place in a shape, with the last axis fastest.
pub fn places(shape: &[i64]) -> impl Iterator<Item = Vec<i64>> {
    (0..shape.iter().product()).map(move |mut rest: i64| {
        let mut place = shape.to_vec();
        for index in place.iter_mut().rev() {
            (rest, *index) = (rest / *index, rest % *index);
        }
        place
    })
}

pub fn with(list: &[i64], axis: usize, item: i64) -> Vec<i64> {
    let mut list = list.to_vec();
    list[axis] = item;
    list
}

pub fn broadcast(first: &[i64], second: &[i64]) -> Option<Vec<i64>> {
    let size = |shape: &[i64], back: usize| shape.len().checked_sub(back).map_or(1, |axis| shape[axis]);
    let sizes = (1..=first.len().max(second.len())).rev().map(|back| (size(first, back), size(second, back)));
    sizes.map(|(x, y)| (x == y || x.min(y) == 1).then_some(x.max(y))).collect()
}

impl Plain {
    pub fn new(ty: DataType, shape: &[i64], mut element: impl FnMut(&[i64]) -> f64) -> Plain {
        Plain {
            ty,
            shape: shape.to_vec(),
            values: places(shape).map(|place| cast(ty, element(&place))).collect(),
        }
    }

    /// A place in a shape that this one broadcasts to.
    pub fn at(&self, place: &[i64]) -> f64 {
        let own = place[place.len() - self.shape.len()..].iter().zip(&self.shape);
        self.values
            [own.fold(0, |flat, (&index, &size)| flat * size + if size == 1 { 0 } else { index }) as usize]
    }

    pub fn map(&self, ty: DataType, change: impl Fn(f64) -> f64) -> Plain {
        Plain {
            ty,
            shape: self.shape.clone(),
            values: self.values.iter().map(|&x| cast(ty, change(x))).collect(),
        }
    }

    pub fn zip(&self, other: &Plain, ty: DataType, join: impl Fn(f64, f64) -> f64) -> Plain {
        Plain::new(ty, &broadcast(&self.shape, &other.shape).unwrap(), |place| {
            join(self.at(place), other.at(place))
        })
    }

    /// Element `i` along an axis is element `source(i)`.
    pub fn gather(&self, axis: usize, size: i64, source: impl Fn(i64) -> i64) -> Plain {
        Plain::new(self.ty, &with(&self.shape, axis, size), |place| {
            self.at(&with(place, axis, source(place[axis])))
        })
    }

    pub fn reduce(&self, reduction: Reduction, axes: &[i64]) -> Plain {
        let sizes = |is_reduced| {
            (0..)
                .zip(&self.shape)
                .map(|(axis, &size)| if axes.contains(&axis) == is_reduced { size } else { 1 })
                .collect::<Vec<_>>()
        };
        let window = sizes(true);
        Plain::new(reduced_type(reduction, self.ty), &sizes(false), |corner| {
            let moved =
                |step: Vec<i64>| self.at(&corner.iter().zip(step).map(|(x, y)| x + y).collect::<Vec<_>>());
            reduce(reduction, self.ty, &places(&window).map(moved).collect::<Vec<_>>())
        })
    }

    pub fn pad(&self, amounts: &[[i64; 2]], boundary: Boundary) -> Plain {
        let shape: Vec<i64> =
            self.shape.iter().zip(amounts).map(|(size, [before, after])| before + size + after).collect();
        Plain::new(self.ty, &shape, |place| {
            let mut source: Vec<i64> =
                place.iter().zip(amounts).map(|(index, [before, _])| index - before).collect();
            for (index, &size) in source.iter_mut().zip(&self.shape) {
                while !(0..size).contains(index) {
                    *index = match (boundary, *index < 0) {
                        (Boundary::Constant(number), _) => return number,
                        (Boundary::Wrap, _) => index.rem_euclid(size),
                        (Boundary::Symmetric, true) => -1 - *index,
                        (Boundary::Symmetric, false) => 2 * size - 1 - *index,
                        (Boundary::Reflect, true) if size > 1 => -*index,
                        (Boundary::Reflect, false) if size > 1 => 2 * size - 2 - *index,
                        _ => (*index).clamp(0, size - 1),
                    };
                }
            }
            self.at(&source)
        })
    }

    /// Of a tensor that is already padded.
    pub fn stencil(
        &self,
        weights: &Plain,
        reduction: Reduction,
        strides: &[i64],
        dilations: &[i64],
    ) -> Plain {
        let axes = 0..self.shape.len();
        let count = |axis: usize| {
            (self.shape[axis] - (weights.shape[axis] - 1) * dilations[axis] - 1) / strides[axis] + 1
        };
        let ty = reduced_type(reduction, if is_float(self.ty) { self.ty } else { wide(self.ty) });
        Plain::new(ty, &axes.clone().map(count).collect::<Vec<_>>(), |place| {
            let term = |tap: Vec<i64>| {
                let source: Vec<i64> = axes
                    .clone()
                    .map(|axis| place[axis] * strides[axis] + tap[axis] * dilations[axis])
                    .collect();
                arithmetic(wide(self.ty), '*', self.at(&source), weights.at(&tap))
            };
            reduce(reduction, wide(self.ty), &places(&weights.shape).map(term).collect::<Vec<_>>())
        })
    }

    pub fn matmul(&self, other: &Plain) -> Plain {
        let ((batch, &[rows, depth]), (other_batch, &[_, columns])) =
            (self.shape.split_last_chunk().unwrap(), other.shape.split_last_chunk().unwrap());
        let shape = [broadcast(batch, other_batch).unwrap(), vec![rows, columns]].concat();
        Plain::new(reduced_type(Reduction::Sum, self.ty), &shape, |place| {
            let [left, right] = [place.len() - 1, place.len() - 2];
            let term = |k| {
                arithmetic(
                    wide(self.ty),
                    '*',
                    self.at(&with(place, left, k)),
                    other.at(&with(place, right, k)),
                )
            };
            reduce(Reduction::Sum, self.ty, &(0..depth).map(term).collect::<Vec<_>>())
        })
    }

    pub fn nearest(&self, axis: usize, size: i64) -> Plain {
        self.gather(axis, size, |index| (2 * index + 1) * self.shape[axis] / (2 * size))
    }

    /// In `f32`.
    pub fn bilinear(&self, axis: usize, size: i64) -> Plain {
        Plain::new(DataType::F32, &with(&self.shape, axis, size), |place| {
            let (centre, unit) = ((2 * place[axis] + 1) * self.shape[axis] - size, 2 * size);
            let neighbour = |step: i64| {
                self.at(&with(place, axis, (centre.div_euclid(unit) + step).clamp(0, self.shape[axis] - 1)))
                    as f32
            };
            (neighbour(0) + (neighbour(1) - neighbour(0)) * (centre.rem_euclid(unit) as f32 / unit as f32))
                .into()
        })
    }

    pub fn sort(&self, axis: usize) -> Plain {
        let mut lines = std::collections::HashMap::new();
        Plain::new(self.ty, &self.shape, |place| {
            let line = lines.entry(with(place, axis, 0)).or_insert_with(|| {
                let mut line: Vec<f64> =
                    (0..self.shape[axis]).map(|index| self.at(&with(place, axis, index))).collect();
                line.sort_by(|x, y| x.partial_cmp(y).unwrap_or(x.is_nan().cmp(&y.is_nan())));
                line
            });
            line[place[axis] as usize]
        })
    }
}
