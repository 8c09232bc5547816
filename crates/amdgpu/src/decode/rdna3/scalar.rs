//! Scalar instructions. Those on floats are RDNA3.5's.

use super::{Format, Group};

pub const TABLES: &[(Format, &[Group])] = &[
    (Format::Sop1, SOP1),
    (Format::Sop2, SOP2),
    (Format::Sopc, SOPC),
    (Format::Sopk, SOPK),
    (Format::Sopp, SOPP),
];

#[rustfmt::skip]
const SOP1: &[Group] = &[
    ("T = S", "0:mov_b32 1:mov_b64 2:cmov_b32 3:cmov_b64 4:brev_b32 5:brev_b64 8:ctz_i32_b32 9:ctz_i32_b64
        10:clz_i32_u32 11:clz_i32_u64 12:cls_i32 13:cls_i32_i64 14:sext_i32_i8 15:sext_i32_i16
        20:bitreplicate_b64_b32 21:abs_i32 22:bcnt0_i32_b32 23:bcnt0_i32_b64 24:bcnt1_i32_b32 25:bcnt1_i32_b64
        26:quadmask_b32 27:quadmask_b64 28:wqm_b32 29:wqm_b64 30:not_b32 31:not_b64"),
    ("T = b32", "16:bitset0_b32 17:bitset0_b64 18:bitset1_b32 19:bitset1_b64"),
    ("T = T", "32:and_saveexec_b32 33:and_saveexec_b64 34:or_saveexec_b32 35:or_saveexec_b64
        36:xor_saveexec_b32 37:xor_saveexec_b64 38:nand_saveexec_b32 39:nand_saveexec_b64
        40:nor_saveexec_b32 41:nor_saveexec_b64 42:xnor_saveexec_b32 43:xnor_saveexec_b64
        44:and_not0_saveexec_b32 45:and_not0_saveexec_b64 46:or_not0_saveexec_b32 47:or_not0_saveexec_b64
        48:and_not1_saveexec_b32 49:and_not1_saveexec_b64 50:or_not1_saveexec_b32 51:or_not1_saveexec_b64
        52:and_not0_wrexec_b32 53:and_not0_wrexec_b64 54:and_not1_wrexec_b32 55:and_not1_wrexec_b64"),
    ("T = T", "64:movrels_b32 65:movrels_b64 66:movreld_b32 67:movreld_b64 68:movrelsd_2_b32 73:swappc_b64"),
    ("T =", "71:getpc_b64"),
    ("= T", "72:setpc_b64 74:rfe_b64"),
    ("T = imm", "76:sendmsg_rtn_b32 77:sendmsg_rtn_b64"),
    ("T = S", "96:ceil_f32 97:floor_f32 98:trunc_f32 99:rndne_f32 100:cvt_f32_i32 101:cvt_f32_u32 102:cvt_i32_f32
        103:cvt_u32_f32 104:cvt_f16_f32 105:cvt_f32_f16 107:ceil_f16 108:floor_f16 109:trunc_f16 110:rndne_f16"),
    ("T = b32", "106:cvt_hi_f32_f16"),
];

#[rustfmt::skip]
const SOP2: &[Group] = &[
    ("T = T T", "0:add_u32 1:sub_u32 2:add_i32 3:sub_i32 4:addc_u32 5:subb_u32 6:absdiff_i32
        14:lshl1_add_u32 15:lshl2_add_u32 16:lshl3_add_u32 17:lshl4_add_u32 18:min_i32 19:min_u32 20:max_i32 21:max_u32
        22:and_b32 23:and_b64 24:or_b32 25:or_b64 26:xor_b32 27:xor_b64 28:nand_b32 29:nand_b64 30:nor_b32 31:nor_b64
        32:xnor_b32 33:xnor_b64 34:and_not1_b32 35:and_not1_b64 36:or_not1_b32 37:or_not1_b64
        44:mul_i32 45:mul_hi_u32 46:mul_hi_i32 48:cselect_b32 49:cselect_b64
        50:pack_ll_b32_b16 51:pack_lh_b32_b16 52:pack_hh_b32_b16 53:pack_hl_b32_b16"),
    ("T = T b32", "8:lshl_b32 9:lshl_b64 10:lshr_b32 11:lshr_b64 12:ashr_i32 13:ashr_i64
        38:bfe_u32 39:bfe_i32 40:bfe_u64 41:bfe_i64"),
    ("T = b32 b32", "42:bfm_b32 43:bfm_b64"),
    ("T = T T", "64:add_f32 65:sub_f32 66:min_f32 67:max_f32 68:mul_f32 71:fmac_f32
        73:add_f16 74:sub_f16 75:min_f16 76:max_f16 77:mul_f16 78:fmac_f16"),
    ("T = T T k", "69:fmaak_f32"),
    ("T = T k T", "70:fmamk_f32"),
    ("pT = S S", "72:cvt_pk_rtz_f16_f32"),
];

#[rustfmt::skip]
const SOPC: &[Group] = &[
    ("= T T", "0:cmp_eq_i32 1:cmp_lg_i32 2:cmp_gt_i32 3:cmp_ge_i32 4:cmp_lt_i32 5:cmp_le_i32 6:cmp_eq_u32 7:cmp_lg_u32
        8:cmp_gt_u32 9:cmp_ge_u32 10:cmp_lt_u32 11:cmp_le_u32 16:cmp_eq_u64 17:cmp_lg_u64"),
    ("= T b32", "12:bitcmp0_b32 13:bitcmp1_b32 14:bitcmp0_b64 15:bitcmp1_b64"),
    ("= T T", "65:cmp_lt_f32 66:cmp_eq_f32 67:cmp_le_f32 68:cmp_gt_f32 69:cmp_lg_f32 70:cmp_ge_f32 71:cmp_o_f32
        72:cmp_u_f32 73:cmp_nge_f32 74:cmp_nlg_f32 75:cmp_ngt_f32 76:cmp_nle_f32 77:cmp_neq_f32 78:cmp_nlt_f32
        81:cmp_lt_f16 82:cmp_eq_f16 83:cmp_le_f16 84:cmp_gt_f16 85:cmp_lg_f16 86:cmp_ge_f16 87:cmp_o_f16
        88:cmp_u_f16 89:cmp_nge_f16 90:cmp_nlg_f16 91:cmp_ngt_f16 92:cmp_nle_f16 93:cmp_neq_f16 94:cmp_nlt_f16"),
];

#[rustfmt::skip]
const SOPK: &[Group] = &[
    ("T = imm", "0:movk_i32 2:cmovk_i32 15:addk_i32 16:mulk_i32 17:getreg_b32 20:call_b64"),
    ("= imm", "1:version"),
    ("= T imm", "3:cmpk_eq_i32 4:cmpk_lg_i32 5:cmpk_gt_i32 6:cmpk_ge_i32 7:cmpk_lt_i32 8:cmpk_le_i32
        9:cmpk_eq_u32 10:cmpk_lg_u32 11:cmpk_gt_u32 12:cmpk_ge_u32 13:cmpk_lt_u32 14:cmpk_le_u32
        22:subvector_loop_begin 23:subvector_loop_end
        24:waitcnt_vscnt 25:waitcnt_vmcnt 26:waitcnt_expcnt 27:waitcnt_lgkmcnt"),
    ("= imm T", "18:setreg_b32"),
    ("= imm k", "19:setreg_imm32_b32"),
];

#[rustfmt::skip]
const SOPP: &[Group] = &[
    ("= imm", "0:nop 1:setkill 2:sethalt 3:sleep 4:set_inst_prefetch_distance 5:clause 7:delay_alu 8:waitcnt_depctr
        9:waitcnt 11:wait_event 16:trap 17:round_mode 18:denorm_mode 19:singleuse_vdst 32:branch 33:cbranch_scc0 34:cbranch_scc1
        35:cbranch_vccz 36:cbranch_vccnz 37:cbranch_execz 38:cbranch_execnz 39:cbranch_cdbgsys 40:cbranch_cdbguser
        41:cbranch_cdbgsys_or_user 42:cbranch_cdbgsys_and_user 53:setprio 54:sendmsg 55:sendmsghalt
        56:incperflevel 57:decperflevel 59:ttracedata_imm"),
    ("=", "10:wait_idle 31:code_end 48:endpgm 49:endpgm_saved 50:endpgm_ordered_ps_done 52:wakeup 58:ttracedata
        60:icache_inv 61:barrier"),
];
