//! Images as tensors, and tensors as images.

use super::{assert_same, image, noise};
use anywarp::graph::{Array, DataType, Graph, OPEN, Tensor, convert, f16, to_bytes};
use anywarp::{Channel, Device, Format, Image};
use anywarp_testing::{all_devices, devices};

fn linear(x: f64) -> f64 {
    if x <= 0.04045 { x / 12.92 } else { ((x + 0.055) / 1.055).powf(2.4) }
}

/// Texels with many values, and what each channel stands for.
fn samples(format: Format, count: usize) -> (Vec<u8>, Vec<f64>) {
    let steps: Vec<u16> = (0..count).map(|index| (index * 77 + index / 256) as u16).collect();
    let floats: Vec<f32> = steps.iter().map(|&step| f32::from(step % 2048) / 64.0 - 4.0).collect();
    let exact = floats.iter().map(|&float| float.into()).collect();
    match format.channel() {
        Channel::Float32 => (to_bytes(&floats), exact),
        Channel::Float16 => (to_bytes(&convert::<f32, f16>(&floats)), exact),
        Channel::Unorm16 => (to_bytes(&steps), steps.iter().map(|&step| f64::from(step) / 65535.0).collect()),
        _ => (
            steps.iter().map(|&step| step as u8).collect(),
            steps.iter().map(|&step| f64::from(step as u8) / 255.0).collect(),
        ),
    }
}

#[test]
fn each_format_is_read_as_rgba_and_written_back_unchanged() {
    for ((device_name, device), &(name, format)) in all_devices()
        .into_iter()
        .flat_map(|device| Format::NAMED.iter().map(move |named| (device.clone(), named)))
    {
        let (size, channels) = ([35, 9], format.channels() as usize);
        let (texels, stored) = samples(format, 35 * 9 * channels);
        let graph = Graph::new();
        let rgba = graph.image("image", DataType::F32, 4);
        graph.output("rgba", rgba);
        graph.output_image("again", rgba.slice(3, ..channels as i64), format);
        let outputs = graph
            .compile(&device)
            .unwrap()
            .call()
            .input("image", &image(&device, size, format, &texels))
            .run()
            .unwrap();
        assert_same(
            &outputs.image("again").unwrap().to_vec().unwrap(),
            &texels,
            format_args!("{name} on {device_name}"),
        );

        let found = outputs.array("rgba").unwrap().to_vec::<f32>().unwrap();
        for (found, texel) in found.chunks(4).zip(stored.chunks(channels)) {
            let mut wanted = match *texel {
                [grey] => [grey, grey, grey, 1.0],
                [red, green] => [red, green, 0.0, 1.0],
                [blue, green, red, alpha] if name.starts_with("bgra") => [red, green, blue, alpha],
                _ => texel.try_into().unwrap(),
            };
            let is_srgb = name.ends_with("srgb");
            wanted[..3].iter_mut().filter(|_| is_srgb).for_each(|colour| *colour = linear(*colour));
            let is_right = |(&found, wanted): (&f32, f64)| {
                found == wanted as f32 || is_srgb && (f64::from(found) - wanted).abs() < 1e-6
            };
            assert!(
                found.iter().zip(wanted).all(is_right),
                "{name} on {device_name}: {found:?} is not {wanted:?}"
            );
        }
    }
}

#[test]
fn every_16_bit_value_is_its_rounded_quotient() {
    let all: Vec<u16> = (0..=u16::MAX).collect();
    for device in devices() {
        let array =
            Array::from_image(&image(&device, [256, 256], Format::R16, &to_bytes(&all)), DataType::F32)
                .unwrap();
        let wanted: Vec<f32> = all.iter().map(|&value| f32::from(value) / 65535.0).collect();
        assert_same(&array.to_vec().unwrap(), &wanted, &device.info().name);
        assert_same(
            &array.to_image(Format::R16).unwrap().to_vec().unwrap(),
            &to_bytes(&all),
            &device.info().name,
        );
    }
}

#[test]
fn writing_clamps_rounds_and_fills_in_channels() {
    for device in devices() {
        let written = |values: &[f32], channels: i64, format| {
            let array =
                Array::new(&device, values, [1, 1, values.len() as i64 / channels, channels]).unwrap();
            array.to_image(format).unwrap().to_vec().unwrap()
        };
        assert_eq!(
            written(&[-1.0, f32::NAN, 0.0019, 0.002, 0.5, 7.0, f32::INFINITY], 1, Format::R8),
            [0, 0, 0, 1, 128, 255, 255]
        );
        assert_eq!(written(&[0.2], 1, Format::RGBA8), [51, 51, 51, 255]);
        assert_eq!(written(&[0.2, 0.4], 2, Format::RGBA8), [51, 102, 0, 255]);
        assert_eq!(written(&[0.2, 0.4, 0.6], 3, Format::BGRA8), [153, 102, 51, 255]);
        assert_eq!(written(&[0.2, 0.4, 0.6, 0.2], 4, Format::BGRA8_SRGB), [203, 170, 124, 51]);
        let bytes = Array::new(&device, &[1u8, 255], [1, 1, 2, 1]).unwrap();
        assert_eq!(bytes.to_image(Format::R16).unwrap().to_vec().unwrap(), to_bytes(&[257u16, 65535]));
    }
}

fn seen_by(
    device: &Device,
    image: &Image,
    input: impl for<'g> Fn(&'g Graph) -> Tensor<'g>,
) -> (Vec<i64>, Vec<f32>) {
    let graph = Graph::new();
    graph.output("y", input(&graph));
    let array = graph.compile(device).unwrap().call().input("x", image).run().unwrap().array("y").unwrap();
    (array.shape().to_vec(), array.to_vec().unwrap())
}

#[test]
fn an_input_can_put_channels_first_or_fix_the_size() {
    for device in devices() {
        let two = image(&device, [2, 1], Format::BGRA8, &[1, 2, 3, 4, 5, 6, 7, 8]);
        let planes =
            seen_by(&device, &two, |graph| graph.input_nchw("x", DataType::U8, [1, OPEN, OPEN, OPEN]));
        assert_eq!(planes, (vec![1, 3, 1, 2], vec![3.0, 7.0, 2.0, 6.0, 1.0, 5.0]));

        let ramp = image(&device, [2, 1], Format::R32F, &to_bytes(&[0f32, 8.0]));
        let scaled = seen_by(&device, &ramp, |graph| graph.input("x", DataType::F32, [1, 2, 4, 1]));
        assert_eq!(scaled, (vec![1, 2, 4, 1], [0.0, 2.0, 6.0, 8.0].repeat(2)));
    }
}

#[test]
fn images_in_the_callers_buffers_keep_their_padding() {
    let graph = Graph::new();
    graph.output_image("y", 255 - graph.image("x", DataType::U8, 1), Format::R8);
    for device in devices() {
        let bytes = noise(4, 256 + 41 * 20);
        let [from, to] = [(); 2].map(|()| std::sync::Arc::new(device.upload(&bytes).unwrap()));
        let [input, output] = [&from, &to]
            .map(|buffer| device.pitched_image(buffer.clone(), 256, [37, 20], 41, Format::R8).unwrap());
        graph
            .compile(&device)
            .unwrap()
            .in_miniature(&device)
            .call()
            .input("x", &input)
            .output("y", &output)
            .run()
            .unwrap();
        let wanted = bytes
            .iter()
            .enumerate()
            .map(|(place, &byte)| if place >= 256 && (place - 256) % 41 < 37 { !byte } else { byte });
        assert_same(&to.to_vec().unwrap(), &Vec::from_iter(wanted), &device.info().name);
    }
}
