//! The commands that take one module.

use crate::case::Case;
use crate::{anywarp, command, finish};
use anywarp_testing::asm::{self, width::*};
use anywarp_testing::{Validator, bytes, fixture, fixtures, skip, vulkan, words};
use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

#[test]
fn replay_writes_the_first_launchs_results_and_times_the_rest() {
    // Each further launch adds to the histogram again.
    let case = Case::new("histogram");
    let line = case.replay(&[]).succeeded();
    assert!(
        line.starts_with("main: median ")
            && line.contains(" ms, min ")
            && line.ends_with(" ms over 20 launches\n"),
        "{line}"
    );
    case.assert_replayed();
    assert_eq!(case.replay(&[&"0"]).succeeded(), "");
    assert_eq!(case.replay(&[&"3", &"--json"]).json()["launches"], 3);
}

#[test]
fn the_replay_executable_takes_raw_code() {
    let case = Case::new("bitonic");
    let mut replay = Command::new(env!("CARGO_BIN_EXE_anywarp-replay"));
    replay
        .arg(case.path("code.bin"))
        .arg("k")
        .args([case.path(""), case.path("out/deep")])
        .args("0 --arch sm86 --stage cs --device cpu".split(' '));
    finish(&mut replay).succeeded();
    case.assert_replayed();
    finish(Command::new(env!("CARGO_BIN_EXE_anywarp-replay")).arg("one"))
        .failed(2, "give MODULE KERNEL CAPTURE_DIR");
}

#[test]
fn files_as_editors_save_them_give_the_same_result() {
    let case = Case::new("bits");
    case.edit("manifest.txt", "\n", " surplus\r\n\r\nunknown tag\r\nbank 99\r\n");
    case.edit("manifest.txt", " 0x", "\t0X");
    case.edit("manifest.txt", "kernel main", "\u{feff}launch 9 9 9 9 9 9 9");
    case.edit("shader.json", "{", "\u{feff}\r\n{\"debug\": true, \"softfloat64\": false,");
    case.replay(&[&"0"]).succeeded();
    case.assert_replayed();

    let case = Case::new("bits");
    case.edit("manifest.txt", "\n", "\r");
    case.replay(&[&"0"]).succeeded();
    case.assert_replayed();
}

#[test]
fn a_broken_capture_is_named_with_its_line() {
    for (from, to, status, cause) in [
        ("launch 2", "launch two", 1, "manifest.txt:2: the GX of `launch` is `two`"),
        ("256 1 1 0", "256 1 1", 1, "manifest.txt:2: `launch` lacks its SHARED"),
        ("launch", "# launch", 1, "no `launch` record"),
        ("launch", "lunch", 1, "did you mean `launch`?"),
        ("256 1 1", "128 1 1", 1, "compiled for workgroups of [256, 1, 1]"),
        ("0x100000000 8192", "0x100000000 8193", 1, "manifest.txt:4: alloc-0.bin holds 8192 bytes, not 8193"),
        ("0x100000000", "here", 1, "manifest.txt:4: the BASE"),
        ("alloc 1", "alloc 0", 1, "manifest.txt:6: allocation 0 was already declared on line 4"),
        ("alloc 1", "alloc 7", 1, "alloc-7.bin"),
        ("pointer 1792 0", "pointer 1913 0", 1, "manifest.txt:5: 8 bytes at offset 1913 do not fit"),
        ("pointer 1792 0", "pointer 1792 4", 1, "manifest.txt:5: there is no allocation 4"),
        ("pointer 1792 0 0", "pointer 1792 0 8193", 1, "manifest.txt:5: it points to byte 8193"),
        ("pointer 1792 0 0", "pointer 1792 0 4096", 1, "the nearest allocation is alloc 0"),
        ("args 1920", "texture 16", 3, "manifest.txt:3: the kernel uses a texture"),
        ("args 1920", "anywarp 3", 1, "capture versions 1 to 2, not 3"),
    ] {
        let case = Case::new("saxpy");
        case.edit("manifest.txt", from, to);
        case.refused(&[], status, cause);
    }
    for name in ["manifest.txt", "args.bin", "code.bin"] {
        let case = Case::new("saxpy");
        std::fs::remove_file(case.path(name)).unwrap();
        case.refused(&[], 1, name);
    }
}

#[test]
fn a_broken_or_foreign_module_is_named() {
    let elf = |machine: u8| [&b"\x7fELF"[..], &[0; 14], &[machine, 0]].concat();
    let job = |fields: &str| format!(r#"{{"key": "main", "code": "code.bin", {fields}}}"#).into_bytes();
    for (contents, cause) in [
        (elf(224), "the code object is truncated or damaged"),
        (elf(190), "only machine code"),
        (bytes(&[0xba55_ed50, 0]), "fat binary is damaged"),
        (b"// PTX\n.version 8.0\n.target sm_86\n".to_vec(), "only `.address_size 64`"),
        (vec![0xff; 64], "needs `--arch` and `--stage`"),
        (Vec::new(), "empty"),
        (b"{\"key\": ".to_vec(), "line 1 column 8"),
        (job(r#""stage": "cs""#), "Maxwell"),
        (job(r#""stage": "ps", "arch": "sm86""#), "header"),
        (job(r#""stage": "cs", "arch": "sm90""#), "architecture `sm90`"),
        (job(r#""stage": "cs", "arch": "sm86", "rt": true"#), "`rt`"),
        (job(r#""stage": "cs", "arch": "sm86", "local": [2048]"#), "1024 threads"),
        (b"kernel other\nb:\n exit".to_vec(), "no kernel `main`; it has `other`"),
    ] {
        let case = Case::new("saxpy");
        case.write("shader.json", contents);
        case.refused(&[], 1, cause);
    }
}

#[test]
fn truncated_code_fails_every_command_and_leaves_nothing() {
    let case = Case::new("saxpy");
    case.write("code.bin", &case.read("code.bin")[..200]);
    case.refused(&[], 1, "truncated");
    let module = case.path("shader.json");
    anywarp(&[&"disasm", &module]).failed(1, "truncated");
    anywarp(&[&"inspect", &module]).failed(1, "truncated");
    anywarp(&[&"translate", &module, &"--to", &"spirv", &"-o", &case.path("out")]).failed(1, "truncated");
    assert!(!case.path("out").exists());
}

#[test]
fn results_never_overwrite_the_capture_and_a_failed_write_is_reported() {
    let case = Case::new("saxpy");
    anywarp(&[&"replay", &case.path("shader.json"), &"main", &case.path(""), &case.path(".")])
        .failed(1, "capture's own folder");
    std::fs::create_dir_all(case.path("out/deep/alloc-2.bin")).unwrap();
    case.replay(&[&"0"]).failed(1, "cannot write");
    assert_eq!(std::fs::read_dir(case.path("out/deep")).unwrap().count(), 1);
}

#[test]
fn devices_are_listed_and_a_missing_one_is_not_swapped() {
    assert_eq!(anywarp(&[&"devices", &"--json"]).json()[0]["name"], "cpu");
    let case = Case::new("saxpy");
    case.refused(&[&"--device", &"vulkan:99"], 1, "cannot open device `vulkan:99`");
    let without_drivers = |device: &str| {
        let mut replay = command(&[
            &"replay",
            &case.path("shader.json"),
            &"main",
            &case.path(""),
            &case.path("out"),
            &"1",
            &"--json",
        ]);
        finish(
            replay
                .env("ANYWARP_DEVICE", device)
                .env("VK_DRIVER_FILES", "/nowhere")
                .env("VK_ICD_FILENAMES", "/nowhere"),
        )
    };
    without_drivers("vulkan").failed(1, "ANYWARP_DEVICE: cannot open device `vulkan`");
    assert_eq!(without_drivers("auto").json()["device"], "cpu");
}

#[test]
fn a_timeout_ends_the_command() {
    let case = Case::new("saxpy");
    case.write("code.bin", asm::assemble(&[asm::bra(0)]));
    case.refused(&[&"--timeout", &"0.2"], 1, "time limit");
    case.refused(&[&"--timeout", &"soon"], 2, "number of seconds");
}

#[test]
fn version_1_records_add_banks_and_stored_addresses() {
    use asm::*;
    // Bank 2 has the address of allocation 0, whose first word is the address of allocation 1. Bank 0 has a bindless bank.
    let from_bindless = op(0xa02, 5, 0).with(72, 15).with(91, 1).constant(0, 4);
    let code = [
        ldc(B64, 0, RZ).constant(2, 8),
        ldg(B64, 2, 0),
        ldc(B32, 4, RZ).constant(2, 0),
        op(0xab9, 0, 0).with(73, B64),
        from_bindless,
        stg(B64, 2, 4),
        exit(),
    ];
    let case = Case::new("saxpy");
    case.write("code.bin", assemble(&code));
    case.write("bank-2.bin", bytes(&[77, 0, 0, 0]));
    case.edit(
        "manifest.txt",
        "args 1920",
        "anywarp 1\nbank 2\naddress bank:2 8 0 0\naddress alloc:0 0 1 16\nbindless bank:0 0 2 32 16",
    );
    case.replay(&[&"0"]).succeeded();
    assert_eq!(words(&case.read("out/deep/alloc-1.bin"))[4..6], [77, words(&case.read("alloc-2.bin"))[9]]);
}

#[test]
fn translate_writes_spirv_and_ir_that_replays() {
    let case = Case::new("warp_vote");
    let translate = |more: &[&dyn AsRef<OsStr>]| {
        finish(
            command(&[&"translate", &case.path("shader.json"), &"-o", &case.path("translated")]).args(more),
        )
    };
    assert_eq!(
        translate(&[&"--to", &"spirv", &"--subgroup-size", &"8", &"--json"]).json()["subgroup_size"],
        8
    );
    Validator::find().check(&words(&case.read("translated")), "warp_vote");
    translate(&[&"--to", &"spirv", &"--subgroup-size", &"12"]).failed(1, "not 12");
    translate(&[&"--to", &"spirv", &"--kernel", &"other"]).failed(1, "it has `main`");
    translate(&[&"--to", &"ir"]).succeeded();
    case.write("shader.json", case.read("translated"));
    case.replay(&[&"0"]).succeeded();
    case.assert_replayed();
}

#[test]
fn inspect_says_what_a_kernel_needs() {
    let inspect =
        |name: &str| anywarp(&[&"inspect", &fixture(&format!("corpus/sm86/{name}/shader.json"))]).succeeded();
    assert!(inspect("warp_lockstep").contains("needs 32 lanes, for exchange through memory"));
    assert!(inspect("double").contains("no cross-lane behaviour") && inspect("double").contains("f64"));
    let report = anywarp(&[&"inspect", &fixture("corpus/sm86/reduce/shader.json"), &"--json"]).json();
    assert_eq!(report["kernels"][0]["cross_lane"], serde_json::json!(["shuffles"]));
}

#[test]
fn runs_are_clean_under_the_validation_layer() {
    if vulkan().is_none() {
        return;
    }
    let scratch = tempfile::tempdir().unwrap();
    // The empty cache makes the first run probe the device too.
    let replay = |case: &Path| {
        let mut replay = command(&[
            &"replay",
            &case.join("shader.json"),
            &"main",
            &case,
            &scratch.path(),
            &"2",
            &"--device",
            &"vulkan",
        ]);
        replay
            .env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
            .env("VK_KHRONOS_VALIDATION_VALIDATE_SYNC", "true");
        finish(replay.env("ANYWARP_CACHE_DIR", scratch.path()).env("VK_LOADER_DEBUG", "layer"))
    };
    for case in [fixtures("corpus/sm86"), fixtures("programs/sm86")].concat() {
        let outcome = replay(&case);
        if !outcome.err.contains("Insert instance layer \"VK_LAYER_KHRONOS_validation\"") {
            return skip("the Vulkan validation layer is not installed");
        }
        assert!(!outcome.err.contains("VUID"), "{}", outcome.err);
        let out = outcome.succeeded();
        assert!(out.starts_with("main: median") && out.lines().count() == 1, "{}: {out}", case.display());
    }
}

/// Lavapipe can be made to claim 32 lanes, and then computes wrong ballots.
#[test]
fn a_device_whose_lanes_fail_the_probe_is_reported_and_kept_from_cross_lane_code() {
    // Lavapipe 22.3 corrupts its own heap with that many.
    if finish(&mut command(&[&"devices"])).succeeded().contains("ends long loops early") {
        return skip("a Vulkan driver fails the probe at its usual width");
    }
    let scratch = tempfile::tempdir().unwrap();
    let run = |args: &[&dyn AsRef<OsStr>]| {
        finish(command(args).env("LP_NATIVE_VECTOR_WIDTH", "1024").env("ANYWARP_CACHE_DIR", scratch.path()))
    };
    let devices = run(&[&"devices", &"--json"]).json();
    let Some(lavapipe) = devices
        .as_array()
        .unwrap()
        .iter()
        .find(|device| device["description"].as_str().unwrap().contains("1024 bits"))
    else {
        return skip("lavapipe is not installed");
    };
    assert!(lavapipe["remarks"][0].as_str().unwrap().contains("32 lanes gave wrong results"), "{lavapipe}");
    let case = Case::new("warp_vote");
    let name = lavapipe["name"].as_str().unwrap();
    run(&[
        &"replay",
        &case.path("shader.json"),
        &"main",
        &case.path(""),
        &case.path("out"),
        &"--device",
        &name,
    ])
    .failed(1, "passed the probe");
}

#[test]
fn a_capture_with_doubtful_pointers_is_refused() {
    for (doubt, cause) in [("untried", "could not test"), ("ambiguous", "a pointer or a number")] {
        let case = Case::new("saxpy");
        case.write(
            "manifest.txt",
            [case.read("manifest.txt"), format!("anywarp 2\ndoubt {doubt}\n").into()].concat(),
        );
        case.refused(&[], 3, cause);
    }
}
