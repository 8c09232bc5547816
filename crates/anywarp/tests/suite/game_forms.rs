//! The forms of Ampere that games have and NAK does not emit, such as jump tables and calls.

use crate::bound::{assert_refused, bank, load, picture, run_records, texel, translate};
use crate::records::{check, check_inputs, check_with, run_module};
use crate::vendor_forms::halves;
use anywarp_testing::asm::compare::*;
use anywarp_testing::asm::width::B32;
use anywarp_testing::asm::*;
use anywarp_testing::render::{Resource, vk};
use anywarp_testing::scene::{self, POINT};
use anywarp_testing::{all_devices, bytes, fixture};
use serde_json::{Value, json};

#[test]
fn a_geometry_shaders_exit_stub_changes_nothing() {
    const HEADER_BYTES: usize = 0x80;
    let code = std::fs::read(fixture("graphics/built/geometry_strips.geom.bin")).unwrap();
    let fields = json!({"stage": "gs", "gs_input_topology": 3});
    let stub = assemble(&[op(0x34e, 60, 0), op(0x357, 0, 60), op(0x957, 0, 0).b(0x400)]);
    let with_stub = [&code[..HEADER_BYTES], &stub, &code[HEADER_BYTES..]].concat();
    assert_eq!(translate(&with_stub, fields.clone()).unwrap().words, translate(&code, fields).unwrap().words);
    assert_refused(&with_records(&[op(0x357, 0, 60)]), json!({}), "no meaning in a compute shader");
}

#[test]
fn a_jump_table_comes_from_the_job() {
    let cases = [add_immediate(12, 12, 1), add_immediate(12, 12, 10), add_immediate(12, 12, 100)];
    let by_lane = [mad(1, 0, 4, RZ), ldc(B32, 1, 1).constant(1, 0), op(0x949, 0, 1).with(87, PT)];
    let by_warp = [uldc(B32, 4, 1, 4), op(0x958, 0, 4).with(87, PT).with(91, 1)];
    for (start, expected) in [(&by_lane[..], [111, 110, 100]), (&by_warp, [110; 3])] {
        let fields = json!({"arch": "sm87", "c1": "000000001000000020000000"});
        let module = load(&with_records(&[start, &cases].concat()), fields).unwrap();
        for (name, device) in all_devices() {
            let inputs = [vec![0], vec![1], vec![2]];
            let results =
                run_module(&device, &module, &inputs, |launch, _| launch.bank(1, bytes(&[0, 16, 32])));
            assert!(results.unwrap().iter().map(|result| result[0]).eq(expected), "{name}");
        }
    }
    assert_refused(&with_records(&by_lane), json!({}), "not in the job's `c1`");
    assert_refused(&with_records(&by_lane[2..]), json!({}), "does not come from a table");
}

#[test]
fn a_function_returns_to_each_caller() {
    let call = |distance| Word(bra(distance).0 & !0xfff | 0x944).with(86, 1);
    let ret = op(0x950, 0, 8).with(87, PT).with(86, 1);
    let function = [bra(3), add(12, 12, THREAD), ret];
    let caller = [op(0x34e, 8, 0), call(-3), isetp(0, LT, THREAD, 5), call(-5).when(0), ballot(13, PT)];
    check(&[&function[..], &caller].concat(), 32, |thread| {
        [if thread < 5 { 2 * thread } else { thread }, u32::MAX]
    });
}

#[test]
fn a_product_is_scaled_and_an_integer_is_converted() {
    let scaled = |result, scale| op(0x220, result, 0).b(0).with(84, scale);
    let convert = |result| op(0x245, result, 0).b(1).with(75, 2).with(84, 2);
    let body =
        [scaled(12, 1), op(0x91a, 0, 0).with(47, 1), scaled(13, 6), convert(14), convert(15).with(74, 1)];
    check_inputs(
        &body,
        &[([3f32.to_bits(), 0xffff_ff00], [1.125, 36.0, 4294967040.0, -256.0].map(f32::to_bits))],
    );
}

#[test]
fn predicates_move_through_a_register_and_a_wide_sum_carries() {
    let wide = op(0x225, 14, 0).b(0).c(2).with(81, 6);
    let body = [op(0x804, 0, 0).b(0x1e), wide, op(0x803, 12, 1).b(0x7f)];
    let (sum, carry) = (0xffff_fff5u64 * 0xffff_fff5).overflowing_add(u64::MAX);
    assert!(carry);
    check_inputs(
        &body,
        &[
            ([0xffff_fff5, 0xabcd, u32::MAX, u32::MAX], [0xabd4, 0, sum as u32, (sum >> 32) as u32]),
            ([3, 0xff, 1, 0], [0x82, 0, 10, 0]),
        ],
    );
}

#[test]
fn a_uniform_minimum_indexes_a_bank() {
    let minimum = op(0x285, 6, 4).b(5).with(87, PT).with(91, 1);
    let load = op(0xabb, 7, 6).constant(3, 4).with(73, B32).with(91, 1);
    let body = [uldc(B32, 4, 3, 0), umov(5, 8), minimum, load, from_uniform(12, 6), from_uniform(13, 7)];
    check_with(&body, 1, |_, launch, _| launch.bank(3, bytes(&[u32::MAX, 1, 2, 3])), |_| [8, 3]);
}

#[test]
fn a_fetch_gives_a_pair_of_halves() {
    let image = picture(1);
    let fetch = op(0xb66, 12, 0).b(RZ).c(RZ).with(40, 8).with(54, 2).with(61, 1).with(81, PT).with(84, 1);
    let [red, _, blue, _] = texel(&image, 0, [5, 2, 0]).map(f32::from_bits);
    let supplied = [("cp_t_tcb_8", Resource::Texture(image, POINT))];
    run_records(
        &[fetch.with(72, 0b0101).with(79, 1).with(87, 1)],
        json!({}),
        &[vec![5, 2]],
        &supplied,
        |outcome| {
            assert_eq!(outcome.results[0][..2], [halves(red, blue), 0]);
        },
    );
}

#[test]
fn a_volume_takes_six_gradients() {
    let image = scene::image(5, vk::ImageViewType::TYPE_3D, vk::Format::R32G32B32A32_SFLOAT, [8, 8, 8], 1, 2);
    let lookup =
        op(0xb6c, 12, 0).b(4).c(14).with(40, 8).with(54, 2).with(61, 2).with(72, 15).with(81, PT).with(84, 1);
    // The last is along y, for the third coordinate.
    let record = |texels: f32| {
        [0.0625, 0.0625, 0.0625, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, texels / 8.0].map(f32::to_bits).into()
    };
    let expected = [0, 1].map(|level| texel(&image, level, [0; 3]));
    let supplied = [("cp_t_tcb_8", Resource::Texture(image, POINT))];
    run_records(&[lookup], json!({}), &[record(1.0), record(2.0)], &supplied, |outcome| {
        assert_eq!(outcome.results, expected);
    });
}

#[test]
fn a_stages_own_bank_is_read_from_the_shared_one() {
    let supplied = [("cp_c24", bank(&Vec::from_iter(0..0x200)))];
    run_records(&[mov_constant(12, 29, 8)], json!({"stage_bank": 29}), &[vec![]], &supplied, |outcome| {
        assert_eq!(outcome.results[0][0], 0x508 / 4);
    });
    assert_refused(&with_records(&[]), json!({"stage_bank": 3}), "from 25 to 29");
}

#[test]
fn a_geometry_shaders_input_may_be_given_by_its_number() {
    let code = std::fs::read(fixture("graphics/built/geometry_lines.geom.bin")).unwrap();
    let words = |mut fields: Value| {
        fields["stage"] = json!("gs");
        translate(&code, fields).unwrap().words
    };
    assert_eq!(words(json!({"gs_input_topology": 1})), words(json!({"geometry": {"input": "lines"}})));
    assert_eq!(words(json!({"gs_input_topology": 3})), words(json!({"geometry": {"input": "triangles"}})));
    assert_refused(
        &code,
        json!({"stage": "gs", "gs_input_topology": 1, "geometry": {"input": "points"}}),
        "disagree",
    );
}

#[test]
fn lanes_that_break_on_different_trips_vote_apart() {
    let differs = op(0x20c, 0, 13).b(1).with(76, NE).with(81, 0).with(84, PT).with(87, PT);
    let leave = [op(0x942, 1, 0).with(87, PT), ballot(12, PT), bra(4)];
    let each_trip =
        [&[bssy(1, 7), differs, bra(4).when(0)], &leave[..], &[bsync(1), add_immediate(13, 13, 1), bra(-8)]];
    let body = [&[and(1, THREAD, 3), bssy(0, 11)], &each_trip.concat()[..], &[bsync(0)]].concat();
    check(&body, 32, |thread| [0x1111_1111 << (thread % 4), thread % 4]);
}
