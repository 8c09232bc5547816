//! The float library beside `libm`'s `f64` functions, within the specification's bounds.
//!
//! For `double` that reference is off by up to a unit itself, so the bound here is one less.

use super::{in_place, module};
use anywarp::{Device, DeviceKind};
use anywarp_ir::Type;
use anywarp_testing::{count_from, cpu, vulkan};
use libm::*;
use std::f64::consts::PI;

/// Its name, its bound in units of the last place, and its first result.
type Function = (&'static str, f64, fn(f64, f64) -> f64);

/// Reduced exactly. A zero is positive.
fn sine_of_half_turns(x: f64, is_cosine: bool) -> f64 {
    let quarters = rint(2.0 * fmod(x.abs(), 2.0));
    let rest = (fmod(x.abs(), 2.0) - quarters / 2.0) * PI;
    [sin(rest), cos(rest), -sin(rest), -cos(rest)][(quarters as usize + usize::from(is_cosine)) % 4] + 0.0
}

fn root(x: f64, n: f64) -> f64 {
    let (near, is_odd) = (pow(x.abs(), 1.0 / n), fmod(n, 2.0) != 0.0);
    let correction = near * (log(x.abs()) * fma(-1.0 / n, n, 1.0) / n);
    match near + if correction.is_finite() { correction } else { 0.0 } {
        _ if n == 0.0 || x < 0.0 && !is_odd => f64::NAN,
        magnitude if is_odd => magnitude.copysign(x),
        magnitude => magnitude,
    }
}

/// The first component of a unit vector.
fn direction(x: f64, y: f64) -> f64 {
    let unit = |number: f64| if number.is_infinite() { number.signum() } else { number * 0.0 };
    let [x, y] = if x.is_infinite() || y.is_infinite() { [x, y].map(unit) } else { [x, y] };
    let [x, y] = [x, y].map(|number| ldexp(number, -frexp(x.abs().max(y.abs())).1));
    if x == 0.0 && y == 0.0 { x } else { x / hypot(x, y) }
}

#[rustfmt::skip]
const FUNCTIONS: [Function; 59] = [
    ("acos", 4., |x, _| acos(x)), ("acosh", 4., |x, _| if x < 1.0 { f64::NAN } else { acosh(x) }), ("acospi", 5., |x, _| acos(x) / PI),
    ("asin", 4., |x, _| asin(x)), ("asinh", 4., |x, _| asinh(x)), ("asinpi", 5., |x, _| asin(x) / PI),
    ("atan", 5., |x, _| atan(x)), ("atanh", 5., |x, _| atanh(x)), ("atanpi", 5., |x, _| atan(x) / PI),
    ("atan2", 6., atan2), ("atan2pi", 6., |y, x| atan2(y, x) / PI), ("cbrt", 2., |x, _| cbrt(x)),
    ("sin", 4., |x, _| sin(x)), ("cos", 4., |x, _| cos(x)), ("tan", 5., |x, _| tan(x)), ("sincos", 4., |x, _| sin(x)),
    ("sinh", 4., |x, _| sinh(x)), ("cosh", 4., |x, _| cosh(x)), ("tanh", 5., |x, _| tanh(x)),
    ("sinpi", 4., |x, _| sine_of_half_turns(x, false) * x.signum()), ("cospi", 4., |x, _| sine_of_half_turns(x, true)),
    ("tanpi", 6., |x, _| sine_of_half_turns(x, false) / sine_of_half_turns(x, true) * x.signum()),
    ("erf", 16., |x, _| erf(x)), ("erfc", 16., |x, _| erfc(x)), ("tgamma", 16., |x, _| tgamma(x)), ("lgamma", 16., |x, _| lgamma(x)),
    ("exp", 3., |x, _| exp(x)), ("exp2", 3., |x, _| exp2(x)), ("exp10", 3., |x, _| pow(10.0, x)), ("expm1", 3., |x, _| expm1(x)),
    ("log", 3., |x, _| log(x)), ("log2", 3., |x, _| log2(x)), ("log10", 3., |x, _| log10(x)), ("log1p", 2., |x, _| log1p(x)),
    ("pow", 16., pow), ("pown", 16., pow), ("rootn", 16., root), ("powr", 16., |x, y| match exp(y * log(x)) { nan if nan.is_nan() => nan, _ => pow(x.abs(), y) }),
    ("hypot", 4., hypot), ("normalize", 4., direction), ("rsqrt", 2., |x, _| 1.0 / sqrt(x)),
    ("sqrt", 0., |x, _| sqrt(x)), ("divide", 0., |x, y| x / y), ("fdim", 0., fdim), ("copysign", 0., copysign),
    ("ceil", 0., |x, _| ceil(x)), ("floor", 0., |x, _| floor(x)), ("trunc", 0., |x, _| trunc(x)), ("rint", 0., |x, _| rint(x)),
    ("round", 0., |x, _| round(x)), ("fmod", 0., fmod), ("remainder", 0., remainder), ("remquo", 0., remainder),
    ("ldexp", 0., |x, n| ldexp(x, n as i32)), ("frexp", 0., |x, _| frexp(x).0), ("modf", 0., |x, _| modf(x).0),
    ("logb", 0., |x, _| if x.is_finite() && x != 0.0 { ilogb(x).into() } else { log(x.abs()) }),
    ("fract", 0., |x, _| if x.is_infinite() || x == 0.0 { 0f64.copysign(x) } else { x - floor(x) }), ("nextafter", 0., |_, y| y),
];

/// Both results, where the first depends on the type.
fn expected(&(name, _, function): &Function, ty: Type, x: f64, y: f64) -> [f64; 2] {
    let first = function(x, y);
    match name {
        "fract" if ty.float_value(ty.float_bits(first)) == 1.0 => {
            [ty.float_value(ty.float_bits(1.0) - 1), floor(x)]
        }
        "fract" => [first, floor(x)],
        "modf" => [first, trunc(x)],
        "sincos" => [first, cos(x)],
        "frexp" => [first, frexp(x).1.into()],
        "remquo" => [first, (remquo(x, y).1 % 128).into()],
        "nextafter" if x.is_nan() || y.is_nan() => [f64::NAN, 0.0],
        "nextafter" if x == 0.0 && y != 0.0 => [ty.float_value(1).copysign(y), 0.0],
        "nextafter" if x != y => [
            ty.float_value(ty.float_bits(x).wrapping_add_signed(if (x < y) == (x > 0.0) { 1 } else { -1 })),
            0.0,
        ],
        _ => [first, 0.0],
    }
}

#[rustfmt::skip]
const SPECIAL: [f64; 16] = [0., -0., 1., -1., 0.5, -0.5, 2., -2., 3., -3., -2.5, PI / 2., 1e300, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];

fn sample(rng: &mut fastrand::Rng, ty: Type) -> f64 {
    let any = rng.u64(..) & ty.mask();
    match rng.u32(..10) {
        0 | 1 => ty.float_value(any),
        2 => ty.float_value(any & (ty.sign_bit() | (4 * ty.least_normal() - 1))),
        // Beside a power of two or a multiple of π/2.
        3 => ty.float_value(
            ty.float_bits([1.0, 2.0, PI / 2.0 * f64::from(rng.u16(1..))][rng.usize(..3)]) + rng.u64(..8) - 4,
        ),
        4 => (rng.f64() - 0.5) * 1.5 * f64::from(ty.exponent_bias()),
        _ => (rng.f64() - 0.4) * exp2(f64::from(rng.i32(-3..7))),
    }
}

/// In units of the last place. Beyond the range, infinity counts as the next power of two.
fn error(ty: Type, found: f64, exact: f64, least_scale: f64) -> f64 {
    let nearest = ty.float_value(ty.float_bits(exact));
    if found.to_bits() == nearest.to_bits() || found.is_nan() && exact.is_nan() {
        return 0.0;
    }
    if !exact.is_finite() && ty != Type::F64 || found.is_nan() || exact.is_nan() || found == exact {
        return f64::INFINITY;
    }
    let top = exp2(f64::from(ty.exponent_bias() + 1)).min(f64::MAX);
    let [found, exact] = [found, exact].map(|number| number.clamp(-top, top));
    let exponent = ilogb(exact.abs().max(least_scale)).max(1 - ty.exponent_bias());
    (found - exact).abs() / exp2(f64::from(exponent - ty.fraction_bits() as i32))
}

fn check(device: &Device, ty: Type, type_name: &str, functions: &[Function]) {
    let (module, mut rng, mut failures) = (module("math"), fastrand::Rng::with_seed(7), Vec::new());
    let (count, bytes) =
        (count_from("ANYWARP_TEST_SAMPLES", 4096).next_multiple_of(64) as usize, ty.bits() as usize / 8);
    for function @ &(name, bound, _) in functions {
        let mut pairs: Vec<_> = SPECIAL.iter().flat_map(|&x| SPECIAL.map(|y| [x, y])).collect();
        pairs.extend((0..count).map(|_| [sample(&mut rng, ty), sample(&mut rng, ty)]));
        if ["ldexp", "pown", "rootn"].contains(&name) {
            pairs.iter_mut().for_each(|[_, n]| *n = f64::from((*n as i32).clamp(-2000, 2000)));
        }
        let cells = pairs.iter().flat_map(|&[x, y]| [x, y, 0.0, 0.0]);
        let rows: Vec<u8> =
            cells.flat_map(|cell| ty.float_bits(cell).to_le_bytes().into_iter().take(bytes)).collect();
        let rows =
            in_place(&module.kernel(device, &format!("{name}_{type_name}")).unwrap(), pairs.len(), &rows);
        let cells: Vec<f64> = rows
            .chunks(bytes)
            .map(|cell| ty.float_value(cell.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))))
            .collect();
        let bound = match ty {
            Type::F16 => bound.min(2.0),
            Type::F64 => (bound - 1.0).max(0.0),
            _ => bound,
        };
        // The specification has no bound for `lgamma`. Near its zeros, this one is absolute.
        let least_scale = f64::from(name == "lgamma");
        let errors = cells.as_chunks().0.iter().map(|row @ &[x, y, first, second]| {
            let exact = expected(function, ty, x, y);
            let worst = error(ty, first, exact[0], least_scale).max(error(ty, second, exact[1], 0.0));
            (worst, row, exact)
        });
        let (worst, row, exact) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        println!("{name}_{type_name}: {worst:.2} of {bound}");
        failures
            .extend((worst > bound).then(|| format!("{name}: off by {worst:.2} in {row:?}, for {exact:?}")));
    }
    assert!(failures.is_empty(), "{type_name} on {device:?}:\n{}", failures.join("\n"));
}

const TYPES: [(Type, &str); 3] = [(Type::F32, "float"), (Type::F64, "double"), (Type::F16, "half")];

#[test]
fn within_bounds_on_the_cpu() {
    TYPES.into_iter().for_each(|(ty, name)| check(&cpu(), ty, name, &FUNCTIONS));
}

/// Lavapipe's doubles are emulated, and it would take many minutes to compile them all.
#[test]
fn within_bounds_on_vulkan() {
    let Some(device) = vulkan() else { return };
    let divisions: Vec<_> =
        FUNCTIONS.into_iter().filter(|(name, ..)| ["divide", "sqrt"].contains(name)).collect();
    for (ty, name) in TYPES {
        check(
            &device,
            ty,
            name,
            if ty == Type::F32 || device.info().kind == DeviceKind::Gpu { &FUNCTIONS } else { &divisions },
        );
    }
}

/// Quotients and roots that lie as near as any to the middle between two floats.
#[test]
fn division_and_roots_are_correctly_rounded() {
    let Some(device) = vulkan() else { return };
    let near_powers = || {
        (0..64)
            .flat_map(|step| [1f32.to_bits() + step, 2f32.to_bits() - 1 - step, 4f32.to_bits() - 1 - step])
            .map(f32::from_bits)
    };
    let rows: Vec<f32> =
        near_powers().flat_map(|x| near_powers().flat_map(move |y| [x, y, 0.0, 0.0])).collect();
    let rows: Vec<u8> = rows.into_iter().flat_map(f32::to_le_bytes).collect();
    for (name, exact) in
        [("divide_float", (|x, y| x / y) as fn(f32, f32) -> f32), ("sqrt_float", |x, _| x.sqrt())]
    {
        let found = in_place(&module("math").kernel(&device, name).unwrap(), rows.len() / 16, &rows);
        let cells: Vec<f32> = found.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
        cells
            .as_chunks()
            .0
            .iter()
            .for_each(|&[x, y, result, _]| assert_eq!(result, exact(x, y), "{name} of {x} and {y}"));
    }
}
