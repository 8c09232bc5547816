//! Random kernels in each tier and on each instruction set at hand, against the evaluator.
//!
//! `ANYWARP_TEST_SEEDS` sets the number of kernels, and `ANYWARP_TEST_FIRST_SEED` the first.

use anywarp_testing::engine::{Case, accesses, chains, clusters, engines, programs};
use anywarp_testing::seeds;
use fastrand::Rng;

/// Gives the share of the kernels that fault.
fn compare(count: u64, generate: fn(Rng) -> Case) -> f64 {
    let (engines, mut faults, mut failures) = (engines(), 0.0, Vec::new());
    for seed in seeds(count) {
        match generate(Rng::with_seed(seed)).compare(&engines) {
            Ok(is_fault) => faults += f64::from(is_fault),
            Err(difference) => failures.push(format!("seed {seed}: {difference}")),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    faults / seeds(count).count() as f64
}

#[test]
fn accesses_give_the_evaluators_values_and_faults() {
    let faults = compare(2000, accesses::generate);
    assert!((0.1..0.5).contains(&faults), "{faults} of the kernels fault");
}

#[test]
fn loads_that_share_a_check_give_the_evaluators_values_and_faults() {
    let faults = compare(400, clusters::generate);
    assert!((0.1..0.5).contains(&faults), "{faults} of the kernels fault");
}

#[test]
fn fused_chains_give_the_evaluators_bits() {
    assert_eq!(compare(200, chains::generate), 0.0);
}

#[test]
fn programs_give_the_evaluators_values_and_faults() {
    let faults = compare(1000, programs::generate);
    assert!((0.02..0.3).contains(&faults), "{faults} of the kernels fault");
}
