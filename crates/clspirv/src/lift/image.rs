//! Images and samplers, on the software sampler.

use super::*;
use crate::types::{IMAGE_WORDS, Kind, SAMPLER_WORDS};
use anywarp_devicelib::math::Real;
use anywarp_devicelib::sampler::{self, Image, Lod, Request, Sampler, image_field, sampler_field};
use anywarp_ir::{ImageType, Order};
use rspirv::spirv::{ImageChannelOrder, SamplerAddressingMode};

/// By HSA's number for each, which is what a descriptor has.
const ORDERS: [ImageChannelOrder; 18] = {
    use ImageChannelOrder::*;
    [
        A, R, Rx, RG, RGx, RA, RGB, RGBx, RGBA, BGRA, ARGB, ABGR, sRGB, sRGBx, sRGBA, sBGRA, Intensity,
        Luminance,
    ]
};
/// From this channel type on, HSA's numbers are one more than SPIR-V's.
const HSA_SIGNED_INT8: u32 = 8;

pub fn literal_sampler(b: &Builder, inst: Instruction) -> Result<Values> {
    let (mut words, is_normalized, is_linear) = ([0; SAMPLER_WORDS], inst.word(1)? != 0, inst.word(2)? != 0);
    let edge = match inst.named(0, SamplerAddressingMode::from_u32)? {
        SamplerAddressingMode::Clamp => sampler::EDGE_BORDER,
        SamplerAddressingMode::Repeat if is_normalized => sampler::EDGE_WRAP,
        SamplerAddressingMode::RepeatMirrored if is_normalized => sampler::EDGE_MIRROR,
        _ => sampler::EDGE_CLAMP,
    };
    sampler_field::EDGES.into_iter().for_each(|field| field.set(&mut words, edge));
    sampler_field::FILTERS.into_iter().for_each(|field| field.set(&mut words, is_linear));
    sampler_field::IN_TEXELS.set(&mut words, !is_normalized);
    Ok(words.into_iter().map(|word| b.word(word)).collect())
}

fn coordinate_count(ty: ImageType) -> usize {
    ty.dimensions() + usize::from(matches!(ty, ImageType::LineArray | ImageType::PlaneArray))
}

impl<'m, 'a, 'f> Lifter<'m, 'a, 'f> {
    /// The first operand, with its words.
    pub(super) fn image_operand(&mut self, inst: Instruction) -> Result<(Image<'a, 'f>, ImageType, Values)> {
        let operand = self.operand(inst, 0)?;
        let (Kind::Image(ty, _) | Kind::SampledImage(ty)) = operand.ty.kind else { return Err(mismatch()) };
        Ok((Image::new(self.b, &operand.parts), ty, operand.parts))
    }

    /// The second operand's components, as many as such an image takes.
    pub(super) fn place_in(&mut self, inst: Instruction, ty: ImageType) -> Result<Values> {
        let given = self.indices(inst, 1, Type::I32)?;
        given.get(..coordinate_count(ty)).map(Values::from_slice).ok_or_else(mismatch)
    }

    /// The channels as the result's type.
    fn texel_result(&self, inst: Instruction, texel: [Value; 4]) -> Result<Values> {
        let (b, slot) = (self.b, self.result_type(inst)?.element()?);
        let typed =
            |bits| if let Slot::Float(ty) = slot { b.resize(ty, b.bitcast(Type::F32, bits)) } else { bits };
        Ok(texel.into_iter().map(typed).collect())
    }

    pub(super) fn image(&mut self, inst: Instruction<'m>) -> Lifted {
        let b = self.b;
        Ok(Some(match inst.op {
            Op::Image => Values::from_slice(&self.image_operand(inst)?.2[..IMAGE_WORDS]),
            // No image has more than one level.
            Op::ImageSampleExplicitLod => {
                let (image, ty, words) = self.image_operand(inst)?;
                let ((slot, given), zero) =
                    (self.components::<1>(inst.without_first(1))?, Real::new(b, b.float(Type::F32, 0.0)));
                require(words.len() == IMAGE_WORDS + SAMPLER_WORDS && given.len() >= coordinate_count(ty))?;
                let coordinates = match slot {
                    Slot::Float(_) => {
                        given[..coordinate_count(ty)].iter().map(|&[x]| b.resize(Type::F32, x)).collect()
                    }
                    _ => self.place_in(inst, ty)?.into_iter().map(|x| zero.with_integer(x).value).collect(),
                };
                let sampler = Sampler::new(b, &words[IMAGE_WORDS..], false);
                self.texel_result(
                    inst,
                    image.sample(&sampler, &Request::new(ty, coordinates, Lod::Given(zero.value))),
                )?
            }
            Op::ImageRead => {
                let (image, ty, _) = self.image_operand(inst)?;
                let texel = image.with_texel(ty, &self.place_in(inst, ty)?, b.word(0), |address| {
                    image.codec.load(address, Order::Plain)
                });
                self.texel_result(inst, texel)?
            }
            Op::ImageWrite => {
                let ((image, ty, _), (slot, channels)) =
                    (self.image_operand(inst)?, self.components::<1>(inst.without_first(2))?);
                require(matches!(slot, Slot::Float(_) | Slot::Int(32)) && channels.len() == 4)?;
                let bits = |x| if slot.ty().is_float() { b.bits_of(b.resize(Type::F32, x)) } else { x };
                let texel = image.codec.unswizzled(std::array::from_fn(|index| bits(channels[index][0])));
                let store = |address| image.codec.store(address, Order::Plain, texel);
                image.write_texel(ty, &self.place_in(inst, ty)?, b.word(0), store);
                Values::new()
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                let ((image, ty, _), word) = (self.image_operand(inst)?, self.width(Slot::Int(32))?);
                let (to, [width, height, depth]) =
                    (self.result_type(inst)?.element()?.ty(), image.size(b.word(0)));
                let size = [width, if ty == ImageType::LineArray { depth } else { height }, depth];
                size[..coordinate_count(ty)].iter().map(|&number| word.resize_unsigned(number, to)).collect()
            }
            Op::ImageQueryFormat => {
                let number = image_field::CHANNEL_TYPE.read(b, &self.image_operand(inst)?.2);
                one(b.sub(number, b.bit(b.ule(HSA_SIGNED_INT8, number))))
            }
            Op::ImageQueryOrder => {
                let number = image_field::CHANNEL_ORDER.read(b, &self.image_operand(inst)?.2);
                one(b.pick(number, &ORDERS.map(|order| b.word(order as u32))))
            }
            _ => return Ok(None),
        }))
    }
}
