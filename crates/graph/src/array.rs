//! Tensors in a device's memory.

use crate::infer::check_limits_of_any;
use crate::operation::{Kind, element_count};
use crate::{DataType, Element, Graph, OPEN, malformed, to_bytes};
use anywarp_runtime::{Buffer, Device, Format, Image, Result};
use std::sync::Arc;

/// Elements on a device, without gaps and with the last axis fastest. Clones share them.
#[derive(Clone)]
pub struct Array {
    pub(crate) device: Device,
    buffer: Arc<Buffer>,
    offset: u64,
    pub(crate) kind: Kind,
}

/// Also the bytes that such an array takes.
pub(crate) fn checked(ty: DataType, shape: &[i64]) -> Result<(Kind, u64)> {
    let kind = Kind { ty, shape: shape.to_vec() };
    if shape.contains(&OPEN) {
        return Err(malformed(format!("an array needs all its sizes, and {kind} lacks one")));
    }
    // A model may take or give an array with no elements.
    check_limits_of_any(&kind).map(|()| (kind, element_count(shape) as u64 * ty.bytes() as u64))
}

impl Array {
    /// A copy of `values`.
    pub fn new<T: Element>(device: &Device, values: &[T], shape: impl AsRef<[i64]>) -> Result<Array> {
        Self::from_bytes(device, T::TYPE, &to_bytes(values), shape)
    }

    /// A copy of little-endian elements.
    pub fn from_bytes(
        device: &Device,
        ty: DataType,
        bytes: &[u8],
        shape: impl AsRef<[i64]>,
    ) -> Result<Array> {
        match checked(ty, shape.as_ref())? {
            (kind, size) if size != bytes.len() as u64 => Err(malformed(format!(
                "{} values do not fill {kind}",
                bytes.len() as f64 / ty.bytes() as f64
            ))),
            _ => Self::over(device, device.upload(bytes)?.into(), 0, ty, shape),
        }
    }

    /// A new array of zeros.
    pub fn zeros(device: &Device, ty: DataType, shape: impl AsRef<[i64]>) -> Result<Array> {
        Self::over(device, device.alloc(checked(ty, shape.as_ref())?.1)?.into(), 0, ty, shape)
    }

    /// The elements in a buffer, without a copy. `offset` is a multiple of an element's size, and best of 16.
    pub fn over(
        device: &Device,
        buffer: Arc<Buffer>,
        offset: u64,
        ty: DataType,
        shape: impl AsRef<[i64]>,
    ) -> Result<Array> {
        let (kind, size) = checked(ty, shape.as_ref())?;
        if !buffer.is_on(device) {
            return Err(malformed("the buffer is on another device"));
        }
        if !offset.is_multiple_of(ty.bytes() as u64) {
            return Err(malformed(format!(
                "{kind} starts at a multiple of {} bytes, not at {offset}",
                ty.bytes()
            )));
        }
        buffer.range(offset, size)?;
        Ok(Array { device: device.clone(), buffer, offset, kind })
    }

    /// An image as an [input](Graph::image) with open channels sees it.
    pub fn from_image(image: &Image, ty: DataType) -> Result<Array> {
        let graph = Graph::new();
        graph.output("array", graph.image("image", ty, OPEN));
        graph.compile(image.device())?.call().input("image", image).run()?.array("array")
    }

    /// A new image, as [`Graph::output_image`] makes it.
    pub fn to_image(&self, format: Format) -> Result<Image> {
        let graph = Graph::new();
        graph.output_image("image", graph.input("array", self.kind.ty, &self.kind.shape), format);
        graph.compile(&self.device)?.call().input("array", self).run()?.image("image")
    }

    /// The type of its elements.
    pub fn data_type(&self) -> DataType {
        self.kind.ty
    }

    /// Its size along each axis.
    pub fn shape(&self) -> &[i64] {
        &self.kind.shape
    }

    /// Its memory, and the offset of its first element there.
    pub fn buffer(&self) -> (&Arc<Buffer>, u64) {
        (&self.buffer, self.offset)
    }

    /// Its elements, little-endian.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; element_count(self.shape()) as usize * self.kind.ty.bytes()];
        self.buffer.read(self.offset, &mut bytes).map(|()| bytes)
    }

    /// Its elements, each [cast](crate::Tensor::cast) to `T`.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        Ok(self.kind.ty.decode(&self.to_bytes()?))
    }
}

impl std::fmt::Debug for Array {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Array({} on {})", self.kind, self.device.info().name)
    }
}
