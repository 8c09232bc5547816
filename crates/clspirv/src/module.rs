//! What a module declares, found in one pass over its instructions.

use crate::EntryPoint;
use crate::binary::{Binary, Id, Instruction};
use crate::types::{Kind, Slot, Ty};
use anywarp_ir::{Error, ImageType, ModuleImage, Result, Type};
use rspirv::spirv::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use std::sync::Arc;

pub struct Module {
    pub(crate) binary: Binary,
    pub kernels: Vec<EntryPoint>,
    /// Its global and constant variables.
    pub image: Arc<ModuleImage>,
    /// Where each of them lies in the image.
    pub(crate) offsets: FxHashMap<Id, u64>,
    /// The parts of the image that never change and hold no address, ascending.
    pub(crate) fixed: Vec<Range<u64>>,
    /// The instructions outside functions that have a result, by index.
    globals: FxHashMap<Id, usize>,
    /// The decorations, names and execution modes of each id.
    notes: FxHashMap<Id, Vec<usize>>,
    types: FxHashMap<Id, Arc<Ty>>,
    bodies: FxHashMap<Id, Body>,
    /// What an import stands for.
    links: FxHashMap<Id, Id>,
}

/// Instructions by index.
#[derive(Default)]
pub(crate) struct Body {
    pub all: Range<usize>,
    pub parameters: Vec<usize>,
    pub entry: Option<Id>,
    pub blocks: FxHashMap<Id, Range<usize>>,
}

pub(crate) fn located(inst: Instruction) -> impl Fn(Error) -> Error {
    move |error| error.within(format_args!("`{inst}` at {:#x}", inst.offset))
}

impl Module {
    pub fn load(bytes: &[u8]) -> Result<Module> {
        let mut module = Module::declared(bytes)?;
        module.refuse_constructors()?;
        module.link()?;
        module.place_variables()?;
        module.kernels = module.find_kernels()?;
        Ok(module)
    }

    /// Checks a module that may still need others.
    pub fn check(bytes: &[u8]) -> Result<()> {
        Module::declared(bytes).map(drop)
    }

    fn declared(bytes: &[u8]) -> Result<Module> {
        let mut module = Module {
            binary: Binary::read(bytes)?,
            kernels: Vec::new(),
            image: Arc::default(),
            offsets: FxHashMap::default(),
            fixed: Vec::new(),
            globals: FxHashMap::default(),
            notes: FxHashMap::default(),
            types: FxHashMap::default(),
            bodies: FxHashMap::default(),
            links: FxHashMap::default(),
        };
        module.check_model()?;
        let mut index = 0;
        while index < module.binary.count() {
            index = module.declare(index).map_err(|error| located(module.binary.at(index))(error))?;
        }
        Ok(module)
    }

    pub(crate) fn all(&self, op: Op) -> impl Iterator<Item = Instruction<'_>> {
        self.binary.range(0..self.binary.count()).filter(move |inst| inst.op == op)
    }

    fn check_model(&self) -> Result<()> {
        self.all(Op::MemoryModel)
            .next()
            .ok_or_else(|| Error::malformed("the SPIR-V module has no memory model"))?;
        self.all(Op::MemoryModel).try_for_each(|inst| {
            let what =
                match (inst.named(0, AddressingModel::from_u32)?, inst.named(1, MemoryModel::from_u32)?) {
                    (AddressingModel::Physical64, MemoryModel::OpenCL) => return Ok(()),
                    (_, MemoryModel::OpenCL) => "an OpenCL module without 64-bit pointers",
                    _ => "a SPIR-V module of shaders",
                };
            Err(Error::unsupported(format!("this is {what}, which is not supported")))
        })
    }

    /// Gives the index of the next declaration.
    fn declare(&mut self, index: usize) -> Result<usize> {
        let inst = self.binary.at(index);
        match inst.op {
            Op::Function => {
                let body = self.read_body(index)?;
                let end = body.all.end;
                self.bodies.insert(inst.result, body);
                return Ok(end);
            }
            Op::Name | Op::Decorate | Op::DecorateId | Op::ExecutionMode | Op::ExecutionModeId => {
                self.notes.entry(inst.id(0)?).or_default().push(index)
            }
            Op::GroupDecorate => {
                let group = self.notes.get(&inst.id(0)?).cloned().unwrap_or_default();
                if group.len() > usize::from(u8::MAX) {
                    return Err(Error::limit("the group has too many decorations"));
                }
                for target in 1..inst.operands.len() {
                    self.notes.entry(inst.id(target)?).or_default().extend(&group);
                }
            }
            // A structure can hold the pointer before its target is known.
            Op::TypeForwardPointer => {
                let kind = Kind::Pointer(inst.named(1, StorageClass::from_u32)?, inst.result);
                self.types.insert(inst.id(0)?, Ty::new(kind)?.into());
            }
            _ if inst.result.0 == 0 => {}
            _ => {
                if self.globals.insert(inst.result, index).is_some() {
                    return Err(Error::malformed("its id is taken"));
                }
                if let Some(ty) = self.read_type(inst)? {
                    self.types.insert(inst.result, ty.into());
                }
            }
        }
        Ok(index + 1)
    }

    fn read_body(&self, start: usize) -> Result<Body> {
        let (mut body, mut open) = (Body::default(), None);
        for index in start + 1..self.binary.count() {
            let inst = self.binary.at(index);
            if let Op::Label | Op::FunctionEnd = inst.op {
                body.blocks.extend(
                    open.replace((inst.result, index + 1)).map(|(label, first)| (label, first..index)),
                );
            }
            match inst.op {
                Op::FunctionParameter => body.parameters.push(index),
                Op::Label => _ = body.entry.get_or_insert(inst.result),
                Op::FunctionEnd => return Ok(Body { all: start..index + 1, ..body }),
                Op::Function => break,
                _ => {}
            }
        }
        Err(Error::malformed("the function has no end"))
    }

    /// `None` for another instruction, and for a type that only fails the kernels that use it.
    fn read_type(&self, inst: Instruction) -> Result<Option<Ty>> {
        let inner = |index| self.shared_type(inst.id(index)?);
        let kind = match inst.op {
            Op::TypeVoid | Op::TypeFunction | Op::TypeOpaque => Kind::Void,
            Op::TypeBool => Kind::Scalar(Slot::Bool),
            Op::TypeEvent => Kind::Scalar(Slot::Int(64)),
            Op::TypeInt if (1..=64).contains(&inst.word(0)?) => Kind::Scalar(Slot::Int(inst.word(0)?)),
            Op::TypeFloat => Kind::Scalar(Slot::Float(match inst.operands {
                [16] => Type::F16,
                [32] => Type::F32,
                [64] => Type::F64,
                _ => return Ok(None),
            })),
            Op::TypeVector => match (inner(0), inst.word(1)?) {
                (Ok(element), length @ 1..=1024) if matches!(element.kind, Kind::Scalar(_)) => {
                    Kind::Vector(element.clone(), length.into())
                }
                _ => return Ok(None),
            },
            Op::TypeArray => match (inner(0), self.number(inst.id(1)?)) {
                (Ok(element), Ok(length)) => Kind::Array(element.clone(), length),
                _ => return Ok(None),
            },
            Op::TypeStruct => {
                let members: Result<_> =
                    (0..inst.operands.len()).map(|index| inner(index).cloned()).collect();
                let is_packed = self.decoration(inst.result, Decoration::CPacked).is_some();
                return members.ok().map(|members| Ty::structure(members, is_packed)).transpose();
            }
            Op::TypePointer => Kind::Pointer(inst.named(0, StorageClass::from_u32)?, inst.id(1)?),
            Op::TypeSampler => Kind::Sampler,
            Op::TypeImage => {
                let (depth, arrayed, multisampled) = (inst.word(2)?, inst.word(3)?, inst.word(4)?);
                let ty = match (inst.named(1, Dim::from_u32)?, arrayed) {
                    _ if depth == 1 || multisampled != 0 => return Ok(None),
                    (Dim::Dim1D, 0) => ImageType::Line,
                    (Dim::Dim1D, _) => ImageType::LineArray,
                    (Dim::Dim2D, 0) => ImageType::Plane,
                    (Dim::Dim2D, _) => ImageType::PlaneArray,
                    (Dim::Dim3D, 0) => ImageType::Volume,
                    (Dim::DimBuffer, 0) => ImageType::Buffer,
                    _ => return Ok(None),
                };
                Kind::Image(ty, inst.named(7, AccessQualifier::from_u32)?)
            }
            Op::TypeSampledImage => match inner(0).map(|image| &image.kind) {
                Ok(Kind::Image(ty, _)) => Kind::SampledImage(*ty),
                _ => return Ok(None),
            },
            _ => return Ok(None),
        };
        Ty::new(kind).map(Some)
    }

    /// The name and the kind of a symbol's linkage.
    fn linkage(&self, id: Id) -> Option<(String, LinkageType)> {
        let attributes = self.decoration(id, Decoration::LinkageAttributes)?;
        let (name, after) = attributes.text(0);
        Some((name, attributes.named(after, LinkageType::from_u32).ok()?))
    }

    fn link(&mut self) -> Result<()> {
        let symbols = self.all(Op::Variable).chain(self.all(Op::Function)).map(|inst| inst.result);
        let symbols: Vec<_> = symbols.filter_map(|id| Some((id, self.linkage(id)?))).collect();
        let mut exports = FxHashMap::default();
        for (id, (name, linkage)) in
            symbols.iter().filter(|(_, (_, linkage))| *linkage != LinkageType::Import)
        {
            if *exports.entry(name).or_insert(*id) != *id && *linkage == LinkageType::Export {
                return Err(Error::malformed(format!("`{name}` is defined twice")));
            }
        }
        self.links = symbols.iter().filter_map(|(id, (name, _))| Some((*id, *exports.get(name)?))).collect();
        Ok(())
    }

    pub(crate) fn linked(&self, id: Id) -> Id {
        self.links.get(&id).copied().unwrap_or(id)
    }

    /// Fails for an import that nothing defines.
    pub(crate) fn check_defined(&self, id: Id) -> Result<()> {
        self.import_name(id).map_or(Ok(()), |name| Err(Error::malformed(format!("`{name}` is not defined"))))
    }

    pub(crate) fn import_name(&self, id: Id) -> Option<String> {
        let (name, linkage) = self.linkage(id)?;
        (linkage == LinkageType::Import).then_some(name)
    }

    pub(crate) fn body(&self, function: Id) -> Result<&Body> {
        self.check_defined(self.linked(function))?;
        self.bodies
            .get(&self.linked(function))
            .ok_or_else(|| Error::malformed(format!("{function} is not a function")))
    }

    /// Those of `functions`, and of all that they call.
    pub(crate) fn reachable(&self, functions: impl IntoIterator<Item = Id>) -> Vec<&Body> {
        let (mut pending, mut seen, mut found) =
            (Vec::from_iter(functions), FxHashSet::default(), Vec::new());
        while let Some(function) = pending.pop() {
            if let (true, Ok(body)) = (seen.insert(function), self.body(function)) {
                let calls = self.binary.range(body.all.clone()).filter(|inst| inst.op == Op::FunctionCall);
                pending.extend(calls.filter_map(|call| call.id(0).ok()));
                found.push(body);
            }
        }
        found
    }

    /// The ids that a function uses other than to load or store through them. A literal may look like one.
    pub(crate) fn escaping(&self, body: &Body) -> FxHashSet<u32> {
        let uses = self.binary.range(body.all.clone()).flat_map(|inst| match inst.op {
            Op::Load | Op::LifetimeStart | Op::LifetimeStop | Op::Line => &[],
            Op::Store => inst.operands.get(1..2).unwrap_or_default(),
            _ => inst.operands,
        });
        uses.copied().collect()
    }

    pub(crate) fn global(&self, id: Id) -> Result<Instruction<'_>> {
        let index = self
            .globals
            .get(&self.linked(id))
            .ok_or_else(|| Error::malformed(format!("{id} is not defined here")))?;
        Ok(self.binary.at(*index))
    }

    fn shared_type(&self, id: Id) -> Result<&Arc<Ty>> {
        self.types.get(&id).ok_or_else(|| match self.global(id) {
            Ok(inst) => Error::unsupported(format!("the type `{inst}` is not supported")),
            Err(error) => error,
        })
    }

    pub(crate) fn ty(&self, id: Id) -> Result<&Ty> {
        self.shared_type(id).map(Arc::as_ref)
    }

    pub(crate) fn pointee(&self, pointer: &Ty) -> Result<(StorageClass, &Ty)> {
        match pointer.kind {
            Kind::Pointer(class, pointee) => Ok((class, self.ty(pointee)?)),
            _ => Err(Error::malformed("a pointer is needed here")),
        }
    }

    /// The bits of a scalar constant.
    pub(crate) fn number(&self, id: Id) -> Result<u64> {
        let inst = self.global(id)?;
        match inst.op {
            Op::Constant | Op::SpecConstant => inst.number(0, inst.operands.len().clamp(1, 2)),
            Op::ConstantTrue | Op::SpecConstantTrue => Ok(1),
            Op::ConstantNull | Op::ConstantFalse | Op::SpecConstantFalse => Ok(0),
            _ => Err(Error::unsupported(format!("{id} must be a plain constant"))),
        }
    }

    /// Without their first operand, which is `id`.
    pub(crate) fn notes(&self, id: Id) -> impl Iterator<Item = Instruction<'_>> {
        self.notes.get(&id).into_iter().flatten().map(|&index| self.binary.at(index).without_first(1))
    }

    /// The operands of each such decoration.
    pub(crate) fn decorations(
        &self,
        id: Id,
        decoration: Decoration,
    ) -> impl Iterator<Item = Instruction<'_>> {
        let is_it = move |note: &Instruction| {
            note.op == Op::Decorate && note.operands.first() == Some(&(decoration as u32))
        };
        self.notes(id).filter(is_it).map(|note| note.without_first(1))
    }

    pub(crate) fn decoration(&self, id: Id, decoration: Decoration) -> Option<Instruction<'_>> {
        self.decorations(id, decoration).next()
    }

    /// Of the variable `id`, which holds a `ty`.
    pub(crate) fn alignment(&self, id: Id, ty: &Ty) -> u64 {
        let asked = self.decoration(id, Decoration::Alignment).and_then(|operands| operands.word(0).ok());
        ty.alignment.max(asked.unwrap_or(1).into()).next_power_of_two()
    }
}
