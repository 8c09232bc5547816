//! Reducing a large angle.

use super::Lifter;
use anywarp_devicelib::math::{exponent_field, scale, two_over_pi};
use anywarp_ir::*;

impl Lifter<'_, '_> {
    /// Piece number `piece` of the bits of 2/π that matter for reducing the angle `x`.
    pub fn two_over_pi(self, x: Value, piece: Value) -> Value {
        const PIECE_BITS: u32 = 53;
        /// Larger angles skip bits, and still larger ones get their pieces scaled up.
        const SKIPS_FROM: u32 = 1077;
        const SCALES_FROM: u32 = 1968;
        let (b, exponent) = (self.b, exponent_field(self.b, x));
        let first = b.add(b.mul(b.and(piece, 31), PIECE_BITS), b.smax(b.sub(exponent, SKIPS_FROM), 0));
        let window = two_over_pi(b, first, 31 * PIECE_BITS + SKIPS_FROM);
        let conversion =
            IntConversion { to: Type::F64, sign: Signedness::Unsigned, rounding: Rounding::Nearest };
        let power = b.sub(b.select(b.ult(exponent, SCALES_FROM), 0, 128), b.add(first, PIECE_BITS));
        scale(b, FloatMode::IEEE, b.from_int(conversion, b.shr(window, 64 - PIECE_BITS)), power)
    }
}
