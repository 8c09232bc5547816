//! An image's dimensions.

use crate::{Error, ErrorKind, Result};
use anywarp_ir::ImageType;

pub const MAX_SIDE: u32 = 1 << 14;
pub const MAX_SLICES: u32 = 1 << 13;
pub const MAX_BUFFER_TEXELS: u32 = 1 << 27;

/// The size of an image in texels, and its layers and levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Extent {
    /// Never a layered one.
    base: ImageType,
    size: [u32; 3],
    layers: Option<u32>,
    pub(super) levels: u32,
}

impl Extent {
    fn new(base: ImageType, size: [u32; 3]) -> Self {
        Extent { base, size, layers: None, levels: 1 }
    }

    /// One dimension.
    pub fn line(width: u32) -> Self {
        Self::new(ImageType::Line, [width, 1, 1])
    }

    /// Two dimensions.
    pub fn plane(width: u32, height: u32) -> Self {
        Self::new(ImageType::Plane, [width, height, 1])
    }

    /// Three dimensions.
    pub fn volume(width: u32, height: u32, depth: u32) -> Self {
        Self::new(ImageType::Volume, [width, height, depth])
    }

    /// Six square faces, in the order +x, -x, +y, -y, +z, -z.
    pub fn cube(side: u32) -> Self {
        Self::new(ImageType::Cube, [side, side, 6])
    }

    pub(super) fn buffer(texels: u32) -> Self {
        Self::new(ImageType::Buffer, [texels, 1, 1])
    }

    /// This many lines, planes or cubes.
    pub fn layers(self, count: u32) -> Self {
        Extent { layers: Some(count), ..self }
    }

    /// This many levels, each half as large as the one before, rounded down but at least 1.
    pub fn levels(self, levels: u32) -> Self {
        Extent { levels, ..self }
    }

    /// Levels down to a single texel.
    pub fn all_levels(self) -> Self {
        let halved = &self.size[..if self.base == ImageType::Volume { 3 } else { 2 }];
        self.levels(halved.iter().fold(1, |most, &size| size.max(most)).ilog2() + 1)
    }

    /// The number of levels.
    pub fn level_count(self) -> u32 {
        self.levels
    }

    /// The width and the height of its first level, and the number of slices, or of faces in all layers.
    pub fn size(self) -> [u32; 3] {
        [self.size[0], self.size[1], self.size[2].saturating_mul(self.layers.unwrap_or(1))]
    }

    pub(super) fn ty(self) -> ImageType {
        match (self.base, self.layers) {
            (ImageType::Line, Some(_)) => ImageType::LineArray,
            (ImageType::Plane, Some(_)) => ImageType::PlaneArray,
            (ImageType::Cube, Some(_)) => ImageType::CubeArray,
            (base, _) => base,
        }
    }

    /// One of its levels alone.
    pub(super) fn of_level(self, level: u32) -> Self {
        let [width, height, depth] = self.size.map(|size| (size >> level).max(1));
        Extent {
            size: [width, height, if self.base == ImageType::Volume { depth } else { self.size[2] }],
            levels: 1,
            ..self
        }
    }

    #[doc(hidden)]
    pub fn check(self) -> Result<()> {
        let most =
            [if self.base == ImageType::Buffer { MAX_BUFFER_TEXELS } else { MAX_SIDE }, MAX_SIDE, MAX_SLICES];
        let (kind, problem) = match (self.size(), self.all_levels().levels) {
            (size, _) if size.contains(&0) => {
                (ErrorKind::Malformed, format!("an image of {size:?} texels is empty"))
            }
            (size, _) if size.iter().zip(most).any(|(&size, most)| size > most) => {
                (ErrorKind::Limit, format!("such an image has at most {most:?} texels, not {size:?}"))
            }
            _ if self.base == ImageType::Volume && self.layers.is_some() => {
                (ErrorKind::Malformed, "a volume has no layers".to_owned())
            }
            (size, most) if !(1..=most).contains(&self.levels) => (
                ErrorKind::Malformed,
                format!("an image of {size:?} texels has 1 to {most} levels, not {}", self.levels),
            ),
            _ => return Ok(()),
        };
        Err(Error::new(kind, problem))
    }
}
