//! Cooperative matrices, which are built from a lane's words and taken apart again slot by slot.

use super::Emitter;
use super::writer::{Shape, WORD, Writer, ids};
use crate::Shader;

use anywarp_ir::*;
use anywarp_lower::Parameter;
use rspirv::dr::Operand;
use rspirv::spirv::{
    self, BuiltIn, Capability, CooperativeMatrixLayout, CooperativeMatrixOperands, CooperativeMatrixUse,
    Decoration, MemoryAccess, Op as Spv, StorageClass, Word,
};

/// The most elements of a matrix that [`layout_survey`] finds in a lane.
pub const SURVEYED_SLOTS: u32 = 64;

/// A cooperative matrix's type. Unlike the IR's, its B has K rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatrixType {
    pub element: MatrixElement,
    pub size: Cell,
    role: CooperativeMatrixUse,
    is_signed: bool,
}

impl MatrixType {
    /// Those of A, B and C.
    pub fn of_product([m, n, k]: [u32; 3], factor: MatrixElement, sum: MatrixElement) -> [Self; 3] {
        use CooperativeMatrixUse::*;
        let is_signed = factor == MatrixElement::S8;
        [(factor, [m, k], MatrixAKHR), (factor, [k, n], MatrixBKHR), (sum, [m, n], MatrixAccumulatorKHR)]
            .map(|(element, size, role)| MatrixType { element, size, role, is_signed })
    }

    fn component(self, w: &Writer) -> Word {
        match self.element.bits() {
            bits if self.element == MatrixElement::BF16 => {
                w.require("SPV_KHR_bfloat16", Capability::BFloat16TypeKHR);
                w.capability(Capability::BFloat16CooperativeMatrixKHR);
                let encoding = Operand::FPEncoding(spirv::FPEncoding::BFloat16KHR);
                w.unique_type(Spv::TypeFloat, vec![Operand::LiteralBit32(bits), encoding])
            }
            bits if self.element.is_float() => w.ty(Shape::Float(bits)),
            bits if !self.is_signed => w.ty(Shape::Int(bits)),
            32 => w.ty(Shape::Signed(1)),
            bits => {
                w.capability(Capability::Int8);
                w.unique_type(Spv::TypeInt, vec![Operand::LiteralBit32(bits), Operand::LiteralBit32(1)])
            }
        }
    }

    fn declare(self, w: &Writer) -> Word {
        w.require("SPV_KHR_cooperative_matrix", Capability::CooperativeMatrixKHR);
        let numbers = [spirv::Scope::Subgroup as u32, self.size[0], self.size[1], self.role as u32];
        let [scope, rows, columns, role] = numbers.map(|number| w.word(number));
        let operands =
            [ids(&[self.component(w)]), vec![Operand::IdScope(scope)], ids(&[rows, columns, role])];
        w.unique_type(Spv::TypeCooperativeMatrixKHR, operands.concat())
    }

    /// The type of a word's elements together.
    fn word_type(self, w: &Writer) -> Word {
        match self.per_word() {
            1 => self.component(w),
            _ if self.element == MatrixElement::F16 => w.ty(Shape::HalfPair),
            count => w.unique_type(
                Spv::TypeVector,
                vec![Operand::IdRef(self.component(w)), Operand::LiteralBit32(count)],
            ),
        }
    }

    fn per_word(self) -> u32 {
        32 / self.element.bits()
    }

    fn extract(self, w: &Writer, composite: Word, index: u32) -> Word {
        let operands = vec![Operand::IdRef(composite), Operand::LiteralBit32(index)];
        w.expression(Spv::CompositeExtract, self.component(w), operands)
    }

    fn build(self, w: &Writer, words: &[Word]) -> Word {
        let (ty, word_type) = (self.declare(w), self.word_type(w));
        let elements = words.iter().flat_map(|&word| {
            let typed = if word_type == w.ty(WORD) {
                word
            } else {
                w.expression(Spv::Bitcast, word_type, ids(&[word]))
            };
            (0..self.per_word())
                .map(move |index| if self.per_word() == 1 { typed } else { self.extract(w, typed, index) })
        });
        (0..).zip(elements).fold(w.null(ty), |matrix, (slot, element)| {
            w.expression(
                Spv::CompositeInsert,
                ty,
                [ids(&[element, matrix]), vec![Operand::LiteralBit32(slot)]].concat(),
            )
        })
    }

    fn join(self, w: &Writer, elements: &[Word]) -> Word {
        let word_type = self.word_type(w);
        let typed = match *elements {
            [only] => only,
            _ => w.expression(Spv::CompositeConstruct, word_type, ids(elements)),
        };
        if word_type == w.ty(WORD) { typed } else { w.op(Spv::Bitcast, WORD, &[typed]) }
    }
}

impl Emitter<'_> {
    /// `None` for an operation of another family.
    pub(super) fn matrix(&self, inst: &Instruction, operands: &[Word]) -> Option<Vec<Word>> {
        let (w, Op::MatrixMultiply(product)) = (self.w, inst.op) else { return None };
        let types @ [.., sums] = MatrixType::of_product(product.size(), product.a.element, product.c.element);
        let matrices = types.into_iter().zip(product.split(operands)).map(|(ty, words)| ty.build(w, words));
        let mut operands: Vec<Operand> = matrices.map(Operand::IdRef).collect();
        operands.extend(sums.is_signed.then_some(Operand::CooperativeMatrixOperands(
            CooperativeMatrixOperands::MATRIX_A_SIGNED_COMPONENTS_KHR
                | CooperativeMatrixOperands::MATRIX_B_SIGNED_COMPONENTS_KHR
                | CooperativeMatrixOperands::MATRIX_C_SIGNED_COMPONENTS_KHR
                | CooperativeMatrixOperands::MATRIX_RESULT_SIGNED_COMPONENTS_KHR,
        )));
        let result = w.expression(Spv::CooperativeMatrixMulAddKHR, sums.declare(w), operands);
        let slots = 0..product.c.words() as u32 * sums.per_word();
        let elements: Vec<Word> = slots.map(|slot| sums.extract(w, result, slot)).collect();
        Some(elements.chunks(sums.per_word() as usize).map(|elements| sums.join(w, elements)).collect())
    }
}

/// A shader that shows which elements each lane holds. Its argument is the address of `pitch` bytes for each
/// workgroup, which start with a matrix, row after row.
///
/// In their second half, each lane of workgroup `n` writes two words: its number of slots, and the bits of slot
/// `n % SURVEYED_SLOTS` or of its last.
pub fn layout_survey(ty: MatrixType, lanes: u32, pitch: u32, address_bias: u64) -> Shader {
    let (w, wide) = (Writer::new(false), Shape::Int(64));
    w.execution_mode(spirv::ExecutionMode::LocalSize, &[lanes, 1, 1]);
    w.capability(Capability::GroupNonUniform);
    w.begin_block(w.new_id());
    let built_in = |which, shape| {
        let variable = w.global(StorageClass::Input, w.ty(shape));
        w.decorate(variable, Decoration::BuiltIn, Some(Operand::BuiltIn(which)));
        w.op(Spv::Load, shape, &[variable])
    };
    let (matrix_type, class) = (ty.declare(&w), StorageClass::Function);
    let copy = w.expression(Spv::Variable, w.pointer(class, matrix_type), vec![Operand::StorageClass(class)]);
    let group = w.extract(WORD, built_in(BuiltIn::WorkgroupId, Shape::Words(3)), 0);
    let lane = built_in(BuiltIn::SubgroupLocalInvocationId, WORD);
    let arguments = w.global(StorageClass::PushConstant, w.array_block(wide, Some(1)));
    let argument_type = w.pointer(StorageClass::PushConstant, w.ty(wide));
    let argument = w.expression(Spv::AccessChain, argument_type, ids(&[arguments, w.word(0), w.word(0)]));
    let after = |address, count, bytes| {
        let offset = w.op(Spv::UConvert, wide, &[w.op(Spv::IMul, WORD, &[count, w.word(bytes)])]);
        w.op(Spv::IAdd, wide, &[address, offset])
    };
    let pointer = |address, pointee| {
        w.expression(
            Spv::ConvertUToPtr,
            w.pointer(StorageClass::PhysicalStorageBuffer, pointee),
            ids(&[address]),
        )
    };
    let aligned = |bytes| vec![Operand::MemoryAccess(MemoryAccess::ALIGNED), Operand::LiteralBit32(bytes)];

    let start = w.op(Spv::IAdd, wide, &[w.op(Spv::Load, wide, &[argument]), w.constant(wide, address_bias)]);
    let own = after(start, group, pitch);
    let block = pointer(own, w.array_block(WORD, None));
    let word_pointer = w.pointer(StorageClass::PhysicalStorageBuffer, w.ty(WORD));
    let first = w.expression(Spv::AccessChain, word_pointer, ids(&[block, w.word(0), w.word(0)]));
    let source =
        [first, w.word(CooperativeMatrixLayout::RowMajorKHR as u32), w.word(ty.size[1] / ty.per_word())];
    let matrix =
        w.expression(Spv::CooperativeMatrixLoadKHR, matrix_type, [ids(&source), aligned(16)].concat());
    w.statement(Spv::Store, ids(&[copy, matrix]));
    let length = w.op(Spv::CooperativeMatrixLengthKHR, WORD, &[matrix_type]);
    let slots = [
        w.op(Spv::UMod, WORD, &[group, w.word(SURVEYED_SLOTS)]),
        w.op(Spv::ISub, WORD, &[length, w.word(1)]),
    ];
    let slot = w.glsl(spirv::GlslStd450Op::UMin, WORD, &slots);
    let place = w.expression(Spv::AccessChain, w.pointer(class, ty.component(&w)), ids(&[copy, slot]));
    let element = w.expression(Spv::Load, ty.component(&w), ids(&[place]));
    let pair = w.gather(WORD, &[length, ty.join(&w, &vec![element; ty.per_word() as usize])]);
    let result = pointer(after(after(own, w.word(1), pitch / 2), lane, 8), w.ty(Shape::Words(2)));
    w.statement(Spv::Store, [ids(&[result, pair]), aligned(8)].concat());
    w.statement(Spv::Return, Vec::new());
    Shader {
        words: w.finish(spirv::ExecutionModel::GLCompute),
        parameters: vec![Parameter::Constant(0), Parameter::Constant(4)],
        preamble: Default::default(),
        threads: lanes,
        subgroup_size: Some(lanes),
        local_bytes: 0,
        shared_bytes: 0,
        polls: false,
    }
}
