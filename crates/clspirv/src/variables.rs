//! Lays out a module's global and constant variables, with their first values.

use crate::Module;
use crate::binary::Id;
use crate::lift::{Initial, evaluate};
use crate::module::located;
use crate::types::Ty;
use anywarp_ir::{Error, MAX_MODULE_BYTES, ModuleImage, Relocation, Result};
use rspirv::spirv::{Op, StorageClass};

/// That of an allocation.
const MAX_ALIGNMENT: u64 = 256;
/// A small module can name one constant many times over.
const MAX_CONSTANTS: u64 = 1 << 26;

/// The contents of one variable, up to its last byte that is given.
struct Writer<'m> {
    module: &'m Module,
    start: u64,
    bytes: Vec<u8>,
    relocations: Vec<Relocation>,
    budget: &'m mut u64,
}

impl Writer<'_> {
    fn write(&mut self, id: Id, ty: &Ty, offset: u64) -> Result<()> {
        *self.budget = self
            .budget
            .checked_sub(1)
            .ok_or_else(|| Error::limit(format!("variables have at most {MAX_CONSTANTS} initial values")))?;
        let inst = self.module.global(id)?;
        let initial = match inst.op {
            Op::ConstantNull | Op::Undef => return Ok(()),
            Op::ConstantComposite | Op::SpecConstantComposite => {
                return (0..inst.operands.len()).try_for_each(|index| {
                    let (member, within, _) = ty.member(index as u64)?;
                    self.write(inst.id(index)?, member, offset + within)
                });
            }
            _ if ty.size > 8 => {
                return Err(Error::unsupported(format!("`{inst}` cannot be an initial value")));
            }
            _ => self.module.number(id).map(Initial::Bits).or_else(|_| evaluate(self.module, id))?,
        };
        let (place, size) = (offset as usize, ty.size as usize);
        match initial {
            Initial::Bits(bits) => {
                self.bytes.resize(self.bytes.len().max(place + size), 0);
                self.bytes[place..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
            }
            Initial::Address(target) => {
                self.relocations.push(Relocation { place: self.start + offset, target, part: 0..size })
            }
        }
        Ok(())
    }
}

impl Module {
    pub(crate) fn place_variables(&mut self) -> Result<()> {
        let (mut image, mut placed) = (ModuleImage::default(), Vec::new());
        for inst in self.all(Op::Variable) {
            let class = inst.named(0, StorageClass::from_u32).map_err(located(inst))?;
            let is_here = self.linked(inst.result) == inst.result && self.check_defined(inst.result).is_ok();
            if let (StorageClass::CrossWorkgroup | StorageClass::UniformConstant, true) = (class, is_here) {
                let (_, ty) = self.ty(inst.ty).and_then(|ty| self.pointee(ty)).map_err(located(inst))?;
                let alignment = self.alignment(inst.result, ty);
                let start = image.size.next_multiple_of(alignment);
                image.size = (start + ty.size).next_multiple_of(4);
                if image.size > MAX_MODULE_BYTES || alignment > MAX_ALIGNMENT {
                    let limits = format!(
                        "variables have at most {MAX_MODULE_BYTES} bytes, aligned to {MAX_ALIGNMENT}"
                    );
                    return Err(located(inst)(Error::limit(limits)));
                }
                placed.push((inst.result, start, class == StorageClass::UniformConstant));
            }
        }
        self.offsets = placed.iter().map(|&(id, start, _)| (id, start)).collect();
        let (mut fixed, mut budget) = (Vec::new(), MAX_CONSTANTS);
        for (id, start, is_constant) in placed {
            let inst = self.global(id)?;
            let (_, ty) = self.pointee(self.ty(inst.ty)?)?;
            let mut writer = Writer {
                module: self,
                start,
                bytes: Vec::new(),
                relocations: Vec::new(),
                budget: &mut budget,
            };
            if let Ok(initial) = inst.id(1) {
                writer.write(initial, ty, 0).map_err(located(inst))?;
            }
            fixed.extend((is_constant && writer.relocations.is_empty()).then_some(start..start + ty.size));
            image.relocations.extend(writer.relocations);
            image.segments.push((start, writer.bytes));
        }
        (self.image, self.fixed) = (image.into(), fixed);
        Ok(())
    }

    /// Up to four bytes of a constant variable.
    pub(crate) fn fixed_bytes(&self, offset: u64, count: u32) -> Option<u32> {
        let range = self.fixed[..self.fixed.partition_point(|range| range.start <= offset)].last()?;
        let (start, bytes) =
            &self.image.segments[self.image.segments.partition_point(|(start, _)| *start <= offset) - 1];
        let byte = |at: u64| bytes.get((at - start) as usize).copied().unwrap_or(0);
        let end = offset.checked_add(count.into()).filter(|&end| end <= range.end)?;
        Some((offset..end).rfold(0, |word, at| word << 8 | u32::from(byte(at))))
    }
}
