//! Vector instructions on floats, against the host's arithmetic.

use super::harness::*;
use anywarp_ir::Type::{self, F16, F32, F64};

/// All NaNs are alike, and so are numbers within `tolerance`, relative to the larger of the expected one and 1.
fn near(case: Case, ty: Type, tolerance: f64) -> Case {
    let matches = move |found: u64, expected: u64| {
        let [x, y] = [found, expected].map(|bits| ty.float_value(bits & ty.mask()));
        let is_near = tolerance > 0.0 && (x - y).abs() <= tolerance * y.abs().max(1.0);
        found == expected || (found ^ expected) & !ty.mask() == 0 && (x.is_nan() && y.is_nan() || is_near)
    };
    Case { matches: Box::new(matches), ..case }
}

/// The model computes in `f64`, which must leave it one rounding to make.
fn float(code: &str, [to, from]: [Type; 2], model: impl Fn(f64, f64, f64) -> f64 + 'static) -> Case {
    let compute = move |lane: Lane| {
        let Inputs { a, b, c, d } = lane.own();
        let [a, b, c] = [a, b, c].map(|bits| from.float_value(bits & from.mask()));
        d & !to.mask() | to.float_bits(model(a, b, c))
    };
    near(case(format!("v_{code}"), compute), to, 0.0)
}

fn single(code: &str, model: impl Fn(f32, f32, f32) -> f32 + 'static) -> Case {
    let number = f32::from_bits;
    near(word(format!("v_{code}"), move |a, b, c| model(number(a), number(b), number(c)).to_bits()), F32, 0.0)
}

fn half(bits: u32) -> f32 {
    F16.float_value((bits & 0xffff).into()) as f32
}

fn is_signalling(x: f32) -> bool {
    x.is_nan() && x.to_bits() & 1 << 22 == 0
}

/// In IEEE mode.
fn least(a: f32, b: f32) -> f32 {
    if is_signalling(a) || is_signalling(b) {
        return f32::NAN;
    }
    if a.is_nan() || !b.is_nan() && b.total_cmp(&a).is_lt() { b } else { a }
}

fn greatest(a: f32, b: f32) -> f32 {
    -least(-a, -b)
}

fn exponent(x: f64) -> i32 {
    if x == 0.0 || !x.is_finite() {
        0
    } else {
        (-1074..1024).rfind(|&power| x.abs() >= two_to(power)).unwrap() + 1
    }
}

fn two_to(power: i32) -> f64 {
    2f64.powi(power / 2) * 2f64.powi(power - power / 2)
}

fn flushed(x: f32) -> f32 {
    if x.is_subnormal() { 0f32.copysign(x) } else { x }
}

#[test]
#[rustfmt::skip]
fn arithmetic() {
    let in_mode = |set: &str, code: &str| format!("nop; {set}; v_{code}; s_round_mode 0; s_denorm_mode 15");
    check(&[
        single("subrev_f32 v16, -|v10|, v12", |a, b, _| b + a.abs()),
        single("fmamk_f32 v16, v10, 0x40490fdb, v12", |a, b, _| a.mul_add(std::f32::consts::PI, b)),
        single("fmaak_f32 v16, v10, v12, 0x40490fdb", |a, b, _| a.mul_add(b, std::f32::consts::PI)),
        single("mul_f32 v16, 0.15915494, v10", |a, _, _| a * (0.5 * std::f32::consts::FRAC_1_PI)),
        single("add_f32 v16, v10, v12 clamp", |a, b, _| if a + b > 0.0 { (a + b).min(1.0) } else { 0.0 }),
        single("mul_dx9_zero_f32 v16, v10, v12", |a, b, _| if a == 0.0 || b == 0.0 { 0.0 } else { a * b }),
        single("minmax_f32 v16, v10, v12, v14", |a, b, c| greatest(least(a, b), c)),
        // As a compiler writes `fminf`, in one block and in two.
        single("max_f32 v3, v10, v10; v_min_f32 v16, v3, 1.0", |a, _, _| least(greatest(a, a), 1.0)),
        single("max_f32 v3, v10, v10; s_branch 1f; 1: v_min_f32 v16, v3, v12", |a, b, _| least(greatest(a, a), b)),
        single("med3_f32 v16, v10, v12, v14", |a, b, c| {
            let mut all = [a, b, c];
            all.sort_by(f32::total_cmp);
            if all.iter().any(|x| x.is_nan()) { least(least(a, b), c) } else { all[1] }
        }),
        single("rndne_f32 v16, v10", |a, _, _| a.round_ties_even()),
        single("fract_f32 v16, v10", |a, _, _| (a - a.floor()).clamp(0.0, 1f32.next_down())),
        single("cubeid_f32 v16, v10, v12, v14", |x, y, z| {
            let (first, major) = if z.abs() >= x.abs() && z.abs() >= y.abs() { (4.0, z) } else if y.abs() >= x.abs() { (2.0, y) } else { (0.0, x) };
            first + f32::from(major < 0.0)
        }),
        single(&in_mode("s_denorm_mode 12", "add_f32 v16, v10, v12"), |a, b, _| flushed(flushed(a) + flushed(b))),
        single(&in_mode("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1", "mul_f32 v16, v10, v12"), |a, b, _| {
            if f64::from(a * b) < f64::from(a) * f64::from(b) { (a * b).next_up() } else { a * b }
        }),
        float("frexp_mant_f32 v16, v10", [F32; 2], |a, _, _| a / two_to(exponent(a))),
        float("frexp_mant_f16 v16, v10", [F16; 2], |a, _, _| a / two_to(exponent(a))),
        case("v_frexp_exp_i32_f64 v16, v[10:11]", |lane| lane.low(exponent(f64::from_bits(lane.own().a)) as u32)),
        near(word("v_bfe_i32 v12, v12, 0, 10; v_ldexp_f32 v16, v10, v12", |a, b, _| {
            ((f64::from(f32::from_bits(a)) * two_to((b as i32) << 22 >> 22)) as f32).to_bits()
        }), F32, 0.0),
        near(short("v_ldexp_f16 v16, v10, v12", |a, b, _| F16.float_bits(F16.float_value(a.into()) * two_to((b as i16).clamp(-99, 99).into())) as u16), F16, 0.0),
        float("mul_f16 v16, 2.0, v10", [F16; 2], |a, _, _| 2.0 * a),
        float("sub_f16 v16, v10, -v12", [F16; 2], |a, b, _| a + b),
        float("add_f64 v[16:17], v[10:11], 0x40490000", [F64; 2], |a, _, _| a + 50.0),
        float("fma_f64 v[16:17], v[10:11], -v[12:13], 0.5", [F64; 2], |a, b, _| a.mul_add(-b, 0.5)),
        float("ceil_f64 v[16:17], v[10:11]", [F64; 2], |a, _, _| a.ceil()),
        near(word("v_fma_mix_f32 v16, |v10|, v12, 2.0 op_sel:[1,0,0] op_sel_hi:[1,0,1]", |a, b, _| half(a >> 16).abs().mul_add(f32::from_bits(b), 2.0).to_bits()), F32, 0.0),
        near(word("v_dot2_f32_f16 v16, v10, v12, 1.0 neg_hi:[1,0,0]", |a, b, _| (-half(a >> 16)).mul_add(half(b >> 16), half(a).mul_add(half(b), 1.0)).to_bits()), F32, 0.0),
        // The first factor is a denormal, and the product would be 0.5.
        short("v_mov_b32 v3, 0x40; v_mov_b32 v4, 0x7e80; v_dot2_bf16_bf16 v16, v3, v4, 0", |_, _, _| 0),
        near(word("v_pk_mul_f16 v3, v10, v12 op_sel_hi:[0,1] neg_hi:[0,1]; v_lshrrev_b32 v16, 16, v3", |a, b, _| F16.float_bits((half(a) * -half(b >> 16)).into()) as u32), F16, 0.0),
    ]);
}

#[test]
#[rustfmt::skip]
fn conversions() {
    let number = f32::from_bits;
    let scaled = move |bits, least: f32, steps: f64| (f64::from(number(bits).clamp(least, 1.0)) * steps).round_ties_even() as i32 as u32 & 0xffff;
    check(&[
        float("cvt_f16_f32 v16, v10", [F16, F32], |a, _, _| a),
        float("cvt_f32_f64 v16, -v[10:11]", [F32, F64], |a, _, _| -a),
        word("v_cvt_u32_f32 v16, v10", move |a, _, _| number(a) as u32),
        word("v_cvt_floor_i32_f32 v16, v10", move |a, _, _| number(a).floor() as i32 as u32),
        word("v_cvt_f32_ubyte2 v16, v10", |a, _, _| f32::from((a >> 16) as u8).to_bits()),
        word("v_cvt_off_f32_i4 v16, v10", |a, _, _| (((a as i32) << 28 >> 28) as f32 / 16.0).to_bits()),
        short("v_cvt_i16_f16 v16, v10", |a, _, _| half(a.into()) as i16 as u16),
        short("v_cvt_u16_f16 v16, v10", |a, _, _| half(a.into()) as u16),
        short("v_cvt_f16_i16 v16, v10", |a, _, _| F16.float_bits((a as i16).into()) as u16),
        word("v_cvt_pk_norm_i16_f32 v16, v10, v12", move |a, b, _| scaled(a, -1.0, 32767.0) | scaled(b, -1.0, 32767.0) << 16),
        word("v_cvt_pk_norm_u16_f32 v16, v10, v12", move |a, b, _| scaled(a, 0.0, 65535.0) | scaled(b, 0.0, 65535.0) << 16),
        near(word("v_cvt_pk_rtz_f16_f32 v16, v10, 1.0", move |a, _, _| {
            let nearest = F16.float_bits(number(a).into()) as u32;
            0x3c00_0000 | (nearest - u32::from(half(nearest).abs() > number(a).abs()))
        }), F16, 0.0),
    ]);
}

#[test]
fn comparisons_and_classes() {
    let relations = "f lt eq le gt lg ge o u nge nlg ngt nle neq nlt t".split(' ').zip(0..);
    let compared = relations.map(|(name, outcomes): (_, u32)| {
        word(format!("v_cmp_{name}_f32 VCC, v10, -v12; v_cndmask_b32 v16, 0, 1, VCC"), move |a, b, _| {
            outcomes >> f32::from_bits(a).partial_cmp(&-f32::from_bits(b)).map_or(3, |order| order as i32 + 1)
                & 1
        })
    });
    let class = word("v_cmp_class_f32 VCC, v10, v12; v_cndmask_b32 v16, 0, 1, VCC", |a, classes, _| {
        use std::num::FpCategory::*;
        let by_sign = |away: u32| if a >> 31 == 1 { 5 - away } else { 6 + away };
        let class = match f32::from_bits(a).classify() {
            Nan => a >> 22 & 1,
            Zero => by_sign(0),
            Subnormal => by_sign(1),
            Normal => by_sign(2),
            Infinite => by_sign(3),
        };
        classes >> class & 1
    });
    check(&compared.chain([class]).collect::<Vec<_>>());
}

#[test]
#[rustfmt::skip]
fn approximations_are_as_good_as_the_guide_says() {
    let relative = |case: Case| {
        let matches = |found, expected| {
            let [x, y] = [found, expected].map(f64::from_bits);
            found == expected || x.is_nan() && y.is_nan() || (x - y).abs() <= (y.abs() * two_to(-23)).max(f64::from_bits(1))
        };
        Case { matches: Box::new(matches), ..case }
    };
    check(&[
        relative(float("rcp_f64 v[16:17], v[10:11]", [F64; 2], |a, _, _| 1.0 / a)),
        relative(float("rsq_f64 v[16:17], v[10:11]", [F64; 2], |a, _, _| 1.0 / a.sqrt())),
        relative(float("sqrt_f64 v[16:17], v[10:11]", [F64; 2], |a, _, _| a.sqrt())),
        near(float("log_f16 v16, v10", [F16; 2], |a, _, _| a.log2()), F16, two_to(-10)),
        near(float("exp_f32 v16, v10", [F32; 2], |a, _, _| a.exp2()), F32, two_to(-22)),
        near(float("cos_f32 v16, v10", [F32; 2], |a, _, _| (a % 1.0 * std::f64::consts::TAU).cos()), F32, two_to(-20)),
        float("trig_preop_f64 v[16:17], 1.0, 0", [F64; 2], |_, _, _| std::f64::consts::FRAC_2_PI.next_down()),
        // The first piece is one unit below the nearest `f64`, which is this much too large.
        relative(float("trig_preop_f64 v[16:17], 1.0, 1", [F64; 2], |_, _, _| two_to(-53) - 3.935735335036497e-17)),
    ]);
}
