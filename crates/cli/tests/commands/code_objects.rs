//! The commands on a module with several kernels.

use crate::{anywarp, finish};
use anywarp_testing::{Validator, fixture, words};
use std::process::Command;

#[test]
fn the_replay_executable_runs_a_code_object() {
    let (case, out) = (fixture("random/rdna3/seed-0000"), tempfile::tempdir().unwrap());
    let mut replay = Command::new(env!("CARGO_BIN_EXE_anywarp-replay"));
    replay.arg(case.join("O3-wave32.hsaco")).arg("program").args([&case, out.path()]).arg("1");
    assert!(finish(replay.env("ANYWARP_DEVICE", "cpu")).succeeded().starts_with("program: median "));
    assert_eq!(
        std::fs::read(out.path().join("alloc-2.bin")).unwrap(),
        std::fs::read(case.join("expected.bin")).unwrap()
    );
}

#[test]
fn one_bad_kernel_fails_a_report_and_hides_no_other() {
    let module = fixture("rdna/module.hsaco");
    let outcome = anywarp(&[&"inspect", &module]);
    assert!(outcome.status == Some(1) && outcome.err.contains("kernel `untranslatable`"), "{}", outcome.err);
    assert!(outcome.out.contains("kernel count\n") && outcome.out.contains("kernel phased_post4\n"));
    let listing = anywarp(&[&"disasm", &module, &"--kernel", &"narrow"]).succeeded();
    assert!(listing.starts_with("narrow:\n") && listing.ends_with("s_endpgm\n"), "{listing}");
}

#[test]
fn translate_needs_a_kernels_name_and_takes_a_workgroup() {
    let (module, folder) = (fixture("rdna/module.hsaco"), tempfile::tempdir().unwrap());
    let output = folder.path().join("out");
    let translate =
        |more: &str| finish(crate::command(&[&"translate", &module, &"-o", &output]).args(more.split(' ')));
    translate("--to spirv").failed(1, "`--kernel` must choose one of `count`, `peek`");
    translate("--to spirv --kernel narrow --bindings").failed(1, "device addresses");
    assert_eq!(
        translate("--to spirv --kernel narrow --workgroup 8,4 --json").json()["workgroup"],
        serde_json::json!([8, 4, 1])
    );
    Validator::find().check(&words(&std::fs::read(&output).unwrap()), "narrow");
    translate("--to ir --kernel shape").succeeded();
    anywarp(&[&"inspect", &output]).succeeded();
}
