//! What goes into a call, and what comes out.

use crate::layout::usual_layout;
use crate::layout::with_pitch;

use crate::layout::Given;
use crate::layout::storage_type;
use crate::node::Layout;
use crate::operation::Kind;
use crate::{Array, DataType, Element, listed, malformed, to_bytes};
use anywarp_runtime::{Buffer, Device, Error, ErrorKind, Extent, Format, Image, Result};
use std::sync::Arc;

/// An array or an image. Clones share its memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Data {
    Array(Array),
    Image(Image),
}

/// [`Data`], a slice of values, or a number. A slice is copied to the device, and takes the input's shape. A number takes its type too.
#[derive(Clone, Debug)]
pub struct Input(pub(crate) Contents);

#[derive(Clone, Debug)]
pub enum Contents {
    Data(Data),
    Slice(DataType, Vec<u8>),
    Number(f64),
}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl From<$ty> for Input {
            fn from(number: $ty) -> Self {
                Input(Contents::Number(number.into()))
            }
        }
    )*};
}

numbers!(f64, f32, i32, u32, bool);

/// The results of a call, by name.
#[derive(Clone, Debug)]
pub struct Outputs(pub(crate) Vec<(String, Data)>);

impl From<&Array> for Data {
    fn from(array: &Array) -> Self {
        Data::Array(array.clone())
    }
}

impl From<&Image> for Data {
    fn from(image: &Image) -> Self {
        Data::Image(image.clone())
    }
}

impl From<&Data> for Data {
    fn from(data: &Data) -> Self {
        data.clone()
    }
}

impl<T: Into<Data>> From<T> for Input {
    fn from(data: T) -> Self {
        Input(Contents::Data(data.into()))
    }
}

impl<T: Element> From<&[T]> for Input {
    fn from(values: &[T]) -> Self {
        Input(Contents::Slice(T::TYPE, to_bytes(values)))
    }
}

impl<T: Element> From<&Vec<T>> for Input {
    fn from(values: &Vec<T>) -> Self {
        values[..].into()
    }
}

impl<T: Element, const N: usize> From<&[T; N]> for Input {
    fn from(values: &[T; N]) -> Self {
        values[..].into()
    }
}

impl Data {
    pub(crate) fn allocate(device: &Device, kind: &Kind, format: Option<Format>) -> Result<Data> {
        Ok(match format {
            Some(format) => {
                Data::Image(device.image(Extent::plane(kind.shape[2] as u32, kind.shape[1] as u32), format)?)
            }
            None => Data::Array(Array::zeros(device, kind.ty, &kind.shape)?),
        })
    }

    pub(crate) fn memory(&self) -> (&Arc<Buffer>, u64) {
        match self {
            Data::Array(array) => array.buffer(),
            Data::Image(image) => image.memory(),
        }
    }

    pub(crate) fn address(&self) -> u64 {
        self.memory().0.address() + self.memory().1
    }

    pub(crate) fn describe(&self, device: &Device) -> Result<Given> {
        let (buffer, offset) = self.memory();
        if !buffer.is_on(device) {
            return Err(malformed("it is on another device"));
        }
        let (kind, format, layout) = match self {
            Data::Array(array) => (array.kind.clone(), None, usual_layout(&array.kind, None)),
            Data::Image(image) => {
                let ([width, height, 1], format) = (image.extent().size(), image.format()) else {
                    return Err(Error::new(
                        ErrorKind::Unsupported,
                        "a graph takes no image with layers or depth",
                    ));
                };
                let shape = [1, height, width, format.channels()].map(i64::from).to_vec();
                let kind = Kind { ty: storage_type(format)?, shape };
                let layout = with_pitch(Layout::dense(kind.ty, &kind.shape), image.pitch(), &kind);
                (kind, Some(format), layout)
            }
        };
        let length = layout.length.min((buffer.size() - offset) as i64);
        let alignment = 1 << (self.address() as i64 | Layout::MOST_ALIGNMENT).trailing_zeros();
        Ok(Given { kind, format, layout: Layout { length, alignment, ..layout } })
    }
}

impl Outputs {
    /// The output of that name.
    pub fn get(&self, name: &str) -> Result<&Data> {
        let found = self.iter().find(|&(own, _)| own == name).map(|(_, data)| data);
        found.ok_or_else(|| {
            malformed(format!(
                "there is no output `{name}`; there are {}",
                listed(self.iter().map(|(name, _)| name))
            ))
        })
    }

    /// An output of [`Graph::output`](crate::Graph::output).
    pub fn array(&self, name: &str) -> Result<Array> {
        match self.get(name)? {
            Data::Array(array) => Ok(array.clone()),
            Data::Image(_) => Err(malformed(format!("output `{name}` is an image"))),
        }
    }

    /// An output of [`Graph::output_image`](crate::Graph::output_image).
    pub fn image(&self, name: &str) -> Result<Image> {
        match self.get(name)? {
            Data::Image(image) => Ok(image.clone()),
            Data::Array(_) => Err(malformed(format!("output `{name}` is an array"))),
        }
    }

    /// In the graph's order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Data)> {
        self.0.iter().map(|(name, data)| (name.as_str(), data))
    }
}
