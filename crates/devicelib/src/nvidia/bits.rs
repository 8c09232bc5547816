//! Shifts, fields and permutations.

use anywarp_ir::*;

/// In a nibble of a permutation's selector: the byte to take, and the flag that spreads its sign instead.
const BYTE_NUMBER: u32 = 7;
const SPREAD_SIGN: u32 = 8;

/// The four selectors that each mode of `prmt` picks from: `f4e`, `b4e`, `rc8`, `ecl`, `ecr` and `rc16`.
const MODE_SELECTORS: [u64; 6] = [
    0x6543_5432_4321_3210,
    0x0123_7012_6701_5670,
    0x3333_2222_1111_0000,
    0x3333_3222_3211_3210,
    0x3210_2210_1110_0000,
    0x3232_1010_3232_1010,
];

/// `count` may be the width or more.
pub fn shifted(b: &Builder, op: Op, value: Value, count: Value) -> Value {
    let width = b.type_of(value).bits();
    match op {
        Op::Sar => b.sar(value, b.umin(count, width - 1)),
        _ => b.select(b.ult(count, width), b.apply(op, &[value, count]), 0),
    }
}

fn low_ones(b: &Builder, ty: Type, width: Value) -> Value {
    b.not(shifted(b, Op::Shl, b.constant(ty, ty.mask()), width))
}

/// A field ends at the top of its integer.
pub fn extract_field(b: &Builder, sign: Signedness, value: Value, [first, width]: [Value; 2]) -> Value {
    let ty = b.type_of(value);
    if sign == Signedness::Unsigned {
        return b.and(shifted(b, Op::Shr, value, first), low_ones(b, ty, width));
    }
    let spare = b.sub(ty.bits(), b.umin(width, ty.bits()));
    b.sar(shifted(b, Op::Shl, shifted(b, Op::Sar, value, first), spare), spare)
}

pub fn insert_field(b: &Builder, field: Value, into: Value, [first, width]: [Value; 2]) -> Value {
    let mask = shifted(b, Op::Shl, low_ones(b, b.type_of(into), width), first);
    b.or(b.and(b.shl(field, first), mask), b.and(into, b.not(mask)))
}

/// Both numbers are at most 32.
pub fn bit_mask(b: &Builder, first: Value, width: Value) -> Value {
    b.low(b.shl(b.sub(b.shl(b.constant(Type::I64, 1), width), 1), first))
}

/// The low `width` bits of a word, which are at most 32.
pub fn extend(b: &Builder, sign: Signedness, word: Value, width: Value) -> Value {
    let spare = b.sub(32, width);
    let shift = if sign == Signedness::Signed { Op::Sar } else { Op::Shr };
    b.select(b.eq(width, 0), 0, b.apply(shift, &[b.shl(word, spare), spare]))
}

/// The highest bit that differs from the sign, or how far it is from the top. It is -1 if there is none.
pub fn find_leading(b: &Builder, sign: Signedness, value: Value, is_from_top: bool) -> Value {
    let top = b.type_of(value).bits() - 1;
    let index =
        b.highest_set(if sign == Signedness::Signed { b.xor(value, b.sar(value, top)) } else { value });
    if is_from_top { b.select(b.slt(index, 0), index, b.sub(top, index)) } else { index }
}

/// `mode` counts the modes of `prmt` in the manual's order.
pub fn permute(b: &Builder, sources: [Value; 2], selector: Value, mode: Option<usize>) -> Value {
    let pick = |mode: usize| b.low(b.shr(b.constant(Type::I64, MODE_SELECTORS[mode]), b.shl(selector, 4)));
    let selector = mode.map_or(selector, pick);
    match b.as_constant(selector) {
        Some(selector) => fixed_permutation(b, sources, selector as u32),
        None => permutation(b, sources, selector),
    }
}

fn permutation(b: &Builder, [low, high]: [Value; 2], selector: Value) -> Value {
    (0..4).fold(b.word(0), |result, place: u32| {
        let nibble = b.shr(selector, 4 * place);
        let source = b.low(b.shr(b.pack(low, high), b.mul(b.and(nibble, BYTE_NUMBER), 8)));
        let byte =
            b.select(b.ne(b.and(nibble, SPREAD_SIGN), 0), b.field(source, 7, 1, Signedness::Signed), source);
        b.or(result, b.shl(b.and(byte, 0xff), 8 * place))
    })
}

/// Bytes that move together take one shift, so that the usual selectors become plain extensions.
fn fixed_permutation(b: &Builder, sources: [Value; 2], selector: u32) -> Value {
    let nibbles = [0, 1, 2, 3].map(|place| selector >> (4 * place) & 15);
    let continues = |&lower: &u32, &upper: &u32| {
        upper == lower | SPREAD_SIGN || upper == lower + 1 && upper < SPREAD_SIGN && upper % 4 != 0
    };
    let (mut result, mut place) = (b.word(0), 0);
    for run in nibbles.chunk_by(continues) {
        let (source, first_bit) = (sources[(run[0] & BYTE_NUMBER) as usize / 4], run[0] % 4 * 8);
        let (copied, width) =
            (8 * run.iter().filter(|&&nibble| nibble < SPREAD_SIGN).count() as u32, 8 * run.len() as u32);
        let part = match copied {
            0 => b.field(source, first_bit + 7, 1, Signedness::Signed),
            _ if copied == width => b.shr(source, first_bit),
            _ => b.field(source, first_bit, copied, Signedness::Signed),
        };
        result = b.or(result, b.shl(b.field(part, 0, width, Signedness::Unsigned), place));
        place += width;
    }
    result
}
