//! Buffers of numbers or of plain structures.

use crate::{Buffer, Device, Error, ErrorKind, Result};
use bytemuck::{NoUninit, Pod};

impl Device {
    /// Allocates a copy of `values`.
    pub fn upload_values<T: NoUninit>(&self, values: &[T]) -> Result<Buffer> {
        self.upload(bytemuck::cast_slice(values))
    }

    /// Allocates `count` zeros of a type.
    pub fn alloc_values<T: Pod>(&self, count: usize) -> Result<Buffer> {
        self.alloc((count as u64).saturating_mul(size_of::<T>() as u64))
    }
}

impl Buffer {
    /// Copies `values` into the buffer, from the value number `first` on.
    pub fn write_values<T: NoUninit>(&self, first: usize, values: &[T]) -> Result<()> {
        self.write((first as u64).saturating_mul(size_of::<T>() as u64), bytemuck::cast_slice(values))
    }

    /// The whole contents, which must be a whole number of values.
    pub fn to_values<T: Pod>(&self) -> Result<Vec<T>> {
        if self.size().checked_rem(size_of::<T>() as u64) != Some(0) {
            let problem =
                format!("{} bytes are no whole number of `{}`", self.size(), std::any::type_name::<T>());
            return Err(Error::new(ErrorKind::Malformed, problem));
        }
        Ok(self.to_vec()?.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
    }
}
