//! Running a few hand-assembled instructions in each thread; see `asm::with_records`.

use anywarp::{Device, Launch, Module, Result, SassOptions};
use anywarp_testing::asm::{RECORD_WORDS, RESULT, Word, with_records};
use anywarp_testing::{all_devices, bytes, words};
use std::time::Duration;

pub fn module(body: &[Word]) -> Module {
    Module::from_sass(&with_records(body), SassOptions::new("sm86", "cs")).unwrap()
}

/// Gives each thread's four results. `adjust` gets the launch and the arguments so far.
pub fn run_with(
    device: &Device,
    body: &[Word],
    inputs: &[Vec<u32>],
    adjust: impl FnOnce(Launch, Vec<u8>) -> Launch,
) -> Result<Vec<[u32; 4]>> {
    let padded =
        inputs.iter().flat_map(|record| record.iter().copied().chain([0; RECORD_WORDS]).take(RECORD_WORDS));
    let buffer = device.upload(&bytes(&padded.collect::<Vec<_>>()))?;
    let args = buffer.address().to_le_bytes().to_vec();
    let launch =
        Launch::new([1; 3], [inputs.len() as u32, 1, 1]).args(args.clone()).timeout(Duration::from_secs(60));
    module(body).kernel(device, "main")?.launch(&adjust(launch, args))?;
    Ok(words(&buffer.to_vec()?)
        .chunks(RECORD_WORDS)
        .map(|record| record[RESULT as usize..].try_into().unwrap())
        .collect())
}

/// Checks the leading results of `threads` threads, which have no inputs, on every device.
pub fn check<const N: usize>(body: &[Word], threads: u32, expected: impl Fn(u32) -> [u32; N]) {
    check_with(body, threads, |_, launch, _| launch, expected);
}

pub fn check_with<const N: usize>(
    body: &[Word],
    threads: u32,
    adjust: impl Fn(&Device, Launch, Vec<u8>) -> Launch,
    expected: impl Fn(u32) -> [u32; N],
) {
    for (name, device) in all_devices() {
        let results = run_with(&device, body, &vec![Vec::new(); threads as usize], |launch, args| {
            adjust(&device, launch, args)
        })
        .unwrap();
        for (thread, found) in (0..).zip(results) {
            assert_eq!(found[..N], expected(thread), "thread {thread} on {name}");
        }
    }
}
