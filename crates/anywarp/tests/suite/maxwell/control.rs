use crate::bound::{assert_refused, load, run_records};
use crate::records::{check, run_module};
use anywarp_testing::asm::compare::*;
use anywarp_testing::asm::{Assembled, PT, RZ, THREAD};
use anywarp_testing::maxwell::*;
use anywarp_testing::{all_devices, bytes, cpu};
use serde_json::{Value, json};

const SYNC: u32 = 0xf0f8;
const BRK: u32 = 0xe340;
const RET: u32 = 0xe320;

/// NVIDIA's compiler leaves the bits of a guard clear in a push or a call.
fn unguarded(top: u32, distance: isize) -> Word {
    op(top, 0, 0).when(0).to(distance)
}

fn ssy(distance: isize) -> Word {
    unguarded(0xe290, distance)
}

fn cal(distance: isize) -> Word {
    unguarded(0xe260, distance).set(6)
}

#[test]
fn lanes_stay_apart_until_they_pop() {
    let body = [
        isetp(0, LT, THREAD, 5),
        ssy(6),
        bra(2).when(0),
        mov(14, 7),
        active_lanes(12),
        control(SYNC).when(0),
        control(SYNC),
        active_lanes(13),
    ];
    check(&body, 32, |thread| if thread < 5 { [0x1f, u32::MAX, 0] } else { [!0x1f, u32::MAX, 7] });
}

#[test]
fn a_break_drops_what_was_pushed_after_it_and_tests_the_flags() {
    const CC_GE: u32 = 6;
    let body = [
        unguarded(0xe2a0, 7),
        ssy(5),
        op(0x5c10, RZ, 12).b(THREAD).set(48).cc(),
        op(BRK, CC_GE, 0),
        add_immediate(12, 12, 3),
        control(SYNC),
        bra(-5),
        active_lanes(13),
    ];
    check(&body, 32, |thread| [thread.next_multiple_of(3), u32::MAX]);
}

#[test]
fn one_pop_serves_two_pushes() {
    let body = [
        isetp(0, LT, THREAD, 5),
        bra(3).when(0),
        ssy(5),
        bra(2),
        ssy(4),
        mov(12, 10),
        control(SYNC),
        add_immediate(12, 12, 1),
        add_immediate(12, 12, 100),
    ];
    check(&body, 32, |thread| [if thread < 5 { 110 } else { 111 }]);
}

#[test]
fn a_function_is_called_twice_and_calls_another() {
    let body = [
        bra(7),
        // The outer function returns early in some lanes.
        control(RET).when(0),
        cal(3),
        add_immediate(12, 12, 1),
        control(RET),
        op(0x5c10, 12, 12).b(THREAD),
        control(RET),
        isetp(0, LT, THREAD, 5),
        cal(-7),
        isetp(0, GE, THREAD, 20),
        cal(-9),
        active_lanes(13),
    ];
    check(&body, 32, |thread| [(thread + 1) * if (5..20).contains(&thread) { 2 } else { 1 }, u32::MAX]);
}

/// A `switch` on R0 whose cases set R12 to 10, 20, 10 and, for any other index, 30. Gives the job's fields too.
fn switch() -> (Vec<Word>, Vec<u32>, Value) {
    let branch = PROLOGUE + 4;
    let to_start = (offset_of(branch) as u32 + 8).wrapping_neg() & 0xff_ffff;
    let mut body = vec![
        unguarded(0xe2a0, 11),
        op(0x3820, 1, 0).short(3).c(PT),
        op(0x3848, 1, 1).short(2),
        op(0xef90, 1, 1).b(4).with(36, 1).with(48, 4),
        op(0xe250, ALWAYS, 1).b(to_start),
    ];
    body.extend([10, 20, 30].into_iter().flat_map(|value| [mov(12, value), control(BRK)]));
    let case = |number: usize| offset_of(branch + 1 + 2 * number) as u32;
    let table = vec![0xdead, case(0), case(1), case(0), case(2), 0];
    let digits: String = bytes(&table).iter().map(|byte| format!("{byte:02x}")).collect();
    (body, table, json!({"arch": "sm53", "c1": digits}))
}

#[test]
fn a_jump_table_comes_from_the_job() {
    let (body, table, fields) = switch();
    let inputs: Vec<Vec<u32>> = [0, 1, 2, 3, 900].map(|index| vec![index]).into();
    let firsts = |results: Vec<[u32; 4]>| results.iter().map(|result| result[0]).collect::<Vec<_>>();
    let module = load(&Word::with_records(&body), fields.clone()).unwrap();
    for (name, device) in all_devices() {
        let results = run_module(&device, &module, &inputs, |launch, _| launch.bank(1, bytes(&table)));
        assert_eq!(firsts(results.unwrap()), [10, 20, 10, 30, 30], "{name}");
    }
    run_records(&body, fields, &inputs, &[("cp_c1", crate::bound::bank(&table))], |outcome| {
        assert_eq!(firsts(outcome.results), [10, 20, 10, 30, 30]);
    });
    // A launch with another table than the job's must not go just anywhere.
    assert!(run_module(&cpu(), &module, &inputs, |launch, _| launch.bank(1, bytes(&[8; 6]))).is_err());
    assert_refused(&Word::with_records(&body), json!({"arch": "sm53"}), "not in the job's `c1`");
}

#[test]
fn what_only_schedules_or_culls_does_nothing() {
    const CULLED: u32 = 28;
    let body =
        [op(0xf0f0, 3, 0), op(0x50e0, 0, 0).b(0x1111), op(0xe300, CULLED, 0), op(0xf0c8, 12, 0).b(0x20)];
    check(&body, 4, |thread| [thread]);
}

#[test]
fn a_job_without_an_architecture_is_maxwell_code() {
    let module = load(&Word::with_records(&[mov(12, 5)]), json!({"arch": null})).unwrap();
    assert_eq!(run_module(&cpu(), &module, &[vec![]], |launch, _| launch).unwrap()[0][0], 5);
}

#[test]
fn bad_code_is_refused_with_its_offset_and_bits() {
    let cases: [(&[Word], &str); 7] = [
        (&[control(SYNC)], "`SYNC` at 0x8 (f0f800000007000f): nothing was pushed"),
        (&[ssy(2), bra(-1), exit()], "pushes it again"),
        (&[control(RET)], "nothing has been called"),
        (
            &[op(0x5c10, 0, 0).set(50), exit()],
            "IADD form (opcode 0x5c10) at 0x8: bit 50 = 0x1 (5c14000000070000)",
        ),
        (&[op(0xffff, 0, 0)], "unknown opcode 0xffff of Maxwell at 0x8 (ffff000000070000)"),
        (&[op(0x8000, 0, 0)], "LD (opcode 0x8000 of Maxwell)"),
        (&[mov(0, 0); 3], "runs past its end at 0x28"),
    ];
    for (code, cause) in cases {
        assert_refused(&assemble(code), json!({"arch": "sm53"}), cause);
    }
}

#[test]
fn lanes_that_break_on_different_trips_vote_apart() {
    let body = [
        op(0x0400, 1, THREAD).b(3),
        unguarded(0xe2a0, 9),
        ssy(6),
        op(0x5b60, PT, 13).b(1).c(PT).with(49, NE),
        bra(3).when(0),
        active_lanes(12),
        control(BRK),
        control(SYNC),
        add_immediate(13, 13, 1),
        bra(-7),
    ];
    check(&body, 32, |thread| [0x1111_1111 << (thread % 4), thread % 4]);
}
