//! Memory instructions. Only an LDS instruction's signature lists its address.

use super::{Format, Group};

pub const TABLES: &[(Format, &[Group])] = &[
    (Format::Smem, SMEM),
    (Format::Ds, DS),
    (Format::Flat, &[LOADS, STORES, ATOMICS, COMPARING]),
    (Format::Scratch, &[LOADS, STORES]),
    (
        Format::Global,
        &[
            LOADS,
            STORES,
            ATOMICS,
            COMPARING,
            CLAMPING,
            ("T = unaddressed", "40:load_addtid_b32"),
            ("= T unaddressed", "41:store_addtid_b32"),
        ],
    ),
    (Format::Buffer, &[LOADS, STORES, ATOMICS, COMPARING, CLAMPING, ("=", "43:gl0_inv 44:gl1_inv")]),
    (Format::Buffer, FORMATTED),
    (Format::Image, IMAGE),
];

#[rustfmt::skip]
const SMEM: &[Group] = &[
    ("T = b64", "0:load_b32 1:load_b64 2:load_b128 3:load_b256 4:load_b512"),
    ("T = b128", "8:buffer_load_b32 9:buffer_load_b64 10:buffer_load_b128 11:buffer_load_b256 12:buffer_load_b512"),
    ("=", "32:gl1_inv 33:dcache_inv"),
    ("= imm b64", "34:atc_probe"),
    ("= imm b128", "35:atc_probe_buffer"),
];

#[rustfmt::skip]
const LOADS: Group = ("T =", "16:load_u8 17:load_i8 18:load_u16 19:load_i16 20:load_b32 21:load_b64 22:load_b96
    23:load_b128 30:load_d16_u8 31:load_d16_i8 32:load_d16_b16 33:load_d16_hi_u8 34:load_d16_hi_i8 35:load_d16_hi_b16");

#[rustfmt::skip]
const STORES: Group = ("= T", "24:store_b8 25:store_b16 26:store_b32 27:store_b64 28:store_b96 29:store_b128
    36:store_d16_hi_b8 37:store_d16_hi_b16");

#[rustfmt::skip]
const ATOMICS: Group = ("T = T", "51:atomic_swap_b32 53:atomic_add_u32 54:atomic_sub_u32 56:atomic_min_i32
    57:atomic_min_u32 58:atomic_max_i32 59:atomic_max_u32 60:atomic_and_b32 61:atomic_or_b32 62:atomic_xor_b32
    63:atomic_inc_u32 64:atomic_dec_u32 65:atomic_swap_b64 67:atomic_add_u64 68:atomic_sub_u64 69:atomic_min_i64
    70:atomic_min_u64 71:atomic_max_i64 72:atomic_max_u64 73:atomic_and_b64 74:atomic_or_b64 75:atomic_xor_b64
    76:atomic_inc_u64 77:atomic_dec_u64 81:atomic_min_f32 82:atomic_max_f32 86:atomic_add_f32");

const COMPARING: Group = ("T = 2T", "52:atomic_cmpswap_b32 66:atomic_cmpswap_b64 80:atomic_cmpswap_f32");
const CLAMPING: Group = ("T = T", "55:atomic_csub_u32");

#[rustfmt::skip]
const FORMATTED: &[Group] = &[
    ("b32 =", "0:load_format_x 8:load_d16_format_x 9:load_d16_format_xy 38:load_d16_hi_format_x"),
    ("b64 =", "1:load_format_xy 10:load_d16_format_xyz 11:load_d16_format_xyzw"),
    ("b96 =", "2:load_format_xyz"),
    ("b128 =", "3:load_format_xyzw"),
    ("= b32", "4:store_format_x 12:store_d16_format_x 13:store_d16_format_xy 39:store_d16_hi_format_x"),
    ("= b64", "5:store_format_xy 14:store_d16_format_xyz 15:store_d16_format_xyzw"),
    ("= b96", "6:store_format_xyz"),
    ("= b128", "7:store_format_xyzw"),
    ("=", "45:load_lds_u8 46:load_lds_i8 47:load_lds_u16 48:load_lds_i16 49:load_lds_b32 50:load_lds_format_x"),
];

/// The size of the data follows from the mask of channels. Those for pixel shaders and rays are left out.
#[rustfmt::skip]
const IMAGE: &[Group] = &[
    ("T =", "0:load 1:load_mip 23:get_resinfo 28:sample_d 29:sample_l 31:sample_lz 38:sample_d_o 39:sample_l_o
        41:sample_lz_o 65:sample_d_cl 71:sample_d_cl_o 48:gather4_l 50:gather4_lz 54:gather4_lz_o"),
    ("= T", "6:store 7:store_mip"),
    ("T = T", "10:atomic_swap 11:atomic_cmpswap 12:atomic_add 13:atomic_sub 14:atomic_smin 15:atomic_umin 16:atomic_smax
        17:atomic_umax 18:atomic_and 19:atomic_or 20:atomic_xor 21:atomic_inc 22:atomic_dec"),
];

#[rustfmt::skip]
const DS: &[Group] = &[
    ("= u32 T", "0:add_u32 1:sub_u32 2:rsub_u32 3:inc_u32 4:dec_u32 5:min_i32 6:max_i32 7:min_u32 8:max_u32 9:and_b32
        10:or_b32 11:xor_b32 18:min_f32 19:max_f32 21:add_f32 64:add_u64 65:sub_u64 66:rsub_u64 67:inc_u64 68:dec_u64
        69:min_i64 70:max_i64 71:min_u64 72:max_u64 73:and_b64 74:or_b64 75:xor_b64 82:min_f64 83:max_f64"),
    ("T = u32 T", "32:add_rtn_u32 33:sub_rtn_u32 34:rsub_rtn_u32 35:inc_rtn_u32 36:dec_rtn_u32 37:min_rtn_i32
        38:max_rtn_i32 39:min_rtn_u32 40:max_rtn_u32 41:and_rtn_b32 42:or_rtn_b32 43:xor_rtn_b32 45:storexchg_rtn_b32
        50:min_rtn_f32 51:max_rtn_f32 121:add_rtn_f32 96:add_rtn_u64 97:sub_rtn_u64 98:rsub_rtn_u64 99:inc_rtn_u64
        100:dec_rtn_u64 101:min_rtn_i64 102:max_rtn_i64 103:min_rtn_u64 104:max_rtn_u64 105:and_rtn_b64
        106:or_rtn_b64 107:xor_rtn_b64 109:storexchg_rtn_b64 114:min_rtn_f64 115:max_rtn_f64
        126:condxchg32_rtn_b64 178:permute_b32 179:bpermute_b32"),
    ("= u32 T T", "12:mskor_b32 76:mskor_b64 16:cmpstore_b32 17:cmpstore_f32 80:cmpstore_b64 81:cmpstore_f64
        14:store_2addr_b32 15:store_2addr_stride64_b32 78:store_2addr_b64 79:store_2addr_stride64_b64"),
    ("T = u32 T T", "44:mskor_rtn_b32 108:mskor_rtn_b64 48:cmpstore_rtn_b32 49:cmpstore_rtn_f32 112:cmpstore_rtn_b64
        113:cmpstore_rtn_f64 52:wrap_rtn_b32"),
    ("2T = u32 T T", "46:storexchg_2addr_rtn_b32 47:storexchg_2addr_stride64_rtn_b32 110:storexchg_2addr_rtn_b64
        111:storexchg_2addr_stride64_rtn_b64"),
    ("= u32 T", "13:store_b32 30:store_b8 31:store_b16 77:store_b64 222:store_b96 223:store_b128
        160:store_b8_d16_hi 161:store_b16_d16_hi"),
    ("T = u32", "54:load_b32 57:load_i8 58:load_u8 59:load_i16 60:load_u16 118:load_b64 254:load_b96 255:load_b128
        162:load_u8_d16 163:load_u8_d16_hi 164:load_i8_d16 165:load_i8_d16_hi 166:load_u16_d16 167:load_u16_d16_hi
        53:swizzle_b32 63:ordered_count"),
    ("2T = u32", "55:load_2addr_b32 56:load_2addr_stride64_b32 119:load_2addr_b64 120:load_2addr_stride64_b64"),
    ("T = unaddressed", "177:load_addtid_b32"),
    ("= T unaddressed", "176:store_addtid_b32"),
    ("T =", "61:consume 62:append"),
    ("= T", "25:gws_init 27:gws_sema_br 29:gws_barrier"),
    ("b64 = b32 unaddressed", "122:add_gs_reg_rtn 123:sub_gs_reg_rtn"),
    ("T = u32 T b128", "173:bvh_stack_rtn_b32"),
    ("=", "20:nop 24:gws_sema_release_all 26:gws_sema_v 28:gws_sema_p"),
];
