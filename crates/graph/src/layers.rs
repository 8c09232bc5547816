//! The layers of neural networks.

use crate::graph::axes as counted;
use crate::operation::{Operation, Pool};
use crate::{DataType, Tensor, Windows};

/// Images are `[batch, height, width, channels]`. In place of the height and the width there may be any number of axes.
impl Tensor<'_> {
    /// The weights are `[outputs, height, width, channels / groups]`, and are not flipped. The padding is zeros.
    #[track_caller]
    pub fn convolve(self, weights: Self, windows: Windows) -> Self {
        self.graph.record("convolve", &[self, weights], |_| Ok(Operation::Convolve(windows)))
    }

    /// Each pixel adds a copy of the weights to the result, a stride from its neighbour's. The weights are
    /// `[channels, height, width, outputs / groups]`.
    #[track_caller]
    pub fn convolve_transposed(self, weights: Self, windows: Windows) -> Self {
        self.graph
            .record("convolve_transposed", &[self, weights], |_| Ok(Operation::ConvolveTransposed(windows)))
    }

    /// The greatest element of each window of this size. The padding does not count.
    #[track_caller]
    pub fn max_pool(self, size: impl AsRef<[i64]>, windows: Windows) -> Self {
        self.graph
            .record("max_pool", &[self], |_| Ok(Operation::Pool(Pool::Max, size.as_ref().to_vec(), windows)))
    }

    /// The mean of each window of this size. The padding does not count.
    #[track_caller]
    pub fn average_pool(self, size: impl AsRef<[i64]>, windows: Windows) -> Self {
        let pool = Operation::Pool(Pool::Average, size.as_ref().to_vec(), windows);
        self.graph.record("average_pool", &[self], |_| Ok(pool))
    }

    /// Comes right after a product.
    pub(crate) fn unrounded(self) -> Self {
        self.graph.record("sums", &[self], |_| Ok(Operation::Unrounded))
    }

    /// The type of a result that was computed in `f32`.
    fn float_type(self) -> DataType {
        if self.data_type() == DataType::F16 { DataType::F16 } else { DataType::F32 }
    }

    /// `1 / (1 + exp(-x))`
    #[track_caller]
    pub fn sigmoid(self) -> Self {
        (1.0 / (1.0 + (-self.cast(DataType::F32)).exp())).cast(self.float_type())
    }

    /// The exponentials, scaled so that they add up to 1 along these axes.
    #[track_caller]
    pub fn softmax(self, axes: impl AsRef<[i64]>) -> Self {
        let wide = self.cast(DataType::F32);
        let exponentials = (wide - wide.max(&axes)).exp();
        (exponentials * (1.0 / exponentials.sum(&axes))).cast(self.float_type())
    }

    /// `(x - mean) / sqrt(variance + epsilon)`, with both taken along these axes. Along the last axis this is layer
    /// normalisation, and along the height and the width it is instance normalisation.
    #[track_caller]
    pub fn normalize(self, axes: impl AsRef<[i64]>, epsilon: f64) -> Self {
        let (mean, variance) = self.cast(DataType::F32).mean_and_variance(axes);
        self.normalize_by(mean, variance, epsilon)
    }

    /// The same with a given mean and variance, which is batch normalisation.
    #[track_caller]
    pub fn normalize_by(self, mean: Self, variance: Self, epsilon: f64) -> Self {
        let factor = 1.0 / (variance.cast(DataType::F32) + epsilon).sqrt();
        ((self.cast(DataType::F32) - mean) * factor).cast(self.float_type())
    }

    /// Group normalisation: [`Tensor::normalize`] over all pixels of each of this many groups of channels.
    #[track_caller]
    pub fn normalize_groups(self, groups: i64, epsilon: f64) -> Self {
        let shape = self.shape_of();
        let [batch, channels] = [shape.slice(0, ..1), shape.slice(0, -1..)];
        let pixels_and_groups = self.graph.constant([-1, i32::try_from(groups).unwrap_or(0)], [2]);
        let grouped =
            self.reshape(self.graph.concat([batch, pixels_and_groups, channels / groups as f64], 0));
        grouped.normalize([1, 3], epsilon).reshape(shape)
    }
}

/// A negative index counts from the end. One that is out of range fails the call.
impl Tensor<'_> {
    /// The slices at `indices` along an axis, as NumPy's `take`. The axes of `indices` take the place of that axis.
    #[track_caller]
    pub fn gather(self, indices: Self, axis: i64) -> Self {
        self.graph
            .record("gather", &[self, indices], |rank| Ok(Operation::Gather(counted(&[axis], rank)?[0])))
    }

    /// An element for each of `indices`, which gives its place along one axis. Along the others it has the index's own place.
    #[track_caller]
    pub fn gather_elements(self, indices: Self, axis: i64) -> Self {
        self.graph.record("gather_elements", &[self, indices], |rank| {
            Ok(Operation::GatherElements(counted(&[axis], rank)?[0]))
        })
    }

    /// Each element's place along an axis, as `i32`.
    #[track_caller]
    pub fn coordinates(self, axis: i64) -> Self {
        self.graph
            .record("coordinates", &[self], |rank| Ok(Operation::Coordinates(counted(&[axis], rank)?[0])))
    }

    /// Stretches it as though it were added to a tensor of this shape.
    #[track_caller]
    pub fn broadcast(self, shape: impl AsRef<[i64]>) -> Self {
        self.graph.record("broadcast", &[self], |_| Ok(Operation::Broadcast(shape.as_ref().to_vec())))
    }
}
