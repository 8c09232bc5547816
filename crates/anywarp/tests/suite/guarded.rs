//! Addresses on Vulkan. Guarded launches are set beside what the CPU engine says of the same kernels.

use crate::faults::assert_says;
use crate::records::{module, record_bytes, results, run_module, run_with};
use anywarp::{Capture, Device, ErrorKind, FindingKind, Launch, Module, SassOptions};
use anywarp_testing::asm::compare::*;
use anywarp_testing::asm::width::*;
use anywarp_testing::asm::*;
use anywarp_testing::{adapter, all_devices, cpu, fixture, guarded_vulkan, vulkan, words};

/// Without the addresses of global memory and the numbers of buffers, which differ between devices.
fn failure(device: &Device, body: &[Word], threads: usize) -> String {
    let error = run_with(device, body, &vec![Vec::new(); threads], |launch, _| launch).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Fault, "{error}");
    let text = error.to_string();
    let words: Vec<&str> = text.split(' ').collect();
    let is_shared = |pair: &&[&str]| pair[0] != "buffer" && !(pair[1].starts_with("0x") && pair[1].len() > 8);
    words.windows(2).filter(is_shared).map(|pair| pair[1]).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_bad_access_is_reported_as_on_the_cpu() {
    let Some(guarded) = guarded_vulkan() else { return };
    // One thread of each is at fault.
    let cases: [(&[Word], usize); 8] = [
        (&[stg(B32, RECORD, 0).offset(72)], 40),
        (&[stg(U8, RECORD, 0).offset(64)], 40),
        (&[ldg(B32, 12, RECORD).offset(-4)], 40),
        (&[ldg(B64, 12, RECORD).offset(4)], 1),
        (&[mad(0, THREAD, 1024, RZ), sts(B32, 0, 0)], 5),
        (&[ldl(B32, 12, RZ).offset(128)], 1),
        (&[ldc(B32, 12, THREAD)], 2),
        (&[isetp(0, EQ, THREAD, 70), ldg(B128, 12, RECORD).offset(4096).when(0)], 96),
    ];
    for (body, threads) in cases {
        assert_eq!(failure(&guarded, body, threads), failure(&cpu(), body, threads));
    }
    // The next launch starts afresh.
    let sound = run_with(&guarded, &[copy(12, 0)], &[vec![7]], |launch, _| launch);
    assert_eq!(sound.unwrap()[0][0], 7);
}

#[test]
fn an_address_far_from_any_allocation_is_caught() {
    let Some(guarded) = guarded_vulkan() else { return };
    let high_bit = |bit: u32| vec![copy(0, RECORD), xor(1, RECORD + 1, 1 << bit), stg(B32, 0, 0)];
    let all_ones = vec![mov(0, !3), mov(1, !0), ldg(B32, 12, 0)];
    for body in [vec![ldg(B32, 12, RZ)], all_ones, high_bit(8), high_bit(16), high_bit(31)] {
        assert!(failure(&guarded, &body, 1).contains("out-of-bounds"));
    }
}

#[test]
fn a_bad_access_is_dropped_and_the_others_are_made() {
    let Some(guarded) = guarded_vulkan() else { return };
    // Each thread takes the first word of the next record.
    let records = guarded.upload(&record_bytes(&[vec![5], vec![6], vec![7]])).unwrap();
    let launch = Launch::new([1; 3], [3, 1, 1]).args(records.address().to_le_bytes());
    let kernel = module(&[ldg(B32, 12, RECORD).offset(64)]).kernel(&guarded, "main").unwrap();
    assert_says(kernel.launch(&launch).unwrap_err(), ErrorKind::Fault, &["thread (2, 0, 0)"]);
    let found: Vec<u32> =
        results(&words(&records.to_vec().unwrap())).iter().map(|result| result[0]).collect();
    assert_eq!(found, [6, 7, 0]);
}

#[test]
fn a_search_that_runs_off_the_end_stops() {
    let Some(guarded) = guarded_vulkan() else { return };
    let search = [
        copy(0, RECORD),
        copy(1, RECORD + 1),
        ldg(B32, 12, 0),
        add_immediate(0, 0, 4),
        isetp(0, NE, 12, 99),
        bra(-3).when(0),
    ];
    assert_eq!(failure(&guarded, &search, 1), failure(&cpu(), &search, 1));
}

#[test]
fn a_freed_buffer_is_named() {
    let Some(guarded) = guarded_vulkan() else { return };
    let (sender, findings) = std::sync::mpsc::channel();
    guarded.on_finding(move |finding| sender.send(finding.kind).unwrap());
    let freed = guarded.alloc(64).unwrap().address();
    let _next = guarded.alloc(64).unwrap();
    let launch = Launch::new([1; 3], [1; 3]).args(freed.to_le_bytes());
    let error = module::<Word>(&[]).kernel(&guarded, "main").unwrap().launch(&launch).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Fault);
    assert_eq!(findings.try_recv(), Ok(FindingKind::UseAfterFree));
}

/// Replays a case of the corpus whose result is exact.
fn assert_replays(device: &Device, name: &str) {
    let case = fixture(&format!("corpus/sm86/{name}"));
    let module = Module::load(case.join("shader.json")).unwrap();
    let replay = module.replay(device, "main", &Capture::open(&case).unwrap(), 0).unwrap();
    assert!(replay.allocations[&2] == std::fs::read(case.join("expected.bin")).unwrap(), "{name}");
}

#[test]
fn sound_kernels_give_their_results() {
    let Some(guarded) = guarded_vulkan() else { return };
    for name in
        ["scan", "byte_memory", "global_atomics", "local_array", "loops", "warp_divergent", "histogram"]
    {
        assert_replays(&guarded, name);
    }
}

/// RADV's addresses are moved like this.
#[test]
fn addresses_can_differ_from_the_drivers_own() {
    let Some(mut adapter) = vulkan().and_then(|_| adapter().ok()) else { return };
    adapter.address_bias = (1u64 << 44).wrapping_neg();
    let device = anywarp_runtime::open_adapter(adapter, true).unwrap();
    for name in ["saxpy", "byte_memory", "global_atomics", "local_array"] {
        assert_replays(&device, name);
    }
}

#[test]
fn no_device_overruns_an_assumed_size_in_silence() {
    let inputs = vec![Vec::new(); 5];
    let in_shared = [mad(0, THREAD, 1024, RZ), sts(B32, 0, THREAD), lds(B32, 12, 0)];
    let in_local = [mad(0, THREAD, 32, RZ), stl(B32, 0, THREAD), ldl(B32, 12, 0)];
    for (name, device) in all_devices() {
        for (body, assumed) in [(in_shared, "4096 bytes"), (in_local, "128 bytes")] {
            let error = run_with(&device, &body, &inputs, |launch, _| launch).unwrap_err();
            assert_says(error, ErrorKind::Fault, &[assumed]);
            let options = SassOptions::new("sm86", "cs").shared_bytes(8192).local_bytes(256);
            let given = Module::from_sass(&with_records(&body), options).unwrap();
            assert_eq!(run_module(&device, &given, &inputs, |launch, _| launch).unwrap()[4][0], 4, "{name}");
        }
    }
}
