//! Graphs, pools, virtual memory and the order between streams, on the program `streams` of `tests/hip`.
#![cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]

use crate::exec::{exec, library};
use crate::finish;
use anywarp::DeviceKind;
use anywarp_testing::{devices, fixture};
use std::fs;

/// Each part checks its own results.
macro_rules! parts {
    ($($part:ident),*) => {$(
        #[test]
        fn $part() {
            for device in devices() {
                finish(exec(&[&"--device", &device.info().name], "hip/streams").arg(stringify!($part))).succeeded();
            }
        }
    )*};
}

parts!(
    built_graph,
    captured_graph,
    any_nodes,
    pageable_graph,
    user_objects,
    spoiled_capture,
    pools,
    virtual_memory,
    registered,
    advice,
    attribute_widths,
    values,
    own_streams,
    cooperation,
    tall_grid,
    idle_loads,
    partial_blocks,
    whole_shared,
    by_name,
    after_fork
);

/// A software driver has one queue, so its copies wait for the kernel.
#[test]
fn copies_and_the_host_reach_a_kernel_that_polls() {
    for device in devices().iter().filter(|device| device.info().kind != DeviceKind::SoftwareVulkan) {
        finish(exec(&[&"--device", &device.info().name], "hip/streams").arg("beside_a_kernel")).succeeded();
    }
}

#[test]
fn a_check_reports_the_loads_that_a_radeon_forgives() {
    let outcome = finish(exec(&[&"--check", &"--device", &"cpu"], "hip/streams").arg("idle_loads"));
    assert!(outcome.err.contains("out-of-bounds 4-byte read at shared address 0xa0"), "{}", outcome.err);
}

#[test]
fn a_blocking_launch_has_ended_on_return() {
    let mut program = exec(&[&"--device", &"cpu"], "hip/streams");
    finish(program.arg("blocking_launch").env("HIP_LAUNCH_BLOCKING", "1")).succeeded();
}

#[test]
fn a_library_in_the_programs_own_search_path_is_passed_over() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("streams");
    // Not `fs::copy`: another test's child could inherit the file while it is open for writing, and then it cannot be run.
    assert!(
        std::process::Command::new("cp")
            .arg(fixture("hip/streams"))
            .arg(&program)
            .status()
            .unwrap()
            .success()
    );
    fs::create_dir(folder.path().join("rocm")).unwrap();
    fs::write(folder.path().join("rocm/libamdhip64.so.6"), "no library").unwrap();
    finish(exec(&[&"--device", &"cpu"], program.to_str().unwrap()).arg("built_graph")).succeeded();
}

#[test]
fn only_one_interface_is_offered_if_that_is_asked() {
    let variables = |interface: &str| {
        let mut shell = exec(&[&"--device", &"cpu", &"--only", &interface], "/bin/sh");
        shell.args(["-c", "echo ${LD_AUDIT:+hip} ${OCL_ICD_VENDORS:+opencl}"]).env_remove("OCL_ICD_VENDORS");
        finish(shell.env("ANYWARP_OPENCL_LIBRARY", library().with_file_name("libanywarp_opencl.so")))
            .succeeded()
    };
    assert_eq!([variables("hip"), variables("opencl")], ["hip\n", "opencl\n"]);
}
