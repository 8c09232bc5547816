use crate::records::{check_inputs, check_with};
use crate::vendor_forms::halves;
use anywarp_testing::asm::compare::*;
use anywarp_testing::asm::{PT, RZ};
use anywarp_testing::maxwell::*;

fn bits<const N: usize>(numbers: [f32; N]) -> [u32; N] {
    numbers.map(f32::to_bits)
}

#[test]
fn a_product_is_scaled_and_a_long_immediate_adds_to_its_destination() {
    let scaled = |result, scale| op(0x5c68, result, 0).b(1).with(41, scale);
    let body =
        [scaled(12, 1), scaled(13, 4).set(48), scaled(14, 6), op(0x0c00, 14, 0).b(1.25f32.to_bits()).set(57)];
    check_inputs(&body, &[(bits([3.0, 5.0]), bits([7.5, -120.0, -26.25]))]);
}

#[test]
fn a_comparison_gives_ones_or_one_and_sets_the_flags() {
    const NEU: u32 = 13;
    let body = [
        op(0x5800, 12, 0).b(1).c(PT).with(48, LT),
        op(0x5800, RZ, 0).b(1).c(PT).with(48, LT).set(52).cc(),
        op(0x50a0, PT, NEU).c(PT),
        from_predicate(13, 0),
        op(0x5ba0, 14, 0).b(1).c(0).with(48, GE),
    ];
    let row = |x: f32, y: f32, is_less: bool, chosen: f32| {
        let truth = u32::from(is_less).wrapping_neg();
        (bits([x, y]), [truth, truth, chosen.to_bits()])
    };
    check_inputs(
        &body,
        &[row(1.0, 2.0, true, 1.0), row(-1.0, -2.0, false, -2.0), row(f32::NAN, 2.0, false, 2.0)],
    );
}

#[test]
fn doubles_are_compared_and_have_rough_reciprocals() {
    let body =
        [op(0x5900, 12, 0).b(2).c(PT).with(48, LT).set(52), op(0x5080, 13, 1).b(6), op(0x5080, 14, 3).b(7)];
    let high = |number: f64| (number.to_bits() >> 32) as u32;
    check_inputs(&body, &[([0, high(4.0), 0, high(16.0)], [1f32.to_bits(), high(0.25), high(0.25)])]);
}

#[test]
fn halves_are_swizzled_merged_and_mixed_with_floats() {
    let inputs = [halves(2.0, 3.0), halves(5.0, -7.0), 0.5f32.to_bits()];
    let add = |result| op(0x5d10, result, 0).b(1);
    let body = [
        add(12).set(31),
        add(13).with(47, 3).with(28, 2).with(49, 1),
        add(14),
        op(0x5d08, 14, 0).b(2).with(28, 1).with(49, 3),
    ];
    check_inputs(&body, &[(inputs, [halves(-3.0, 10.0), 8f32.to_bits(), halves(7.0, 1.5)])]);

    let short = |low, high| halves(low, high) >> 22 << 10 | halves(low, high) >> 6 & 0x3ff;
    let body = [
        op(0x5d00, 12, 0).b(1).c(0).set(30),
        op(0x7000, 13, 0).short(short(-1.5, -2.0)).c(1).with(53, 3),
        op(0x2c00, 14, 0).b(halves(0.25, -1.0)).set(56),
        op(0x2a00, 15, 0).b(halves(0.25, 4.0)).set(52),
    ];
    let expected = [halves(8.0, -24.0), halves(-10.0, -13.0), halves(-1.75, -4.0), halves(0.5, 1.0)];
    check_inputs(&body, &[(inputs, expected)]);
}

#[test]
fn a_banks_word_is_one_float_for_both_halves() {
    let body = [
        mov(0, halves(2.0, 3.0)),
        op(0x7a80, 12, 0).constant(0, 8).set(56),
        op(0x7880, 13, 0).constant(0, 8),
        op(0x6080, 14, 0).constant(0, 8).c(0),
        op(0x7c80, 15, 0).constant(0, 8).c(PT).with(49, LT),
    ];
    check_with(
        &body,
        1,
        |_, launch, args| launch.args([args, 2.5f32.to_le_bytes().into()].concat()),
        |_| [halves(-0.5, 0.5), halves(5.0, 7.5), halves(6.5, 11.5), 0xffff],
    );
}

#[test]
fn halves_are_compared_each_or_together() {
    let compare = |top, result| op(top, result, 0).b(1).c(PT).with(35, LT);
    let body = [
        compare(0x5d18, 12).set(49),
        compare(0x5d20, 1),
        from_predicate(13, 0),
        from_predicate(14, 1),
        compare(0x5d20, PT).set(49),
        from_predicate(15, 0),
    ];
    check_inputs(
        &body,
        &[
            ([halves(1.0, 5.0), halves(2.0, 2.0)], [halves(1.0, 0.0), u32::MAX, 0, 0]),
            ([halves(1.0, 1.0), halves(2.0, 2.0)], [halves(1.0, 1.0), u32::MAX, u32::MAX, u32::MAX]),
        ],
    );
}

#[test]
fn a_conversion_saturates_rounds_or_takes_the_high_half() {
    let convert = |result, from: u32| op(0x5ca8, result, 2 | from << 2);
    let body = [
        convert(12, 2).b(0).set(50),
        convert(13, 2).b(0).set(42).with(39, 1).set(45),
        convert(14, 1).b(1).set(41),
    ];
    check_inputs(&body, &[([2.5f32.to_bits(), halves(1.0, 6.0)], bits([1.0, -3.0, 6.0]))]);
}
