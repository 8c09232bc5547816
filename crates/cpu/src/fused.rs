//! Kernels that do the work of two operations. A step is bound by its loads and stores, so the second is
//! nearly free.

use crate::alu::{FLUSHING, SIGN, flush, flushing_fma, may_be_tiny};
use crate::lanes::{per_lane, per_row};
use crate::vectors::Kernel;
use anywarp_ir::*;

/// `outer(inner(x, y), z)` on 32-bit integers.
pub fn pair(inner: Op, outer: Op) -> Option<Kernel> {
    Some(match (inner, outer) {
        // Indices.
        (Op::Add, Op::Add) => per_lane!(|x: u32, y: u32, z: u32| x.wrapping_add(y).wrapping_add(z)),
        (Op::Mul, Op::Add) => per_lane!(|x: u32, y: u32, z: u32| x.wrapping_mul(y).wrapping_add(z)),
        (Op::Shl, Op::Add) => per_lane!(|x: u32, y: u32, z: u32| x.wrapping_shl(y).wrapping_add(z)),
        (Op::Add, Op::Mul) => per_lane!(|x: u32, y: u32, z: u32| x.wrapping_add(y).wrapping_mul(z)),
        (Op::Add, Op::Shl) => per_lane!(|x: u32, y: u32, z: u32| x.wrapping_add(y).wrapping_shl(z)),
        // Bit fields, and hashes.
        (Op::Shr, Op::And) => per_lane!(|x: u32, y: u32, z: u32| x.wrapping_shr(y) & z),
        (Op::Shl, Op::Sar) => per_lane!(|x: i32, y: u32, z: u32| x.wrapping_shl(y).wrapping_shr(z)),
        (Op::Shl, Op::Or) => per_lane!(|x: u32, y: u32, z: u32| x.wrapping_shl(y) | z),
        (Op::And, Op::Or) => per_lane!(|x: u32, y: u32, z: u32| x & y | z),
        (Op::Shr, Op::Xor) => per_lane!(|x: u32, y: u32, z: u32| x.wrapping_shr(y) ^ z),
        // Clamps.
        (Op::SMax, Op::SMin) => per_lane!(|x: i32, y: i32, z: i32| x.max(y).min(z)),
        (Op::SMin, Op::SMax) => per_lane!(|x: i32, y: i32, z: i32| x.min(y).max(z)),
        _ => return None,
    })
}

/// `op` on `f32`, with its first operand negated.
pub fn negating_first(op: Op) -> Option<Kernel> {
    Some(match op {
        Op::FAdd(FloatMode::IEEE) => per_lane!(|x: f32, y: f32| y - x),
        Op::FAdd(FLUSHING) => per_lane!(|x: f32, y: f32| flush((y - x).to_bits())),
        Op::Fma(FloatMode::IEEE) => per_lane!(|x: f32, y: f32, z: f32| (-x).mul_add(y, z)),
        Op::Fma(FLUSHING) => {
            per_row!(|x, y, z| V::fma(V::xor(x, V::splat(SIGN)), y, z), unless may_be_tiny => |x, y, z| flushing_fma(-x, y, z))
        }
        _ => return None,
    })
}

/// `select(is_nan(x), y, x)` on `f32`, which is how a computed NaN gets its guest's bits.
pub const REPLACE_NAN: Kernel = per_lane!(|x: f32, y: f32| if x.is_nan() { y } else { x });
