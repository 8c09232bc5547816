#![no_main]

use anywarp_testing::engine::{engines, programs};

const MAX_STATEMENTS: usize = 16;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let seeds = bytes.as_chunks().0.iter().map(|&seed| u64::from_le_bytes(seed));
    let case = programs::from_seeds(&seeds.take(MAX_STATEMENTS).collect::<Vec<_>>());
    case.compare(&engines()).unwrap();
});
