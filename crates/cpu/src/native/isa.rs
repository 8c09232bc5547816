//! The two instruction sets, and the choice of an encoding for a mnemonic.
//!
//! Code names a vector instruction as AVX2 does. [`Isa::encoding`] finds its VEX or EVEX form in the assembler's
//! own tables, which also say what each operand may be.

use iced_x86::{Code, EncodingKind, Mnemonic, OpCodeOperandKind, Register};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isa {
    Avx2,
    Avx512,
}

/// A kind of register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Scalar,
    Vector,
    /// AVX-512's mask registers. AVX2 keeps a mask in a vector, with all bits of a lane alike.
    Mask,
}

/// How much of a vector an instruction works on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Length {
    /// The lowest [`CHUNK_LANES`] lanes.
    Chunk,
    Whole,
}

/// Most shuffles stay within 128 bits, which hold this many words.
pub const CHUNK_LANES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Register(Class),
    Memory,
    Immediate,
}

// General registers, by their numbers. The emitter has the first three to itself.
pub const RAX: u8 = 0;
pub const RCX: u8 = 1;
pub const RDX: u8 = 2;
pub const RBX: u8 = 3;
pub const RSP: u8 = 4;
pub const RSI: u8 = 6;
pub const RDI: u8 = 7;
/// Points to the frame of the running gang.
pub const FRAME: u8 = 14;
/// Points to the workspace.
pub const WORKSPACE: u8 = 15;
pub const SCRATCH_VECTOR: u8 = 15;
pub const SCRATCH_MASK: u8 = 7;

impl Isa {
    /// The words in a vector.
    pub fn lanes(self) -> usize {
        match self {
            Isa::Avx2 => 8,
            Isa::Avx512 => 16,
        }
    }

    pub fn vector_bytes(self) -> u32 {
        4 * self.lanes() as u32
    }

    /// A bit for each lane of a vector.
    pub fn all_lanes(self) -> u32 {
        (1 << self.lanes()) - 1
    }

    pub fn mask_class(self) -> Class {
        match self {
            Isa::Avx2 => Class::Vector,
            Isa::Avx512 => Class::Mask,
        }
    }

    /// A bit for each register that may hold a value.
    pub fn allocatable(self, class: Class) -> u32 {
        let reserved = |numbers: &[u8]| numbers.iter().fold(0u32, |all, number| all | 1 << number);
        match (class, self) {
            (Class::Scalar, _) => 0xffff & !reserved(&[RAX, RCX, RDX, RSP, FRAME, WORKSPACE]),
            (Class::Vector, Isa::Avx2) => 0xffff & !reserved(&[SCRATCH_VECTOR]),
            (Class::Vector, Isa::Avx512) => !reserved(&[SCRATCH_VECTOR]),
            (Class::Mask, Isa::Avx2) => 0,
            // As a write mask, `k0` means that there is none.
            (Class::Mask, Isa::Avx512) => 0xff & !reserved(&[0, SCRATCH_MASK]),
        }
    }

    fn spelling(self, mnemonic: Mnemonic) -> Mnemonic {
        use Mnemonic::*;
        match mnemonic {
            _ if self == Isa::Avx2 => mnemonic,
            Vpand => Vpandd,
            Vpandn => Vpandnd,
            Vpor => Vpord,
            Vpxor => Vpxord,
            Vmovdqu => Vmovdqu32,
            Vinserti128 => Vinserti32x4,
            Vextracti128 => Vextracti32x4,
            Vroundps => Vrndscaleps,
            Vroundpd => Vrndscalepd,
            _ => mnemonic,
        }
    }

    /// [`Code::INVALID`], which the assembler refuses, if there is none.
    pub fn encoding(self, mnemonic: Mnemonic, length: Length, shapes: &[Shape]) -> Code {
        static FORMS: LazyLock<FxHashMap<Mnemonic, Vec<Code>>> = LazyLock::new(|| {
            let mut forms = FxHashMap::<Mnemonic, Vec<Code>>::default();
            Code::values().for_each(|code| forms.entry(code.mnemonic()).or_default().push(code));
            forms
        });
        // The prefix's `L` counts doublings of 128 bits.
        let wanted = match (self, length) {
            (Isa::Avx2, Length::Chunk) => (EncodingKind::VEX, 0),
            (Isa::Avx2, Length::Whole) => (EncodingKind::VEX, 1),
            (Isa::Avx512, Length::Chunk) => (EncodingKind::EVEX, 0),
            (Isa::Avx512, Length::Whole) => (EncodingKind::EVEX, 2),
        };
        let has_vectors = shapes.contains(&Shape::Register(Class::Vector));
        let fits = |code: &&Code| {
            let form = code.op_code();
            let kinds = form.op_kinds();
            (!has_vectors || (form.encoding(), form.l()) == wanted)
                && kinds.len() == shapes.len()
                && kinds.iter().zip(shapes).all(|(&kind, &shape)| accepts(kind, shape))
        };
        FORMS[&self.spelling(mnemonic)].iter().find(fits).copied().unwrap_or(Code::INVALID)
    }
}

/// The first of the registers that an operand can name, and their class.
pub fn family(kind: OpCodeOperandKind) -> Option<(Register, Class)> {
    use OpCodeOperandKind::*;
    Some(match kind {
        r8_reg | r8_or_mem => (Register::AL, Class::Scalar),
        r16_reg | r16_or_mem => (Register::AX, Class::Scalar),
        r32_reg | r32_rm | r32_opcode | r32_vvvv | r32_or_mem => (Register::EAX, Class::Scalar),
        r64_reg | r64_rm | r64_opcode | r64_vvvv | r64_or_mem => (Register::RAX, Class::Scalar),
        xmm_reg | xmm_rm | xmm_vvvv | xmm_or_mem => (Register::XMM0, Class::Vector),
        ymm_reg | ymm_rm | ymm_vvvv | ymm_is4 | ymm_or_mem => (Register::YMM0, Class::Vector),
        zmm_reg | zmm_rm | zmm_vvvv | zmm_or_mem => (Register::ZMM0, Class::Vector),
        k_reg | k_rm | k_vvvv | k_or_mem => (Register::K0, Class::Mask),
        _ => return Option::None,
    })
}

pub fn accepts(kind: OpCodeOperandKind, shape: Shape) -> bool {
    use OpCodeOperandKind::*;
    match shape {
        Shape::Register(class) => family(kind).is_some_and(|(_, own)| own == class),
        Shape::Immediate => kind == imm8,
        Shape::Memory => {
            matches!(
                kind,
                OpCodeOperandKind::mem | mem_vsib32y | mem_vsib32z | r32_or_mem | r64_or_mem | k_or_mem
            ) || matches!(kind, xmm_or_mem | ymm_or_mem | zmm_or_mem)
        }
    }
}
