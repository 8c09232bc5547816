//! The counterparts of MPSX's six foundation tests.

use super::{assert_same, image, noise};
use anywarp::graph::{Array, DataType, Element, Graph, Resize, convert, f16, from_bytes, to_bytes};
use anywarp::{Extent, Format};
use anywarp_testing::devices;

/// Odd, of one pixel, and large enough for whole tiles and split reductions.
const SIZES: [[usize; 2]; 4] = [[37, 23], [3, 3], [1, 1], [1024, 683]];

#[test]
fn floats_survive_as_bytes() {
    let floats: Vec<f32> = (0..10).map(|_| 10.0 * fastrand::f32() - 5.0).collect();
    let bytes = to_bytes(&floats);
    assert_eq!(bytes, floats.iter().flat_map(|float| float.to_le_bytes()).collect::<Vec<_>>());
    assert_eq!(from_bytes::<f32>(&bytes).unwrap(), floats);
    assert_eq!(
        from_bytes::<f32>(&bytes[1..]).unwrap_err().to_string(),
        "39 bytes are no whole number of f32"
    );
    for device in devices() {
        assert_eq!(
            Array::from_bytes(&device, DataType::F32, &bytes, [10]).unwrap().to_vec::<f32>().unwrap(),
            floats
        );
    }
}

#[test]
fn small_numbers_convert_exactly() {
    const DIGITS: [u8; 10] = [7, 0, 3, 9, 1, 8, 2, 6, 4, 5];
    fn check<From: Element, To: Element + PartialEq + std::fmt::Debug>(
        from: fn(u8) -> From,
        to: fn(u8) -> To,
    ) {
        assert_eq!(convert::<From, To>(&DIGITS.map(from)), DIGITS.map(to));
        for device in devices() {
            let cast = super::applied(&device, &DIGITS.map(from), &[10], |_, x| x.cast(To::TYPE));
            assert_eq!(cast.to_bytes().unwrap(), to_bytes(&DIGITS.map(to)));
        }
    }
    check(f32::from, f16::from);
    check(f16::from, f32::from);
    check(|digit| digit as i8, f32::from);
    check(i16::from, f32::from);
    check(i32::from, f32::from);
    check(u8::from, f32::from);
    check(u16::from, f32::from);
    check(u32::from, f32::from);
}

#[test]
fn posterise() {
    let graph = Graph::new();
    let grey = graph.image("X", DataType::F32, 3).sum([3]) / 3;
    let (min, max) = (grey.min([1, 2]).squeeze(), grey.max([1, 2]).squeeze());
    let normalised = (grey - min) / (max - min);
    graph.output_image("Y", (normalised * 3).round() / 3, Format::R8);

    for (device, [width, height]) in
        devices().into_iter().flat_map(|device| SIZES.map(|size| (device.clone(), size)))
    {
        // It does not span 0 to 1, so that the normalisation shows.
        let texels: Vec<u8> = noise(1, 4 * width * height).iter().map(|byte| byte / 2 + 40).collect();
        let greys = texels
            .chunks(4)
            .map(|texel| texel[..3].iter().map(|&byte| f32::from(byte) / 255.0).sum::<f32>() / 3.0);
        let (min, max) = (greys.clone().fold(1.0, f32::min), greys.clone().fold(0.0, f32::max));
        let wanted: Vec<u8> =
            greys.map(|grey| 85 * ((grey - min) / (max - min) * 3.0).round() as u8).collect();

        let input = image(&device, [width as u32, height as u32], Format::RGBA8, &texels);
        let result =
            graph.compile(&device).unwrap().call().input("X", &input).run().unwrap().image("Y").unwrap();
        assert_eq!((result.extent(), result.format()), (input.extent(), Format::R8));
        assert_same(
            &result.to_vec().unwrap(),
            &wanted,
            format_args!("{width}x{height} on {}", device.info().name),
        );
    }
}

#[test]
fn laplacian() {
    let graph = Graph::new();
    let picture = graph.image("image", DataType::F16, 3);
    let weights = graph.constant([0f32, -1.0, 0.0, -1.0, 4.0, -1.0, 0.0, -1.0, 0.0], [1, 3, 3, 1]);
    graph.output_image(
        "edges",
        picture.stencil(weights).resize(Resize::Nearest, picture.size()),
        Format::RGBA8,
    );

    for (device, [width, height]) in
        devices().into_iter().flat_map(|device| SIZES.map(|size| (device.clone(), size)))
    {
        let texels = noise(2, 4 * width * height);
        let input = image(&device, [width as u32, height as u32], Format::RGBA8, &texels);
        let outcome = graph.compile(&device).unwrap().call().input("image", &input).run();
        if width < 3 {
            assert!(outcome.unwrap_err().to_string().contains("a window of 3 does not fit the 1 elements"));
            continue;
        }
        let wanted = (0..texels.len()).map(|place| {
            let centre = |index: usize, size: usize| (2 * index + 1) * (size - 2) / (2 * size) + 1;
            let (x, y) = (centre(place / 4 % width, width), centre(place / 4 / width, height));
            let at =
                |x, y| f16::from_f32(f32::from(texels[4 * (y * width + x) + place % 4]) / 255.0).to_f32();
            let edge =
                f16::from_f32(4.0 * at(x, y) - at(x - 1, y) - at(x + 1, y) - at(x, y - 1) - at(x, y + 1));
            if place % 4 == 3 { 255 } else { (edge.to_f32() * 255.0).round_ties_even() as u8 }
        });
        let result = outcome.unwrap().image("edges").unwrap();
        assert_eq!((result.extent(), result.format()), (input.extent(), Format::RGBA8));
        assert_same(
            &result.to_vec().unwrap(),
            &Vec::from_iter(wanted),
            format_args!("{width}x{height} on {}", device.info().name),
        );
    }
}

#[test]
fn several_inputs_and_outputs() {
    let graph = Graph::new();
    let [x, y, z] =
        [("X", 100), ("Y", 200), ("Z", 300)].map(|(name, size)| graph.input(name, DataType::F32, [size]));
    let w = graph.concat([x, y, z], 0) * 0.5;
    graph.output("min", w.min([0]));
    graph.output("max", w.max([0]));
    graph.output("w", w);

    let random =
        |count, least: f32, span: f32| (0..count).map(|_| least + span * fastrand::f32()).collect::<Vec<_>>();
    let (x, y, z) = (random(100, -200.0, 100.0), random(200, 100.0, 100.0), random(300, 500.0, 500.0));
    let w: Vec<f32> = x.iter().chain(&y).chain(&z).map(|value| value / 2.0).collect();
    for device in devices() {
        let outputs = graph
            .compile(&device)
            .unwrap()
            .call()
            .input("X", &x)
            .input("Y", &y)
            .input("Z", &z)
            .run()
            .unwrap();
        let floats = |name| outputs.array(name).unwrap().to_vec::<f32>().unwrap();
        assert_eq!(floats("min"), [w.iter().copied().fold(f32::MAX, f32::min)]);
        assert_eq!(floats("max"), [w.iter().copied().fold(f32::MIN, f32::max)]);
        assert_eq!(floats("w"), w);
    }
}

#[test]
fn channels_of_the_formats() {
    let with_counts = [
        (1, &[Format::R8, Format::R8_SRGB, Format::R16, Format::R16F, Format::R32F][..]),
        (2, &[Format::RG8, Format::RG8_SRGB, Format::RG16, Format::RG16F, Format::RG32F]),
        (
            4,
            &[
                Format::RGBA8,
                Format::BGRA8,
                Format::RGBA8_SRGB,
                Format::BGRA8_SRGB,
                Format::RGBA16,
                Format::RGBA16F,
                Format::RGBA32F,
            ],
        ),
    ];
    for (count, format) in
        with_counts.iter().flat_map(|&(count, formats)| formats.iter().map(move |&format| (count, format)))
    {
        assert_eq!(format.channels(), count);
        for device in devices() {
            let array = Array::from_image(&device.image(Extent::plane(1, 1), format).unwrap(), DataType::F32)
                .unwrap();
            assert_eq!(array.shape(), [1, 1, 1, i64::from(count).min(3)]);
        }
    }
}
