//! Every space and width of access, in hand-assembled code.

use crate::records::{check, check_with};
use anywarp::{Launch, Module, SassOptions};
use anywarp_testing::asm::compare::*;
use anywarp_testing::asm::width::*;
use anywarp_testing::asm::*;
use anywarp_testing::{all_devices, bytes, devices, words};
use std::cell::RefCell;

#[test]
fn neighbouring_lanes_store_neighbouring_bytes() {
    let code = [
        s2r(2, 0x21),
        mov(3, 1),
        op(0x625, 0, 2).c(3).with(81, PT),
        sts(U8, 2, 2),
        bar(),
        xor(4, 2, 127),
        lds(U8, 5, 4),
        stg(U8, 0, 5),
        exit(),
    ];
    let module = Module::from_sass(&assemble(&code), SassOptions::new("sm86", "cs")).unwrap();
    for (name, device) in all_devices() {
        let buffer = device.upload(&[0xaa; 131]).unwrap();
        module
            .kernel(&device, "main")
            .unwrap()
            .launch(&Launch::new([1; 3], [128, 1, 1]).args((buffer.address() + 1).to_le_bytes()))
            .unwrap();
        assert_eq!(
            buffer.to_vec().unwrap(),
            [vec![0xaa], (0..128).rev().collect(), vec![0xaa; 2]].concat(),
            "{name}"
        );
    }
}

#[test]
fn small_loads_extend_in_every_space() {
    let (value, expected) = (0x8192_f3c4, [0xffff_fff3, 0x92, 0xffff_8192, 0xf3c4]);
    let loads = |load: &dyn Fn(u32, u32, i32) -> Word| {
        [load(S8, 12, 1), load(U8, 13, 2), load(S16, 14, 2), load(U16, 15, 0)]
    };
    let run = |store: Word, loads: [Word; 4]| {
        let body = [&[mov(0, value), mad(1, THREAD, 4, RZ), store], &loads[..]].concat();
        check_with(&body, 3, |_, launch, _| launch.bank(3, bytes(&[value; 3])), |_| expected);
    };
    run(stg(B32, RECORD, 0), loads(&|width, to, offset| ldg(width, to, RECORD).offset(offset)));
    run(sts(B32, 1, 0), loads(&|width, to, offset| lds(width, to, 1).offset(offset)));
    run(stl(B32, 1, 0), loads(&|width, to, offset| ldl(width, to, 1).offset(offset)));
    run(mov(2, 0), loads(&|width, to, offset| ldc(width, to, 1).constant(3, offset as u32)));
    run(mov(2, 0), loads(&|width, to, offset| ldc(width, to, RZ).constant(3, offset as u32)));
}

#[test]
fn shared_addresses_are_scaled_and_offsets_signed() {
    let scaled = |word: Word, code| word.with(78, code);
    let body = [
        mad(0, THREAD, 7, RZ),
        add_immediate(1, 0, 1),
        add_immediate(2, 0, 2),
        add_immediate(4, THREAD, 2),
        scaled(sts(B128, 4, 0).offset(-32), 3),
        add(5, THREAD, THREAD),
        scaled(lds(B64, 12, 5), 2),
        add(5, 5, 5),
        scaled(lds(B32, 14, 5).offset(8), 1),
    ];
    check(&body, 33, |thread| [7 * thread, 7 * thread + 1, 7 * thread + 2]);
}

#[test]
fn a_read_past_a_constant_banks_end_gives_zero() {
    let body = [
        mad(0, THREAD, 4, RZ),
        ldc(B32, 12, 0).constant(2, 0),
        ldc(B32, 13, 0).constant(2, -8i32 as u32),
        ldc(B32, 14, RZ).constant(2, 0xfff0),
        ldc(B32, 15, 0).constant(9, 0),
    ];
    let word = |index: u32| [11, 22, 0x33].get(index as usize).copied().unwrap_or(0);
    check_with(
        &body,
        8,
        |_, launch, _| launch.bank(2, &bytes(&[11, 22, 0x33])[..9]),
        |thread| [word(thread), word(thread.wrapping_sub(2)), 0, 0],
    );
}

#[test]
fn a_bank_is_chosen_at_run_time() {
    let body = [mad(0, THREAD, 0x1_0000, RZ), ldc(B64, 12, 0).constant(1, 8).with(78, 2)];
    let banks = |launch: Launch| launch.bank(1, bytes(&[0, 0, 1, 2])).bank(3, bytes(&[0, 0, 5, 6]));
    check_with(
        &body,
        40,
        |_, launch, _| banks(launch),
        |thread| [[1, 2], [0, 0], [5, 6]].get(thread as usize).copied().unwrap_or([0, 0]),
    );
}

#[test]
fn more_constants_than_fit_in_push_constants() {
    let body: Vec<Word> =
        (0..200).map(|index| op(0x624, 12, 12).c(19).constant(4, 4 * index).with(81, PT)).collect();
    let contents: Vec<u32> = (0..200).map(|index| index * index + 1).collect();
    // R19 holds the size of a record.
    let expected = contents.iter().fold(0u32, |sum, &word| sum.wrapping_mul(63).wrapping_add(word));
    check_with(
        &[&[mov(19, 63)], &body[..]].concat(),
        2,
        |_, launch, _| launch.bank(4, bytes(&contents)),
        |_| [expected],
    );
}

#[test]
fn a_bindless_bank_as_an_operand_and_indexed() {
    let (handle, bindless) = (4, |word: Word| word.with(91, 1));
    let body = [
        op(0xab9, handle, 0).constant(0, 8).with(73, B64),
        bindless(op(0xa02, 12, 0).with(72, 15).b(handle).constant(0, 4)),
        mad(0, THREAD, 4, RZ),
        bindless(op(0x582, 13, handle).c(0).with(73, B32)),
        bindless(op(0xab9, 9, handle).constant(0, 28).with(73, B32)),
        bindless(op(0xc02, 14, 0).with(72, 15).b(9)),
    ];
    let alive = RefCell::new(Vec::new());
    let adjust = |device: &anywarp::Device, launch: Launch, args: Vec<u8>| {
        let bank = device.upload(&bytes(&(100..112).collect::<Vec<_>>())).unwrap();
        let handle = bank.address() >> 4 | 2 << 45;
        alive.borrow_mut().push(bank);
        launch.args([args, handle.to_le_bytes().to_vec()].concat())
    };
    check_with(&body, 12, adjust, |thread| [101, if thread < 8 { 100 + thread } else { 0 }, 107]);
}

#[test]
fn a_load_under_its_own_false_predicate_gives_zero_and_under_a_false_guard_keeps_the_register() {
    // P2 is written as 7 - 2, and the addresses of the other lanes are far outside any buffer.
    let body = [
        isetp(2, LT, THREAD, 2),
        stg(B32, RECORD, 19),
        copy(0, RECORD),
        copy(1, RECORD + 1),
        mov(1, 0x7000).unless(2),
        mov(12, 1),
        mov(13, 1),
        ldg(B32, 12, 0).with(64, 5),
        ldg(B32, 13, 0).when(2),
    ];
    check(&body, 4, |thread| if thread < 2 { [64, 64] } else { [0, 1] });
}

#[test]
fn a_grid_larger_than_one_dispatch() {
    const GROUPS: u32 = 70_000;
    let code = [s2r(2, 0x25), mov(3, 4), op(0x625, 0, 2).c(3).with(81, PT), stg(B32, 0, 2), exit()];
    let module = Module::from_sass(&assemble(&code), SassOptions::new("sm86", "cs")).unwrap();
    for device in devices() {
        let buffer = device.alloc(u64::from(4 * GROUPS)).unwrap();
        module
            .kernel(&device, "main")
            .unwrap()
            .launch(&Launch::new([GROUPS, 1, 1], [1; 3]).args(buffer.address().to_le_bytes()))
            .unwrap();
        assert!(words(&buffer.to_vec().unwrap()).into_iter().eq(0..GROUPS), "{device:?}");
    }
}
