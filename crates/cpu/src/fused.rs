//! Kernels that do the work of two operations. A step is bound by its loads and stores, so the second is
//! nearly free.

use crate::lanes::per_lane;
use crate::vectors::Kernel;
use anywarp_ir::*;

const FADD: Op = Op::FAdd(FloatMode::IEEE);
const FMUL: Op = Op::FMul(FloatMode::IEEE);

/// `outer(inner(x, y), z)`, where both have the type parameter `t`.
pub fn pair(inner: Op, outer: Op, t: Type) -> Option<Kernel> {
    use Op::*;
    use Type::{F32, I32};
    Some(match (inner, outer, t) {
        // Indices, and their bounds.
        (Add, Add, I32) => per_lane!(|x: u32, y: u32, z: u32| x.wrapping_add(y).wrapping_add(z)),
        (Mul, Add, I32) => per_lane!(|x: u32, y: u32, z: u32| x.wrapping_mul(y).wrapping_add(z)),
        (Shl, Add, I32) => per_lane!(|x: u32, y: u32, z: u32| x.wrapping_shl(y).wrapping_add(z)),
        (Add, Mul, I32) => per_lane!(|x: u32, y: u32, z: u32| x.wrapping_add(y).wrapping_mul(z)),
        (Add, ULt, I32) => per_lane!(|x: u32, y: u32, z: u32| x.wrapping_add(y) < z),
        (Add, SLt, I32) => per_lane!(|x: i32, y: i32, z: i32| x.wrapping_add(y) < z),
        (SMax, SMin, I32) => per_lane!(|x: i32, y: i32, z: i32| x.max(y).min(z)),
        (SMin, SMax, I32) => per_lane!(|x: i32, y: i32, z: i32| x.min(y).max(z)),
        // Bit fields, and hashes.
        (Shr, And, I32) => per_lane!(|x: u32, y: u32, z: u32| x.wrapping_shr(y) & z),
        (Shl, Sar, I32) => per_lane!(|x: i32, y: u32, z: u32| x.wrapping_shl(y).wrapping_shr(z)),
        (Shl, Or, I32) => per_lane!(|x: u32, y: u32, z: u32| x.wrapping_shl(y) | z),
        (And, Or, I32) => per_lane!(|x: u32, y: u32, z: u32| x & y | z),
        (Shr, Xor, I32) => per_lane!(|x: u32, y: u32, z: u32| x.wrapping_shr(y) ^ z),
        (And, Eq, I32) => per_lane!(|x: u32, y: u32, z: u32| x & y == z),
        (And, Ne, I32) => per_lane!(|x: u32, y: u32, z: u32| x & y != z),
        // Each result is rounded on its own.
        (FADD, FADD, F32) => per_lane!(|x: f32, y: f32, z: f32| x + y + z),
        (FADD, FMUL, F32) => per_lane!(|x: f32, y: f32, z: f32| (x + y) * z),
        (FMUL, FADD, F32) => per_lane!(|x: f32, y: f32, z: f32| x * y + z),
        (FMUL, FMUL, F32) => per_lane!(|x: f32, y: f32, z: f32| x * y * z),
        _ => return None,
    })
}

/// `op` on `f32`, with its first operand negated.
pub fn negating_first(op: Op) -> Option<Kernel> {
    Some(match op {
        FADD => per_lane!(|x: f32, y: f32| y - x),
        Op::Fma(FloatMode::IEEE) => per_lane!(|x: f32, y: f32, z: f32| (-x).mul_add(y, z)),
        _ => return None,
    })
}

/// `select(is_nan(x), y, x)` on `f32`, which is how a computed NaN gets its guest's bits.
pub const REPLACE_NAN: Kernel = per_lane!(|x: f32, y: f32| if x.is_nan() { y } else { x });
