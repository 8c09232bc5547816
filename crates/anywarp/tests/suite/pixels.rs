//! Hand-assembled pixel shaders, drawn after the vertex shader of `tests/graphics/plain.glsl`.

use crate::bound::*;
use anywarp_testing::asm::*;
use anywarp_testing::render::{Draw, Resource, vk};
use anywarp_testing::{bytes, fixture, scene, words};
use serde_json::{Value, json};

/// A shader that writes these channels of its targets, and perhaps its depth.
fn pixel_shader(channels: u32, writes_depth: bool, body: &[Word]) -> Vec<u8> {
    let mut header = [0; 32];
    (header[0], header[5], header[18], header[19]) =
        (0x000c_5482, 0xb000_0000, channels, u32::from(writes_depth) << 1);
    [bytes(&header), assemble(body), assemble(&[exit()])].concat()
}

/// Gives `check` each target's words at pixel (4, 4), and then the depth.
fn draw(
    code: &[u8],
    mut fields: Value,
    samples: u32,
    targets: &[vk::Format],
    supplied: &[(&str, Resource)],
    check: impl FnOnce(Value, Vec<Vec<u32>>),
) {
    fields["stage"] = json!("ps");
    let vertex = (
        vk::ShaderStageFlags::VERTEX,
        words(&std::fs::read(fixture("graphics/built/plain.vert.spv")).unwrap()),
    );
    let draw =
        Draw { targets: targets.iter().map(|&format| (format, 16)).collect(), samples, ..scene::draw() };
    run(&load(code, fields).unwrap(), supplied, &[vertex], Some(draw), |shader, outputs| {
        let at_pixel =
            |output: Vec<u32>| output.chunks(output.len() / 1024).nth(4 * 32 + 4).unwrap().to_vec();
        check(side_file(&shader), outputs.into_iter().map(at_pixel).collect())
    });
}

const FLOATS: vk::Format = vk::Format::R32G32B32A32_SFLOAT;

fn coverage() -> Word {
    op(0x925, 0, 0).with(78, 1).with(81, PT)
}

#[test]
fn the_coverage_has_a_bit_for_each_sample() {
    let to_float = op(0x306, 0, 0).b(0).with(75, 2).with(84, 2);
    for (samples, mask) in [(1, 1.0f32), (4, 15.0)] {
        draw(
            &pixel_shader(0xf, false, &[coverage(), to_float]),
            json!({}),
            samples,
            &[FLOATS],
            &[],
            |_, outputs| assert_eq!(outputs[0][0], mask.to_bits()),
        );
    }
}

#[test]
fn other_pixel_values_are_refused() {
    assert_refused(
        &pixel_shader(0xf, false, &[op(0x925, 0, 0).with(78, 2).with(81, PT)]),
        json!({"stage": "ps"}),
        "0x925 form 2",
    );
    assert_refused(&assemble(&[coverage(), exit()]), json!({}), "no meaning in a compute shader");
}

#[test]
fn the_depth_follows_four_registers_for_each_target_and_the_masks() {
    let body: Vec<Word> = (0..10).map(|register| mov(register, (register as f32 / 16.0).to_bits())).collect();
    draw(&pixel_shader(0x10f, true, &body), json!({}), 1, &[FLOATS; 3], &[], |file, outputs| {
        let sixteenths = |register: u32| (register as f32 / 16.0).to_bits();
        assert_eq!(
            (&outputs[0][..], outputs[2][0], outputs[3][0]),
            (&[0, 1, 2, 3].map(sixteenths)[..], sixteenths(4), sixteenths(9))
        );
        assert_eq!(
            (&file["frag_out_map"], &file["uses_frag_coord"], &file["stage"]),
            (&json!(0x10f), &json!(false), &json!("ps"))
        );
    });
}

/// A quarter of the texture's width a pixel is four texels, and so level 2. Sixteen times that is past the last level.
#[test]
fn a_level_is_queried_through_a_register_and_a_uniform_register() {
    let x = op(0x326, 4, 0).b(RZ).c(0x70 / 4).with(81, PT);
    let scaled = |to, factor: f32| op(0x820, to, 4).b(factor.to_bits()).with(84, 4);
    let query = |opcode, results, coordinates| op(opcode, results, coordinates).c(RZ).with(61, 1).with(72, 3);
    let handles = [mov_constant(12, 3, 8), uldc(width::B32, 4, 3, 8)];
    let queries = [query(0x36a, 0, 8).b(12).with(59, 1), query(0xf69, 2, 10).b(RZ).with(40, 4).with(91, 1)];
    let code =
        pixel_shader(0xf, false, &[&[x, scaled(8, 0.25), scaled(10, 4.0)], &handles[..], &queries].concat());
    let bound = [("fp_t_cb3_2", Resource::Texture(picture(1), scene::POINT))];
    draw(
        &code,
        json!({"fout": {"0": "sint"}}),
        1,
        &[vk::Format::R32G32B32A32_SINT],
        &bound,
        |file, outputs| {
            assert_eq!(outputs[0], [2, 2, 6, 2].map(|level| 256 * level));
            assert_eq!(file["uses_frag_coord"], true);
        },
    );
}

#[test]
fn what_a_header_or_a_job_leaves_open_is_refused() {
    let stage = |number: u32, body: &[Word]| {
        let mut header = [0; 32];
        (header[0], header[2], header[3]) = (0x81 | number << 10, 1 << 24, 7 << 24);
        [bytes(&header), assemble(body), assemble(&[exit()])].concat()
    };
    let graphics = json!({"stage": "vs"});
    let triangles = json!({"stage": "gs", "geometry": {"input": "triangles"}});
    let unknown_bits = [s2r(0, 0x1d), op(0x322, 0, RZ).b(0).c(RZ).with(40, 0x80)];
    for (code, fields, cause) in [
        (stage(3, &[]), &graphics, "`tessellation.domain`"),
        (stage(4, &[]), &graphics, "`geometry.input`"),
        (stage(7, &[]), &graphics, "unknown stage 7"),
        (vec![0; 100], &graphics, "too few"),
        (with_records(&[]), &graphics, "version"),
        (stage(1, &[op(0x322, 0, RZ).c(RZ).with(40, 0x3a0)]), &graphics, "attribute 0x3a0 is no output"),
        (stage(1, &[sts(width::B32, RZ, RZ)]), &graphics, "no shared memory"),
        (stage(4, &[op(0x924, 0, 0).b(1).with(78, 1)]), &triangles, "only stream 0"),
        (stage(4, &unknown_bits), &triangles, "no open source describes"),
    ] {
        assert_refused(&code, fields.clone(), cause);
    }
}

#[test]
fn an_indexed_attribute_is_the_one_at_its_address() {
    let interpolate = |opcode, result, a, word| op(opcode, result, a).b(RZ).c(word).with(81, PT);
    let indexed = interpolate(0x526, 0, 4, 0x20).with(91, 1);
    let body =
        [uldc(width::B32, 4, 3, 0), indexed, interpolate(0x326, 1, 0, 0x21), interpolate(0x326, 2, 0, 0x20)];
    let mut code = pixel_shader(0xf, false, &body);
    // The four words of location 0 have perspective.
    code[24] = 0xaa;
    draw(&code, json!({}), 1, &[FLOATS], &[("fp_c3", bank(&[4]))], |_, outputs| {
        assert_eq!(outputs[0][0], outputs[0][1]);
        assert_ne!(outputs[0][0], outputs[0][2]);
    });
}
