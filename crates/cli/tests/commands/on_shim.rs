//! `.ci/on-shim` runs these on drivers that compile and allocate, but run nothing.
//!
//! No result can be compared. A test passes if the driver accepts every pipeline and command, and the script fails if
//! the validation layer objects to one.
#![cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]

use crate::exec::exec;
use crate::finish;
use anywarp::{Capture, Device, Module};
use anywarp_testing::{adapter, fixture, fixtures};

fn unprobed() -> Device {
    anywarp_runtime::open_adapter(adapter().unwrap(), false).unwrap()
}

#[test]
#[ignore = "needs Mesa's no-op shim"]
fn the_corpus_of_each_guest_is_launched() {
    let device = unprobed();
    let others = ["corpus/hip/kernels.hsaco", "corpus/opencl/kernels.spv"]
        .map(|path| Module::load(fixture(path)).unwrap());
    let mut launches = 0;
    for case in fixtures("corpus/sm86") {
        let name = case.file_name().unwrap().to_str().unwrap();
        let capture = Capture::open(&case).unwrap();
        Module::load(case.join("shader.json")).unwrap().replay(&device, "main", &capture, 0).expect(name);
        for module in others.iter().filter(|module| module.kernel_names().contains(&name)) {
            module.replay(&device, name, &capture, 0).expect(name);
            launches += 1;
        }
    }
    assert!(launches > 0);
}

#[test]
#[ignore = "needs Mesa's no-op shim"]
fn kernels_with_textures_are_launched() {
    let folder = tempfile::tempdir().unwrap();
    let mut recording = exec(&[&"--capture", &folder.path()], "hip/program");
    finish(recording.arg("textures").arg(fixture("hip/program.bundle"))).succeeded();
    let device = unprobed();
    let mut captures: Vec<_> = folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    captures.sort();
    assert_eq!(captures.len(), 3);
    for (capture, kernel) in captures.iter().zip(["halve", "halve", "between_levels"]) {
        let module = Module::load(capture.join("module.hsaco")).unwrap();
        module.replay(&device, kernel, &Capture::open(capture).unwrap(), 0).expect(kernel);
    }
}

#[test]
#[ignore = "needs Mesa's no-op shim"]
fn a_hip_program_gets_every_kind_of_memory_and_texture() {
    for device in ["vulkan", "check:vulkan"] {
        let outcome = finish(exec(&[&"--device", &device], "hip/rules").arg("addresses"));
        // The validation layer writes there.
        assert_eq!(outcome.succeeded(), "");
    }
}
