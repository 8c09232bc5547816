//! Accesses to the textures and images of a renderer, as Vulkan defines them.
//!
//! The first operand of each is a guest's handle. Once `anywarp_graphics::bind_resources` has set the access's
//! binding, the two fields of that operand are elements of the image's and the sampler's arrays.

use crate::attribute::records;
use crate::keywords;
use crate::{Order, Size, Type, Update};
use smallvec::{SmallVec, smallvec};

/// A handle has an image's number below this bit, and a sampler's from it up.
pub const SAMPLER_SHIFT: u32 = 20;

/// An index into the bindings that `anywarp_graphics::bind_resources` gives.
pub type BindingId = u16;

keywords! {
    pub enum ImageType {
        Line = "1d", LineArray = "1darray", Buffer = "buffer", Plane = "2d", PlaneArray = "2darray",
        Multisampled = "2dms", MultisampledArray = "2dmsarray", Volume = "3d", Cube = "cube", CubeArray = "cubearray",
    }

    #[derive(Default)]
    pub enum Scalar { #[default] Float = "float", Signed = "sint", Unsigned = "uint" }

    /// In SPIR-V's order.
    pub enum Format {
        Rgba32f = "rgba32f", Rgba16f = "rgba16f", R32f = "r32f", Rgba8 = "rgba8", Rgba8Snorm = "rgba8_snorm",
        Rg32f = "rg32f", Rg16f = "rg16f", R11fG11fB10f = "r11f_g11f_b10f", R16f = "r16f", Rgba16 = "rgba16",
        Rgb10A2 = "rgb10_a2", Rg16 = "rg16", Rg8 = "rg8", R16 = "r16", R8 = "r8", Rgba16Snorm = "rgba16_snorm",
        Rg16Snorm = "rg16_snorm", Rg8Snorm = "rg8_snorm", R16Snorm = "r16_snorm", R8Snorm = "r8_snorm",
        Rgba32i = "rgba32i", Rgba16i = "rgba16i", Rgba8i = "rgba8i", R32i = "r32i", Rg32i = "rg32i", Rg16i = "rg16i",
        Rg8i = "rg8i", R16i = "r16i", R8i = "r8i", Rgba32ui = "rgba32ui", Rgba16ui = "rgba16ui", Rgba8ui = "rgba8ui",
        R32ui = "r32ui", Rgb10A2ui = "rgb10_a2ui", Rg32ui = "rg32ui", Rg16ui = "rg16ui", Rg8ui = "rg8ui",
        R16ui = "r16ui", R8ui = "r8ui",
    }

    pub enum Lookup {
        /// At the level that the coordinates' derivatives give.
        Implicit = "implicit",
        Bias = "bias", Level = "level", Gradient = "gradient", Gather = "gather", Fetch = "fetch",
        /// The level that would be read, and the level before it is clamped.
        Lod = "lod",
        /// Three numbers, with ones after the image's own. The rest do not know the image's type.
        Size = "size",
        Levels = "levels", Samples = "samples",
    }

    /// What an operand is for. A layer is the last coordinate, and a multisampled fetch's level is its sample.
    pub enum Part {
        Handle = "handle", Coordinate = "coordinate", Level = "level", Clamp = "clamp", Reference = "reference",
        Offset = "offset", Dx = "dx", Dy = "dy",
    }
}

records! {
    /// Texels are carried as four floats, whatever their bits mean. A sparse access then says whether it found them.
    pub struct TextureAccess {
        lookup: Lookup, ty: ImageType, component: u32, binding: Option<BindingId>, sampler: Option<BindingId>;
        flags compares, offset, clamped, sparse
    }

    /// A `raw` access moves a texel's bits, and needs a format that leaves them as they are.
    pub struct ImageAccess {
        ty: ImageType, binding: Option<BindingId>, raw: Option<Size>, order: Order = Order::Plain;
        flags sparse
    }

    pub struct ImageUpdate { update: Update, access: ImageAccess }
}

impl ImageType {
    /// The coordinates of a place in one layer.
    pub fn dimensions(self) -> usize {
        use ImageType::*;
        match self {
            Line | LineArray | Buffer => 1,
            Plane | PlaneArray | Multisampled | MultisampledArray => 2,
            Volume | Cube | CubeArray => 3,
        }
    }

    pub fn is_layered(self) -> bool {
        use ImageType::*;
        matches!(self, LineArray | PlaneArray | MultisampledArray | CubeArray)
    }

    pub fn is_multisampled(self) -> bool {
        matches!(self, ImageType::Multisampled | ImageType::MultisampledArray)
    }

    pub fn is_cube(self) -> bool {
        matches!(self, ImageType::Cube | ImageType::CubeArray)
    }

    pub fn has_levels(self) -> bool {
        self != ImageType::Buffer && !self.is_multisampled()
    }

    /// How many numbers its size has.
    pub fn extents(self) -> usize {
        self.dimensions() - usize::from(self.is_cube()) + usize::from(self.is_layered())
    }
}

impl Format {
    pub fn scalar(self) -> Scalar {
        match self {
            _ if self >= Format::Rgba32ui => Scalar::Unsigned,
            _ if self >= Format::Rgba32i => Scalar::Signed,
            _ => Scalar::Float,
        }
    }

    /// The formats whose texels of this size pass through unchanged. The first is unsigned.
    pub fn transparent(size: Size) -> &'static [Format] {
        use Format::*;
        match size {
            Size::B1 => &[R8ui],
            Size::B2 => &[R16ui],
            Size::B4 => &[R32ui, R32i, R32f],
            Size::B8 => &[Rg32ui, Rg32i, Rg32f],
            Size::B16 => &[Rgba32ui, Rgba32i, Rgba32f],
        }
    }
}

impl Lookup {
    pub fn is_query(self) -> bool {
        self >= Lookup::Size
    }

    pub fn needs_sampler(self) -> bool {
        self != Lookup::Fetch && !self.is_query()
    }

    pub fn needs_derivatives(self) -> bool {
        matches!(self, Lookup::Implicit | Lookup::Bias | Lookup::Lod)
    }
}

fn texel(is_sparse: bool) -> SmallVec<[Type; 4]> {
    [Type::F32; 4].into_iter().chain(is_sparse.then_some(Type::Bool)).collect()
}

impl TextureAccess {
    pub fn new(lookup: Lookup, ty: ImageType) -> Self {
        let (compares, offset, clamped, sparse) = Default::default();
        TextureAccess {
            lookup,
            ty,
            component: 0,
            binding: None,
            sampler: None,
            compares,
            offset,
            clamped,
            sparse,
        }
    }

    /// Each operand: its purpose, its place among those with that purpose, and its type.
    pub fn parts(self) -> impl Iterator<Item = (Part, usize, Type)> {
        let (lookup, dimensions) = (self.lookup, self.ty.dimensions());
        let number = if lookup.needs_sampler() { Type::F32 } else { Type::I32 };
        let layers = usize::from(self.ty.is_layered() && lookup != Lookup::Lod);
        let gradients = if lookup == Lookup::Gradient { dimensions } else { 0 };
        let has_level = matches!(lookup, Lookup::Bias | Lookup::Level | Lookup::Fetch | Lookup::Size);
        [
            (Part::Handle, 1, Type::I32),
            (Part::Coordinate, if lookup.is_query() { 0 } else { dimensions + layers }, number),
            (Part::Level, has_level.into(), number),
            (Part::Clamp, self.clamped.into(), number),
            (Part::Reference, self.compares.into(), number),
            (Part::Offset, if self.offset { dimensions } else { 0 }, Type::I32),
            (Part::Dx, gradients, number),
            (Part::Dy, gradients, number),
        ]
        .into_iter()
        .flat_map(|(part, count, ty)| (0..count).map(move |index| (part, index, ty)))
    }

    /// Those of `operands` that have one purpose.
    pub fn select<T: Copy>(self, wanted: Part, operands: &[T]) -> SmallVec<[T; 4]> {
        self.parts()
            .zip(operands)
            .filter(|((part, ..), _)| *part == wanted)
            .map(|(_, &operand)| operand)
            .collect()
    }

    pub(crate) fn results(self) -> SmallVec<[Type; 4]> {
        match self.lookup {
            Lookup::Lod => smallvec![Type::F32; 2],
            Lookup::Size => smallvec![Type::I32; 3],
            Lookup::Levels | Lookup::Samples => smallvec![Type::I32],
            _ => texel(self.sparse),
        }
    }
}

impl ImageAccess {
    /// A cube's faces count as layers.
    pub fn coordinates(self) -> usize {
        (self.ty.dimensions() + usize::from(self.ty.is_layered())).min(3)
    }

    pub(crate) fn texel(self) -> SmallVec<[Type; 4]> {
        texel(self.sparse)
    }
}
