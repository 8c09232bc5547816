//! Loads, stores and atomics. Each access of each active lane is checked before it is made.
//!
//! Workgroups on other threads may access the same global memory. Where the guest races, so do the plain
//! copies here, and a load may read and discard bytes between and beside its lanes' own. Such bytes are data
//! to the guest, and no check depends on them staying the same.
#![allow(unsafe_code)]

mod atomic;
mod check;
mod load;
mod rows;
mod store;

use crate::vectors::Kernel;
use anywarp_ir::*;

// A step's inputs.
const GUARD: usize = 0;
const BASE_LOW: usize = 1;
const BASE_HIGH: usize = 2;
const BIAS: usize = 3;
const INDEX: usize = 4;
pub const INDEX_HIGH: usize = 5;
const DATA: usize = 6;

/// A lane's address is `base + extend((index << shift) + bias) * scale + (index_high << 32)`, where only the
/// index varies. The inner sum is its *position*, and wraps at 32 bits.
#[derive(Clone, Copy)]
pub struct Addressing {
    pub shift: u32,
    /// Never 0.
    pub scale: u32,
    pub sign: Signedness,
    /// Whether the index has a high half.
    pub is_wide: bool,
    /// For a load, one bit for each word that it passes through [`Op::Flush`] as an `f32`.
    pub flushed: u8,
}

impl Addressing {
    pub const PLAIN: Addressing =
        Addressing { shift: 0, scale: 1, sign: Signedness::Unsigned, is_wide: false, flushed: 0 };
}

/// `t` is the operation's type parameter.
pub fn kernel(op: Op, t: Type, is_uniform: bool) -> Kernel {
    macro_rules! sized {
        ($module:ident::$work:ident, $size:expr) => {
            match $size {
                Size::B1 => Kernel::of::<$module::$work<1>>(),
                Size::B2 => Kernel::of::<$module::$work<2>>(),
                Size::B4 => Kernel::of::<$module::$work<4>>(),
                Size::B8 => Kernel::of::<$module::$work<8>>(),
                Size::B16 => Kernel::of::<$module::$work<16>>(),
            }
        };
    }
    match op {
        Op::Load(access) if is_uniform => sized!(load::UniformLoad, access.size),
        Op::Load(access) => sized!(load::Load, access.size),
        Op::Store(access) => sized!(store::Store, access.size),
        _ if t == Type::I64 => Kernel::of::<atomic::Atomic<8>>(),
        _ => Kernel::of::<atomic::Atomic<4>>(),
    }
}

/// Whether each lane must make a single access, since another workgroup may be using these 8 bytes as a flag
/// and a value together.
#[inline(always)]
fn is_indivisible<const BYTES: usize>(op: Op) -> bool {
    BYTES == 8
        && matches!(op, Op::Load(access) | Op::Store(access) if access.order == Order::Coherent && !access.unaligned)
}
