//! Division and square roots as clang expands them, against the host's arithmetic.

use super::harness::{module, run};
use anywarp::{Device, Launch, Module};
use anywarp_ir::Type::{self, F32, F64};
use anywarp_testing::{cpu, devices, fixture};

/// Also pairs whose quotient overflows, is a denormal or lies halfway between two.
fn hard_pairs(ty: Type) -> Vec<[u64; 2]> {
    let rng = &mut fastrand::Rng::with_seed(1);
    let mut number = || {
        let (fraction, top) = (rng.u64(..ty.least_normal()), ty.infinity() >> ty.fraction_bits());
        let exponent = if rng.bool() {
            rng.u64(..=top)
        } else {
            rng.choice([0, 0, 1, top / 2, top / 2 + 2, top - 2, top - 1, top]).unwrap()
        };
        let fraction =
            rng.choice([fraction, fraction, fraction, 0, fraction & 7, ty.least_normal() - 1]).unwrap();
        (rng.u64(..2) * ty.sign_bit()) | (exponent << ty.fraction_bits()) | fraction
    };
    (0..64 * 256).map(|_| [number(), number()]).collect()
}

/// Each thread of the kernel replaces a pair of numbers by what `model` makes of them.
fn check(device: &Device, kernel: &(Module, String), ty: Type, model: impl Fn(f64, f64) -> [f64; 2]) {
    let (pairs, size) = (hard_pairs(ty), ty.bits() as usize / 32);
    let words = |&bits: &u64| [bits as u32, (bits >> 32) as u32].into_iter().take(size);
    let memory: Vec<u32> = pairs.as_flattened().iter().flat_map(words).collect();
    let found = run(device, kernel, Launch::new([256, 1, 1], [64, 1, 1]), &memory).unwrap();
    let found =
        found.chunks(size).map(|words| words.iter().rfold(0, |bits, &word| bits << 32 | u64::from(word)));
    let expected = pairs.iter().flat_map(|pair @ &[x, y]| {
        model(ty.float_value(x), ty.float_value(y)).map(|exact| (pair, ty.float_bits(exact)))
    });
    for (found, (pair, expected)) in found.zip(expected) {
        let is_same = found == expected || ty.is_nan(found) && ty.is_nan(expected);
        assert!(is_same, "{pair:x?} gave {found:#x}, not {expected:#x}, on {}", device.info().name);
    }
}

fn is_one_division((module, name): &(Module, String)) -> bool {
    module.to_ir(name).unwrap().contains("fdiv")
}

/// Rounding an `f32` quotient or root to `f64` first is harmless.
#[test]
fn both_are_correctly_rounded() {
    for ty in [F32, F64] {
        let kernel = (Module::load(fixture("rdna/divide.hsaco")).unwrap(), ty.to_string());
        assert!(is_one_division(&kernel), "{ty}");
        devices().iter().for_each(|device| check(device, &kernel, ty, |x, y| [x / y, x.sqrt()]));
    }
}

fn specialized(name: &str) -> String {
    let text = Module::load(fixture("rdna/divide.hsaco")).unwrap().to_ir(name).unwrap();
    let module = anywarp_ir::text::parse(&text).unwrap();
    anywarp_opt::specialize(module, &anywarp_ir::Shape::new([64, 1, 1])).unwrap().to_string()
}

#[test]
fn the_sequences_for_roots_and_exponentials_are_recognised() {
    assert!(specialized("f32").contains("= sqrt"));
    assert!(!specialized("exponentials").contains("to_int"));
}

/// The IR's `exp2` may be 2^-22 off, and the steps around it half as much again.
#[test]
fn exponentials_are_as_accurate_as_their_core() {
    let kernel = (Module::load(fixture("rdna/divide.hsaco")).unwrap(), "exponentials".to_owned());
    let mut rng = fastrand::Rng::with_seed(1);
    let mut pairs: Vec<[f32; 2]> =
        hard_pairs(F32)[..4096].iter().map(|pair| pair.map(|bits| f32::from_bits(bits as u32))).collect();
    pairs.extend([[88.72283, 38.53183], [88.72284, 38.53184], [-103.27, -44.85], [-87.4, -37.95]]);
    pairs.resize_with(64 * 256, || [rng.f32() * 200.0 - 110.0, rng.f32() * 90.0 - 50.0]);
    let memory: Vec<u32> = pairs.as_flattened().iter().map(|number| number.to_bits()).collect();
    for device in devices() {
        let found = run(&device, &kernel, Launch::new([256, 1, 1], [64, 1, 1]), &memory).unwrap();
        let exact = pairs.iter().flat_map(|&[x, y]| [(x, f64::from(x).exp()), (y, 10f64.powf(y.into()))]);
        for (found, (x, exact)) in found.into_iter().map(f32::from_bits).zip(exact) {
            let bound = exact * 1.5 * 2f64.powi(-22) + f64::from(f32::from_bits(1));
            let is_near = exact < 1e39 && (f64::from(found) - exact).abs() <= bound;
            let is_right = is_near || found == exact as f32 || found.is_nan() && x.is_nan();
            assert!(is_right, "{x} gave {found:e}, not {exact:e}, on {}", device.info().name);
        }
    }
}

/// LLVM's sequence, with `between` before its last instruction. The quotient so far is in `@8`, and replaces the dividend.
fn sequence(ty: Type, between: &str) -> (Module, String) {
    let (inverse_step, quotient_step) = (
        "v_fma_T @10, -@4, @6, 1.0; v_fma_T @6, @10, @6, @6",
        "v_fma_T @10, -@4, @8, @12; v_fma_T @8, @10, @6, @8",
    );
    let [more_inverse, more_quotient] = if ty == F64 { [inverse_step, ""] } else { ["", quotient_step] };
    let (bits, bytes) = (ty.bits(), ty.bits() / 8);
    let code = format!(
        "s_load_b64 s[4:5], s[0:1], 0; v_lshl_add_u32 v1, s2, 6, v0; v_mul_u32_u24 v1, 2 * {bytes}, v1;
        global_load_B @14, v1, s[4:5]; global_load_B @16, v1, s[4:5] offset:{bytes};
        v_div_scale_T @4, null, @16, @16, @14; v_div_scale_T @12, VCC, @14, @16, @14; v_rcp_T @6, @4; {inverse_step}; {more_inverse};
        v_mul_T @8, @12, @6; {more_quotient}; v_fma_T @10, -@4, @8, @12; v_div_fmas_T @8, @10, @6, @8; {between};
        v_div_fixup_T @8, @8, @16, @14; global_store_B v1, @8, s[4:5]; s_endpgm"
    );
    let code = (4..=16).fold(
        code.replace("_T ", &format!("_{ty} ")).replace("_B ", &format!("_b{bits} ")),
        |code, first| {
            let name = if ty == F64 { format!("v[{first}:{}]", first + 1) } else { format!("v{first}") };
            code.replace(&format!("@{first}"), &name)
        },
    );
    module(32, &[&code])
}

#[test]
fn any_other_sequence_runs_as_it_is_written() {
    for ty in [F32, F64] {
        assert!(is_one_division(&sequence(ty, "")), "{ty}");
        let through_memory = sequence(ty, "global_store_B v1, @8, s[4:5]; global_load_B @8, v1, s[4:5]");
        assert!(!is_one_division(&through_memory), "{ty}");
        check(&cpu(), &through_memory, ty, |x, y| [x / y, y]);
        for other_operand in ["v_mul_T @14, @14, @14", "v_mul_T @16, @16, @16", "v_mul_T @8, @8, @8"] {
            assert!(!is_one_division(&sequence(ty, other_operand)), "{ty}: {other_operand}");
        }
    }
}
