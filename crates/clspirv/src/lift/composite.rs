//! Putting values together, taking them apart, and choosing between them.

use super::*;
use std::ops::Range;

/// The slots of the member that the literals from `first` on lead to.
fn member_slots(mut ty: &Ty, inst: Instruction, first: usize) -> Result<Range<usize>> {
    let mut start = 0;
    for &index in inst.without_first(first).operands {
        let (member, _, earlier) = ty.member(index.into())?;
        (ty, start) = (member, start + earlier as usize);
    }
    Ok(start..start + ty.count as usize)
}

impl<'m> Lifter<'m, '_, '_> {
    /// The components of the first two operands, one after the other.
    pub(super) fn joined(&mut self, inst: Instruction) -> Result<Values> {
        let (first, second) = (self.operand(inst, 0)?, self.operand(inst, 1)?);
        require(first.ty.element()? == second.ty.element()?)?;
        Ok(first.parts.into_iter().chain(second.parts).collect())
    }

    pub(super) fn composite(&mut self, inst: Instruction<'m>) -> Lifted {
        let b = self.b;
        // What is not defined is 0, since parts of it may be cut or tested like any other value.
        let zeros = |ty: &Ty| Ok(ty.slots()?.into_iter().map(|(_, slot)| b.constant(slot.ty(), 0)).collect());
        Ok(Some(match inst.op {
            Op::Undef => zeros(self.result_type(inst)?)?,
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR | Op::ArithmeticFenceEXT => {
                self.operand(inst, 0)?.parts
            }
            Op::CompositeConstruct | Op::SampledImage => {
                let (mut parts, count) = (Values::new(), self.result_type(inst)?.slots()?.len());
                for index in 0..inst.operands.len() {
                    parts.extend(self.operand(inst, index)?.parts);
                    require(parts.len() <= count)?;
                }
                parts
            }
            Op::CompositeExtract => {
                let whole = self.operand(inst, 0)?;
                Values::from_slice(&whole.parts[member_slots(whole.ty, inst, 1)?])
            }
            Op::CompositeInsert => {
                let (member, mut whole) = (self.operand(inst, 0)?, self.operand(inst, 1)?);
                let slots = member_slots(whole.ty, inst, 2)?;
                require(slots.len() == member.parts.len())?;
                whole.parts[slots].copy_from_slice(&member.parts);
                whole.parts
            }
            Op::VectorShuffle => {
                let all = self.joined(inst)?;
                let component = |&index: &u32| match index {
                    u32::MAX => Ok(b.constant(b.type_of(all[0]), 0)),
                    _ => all.get(index as usize).copied().ok_or_else(mismatch),
                };
                inst.without_first(2).operands.iter().map(component).collect::<Result<_>>()?
            }
            Op::VectorExtractDynamic => {
                let (_, vector) = self.components::<1>(inst)?;
                one(b.pick(self.index(inst, 1, Type::I32)?, vector.as_flattened()))
            }
            Op::VectorInsertDynamic => {
                let (mut all, index) = (self.joined(inst)?, self.index(inst, 2, Type::I32)?);
                let new = all.pop().ok_or_else(mismatch)?;
                (0u32..).zip(all).map(|(number, old)| b.select(b.eq(index, number), new, old)).collect()
            }
            Op::Select => {
                let (condition, then) = (self.operand(inst, 0)?, self.operand(inst, 1)?);
                let otherwise =
                    self.operand(inst, 2).and_then(|otherwise| self.typed(then.ty, otherwise.parts))?;
                require(
                    condition.ty.element()? == Slot::Bool
                        && [1, then.parts.len()].contains(&condition.parts.len()),
                )?;
                let choices = then.parts.into_iter().zip(otherwise.parts).zip(condition.parts.iter().cycle());
                choices.map(|((then, otherwise), &condition)| b.select(condition, then, otherwise)).collect()
            }
            _ => return Ok(None),
        }))
    }
}
