//! Image instructions, on the software sampler. A descriptor that it does not understand fails the launch.

use super::{Lifter, refuse, unsupported};
use crate::decode::{Class, Data, IMAGE_TYPES, ImageFlags};
use crate::opcode::{self, Atomic, ImageKind};
use anywarp_devicelib::sampler::{Image, Lod, Request, Sampler, Texel};
use anywarp_ir::*;

const OFFSET_BITS: u32 = 6;

impl Lifter<'_, '_> {
    pub fn image(self, operation: opcode::Image) -> Result<()> {
        let Some(flags) = self.inst.flags.image else { return unsupported() };
        let (b, inst, ty) = (self.b, self.inst, IMAGE_TYPES[flags.dimension].0);
        if flags.has_short_descriptor || flags.has_half_data || ty.is_multisampled() || flags.channels == 0 {
            return refuse(
                "short descriptors, 16-bit data, multisampled images and empty masks are not supported",
            );
        }
        let (data, sources) = inst.sources.split_at(inst.row.sources.len());
        let (address, descriptors) =
            sources.split_at(sources.len() - 1 - usize::from(operation.has_sampler()));
        let [data, address, descriptors] = [data, address, descriptors]
            .map(|operands| operands.iter().flat_map(|&operand| self.words(operand)).collect::<Values>());
        let (image, layout) = (Image::new(b, &descriptors), operation.address(ty));
        let (place, level) = address.split_at(address.len() - layout.level);
        let (level, named) = (
            level.first().copied().unwrap_or(b.word(0)),
            (0..4).filter(|channel| flags.channels >> channel & 1 == 1),
        );
        let chosen = |texel: Texel| named.clone().map(|channel| texel[channel]).collect::<Values>();
        let found = b.guarded(self.r.exec(), || {
            b.trap_if(b.not(image.is_valid), TrapReason::Guest);
            Ok(match operation.kind {
                ImageKind::Size => {
                    let [width, height, depth] = image.size(level);
                    chosen([
                        width,
                        if ty == ImageType::LineArray { depth } else { height },
                        depth,
                        b.add(image.last_level, 1),
                    ])
                }
                ImageKind::Load => chosen(image.with_texel(ty, place, level, |at| {
                    image.codec.load(at, self.order(Space::Global, false))
                })),
                ImageKind::Store => {
                    b.trap_if(b.not(image.codec.can_store()), TrapReason::Guest);
                    let mut texel = [b.word(0); 4];
                    named.clone().zip(data).for_each(|(channel, word)| texel[channel] = word);
                    image.write_texel(ty, place, level, |at| {
                        image.codec.store(at, self.order(Space::Global, true), texel)
                    });
                    Values::new()
                }
                ImageKind::Atomic(atomic, sign) => {
                    self.update_texel(&image, ty, place, (atomic, sign), &data)?
                }
                ImageKind::Gather if flags.channels.count_ones() != 1 => {
                    return refuse("a gather takes one channel");
                }
                ImageKind::Gather => self
                    .sample(operation, &image, flags, &descriptors[8..], &address, named.clone().next())
                    .into(),
                ImageKind::Sample => {
                    chosen(self.sample(operation, &image, flags, &descriptors[8..], &address, None))
                }
            })
        })?;
        inst.results.iter().for_each(|&result| self.write_words(result, &found));
        Ok(())
    }

    fn update_texel(
        self,
        image: &Image,
        ty: ImageType,
        place: &[Value],
        (atomic, sign): (Atomic, Signedness),
        data: &[Value],
    ) -> Result<Values> {
        let (b, words) = (self.b, data.len() / if atomic == Atomic::CompareExchange { 2 } else { 1 });
        if !matches!((words, data.len()), (1 | 2, 1 | 2 | 4)) {
            return refuse("an atomic takes 32 or 64 bits");
        }
        let class = if sign == Signedness::Signed { Class::Signed } else { Class::Unsigned };
        let (fits, mut outcome) = (b.eq(image.codec.bytes, 4 * words as u32), Ok(()));
        b.trap_if(b.not(fits), TrapReason::Guest);
        let update = |at| match self.atomic_on(
            Data { class, ..Data::words(words as u32) },
            atomic,
            Space::Global,
            at,
            data,
        ) {
            Ok(old) => [old[0], old[words - 1]],
            Err(error) => {
                outcome = Err(error);
                [b.word(0); 2]
            }
        };
        let old = b.guarded(fits, || image.with_texel(ty, place, b.word(0), update));
        outcome.map(|()| Values::from_slice(&old[..words]))
    }

    fn sample(
        self,
        operation: opcode::Image,
        image: &Image,
        flags: ImageFlags,
        sampler: &[Value],
        address: &[Value],
        gathers: Option<usize>,
    ) -> Texel {
        let (b, ty) = (self.b, IMAGE_TYPES[flags.dimension].0);
        let (sampler, layout) = (Sampler::new(b, sampler, flags.in_texels), operation.address(ty));
        b.trap_if(b.not(sampler.is_valid), TrapReason::Guest);
        let (offsets, numbers) = address.split_at(layout.offsets);
        let mut numbers = numbers.iter().map(|&word| b.bitcast(Type::F32, word));
        let [along_x, along_y, mut coordinates, level] =
            [layout.gradients / 2, layout.gradients / 2, layout.coordinates, layout.level]
                .map(|count| numbers.by_ref().take(count).collect::<Values>());
        // Graphics compilers place a face from 1 to 2, and AMD's device library from 0 to 1.
        for along in coordinates.iter_mut().take(if ty.is_cube() { 2 } else { 0 }) {
            *along = b.select(
                b.relation(Relation::Gt, *along, 1.0),
                b.fadd(FloatMode::IEEE, *along, -1.0),
                *along,
            );
        }
        let offset =
            |axis: u32| offsets.first().map(|&word| b.field(word, 8 * axis, OFFSET_BITS, Signedness::Signed));
        let (lod, least_lod) = match level.first().copied() {
            least if layout.gradients > 0 => (Lod::Gradients([along_x, along_y]), least),
            level => (Lod::Given(level.unwrap_or(b.float(Type::F32, 0.0))), None),
        };
        let offsets = (0..3).filter_map(offset).collect();
        image.sample(&sampler, &Request { offsets, least_lod, gathers, ..Request::new(ty, coordinates, lod) })
    }
}
