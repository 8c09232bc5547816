//! `anywarp exec`, on the program of `tests/hip`.
#![cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]

use crate::{anywarp, command, finish};
use anywarp_testing::{devices, fixture};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Cargo builds it beside this test.
pub(crate) fn library() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("libamdhip64.so")
}

pub(crate) fn exec(flags: &[&dyn AsRef<OsStr>], program: &str) -> Command {
    let mut command = command(&[&"exec"]);
    command.args(flags).arg("--").arg(fixture(program).canonicalize().unwrap());
    // Lavapipe would optimise `printf` for a minute.
    command.env("GALLIVM_PERF", "nopt").env("ANYWARP_HIP_LIBRARY", library());
    command.env("ANYWARP_CUDA_LIBRARY", library().with_file_name("libanywarp_cuda.so"));
    command.env("ANYWARP_OPENCL_LIBRARY", library().with_file_name("libanywarp_opencl.so"));
    command
}

fn program(flags: &[&dyn AsRef<OsStr>], part: &str) -> Command {
    let mut command = exec(flags, "hip/program");
    command.arg(part).arg(fixture("hip/program.bundle"));
    command
}

fn on_each_device(part: &str) -> Vec<crate::Outcome> {
    devices().iter().map(|device| finish(&mut program(&[&"--device", &device.info().name], part))).collect()
}

fn passes_quietly(part: &str) {
    for outcome in on_each_device(part) {
        assert!(outcome.err.lines().all(|line| line.starts_with("anywarp: note:")), "{}", outcome.err);
        assert_eq!(outcome.succeeded(), "");
    }
}

#[test]
fn memory_of_every_kind_reaches_kernels() {
    passes_quietly("memory");
}

#[test]
fn streams_wait_for_what_they_must_and_no_more() {
    passes_quietly("streams");
}

#[test]
fn threads_share_the_library() {
    passes_quietly("threads");
}

#[test]
fn surfaces_fill_a_mipmap_that_a_texture_reads() {
    passes_quietly("textures");
}

#[test]
fn a_module_loads_from_a_file() {
    passes_quietly("module");
}

#[test]
fn a_kernel_prints_between_the_lines_of_the_host() {
    for outcome in on_each_device("print") {
        let out = outcome.succeeded();
        let mut lines: Vec<_> = out.lines().collect();
        assert_eq!((lines.remove(0), lines.pop()), ("before", Some("after")));
        lines.sort_unstable();
        assert_eq!(lines, ["05", "101", "37", "69"].map(|id| format!("thread {id}: 2.500 0x10000000000%")));
    }
}

#[test]
fn bad_calls_get_their_codes_and_a_missing_function_is_named_once() {
    for outcome in on_each_device("errors") {
        assert_eq!(
            outcome.err.matches("hipIpcGetEventHandle: this function is not supported").count(),
            1,
            "{}",
            outcome.err
        );
        outcome.succeeded();
    }
}

#[test]
fn a_fault_fails_the_launch_with_a_report() {
    let outcome = finish(&mut program(&[], "fault"));
    for part in ["kernel `scale_and_add`", "global_load_b32", "out-of-bounds", "of workgroup (4, 0, 0)"] {
        assert!(outcome.err.contains(part), "`{part}` is not in: {}", outcome.err);
    }
    outcome.succeeded();
}

#[test]
fn the_status_is_the_programs_own() {
    assert_eq!(finish(&mut program(&[], "no such part")).status, Some(77));
    finish(&mut program(&[&"--device", &"abacus"], "memory")).failed(1, "abacus");
    finish(command(&[&"exec", &"/no/program"]).env("ANYWARP_HIP_LIBRARY", library()))
        .failed(1, "/no/program");
}

#[test]
fn an_installed_command_finds_its_library() {
    let root = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let install = |from: &Path, folder: &str| {
        let to = root.path().join(folder).join(from.file_name().unwrap());
        fs::create_dir_all(to.parent().unwrap()).and_then(|()| fs::hard_link(from, &to)).unwrap();
        to
    };
    let mut installed = Command::new(install(Path::new(env!("CARGO_BIN_EXE_anywarp")), "bin"));
    installed.args(["exec", "--device", "cpu"]).arg(fixture("hip/program")).arg("memory");
    installed.env_remove("ANYWARP_HIP_LIBRARY").env("ANYWARP_CACHE_DIR", root.path());
    finish(&mut installed).failed(1, "cargo build --release --workspace");
    install(&library(), "lib/anywarp");
    finish(&mut installed).succeeded();
}

fn sorted_entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    entries
}

/// Those of a capture's allocations that hold no address, and so are the same in every run.
fn plain_allocations(capture: &Path) -> Vec<String> {
    let manifest = fs::read_to_string(capture.join("manifest.txt")).unwrap();
    let ids = manifest.lines().filter_map(|line| line.strip_prefix("alloc ")?.split(' ').next());
    ids.filter(|id| !manifest.contains(&format!(" alloc:{id} ")))
        .map(|id| format!("alloc-{id}.bin"))
        .collect()
}

#[test]
fn captures_replay_on_every_device() {
    let names: Vec<_> = devices().iter().map(|device| device.info().name.clone()).collect();
    let parts = [("textures", ["halve", "halve", "between_levels"]), ("memory", ["scale_and_add"; 3])];
    for (recorder, (part, kernels)) in names.iter().flat_map(|name| parts.map(|part| (name, part))) {
        let folder = tempfile::tempdir().unwrap();
        let mut recording = program(&[&"--device", recorder, &"--capture", &folder.path()], part);
        finish(&mut recording).succeeded();
        finish(&mut recording).failed(1, "is not empty");
        let captures = sorted_entries(folder.path());
        assert_eq!(captures.len(), kernels.len());
        for ((capture, kernel), device) in
            captures.iter().zip(kernels).flat_map(|one| names.iter().map(move |name| (one, name)))
        {
            let out = tempfile::tempdir().unwrap();
            anywarp(&[
                &"replay",
                &capture.join("module.hsaco"),
                &kernel,
                capture,
                &out.path(),
                &"0",
                &"--device",
                device,
            ])
            .succeeded();
            let mut has_changed = false;
            for file in plain_allocations(capture) {
                let [before, after, replayed] = [capture, &capture.join("after"), out.path()]
                    .map(|folder| fs::read(folder.join(&file)).unwrap());
                assert!(replayed == after, "{file} of {}, from {recorder} on {device}", capture.display());
                has_changed |= before != after;
            }
            assert!(has_changed);
        }
    }
}

#[test]
fn a_check_passes_sound_programs_and_finds_unwritten_and_freed_memory() {
    // Waves only meet in the printf buffer in about every second run.
    for part in ["memory", "textures", "module"].into_iter().chain(["print"; 16]) {
        let outcome = finish(&mut program(&[&"--check"], part));
        assert!(
            outcome.status == Some(0) && outcome.err.contains("check: no findings"),
            "{part}: {}",
            outcome.err
        );
    }
    let outcome = finish(&mut program(&[&"--check"], "careless"));
    assert!(outcome.err.contains("read of uninitialised global memory at offset 1020 of"), "{}", outcome.err);
    outcome.failed(4, "use after free of global memory");
    assert_eq!(finish(&mut program(&[&"--check"], "no such part")).status, Some(77));
}
