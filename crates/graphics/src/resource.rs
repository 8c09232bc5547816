//! What a guest's constant banks stand for, and the bindings that replace them in a translated shader.

use crate::GeometryBuffer;
use anywarp_ir::{Format, ImageType, Place, SAMPLER_SHIFT, Scalar, Varying, keywords};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub set: u32,
    pub binding: u32,
}

keywords! {
    pub enum ResourceKind {
        /// The whole bank is a uniform buffer.
        UniformBank = "uniform_bank",
        /// The whole bank is known.
        Data = "data",
        /// From its place to the bank's end.
        PushConstants = "push_constants",
        /// A `BankHandle`.
        UniformBuffer = "uniform_buffer",
        /// A uniform buffer's address and its size in bytes.
        UniformPointer = "uniform_pointer",
        /// An address and a size in bytes.
        StorageBuffer = "storage_buffer",
        /// The address of more descriptors, which are described as a bank past the real ones.
        Table = "table",
        /// With its sampler.
        Texture = "texture",
        SeparateTexture = "separate_texture", Sampler = "sampler", Image = "image", InputAttachment = "input_attachment",
        BaseVertex = "base_vertex", BaseInstance = "base_instance", DrawIndex = "draw_index", ViewIndex = "view_index",
        BaseGroup = "base_group", GroupCount = "group_count",
        /// A byte for each sample, with x and then y in sixteenths of a pixel.
        SampleLocations = "sample_locations",
    }
}

/// What a caller knows of a place.
#[derive(Clone, Debug)]
pub struct Resource {
    pub kind: ResourceKind,
    pub place: Place,
    pub count: u32,
    /// Bytes from one element to the next; a power of two.
    pub stride: u32,
    /// Which element of its array a uniform bank is, an input attachment's index, or a table's bank.
    pub index: u32,
    pub ty: Option<ImageType>,
    pub scalar: Option<Scalar>,
    pub format: Option<Format>,
    pub slot: Option<Slot>,
    /// The size of push constants or data.
    pub bytes: Option<u32>,
    pub data: Vec<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct Resources {
    pub list: Vec<Resource>,
    /// Pointers other than the list's are device addresses.
    pub has_pointers: bool,
    /// Where a handle leads that cannot be traced. Without pools, such a handle is refused.
    pub pools: Option<Pools>,
}

/// Arrays of all the guest's textures and samplers, by the numbers in a handle.
#[derive(Clone, Debug)]
pub struct Pools {
    pub(crate) textures: Resource,
    pub(crate) images: Resource,
    pub(crate) samplers: Resource,
}

impl Pools {
    /// As many textures and samplers as a handle can name.
    pub const WHOLE: [u32; 2] = [1 << SAMPLER_SHIFT, 1 << (32 - SAMPLER_SHIFT)];

    pub fn new([textures, samplers]: [u32; 2]) -> Self {
        let pool = |kind, count| Resource { count, ..Resource::new(kind, Place::at(0)) };
        Pools {
            textures: pool(ResourceKind::SeparateTexture, textures),
            images: pool(ResourceKind::Image, textures),
            samplers: pool(ResourceKind::Sampler, samplers),
        }
    }
}

/// Where a handle's sampler comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SamplerSource {
    Same,
    Word(Place),
    /// The word holds the sampler's number, not yet shifted.
    ShiftedWord(Place),
    Constant(u32),
}

/// How the guest reached a binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Bank(u32),
    /// An address, or a `BankHandle` for a uniform buffer.
    Pointer(Place),
    Handle(Place, SamplerSource),
    /// A number in a handle.
    Pool,
    /// Not the guest's own.
    Geometry(GeometryBuffer),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    /// `UniformBuffer` for any uniform buffer or bank.
    pub kind: ResourceKind,
    pub source: Source,
    /// `None` for push constants, for data, and for a binding that nothing uses any more.
    pub slot: Option<Slot>,
    pub count: u32,
    pub image: Option<ImageBinding>,
    /// Of a uniform buffer, push constants or data. Reads past them give 0.
    pub bytes: u32,
    pub data: Vec<u32>,
    pub usage: Usage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageBinding {
    pub ty: ImageType,
    pub scalar: Scalar,
    pub format: Option<Format>,
    pub is_shadow: bool,
    /// The guest's texels are in one row, and the image has them in rows of [`ROW_TEXELS`].
    pub is_in_rows: bool,
    pub attachment: u32,
}

pub const ROW_TEXELS: u32 = 16384;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub is_used: bool,
    pub is_read: bool,
    pub is_written: bool,
    pub is_coherent: bool,
    /// The end of the bytes that are read at fixed offsets.
    pub fixed_bytes: u32,
    pub is_indexed: bool,
    /// Something depends on the image's size in texels.
    pub counts_texels: bool,
}

impl Binding {
    /// Of push constants: a pipeline's range must hold all that is declared.
    pub fn declared_bytes(&self) -> u32 {
        if self.usage.is_indexed { self.bytes } else { self.usage.fixed_bytes }
    }
}

impl ResourceKind {
    pub fn is_buffer(self) -> bool {
        matches!(
            self,
            ResourceKind::UniformBuffer | ResourceKind::UniformPointer | ResourceKind::StorageBuffer
        )
    }

    pub fn is_texture(self) -> bool {
        matches!(self, ResourceKind::Texture | ResourceKind::SeparateTexture | ResourceKind::InputAttachment)
    }

    pub fn is_handle(self) -> bool {
        self.is_texture() || matches!(self, ResourceKind::Sampler | ResourceKind::Image)
    }

    /// The bytes of a bank that one element takes, unless a caller says otherwise.
    pub fn stride(self) -> u32 {
        match self {
            _ if self.is_buffer() => 16,
            ResourceKind::BaseGroup | ResourceKind::GroupCount => 12,
            ResourceKind::Table => 8,
            _ => 4,
        }
    }

    pub(crate) fn varying(self) -> Option<Varying> {
        Some(match self {
            ResourceKind::BaseVertex => Varying::BaseVertex,
            ResourceKind::BaseInstance => Varying::BaseInstance,
            ResourceKind::DrawIndex => Varying::DrawIndex,
            ResourceKind::ViewIndex => Varying::ViewIndex,
            ResourceKind::GroupCount => Varying::GroupCount,
            _ => return None,
        })
    }
}

impl Resource {
    pub fn new(kind: ResourceKind, place: Place) -> Self {
        let (ty, scalar, format, slot, bytes, data) = Default::default();
        Resource {
            kind,
            place,
            count: 1,
            stride: kind.stride(),
            index: 0,
            ty,
            scalar,
            format,
            slot,
            bytes,
            data,
        }
    }

    /// The element that `place` lies in, and how many bytes into it.
    pub(crate) fn locate(&self, place: Place) -> Option<(u32, u32)> {
        let distance =
            place.offset.checked_sub(self.place.offset).filter(|_| place.bank == self.place.bank)?;
        (distance / self.stride < self.count).then_some((distance / self.stride, distance % self.stride))
    }
}
