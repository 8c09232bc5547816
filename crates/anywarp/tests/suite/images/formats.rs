//! Texels of every format, against the conversions that Vulkan's specification defines.

use super::*;
use Channel::*;
use anywarp::{Filter, Sampler};
use anywarp_testing::devices;
use half::f16;

const CHANNELS: [Channel; 13] =
    [Unorm8, Unorm16, Snorm8, Snorm16, Uint8, Uint16, Uint32, Sint8, Sint16, Sint32, Float16, Float32, Srgb8];

fn linear(colour: f64) -> f64 {
    if colour <= 0.04045 { colour / 12.92 } else { ((colour + 0.055) / 1.055).powf(2.4) }
}

/// The bits that channel `index` is read as.
fn read_as(channel: Channel, index: usize, raw: u32) -> u32 {
    match channel {
        Srgb8 if index < 3 => (linear(f64::from(raw) / 255.0) as f32).to_bits(),
        Unorm8 | Srgb8 => (raw as f32 / 255.0).to_bits(),
        Unorm16 => (raw as f32 / 65535.0).to_bits(),
        Snorm8 => (f32::from(raw as i8) / 127.0).max(-1.0).to_bits(),
        Snorm16 => (f32::from(raw as i16) / 32767.0).max(-1.0).to_bits(),
        Sint8 => raw as i8 as u32,
        Sint16 => raw as i16 as u32,
        Float16 => f16::from_bits(raw as u16).to_f32().to_bits(),
        _ => raw,
    }
}

fn is_integer(channel: Channel) -> bool {
    matches!(channel, Uint8 | Uint16 | Uint32 | Sint8 | Sint16 | Sint32)
}

/// Every value of 8 or 16 bits, in a plane of 256 by 256.
fn every_value(device: &Device, format: Format) -> (Image, impl Fn(u32, usize) -> u32 + use<>) {
    let (count, bytes) = (format.channels() as usize, (format.bytes() / format.channels()) as usize);
    let raw = move |texel: u32, index: usize| {
        texel.wrapping_mul(0x9e37_79b1).wrapping_add(77 * index as u32) & u32::MAX >> (32 - 8 * bytes)
    };
    let channels = (0..1 << 16).flat_map(|texel| (0..count).map(move |index| raw(texel, index)));
    let image = device.image(Extent::plane(256, 256), format).unwrap();
    image
        .write(&channels.flat_map(|raw| raw.to_le_bytes().into_iter().take(bytes)).collect::<Vec<_>>())
        .unwrap();
    (image, raw)
}

#[test]
fn every_value_of_every_format_is_read_exactly() {
    let places: Vec<_> =
        (0..1 << 16).map(|texel| ([(texel % 256) as f32, (texel / 256) as f32, 0.0, 0.0], 0.0)).collect();
    for device in devices() {
        for (channel, count) in
            CHANNELS.into_iter().flat_map(|channel| [1, 2, 4].map(|count| (channel, count)))
        {
            let (image, raw) = every_value(&device, format(channel, count));
            let found = image.texture(&Sampler::new().in_texels(true)).unwrap().sample(&places).unwrap();
            for (texel, index, found) in
                (0..).zip(found).flat_map(|(texel, all)| (0..4).map(move |index| (texel, index, all[index])))
            {
                let expected = match index {
                    _ if index < count as usize => read_as(channel, index, raw(texel, index)),
                    3 if is_integer(channel) => 1,
                    3 => 1f32.to_bits(),
                    _ => 0,
                };
                let is_right = match channel {
                    Float16 if f32::from_bits(expected).is_nan() => found.is_nan(),
                    Srgb8 if index < 3 => (found - f32::from_bits(expected)).abs() <= 1e-6,
                    _ => found.to_bits() == expected,
                };
                assert!(
                    is_right,
                    "{count} of {channel:?} on {}: {found} in channel {index}, not {expected:#x}",
                    device.info().name
                );
            }
        }
    }
}

/// Halfway between two texels of four equal channels.
fn between(device: &Device, channel: Channel, [one, other]: [u8; 2]) -> [f32; 4] {
    let image = device.image(Extent::line(2), format(channel, 4)).unwrap();
    image.write(&[[one; 4], [other; 4]].concat()).unwrap();
    image.texture(&Sampler::new().filter(Filter::Linear)).unwrap().sample(&[([0.5; 4], 0.0)]).unwrap()[0]
}

#[test]
fn srgb_is_made_linear_before_a_blend_and_integers_are_not_blended() {
    for device in devices() {
        let [red, .., alpha] = between(&device, Srgb8, [10, 200]).map(f64::from);
        assert!((red - (linear(10.0 / 255.0) + linear(200.0 / 255.0)) / 2.0).abs() < 1e-6, "{red}");
        assert!((alpha - 105.0 / 255.0).abs() < 1e-6, "{alpha}");
        assert_eq!(between(&device, Uint8, [10, 200]).map(f32::to_bits), [200; 4]);
    }
}

#[test]
fn a_generated_level_of_equal_texels_keeps_them_in_every_format() {
    for device in devices() {
        for (channel, count) in
            CHANNELS.into_iter().flat_map(|channel| [1, 2, 4].map(|count| (channel, count)))
        {
            let format = format(channel, count);
            // Without a NaN, a float whose half is a denormal, or the second value for -1.
            let texels: Vec<u8> = (2..=255u8)
                .filter(|byte| byte & 0x7c != 0x7c && byte & 0xfe != 0x80)
                .cycle()
                .take(16 * 64)
                .collect();
            let doubled: Vec<u8> =
                texels.chunks(format.bytes() as usize).flat_map(|texel| texel.repeat(2)).collect();
            let image =
                device.image(Extent::line(doubled.len() as u32 / format.bytes()).levels(2), format).unwrap();
            image.write(&doubled).unwrap();
            image.generate_levels().unwrap();
            assert_eq!(
                image.level(1).unwrap().to_vec().unwrap(),
                texels,
                "{format:?} on {}",
                device.info().name
            );
        }
    }
}
