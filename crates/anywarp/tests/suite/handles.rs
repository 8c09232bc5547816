//! Texture and surface instructions in the forms that NVIDIA's own compiler uses, with handles that
//! must be traced. Expected texels are read from the images' bytes.

use crate::bound::*;
use anywarp_testing::asm::compare::*;
use anywarp_testing::asm::*;
use anywarp_testing::render::{Image, Resource, Sampler, vk};
use anywarp_testing::{bytes, scene, words};
use serde_json::{Value, json};
use vk::{Format, ImageViewType as View};

/// Three handles of textures from 0x10 of bank 0, and those of images from 0x28.
fn layout() -> Value {
    json!({"nvn2_cs": [0, 0, 3, 0x40, 0]})
}

fn texture(image: &Image) -> Resource {
    Resource::Texture(image.clone(), scene::POINT)
}

/// The coordinates of texel (x, 3) in R0 and R1, and x in R2 and R3.
fn row_of_texels(count: u32) -> Vec<Vec<u32>> {
    (0..count).map(|x| vec![((x as f32 + 0.5) / 16.0).to_bits(), (3.5f32 / 8.0).to_bits(), x, x]).collect()
}

/// A 2D lookup at R0 and R1, with all four channels as the results.
fn lookup(opcode: u32) -> Word {
    op(opcode, RESULT, 0).c(RESULT + 2).with(61, 1).with(72, 15).with(81, PT).with(84, 1)
}

fn tex_through_register(handle: u32) -> Word {
    lookup(0x361).b(handle).with(59, 1).with(60, 1).with(87, 1)
}

fn through_uniform(word: Word, handle: u32) -> Word {
    word.with(40, handle).with(91, 1)
}

fn or_constant(register: u32, bank: u32, offset: u32) -> Word {
    op(0xa12, register, register).constant(bank, offset).c(RZ).with(72, 0xfc).with(81, PT)
}

/// The threads from `first` on read texel (thread, 3) through the one texture that is bound.
fn check_reads(body: &[Word], name: &str, first: u32) {
    let image = picture(1);
    run_records(body, layout(), &row_of_texels(8), &[(name, texture(&image))], |outcome| {
        let expected: Vec<_> =
            (0..8).map(|x| if x >= first { texel(&image, 0, [x, 3, 0]) } else { [0; 4] }).collect();
        assert_eq!(outcome.results, expected);
    });
}

#[test]
fn a_handle_in_a_bank_a_register_or_a_uniform_register() {
    check_reads(&[lookup(0xb60).b(RZ).with(40, 4).with(87, 1)], "cp_t_tcb_8", 0);
    check_reads(&[mov_constant(4, 3, 0x10), tex_through_register(4)], "cp_t_cb3_4", 0);
    check_reads(
        &[uldc(width::B32, 4, 0, 0x18), through_uniform(lookup(0xf60).b(RZ).with(87, 1), 4)],
        "cp_t_tcb_A",
        0,
    );
}

#[test]
fn gathers_and_gradients_through_a_uniform_register() {
    let (image, handle) = (picture(2), uldc(width::B64, 4, 3, 0x10));
    let bound = [("cp_t_cb3_4", texture(&image))];
    let corner = [vec![(5.0f32 / 16.0).to_bits(), (3.0f32 / 8.0).to_bits()]];
    let green = through_uniform(lookup(0xf63).b(1).with(60, 1).with(87, 1), 4);
    run_records(&[handle, green], layout(), &corner, &bound, |outcome| {
        assert_eq!(
            outcome.results,
            [[[4, 3], [5, 3], [5, 2], [4, 2]].map(|[x, y]| texel(&image, 0, [x, y, 0])[1])]
        );
    });
    // Four texels a step along x is level 2.
    let gradients = [[0.625, 0.75, 0.0, 0.0, 0.25, 0.0, 0.0, 0.125].map(f32::to_bits).to_vec()];
    run_records(&[handle, through_uniform(lookup(0xf6c).b(4), 4)], layout(), &gradients, &bound, |outcome| {
        assert_eq!(outcome.results, [texel(&image, 2, [2, 1, 0])]);
    });
}

#[test]
fn a_compute_shader_takes_its_level_from_four_lanes() {
    let image = picture(3);
    let quad: Vec<Vec<u32>> = (0..4)
        .map(|lane| {
            [(lane & 1) as f32 / 8.0 + 0.0625, (lane >> 1) as f32 / 4.0 + 0.125].map(f32::to_bits).to_vec()
        })
        .collect();
    run_records(
        &[lookup(0xb60).b(RZ).with(40, 4)],
        layout(),
        &quad,
        &[("cp_t_tcb_8", texture(&image))],
        |outcome| {
            assert_eq!(outcome.results, [0, 1, 2, 3].map(|lane| texel(&image, 1, [lane & 1, lane >> 1, 0])));
        },
    );
}

#[test]
fn a_handle_is_finished_under_a_vote_of_the_reads_guard() {
    let none_reads = op(0x886, 63, 0).with(81, 0).with(87, 0);
    let finish = op(0x292, 4, 8).b(4).c(63).with(72, 0xfc).with(81, PT).with(91, 1).unless(0);
    let read = through_uniform(lookup(0xf60).b(RZ).with(87, 1), 4).unless(0);
    let body = [
        isetp(0, LT, 2, 3),
        uldc(width::B32, 8, 3, 0x60),
        uldc(width::B32, 4, 3, 0x50),
        none_reads,
        finish,
        read,
    ];
    check_reads(&body, "cp_t_cb262147_10050018", 3);
}

#[test]
fn a_handle_is_built_under_a_guard_that_the_reads_guard_implies() {
    let both =
        op(0x81c, 0, 0).with(87, 4).with(77, 1 | 8).with(68, PT).with(72, 0x80 >> 3).with(81, 5).with(84, PT);
    for (bank, name) in [(3, "cp_t_cb262147_1007000A"), (2, "cp_t_cb196610_1007000A")] {
        let build = [mov_constant(4, bank, 0x28).when(4), or_constant(4, bank, 0x70).when(4)];
        check_reads(
            &[
                isetp(4, GE, 2, 2),
                isetp(1, LT, 3, 5),
                both,
                build[0],
                build[1],
                tex_through_register(4).when(5),
            ],
            name,
            5,
        );
    }
}

#[test]
fn a_handle_is_read_past_a_branch_on_its_guard() {
    let build = [mov_constant(49, 3, 0x18).when(6), or_constant(49, 3, 0x68).when(6)];
    check_reads(
        &[isetp(6, GE, 2, 4), build[0], build[1], bra(2).unless(6), tex_through_register(49)],
        "cp_t_cb262147_10068006",
        4,
    );
}

/// Threads below 3 read the first of two textures.
fn check_choice(body: &[Word], [first, second]: [&str; 2]) {
    let images = [picture(4), picture(5)];
    run_records(
        body,
        layout(),
        &row_of_texels(8),
        &[(first, texture(&images[0])), (second, texture(&images[1]))],
        |outcome| {
            assert_eq!(
                outcome.results,
                (0..8).map(|x| texel(&images[usize::from(x >= 3)], 0, [x, 3, 0])).collect::<Vec<_>>()
            );
        },
    );
}

#[test]
fn a_handle_with_only_its_first_word_under_a_guard_is_one_of_two() {
    let body = [
        isetp(4, LT, 2, 3),
        mov_constant(20, 3, 0x28).when(4),
        or_constant(20, 3, 0x70),
        tex_through_register(20),
    ];
    check_choice(&body, ["cp_t_cb262147_1007000A", "cp_t_cb3_1C"]);
}

#[test]
fn a_handle_is_chosen_by_a_branch_and_changed_in_a_loop() {
    let names = ["cp_t_cb3_0", "cp_t_cb3_1"];
    check_choice(
        &[
            mov_constant(4, 3, 0),
            isetp(0, LT, 2, 3),
            bra(2).when(0),
            mov_constant(4, 3, 4),
            tex_through_register(4),
        ],
        names,
    );
    let again = [mov_constant(4, 3, 4), add_immediate(2, 2, -3), isetp(0, LT, 2, 100), bra(-4).when(0)];
    check_choice(&[&[mov_constant(4, 3, 0), tex_through_register(4)], &again[..]].concat(), names);
}

#[test]
fn a_handle_survives_a_spill_and_names_its_kind_of_sampler() {
    let spilled = [
        mov_constant(4, 3, 8),
        stl(width::B32, RZ, 4).offset(16),
        ldl(width::B32, 5, RZ).offset(16),
        tex_through_register(5),
    ];
    check_reads(&spilled, "cp_t_cb3_2", 0);
    let shifted =
        [mov_constant(5, 4, 12), mad(5, 5, 1 << 20, RZ), or_constant(5, 3, 8), tex_through_register(5)];
    check_reads(&shifted, "cp_t_cb327683_2000C002", 0);
    let or_sampler = op(0x812, 5, 5).b(7 << 20).c(RZ).with(72, 0xfc).with(81, PT);
    check_reads(&[mov_constant(5, 3, 8), or_sampler, tex_through_register(5)], "cp_t_cb65539_3001C002", 0);
}

#[test]
fn an_untraceable_handle_is_refused_only_if_its_read_is_used() {
    let without_pools = json!({"resources": []});
    assert_refused(
        &with_records(&[tex_through_register(4)]),
        without_pools.clone(),
        "a handle cannot be traced",
    );
    assert_refused(
        &with_records(&[ldc(width::B32, 4, 2).constant(3, 0), tex_through_register(4)]),
        without_pools,
        "`resources` has no array",
    );
    let unused = [
        tex_through_register(4),
        lookup(0xf63).with(91, 1),
        op(0x36a, 29, 20).with(59, 1).with(61, 3).with(72, 2),
        exit(),
    ];
    assert!(names(&translate(&assemble(&unused), json!({})).unwrap()).is_empty());
}

#[test]
fn a_handle_from_memory_or_at_a_varying_index_chooses_from_the_pools() {
    let images = [picture(1), picture(2), picture(3)];
    let pools = [
        ("cp_t2d_cb0_40000000", Resource::SeparateTexture(images[0].clone())),
        ("cp_t2d_cb0_40000000", Resource::SeparateTexture(images[1].clone())),
        ("cp_t2d_cb0_40000000", Resource::SeparateTexture(images[2].clone())),
        ("cp_s_cb0_40000000", Resource::Sampler(scene::POINT)),
        (
            "cp_s_cb0_40000000",
            Resource::Sampler(Sampler { address: vk::SamplerAddressMode::CLAMP_TO_EDGE, ..scene::POINT }),
        ),
    ];
    let handles = [2, 0, 1 | 1 << 20, 2 | 1 << 20];
    // Texel 18 is texel 2 to a sampler that repeats, and 15 to one that clamps.
    let expected = [(2, 2), (0, 2), (1, 15), (2, 15)].map(|(image, x)| texel(&images[image], 0, [x, 3, 0]));
    let record = |word: u32| vec![(18.5f32 / 16.0).to_bits(), (3.5f32 / 8.0).to_bits(), word];
    let fields = json!({"pools": [3, 2]});
    run_records(&[tex_through_register(2)], fields.clone(), &handles.map(record), &pools, |outcome| {
        assert_eq!(outcome.results, expected);
    });
    let indexed = [ldc(width::B32, 4, 2).constant(3, 0), tex_through_register(4)];
    let bound = [&pools[..], &[("cp_c3", bank(&handles))]].concat();
    run_records(&indexed, fields, &[0, 4, 8, 12].map(record), &bound, |outcome| {
        assert_eq!(outcome.results, expected);
    });
    let whole = side_file(&translate(&with_records(&indexed), json!({})).unwrap());
    assert_eq!([&whole["textures"][0]["array"], &whole["textures"][1]["array"]], [1 << 20, 1 << 12]);
}

#[test]
fn a_texel_offset_may_vary() {
    let image = picture(1);
    let offsets: [[i32; 2]; 4] = [[0, 0], [7, -3], [-8, 4], [-1, 1]];
    let record = |[x, y]: [i32; 2]| {
        vec![(8.5f32 / 16.0).to_bits(), (3.5f32 / 8.0).to_bits(), (x & 15 | (y & 15) << 4) as u32]
    };
    let body = [lookup(0xb60).b(2).with(40, 4).with(76, 1).with(87, 1)];
    run_records(&body, layout(), &offsets.map(record), &[("cp_t_tcb_8", texture(&image))], |outcome| {
        assert_eq!(
            outcome.results,
            offsets.map(|[x, y]| texel(&image, 0, [(8 + x) as u32, (3 + y) as u32, 0]))
        );
        assert!(outcome.shader.requires.extensions.contains("VK_KHR_maintenance8"));
    });
}

#[test]
fn a_1d_fetch_is_from_rows_unless_the_job_gives_its_type() {
    let fetch = [op(0xb66, RESULT, 0)
        .b(RZ)
        .c(RESULT + 2)
        .with(40, 4)
        .with(60, 1)
        .with(72, 15)
        .with(81, PT)
        .with(84, 1)
        .with(87, 1)];
    let rows = scene::image(6, View::TYPE_2D, Format::R32G32B32A32_SFLOAT, [16384, 2, 1], 1, 1);
    run_records(
        &fetch,
        layout(),
        &[vec![5], vec![16384 + 7]],
        &[("cp_t_tcb_8", texture(&rows))],
        |outcome| {
            assert_eq!(outcome.results, [texel(&rows, 0, [5, 0, 0]), texel(&rows, 0, [7, 1, 0])]);
            let file = side_file(&outcome.shader);
            assert_eq!(
                (&file["fetch1d"], &file["textures"][0]["type"], &file["textures"][0]["cbuf_slot"]),
                (&json!([0]), &json!(3), &json!(-1))
            );
        },
    );
    let (buffer, mut typed) = (Resource::UniformTexels(rows.format, rows.texels.clone()), layout());
    typed["tex"] = json!({"0": "buffer"});
    run_records(&fetch, typed, &[vec![16384 + 7]], &[("cp_t_tcb_8", buffer)], |outcome| {
        assert_eq!(outcome.results, [texel(&rows, 0, [7, 1, 0])]);
        assert_eq!(side_file(&outcome.shader)["textures"][0]["type"], 2);
    });
}

#[test]
fn a_size_takes_its_type_from_the_job_or_from_another_read() {
    let size = op(0xb6f, RESULT, 0).c(RESULT + 2).with(40, 4).with(72, 15);
    let (layers, mut typed) =
        (scene::image(7, View::TYPE_2D_ARRAY, Format::R32G32B32A32_SFLOAT, [16, 8, 1], 5, 3), layout());
    let bound = [("cp_t_tcb_8", texture(&layers))];
    typed["tex"] = json!({"0": "2darray"});
    run_records(&[size], typed, &[vec![1]], &bound, |outcome| assert_eq!(outcome.results, [[8, 4, 5, 3]]));
    let read = op(0xb60, RESULT + 3, 4)
        .b(RZ)
        .c(RZ)
        .with(40, 4)
        .with(61, 5)
        .with(72, 1)
        .with(81, PT)
        .with(84, 1)
        .with(87, 1);
    run_records(&[size, read], layout(), &[vec![0, 0, 0, 0, 2]], &bound, |outcome| {
        assert_eq!(outcome.results, [[16, 8, 5, texel(&layers, 0, [0, 0, 2])[0]]]);
    });
}

/// A surface instruction whose handle is word 12 of a bank.
fn surface(opcode: u32, destination: u32, dimension: u32, bank: u32) -> Word {
    op(opcode, destination, 0).with(40, 12).with(54, bank).with(61, dimension).with(77, 7).with(84, 1)
}

fn counters(view: View, extent: [u32; 3]) -> Image {
    scene::image(8, view, Format::R32_UINT, extent, 1, 1)
}

#[test]
fn an_image_atomic_gives_the_old_value_wherever_its_handle_is() {
    let image = counters(View::TYPE_1D, [8, 1, 1]);
    let (old, inputs) = (words(&image.texels), [vec![2, 0, 0, 0, 100], vec![5, 0, 0, 0, 7]]);
    let after_separate_handles = json!({"nvn2_cs": [0, 0, 1, 0x40, 0, 1, 1]});
    for (bank, fields, name) in [
        (0, layout(), "cp_i_tcb_4A_r32ui"),
        (0, after_separate_handles, "cp_i_tcb_4A_r32ui"),
        (3, layout(), "cp_i_cb3_C_r32ui"),
    ] {
        let add = surface(0x593, RESULT, 0, bank).b(4).with(81, PT);
        run_records(&[add], fields, &inputs, &[(name, Resource::StorageImage(image.clone()))], |outcome| {
            assert_eq!([outcome.results[0][0], outcome.results[1][0]], [old[2], old[5]]);
            assert_eq!(
                [outcome.written[0][2], outcome.written[0][5]],
                [old[2].wrapping_add(100), old[5].wrapping_add(7)]
            );
            assert_eq!(side_file(&outcome.shader)["images"][0]["format"], "R32Uint");
        });
    }
}

#[test]
fn an_image_reduction_takes_its_operation_and_its_coordinates() {
    let [add, or]: [fn(u32, u32) -> u32; 2] = [u32::wrapping_add, |old, value| old | value];
    for (view, depth, dimension, operation, apply) in
        [(View::TYPE_2D, 1, 3, 0, add), (View::TYPE_3D, 2, 5, 6, or)]
    {
        let image = counters(view, [4, 4, depth]);
        let mut expected = words(&image.texels);
        let place = (16 * (depth - 1) + 4 * 2 + 3) as usize;
        expected[place] = apply(expected[place], 0xff00);
        let body = [surface(0x59f, 0, dimension, 3).b(4).with(87, operation)];
        run_records(
            &body,
            layout(),
            &[vec![3, 2, depth - 1, 0, 0xff00]],
            &[("cp_i_cb3_C_r32ui", Resource::StorageImage(image))],
            |outcome| {
                assert_eq!(outcome.written, [expected]);
            },
        );
    }
}

#[test]
fn other_forms_of_an_image_reduction_are_refused() {
    let reduction = surface(0x59f, 0, 3, 3);
    for other in [reduction.with(73, 2), reduction.with(81, PT), reduction.with(87, 3)] {
        assert_refused(&assemble(&[other, exit()]), layout(), "SURED form");
    }
}

#[test]
fn images_are_loaded_and_stored_raw_or_in_the_format_that_the_job_gives() {
    let image = Image {
        levels: 1,
        texels: bytes(&[1.0f32, 2.0, 3.0, 4.0].map(f32::to_bits)).repeat(128),
        ..picture(9)
    };
    let swap =
        [surface(0xb97, RESULT, 3, 0).with(72, 15).with(81, PT), surface(0xb9b, 0, 3, 0).b(4).with(72, 15)];
    let mut fields = layout();
    fields["img"] = json!({"1": {"type": "2d", "fmt": "r32g32b32a32float"}});
    let new = [5.0f32, 6.0, 7.0, 8.0].map(f32::to_bits);
    for (fields, name, is_assumed) in
        [(fields, "cp_i_tcb_4A_rgba32f", false), (layout(), "cp_i_tcb_4A", true)]
    {
        let supplied = [(name, Resource::StorageImage(image.clone()))];
        run_records(&swap, fields, &[[[3, 1, 0, 0], new].concat()], &supplied, |outcome| {
            assert_eq!(
                (outcome.results[0], &outcome.written[0][4 * 19..4 * 20]),
                (texel(&image, 0, [3, 1, 0]), &new[..])
            );
            assert_eq!(side_file(&outcome.shader)["notes"].to_string().contains("has no format"), is_assumed);
        });
    }

    let pairs = scene::image(10, View::TYPE_2D, Format::R32G32_UINT, [4, 4, 1], 1, 1);
    let raw = [
        surface(0xb99, RESULT, 3, 0).with(73, width::B64).with(81, PT),
        surface(0xb9d, 0, 3, 0).b(2).with(73, width::B64),
    ];
    run_records(
        &raw,
        layout(),
        &[vec![1, 2, 77, 88]],
        &[("cp_i_tcb_4A_rg32ui", Resource::StorageImage(pairs.clone()))],
        |outcome| {
            assert_eq!(
                (&outcome.results[0][..2], &outcome.written[0][18..20]),
                (&words(&pairs.texels)[18..20], &[77, 88][..])
            );
        },
    );
}

#[test]
fn a_guard_implies_the_one_that_built_the_handle_in_either_order() {
    // PLOP3 into P2, with PT as its third operand.
    let logic = |table: u32, a, b| {
        let operands = op(0x81c, 0, 0).with(68, PT).with(77, b).with(87, a);
        operands.with(64, table & 7).with(72, table >> 3).with(81, 2).with(84, PT)
    };
    for before in [add(4, THREAD, THREAD), mov_constant(4, 5, 0)] {
        for first_and_not_second in [logic(0x20, 0, 1), logic(0x08, 1, 0)] {
            let body = [
                before,
                isetp(0, GE, THREAD, 1),
                isetp(1, LT, THREAD, 3),
                first_and_not_second,
                mov_constant(4, 3, 0x10).when(0),
                tex_through_register(4).when(2),
            ];
            check_reads(&body, "cp_t_cb3_4", 3);
        }
    }
}
