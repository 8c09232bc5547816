//! Operand forms, modifiers and instructions that have no PTX counterpart to record. Expected
//! values follow the formulas that NAK's hardware tests check.

use crate::records::{check, check_with, run_with};
use anywarp_testing::asm::compare::*;
use anywarp_testing::asm::*;
use anywarp_testing::{bytes, devices};

/// 1 if the predicate holds.
fn truth(destination: u32, predicate: u32) -> Word {
    op(0x807, destination, RZ).b(1).with(87, predicate | 8)
}

#[test]
fn an_fma_in_all_seven_forms_with_modifiers() {
    let [a, b, c] = [3.0f32, -5.0, 7.0].map(f32::to_bits);
    let setup = [mov(0, a), mov(1, b), mov(2, c), umov(1, b), umov(2, c)];
    let (absolute, negate, third_absolute, third_negate) = (62, 63, 74, 75);
    let in_place = |word: Word| word.c(2).with(absolute, 1).with(third_negate, 1);
    let swapped = |word: Word| word.c(1).with(third_absolute, 1).with(negate, 1);
    let forms = [
        in_place(op(0x223, 12, 0).b(1)),
        op(0x423, 12, 0).b((-7.0f32).to_bits()).c(1).with(third_absolute, 1),
        swapped(op(0x623, 12, 0).constant(5, 4)),
        op(0x823, 12, 0).b(5.0f32.to_bits()).c(2).with(third_negate, 1),
        in_place(op(0xa23, 12, 0).constant(5, 0)),
        in_place(op(0xc23, 12, 0).b(1).with(91, 1)),
        swapped(op(0xe23, 12, 0).b(2).with(91, 1)),
    ];
    for form in forms {
        let body = [&setup[..], &[form.with(72, 1)]].concat();
        check_with(
            &body,
            1,
            |_, launch, _| launch.bank(5, bytes(&[b, c])),
            |_| [(-3.0f32 * 5.0 - 7.0).to_bits()],
        );
    }
}

#[test]
fn doubles_come_from_an_immediates_high_half_and_from_two_words_of_a_bank() {
    let halves = |number: f64| [number.to_bits() as u32, (number.to_bits() >> 32) as u32];
    let body = [
        op(0x312, 0, 0).b(THREAD).with(75, 3).with(84, 2),
        op(0x429, 12, 0).b(halves(2.5)[1]),
        op(0xa28, 14, 0).constant(1, 0).with(63, 1),
    ];
    let expected = |thread| {
        <[u32; 4]>::try_from([halves(f64::from(thread) + 2.5), halves(f64::from(thread) * -0.1)].concat())
            .unwrap()
    };
    check_with(&body, 5, |_, launch, _| launch.bank(1, 0.1f64.to_le_bytes()), expected);
}

#[test]
fn halves_are_swizzled_and_modified_in_each_slot() {
    // R0 is (1, 2), R1 is (-3, 4) and R2 is (0.5, 8), low half first. The results are -(2, 2) * |(-3, -3)| - (8, 8)
    // and (1, 1) + (1.5, -0.5).
    let fma =
        op(0x231, 12, 0).with(74, 3).with(72, 1).b(1).with(60, 2).with(62, 1).c(2).with(81, 3).with(84, 1);
    let body = [
        mov(0, 0x4000_3c00),
        mov(1, 0x4400_c200),
        mov(2, 0x4800_3800),
        fma,
        op(0x430, 13, 0).with(74, 2).b(0xb800_3e00),
    ];
    check(&body, 1, |_| [0xcb00_cb00, 0x3800_4100]);
}

#[test]
fn special_functions_of_a_half_and_of_millions_of_turns() {
    let mufu = |function: u32, to, from| op(0x308, to, 0).b(from).with(74, function);
    let body = [mufu(4, 12, 0).with(73, 1).with(60, 1), mufu(1, 13, 1), mufu(0, 14, 1)];
    for device in devices() {
        let [half, sine, cosine, _] =
            run_with(&device, &body, &[vec![0x4400_1234, (2.5e6f32 + 0.25).to_bits()]], |launch, _| launch)
                .unwrap()[0];
        assert_eq!(half, 0x3400, "1 / 4 as a half");
        assert!(
            (f32::from_bits(sine) - 1.0).abs() < 1e-6 && f32::from_bits(cosine).abs() < 1e-6,
            "{device:?}"
        );
    }
}

#[test]
fn zero_times_anything_is_zero_with_fmz() {
    let (infinity, nan) = (f32::INFINITY.to_bits(), f32::NAN.to_bits());
    let body = [op(0x220, 12, 0).b(1).with(84, 4).with(76, 1), op(0x223, 13, 0).b(1).c(2).with(76, 1)];
    for device in devices() {
        let inputs =
            [[0, infinity], [nan, 1 << 31], [0x4000_0000; 2]].map(|[x, y]| vec![x, y, 1.0f32.to_bits()]);
        let results = run_with(&device, &body, &inputs, |launch, _| launch).unwrap();
        let floats: Vec<[f32; 2]> =
            results.iter().map(|result| [result[0], result[1]].map(f32::from_bits)).collect();
        assert_eq!(floats, [[0.0, 1.0], [0.0, 1.0], [4.0, 5.0]], "{device:?}");
    }
}

#[test]
fn one_kernel_both_flushes_and_keeps_denormals() {
    let halve = |to, flush| op(0x820, to, 0).b(0.5f32.to_bits()).with(84, 4).with(80, flush);
    for device in devices() {
        let results =
            run_with(&device, &[halve(12, 0), halve(13, 1)], &[vec![0x8080_0000]], |launch, _| launch)
                .unwrap();
        assert_eq!(results[0][..2], [0x8040_0000, 0x8000_0000], "{device:?}");
    }
}

#[test]
fn a_three_way_sum_carries_twice_and_negation_carries_from_zero() {
    let sum = op(0x210, 12, 0).b(1).c(THREAD).with(75, 1).with(84, 1);
    let body = [mad(0, THREAD, 0x6000_0000, RZ), mov(1, 0xc000_0001), sum, truth(13, 0), truth(14, 1)];
    check(&body, 4, |thread| {
        let whole = u64::from(thread.wrapping_mul(0x6000_0000)) + 0xc000_0001 + u64::from(!thread) + 1;
        [whole as u32, (whole >> 32 >= 1).into(), (whole >> 32 >= 2).into()]
    });
}

#[test]
fn lea_subtracts_a_shifted_64_bit_number() {
    let low = op(0x211, 12, 0).b(2).c(RZ).with(72, 1).with(75, 7);
    let high = op(0x211, 13, 0).b(3).c(1).with(72, 1).with(75, 7).with(74, 1).with(80, 1).with(81, PT);
    check(
        &[mad(0, THREAD, 0x0f12_3457, RZ), copy(1, THREAD), mov(2, 0x9000_0000), mov(3, 5), low, high],
        9,
        |thread| {
            let difference = 0x5_9000_0000u64
                .wrapping_sub((u64::from(thread) << 32 | u64::from(thread * 0x0f12_3457)) << 7);
            [difference as u32, (difference >> 32) as u32]
        },
    );
}

#[test]
fn predicates_combine_and_the_second_result_is_the_inverse_test() {
    let either = op(0x80c, 0, THREAD).b(2).with(76, LT).with(74, 1).with(81, 1).with(84, 2).with(87, 0);
    // P3 = P0 ^ P1 and P4 = !P1, from one PLOP3.
    let logic = op(0x81c, 0x33, 0)
        .with(87, 0)
        .with(77, 1)
        .with(68, PT)
        .with(64, 0x3c & 7)
        .with(72, 0x3c >> 3)
        .with(81, 3)
        .with(84, 4);
    let body = [
        and(0, THREAD, 1),
        isetp(0, NE, 0, 0),
        either,
        logic,
        truth(12, 1),
        truth(13, 2),
        truth(14, 3),
        truth(15, 4),
    ];
    check(&body, 4, |thread| {
        let (is_odd, is_small) = (thread % 2 == 1, thread < 2);
        [is_small || is_odd, !is_small || is_odd, is_odd != (is_small || is_odd), !(is_small || is_odd)]
            .map(u32::from)
    });
}

#[test]
fn a_uniform_instruction_is_guarded_by_a_uniform_predicate() {
    // P0 holds and UP0 does not; UP1 does.
    let is_set = op(0x88c, 0, 1).b(3).with(76, EQ).with(81, 1).with(84, PT).with(87, PT).with(91, 1);
    check(
        &[
            isetp(0, GE, THREAD, 0),
            umov(1, 3),
            is_set,
            umov(2, 8).when(0),
            umov(3, 9).when(1),
            from_uniform(12, 2),
            from_uniform(13, 3),
        ],
        2,
        |_| [0, 9],
    );
}

#[test]
fn the_highest_registers_and_the_lane_masks() {
    let body = [
        mov(254, 3),
        umov(62, 4),
        from_uniform(253, 62),
        add(12, 253, 254),
        s2r(13, 0x39),
        s2r(14, 0x3b),
        s2r(15, 0x3a),
    ];
    check(&body, 64, |thread| [7, (1 << (thread % 32)) - 1, !1 << (thread % 32), !(!1 << (thread % 32))]);
}

#[test]
fn the_clock_does_not_go_back() {
    let clock = |to| op(0x805, to, 0).with(72, 0x50).with(80, 1);
    for device in devices() {
        let [low, high, later_low, later_high] =
            run_with(&device, &[clock(12), clock(14)], &[Vec::new()], |launch, _| launch).unwrap()[0];
        assert!((later_high, later_low) >= (high, low) && (later_high, later_low) != (0, 0), "{device:?}");
    }
}
