//! The layout of a texture object: 12 words for an image or a buffer, and 8 for a sampler.
//!
//! It is RDNA3's, as ROCm's runtime fills it, because compiled HIP code reads some of the words itself.
//! Texels are stored untiled: level after level, each with all its slices, and rows padded to [`ROW_ALIGNMENT`].

use anywarp_ir::{Builder, Signedness, Value};

pub const SAMPLER_WORD: usize = 12;
pub const OBJECT_WORDS: usize = 20;
/// The distance between the objects of a table, and how many of them a handle can name.
pub const OBJECT_BYTES: u32 = 128;
pub const TABLE_OBJECTS: u32 = 1 << (32 - anywarp_ir::SAMPLER_SHIFT);
/// Also of an image's address, whose low bits a descriptor leaves out.
pub const ROW_ALIGNMENT: u32 = 256;
/// Levels of detail are in fixed point, with this many bits of fraction. So are a filter's weights.
pub const FRACTION_BITS: u32 = 8;

pub type ObjectWords = [u32; OBJECT_WORDS];

/// Its first bit and its width.
#[derive(Clone, Copy)]
pub struct Field(pub u32, pub u32);

pub mod image_field {
    use super::Field;

    pub const ADDRESS: Field = Field(0, 40);
    pub const FORMAT: Field = Field(52, 8);
    /// These three hold one less than the size.
    pub const WIDTH: Field = Field(62, 14);
    pub const HEIGHT: Field = Field(78, 14);
    pub const DEPTH: Field = Field(128, 13);
    /// In place of the depth of a single line or plane: one less than the texels from row to row, or 0.
    pub const PITCH: Field = Field(128, 14);
    /// A buffer has these in the same place.
    pub const SWIZZLE: [Field; 4] = [Field(96, 3), Field(99, 3), Field(102, 3), Field(105, 3)];
    pub const FIRST_LEVEL: Field = Field(108, 4);
    pub const LAST_LEVEL: Field = Field(112, 4);
    pub const TILING: Field = Field(116, 5);
    /// Below [`TYPE_LINE`](super::TYPE_LINE) for a buffer.
    pub const TYPE: Field = Field(124, 4);
    pub const FIRST_LAYER: Field = Field(144, 13);
    /// For the device library: HSA's numbers for the format, and the width again.
    pub const CHANNEL_TYPE: Field = Field(256, 32);
    pub const CHANNEL_ORDER: Field = Field(288, 32);
    pub const WHOLE_WIDTH: Field = Field(320, 32);
}

pub mod buffer_field {
    use super::Field;

    pub const ADDRESS: Field = Field(0, 48);
    pub const STRIDE: Field = Field(48, 14);
    pub const SWIZZLING: Field = Field(62, 2);
    pub const RECORDS: Field = Field(64, 32);
    pub const FORMAT: Field = Field(108, 6);
    pub const ADDS_LANE: Field = Field(119, 1);
    pub const RANGE_CHECK: Field = Field(124, 2);
}

pub mod sampler_field {
    use super::Field;

    pub const EDGES: [Field; 3] = [Field(0, 3), Field(3, 3), Field(6, 3)];
    pub const ANISOTROPY: Field = Field(9, 3);
    pub const IN_TEXELS: Field = Field(15, 1);
    pub const REDUCTION: Field = Field(29, 2);
    pub const LEAST_LOD: Field = Field(32, 12);
    pub const MOST_LOD: Field = Field(44, 12);
    /// Signed.
    pub const LOD_BIAS: Field = Field(64, 14);
    /// For magnifying and for minifying: 0 for the nearest texel, and 1 for a blend.
    pub const FILTERS: [Field; 2] = [Field(84, 2), Field(86, 2)];
    /// 0 for the first level only, 1 for the nearest and 2 for a blend.
    pub const LEVEL_FILTER: Field = Field(90, 2);
    pub const BORDER_COLOUR: Field = Field(126, 2);
}

pub const TYPE_LINE: u32 = 8;
pub const TYPE_PLANE: u32 = 9;
pub const TYPE_VOLUME: u32 = 10;
pub const TYPE_CUBES: u32 = 11;
pub const TYPE_LINES: u32 = 12;
pub const TYPE_PLANES: u32 = 13;

/// A swizzle is one of the constants 0 and 1, or this plus a channel's number.
pub const FIRST_CHANNEL: u32 = 4;

pub const EDGE_WRAP: u32 = 0;
pub const EDGE_MIRROR: u32 = 1;
pub const EDGE_CLAMP: u32 = 2;
pub const EDGE_BORDER: u32 = 6;

impl Field {
    pub fn most(self) -> u64 {
        u64::MAX >> (64 - self.1)
    }

    /// An `i64` if it is wider than a word.
    pub fn read(self, b: &Builder, words: &[Value]) -> Value {
        let (Field(first, width), words) = (self, &words[self.0 as usize / 32..]);
        if first % 32 + width <= 32 {
            return b.field(words[0], first % 32, width, Signedness::Unsigned);
        }
        let bits = b.and(b.shr(b.pack(words[0], words[1]), first % 32), self.most());
        if width > 32 { bits } else { b.low(bits) }
    }

    pub fn get(self, words: &[u32]) -> u64 {
        let pair = words[self.0 as usize / 32..].iter().take(2);
        (pair.rfold(0, |bits, &word| bits << 32 | u64::from(word)) >> (self.0 % 32)) & self.most()
    }

    pub fn set(self, words: &mut [u32], value: impl Into<u64>) {
        let [mask, bits] = [self.most(), value.into() & self.most()].map(|bits| bits << (self.0 % 32));
        for (word, shift) in words[self.0 as usize / 32..].iter_mut().zip([0, 32]) {
            *word = *word & !((mask >> shift) as u32) | (bits >> shift) as u32;
        }
    }
}

fn is_buffer(words: &[u32]) -> bool {
    image_field::TYPE.get(words) < TYPE_LINE.into()
}

/// The field with the address of the texels, and how many low bits it leaves out.
fn address_field(words: &[u32]) -> (Field, u32) {
    if is_buffer(words) { (buffer_field::ADDRESS, 0) } else { (image_field::ADDRESS, ROW_ALIGNMENT.ilog2()) }
}

pub fn texel_address(words: &[u32]) -> u64 {
    let (field, shift) = address_field(words);
    field.get(words) << shift
}

/// Says whether the descriptor, whose type is already set, can hold that address.
#[must_use]
pub fn set_texel_address(words: &mut [u32], address: u64) -> bool {
    let (field, shift) = address_field(words);
    field.set(words, address >> shift);
    texel_address(words) == address
}

/// The bits of a texture object that choose its code: all but where it is, and how large.
pub fn modes_of(words: &ObjectWords) -> anywarp_ir::KnownWords {
    use image_field::*;
    let varying: &[Field] = match is_buffer(words) {
        true => &[buffer_field::ADDRESS, buffer_field::RECORDS, WHOLE_WIDTH],
        false => &[ADDRESS, WIDTH, HEIGHT, PITCH, LAST_LEVEL, WHOLE_WIDTH],
    };
    let mut mask = [u32::MAX; OBJECT_WORDS];
    varying.iter().for_each(|field| field.set(&mut mask, 0u32));
    sampler_field::MOST_LOD.set(&mut mask[SAMPLER_WORD..], 0u32);
    let bits = words.iter().zip(mask).map(|(word, mask)| word & mask).collect();
    anywarp_ir::KnownWords { mask: mask.to_vec(), bits }
}
