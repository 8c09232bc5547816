//! `anywarp replay --check`.

use crate::case::Case;
use serde_json::json;

#[test]
fn a_sound_kernel_gives_its_results_and_no_finding() {
    let case = Case::new("scan");
    let outcome = case.replay(&[&"--check"]);
    assert_eq!(outcome.err, "anywarp: check: no findings\n");
    assert_eq!(outcome.succeeded(), "");
    assert_eq!(case.read("out/deep/alloc-2.bin"), case.read("expected.bin"));
}

#[test]
fn a_finding_has_its_own_status_and_leaves_the_results() {
    let case = Case::new("shared_atomics");
    case.replay(&[&"--check"]).failed(4, "kernel `main`: race in shared memory");
    assert_eq!(case.read("out/deep/alloc-2.bin"), case.read("expected.bin"));
    let report: serde_json::Value = serde_json::from_str(&case.replay(&[&"--check", &"--json"]).out).unwrap();
    assert_eq!((&report["findings"][0]["kind"], &report["findings"][1]), (&json!("race"), &json!(null)));
    assert!(
        ["LDS", "ATOMS"].iter().all(|name| report["findings"][0]["witnesses"].to_string().contains(name))
    );
}

#[test]
fn a_check_is_not_moved_to_a_gpu() {
    Case::new("scan").replay(&[&"--check", &"--device", &"vulkan"]).failed(1, "--check runs on the CPU");
}
