//! The types of a tensor's elements, and conversions of many at once on the host.

use crate::malformed;
use anywarp_runtime::Result;
use half::f16;
use half::slice::HalfFloatSliceExt;

/// The type of a tensor's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum DataType {
    /// Stored as a byte.
    Bool,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    F16,
    F32,
    I64,
}

impl DataType {
    pub(crate) const NAMED: &[(&str, DataType)] = &[
        ("bool", DataType::Bool),
        ("u8", DataType::U8),
        ("i8", DataType::I8),
        ("u16", DataType::U16),
        ("i16", DataType::I16),
        ("u32", DataType::U32),
        ("i32", DataType::I32),
        ("f16", DataType::F16),
        ("f32", DataType::F32),
        ("i64", DataType::I64),
    ];

    /// The size of an element.
    pub fn bytes(self) -> usize {
        match self {
            DataType::Bool | DataType::U8 | DataType::I8 => 1,
            DataType::U16 | DataType::I16 | DataType::F16 => 2,
            DataType::U32 | DataType::I32 | DataType::F32 => 4,
            DataType::I64 => 8,
        }
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, DataType::F16 | DataType::F32)
    }

    pub(crate) fn is_signed(self) -> bool {
        self.range()[0] < 0.0
    }

    /// Its least and greatest finite values.
    pub(crate) fn range(self) -> [f64; 2] {
        let count = 256f64.powi(self.bytes() as i32);
        match self {
            DataType::Bool => [0.0, 1.0],
            DataType::U8 | DataType::U16 | DataType::U32 => [0.0, count - 1.0],
            DataType::I8 | DataType::I16 | DataType::I32 | DataType::I64 => [-count / 2.0, count / 2.0 - 1.0],
            DataType::F16 => [f16::MIN.into(), f16::MAX.into()],
            DataType::F32 => [f32::MIN.into(), f32::MAX.into()],
        }
    }

    /// The type that sums and products of it are taken in.
    pub(crate) fn widened(self) -> DataType {
        match self {
            DataType::F16 | DataType::F32 => DataType::F32,
            DataType::U8 | DataType::U16 | DataType::U32 => DataType::U32,
            DataType::I64 => DataType::I64,
            _ => DataType::I32,
        }
    }

    /// Whether a number is one of its values, or for a float rounds to one.
    pub(crate) fn holds(self, number: f64) -> bool {
        let [least, most] = self.range();
        let is_within = (least..=most).contains(&number);
        if self.is_float() { is_within || !number.is_finite() } else { is_within && number.fract() == 0.0 }
    }
}

impl std::str::FromStr for DataType {
    type Err = anywarp_runtime::Error;

    fn from_str(name: &str) -> Result<Self> {
        crate::text::look_up(name, DataType::NAMED)
    }
}

impl std::fmt::Display for DataType {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(DataType::NAMED[*self as usize].0)
    }
}

/// A Rust type that is a [`DataType`]. No other type can implement it.
pub trait Element: sealed::Element {
    /// Which one it is.
    const TYPE: DataType;
}

mod sealed {
    /// Conversions pass through `f64`, which holds every value of every type but `i64`.
    pub trait Element: Copy + Default {
        fn read(bytes: &[u8]) -> Self;
        fn write(self, bytes: &mut [u8]);
        fn widen(elements: &[Self], numbers: &mut [f64]);
        fn narrow(numbers: &[f64], elements: &mut [Self]);
    }
}

macro_rules! elements {
    ($($ty:ident $variant:ident),*) => {
        $(impl Element for $ty {
            const TYPE: DataType = DataType::$variant;
        })*

        impl DataType {
            /// The bytes of `numbers`, each cast to this type.
            pub(crate) fn encode(self, numbers: &[f64]) -> Vec<u8> {
                match self {$(
                    DataType::$variant => {
                        let mut elements = vec![$ty::default(); numbers.len()];
                        sealed::Element::narrow(numbers, &mut elements);
                        to_bytes(&elements)
                    }
                )*}
            }

            /// The elements of this type in `bytes`, each cast to `T`.
            pub(crate) fn decode<T: Element>(self, bytes: &[u8]) -> Vec<T> {
                match self { $(DataType::$variant => convert(&whole_elements::<$ty>(bytes))),* }
            }
        }
    };
}

elements!(bool Bool, u8 U8, i8 I8, u16 U16, i16 I16, u32 U32, i32 I32, f16 F16, f32 F32, i64 I64);

macro_rules! little_endian {
    () => {
        fn read(bytes: &[u8]) -> Self {
            Self::from_le_bytes(bytes.first_chunk().copied().unwrap_or_default())
        }

        fn write(self, bytes: &mut [u8]) {
            bytes.copy_from_slice(&self.to_le_bytes());
        }
    };
}

macro_rules! one_by_one {
    (|$element:ident| $widened:expr, |$number:ident| $narrowed:expr) => {
        fn widen(elements: &[Self], numbers: &mut [f64]) {
            numbers.iter_mut().zip(elements).for_each(|(number, &$element)| *number = $widened);
        }

        fn narrow(numbers: &[f64], elements: &mut [Self]) {
            elements.iter_mut().zip(numbers).for_each(|(element, &$number)| *element = $narrowed);
        }
    };
}

macro_rules! primitives {
    ($($ty:ty),*) => {$(
        impl sealed::Element for $ty {
            little_endian!();
            one_by_one!(|element| element as f64, |number| number as Self);
        }
    )*};
}

primitives!(u8, i8, u16, i16, u32, i32, f32, i64);

impl sealed::Element for bool {
    fn read(bytes: &[u8]) -> Self {
        bytes[0] != 0
    }

    fn write(self, bytes: &mut [u8]) {
        bytes[0] = self.into();
    }

    one_by_one!(|element| element.into(), |number| number != 0.0);
}

impl sealed::Element for f16 {
    little_endian!();

    fn widen(elements: &[Self], numbers: &mut [f64]) {
        elements.convert_to_f64_slice(numbers);
    }

    fn narrow(numbers: &[f64], elements: &mut [Self]) {
        elements.convert_from_f64_slice(numbers);
    }
}

/// Converts each element as [`Tensor::cast`](crate::Tensor::cast) does.
pub fn convert<From: Element, To: Element>(elements: &[From]) -> Vec<To> {
    const BLOCK: usize = 512;
    if From::TYPE == To::TYPE {
        return whole_elements(&to_bytes(elements));
    }
    let (mut converted, mut block) = (vec![To::default(); elements.len()], [0.0; BLOCK]);
    for (from, to) in elements.chunks(BLOCK).zip(converted.chunks_mut(BLOCK)) {
        From::widen(from, &mut block[..from.len()]);
        To::narrow(&block[..from.len()], to);
    }
    converted
}

/// The elements as a device holds them: little-endian, without gaps.
pub fn to_bytes<T: Element>(elements: &[T]) -> Vec<u8> {
    let mut bytes = vec![0; size_of_val(elements)];
    bytes.chunks_exact_mut(size_of::<T>()).zip(elements).for_each(|(place, element)| element.write(place));
    bytes
}

/// The reverse of [`to_bytes`].
pub fn from_bytes<T: Element>(bytes: &[u8]) -> Result<Vec<T>> {
    if !bytes.len().is_multiple_of(size_of::<T>()) {
        return Err(malformed(format!("{} bytes are no whole number of {}", bytes.len(), T::TYPE)));
    }
    Ok(whole_elements(bytes))
}

fn whole_elements<T: Element>(bytes: &[u8]) -> Vec<T> {
    bytes.chunks_exact(size_of::<T>()).map(T::read).collect()
}
