//! The operations of one tensor.

use crate::graph::axes as counted;
use crate::operation::{Operation, Slice, Unary};
use crate::{Boundary, DataType, Reduction, Resize, Sizes, Stencil, Tensor};
use anywarp_runtime::Result;
use std::ops::{Bound, RangeBounds};

macro_rules! unary {
    ($($(#[$doc:meta])* $method:ident $unary:ident;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $method(self) -> Self {
            self.unary(stringify!($method), Unary::$unary)
        }
    )*};
}

macro_rules! reductions {
    ($($(#[$doc:meta])* $method:ident $reduction:ident;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $method(self, axes: impl AsRef<[i64]>) -> Self {
            self.reduce(stringify!($method), Reduction::$reduction, axes.as_ref())
        }
    )*};
}

impl Tensor<'_> {
    /// The type of its elements.
    pub fn data_type(self) -> DataType {
        self.graph.kind(self.entry).ty
    }

    /// Its sizes, with [`OPEN`](crate::OPEN) for those that a call decides.
    pub fn shape(self) -> Vec<i64> {
        self.graph.kind(self.entry).shape
    }

    #[track_caller]
    fn apply(self, name: &'static str, operation: impl FnOnce(usize) -> Result<Operation>) -> Self {
        self.graph.record(name, &[self], operation)
    }

    #[track_caller]
    pub(crate) fn unary(self, name: &'static str, unary: Unary) -> Self {
        self.apply(name, |_| Ok(Operation::Unary(unary)))
    }

    unary! {
        /// The magnitude.
        abs Abs;
        /// Rounds down.
        floor Floor;
        /// Rounds up.
        ceil Ceil;
        /// Rounds to the nearest whole number, and halves away from zero.
        round Round;
        /// Rounds to the nearest whole number, and halves to the even one.
        rint Rint;
        /// Clamps to the range from 0 to 1. NaN gives 0.
        saturate Saturate;
        /// The square root.
        sqrt Sqrt;
        /// e to this power.
        exp Exp;
        /// The natural logarithm.
        log Log;
        /// The sine of radians.
        sin Sin;
        /// The cosine of radians.
        cos Cos;
        /// The hyperbolic tangent.
        tanh Tanh;
        /// The error function.
        erf Erf;
        /// From sRGB to linear light, after [`Tensor::saturate`].
        decode_srgb DecodeSrgb;
        /// From linear light to sRGB, after [`Tensor::saturate`].
        encode_srgb EncodeSrgb;
    }

    /// Itself times itself.
    #[track_caller]
    pub fn square(self) -> Self {
        self * self
    }

    /// To a float it rounds to nearest. To an integer it drops the fraction and clamps to the type's range, and
    /// NaN gives 0. To `bool`, all but 0 is true.
    #[track_caller]
    pub fn cast(self, ty: DataType) -> Self {
        self.apply("cast", |_| Ok(Operation::Cast(ty)))
    }
}

/// Reduced axes stay, with a size of 1.
impl<'g> Tensor<'g> {
    #[track_caller]
    pub(crate) fn reduce(self, name: &'static str, reduction: Reduction, axes: &[i64]) -> Self {
        self.apply(name, |rank| Ok(Operation::Reduce(reduction, counted(axes, rank)?)))
    }

    reductions! {
        /// Integers give 32 bits, and `f16` is rounded once, at the end.
        sum Sum;
        /// With the types of [`Tensor::sum`].
        product Product;
        /// A number wins over NaN.
        min Min;
        /// A number wins over NaN.
        max Max;
        /// Integers give `f32`.
        mean Mean;
        /// The mean of the squared distances from the mean.
        variance Variance;
        /// The place of the first least element, as `i32`. Over several axes, the last counts fastest.
        argmin ArgMin;
        /// The place of the first greatest element.
        argmax ArgMax;
    }

    /// Both, with the mean computed once.
    #[track_caller]
    pub fn mean_and_variance(self, axes: impl AsRef<[i64]>) -> (Self, Self) {
        (self.mean(&axes), self.variance(&axes))
    }

    /// The matrix product over the last two axes. The others broadcast.
    #[track_caller]
    pub fn matmul(self, other: Self) -> Self {
        self.graph.record("matmul", &[self, other], |_| Ok(Operation::MatMul))
    }

    /// The weighted sum of each window that fits. The weights have as many axes as the tensor, and are not flipped.
    #[track_caller]
    pub fn stencil(self, weights: Self) -> Self {
        self.stencil_with(weights, Stencil::new())
    }

    /// Floats are combined in `f32`, and the result has this tensor's type. Integers give 32 bits.
    #[track_caller]
    pub fn stencil_with(self, weights: Self, stencil: Stencil) -> Self {
        self.graph.record("stencil", &[self, weights], |_| Ok(Operation::Stencil(stencil)))
    }
}

/// Moving elements.
impl<'g> Tensor<'g> {
    /// Its sizes at each call, as `i32`.
    #[track_caller]
    pub fn shape_of(self) -> Self {
        self.apply("shape_of", |_| Ok(Operation::ShapeOf))
    }

    /// The height and width of `[batch, height, width, channels]`, for [`Tensor::resize`].
    #[track_caller]
    pub fn size(self) -> Self {
        self.shape_of().slice(0, 1..3)
    }

    /// The same elements in the same order. One size may be -1, for what is left.
    #[track_caller]
    pub fn reshape(self, sizes: impl Into<Sizes<'g>>) -> Self {
        let Sizes { list, tensor } = sizes.into();
        self.graph.record("reshape", &[&[self], tensor.as_slice()].concat(), |_| Ok(Operation::Reshape(list)))
    }

    /// Gives `[batch, height, width, channels]` another height and width. Pixel centres are aligned, and edges clamped.
    #[track_caller]
    pub fn resize(self, method: Resize, size: impl Into<Sizes<'g>>) -> Self {
        self.resize_axes(method, [1, 2], size)
    }

    /// [`Tensor::resize`] along any axes.
    #[track_caller]
    pub fn resize_axes(self, method: Resize, axes: impl AsRef<[i64]>, sizes: impl Into<Sizes<'g>>) -> Self {
        let Sizes { list, tensor } = sizes.into();
        self.graph.record("resize", &[&[self], tensor.as_slice()].concat(), |rank| {
            Ok(Operation::Resize(method, counted(axes.as_ref(), rank)?, list))
        })
    }

    /// Axis `n` of the result is axis `order[n]` of this tensor.
    #[track_caller]
    pub fn permute(self, order: impl AsRef<[i64]>) -> Self {
        self.apply("permute", |rank| Ok(Operation::Permute(counted(order.as_ref(), rank)?)))
    }

    /// Exchanges two axes.
    #[track_caller]
    pub fn swap_axes(self, first: i64, second: i64) -> Self {
        self.apply("swap_axes", |rank| {
            let mut order: Vec<usize> = (0..rank).collect();
            order.swap(counted(&[first], rank)?[0], counted(&[second], rank)?[0]);
            Ok(Operation::Permute(order))
        })
    }

    /// Moves the channels from the last of four axes to the second.
    #[track_caller]
    pub fn to_nchw(self) -> Self {
        self.permute([0, 3, 1, 2])
    }

    /// Moves the channels from the second of four axes to the last.
    #[track_caller]
    pub fn to_nhwc(self) -> Self {
        self.permute([0, 2, 3, 1])
    }

    /// Drops every axis whose size is 1. An open one stays.
    #[track_caller]
    pub fn squeeze(self) -> Self {
        let axes = (0..).zip(self.shape()).filter(|&(_, size)| size == 1).map(|(axis, _)| axis);
        self.squeeze_axes(axes.collect::<Vec<_>>())
    }

    /// Drops these axes, whose size is 1.
    #[track_caller]
    pub fn squeeze_axes(self, axes: impl AsRef<[i64]>) -> Self {
        self.apply("squeeze", |rank| Ok(Operation::Squeeze(counted(axes.as_ref(), rank)?)))
    }

    /// Adds axes of size 1, at these places in the result.
    #[track_caller]
    pub fn unsqueeze(self, axes: impl AsRef<[i64]>) -> Self {
        let axes = axes.as_ref();
        self.apply("unsqueeze", |rank| Ok(Operation::Unsqueeze(counted(axes, rank + axes.len())?)))
    }

    /// A part of an axis. A negative place counts from the end.
    #[track_caller]
    pub fn slice(self, axis: i64, range: impl RangeBounds<i64>) -> Self {
        self.slice_by(axis, range, 1)
    }

    /// Every `step`th element of a part of an axis.
    #[track_caller]
    pub fn slice_by(self, axis: i64, range: impl RangeBounds<i64>, step: i64) -> Self {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&-1) => i64::MAX,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&-1) | Bound::Unbounded => None,
            Bound::Included(&last) => Some(last.saturating_add(1)),
            Bound::Excluded(&end) => Some(end),
        };
        self.apply("slice", |rank| {
            Ok(Operation::Slice(Slice { axis: counted(&[axis], rank)?[0], start, end, step }))
        })
    }

    /// An axis in the opposite order.
    #[track_caller]
    pub fn reverse(self, axis: i64) -> Self {
        self.apply("reverse", |rank| Ok(Operation::Reverse(counted(&[axis], rank)?[0])))
    }

    /// Adds so many elements before and after each axis.
    #[track_caller]
    pub fn pad(self, amounts: impl AsRef<[[i64; 2]]>, boundary: Boundary) -> Self {
        self.apply("pad", |_| Ok(Operation::Pad(amounts.as_ref().to_vec(), boundary)))
    }

    /// Pads `[batch, height, width, channels]` at the top, bottom, left and right.
    #[track_caller]
    pub fn pad_2d(self, [top, bottom, left, right]: [i64; 4], boundary: Boundary) -> Self {
        self.pad([[0, 0], [top, bottom], [left, right], [0, 0]], boundary)
    }

    /// In rising order along an axis, with NaN last. [`Tensor::reverse`] makes it fall.
    #[track_caller]
    pub fn sort(self, axis: i64) -> Self {
        self.apply("sort", |rank| Ok(Operation::Sort(counted(&[axis], rank)?[0])))
    }
}
