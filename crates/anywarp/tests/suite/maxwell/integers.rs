use crate::bound::assert_refused;
use crate::records::check_inputs;
use anywarp_testing::asm::compare::*;
use anywarp_testing::asm::{Assembled, PT, RZ};
use anywarp_testing::maxwell::*;
use serde_json::json;

const HARD: [u32; 8] = [0, 1, 0xffff, 0x8000_8000, 0x7fff_ffff, 0x8000_0000, u32::MAX, 0x9e37_79b9];

/// Checks `body` on each pair of hard words in R0 and R1, with two more made from them in R2 and R3.
#[track_caller]
fn check_pairs<const N: usize>(body: &[Word], expected: impl Fn([u32; 4]) -> [u32; N]) {
    let inputs = HARD.iter().flat_map(|&x| HARD.map(|y| [x, y, x.rotate_left(y), y.max(x.min(1))]));
    check_inputs(body, &inputs.map(|words| (words, expected(words))).collect::<Vec<_>>());
}

fn wide(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn truth(holds: bool) -> u32 {
    u32::from(holds).wrapping_neg()
}

fn xmad(destination: u32, a: u32, b: u32, c: u32) -> Word {
    op(0x5b00, destination, a).b(b).c(c)
}

const A_HIGH: u32 = 53;
const B_HIGH: u32 = 35;

#[test]
fn three_products_of_halves_make_a_product_of_words() {
    let merged = [
        xmad(4, 0, 1, 2),
        xmad(5, 0, 1, RZ).set(B_HIGH).set(37),
        xmad(12, 0, 5, 4).set(A_HIGH).set(B_HIGH).set(36).with(50, 4),
    ];
    let by_immediate = [op(0x3600, 4, 0).b(1234).c(RZ), op(0x3600, 13, 0).b(1234).c(4).set(A_HIGH).set(36)];
    let signed = xmad(14, 0, 1, 2).set(48).set(49).set(A_HIGH).with(50, 1);
    check_pairs(&[&merged[..], &by_immediate, &[signed]].concat(), |[x, y, z, _]| {
        let halves = i32::from((x >> 16) as i16) * i32::from(y as i16);
        [x.wrapping_mul(y).wrapping_add(z), x.wrapping_mul(1234), (z & 0xffff).wrapping_add_signed(halves)]
    });
}

#[test]
fn four_products_of_halves_make_the_high_word() {
    let body = [
        xmad(4, 0, 1, RZ),
        xmad(5, 0, 1, RZ).set(B_HIGH),
        xmad(6, 0, 1, RZ).set(A_HIGH).set(B_HIGH),
        xmad(4, 0, 1, 4).set(A_HIGH).with(50, 2),
        op(0x5cc0, 12, 4).b(5).c(6).with(37, 1),
        op(0x5c38, 13, 0).b(1).set(39).set(40),
        op(0x5a00, 14, 0).b(1).c(2).set(54),
        op(0x5cc0, 15, 0).b(1).c(2).with(35, 2).with(33, 1).set(49).with(37, 2),
    ];
    check_pairs(&body, |[x, y, z, _]| {
        let high = ((u64::from(x) * u64::from(y)) >> 32) as u32;
        let mixed = ((i64::from(x as i32) * i64::from(y)) >> 32) as u32;
        [high, mixed, high.wrapping_add(z), (((x >> 16) + (y & 0xffff)) << 16).wrapping_sub(z)]
    });
}

#[test]
fn a_carry_joins_the_halves_of_a_difference_and_of_an_address() {
    let difference = [op(0x5c10, 12, 0).b(2).set(48).cc(), op(0x5c10, 13, 1).b(3).set(48).set(43)];
    let address = [
        op(0x5bd0, 14, 0).b(2).c(3).with(48, PT).cc(),
        op(0x5bd8, 15, 0).b(3).c(1).with(28, 3).set(38).with(48, PT),
    ];
    check_pairs(&[difference, address].concat(), |[x, y, z, w]| {
        let (difference, address) =
            (wide(x, y).wrapping_sub(wide(z, w)), (wide(x, y) << 3).wrapping_add(wide(z, w)));
        [difference as u32, (difference >> 32) as u32, address as u32, (address >> 32) as u32]
    });
}

#[test]
fn a_comparison_of_high_words_takes_the_low_ones_from_the_flags() {
    const LE: u32 = 3;
    let compare = |result, relation| op(0x5b50, result, 1).b(3).c(PT).with(49, relation).set(43);
    let body = [
        op(0x5c10, RZ, 0).b(2).set(48).cc(),
        compare(12, LT),
        compare(13, LE).set(48),
        compare(14, EQ).set(44),
        op(0x5b60, PT, 1).b(3).c(PT).with(49, GE).set(43),
        from_predicate(15, 0),
    ];
    check_pairs(&body, |[x, y, z, w]| {
        let (left, right) = (wide(x, y), wide(z, w));
        let equal = f32::from(left == right).to_bits();
        [truth(left < right), truth(left as i64 <= right as i64), equal, truth(left >= right)]
    });
}

#[test]
fn each_condition_after_a_difference_is_its_comparison() {
    type Test = fn(u32, u32) -> bool;
    let conditions: [(u32, Test); 12] = [
        (1, |x, y| (x as i32) < y as i32),
        (2, |x, y| x == y),
        (3, |x, y| x as i32 <= y as i32),
        (4, |x, y| x as i32 > y as i32),
        (5, |x, y| x != y),
        (6, |x, y| x as i32 >= y as i32),
        (17, |x, y| x < y),
        (19, |x, y| x <= y),
        (20, |x, y| x > y),
        (21, |x, y| (x.wrapping_sub(y) as i32) < 0),
        (22, |x, y| x >= y),
        (23, |x, y| (x as i32).checked_sub(y as i32).is_none()),
    ];
    for four in conditions.as_chunks::<4>().0 {
        let tests = (12..).zip(four).map(|(result, &(condition, _))| op(0x5098, result, condition).c(PT));
        let body: Vec<Word> = [op(0x5c10, RZ, 0).b(1).set(48).cc()].into_iter().chain(tests).collect();
        check_pairs(&body, |[x, y, ..]| four.map(|(_, holds)| truth(holds(x, y))));
    }
}

#[test]
fn a_carry_that_no_source_describes_is_refused_where_it_is_used() {
    let body = [op(0x5c40, 4, 0).b(1).with(48, PT).cc(), op(0x5c10, 12, 0).b(1).set(43)];
    assert_refused(&Word::with_records(&body), json!({"arch": "sm53"}), "no open source describes");
}

#[test]
fn sums_with_a_shift_a_third_term_or_one_more() {
    let body = [
        op(0x5c18, 12, 0).b(1).c(5).set(48),
        op(0x1400, 13, 0).b(0x1234_5678).with(53, 2),
        op(0x38c0, 14, 0).short(-7i32 as u32).c(1).set(51),
        op(0x5c10, 15, 0).b(1).set(48).set(49),
    ];
    check_pairs(&body, |[x, y, ..]| {
        let three = y.wrapping_sub(x).wrapping_sub(7);
        [
            (x << 5).wrapping_sub(y),
            (x << 2).wrapping_add(0x1234_5678),
            three,
            x.wrapping_add(y).wrapping_add(1),
        ]
    });
}

#[test]
fn a_field_ends_at_the_top_of_its_word() {
    let body = [op(0x5c00, 12, 0).b(1), op(0x5c00, 13, 0).b(1).set(48), op(0x5bf0, 14, 0).b(1).c(2)];
    let (word, base) = (0x9e37_79b9_u32, 0x1234_5678_u32);
    let mut rows = Vec::new();
    for (first, width) in [(0, 0), (4, 0), (0, 32), (4, 8), (3, 5), (28, 8), (32, 4), (200, 200), (1, 40)] {
        // Bit by bit, as the PTX manual has `bfe` and `bfi`.
        let has = |word: u32, bit: u32| word >> bit & 1 == 1;
        let bits =
            |bit_at: &dyn Fn(u32) -> bool| (0..32).map(|bit| u32::from(bit_at(bit)) << bit).sum::<u32>();
        let extracted =
            |fill| bits(&|bit| if bit < width && first + bit < 32 { has(word, first + bit) } else { fill });
        let sign = width > 0 && has(word, (first + width - 1).min(31));
        let inserted = bits(&|bit| {
            if (first..first + width).contains(&bit) { has(word, bit - first) } else { has(base, bit) }
        });
        rows.push(([word, width << 8 | first, base], [extracted(false), extracted(sign), inserted]));
    }
    check_inputs(&body, &rows);
}

#[test]
fn a_funnel_shifts_count_is_apart_from_its_type() {
    let of_64_bits = |top, destination, count| op(top, destination, 0).b(count).c(1).with(37, 2);
    check_pairs(&[of_64_bits(0x38f8, 12, 40), of_64_bits(0x36f8, 13, 8)], |[x, y, ..]| {
        [(wide(x, y) >> 40) as u32, (wide(x, y) << 8 >> 32) as u32]
    });
}

#[test]
fn a_shift_clamps_its_count_and_logic_tests_its_result() {
    let body = [
        op(0x5c48, 12, 0).b(1),
        op(0x5c28, 13, 0).b(1).set(48),
        op(0x5be0, 14, 0).b(1).c(2).with(28, 0xca).with(36, 3),
        from_predicate(15, 0),
    ];
    check_pairs(&body, |[x, y, z, _]| {
        let chosen = x & y | !x & z;
        [x.unbounded_shl(y), (x as i32).unbounded_shr(y) as u32, chosen, truth(chosen != 0)]
    });
}

#[test]
fn predicates_move_through_a_byte_of_a_register() {
    let body = [
        op(0x38f0, 0, 0).short(0x35).with(41, 1),
        op(0x38e8, 12, 1).short(0x7f).with(41, 2),
        op(0x5088, 13, 0).with(12, 0).with(29, 2 | 8).c(4).with(24, 2).with(45, 1),
        op(0x5b40, 14, 0).b(1).c(2).with(49, LT).set(48),
    ];
    check_pairs(&body, |[x, y, z, _]| {
        let moved = x >> 8 & 0x35;
        let has = |bit: u32| moved >> bit & 1 == 1;
        [y & !0x7f_0000 | moved << 16, truth(has(0) == has(2) || has(4)), if (z as i32) < 0 { x } else { y }]
    });
}

#[test]
fn an_integer_is_taken_from_a_byte_or_a_half_and_saturated() {
    let convert = |top, result, to: u32, from: u32| op(top, result, to | from << 2).b(0);
    let body = [
        convert(0x5ce0, 12, 2, 0).set(12).set(13).with(41, 3),
        convert(0x5ce0, 13, 1, 2).set(12).set(13).set(45).set(50),
        convert(0x5ce0, 14, 0, 2).set(50),
        convert(0x5cb8, 15, 2, 1).set(13).with(41, 2).set(49),
    ];
    check_pairs(&body, |[x, ..]| {
        let negated = (-i64::from(x as i32)).clamp(-0x8000, 0x7fff);
        [((x as i32) >> 24) as u32, negated as u32, x.min(255), f32::from((x >> 16) as i16).abs().to_bits()]
    });
}
