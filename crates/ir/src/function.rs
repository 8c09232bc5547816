//! A function: arenas of blocks, instructions and values, and the facts about how its kernel is launched.
//!
//! Only `anywarp_opt::compact` removes anything from an arena. A block exists if the entry reaches it, and an instruction
//! if such a block lists it.

use crate::analysis::{Cfg, KnownBits};
use crate::keywords;
use crate::{Convention, Locations, Op, Signature, Space, Stage, StageModes, Type};
use cranelift_entity::entity_impl;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

handles! {
    Block "block";
    Inst "inst";
    Value "%";
    /// A mutable cell of one lane, unspecified until it is set.
    Variable "variable";
    /// One of a module's functions, other than its kernel.
    FunctionId "function";
    Location "!";
}

pub type Values = SmallVec<[Value; 4]>;
pub type Insts = SmallVec<[Inst; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Definition {
    /// Constants belong to no block.
    Constant(u64),
    /// Any bits at all. Never a reason to trap.
    Unspecified,
    /// The function's argument with this index. Like a constant, it belongs to no block.
    Argument(u32),
    Result(Inst),
    Param(Block),
    /// Replaced by another value. Only a running pass leaves uses of it.
    Alias(Value),
}

#[derive(Clone, Debug)]
pub struct ValueData {
    pub ty: Type,
    pub definition: Definition,
    pub known: KnownBits,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    pub operands: Values,
    pub results: Values,
    /// Lanes where this is false skip the instruction, and its results are unspecified there.
    /// Only an operation that [`Op::takes_guard`] has one.
    pub guard: Option<Value>,
    /// The offset of the guest instruction that this came from.
    pub origin: Option<u32>,
    pub location: Option<Location>,
}

impl Instruction {
    /// The operands that a call passes to its callee.
    pub fn arguments(&self) -> &[Value] {
        if self.op == Op::CallIndirect { &self.operands[1..] } else { &self.operands }
    }

    #[inline]
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.operands.iter().copied().chain(self.guard)
    }

    #[inline]
    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.operands.iter_mut().chain(&mut self.guard)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    pub target: Block,
    pub args: Values,
}

impl Edge {
    pub fn new(target: Block, args: impl IntoIterator<Item = Value>) -> Self {
        Edge { target, args: args.into_iter().collect() }
    }
}

impl From<Block> for Edge {
    fn from(target: Block) -> Self {
        Edge::new(target, [])
    }
}

#[derive(Clone, Debug, Default)]
pub enum Terminator {
    /// Ends the thread. Only a kernel has it.
    #[default]
    Exit,
    /// Gives a function's results to its caller.
    Return(Vec<Value>),
    Jump(Edge),
    /// Takes the first edge if the condition holds.
    Branch(Value, [Edge; 2]),
}

impl Terminator {
    #[inline]
    pub fn edges(&self) -> &[Edge] {
        match self {
            Terminator::Exit | Terminator::Return(_) => &[],
            Terminator::Jump(edge) => std::slice::from_ref(edge),
            Terminator::Branch(_, edges) => edges,
        }
    }

    #[inline]
    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Terminator::Exit | Terminator::Return(_) => &mut [],
            Terminator::Jump(edge) => std::slice::from_mut(edge),
            Terminator::Branch(_, edges) => edges,
        }
    }

    #[inline]
    pub fn condition(&self) -> Option<Value> {
        match self {
            Terminator::Branch(condition, _) => Some(*condition),
            _ => None,
        }
    }

    /// The values that it uses itself, and does not just pass to a block: a condition, or a function's results.
    #[inline]
    pub fn operands(&self) -> &[Value] {
        match self {
            Terminator::Branch(condition, _) => std::slice::from_ref(condition),
            Terminator::Return(results) => results,
            Terminator::Exit | Terminator::Jump(_) => &[],
        }
    }

    #[inline]
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.operands().iter().chain(self.edges().iter().flat_map(|edge| &edge.args)).copied()
    }

    #[inline]
    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let (operands, edges): (&mut [Value], &mut [Edge]) = match self {
            Terminator::Branch(condition, edges) => (std::slice::from_mut(condition), edges),
            Terminator::Return(results) => (results, &mut []),
            other => (&mut [], other.edges_mut()),
        };
        operands.iter_mut().chain(edges.iter_mut().flat_map(|edge| &mut edge.args))
    }
}

/// Most blocks are short. With their lists in line, a walk over a large function stays out of the heap.
#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: Values,
    pub insts: Insts,
    pub terminator: Terminator,
}

keywords! {
    /// The bits of a NaN that `f16` or `f32` arithmetic produces. Those of an `f64` NaN are unspecified.
    pub enum Nans {
        Unspecified = "any",
        /// All but the sign bit set, as on NVIDIA hardware.
        AllOnes = "ones",
    }
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    /// `None` for a kernel.
    pub signature: Option<Signature>,
    /// What an indirect call knows it by. Without one, only direct calls reach it.
    pub address: Option<u32>,
    /// How much of [`Function::local_bytes`] each call to it is sure to take. That bounds the depth of a recursion.
    pub frame_bytes: u32,
    pub stage: Stage,
    pub modes: StageModes,
    pub warp_width: u32,
    /// Unknown until a launch gives it, unless the code was compiled for one size.
    pub workgroup: Option<[u32; 3]>,
    pub shared_bytes: u32,
    /// For each thread.
    pub local_bytes: u32,
    pub nans: Nans,
    pub convention: Convention,
    /// Has no parameters and no predecessors.
    pub entry: Block,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub insts: PrimaryMap<Inst, Instruction>,
    pub variables: PrimaryMap<Variable, Type>,
    pub locations: Locations,
    pub values: PrimaryMap<Value, ValueData>,
    /// How often the control flow has been put into nested form, each of which may deepen it.
    pub times_structured: usize,
    constants: FxHashMap<(Type, Definition), Value>,
}

impl Function {
    pub fn new(name: &str, warp_width: u32) -> Self {
        let mut blocks = PrimaryMap::new();
        let entry = blocks.push(BlockData::default());
        Function {
            name: name.to_owned(),
            signature: None,
            address: None,
            frame_bytes: 0,
            stage: Stage::Compute,
            modes: StageModes::default(),
            warp_width,
            workgroup: None,
            shared_bytes: 0,
            local_bytes: 0,
            nans: Nans::Unspecified,
            convention: Convention::default(),
            entry,
            blocks,
            insts: PrimaryMap::new(),
            variables: PrimaryMap::new(),
            locations: Locations::default(),
            values: PrimaryMap::new(),
            times_structured: 0,
            constants: FxHashMap::default(),
        }
    }

    /// An empty function for this kernel to call.
    pub fn new_callee(&self, name: &str, signature: Signature) -> Self {
        let mut callee = Function::new(name, self.warp_width);
        callee.signature = Some(signature);
        callee.copy_header(self);
        callee
    }

    pub(crate) fn copy_header(&mut self, kernel: &Function) {
        self.stage = kernel.stage;
        self.warp_width = kernel.warp_width;
        self.workgroup = kernel.workgroup;
        self.shared_bytes = kernel.shared_bytes;
        self.local_bytes = kernel.local_bytes;
        self.nans = kernel.nans;
        self.convention = kernel.convention.clone();
    }

    pub fn is_kernel(&self) -> bool {
        self.signature.is_none()
    }

    pub fn argument_types(&self) -> &[Type] {
        self.signature.as_ref().map_or(&[], |signature| &signature.arguments)
    }

    pub fn result_types(&self) -> &[Type] {
        self.signature.as_ref().map_or(&[], |signature| &signature.results)
    }

    pub fn argument(&mut self, index: usize) -> Value {
        self.interned(self.argument_types()[index], Definition::Argument(index as u32))
    }

    /// Adds an argument to the signature. The callers must then pass it.
    pub fn add_argument(&mut self, ty: Type) -> Value {
        self.signature.get_or_insert_default().arguments.push(ty);
        self.argument(self.argument_types().len() - 1)
    }

    /// Adds a result to a call, whose operation does not say which it has.
    pub fn add_result(&mut self, call: Inst, ty: Type) -> Value {
        let result = self.new_value(ty, Definition::Result(call));
        self.insts[call].results.push(result);
        result
    }

    /// What a call passes and gets back. The address of an indirect one is not among its arguments.
    pub fn call_signature(&self, call: &Instruction) -> Signature {
        Signature { arguments: self.types_of(call.arguments()), results: self.types_of(&call.results) }
    }

    pub fn types_of(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.type_of(value)).collect()
    }

    /// Leaves an empty entry block, and gives a function with all that was there.
    pub fn take_body(&mut self) -> Function {
        let mut old = Function::new("", self.warp_width);
        std::mem::swap(&mut self.entry, &mut old.entry);
        std::mem::swap(&mut self.blocks, &mut old.blocks);
        std::mem::swap(&mut self.insts, &mut old.insts);
        std::mem::swap(&mut self.values, &mut old.values);
        std::mem::swap(&mut self.constants, &mut old.constants);
        old
    }

    /// The number of threads in a workgroup, or the most there can be.
    pub fn threads(&self) -> u32 {
        self.workgroup.map_or(crate::MAX_THREADS, |size| size.iter().product())
    }

    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn new_value(&mut self, ty: Type, definition: Definition) -> Value {
        let known = match definition {
            Definition::Constant(bits) => KnownBits::exactly(bits),
            _ => KnownBits::unknown(ty),
        };
        self.values.push(ValueData { ty, definition, known })
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.new_value(ty, Definition::Param(block));
        self.blocks[block].params.push(param);
        param
    }

    /// Makes an instruction that no block lists yet.
    pub fn new_inst(&mut self, op: Op, operands: Values, guard: Option<Value>, origin: Option<u32>) -> Inst {
        let inst = self.insts.next_key();
        let types = op.slot_types(op.typing().result, op.type_parameter(&operands, self), self);
        let results = types.into_iter().map(|ty| self.new_value(ty, Definition::Result(inst))).collect();
        self.insts.push(Instruction { op, operands, results, guard, origin, location: None })
    }

    pub fn interned(&mut self, ty: Type, definition: Definition) -> Value {
        if let Some(&value) = self.constants.get(&(ty, definition)) {
            return value;
        }
        let value = self.new_value(ty, definition);
        self.constants.insert((ty, definition), value);
        value
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.interned(ty, Definition::Constant(bits & ty.mask()))
    }

    pub fn unspecified(&mut self, ty: Type) -> Value {
        self.interned(ty, Definition::Unspecified)
    }

    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        self.values[value].ty
    }

    #[inline]
    pub fn known(&self, value: Value) -> KnownBits {
        self.values[value].known
    }

    #[inline]
    pub fn definition(&self, value: Value) -> Definition {
        self.values[value].definition
    }

    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        match self.definition(value) {
            Definition::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// Whether a value is a constant or unspecified. Such a value belongs to no block, and is the same in all lanes.
    #[inline]
    pub fn is_literal(&self, value: Value) -> bool {
        matches!(self.definition(value), Definition::Constant(_) | Definition::Unspecified)
    }

    /// The instruction that computes `value`.
    #[inline]
    pub fn producer(&self, value: Value) -> Option<&Instruction> {
        match self.definition(value) {
            Definition::Result(inst) => Some(&self.insts[inst]),
            _ => None,
        }
    }

    /// The operands of `value`, if `op` computes it.
    pub fn operands_of<const N: usize>(&self, op: Op, value: Value) -> Option<[Value; N]> {
        let producer = self.producer(value).filter(|producer| producer.op == op)?;
        <[Value; N]>::try_from(&producer.operands[..])
            .ok()
            .map(|operands| operands.map(|operand| self.resolve(operand)))
    }

    /// `(x, c)` if `value` is `op(x, c)` for a constant `c`.
    pub fn with_constant(&self, op: Op, value: Value) -> Option<(Value, u64)> {
        let [x, constant] = self.operands_of(op, value)?;
        Some((x, self.as_constant(constant)?))
    }

    /// `(base, offset)` of an address.
    pub fn base_and_offset(&self, address: Value) -> (Value, u64) {
        self.with_constant(Op::Add, address).unwrap_or((address, 0))
    }

    /// The [`Space::Constant`] address that `word` is loaded from.
    pub fn constant_source(&self, word: Value) -> Option<u64> {
        let load = self.producer(word).filter(|inst| inst.op.space() == Some(Space::Constant))?;
        let index = load.results.iter().position(|&result| result == word)?;
        self.as_constant(load.operands[0])?.checked_add(4 * index as u64)
    }

    /// `(mask, true)` if `value` says that some active lane is in `mask`, and `(mask, false)` if that none is.
    pub fn as_vote(&self, value: Value) -> Option<(Value, bool)> {
        [Op::Ne, Op::Eq].into_iter().find_map(|op| {
            let (lanes, 0) = self.with_constant(op, value)? else { return None };
            let ballot = self.producer(lanes).filter(|inst| inst.op == Op::Ballot && inst.guard.is_none())?;
            Some((self.resolve(ballot.operands[0]), op == Op::Ne))
        })
    }

    /// Follows aliases.
    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Definition::Alias(next) = self.definition(value) {
            value = next;
        }
        value
    }

    /// Redirects every use of `old`, once [`Function::resolve_aliases`] runs.
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        debug_assert_eq!(self.type_of(old), self.type_of(new));
        if old != new {
            self.values[old].definition = Definition::Alias(new);
        }
    }

    pub fn resolve_aliases(&mut self) {
        let Function { blocks, insts, values, .. } = self;
        let resolve = |value: &mut Value| {
            while let Definition::Alias(next) = values[*value].definition {
                *value = next;
            }
        };
        for block in blocks.values_mut() {
            block.insts.iter().for_each(|&inst| insts[inst].uses_mut().for_each(resolve));
            block.terminator.uses_mut().for_each(resolve);
        }
    }

    /// Passes each value that `block` uses through `map`.
    pub fn map_uses(&mut self, block: Block, mut map: impl FnMut(&mut Function, Value) -> Value) {
        for index in 0..self.blocks[block].insts.len() {
            let inst = self.blocks[block].insts[index];
            let mapped: Values = self.insts[inst].uses().collect();
            let mapped: Values = mapped.into_iter().map(|value| map(self, value)).collect();
            self.insts[inst].uses_mut().zip(mapped).for_each(|(slot, value)| *slot = value);
        }
        let mut terminator = std::mem::take(&mut self.blocks[block].terminator);
        terminator.uses_mut().for_each(|value| *value = map(self, *value));
        self.blocks[block].terminator = terminator;
    }

    pub fn block_instructions(&self, block: Block) -> impl DoubleEndedIterator<Item = &Instruction> {
        self.blocks[block].insts.iter().map(|&inst| &self.insts[inst])
    }

    /// Every instruction, definitions before their uses.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        Cfg::reachable(self).into_iter().flat_map(|block| self.block_instructions(block))
    }

    /// The values that `block` defines.
    pub fn definitions(&self, block: Block) -> impl Iterator<Item = Value> {
        let results = self.block_instructions(block).flat_map(|inst| &inst.results);
        self.blocks[block].params.iter().chain(results).copied()
    }

    /// The values that `block` uses, with repeats.
    #[inline]
    pub fn uses(&self, block: Block) -> impl Iterator<Item = Value> {
        self.block_instructions(block).flat_map(Instruction::uses).chain(self.blocks[block].terminator.uses())
    }

    pub fn use_counts(&self) -> SecondaryMap<Value, u32> {
        let mut counts = SecondaryMap::new();
        for value in Cfg::reachable(self).into_iter().flat_map(|block| self.uses(block)) {
            counts[value] += 1;
        }
        counts
    }

    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> {
        self.blocks[block].terminator.edges().iter().map(|edge| edge.target)
    }

    /// Each call with its block.
    pub fn calls(&self) -> Vec<(Block, Inst)> {
        let in_block = |block: Block| self.blocks[block].insts.iter().map(move |&inst| (block, inst));
        let all = Cfg::reachable(self).into_iter().flat_map(in_block);
        all.filter(|&(_, inst)| self.insts[inst].op.is_call()).collect()
    }

    /// Moves a block's instructions from `index` on, and its terminator, to a new block.
    pub fn split_block(&mut self, block: Block, index: usize) -> Block {
        let insts = self.blocks[block].insts.drain(index..).collect();
        let terminator = std::mem::take(&mut self.blocks[block].terminator);
        self.blocks.push(BlockData { params: Values::new(), insts, terminator })
    }

    /// Whether the result depends on which lanes form a warp.
    pub fn needs_warp(&self) -> bool {
        self.instructions().any(|inst| inst.op.needs_warp())
    }
}
