//! The fields of a job that say what its constant banks hold.

use super::malformed;
use crate::Result;
use anywarp_graphics::{Resource, ResourceKind, Slot, Source};
use anywarp_ir::{CONSTANT_BANKS, Format, ImageType, MAX_BANK_BYTES, Place, Scalar};
use anywarp_sass::Move;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::ops::Range;

/// The bank in which NVIDIA's driver keeps handles, eight bytes apart from these offsets.
pub const HANDLE_BANK: u32 = 2;
const HANDLE_BYTES: u32 = 8;
const TEXTURES: u32 = 0x20;
const IMAGES: u32 = 0x120;
const SEPARATE_TEXTURES: u32 = 0x168;
const SEPARATE_SAMPLERS: u32 = 0x568;
/// The slot of the first separate texture.
const FIRST_SEPARATE_SLOT: u32 = 128;

const PUSH_BANK: u32 = 24;
const BANK_BYTES: u32 = MAX_BANK_BYTES as u32;
const TABLE_BANKS: Range<u32> = CONSTANT_BANKS..2 * CONSTANT_BANKS;
/// What every Vulkan 1.4 device has.
const PUSH_BYTES: u32 = 256;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ResourceFields {
    kind: ResourceKind,
    bank: u32,
    #[serde(default)]
    offset: u32,
    count: Option<u32>,
    stride: Option<u32>,
    #[serde(default)]
    index: u32,
    #[serde(rename = "type")]
    ty: Option<ImageType>,
    sampled: Option<Scalar>,
    format: Option<String>,
    set: Option<u32>,
    binding: Option<u32>,
    size: Option<u32>,
    bytes: Option<String>,
}

#[derive(Deserialize)]
pub struct ImageHint {
    #[serde(rename = "type")]
    ty: Option<ImageType>,
    fmt: Option<String>,
}

/// As Ryujinx spells it, such as `R8G8B8A8Unorm`.
pub fn long_format_name(format: Format) -> String {
    let name = format.name();
    let kinds = [("_snorm", "Snorm"), ("ui", "Uint"), ("i", "Sint"), ("f", "Float"), ("", "Unorm")];
    let (body, kind) = kinds
        .into_iter()
        .find_map(|(suffix, kind)| Some((name.strip_suffix(suffix)?, kind)))
        .unwrap_or_default();
    let channels = match body {
        "r11f_g11f_b10" => "R11G11B10".to_owned(),
        "rgb10_a2" => "R10G10B10A2".to_owned(),
        _ => {
            let (letters, bits) = body.split_at(body.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
            letters.chars().map(|letter| format!("{}{bits}", letter.to_ascii_uppercase())).collect()
        }
    };
    channels + kind
}

/// Either spelling, in any case. `Unknown` is no format.
fn format(name: Option<&str>) -> Result<Option<Format>> {
    let Some(name) = name.filter(|name| !name.eq_ignore_ascii_case("unknown")) else { return Ok(None) };
    let is_named = |format: &&Format| {
        name.eq_ignore_ascii_case(format.name()) || name.eq_ignore_ascii_case(&long_format_name(**format))
    };
    Format::ALL
        .iter()
        .find(is_named)
        .map(|&format| Some(format))
        .ok_or_else(|| malformed(format!("`{name}` is no format of a storage image")))
}

/// Little-endian words, the last one padded with zeros.
fn words(digits: &str) -> Result<Vec<u32>> {
    let bytes = hex::decode(digits).map_err(|_| malformed("`bytes` is not pairs of hex digits"))?;
    Ok(bytes.chunks(4).map(|word| word.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte))).collect())
}

impl ResourceFields {
    pub fn checked(&self) -> Result<Resource> {
        let (kind, count, stride) =
            (self.kind, self.count.unwrap_or(1), self.stride.unwrap_or(self.kind.stride()));
        let data = words(self.bytes.as_deref().unwrap_or_default())?;
        let bytes = match kind {
            ResourceKind::PushConstants => Some(self.size.unwrap_or(PUSH_BYTES)),
            ResourceKind::Data => Some(4 * data.len().min(MAX_BANK_BYTES) as u32),
            _ => None,
        };
        let is_whole_bank = matches!(kind, ResourceKind::UniformBank | ResourceKind::Data);
        let is_descriptor = kind.is_buffer() || kind.is_handle();
        let rules = [
            (
                self.bank < CONSTANT_BANKS || is_descriptor && TABLE_BANKS.contains(&self.bank),
                "a `bank` below 32, or a table's",
            ),
            (kind != ResourceKind::Table || TABLE_BANKS.contains(&self.index), "an `index` from 32 to 63"),
            (
                self.offset < BANK_BYTES && self.offset.is_multiple_of(4),
                "an `offset` that is a word of a bank",
            ),
            (!is_whole_bank || self.offset == 0, "no `offset`"),
            ((1..=BANK_BYTES / 4).contains(&count), "a `count` from 1 to 16384"),
            (count == 1 || is_descriptor || kind == ResourceKind::UniformBank, "no `count`"),
            (
                self.stride.is_none()
                    || is_descriptor
                        && stride.is_power_of_two()
                        && (kind.stride()..=BANK_BYTES).contains(&stride),
                "no `stride`, or a power of two that holds its descriptor",
            ),
            (kind != ResourceKind::UniformBank || self.index < count, "an `index` below its `count`"),
            (self.set.is_none() || self.binding.is_some(), "a `binding` with its `set`"),
            (self.binding.is_none_or(|binding| binding <= u16::MAX.into()), "a `binding` below 65536"),
            (
                bytes.is_none_or(|bytes| (4..=BANK_BYTES).contains(&bytes) && bytes.is_multiple_of(4)),
                "whole words, from one to a bank of them",
            ),
            (
                kind != ResourceKind::InputAttachment
                    || matches!(self.ty, Some(ImageType::Plane | ImageType::Multisampled)),
                "the `type` `2d` or `2dms`",
            ),
        ];
        if let Some((_, needed)) = rules.into_iter().find(|(holds, _)| !holds) {
            return Err(malformed(format!("a resource of kind `{kind}` must have {needed}")));
        }
        Ok(Resource {
            kind,
            place: Place { bank: self.bank, offset: self.offset },
            count,
            stride,
            index: self.index,
            ty: self.ty,
            scalar: self.sampled,
            format: format(self.format.as_deref())?,
            slot: self.binding.map(|binding| Slot { set: self.set.unwrap_or(0), binding }),
            bytes,
            data,
        })
    }
}

/// The number that `tex` has for a texture, if its handle is where `tex` reaches.
pub fn texture_slot(source: Source) -> Option<u32> {
    let Source::Handle(Place { bank: HANDLE_BANK, offset }, _) = source else { return None };
    match offset {
        TEXTURES..SEPARATE_TEXTURES => Some((offset - TEXTURES) / HANDLE_BYTES),
        SEPARATE_TEXTURES..SEPARATE_SAMPLERS => {
            Some(FIRST_SEPARATE_SLOT + (offset - SEPARATE_TEXTURES) / HANDLE_BYTES)
        }
        _ => None,
    }
}

/// What `tex` and `img` say.
pub fn hints<'a>(
    textures: &'a Option<BTreeMap<u32, ImageType>>,
    images: &'a Option<BTreeMap<u32, ImageHint>>,
) -> impl Iterator<Item = Result<Resource>> {
    let at = |kind, start: u32, slot: u32| {
        Resource::new(
            kind,
            Place { bank: HANDLE_BANK, offset: start.saturating_add(slot.saturating_mul(HANDLE_BYTES)) },
        )
    };
    let texture = move |(&slot, &ty): (&u32, &ImageType)| {
        let (start, slot) =
            slot.checked_sub(FIRST_SEPARATE_SLOT).map_or((TEXTURES, slot), |slot| (SEPARATE_TEXTURES, slot));
        Ok(Resource { ty: Some(ty), ..at(ResourceKind::Texture, start, slot) })
    };
    let image = move |(&slot, hint): (&u32, &ImageHint)| {
        Ok(Resource {
            ty: hint.ty,
            format: format(hint.fmt.as_deref())?,
            ..at(ResourceKind::Image, IMAGES, slot)
        })
    };
    textures.iter().flatten().map(texture).chain(images.iter().flatten().map(image))
}

/// Where each region of a compute shader's bank 0 is read from, for the layout `nvn2_cs`.
pub fn bank_zero_moves(layout: &[u32]) -> Result<Vec<Move>> {
    const START: u32 = 0x10;
    const ENTRY_BYTES: u32 = 16;
    const MOST_UNIFORM_BUFFERS: u32 = 16;
    if layout.len() > 8 || layout.iter().any(|&number| number > BANK_BYTES) {
        return Err(malformed("`nvn2_cs` is at most eight numbers, none larger than a bank"));
    }
    if layout.len() < 5 {
        return Ok(Vec::new());
    }
    let [uniform, storage, textures, end, push, separate, samplers, second_push] =
        std::array::from_fn(|index| layout.get(index).copied().unwrap_or(0));
    let to = |bank, offset| Some(Place { bank, offset });
    let regions = [
        (push.next_multiple_of(ENTRY_BYTES), to(PUSH_BANK, 0)),
        (second_push.next_multiple_of(ENTRY_BYTES), to(PUSH_BANK, 0x100)),
        (ENTRY_BYTES * uniform.min(MOST_UNIFORM_BUFFERS), to(0, 0x210)),
        (ENTRY_BYTES * uniform.saturating_sub(MOST_UNIFORM_BUFFERS), None),
        (ENTRY_BYTES * storage, to(0, 0x310)),
        (HANDLE_BYTES * textures, to(HANDLE_BANK, TEXTURES)),
        (HANDLE_BYTES * separate, to(HANDLE_BANK, SEPARATE_TEXTURES)),
        (HANDLE_BYTES * samplers, to(HANDLE_BANK, SEPARATE_SAMPLERS)),
    ];
    let mut start = START;
    let mut moves = Vec::from(regions.map(|(bytes, place)| {
        start += bytes;
        Move { bank: 0, range: start - bytes..start, to: place }
    }));
    moves.push(Move { bank: 0, range: start..end, to: to(HANDLE_BANK, IMAGES) });
    Ok(moves)
}

/// Each graphics stage has push constants of its own in a bank after the shared one. They are read from that one instead.
pub fn stage_bank_move(bank: u32) -> Result<Move> {
    const STAGE_BYTES: u32 = 0x100;
    if !(PUSH_BANK + 1..=PUSH_BANK + 5).contains(&bank) {
        return Err(malformed(format!("`stage_bank` is a bank from 25 to 29, not {bank}")));
    }
    let to = Place { bank: PUSH_BANK, offset: STAGE_BYTES * (bank - PUSH_BANK) };
    Ok(Move { bank, range: 0..BANK_BYTES - to.offset, to: Some(to) })
}
