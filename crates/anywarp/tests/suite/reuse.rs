//! What a launch need not do again.

use anywarp::{Device, Launch};
use anywarp_ir::text;
use anywarp_runtime::{Program, load_kernel};
use anywarp_testing::{bytes, cpu, fixture, vulkan, words};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

/// Launches `swap.ir` as a new program from the same source, and says how often that was lifted.
fn lifts_of_a_launch(device: &Device, source: [u8; 32]) -> u32 {
    let lifts = Arc::new(AtomicU32::new(0));
    let counter = lifts.clone();
    let lift = move || {
        counter.fetch_add(1, Ordering::Relaxed);
        text::parse(&std::fs::read_to_string(fixture("ir/swap.ir")).unwrap())
    };
    let program = Program::lazy("swap", Some(source), Box::new(lift), Box::new(|_| None)).unwrap();
    let buffer = device.upload(&bytes(&[0, 1, 2, 5])).unwrap();
    let launch = Launch::new([1; 3], [4, 1, 1]).args(buffer.address().to_le_bytes());
    load_kernel(device, program.into()).launch(&launch).unwrap();
    assert_eq!(words(&buffer.to_vec().unwrap()), [12, 21, 12, 21]);
    lifts.load(Ordering::Relaxed)
}

#[test]
fn a_cache_hit_lifts_nothing() {
    let Some(device) = vulkan() else { return };
    let source = std::array::from_fn(|_| fastrand::u8(..));
    assert_eq!(lifts_of_a_launch(&device, source), 1);
    assert_eq!(lifts_of_a_launch(&device, source), 0);
}

#[test]
fn a_launch_with_less_shared_memory_still_has_its_own_bound() {
    const STORES_AT_100: &str =
        "kernel k warp 32 shared 4\nentry:\n store.shared.b32 100:i32, 1:i32 @0x10\n exit";
    let program = Program::new(text::parse(STORES_AT_100).unwrap(), Box::new(|_| None)).unwrap();
    let kernel = load_kernel(&cpu(), program.into());
    let runs = |shared_bytes| kernel.launch(&Launch::new([1; 3], [1; 3]).shared_bytes(shared_bytes)).is_ok();
    assert_eq!([1000, 100, 96, 104].map(runs), [true, true, false, true]);
}
