//! Instructions and forms that NVIDIA's own compiler emits and NAK does not. Expected values are
//! worked out here, from the PTX manual and from what Mesa's encoders say of the bits.

use crate::bound::{assert_refused, load};
use crate::records::{check, check_inputs, run_module};
use anywarp_testing::asm::compare::*;
use anywarp_testing::asm::width::*;
use anywarp_testing::asm::*;
use anywarp_testing::{all_devices, devices};
use serde_json::json;

pub fn halves(low: f32, high: f32) -> u32 {
    let bits = |number: f32| anywarp_ir::Type::F16.float_bits(number.into()) as u32;
    bits(high) << 16 | bits(low)
}

#[test]
fn a_slow_write_under_a_false_guard_writes_nothing() {
    let (exp2, square) =
        (op(0x308, 12, 0).b(1).with(74, 2).when(0), op(0x220, 12, 1).b(1).with(84, 4).unless(0));
    let body = [isetp(0, NE, 0, 0), exp2, square, op(0x220, 12, 1).b(12).with(84, 4)];
    check_inputs(
        &body,
        &[([1, 3f32.to_bits()], [24f32.to_bits()]), ([0, 3f32.to_bits()], [27f32.to_bits()])],
    );
}

#[test]
fn a_mask_clamps_or_wraps_its_operands() {
    let mask = |result| op(0x21b, result, 0).b(1);
    check_inputs(
        &[mask(12), mask(13).with(75, 1)],
        &[
            ([4, 8], [0xff0; 2]),
            ([28, 8], [0xf000_0000; 2]),
            ([36, 8], [0, 0xff0]),
            ([4, 40], [0xffff_fff0, 0xff0]),
        ],
    );
}

#[test]
fn a_special_function_reads_either_half_and_writes_the_low_one() {
    let log2 = |result| op(0x308, result, 0).b(0).with(62, 1).with(73, 1).with(74, 3);
    check_inputs(
        &[log2(12), log2(13).with(60, 1)],
        &[([halves(-8.0, 0.25)], [halves(3.0, 0.0), halves(-2.0, 0.0)])],
    );
}

#[test]
fn a_merge_converts_one_half_and_takes_the_other_from_c() {
    let merge = |result, source, c| op(0x23e, result, RZ).b(source).c(c).with(78, 1);
    let truncate = |result| op(0x305, result, 0).b(13).with(72, 1).with(75, 2).with(78, 3).with(84, 1);
    let inputs = [6.5f32.to_bits(), (-5.75f32).to_bits()];
    check_inputs(
        &[merge(12, 0, RZ), merge(13, 1, 12), merge(14, 0, 13).with(72, 1)],
        &[(inputs, [halves(6.5, 0.0), halves(-5.75, 6.5), halves(6.5, 6.5)])],
    );
    check_inputs(
        &[merge(13, 0, RZ), merge(13, 1, 13), truncate(12), truncate(13).with(60, 1)],
        &[(inputs, [-5i32 as u32, 6])],
    );
}

#[test]
fn an_immediate_pair_of_halves_keeps_its_signs_and_ignores_the_third_register() {
    let add = |result, value| op(0x430, result, RZ).b(value).with(72, 1).with(74, 2);
    let body =
        [add(12, halves(1.5, 1.5)), add(13, halves(-0.5, -0.5)), op(0x432, 14, 0).b(halves(2.0, -2.0)).c(1)];
    check_inputs(
        &body,
        &[([halves(3.0, 5.0), halves(7.0, 7.0)], [halves(1.5, 1.5), halves(-0.5, -0.5), halves(6.0, -10.0)])],
    );
}

#[test]
fn halves_are_rotated_with_one_negated_and_widened() {
    let fma = |result| op(0x231, result, 0).b(1).c(RZ);
    let widen = op(0x230, 14, RZ).b(1).with(60, 3).with(72, 1).with(78, 1);
    check_inputs(
        &[fma(12), fma(13).with(86, 1), widen],
        &[([halves(2.0, 3.0), halves(5.0, 7.0)], [halves(10.0, 21.0), halves(-14.0, 15.0), 7f32.to_bits()])],
    );
}

#[test]
fn a_float_selection_keeps_each_operands_modifiers() {
    let body = [isetp(0, NE, 0, 0), op(0x208, 12, 1).b(1).with(63, 1).with(73, 1)];
    let [plus, minus] = [2.5f32, -2.5].map(f32::to_bits);
    check_inputs(&body, &[([1, minus], [plus]), ([0, plus], [minus]), ([0, 0x7fc0_0001], [0xffc0_0001])]);
}

#[test]
fn a_high_product_adds_a_whole_pair() {
    let high = |result, carry| op(0x227, result, 0).b(1).c(2).with(81, carry).with(87, PT | 8);
    let body = [high(12, 1), high(13, PT).with(73, 1), op(0x807, 14, RZ).b(1).with(87, 1 | 8)];
    check_inputs(
        &body,
        &[([u32::MAX, 1, 1, 4000], [4001, 4000, 0]), ([u32::MAX, 2, 0, u32::MAX], [0, u32::MAX - 1, 1])],
    );
}

#[test]
fn an_extended_product_adds_its_carry_and_complements() {
    let extended = |result| op(0x224, result, RZ).b(RZ).c(1).with(73, 3).with(81, PT);
    let body = [isetp(0, GE, 0, 0x20), extended(12), extended(13).with(75, 1)];
    check_inputs(&body, &[([0x40, 100], [101, -100i32 as u32]), ([1, 100], [100, -101i32 as u32])]);
}

#[test]
fn uniform_predicates_are_saved_by_their_mask_bits() {
    let set = |predicate| op(0x886, 63, 0).with(81, predicate).with(87, PT);
    let save = |mask| op(0x883, 6, 63).b(mask).with(91, 1);
    let body = [
        set(0),
        set(6),
        save(1),
        from_uniform(12, 6),
        save(0x40),
        from_uniform(13, 6),
        save(8),
        from_uniform(14, 6),
        save(0x7f),
        from_uniform(15, 6),
    ];
    check(&body, 1, |_| [1, 0x40, 0, 0x41]);
    assert_refused(
        &assemble(&[op(0x883, 6, 5).b(0x40).with(91, 1), exit()]),
        json!({}),
        "UP2UR with a merge source",
    );
}

#[test]
fn the_scale_of_a_shared_address_does_not_depend_on_the_size() {
    for (width, words) in [(B32, 1), (B64, 2), (B128, 4)] {
        for (field, scale) in (0..).zip([1, 4, 8, 16]) {
            let store = Word(sts(width, 0, 4).with(78, field).offset(0x900).0 | 2 << 16);
            let body = [
                store,
                lds(width, 12, RZ).offset(48 * scale + 0x900),
                mov(0, 0),
                lds(B32, 15, 1).with(78, field).offset(0x900),
            ];
            let loaded = [0, 1, 2].map(|word| if word < words { 77 + word } else { 0 });
            check_inputs(&body, &[([48, 48, 0, 0, 77, 78, 79, 80], [loaded[0], loaded[1], loaded[2], 77])]);
        }
    }
}

#[test]
fn shared_atomics_add_count_lanes_and_compare() {
    let zero = [sts(B128, RZ, RZ).offset(0x7f0), bar()];
    let count = op(0xf8c, RZ, 0).c(63).with(78, 1).with(87, 10).with(91, 1).offset(0x7f0);
    let add = op(0x38c, RZ, RZ).b(THREAD).offset(0x7fc);
    check(
        &[&zero[..], &[and(0, THREAD, 1), count, add, bar(), lds(B128, 12, RZ).offset(0x7f0)]].concat(),
        41,
        |_| [21, 20, 0, 820],
    );

    let swap = |result| op(0x38d, result, RZ).b(0).c(1).offset(4);
    for (kind, hit, miss) in [(0, 5, 6), (3, 1, 0)] {
        let body = [sts(B32, RZ, 2).offset(4), swap(12).with(87, kind), lds(B32, 13, RZ).offset(4)];
        check_inputs(&body, &[([5, 9, 5], [hit, 9])]);
        check_inputs(&body, &[([5, 9, 6], [miss, 6])]);
    }
}

/// Lane n stores word n, and rows are 16 bytes. The mode's bit is where other accesses have their scale.
#[test]
fn a_transposed_matrix_load_sees_what_other_lanes_store_before_it_and_not_after() {
    let store = |value| sts(B32, THREAD, value).with(78, 1);
    let body = [
        mad(0, THREAD, 0x2_0002, RZ),
        add_immediate(0, 0, 0x1_0000),
        store(0),
        mad(1, THREAD, 16, RZ),
        op(0x83b, 12, 1).with(78, 1),
        store(RZ),
    ];
    check(&body, 32, |lane| {
        let element = |row| 8 * row + lane / 4;
        [element(2 * (lane % 4) + 1) << 16 | element(2 * (lane % 4))]
    });
}

#[test]
fn a_uniform_register_is_added_to_every_kind_of_address() {
    let with_uniform = |word: Word, at, register| word.with(at, register).with(91, 1);
    let (base, eight) = (uldc(B64, 4, 0, 0), umov(6, 8));
    let shared = [
        with_uniform(op(0x988, 0, 0).b(1).with(73, B32), 64, 6),
        with_uniform(op(0x98c, 12, 0).b(1), 64, 6),
        with_uniform(lds(B32, 13, RZ).offset(-4), 32, 7),
    ];
    let local = [
        with_uniform(op(0x987, 0, 0).b(1).with(73, B32).with(84, 1), 64, 6),
        with_uniform(ldl(B32, 14, RZ).offset(4), 32, 6),
    ];
    check_inputs(&[&[eight, umov(7, 16)], &shared[..], &local].concat(), &[([4, 21], [21, 42, 21])]);

    // Word 2 of the record is reached from the base by 32 bits, and from the record's own address by the pair UR6.
    let narrow = |opcode, destination| global(op(opcode, destination, 0)).with(91, 1);
    let wide =
        |opcode, destination, is_pair| global(op(opcode, destination, RECORD)).with(is_pair, 1).with(91, 1);
    let updates = [
        narrow(0x986, 0).b(1).c(4).with(73, B32),
        wide(0x98e, 0, 90).b(1).c(6),
        wide(0x9a8, 12, 70).b(1).c(6).with(81, PT),
    ];
    let loads =
        [narrow(0x981, 13).b(4), wide(0x981, 14, 90).b(6)].map(|load| load.with(73, B32).with(81, PT));
    check_inputs(&[&[base, eight, umov(7, 0)], &updates[..], &loads].concat(), &[([8, 5], [10, 15, 15])]);
}

#[test]
fn saving_and_widening_the_active_lanes_changes_no_result() {
    let (save, restore) = (op(0xf55, 15, 0x1a), op(0xf56, 15, 0x1a));
    let shuffle = op(0xf89, 12, THREAD).with(40, 0x1c03).with(53, 1).with(58, 3).with(81, PT);
    check(&[save, restore.with(84, 1), shuffle, restore, ballot(13, PT)], 8, |thread| [thread ^ 1, 0xff]);
}

#[test]
fn a_warp_sync_brings_lanes_together_and_orders_their_accesses() {
    let sync = op(0x948, 0, 0).b(u32::MAX).with(87, PT);
    let apart = [
        isetp(0, LT, THREAD, 5),
        bra(2).when(0),
        add_immediate(0, THREAD, 100),
        sts(B32, THREAD, 0).with(78, 1),
    ];
    check(
        &[&apart[..], &[sync, ballot(12, PT), xor(1, THREAD, 31), lds(B32, 13, 1).with(78, 1)]].concat(),
        32,
        |thread| [u32::MAX, if thread ^ 31 < 5 { 0 } else { (thread ^ 31) + 100 }],
    );
    assert_refused(
        &with_records(&[isetp(0, LT, THREAD, 5), bra(3).when(0), sync, bra(2), sync]),
        json!({"local": [32]}),
        "another `WARPSYNC`",
    );
}

#[test]
fn a_fence_on_the_virtual_channel_publishes_a_store() {
    let (fence, errors) = (op(0x992, 0, 0).with(76, 5), op(0x9ab, 0, 0));
    let neighbour = [xor(0, THREAD, 1), op(0x625, 2, 0).constant(0, 0).c(19).with(81, PT), ldg(B32, 12, 2)];
    check(&[&[stg(B32, RECORD, THREAD), fence, errors], &neighbour[..]].concat(), 2, |thread| [thread ^ 1]);
}

#[test]
fn turing_has_its_own_field_for_consistency() {
    let load = |order, scope| {
        op(0x381, 12, RECORD)
            .with(72, 1)
            .with(73, B32)
            .with(77, scope)
            .with(79, order)
            .with(81, PT)
            .with(84, 1)
    };
    let text = |word| load_turing(&[word, exit()]).disassemble().unwrap_or_else(|error| error.to_string());
    for (order, scope, name) in [
        (0, 3, "LDG.E.CONSTANT "),
        (1, 3, "LDG.E "),
        (2, 0, "LDG.E.STRONG.CTA "),
        (2, 2, "LDG.E.STRONG.GPU "),
        (3, 3, "unknown modifier"),
    ] {
        assert!(text(load(order, scope)).contains(name), "{}", text(load(order, scope)));
    }
}

fn load_turing(code: &[Word]) -> anywarp::Module {
    load(&assemble(code), json!({"arch": "sm75"})).unwrap()
}

/// The workgroup's number at 0, the input at 0x10, outputs at 0x120 and primitives at 0x400.
fn check_stage_memory<const N: usize>(body: &[Word], threads: u32, expected: impl Fn(u32) -> [u32; N]) {
    let module =
        load(&with_records(body), json!({"stage_memory": [0, 0x10, 0x120, 0x400], "shared": 0x800})).unwrap();
    for (name, device) in all_devices() {
        let results =
            run_module(&device, &module, &vec![Vec::new(); threads as usize], |launch, _| launch).unwrap();
        (0..).zip(results).for_each(|(thread, found)| {
            assert_eq!(found[..N], expected(thread), "thread {thread} on {name}")
        });
    }
}

fn stage_store(mode: u32, address: u32, offset: i32, value: u32) -> Word {
    op(0x927, 0, address).b(value).offset(offset).with(72, mode)
}

#[test]
fn stage_memory_is_read_and_written_at_the_jobs_offsets() {
    let read = |mode, result, offset| op(0x923, result, RZ).offset(offset).with(72, mode);
    let fill = [mov(0, 7), mov(1, 8), mov(2, 4), sts(B32, RZ, 0), sts(B32, RZ, 1).offset(0x30)];
    let write = [
        stage_store(0xf8, 2, 0x7c, 0),
        stage_store(0xb8, RZ, 0x10, 1),
        lds(B32, 14, RZ).offset(0x1a0),
        lds(B32, 15, RZ).offset(0x130),
    ];
    check_stage_memory(&[&fill[..], &[read(0x78, 12, 0), read(0x38, 13, 0x20)], &write].concat(), 1, |_| {
        [7, 8, 7, 8]
    });
}

#[test]
fn the_count_of_primitives_is_cleared_and_then_set_beside_bytes_that_neighbours_write() {
    let (index, count) = (stage_store(0x80, THREAD, 4, THREAD), |value| stage_store(0x88, RZ, 3, value));
    let set = [isetp(0, EQ, THREAD, 9), mov(0, 300), count(0).when(0)];
    let read = [bar(), lds(B128, 12, RZ).offset(0x400)];
    check_stage_memory(&[&[index, count(RZ)], &set[..], &read].concat(), 32, |_| {
        [300, 0x0302_0100, 0x0706_0504, 0x0b0a_0908]
    });
    check_stage_memory(&[&set[..], &[bar(), count(RZ)], &read].concat(), 32, |_| [0]);
}

#[test]
fn stage_memory_outside_a_task_or_mesh_shader_is_refused() {
    assert_refused(
        &assemble(&[stage_store(0xb8, 1, 0x10, 2), exit()]),
        json!({}),
        "outside a task or mesh shader",
    );
}

#[test]
fn a_shader_for_a_renderer_cannot_be_launched() {
    let module =
        anywarp::Module::load(anywarp_testing::fixture("graphics/built/lighting.frag.json")).unwrap();
    for device in devices() {
        let error = module.kernel(&device, "lighting.frag").unwrap_err();
        assert!(error.to_string().contains("shader and cannot be launched"), "{error}");
    }
}
