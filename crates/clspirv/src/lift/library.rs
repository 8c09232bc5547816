//! `OpenCL.std`: the functions that move bits or touch memory. Those on numbers are with their families.

use super::bits::{from_integer, integer_of};
use super::convert::{resize_float, rounding};
use super::entry::read_hidden;
use super::pointer::Pointer;
use super::*;
use crate::types::Kind;
use anywarp_devicelib::host_calls::{STRINGS_IN_MODULE, log};
use anywarp_ir::{HiddenValue, Rounding};
use rspirv::spirv::{OpenclStd100Op as Std, StorageClass};

/// The sets of instructions that only describe the source.
const DEBUG_SETS: [&str; 3] = ["OpenCL.DebugInfo.", "SPIRV.debug", "NonSemantic."];

impl<'m> Lifter<'m, '_, '_> {
    pub(super) fn extended(&mut self, inst: Instruction<'m>) -> Lifted {
        let (set, _) = self.module.global(inst.id(0)?)?.text(0);
        if DEBUG_SETS.iter().any(|name| set.starts_with(name)) {
            return Ok(None);
        }
        if set != "OpenCL.std" {
            return Err(Error::unsupported(format!("the instruction set `{set}` is not supported")));
        }
        let (function, inst) = (inst.named(1, Std::from_u32)?, inst.without_first(2));
        let families = [Self::float_function, Self::integer_function, Self::other_function];
        let found = families.into_iter().find_map(|family| family(self, function, inst).transpose());
        found.unwrap_or_else(|| Err(Error::unsupported(format!("`{function:?}` is not supported")))).map(Some)
    }

    fn other_function(&mut self, function: Std, inst: Instruction<'m>) -> Lifted {
        let b = self.b;
        Ok(Some(match function {
            Std::vloadn | Std::vload_half | Std::vload_halfn | Std::vloada_halfn => {
                let ty = self.result_type(inst)?;
                let (own, (pointer, slots)) = (ty.element()?, self.vector_place(function, inst, ty)?);
                let widen = |x| if slots[0].1 == own { x } else { b.resize(own.ty(), x) };
                self.load(pointer, &slots).into_iter().map(widen).collect()
            }
            Std::vstoren | Std::vstore_half | Std::vstore_halfn | Std::vstorea_halfn => {
                self.store_vector(function, inst, Rounding::Nearest)?
            }
            Std::vstore_half_r | Std::vstore_halfn_r | Std::vstorea_halfn_r => {
                self.store_vector(function, inst, rounding(inst, 3)?)?
            }
            // It is only a hint.
            Std::prefetch => Values::new(),
            Std::shuffle | Std::shuffle2 => {
                let (all, mask) = match function {
                    Std::shuffle => (self.components::<1>(inst)?.1.into_iter().flatten().collect(), 1),
                    _ => (self.joined(inst)?, 2),
                };
                let indices = self.indices(inst, mask, Type::I32)?;
                indices.into_iter().map(|index| b.pick(b.and(index, all.len() as u32 - 1), &all)).collect()
            }
            Std::bitselect => {
                let (slot, rows) = self.components::<3>(inst)?;
                let bits = |row: [Value; 3]| row.map(|x| integer_of(b, slot, x));
                rows.into_iter()
                    .map(bits)
                    .map(|[x, y, mask]| from_integer(b, slot, b.xor(x, b.and(b.xor(x, y), mask))))
                    .collect()
            }
            Std::select => {
                let ((_, rows), masks) = (self.components::<2>(inst)?, self.operand(inst, 2)?);
                let width = self.width(masks.ty.element()?)?;
                let deciding = if rows.len() == 1 { width.mask() } else { 1 << (width.bits - 1) };
                rows.into_iter()
                    .zip(masks.parts)
                    .map(|([x, y], mask)| b.select(b.ne(b.and(mask, deciding), 0), y, x))
                    .collect()
            }
            Std::printf => one(self.printf(inst)?),
            _ => return Ok(None),
        }))
    }

    /// From the operands `offset` and `p`: where a vector of this type lies, and how.
    fn vector_place(
        &mut self,
        function: Std,
        inst: Instruction,
        ty: &Ty,
    ) -> Result<(Pointer, Vec<(u32, Slot)>)> {
        let slot = match (function, ty.element()?) {
            (Std::vloadn | Std::vstoren, slot @ (Slot::Int(8..) | Slot::Float(_))) => slot,
            (_, Slot::Float(_)) => Slot::Float(Type::F16),
            _ => return Err(mismatch()),
        };
        let (index, (pointer, _), bytes) =
            (self.index(inst, 0, Type::I64)?, self.pointer_operand(inst, 1)?, slot.bits() / 8);
        let is_aligned = matches!(function, Std::vloada_halfn | Std::vstorea_halfn | Std::vstorea_halfn_r);
        let step = u64::from(bytes) * if is_aligned { ty.count.next_power_of_two() } else { ty.count };
        let pointer =
            pointer.aligned(if is_aligned { step } else { bytes.into() }).advanced(self.b, index, step);
        Ok((
            Pointer { may_be_wide: step.is_power_of_two(), ..pointer },
            (0..ty.count as u32).map(|index| (index * bytes, slot)).collect(),
        ))
    }

    fn store_vector(&mut self, function: Std, inst: Instruction, rounding: Rounding) -> Result<Values> {
        let data = self.operand(inst, 0)?;
        let (own, (pointer, slots)) =
            (data.ty.element()?, self.vector_place(function, inst.without_first(1), data.ty)?);
        let narrow =
            |&x: &Value| if slots[0].1 == own { x } else { resize_float(self.b, Type::F16, rounding, x) };
        self.store(pointer, &slots, &data.parts.iter().map(narrow).collect::<Values>());
        Ok(Values::new())
    }

    /// Each number goes to the host in 8 bytes, a float as a double, and a string as its offset in the module.
    fn printf(&mut self, inst: Instruction) -> Result<Value> {
        let (b, mut words) = (self.b, vec![self.b.constant(Type::I64, STRINGS_IN_MODULE)]);
        for index in 0..inst.operands.len() {
            let argument = self.operand(inst, index)?;
            let is_string = matches!(argument.ty.kind, Kind::Pointer(StorageClass::UniformConstant, _));
            if index == 0 && !is_string {
                return Err(Error::unsupported("the format must be in constant memory"));
            }
            for (part, (_, slot)) in argument.parts.into_iter().zip(argument.ty.slots()?) {
                let bits = match slot {
                    Slot::Tag => continue,
                    _ if is_string => b.sub(part, self.variables),
                    Slot::Float(_) => b.bits_of(b.resize(Type::F64, part)),
                    _ => integer_of(b, slot, part),
                };
                words.push(if b.type_of(bits) == Type::I32 { b.zero_extend(bits) } else { bits });
            }
        }
        Ok(b.select(log(b, read_hidden(b, HiddenValue::HostCalls), &words), 0, -1))
    }
}
