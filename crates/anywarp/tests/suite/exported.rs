//! What a shader for use elsewhere gives by default, and what it says that it needs.

use crate::bound::*;
use anywarp::TranslateOptions;
use anywarp_testing::asm::width::*;
use anywarp_testing::asm::*;
use anywarp_testing::fixture;
use serde_json::json;

const TINY: u32 = 1e-40f32.to_bits();

fn fmul(destination: u32, a: u32, b: u32) -> Word {
    op(0x220, destination, a).b(b).with(84, 4)
}

/// R12 is R0 times R1, and R13 is 1 if the two are ordered and differ.
fn product_and_difference() -> Vec<Word> {
    let ordered_ne = op(0x20b, 0, 0).b(1).with(76, 5).with(84, PT).with(87, PT);
    vec![fmul(12, 0, 1), mov(13, 0), ordered_ne, mov(13, 1).when(0)]
}

/// With the results that IEEE 754 gives them.
const PAIRS: [([f32; 2], f32, u32); 3] =
    [([-1.0, 0.0], -0.0, 1), ([1e-40, 1.0], 1e-40, 1), ([2.0, 2.0], 4.0, 0)];

#[test]
fn floats_are_the_guests() {
    let mut inputs: Vec<Vec<u32>> = PAIRS.iter().map(|(pair, ..)| pair.map(f32::to_bits).into()).collect();
    inputs.extend([vec![TINY, 0], vec![f32::NAN.to_bits(), 1f32.to_bits()]]);
    run_records(&product_and_difference(), json!({}), &inputs, &[], |outcome| {
        for (found, (_, product, differ)) in outcome.results.iter().zip(PAIRS) {
            assert_eq!(found[..2], [product.to_bits(), differ]);
        }
        assert_eq!([outcome.results[3][1], outcome.results[4][1]], [1, 0]);
    });
}

#[test]
fn metal_source_turns_fast_math_off_and_keeps_nans_and_signs() {
    let module =
        load(&with_records(&product_and_difference()), json!({"local": [1], "fast_denormals": true}))
            .unwrap();
    let source = module.to_msl("k", &TranslateOptions::new()).unwrap();
    assert!(source.contains("#pragma METAL fp math_mode(safe)"), "{source}");
    // `a * b + 0` would be +0 for -1 times 0, and `a != b` is true for a NaN.
    assert!(source.contains(", -0.0)") && !source.contains("spvFMul"), "{source}");
    assert!(!source.contains(" != "), "{source}");
}

#[test]
fn the_side_file_lists_what_a_device_must_have() {
    let job = anywarp::Module::load(fixture("graphics/built/doubles.frag.json")).unwrap();
    let requires = |options: &TranslateOptions| {
        side_file(&job.to_shader(job.kernel_names()[0], options).unwrap())["requires"].clone()
    };
    let fast = requires(&TranslateOptions::new().fast_denormals(true));
    assert!(fast["features"].as_array().unwrap().contains(&json!("shaderFloat64")), "{fast}");
    // No device is bound to offer a mode for denormals.
    for needs in [fast, requires(&TranslateOptions::new())] {
        assert!(!needs.to_string().contains("Denorm"), "{needs}");
    }
    let voting = translate(&with_records(&[ballot(12, PT)]), json!({"local": [32]})).unwrap();
    assert!(side_file(&voting)["requires"]["subgroup_operations"].to_string().contains("ballot"));
}

#[test]
fn an_assumed_size_is_noted_and_covers_every_access() {
    let bounded = [mad(0, THREAD, 1024, RZ), sts(B32, 0, THREAD), lds(B32, 12, 0)];
    run_records(&bounded, json!({}), &vec![Vec::new(); 8], &[], |outcome| {
        assert_eq!(outcome.results[7][0], 7);
        assert!(side_file(&outcome.shader)["notes"].to_string().contains("`shared` is not given"));
    });
    assert_refused(&with_records(&[lds(B32, 12, 0)]), json!({"local": [8]}), "`shared` must give");
}

#[test]
fn a_mistyped_field_is_refused_and_an_unknown_one_noted() {
    let code = with_records(&[]);
    for (typed, meant) in [("shared_memory", "shared"), ("localMemory", "local_memory"), ("sharde", "shared")]
    {
        assert_refused(&code, json!({"local": [1], typed: 8192}), &format!("was `{meant}` meant?"));
    }
    let shader = translate(&code, json!({"local": [1], "frame": 12})).unwrap();
    assert!(side_file(&shader)["notes"].to_string().contains("`frame` is unknown"));
}

#[test]
fn tess_mode_is_the_register_that_holds_the_tessellators_modes() {
    // The values follow `SET_TESSELLATION_PARAMETERS` in NVIDIA's `clc797.h`.
    for (name, mode) in [("isolines", 0x110), ("quads", 0x222), ("triangles", 0x301)] {
        let path = fixture(&format!("graphics/built/tessellate_{name}.tese.json"));
        let mut job: serde_json::Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        let code = std::fs::read(path.with_extension("bin")).unwrap();
        (job["key"], job["code"]) = ("k".into(), "k.bin".into());
        let spelled = translate(&code, job.clone()).unwrap();
        (job["tessellation"], job["tess_mode"]) = (json!({"patch_locations": 0}), mode.into());
        assert_eq!(translate(&code, job).unwrap().words, spelled.words, "{name}");
    }
}

#[test]
fn a_job_may_say_what_its_device_has() {
    let code =
        with_records(&[ballot(12, PT), op(0x388, 0, RZ).b(0).with(73, B32), op(0x984, 13, 1).with(73, B32)]);
    let job = |field: &str, value: u32| json!({"local": [32], "shared": 64, field: value});
    assert_eq!(side_file(&translate(&code, job("subgroup_size", 16)).unwrap())["subgroup_size"], 16);
    translate(&code, job("shared_max", 64)).unwrap();
    assert_refused(&code, job("shared_max", 60), "`shared_max` is 60");
    assert_refused(&code, job("ssbo_align", 64), "`ssbo_align` is at most 16");
}

#[test]
fn an_encoding_that_no_source_has_is_refused() {
    for opcode in [0x597, 0x59b] {
        assert_refused(
            &assemble(&[op(opcode, 0, 0), exit()]),
            json!({"local": [1]}),
            &format!("opcode {opcode:#x}"),
        );
    }
}
