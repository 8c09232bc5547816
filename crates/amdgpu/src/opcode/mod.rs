//! What each instruction means, apart from how a generation encodes it.
//!
//! A row of an encoding's table gets its [`Opcode`] from its *stem*: its name without the prefix and the types, such as `add_co`
//! for `v_add_co_u32`. A stem must be listed here exactly, if only as unsupported. All other code matches on the enums.

mod alu;
mod memory;
mod scalar;

pub use alu::*;
pub use memory::*;
pub use scalar::*;

use crate::decode::Format;
use anywarp_ir::Scope;

/// Declares an enum whose variants each stand for one or more stems.
macro_rules! stems {
    ($($(#[$meta:meta])* pub enum $name:ident { $($(#[$doc:meta])* $variant:ident = $stem:pat),* $(,)? })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[$doc])* $variant),* }

        impl $name {
            pub(super) fn from_stem(stem: &str) -> Option<Self> {
                match stem {
                    $($stem => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    )*};
}
use stems;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    Jump(Jump),
    BranchIf(Condition),
    Control(Control),
    Scalar(Scalar),
    Compare(Compare),
    /// One result from the sources, in the scalar unit, the vector unit or one half of a dual instruction.
    Alu(Alu),
    Vector(Vector),
    Packed(Packed),
    ScalarLoad,
    ScalarBufferLoad,
    Access(Access),
    /// A buffer access that converts texels. It is a load if it has a result.
    Formatted,
    /// Of a cache, which acquires what the threads in this scope released.
    Invalidate(Scope),
    Permute(Permute),
    Image(Image),
    /// It decodes, and is refused for this reason.
    Unsupported(&'static str),
}

pub const UNSUPPORTED: &str = "this instruction is not supported";

/// What tells apart instructions with one stem.
#[derive(Clone, Copy)]
pub struct Operands {
    pub has_floats: bool,
    pub starts_with_float: bool,
    /// Whether there is a second result, which is a mask.
    pub has_carry: bool,
}

impl Opcode {
    /// `None` for a stem that is not listed.
    pub fn new(format: Format, stem: &str, operands: Operands) -> Option<Opcode> {
        use Format::*;
        match format {
            Sop1 | Sop2 | Sopc | Sopk | Sopp => scalar::opcode(stem, operands),
            Vop1 | Vop2 | Vop3 | Vopd => alu::vector_opcode(stem, operands),
            Vopc => Compare::from_stem(stem).map(Opcode::Compare),
            Vop3p => Packed::from_stem(stem, operands).map(Opcode::Packed),
            Smem => memory::scalar_opcode(stem),
            Ds => memory::data_share_opcode(stem),
            Flat | Scratch | Global | Buffer => memory::vector_opcode(stem),
            Format::Image => memory::Image::from_stem(stem).map(Opcode::Image),
        }
    }
}
