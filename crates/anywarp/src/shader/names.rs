//! The names of bindings, and the numbers in them, as `dmsh_xlate` has them.

use crate::job::HANDLE_BANK;
use anywarp_graphics::{Binding, ImageBinding, ResourceKind, SamplerSource, Source};
use anywarp_ir::{ImageType, Place, Stage};

/// A handle's bank, which is -1 for the usual one, and its word. Two words are packed into the pair.
pub fn handle_numbers(source: Source) -> (i64, u32) {
    const POOL_KIND: u32 = 4;
    let Source::Handle(Place { bank, offset }, sampler) = source else { return (0, POOL_KIND << 28) };
    let (kind, other_bank, other_word) = match sampler {
        SamplerSource::Same => return (if bank == HANDLE_BANK { -1 } else { bank.into() }, offset / 4),
        SamplerSource::Word(place) => (1, place.bank, place.offset / 4),
        SamplerSource::ShiftedWord(place) => (2, place.bank, place.offset / 4),
        SamplerSource::Constant(number) => (3, 0, number),
    };
    ((bank | (other_bank + 1) << 16).into(), (offset / 4) | other_word << 14 | kind << 28)
}

/// A buffer's number among the used ones of its kind that pointers reach.
pub fn buffer_number(bindings: &[Binding], index: usize) -> usize {
    let is_alike = |other: &&Binding| {
        other.kind == bindings[index].kind
            && other.usage.is_used
            && matches!(other.source, Source::Pointer(_))
    };
    bindings[..index].iter().filter(is_alike).count()
}

fn shape(image: ImageBinding) -> String {
    let dimension = match image.ty {
        ImageType::Buffer => "b".to_owned(),
        ty if ty.is_cube() => "cube".to_owned(),
        ty => format!("{}d", ty.dimensions()),
    };
    let suffixes = [(image.ty.is_multisampled(), "ms"), (image.ty.is_layered(), "a"), (image.is_shadow, "s")];
    suffixes.into_iter().filter(|(applies, _)| *applies).fold(dimension, |name, (_, suffix)| name + suffix)
}

pub fn name(stage: Stage, bindings: &[Binding], index: usize) -> String {
    let (prefix, binding) = (["cp", "vp", "tcp", "tep", "gp", "fp"][stage as usize], &bindings[index]);
    match (binding.source, binding.kind) {
        (_, ResourceKind::PushConstants) => format!("{prefix}_push"),
        (Source::Geometry(buffer), _) => buffer.name().to_owned(),
        (Source::Bank(bank), _) => format!("{prefix}_c{bank}"),
        (Source::Pointer(_), ResourceKind::UniformBuffer) => {
            format!("{prefix}_u{}", buffer_number(bindings, index))
        }
        (Source::Pointer(_), _) => format!("{prefix}_s{}", buffer_number(bindings, index)),
        (source @ (Source::Handle(..) | Source::Pool), kind) => {
            let letter = match kind {
                ResourceKind::Image => 'i',
                ResourceKind::Sampler => 's',
                _ => 't',
            };
            let is_array = binding.count > 1 || source == Source::Pool;
            let shape = binding.image.filter(|_| is_array).map(shape).unwrap_or_default();
            let (bank, word) = handle_numbers(source);
            let bank = if bank < 0 { "tcb".to_owned() } else { format!("cb{bank}") };
            let format = binding
                .image
                .and_then(|image| image.format)
                .map(|format| format!("_{format}"))
                .unwrap_or_default();
            format!("{prefix}_{letter}{shape}_{bank}_{word:X}{format}")
        }
    }
}
