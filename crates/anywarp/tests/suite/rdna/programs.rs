//! Programs that clang compiled: the timed kernels, with results from an H100, and the fixtures of
//! `tools/random-programs`, with results from running their source natively.

use crate::cases::difference;
use anywarp::{Capture, Device, DeviceKind, Launch, Module, TranslateOptions};
use anywarp_testing::{Validator, cpu, fixture, fixtures, vulkan};
use std::path::Path;

/// Where the sm_86 cases have the arguments that the HIP kernels take.
const PUSH_CONSTANTS: usize = 0x700;

fn run_timed_kernels(device: &Device) {
    let module = Module::load(fixture("corpus/hip/kernels.hsaco")).unwrap();
    assert_eq!(module.kernel_names().len(), 12);
    for name in module.kernel_names() {
        let case = fixture(&format!("corpus/sm86/{name}"));
        let read = |file: &str| std::fs::read(case.join(file)).unwrap();
        let buffers = [0, 1, 2].map(|id| device.upload(&read(&format!("alloc-{id}.bin"))).unwrap());
        let mut args = read("args.bin").split_off(PUSH_CONSTANTS);
        args.splice(..24, buffers.iter().flat_map(|buffer| buffer.address().to_le_bytes()));
        let (grid, workgroup) = Capture::open(&case).unwrap().shape();
        module.kernel(device, name).unwrap().launch(&Launch::new(grid, workgroup).args(args)).unwrap();
        assert_eq!(difference(&case, &buffers[2].to_vec().unwrap()), None, "{name}");
    }
}

const BUILDS: [&str; 4] = ["O3-wave32", "O3-wave64", "O0-wave32", "O0-wave64"];

fn replay_random(device: &Device, case: &Path, build: &str) {
    let module = Module::load(case.join(format!("{build}.hsaco"))).unwrap();
    let replay = module.replay(device, "program", &Capture::open(case).unwrap(), 0).unwrap();
    assert_eq!(difference(case, &replay.allocations[&2]), None, "{} {build}", case.display());
}

fn replay_all(device: &Device) {
    run_timed_kernels(device);
    for case in fixtures("random/rdna3") {
        // A software driver takes up to minutes over a build, so it gets the shortest one.
        let is_slow = device.info().kind == DeviceKind::SoftwareVulkan;
        BUILDS[..if is_slow { 1 } else { BUILDS.len() }]
            .iter()
            .for_each(|build| replay_random(device, &case, build));
    }
}

#[test]
fn on_the_cpu() {
    replay_all(&cpu());
}

#[test]
fn on_vulkan() {
    vulkan().iter().for_each(replay_all);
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
