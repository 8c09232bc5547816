//! Images: buffers with a format and an extent, laid out as `anywarp_devicelib::sampler` expects.

mod format;
mod kernels;
mod shape;
mod table;
mod texture;

pub use format::{Channel, ChannelOrder, Format};
pub use shape::{Extent, MAX_BUFFER_TEXELS, MAX_SIDE, MAX_SLICES};
pub use table::TextureTable;
pub use texture::{Edge, Filter, Sampler, Texture};

use crate::{Buffer, Device, Error, ErrorKind, Result};
use anywarp_devicelib::sampler::ROW_ALIGNMENT;
use std::ops::Range;
use std::sync::Arc;

/// Texels on a device. Clones and views share them, and they are freed with the last.
///
/// A kernel is given an image through [`Image::texture`].
#[derive(Clone, Debug)]
pub struct Image {
    device: Device,
    memory: Arc<Buffer>,
    offset: u64,
    extent: Extent,
    format: Format,
    /// The bytes from row to row, if it is not the usual.
    pitch: Option<u64>,
}

fn malformed<T>(problem: String) -> Result<T> {
    Err(Error::new(ErrorKind::Malformed, problem))
}

fn padded_row(extent: Extent, format: Format) -> u64 {
    (u64::from(extent.size()[0]) * u64::from(format.bytes())).next_multiple_of(ROW_ALIGNMENT.into())
}

/// The size of the first `levels` levels.
fn levels_bytes(extent: Extent, format: Format, levels: u32) -> u64 {
    let bytes =
        |level: Extent| padded_row(level, format) * u64::from(level.size()[1]) * u64::from(level.size()[2]);
    (0..levels).map(|level| bytes(extent.of_level(level))).sum()
}

impl Device {
    /// Allocates an image of zeros.
    pub fn image(&self, extent: Extent, format: Format) -> Result<Image> {
        extent.check()?;
        let memory = self.alloc_labelled(levels_bytes(extent, format, extent.levels), "an image")?.into();
        Ok(Image { device: self.clone(), memory, offset: 0, extent, format, pitch: None })
    }

    /// A line of texels in a buffer, which can be far longer than another image. It cannot be sRGB.
    pub fn image_over(&self, buffer: Arc<Buffer>, offset: u64, texels: u32, format: Format) -> Result<Image> {
        if format.channel() == Channel::Srgb8 {
            return Err(Error::new(ErrorKind::Unsupported, "a line in a buffer cannot be sRGB"));
        }
        let image = Image {
            device: self.clone(),
            memory: buffer,
            offset,
            extent: Extent::buffer(texels),
            format,
            pitch: None,
        };
        image.placed(format.bytes())
    }

    /// A plane in a buffer, whose rows are `pitch` bytes apart. `offset` is a multiple of 256.
    pub fn pitched_image(
        &self,
        buffer: Arc<Buffer>,
        offset: u64,
        [width, height]: [u32; 2],
        pitch: u64,
        format: Format,
    ) -> Result<Image> {
        let (bytes, least) = (u64::from(format.bytes()), width.max(2));
        if !pitch.is_multiple_of(bytes) || !(least.into()..=MAX_SIDE.into()).contains(&(pitch / bytes)) {
            return malformed(format!(
                "a pitch of {pitch} bytes is not {least} to {MAX_SIDE} texels of {bytes} bytes"
            ));
        }
        let extent = Extent::plane(width, height);
        Image { device: self.clone(), memory: buffer, offset, extent, format, pitch: Some(pitch) }
            .placed(ROW_ALIGNMENT)
    }
}

impl Image {
    /// Checks an image in the user's buffer.
    fn placed(self, alignment: u32) -> Result<Image> {
        self.extent.check()?;
        if !self.memory.is_on(&self.device) {
            return malformed("the buffer is on another device".to_owned());
        }
        if !self.offset.is_multiple_of(alignment.into()) {
            return malformed(format!(
                "such an image starts at a multiple of {alignment} bytes, not at {}",
                self.offset
            ));
        }
        self.memory
            .range(self.offset, self.pitch() * u64::from(self.extent.size()[1] - 1) + self.row_bytes())?;
        Ok(self)
    }

    /// The device that it is on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Its size, layers and levels.
    pub fn extent(&self) -> Extent {
        self.extent
    }

    /// The layout of its texels.
    pub fn format(&self) -> Format {
        self.format
    }

    /// A view of one level.
    pub fn level(&self, level: u32) -> Result<Image> {
        if level >= self.extent.levels {
            return malformed(format!("the image has {} level(s), and no level {level}", self.extent.levels));
        }
        let offset = self.offset + levels_bytes(self.extent, self.format, level);
        Ok(Image { offset, extent: self.extent.of_level(level), ..self.clone() })
    }

    /// A view of the same bits in another format of the same size.
    pub fn viewed_as(&self, format: Format) -> Result<Image> {
        match (self.format.bytes(), format.bytes()) {
            (own, other) if own != other => {
                malformed(format!("texels of {own} bytes cannot be viewed as ones of {other}"))
            }
            _ if self.extent.ty() == anywarp_ir::ImageType::Buffer => {
                self.device.image_over(self.memory.clone(), self.offset, self.extent.size()[0], format)
            }
            _ => Ok(Image { format, ..self.clone() }),
        }
    }

    fn row_bytes(&self) -> u64 {
        u64::from(self.extent.size()[0]) * u64::from(self.format.bytes())
    }

    /// The bytes from one row of its first level to the next. Slices follow each other without a gap.
    #[doc(hidden)]
    pub fn pitch(&self) -> u64 {
        self.pitch.unwrap_or(padded_row(self.extent, self.format))
    }

    #[doc(hidden)]
    pub fn memory(&self) -> (&Arc<Buffer>, u64) {
        (&self.memory, self.offset)
    }

    fn rows(&self) -> Vec<Range<u64>> {
        let [_, height, slices] = self.extent.size().map(u64::from);
        (0..height * slices)
            .map(|row| self.offset + row * self.pitch())
            .map(|start| start..start + self.row_bytes())
            .collect()
    }

    /// Replaces the whole first level. `texels` has no padding: x runs fastest, then y, then the slice or layer.
    pub fn write(&self, texels: &[u8]) -> Result<()> {
        self.memory.scatter(&self.rows(), texels)
    }

    /// The first level, as [`Image::write`] takes it.
    pub fn to_vec(&self) -> Result<Vec<u8>> {
        let rows = self.rows();
        let mut texels = vec![0; rows.len() * self.row_bytes() as usize];
        self.memory.gather(&rows, &mut texels)?;
        Ok(texels)
    }
}
