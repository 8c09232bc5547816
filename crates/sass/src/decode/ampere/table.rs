//! One row for each instruction: its opcodes, its operands in printed order, and its modifiers.
//!
//! A word with a set bit that its row does not name is refused.
//!
//! Each opcode is one that Mesa's NAK encodes or that nxnative decodes; none is inferred from its neighbours. An
//! arithmetic instruction has the forms that NAK's encoder gives its operands.

use super::place::Place::{self, *};
use super::place::Source::*;
use super::place::{CONSTANT_FORMS, IMMEDIATE_FORMS, SWAPPED_FORMS, UNIFORM_FORMS, forms};
use crate::decode::field::{bit, bits};
use crate::decode::modifier::*;
use crate::decode::{File, Opcode, Row};

pub struct Entry {
    pub row: Row,
    pub encodings: &'static [Encoding],
    pub operands: &'static [Place],
}

pub struct Encoding {
    /// The low nine bits of the opcode.
    pub base: u16,
    pub forms: u8,
    /// Runs on the uniform datapath, and prints with a `U` in front.
    pub is_uniform: bool,
}

const fn alu(base: u16, forms: u8) -> Encoding {
    Encoding { base, forms, is_uniform: false }
}

/// The uniform datapath reads only its own registers and immediates.
const fn uniform(base: u16, forms: u8) -> Encoding {
    Encoding { base, forms: forms & !(CONSTANT_FORMS | UNIFORM_FORMS), is_uniform: true }
}

const fn only(opcode: u16) -> Encoding {
    alu(opcode & 0x1ff, 1 << (opcode >> 9))
}

const fn only_uniform(opcode: u16) -> Encoding {
    Encoding { is_uniform: true, ..only(opcode) }
}

/// A texture instruction with its handle in a bank, among its sources, or in a uniform register.
const fn handles(bound: u16) -> [Encoding; 2] {
    [alu(bound, forms(&[5, 7])), alu(bound + 1, forms(&[1]))]
}

/// Instructions whose last source is B, is C with no B, or is C after a B.
const AB: u8 = forms(&[1]) | (IMMEDIATE_FORMS | CONSTANT_FORMS | UNIFORM_FORMS) & !SWAPPED_FORMS;
const AC: u8 = forms(&[1]) | SWAPPED_FORMS;
const ABC: u8 = AB | AC;

const DST: Place = Reg(16);
const UDST: Place = In(File::Uniform, 16);
const P_OUT: Place = PredOut(81);
const Q_OUT: Place = PredOut(84);
const P_IN: Place = Pred(87);
const CARRY_IN: Place = When(EXTENDED, &P_IN);
const NO_DST: Place = Unused(bits(16..24));
const NO_C: Place = Unused(bits(64..72));
const ATTRIBUTE: Place = Attribute(bits(40..50), true);
const PIXEL_ATTRIBUTE: Place = Attribute(bits(64..72), false);
const STAGE_ADDRESS: Place = Attribute(bits(40..56), true);
const CHANNEL_MASK: Place = Imm(bits(72..76));
const BARRIER: Place = In(File::Barrier, 16);

/// A predicate operand that is only understood as `PT`.
const NO_P_OUT: Modifier = fixed!(bits(81..84), 7);
const NO_P_IN: Modifier = fixed!(bits(87..91), 7);
/// `BMOV`'s name for the set of active lanes.
const ACTIVE_LANES: Modifier = Modifier::unnamed(bits(24..30), &[(0x1a, ".MACTIVE")]);
const ADDRESS_64: Modifier = Modifier::unnamed(bit(72), &[(1, ".E")]);
/// An atomic that has no result cannot be an exchange.
const REDUCTION: Modifier = AtomicOp::BITS.within(87..90);
const FREQUENCY: Modifier = Frequency::BITS.numbered(&[0, 1]);
const HAS_UNIFORM_REGISTER: Modifier = fixed!(bit(91), 1);
const TARGET: Place = Target(bits(34..82));

/// Instructions that are known by name alone, with the reason.
pub static REFUSED: &[(&[u16], &str, &str)] = &[
    (&[0x243], "F2IP", "no open source that anywarp uses says how it rounds and packs"),
    (&[0x943], "CALL.ABS", "a shader does not say at which address it lies"),
    (&[0x980], "LD", "generic addresses are not supported"),
    (&[0x385], "ST", "generic addresses are not supported"),
];

macro_rules! table {
    ($($opcode:ident $mnemonic:literal $encodings:tt $operands:tt $modifiers:tt)*) => {
        pub static ENTRIES: &[Entry] = &[$(
            Entry { row: Row { opcode: Opcode::$opcode, mnemonic: $mnemonic, modifiers: &$modifiers }, encodings: &$encodings, operands: &$operands }
        ),*];
    };
}

table! {
    // Single and double precision.
    Fadd    "FADD"    [alu(0x021, AC)]   [DST, A(Float), Wide(Float), NO_C]           [FTZ, Round::BITS, SAT]
    Fmul    "FMUL"    [alu(0x020, AB)]   [DST, A(Float), B(Float), NO_C]              [FTZ, FMZ, Round::BITS, SAT, Scale::BITS]
    Ffma    "FFMA"    [alu(0x023, ABC)]  [DST, A(Float), B(Float), C(Float)]          [FTZ, FMZ, Round::BITS, SAT]
    Fmnmx   "FMNMX"   [alu(0x009, AB)]   [DST, A(Float), B(Float), P_IN, NO_C]        [FTZ]
    Fsel    "FSEL"    [alu(0x008, AB)]   [DST, A(Float), B(Float), P_IN]              []
    Fset    "FSET"    [alu(0x00a, AB)]   [DST, A(Float), B(Float), P_IN]              [BOOL_FLOAT.implied(&[1]), FloatCompare::BITS, FTZ, Combine::BITS]
    Fsetp   "FSETP"   [alu(0x00b, AB)]   [P_OUT, Q_OUT, A(Float), B(Float), P_IN]     [FloatCompare::BITS, FTZ, Combine::BITS]
    Fswzadd "FSWZADD" [only(0x822)]      [DST, Reg(24), Reg(64), Imm(bits(32..40))]   [FTZ, Round::BITS, NDV]
    Mufu    "MUFU"    [alu(0x108, AB)]   [DST, B(FloatOrHalf)]                        [Mufu::BITS, MUFU_F16]
    Dadd    "DADD"    [alu(0x029, AC)]   [DST, A(Float), C(Float)]                    [Round::BITS]
    Dmul    "DMUL"    [alu(0x028, AB)]   [DST, A(Float), B(Float)]                    [Round::BITS]
    Dfma    "DFMA"    [alu(0x02b, ABC)]  [DST, A(Float), B(Float), C(Float)]          [Round::BITS]
    Dsetp   "DSETP"   [alu(0x02a, AC)]   [P_OUT, Q_OUT, A(Float), Wide(Float), P_IN]  [FloatCompare::BITS, Combine::BITS]

    // Pairs of halves.
    Hadd2   "HADD2"   [alu(0x030, AC)]   [DST, A(HalfPair), Wide(HalfPair), NO_C]           [FTZ, SAT, HALF_TO_FLOAT]
    Hmul2   "HMUL2"   [alu(0x032, AB), only(0x432)]  [DST, A(HalfPair), Wide(HalfPair), NO_C]  [FTZ, FMZ, SAT]
    Hfma2   "HFMA2"   [alu(0x031, ABC)]  [DST, A(HalfPair), B(RotatableHalfPair), C(HalfPair)]  [FTZ, FMZ, SAT]
    Hmnmx2  "HMNMX2"  [alu(0x040, AB)]   [DST, A(HalfPair), B(HalfPair), P_IN]              [FTZ]
    Hset2   "HSET2"   [alu(0x033, AC)]   [DST, A(HalfPair), Wide(HalfPair), P_IN]           [BOOL_FLOAT, FloatCompare::BITS, FTZ, Combine::BITS.within(69..71)]
    Hsetp2  "HSETP2"  [alu(0x034, AC)]   [P_OUT, Q_OUT, A(HalfPair), Wide(HalfPair), P_IN]  [FloatCompare::BITS, H_AND, FTZ, Combine::BITS.within(69..71)]

    // Conversions. The second opcode of each is the one with a 64-bit side.
    F2f     "F2F"     [alu(0x104, AB), alu(0x110, AB)]  [DST, B(FloatOrHalf)]            [FTZ, FloatResult::BITS, FloatSource::BITS, Round::BITS]
    Frnd    "FRND"    [alu(0x107, AB), alu(0x113, AB)]  [DST, B(FloatOrHalf)]            [FTZ, FloatResult::BITS, FloatSource::BITS, Round::BITS]
    F2i     "F2I"     [alu(0x105, AB), alu(0x111, AB)]  [DST, B(FloatOrHalf)]            [FTZ, RESULT_SIGNED, IntResult::BITS, FloatSource::BITS, Round::BITS, NAN_TO_ZERO]
    I2f     "I2F"     [alu(0x106, AB), alu(0x112, AB)]  [DST, B(Plain)]                  [FloatResult::BITS, SOURCE_SIGNED, IntSource::BITS, Round::BITS]
    I2f     "I2FP"    [alu(0x045, AB)]                  [DST, B(Plain)]                  [FloatResult::BITS.numbered(&[NONE, NONE, 2]), SOURCE_SIGNED, IntSource::BITS, Round::BITS]
    F2fp    "F2FP"    [alu(0x03e, AB)]                  [DST, A(Float), B(Float), When(MERGE, &Reg(64))]  [MERGE, PackRound::BITS]

    // Integer arithmetic.
    Iadd3    "IADD3"     [alu(0x010, ABC), uniform(0x090, ABC)]  [DST, P_OUT, Q_OUT, A(Negatable), B(Negatable), C(Negatable), CARRY_IN, When(EXTENDED, &Pred(77))]  [EXTENDED]
    Lea      "LEA"       [alu(0x011, ABC), uniform(0x091, ABC)]  [DST, P_OUT, A(Negatable), B(NegatableInPlace), When(HIGH, &C(Plain)), Imm(bits(75..80)), CARRY_IN]  [HIGH, EXTENDED]
    Imad     "IMAD"      [alu(0x024, ABC), uniform(0x0a4, ABC)]  [DST, A(Plain), B(Plain), C(Negatable), CARRY_IN]              [SIGNED, EXTENDED, NO_P_OUT]
    ImadWide "IMAD.WIDE" [alu(0x025, ABC), uniform(0x0a5, ABC)]  [DST, A(Plain), B(Plain), C(Plain), P_OUT, Unused(bits(87..91))]  [SIGNED]
    ImadHi   "IMAD.HI"   [alu(0x027, ABC)]                       [DST, A(Plain), B(Plain), C(Plain), P_OUT, Unused(bits(87..91))]  [SIGNED]
    Isetp    "ISETP"     [alu(0x00c, AB), uniform(0x08c, AB)]    [P_OUT, Q_OUT, A(Plain), B(Plain), P_IN, When(COMPARE_EXTENDED, &Pred(68))]  [IntCompare::BITS, SIGNED, Combine::BITS, COMPARE_EXTENDED]
    Imnmx    "IMNMX"     [alu(0x017, AB), uniform(0x085, AB)]    [DST, A(Plain), B(Plain), P_IN]                                [SIGNED]
    Iabs     "IABS"      [alu(0x013, AB)]                        [DST, B(Plain)]                                                []
    Idp4     "IDP.4A"    [alu(0x026, ABC)]                       [DST, A(Plain), B(Plain), C(Plain)]                            [DOT_A_SIGNED, DOT_B_SIGNED]

    // Bits.
    Lop3    "LOP3.LUT"  [alu(0x012, ABC), uniform(0x092, ABC)]  [DST, A(Plain), B(Plain), C(Plain), Imm(bits(72..80)), Unused(bits(87..91))]  [NO_P_OUT]
    Plop3   "PLOP3.LUT" [only(0x81c), only_uniform(0x89c)]      [P_OUT, Q_OUT, P_IN, Pred(77), EitherPred(68), Imm(bits(64..67).and(bits(72..77))), Imm(bits(16..24))]  []
    Shf     "SHF"       [alu(0x019, ABC), uniform(0x099, ABC)]  [DST, A(Plain), B(Plain), C(Plain)]  [RIGHT, WRAP, ShiftType::BITS, HIGH]
    Prmt    "PRMT"      [alu(0x016, ABC), uniform(0x096, ABC)]  [DST, A(Plain), B(Plain), C(Plain)]  [Permute::BITS]
    Bmsk    "BMSK"      [alu(0x01b, AB), uniform(0x09b, AB)]    [DST, A(Plain), B(Plain)]            [WRAP]
    Sgxt    "SGXT"      [alu(0x01a, AB), uniform(0x09a, AB)]    [DST, A(Plain), B(Plain)]            [WRAP, SIGNED]
    Brev    "BREV"      [alu(0x101, AB), uniform(0x0be, AB)]    [DST, B(Plain)]                      []
    Flo     "FLO"       [alu(0x100, AB), uniform(0x0bd, AB)]    [DST, B(Negatable)]                  [SIGNED, SHIFT_AMOUNT, NO_P_OUT]
    Popc    "POPC"      [alu(0x109, AB), uniform(0x0bf, AB)]    [DST, B(Negatable)]                  []

    // Moves.
    Mov     "MOV"   [alu(0x002, AB)]                             [DST, B(Plain)]                  [fixed!(bits(72..76), 0xf)]
    Mov     "MOV"   [only_uniform(0x882), only_uniform(0xc82)]   [DST, B(Plain)]                  []
    Sel     "SEL"   [alu(0x007, AB), uniform(0x087, AB)]         [DST, A(Plain), B(Plain), P_IN]  []
    Up2ur   "P2UR"  [only_uniform(0x883)]                        [DST, A(Plain), B(Plain)]        []
    P2r     "P2R"   [only(0x803)]                                [DST, A(Plain), B(Plain)]        []
    R2p     "R2P"   [only(0x804)]                                [A(Plain), B(Plain)]             []
    Lepc    "LEPC"  [only(0x34e)]                                [DST]                            []
    S2r     "S2R"   [only(0x919)]                                [DST, Special]                   []
    S2ur    "S2UR"  [only(0x9c3)]                                [UDST, Special]                  []
    Cs2r    "CS2R"  [only(0x805)]                                [DST, Special]                   [PAIR]

    // Memory.
    Ldg      "LDG"       [only(0x381), only(0x981)]  [DST, GlobalAddress(32, 90), ReversedPred(64)]  [ADDRESS_64, Eviction::BITS, Width::BITS, Consistency::BITS, NO_P_OUT]
    Stg      "STG"       [only(0x386), only(0x986)]  [GlobalAddress(64, 90), Reg(32)]   [ADDRESS_64, Eviction::BITS, Width::BITS, Consistency::BITS]
    Lds      "LDS"       [only(0x984)]               [DST, ScaledAddress(32)]           [Width::BITS]
    Sts      "STS"       [only(0x388), only(0x988)]  [ScaledAddress(64), Reg(32), NO_DST]  [Width::BITS]
    Ldl      "LDL"       [only(0x983)]               [DST, Address(32)]                 [Eviction::BITS, Width::BITS]
    Stl      "STL"       [only(0x387), only(0x987)]  [Address(64), Reg(32)]             [Eviction::BITS, Width::BITS]
    Ldc      "LDC"       [only(0xb82)]          [DST, Constant(Some(24))]               [Width::BITS, BankIndexing::BITS, fixed!(bit(91), 0)]
    Ldc      "LDC"       [only(0x582)]          [DST, Constant(Some(64))]               [Width::BITS, fixed!(bit(91), 1)]
    Ldc      "LDC"       [only_uniform(0xab9)]  [DST, Constant(None)]                   [Width::BITS]
    Ldc      "LDC"       [only_uniform(0xabb)]  [DST, UniformlyIndexedConstant]         [Width::BITS, HAS_UNIFORM_REGISTER]
    Atomg    "ATOMG"     [only(0x3a8), only(0x9a8)]  [DST, GlobalAddress(64, 70), Reg(32)]  [ADDRESS_64, AtomicOp::BITS, Eviction::BITS, AtomicType::BITS, Consistency::BITS, NO_P_OUT]
    Red      "RED"       [only(0x98e)]          [GlobalAddress(64, 90), Reg(32), NO_DST]    [ADDRESS_64, REDUCTION, Eviction::BITS, AtomicType::BITS, Consistency::BITS]
    AtomgCas "ATOMG.CAS" [only(0x3a9)]          [DST, Address(0), Reg(32), Reg(64)]         [ADDRESS_64, Eviction::BITS, AtomicType::BITS, Consistency::BITS, NO_P_OUT]
    Atoms    "ATOMS"     [only(0x38c), only(0x98c)]  [DST, ScaledAddress(64), Reg(32)]      [AtomicOp::BITS, AtomicType::BITS]
    AtomsInc "ATOMS.POPC.INC" [only(0xf8c)]     [DST, ScaledAddress(64)]                    [fixed!(bits(87..91), 10)]
    AtomsCas "ATOMS"     [only(0x38d)]          [DST, ScaledAddress(0), Reg(32), Reg(64)]   [Swap::BITS, AtomicType::BITS]
    Membar   "MEMBAR.SC" [only(0x992)]          []                                      [FenceScope::BITS]
    Nop      "ERRBAR"    [only(0x9ab)]          []                                      []
    Cctl     "CCTL"      [only(0x98f)]          [Unused(bits(24..64))]                  [CacheOp::BITS]

    // Textures.
    Tex   "TEX"   (handles(0x160))  [DST, Reg(64), CHANNEL_MASK, TextureHandle, Reg(24), Reg(32), P_OUT]  [SCALAR, TextureType::BITS, LevelMode::BITS, OFFSET, COMPARE, NDV, HALF_RESULTS, Eviction::BITS, NO_HELPERS]
    Tld4  "TLD4"  (handles(0x163))  [DST, Reg(64), CHANNEL_MASK, TextureHandle, Reg(24), Reg(32), P_OUT]  [SCALAR, TextureType::BITS, GatherChannel::BITS, GatherOffsets::BITS, COMPARE, Eviction::BITS, NO_HELPERS]
    Tld   "TLD"   (handles(0x166))  [DST, Reg(64), CHANNEL_MASK, TextureHandle, Reg(24), Reg(32), P_OUT]  [SCALAR, TextureType::BITS, LevelMode::BITS, OFFSET, MULTISAMPLED, HALF_RESULTS, Eviction::BITS, NO_HELPERS]
    Tmml  "TMML"  (handles(0x169))  [DST, Reg(64), CHANNEL_MASK, TextureHandle, Reg(24), Reg(32)]         [TextureType::BITS, NDV, NO_HELPERS]
    Txd   "TXD"   (handles(0x16c))  [DST, Reg(64), CHANNEL_MASK, TextureHandle, Reg(24), Reg(32), P_OUT]  [TextureType::BITS, OFFSET, Eviction::BITS, NO_HELPERS]
    Txq   "TXQ"   (handles(0x16f))  [DST, Reg(64), CHANNEL_MASK, TextureHandle, Reg(24), Unused(bits(32..40))]  [Query::BITS, NO_HELPERS]

    // Surfaces. The second opcode of a row has its handle in a bank.
    Suld      "SULD.P"     [only(0x998), only(0xb97)]  [DST, Reg(24), SurfaceHandle, P_OUT]           [SurfaceType::BITS, Channels::BITS, Consistency::BITS, Eviction::BITS]
    SuldRaw   "SULD.D"     [only(0x99a), only(0xb99)]  [DST, Reg(24), SurfaceHandle, P_OUT]           [SurfaceType::BITS, Width::BITS, Consistency::BITS, Eviction::BITS]
    Sust      "SUST.P"     [only(0x99c), only(0xb9b)]  [Reg(32), Reg(24), SurfaceHandle]              [SurfaceType::BITS, Channels::BITS, Consistency::BITS, Eviction::BITS]
    SustRaw   "SUST.D"     [only(0x99e), only(0xb9d)]  [Reg(32), Reg(24), SurfaceHandle]              [SurfaceType::BITS, Width::BITS, Consistency::BITS, Eviction::BITS]
    Suatom    "SUATOM"     [only(0x394), only(0x593)]  [Reg(32), Reg(24), SurfaceHandle, P_OUT, DST]  [SurfaceType::BITS, AtomicOp::BITS, AtomicType::BITS, BYTE_ADDRESS, Consistency::BITS, Eviction::BITS]
    SuatomCas "SUATOM.CAS" [only(0x396)]               [Reg(32), Reg(24), SurfaceHandle, P_OUT, DST]  [SurfaceType::BITS, AtomicType::BITS, BYTE_ADDRESS, Consistency::BITS, Eviction::BITS]
    Sured     "SURED"      [only(0x3a0)]               [Reg(32), Reg(24), SurfaceHandle, NO_DST]      [SurfaceType::BITS, REDUCTION, AtomicType::BITS, BYTE_ADDRESS, Consistency::BITS, Eviction::BITS, NO_P_OUT]
    Sured     "SURED"      [only(0x59f)]               [Reg(32), Reg(24), SurfaceHandle]              [SurfaceType::BITS, REDUCTION, AtomicType::BITS, BYTE_ADDRESS, Consistency::BITS, Eviction::BITS]

    // A graphics stage's interface.
    Ald     "ALD"     [only(0x321)]  [DST, ATTRIBUTE, Reg(32)]                  [OUTPUT, PATCH, PHYSICAL, AttributeWords::BITS]
    Ast     "AST"     [only(0x322)]  [ATTRIBUTE, Reg(32), Reg(64)]              [PATCH, PHYSICAL, AttributeWords::BITS]
    Al2p    "AL2P"    [only(0x920)]  [DST, ATTRIBUTE]                           [OUTPUT]
    Isberd  "ISBERD"  [only(0x923)]  [DST, STAGE_ADDRESS]                       [OUTPUT, StageArea::BITS, SKEW, StageWidth::BITS]
    Isbewr  "ISBEWR"  [only(0x927)]  [STAGE_ADDRESS, Reg(32), NO_DST]           [OUTPUT, StageArea::BITS, SKEW, StageWidth::BITS]
    Out     "OUT"     [alu(0x124, forms(&[1, 4]))]  [DST, A(Plain), B(Plain)]   [OutKind::BITS]
    AtExit  "BMOV.ATEXIT"  [only(0x357)]  [Unused(bits(24..40))]                []
    AtExit  "BMOV.ATEXIT"  [only(0x957)]  [Unused(bits(32..82))]                []
    Ipa     "IPA"     [only(0x326)]  [DST, PIXEL_ATTRIBUTE, Reg(32)]            [FREQUENCY, SamplePoint::BITS, NO_P_OUT]
    Ipa     "IPA"     [only(0x526)]  [DST, IndexedAttribute(bits(64..72)), Reg(32)]  [INDEXED.implied(&[1]), FREQUENCY, SamplePoint::BITS, NO_P_OUT, HAS_UNIFORM_REGISTER]
    Ldtram  "LDTRAM"  [only(0x3ad)]  [DST, PIXEL_ATTRIBUTE]                     [THIRD_CORNER, fixed!(bits(24..30), 63), fixed!(bit(91), 1)]
    Pixld   "PIXLD"   [only(0x925)]  [DST]                                      [PixelValue::BITS, NO_P_OUT]
    Kill    "KILL"    [only(0x95b)]  [P_IN]                                     []

    // Across a warp.
    Shfl    "SHFL"   [alu(0x189, forms(&[1, 2, 4, 7]))]  [P_OUT, DST, Reg(24), RegOrImm(32, forms(&[4, 7]), bits(53..58)), RegOrImm(64, forms(&[2, 7]), bits(40..53))]  [ShuffleMode::BITS]
    Vote    "VOTE"   [only(0x806)]  [DST, P_OUT, P_IN]                            [VoteOp::BITS]
    Voteu   "VOTEU"  [only(0x886)]  [UDST, In(File::UniformPredicate, 81), P_IN]  [VoteOp::BITS]
    Match   "MATCH"  [only(0x3a1)]  [P_OUT, DST, Reg(24)]                         [MATCH_ANY, MATCH_64]
    Redux   "REDUX"  [only(0x3c4)]  [UDST, Reg(24)]                               [ReduceOp::BITS, SIGNED]
    R2ur    "R2UR"   [only(0x3c2)]  [UDST, Reg(24)]                               [NO_P_OUT]

    // Matrices.
    Hmma    "HMMA"         [only(0x23c)]  [DST, Reg(24), Reg(32), Reg(64)]  [HMMA_K16, HMMA_F32]
    Imma    "IMMA"         [only(0x237)]  [DST, Reg(24), Reg(32), Reg(64)]  [ImmaShape::BITS, IMMA_A_SIGNED, IMMA_A_NIBBLES, IMMA_B_SIGNED, IMMA_B_NIBBLES, IMMA_SAT, fixed!(bit(74), 1)]
    Ldsm    "LDSM.16"      [only(0x83b)]  [DST, Address(32)]                [TRANSPOSED, MatrixCount::BITS]
    Movm    "MOVM.16.MT88" [only(0x23a)]  [DST, Reg(24)]                    []

    // Control.
    Bra     "BRA"      [only(0x947)]  [P_IN, TARGET]                                               []
    Bra     "BRA.U"    [only(0x547)]  [PredIn(File::UniformPredicate, 24), TARGET]                 [fixed!(bit(32).and(bit(91)), 3), NO_P_IN]
    Brx     "BRX"      [only(0x949)]  [P_IN, Reg(24), TARGET]                                      []
    Brx     "BRXU"     [only(0x958)]  [P_IN, In(File::Uniform, 24), TARGET]                        [HAS_UNIFORM_REGISTER]
    Call    "CALL.REL" [only(0x944)]  [P_IN, TARGET, Unused(bit(86))]                              []
    Ret     "RET"      [only(0x950)]  [P_IN, Reg(24), Unused(bits(34..82)), Unused(bits(85..87))]  []
    Exit    "EXIT"     [only(0x94d)]  [P_IN]                                                       []
    Bssy    "BSSY"     [only(0x945)]  [BARRIER, Target(bits(34..64))]                              [NO_P_IN]
    Bsync   "BSYNC"    [only(0x941)]  [BARRIER]                                                    [NO_P_IN]
    Break   "BREAK"    [only(0x942)]  [P_IN, BARRIER]                                              []
    BmovOut "BMOV.32"  [only(0x355)]  [DST, In(File::Barrier, 24)]                                 [CLEAR]
    BmovIn  "BMOV.32"  [only(0x356)]  [In(File::Barrier, 24), Reg(32)]                             []
    BmovFromActive "BMOV.32" [only(0xf55)]  [BARRIER]                                              [ACTIVE_LANES]
    BmovToActive   "BMOV.32" [only(0xf56)]  [BARRIER]                                              [ACTIVE_LANES, WHOLE_QUADS]
    Warpsync "WARPSYNC" [alu(0x148, AB)]  [B(Plain)]                                               [NO_P_IN]
    Bar     "BAR.SYNC" [only(0xb1d)]  []                                                           []
    Nop     "DEPBAR"   [only(0x91a)]  [Unused(bits(32..48))]                                       []
    Nop     "NOP"      [only(0x918)]  []                                                           []
}
