//! Pointers: their forms, casts and arithmetic.
//!
//! A generic pointer to global memory is its address. One to shared or local memory has a tag in its high half,
//! and in its low half the offset plus [`BIAS`], so that a step before the first byte keeps the tag.

use super::*;
use crate::types::{Kind, space_of};
use anywarp_ir::{Order, Space};
use rspirv::spirv::StorageClass;

/// This is also the offset of a null pointer.
const BIAS: u32 = 1 << 31;
/// No processor has addresses with such a high half.
const TAGS: [(Space, u32); 3] =
    [(Space::Global, 0), (Space::Shared, 0x4000_0000), (Space::Local, 0x4000_0001)];

fn tag(space: Space) -> u32 {
    TAGS.into_iter().find(|&(own, _)| own == space).map_or(0, |(_, tag)| tag)
}

pub fn generic_bits(b: &Builder, space: Space, address: Value) -> Value {
    match space {
        Space::Global => address,
        _ => b.pack(b.add(address, BIAS), b.select(b.eq(address, BIAS), 0, tag(space))),
    }
}

pub fn offset_in(b: &Builder, bits: Value) -> Value {
    b.add(b.low_word(bits), BIAS)
}

pub fn tag_of(b: &Builder, bits: Value) -> Value {
    b.select(b.eq(b.and(b.high(bits), !1), tag(Space::Shared)), b.high(bits), 0)
}

#[derive(Clone, Copy)]
pub enum Target {
    In(Space),
    /// The tag of a generic pointer.
    Tagged(Value),
}

/// A pointer with what is known of an access through it.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub target: Target,
    pub address: Value,
    pub alignment: u32,
    pub order: Order,
    /// It is often more aligned than it must be, so wide accesses are worth a try.
    pub may_be_wide: bool,
}

impl Pointer {
    pub fn new(space: Space, address: Value, alignment: u64) -> Self {
        Pointer { target: Target::In(space), address, alignment: 1, order: Order::Plain, may_be_wide: false }
            .aligned(alignment)
    }

    /// To the greatest power of two that divides `bytes`.
    pub fn aligned(self, bytes: u64) -> Self {
        Pointer { alignment: 1 << bytes.trailing_zeros().min(4), ..self }
    }

    /// `count` is an `i64` or an unsigned `i32`.
    pub fn advanced(self, b: &Builder, count: Value, step: u64) -> Self {
        let count = match (b.type_of(count), b.type_of(self.address)) {
            (Type::I32, Type::I64) => b.zero_extend(count),
            (Type::I64, Type::I32) => b.low_word(count),
            _ => count,
        };
        Pointer {
            address: b.add(self.address, b.mul(count, step)),
            ..self.aligned(step | u64::from(self.alignment))
        }
    }

    /// Gives the results of `access` in the space that it points to.
    pub fn access(self, b: &Builder, mut access: impl FnMut(Space, Value) -> Values) -> Values {
        let found = match self.target {
            Target::In(space) => return access(space, self.address),
            Target::Tagged(found) => found,
        };
        let address = |space| if space == Space::Global { self.address } else { offset_in(b, self.address) };
        if let Some((space, _)) = TAGS.into_iter().find(|&(_, tag)| b.as_constant(found) == Some(tag.into()))
        {
            return access(space, address(space));
        }
        let mut results = Values::new();
        for (space, tag) in TAGS {
            let is_it = b.eq(found, tag);
            let here = b.guarded(is_it, || access(space, address(space))).into_iter().enumerate();
            results = here
                .map(|(index, own)| results.get(index).map_or(own, |&other| b.select(is_it, own, other)))
                .collect();
        }
        results
    }
}

impl<'m> Lifter<'m, '_, '_> {
    /// Also what it points to.
    pub(super) fn pointer_of(&self, value: &Typed<'m>) -> Result<(Pointer, &'m Ty)> {
        let (class, pointee) = self.module.pointee(value.ty)?;
        let target = space_of(class).map_or_else(|| Target::Tagged(value.parts[1]), Target::In);
        let order = if class == StorageClass::UniformConstant { Order::ReadOnly } else { Order::Plain };
        Ok((
            Pointer { target, order, ..Pointer::new(Space::Global, value.parts[0], pointee.alignment) },
            pointee,
        ))
    }

    pub(super) fn pointer_operand(&mut self, inst: Instruction, index: usize) -> Result<(Pointer, &'m Ty)> {
        self.operand(inst, index).and_then(|value| self.pointer_of(&value))
    }

    /// An operand as a generic pointer: its bits and its tag.
    fn generic(&mut self, inst: Instruction, index: usize) -> Result<[Value; 2]> {
        let (b, value) = (self.b, self.operand(inst, index)?);
        let Kind::Pointer(class, _) = value.ty.kind else { return Err(mismatch()) };
        Ok(space_of(class).map_or_else(
            || [value.parts[0], value.parts[1]],
            |space| [generic_bits(b, space, value.parts[0]), b.word(tag(space))],
        ))
    }

    /// A generic pointer as the result's type.
    fn specific(&self, inst: Instruction, [bits, found]: [Value; 2]) -> Result<Values> {
        let Kind::Pointer(class, _) = self.result_type(inst)?.kind else { return Err(mismatch()) };
        Ok(match space_of(class) {
            None => Values::from_slice(&[bits, found]),
            Some(Space::Global) => one(bits),
            Some(_) => one(offset_in(self.b, bits)),
        })
    }

    pub(super) fn pointer(&mut self, inst: Instruction<'m>) -> Lifted {
        let b = self.b;
        Ok(Some(match inst.op {
            Op::AccessChain | Op::InBoundsAccessChain => self.access_chain(inst, false)?,
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => self.access_chain(inst, true)?,
            Op::PtrCastToGeneric | Op::GenericCastToPtr => {
                self.generic(inst, 0).and_then(|generic| self.specific(inst, generic))?
            }
            Op::GenericCastToPtrExplicit => {
                let [bits, found] = self.generic(inst, 0)?;
                let space = space_of(inst.named(1, StorageClass::from_u32)?).ok_or_else(mismatch)?;
                self.specific(inst, [b.select(b.eq(found, tag(space)), bits, 0), found])?
            }
            Op::GenericPtrMemSemantics => {
                let [_, found] = self.generic(inst, 0)?;
                one(b.select(b.eq(found, tag(Space::Shared)), atomic::SHARED_MEMORY, atomic::GLOBAL_MEMORY))
            }
            Op::ConvertPtrToU => {
                let [bits, _] = self.generic(inst, 0)?;
                one(if self.result_type(inst)?.size == 8 { bits } else { b.low(bits) })
            }
            Op::ConvertUToPtr => {
                let (slot, number) = self.components::<1>(inst)?;
                let bits = self.width(slot)?.resize_unsigned(number[0][0], Type::I64);
                self.specific(inst, [bits, tag_of(b, bits)])?
            }
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
                let ([x, _], [y, _]) = (self.generic(inst, 0)?, self.generic(inst, 1)?);
                one(match inst.op {
                    Op::PtrEqual => b.eq(x, y),
                    Op::PtrNotEqual => b.ne(x, y),
                    _ => {
                        let (wide, size) =
                            (self.width(Slot::Int(64))?, self.pointer_operand(inst, 0)?.1.size);
                        let count = wide.signed_quotient(b.sub(x, y), b.constant(Type::I64, size));
                        wide.resize_unsigned(count, self.result_type(inst)?.element()?.ty().container())
                    }
                })
            }
            _ => return Ok(None),
        }))
    }

    fn access_chain(&mut self, inst: Instruction, steps_first: bool) -> Result<Values> {
        let (b, base) = (self.b, self.operand(inst, 0)?);
        let (mut parts, (_, mut ty)) = (base.parts, self.module.pointee(base.ty)?);
        // In a constant, llvm-spirv 19 leaves out the cast of the base to the type that it steps by.
        if steps_first && inst.operands.len() == 2 && self.module.global(inst.result).is_ok() {
            (_, ty) = self.module.pointee(self.result_type(inst)?)?;
        }
        for operand in 1..inst.operands.len() {
            let index = self.index(inst, operand, b.type_of(parts[0]))?;
            let offset = match &ty.kind {
                _ if steps_first && operand == 1 => b.mul(index, ty.size),
                Kind::Array(element, _) | Kind::Vector(element, _) => {
                    ty = element;
                    b.mul(index, ty.size)
                }
                _ => {
                    let offset;
                    (ty, offset, _) = ty.member(b.as_constant(index).ok_or_else(mismatch)?)?;
                    b.constant(b.type_of(index), offset)
                }
            };
            parts[0] = b.add(parts[0], offset);
        }
        Ok(parts)
    }
}
