//! What a graph records. Axes count from 0 here.

use crate::blob::Blob;
use crate::{DataType, Windows};
use anywarp_runtime::Format;

/// A dimension that each call decides.
pub const OPEN: i64 = -1;

/// A tensor's type and shape.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Kind {
    pub ty: DataType,
    pub shape: Vec<i64>,
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let size = |&size: &i64| if size == OPEN { "?".to_owned() } else { size.to_string() };
        write!(f, "{}[{}]", self.ty, self.shape.iter().map(size).collect::<Vec<_>>().join(", "))
    }
}

/// The product of sizes that are not open. It saturates.
pub fn element_count(shape: &[i64]) -> i64 {
    shape.iter().filter(|&&size| size != OPEN).fold(1, |count, &size| count.saturating_mul(size))
}

#[derive(Clone, Debug)]
pub enum Operation {
    /// With its number among the inputs.
    Input(usize, Kind),
    Constant(Blob, Kind),
    /// A tensor with no elements, as a model may have.
    Empty(Kind),
    Unary(Unary),
    Binary(Binary),
    Select,
    Cast(DataType),
    Reduce(Reduction, Vec<usize>),
    MatMul,
    Stencil(Stencil),
    /// The `f32` sums of a product, before they are rounded to `f16`.
    Unrounded,
    Convolve(Windows),
    ConvolveTransposed(Windows),
    /// With a window's sizes.
    Pool(Pool, Vec<i64>, Windows),
    Gather(usize),
    GatherElements(usize),
    Coordinates(usize),
    Broadcast(Vec<i64>),
    ShapeOf,
    /// Without sizes, the second operand holds them.
    Reshape(Option<Vec<i64>>),
    Resize(Resize, Vec<usize>, Option<Vec<i64>>),
    Permute(Vec<usize>),
    Squeeze(Vec<usize>),
    Unsqueeze(Vec<usize>),
    Slice(Slice),
    Reverse(usize),
    Pad(Vec<[i64; 2]>, Boundary),
    Concat(usize),
    Sort(usize),
    /// To the channels of an image, as they lie in memory.
    Encode(Format),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pool {
    Max,
    Average,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Negate,
    Abs,
    Not,
    Floor,
    Ceil,
    Round,
    Rint,
    Saturate,
    Sqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Tanh,
    Erf,
    DecodeSrgb,
    EncodeSrgb,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Pow,
    Minimum,
    Maximum,
    And,
    Or,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Unary {
    pub fn rounds(self) -> bool {
        matches!(self, Unary::Floor | Unary::Ceil | Unary::Round | Unary::Rint)
    }
}

impl Binary {
    pub fn compares(self) -> bool {
        use Binary::*;
        matches!(self, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual)
    }
}

/// How many elements become one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Reduction {
    Sum,
    Product,
    Min,
    Max,
    Mean,
    /// Divided by the number of elements.
    Variance,
    /// The place of the first least element, counted along the reduced axes with the last one fastest.
    ArgMin,
    ArgMax,
}

/// How an element is found between others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Resize {
    /// The one that its centre lies in. On a border, that is the later one.
    Nearest,
    /// A blend of the two nearest along each axis.
    Bilinear,
}

/// What lies beyond the ends of `a b c`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Boundary {
    /// This number.
    Constant(f64),
    /// `a a | a b c | c c`
    Clamp,
    /// `c b | a b c | b a`
    Reflect,
    /// `b a | a b c | c b`
    Symmetric,
    /// `b c | a b c | a b`
    Wrap,
}

/// How [`Tensor::stencil_with`](crate::Tensor::stencil_with) moves its window. Each list has an entry for each axis.
#[derive(Clone, Debug)]
#[must_use]
pub struct Stencil {
    pub(crate) reduction: Reduction,
    pub(crate) boundary: Boundary,
    /// `None` pads so that the size stays.
    padding: Option<Vec<[i64; 2]>>,
    strides: Vec<i64>,
    dilations: Vec<i64>,
}

/// A stencil along one axis.
pub struct Window {
    pub padding: [i64; 2],
    pub stride: i64,
    pub dilation: i64,
    /// From its first tap to its last, both included.
    pub span: i64,
}

impl Default for Stencil {
    fn default() -> Self {
        Self::new()
    }
}

impl Stencil {
    /// A sum wherever the window fits.
    pub fn new() -> Self {
        Stencil {
            reduction: Reduction::Sum,
            boundary: Boundary::Constant(0.0),
            padding: Some(Vec::new()),
            strides: Vec::new(),
            dilations: Vec::new(),
        }
    }

    /// What is made of the products of a window's elements and their weights.
    pub fn reduction(self, reduction: Reduction) -> Self {
        Stencil { reduction, ..self }
    }

    /// What the padding holds. The default is zeros.
    pub fn boundary(self, boundary: Boundary) -> Self {
        Stencil { boundary, ..self }
    }

    /// So many elements before and after.
    pub fn padding(self, amounts: impl AsRef<[[i64; 2]]>) -> Self {
        Stencil { padding: Some(amounts.as_ref().to_vec()), ..self }
    }

    /// Pads so that each size stays, but for the strides. An odd element goes at the end.
    pub fn same_size(self) -> Self {
        Stencil { padding: None, ..self }
    }

    /// The steps from window to window.
    pub fn strides(self, strides: impl AsRef<[i64]>) -> Self {
        Stencil { strides: strides.as_ref().to_vec(), ..self }
    }

    /// The steps from tap to tap.
    pub fn dilations(self, dilations: impl AsRef<[i64]>) -> Self {
        Stencil { dilations: dilations.as_ref().to_vec(), ..self }
    }

    /// Each list's name, length and numbers, and the least that it allows.
    pub(crate) fn lists(&self) -> [(&'static str, usize, &[i64], i64); 3] {
        let padding = self.padding.as_deref().unwrap_or_default();
        [
            ("padding", padding.len(), padding.as_flattened(), 0),
            ("strides", self.strides.len(), &self.strides, 1),
            ("dilations", self.dilations.len(), &self.dilations, 1),
        ]
    }

    pub(crate) fn window(&self, axis: usize, size: i64, taps: i64) -> Window {
        let [stride, dilation] = [&self.strides, &self.dilations].map(|list| *list.get(axis).unwrap_or(&1));
        let span = (taps - 1) * dilation + 1;
        let padding = match &self.padding {
            Some(amounts) => amounts.get(axis).copied().unwrap_or_default(),
            None => {
                let lacking = ((size - 1) / stride * stride + span - size).max(0);
                [lacking / 2, lacking - lacking / 2]
            }
        };
        Window { padding, stride, dilation, span }
    }

    /// A transposed convolution's padding is that of the convolution which would undo its change of size.
    pub(crate) fn transposed_window(&self, axis: usize, taps: i64) -> Window {
        self.window(axis, *self.strides.get(axis).unwrap_or(&1), taps)
    }
}

/// A negative place counts from the end.
#[derive(Clone, Copy, Debug)]
pub struct Slice {
    pub axis: usize,
    pub start: i64,
    pub end: Option<i64>,
    pub step: i64,
}

impl Slice {
    pub fn range(self, size: i64) -> std::ops::Range<i64> {
        let place = |place: i64| if place < 0 { place + size } else { place };
        place(self.start)..self.end.map_or(size, place)
    }
}
