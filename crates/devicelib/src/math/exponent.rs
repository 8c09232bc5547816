//! Taking a float's exponent apart, and scaling by a power of two.

use anywarp_ir::*;

/// The first 1201 bits of 2/π, which serve to reduce any `f64` angle.
#[rustfmt::skip]
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
    0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
    0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000,
];

pub fn flushed(b: &Builder, mode: FloatMode, x: Value) -> Value {
    if mode.denormals == Denormals::Flush { b.flush(x) } else { x }
}

/// The biased exponent, as an `i32`.
pub fn exponent_field(b: &Builder, x: Value) -> Value {
    let ty = b.type_of(x);
    let top = *b.split(b.bits_of(x)).last().unwrap_or(&x);
    b.field(top, ty.fraction_bits() % 32, ty.bits() - 1 - ty.fraction_bits(), Signedness::Unsigned)
}

/// `power` is that of a normal number.
pub fn power_of_two(b: &Builder, ty: Type, power: Value) -> Value {
    let top = b.shl(b.add(power, ty.exponent_bias()), ty.fraction_bits() % 32);
    b.bitcast(ty, if ty == Type::F64 { b.pack(0, top) } else { top })
}

/// `x` times two to any power, rounded once.
pub fn scale(b: &Builder, mode: FloatMode, x: Value, power: Value) -> Value {
    let ty = b.type_of(x);
    if ty == Type::F16 {
        let factor = power_of_two(b, Type::F32, b.smax(b.smin(power, 64), -64));
        return b.convert(
            Conversion { to: ty, mode },
            b.fmul(FloatMode::IEEE, b.resize(Type::F32, flushed(b, mode, x)), factor),
        );
    }
    let (most, least) = (ty.exponent_bias(), 1 - ty.exponent_bias());
    let at_once = |x, power| Values::from_slice(&[b.fmul(mode, x, power_of_two(b, ty, power))]);
    if b.known(power).possible <= most as u64 {
        return at_once(x, power)[0];
    }
    let in_steps = || {
        // A step down leaves enough for the last one that only numbers too small to matter are rounded twice.
        let down = least + ty.fraction_bits() as i32 + 1;
        let (x, power) = (0..2).fold((x, power), |(x, power), _| {
            let step = b.select(b.slt(most, power), most, b.select(b.slt(power, least), down, 0));
            (b.fmul(mode, x, power_of_two(b, ty, step)), b.sub(power, step))
        });
        at_once(x, b.smax(b.smin(power, most), least))
    };
    b.choose(b.ule(b.sub(power, least), most - least), || at_once(x, power), in_steps)[0]
}

/// A fraction from a half to below 1, and its power of two. A zero, an infinity or a NaN stays as it is, with 0.
pub fn split_exponent(b: &Builder, mode: FloatMode, x: Value) -> (Value, Value) {
    let (ty, x) = (b.type_of(x), flushed(b, mode, x));
    let bits = b.bits_of(x);
    let magnitude = b.and(bits, ty.sign_bit() - 1);
    let is_plain = b.ult(b.sub(magnitude, 1), ty.infinity() - 1);
    let (normal, excess) = normalised(b, ty, magnitude);
    let signed_half = b.or(b.and(bits, ty.sign_bit()), ty.float_bits(0.5));
    let fraction = b.or(b.and(normal, ty.least_normal() - 1), signed_half);
    let power = b.sub(exponent_field(b, b.bitcast(ty, normal)), b.add(excess, ty.exponent_bias() - 1));
    // A compiler widens a number to get the exponent of a denormal, which needs no help here.
    let power = match b.operands_of(Op::Convert(Conversion { to: Type::F64, mode: FloatMode::IEEE }), x) {
        Some([narrow]) => split_exponent(b, FloatMode::IEEE, narrow).1,
        None => b.select(is_plain, power, 0),
    };
    (b.bitcast(ty, b.select(is_plain, fraction, bits)), power)
}

/// The bits of a normal number that is a magnitude times a power of two, and that power.
fn normalised(b: &Builder, ty: Type, magnitude: Value) -> (Value, Value) {
    // The bits of a denormal count its units, and as a number that count is normal.
    let conversion = IntConversion { to: ty, sign: Signedness::Signed, rounding: Rounding::Nearest };
    let is_denormal = b.ult(magnitude, ty.least_normal());
    let units = b.bits_of(b.from_int(conversion, magnitude));
    let excess = ty.exponent_bias() - 1 + ty.fraction_bits() as i32;
    (b.select(is_denormal, units, magnitude), b.select(is_denormal, excess, 0))
}

/// The 64 bits of 2/π from bit `first` of its fraction, which is from -64 to `most`.
pub fn two_over_pi(b: &Builder, first: Value, most: u32) -> Value {
    let word = |index| {
        let words = (0..=most / 64 + 1).zip(TWO_OVER_PI);
        words.fold(b.constant(Type::I64, 0), |found, (at, bits)| b.select(b.eq(index, at), bits, found))
    };
    let [high, low] = [0, 1].map(|next| word(b.add(b.sar(first, 6), next)));
    b.or(b.shl(high, first), b.shr(b.shr(low, 1), b.not(first)))
}
