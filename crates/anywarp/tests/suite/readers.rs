//! Every reader on damaged samples, and on the inputs with which the fuzzer once broke it.

use anywarp_testing::readers::{READERS, Reader};
use anywarp_testing::{count_from, fixtures};

const NUMBERS: [&str; 8] =
    ["0", "1", "-1", "255", "65536", "4294967295", "4294967296", "18446744073709551615"];

fn mutate(rng: &mut fastrand::Rng, bytes: &mut Vec<u8>) {
    let [at, from] = [(); 2].map(|()| rng.usize(..bytes.len()));
    let piece = bytes[from..bytes.len().min(from + rng.usize(1..32))].to_vec();
    match rng.u8(..6) {
        0 => bytes.truncate(at + 1),
        1 => drop(bytes.splice(at..at, piece)),
        2 => bytes[at..].iter_mut().zip(piece).for_each(|(byte, other)| *byte = other),
        3 => {
            let start = bytes[at..].iter().position(u8::is_ascii_digit).map_or(at, |distance| at + distance);
            bytes.splice(start..=start, rng.choice(NUMBERS).unwrap().bytes());
        }
        _ => bytes[at] ^= 1 << rng.u8(..8),
    }
}

/// `ANYWARP_TEST_SEEDS` sets the number of mutants for each reader.
#[test]
fn mutated_samples_end_in_a_result_or_an_error_that_is_not_a_bug() {
    for reader in READERS {
        let (samples, mut accepted) = (reader.samples(), 0);
        for seed in 0..count_from("ANYWARP_TEST_SEEDS", 200) {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut bytes = rng.choice(&samples).unwrap().clone();
            (0..rng.u8(1..3)).for_each(|_| mutate(&mut rng, &mut bytes));
            let outcome = std::panic::catch_unwind(|| reader.survives(&bytes));
            accepted += u32::from(outcome.unwrap_or_else(|_| panic!("seed {seed} breaks `{}`", reader.name)));
        }
        assert!(accepted > 0, "no mutant gets through `{}`", reader.name);
    }
}

#[test]
fn the_fuzzers_findings_stay_fixed() {
    for folder in fixtures("fuzz") {
        let name = folder.file_name().unwrap().to_str().unwrap();
        for path in fixtures(&format!("fuzz/{name}")) {
            let bytes = std::fs::read(&path).unwrap();
            assert!(
                std::panic::catch_unwind(|| Reader::named(name).survives(&bytes)).is_ok(),
                "{}",
                path.display()
            );
        }
    }
}
