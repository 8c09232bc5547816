//! One row for each instruction: the mask of its opcode in the top 16 bits, its opcodes, its operands and its modifiers.
//!
//! A word with a set bit that its row does not name is refused. Each opcode and field is one that Mesa's NAK encodes or that
//! Ryujinx decodes. A field is left out where they disagree, or where neither says what it does.

use super::place::Place::{self, *};
use super::place::{Form, SHORT_CHANNELS, Short, Slot, pred, pred_out, reg, slot};
use crate::decode::field::{bit, bits};
use crate::decode::modifier::*;
use crate::decode::{Opcode, Row, Token};

pub struct Entry {
    pub row: Row,
    pub mask: u16,
    pub encodings: &'static [(Form, u16)],
    pub operands: &'static [Slot],
}

const fn only(opcode: u16) -> [(Form, u16); 1] {
    [(Form::Reg, opcode)]
}

/// With a register and with a word of a bank, whose opcodes differ in one bit, and with an immediate.
const fn alu(register: u16, immediate: u16) -> [(Form, u16); 3] {
    [(Form::Reg, register), (Form::Imm, immediate), (Form::Bank, register & !0x1000)]
}

/// The same, and with C in a bank.
const fn alu3(register: u16, immediate: u16) -> [(Form, u16); 4] {
    let [first, second, third] = alu(register, immediate);
    [first, second, third, (Form::BankC, register & !0x0800)]
}

const fn unused(start: u32, end: u32) -> Slot {
    slot(Unused(start, end))
}

const NO: Slot = unused(0, 0);
const DST: Slot = reg(0);
const A: Slot = reg(8);
const B: Slot = slot(Place::B(Short::Signed));
const COUNT: Slot = slot(Place::B(Short::Count));
const FB: Slot = slot(Place::B(Short::Float));
const HB: Slot = slot(Place::B(Short::Halves));
const C: Slot = slot(Place::C);
const LONG: Slot = slot(Imm(20, 52));
const P_OUT: Slot = pred_out(3);
const Q_OUT: Slot = pred_out(0);
const P_IN: Slot = pred(39);
const WHEN: Slot = slot(Place::Condition(0));
const TARGET: Slot = slot(Target);
const ADDRESS: Slot = slot(Address(20, 44, 1));
const ATOMIC_ADDRESS: Slot = slot(Address(28, 48, 1));
const SHARED_ATOMIC_ADDRESS: Slot = slot(Address(30, 52, 4));
const ATTRIBUTE: Slot = slot(Attribute(20, 31));
const HANDLE: Slot = slot(BoundHandle);
const CHANNELS: Slot = slot(Imm(31, 35));
const FAULT: Slot = pred_out(51);

// The usual sources of a sum of floats, a comparison and a conversion.
const SUM_A: Slot = A.neg(48).abs(46);
const SUM_B: Slot = FB.neg(45).abs(49);
const SET_A: Slot = A.neg(43).abs(54);
const SET_B: Slot = FB.neg(53).abs(44);
const SETP_A: Slot = A.neg(43).abs(7);
const SETP_B: Slot = FB.neg(6).abs(44);
const HALVES_A: Slot = A.neg(43).abs(44).swizzle(47);
const HALVES_B: Slot = HB.neg(31).abs(30).swizzle(28);
const FROM_INT: Slot = B.neg(45).abs(49);

const CC: Modifier = WRITES_FLAGS;
const LONG_CC: Modifier = WRITES_FLAGS.at(52);
const ROUND: Modifier = Round::BITS.within(39..41);
const COMBINE: Modifier = Combine::BITS.within(45..47);
const FLOAT_COMPARE: Modifier = FloatCompare::BITS.within(48..52);
const INT_COMPARE: Modifier = IntCompare::BITS.within(49..52);
const IS_SIGNED: Modifier = SIGNED.at(48);
const SCALE: Modifier = Scale::BITS.within(41..44).numbered(&[4, 3, 2, 1, 7, 6, 5]);
const SHIFT_TYPE: Modifier = ShiftType::BITS.within(37..39).numbered(&[3, NONE, 1, 0]);
const WIDTH: Modifier = Width::BITS.within(48..51);
const ATOMIC_OP: Modifier = AtomicOp::BITS.within(52..56);
const GLOBAL_TYPES: &[u8] = &[0, 1, 2, 3, 4, 5];
const CAS_TYPES: &[u8] = &[0, 2];
const NO_PRED_OUT: Modifier = fixed!(bits(48..51), 7);

const fn address_64(index: u32) -> Modifier {
    Modifier::unnamed(bit(index), &[(1, ".E")])
}

/// Only the incoherent cache says anything of a load. NAK uses the default for coherent memory too.
const fn load_cache(start: u32) -> Modifier {
    Consistency::BITS.within(start..start + 2).numbered(&[7, 7, 4, 10])
}

const TEXTURE_TYPE: Modifier = TextureType::BITS.within(28..31).numbered(&[0, 4, 1, 5, 2, NONE, 3, 7]);
const LEVELS: &[u8] = &[0, 1, 2, 3];
const FETCH_LEVEL: Modifier = LevelMode::BITS.at(55).numbered(&[1, 3]);
const NO_DEP: Modifier = NO_HELPERS.at(49);
const DC: Modifier = COMPARE.at(50);

/// One number of a short texture form stands for several modifiers.
const fn of_target(modifier: Modifier, values: &'static [u8]) -> Modifier {
    modifier.within(53..57).numbered(values)
}

const SHORT: Modifier = SCALAR.implied(&[1]);
const SHORT_HALVES: Modifier = HALF_RESULTS.at(59).numbered(&[1, 0]);
#[rustfmt::skip]
const SAMPLE_TARGET: [Modifier; 3] = [
    of_target(TextureType::BITS, &[0, 1, 1, 1, 1, 1, 1, 5, 5, 5, 2, 2, 3, 3]),
    of_target(LevelMode::BITS,   &[1, 0, 1, 3, 0, 3, 1, 0, 1, 1, 0, 1, 0, 3]),
    of_target(COMPARE,           &[0, 0, 0, 0, 1, 1, 1, 0, 0, 1, 0, 0, 0, 0]),
];
#[rustfmt::skip]
const FETCH_TARGET: [Modifier; 4] = [
    of_target(TextureType::BITS, &[0, 0, 1, NONE, 1, 1, 1, 2, 5, NONE, NONE, NONE, 1]),
    of_target(LevelMode::BITS,   &[1, 3, 1, NONE, 1, 3, 1, 1, 1, NONE, NONE, NONE, 3]),
    of_target(OFFSET,            &[0, 0, 0, NONE, 1, 0, 0, 0, 0, NONE, NONE, NONE, 1]),
    of_target(MULTISAMPLED,      &[0, 0, 0, NONE, 0, 0, 1, 0, 0, NONE, NONE, NONE, 0]),
];

const SURFACE_TYPE: Modifier = SurfaceType::BITS.within(33..36);
const SURFACE_CHANNELS: Modifier = Channels::BITS.within(20..24);
const SURFACE_WIDTH: Modifier = Width::BITS.within(20..23);
const SURFACE_OP: Modifier = AtomicOp::BITS.within(29..33);
const SURFACE_REDUCTION: [Modifier; 4] =
    [SURFACE_TYPE, AtomicOp::BITS.within(24..27), surface_atomic(20), BYTE_ADDRESS.at(23)];

const fn surface_atomic(start: u32) -> Modifier {
    AtomicType::BITS.within(start..start + 3).numbered(GLOBAL_TYPES)
}

const NO_MEANING: &str = "no open source that anywarp uses says all that it does";

/// Instructions that are known by name alone: a mask, the opcodes, the name and the reason.
pub static REFUSED: &[(u16, &[u16], &str, &str)] = &[
    (0xe000, &[0x8000], "LD", "generic addresses are not supported"),
    (0xe000, &[0xa000], "ST", "generic addresses are not supported"),
    (0xfff0, &[0xe200, 0xe210, 0xe220], "JMX, JMP, JCAL", "a shader does not say at which address it lies"),
    (0xfff0, &[0xe230, 0xe270, 0xe280, 0xe310], "PEXIT, PRET, PLONGJMP, LONGJMP", NO_MEANING),
    (0xfe00, &[0x2800], "HFMA2_32I", "the fields that Ryujinx gives it overlap"),
    (0xff00, &[0x5f00, 0x3a00, 0x3b00], "VMAD, VMNMX", "video instructions are not supported"),
];

macro_rules! table {
    ($($opcode:ident $(($token:ident))? $mnemonic:literal $mask:literal $encodings:tt $operands:tt $modifiers:tt)*) => {
        pub static ENTRIES: &[Entry] = &[$(Entry {
            row: Row { opcode: Opcode::$opcode $((Token::$token))?, mnemonic: $mnemonic, modifiers: &$modifiers },
            mask: $mask,
            encodings: &$encodings,
            operands: &$operands,
        }),*];
    };
}

table! {
    // Single and double precision.
    Fadd    "FADD"    0xfff8 (alu(0x5c58, 0x3858))   [DST, SUM_A, SUM_B]                         [FTZ.at(44), ROUND, SAT.at(50), CC]
    Fadd    "FADD32I" 0xfc00 (only(0x0800))          [DST, A.neg(56).abs(54), LONG.neg(53).abs(57)]  [FTZ.at(55), LONG_CC]
    Fmul    "FMUL"    0xfff8 (alu(0x5c68, 0x3868))   [DST, A, FB.neg(48)]                        [FTZ.at(44), FMZ.at(45), ROUND, SCALE, SAT.at(50), CC]
    Fmul    "FMUL32I" 0xff00 (only(0x1e00))          [DST, A, LONG]                              [FTZ.at(53), FMZ.at(54), SAT.at(55), LONG_CC]
    Ffma    "FFMA"    0xff80 (alu3(0x5980, 0x3280))  [DST, A, FB.neg(48), C.neg(49)]             [FTZ.at(53), FMZ.at(54), Round::BITS.within(51..53), SAT.at(50), CC]
    Ffma    "FFMA32I" 0xfc00 (only(0x0c00))          [DST, A.neg(56), LONG, DST.neg(57)]         [FTZ.at(53), FMZ.at(54), SAT.at(55), LONG_CC]
    Fmnmx   "FMNMX"   0xfff8 (alu(0x5c60, 0x3860))   [DST, SUM_A, SUM_B, P_IN]                   [FTZ.at(44), CC]
    Fcmp    "FCMP"    0xfff0 (alu3(0x5ba0, 0x36a0))  [DST, A, FB, C]                             [FLOAT_COMPARE, FTZ.at(47)]
    Fset    "FSET"    0xff00 (alu(0x5800, 0x3000))   [DST, SET_A, SET_B, P_IN]                   [BOOL_FLOAT.at(52), FLOAT_COMPARE, FTZ.at(55), COMBINE, CC]
    Fsetp   "FSETP"   0xfff0 (alu(0x5bb0, 0x36b0))   [P_OUT, Q_OUT, SETP_A, SETP_B, P_IN]        [FLOAT_COMPARE, FTZ.at(47), COMBINE]
    Fswzadd "FSWZADD" 0xfff8 (only(0x50f8))          [DST, A, reg(20), slot(Imm(28, 36))]        [FTZ.at(44), ROUND, NDV.at(38), CC]
    Rro     "RRO"     0xfff8 (alu(0x5c90, 0x3890))   [DST, SUM_B]                                [FOR_EXP2]
    Mufu    "MUFU"    0xfff8 (only(0x5080))          [DST, SUM_A]                                [Mufu::BITS.within(20..24).numbered(&[0, 1, 2, 3, 4, 5, 6, 7, 8]), SAT.at(50)]
    Dadd    "DADD"    0xfff8 (alu(0x5c70, 0x3870))   [DST, SUM_A, SUM_B]                         [ROUND, CC]
    Dmul    "DMUL"    0xfff8 (alu(0x5c80, 0x3880))   [DST, A, FB.neg(48)]                        [ROUND, CC]
    Dfma    "DFMA"    0xfff0 (alu3(0x5b70, 0x3670))  [DST, A, FB.neg(48), C.neg(49)]             [Round::BITS.within(50..52), CC]
    Dmnmx   "DMNMX"   0xfff8 (alu(0x5c50, 0x3850))   [DST, SUM_A, SUM_B, P_IN]                   [CC]
    Dset    "DSET"    0xff80 (alu(0x5900, 0x3200))   [DST, SET_A, SET_B, P_IN]                   [BOOL_FLOAT.at(52), FLOAT_COMPARE, COMBINE, CC]
    Dsetp   "DSETP"   0xfff0 (alu(0x5b80, 0x3680))   [P_OUT, Q_OUT, SETP_A, SETP_B, P_IN]        [FLOAT_COMPARE, COMBINE]

    // Pairs of halves. Each form has its modifiers in other bits, and a word of a bank is an `f32`.
    Hadd2  "HADD2"     0xfff8 (only(0x5d10))           [DST, HALVES_A, HALVES_B]                     [HalfResult::BITS, FTZ.at(39), SAT.at(32)]
    Hadd2  "HADD2"     0xfe80 [(Form::Imm, 0x7a00)]    [DST, HALVES_A, HB]                           [HalfResult::BITS, FTZ.at(39), SAT.at(52)]
    Hadd2  "HADD2"     0xfe80 [(Form::Bank, 0x7a80)]   [DST, HALVES_A, HB.neg(56).abs(54).f32()]     [HalfResult::BITS, FTZ.at(39), SAT.at(52)]
    Hadd2  "HADD2_32I" 0xfe00 (only(0x2c00))           [DST, A.neg(56).swizzle(53), LONG]            [FTZ.at(55), SAT.at(52)]
    Hmul2  "HMUL2"     0xfff8 (only(0x5d08))           [DST, A.abs(44).swizzle(47), HALVES_B]        [HalfResult::BITS, FTZ.at(39), FMZ.at(40), SAT.at(32)]
    Hmul2  "HMUL2"     0xfe80 [(Form::Imm, 0x7800)]    [DST, HALVES_A, HB]                           [HalfResult::BITS, FTZ.at(39), FMZ.at(40), SAT.at(52)]
    Hmul2  "HMUL2"     0xfe80 [(Form::Bank, 0x7880)]   [DST, HALVES_A, HB.abs(54).f32()]             [HalfResult::BITS, FTZ.at(39), FMZ.at(40), SAT.at(52)]
    Hmul2  "HMUL2_32I" 0xfe00 (only(0x2a00))           [DST, A.swizzle(53), LONG]                    [FTZ.at(55), FMZ.at(56), SAT.at(52)]
    Hfma2  "HFMA2"     0xfff8 (only(0x5d00))           [DST, A.swizzle(47), HB.neg(31).swizzle(28), C.neg(30).swizzle(35)]  [HalfResult::BITS, FTZ.at(37), FMZ.at(38), SAT.at(32)]
    Hfma2  "HFMA2"     0xf880 [(Form::Imm, 0x7000)]    [DST, A.swizzle(47), HB, C.neg(51).swizzle(53)]                      [HalfResult::BITS, FTZ.at(57), FMZ.at(58), SAT.at(52)]
    Hfma2  "HFMA2"     0xf880 [(Form::Bank, 0x7080)]   [DST, A.swizzle(47), HB.neg(56).f32(), C.neg(51).swizzle(53)]        [HalfResult::BITS, FTZ.at(57), FMZ.at(58), SAT.at(52)]
    Hfma2  "HFMA2"     0xf880 [(Form::BankC, 0x6080)]  [DST, A.swizzle(47), HB.neg(56).swizzle(53), C.neg(51).f32()]        [HalfResult::BITS, FTZ.at(57), FMZ.at(58), SAT.at(52)]
    Hset2  "HSET2"     0xfff8 (only(0x5d18))           [DST, HALVES_A, HALVES_B, P_IN]               [BOOL_FLOAT.at(49), FloatCompare::BITS.within(35..39), FTZ.at(50), COMBINE]
    Hset2  "HSET2"     0xfe80 [(Form::Imm, 0x7c00)]    [DST, HALVES_A, HB, P_IN]                     [BOOL_FLOAT.at(53), FloatCompare::BITS.within(49..53), FTZ.at(54), COMBINE]
    Hset2  "HSET2"     0xfe80 [(Form::Bank, 0x7c80)]   [DST, HALVES_A, HB.neg(56).f32(), P_IN]       [BOOL_FLOAT.at(53), FloatCompare::BITS.within(49..53), FTZ.at(54), COMBINE]
    Hsetp2 "HSETP2"    0xfff8 (only(0x5d20))           [P_OUT, Q_OUT, HALVES_A, HALVES_B, P_IN]      [FloatCompare::BITS.within(35..39), H_AND.at(49), FTZ.at(6), COMBINE]
    Hsetp2 "HSETP2"    0xfe80 [(Form::Imm, 0x7e00)]    [P_OUT, Q_OUT, HALVES_A, HB, P_IN]            [FloatCompare::BITS.within(49..53), H_AND.at(53), FTZ.at(6), COMBINE]
    Hsetp2 "HSETP2"    0xfe80 [(Form::Bank, 0x7e80)]   [P_OUT, Q_OUT, HALVES_A, HB.neg(56).abs(54).f32(), P_IN]  [FloatCompare::BITS.within(49..53), H_AND.at(53), FTZ.at(6), COMBINE]

    // Conversions.
    F2f "F2F" 0xfff8 (alu(0x5ca8, 0x38a8))  [DST, SUM_B.half(41)]  [FTZ.at(44), FloatResult::BITS.within(8..10), FloatSource::BITS.within(10..12), TO_WHOLE, ROUND, SAT.at(50), CC]
    F2i "F2I" 0xfff8 (alu(0x5cb0, 0x38b0))  [DST, SUM_B.half(41)]  [FTZ.at(44), RESULT_SIGNED.at(12), IntResult::BITS.within(8..10), FloatSource::BITS.within(10..12), ROUND, CC]
    I2f "I2F" 0xfff8 (alu(0x5cb8, 0x38b8))  [DST, FROM_INT]        [FloatResult::BITS.within(8..10), SOURCE_SIGNED.at(13), IntSource::BITS.within(10..12), Byte::BITS, ROUND, CC]
    I2i "I2I" 0xfff8 (alu(0x5ce0, 0x38e0))  [DST, FROM_INT]        [RESULT_SIGNED.at(12), IntResult::BITS.within(8..10).numbered(&[0, 1, 2]), SOURCE_SIGNED.at(13), IntSource::BITS.within(10..12).numbered(&[0, 1, 2]), Byte::BITS, SAT.at(50), CC]

    // Integer arithmetic.
    Iadd   "IADD"      0xfff8 (alu(0x5c10, 0x3810))   [DST, A.neg(49), B.neg(48)]                     [EXTENDED.at(43), CC]
    Iadd   "IADD32I"   0xfe00 (only(0x1c00))          [DST, A.neg(56), LONG.neg(55)]                  [EXTENDED.at(53), LONG_CC]
    Iscadd "ISCADD"    0xfff8 (alu(0x5c18, 0x3818))   [DST, A.neg(49), B.neg(48), slot(Imm(39, 44))]  [CC]
    Iscadd "ISCADD32I" 0xfc00 (only(0x1400))          [DST, A, LONG, slot(Imm(53, 58))]               [LONG_CC]
    Iscadd "LEA"       0xfff8 (alu(0x5bd0, 0x36d0))   [DST, A.neg(45), B, slot(Imm(39, 44))]          [EXTENDED.at(46), CC, NO_PRED_OUT]
    LeaHi  "LEA.HI"    0xfff8 (only(0x5bd8))          [DST, A, B, slot(Imm(28, 33)), C]               [EXTENDED.at(38), CC, NO_PRED_OUT]
    LeaHi  "LEA.HI"    0xfc00 [(Form::Bank, 0x1800)]  [DST, A, B, slot(Imm(51, 56)), C]               [EXTENDED.at(57), CC, NO_PRED_OUT]
    Iadd3Halves "IADD3" 0xfff0 (only(0x5cc0))         [DST, A.neg(51).part(35), B.neg(50).part(33), C.neg(49).part(31)]  [SumShift::BITS]
    Iadd3Halves "IADD3" 0xfff0 [(Form::Imm, 0x38c0), (Form::Bank, 0x4cc0)]  [DST, A.neg(51), B.neg(50), C.neg(49)]  []
    Imul   "IMUL"      0xfff8 (alu(0x5c38, 0x3838))   [DST, A, B, NO]                                 [A_SIGNED.at(40), B_SIGNED.at(41), HIGH.at(39)]
    Imul   "IMUL32I"   0xff00 (only(0x1f00))          [DST, A, LONG, NO]                              [A_SIGNED.at(54), B_SIGNED.at(55), HIGH.at(53)]
    Imul   "IMAD"      0xff80 (alu3(0x5a00, 0x3400))  [DST, A, B, C]                                  [A_SIGNED, B_SIGNED.at(53), HIGH.at(54), EXTENDED.at(49), CC]
    Imul   "IMAD32I"   0xfc00 (only(0x1000))          [DST, A, LONG, DST]                             [A_SIGNED.at(54), B_SIGNED.at(57), HIGH.at(53), LONG_CC]
    Xmad   "XMAD"      0xffc0 (only(0x5b00))          [DST, A.half(53), B.half(35), C]                [A_SIGNED, B_SIGNED, SHIFT_PRODUCT, Addend::BITS, MERGE_B, EXTENDED.at(38), CC]
    Xmad   "XMAD"      0xffc0 (only(0x3600))          [DST, A.half(53), slot(Imm(20, 36)), C]         [A_SIGNED, B_SIGNED, SHIFT_PRODUCT, Addend::BITS, MERGE_B, EXTENDED.at(38), CC]
    Xmad   "XMAD"      0xfe00 [(Form::Bank, 0x4e00)]  [DST, A.half(53), B.half(52), C]                [A_SIGNED, B_SIGNED, SHIFT_PRODUCT.at(55), Addend::BITS.within(50..52), MERGE_B.at(56), EXTENDED.at(54), CC]
    Xmad   "XMAD"      0xff80 [(Form::BankC, 0x5100)] [DST, A.half(53), B.half(52), C]                [A_SIGNED, B_SIGNED, Addend::BITS.within(50..52), EXTENDED.at(54), CC]
    Imnmx  "IMNMX"     0xfff8 (alu(0x5c20, 0x3820))   [DST, A, B, P_IN]                               [IS_SIGNED, CC]
    Icmp   "ICMP"      0xfff0 (alu3(0x5b40, 0x3640))  [DST, A, B, C]                                  [INT_COMPARE, IS_SIGNED]
    Iset   "ISET"      0xfff0 (alu(0x5b50, 0x3650))   [DST, A, B, P_IN]                               [BOOL_FLOAT.at(44), INT_COMPARE, IS_SIGNED, COMBINE, EXTENDED.at(43), CC]
    Isetp  "ISETP"     0xfff0 (alu(0x5b60, 0x3660))   [P_OUT, Q_OUT, A, B, P_IN]                      [INT_COMPARE, IS_SIGNED, COMBINE, EXTENDED.at(43)]

    // Bits and predicates.
    Lop   "LOP"      0xfff8 (alu(0x5c40, 0x3840))   [DST, A.neg(39), B.neg(40), pred_out(48)]        [Logic::BITS, ResultTest::BITS, EXTENDED.at(43), CC]
    Lop   "LOP32I"   0xfc00 (only(0x0400))          [DST, A.neg(55), LONG.neg(56), NO]               [Logic::BITS.within(53..55), EXTENDED.at(57), LONG_CC]
    Lop3  "LOP3.LUT" 0xfff8 (only(0x5be0))          [DST, A, B, C, slot(Imm(28, 36)), pred_out(48)]  [ResultTest::BITS.within(36..38), EXTENDED.at(38), CC]
    Lop3  "LOP3.LUT" 0xfc00 [(Form::Imm, 0x3c00)]   [DST, A, B, C, slot(Imm(48, 56))]                [EXTENDED.at(57), CC]
    Lop3  "LOP3.LUT" 0xfe00 [(Form::Bank, 0x0200)]  [DST, A, B, C, slot(Imm(48, 56))]                [EXTENDED.at(56), CC]
    Shl   "SHL"      0xfff8 (alu(0x5c48, 0x3848))   [DST, A, B]      [WRAP.at(39)]
    Shr   "SHR"      0xfff8 (alu(0x5c28, 0x3828))   [DST, A, B]      [IS_SIGNED, WRAP.at(39), REVERSED]
    Shf   "SHF"      0xfff8 [(Form::Reg, 0x5bf8), (Form::Imm, 0x36f8)]  [DST, A, COUNT, C]  [RIGHT.implied(&[0]), WRAP.at(50), SHIFT_TYPE, HIGH.implied(&[1]), CC]
    Shf   "SHF"      0xfff8 [(Form::Reg, 0x5cf8), (Form::Imm, 0x38f8)]  [DST, A, COUNT, C]  [RIGHT.implied(&[1]), WRAP.at(50), SHIFT_TYPE, HIGH.at(48), CC]
    Prmt  "PRMT"     0xfff0 (alu3(0x5bc0, 0x36c0))  [DST, A, B, C]   [Permute::BITS.within(48..51)]
    Bfe   "BFE"      0xfff8 (alu(0x5c00, 0x3800))   [DST, A, B]      [IS_SIGNED, REVERSED, CC]
    Bfi   "BFI"      0xfff8 (alu3(0x5bf0, 0x36f0))  [DST, A, B, C]   [CC]
    Flo   "FLO"      0xfff8 (alu(0x5c30, 0x3830))   [DST, B.neg(40)] [IS_SIGNED, SHIFT_AMOUNT.at(41)]
    Popc  "POPC"     0xfff8 (alu(0x5c08, 0x3808))   [DST, B.neg(40)] []
    Psetp "PSETP"    0xfff8 (only(0x5090))  [P_OUT, Q_OUT, pred(12), pred(29), P_IN]            [FirstCombine::BITS, COMBINE]
    Pset  "PSET"     0xfff8 (only(0x5088))  [DST, pred(12), pred(29), P_IN]                     [BOOL_FLOAT.at(44), FirstCombine::BITS, COMBINE, CC]
    Csetp "CSETP"    0xfff8 (only(0x50a0))  [P_OUT, Q_OUT, slot(Place::Condition(8)), NO, P_IN] [COMBINE]
    Cset  "CSET"     0xfff8 (only(0x5098))  [DST, slot(Place::Condition(8)), NO, P_IN]          [BOOL_FLOAT.at(44), COMBINE]

    // Moves.
    Mov  "MOV"    0xfff8 (alu(0x5c98, 0x3898))  [DST, B]              [fixed!(bits(39..43), 0xf)]
    Mov  "MOV32I" 0xfff0 (only(0x0100))         [DST, LONG]           [fixed!(bits(12..16), 0xf)]
    Sel  "SEL"    0xfff8 (alu(0x5ca0, 0x38a0))  [DST, A, B, P_IN]     []
    P2r  "P2R"    0xfff8 (alu(0x5ce8, 0x38e8))  [DST, A, B]           [OF_FLAGS, Byte::BITS]
    R2p  "R2P"    0xfff8 (alu(0x5cf0, 0x38f0))  [A, B]                [OF_FLAGS, Byte::BITS]
    S2r  "S2R"    0xfff8 (only(0xf0c8))         [DST, slot(Special)]  []
    Cs2r "CS2R"   0xfff8 (only(0x50c8))         [DST, slot(Special)]  []

    // Memory. The unused bits are hints to caches.
    Ldg      "LDG"       0xfff8 (only(0xeed0))  [DST, ADDRESS]                       [address_64(45), WIDTH, load_cache(46)]
    Stg      "STG"       0xfff8 (only(0xeed8))  [ADDRESS, DST, unused(46, 48)]       [address_64(45), WIDTH]
    Ldl      "LDL"       0xfff8 (only(0xef40))  [DST, ADDRESS, unused(44, 46)]       [WIDTH]
    Stl      "STL"       0xfff8 (only(0xef50))  [ADDRESS, DST, unused(44, 46)]       [WIDTH]
    Lds      "LDS"       0xfff8 (only(0xef48))  [DST, ADDRESS, unused(44, 45)]       [WIDTH]
    Sts      "STS"       0xfff8 (only(0xef58))  [ADDRESS, DST]                       [WIDTH]
    Ldc      "LDC"       0xfff8 (only(0xef90))  [DST, slot(IndexedConstant)]         [WIDTH.numbered(&[0, 1, 2, 3, 4, 5]), BankIndexing::BITS.within(44..46)]
    Atomg    "ATOM"      0xff00 (only(0xed00))  [DST, ATOMIC_ADDRESS, reg(20)]       [address_64(48), ATOMIC_OP, AtomicType::BITS.within(49..52).numbered(GLOBAL_TYPES)]
    Red      "RED"       0xfff8 (only(0xebf8))  [ATOMIC_ADDRESS, DST]                [address_64(48), AtomicOp::BITS.within(23..26), AtomicType::BITS.within(20..23).numbered(GLOBAL_TYPES)]
    AtomgCas "ATOM.CAS"  0xfff0 (only(0xeef0))  [DST, ATOMIC_ADDRESS, reg(20), NO]   [address_64(48), AtomicType::BITS.at(49).numbered(CAS_TYPES)]
    Atoms    "ATOMS"     0xff00 (only(0xec00))  [DST, SHARED_ATOMIC_ADDRESS, reg(20)]      [ATOMIC_OP, AtomicType::BITS.within(28..30).numbered(&[0, 1, 2, 5])]
    AtomsCas "ATOMS.CAS" 0xffe0 (only(0xee40))  [DST, SHARED_ATOMIC_ADDRESS, reg(20), NO]  [AtomicType::BITS.at(52).numbered(CAS_TYPES)]
    Membar   "MEMBAR"    0xfff8 (only(0xef98))  [unused(0, 2)]                       [FenceScope::BITS.within(8..10).numbered(&[0, 2, 3, 5])]
    Cctl     "CCTL"      0xffe0 (only(0xef60))  [unused(8, 16), unused(22, 53)]      [CacheOp::BITS.within(0..4).numbered(&[NONE, NONE, NONE, NONE, NONE, NONE, 4])]

    // Textures, with the handle in a bank and then among the sources.
    Tex  "TEX"  0xf800 (only(0xc000))  [DST, NO, CHANNELS, HANDLE, A, reg(20), FAULT]  [TEXTURE_TYPE, LevelMode::BITS.within(55..58).numbered(LEVELS), OFFSET.at(54), DC, NDV.at(35), NO_DEP]
    Tex  "TEX"  0xffc0 (only(0xde80))  [DST, NO, CHANNELS, NO, A, reg(20), FAULT]      [TEXTURE_TYPE, LevelMode::BITS.within(37..40).numbered(LEVELS), OFFSET.at(36), DC, NDV.at(35), NO_DEP]
    Tld  "TLD"  0xff00 (only(0xdc00))  [DST, NO, CHANNELS, HANDLE, A, reg(20), FAULT]  [TEXTURE_TYPE, FETCH_LEVEL, OFFSET.at(35), MULTISAMPLED.at(50), NO_DEP]
    Tld  "TLD"  0xff00 (only(0xdd00))  [DST, NO, CHANNELS, NO, A, reg(20), FAULT]      [TEXTURE_TYPE, FETCH_LEVEL, OFFSET.at(35), MULTISAMPLED.at(50), NO_DEP]
    Tld4 "TLD4" 0xfc00 (only(0xc800))  [DST, NO, CHANNELS, HANDLE, A, reg(20), FAULT]  [TEXTURE_TYPE, GatherChannel::BITS.within(56..58), GatherOffsets::BITS.within(54..56), DC, NDV.at(35), NO_DEP]
    Tld4 "TLD4" 0xffc0 (only(0xdec0))  [DST, NO, CHANNELS, NO, A, reg(20), FAULT]      [TEXTURE_TYPE, GatherChannel::BITS.within(38..40), GatherOffsets::BITS.within(36..38), DC, NDV.at(35), NO_DEP]
    Tmml "TMML" 0xfff8 (only(0xdf58))  [DST, NO, CHANNELS, HANDLE, A, reg(20)]         [TEXTURE_TYPE, NDV.at(35), NO_DEP]
    Tmml "TMML" 0xfff8 (only(0xdf60))  [DST, NO, CHANNELS, NO, A, reg(20)]             [TEXTURE_TYPE, NDV.at(35), NO_DEP]
    Txd  "TXD"  0xffc0 (only(0xde00))  [DST, NO, CHANNELS, HANDLE, A, reg(20), FAULT]  [TEXTURE_TYPE, OFFSET.at(35), NO_DEP]
    Txd  "TXD"  0xffc0 (only(0xde40))  [DST, NO, CHANNELS, NO, A, reg(20), FAULT]      [TEXTURE_TYPE, OFFSET.at(35), NO_DEP]
    Txq  "TXQ"  0xfff8 (only(0xdf48))  [DST, NO, CHANNELS, HANDLE, A]                  [Query::BITS.within(22..28).numbered(&[NONE, 0, 1, NONE, NONE, 2]), NO_DEP]
    Txq  "TXQ"  0xfff8 (only(0xdf50))  [DST, NO, CHANNELS, NO, A]                      [Query::BITS.within(22..28).numbered(&[NONE, 0, 1, NONE, NONE, 2]), NO_DEP]

    // The short forms, whose sources and results are pairs of registers.
    Tex  "TEXS"  0xf600 (only(0xd000))  [DST, reg(28), SHORT_CHANNELS, HANDLE, A, reg(20), NO]  [SHORT, SHORT_HALVES, SAMPLE_TARGET[0], SAMPLE_TARGET[1], SAMPLE_TARGET[2], NO_DEP]
    Tld  "TLDS"  0xf600 (only(0xd200))  [DST, reg(28), SHORT_CHANNELS, HANDLE, A, reg(20), NO]  [SHORT, SHORT_HALVES, FETCH_TARGET[0], FETCH_TARGET[1], FETCH_TARGET[2], FETCH_TARGET[3], NO_DEP]
    Tld4 "TLD4S" 0xff40 (only(0xdf00))  [DST, reg(28), NO, HANDLE, A, reg(20), NO]              [SHORT, HALF_RESULTS.at(55), TextureType::BITS.implied(&[1]), GatherChannel::BITS.within(52..54), GatherOffsets::BITS.at(51), DC, NO_DEP]

    // Surfaces, with the handle in a register and then in a bank.
    Suld      "SULD.P"     0xfff8 (only(0xeb00))  [DST, A, reg(39), NO, unused(30, 33)]  [SURFACE_TYPE, SURFACE_CHANNELS, load_cache(24)]
    Suld      "SULD.P"     0xfff8 (only(0xeb08))  [DST, A, HANDLE, NO, unused(30, 33)]   [SURFACE_TYPE, SURFACE_CHANNELS, load_cache(24)]
    SuldRaw   "SULD.D"     0xfff8 (only(0xeb10))  [DST, A, reg(39), NO, unused(30, 33)]  [SURFACE_TYPE, SURFACE_WIDTH, BYTE_ADDRESS.at(23), load_cache(24)]
    SuldRaw   "SULD.D"     0xfff8 (only(0xeb18))  [DST, A, HANDLE, NO, unused(30, 33)]   [SURFACE_TYPE, SURFACE_WIDTH, BYTE_ADDRESS.at(23), load_cache(24)]
    Sust      "SUST.P"     0xfff8 (only(0xeb20))  [DST, A, reg(39), unused(24, 26)]      [SURFACE_TYPE, SURFACE_CHANNELS]
    Sust      "SUST.P"     0xfff8 (only(0xeb28))  [DST, A, HANDLE, unused(24, 26)]       [SURFACE_TYPE, SURFACE_CHANNELS]
    SustRaw   "SUST.D"     0xfff8 (only(0xeb30))  [DST, A, reg(39), unused(24, 26)]      [SURFACE_TYPE, SURFACE_WIDTH, BYTE_ADDRESS.at(23)]
    SustRaw   "SUST.D"     0xfff8 (only(0xeb38))  [DST, A, HANDLE, unused(24, 26)]       [SURFACE_TYPE, SURFACE_WIDTH, BYTE_ADDRESS.at(23)]
    Sured     "SURED"      0xfff8 (only(0xeb50))  [DST, A, reg(39)]                      (SURFACE_REDUCTION)
    Sured     "SURED"      0xfff8 (only(0xeb58))  [DST, A, HANDLE]                       (SURFACE_REDUCTION)
    Suatom    "SUATOM"     0xfff8 (only(0xea70))  [reg(20), A, reg(39), NO, DST]         [SURFACE_TYPE, SURFACE_OP, surface_atomic(36), BYTE_ADDRESS.at(28)]
    Suatom    "SUATOM"     0xffc0 (only(0xea00))  [reg(20), A, HANDLE, NO, DST]          [SURFACE_TYPE, SURFACE_OP, surface_atomic(51), BYTE_ADDRESS.at(28)]
    SuatomCas "SUATOM.CAS" 0xfff8 (only(0xead0))  [reg(20), A, reg(39), NO, DST, unused(30, 33)]  [SURFACE_TYPE, surface_atomic(36), BYTE_ADDRESS.at(28)]

    // A graphics stage's interface.
    Ald    "ALD"    0xfff8 (only(0xefd8))  [DST, ATTRIBUTE, reg(39)]                  [OUTPUT.at(32), PATCH.at(31), AttributeWords::BITS.within(47..49)]
    Ast    "AST"    0xfff8 (only(0xeff0))  [ATTRIBUTE, DST, reg(39), unused(32, 33)]  [PATCH.at(31), AttributeWords::BITS.within(47..49)]
    Al2p   "AL2P"   0xfff8 (only(0xefa0))  [DST, ATTRIBUTE, unused(47, 49)]           [OUTPUT.at(32), fixed!(bits(44..47), 7)]
    Isberd "ISBERD" 0xfff8 (only(0xefd0))  [DST, slot(Attribute(20, 31))]             [StageArea::BITS.implied(&[0]), StageWidth::BITS.implied(&[0])]
    Out    "OUT"    0xfff8 (alu(0xfbe0, 0xf6e0))  [DST, A, B]                         [OutKind::BITS.within(39..41).numbered(&[NONE, 1, 2, 3])]
    Ipa    "IPA"    0xff00 (only(0xe000))  [DST, slot(Attribute(28, 38)), reg(39), reg(20)]  [INDEXED, Frequency::BITS.within(54..56).numbered(&[0, 2, 1]), SamplePoint::BITS.within(52..54), SAT.at(51), fixed!(bits(47..51), 7)]
    Pixld  "PIXLD"  0xfff8 (only(0xefe8))  [DST]                                      [PixelValue::BITS.within(31..34).numbered(&[NONE, 1, NONE, NONE, 2, 3]), fixed!(bits(8..16), 255), fixed!(bits(45..48), 7)]
    Kill   "KIL"    0xfff0 (only(0xe330))  [WHEN]                                     []

    // Across a warp. `VOTE.VTG` only lets the hardware cull vertices early.
    Shfl "SHFL"     0xfff8 (only(0xef10))  [pred_out(48), DST, A, slot(RegOrImm(20, (20, 25), 28)), slot(RegOrImm(39, (34, 47), 29))]  [ShuffleMode::BITS.within(30..32)]
    Vote "VOTE"     0xfff8 (only(0x50d8))  [DST, pred_out(45), P_IN]  [VoteOp::BITS.within(48..50)]
    Nop  "VOTE.VTG" 0xfff8 (only(0x50e0))  [unused(20, 50)]           []

    // Control. A barrier that counts no threads waits for all, whatever its number.
    Bra            "BRA"      0xfff0 (only(0xe240))  [WHEN, TARGET, unused(6, 8)]          []
    Brx            "BRX"      0xfff0 (only(0xe250))  [WHEN, A, TARGET, unused(6, 7)]       []
    Call           "CAL"      0xfff0 (only(0xe260))  [slot(Always), TARGET, unused(6, 7)]  []
    Ret            "RET"      0xfff0 (only(0xe320))  [WHEN]                                []
    Exit           "EXIT"     0xfff0 (only(0xe300))  [WHEN, unused(5, 6)]                  []
    Push(Sync)     "SSY"      0xfff0 (only(0xe290))  [TARGET, unused(0, 5)]                []
    Push(Break)    "PBK"      0xfff0 (only(0xe2a0))  [TARGET, unused(0, 5)]                []
    Push(Continue) "PCNT"     0xfff0 (only(0xe2b0))  [TARGET, unused(0, 5)]                []
    Pop(Sync)      "SYNC"     0xfff8 (only(0xf0f8))  [WHEN]                                []
    Pop(Break)     "BRK"      0xfff0 (only(0xe340))  [WHEN]                                []
    Pop(Continue)  "CONT"     0xfff0 (only(0xe350))  [WHEN]                                []
    Bar            "BAR.SYNC" 0xfff8 (only(0xf0a8))  [unused(8, 16), unused(43, 45)]       [fixed!(bits(39..43), 7)]
    Nop            "DEPBAR"   0xfff8 (only(0xf0f0))  [unused(0, 6), unused(20, 30)]        []
    Nop            "NOP"      0xfff8 (only(0x50b0))  [unused(8, 14), unused(20, 36)]       []
}
