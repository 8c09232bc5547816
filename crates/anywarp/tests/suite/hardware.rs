//! Single instructions against results recorded on an NVIDIA GPU by `tools/fixtures/record-instructions`.

use crate::records::run_with;
use anywarp::Device;
use anywarp_testing::asm::Word;
use anywarp_testing::{cpu, fixture, plain_vulkan, vulkan};
use serde::Deserialize;
use std::collections::HashMap;

#[derive(Deserialize)]
struct Recording {
    inputs: HashMap<String, Vec<String>>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    ptx: String,
    sass: String,
    inputs: String,
    is_double: bool,
    results: String,
}

fn numbers(text: &str) -> impl Iterator<Item = u128> {
    text.split(' ').map(|digits| u128::from_str_radix(digits, 16).unwrap())
}

fn check(device: &Device) {
    let recording: Recording =
        serde_json::from_slice(&std::fs::read(fixture("hardware/instructions.json")).unwrap()).unwrap();
    assert!(recording.cases.len() > 300);
    let mut failures = Vec::new();
    for case in &recording.cases {
        let inputs: Vec<Vec<u32>> = recording.inputs[&case.inputs]
            .iter()
            .map(|record| numbers(record).map(|word| word as u32).collect())
            .collect();
        let body: Vec<Word> = numbers(&case.sass).map(Word).collect();
        // A device's own atomic sum chooses the bits of its NaNs.
        let is_exact = case.ptx == "atom.add.f32";
        let found = run_with(device, &body, &inputs, |launch, _| launch.exact(is_exact))
            .unwrap_or_else(|error| panic!("{}: {error}", case.ptx));
        let expected: Vec<u32> = numbers(&case.results).map(|word| word as u32).collect();
        // anywarp leaves the bits of an `f64` NaN open.
        let is_nan = |words: &[u32]| {
            case.is_double && f64::from_bits(u64::from(words[1]) << 32 | u64::from(words[0])).is_nan()
        };
        let rows = inputs.iter().zip(&found).zip(expected.chunks(expected.len() / inputs.len()));
        let wrong: Vec<_> = rows
            .filter(|((_, found), expected)| {
                !(found.starts_with(expected) || is_nan(&found[..]) && is_nan(expected))
            })
            .collect();
        if let Some(((input, found), expected)) = wrong.first() {
            failures.push(format!(
                "{}: {} wrong; {input:x?} gave {:x?}, not {expected:x?}",
                case.ptx,
                wrong.len(),
                &found[..expected.len()]
            ));
        }
    }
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

#[test]
fn on_plain_vulkan() {
    plain_vulkan().iter().for_each(check);
}
