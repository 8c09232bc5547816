//! libdevice's functions of `float` and `double`, from anywarp's own library.

use anywarp_devicelib::math::Real;
use anywarp_ir::{Access, Builder, Order, Rounding, Signedness, Size, Space, Truncation, Type, Value};

type Unary = for<'a, 'f> fn(Real<'a, 'f>) -> Real<'a, 'f>;
type Binary = for<'a, 'f> fn(Real<'a, 'f>, Real<'a, 'f>) -> Real<'a, 'f>;
/// It gets its first argument as a number, and then all of them.
type Other = for<'a, 'f> fn(Real<'a, 'f>, &[Value]) -> Option<Value>;

#[rustfmt::skip]
const UNARY: &[(&str, Unary)] = &[
    ("acos", |x| x.acos().radians()), ("asin", |x| x.asin().radians()), ("atan", |x| x.atan().radians()),
    ("acosh", |x| x.acosh()), ("asinh", |x| x.asinh()), ("atanh", |x| x.atanh()),
    ("cos", |x| x.cos()), ("sin", |x| x.sin()), ("tan", |x| x.tan()), ("cospi", |x| x.cospi()), ("sinpi", |x| x.sinpi()),
    ("cosh", |x| x.cosh()), ("sinh", |x| x.sinh()), ("tanh", |x| x.tanh()),
    ("exp", |x| x.exp()), ("exp2", |x| x.exp2()), ("exp10", |x| x.exp10()), ("expm1", |x| x.expm1()),
    ("log", |x| x.log()), ("log2", |x| x.log2()), ("log10", |x| x.log10()), ("log1p", |x| x.log1p()), ("logb", |x| x.logb()),
    ("erf", |x| x.erf()), ("erfc", |x| x.erfc()), ("tgamma", |x| x.tgamma()), ("lgamma", |x| x.lgamma().0),
    ("normcdf", |x| ((x.to(Type::F64) * -std::f64::consts::FRAC_1_SQRT_2).erfc() * 0.5).to(x.ty())),
    ("sqrt", |x| x.sqrt()), ("rsqrt", |x| x.rsqrt()), ("cbrt", |x| x.cbrt()), ("rcbrt", |x| 1.0 / x.cbrt()),
    ("ceil", |x| x.round(Rounding::Up)), ("floor", |x| x.round(Rounding::Down)), ("trunc", |x| x.round(Rounding::Zero)),
    ("rint", |x| x.round(Rounding::Nearest)), ("nearbyint", |x| x.round(Rounding::Nearest)), ("round", |x| x.round_away()),
    ("fabs", |x| x.abs()),
];

#[rustfmt::skip]
const BINARY: &[(&str, Binary)] = &[
    ("atan2", |y, x| y.atan2(x).radians()), ("pow", |x, y| x.pow(y)), ("hypot", |x, y| x.hypot(y)), ("rhypot", |x, y| 1.0 / x.hypot(y)),
    ("fmod", |x, y| x.fmod(y)), ("remainder", |x, y| x.remquo(y).0), ("fdim", |x, y| (x - y).unless(x.le(y), 0.0)),
    ("fmin", |x, y| x.min(y)), ("fmax", |x, y| x.max(y)), ("copysign", |x, y| x.copysign(y)), ("nextafter", |x, y| x.nextafter(y)),
];

/// In a signature, `x` is the function's float, `i` an `int`, and `l` a `long long` or a pointer. The result follows the colon.
#[rustfmt::skip]
const OTHERS: &[(&str, &str, Other)] = &[
    ("fma", "xxx:x", |x, all| Some(x.fma(x.with(all[1]), x.with(all[2])).value)),
    ("ldexp", "xi:x", |x, all| Some(x.scaled(all[1]).value)),
    ("scalbn", "xi:x", |x, all| Some(x.scaled(all[1]).value)),
    ("powi", "xi:x", |x, all| Some(x.pown(all[1]).value)),
    ("norm3d", "xxx:x", |x, all| Some(length(x, all).value)),
    ("norm4d", "xxxx:x", |x, all| Some(length(x, all).value)),
    ("rnorm3d", "xxx:x", |x, all| Some((1.0 / length(x, all)).value)),
    ("rnorm4d", "xxxx:x", |x, all| Some((1.0 / length(x, all)).value)),
    ("llrint", "x:l", |x, _| Some(to_long(x.round(Rounding::Nearest)))),
    ("llround", "x:l", |x, _| Some(to_long(x.round_away()))),
    ("ilogb", "x:i", |x, _| Some(exponent(x))),
    ("frexp", "xl:x", |x, all| with_second(x.split(), all[1])),
    ("remquo", "xxl:x", |x, all| with_second(x.remquo(x.with(all[1])), all[2])),
    ("modf", "xl:x", |x, all| x.modf().split_first().and_then(|(&fraction, whole)| with_second((fraction, whole[0].value), all[1]))),
    ("sincos", "xll:", |x, all| store_both(x.sincos(), &all[1..])),
    ("sincospi", "xll:", |x, all| store_both([x.sinpi(), x.cospi()], &all[1..])),
];

fn length<'a, 'f>(x: Real<'a, 'f>, all: &[Value]) -> Real<'a, 'f> {
    Real::length(&all.iter().map(|&component| x.with(component)).collect::<Vec<_>>())
}

fn to_long(x: Real) -> Value {
    x.b.to_int(Truncation { to: Type::I64, sign: Signedness::Signed }, x.value)
}

/// As CUDA's manual says, that of 0 or a NaN is the least `int`.
fn exponent(x: Real) -> Value {
    let b = x.b;
    let finite = b.select(x.is_infinite(), i32::MAX, b.sub(x.split().1, 1));
    b.select(b.or(b.eq(x.magnitude(), 0), x.is_nan()), i32::MIN, finite)
}

fn store(b: &Builder, address: Value, value: Value) {
    let access = Access::new(Space::Generic, Size::of(b.type_of(value)), Order::Plain);
    b.store(access, address, &b.split(b.bits_of(value))[..]);
}

fn with_second((first, second): (Real, Value), address: Value) -> Option<Value> {
    store(first.b, address, second);
    Some(first.value)
}

fn store_both(results: [Real; 2], addresses: &[Value]) -> Option<Value> {
    results.iter().zip(addresses).for_each(|(result, &address)| store(result.b, address, result.value));
    None
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Row {
    Unary(usize),
    Binary(usize),
    Other(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function(Row, Type);

impl Function {
    /// By its name in C, such as `sinf`.
    pub fn named(name: &str) -> Option<Function> {
        let find = |name: &str| {
            let unary = UNARY.iter().position(|row| row.0 == name).map(Row::Unary);
            let binary = BINARY.iter().position(|row| row.0 == name).map(Row::Binary);
            unary.or(binary).or(OTHERS.iter().position(|row| row.0 == name).map(Row::Other))
        };
        find(name)
            .map(|row| Function(row, Type::F64))
            .or_else(|| Some(Function(find(name.strip_suffix('f')?)?, Type::F32)))
    }

    /// Those of its parameters, and that of its result.
    pub fn types(self) -> (Vec<Type>, Option<Type>) {
        let signature = match self.0 {
            Row::Unary(_) => "x:x",
            Row::Binary(_) => "xx:x",
            Row::Other(index) => OTHERS[index].1,
        };
        let ty = |letter| match letter {
            'x' => self.1,
            'i' => Type::I32,
            _ => Type::I64,
        };
        let (parameters, result) = signature.split_once(':').unwrap_or_default();
        (parameters.chars().map(ty).collect(), result.chars().next().map(ty))
    }

    pub fn body(self, b: &Builder, arguments: &[Value]) -> Option<Value> {
        let x = Real::new(b, arguments[0]);
        match self.0 {
            Row::Unary(index) => Some(UNARY[index].1(x).value),
            Row::Binary(index) => Some(BINARY[index].1(x, x.with(arguments[1])).value),
            Row::Other(index) => OTHERS[index].2(x, arguments),
        }
    }
}
