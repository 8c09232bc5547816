//! Texels of 1, 2 or 4 channels, each of 8, 16 or 32 bits.

use super::*;

/// What a channel's bits mean, in the order of their format codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Unorm,
    Snorm,
    /// Integers that are read as floats.
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    Float,
    Srgb,
}

/// A run of format codes for one layout of a texel. It goes through the kinds, up to the next run.
struct Run {
    first: u32,
    kind: Kind,
    /// The bytes of a channel, and the number of channels. `None` for packed formats, which are not supported.
    layout: Option<(u32, u32)>,
}

const fn run(first: u32, kind: Kind, bytes: u32, channels: u32) -> Run {
    Run { first, kind, layout: Some((bytes, channels)) }
}

const fn gap(first: u32) -> Run {
    Run { first, kind: Kind::Unorm, layout: None }
}

#[rustfmt::skip]
const RUNS: [Run; 15] = [
    run(1, Kind::Unorm, 1, 1), run(7, Kind::Unorm, 2, 1), run(14, Kind::Unorm, 1, 2), run(20, Kind::Uint, 4, 1),
    run(23, Kind::Unorm, 2, 2), gap(30), run(42, Kind::Unorm, 1, 4), run(48, Kind::Uint, 4, 2), run(51, Kind::Unorm, 2, 4),
    gap(58), run(61, Kind::Uint, 4, 4), run(64, Kind::Srgb, 1, 1), run(65, Kind::Srgb, 1, 2), run(66, Kind::Srgb, 1, 4), gap(67),
];

/// `bytes` are those of one channel.
pub fn format_code(kind: Kind, bytes: u32, channels: u32) -> Option<u32> {
    RUNS.windows(2).filter(|pair| pair[0].layout == Some((bytes, channels))).find_map(|pair| {
        Some(pair[0].first + (kind as u32).checked_sub(pair[0].kind as u32)?)
            .filter(|&code| code < pair[1].first)
    })
}

/// Reads and writes the texels of a format that may only be known as the kernel runs.
#[derive(Clone, Copy)]
pub struct TexelCodec<'a, 'f> {
    b: &'a Builder<'f>,
    kind: Value,
    channel_bits: Value,
    channels: Value,
    swizzle: [Value; 4],
    pub bytes: Value,
    pub is_valid: Value,
}

impl<'a, 'f> TexelCodec<'a, 'f> {
    /// `words` are the descriptor that `code` is from.
    pub fn new(b: &'a Builder<'f>, code: Value, words: &[Value]) -> Self {
        // A byte for each property, so that one chain of selections finds them all.
        let properties = RUNS.iter().fold(b.word(0), |earlier, run| {
            let (bytes, channels) = run.layout.unwrap_or_default();
            let packed = [bytes, channels, run.kind as u32, run.first].map(|part| part as u8);
            b.select(b.ule(run.first, code), u32::from_le_bytes(packed), earlier)
        });
        let [bytes, channels, kind, first] =
            [0, 8, 16, 24].map(|bit| b.field(properties, bit, 8, Signedness::Unsigned));
        TexelCodec {
            b,
            kind: b.add(kind, b.sub(code, first)),
            channel_bits: b.shl(bytes, 3),
            channels,
            swizzle: image_field::SWIZZLE.map(|field| field.read(b, words)),
            bytes: b.mul(bytes, channels),
            is_valid: b.ne(bytes, 0),
        }
    }

    fn is(self, kinds: &[Kind]) -> Value {
        let set: u32 = kinds.iter().map(|&kind| 1 << kind as u32).sum();
        self.b.ne(self.b.and(self.b.shr(set, self.kind), 1), 0)
    }

    pub fn is_integer(self) -> Value {
        self.is(&[Kind::Uint, Kind::Sint])
    }

    fn is_signed(self) -> Value {
        self.is(&[Kind::Snorm, Kind::Sscaled, Kind::Sint])
    }

    /// The greatest integer that a channel holds.
    fn most(self) -> Value {
        self.b.shr(u32::MAX, self.b.add(self.b.sub(32, self.channel_bits), self.b.bit(self.is_signed())))
    }

    /// Stores `words`, or loads if there are none. What is not loaded is 0.
    pub fn transfer(self, address: Value, order: Order, words: &[Value]) -> [Value; 4] {
        let (b, mut found) = (self.b, [self.b.word(0); 4]);
        for &size in Size::ALL {
            let (is_it, data) = (b.eq(self.bytes, size.bytes()), &words[..words.len().min(size.words())]);
            let loaded = b.guarded(is_it, || {
                b.in_pieces(Access::new(Space::Global, size, order), size.bytes(), address, data)
            });
            found.iter_mut().zip(loaded).for_each(|(word, loaded)| *word = b.select(is_it, loaded, *word));
        }
        found
    }

    /// The channels as they are filtered. Normalised ones are still whole numbers, until [`Self::normalise`].
    pub(super) fn unpack(self, words: [Value; 4]) -> Texel {
        let (b, spare) = (self.b, self.b.sub(32, self.channel_bits));
        let raw = [0u32, 1, 2, 3].map(|channel| {
            let first = b.mul(self.channel_bits, channel);
            let top = b.shl(b.pick(b.shr(first, 5), &words[..=channel as usize]), b.sub(spare, first));
            b.select(self.is_signed(), b.sar(top, spare), b.shr(top, spare))
        });
        let is_half = b.and(self.is(&[Kind::Float]), b.eq(self.channel_bits, 16));
        let numbers = raw.map(|raw| {
            // The least two values of a signed channel both stand for -1.
            let whole = b.select(self.is(&[Kind::Snorm]), b.smax(raw, b.sub(0, self.most())), raw);
            let number =
                b.select(is_half, b.resize(Type::F32, b.bitcast(Type::F16, raw)), to_float(b, whole));
            b.select(
                b.and(self.is(&[Kind::Uint, Kind::Sint, Kind::Float]), b.not(is_half)),
                raw,
                b.bits_of(number),
            )
        });
        changed_if(b, self.is(&[Kind::Srgb]), numbers, || {
            let [red, green, blue, alpha] = numbers.map(|number| self.fraction(float(b, number)));
            let [red, green, blue] = [red, green, blue].map(|colour| srgb::decode(b, colour));
            [red, green, blue, alpha].map(|number| b.bits_of(number))
        })
    }

    /// `number` over [`Self::most`]. One step with the remainder makes it the correctly rounded quotient.
    fn fraction(self, number: Value) -> Value {
        let b = self.b;
        let inverse =
            [255u32, 127, 32767].into_iter().fold(b.float(Type::F32, 1.0 / 65535.0), |other, most| {
                b.select(b.eq(self.most(), most), 1.0 / f64::from(most), other)
            });
        let near = b.fmul(EXACT, number, inverse);
        b.fma(EXACT, b.fma(EXACT, b.fneg(near), to_float(b, self.most()), number), inverse, near)
    }

    pub(super) fn normalise(self, texel: Texel) -> Texel {
        let b = self.b;
        texel.map(|bits| {
            b.select(self.is(&[Kind::Unorm, Kind::Snorm]), b.bits_of(self.fraction(float(b, bits))), bits)
        })
    }

    /// The bits of 1 as a channel is read.
    pub fn one(self) -> Value {
        self.b.select(self.is_integer(), 1, 1.0f32.to_bits())
    }

    /// What the descriptor puts into channel `index`, if that is a constant; and else the channel that it takes.
    pub(super) fn source(self, index: usize) -> (Value, Value, Value) {
        let (b, swizzle) = (self.b, self.swizzle[index]);
        (
            b.ult(swizzle, FIRST_CHANNEL),
            b.select(b.eq(swizzle, 1), self.one(), 0),
            b.sub(swizzle, FIRST_CHANNEL),
        )
    }

    pub(super) fn swizzled(self, texel: Texel) -> Texel {
        std::array::from_fn(|index| {
            let (is_constant, constant, channel) = self.source(index);
            self.b.select(is_constant, constant, self.b.pick(channel, &texel))
        })
    }

    pub fn load(self, address: Value, order: Order) -> Texel {
        self.swizzled(self.normalise(self.unpack(self.transfer(address, order, &[]))))
    }

    /// Whether each channel is where [`Self::store`] puts it.
    pub fn can_store(self) -> Value {
        let b = self.b;
        (0u32..).zip(self.swizzle).fold(self.is_valid, |all, (channel, swizzle)| {
            b.and(all, b.or(b.ule(self.channels, channel), b.eq(swizzle, FIRST_CHANNEL + channel)))
        })
    }

    /// The channels in their order in memory.
    pub fn unswizzled(self, texel: Texel) -> Texel {
        let b = self.b;
        [0, 1, 2, 3].map(|channel| {
            let sources = self.swizzle.into_iter().zip(texel);
            sources.rfold(b.word(0), |later, (swizzle, bits)| {
                b.select(b.eq(swizzle, FIRST_CHANNEL + channel), bits, later)
            })
        })
    }

    /// Rounds and clamps each channel to what the format holds.
    pub fn store(self, address: Value, order: Order, texel: Texel) {
        let (b, most, is_signed) = (self.b, self.most(), self.is_signed());
        let texel = changed_if(b, self.is(&[Kind::Srgb]), texel, || {
            std::array::from_fn(|index| {
                if index < 3 { b.bits_of(srgb::encode(b, float(b, texel[index]))) } else { texel[index] }
            })
        });
        let scale = b.select(self.is(&[Kind::Uscaled, Kind::Sscaled]), 1.0, to_float(b, most));
        let least = b.select(self.is(&[Kind::Snorm]), b.sub(0, most), b.select(is_signed, b.not(most), 0));
        let mut words = [b.word(0); 4];
        for (channel, bits) in (0u32..).zip(texel) {
            let whole = b.select(
                self.is_integer(),
                bits,
                truncate(b, b.round(EXACT, b.fmul(EXACT, float(b, bits), scale))),
            );
            let clamped =
                b.select(self.is(&[Kind::Uint]), b.umin(whole, most), b.smin(b.smax(whole, least), most));
            let number =
                b.select(b.eq(self.channel_bits, 16), b.bits_of(b.resize(Type::F16, float(b, bits))), bits);
            let (first, mask) =
                (b.mul(self.channel_bits, channel), b.shr(u32::MAX, b.sub(32, self.channel_bits)));
            let placed = b.shl(b.and(b.select(self.is(&[Kind::Float]), number, clamped), mask), first);
            for (index, word) in (0..=channel).zip(&mut words) {
                *word = b.or(*word, b.select(b.eq(b.shr(first, 5), index), placed, 0));
            }
        }
        self.transfer(address, order, &words);
    }
}
