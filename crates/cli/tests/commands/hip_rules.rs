//! What HIP programs rely on in ROCm and in a Radeon, on the programs `rules` and `targets` of `tests/hip`.
#![cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]

use crate::exec::{exec, library};
use crate::{Outcome, finish};
use anywarp_testing::{devices, fixture};

fn on_each_device(part: &str) -> Vec<Outcome> {
    let run = |name: &String| finish(exec(&[&"--device", name], "hip/rules").arg(part));
    devices().iter().map(|device| run(&device.info().name)).collect()
}

#[track_caller]
fn passes(part: &str, output: &str) {
    for outcome in on_each_device(part) {
        assert_eq!(outcome.succeeded(), output);
    }
}

#[test]
fn before_rocm_7_each_call_replaces_the_last_error() {
    passes("last_call", "");
}

#[test]
fn from_rocm_7_on_an_error_outlives_later_successes() {
    let folder = tempfile::tempdir().unwrap();
    let seven = folder.path().join("libamdhip64.so.7");
    std::os::unix::fs::symlink(library(), &seven).unwrap();
    for part in ["last_error", "lost_work"] {
        finish(exec(&[], "hip/rules").arg(part).env("LD_PRELOAD", &seven)).succeeded();
    }
}

#[test]
fn a_kernel_that_was_refused_or_failed_is_not_forgotten() {
    passes("lost_work", "");
}

#[test]
fn the_pointers_of_a_copy_decide_its_direction() {
    passes("copy_direction", "");
}

#[test]
fn destructors_can_launch() {
    passes("launch_at_exit", "9\n9\n9\n");
}

#[test]
fn a_stack_overflow_is_named() {
    for outcome in on_each_device("stack_overflow") {
        assert!(outcome.err.contains("stack overflow"), "{}", outcome.err);
        outcome.succeeded();
    }
}

#[test]
fn denormals_are_kept_and_exec_takes_the_flags_for_floats() {
    passes("denormals", "");
    for device in devices() {
        finish(exec(&[&"--device", &device.info().name, &"--exact"], "hip/rules").arg("denormals"))
            .succeeded();
    }
    // The CPU engine has no behaviour of its own to fall back on.
    finish(exec(&[&"--fast-denormals"], "hip/rules").arg("denormals")).succeeded();
}

#[test]
fn a_fault_that_the_program_ignores_is_a_finding() {
    for device in devices() {
        let outcome =
            finish(exec(&[&"--check", &"--device", &device.info().name], "hip/rules").arg("bad_bounds"));
        assert!(outcome.err.contains("check: 1 finding"), "{}", outcome.err);
        outcome.failed(4, "out-of-bounds 4-byte write");
    }
}

#[test]
fn a_capture_does_not_move_a_number_that_looks_like_an_address() {
    let folder = tempfile::tempdir().unwrap();
    finish(exec(&[&"--capture", &folder.path()], "hip/rules").arg("number_like_address")).succeeded();
    let capture = folder.path().read_dir().unwrap().next().unwrap().unwrap().path();
    let (module, after) = (capture.join("module.hsaco"), capture.join("after"));
    crate::anywarp(&[&"diff", &module, &"low_half", &capture, &"--saved", &after]).succeeded();
}

#[test]
fn every_kind_of_memory_and_texture_can_be_made() {
    passes("addresses", "");
}

/// With `target` as the user's choice, unless it is empty.
fn ask(target: &str, questions: &[&str]) -> Outcome {
    let mut program = exec(&[], "hip/targets");
    for &question in questions {
        program.arg(if question == "library" { fixture("hip/gfx1102.so") } else { question.into() });
    }
    finish(program.env("ANYWARP_HIP_TARGET", target))
}

#[test]
fn the_device_is_the_processor_whose_code_runs() {
    assert_eq!(ask("", &["device", "own"]).succeeded(), "gfx1100 1100 11.0\n1100 1100\n");
    assert_eq!(ask("", &["own", "device"]).succeeded(), "1100 1100\ngfx1100 1100 11.0\n");
    assert_eq!(ask("gfx1151", &["device", "own"]).succeeded(), "gfx1151 1151 11.5\n1151 1151\n");
    ask("gfx90a", &["device"]).failed(1, "ANYWARP_HIP_TARGET is \"gfx90a\", and not one of gfx1100");
}

#[test]
fn code_for_another_processor_runs_only_until_the_device_is_named() {
    let outcome = ask("", &["own", "library", "device", "library"]);
    assert!(outcome.err.contains("is built for gfx1102, but the program was told"), "{}", outcome.err);
    assert_eq!(outcome.succeeded(), "1100 1100\n1102\ngfx1100 1100 11.0\n209\n");
}
