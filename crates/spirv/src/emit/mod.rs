//! Writes a structured, legalised function as a SPIR-V module.

mod alu;
mod control;
mod memory;
mod thread;
mod writer;

use crate::Profile;
use anywarp_ir::analysis::Region;
use anywarp_ir::*;
use rspirv::binary::Assemble;
use rspirv::spirv::{Capability, ExecutionMode, Word};
use writer::{Shape, Writer};

/// What the passes decided about the pipeline that runs the shader.
#[derive(Clone, Copy)]
pub struct Interface {
    pub parameter_words: usize,
    pub subgroup_size: Option<u32>,
    pub f32_denormals: Option<Denormals>,
}

struct Emitter<'a> {
    w: Writer,
    function: &'a Function,
    profile: &'a Profile,
    interface: Interface,
    ids: SecondaryMap<Value, Word>,
    joins: SecondaryMap<Block, control::Join>,
    memory: memory::Plan,
    bits_matter: SecondaryMap<Value, bool>,
}

/// The largest id that every Vulkan device accepts.
const MAX_ID: u32 = 0x3f_ffff;

pub fn emit(function: &Function, body: &Region, profile: &Profile, interface: Interface) -> Result<Vec<u32>> {
    let memory = memory::Plan::new(function);
    let mut emitter = Emitter {
        w: Writer::new(),
        function,
        profile,
        interface,
        ids: SecondaryMap::new(),
        joins: SecondaryMap::new(),
        memory,
        bits_matter: analysis::bits_matter(function),
    };
    emitter.body(body)?;
    emitter.execution_modes();
    let module = emitter.w.finish();
    if module.header.as_ref().is_some_and(|header| header.bound > MAX_ID) {
        return Err(Error::limit("the translated kernel has more values than SPIR-V allows"));
    }
    Ok(module.assemble())
}

impl Emitter<'_> {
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
            _ => self.ids[value],
        }
    }

    /// Gives the ids of the results.
    fn operation(&self, inst: &Instruction) -> Result<Vec<Word>> {
        let ids: Vec<Word> = inst.operands.iter().map(|&operand| self.id(operand)).collect();
        let single = || self.alu(inst, &ids).or_else(|| self.thread(inst, &ids)).map(|result| vec![result]);
        single()
            .or_else(|| self.memory(inst, &ids))
            .ok_or_else(|| Error::unsupported(format!("`{}` has no SPIR-V form", inst.op)).at(inst.origin))
    }

    fn execution_modes(&self) {
        let w = &self.w;
        w.execution_mode(ExecutionMode::LocalSize, &self.function.workgroup.unwrap_or([1; 3]));
        if self.interface.subgroup_size.is_some() && self.profile.maximal_reconvergence {
            w.extension("SPV_KHR_maximal_reconvergence");
            w.execution_mode(ExecutionMode::MaximallyReconvergesKHR, &[]);
        }
        // Some devices cannot set `f16` and `f64` apart, so the two are always set together.
        let uses_other = w.has(Shape::Float(16)) || w.has(Shape::Float(64));
        for (ty, is_used) in
            [(Type::F16, uses_other), (Type::F32, w.has(Shape::Float(32))), (Type::F64, uses_other)]
        {
            let Some(modes) = self.profile.modes(ty).filter(|_| is_used) else { continue };
            let denormals = if ty == Type::F32 {
                self.interface.f32_denormals
            } else {
                modes.keeps_denormals.then_some(Denormals::Keep)
            };
            let wanted = [
                (
                    modes.preserves_specials,
                    Capability::SignedZeroInfNanPreserve,
                    ExecutionMode::SignedZeroInfNanPreserve,
                ),
                (modes.rounds_to_even, Capability::RoundingModeRTE, ExecutionMode::RoundingModeRTE),
                (
                    denormals == Some(Denormals::Keep),
                    Capability::DenormPreserve,
                    ExecutionMode::DenormPreserve,
                ),
                (
                    denormals == Some(Denormals::Flush),
                    Capability::DenormFlushToZero,
                    ExecutionMode::DenormFlushToZero,
                ),
            ];
            for (_, capability, mode) in wanted.into_iter().filter(|(is_wanted, ..)| *is_wanted) {
                w.capability(capability);
                w.execution_mode(mode, &[ty.bits()]);
            }
        }
    }
}
