//! Descriptions of arrays and textures.

use super::{Address, Out, Result, Status};

pub const ARRAY_LAYERED: u32 = 1;
pub const ARRAY_SURFACE: u32 = 2;
pub const ARRAY_CUBE: u32 = 4;
pub const ARRAY_GATHER: u32 = 8;

pub const KIND_SIGNED: u32 = 0;
pub const KIND_UNSIGNED: u32 = 1;
pub const KIND_FLOAT: u32 = 2;

pub const RESOURCE_ARRAY: u32 = 0;
pub const RESOURCE_MIPMAP: u32 = 1;
pub const RESOURCE_LINEAR: u32 = 2;
pub const RESOURCE_PITCHED: u32 = 3;

const READ_AS_INTEGER: u32 = 1;
const NORMALIZED_COORDINATES: u32 = 2;
const SRGB: u32 = 0x10;

/// Each `hipArray_Format` with its kind and bits, in the order of `hipResourceViewFormat`.
const ARRAY_FORMATS: [(u32, u32, u32); 8] = [
    (0x01, KIND_UNSIGNED, 8),
    (0x08, KIND_SIGNED, 8),
    (0x02, KIND_UNSIGNED, 16),
    (0x09, KIND_SIGNED, 16),
    (0x03, KIND_UNSIGNED, 32),
    (0x0a, KIND_SIGNED, 32),
    (0x10, KIND_FLOAT, 16),
    (0x20, KIND_FLOAT, 32),
];

/// `hipChannelFormatDesc`.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Channels {
    pub bits: [u32; 4],
    pub kind: u32,
}

/// A `hipArray_Format` and a number of channels.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct DriverFormat {
    pub format: u32,
    pub count: u32,
}

impl Channels {
    fn new((_, kind, bits): (u32, u32, u32), count: u32) -> Self {
        Channels { bits: [0, 1, 2, 3].map(|channel| if channel < count { bits } else { 0 }), kind }
    }

    pub fn of_driver(DriverFormat { format, count }: DriverFormat) -> Result<Self> {
        let row = ARRAY_FORMATS.into_iter().find(|row| row.0 == format && [1, 2, 4].contains(&count));
        Ok(Self::new(row.ok_or(Status::InvalidValue)?, count))
    }

    /// Of a `hipResourceViewFormat` other than none.
    pub fn of_view(format: u32) -> Result<Self> {
        const LAST_COMPRESSED: u32 = 0x22;
        match ARRAY_FORMATS.get((format as usize - 1) / 3) {
            Some(&row) => Ok(Self::new(row, 1 << ((format - 1) % 3))),
            None if format > LAST_COMPRESSED => Err(Status::InvalidValue.into()),
            None => Err(Status::NotSupported.because("block-compressed textures are not supported")),
        }
    }

    /// Its row of `ARRAY_FORMATS` and its number of channels. It must have 1, 2 or 4 equal ones.
    fn classify(self) -> Result<(usize, u32)> {
        let count = self.bits.iter().take_while(|&&bits| bits != 0).count() as u32;
        let row = ARRAY_FORMATS.into_iter().position(|row| Self::new(row, count) == self);
        Ok((row.filter(|_| count.is_power_of_two()).ok_or(Status::InvalidValue)?, count))
    }

    pub fn for_driver(self) -> Result<DriverFormat> {
        self.classify().map(|(row, count)| DriverFormat { format: ARRAY_FORMATS[row].0, count })
    }

    pub fn view_format(self) -> Result<u32> {
        self.classify().map(|(row, count)| 1 + 3 * row as u32 + count.ilog2())
    }
}

/// `HIP_ARRAY_DESCRIPTOR`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ArrayDescriptor {
    pub size: [u64; 2],
    pub format: DriverFormat,
}

/// `HIP_ARRAY3D_DESCRIPTOR`. A dimension that the array lacks is 0, and layers count as depth.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Array3DDescriptor {
    pub size: [u64; 3],
    pub format: DriverFormat,
    pub flags: u32,
}

/// What ROCm 5's header shows of a `hipArray`, and both show of a `hipMipmappedArray`.
#[repr(C)]
pub struct ArrayHeader {
    pub data: Address,
    pub channels: Channels,
    pub ty: u32,
    pub size: [u32; 3],
    pub rest: [u32; 5],
}

/// `hipResourceDesc`. What an array's has after `target` is unused.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Resource<F = Channels> {
    pub ty: u32,
    pub target: Address,
    pub format: F,
    /// The bytes of a line, or the width of a plane in texels.
    pub width: u64,
    pub height: u64,
    pub pitch: u64,
}

/// The start of `HIP_RESOURCE_DESC`.
pub type DriverResource = Resource<DriverFormat>;

impl<F> Resource<F> {
    pub fn with_format<G: Default>(self, convert: impl FnOnce(F) -> Result<G>) -> Result<Resource<G>> {
        let Resource { ty, target, format, width, height, pitch } = self;
        let format = if ty > RESOURCE_MIPMAP { convert(format)? } else { G::default() };
        Ok(Resource { ty, target, format, width, height, pitch })
    }
}

/// `hipResourceViewDesc`, and the start of `HIP_RESOURCE_VIEW_DESC`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct View {
    pub format: u32,
    pub size: [u64; 3],
    pub levels: [u32; 2],
    pub layers: [u32; 2],
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct LevelSampling {
    pub max_anisotropy: u32,
    pub filter: u32,
    pub bias: f32,
    pub range: [f32; 2],
}

/// `hipTextureDesc`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Sampling {
    pub edges: [u32; 3],
    pub filter: u32,
    pub reads_normalized: u32,
    pub srgb: u32,
    pub border: [f32; 4],
    pub normalized_coordinates: u32,
    pub levels: LevelSampling,
}

/// The start of `HIP_TEXTURE_DESC`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DriverSampling {
    pub edges: [u32; 3],
    pub filter: u32,
    pub flags: u32,
    pub levels: LevelSampling,
    pub border: [f32; 4],
}

impl From<DriverSampling> for Sampling {
    fn from(DriverSampling { edges, filter, flags, levels, border }: DriverSampling) -> Self {
        let [reads_normalized, normalized_coordinates, srgb] = split_flags(flags);
        Sampling { edges, filter, reads_normalized, srgb, border, normalized_coordinates, levels }
    }
}

impl From<Sampling> for DriverSampling {
    fn from(
        Sampling { edges, filter, reads_normalized, srgb, border, normalized_coordinates, levels }: Sampling,
    ) -> Self {
        let flag = |is_set: bool, flag| if is_set { flag } else { 0 };
        let flags = flag(reads_normalized == 0, READ_AS_INTEGER)
            | flag(normalized_coordinates != 0, NORMALIZED_COORDINATES)
            | flag(srgb != 0, SRGB);
        DriverSampling { edges, filter, flags, levels, border }
    }
}

/// Whether the driver's flags ask for normalised reads, for normalised coordinates and for sRGB.
pub fn split_flags(flags: u32) -> [u32; 3] {
    [!flags & READ_AS_INTEGER, flags & NORMALIZED_COORDINATES, flags & SRGB].map(|bit| bit.min(1))
}

/// The program's stand-in for a variable on the device.
pub type Reference = Out<TextureReference>;

/// `textureReference`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct TextureReference {
    pub normalized_coordinates: u32,
    pub reads_normalized: u32,
    pub filter: u32,
    pub edges: [u32; 3],
    pub channels: Channels,
    pub srgb: u32,
    pub levels: LevelSampling,
    pub object: Address,
    pub count: u32,
    pub format: u32,
}

impl From<TextureReference> for Sampling {
    fn from(
        TextureReference { normalized_coordinates, reads_normalized, filter, edges, srgb, levels, .. }: TextureReference,
    ) -> Self {
        Sampling { edges, filter, reads_normalized, srgb, border: [0.0; 4], normalized_coordinates, levels }
    }
}
