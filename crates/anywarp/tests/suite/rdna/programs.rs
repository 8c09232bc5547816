//! Programs that clang compiled: the timed kernels, with results from an H100, and the fixtures of
//! `tools/fixtures/random-programs`, with results from running their source natively.

use crate::cases::{difference, run_timed_kernel};
use anywarp::{Capture, Device, DeviceKind, Module, TranslateOptions};
use anywarp_testing::{Validator, cpu, fixture, fixtures, vulkan};
use std::path::Path;

fn run_timed_kernels(device: &Device) {
    let module = Module::load(fixture("corpus/hip/kernels.hsaco")).unwrap();
    assert_eq!(module.kernel_names().len(), 12);
    module.kernel_names().into_iter().for_each(|name| run_timed_kernel(device, &module, name));
}

const OPTIMISED: [&str; 2] = ["O3-wave32", "O3-wave64"];
const UNOPTIMISED: [&str; 2] = ["O0-wave32", "O0-wave64"];

fn replay_random(device: &Device, case: &Path, build: &str) {
    let module = Module::load(case.join(format!("{build}.hsaco"))).unwrap();
    let replay = module.replay(device, "program", &Capture::open(case).unwrap(), 0).unwrap();
    assert_eq!(difference(case, &replay.allocations[&2]), None, "{} {build}", case.display());
}

fn replay_all(device: &Device, builds: &[&str]) {
    for case in fixtures("random/rdna3") {
        builds.iter().for_each(|build| replay_random(device, &case, build));
    }
}

#[test]
fn on_the_cpu() {
    let cpu = cpu();
    run_timed_kernels(&cpu);
    replay_all(&cpu, &OPTIMISED);
    replay_all(&cpu, &UNOPTIMISED);
}

#[test]
fn on_vulkan() {
    let Some(device) = vulkan() else { return };
    run_timed_kernels(&device);
    // A software driver takes up to minutes over a build, so it gets the shortest one.
    let is_slow = device.info().kind == DeviceKind::SoftwareVulkan;
    replay_all(&device, if is_slow { &OPTIMISED[..1] } else { &OPTIMISED });
}

#[test]
fn unoptimised_on_vulkan() {
    let Some(device) = vulkan() else { return };
    if device.info().kind == DeviceKind::SoftwareVulkan {
        return replay_random(&device, &fixtures("random/rdna3")[0], UNOPTIMISED[0]);
    }
    replay_all(&device, &UNOPTIMISED);
}

#[test]
fn become_valid_spirv() {
    let validator = Validator::find();
    for path in [
        "corpus/hip/kernels.hsaco",
        "rdna/module.hsaco",
        "rdna/divide.hsaco",
        "../examples/motion/motion.hsaco",
    ] {
        let module = Module::load(fixture(path)).unwrap();
        for name in module.kernel_names().into_iter().filter(|&name| name != "untranslatable") {
            validator.check(&module.to_spirv(name, &TranslateOptions::new()).unwrap().words, name);
        }
    }
}
