//! `anywarp exec`, on the programs of `tests/cuda`, which check their own results.
#![cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]

use crate::exec::exec;
use crate::{Outcome, finish};
use anywarp_testing::devices;

fn on_each_device(program: &str, part: &str) -> Vec<Outcome> {
    devices()
        .iter()
        .map(|device| finish(exec(&[&"--device", &device.info().name], program).arg(part)))
        .collect()
}

/// Each of `messages` is on standard error.
#[track_caller]
fn passes(part: &str, output: &str, messages: &[&str]) {
    for outcome in on_each_device("cuda/program", part) {
        assert!(messages.iter().all(|message| outcome.err.contains(message)), "{part}: {}", outcome.err);
        assert_eq!(outcome.succeeded(), output, "{part}");
    }
}

#[test]
fn the_language_and_the_runtime_work() {
    ["memory", "warps", "matrices", "textures", "graphs"].into_iter().for_each(|part| passes(part, "", &[]));
}

#[test]
fn kernels_allocate_recurse_and_print() {
    passes("calls", "area  2.50 -1099511627776 q 0x9%\n", &[]);
}

#[test]
fn system_atomics_exclude_the_hosts_or_are_refused() {
    passes("system_atomics", "", &[]);
}

#[test]
fn errors_follow_cudas_rules() {
    passes("errors", "", &["block: [0,0,0], thread: [0,0,0] Assertion `step > 0` failed."]);
    passes("faults", "", &[]);
}

#[test]
fn the_driver_loads_ptx() {
    passes("driver", "", &["line 4, column 8"]);
}

#[test]
fn private_tables_and_machine_code_are_refused_with_advice() {
    passes("refusals", "", &["link it with the shared runtime", "build it with PTX"]);
}

#[test]
fn the_mathematics_agrees_with_the_c_library() {
    on_each_device("cuda/mathematics", "").into_iter().for_each(|outcome| _ = outcome.succeeded());
}
