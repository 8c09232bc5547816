//! The first word of each instruction.

macro_rules! opcodes {
    ($($variant:ident $name:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Opcode { $($variant),* }

        impl Opcode {
            pub fn from_name(name: &str) -> Option<Opcode> {
                Some(match name {
                    $($name => Opcode::$variant,)*
                    _ => return None,
                })
            }
        }
    };
}

opcodes! {
    Add "add" Sub "sub" Mul "mul" Mad "mad" Div "div" Rem "rem" Abs "abs" Neg "neg" Min "min" Max "max"
    Addc "addc" Subc "subc" Madc "madc" Mul24 "mul24" Mad24 "mad24" Sad "sad" Dp4a "dp4a" Dp2a "dp2a"

    And "and" Or "or" Xor "xor" Not "not" Cnot "cnot" Lop3 "lop3" Shl "shl" Shr "shr" Shf "shf" Prmt "prmt"
    Popc "popc" Clz "clz" Bfind "bfind" Fns "fns" Brev "brev" Bfe "bfe" Bfi "bfi" Szext "szext" Bmsk "bmsk"

    Fma "fma" Rcp "rcp" Sqrt "sqrt" Rsqrt "rsqrt" Sin "sin" Cos "cos" Lg2 "lg2" Ex2 "ex2" Tanh "tanh"
    Copysign "copysign" Testp "testp" Set "set" Setp "setp" Selp "selp" Slct "slct" Cvt "cvt"

    Mov "mov" Ld "ld" Ldu "ldu" St "st" Cvta "cvta" Isspacep "isspacep" Cp "cp" Atom "atom" Red "red"
    Prefetch "prefetch" Prefetchu "prefetchu" Applypriority "applypriority" Discard "discard" Createpolicy "createpolicy"
    Alloca "alloca" Stacksave "stacksave" Stackrestore "stackrestore"

    Bra "bra" Brx "brx" Call "call" Ret "ret" Exit "exit" Trap "trap" Brkpt "brkpt" Nanosleep "nanosleep" Pmevent "pmevent"
    Bar "bar" Barrier "barrier" Membar "membar" Fence "fence" Mbarrier "mbarrier"
    Shfl "shfl" Vote "vote" Match "match" Redux "redux" Activemask "activemask"
    Mma "mma" Wmma "wmma" Ldmatrix "ldmatrix" Movmatrix "movmatrix"
    Tex "tex" Tld4 "tld4" Txq "txq" Suld "suld" Sust "sust" Suq "suq"

    Vadd "vadd" Vsub "vsub" Vabsdiff "vabsdiff" Vmin "vmin" Vmax "vmax" Vshl "vshl" Vshr "vshr" Vset "vset"
    Vadd2 "vadd2" Vsub2 "vsub2" Vavrg2 "vavrg2" Vabsdiff2 "vabsdiff2" Vmin2 "vmin2" Vmax2 "vmax2" Vset2 "vset2"
    Vadd4 "vadd4" Vsub4 "vsub4" Vavrg4 "vavrg4" Vabsdiff4 "vabsdiff4" Vmin4 "vmin4" Vmax4 "vmax4" Vset4 "vset4"
}

/// Words of an instruction or of a special register that only sm_90 and later have.
#[rustfmt::skip]
const NEWER_WORDS: &[&str] = &[
    "wgmma", "stmatrix", "elect", "mapa", "getctarank", "setmaxnreg", "tensormap", "multimem", "tcgen05", "griddepcontrol",
    "clusterlaunchcontrol", "bulk", "cluster", "shared::cluster", "expect_tx", "complete_tx", "try_wait", "u16x2", "s16x2",
    "%clusterid", "%nclusterid", "%cluster_ctaid", "%cluster_nctaid", "%cluster_ctarank", "%cluster_nctarank",
    "%is_explicit_cluster",
];

/// Fails if one of the words between the dots of `text` is Hopper's.
pub fn refuse_newer(text: &str) -> anywarp_ir::Result<()> {
    if text.split('.').any(|word| NEWER_WORDS.contains(&word)) {
        let problem =
            "this needs Hopper (sm_90) or later, which is not supported; compile for sm_89 or an earlier GPU";
        return Err(anywarp_ir::Error::unsupported(problem));
    }
    Ok(())
}
