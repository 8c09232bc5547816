//! Layers, cubes, levels, and images in a buffer.

use super::*;
use anywarp::{Edge, ErrorKind, Filter, Sampler};
use anywarp_testing::{cpu, devices};
use std::sync::Arc;

#[track_caller]
fn check(image: &Image, sampler: Sampler, rows: &[([f32; 4], f32, [f32; 4])]) {
    let places: Vec<_> = rows.iter().map(|&(place, lod, _)| (place, lod)).collect();
    let expected: Vec<_> = rows.iter().map(|row| row.2).collect();
    assert_eq!(image.texture(&sampler).unwrap().sample(&places).unwrap(), expected);
}

#[test]
fn a_layer_is_the_nearest_one_that_there_is() {
    for device in devices() {
        let linear = Sampler::new().filter(Filter::Linear);
        check(
            &labelled(&device, Extent::line(8).layers(3).levels(2)),
            linear,
            &[
                ([0.5, 1.4, 0.0, 0.0], 0.0, [3.5, 0.0, 1.0, 0.0]),
                ([0.5, 9.0, 0.0, 0.0], 1.0, [1.5, 0.0, 2.0, 1.0]),
            ],
        );
        check(
            &labelled(&device, Extent::plane(8, 4).layers(3).levels(2)),
            linear,
            &[
                ([0.25, 0.5, -2.0, 0.0], 0.0, [1.5, 1.5, 0.0, 0.0]),
                ([0.25, 0.5, 1.6, 0.0], 1.0, [0.5, 0.5, 2.0, 1.0]),
            ],
        );
    }
}

/// The faces and their axes are in the table "Cube map face and coordinate selection" of Vulkan's specification.
#[test]
fn a_direction_picks_a_face_and_a_place_on_it() {
    let on_faces = [
        ([2.0, 0.5, 1.5], [0.0, 1.0]),
        ([-2.0, 0.5, 1.5], [3.0, 1.0]),
        ([0.5, 2.0, 1.5], [2.0, 3.0]),
        ([0.5, -2.0, 1.5], [2.0, 0.0]),
        ([0.5, 1.5, 2.0], [2.0, 0.0]),
        ([0.5, 1.5, -2.0], [1.0, 0.0]),
    ];
    for device in devices() {
        for (extent, layer) in [(Extent::cube(4), 0.0), (Extent::cube(4).layers(3), 2.0)] {
            let row = |(face, ([x, y, z], [across, down])): (u8, ([f32; 3], [f32; 2]))| {
                ([x, y, z, layer], 0.0, [across, down, 6.0 * layer + f32::from(face), 0.0])
            };
            check(
                &labelled(&device, extent),
                Sampler::new(),
                &(0..).zip(on_faces).map(row).collect::<Vec<_>>(),
            );
        }
    }
}

#[test]
fn the_level_of_detail_is_biased_and_then_limited() {
    for device in devices() {
        let sampler = Sampler::new().level_filter(Filter::Linear).level_bias(0.5).level_range(1.0, 2.75);
        let rows = [(-3.0, 1.0), (0.75, 1.25), (2.0, 2.5), (9.0, 2.75)];
        let rows = rows.map(|(given, taken)| ([0.0; 4], given, [0.0, 0.0, 0.0, taken]));
        check(&labelled(&device, Extent::plane(16, 5).all_levels()), sampler, &rows);
    }
}

#[test]
fn a_generated_level_holds_the_means_of_the_one_before() {
    for device in devices() {
        for (extent, last_texel) in [
            (Extent::volume(8, 4, 2), [3.5, 1.5, 0.5, 0.0]),
            (Extent::plane(4, 16).layers(3), [1.5, 7.5, 2.0, 0.0]),
            (Extent::cube(4), [1.5, 1.5, 5.0, 0.0]),
            (Extent::line(5).layers(2), [2.0, 0.0, 1.0, 0.0]),
        ] {
            let image = labelled(&device, extent.all_levels());
            image.generate_levels().unwrap();
            let last = image.level(image.extent().level_count() - 1).unwrap().to_vec().unwrap();
            assert_eq!(last[last.len() - 16..], float_bytes(last_texel), "{extent:?}");
        }
    }
}

#[test]
fn an_image_in_a_buffer_shares_its_bytes() {
    for device in devices() {
        let buffer = Arc::new(device.upload(&float_bytes((0..1 << 16).map(|index| index as f32))).unwrap());
        let (single, red) = (format(Channel::Float32, 1), |red| [red, 0.0, 0.0, 1.0]);
        let sampler = Sampler::new().in_texels(true).edges([Edge::Border; 3]);
        let line = device.image_over(buffer.clone(), 12, 60_000, single).unwrap();
        check(&line, sampler, &[([59_999.5; 4], 0.0, red(60_002.0)), ([60_000.5; 4], 0.0, red(0.0))]);
        let plane = device.pitched_image(buffer.clone(), 256, [3, 2], 20, single).unwrap();
        check(
            &plane,
            sampler,
            &[([2.5, 1.5, 0.0, 0.0], 0.0, red(71.0)), ([3.5, 0.5, 0.0, 0.0], 0.0, red(0.0))],
        );
        plane.write(&float_bytes([-1.0; 6])).unwrap();
        assert_eq!(
            buffer.to_vec().unwrap()[256..292],
            float_bytes([-1.0, -1.0, -1.0, 67.0, 68.0, -1.0, -1.0, -1.0, 72.0])
        );
    }
}

#[test]
fn no_coordinate_leads_outside_the_image() {
    let hard = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, f32::MIN, 3e9, -3e9, -1e-30, 1.0];
    let places: Vec<_> = hard.iter().flat_map(|&x| hard.map(|y| ([x, y, x, y], y))).collect();
    for extent in [Extent::volume(5, 3, 2), Extent::cube(3).layers(2), Extent::line(7).layers(2)] {
        let image = labelled(&cpu(), extent.all_levels());
        for edge in [Edge::Clamp, Edge::Border, Edge::Wrap, Edge::Mirror] {
            let sampler = Sampler::new().filter(Filter::Linear).level_filter(Filter::Linear).edges([edge; 3]);
            let found = image.texture(&sampler).unwrap().sample(&places).unwrap();
            assert!(found.iter().flatten().all(|label| (0.0..12.0).contains(label)), "{extent:?}, {edge:?}");
        }
    }
}

#[test]
fn an_impossible_image_is_refused_with_its_cause() {
    let (device, bytes) = (cpu(), format(Channel::Uint8, 4));
    let (buffer, image) =
        (Arc::new(device.alloc(1024).unwrap()), device.image(Extent::plane(4, 4), bytes).unwrap());
    for (outcome, kind, cause) in [
        (device.image(Extent::plane(4, 0), bytes), ErrorKind::Malformed, "empty"),
        (device.image(Extent::line(16_385), bytes), ErrorKind::Limit, "at most"),
        (device.image(Extent::cube(4).layers(u32::MAX), bytes), ErrorKind::Limit, "at most"),
        (device.image(Extent::plane(4, 4).levels(4), bytes), ErrorKind::Malformed, "1 to 3 levels"),
        (device.image(Extent::volume(2, 2, 2).layers(2), bytes), ErrorKind::Malformed, "no layers"),
        (device.image_over(buffer.clone(), 2, 4, bytes), ErrorKind::Malformed, "multiple of 4"),
        (device.image_over(buffer.clone(), 4, 256, bytes), ErrorKind::Malformed, "1024"),
        (device.pitched_image(buffer.clone(), 0, [8, 2], 16, bytes), ErrorKind::Malformed, "pitch"),
        (image.level(1), ErrorKind::Malformed, "no level 1"),
        (image.viewed_as(format(Channel::Float32, 2)), ErrorKind::Malformed, "cannot be viewed"),
        (image.write(&[0; 63]).map(|()| image.clone()), ErrorKind::Malformed, "63"),
    ] {
        let error = outcome.unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(cause), "`{cause}`: {error}");
    }
}
