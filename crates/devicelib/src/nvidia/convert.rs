//! From a float to an integer.

use anywarp_ir::*;

/// Rounds `x` as `mode` says, and clamps it to an integer of `bits` bits, which comes extended to a word or to two.
///
/// A NaN gives 0. With `marks_nans` it gives just the top bit, if either side has 64 bits.
pub fn to_integer(
    b: &Builder,
    x: Value,
    mode: FloatMode,
    bits: u32,
    sign: Signedness,
    marks_nans: bool,
) -> Value {
    let whole = if mode.rounding == Rounding::Zero { x } else { b.round(mode, x) };
    let wide = b.to_int(Truncation { to: if bits == 64 { Type::I64 } else { Type::I32 }, sign }, whole);
    let top_bit = 1u64 << (bits - 1);
    let clamped = match sign {
        _ if bits >= 32 => wide,
        Signedness::Signed => b.smax(b.smin(wide, top_bit - 1), top_bit.wrapping_neg()),
        Signedness::Unsigned => b.umin(wide, 2 * top_bit - 1),
    };
    let marker = if sign == Signedness::Signed { top_bit.wrapping_neg() } else { top_bit };
    if marks_nans && (bits == 64 || b.type_of(x) == Type::F64) {
        b.select(b.is_nan(x), marker, clamped)
    } else {
        clamped
    }
}
