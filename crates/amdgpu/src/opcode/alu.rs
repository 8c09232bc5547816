//! Arithmetic and comparisons, and the rest of the vector unit.

use super::{Control, Opcode, Operands, UNSUPPORTED, stems};
use anywarp_ir::Relation;

stems! {
    /// The number after `not` is that of the source that is inverted.
    pub enum Logic {
        And = "and", Or = "or", Xor = "xor", Nand = "nand", Nor = "nor", Xnor = "xnor",
        AndNot0 = "and_not0", AndNot1 = "and_not1", OrNot0 = "or_not0", OrNot1 = "or_not1",
    }

    /// The integer instructions that can be clamped.
    pub enum Sum {
        Add = "add" | "add_nc", Sub = "sub" | "sub_nc", SubReversed = "subrev_nc", Mul = "mul" | "mul_lo", MulAdd = "mad",
    }

    pub enum Integer {
        Move = "mov", Select = "cndmask", Not = "not", MulHigh = "mul_hi",
        Add3 = "add3", XorAdd = "xad", ShiftAdd = "lshl_add", AddShift = "add_lshl",
        ShiftOr = "lshl_or", AndOr = "and_or", Or3 = "or3", Xor3 = "xor3",
        /// The count is the first source.
        ShiftLeft = "lshlrev", ShiftRight = "lshrrev", ShiftRightSigned = "ashrrev",
        AlignBits = "alignbit", AlignBytes = "alignbyte",
        ExtractField = "bfe", InsertField = "bfi", FieldMask = "bfm", ReverseBits = "bfrev",
        LeadingZeros = "clz", TrailingZeros = "ctz", LeadingSigns = "cls", CountOnes = "bcnt",
        /// The set bits of a mask's half that stand for lanes below this one.
        CountLanesLow = "mbcnt_lo", CountLanesHigh = "mbcnt_hi",
        PermuteBytes = "perm", AverageBytes = "lerp",
        /// A sum of absolute differences.
        Sad = "sad", MaskedSad = "msad", SadHigh = "sad_hi",
    }

    pub enum Float {
        Add = "add", Sub = "sub", SubReversed = "subrev", Mul = "mul",
        Fma = "fma" | "fmaak" | "fmamk",
        /// Adds to its result.
        Fmac = "fmac",
        /// A product with a zero is zero, whatever the other factor.
        MulDx9 = "mul_dx9_zero", FmaDx9 = "fma_dx9_zero", FmacDx9 = "fmac_dx9_zero",
        Truncate = "trunc", Ceil = "ceil", Floor = "floor", RoundToEven = "rndne", Fraction = "fract",
        Ldexp = "ldexp", Mantissa = "frexp_mant", Exponent = "frexp_exp",
        DivisionFma = "div_fmas", DivisionFixup = "div_fixup", TwoOverPi = "trig_preop",
        CubeFace = "cubeid", CubeAcross = "cubesc", CubeDown = "cubetc", CubeMajor = "cubema",
        Reciprocal = "rcp",
        /// Integer divisions use this one.
        ReciprocalOfInteger = "rcp_iflag",
        ReciprocalSqrt = "rsq", Sqrt = "sqrt", Exp2 = "exp", Log2 = "log", Sin = "sin", Cos = "cos",
    }

    pub enum OrderStatistic {
        Min = "min", Max = "max", Min3 = "min3", Max3 = "max3", MinMax = "minmax", MaxMin = "maxmin", Median = "med3",
    }

    pub enum Convert {
        Plain = "cvt", FromHighHalf = "cvt_hi", Floor = "cvt_floor", Nearest = "cvt_nearest", Sixteenths = "cvt_off",
        Byte0 = "cvt_ubyte0", Byte1 = "cvt_ubyte1", Byte2 = "cvt_ubyte2", Byte3 = "cvt_ubyte3",
        Normalise = "cvt_norm",
        Pair = "cvt_pk", PairNormalised = "cvt_pk_norm", PairTowardZero = "cvt_pk_rtz",
        Pack = "pack", SaturateBytes = "sat_pk",
    }

    pub enum Lanes {
        Read = "readlane", ReadFirst = "readfirstlane", Write = "writelane",
        WithinRow = "permlane16", AcrossRows = "permlanex16", AcrossHalves = "permlane64",
    }

    /// M0 is added to the number of the source, of the destination, or of both.
    pub enum Indexed { Source = "movrels", Destination = "movreld", Both = "movrelsd" }

    /// Four sums of absolute differences.
    pub enum SlidingSad { Packed = "qsad_pk", MaskedPacked = "mqsad_pk", Masked = "mqsad" }

    /// The instructions whose second result is a mask.
    pub enum Carry {
        Add = "add_co" | "add_co_ci", Sub = "sub_co" | "sub_co_ci", SubReversed = "subrev_co" | "subrev_co_ci",
        MulAdd = "mad", DivisionScale = "div_scale",
    }

    /// Where the result of a sum of mixed precision goes.
    pub enum Mixed { Word = "fma_mix", LowHalf = "fma_mixlo", HighHalf = "fma_mixhi" }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alu {
    Logic(Logic),
    Sum(Sum),
    Integer(Integer),
    Float(Float),
    OrderStatistic(OrderStatistic),
    Convert(Convert),
    /// Of two pairs of 16-bit floats.
    Dot2,
    PackedFmac,
}

impl Alu {
    pub(super) fn from_stem(stem: &str, operands: Operands) -> Option<Self> {
        let typed = match stem {
            "dot2" | "dot2acc" => Some(Alu::Dot2),
            "pk_fmac" => Some(Alu::PackedFmac),
            _ if operands.starts_with_float => Float::from_stem(stem).map(Alu::Float),
            _ => (Logic::from_stem(stem).map(Alu::Logic))
                .or(Sum::from_stem(stem).map(Alu::Sum))
                .or(Integer::from_stem(stem).map(Alu::Integer)),
        };
        typed
            .or(OrderStatistic::from_stem(stem).map(Alu::OrderStatistic))
            .or(Convert::from_stem(stem).map(Alu::Convert))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vector {
    Lanes(Lanes),
    Indexed(Indexed),
    SlidingSad(SlidingSad),
    Carry(Carry),
    Swap,
}

pub(super) fn vector_opcode(stem: &str, operands: Operands) -> Option<Opcode> {
    let vector = match stem {
        "nop" | "pipeflush" => return Some(Opcode::Control(Control::Nop)),
        "movrelsd_2" | "swaprel" | "mullit" => return Some(Opcode::Unsupported(UNSUPPORTED)),
        "swap" => Some(Vector::Swap),
        _ if operands.has_carry => Some(Vector::Carry(Carry::from_stem(stem)?)),
        _ => (Lanes::from_stem(stem).map(Vector::Lanes))
            .or(Indexed::from_stem(stem).map(Vector::Indexed))
            .or(SlidingSad::from_stem(stem).map(Vector::SlidingSad)),
    };
    vector.map(Opcode::Vector).or(Alu::from_stem(stem, operands).map(Opcode::Alu))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packed {
    /// On each half of the words.
    Halves(Alu),
    Mixed(Mixed),
    FloatDot,
    IntegerDot,
    MatrixProduct,
}

impl Packed {
    pub(super) fn from_stem(stem: &str, operands: Operands) -> Option<Self> {
        match stem {
            "dot2" => Some(Packed::FloatDot),
            "dot4" | "dot8" => Some(Packed::IntegerDot),
            "wmma_16x16x16" => Some(Packed::MatrixProduct),
            _ if let Some(stem) = stem.strip_prefix("pk_") => {
                Alu::from_stem(stem, operands).map(Packed::Halves)
            }
            _ => Mixed::from_stem(stem).map(Packed::Mixed),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compare {
    Relation(Relation),
    /// Whether a float is in one of the classes that a mask names.
    Class,
    BitIsClear,
    BitIsSet,
}

/// In the order of [`Relation`]: the sets of outcomes that satisfy them, with 1 less, 2 equal, 4 greater and 8 unordered.
pub const RELATIONS: [&str; 16] =
    ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "t"];

impl Compare {
    pub(super) fn from_stem(stem: &str) -> Option<Self> {
        match stem.split_once('_') {
            Some(("cmp" | "cmpx", "class")) => Some(Compare::Class),
            Some(("cmp" | "cmpx", "ne")) => Some(Compare::Relation(Relation::Ne)),
            Some(("cmp" | "cmpx" | "cmpk", name)) => {
                let set = RELATIONS.iter().position(|&relation| relation == name)?;
                Some(Compare::Relation(Relation::from_set(set as u8)))
            }
            _ if stem == "bitcmp0" => Some(Compare::BitIsClear),
            _ if stem == "bitcmp1" => Some(Compare::BitIsSet),
            _ => None,
        }
    }
}
