//! Constant banks and pointers of a translated shader, traced to bindings.

use crate::bound::*;
use anywarp_testing::asm::compare::*;
use anywarp_testing::asm::width::*;
use anywarp_testing::asm::*;
use anywarp_testing::render::Resource;
use anywarp_testing::{bytes, fixtures};
use serde_json::json;

/// Word n is `first + n`.
fn numbers(first: u32) -> Resource {
    Resource::Storage(bytes(&(first..first + 64).collect::<Vec<_>>()))
}

fn indices(count: u32) -> Vec<Vec<u32>> {
    (0..count).map(|thread| vec![4 * thread]).collect()
}

/// Adds R0 to a pair.
fn advance(pair: u32) -> [Word; 2] {
    let carry_out = op(0x210, pair, pair).b(0).c(RZ).with(81, 3).with(84, PT);
    [
        carry_out,
        op(0x210, pair + 1, pair + 1)
            .b(RZ)
            .c(RZ)
            .with(74, 1)
            .with(81, PT)
            .with(84, PT)
            .with(87, 3)
            .with(77, PT | 8),
    ]
}

#[test]
fn a_bounds_checked_load_reads_its_address_before_it_zeroes_the_register() {
    let load = global(op(0x981, 0, 0)).b(4).with(64, 15).with(73, B32).with(81, PT).with(91, 1);
    let body = [uldc(B64, 4, 3, 0x10), isetp(0, GE, 0, 12), load, copy(RESULT, 0)];
    run_records(&body, json!({}), &indices(5), &[("cp_s1", numbers(100))], |outcome| {
        assert_eq!(
            outcome.results.iter().map(|results| results[0]).collect::<Vec<_>>(),
            [100, 101, 102, 0, 0]
        );
        let buffer = &side_file(&outcome.shader)["sbufs"][1];
        assert_eq!([&buffer["cb_slot"], &buffer["cb_offset"], &buffer["flags"]], [3, 4, 0]);
    });
}

/// The two addresses are adjacent, and the guest's buffers overlap.
#[test]
fn a_pointer_is_chosen_at_run_time_and_spilled() {
    let choose = [isetp(0, GE, 0, 8), ldc(B64, 4, RZ).constant(3, 0), ldc(B64, 4, RZ).constant(3, 8).when(0)];
    let spill = [stl(B64, RZ, 4).offset(8), ldl(B64, 6, RZ).offset(8)];
    let body =
        [&choose[..], &spill, &advance(6), &[ldg(B32, RESULT, 6).offset(4), stg(B32, 6, THREAD).offset(128)]]
            .concat();
    let supplied =
        [("cp_c3", bank(&[0xffff_fffc, 7, 0, 8])), ("cp_s1", numbers(200)), ("cp_s2", numbers(100))];
    run_records(&body, json!({}), &indices(4), &supplied, |outcome| {
        let places: Vec<_> =
            (1..3).map(|slot| side_file(&outcome.shader)["sbufs"][slot]["cb_offset"].clone()).collect();
        assert_eq!(places, [2, 0]);
        assert_eq!(
            outcome.results.iter().map(|results| results[0]).collect::<Vec<_>>(),
            [101, 102, 203, 204]
        );
        assert_eq!(
            [&outcome.written[0][32..36], &outcome.written[1][32..36]],
            [[232, 233, 2, 3], [0, 1, 134, 135]]
        );
    });
}

#[test]
fn a_pointer_advances_in_a_loop() {
    let trip = [
        &[ldg(B32, 2, 4), add(RESULT, RESULT, 2)],
        &advance(4)[..],
        &[add_immediate(1, 1, 1), isetp(0, LT, 1, 3), bra(-6).when(0)],
    ]
    .concat();
    let body = [&[ldc(B64, 4, RZ).constant(3, 0)], &trip[..]].concat();
    run_records(
        &body,
        json!({}),
        &indices(3),
        &[("cp_c3", bank(&[0xffff_fff8, 7])), ("cp_s1", numbers(100))],
        |outcome| {
            assert_eq!(outcome.results.iter().map(|results| results[0]).collect::<Vec<_>>(), [300, 303, 306]);
        },
    );
}

#[test]
fn a_pointer_from_memory_is_refused_unless_the_job_has_device_addresses() {
    let code = with_records(&[ldg(B32, RESULT, 0)]);
    assert_refused(&code, json!({}), "a pointer cannot be traced");
    assert_eq!(names(&translate(&code, json!({"pointers": true})).unwrap()), ["cp_c0"]);
}

#[test]
fn a_bindless_bank_is_a_uniform_buffer_with_the_handles_size() {
    let read = op(0x582, RESULT, 4).c(0).with(73, B32).with(91, 1);
    let supplied = [("cp_c3", bank(&[0x1234, 1 << 13])), ("cp_u0", bank(&[1, 2, 3, 4, 5]))];
    run_records(&[uldc(B64, 4, 3, 0), read], json!({}), &indices(5), &supplied, |outcome| {
        assert_eq!(outcome.results.iter().map(|results| results[0]).collect::<Vec<_>>(), [1, 2, 3, 4, 0]);
    });
}

#[test]
fn a_read_past_a_banks_end_gives_zero() {
    let inputs = [vec![4], vec![0x1_0004], vec![0xffff_fff0]];
    run_records(
        &[ldc(B32, RESULT, 0).constant(5, 0), ldc(S8, RESULT + 1, 0).constant(5, 1)],
        json!({}),
        &inputs,
        &[("cp_c5", bank(&[1, 0x8002]))],
        |outcome| {
            assert_eq!(outcome.results, [[0x8002, 0xffff_ff80, 0, 0], [0; 4], [0; 4]]);
        },
    );
}

#[test]
fn a_bank_that_is_chosen_at_run_time_is_never_the_drivers() {
    let body = [and(0, 0, 0x3_00ff), ldc(B64, RESULT, 0).with(78, 2)];
    let supplied = [1, 2, 3]
        .map(|number| (["", "cp_c1", "cp_c2", "cp_c3"][number as usize], bank(&[0, 0, number, 10 * number])));
    let inputs = [vec![0x1_0008], vec![0x3_0008], vec![0x2_0000]];
    run_records(&body, json!({"nvn2_cs": [0, 0, 3, 0x40, 0]}), &inputs, &supplied, |outcome| {
        assert_eq!(outcome.results, [[1, 10, 0, 0], [3, 30, 0, 0], [0; 4]]);
    });
}

#[test]
fn each_region_of_bank_zero_is_moved() {
    // Push constants at 0x10 and 0x20, a uniform buffer at 0x30, a storage buffer at 0x40, and handles from 0x50.
    let fields = json!({"nvn2_cs": [1, 1, 1, 0x70, 8, 1, 1, 4]});
    let offsets = |bank: u32| self::bank(&(0..0x200).map(|word| bank << 16 | (4 * word)).collect::<Vec<_>>());
    let reads = |from: [u32; 4]| {
        Vec::from_iter((RESULT..).zip(from).map(|(register, offset)| mov_constant(register, 0, offset)))
    };
    run_records(
        &reads([0x14, 0x20, 0x38, 0x48]),
        fields.clone(),
        &[vec![]],
        &[("cp_c0", offsets(0)), ("cp_c24", offsets(24))],
        |outcome| {
            assert_eq!(outcome.results, [[24 << 16 | 4, 24 << 16 | 0x100, 0x218, 0x318]]);
        },
    );
    run_records(&reads([0x54, 0x58, 0x60, 0x6c]), fields, &[vec![]], &[("cp_c2", offsets(2))], |outcome| {
        assert_eq!(outcome.results, [[0x24, 0x168, 0x568, 0x124].map(|offset| 2 << 16 | offset)]);
    });
    assert_refused(
        &with_records(&[mov_constant(RESULT, 0, 0x110)]),
        json!({"nvn2_cs": [17, 0, 0, 0x120, 0]}),
        "past the 16",
    );
}

#[test]
fn doubles_are_the_devices_only_if_the_job_allows_and_are_exact_either_way() {
    const CAPABILITY_FLOAT64: [u32; 2] = [2 << 16 | 17, 10];
    let halves = |number: f64| [number.to_bits() as u32, (number.to_bits() >> 32) as u32];
    for (is_fast, asks_for_soft) in [(false, false), (true, false), (true, true)] {
        let is_soft = !is_fast || asks_for_soft;
        run_records(
            &[op(0x228, RESULT, 0).b(2)],
            json!({"fast_denormals": is_fast, "softfloat64": asks_for_soft}),
            &[[halves(0.1), halves(3.3)].concat()],
            &[],
            |outcome| {
                assert_eq!(outcome.results[0][..2], halves(0.1 * 3.3));
                assert_eq!(outcome.shader.words.windows(2).any(|pair| pair == CAPABILITY_FLOAT64), !is_soft);
            },
        );
    }
}

/// The kernels' own pointers are words of their push constants.
#[test]
fn the_corpus_translates_with_bindings() {
    for case in fixtures("corpus/sm86") {
        let mut job: serde_json::Value =
            serde_json::from_slice(&std::fs::read(case.join("shader.json")).unwrap()).unwrap();
        job.as_object_mut().unwrap().retain(|field, _| field != "key" && field != "code");
        let shader = translate(&std::fs::read(case.join("code.bin")).unwrap(), job);
        let shader = shader.unwrap_or_else(|error| panic!("{}: {error}", case.display()));
        let buffers = side_file(&shader)["sbufs"].as_array().unwrap().clone();
        assert!(
            buffers.iter().any(|buffer| buffer["cb_offset"] == 0x710 / 4 && buffer["flags"] == 1),
            "{}",
            case.display()
        );
    }
}
