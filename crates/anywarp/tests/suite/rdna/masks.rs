//! Branches on EXEC. A lane gets its own only where no other lane's presence can show.

use super::harness::*;
use anywarp::{Launch, Module};
use anywarp_testing::{devices, fixture};

fn active<'a>(lane: Lane<'a>) -> impl Iterator<Item = Inputs> + 'a {
    (0..lane.wave.len()).filter(move |&other| lane.is_active(other)).map(move |other| lane.wave[other])
}

/// Few lanes enter.
fn rarely(body: &str, after: &str) -> String {
    format!(
        "s_mov_b32 s26, 1; v_and_b32 v3, 31, v11; v_cmp_eq_u32 VCC, 9, v3; s_and_saveexec_BW SAVED, VCC; s_cbranch_execz 1f; {body};
        1: s_or_BW EXEC, EXEC, SAVED; {after}"
    )
}

fn enters(inputs: Inputs) -> bool {
    inputs.a >> 32 & 31 == 9
}

/// A lane makes one trip more than the low three bits of v10, and s26 counts the wave's.
fn repeated(body: &str, after: &str) -> String {
    format!(
        "s_mov_b32 s26, 0; s_mov_BW SAVED, 0; v_and_b32 v3, 7, v10; 1: s_add_i32 s26, s26, 1; {body}; v_cmp_gt_u32 VCC, s26, v3;
        s_or_BW SAVED, VCC, SAVED; s_and_not1_BW EXEC, EXEC, SAVED; s_cbranch_execnz 1b; s_or_BW EXEC, EXEC, SAVED; {after}"
    )
}

fn trips(inputs: Inputs) -> u32 {
    inputs.a as u32 % 8 + 1
}

#[test]
#[rustfmt::skip]
fn what_a_wave_does_as_a_whole_stays_so() {
    check_everywhere(&[32, 64], &[
        case(rarely("s_mov_b32 s26, 2", "v_mov_b32 v16, s26"), |lane| lane.low(1 + u32::from(active(lane).any(enters)))),
        case(rarely("v_writelane_b32 v10, 5, 0", "v_mov_b32 v16, v10"), |lane| {
            lane.low(if lane.index == 0 && active(lane).any(enters) { 5 } else { lane.own().a as u32 })
        }),
        case(rarely("v_readlane_b32 s26, v12, 7; v_mov_b32 v16, s26", ""), |lane| if enters(lane.own()) { lane.low(lane.wave[7].b as u32) } else { lane.own().d }),
        case(rarely("s_mov_BW EXEC, SAVED; v_mov_b32 v16, 3", ""), |lane| if active(lane).any(enters) { lane.low(3) } else { lane.own().d }),
        case(rarely("s_not_BW VCC, EXEC; s_bcnt1_i32_BW s26, VCC; v_mov_b32 v16, s26", ""), |lane| {
            if enters(lane.own()) { lane.low((lane.wave.len() - active(lane).filter(|&other| enters(other)).count()) as u32) } else { lane.own().d }
        }),
        case(repeated("s_nop 0", "v_mov_b32 v16, s26"), |lane| lane.low(active(lane).map(trips).max().unwrap())),
        case(repeated("v_mov_b32 v16, s26", ""), |lane| lane.low(trips(lane.own()))),
        // Only the lanes of the wave's last trip are left in VCC.
        case(repeated("s_nop 0", "v_cndmask_b32 v16, 0, 1, VCC"), |lane| lane.low((active(lane).map(trips).max() == Some(trips(lane.own()))).into())),
        case(repeated("s_bcnt1_i32_BW s27, EXEC; v_mov_b32 v16, s27", ""), |lane| {
            lane.low(active(lane).filter(|&other| trips(other) >= trips(lane.own())).count() as u32)
        }),
        case("v_and_b32 v3, 31, v11; v_cmp_eq_u32 VCC, 9, v3; s_cbranch_vccz 1f; v_mov_b32 v16, 4; 1:", |lane| {
            if active(lane).any(enters) { lane.low(4) } else { lane.own().d }
        }),
        // A lane may skip the first arm, but still needs its old v10 in the second.
        case("v_and_b32 v3, 31, v11; v_cmp_eq_u32 VCC, 9, v3; s_and_saveexec_BW SAVED, VCC; s_cbranch_scc0 1f; v_mov_b32 v10, 5;
            1: s_mov_BW EXEC, SAVED; s_cbranch_scc0 2f; v_mov_b32 v16, v10; 2:", |lane| {
            if active(lane).any(enters) { lane.low(if enters(lane.own()) { 5 } else { lane.own().a as u32 }) } else { lane.own().d }
        }),
    ]);
}

#[test]
fn the_lanes_that_pad_a_wave_are_inactive_and_have_registers() {
    let code = "s_load_b64 s[4:5], s[0:1], 0; v_writelane_b32 v1, 77, 30; s_or_saveexec_BW SAVED, -1; scratch_store_b32 off, v1, off;
        scratch_load_b32 v2, off, off; s_mov_BW EXEC, SAVED; v_readlane_b32 s6, v2, 30; s_bcnt1_i32_BW s7, EXEC; v_lshl_or_b32 v2, s7, 8, s6;
        v_lshlrev_b32 v0, 2, v0; global_store_b32 v0, v2, s[4:5]; s_endpgm";
    for (device, wave_size) in devices().iter().flat_map(|device| [(device, 32), (device, 64)]) {
        let found =
            run(device, &module(wave_size, &[code]), Launch::new([1; 3], [3, 1, 1]), &[0; 4]).unwrap();
        assert_eq!(found, [0x34d, 0x34d, 0x34d, 0]);
    }
}

#[test]
fn kernels_of_single_threads_need_no_wave() {
    let module = Module::load(fixture("corpus/hip/kernels.hsaco")).unwrap();
    for name in ["bitonic", "blur", "histogram", "mandelbrot", "nbody", "saxpy", "scan", "sgemm", "transpose"]
    {
        assert_eq!(module.inspect(name).unwrap().cross_lane, [""; 0], "{name}");
    }
    assert_eq!(
        module.inspect("softmax").unwrap().cross_lane,
        ["shuffles"],
        "its loops have their own branches"
    );
}
