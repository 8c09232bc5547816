//! Running a few hand-assembled instructions in each thread; see `asm::with_records`.

use anywarp::{Device, Launch, Module, Result, SassOptions};
use anywarp_testing::asm::{Assembled, RECORD_WORDS, RESULT};
use anywarp_testing::coverage::note_run;
use anywarp_testing::{all_devices, bytes, words};
use std::time::Duration;

pub fn module<W: Assembled>(body: &[W]) -> Module {
    Module::from_sass(&W::with_records(body), SassOptions::new(W::ARCH, "cs")).unwrap()
}

/// Gives each thread's four results. `adjust` gets the launch and the arguments so far.
pub fn run_with(
    device: &Device,
    body: &[impl Assembled],
    inputs: &[Vec<u32>],
    adjust: impl FnOnce(Launch, Vec<u8>) -> Launch,
) -> Result<Vec<[u32; 4]>> {
    run_module(device, &module(body), inputs, adjust)
}

pub fn record_bytes(inputs: &[Vec<u32>]) -> Vec<u8> {
    let padded =
        inputs.iter().flat_map(|record| record.iter().copied().chain([0; RECORD_WORDS]).take(RECORD_WORDS));
    bytes(&padded.collect::<Vec<_>>())
}

pub fn results(records: &[u32]) -> Vec<[u32; 4]> {
    records.chunks(RECORD_WORDS).map(|record| record[RESULT as usize..].try_into().unwrap()).collect()
}

pub fn run_module(
    device: &Device,
    module: &Module,
    inputs: &[Vec<u32>],
    adjust: impl FnOnce(Launch, Vec<u8>) -> Launch,
) -> Result<Vec<[u32; 4]>> {
    let buffer = device.upload(&record_bytes(inputs))?;
    let args = buffer.address().to_le_bytes().to_vec();
    let launch =
        Launch::new([1; 3], [inputs.len() as u32, 1, 1]).args(args.clone()).timeout(Duration::from_secs(60));
    module.kernel(device, module.kernel_names()[0])?.launch(&adjust(launch, args))?;
    note_run(module.mnemonics());
    Ok(results(&words(&buffer.to_vec()?)))
}

/// Checks, on every device, the leading results of one thread for each row of inputs.
#[track_caller]
pub fn check_inputs<const I: usize, const N: usize>(body: &[impl Assembled], rows: &[([u32; I], [u32; N])]) {
    let inputs: Vec<Vec<u32>> = rows.iter().map(|(inputs, _)| inputs.to_vec()).collect();
    for (name, device) in all_devices() {
        for ((inputs, expected), found) in
            rows.iter().zip(run_with(&device, body, &inputs, |launch, _| launch).unwrap())
        {
            assert_eq!(found[..N], *expected, "{inputs:x?} on {name}");
        }
    }
}

/// Checks the leading results of `threads` threads, which have no inputs, on every device.
pub fn check<const N: usize>(body: &[impl Assembled], threads: u32, expected: impl Fn(u32) -> [u32; N]) {
    check_with(body, threads, |_, launch, _| launch, expected);
}

pub fn check_with<const N: usize>(
    body: &[impl Assembled],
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
