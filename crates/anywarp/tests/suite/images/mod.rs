//! The runtime's images, and kernels of both vendors on them.

mod amd;
mod formats;
mod nvidia;
mod recorded;
mod shapes;

use anywarp::{Channel, Device, Extent, Format, Image};

fn format(channel: Channel, channels: u32) -> Format {
    Format::new(channel, channels).unwrap()
}

fn float_bytes(numbers: impl IntoIterator<Item = f32>) -> Vec<u8> {
    numbers.into_iter().flat_map(f32::to_le_bytes).collect()
}

/// Each texel holds its own x, y, slice and level.
fn labelled(device: &Device, extent: Extent) -> Image {
    let image = device.image(extent, format(Channel::Float32, 4)).unwrap();
    for number in 0..extent.level_count() {
        let level = image.level(number).unwrap();
        let [width, height, slices] = level.extent().size();
        let label = |index| [index % width, index / width % height, index / width / height, number];
        level.write(&float_bytes((0..width * height * slices).flat_map(label).map(|n| n as f32))).unwrap();
    }
    image
}
