//! `anywarp replay --check`.

use crate::case::Case;
use anywarp_testing::devices;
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
    // Each thread then reads what the next one writes.
    let case = Case::new("saxpy");
    case.edit("manifest.txt", "pointer 1792 0 0", "pointer 1792 2 16");
    case.replay(&[&"--check"]).failed(4, "kernel `main`: race in global memory");
    assert_eq!(case.read("out/deep/alloc-0.bin"), case.read("alloc-0.bin"));
    let report: serde_json::Value = serde_json::from_str(&case.replay(&[&"--check", &"--json"]).out).unwrap();
    assert_eq!((&report["findings"][0]["kind"], &report["findings"][1]), (&json!("race"), &json!(null)));
    assert!(["LDG", "STG"].iter().all(|name| report["findings"][0]["witnesses"].to_string().contains(name)));
}

#[test]
fn a_stray_access_is_a_finding_on_every_device() {
    for device in devices() {
        let (case, name) = (Case::new("saxpy"), &device.info().name);
        let sound = case.replay(&[&"--check", &"--device", name]);
        assert_eq!(sound.err, "anywarp: check: no findings\n");
        case.assert_replayed();

        case.edit("manifest.txt", "pointer 1808 2 0", "pointer 1808 2 8000");
        let stray = case.replay(&[&"--check", &"--device", name]);
        assert!(stray.err.ends_with("check: 1 finding\n"), "{}", stray.err);
        stray.failed(4, "out-of-bounds");
    }
}
