//! Element-wise operations of several tensors, and the numbers that can stand for one.

use crate::operation::{Binary, Kind, Operation, Unary};
use crate::{DataType, Graph, Tensor};

/// A tensor, or a number that takes the type of the tensor beside it.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'g>(Result<Tensor<'g>, f64>);

impl<'g> From<Tensor<'g>> for Operand<'g> {
    fn from(tensor: Tensor<'g>) -> Self {
        Operand(Ok(tensor))
    }
}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl From<$ty> for Operand<'_> {
            fn from(number: $ty) -> Self {
                Operand(Err(number.into()))
            }
        }
    )*};
}

numbers!(f64, f32, i32, u32);

/// A list of sizes, or a tensor that holds them. That tensor can depend on shapes and constants alone.
#[derive(Clone, Debug)]
pub struct Sizes<'g> {
    pub(crate) list: Option<Vec<i64>>,
    pub(crate) tensor: Option<Tensor<'g>>,
}

impl<'g> From<Tensor<'g>> for Sizes<'g> {
    fn from(tensor: Tensor<'g>) -> Self {
        Sizes { list: None, tensor: Some(tensor) }
    }
}

impl From<&[i64]> for Sizes<'_> {
    fn from(list: &[i64]) -> Self {
        Sizes { list: Some(list.to_vec()), tensor: None }
    }
}

impl<const N: usize> From<[i64; N]> for Sizes<'_> {
    fn from(list: [i64; N]) -> Self {
        list[..].into()
    }
}

impl Graph {
    /// Beside `bool`, and beside each other, numbers are `f32`.
    #[track_caller]
    fn typed<'g>(&'g self, name: &'static str, operands: [Operand<'g>; 2]) -> Vec<Tensor<'g>> {
        let mut tensors = Vec::new();
        let other = operands.iter().find_map(|operand| operand.0.ok());
        let ty = other.map(Tensor::data_type).filter(|&ty| ty != DataType::Bool).unwrap_or(DataType::F32);
        for Operand(operand) in operands {
            tensors.push(match operand {
                Ok(tensor) => tensor,
                Err(number) => {
                    self.numbers(name, other.as_slice(), &[number], Kind { ty, shape: Vec::new() })
                }
            });
        }
        tensors
    }

    #[track_caller]
    pub(crate) fn binary<'g>(
        &'g self,
        name: &'static str,
        binary: Binary,
        operands: [Operand<'g>; 2],
    ) -> Tensor<'g> {
        let unchanged = match (binary, operands.map(|operand| operand.0)) {
            (Binary::Add | Binary::Subtract, [Ok(tensor), Err(0.0)])
            | (Binary::Add, [Err(0.0), Ok(tensor)])
            | (Binary::Multiply | Binary::Divide | Binary::Pow, [Ok(tensor), Err(1.0)])
            | (Binary::Multiply, [Err(1.0), Ok(tensor)]) => Some(tensor),
            _ => None,
        };
        match unchanged {
            Some(tensor) if tensor.data_type() != DataType::Bool => tensor,
            _ => self.record(name, &self.typed(name, operands), |_| Ok(Operation::Binary(binary))),
        }
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $name:literal $binary:ident;)*) => {$(
        impl<'g, T: Into<Operand<'g>>> std::ops::$operator<T> for Tensor<'g> {
            type Output = Self;

            #[track_caller]
            fn $method(self, other: T) -> Self {
                self.graph.binary($name, Binary::$binary, [self.into(), other.into()])
            }
        }

        // One float type and one integer type, so that a literal on the left needs no suffix.
        operators!(@left f64, $operator $method $name $binary);
        operators!(@left i32, $operator $method $name $binary);
    )*};
    (@left $number:ty, $operator:ident $method:ident $name:literal $binary:ident) => {
        impl<'g> std::ops::$operator<Tensor<'g>> for $number {
            type Output = Tensor<'g>;

            #[track_caller]
            fn $method(self, other: Tensor<'g>) -> Tensor<'g> {
                other.graph.binary($name, Binary::$binary, [self.into(), other.into()])
            }
        }
    };
}

operators! {
    Add add "+" Add;
    Sub sub "-" Subtract;
    Mul mul "*" Multiply;
    Div div "/" Divide;
    BitAnd bitand "&" And;
    BitOr bitor "|" Or;
}

impl std::ops::Neg for Tensor<'_> {
    type Output = Self;

    #[track_caller]
    fn neg(self) -> Self {
        self.unary("-", Unary::Negate)
    }
}

impl std::ops::Not for Tensor<'_> {
    type Output = Self;

    #[track_caller]
    fn not(self) -> Self {
        self.unary("!", Unary::Not)
    }
}

macro_rules! methods {
    ($($(#[$doc:meta])* $method:ident $binary:ident;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $method(self, other: impl Into<Operand<'g>>) -> Self {
            self.graph.binary(stringify!($method), Binary::$binary, [self.into(), other.into()])
        }
    )*};
}

/// Shapes are aligned at their last axes, and a size of 1 stretches to the other's.
impl<'g> Tensor<'g> {
    methods! {
        /// As C's `pow`. For integers, a negative power gives the whole part of the result.
        pow Pow;
        /// What a division that drops its fraction leaves. It has the sign of this tensor, as with C's `%` and `fmod`.
        remainder Remainder;
        /// The lesser of each pair. A number wins over NaN.
        minimum Minimum;
        /// The greater of each pair. A number wins over NaN.
        maximum Maximum;
        /// `==`, as `bool`.
        eq Equal;
        /// `!=`, as `bool`.
        ne NotEqual;
        /// `<`, as `bool`.
        lt Less;
        /// `<=`, as `bool`.
        le LessOrEqual;
        /// `>`, as `bool`.
        gt Greater;
        /// `>=`, as `bool`.
        ge GreaterOrEqual;
    }

    /// NaN gives `least`.
    #[track_caller]
    pub fn clamp(self, least: impl Into<Operand<'g>>, most: impl Into<Operand<'g>>) -> Self {
        let raised = self.graph.binary("clamp", Binary::Maximum, [self.into(), least.into()]);
        self.graph.binary("clamp", Binary::Minimum, [raised.into(), most.into()])
    }

    /// `then` where this tensor of `bool` holds, and `otherwise` elsewhere.
    #[track_caller]
    pub fn select(self, then: impl Into<Operand<'g>>, otherwise: impl Into<Operand<'g>>) -> Self {
        let choices = self.graph.typed("select", [then.into(), otherwise.into()]);
        self.graph.record("select", &[self, choices[0], choices[1]], |_| Ok(Operation::Select))
    }
}
