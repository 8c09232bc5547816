//! Vector arithmetic.

use super::{Format, Group};
use crate::opcode::RELATIONS;

pub const TABLES: &[(Format, &[Group])] = &[
    (Format::Vop1, VOP1),
    (Format::Vop2, VOP2),
    (Format::Vop3, VOP3),
    (Format::Vop3p, VOP3P),
    (Format::Vopd, VOPD),
];

#[rustfmt::skip]
const VOP1: &[Group] = &[
    ("=", "0:nop 27:pipeflush"),
    ("T = S", "1:mov_b32 28:mov_b16 55:not_b32 105:not_b16 56:bfrev_b32 57:clz_i32_u32 58:ctz_i32_b32 59:cls_i32
        66:movreld_b32 67:movrels_b32 68:movrelsd_b32 72:movrelsd_2_b32"),
    ("T = S", "3:cvt_i32_f64 4:cvt_f64_i32 5:cvt_f32_i32 6:cvt_f32_u32 7:cvt_u32_f32 8:cvt_i32_f32 10:cvt_f16_f32
        11:cvt_f32_f16 12:cvt_nearest_i32_f32 13:cvt_floor_i32_f32 14:cvt_off_f32_i4 15:cvt_f32_f64 16:cvt_f64_f32
        21:cvt_u32_f64 22:cvt_f64_u32 80:cvt_f16_u16 81:cvt_f16_i16 82:cvt_u16_f16 83:cvt_i16_f16
        99:cvt_norm_i16_f16 100:cvt_norm_u16_f16 106:cvt_i32_i16 107:cvt_u32_u16"),
    ("T = b32", "17:cvt_f32_ubyte0 18:cvt_f32_ubyte1 19:cvt_f32_ubyte2 20:cvt_f32_ubyte3"),
    ("T = S", "23:trunc_f64 24:ceil_f64 25:rndne_f64 26:floor_f64 62:fract_f64 47:rcp_f64 49:rsq_f64 52:sqrt_f64
        60:frexp_exp_i32_f64 61:frexp_mant_f64
        32:fract_f32 33:trunc_f32 34:ceil_f32 35:rndne_f32 36:floor_f32 37:exp_f32 39:log_f32 42:rcp_f32
        43:rcp_iflag_f32 46:rsq_f32 51:sqrt_f32 53:sin_f32 54:cos_f32 63:frexp_exp_i32_f32 64:frexp_mant_f32
        84:rcp_f16 85:sqrt_f16 86:rsq_f16 87:log_f16 88:exp_f16 89:frexp_mant_f16 90:frexp_exp_i16_f16
        91:floor_f16 92:ceil_f16 93:trunc_f16 94:rndne_f16 95:fract_f16 96:sin_f16 97:cos_f16"),
    ("b16 = b32", "98:sat_pk_u8_i16"),
    ("sgpr = T short", "2:readfirstlane_b32"),
    ("T = T short", "101:swap_b32 102:swap_b16 103:permlane64_b32 104:swaprel_b32"),
];

#[rustfmt::skip]
const VOP2: &[Group] = &[
    ("T = T T m", "1:cndmask_b32"),
    ("T = T T", "3:add_f32 4:sub_f32 5:subrev_f32 6:fmac_dx9_zero_f32 7:mul_dx9_zero_f32 8:mul_f32 15:min_f32
        16:max_f32 43:fmac_f32 50:add_f16 51:sub_f16 52:subrev_f16 53:mul_f16 54:fmac_f16 57:max_f16 58:min_f16"),
    ("T = S S", "9:mul_i32_i24 10:mul_hi_i32_i24 11:mul_u32_u24 12:mul_hi_u32_u24 17:min_i32 18:max_i32 19:min_u32
        20:max_u32 24:lshlrev_b32 25:lshrrev_b32 26:ashrrev_i32 27:and_b32 28:or_b32 29:xor_b32 30:xnor_b32
        37:add_nc_u32 38:sub_nc_u32 39:subrev_nc_u32"),
    ("T m = T T m", "32:add_co_ci_u32 33:sub_co_ci_u32 34:subrev_co_ci_u32"),
    ("T = T k T short", "44:fmamk_f32 55:fmamk_f16"),
    ("T = T T k short", "45:fmaak_f32 56:fmaak_f16"),
    ("T = pS pS short", "2:dot2acc_f32_f16"),
    ("pT = pT pT short", "60:pk_fmac_f16"),
    ("pT = S S", "47:cvt_pk_rtz_f16_f32"),
    ("T = T i16", "59:ldexp_f16"),
];

#[rustfmt::skip]
const VOP3: &[Group] = &[
    ("T = T T T", "521:fma_dx9_zero_f32 524:cubeid_f32 525:cubesc_f32 526:cubetc_f32 527:cubema_f32 531:fma_f32
        532:fma_f64 584:fma_f16 536:mullit_f32 537:min3_f32 540:max3_f32 543:med3_f32 585:min3_f16 588:max3_f16
        591:med3_f16 606:maxmin_f32 607:minmax_f32 608:maxmin_f16 609:minmax_f16 551:div_fixup_f32
        552:div_fixup_f64 596:div_fixup_f16 567:div_fmas_f32 568:div_fmas_f64"),
    ("T = T T T", "528:bfe_u32 529:bfe_i32 530:bfi_b32 534:alignbit_b32 535:alignbyte_b32 538:min3_i32 539:min3_u32
        541:max3_i32 542:max3_u32 544:med3_i32 545:med3_u32 586:min3_i16 587:min3_u16 589:max3_i16 590:max3_u16
        592:med3_i16 593:med3_u16 610:maxmin_u32 611:minmax_u32 612:maxmin_i32 613:minmax_i32 576:xor3_b32
        577:mad_u16 595:mad_i16 580:perm_b32 581:xad_u32 582:lshl_add_u32 583:add_lshl_u32 597:add3_u32
        598:lshl_or_b32 599:and_or_b32 600:or3_b32 603:permlane16_b32 604:permlanex16_b32"),
    ("T = S S T", "522:mad_i32_i24 523:mad_u32_u24 601:mad_u32_u16 602:mad_i32_i16"),
    ("u32 = u32 u32 u32", "533:lerp_u8 546:sad_u8 547:sad_hi_u8 548:sad_u16 549:sad_u32 569:msad_u8"),
    ("b64 = b64 b32 b64", "570:qsad_pk_u16_u8 571:mqsad_pk_u16_u8"),
    ("b128 = b64 b32 b128", "573:mqsad_u32_u8"),
    ("b32 = S b32 b32", "550:cvt_pk_u8_f32"),
    ("T = T T m", "605:cndmask_b16"),
    ("T = pS pS T", "614:dot2_f16_f16 615:dot2_bf16_bf16"),
    ("T m = T T T", "764:div_scale_f32 765:div_scale_f64"),
    ("T m = S S T", "766:mad_u64_u32 767:mad_i64_i32"),
    ("T m = T T", "768:add_co_u32 769:sub_co_u32 770:subrev_co_u32"),
    ("T = S S", "771:add_nc_u16 772:sub_nc_u16 773:mul_lo_u16 777:max_u16 778:max_i16 779:min_u16 780:min_i16
        781:add_nc_i16 782:sub_nc_i16 785:pack_b32_f16 797:bfm_b32 798:bcnt_u32_b32 799:mbcnt_lo_u32_b32
        800:mbcnt_hi_u32_b32 805:sub_nc_i32 806:add_nc_i32 807:add_f64 808:mul_f64 809:min_f64 810:max_f64
        812:mul_lo_u32 813:mul_hi_u32 814:mul_hi_i32 824:lshlrev_b16 825:lshrrev_b16 826:ashrrev_i16
        865:writelane_b32 866:and_b16 867:or_b16 868:xor_b16"),
    ("pT = S S", "774:cvt_pk_i16_f32 775:cvt_pk_u16_f32 786:cvt_pk_norm_i16_f16 787:cvt_pk_norm_u16_f16
        801:cvt_pk_norm_i16_f32 802:cvt_pk_norm_u16_f32 803:cvt_pk_u16_u32 804:cvt_pk_i16_i32"),
    ("T = T i32", "796:ldexp_f32 811:ldexp_f64 815:trig_preop_f64"),
    ("T = b32 T", "828:lshlrev_b64 829:lshrrev_b64 830:ashrrev_i64"),
    ("sgpr = T T", "864:readlane_b32"),
];

#[rustfmt::skip]
const VOP3P: &[Group] = &[
    ("pT = pT pT pT", "0:pk_mad_i16 9:pk_mad_u16 14:pk_fma_f16"),
    ("pT = pT pT", "1:pk_mul_lo_u16 2:pk_add_i16 3:pk_sub_i16 4:pk_lshlrev_b16 5:pk_lshrrev_b16 6:pk_ashrrev_i16
        7:pk_max_i16 8:pk_min_i16 10:pk_add_u16 11:pk_sub_u16 12:pk_max_u16 13:pk_min_u16 15:pk_add_f16
        16:pk_mul_f16 17:pk_min_f16 18:pk_max_f16"),
    ("T = pS pS T", "19:dot2_f32_f16 26:dot2_f32_bf16"),
    ("T = b32 b32 T", "22:dot4_i32_iu8 23:dot4_u32_u8 24:dot8_i32_iu4 25:dot8_u32_u4"),
    ("T = f32 f32 f32", "32:fma_mix_f32 33:fma_mixlo_f16 34:fma_mixhi_f16"),
    ("acc = b256 b256 acc", "64:wmma_f32_16x16x16_f16 65:wmma_f32_16x16x16_bf16 66:wmma_f16_16x16x16_f16
        67:wmma_bf16_16x16x16_bf16"),
    ("acc = b128 b128 acc", "68:wmma_i32_16x16x16_iu8"),
    ("acc = b64 b64 acc", "69:wmma_i32_16x16x16_iu4"),
];

#[rustfmt::skip]
const VOPD: &[Group] = &[
    ("T = T T", "0:fmac_f32 3:mul_f32 4:add_f32 5:sub_f32 6:subrev_f32 7:mul_dx9_zero_f32 10:max_f32 11:min_f32
        16:add_nc_u32 17:lshlrev_b32 18:and_b32"),
    ("T = T T k", "1:fmaak_f32"),
    ("T = T k T", "2:fmamk_f32"),
    ("T = T", "8:mov_b32"),
    ("T = T T m", "9:cndmask_b32"),
    ("T = pS pS", "12:dot2acc_f32_f16 13:dot2acc_f32_bf16"),
];

const INTEGER_RELATIONS: [&str; 8] = ["f", "lt", "eq", "le", "gt", "ne", "ge", "t"];

/// The number, name and signature of each. `cmpx` writes EXEC, and so names no result.
pub fn comparisons() -> Vec<(u32, String, &'static str)> {
    const TYPES: [(u32, &str); 9] = [
        (0, "f16"),
        (16, "f32"),
        (32, "f64"),
        (48, "i16"),
        (56, "u16"),
        (64, "i32"),
        (72, "u32"),
        (80, "i64"),
        (88, "u64"),
    ];
    let mut rows = Vec::new();
    for (base, verb, [ordered, small_class, class]) in
        [(0, "cmp", ["m = T T", "m = T b16", "m = T b32"]), (128, "cmpx", ["= T T", "= T b16", "= T b32"])]
    {
        for (first, ty) in TYPES {
            let relations = if ty.starts_with('f') { &RELATIONS[..] } else { &INTEGER_RELATIONS };
            let exists = |relation: &&str| !matches!((ty, *relation), ("i16" | "u16", "f" | "t"));
            let numbered = (base + first..).zip(relations).filter(|(_, relation)| exists(relation));
            rows.extend(
                numbered.map(|(opcode, relation)| (opcode, format!("{verb}_{relation}_{ty}"), ordered)),
            );
        }
        let classes = [(125, "f16", small_class), (126, "f32", class), (127, "f64", class)];
        rows.extend(
            classes.map(|(opcode, ty, signature)| (base + opcode, format!("{verb}_class_{ty}"), signature)),
        );
    }
    rows
}
