//! Reconvergence, barriers and waiting, in hand-assembled code that NAK would not emit.

use crate::records::{check, module, run_with};
use anywarp::{ErrorKind, Launch, Module, SassOptions};
use anywarp_testing::asm::compare::*;
use anywarp_testing::asm::width::*;
use anywarp_testing::asm::*;
use anywarp_testing::{cpu, devices, words};
use std::time::Duration;

/// The lanes of a warp that are in the same class as `thread`.
fn alike(thread: u32, class: impl Fn(u32) -> u32) -> u32 {
    (0..32).filter(|&lane| class(thread & !31 | lane) == class(thread)).map(|lane| 1 << lane).sum()
}

#[test]
fn lanes_stay_apart_until_bsync_even_where_their_paths_meet() {
    let body = [
        and(0, THREAD, 3),
        isetp(0, EQ, 0, 0),
        bssy(0, 5),
        bra(2).when(0),
        mov(14, 9),
        ballot(12, PT),
        bsync(0),
        ballot(13, PT),
    ];
    check(&body, 64, |thread| {
        [alike(thread, |other| (other % 4 == 0).into()), u32::MAX, if thread % 4 == 0 { 0 } else { 9 }]
    });
}

#[test]
fn lanes_that_leave_a_loop_on_different_trips_do_not_vote_together() {
    let body = [
        and(0, THREAD, 3),
        bssy(0, 6),
        isetp(0, NE, 0, 0),
        add_immediate(0, 0, -1),
        bra(-2).when(0),
        ballot(12, PT),
        bsync(0),
        ballot(13, PT),
    ];
    check(&body, 32, |thread| [alike(thread, |other| other % 4), u32::MAX]);
}

#[test]
fn a_reduction_counts_only_the_lanes_on_its_path() {
    let (sum, from_uniform) = (op(0x3c4, 0, THREAD).with(78, 3), op(0xc02, 12, 0).with(72, 15).with(91, 1));
    check(&[isetp(0, LT, THREAD, 10), bra(2).when(0), mov(13, 1), sum, from_uniform], 32, |thread| {
        [if thread < 10 { (0..10).sum() } else { (10..32).sum() }]
    });
}

#[test]
fn a_vote_counts_neither_guarded_out_lanes_nor_exited_ones_nor_a_partial_warps_missing_ones() {
    let body = [
        isetp(0, EQ, THREAD, 33),
        exit().when(0),
        isetp(1, GE, THREAD, 4),
        mov(12, 5),
        ballot(12, PT).when(1),
    ];
    check(&body, 40, |thread| match thread {
        0..4 => [5],
        33 => [0],
        32.. => [0xfd],
        _ => [0xffff_fff0],
    });
}

#[test]
fn a_loop_with_two_entries() {
    // Odd threads enter in the middle, and so miss one addition.
    let body = [
        and(0, THREAD, 1),
        isetp(0, NE, 0, 0),
        and(1, THREAD, 6),
        bra(2).when(0),
        add_immediate(12, 12, 100),
        add_immediate(12, 12, 1),
        isetp(1, NE, 1, 0),
        add_immediate(1, 1, -2),
        bra(-4).when(1),
    ];
    check(&body, 32, |thread| [101 * ((thread & 6) / 2 + 1) - 100 * (thread & 1)]);
}

#[test]
fn a_barrier_after_some_threads_have_left() {
    let body = [
        isetp(0, GE, THREAD, 70),
        exit().when(0),
        mad(0, THREAD, 4, RZ),
        sts(B32, 0, THREAD),
        bar(),
        mad(0, THREAD, -4i32 as u32, RZ),
        lds(B32, 12, 0).offset(4 * 69),
    ];
    check(&body, 160, |thread| [69u32.saturating_sub(thread)]);
}

#[test]
fn warps_meet_at_different_barrier_instructions() {
    let body = [
        mad(0, THREAD, 4, RZ),
        isetp(0, GE, THREAD, 32),
        bra(4).when(0),
        bar(),
        lds(B32, 12, 0).offset(128),
        bra(3),
        sts(B32, 0, THREAD),
        bar(),
    ];
    check(&body, 64, |thread| [if thread < 32 { thread + 32 } else { 0 }]);
}

#[test]
fn a_warp_exchanges_through_shared_memory_with_no_barrier_or_fence() {
    let body = [
        mad(0, THREAD, 4, RZ),
        sts(B32, 0, THREAD),
        xor(1, 0, 4 * 31),
        lds(B32, 12, 1),
        sts(B32, 0, 12),
        xor(1, 0, 4 * 9),
        lds(B32, 13, 1),
    ];
    check(&body, 96, |thread| [thread ^ 31, thread ^ 31 ^ 9]);
}

#[test]
fn one_lane_broadcasts_through_shared_memory() {
    let body = [
        and(0, THREAD, !31),
        and(1, THREAD, 31),
        isetp(0, EQ, 1, 29),
        sts(B32, 0, THREAD).when(0),
        lds(B32, 12, 0),
    ];
    check(&body, 64, |thread| [thread & !31 | 29]);
}

#[test]
fn hundreds_of_early_exits_in_a_row() {
    let store = stg(B32, RECORD, 12).offset(4 * RESULT as i32);
    let body: Vec<Word> = (0..300)
        .flat_map(|step| {
            [isetp(0, EQ, THREAD, 299 - step), store.when(0), exit().when(0), add_immediate(12, 12, 1)]
        })
        .collect();
    check(&body, 320, |thread| [if thread < 300 { 299 - thread } else { 300 }]);
}

#[test]
fn words_after_the_last_instruction_are_never_decoded() {
    let code =
        [with_records(&[mov(12, 7)]), assemble(&[bra(0), Word(u128::MAX), Word(0)]), vec![1, 2, 3]].concat();
    let module = Module::from_sass(&code, SassOptions::new("sm86", "cs")).unwrap();
    assert!(module.disassemble().unwrap().contains(".unknown ffffffff"));
    for device in devices() {
        let buffer = device.alloc(64).unwrap();
        module
            .kernel(&device, "main")
            .unwrap()
            .launch(&Launch::new([1; 3], [1; 3]).args(buffer.address().to_le_bytes()))
            .unwrap();
        assert_eq!(words(&buffer.to_vec().unwrap())[12], 7);
    }
}

#[test]
fn a_bsync_that_lanes_reach_on_different_trips_is_refused() {
    let body = [
        bssy(0, 5),
        isetp(0, LT, THREAD, 5),
        add_immediate(THREAD, THREAD, 5),
        bra(-2).when(0),
        bsync(0),
        ballot(12, PT),
        isetp(1, EQ, 12, 0),
        bra(-6).when(1),
    ];
    let error = module(&body).inspect("main").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains("different trips"), "{error}");
}

/// Vulkan promises no progress between subgroups or workgroups, so these two run on the CPU alone.
#[test]
fn a_warp_waits_for_a_later_one() {
    let body = [
        isetp(0, GE, THREAD, 32),
        bra(5).when(0),
        lds(B32, 12, RZ),
        isetp(1, EQ, 12, 0),
        bra(-2).when(1),
        bra(3),
        mov(0, 77),
        sts(B32, RZ, 0),
    ];
    let results = run_with(&cpu(), &body, &vec![Vec::new(); 64], |launch, _| launch).unwrap();
    assert!(results[..32].iter().all(|result| result[0] == 77));
}

#[test]
fn workgroups_wait_for_each_other() {
    const GROUPS: u32 = 40;
    let arrive = global(op(0x98e, RZ, 0)).b(2);
    let code = [
        ldc(B64, 0, RZ),
        mov(2, 1),
        arrive,
        ldg(B32, 3, 0),
        isetp(0, LT, 3, GROUPS),
        bra(-2).when(0),
        arrive.offset(4),
        exit(),
    ];
    let (device, module) =
        (cpu(), Module::from_sass(&assemble(&code), SassOptions::new("sm86", "cs")).unwrap());
    let buffer = device.alloc(8).unwrap();
    let launch = Launch::new([GROUPS, 1, 1], [1; 3])
        .args(buffer.address().to_le_bytes())
        .timeout(Duration::from_secs(60));
    module.kernel(&device, "main").unwrap().launch(&launch).unwrap();
    assert_eq!(words(&buffer.to_vec().unwrap()), [GROUPS; 2]);
}
