//! libdevice's functions that are an instruction or two. Each is written in PTX, which is appended to a module that calls it.

use crate::syntax::Tree;

/// A name, the widths of the result and of the parameters `a`, `b` and `c`, and a body that computes `d`.
#[rustfmt::skip]
const FIXED: &[(&str, &[u32], &str)] = &[
    ("abs", &[32, 32], "abs.s32 d, a"), ("llabs", &[64, 64], "abs.s64 d, a"),
    ("min", &[32; 3], "min.s32 d, a, b"), ("umin", &[32; 3], "min.u32 d, a, b"),
    ("max", &[32; 3], "max.s32 d, a, b"), ("umax", &[32; 3], "max.u32 d, a, b"),
    ("llmin", &[64; 3], "min.s64 d, a, b"), ("ullmin", &[64; 3], "min.u64 d, a, b"),
    ("llmax", &[64; 3], "max.s64 d, a, b"), ("ullmax", &[64; 3], "max.u64 d, a, b"),
    ("mulhi", &[32; 3], "mul.hi.s32 d, a, b"), ("umulhi", &[32; 3], "mul.hi.u32 d, a, b"),
    ("mul64hi", &[64; 3], "mul.hi.s64 d, a, b"), ("umul64hi", &[64; 3], "mul.hi.u64 d, a, b"),
    ("mul24", &[32; 3], "mul24.lo.s32 d, a, b"), ("umul24", &[32; 3], "mul24.lo.u32 d, a, b"),
    ("sad", &[32; 4], "sad.s32 d, a, b, c"), ("usad", &[32; 4], "sad.u32 d, a, b, c"),
    ("hadd", &[32; 3], "xor.b32 t, a, b; shr.s32 t, t, 1; and.b32 d, a, b; add.s32 d, d, t"),
    ("uhadd", &[32; 3], "xor.b32 t, a, b; shr.u32 t, t, 1; and.b32 d, a, b; add.s32 d, d, t"),
    ("rhadd", &[32; 3], "xor.b32 t, a, b; shr.s32 t, t, 1; or.b32 d, a, b; sub.s32 d, d, t"),
    ("urhadd", &[32; 3], "xor.b32 t, a, b; shr.u32 t, t, 1; or.b32 d, a, b; sub.s32 d, d, t"),
    ("brev", &[32, 32], "brev.b32 d, a"), ("brevll", &[64, 64], "brev.b64 d, a"),
    ("clz", &[32, 32], "clz.b32 d, a"), ("clzll", &[32, 64], "clz.b64 d, a"),
    ("popc", &[32, 32], "popc.b32 d, a"), ("popcll", &[32, 64], "popc.b64 d, a"),
    ("ffs", &[32, 32], "brev.b32 a, a; bfind.shiftamt.u32 d, a; add.s32 d, d, 1"),
    ("ffsll", &[32, 64], "brev.b64 a, a; bfind.shiftamt.u64 d, a; add.s32 d, d, 1"),
    ("byte_perm", &[32; 4], "and.b32 c, c, 0x7777; prmt.b32 d, a, b, c"),
    ("float_as_int", &[32, 32], "mov.b32 d, a"), ("int_as_float", &[32, 32], "mov.b32 d, a"),
    ("float_as_uint", &[32, 32], "mov.b32 d, a"), ("uint_as_float", &[32, 32], "mov.b32 d, a"),
    ("double_as_longlong", &[64, 64], "mov.b64 d, a"), ("longlong_as_double", &[64, 64], "mov.b64 d, a"),
    ("double2hiint", &[32, 64], "mov.b64 {_, d}, a"), ("double2loint", &[32, 64], "mov.b64 {d, _}, a"),
    ("hiloint2double", &[64, 32, 32], "mov.b64 d, {b, a}"),
    ("half2float", &[32, 32], "cvt.f32.f16 d, a"), ("float2half_rn", &[32, 32], "cvt.rn.f16.f32 d, a"),
    ("isnanf", &[32, 32], "testp.notanumber.f32 p, a; selp.b32 d, 1, 0, p"),
    ("isnand", &[32, 64], "testp.notanumber.f64 p, a; selp.b32 d, 1, 0, p"),
    ("isinff", &[32, 32], "testp.infinite.f32 p, a; selp.b32 d, 1, 0, p"),
    ("isinfd", &[32, 64], "testp.infinite.f64 p, a; selp.b32 d, 1, 0, p"),
    ("finitef", &[32, 32], "testp.finite.f32 p, a; selp.b32 d, 1, 0, p"),
    ("isfinited", &[32, 64], "testp.finite.f64 p, a; selp.b32 d, 1, 0, p"),
    ("signbitf", &[32, 32], "shr.u32 d, a, 31"), ("signbitd", &[32, 64], "mov.b64 {_, t}, a; shr.u32 d, t, 31"),
    ("saturatef", &[32, 32], "cvt.sat.f32.f32 d, a"), ("frsqrt_rn", &[32, 32], "cvt.f64.f32 w, a; rsqrt.approx.f64 w, w; cvt.rn.f32.f64 d, w"),
    ("fast_sinf", &[32, 32], "sin.approx.f32 d, a"), ("fast_cosf", &[32, 32], "cos.approx.f32 d, a"),
    ("fast_tanf", &[32, 32], "sin.approx.f32 d, a; cos.approx.f32 t, a; div.approx.f32 d, d, t"),
    ("fast_sincosf", &[0, 32, 64, 64], "sin.approx.f32 t, a; st.f32 [b], t; cos.approx.f32 t, a; st.f32 [c], t"),
    ("fast_tanhf", &[32, 32], "tanh.approx.f32 d, a"), ("fast_fdividef", &[32; 3], "div.approx.f32 d, a, b"),
    ("fast_expf", &[32, 32], "mul.f32 t, a, 1.4426950408889634; ex2.approx.f32 d, t"),
    ("fast_exp10f", &[32, 32], "mul.f32 t, a, 3.321928094887362; ex2.approx.f32 d, t"),
    ("fast_log2f", &[32, 32], "lg2.approx.f32 d, a"),
    ("fast_logf", &[32, 32], "lg2.approx.f32 t, a; mul.f32 d, t, 0.6931471805599453"),
    ("fast_log10f", &[32, 32], "lg2.approx.f32 t, a; mul.f32 d, t, 0.3010299956639812"),
    ("fast_powf", &[32; 3], "lg2.approx.f32 t, a; mul.f32 t, t, b; ex2.approx.f32 d, t"),
];

#[rustfmt::skip]
const TYPES: [(&str, &str, u32); 6] =
    [("float", "f32", 32), ("double", "f64", 64), ("int", "s32", 32), ("uint", "u32", 32), ("ll", "s64", 64), ("ull", "u64", 64)];

/// One whose name ends in its rounding, such as `fadd_rd` or `float2int_rn`.
fn rounded(name: &str) -> Option<(Vec<u32>, String)> {
    let (operation, rounding) = name.rsplit_once('_')?;
    let (_, rounding) =
        [("rn", "rn"), ("rz", "rz"), ("ru", "rp"), ("rd", "rm")].into_iter().find(|row| row.0 == rounding)?;
    if let Some((from, to)) = operation.split_once('2') {
        let find = |name| TYPES.into_iter().find(|row| row.0 == name);
        let ((_, from, from_bits), (_, to, to_bits)) = (find(from)?, find(to)?);
        let whole = if to.starts_with('f') { "" } else { "i" };
        return Some((vec![to_bits, from_bits], format!("cvt.{rounding}{whole}.{to}.{from} d, a")));
    }
    let (bits, opcode) = match operation {
        "fmaf" => (32, "fma"),
        "fma" => (64, "fma"),
        _ => operation
            .strip_prefix('f')
            .map(|opcode| (32, opcode))
            .or(operation.strip_prefix('d').map(|opcode| (64, opcode)))?,
    };
    let sources: &[&str] = match opcode {
        "rcp" | "sqrt" => &["a"],
        "add" | "sub" | "mul" | "div" => &["a", "b"],
        "fma" => &["a", "b", "c"],
        _ => return None,
    };
    Some((vec![bits; 1 + sources.len()], format!("{opcode}.{rounding}.f{bits} d, {}", sources.join(", "))))
}

fn definition(symbol: &str) -> Option<String> {
    let name = symbol.strip_prefix("__nv_")?;
    let fixed =
        FIXED.iter().find(|row| row.0 == name).map(|&(_, widths, body)| (widths.to_vec(), body.to_owned()));
    let (widths, body) = fixed.or_else(|| rounded(name))?;
    let result = if widths[0] == 0 { String::new() } else { format!("(.reg .b{} d)", widths[0]) };
    let parameters: Vec<String> =
        widths[1..].iter().zip('a'..).map(|(bits, name)| format!(".reg .b{bits} {name}")).collect();
    Some(format!(
        "\n.func {result} {symbol}({}) {{ .reg .pred p; .reg .b32 t; .reg .b64 w; {body}; }}",
        parameters.join(", ")
    ))
}

/// The text of those that the module declares and does not define.
pub fn definitions(tree: &Tree) -> String {
    let declared = tree.routines.iter().filter(|routine| routine.extent.is_none());
    declared.filter_map(|routine| definition(tree.text(routine.name))).collect()
}
