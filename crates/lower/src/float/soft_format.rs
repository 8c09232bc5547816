//! Taking a float apart with integer operations, and rounding one back together.

use anywarp_ir::*;

/// A finite number is `significand * 2^exponent`.
#[derive(Clone, Copy)]
pub struct Parts {
    pub is_negative: Value,
    /// An `i32`.
    pub exponent: Value,
    /// An `i64`.
    pub significand: Value,
}

/// A float's bits, in the integer type that holds them.
#[derive(Clone, Copy)]
pub struct Bits<'a, 'f> {
    b: &'a Builder<'f>,
    pub ty: Type,
    pub all: Value,
    /// All but the sign. Magnitudes are ordered as the floats are.
    pub magnitude: Value,
}

impl<'a, 'f> Bits<'a, 'f> {
    pub fn of(b: &'a Builder<'f>, float: Value) -> Self {
        let (ty, all) = (b.type_of(float), b.bits_of(float));
        Bits { b, ty, all, magnitude: b.and(all, ty.sign_bit() - 1) }
    }

    pub fn is_negative(self) -> Value {
        self.b.ule(self.ty.sign_bit(), self.all)
    }

    pub fn is_zero(self) -> Value {
        self.b.eq(self.magnitude, 0)
    }

    pub fn is_infinite(self) -> Value {
        self.b.eq(self.magnitude, self.ty.infinity())
    }

    pub fn is_nan(self) -> Value {
        self.b.ult(self.ty.infinity(), self.magnitude)
    }

    pub fn parts(self) -> Parts {
        let (b, fraction_bits) = (self.b, self.ty.fraction_bits());
        let magnitude = widen(b, self.magnitude);
        // A denormal has the exponent of the least normal number, and no hidden bit.
        let steps = b.sub(b.umax(b.low(b.shr(magnitude, fraction_bits)), 1), 1);
        Parts {
            is_negative: self.is_negative(),
            exponent: b.add(steps, least_exponent(self.ty)),
            significand: b.sub(magnitude, b.shl(b.zero_extend(steps), fraction_bits)),
        }
    }
}

/// The weight of a denormal's last bit.
fn least_exponent(ty: Type) -> i32 {
    1 - ty.exponent_bias() - ty.fraction_bits() as i32
}

pub fn widen(b: &Builder, value: Value) -> Value {
    if b.type_of(value) == Type::I64 { value } else { b.zero_extend(value) }
}

/// The low bits of an `i64`, as the integer type `to`.
pub fn narrow(b: &Builder, to: Type, value: Value) -> Value {
    if to == Type::I64 { value } else { b.low(value) }
}

/// Shifts an `i64` right by any count from 0 up, and sets the last bit if a set bit was lost.
pub fn shift_right_sticky(b: &Builder, value: Value, count: Value) -> Value {
    let count = b.umin(count, 63);
    let kept = b.shr(value, count);
    b.or(kept, b.zero_extend(b.bit(b.ne(b.shl(kept, count), value))))
}

/// Drops the last two bits of `value`, of which the lower is sticky.
pub fn round_off(b: &Builder, rounding: Rounding, is_negative: Value, value: Value) -> Value {
    let increment = match rounding {
        Rounding::Nearest => b.add(b.and(b.shr(b.low(value), 2), 1), 1),
        Rounding::Down => b.select(is_negative, 3, 0),
        Rounding::Up => b.select(is_negative, 0, 3),
        Rounding::Zero => b.word(0),
    };
    b.shr(b.add(value, b.zero_extend(increment)), 2)
}

/// The float with this sign and these other bits, which are an `i64`.
pub fn assemble(b: &Builder, ty: Type, is_negative: Value, magnitude: Value) -> Value {
    let magnitude = narrow(b, ty.container(), magnitude);
    b.bitcast(ty, b.select(is_negative, b.or(magnitude, ty.sign_bit()), magnitude))
}

impl Parts {
    /// The magnitude of the nearest float. A sticky last bit needs two more bits above it than the float keeps.
    pub fn rounded_magnitude(self, b: &Builder, ty: Type, rounding: Rounding) -> Value {
        let Parts { is_negative, exponent, significand } = self;
        let leading = b.add(exponent, b.highest_set(significand));
        let last = b.smax(b.sub(leading, ty.fraction_bits()), least_exponent(ty));
        let excess = b.sub(b.sub(last, 2), exponent);
        let aligned = b.select(
            b.slt(excess, 0),
            b.shl(significand, b.sub(0, excess)),
            shift_right_sticky(b, significand, excess),
        );
        // The hidden bit, and a carry out of the fraction, each add one to the exponent field.
        let steps = b.umin(b.sub(last, least_exponent(ty)), ty.infinity() >> ty.fraction_bits());
        let magnitude = b.add(
            b.shl(b.zero_extend(steps), ty.fraction_bits()),
            round_off(b, rounding, is_negative, aligned),
        );
        let stops_short = match rounding {
            Rounding::Nearest => b.boolean(false),
            Rounding::Down => b.not(is_negative),
            Rounding::Up => is_negative,
            Rounding::Zero => b.boolean(true),
        };
        let limit = b.select(stops_short, b.constant(Type::I64, ty.infinity() - 1), ty.infinity());
        b.select(b.eq(significand, 0), 0, b.umin(magnitude, limit))
    }
}
