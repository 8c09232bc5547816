//! A kernel's arguments and attributes, and where a launch puts them.

use crate::Module;
use crate::binary::{Id, Instruction};
use crate::module::located;
use crate::types::Kind;
use anywarp_ir::{Error, ImageType, MAX_BANK_BYTES, Result};
use rspirv::spirv::*;
use rustc_hash::FxHashMap;

pub use rspirv::spirv::AccessQualifier;

/// The first is the usual one.
pub const SUBGROUP_SIZES: [u32; 3] = [16, 8, 32];
/// Holds the global offset as three 8-byte numbers, and then the number of dimensions. Without that number, the
/// last axis with more than one thread decides.
pub const RANGE_BANK: u32 = 1;
pub const DIMENSIONS_OFFSET: u32 = 24;
/// Of the shared memory that arguments point into. No type needs more.
pub const SHARED_ALIGNMENT: u32 = 128;

pub struct EntryPoint {
    pub name: String,
    pub(crate) function: Id,
    pub arguments: Vec<Argument>,
    pub argument_bytes: u32,
    pub workgroup: Option<[u32; 3]>,
    pub workgroup_hint: Option<[u32; 3]>,
    pub required_subgroup_size: Option<u32>,
    /// The name of a type.
    pub vector_hint: Option<String>,
}

/// Arguments lie in bank 0 as the members of a C structure would.
pub struct Argument {
    pub kind: ArgumentKind,
    pub offset: u32,
    pub size: u32,
    pub name: Option<String>,
    /// These two are as in the source, if the compiler kept them.
    pub type_name: Option<String>,
    pub qualifiers: Option<String>,
}

/// All but a value take 8 bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ArgumentKind {
    Value,
    Global,
    Constant,
    /// An offset into the shared memory that the launch adds.
    Shared,
    /// The address of a texture object, of which one takes the image and the other the sampler.
    Image(ImageType, AccessQualifier),
    Sampler,
}

impl EntryPoint {
    /// Intel's compiler gives a kernel that uses subgroups 16 lanes, or 8 if its workgroup has no more threads than
    /// that or it is short of registers. A kernel that counts on 8, as OpenCV's `gemm` does, only shows it by the rows
    /// of its workgroup, each of which it takes for a subgroup. So rows that 8 divides and 16 does not get 8 lanes.
    pub fn subgroup_size(&self) -> u32 {
        let [usual, narrow, _] = SUBGROUP_SIZES;
        let is_narrow = |size: [u32; 3]| {
            let threads = size.into_iter().fold(1, u32::saturating_mul);
            let row = size.into_iter().find(|&side| side > 1).unwrap_or(1);
            threads <= narrow || row % usual == narrow
        };
        match (self.required_subgroup_size, self.workgroup.or(self.workgroup_hint)) {
            (Some(required), _) => required,
            (None, Some(size)) if is_narrow(size) => narrow,
            (None, _) => usual,
        }
    }
}

/// The low half numbers the type, and the high half counts its components.
fn hinted_type(hint: u32) -> Option<String> {
    let name = ["char", "short", "int", "long", "half", "float", "double"].get(hint as usize & 0xffff)?;
    Some(if hint >> 16 > 1 { format!("{name}{}", hint >> 16) } else { (*name).to_owned() })
}

impl Module {
    pub(crate) fn find_kernels(&self) -> Result<Vec<EntryPoint>> {
        let strings: Vec<String> = self.all(Op::String).map(|inst| inst.text(0).0).collect();
        let lists = strings.iter().filter_map(|string| string.rsplit_once('.')).collect();
        self.all(Op::EntryPoint).map(|inst| self.kernel(inst, &lists).map_err(located(inst))).collect()
    }

    /// `lists` are what `llvm-spirv` keeps of the arguments' source.
    fn kernel(&self, entry: Instruction, lists: &FxHashMap<&str, &str>) -> Result<EntryPoint> {
        let (function, name) = (entry.id(1)?, entry.text(2).0);
        if entry.named(0, ExecutionModel::from_u32)? != ExecutionModel::Kernel {
            return Err(Error::malformed("the entry point is not a kernel"));
        }
        let [mut type_names, mut qualifiers] = ["kernel_arg_type", "kernel_arg_type_qual"].map(|key| {
            lists
                .get(format!("{key}.{name}").as_str())
                .into_iter()
                .flat_map(|list| list.split(','))
                .map(str::to_owned)
        });
        let (mut arguments, mut end) = (Vec::new(), 0u64);
        for parameter in self.body(function)?.parameters.iter().map(|&index| self.binary.at(index)) {
            let (kind, size, alignment) = self.argument(parameter)?;
            let offset = end.next_multiple_of(alignment);
            end = offset + size;
            if end > MAX_BANK_BYTES as u64 {
                return Err(Error::limit(format!(
                    "a kernel's arguments have at most {MAX_BANK_BYTES} bytes"
                )));
            }
            arguments.push(Argument {
                kind,
                offset: offset as u32,
                size: size as u32,
                name: self
                    .notes(parameter.result)
                    .find(|note| note.op == Op::Name)
                    .map(|note| note.text(0).0),
                type_name: type_names.next(),
                qualifiers: qualifiers.next(),
            });
        }
        let size = |plain, by_id| -> Result<Option<[u32; 3]>> {
            let axes = |mode: Instruction, of: &dyn Fn(Instruction, usize) -> Result<u32>| {
                Ok([of(mode, 0)?, of(mode, 1)?, of(mode, 2)?])
            };
            let constant =
                |mode: Instruction, axis| Ok(self.number(mode.id(axis)?)?.try_into().unwrap_or(u32::MAX));
            let found = self.mode(function, plain).map(|mode| axes(mode, &|mode, axis| mode.word(axis)));
            found.or_else(|| Some(axes(self.mode(function, by_id)?, &constant))).transpose()
        };
        Ok(EntryPoint {
            workgroup: size(ExecutionMode::LocalSize, ExecutionMode::LocalSizeId)?,
            workgroup_hint: size(ExecutionMode::LocalSizeHint, ExecutionMode::LocalSizeHintId)?,
            required_subgroup_size: self
                .mode(function, ExecutionMode::SubgroupSize)
                .map(|mode| mode.word(0))
                .transpose()?,
            vector_hint: self
                .mode(function, ExecutionMode::VecTypeHint)
                .and_then(|mode| hinted_type(mode.word(0).ok()?)),
            name,
            function,
            arguments,
            argument_bytes: end as u32,
        })
    }

    pub(crate) fn has_attribute(&self, parameter: Id, attribute: FunctionParameterAttribute) -> bool {
        self.decorations(parameter, Decoration::FuncParamAttr)
            .any(|found| found.operands == [attribute as u32])
    }

    /// Also its size and its alignment.
    fn argument(&self, parameter: Instruction) -> Result<(ArgumentKind, u64, u64)> {
        let ty = self.ty(parameter.ty)?;
        let kind = match ty.kind {
            Kind::Pointer(StorageClass::CrossWorkgroup, _) => ArgumentKind::Global,
            Kind::Pointer(StorageClass::UniformConstant, _) => ArgumentKind::Constant,
            Kind::Pointer(StorageClass::Workgroup, _) => ArgumentKind::Shared,
            Kind::Pointer(StorageClass::Function, _)
                if self.has_attribute(parameter.result, FunctionParameterAttribute::ByVal) =>
            {
                let (_, value) = self.pointee(ty)?;
                return Ok((ArgumentKind::Value, value.size, value.alignment));
            }
            Kind::Image(ty, access) => ArgumentKind::Image(ty, access),
            Kind::Sampler => ArgumentKind::Sampler,
            Kind::Pointer(..) | Kind::SampledImage(_) | Kind::Void => {
                return Err(located(parameter)(Error::malformed("a kernel cannot take such an argument")));
            }
            _ => return Ok((ArgumentKind::Value, ty.size, ty.alignment)),
        };
        Ok((kind, 8, 8))
    }
}
