//! Kernels of 64-bit integers that work on their two registers as they are.
//!
//! Joining the halves and parting them again would take more shuffles than these take instructions.

use crate::lanes::{Lane, per_lane};
use crate::vectors::Primitive;
use anywarp_ir::Op;

/// `op` on `i64`. In the kernels, `xl` and `xh` are the low and the high half of the first operand.
pub fn primitive(op: Op) -> Option<Primitive> {
    Some(match op {
        Op::Add => per_lane!(|xl: u32, xh: u32, yl: u32, yh: u32| {
            let low = xl.wrapping_add(yl);
            u64::from_words(low, xh.wrapping_add(yh).wrapping_add((low < xl).into()))
        }),
        Op::Sub => per_lane!(|xl: u32, xh: u32, yl: u32, yh: u32| {
            u64::from_words(xl.wrapping_sub(yl), xh.wrapping_sub(yh).wrapping_sub((xl < yl).into()))
        }),
        Op::Shl => per_lane!(|xl: u32, xh: u32, count: u32| {
            let (low, high) =
                (xl.wrapping_shl(count), xh.wrapping_shl(count) | (xl >> 1).wrapping_shr(!count));
            let (far, _) = (count & 32 != 0).to_words();
            u64::from_words(low & !far, high & !far | low & far)
        }),
        Op::Shr => per_lane!(|xl: u32, xh: u32, count: u32| {
            let (low, high) =
                (xl.wrapping_shr(count) | (xh << 1).wrapping_shl(!count), xh.wrapping_shr(count));
            let (far, _) = (count & 32 != 0).to_words();
            u64::from_words(low & !far | high & far, high & !far)
        }),
        Op::Eq => per_lane!(|xl: u32, xh: u32, yl: u32, yh: u32| xl ^ yl | xh ^ yh == 0),
        Op::Ne => per_lane!(|xl: u32, xh: u32, yl: u32, yh: u32| xl ^ yl | xh ^ yh != 0),
        Op::ULt => per_lane!(|xl: u32, xh: u32, yl: u32, yh: u32| (xh < yh) | (xh == yh) & (xl < yl)),
        Op::ULe => per_lane!(|xl: u32, xh: u32, yl: u32, yh: u32| (xh < yh) | (xh == yh) & (xl <= yl)),
        Op::SLt => per_lane!(|xl: u32, xh: i32, yl: u32, yh: i32| (xh < yh) | (xh == yh) & (xl < yl)),
        Op::SLe => per_lane!(|xl: u32, xh: i32, yl: u32, yh: i32| (xh < yh) | (xh == yh) & (xl <= yl)),
        _ => return None,
    })
}
