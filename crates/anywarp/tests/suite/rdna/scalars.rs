//! The scalar unit.

use super::harness::*;

/// Its result is s[26:27], which starts as `c`. SCC starts as bit 0 of `c`, and then flips the result's top bit.
fn scalar(code: &str, model: impl Fn(u64, u64, u64, bool) -> (u64, bool) + 'static) -> Case {
    let code = format!(
        "s_mov_b64 s[26:27], s[24:25]; s_bitcmp1_b32 s24, 0; s_{code}; s_cselect_b32 s28, 0x80000000, 0; v_mov_b32 v16, s26; v_xor_b32 v17, s27, s28"
    );
    case(code, move |lane| {
        let Inputs { a, b, c, .. } = lane.wave[0];
        let (result, scc) = model(a, b, c, c & 1 == 1);
        result ^ u64::from(scc) << 63
    })
}

/// On words. `None` leaves SCC as it was.
fn on_words(code: &str, model: impl Fn(u32, u32, u32) -> (u32, Option<bool>) + 'static) -> Case {
    let code = if code.contains(' ') { code.to_owned() } else { format!("{code} s26, s20, s22") };
    scalar(&code, move |a, b, c, scc| {
        let (result, flag) = model(a as u32, b as u32, c as u32);
        (c >> 32 << 32 | u64::from(result), flag.unwrap_or(scc))
    })
}

fn tested(result: u32) -> (u32, Option<bool>) {
    (result, Some(result != 0))
}

fn wide(exact: u64) -> (u32, Option<bool>) {
    (exact as u32, Some(exact >> 32 != 0))
}

fn signed((result, overflows): (i32, bool)) -> (u32, Option<bool>) {
    (result as u32, Some(overflows))
}

#[test]
#[rustfmt::skip]
fn arithmetic_and_its_condition_code() {
    let nonzero = |result: u64| (result, result != 0);
    check(&[
        on_words("add_u32", |a, b, _| wide(u64::from(a) + u64::from(b))),
        on_words("addc_u32", |a, b, c| wide(u64::from(a) + u64::from(b) + u64::from(c & 1))),
        on_words("sub_u32", |a, b, _| wide(u64::from(a).wrapping_sub(b.into()))),
        on_words("subb_u32", |a, b, c| wide(u64::from(a).wrapping_sub(u64::from(b) + u64::from(c & 1)))),
        on_words("add_i32", |a, b, _| signed((a as i32).overflowing_add(b as i32))),
        on_words("sub_i32", |a, b, _| signed((a as i32).overflowing_sub(b as i32))),
        on_words("addk_i32 s26, 0x8001", |_, _, c| signed((c as i32).overflowing_add(-0x7fff))),
        on_words("mulk_i32 s26, 0xfffd", |_, _, c| (c.wrapping_mul(-3i32 as u32), None)),
        on_words("cmovk_i32 s26, 0xff00", |_, _, c| (if c & 1 == 1 { !0xff } else { c }, None)),
        on_words("lshl3_add_u32", |a, b, _| wide(8 * u64::from(a) + u64::from(b))),
        on_words("absdiff_i32", |a, b, _| tested((a.wrapping_sub(b) as i32).unsigned_abs())),
        on_words("abs_i32 s26, s20", |a, _, _| tested((a as i32).unsigned_abs())),
        on_words("min_i32", |a, b, _| ((a as i32).min(b as i32) as u32, Some((a as i32) < b as i32))),
        on_words("max_u32", |a, b, _| (a.max(b), Some(a >= b))),
        on_words("mul_hi_i32", |a, b, _| (((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32, None)),
        on_words("add_u32 null, s20, s22", |_, _, c| (c, None)),
        on_words("nand_b32", |a, b, _| tested(!(a & b))),
        on_words("or_not1_b32", |a, b, _| tested(a | !b)),
        on_words("ashr_i32", |a, b, _| tested((a as i32).wrapping_shr(b) as u32)),
        on_words("bfe_u32", |a, b, _| tested(a.wrapping_shr(b) & 1u32.checked_shl(b >> 16 & 127).unwrap_or(0).wrapping_sub(1))),
        on_words("bfe_i32 s26, s20, 0x50003", |a, _, _| tested(((a << 24) as i32 >> 27) as u32)),
        on_words("pack_hl_b32_b16", |a, b, _| (a >> 16 | b << 16, None)),
        on_words("pack_lh_b32_b16", |a, b, _| (a & 0xffff | b & !0xffff, None)),
        on_words("sext_i32_i8 s26, s20", |a, _, _| (a as i8 as u32, None)),
        on_words("bitset0_b32 s26, s20", |a, _, c| (c & !1u32.wrapping_shl(a), None)),
        on_words("wqm_b32 s26, s20", |a, _, _| tested((0..8).map(|n| 15 << (4 * n)).filter(|quad| a & quad != 0).sum())),
        on_words("quadmask_b32 s26, s20", |a, _, _| tested((0..8).map(|n| u32::from(a >> (4 * n) & 15 != 0) << n).sum())),
        on_words("cmpk_lt_u32 s20, 0x8000", |a, _, c| (c, Some(a < 0x8000))),
        on_words("cmpk_ge_i32 s20, 0x8000", |a, _, c| (c, Some(a as i32 >= -0x8000))),
        on_words("cmp_le_i32 s20, s22", |a, b, c| (c, Some(a as i32 <= b as i32))),
        on_words("cmp_nlt_f32 s20, s22", |a, b, c| (c, Some(!f32::from_bits(a).lt(&f32::from_bits(b))))),
        on_words("cvt_i32_f32 s26, s20", |a, _, _| (f32::from_bits(a) as i32 as u32, None)),
        scalar("and_b32 m0, s24, 1; s_movrels_b32 s26, s21", |a, b, c, scc| (c >> 32 << 32 | if scc { b & 0xffff_ffff } else { a >> 32 }, scc)),
        scalar("and_b32 m0, s24, 1; s_movreld_b32 s26, s20", |a, _, c, scc| (if scc { a << 32 | c & 0xffff_ffff } else { c >> 32 << 32 | a & 0xffff_ffff }, scc)),
        scalar("xnor_b64 s[26:27], s[20:21], s[22:23]", move |a, b, _, _| nonzero(!(a ^ b))),
        scalar("lshl_b64 s[26:27], s[20:21], s22", move |a, b, _, _| nonzero(a << (b & 63))),
        scalar("bfe_i64 s[26:27], s[20:21], 0x280007", move |a, _, _, _| nonzero(((a << 17) as i64 >> 24) as u64)),
        scalar("bfm_b64 s[26:27], s20, s22", |a, b, _, scc| (((1 << (a & 63)) - 1) << (b & 63), scc)),
        scalar("brev_b64 s[26:27], s[20:21]", |a, _, _, scc| (a.reverse_bits(), scc)),
        scalar("cselect_b64 s[26:27], s[20:21], -5", |a, _, _, scc| (if scc { a } else { !4 }, scc)),
        scalar("cmov_b64 s[26:27], 0x87654321", |_, _, c, scc| (if scc { 0x8765_4321 } else { c }, scc)),
        scalar("bitreplicate_b64_b32 s[26:27], s20", |a, _, _, scc| ((0..32).map(|n| (3 * (a >> n & 1)) << (2 * n)).sum(), scc)),
        scalar("bcnt0_i32_b64 s26, s[20:21]", |a, _, c, _| (c >> 32 << 32 | u64::from(a.count_zeros()), a != !0)),
        scalar("ctz_i32_b64 s26, s[20:21]", |a, _, c, scc| (c >> 32 << 32 | u64::from(if a == 0 { !0 } else { a.trailing_zeros() }), scc)),
        scalar("bitcmp0_b64 s[20:21], s22", |a, b, c, _| (c, a >> (b & 63) & 1 == 0)),
    ]);
}

#[test]
fn each_way_to_change_exec() {
    type Combine = fn(u64, u64) -> u64;
    let ways: [(&str, Combine); 7] = [
        ("and", |s, e| s & e),
        ("or", |s, e| s | e),
        ("xor", |s, e| s ^ e),
        ("nor", |s, e| !(s | e)),
        ("and_not0", |s, e| !s & e),
        ("and_not1", |s, e| s & !e),
        ("or_not1", |s, e| s | !e),
    ];
    let cases = ways.map(|(name, combine)| {
        // The new EXEC, as a number, is what the lanes of the old one get.
        let code = format!(
            "s_mov_b32 vcc_lo, s20; s_mov_b32 vcc_hi, s21; s_{name}_saveexec_BW SAVED, VCC; s_mov_b64 s[26:27], 0; s_mov_BW VCC, EXEC;
            s_mov_BW EXEC, SAVED; s_bcnt1_i32_BW s27, VCC; v_mov_b32 v16, vcc_lo; v_mov_b32 v17, s27"
        );
        case(code, move |lane| {
            let exec = combine(lane.wave[0].a, lane.active_lanes()) & u64::MAX >> (64 - lane.wave.len());
            exec & 0xffff_ffff | u64::from(exec.count_ones()) << 32
        })
    });
    check_everywhere(&[32, 64], &cases);
}

/// Each jumps over an instruction that would spoil its result.
#[test]
#[rustfmt::skip]
fn a_long_branch_takes_its_distance_from_a_register() {
    const FORWARD: &str = "s_add_u32 s26, s26, s28; s_addc_u32 s27, s27, 0; s_setpc_b64 s[26:27]";
    const BACKWARD: &str = "s_abs_i32 s28, s28; s_sub_u32 s26, s26, s28; s_subb_u32 s27, s27, 0; s_setpc_b64 s[26:27]";
    // As Tensile writes it where it does not know the direction.
    let either = |label: &str| format!(
        "s_getpc_b64 s[26:27]; 3: s_add_i32 s28, {label}-3b, 0; s_cmp_ge_i32 s28, 0; s_cbranch_scc1 4f; {BACKWARD}; 4: {FORWARD}"
    );
    let over = |jump: String| word(format!("v_mov_b32 v16, 1; {jump}; v_mov_b32 v16, 2; 1:"), |_, _, _| 1);
    let back = |jump: String| word(format!("s_branch 2f; 1: v_mov_b32 v16, 1; s_branch 5f; 2: {jump}; v_mov_b32 v16, 2; 5:"), |_, _, _| 1);
    check_everywhere(&[32], &[
        over(format!("s_getpc_b64 s[26:27]; s_add_i32 s28, 16, 4; {FORWARD}")),
        over(format!("s_movk_i32 s28, 16; s_getpc_b64 s[26:27]; {FORWARD}")),
        over("s_getpc_b64 s[26:27]; s_add_u32 s26, 16, s26; s_addc_u32 s27, s27, 0; s_setpc_b64 s[26:27]".to_owned()),
        over(either("1f")),
        back(format!("s_getpc_b64 s[26:27]; s_add_i32 s28, -16, 4; {BACKWARD}")),
        back(either("1b")),
    ]);
}
