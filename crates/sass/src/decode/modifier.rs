//! The fields that select a variant of an instruction. A value that is not listed is refused.
//!
//! Each is declared with the bits that Ampere has it in, or else Maxwell's. A table may move it, and number its values anew.

use super::field::{Field, bit, bits};
use std::ops::Range;

/// In a numbering, a number that has no known meaning.
pub const NONE: u8 = u8::MAX;

#[derive(Clone, Copy, Debug)]
pub struct Modifier {
    /// What the lifter asks for it by, wherever it lies.
    pub name: &'static str,
    pub field: Field,
    /// Each known value, with the suffix that it prints as.
    values: &'static [(u64, &'static str)],
    /// The value for each number in the field. Without this the number is the value.
    numbering: &'static [u8],
}

impl Modifier {
    /// One that is only checked and printed.
    pub const fn unnamed(field: Field, values: &'static [(u64, &'static str)]) -> Self {
        Modifier { name: "", field, values, numbering: &[] }
    }

    pub const fn at(self, index: u32) -> Self {
        Modifier { field: bit(index), ..self }
    }

    pub const fn within(self, range: Range<u32>) -> Self {
        Modifier { field: bits(range), ..self }
    }

    pub const fn numbered(self, numbering: &'static [u8]) -> Self {
        Modifier { numbering, ..self }
    }

    /// The opcode implies this value, so it takes no bits.
    pub const fn implied(self, value: &'static [u8; 1]) -> Self {
        Modifier { field: Field(0), numbering: value, ..self }
    }

    pub fn read(&self, word: u128) -> u64 {
        let number = self.field.read(word);
        match self.numbering {
            [] => number,
            values => values.get(number as usize).copied().unwrap_or(NONE).into(),
        }
    }

    pub fn suffix(&self, word: u128) -> Option<&'static str> {
        self.suffix_of(self.read(word))
    }

    pub fn suffix_of(&self, wanted: u64) -> Option<&'static str> {
        self.values.iter().find(|(value, _)| *value == wanted).map(|(_, suffix)| *suffix)
    }
}

/// A modifier whose values are the variants of an enum.
pub trait Choice: Sized {
    const BITS: Modifier;
    fn from_value(value: u64) -> Option<Self>;
}

macro_rules! flags {
    ($($(#[$doc:meta])* $name:ident = $bit:literal $($clear:literal /)? : $set:literal;)*) => {$(
        $(#[$doc])*
        pub const $name: Modifier = Modifier {
            name: stringify!($name),
            ..Modifier::unnamed(bit($bit), &[(0, concat!($($clear)?)), (1, $set)])
        };
    )*};
}

macro_rules! choices {
    ($($(#[$doc:meta])* $name:ident = $field:expr => { $($variant:ident = $value:literal $suffix:literal),* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($variant = $value),* }

        impl Choice for $name {
            const BITS: Modifier = Modifier { name: stringify!($name), ..Modifier::unnamed($field, &[$(($value, $suffix)),*]) };

            fn from_value(value: u64) -> Option<Self> {
                match value { $($value => Some(Self::$variant),)* _ => None }
            }
        }
    )*};
}

/// A field that is only known with one value.
macro_rules! fixed {
    ($field:expr, $value:expr) => {
        Modifier::unnamed($field, &[($value, "")])
    };
}
pub(crate) use fixed;

flags! {
    FTZ = 80: ".FTZ";
    /// Zero times anything is +0, and denormals are flushed.
    FMZ = 76: ".FMZ";
    SAT = 77: ".SAT";
    /// `FSWZADD` is told that its quad has not diverged.
    NDV = 77: ".NDV";
    MUFU_F16 = 73: ".F16";
    /// A comparison gives 1.0 instead of all ones.
    BOOL_FLOAT = 71: ".BF";
    /// `HSETP2` combines its two comparisons.
    H_AND = 71: ".H_AND";
    SIGNED = 73 ".U32" /: "";
    /// Takes a carry in, and makes a negated operand a complemented one.
    EXTENDED = 74: ".X";
    /// The high half of a wider comparison.
    COMPARE_EXTENDED = 72: ".EX";
    HIGH = 80: ".HI";
    RIGHT = 76 ".L" /: ".R";
    /// Counts are taken modulo the width instead of being clamped to it.
    WRAP = 75: ".W";
    /// `FLO` counts from the top bit.
    SHIFT_AMOUNT = 74: ".SH";
    DOT_A_SIGNED = 73 ".U8" /: ".S8";
    DOT_B_SIGNED = 74 ".U8" /: ".S8";
    RESULT_SIGNED = 72 ".U" /: ".S";
    SOURCE_SIGNED = 74 ".U" /: ".S";
    NAN_TO_ZERO = 77: ".NTZ";
    MATCH_ANY = 79 ".ALL" /: ".ANY";
    MATCH_64 = 73: ".U64";
    PAIR = 80 ".32" /: "";
    CLEAR = 84: ".CLEAR";
    TRANSPOSED = 78 ".M88" /: ".MT88";
    HMMA_K16 = 75 ".1688" /: ".16816";
    HMMA_F32 = 76 ".F16" /: ".F32";
    IMMA_A_SIGNED = 76 ".U" /: ".S";
    IMMA_B_SIGNED = 78 ".U" /: ".S";
    IMMA_A_NIBBLES = 83 "8" /: "4";
    IMMA_B_NIBBLES = 84 "8" /: "4";
    IMMA_SAT = 82: ".SAT";
    /// `F2FP` converts B alone, and takes its other half from C.
    MERGE = 78 ".PACK_AB" /: ".MERGE_C";
    HALF_TO_FLOAT = 78: ".F32";
    /// `BMOV` widens the set of active lanes to whole quads.
    WHOLE_QUADS = 84: ".PQUAD";
    PATCH = 76: ".P";
    /// The address comes from `AL2P`.
    PHYSICAL = 77: ".PHYS";
    SKEW = 78: ".SKEW";
    OUTPUT = 79: ".O";
    THIRD_CORNER = 72 ".AB" /: ".C";
    /// A texture instruction's sources are spread evenly over its two runs of registers.
    SCALAR = 60: ".SCR";
    OFFSET = 76: ".AOFFI";
    COMPARE = 78: ".DC";
    MULTISAMPLED = 78: ".MS";
    /// Helper lanes do not need the result.
    NO_HELPERS = 90: ".NODEP";
    BYTE_ADDRESS = 72: ".BA";
    /// A texture's channels come as pairs of halves.
    HALF_RESULTS = 79: ".F16";

    // Only Maxwell has these.
    WRITES_FLAGS = 47: ".CC";
    /// `F2F` rounds to a whole number.
    TO_WHOLE = 42: ".WHOLE";
    /// `RRO` prepares a power of two instead of a sine.
    FOR_EXP2 = 39 ".SINCOS" /: ".EX2";
    /// The source's bits are reversed first.
    REVERSED = 40: ".BREV";
    A_SIGNED = 48 ".U" /: ".S";
    B_SIGNED = 49 ".U" /: ".S";
    /// `XMAD` shifts its product into the high half.
    SHIFT_PRODUCT = 36: ".PSL";
    /// `XMAD`'s result gets the low half of B as its high half.
    MERGE_B = 37: ".MRG";
    /// `P2R` and `R2P` move the flags instead of the predicates.
    OF_FLAGS = 40: ".CC";
    /// `IPA` adds a register to its address.
    INDEXED = 38: ".IDX";
}

choices! {
    Round = bits(78..80) => { Nearest = 0 "", Down = 1 ".RM", Up = 2 ".RP", Zero = 3 ".RZ" }
    /// A product is multiplied by two to the power of this, less four.
    Scale = bits(84..87) => { Eighth = 1 ".D8", Quarter = 2 ".D4", Half = 3 ".D2", One = 4 "", Two = 5 ".M2", Four = 6 ".M4", Eight = 7 ".M8" }
    PackRound = bits(79..81) => { Nearest = 0 "", Zero = 3 ".RZ" }
    /// A value is the set of relations that satisfy it, as in the IR.
    FloatCompare = bits(76..80) => {
        Never = 0 ".F", Lt = 1 ".LT", Eq = 2 ".EQ", Le = 3 ".LE", Gt = 4 ".GT", Ne = 5 ".NE", Ge = 6 ".GE", Num = 7 ".NUM",
        Nan = 8 ".NAN", Ltu = 9 ".LTU", Equ = 10 ".EQU", Leu = 11 ".LEU", Gtu = 12 ".GTU", Neu = 13 ".NEU", Geu = 14 ".GEU",
        Always = 15 ".T"
    }
    IntCompare = bits(76..79) => {
        Never = 0 ".F", Lt = 1 ".LT", Eq = 2 ".EQ", Le = 3 ".LE", Gt = 4 ".GT", Ne = 5 ".NE", Ge = 6 ".GE", Always = 7 ".T"
    }
    /// How a comparison is combined with a predicate.
    Combine = bits(74..76) => { And = 0 ".AND", Or = 1 ".OR", Xor = 2 ".XOR" }
    Mufu = bits(74..80) => {
        Cos = 0 ".COS", Sin = 1 ".SIN", Exp2 = 2 ".EX2", Log2 = 3 ".LG2", Reciprocal = 4 ".RCP", ReciprocalSqrt = 5 ".RSQ",
        HighReciprocal = 6 ".RCP64H", HighReciprocalSqrt = 7 ".RSQ64H", Sqrt = 8 ".SQRT", Tanh = 9 ".TANH"
    }
    FloatResult = bits(75..77) => { F16 = 1 ".F16", F32 = 2 ".F32", F64 = 3 ".F64" }
    FloatSource = bits(84..86) => { F16 = 1 ".F16", F32 = 2 ".F32", F64 = 3 ".F64" }
    IntResult = bits(75..77) => { B8 = 0 "8", B16 = 1 "16", B32 = 2 "32", B64 = 3 "64" }
    IntSource = bits(84..86) => { B8 = 0 "8", B16 = 1 "16", B32 = 2 "32", B64 = 3 "64" }
    ShiftType = bits(73..75) => { S64 = 0 ".S64", U64 = 1 ".U64", S32 = 2 ".S32", U32 = 3 ".U32" }
    Permute = bits(72..75) => {
        Index = 0 "", Forward = 1 ".F4E", Backward = 2 ".B4E", Replicate8 = 3 ".RC8", ClampLeft = 4 ".ECL",
        ClampRight = 5 ".ECR", Replicate16 = 6 ".RC16"
    }
    Width = bits(73..76) => { U8 = 0 ".U8", S8 = 1 ".S8", U16 = 2 ".U16", S16 = 3 ".S16", B32 = 4 "", B64 = 5 ".64", B128 = 6 ".128" }
    Consistency = bits(77..81) => {
        Weak = 0 "", Constant = 4 ".CONSTANT", Workgroup = 5 ".STRONG.CTA", Device = 7 ".STRONG.GPU", System = 10 ".STRONG.SYS"
    }
    /// A hint to the cache.
    Eviction = bits(84..87) => { First = 0 ".EF", Normal = 1 "", Last = 2 ".EL", LastUse = 3 ".LU", Unchanged = 4 ".EU", NoAllocate = 5 ".NA" }
    /// With `Segmented`, the high half of the index is added to the bank.
    BankIndexing = bits(78..80) => { Plain = 0 "", Segmented = 2 ".IS" }
    AtomicOp = bits(87..91) => {
        Add = 0 ".ADD", Min = 1 ".MIN", Max = 2 ".MAX", Increment = 3 ".INC", Decrement = 4 ".DEC", And = 5 ".AND",
        Or = 6 ".OR", Xor = 7 ".XOR", Exchange = 8 ".EXCH"
    }
    /// Compare and store gives whether it stored, where compare and swap gives the old value.
    Swap = bits(87..89) => { Plain = 0 ".CAS", Store = 1 ".CAST", Spin = 3 ".CAST.SPIN" }
    AtomicType = bits(73..76) => { U32 = 0 "", S32 = 1 ".S32", U64 = 2 ".64", F32 = 3 ".F32", F16x2 = 4 ".F16x2", S64 = 5 ".S64", F64 = 6 ".F64" }
    FenceScope = bits(76..79) => { Workgroup = 0 ".CTA", Device = 2 ".GPU", System = 3 ".SYS", Channel = 5 ".VC" }
    CacheOp = bits(87..91) => { InvalidateAll = 4 ".IVALL", WriteBackAll = 7 ".WBALL" }
    ShuffleMode = bits(58..60) => { Index = 0 ".IDX", Up = 1 ".UP", Down = 2 ".DOWN", Butterfly = 3 ".BFLY" }
    VoteOp = bits(72..74) => { All = 0 ".ALL", Any = 1 ".ANY", Equal = 2 ".EQ" }
    ReduceOp = bits(78..81) => { And = 0 ".AND", Or = 1 ".OR", Xor = 2 ".XOR", Sum = 3 ".SUM", Min = 4 ".MIN", Max = 5 ".MAX" }
    MatrixCount = bits(72..74) => { One = 0 "", Two = 1 ".2", Four = 2 ".4" }
    ImmaShape = bit(75).and(bits(85..87)) => {
        M8N8K16 = 0 ".8816", M8N8K32 = 2 ".8832", M16N8K16 = 4 ".16816", M16N8K32 = 5 ".16832", M16N8K64 = 6 ".16864"
    }
    AttributeWords = bits(74..76) => { One = 0 "", Two = 1 ".64", Three = 2 ".96", Four = 3 ".128" }
    SamplePoint = bits(76..78) => { Centre = 0 "", Centroid = 1 ".CENTROID", Offset = 2 ".OFFSET" }
    Frequency = bits(78..80) => { Pass = 0 ".PASS", Constant = 1 ".CONSTANT", Multiply = 2 ".MUL" }
    PixelValue = bits(78..81) => {
        SampleCount = 0 ".MSCOUNT", Coverage = 1 ".COVMASK", CentroidOffset = 2 ".CENTROID_OFFSET", SampleIndex = 3 ".MY_INDEX",
        InnerCoverage = 4 ".INNER_COVERAGE"
    }
    OutKind = bits(78..80) => { Final = 0 ".FINAL", Emit = 1 ".EMIT", Cut = 2 ".CUT", EmitThenCut = 3 ".EMIT_THEN_CUT" }
    StageWidth = bits(74..76) => { B8 = 0 ".U8", B16 = 1 ".U16", B32 = 2 "" }
    StageArea = bits(76..78) => { Map = 0 ".MAP", Patch = 1 ".PATCH", Primitive = 2 ".PRIM", Attribute = 3 ".ATTR" }
    TextureType = bits(61..64) => {
        Line = 0 ".1D", Plane = 1 ".2D", Volume = 2 ".3D", Cube = 3 ".CUBE", LineArray = 4 ".A1D", PlaneArray = 5 ".A2D", CubeArray = 7 ".ACUBE"
    }
    LevelMode = bits(87..90) => { Auto = 0 "", Zero = 1 ".LZ", Bias = 2 ".LB", Given = 3 ".LL", Clamped = 4 ".LC", BiasClamped = 5 ".LB.LC" }
    /// A value is the number of registers that the offsets take.
    GatherOffsets = bits(76..78) => { None = 0 "", One = 1 ".AOFFI", Four = 2 ".PTP" }
    GatherChannel = bits(87..89) => { Red = 0 ".R", Green = 1 ".G", Blue = 2 ".B", Alpha = 3 ".A" }
    Query = bits(62..64) => { Size = 0 ".DIMENSION", Type = 1 ".TEXTURE_TYPE", SamplePosition = 2 ".SAMPLER_POS" }
    SurfaceType = bits(61..64) => { Line = 0 ".1D", Buffer = 1 ".BUF", LineArray = 2 ".A1D", Plane = 3 ".2D", PlaneArray = 4 ".A2D", Volume = 5 ".3D" }
    Channels = bits(72..76) => { One = 1 ".R", Two = 3 ".RG", Four = 15 ".RGBA" }
    /// Printed as an operand.
    SpecialRegister = bits(72..80) => {
        Lane = 0x00 "SR_LANEID", PrimitiveType = 0x10 "SR_PRIM_TYPE", InvocationId = 0x11 "SR_INVOCATION_ID",
        IsHelper = 0x13 "SR_THREAD_KILL", InvocationInfo = 0x1d "SR_INVOCATION_INFO", FragmentSize = 0x84 "SR_VARIABLE_RATE",
        YDirection = 0x12 "SR_Y_DIRECTION", Thread = 0x20 "SR_TID", ThreadX = 0x21 "SR_TID.X", ThreadY = 0x22 "SR_TID.Y", ThreadZ = 0x23 "SR_TID.Z",
        GroupX = 0x25 "SR_CTAID.X", GroupY = 0x26 "SR_CTAID.Y", GroupZ = 0x27 "SR_CTAID.Z",
        EqualMask = 0x38 "SR_EQMASK", LessMask = 0x39 "SR_LTMASK", LessEqualMask = 0x3a "SR_LEMASK",
        GreaterMask = 0x3b "SR_GTMASK", GreaterEqualMask = 0x3c "SR_GEMASK", ClockLow = 0x50 "SR_CLOCKLO", ClockHigh = 0x51 "SR_CLOCKHI"
    }

    // Only Maxwell has these.
    /// Printed as an operand. A float that is not a number sets both the zero and the sign flag.
    Condition = bits(0..5) => {
        Never = 0 "CC.F", Lt = 1 "CC.LT", Eq = 2 "CC.EQ", Le = 3 "CC.LE", Gt = 4 "CC.GT", Ne = 5 "CC.NE", Ge = 6 "CC.GE",
        Num = 7 "CC.NUM", Nan = 8 "CC.NAN", Ltu = 9 "CC.LTU", Equ = 10 "CC.EQU", Leu = 11 "CC.LEU", Gtu = 12 "CC.GTU",
        Neu = 13 "CC.NEU", Geu = 14 "CC.GEU", Always = 15 "CC.T", NoOverflow = 16 "CC.OFF", Lower = 17 "CC.LO",
        NoSign = 18 "CC.SFF", LowerOrSame = 19 "CC.LS", Higher = 20 "CC.HI", Sign = 21 "CC.SFT", HigherOrSame = 22 "CC.HS",
        Overflow = 23 "CC.OFT", Culled = 28 "CC.FCSM_TR", AtMostZero = 30 "CC.RLE", AboveZero = 31 "CC.RGT"
    }
    /// A merge keeps the other half of the destination.
    HalfResult = bits(49..51) => { Pair = 0 "", F32 = 1 ".F32", MergeLow = 2 ".MRG_H0", MergeHigh = 3 ".MRG_H1" }
    /// Where a narrow value starts in its word.
    Byte = bits(41..43) => { First = 0 "", Second = 1 ".B1", Third = 2 ".B2", Fourth = 3 ".B3" }
    /// How `PSETP` combines its first two predicates.
    FirstCombine = bits(24..26) => { And = 0 ".AND", Or = 1 ".OR", Xor = 2 ".XOR" }
    Logic = bits(41..43) => { And = 0 ".AND", Or = 1 ".OR", Xor = 2 ".XOR", PassB = 3 ".PASS_B" }
    /// What a logic instruction's predicate says of its result.
    ResultTest = bits(44..46) => { Never = 0 "", Always = 1 ".T", Zero = 2 ".Z", NotZero = 3 ".NZ" }
    /// `IADD3` shifts the sum of A and B by 16 bits.
    SumShift = bits(37..39) => { None = 0 "", Right = 1 ".RS", Left = 2 ".LS" }
    /// What `XMAD` adds: C, one of its halves, C with a correction for signed factors, or C plus B in the high half.
    Addend = bits(50..53) => { Whole = 0 "", Low = 1 ".CLO", High = 2 ".CHI", Corrected = 3 ".CSFU", WithB = 4 ".CBCC" }
}
