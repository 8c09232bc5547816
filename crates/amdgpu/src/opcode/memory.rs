//! Accesses to memory and to images.

use super::{Control, Opcode, UNSUPPORTED, stems};
use anywarp_ir::{Scope, Signedness};

stems! {
    pub enum Atomic {
        Exchange = "swap" | "storexchg", CompareExchange = "cmpswap" | "cmpstore",
        Add = "add", Sub = "sub", SubReversed = "rsub", Min = "min", Max = "max", And = "and", Or = "or", Xor = "xor",
        /// These two wrap around at their operand.
        Increment = "inc", Decrement = "dec",
        /// Stops at 0.
        SubClamped = "csub",
        /// Clears the bits of the first operand, and sets those of the second.
        MaskOr = "mskor",
        /// Subtracts the first operand if there is enough, and otherwise adds the second.
        Wrap = "wrap",
    }

    /// The LDS instructions that touch no memory.
    pub enum Permute { Send = "permute", Fetch = "bpermute", Swizzle = "swizzle" }
}

/// The part of a register that an access fills or stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Whole,
    LowHalf,
    HighHalf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Load(Part),
    Store(Part),
    Atomic(Atomic),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    Plain,
    /// The lane's number stands in for an address register.
    ByLane,
    /// Two accesses, whose offsets count in this many elements.
    Pair {
        stride: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub kind: AccessKind,
    pub addressing: Addressing,
}

impl Access {
    /// `stem` starts with `load`, `store` or the name of an atomic.
    fn from_stem(stem: &str) -> Option<Self> {
        let (name, suffix) = stem.split_once('_').unwrap_or((stem, ""));
        let (part, addressing) = match suffix {
            "" => (Part::Whole, Addressing::Plain),
            "d16" => (Part::LowHalf, Addressing::Plain),
            "d16_hi" => (Part::HighHalf, Addressing::Plain),
            "addtid" => (Part::Whole, Addressing::ByLane),
            "2addr" => (Part::Whole, Addressing::Pair { stride: 1 }),
            "2addr_stride64" => (Part::Whole, Addressing::Pair { stride: 64 }),
            _ => return None,
        };
        let kind = match name {
            "load" => AccessKind::Load(part),
            "store" => AccessKind::Store(part),
            _ => AccessKind::Atomic(Atomic::from_stem(name)?),
        };
        Some(Access { kind, addressing })
    }
}

pub(super) fn scalar_opcode(stem: &str) -> Option<Opcode> {
    match stem {
        "load" => Some(Opcode::ScalarLoad),
        "buffer_load" => Some(Opcode::ScalarBufferLoad),
        "gl1_inv" | "dcache_inv" | "atc_probe" | "atc_probe_buffer" => Some(Opcode::Control(Control::Nop)),
        _ => None,
    }
}

pub(super) fn data_share_opcode(stem: &str) -> Option<Opcode> {
    // Whether an atomic has a result shows in its operands.
    match stem.strip_suffix("_rtn").unwrap_or(stem) {
        "nop" => Some(Opcode::Control(Control::Nop)),
        "condxchg32" | "consume" | "append" | "bvh_stack" => Some(Opcode::Unsupported(UNSUPPORTED)),
        "ordered_count"
        | "add_gs_reg"
        | "sub_gs_reg"
        | "gws_init"
        | "gws_barrier"
        | "gws_sema_br"
        | "gws_sema_v"
        | "gws_sema_p"
        | "gws_sema_release_all" => Some(Opcode::Unsupported(NO_GDS)),
        stem => Permute::from_stem(stem).map(Opcode::Permute).or(Access::from_stem(stem).map(Opcode::Access)),
    }
}

pub const NO_GDS: &str = "the global data share is not supported";

pub(super) fn vector_opcode(stem: &str) -> Option<Opcode> {
    let refused =
        Opcode::Unsupported("buffer accesses that convert to 16 bits or fill LDS are not supported");
    match stem.split_once("_format_") {
        Some(("load" | "store", _)) => Some(Opcode::Formatted),
        Some(("load_d16" | "load_d16_hi" | "store_d16" | "store_d16_hi" | "load_lds", _)) => Some(refused),
        _ => match stem {
            "load_lds" => Some(refused),
            "gl0_inv" => Some(Opcode::Invalidate(Scope::Workgroup)),
            "gl1_inv" => Some(Opcode::Invalidate(Scope::Device)),
            _ => Access::from_stem(stem.strip_prefix("atomic_").unwrap_or(stem)).map(Opcode::Access),
        },
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageKind {
    Size,
    Load,
    Store,
    Atomic(Atomic, Signedness),
    Sample,
    Gather,
}

/// The flags say which further words its address has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    pub kind: ImageKind,
    pub has_offsets: bool,
    pub has_gradients: bool,
    /// A level, or with gradients the least level.
    pub has_level: bool,
}

impl Image {
    pub(super) fn from_stem(stem: &str) -> Option<Self> {
        let plain = |kind| Image { kind, has_offsets: false, has_gradients: false, has_level: false };
        let (name, suffixes) = stem.split_once('_').unwrap_or((stem, ""));
        let mut image = plain(match (name, suffixes) {
            ("get", "resinfo") => return Some(Image { has_level: true, ..plain(ImageKind::Size) }),
            ("atomic", _) => return Some(plain(image_atomic(suffixes)?)),
            ("load", _) => ImageKind::Load,
            ("store", _) => ImageKind::Store,
            ("sample", _) => ImageKind::Sample,
            ("gather4", _) => ImageKind::Gather,
            _ => return None,
        });
        for suffix in suffixes.split_terminator('_') {
            match suffix {
                "o" => image.has_offsets = true,
                "d" => image.has_gradients = true,
                "l" | "cl" | "mip" => image.has_level = true,
                "lz" => {}
                _ => return None,
            }
        }
        Some(image)
    }

    pub fn has_sampler(self) -> bool {
        matches!(self.kind, ImageKind::Sample | ImageKind::Gather)
    }
}

fn image_atomic(name: &str) -> Option<ImageKind> {
    Some(match name {
        "smin" => ImageKind::Atomic(Atomic::Min, Signedness::Signed),
        "smax" => ImageKind::Atomic(Atomic::Max, Signedness::Signed),
        "umin" => ImageKind::Atomic(Atomic::Min, Signedness::Unsigned),
        "umax" => ImageKind::Atomic(Atomic::Max, Signedness::Unsigned),
        _ => ImageKind::Atomic(Atomic::from_stem(name)?, Signedness::Unsigned),
    })
}
