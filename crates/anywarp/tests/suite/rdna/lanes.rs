//! Instructions that move data between lanes, against the ISA guide's definitions.

use super::harness::*;

fn first(lane: Lane, of: usize) -> u32 {
    lane.wave[of].a as u32
}

fn if_active(lane: Lane, of: usize) -> u64 {
    lane.low(if lane.is_active(of) { first(lane, of) } else { 0 })
}

#[test]
fn dpp_with_each_control_and_each_way_to_have_no_source() {
    /// From a lane's place in its row, that of its source.
    type Source = fn(i32) -> i32;
    let controls: [(&str, Source); 8] = [
        ("quad_perm:[2,2,0,1]", |n| n & !3 | [2, 2, 0, 1][n as usize & 3]),
        ("row_shl:3", |n| n + 3),
        ("row_shr:5", |n| n - 5),
        ("row_ror:7", |n| (n - 7) & 15),
        ("row_mirror", |n| 15 - n),
        ("row_half_mirror", |n| n ^ 7),
        ("row_share:9", |_| 9),
        ("row_xmask:6", |n| n ^ 6),
    ];
    let mut cases = Vec::new();
    for (number, (control, source)) in controls.into_iter().enumerate() {
        for (bound, fetches) in [(0, 0), (1, 0), (0, 1), (1, 1)]
            .into_iter()
            .take(if control.starts_with("row_sh") { 4 } else { 1 })
        {
            let (rows, banks) = [(15, 15), (0b1010, 0b0111)][number % 2];
            let modifiers =
                format!("row_mask:{rows} bank_mask:{banks} {} fi:{fetches}", ["", "bound_ctrl:1"][bound]);
            cases.push(case(format!("v_sub_nc_u32_dpp v16, v10, v12 {control} {modifiers}"), move |lane| {
                let place = usize::try_from(source(lane.index as i32 % 16)).ok().filter(|&place| place < 16);
                let from = place
                    .map(|place| lane.index / 16 * 16 + place)
                    .filter(|&from| fetches == 1 || lane.is_active(from));
                let value = from.map(|from| first(lane, from)).or((bound == 1).then_some(0));
                let is_selected = rows >> (lane.index / 16) & banks >> (lane.index / 4 % 4) & 1 == 1;
                value
                    .filter(|_| is_selected)
                    .map_or(lane.own().d, |value| lane.low(value.wrapping_sub(lane.own().b as u32)))
            }));
        }
    }
    let eight = |lane: Lane| lane.index & !7 | [7, 0, 0, 3, 1, 6, 2, 2][lane.index % 8];
    cases.extend([
        case("v_mov_b32_dpp v16, v10 dpp8:[7,0,0,3,1,6,2,2]", move |lane| if_active(lane, eight(lane))),
        case("v_xor3_b32_e64_dpp v16, v10, v12, v12 dpp8:[7,0,0,3,1,6,2,2] fi:1", move |lane| lane.low(first(lane, eight(lane)))),
        case("v_cmp_lt_u32_dpp VCC, v10, v12 row_shr:1 row_mask:15 bank_mask:15 fi:1; v_cndmask_b32 v16, 0, 1, VCC", |lane| {
            lane.low((lane.index % 16 > 0 && first(lane, lane.index - 1) < lane.own().b as u32).into())
        }),
    ]);
    check_everywhere(&[32, 64], &cases);
}

#[test]
#[rustfmt::skip]
fn reads_writes_counts_and_permutes() {
    let chosen = |lane: Lane| lane.wave[0].b as usize % lane.wave.len();
    let selected = |lane: Lane| lane.index & !15 | (lane.wave[0].b >> (lane.index % 16 * 4)) as usize & 15;
    let named = |lane: Lane, by: usize| by & 32 | ((lane.wave[by].b as usize + 12) / 4 % 32);
    let swizzle = |pattern: &str, within: fn(usize) -> usize| {
        case(format!("ds_swizzle_b32 v16, v10 offset:{pattern}"), move |lane| if_active(lane, lane.index & 32 | (within(lane.index % 32) % 32)))
    };
    check_everywhere(&[32, 64], &[
        case("v_readlane_b32 s26, v10, s22; v_mov_b32 v16, s26", move |lane| lane.low(first(lane, chosen(lane)))),
        case("v_readfirstlane_b32 s26, v10; v_mov_b32 v16, s26", |lane| lane.low(first(lane, lane.active_lanes().trailing_zeros() as usize))),
        case("v_writelane_b32 v10, 7, s22; v_readlane_b32 s26, v10, s22; v_add_nc_u32 v16, s26, v10", move |lane| {
            lane.low(if lane.index == chosen(lane) { 14 } else { first(lane, lane.index).wrapping_add(7) })
        }),
        case("v_writelane_b32 v10, s22, 3; v_writelane_b32 v10, s24, 4; v_readlane_b32 s26, v10, 3; v_readlane_b32 s27, v10, 5; v_mov_b32 v16, s26; v_mov_b32 v17, s27",
            |lane| lane.wave[0].b & 0xffff_ffff | lane.wave[5].a << 32),
        case("v_mbcnt_lo_u32_b32 v16, s20, 0; v_mbcnt_hi_u32_b32 v16, s21, v16", |lane| lane.low((lane.wave[0].a & ((1 << lane.index) - 1)).count_ones())),
        case("v_mbcnt_lo_u32_b32 v16, -1, 0; v_mbcnt_hi_u32_b32 v16, -1, v16", |lane| lane.low(lane.index as u32)),
        case("s_mov_b64 s[40:41], 0; v_cmp_lt_u32 SAVED, v10, v12; v_mov_b32 v16, s40; v_mov_b32 v17, s41", |lane| {
            let holds = |&other: &usize| lane.is_active(other) && first(lane, other) < lane.wave[other].b as u32;
            (0..lane.wave.len()).filter(holds).map(|other| 1 << other).sum()
        }),
        case("v_permlane16_b32 v16, v10, s22, s23", move |lane| if lane.is_active(selected(lane)) { if_active(lane, selected(lane)) } else { lane.own().d }),
        case("v_permlane16_b32 v16, v10, s22, s23 op_sel:[0,1]", move |lane| if_active(lane, selected(lane))),
        case("v_permlanex16_b32 v16, v10, s22, s23 op_sel:[1,0]", move |lane| lane.low(first(lane, selected(lane) ^ 16))),
        case("v_permlane64_b32 v16, v10", |lane| if lane.wave.len() == 32 { lane.own().d } else { lane.low(first(lane, lane.index ^ 32)) }),
        case("ds_bpermute_b32 v16, v12, v10 offset:12", move |lane| if_active(lane, named(lane, lane.index))),
        case("ds_permute_b32 v16, v12, v10 offset:12", move |lane| {
            let sender = (0..lane.wave.len()).rfind(|&other| lane.is_active(other) && named(lane, other) == lane.index);
            lane.low(sender.map_or(0, |sender| first(lane, sender)))
        }),
        swizzle("swizzle(QUAD_PERM,3,1,1,0)", |n| n & !3 | [3, 1, 1, 0][n % 4]),
        swizzle("swizzle(REVERSE,8)", |n| n ^ 7),
        swizzle("swizzle(BROADCAST,16,5)", |n| n & 16 | 5),
        swizzle("0xc060", |n| n + 3),
        swizzle("0xc421", |n| n & 1 | (n + 31) & !1),
        swizzle("0xe000", |n| usize::from((n as u8).reverse_bits() >> 3)),
    ]);
}
