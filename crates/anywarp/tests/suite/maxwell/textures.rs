use crate::bound::{picture, run_records, texel};
use crate::vendor_forms::halves;
use anywarp_testing::asm::RZ;
use anywarp_testing::maxwell::*;
use anywarp_testing::render::{Image, Resource, vk};
use anywarp_testing::scene::{self, POINT};
use serde_json::json;

/// The word of bank 2 that has the first texture's handle.
const HANDLE: u32 = 8;
const RGBA: u32 = 4;

/// A short form with its results in R12 and from `second`, and its sources from R0 and `b`.
fn short(top: u32, target: u32, b: u32, second: u32, channels: u32) -> Word {
    op(top, 12, 0).b(b).with(28, second).with(36, HANDLE).with(50, channels).with(53, target)
}

#[track_caller]
fn check_lookup(image: &Image, lookup: Word, inputs: &[u32], expected: &[u32]) {
    let supplied = [("cp_t_tcb_8", Resource::Texture(image.clone(), POINT))];
    run_records(&[lookup], json!({}), &[inputs.to_vec()], &supplied, |outcome| {
        assert_eq!(outcome.results[0][..expected.len()], *expected, "{lookup:x?}");
    });
}

/// The middle of texel (5, 2), in a level of 16 by 8.
const U: u32 = (5.5f32 / 16.0).to_bits();
const V: u32 = (2.5f32 / 8.0).to_bits();

#[test]
fn a_short_sample_spreads_its_sources_and_chooses_its_channels() {
    let image = picture(1);
    let all @ [red, green, blue, alpha] = texel(&image, 0, [5, 2, 0]);
    let at_level_zero = |second, channels| short(0xd800, 2, 4, second, channels);
    check_lookup(&image, at_level_zero(14, RGBA), &[U, 0, 0, 0, V], &all);
    check_lookup(&image, at_level_zero(14, 2), &[U, 0, 0, 0, V], &[red, blue, alpha, 0]);
    check_lookup(&image, at_level_zero(RZ, 6), &[U, 0, 0, 0, V], &[green, alpha, 0, 0]);
    check_lookup(
        &image,
        short(0xd800, 3, 4, 14, RGBA),
        &[U, V, 0, 0, 1f32.to_bits()],
        &texel(&image, 1, [2, 1, 0]),
    );

    let pair = |low, high| halves(f32::from_bits(low), f32::from_bits(high));
    check_lookup(
        &image,
        short(0xd000, 2, 4, 13, RGBA),
        &[U, 0, 0, 0, V],
        &[pair(red, green), pair(blue, alpha)],
    );
}

#[test]
fn a_short_fetch_takes_a_level_and_a_layer() {
    let image = picture(2);
    check_lookup(&image, short(0xda00, 2, 4, 14, RGBA), &[5, 0, 0, 0, 2], &texel(&image, 0, [5, 2, 0]));
    check_lookup(
        &image,
        short(0xda00, 12, 4, 14, RGBA),
        &[5, 2, 0, 0, 1, 0x1f],
        &texel(&image, 1, [4, 3, 0]),
    );

    let layers =
        scene::image(3, vk::ImageViewType::TYPE_2D_ARRAY, vk::Format::R32G32B32A32_SFLOAT, [16, 8, 1], 3, 1);
    let expected = texel(&layers, 0, [5, 2, 1]);
    check_lookup(&layers, short(0xda00, 8, 4, 14, RGBA), &[1, 0, 0, 0, 5, 2], &expected);
    check_lookup(&layers, short(0xd800, 8, 4, 14, RGBA), &[1, U, 0, 0, V], &expected);
}

#[test]
fn a_short_gather_and_a_long_sample_have_their_handle_in_a_bank() {
    let image = picture(4);
    let corner = [6.0f32 / 16.0, 3.0 / 8.0].map(f32::to_bits);
    let greens = [[5, 3], [6, 3], [6, 2], [5, 2]].map(|[x, y]| texel(&image, 0, [x, y, 0])[1]);
    check_lookup(&image, short(0xdf00, 0, 1, 14, 0).with(52, 1), &corner, &greens);

    let sample = op(0xc038, 12, 0).b(RZ).with(28, 2).with(31, 15).with(36, HANDLE).with(55, 1);
    check_lookup(&image, sample, &[U, V], &texel(&image, 0, [5, 2, 0]));
}
