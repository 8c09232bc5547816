//! Vector instructions on integers.

use super::harness::*;

fn signed(word: u32, bits: u32) -> i64 {
    ((word << (32 - bits)) as i32 >> (32 - bits)).into()
}

fn fields(word: u32, bits: u32) -> impl Iterator<Item = u32> {
    (0..32).step_by(bits as usize).map(move |first| word >> first & u32::MAX >> (32 - bits))
}

fn differences(a: u32, b: u32, bits: u32, is_masked: bool) -> u32 {
    fields(a, bits)
        .zip(fields(b, bits))
        .filter(|&(_, b)| b != 0 || !is_masked)
        .map(|(a, b)| a.abs_diff(b))
        .sum()
}

fn median<T: Ord + Copy>(mut three: [T; 3]) -> T {
    three.sort();
    three[1]
}

fn two(name: &str) -> String {
    let (name, modifiers) = name.split_once(' ').unwrap_or((name, ""));
    format!("v_{name} v16, v10, v12 {modifiers}")
}

fn three(name: &str) -> String {
    two(name).replacen("v12", "v12, v14", 1)
}

fn permuted(a: u32, b: u32, c: u32) -> u32 {
    let bytes = (u64::from(a) << 32 | u64::from(b)).to_le_bytes();
    u32::from_le_bytes(c.to_le_bytes().map(|selector| match usize::from(selector & 15) {
        index @ 0..8 => bytes[index],
        index @ 8..12 => (bytes[2 * (index - 8) + 1] as i8 >> 7) as u8,
        12 => 0,
        _ => 0xff,
    }))
}

#[test]
#[rustfmt::skip]
fn words() {
    check(&[
        word(two("subrev_nc_u32"), |a, b, _| b.wrapping_sub(a)),
        word(two("add_nc_u32 clamp"), |a, b, _| a.saturating_add(b)),
        word(two("sub_nc_u32 clamp"), |a, b, _| a.saturating_sub(b)),
        word(two("add_nc_i32 clamp"), |a, b, _| (a as i32).saturating_add(b as i32) as u32),
        word(two("sub_nc_i32 clamp"), |a, b, _| (a as i32).saturating_sub(b as i32) as u32),
        word(two("mul_i32_i24"), |a, b, _| (signed(a, 24) * signed(b, 24)) as u32),
        word(two("mul_hi_i32_i24"), |a, b, _| ((signed(a, 24) * signed(b, 24)) >> 32) as u32),
        word(two("mul_hi_u32_u24"), |a, b, _| ((u64::from(a << 8 >> 8) * u64::from(b << 8 >> 8)) >> 32) as u32),
        word(two("mul_hi_i32"), |a, b, _| ((signed(a, 32) * signed(b, 32)) >> 32) as u32),
        word(three("mad_i32_i24"), |a, b, c| ((signed(a, 24) * signed(b, 24)) as u32).wrapping_add(c)),
        word(three("mad_i32_i16 op_sel:[1,0,0,0]"), |a, b, c| ((signed(a >> 16, 16) * signed(b, 16)) as u32).wrapping_add(c)),
        word(three("mad_u32_u16 clamp"), |a, b, c| ((a & 0xffff) * (b & 0xffff)).saturating_add(c)),
        word(two("xnor_b32"), |a, b, _| !(a ^ b)),
        word(three("xad_u32"), |a, b, c| (a ^ b).wrapping_add(c)),
        word(three("add_lshl_u32"), |a, b, c| a.wrapping_add(b).wrapping_shl(c)),
        word(three("bfe_u32"), |a, b, c| a.wrapping_shr(b) & ((1 << (c & 31)) - 1)),
        word(three("bfe_i32"), |a, b, c| if c & 31 == 0 { 0 } else { signed((a as i32).wrapping_shr(b) as u32, c & 31) as u32 }),
        word(three("bfi_b32"), |a, b, c| a & b | !a & c),
        word(two("bfm_b32"), |a, b, _| ((1u32 << (a & 31)) - 1).wrapping_shl(b)),
        word(three("alignbit_b32"), |a, b, c| ((u64::from(a) << 32 | u64::from(b)) >> (c & 31)) as u32),
        word(three("alignbyte_b32"), |a, b, c| ((u64::from(a) << 32 | u64::from(b)) >> (c % 4 * 8)) as u32),
        word(format!("v_and_b32 v14, 0xf0f0f0f, v14; {}", three("perm_b32")), permuted),
        word(two("bcnt_u32_b32"), |a, b, _| a.count_ones().wrapping_add(b)),
        word("v_clz_i32_u32 v16, v10", |a, _, _| if a == 0 { !0 } else { a.leading_zeros() }),
        word("v_ctz_i32_b32 v16, v10", |a, _, _| if a == 0 { !0 } else { a.trailing_zeros() }),
        word("v_cls_i32 v16, v10", |a, _, _| if a == 0 || a == !0 { !0 } else { a.leading_zeros().max(a.leading_ones()) }),
        word(three("med3_i32"), |a, b, c| median([a, b, c].map(|x| x as i32)) as u32),
        word(three("med3_u32"), |a, b, c| median([a, b, c])),
        word(three("minmax_u32"), |a, b, c| a.min(b).max(c)),
        word(three("maxmin_i32"), |a, b, c| (a as i32).max(b as i32).min(c as i32) as u32),
        word(three("max3_u32"), |a, b, c| a.max(b).max(c)),
        word(three("lerp_u8"), |a, b, c| (0..4).map(|n| 8 * n).map(|n| ((a >> n & 255) + (b >> n & 255) + (c >> n & 1)) >> 1 << n).sum()),
        word(three("sad_u8"), |a, b, c| differences(a, b, 8, false).wrapping_add(c)),
        word(three("sad_hi_u8"), |a, b, c| (differences(a, b, 8, false) << 16).wrapping_add(c)),
        word(three("sad_u16"), |a, b, c| differences(a, b, 16, false).wrapping_add(c)),
        word(three("sad_u32"), |a, b, c| a.abs_diff(b).wrapping_add(c)),
        word(three("msad_u8"), |a, b, c| differences(a, b, 8, true).wrapping_add(c)),
        word(three("dot4_i32_iu8 neg_lo:[1,0,0]"), |a, b, c| fields(a, 8).zip(fields(b, 8)).fold(c, |sum, (a, b)| sum.wrapping_add((signed(a, 8) * i64::from(b)) as u32))),
        word(three("dot8_i32_iu4 neg_lo:[1,1,0] clamp"), |a, b, c| (c as i32).saturating_add(fields(a, 4).zip(fields(b, 4)).map(|(a, b)| (signed(a, 4) * signed(b, 4)) as i32).sum()) as u32),
        word(three("dot8_u32_u4 clamp"), |a, b, c| c.saturating_add(fields(a, 4).zip(fields(b, 4)).map(|(a, b)| a * b).sum())),
        word(two("cvt_pk_u16_u32"), |a, b, _| a.min(0xffff) | b.min(0xffff) << 16),
        word(two("cvt_pk_i16_i32"), |a, b, _| [b, a].iter().fold(0, |both, &x| both << 16 | (x as i32).clamp(-32768, 32767) as u32 & 0xffff)),
        word("v_cvt_i32_i16 v16, v10", |a, _, _| signed(a, 16) as u32),
        word("v_swap_b32 v16, v10", |a, _, _| a),
        word("v_dual_mov_b32 v12, v10 :: v_dual_add_nc_u32 v3, v12, v14; v_xor_b32 v16, v3, v12", |a, b, c| b.wrapping_add(c) ^ a),
        case("v_cndmask_b32 v16, -v10, |v12|, VCC", |lane| lane.low(if lane.vcc() { lane.own().b as u32 & !0 >> 1 } else { lane.own().a as u32 ^ 1 << 31 })),
        case("s_and_b32 m0, s20, 3; v_movrels_b32 v16, v11", |lane| {
            let Inputs { a, b, c, .. } = lane.own();
            lane.low([a >> 32, b, b >> 32, c][lane.wave[0].a as usize & 3] as u32)
        }),
        case("s_and_b32 m0, s20, 3; v_movreld_b32 v14, v10", |lane| match lane.wave[0].a & 3 {
            2 => lane.low(lane.own().a as u32),
            3 => lane.own().a << 32 | lane.own().d & 0xffff_ffff,
            _ => lane.own().d,
        }),
    ]);
}

#[test]
#[rustfmt::skip]
fn halves_leave_the_other_half_alone() {
    let both = |model: fn(u16, u16, u16) -> u16| move |a: u32, b: u32, c: u32| {
        u32::from(model(a as u16, b as u16, c as u16)) | u32::from(model((a >> 16) as u16, (b >> 16) as u16, (c >> 16) as u16)) << 16
    };
    check(&[
        short(two("add_nc_u16"), |a, b, _| a.wrapping_add(b)),
        short(two("sub_nc_i16 clamp"), |a, b, _| (a as i16).saturating_sub(b as i16) as u16),
        short(two("mul_lo_u16"), |a, b, _| a.wrapping_mul(b)),
        short(three("mad_i16"), |a, b, c| a.wrapping_mul(b).wrapping_add(c)),
        short(two("lshlrev_b16"), |a, b, _| b << (a & 15)),
        short(two("lshrrev_b16"), |a, b, _| b >> (a & 15)),
        short(two("ashrrev_i16"), |a, b, _| (b as i16 >> (a & 15)) as u16),
        short(three("med3_i16"), |a, b, c| median([a, b, c].map(|x| x as i16)) as u16),
        short("v_max_u16 v16, v10, 0x1234", |a, _, _| a.max(0x1234)),
        short("v_min_i16 v16, v10, -3", |a, _, _| (a as i16).min(-3) as u16),
        case("v_sat_pk_u8_i16 v16, v10", |lane| {
            let [low, high] = [0, 16].map(|first| ((lane.own().a >> first) as i16).clamp(0, 255) as u64);
            lane.own().d >> 16 << 16 | high << 8 | low
        }),
        case(two("add_nc_u16 op_sel:[1,0,1]"), |lane| {
            let Inputs { a, b, d, .. } = lane.own();
            d & !0xffff_0000 | (((a >> 16) + (b & 0xffff)) & 0xffff) << 16
        }),
        // `v_not_b16 v16.h, v10.h`, which LLVM 19 cannot write.
        case(".long 0x7f20d38a", |lane| lane.own().d & !0xffff_0000 | !lane.own().a & 0xffff_0000),
        word(three("pk_mad_u16"), both(|a, b, c| a.wrapping_mul(b).wrapping_add(c))),
        word(two("pk_sub_i16 clamp"), both(|a, b, _| (a as i16).saturating_sub(b as i16) as u16)),
        word(two("pk_ashrrev_i16"), both(|a, b, _| (b as i16 >> (a & 15)) as u16)),
        word(two("pk_max_u16 op_sel:[1,0] op_sel_hi:[0,0]"), |a, b, _| (a >> 16).max(b & 0xffff) | (a & 0xffff).max(b & 0xffff) << 16),
        word("v_pk_add_u16 v16, v10, 5", |a, _, _| a & !0xffff | a.wrapping_add(5) & 0xffff),
    ]);
}

#[test]
#[rustfmt::skip]
fn carries_and_pairs() {
    let carry = |code: &str| format!("{code}; v_cndmask_b32 v17, 0, 1, VCC");
    let low = |pair: u64| pair & 0xffff_ffff;
    let sliding = |is_masked| move |a: u64, b: u64, c: u64| {
        (0..4).map(|n| ((u64::from(differences((a >> (8 * n)) as u32, b as u32, 8, is_masked)) + (c >> (16 * n) & 0xffff)) & 0xffff) << (16 * n)).sum()
    };
    check_everywhere(&[32], &[
        pair("v_add_co_u32 v16, VCC, v10, v12; v_add_co_ci_u32 v17, VCC, v11, v13, VCC", |a, b, _| a.wrapping_add(b)),
        pair("v_subrev_co_u32 v16, SAVED, v10, v12; v_subrev_co_ci_u32 v17, null, v11, v13, SAVED", |a, b, _| b.wrapping_sub(a)),
        case(carry("v_add_co_ci_u32 v16, VCC, v10, v12, VCC"), move |lane| low(lane.own().a) + low(lane.own().b) + u64::from(lane.vcc())),
        case(carry("v_sub_co_ci_u32 v16, VCC, v10, v12, VCC"), move |lane| low(lane.own().a).wrapping_sub(low(lane.own().b) + u64::from(lane.vcc())) & 0x1_ffff_ffff),
        pair("v_mad_i64_i32 v[16:17], null, v10, v12, v[14:15]", |a, b, c| ((signed(a as u32, 32) * signed(b as u32, 32)) as u64).wrapping_add(c)),
        pair(carry("v_mad_u64_u32 v[16:17], VCC, v10, v12, v[14:15]"), move |a, b, c| {
            let (sum, carries) = (low(a) * low(b)).overflowing_add(c);
            low(sum) | u64::from(carries) << 32
        }),
        pair("v_ashrrev_i64 v[16:17], v12, v[10:11]", |a, b, _| (a as i64 >> (b & 63)) as u64),
        pair("v_lshlrev_b64 v[16:17], v12, -2", |_, b, _| (-2i64 as u64) << (b & 63)),
        pair("v_qsad_pk_u16_u8 v[16:17], v[10:11], v12, v[14:15]", sliding(false)),
        pair("v_mqsad_pk_u16_u8 v[16:17], v[10:11], v12, v[14:15]", sliding(true)),
    ]);
}

#[test]
fn every_comparison() {
    let mut cases = Vec::new();
    for (ty, bits) in [("i16", 16), ("u16", 16), ("i32", 32), ("u32", 32), ("i64", 64), ("u64", 64)] {
        let number = move |x: u64| {
            if ty.starts_with('i') {
                i128::from((x << (64 - bits)) as i64)
            } else {
                i128::from(x << (64 - bits))
            }
        };
        let operands = if bits == 64 { "v[10:11], v[12:13]" } else { "v10, v12" };
        for (name, outcomes) in
            [("lt", "<"), ("eq", "="), ("le", "<="), ("gt", ">"), ("ne", "<>"), ("ge", ">=")]
        {
            let holds = move |lane: Lane| {
                outcomes.contains(
                    ['<', '=', '>'][(number(lane.own().a).cmp(&number(lane.own().b)) as i32 + 1) as usize],
                )
            };
            cases.push(case(
                format!("v_cmp_{name}_{ty} SAVED, {operands}; v_cndmask_b32 v16, 0, 1, SAVED"),
                move |lane| lane.low(holds(lane).into()),
            ));
        }
    }
    cases.push(case("v_cmpx_lt_u32 v10, v12; v_mov_b32 v16, 7", |lane| {
        if (lane.own().a as u32) < lane.own().b as u32 { lane.low(7) } else { lane.own().d }
    }));
    check(&cases);
}
