//! The format of image instructions.

use super::*;
use crate::opcode::{Image, ImageKind, Opcode};
use anywarp_ir::ImageType;

/// By the `dim` field, with LLVM's names.
pub const IMAGE_TYPES: [(ImageType, &str); 8] = [
    (ImageType::Line, "1D"),
    (ImageType::Plane, "2D"),
    (ImageType::Volume, "3D"),
    (ImageType::Cube, "CUBE"),
    (ImageType::LineArray, "1D_ARRAY"),
    (ImageType::PlaneArray, "2D_ARRAY"),
    (ImageType::Multisampled, "2D_MSAA"),
    (ImageType::MultisampledArray, "2D_MSAA_ARRAY"),
];
/// With a third word, this many registers are named one by one, and the rest follow the last.
const SEPARATE_ADDRESSES: u32 = 5;

#[derive(Clone, Copy, Debug)]
pub struct ImageFlags {
    pub dimension: usize,
    /// The channels that have a register.
    pub channels: u32,
    pub in_texels: bool,
    pub has_short_descriptor: bool,
    pub has_half_data: bool,
}

/// How many address registers each part takes. They come in this order.
pub struct ImageAddress {
    pub offsets: usize,
    pub gradients: usize,
    pub coordinates: usize,
    /// A level, or the least one.
    pub level: usize,
}

impl Image {
    pub(crate) fn address(self, ty: ImageType) -> ImageAddress {
        let coordinates = ty.dimensions() + usize::from(ty.is_layered()) + usize::from(ty.is_multisampled());
        ImageAddress {
            offsets: usize::from(self.has_offsets),
            gradients: usize::from(self.has_gradients) * 2 * (ty.dimensions() - usize::from(ty.is_cube())),
            coordinates: if self.kind == ImageKind::Size { 0 } else { coordinates },
            level: usize::from(self.has_level),
        }
    }
}

impl Decoder {
    /// The sources are any data, the address registers, the image's descriptor and any sampler's.
    pub(super) fn image(&mut self) -> Result<Instruction> {
        let bits = self.bits;
        self.words += bits.field(0, 1);
        let mut instruction = self.start(Format::Image, bits.field(18, 8))?;
        let Opcode::Image(operation) = instruction.opcode() else {
            return Err(Error::bug("an image instruction has another kind of opcode"));
        };
        if bits.flag(16) || bits.field(53, 2) != 0 {
            return Err(Error::unsupported(
                "image accesses with 16-bit addresses or a status word are not supported",
            ));
        }
        let image = ImageFlags {
            dimension: bits.field(2, 3) as usize,
            channels: bits.field(8, 4),
            in_texels: bits.flag(7),
            has_short_descriptor: bits.flag(15),
            has_half_data: bits.flag(17),
        };
        instruction.flags = Flags {
            slc: bits.flag(12),
            dlc: bits.flag(13),
            glc: bits.flag(14),
            image: Some(image),
            ..Flags::default()
        };
        let vectors = |count: u32, field| self.vector(Slot::Data(Data::words(count)), field);
        let channels =
            if operation.kind == ImageKind::Gather { 4 } else { image.channels.count_ones().max(1) };
        let data = vectors(channels.div_ceil(1 + u32::from(image.has_half_data)), 40);
        let row = instruction.row;
        instruction.results.extend(
            (!row.results.is_empty() && (row.sources.is_empty() || instruction.flags.glc)).then_some(data),
        );
        instruction.sources.extend((!row.sources.is_empty()).then_some(data));

        let ImageAddress { offsets, gradients, coordinates, level } =
            operation.address(IMAGE_TYPES[image.dimension].0);
        let count = (offsets + gradients + coordinates + level) as u32;
        let named = if bits.flag(0) { count.min(SEPARATE_ADDRESSES) } else { 1 };
        instruction.sources.extend((0..named).map(|index| {
            vectors(
                if index + 1 == named { count - index } else { 1 },
                if index == 0 { 32 } else { 56 + 8 * index },
            )
        }));
        let scalars =
            |field, count| Operand::new(Place::Scalar(4 * bits.field(field, 5)), Data::words(count));
        instruction.sources.push(scalars(48, 8));
        let sampler = operation.has_sampler().then(|| scalars(58, 4));
        instruction.sources.extend(sampler);
        Ok(instruction)
    }
}
