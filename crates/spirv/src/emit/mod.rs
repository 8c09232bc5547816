//! Writes a structured, legalised function as a SPIR-V module.

mod alu;
mod buffer;
mod code;
mod control;
mod halves;
mod image;
mod matrix;
mod memory;
mod modes;
mod stage;
mod thread;
mod writer;

pub use matrix::{MatrixType, SURVEYED_SLOTS, layout_survey};

use crate::Profile;
use anywarp_graphics::Binding;
use anywarp_ir::analysis::{Region, Uniformity};
use anywarp_ir::*;
use anywarp_lower::Routine;
use rspirv::spirv::Word;
use std::cell::RefCell;
use std::sync::Arc;
use writer::{Shape, Writer};

/// What the passes decided about the pipeline that runs the shader.
#[derive(Clone, Copy)]
pub struct Interface<'a> {
    pub parameter_words: usize,
    pub subgroup_size: Option<u32>,
    pub f32_denormals: Option<Denormals>,
    /// Whether the driver may fuse and reorder sums and products.
    pub may_contract: bool,
    /// For another renderer: the bindings and their names.
    pub bindings: Option<(&'a [Binding], &'a [String])>,
}

struct Emitter<'a> {
    w: &'a Writer,
    function: &'a Function,
    profile: &'a Profile,
    interface: Interface<'a>,
    ports: stage::Plan,
    /// Only where an array of bindings needs it.
    uniformity: Option<Uniformity>,
    ids: SecondaryMap<Value, Word>,
    joins: SecondaryMap<Block, control::Join>,
    /// How many ifs and loops are around the current block.
    nesting: u32,
    memory: memory::Plan,
    bits_matter: SecondaryMap<Value, bool>,
    pairs: RefCell<halves::Pairs>,
    /// The current block's instructions have greater ids than this, and earlier ones less.
    block_start: Word,
    arguments: Vec<Word>,
    callees: Vec<Word>,
}

/// The largest id that every Vulkan device accepts.
const MAX_ID: u32 = 0x3f_ffff;
/// Where a module's header has the bound of its ids.
const BOUND_WORD: usize = 3;

pub fn emit(
    kernel: &Function,
    body: &Region,
    routines: &PrimaryMap<FunctionId, Arc<Routine>>,
    profile: &Profile,
    interface: Interface,
) -> Result<Vec<u32>> {
    let w = Writer::new(interface.bindings.is_some());
    let mut callee_ids = Vec::new();
    for Routine { function, body } in routines.values().map(Arc::as_ref) {
        callee_ids.push(Emitter::new(&w, function, body, profile, interface).callee(body)?);
    }
    let mut emitter = Emitter { callees: callee_ids, ..Emitter::new(&w, kernel, body, profile, interface) };
    emitter.body(body)?;
    let model = emitter.execution_model();
    emitter.float_modes();
    let words = w.finish(model);
    if words[BOUND_WORD] > MAX_ID {
        return Err(Error::limit("the translated kernel has more values than SPIR-V allows"));
    }
    Ok(words)
}

impl<'a> Emitter<'a> {
    fn new(
        w: &'a Writer,
        function: &'a Function,
        body: &Region,
        profile: &'a Profile,
        interface: Interface<'a>,
    ) -> Self {
        let has_arrays =
            interface.bindings.is_some_and(|(bindings, _)| bindings.iter().any(|binding| binding.count > 1));
        Emitter {
            w,
            function,
            profile,
            interface,
            ports: stage::plan(function),
            uniformity: has_arrays.then(|| Uniformity::new(function, body, Scope::Device)),
            ids: SecondaryMap::new(),
            joins: SecondaryMap::new(),
            nesting: 0,
            memory: memory::Plan::new(function),
            bits_matter: analysis::bits_matter(function),
            pairs: RefCell::default(),
            block_start: 0,
            arguments: function.argument_types().iter().map(|_| w.new_id()).collect(),
            callees: Vec::new(),
        }
    }

    /// Gives the function's id.
    fn callee(mut self, body: &Region) -> Result<Word> {
        self.body(body)?;
        let shapes = self.function.argument_types().iter().map(|&ty| self.shape(ty));
        let parameters: Vec<(Word, Shape)> = self.arguments.iter().copied().zip(shapes).collect();
        Ok(self.w.finish_callee(&parameters, self.shape(self.function.result_types()[0])))
    }

    /// A float of a type that the device lacks is carried as its bits.
    fn shape(&self, ty: Type) -> Shape {
        match ty {
            Type::Bool => Shape::Bool,
            _ if self.profile.modes(ty).is_some() => Shape::Float(ty.bits()),
            _ => Shape::Int(ty.container().bits()),
        }
    }

    fn shape_of(&self, value: Value) -> Shape {
        self.shape(self.function.type_of(value))
    }

    fn id(&self, value: Value) -> Word {
        match self.function.definition(value) {
            Definition::Constant(bits) => self.w.constant(self.shape_of(value), bits),
            // Not `OpUndef`, which some drivers let poison whatever it touches.
            Definition::Unspecified => self.w.constant(self.shape_of(value), 0),
            Definition::Argument(index) => self.arguments[index as usize],
            _ => self.ids[value],
        }
    }

    /// Gives the ids of the results.
    fn operation(&self, inst: &Instruction) -> Result<Vec<Word>> {
        let ids: Vec<Word> = inst.operands.iter().map(|&operand| self.id(operand)).collect();
        if let Op::Call(callee) = inst.op {
            let operands = [&[self.callees[callee.index()]], &ids[..]].concat();
            return Ok(vec![self.w.op(
                rspirv::spirv::Op::FunctionCall,
                self.shape_of(inst.results[0]),
                &operands,
            )]);
        }
        let number = || self.halves(inst).or_else(|| self.alu(inst, &ids));
        let single = || number().or_else(|| self.thread(inst, &ids)).map(|result| vec![result]);
        let plain = single().or_else(|| self.memory(inst, &ids)).or_else(|| self.stage(inst, &ids));
        let plain = plain.or_else(|| self.matrix(inst, &ids));
        let bound = || self.image(inst, &ids).or_else(|| self.buffer(inst, &ids).map(Ok));
        let refusal = || match inst.op {
            Op::Undocumented => "the shader uses bits of the result that no open source describes".to_owned(),
            op => format!("`{op}` has no SPIR-V form"),
        };
        let outcome = plain.map(Ok).or_else(|| self.interface.bindings.and_then(|_| bound()));
        outcome.unwrap_or_else(|| Err(Error::unsupported(refusal()))).map_err(|error| error.at(inst.origin))
    }
}
