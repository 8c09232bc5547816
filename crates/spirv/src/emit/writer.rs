//! A module, over `rspirv`. Each type, constant, global and capability is declared
//! once, when it is first used.

use super::code::Code;
use super::stage::Interface;
use anywarp_ir::{BindingId, Scalar};
use rspirv::binary::Assemble;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{self, Capability, Decoration, ExecutionMode, GlslStd450Op, Op, StorageClass, Word};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// A type that values can have. Integers are unsigned, but where a renderer wants them signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Bool,
    Int(u32),
    Float(u32),
    Words(u32),
    HalfPair,
    Floats(u32),
    /// One or several words.
    Signed(u32),
}

pub const FLOAT: Shape = Shape::Float(32);
pub const WORD: Shape = Shape::Int(32);

impl Shape {
    pub fn of(scalar: Scalar, count: u32) -> Shape {
        match scalar {
            Scalar::Float => FLOAT,
            Scalar::Signed => Shape::Signed(1),
            Scalar::Unsigned => WORD,
        }
        .vector(count)
    }

    /// `count` of a 32-bit scalar.
    pub fn vector(self, count: u32) -> Shape {
        match self {
            _ if count == 1 => self,
            Shape::Float(_) => Shape::Floats(count),
            Shape::Signed(_) => Shape::Signed(count),
            _ => Shape::Words(count),
        }
    }

    pub fn bytes(self) -> u32 {
        match self {
            Shape::Int(bits) | Shape::Float(bits) => bits / 8,
            Shape::Words(count) | Shape::Floats(count) | Shape::Signed(count) => 4 * count,
            Shape::Bool | Shape::HalfPair => 4,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    Type(Shape),
    Pointer(StorageClass, Word),
    Constant(Shape, u64),
    Null(Word),
    BuiltIn(spirv::BuiltIn),
    Array(StorageClass, Shape),
    Interface(Interface),
    /// A binding as an array of one shape, and the type of its block.
    Binding(BindingId, Shape),
    Block(BindingId, Shape),
    Glsl,
}

pub struct Writer {
    /// For another renderer, the module is SPIR-V 1.3 in GLSL's memory model. Otherwise it is 1.5 in Vulkan's.
    pub is_bound: bool,
    unique_types: RefCell<Vec<(Op, Vec<Operand>, Word)>>,
    builder: RefCell<dr::Builder>,
    declared: RefCell<FxHashMap<Key, Word>>,
    globals: RefCell<Vec<Word>>,
    code: RefCell<Code>,
    main: Word,
}

pub fn ids(list: &[Word]) -> Vec<Operand> {
    list.iter().copied().map(Operand::IdRef).collect()
}

impl Writer {
    pub fn new(is_bound: bool) -> Self {
        let mut builder = dr::Builder::new();
        builder.set_version(1, if is_bound { 3 } else { 5 });
        let main = builder.id();
        let (unique_types, declared, globals, code) = Default::default();
        let writer =
            Writer { is_bound, unique_types, builder: builder.into(), declared, globals, code, main };
        writer.capability(Capability::Shader);
        if !is_bound {
            writer.capability(Capability::PhysicalStorageBufferAddresses);
            writer.capability(Capability::VulkanMemoryModel);
        }
        writer
    }

    pub fn finish(self, model: spirv::ExecutionModel) -> Vec<Word> {
        let addressing = match self.has_capability(Capability::PhysicalStorageBufferAddresses) {
            true => spirv::AddressingModel::PhysicalStorageBuffer64,
            false => spirv::AddressingModel::Logical,
        };
        let mut builder = self.builder.into_inner();
        builder.memory_model(
            addressing,
            if self.is_bound { spirv::MemoryModel::GLSL450 } else { spirv::MemoryModel::Vulkan },
        );
        let void = builder.type_void();
        let signature = builder.type_function(void, []);
        builder.entry_point(model, self.main, "main", self.globals.into_inner());
        let mut code = self.code.into_inner();
        code.finish_function(self.main, void, signature, &[]);
        let mut words = builder.module().assemble();
        words.extend(code.into_words());
        words
    }

    /// Makes a function of the blocks that were written so far, and gives its id.
    pub fn finish_callee(&self, parameters: &[(Word, Shape)], result: Shape) -> Word {
        let result = self.ty(result);
        let types: Vec<Word> = parameters.iter().map(|&(_, shape)| self.ty(shape)).collect();
        let declared: Vec<[Word; 2]> = types.iter().zip(parameters).map(|(&ty, &(id, _))| [ty, id]).collect();
        let signature = self.builder.borrow_mut().type_function(result, types);
        let id = self.new_id();
        self.code.borrow_mut().finish_function(id, result, signature, &declared);
        id
    }

    pub fn new_id(&self) -> Word {
        self.builder.borrow_mut().id()
    }

    fn has_capability(&self, capability: Capability) -> bool {
        self.builder
            .borrow()
            .module_ref()
            .capabilities
            .iter()
            .any(|declared| declared.operands[0] == Operand::Capability(capability))
    }

    pub fn capability(&self, capability: Capability) {
        if !self.has_capability(capability) {
            self.builder.borrow_mut().capability(capability);
        }
    }

    pub fn require(&self, extension: &str, capability: Capability) {
        self.extension(extension);
        self.capability(capability);
    }

    pub fn name(&self, id: Word, name: &str) {
        self.builder.borrow_mut().name(id, name);
    }

    /// Of a block's only member.
    pub fn decorate_member(&self, block: Word, decoration: Decoration) {
        self.builder.borrow_mut().member_decorate(block, 0, decoration, []);
    }

    /// A type that must not be declared twice.
    pub fn unique_type(&self, op: Op, operands: Vec<Operand>) -> Word {
        let mut known = self.unique_types.borrow_mut();
        let found = known.iter().find(|(its_op, its_operands, _)| (*its_op, its_operands) == (op, &operands));
        found.map(|&(.., id)| id).unwrap_or_else(|| {
            let id = self.declare(op, None, operands.clone());
            known.push((op, operands, id));
            id
        })
    }

    pub fn extension(&self, name: &str) {
        let mut builder = self.builder.borrow_mut();
        if !builder
            .module_ref()
            .extensions
            .iter()
            .any(|declared| declared.operands[0].unwrap_literal_string() == name)
        {
            builder.extension(name);
        }
    }

    pub fn execution_mode(&self, mode: ExecutionMode, literals: &[u32]) {
        self.builder.borrow_mut().execution_mode(self.main, mode, literals);
    }

    /// For each instruction of a float type that has no mode of its own.
    pub fn forbid_fast_math(&self, float: Shape) {
        self.require("SPV_KHR_float_controls2", Capability::FloatControls2);
        let operands = [self.ty(float), self.word(spirv::FPFastMathMode::NONE.bits())];
        self.builder.borrow_mut().execution_mode_id(self.main, ExecutionMode::FPFastMathDefault, operands);
    }

    pub fn decorate(&self, id: Word, decoration: Decoration, operand: Option<Operand>) {
        self.builder.borrow_mut().decorate(id, decoration, operand);
    }

    pub fn once(&self, key: Key, declare: impl FnOnce() -> Word) -> Word {
        if let Some(&id) = self.declared.borrow().get(&key) {
            return id;
        }
        let id = declare();
        self.declared.borrow_mut().insert(key, id);
        id
    }

    pub fn has(&self, shape: Shape) -> bool {
        self.declared.borrow().contains_key(&Key::Type(shape))
    }

    fn declare(&self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let id = self.new_id();
        self.builder.borrow_mut().module_mut().types_global_values.push(Instruction::new(
            op,
            ty,
            Some(id),
            operands,
        ));
        id
    }

    pub fn ty(&self, shape: Shape) -> Word {
        self.once(Key::Type(shape), || {
            match shape {
                Shape::Int(8) => self.capability(Capability::Int8),
                Shape::Int(16) => self.capability(Capability::Int16),
                Shape::Int(64) => self.capability(Capability::Int64),
                Shape::Float(16) => self.capability(Capability::Float16),
                Shape::Float(64) => self.capability(Capability::Float64),
                _ => {}
            }
            let vector = |element, count| {
                (Op::TypeVector, vec![Operand::IdRef(self.ty(element)), Operand::LiteralBit32(count)])
            };
            let (op, operands) = match shape {
                Shape::Bool => (Op::TypeBool, vec![]),
                Shape::Int(bits) => {
                    (Op::TypeInt, vec![Operand::LiteralBit32(bits), Operand::LiteralBit32(0)])
                }
                Shape::Float(bits) => (Op::TypeFloat, vec![Operand::LiteralBit32(bits)]),
                Shape::Signed(1) => (Op::TypeInt, vec![Operand::LiteralBit32(32), Operand::LiteralBit32(1)]),
                Shape::Signed(count) => vector(Shape::Signed(1), count),
                Shape::Words(count) => vector(WORD, count),
                Shape::Floats(count) => vector(FLOAT, count),
                Shape::HalfPair => vector(Shape::Float(16), 2),
            };
            self.declare(op, None, operands)
        })
    }

    pub fn pointer(&self, class: StorageClass, pointee: Word) -> Word {
        self.once(Key::Pointer(class, pointee), || {
            self.declare(Op::TypePointer, None, vec![Operand::StorageClass(class), Operand::IdRef(pointee)])
        })
    }

    pub fn array(&self, element: Word, length: u32) -> Word {
        self.declare(Op::TypeArray, None, ids(&[element, self.word(length)]))
    }

    /// A block whose only member is an array with an explicit layout, of a length that may be left open.
    pub fn array_block(&self, element: Shape, length: Option<u32>) -> Word {
        let open = || self.declare(Op::TypeRuntimeArray, None, ids(&[self.ty(element)]));
        let array = length.map_or_else(open, |length| self.array(self.ty(element), length));
        self.decorate(array, Decoration::ArrayStride, Some(Operand::LiteralBit32(element.bytes())));
        let block = self.declare(Op::TypeStruct, None, ids(&[array]));
        self.decorate(block, Decoration::Block, None);
        self.builder.borrow_mut().member_decorate(block, 0, Decoration::Offset, [Operand::LiteralBit32(0)]);
        block
    }

    pub fn global(&self, class: StorageClass, ty: Word) -> Word {
        let variable =
            self.declare(Op::Variable, Some(self.pointer(class, ty)), vec![Operand::StorageClass(class)]);
        // Before SPIR-V 1.4, an entry point lists only these.
        if !self.is_bound || matches!(class, StorageClass::Input | StorageClass::Output) {
            self.globals.borrow_mut().push(variable);
        }
        variable
    }

    /// A private array that starts with these words.
    pub fn table(&self, words: &[u32]) -> Word {
        let ty = self.array(self.ty(WORD), words.len() as u32);
        let contents = self.declare(
            Op::ConstantComposite,
            Some(ty),
            words.iter().map(|&word| Operand::IdRef(self.word(word))).collect(),
        );
        let operands = vec![Operand::StorageClass(StorageClass::Private), Operand::IdRef(contents)];
        self.declare(Op::Variable, Some(self.pointer(StorageClass::Private, ty)), operands)
    }

    pub fn null(&self, ty: Word) -> Word {
        self.once(Key::Null(ty), || self.declare(Op::ConstantNull, Some(ty), Vec::new()))
    }

    pub fn signed_constant(&self, numbers: &[u64]) -> Word {
        let parts: Vec<Word> =
            numbers.iter().map(|&number| self.constant(Shape::Signed(1), number)).collect();
        match parts[..] {
            [only] => only,
            _ => self.declare(
                Op::ConstantComposite,
                Some(self.ty(Shape::Signed(parts.len() as u32))),
                ids(&parts),
            ),
        }
    }

    /// One or several scalars as one value.
    pub fn gather(&self, scalar: Shape, parts: &[Word]) -> Word {
        if let [only] = *parts {
            only
        } else {
            self.op(Op::CompositeConstruct, scalar.vector(parts.len() as u32), parts)
        }
    }

    pub fn cast(&self, value: Word, from: Shape, to: Shape) -> Word {
        if from == to { value } else { self.op(Op::Bitcast, to, &[value]) }
    }

    pub fn constant(&self, shape: Shape, bits: u64) -> Word {
        self.once(Key::Constant(shape, bits), || {
            let (op, operands) = match shape {
                Shape::Bool => (if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, vec![]),
                _ if shape.bytes() == 8 => (Op::Constant, vec![Operand::LiteralBit64(bits)]),
                _ => (Op::Constant, vec![Operand::LiteralBit32(bits as u32)]),
            };
            self.declare(op, Some(self.ty(shape)), operands)
        })
    }

    pub fn word(&self, bits: u32) -> Word {
        self.constant(WORD, bits.into())
    }

    /// Starts a block, and gives its number.
    pub fn begin_block(&self, label: Word) -> usize {
        self.code.borrow_mut().begin_block(label)
    }

    pub fn current_label(&self) -> Word {
        self.code.borrow().current_label()
    }

    /// A phi of the current block, whose sources follow through [`Writer::extend_phi`].
    pub fn open_phi(&self, shape: Shape) -> Word {
        let (ty, id) = (self.ty(shape), self.new_id());
        self.code.borrow_mut().open_phi(ty, id);
        id
    }

    /// Adds a source to the phi at `index` of a block.
    pub fn extend_phi(&self, block: usize, index: usize, value: Word, from: Word) {
        self.code.borrow_mut().extend_phi(block, index, value, from);
    }

    /// Appends an instruction that has no result.
    pub fn statement(&self, op: Op, operands: Vec<Operand>) {
        self.code.borrow_mut().push(op, |words| operands.iter().for_each(|one| one.assemble_into(words)));
    }

    fn with_result(&self, op: Op, ty: Word, operands: impl FnOnce(&mut Vec<Word>)) -> Word {
        let id = self.new_id();
        self.code.borrow_mut().push(op, |words| {
            words.extend([ty, id]);
            operands(words);
        });
        id
    }

    pub fn expression(&self, op: Op, ty: Word, operands: Vec<Operand>) -> Word {
        self.with_result(op, ty, |words| operands.iter().for_each(|one| one.assemble_into(words)))
    }

    /// An expression whose operands are all ids.
    pub fn op(&self, op: Op, shape: Shape, operands: &[Word]) -> Word {
        self.with_result(op, self.ty(shape), |words| words.extend(operands))
    }

    pub fn glsl(&self, op: GlslStd450Op, shape: Shape, operands: &[Word]) -> Word {
        let set = self.once(Key::Glsl, || self.builder.borrow_mut().ext_inst_import("GLSL.std.450"));
        self.with_result(Op::ExtInst, self.ty(shape), |words| {
            words.extend([set, op as Word]);
            words.extend(operands);
        })
    }

    pub fn extract(&self, shape: Shape, composite: Word, index: u32) -> Word {
        self.with_result(Op::CompositeExtract, self.ty(shape), |words| words.extend([composite, index]))
    }

    /// Forbids the driver to fuse or reassociate the instruction.
    pub fn precise(&self, id: Word) -> Word {
        self.decorate(id, Decoration::NoContraction, None);
        id
    }
}
