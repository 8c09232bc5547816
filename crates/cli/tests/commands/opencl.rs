//! The commands on OpenCL's SPIR-V, and how `exec` announces the driver.

use crate::{anywarp, command, finish};
use anywarp_testing::fixture;

#[test]
fn a_module_is_inspected_listed_and_translated() {
    let module = fixture("corpus/opencl/kernels.spv");
    let report = anywarp(&[&"inspect", &module, &"--json"]).json().to_string();
    assert!(
        report.contains(r#""architecture":"opencl""#) && report.contains(r#""name":"softmax""#),
        "{report}"
    );
    assert!(anywarp(&[&"disasm", &module]).succeeded().contains("OpAtomicIAdd"));
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("saxpy.spv");
    anywarp(&[&"translate", &module, &"--kernel", &"saxpy", &"--to", &"spirv", &"-o", &out]).succeeded();
    anywarp(&[&"inspect", &out]).failed(1, "a SPIR-V module of shaders");
}

#[test]
#[cfg(target_os = "linux")]
fn exec_leaves_the_loader_only_our_driver() {
    let (library, cache) = (
        std::env::current_exe().unwrap().with_file_name("libanywarp_opencl.so"),
        tempfile::tempdir().unwrap(),
    );
    let mut exec =
        command(&[&"exec", &"sh", &"-c", &r#"cat "$OCL_ICD_VENDORS"/*.icd; echo "$OCL_ICD_FILENAMES""#]);
    exec.env("ANYWARP_OPENCL_LIBRARY", &library)
        .env("OCL_ICD_FILENAMES", "other.so")
        .env("ANYWARP_CACHE_DIR", cache.path());
    assert_eq!(finish(&mut exec).succeeded(), format!("{}\n\n", library.canonicalize().unwrap().display()));
    finish(exec.env("ANYWARP_OPENCL_LIBRARY", "absent.so")).failed(1, "ANYWARP_OPENCL_LIBRARY");
}
