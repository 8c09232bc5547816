//! SPIR-V's types: their layout in memory, and the IR values that stand for one of their values.

use crate::binary::Id;
use anywarp_ir::{Error, ImageType, Result, Space, Type};
use rspirv::spirv::{AccessQualifier, StorageClass};
use std::sync::Arc;

/// An image stands for this many words of its descriptor, and a sampler likewise.
pub const IMAGE_WORDS: usize = 10;
pub const SAMPLER_WORDS: usize = 4;
/// Bounds the recursion over a type.
const MAX_DEPTH: u32 = 64;
/// Of a value that is not in memory.
const MAX_SLOTS: u64 = 1 << 14;
const MAX_BYTES: u64 = 1 << 48;

pub enum Kind {
    /// Also a function or an opaque structure: nothing has such a value.
    Void,
    Scalar(Slot),
    Vector(Arc<Ty>, u64),
    Array(Arc<Ty>, u64),
    /// Each member has its offset.
    Struct(Vec<(u64, Arc<Ty>)>),
    Pointer(StorageClass, Id),
    Image(ImageType, AccessQualifier),
    Sampler,
    SampledImage(ImageType),
}

pub struct Ty {
    pub kind: Kind,
    pub size: u64,
    pub alignment: u64,
    /// How many [`Slot`]s it has.
    pub count: u64,
    depth: u32,
}

/// What one IR value holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Bool,
    /// Of so many bits, extended with zeros.
    Int(u32),
    Float(Type),
    /// A pointer into shared or local memory, as the IR's address. In memory it is a generic pointer.
    Offset(Space),
    /// Follows the bits of a generic pointer and repeats their tag, so that the space is often a constant.
    Tag,
}

impl Slot {
    pub fn ty(self) -> Type {
        match self {
            Slot::Bool => Type::Bool,
            Slot::Int(33..) => Type::I64,
            Slot::Float(ty) => ty,
            _ => Type::I32,
        }
    }

    /// That it takes of a value's bits.
    pub fn bits(self) -> u32 {
        match self {
            Slot::Int(bits) => bits,
            Slot::Offset(_) => 64,
            Slot::Tag => 0,
            _ => self.ty().bits(),
        }
    }
}

/// `None` for a generic pointer. A built-in variable is copied to local memory if its address is taken.
pub fn space_of(class: StorageClass) -> Option<Space> {
    match class {
        StorageClass::Generic => None,
        StorageClass::Workgroup => Some(Space::Shared),
        StorageClass::Function | StorageClass::Input => Some(Space::Local),
        _ => Some(Space::Global),
    }
}

impl Ty {
    pub fn new(kind: Kind) -> Result<Ty> {
        let words = |count: usize| (4 * count as u64, 4, count as u64, 0);
        let (size, alignment, count, depth) = match &kind {
            Kind::Void => (0, 1, 0, 0),
            Kind::Scalar(slot) => {
                let size = u64::from(slot.bits().div_ceil(8).next_power_of_two());
                (size, size, 1, 0)
            }
            Kind::Vector(element, length) => {
                let size = element.size * length.next_power_of_two();
                (size, size, *length, 1)
            }
            Kind::Array(element, length) => {
                let [size, count] = [element.size, element.count].map(|each| each.saturating_mul(*length));
                (size, element.alignment, count, element.depth + 1)
            }
            Kind::Struct(members) => {
                members.iter().fold((0, 1, 0u64, 0), |(_, most, count, depth), (offset, member)| {
                    (
                        offset + member.size,
                        member.alignment.max(most),
                        count.saturating_add(member.count),
                        depth.max(member.depth + 1),
                    )
                })
            }
            Kind::Pointer(class, _) => (8, 8, if space_of(*class).is_some() { 1 } else { 2 }, 0),
            Kind::Image(..) => words(IMAGE_WORDS),
            Kind::Sampler => words(SAMPLER_WORDS),
            Kind::SampledImage(_) => words(IMAGE_WORDS + SAMPLER_WORDS),
        };
        if size > MAX_BYTES || depth > MAX_DEPTH {
            return Err(Error::limit(format!(
                "a type has at most {MAX_BYTES} bytes, and {MAX_DEPTH} levels"
            )));
        }
        Ok(Ty { kind, size, alignment, count, depth })
    }

    pub fn structure(members: Vec<Arc<Ty>>, is_packed: bool) -> Result<Ty> {
        let mut end = 0u64;
        let place = |member: Arc<Ty>| {
            let offset = end.next_multiple_of(if is_packed { 1 } else { member.alignment });
            end = (offset + member.size).min(2 * MAX_BYTES);
            (offset, member)
        };
        let ty = Ty::new(Kind::Struct(members.into_iter().map(place).collect()))?;
        let alignment = if is_packed { 1 } else { ty.alignment };
        Ok(Ty { size: ty.size.next_multiple_of(alignment), alignment, ..ty })
    }

    /// The slot of a scalar, or of a vector's components.
    pub fn element(&self) -> Result<Slot> {
        match &self.kind {
            Kind::Scalar(slot) => Ok(*slot),
            Kind::Vector(element, _) => element.element(),
            _ => Err(Error::malformed("a scalar or a vector is needed here")),
        }
    }

    /// A member's type, its offset, and the number of its first slot.
    pub fn member(&self, index: u64) -> Result<(&Ty, u64, u64)> {
        match &self.kind {
            Kind::Vector(element, length) | Kind::Array(element, length) if index < *length => {
                Ok((element, index * element.size, index.saturating_mul(element.count)))
            }
            Kind::Struct(members) if index < members.len() as u64 => {
                let (offset, member) = &members[index as usize];
                let earlier = members[..index as usize]
                    .iter()
                    .fold(0, |sum, (_, other)| other.count.saturating_add(sum));
                Ok((member, *offset, earlier))
            }
            _ => Err(Error::malformed(format!("the type has no member {index}"))),
        }
    }

    /// Each with its offset in bytes.
    pub fn slots(&self) -> Result<Vec<(u32, Slot)>> {
        if self.count > MAX_SLOTS {
            return Err(Error::limit(format!(
                "a value has at most {MAX_SLOTS} numbers, unless it stays in memory"
            )));
        }
        let mut slots = Vec::new();
        self.list_slots(0, &mut slots);
        Ok(slots)
    }

    fn list_slots(&self, start: u64, slots: &mut Vec<(u32, Slot)>) {
        let at = start as u32;
        match &self.kind {
            _ if self.count == 0 => {}
            Kind::Scalar(slot) => slots.push((at, *slot)),
            Kind::Vector(element, length) | Kind::Array(element, length) => {
                (0..*length).for_each(|index| element.list_slots(start + index * element.size, slots))
            }
            Kind::Struct(members) => {
                members.iter().for_each(|(offset, member)| member.list_slots(start + offset, slots))
            }
            Kind::Pointer(class, _) => match space_of(*class) {
                Some(Space::Global) => slots.push((at, Slot::Int(64))),
                Some(space) => slots.push((at, Slot::Offset(space))),
                None => slots.extend([(at, Slot::Int(64)), (at, Slot::Tag)]),
            },
            _ => slots.extend((0..self.count as u32).map(|word| (at + 4 * word, Slot::Int(32)))),
        }
    }
}
