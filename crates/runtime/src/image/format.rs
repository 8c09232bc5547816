//! What a texel holds.

use crate::{Error, ErrorKind, Result};
use anywarp_devicelib::sampler::{Kind, format_code};

/// The type of a texel's channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Channel {
    /// Read as a float from 0 to 1.
    Unorm8,
    Unorm16,
    /// Read as a float from -1 to 1.
    Snorm8,
    Snorm16,
    /// Integers are never blended.
    Uint8,
    Uint16,
    Uint32,
    Sint8,
    Sint16,
    Sint32,
    Float16,
    Float32,
    /// Made linear before it is blended. A fourth channel is plain [`Channel::Unorm8`].
    Srgb8,
}

/// The layout of a texel. Channels that it lacks are read as 0, and the fourth as 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    channel: Channel,
    channels: u32,
    order: Option<ChannelOrder>,
}

/// Channels that are not red, green, blue and alpha in that order. Each has its `hsa_ext_image_channel_order_t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ChannelOrder {
    Alpha = 0,
    RedAlpha = 5,
    Bgra = 9,
    Argb = 10,
    Abgr = 11,
    Intensity = 16,
    Luminance = 17,
}

impl Channel {
    /// Its kind, its bytes, and its `hsa_ext_image_channel_type_t`.
    fn properties(self) -> (Kind, u32, u32) {
        match self {
            Channel::Snorm8 => (Kind::Snorm, 1, 0),
            Channel::Snorm16 => (Kind::Snorm, 2, 1),
            Channel::Unorm8 => (Kind::Unorm, 1, 2),
            Channel::Srgb8 => (Kind::Srgb, 1, 2),
            Channel::Unorm16 => (Kind::Unorm, 2, 3),
            Channel::Sint8 => (Kind::Sint, 1, 8),
            Channel::Sint16 => (Kind::Sint, 2, 9),
            Channel::Sint32 => (Kind::Sint, 4, 10),
            Channel::Uint8 => (Kind::Uint, 1, 11),
            Channel::Uint16 => (Kind::Uint, 2, 12),
            Channel::Uint32 => (Kind::Uint, 4, 13),
            Channel::Float16 => (Kind::Float, 2, 14),
            Channel::Float32 => (Kind::Float, 4, 15),
        }
    }
}

macro_rules! named_formats {
    ($($name:ident $word:literal = $channel:ident * $channels:literal $(in $order:ident)?;)*) => {
        /// The formats that graphs read and write. Those without `F` in their name are normalised integers.
        #[allow(missing_docs)]
        impl Format {
            $(pub const $name: Format = Format {
                channel: Channel::$channel,
                channels: $channels,
                order: [$(Some(ChannelOrder::$order),)? None][0],
            };)*

            #[doc(hidden)]
            pub const NAMED: &[(&str, Format)] = &[$(($word, Format::$name)),*];
        }
    };
}

named_formats! {
    R8 "r8" = Unorm8 * 1;
    RG8 "rg8" = Unorm8 * 2;
    RGBA8 "rgba8" = Unorm8 * 4;
    BGRA8 "bgra8" = Unorm8 * 4 in Bgra;
    R8_SRGB "r8_srgb" = Srgb8 * 1;
    RG8_SRGB "rg8_srgb" = Srgb8 * 2;
    RGBA8_SRGB "rgba8_srgb" = Srgb8 * 4;
    BGRA8_SRGB "bgra8_srgb" = Srgb8 * 4 in Bgra;
    R16 "r16" = Unorm16 * 1;
    RG16 "rg16" = Unorm16 * 2;
    RGBA16 "rgba16" = Unorm16 * 4;
    R16F "r16f" = Float16 * 1;
    RG16F "rg16f" = Float16 * 2;
    RGBA16F "rgba16f" = Float16 * 4;
    R32F "r32f" = Float32 * 1;
    RG32F "rg32f" = Float32 * 2;
    RGBA32F "rgba32f" = Float32 * 4;
}

impl Format {
    /// A texel has 1, 2 or 4 channels.
    pub fn new(channel: Channel, channels: u32) -> Result<Format> {
        match channels {
            1 | 2 | 4 => Ok(Format { channel, channels, order: None }),
            _ => Err(Error::new(
                ErrorKind::Unsupported,
                format!("a texel has 1, 2 or 4 channels, not {channels}"),
            )),
        }
    }

    #[doc(hidden)]
    pub fn ordered(self, order: Option<ChannelOrder>) -> Format {
        Format { order, ..self }
    }

    /// Which of its channels gives red, green, blue and alpha.
    #[doc(hidden)]
    pub fn sources(self) -> [Option<u32>; 4] {
        match self.order {
            None => [0, 1, 2, 3].map(|channel| (channel < self.channels).then_some(channel)),
            Some(ChannelOrder::Alpha) => [None, None, None, Some(0)],
            Some(ChannelOrder::RedAlpha) => [Some(0), None, None, Some(1)],
            Some(ChannelOrder::Bgra) => [2, 1, 0, 3].map(Some),
            Some(ChannelOrder::Argb) => [1, 2, 3, 0].map(Some),
            Some(ChannelOrder::Abgr) => [3, 2, 1, 0].map(Some),
            Some(ChannelOrder::Intensity) => [Some(0); 4],
            Some(ChannelOrder::Luminance) => [Some(0), Some(0), Some(0), None],
        }
    }

    /// The type of its channels.
    pub fn channel(self) -> Channel {
        self.channel
    }

    /// How many channels it has.
    pub fn channels(self) -> u32 {
        self.channels
    }

    /// The size of a texel.
    pub fn bytes(self) -> u32 {
        self.channel.properties().1 * self.channels
    }

    pub(super) fn code(self) -> u32 {
        let (kind, bytes, _) = self.channel.properties();
        format_code(kind, bytes, self.channels).unwrap_or(0)
    }

    /// Its `hsa_ext_image_channel_type_t` and `hsa_ext_image_channel_order_t`.
    pub(super) fn in_hsa(self) -> [u32; 2] {
        let order = match (self.channel, self.channels) {
            (_, 1) => 1,
            (_, 2) => 3,
            (Channel::Srgb8, _) => 14,
            _ => 8,
        };
        [self.channel.properties().2, self.order.map_or(order, |order| order as u32)]
    }
}
