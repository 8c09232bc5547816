//! Loads, stores and atomics in every space.

use super::harness::*;

/// Each lane has 32 bytes of LDS at v3. Its first 16 start as `a` and `b`.
fn in_lds(code: &str) -> String {
    format!("v_lshlrev_b32 v3, 5, v2; ds_store_b128 v3, v[10:13]; {code}")
}

fn bytes_from(lane: Lane, offset: u32) -> u64 {
    ((u128::from(lane.own().b) << 64 | u128::from(lane.own().a)) >> (8 * offset)) as u64
}

#[test]
#[rustfmt::skip]
fn small_wide_and_misaligned_accesses() {
    // v[4:5] is a flat address of the lane's own `a` and `b`: in LDS, in scratch or in its record.
    let flat = |code: &str| in_lds(&format!(
        "scratch_store_b128 off, v[10:13], off offset:32; s_mov_b64 s[26:27], src_shared_base; s_mov_b64 s[28:29], src_private_base;
        v_add_co_u32 v4, SAVED, s4, v1; v_add_co_ci_u32 v5, null, s5, 0, SAVED; v_cndmask_b32 v4, v4, v3, VCC; v_cndmask_b32 v5, v5, s27, VCC;
        v_cmp_gt_i32 VCC, 0, v14; v_cndmask_b32 v4, v4, 32, VCC; v_cndmask_b32 v5, v5, s29, VCC; {code}"
    ));
    check_everywhere(&[32], &[
        case("global_load_i8 v16, v1, s[4:5] offset:3", |lane| lane.low(bytes_from(lane, 3) as i8 as u32)),
        case("global_load_d16_hi_i8 v16, v1, s[4:5] offset:1", |lane| lane.own().d & !0xffff_0000 | u64::from(bytes_from(lane, 1) as i8 as u16) << 16),
        case("global_load_d16_b16 v16, v1, s[4:5] offset:3", |lane| lane.own().d & !0xffff | bytes_from(lane, 3) & 0xffff),
        case("v_and_b32 v3, 7, v14; v_add3_u32 v3, v3, v1, 16; global_load_b64 v[16:17], v3, s[4:5] offset:-16", |lane| bytes_from(lane, lane.own().c as u32 & 7)),
        case("global_load_b96 v[15:17], v1, s[4:5] offset:2", |lane| bytes_from(lane, 6)),
        pair("global_store_b64 v1, v[10:11], s[4:5] offset:224; global_store_d16_hi_b16 v1, v12, s[4:5] offset:227; global_load_b64 v[16:17], v1, s[4:5] offset:224",
            |a, b, _| a & !0xff_ff00_0000 | (b & 0xffff_0000) << 8),
        case(in_lds("ds_load_2addr_b32 v[16:17], v3 offset0:3 offset1:1"), |lane| lane.own().b >> 32 | lane.own().a >> 32 << 32),
        case(in_lds("ds_store_2addr_stride64_b32 v3, v14, v15 offset0:8 offset1:16; ds_load_b32 v16, v3 offset:2048; ds_load_b32 v17, v3 offset:4096"), |lane| lane.own().c),
        case(in_lds("ds_store_b32 v3, v14 offset:3; ds_load_b64 v[16:17], v3 offset:1"), |lane| bytes_from(lane, 1) & !0xffff_ffff_0000 | (lane.own().c & 0xffff_ffff) << 16),
        case(in_lds("ds_load_u8_d16 v16, v3 offset:9"), |lane| lane.own().d & !0xffff | bytes_from(lane, 9) & 0xff),
        word("s_mov_b32 m0, 64; ds_store_addtid_b32 v10 offset:8; v_lshlrev_b32 v3, 2, v2; ds_load_b32 v16, v3 offset:72", |a, _, _| a),
        case("s_mov_b32 s26, 4; v_and_b32 v3, 7, v14; scratch_store_b128 off, v[10:13], s26; scratch_load_b64 v[16:17], v3, s26", |lane| bytes_from(lane, lane.own().c as u32 & 7)),
        case(flat("flat_load_b64 v[16:17], v[4:5] offset:5"), |lane| bytes_from(lane, 5)),
        case("v_readlane_b32 s28, v1, 0; s_load_b64 s[26:27], s[4:5], s28 offset:8; v_mov_b32 v16, s26; v_mov_b32 v17, s27", |lane| lane.wave[0].b),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_buffer_reads_zeros_beyond_its_range() {
    // The descriptor starts at the wave's first record.
    let through = |stride: u32, records: u32, check: u32, code: &str| format!(
        "v_readlane_b32 s28, v1, 0; s_add_u32 s28, s28, s4; s_addc_u32 s29, s5, 0; s_or_b32 s29, s29, {}; s_mov_b32 s30, {records};
        s_mov_b32 s31, {}; v_lshlrev_b32 v3, 8, v2; {code}", stride << 16, check << 28 | 0x4000
    );
    check_everywhere(&[32], &[
        // The scalar offset counts against the size of a raw buffer, and each word has a check of its own.
        case(through(0, 5 * 256 + 12, 3, "buffer_load_b64 v[16:17], v3, s[28:31], 8 offen"), |lane| match lane.index {
            ..5 => lane.own().b,
            5 => lane.own().b & 0xffff_ffff,
            _ => 0,
        }),
        case(through(0, 4, 3, "buffer_load_b64 v[16:17], v3, s[28:31], 8 offen"), |_| 0),
        case(through(0, 3 * 256 + 200, 3, "s_mov_b32 s26, 244; buffer_store_b32 v10, v3, s[28:31], s26 offen; global_load_b32 v16, v1, s[4:5] offset:244"), |lane| {
            lane.low(if lane.index < 3 { lane.own().a as u32 } else { 0 })
        }),
        // It does not count against a record's.
        case(through(4, 1, 0, "buffer_load_b32 v16, off, s[28:31], 8"), |lane| lane.low(lane.wave[0].b as u32)),
        // The later words of an access at the last offset do not wrap into range.
        case(through(0, 256, 3, "v_mov_b32 v3, -4; buffer_load_b64 v[16:17], v3, s[28:31], 0 offen"), |_| 0),
        // Without a format nothing is bound.
        case(through(0, 256, 3, "s_mov_b32 s31, 0x30000000; buffer_load_b64 v[16:17], off, s[28:31], 0"), |_| 0),
        // The format is a float of 32 bits, and the second channel is the constant 1.
        case(through(4, 0, 1, "s_mov_b32 s31, 0x1001600c; buffer_load_format_xy v[16:17], v2, s[28:31], 0 idxen"), |_| u64::from(1f32.to_bits()) << 32),
        case(through(256, 9, 1, "buffer_load_u16 v16, v2, s[28:31], 0 idxen offset:18"), |lane| lane.low(if lane.index < 9 { lane.own().c as u32 >> 16 } else { 0 })),
        case(through(256, 9, 0, "buffer_store_b32 v10, v2, s[28:31], 0 idxen offset:240; global_load_b32 v16, v1, s[4:5] offset:240"), |lane| {
            lane.low(if lane.index < 9 { lane.own().a as u32 } else { 0 })
        }),
        case(through(0, 12, 3, "s_buffer_load_b64 s[26:27], s[28:31], 8; v_mov_b32 v16, s26; v_mov_b32 v17, s27"), |lane| lane.wave[0].b & 0xffff_ffff),
    ]);
}

/// Each gives the old word in v16, and the new one in v17.
#[test]
fn atomics() {
    type Update = fn(u32, u32, u32) -> u32;
    let updates: [(&str, &str, Update); 9] = [
        ("sub_rtn_u32", "sub_u32", |old, x, _| old.wrapping_sub(x)),
        ("min_rtn_i32", "min_i32", |old, x, _| (old as i32).min(x as i32) as u32),
        ("max_rtn_u32", "max_u32", |old, x, _| old.max(x)),
        ("inc_rtn_u32", "inc_u32", |old, x, _| if old >= x { 0 } else { old + 1 }),
        ("dec_rtn_u32", "dec_u32", |old, x, _| if old == 0 || old > x { x } else { old - 1 }),
        ("storexchg_rtn_b32", "swap_b32", |_, x, _| x),
        ("cmpstore_rtn_b32", "cmpswap_b32", |old, x, expected| if old == expected { x } else { old }),
        ("mskor_rtn_b32", "", |old, mask, bits| old & !mask | bits),
        ("", "csub_u32", |old, x, _| old.saturating_sub(x)),
    ];
    let mut cases = Vec::new();
    for (shared, global, update) in updates {
        let model = move |a: u64, b: u64, c: u64| {
            a & 0xffff_ffff | u64::from(update(a as u32, c as u32, b as u32)) << 32
        };
        let [data, pair_of_data] = if shared.starts_with(['c', 'm']) && shared.ends_with("b32") {
            ["v14, v12", "v[14:15]"]
        } else {
            ["v14"; 2]
        };
        cases.extend(
            (!shared.is_empty())
                .then(|| pair(in_lds(&format!("ds_{shared} v16, v3, {data}; ds_load_b32 v17, v3")), model)),
        );
        let code = format!(
            "v_mov_b32 v15, v12; global_store_b32 v1, v10, s[4:5] offset:224; global_atomic_{global} v16, v1, {pair_of_data}, s[4:5] offset:224 glc;
            global_load_b32 v17, v1, s[4:5] offset:224 glc"
        );
        cases.extend((!global.is_empty()).then(|| pair(code, model)));
    }
    cases
        .push(pair(in_lds("ds_add_u64 v3, v[14:15]; ds_load_b64 v[16:17], v3"), |a, _, c| a.wrapping_add(c)));
    cases.push(case(
        "v_mov_b32 v3, 0; v_mov_b32 v4, 0.5; ds_store_b32 v3, v3; ds_add_f32 v3, v4; ds_load_b32 v16, v3",
        |lane| lane.low((lane.active_lanes().count_ones() as f32 / 2.0).to_bits()),
    ));
    check_everywhere(&[32], &cases);
}
