//! Kernels that do the work of several operations, or that read uniform operands only once.
//!
//! A step is bound by its loads and stores, so further arithmetic is nearly free.

use crate::lanes::per_lane;
use crate::vectors::{Primitive, primitive};
use anywarp_ir::*;

/// One operation of a *chain*. Each takes the result of the one before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Link {
    pub op: Op,
    /// The operation's type parameter.
    pub t: Type,
    /// The operand that the chain enters by. Of two that commute, it is the first.
    pub entry: usize,
}

const fn link(op: Op, t: Type) -> Link {
    Link { op, t, entry: 0 }
}

const fn conversion(t: Type, to: Type) -> Link {
    link(Op::Convert(Conversion { to, mode: FloatMode::IEEE }), t)
}

const fn comparison(relation: Relation) -> Link {
    link(Op::Compare(Comparison { relation, denormals: Denormals::Keep }), Type::F32)
}

const ADD: Link = link(Op::Add, Type::I32);
const MUL: Link = link(Op::Mul, Type::I32);
const SHL: Link = link(Op::Shl, Type::I32);
const SHR: Link = link(Op::Shr, Type::I32);
const SAR: Link = link(Op::Sar, Type::I32);
const AND: Link = link(Op::And, Type::I32);
const OR: Link = link(Op::Or, Type::I32);
const XOR: Link = link(Op::Xor, Type::I32);
const SMIN: Link = link(Op::SMin, Type::I32);
const SMAX: Link = link(Op::SMax, Type::I32);
const EQ: Link = link(Op::Eq, Type::I32);
const NE: Link = link(Op::Ne, Type::I32);
const ULT: Link = link(Op::ULt, Type::I32);
const SLT: Link = link(Op::SLt, Type::I32);
const SUB_FROM: Link = Link { entry: 1, ..link(Op::Sub, Type::I32) };
const MASK_NOT: Link = link(Op::Not, Type::Bool);
const MASK_AND: Link = link(Op::And, Type::Bool);
const MASK_OR: Link = link(Op::Or, Type::Bool);
const TO_FLOAT: Link = link(
    Op::FromInt(IntConversion { to: Type::F32, sign: Signedness::Signed, rounding: Rounding::Nearest }),
    Type::I32,
);
pub const FNEG: Link = link(Op::FNeg, Type::F32);
const FADD: Link = link(Op::FAdd(FloatMode::IEEE), Type::F32);
const FMUL: Link = link(Op::FMul(FloatMode::IEEE), Type::F32);
const FMA: Link = link(Op::Fma(FloatMode::IEEE), Type::F32);
const FMA_ADDEND: Link = Link { entry: 2, ..FMA };
const FLT: Link = comparison(Relation::Lt);
const FGT: Link = comparison(Relation::Gt);
const NARROW: Link = conversion(Type::F32, Type::F16);
const WIDEN: Link = conversion(Type::F16, Type::F32);

/// The kernel of a chain. Its inputs are the operands of the first link, and then the other operands of each
/// later one. `uniform` has a bit for each input that is.
///
/// A chain grows by a link at a time, so each start of one is here too. Every float is rounded on its own.
pub fn chain(links: &[Link], uniform: u32) -> Option<Primitive> {
    /// Has a variant for each of these sets of uniform inputs, and picks the first that applies.
    macro_rules! variants {
        ([], $($body:tt)*) => { per_lane!($($body)*) };
        ([$set:literal $(, $others:literal)*], $($body:tt)*) => {
            if uniform & $set == $set { per_lane!(uniform $set, $($body)*) } else { variants!([$($others),*], $($body)*) }
        };
    }
    Some(match links {
        // Indices, and their bounds.
        [ADD, ADD] => per_lane!(|x: u32, y: u32, z: u32| x.wrapping_add(y).wrapping_add(z)),
        [MUL, ADD] => per_lane!(|x: u32, y: u32, z: u32| x.wrapping_mul(y).wrapping_add(z)),
        [SHL, ADD] => per_lane!(|x: u32, y: u32, z: u32| x.wrapping_shl(y).wrapping_add(z)),
        [ADD, MUL] => per_lane!(|x: u32, y: u32, z: u32| x.wrapping_add(y).wrapping_mul(z)),
        [ADD, ULT] => per_lane!(|x: u32, y: u32, z: u32| x.wrapping_add(y) < z),
        [ADD, SLT] => per_lane!(|x: i32, y: i32, z: i32| x.wrapping_add(y) < z),
        [AND, SUB_FROM] => per_lane!(|x: u32, y: u32, z: u32| z.wrapping_sub(x & y)),
        [SMAX, SMIN] => variants!([0b110], |x: i32, y: i32, z: i32| x.max(y).min(z)),
        [SMIN, SMAX] => variants!([0b110], |x: i32, y: i32, z: i32| x.min(y).max(z)),
        // Bit fields, and hashes.
        [SHR, AND] => variants!([0b110], |x: u32, y: u32, z: u32| x.wrapping_shr(y) & z),
        [SHL, SAR] => per_lane!(|x: i32, y: u32, z: u32| x.wrapping_shl(y).wrapping_shr(z)),
        [SHL, OR] => variants!([0b010], |x: u32, y: u32, z: u32| x.wrapping_shl(y) | z),
        [SHR, XOR] => variants!([0b010], |x: u32, y: u32, z: u32| x.wrapping_shr(y) ^ z),
        [AND, XOR] => per_lane!(|x: u32, y: u32, z: u32| x & y ^ z),
        [AND, EQ] => per_lane!(|x: u32, y: u32, z: u32| x & y == z),
        [AND, NE] => per_lane!(|x: u32, y: u32, z: u32| x & y != z),
        [AND, OR] | [MASK_AND, MASK_OR] => per_lane!(|x: u32, y: u32, z: u32| x & y | z),
        // Masks, whose rows are plain words here.
        [MASK_NOT, MASK_AND] => per_lane!(|x: u32, y: u32| !x & y),
        [MASK_AND, MASK_AND] => per_lane!(|x: u32, y: u32, z: u32| x & y & z),
        [MASK_OR, MASK_NOT] => per_lane!(|x: u32, y: u32| !(x | y)),
        [MASK_OR, MASK_NOT, MASK_AND] => per_lane!(|x: u32, y: u32, z: u32| !(x | y) & z),
        // Pixel formats.
        [AND, TO_FLOAT] => per_lane!(|x: i32, y: i32| (x & y) as f32),
        [SHR, AND, TO_FLOAT] => {
            variants!([0b110], |x: u32, y: u32, z: u32| (x.wrapping_shr(y) & z) as i32 as f32)
        }
        [NARROW, WIDEN] => primitive!(|file, step, _| for row in step.rows.iter() {
            let halves = V::narrow_to_halves(file.read(step.inputs[0], row));
            file.write(step.outputs[0], row, V::widen_halves(halves));
        }),
        // Arithmetic.
        [FMA] if uniform & 0b110 != 0 => {
            variants!([0b110, 0b010, 0b100], |x: f32, y: f32, z: f32| x.mul_add(y, z))
        }
        [FNEG, FADD] => per_lane!(|x: f32, y: f32| y - x),
        [FNEG, FMA] => per_lane!(|x: f32, y: f32, z: f32| (-x).mul_add(y, z)),
        [FNEG, FADD, FADD] => per_lane!(|x: f32, y: f32, z: f32| y - x + z),
        [FNEG, FADD, FMUL] => per_lane!(|x: f32, y: f32, z: f32| (y - x) * z),
        [FADD, FADD] => per_lane!(|x: f32, y: f32, z: f32| x + y + z),
        [FADD, FMUL] => per_lane!(|x: f32, y: f32, z: f32| (x + y) * z),
        [FADD, FLT] => variants!([0b100], |x: f32, y: f32, z: f32| x + y < z),
        [FADD, FGT] => variants!([0b100], |x: f32, y: f32, z: f32| x + y > z),
        [FMUL, FADD] => variants!([0b110, 0b010], |x: f32, y: f32, z: f32| x * y + z),
        [FMUL, FMUL] => variants!([0b010], |x: f32, y: f32, z: f32| x * y * z),
        [FMUL, FMUL, FADD] => variants!([0b010], |x: f32, y: f32, z: f32, w: f32| x * y * z + w),
        [FMUL, FMUL, FMUL] => variants!([0b010], |x: f32, y: f32, z: f32, w: f32| x * y * z * w),
        [FMUL, FMA_ADDEND] => variants!([0b1010], |x: f32, y: f32, z: f32, w: f32| z.mul_add(w, x * y)),
        [FMA, FMA_ADDEND] => {
            variants!([0b10010], |x: f32, y: f32, z: f32, v: f32, w: f32| v.mul_add(w, x.mul_add(y, z)))
        }
        _ => return None,
    })
}

/// `select(is_nan(x), y, x)` on `f32`, which is how a computed NaN gets its guest's bits.
pub const REPLACE_NAN: Primitive = per_lane!(|x: f32, y: f32| if x.is_nan() { y } else { x });
