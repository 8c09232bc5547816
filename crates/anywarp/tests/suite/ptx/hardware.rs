//! Each form of each instruction, against what `tools/fixtures/record-ptx` recorded under NVIDIA's driver.

use crate::records::run_module;
use anywarp::{Device, Module};
use anywarp_ir::Type;
use anywarp_testing::{cpu, fixture, vulkan};
use serde::Deserialize;
use std::collections::HashMap;

#[derive(Deserialize)]
struct Recording {
    kernel: String,
    inputs: HashMap<String, Vec<String>>,
    forms: Vec<Form>,
}

#[derive(Deserialize)]
struct Form {
    body: String,
    inputs: String,
    /// The type of a result whose NaNs have open bits, or that is an approximation.
    result: String,
    /// The manual's bounds on the relative error and the absolute one.
    error: [f64; 2],
    results: String,
}

fn words(text: &str) -> Vec<u32> {
    text.split(' ').map(|digits| u32::from_str_radix(digits, 16).unwrap()).collect()
}

impl Form {
    fn numbers(&self, words: &[u32]) -> Vec<f64> {
        let halves = || words.iter().flat_map(|word| [word & 0xffff, word >> 16]).map(u64::from);
        match self.result.trim_end_matches("x2") {
            "f16" => halves().map(|bits| Type::F16.float_value(bits)).collect(),
            "bf16" => halves().map(|bits| Type::F32.float_value(bits << 16)).collect(),
            "f32" => words.iter().map(|&bits| f32::from_bits(bits).into()).collect(),
            _ => words
                .chunks(2)
                .map(|pair| f64::from_bits(u64::from(pair[1]) << 32 | u64::from(pair[0])))
                .collect(),
        }
    }

    /// Each of two approximations may miss the true value by the bound.
    fn agrees(&self, found: &[u32], expected: &[u32]) -> bool {
        let [relative, absolute] = self.error;
        let is_near = |(x, y): (f64, f64)| {
            let is_within = y.is_finite() && (x - y).abs() < 2.0 * (relative * y.abs() + absolute);
            x.to_bits() == y.to_bits() || x.is_nan() && y.is_nan() || is_within
        };
        found == expected
            || !self.result.is_empty()
                && self.numbers(found).into_iter().zip(self.numbers(expected)).all(is_near)
    }

    fn problem(&self, recording: &Recording, device: &Device) -> Option<String> {
        let inputs: Vec<Vec<u32>> =
            recording.inputs[&self.inputs].iter().map(|record| words(record)).collect();
        let module = Module::from_ptx(recording.kernel.replace("BODY", &self.body).as_bytes());
        // A device's own atomic sum chooses the bits of its NaNs, and what becomes of denormals.
        let is_exact = ["atom", "red."].iter().any(|start| self.body.starts_with(start));
        let found = match module
            .and_then(|module| run_module(device, &module, &inputs, |launch, _| launch.exact(is_exact)))
        {
            Ok(found) => found,
            Err(error) => return Some(error.to_string()),
        };
        let expected = words(&self.results);
        let rows = inputs.iter().zip(&found).zip(expected.chunks(4));
        let mut wrong = rows.filter(|((_, found), expected)| !self.agrees(&found[..], expected));
        let ((input, found), expected) = wrong.next()?;
        Some(format!("{input:x?} gave {found:x?}, not {expected:x?}, and {} more are wrong", wrong.count()))
    }
}

fn check(device: &Device) {
    let file = std::fs::File::open(fixture("hardware/ptx.json.gz")).unwrap();
    let recording: Recording =
        serde_json::from_str(&std::io::read_to_string(flate2::read::GzDecoder::new(file)).unwrap()).unwrap();
    assert!(recording.forms.len() > 1800);
    let failure = |form: &Form| Some(format!("{}\n    {}", form.body, form.problem(&recording, device)?));
    let failures: Vec<String> = recording.forms.iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn on_the_cpu() {
    check(&cpu());
}

#[test]
fn on_vulkan() {
    vulkan().iter().for_each(check);
}
