//! `anywarp diff`.

use crate::case::Case;
use crate::{Outcome, command, finish};
use anywarp_testing::{bytes, devices, words};
use serde_json::json;

fn diff(case: &Case, flags: &str) -> Outcome {
    finish(
        command(&[&"diff", &"shader.json", &"main", &"."]).args(flags.split(' ')).current_dir(case.path("")),
    )
}

/// A case whose allocation 0, which the kernel only reads, starts with `ours`, and is saved with `theirs`.
fn saved(ours: &[u32], theirs: &[u32]) -> Case {
    let case = Case::new("saxpy");
    let rest = words(&case.read("alloc-0.bin")).split_off(ours.len());
    std::fs::create_dir(case.path("saved")).unwrap();
    for (name, start) in [("alloc-0.bin", ours), ("saved/alloc-0.bin", theirs)] {
        case.write(name, bytes(&[start, &rest].concat()));
    }
    case
}

fn report(case: &Case, flags: &str) -> serde_json::Value {
    serde_json::from_str::<serde_json::Value>(&diff(case, &format!("--saved saved --json {flags}")).out)
        .unwrap()["allocations"][0]
        .take()
}

#[test]
fn devices_agree_even_on_memory_that_holds_an_address() {
    let case = Case::new("scan");
    case.write("alloc-9.bin", [0; 16]);
    case.edit("manifest.txt", "kernel main", "anywarp 1\nalloc 9 0 16\naddress alloc:9 8 0 0");
    for device in devices() {
        let text = diff(&case, &format!("--device {} --type u32", device.info().name)).succeeded();
        assert!(text.lines().count() == 4 && text.ends_with("alloc 9: all 4 u32 elements agree\n"), "{text}");
    }
}

#[test]
fn errors_are_counted_in_units_of_the_last_place() {
    let one = 1f32.to_bits();
    // Both zeros, neighbours, and the least numbers of either sign, with zero between them.
    let case = saved(&[one, 0, one, 1], &[one, 0x8000_0000, one + 1, 0x8000_0001]);
    let floats = report(&case, "--type f32");
    assert_eq!((&floats["elements"], &floats["differing"]), (&json!(2048), &json!(3)));
    assert_eq!(floats["first"], json!({"index": 1, "ulps": 0, "values": ["0.0", "-0.0"]}));
    assert_eq!(floats["largest"], json!({"index": 3, "ulps": 2, "values": ["1e-45", "-1e-45"]}));
    assert_eq!(report(&case, "--type f32 --type 0=i32")["largest"]["values"], json!(["0", "-2147483648"]));
    assert_eq!(report(&case, "--type f16")["first"]["index"], 3);

    let outcome = diff(&case, "--saved saved --type f32 --tolerance 1");
    assert_eq!(outcome.status, Some(4));
    assert!(
        outcome.out.contains("3 of 2048 f32 elements differ") && outcome.out.contains("alloc 2: not saved")
    );
    diff(&case, "--saved saved --type f32 --tolerance 2").succeeded();
}

#[test]
fn no_tolerance_covers_a_nan_and_a_heat_map_shows_it() {
    let case = saved(&[0, 0, 0, 0, 0x7f80_0000], &[0, 1, 100, 0, 0x7f80_0001]);
    let outcome = diff(&case, "--saved saved --type f32 --tolerance 1000 --heat-map maps --width 3");
    assert!(
        outcome.status == Some(4) && outcome.out.contains("element 4, NaN for a number"),
        "{}",
        outcome.out
    );
    let map = image::open(case.path("maps/alloc-0.png")).unwrap().into_rgb8();
    assert_eq!(map.dimensions(), (3, 683));
    assert_eq!(map.as_raw()[..15], [0, 0, 0, 128, 0, 0, 255, 255, 0, 0, 0, 0, 255, 255, 255]);
}

#[test]
fn what_cannot_be_compared_is_an_error() {
    let case = saved(&[0], &[0, 0]);
    diff(&case, "--saved saved").failed(1, "it holds 8196 bytes, and allocation 0 has 8192");
    diff(&case, "--saved absent").failed(1, "cannot read absent");
    std::fs::remove_file(case.path("saved/alloc-0.bin")).unwrap();
    diff(&case, "--saved saved").failed(1, "no file alloc-ID.bin");
    diff(&case, "--type 7=f32").failed(1, "allocation 7");
    diff(&case, "--type float").failed(2, "bf16");
}
