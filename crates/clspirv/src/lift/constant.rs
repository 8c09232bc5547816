//! The values that are defined outside functions.

use super::image::literal_sampler;
use super::*;
use crate::binary::grammar;
use anywarp_ir::{Function, MAX_SHARED_BYTES};
use rspirv::spirv::StorageClass;

/// A scalar in a variable's first value.
pub enum Initial {
    Bits(u64),
    /// This far into the module's variables.
    Address(u64),
}

/// Lifts the constant into a function of its own, and looks at what that folded to.
pub fn evaluate(module: &Module, id: Id) -> Result<Initial> {
    let mut function = Function::new("", crate::SUBGROUP_SIZES[0]);
    let entry = function.entry;
    let b = Builder::new(&mut function, entry);
    let mut shared = function::Shared::default();
    let mut lifter = Lifter::new(module, &b, &mut shared, 0);
    let value = lifter.constant(id)?;
    let (&part, &(_, slot)) = value.parts.first().zip(value.ty.slots()?.first()).ok_or_else(mismatch)?;
    let bits = bits::integer_of(&b, slot, part);
    let found = b.as_constant(bits).map(Initial::Bits).or(lifter.variable_offset(bits).map(Initial::Address));
    found.ok_or_else(|| {
        Error::unsupported(format!("the initial value {id} is neither a number nor an address"))
    })
}

/// Whether a constant has no defined part.
fn is_undefined(module: &Module, id: Id) -> bool {
    let (mut pending, mut seen) = (vec![id], rustc_hash::FxHashSet::default());
    while let Some(id) = pending.pop() {
        match module.global(id) {
            Ok(inst) if matches!(inst.op, Op::Undef | Op::ConstantComposite) => pending
                .extend(inst.operands.iter().map(|&part| Id(part, id.1)).filter(|&part| seen.insert(part))),
            _ => return false,
        }
    }
    true
}

impl<'m> Lifter<'m, '_, '_> {
    pub(super) fn constant(&mut self, id: Id) -> Result<Typed<'m>> {
        if let Some(known) = self.constants.get(&id) {
            return Ok(known.clone());
        }
        let inst = self.module.global(id)?;
        let ty = self.result_type(inst)?;
        if (inst.op, inst.word(0).ok()) == (Op::Variable, Some(StorageClass::Input as u32)) {
            return self.builtin_in_memory(inst).and_then(|address| self.typed(ty, one(address)));
        }
        let (block, frame) = (self.b.block(), std::mem::take(&mut self.frame));
        self.b.switch_to(self.entry);
        let value = self.nested(id, |this| {
            let parts = this.constant_parts(inst, ty)?;
            this.typed(ty, parts)
        });
        self.b.switch_to(block);
        self.frame = frame;
        let value = value?;
        self.constants.insert(id, value.clone());
        Ok(value)
    }

    fn constant_parts(&mut self, inst: Instruction<'m>, ty: &'m Ty) -> Result<Values> {
        let b = self.b;
        Ok(match inst.op {
            Op::ConstantNull => bits::Bits::new(b).unpack(&ty.slots()?, 8),
            Op::Undef => self.composite(inst)?.unwrap_or_default(),
            Op::ConstantComposite | Op::SpecConstantComposite => {
                self.composite(Instruction { op: Op::CompositeConstruct, ..inst })?.unwrap_or_default()
            }
            Op::ConstantSampler => literal_sampler(b, inst)?,
            Op::SpecConstantOp => {
                let inner = Instruction {
                    op: inst.named(0, |opcode| Some(grammar(opcode)?.opcode))?,
                    ..inst.without_first(1)
                };
                let families = [Self::integer, Self::float, Self::pointer, Self::composite, Self::convert];
                let found = families.into_iter().find_map(|family| family(self, inner).transpose());
                found.ok_or_else(|| Error::malformed("a constant cannot be made so"))??
            }
            Op::Variable => one(self.address_of(inst, ty)?),
            _ => one(b.constant(ty.element()?.ty(), self.module.number(inst.result)?)),
        })
    }

    fn address_of(&mut self, variable: Instruction, ty: &Ty) -> Result<Value> {
        self.module.check_defined(variable.result)?;
        match (self.module.pointee(ty)?, self.module.offsets.get(&variable.result)) {
            (_, Some(&offset)) => Ok(self.b.add(self.variables, offset)),
            ((StorageClass::Workgroup, _), _)
                if variable.id(1).is_ok_and(|initial| !is_undefined(self.module, initial)) =>
            {
                Err(Error::unsupported("a variable of the workgroup cannot have an initial value"))
            }
            _ if let Some(&address) = self.shared.workgroup_variables.get(&variable.result) => {
                Ok(self.b.word(address))
            }
            ((StorageClass::Workgroup, value), _) => {
                // Copies and vector loads gain from more than a scalar's alignment.
                let alignment =
                    self.module.alignment(variable.result, value).max(value.size.next_power_of_two().min(16));
                let address = self.allocate_shared(value.size, alignment)?;
                self.shared.workgroup_variables.insert(variable.result, address);
                self.note_place(variable.result, anywarp_ir::Space::Shared, address, value.size);
                Ok(self.b.word(address))
            }
            ((class, _), _) => {
                Err(Error::unsupported(format!("a variable in {class:?} storage is not supported")))
            }
        }
    }

    pub(super) fn allocate_shared(&mut self, size: u64, alignment: u64) -> Result<u32> {
        let start = u64::from(self.shared.shared_bytes).next_multiple_of(alignment);
        if start + size > MAX_SHARED_BYTES.into() {
            return Err(Error::limit(format!(
                "a workgroup has at most {MAX_SHARED_BYTES} bytes of shared memory"
            )));
        }
        self.shared.shared_bytes = ((start + size) as u32).next_multiple_of(4);
        Ok(start as u32)
    }

    /// How far into the module's variables an address plainly is.
    pub(super) fn variable_offset(&self, address: Value) -> Option<u64> {
        let (base, offset) = self.b.with_constant(anywarp_ir::Op::Add, address).unwrap_or((address, 0));
        (base == self.variables).then_some(offset)
    }
}
