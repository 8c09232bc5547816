//! OpenCL's image formats as anywarp's.

use crate::abi::*;
use crate::constants::*;
use anywarp::{Channel, Format};
use anywarp_runtime::ChannelOrder;

/// A `cl_image_format`: the channels' order and their type.
pub type ImageFormat = [u32; 2];

const TYPES: [(u32, Channel); 12] = [
    (CL_UNORM_INT8, Channel::Unorm8),
    (CL_UNORM_INT16, Channel::Unorm16),
    (CL_SNORM_INT8, Channel::Snorm8),
    (CL_SNORM_INT16, Channel::Snorm16),
    (CL_SIGNED_INT8, Channel::Sint8),
    (CL_SIGNED_INT16, Channel::Sint16),
    (CL_SIGNED_INT32, Channel::Sint32),
    (CL_UNSIGNED_INT8, Channel::Uint8),
    (CL_UNSIGNED_INT16, Channel::Uint16),
    (CL_UNSIGNED_INT32, Channel::Uint32),
    (CL_HALF_FLOAT, Channel::Float16),
    (CL_FLOAT, Channel::Float32),
];

const ORDERS: [(u32, u32, Option<ChannelOrder>); 11] = [
    (CL_R, 1, None),
    (CL_RG, 2, None),
    (CL_RGBA, 4, None),
    (CL_sRGBA, 4, None),
    (CL_A, 1, Some(ChannelOrder::Alpha)),
    (CL_RA, 2, Some(ChannelOrder::RedAlpha)),
    (CL_BGRA, 4, Some(ChannelOrder::Bgra)),
    (CL_ARGB, 4, Some(ChannelOrder::Argb)),
    (CL_ABGR, 4, Some(ChannelOrder::Abgr)),
    (CL_INTENSITY, 1, Some(ChannelOrder::Intensity)),
    (CL_LUMINANCE, 1, Some(ChannelOrder::Luminance)),
];

fn is_integer(ty: u32) -> bool {
    (CL_SIGNED_INT8..=CL_UNSIGNED_INT32).contains(&ty)
}

pub fn supported() -> impl Iterator<Item = ImageFormat> {
    ORDERS
        .into_iter()
        .flat_map(|(order, ..)| TYPES.map(|(ty, _)| [order, ty]))
        .filter(|&format| convert(format).is_ok())
}

pub fn convert([order, ty]: ImageFormat) -> Result<Format> {
    let exists = (CL_R..=CL_ABGR).contains(&order) && (CL_SNORM_INT8..=CL_UNORM_INT_101010_2).contains(&ty);
    require(exists, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
    let (found_order, found_type) =
        (ORDERS.into_iter().find(|row| row.0 == order), TYPES.into_iter().find(|row| row.0 == ty));
    let ((_, channels, own), (_, channel)) =
        found_order.zip(found_type).ok_or(CL_IMAGE_FORMAT_NOT_SUPPORTED)?;
    let format =
        Format::new(if order == CL_sRGBA { Channel::Srgb8 } else { channel }, channels)?.ordered(own);
    let fits = match order {
        CL_BGRA | CL_ARGB | CL_ABGR => format.bytes() == 4,
        CL_INTENSITY | CL_LUMINANCE => !is_integer(ty),
        _ => order != CL_sRGBA || ty == CL_UNORM_INT8,
    };
    require(fits, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR).map(|()| format)
}

/// The bytes of a texel of this colour, whose channels are the bits of floats or of integers.
pub fn encode(format: Format, colour: [u32; 4]) -> Vec<u8> {
    let bytes = format.bytes() / format.channels();
    let (most, sources) = (u32::MAX >> (32 - 8 * bytes), format.sources());
    let channel = |channel: u32| {
        let index = sources.iter().position(|&source| source == Some(channel)).unwrap_or(0);
        let (bits, number, most_signed) = (colour[index], f32::from_bits(colour[index]), (most / 2) as i32);
        let normalised = |number: f32, least: f32, most: u32| {
            (number.clamp(least, 1.0) * most as f32).round_ties_even() as i32 as u32
        };
        match format.channel() {
            Channel::Srgb8 if index < 3 => normalised(
                if number < 0.0031308 { 12.92 * number } else { 1.055 * number.powf(1.0 / 2.4) - 0.055 },
                0.0,
                most,
            ),
            Channel::Unorm8 | Channel::Unorm16 | Channel::Srgb8 => normalised(number, 0.0, most),
            Channel::Snorm8 | Channel::Snorm16 => normalised(number, -1.0, most / 2),
            Channel::Uint8 | Channel::Uint16 => bits.min(most),
            Channel::Sint8 | Channel::Sint16 => (bits as i32).clamp(!most_signed, most_signed) as u32,
            Channel::Float16 => half::f16::from_f32(number).to_bits().into(),
            _ => bits,
        }
    };
    (0..format.channels())
        .flat_map(|index| channel(index).to_le_bytes().into_iter().take(bytes as usize))
        .collect()
}
