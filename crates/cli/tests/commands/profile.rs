//! `anywarp exec --profile` and `--trace`.
#![cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]

use crate::exec::exec;
use crate::finish;
use anywarp_testing::devices;
use serde_json::{Value, json};

#[test]
fn each_launch_and_copy_is_counted_and_timed() {
    for device in devices() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut command =
            exec(&[&"--device", &device.info().name, &"--profile", &"--trace", &file.path()], "hip/planted");
        let outcome = finish(command.arg("ok_null_stream"));
        let row = |name: &str| {
            let line = outcome.err.lines().find_map(|line| line.strip_suffix(&format!("  {name}")));
            line.unwrap_or_else(|| panic!("{}", outcome.err))
                .split_whitespace()
                .map(|cell| cell.parse().unwrap())
                .collect::<Vec<f64>>()
        };
        let [count, total, _, most, translation] = row("copy")[..] else { panic!("{}", outcome.err) };
        assert!(count == 3.0 && total >= most && translation > 0.0, "{}", outcome.err);
        for transfer in ["copy to the device", "copy to the host", "fill"].map(row) {
            assert_eq!((transfer[0], transfer[4]), (1.0, 512.0), "{}", outcome.err);
        }

        let trace: Value = serde_json::from_slice(&std::fs::read(file.path()).unwrap()).unwrap();
        let events = trace["traceEvents"].as_array().unwrap();
        let kernels: Vec<&Value> = events.iter().filter(|event| event["cat"] == "kernel").collect();
        let stream_of = |kernel: &&Value| {
            &events.iter().find(|event| event["tid"] == kernel["tid"]).unwrap()["args"]["name"]
        };
        assert_eq!(kernels.iter().map(stream_of).collect::<Vec<_>>(), ["stream 3", "stream 0", "stream 3"]);
        assert_eq!(kernels[0]["args"], json!({"grid": [2, 1, 1], "workgroup": [64, 1, 1]}));
    }
}
