//! PTX from clang and by hand. The random programs' results come from their native run.

use crate::cases::{difference, run_timed_kernel};
use anywarp::{Capture, Device, Launch, Module, TranslateOptions};
use anywarp_testing::{Validator, all_devices, cpu, fixture, fixtures, vulkan, words};

fn run_clang_programs(device: &Device) {
    let timed = Module::load(fixture("cuda/kernels.ptx")).unwrap();
    assert_eq!(timed.kernel_names().len(), 12);
    timed.kernel_names().into_iter().for_each(|name| run_timed_kernel(device, &timed, name));
    for case in fixtures("random/ptx") {
        for build in ["O3.ptx", "O0.ptx"] {
            let module = Module::load(case.join(build)).unwrap();
            let replay = module.replay(device, "program", &Capture::open(&case).unwrap(), 0).unwrap();
            assert_eq!(difference(&case, &replay.allocations[&2]), None, "{build} of {}", case.display());
        }
    }
}

#[test]
fn on_the_cpu() {
    run_clang_programs(&cpu());
}

#[test]
fn on_vulkan() {
    vulkan().iter().for_each(run_clang_programs);
}

#[test]
fn become_valid_spirv() {
    let (validator, module) = (Validator::find(), Module::load(fixture("cuda/kernels.ptx")).unwrap());
    for name in module.kernel_names() {
        validator.check(&module.to_spirv(name, &TranslateOptions::new()).unwrap().words, name);
    }
}

#[test]
fn the_syntax_that_clang_does_not_write_runs_however_it_is_saved() {
    let clean = std::fs::read_to_string(fixture("cuda/language.ptx")).unwrap();
    for saved in [clean.replace('\n', "\r\n"), format!("\u{feff}{clean}"), format!("{clean}\0\0junk"), clean]
    {
        run_language(&Module::from_ptx(saved.as_bytes()).unwrap());
    }
}

fn run_language(module: &Module) {
    for (name, device) in all_devices() {
        let out = device.alloc(40 * 32).unwrap();
        let launch = Launch::new([1; 3], [40, 1, 1]).args(out.address().to_le_bytes().to_vec());
        module.kernel(&device, "language").unwrap().launch(&launch).unwrap();
        for (t, found) in (0..).zip(words(&out.to_vec().unwrap()).chunks(8)) {
            let (called, chosen) =
                (if t % 2 == 0 { 2 * t } else { t * t }, if t % 3 == 1 { u32::MAX } else { 32 });
            assert_eq!(found, [32, 64, 4, called, 7 + t, chosen, t, 1 - t % 2], "thread {t} on {name}");
        }
    }
}

/// The IR runs one arm after the other, which would give each lane its own value.
#[test]
fn lanes_that_meet_at_different_instructions_fail_the_launch() {
    let body = ".reg .u32 x; .reg .pred p; mov.u32 x, %laneid; setp.lt.u32 p, x, 16; @p bra other;
        shfl.sync.bfly.b32 x, x, 16, 31, -1; ret;
        other: shfl.sync.bfly.b32 x, x, 16, 31, -1;";
    let module = Module::from_ptx(super::reading::kernel_with(body).as_bytes()).unwrap();
    for (name, device) in all_devices() {
        let launch =
            |threads| module.kernel(&device, "k").unwrap().launch(&Launch::new([1; 3], [threads, 1, 1]));
        assert!(launch(32).is_err() && launch(16).is_ok(), "on {name}");
    }
}
