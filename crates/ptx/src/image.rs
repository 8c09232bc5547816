//! Lays out the variables in `.global` and `.const` memory, which share one image.
//!
//! A `.const` address is an offset into the image, so that it fits in 32 bits as the guest's does.

use crate::syntax::*;
use crate::types::{Kind, Ty};
use anywarp_ir::{Error, MAX_MODULE_BYTES, ModuleImage, Relocation, Result};
use rustc_hash::FxHashMap;

/// What any allocation is aligned to.
const MAX_ALIGNMENT: u32 = 256;

pub struct Image {
    pub contents: std::sync::Arc<ModuleImage>,
    pub offsets: FxHashMap<VariableId, u64>,
}

/// What a pointer to a function holds.
pub fn address_of(routine: RoutineId) -> u32 {
    (routine as u32 + 1).wrapping_mul(16)
}

/// The bits of a literal that stands where `ty` is wanted.
pub fn literal_bits(number: Number, ty: Ty) -> Result<u64> {
    let as_float = |number: f64| match (ty.kind, ty.width()) {
        (Kind::Float | Kind::Bits, 32) if ty.elements == 1 => Ok((number as f32).to_bits().into()),
        (Kind::Float | Kind::Bits, 64) => Ok(number.to_bits()),
        (Kind::Float, 16) => Ok(ty.float().float_bits(number)),
        _ => Err(Error::malformed("a float stands where an integer is wanted")),
    };
    match number {
        Number::Integer(bits, _) if ty.kind == Kind::Predicate => Ok((bits != 0).into()),
        // Only 0 is the same number and the same bits.
        Number::Integer(1.., _) if ty.kind == Kind::Float && ty.bits > 16 => {
            Err(Error::malformed("an integer stands where a float is wanted"))
        }
        Number::Integer(bits, _) => Ok(bits & u64::MAX >> 64u32.saturating_sub(ty.width())),
        Number::Single(bits) if ty.width() == 32 => Ok(bits.into()),
        Number::Single(bits) => as_float(f32::from_bits(bits).into()),
        Number::Float(number) => as_float(number),
    }
}

/// `None` for an address that is only known once the image is placed, which `relocations` then gets.
fn initial_bits(
    (tree, offsets): (&Tree, &FxHashMap<VariableId, u64>),
    variable: &Variable,
    (place, initial): (u64, &Initial),
    relocations: &mut Vec<Relocation>,
) -> Result<Option<u64>> {
    let (name, offset, is_generic, byte) = match *initial {
        Initial::Number(Number::Integer(bits, true))
            if variable.ty.kind == Kind::Float && variable.ty.bits > 16 =>
        {
            return literal_bits(Number::Float(bits.cast_signed() as f64), variable.ty).map(Some);
        }
        Initial::Number(number) => return literal_bits(number, variable.ty).map(Some),
        Initial::Address { name, offset, is_generic, byte } => (name, offset, is_generic, byte),
    };
    let first_byte = byte.unwrap_or(0);
    if let Some(routine) = tree.routine_named(variable.scope, name) {
        return Ok(Some(u64::from(address_of(routine)) >> (8 * first_byte)));
    }
    let target = tree.variable_named(variable.scope, name).filter(|id| offsets.contains_key(id));
    let undefined = || Error::unsupported(format!("the module does not define `{}`", tree.text(name)));
    let target = target.ok_or_else(undefined)?;
    let offset = offsets[&target].wrapping_add(offset);
    if tree.variables[target].space == StateSpace::Const && !is_generic {
        return Ok(Some(offset >> (8 * first_byte)));
    }
    let bytes = if byte.is_some() { 1 } else { variable.ty.bytes() };
    relocations.push(Relocation {
        place,
        target: offset,
        part: first_byte as usize..(first_byte + bytes) as usize,
    });
    Ok(None)
}

impl Image {
    pub fn new(tree: &Tree) -> Result<Image> {
        let is_held = |variable: &Variable| {
            matches!(variable.space, StateSpace::Global | StateSpace::Const) && !variable.is_extern
        };
        let held = || tree.variables.iter().enumerate().filter(|(_, variable)| is_held(variable));
        let (mut image, mut offsets) = (ModuleImage::default(), FxHashMap::default());
        for (id, variable) in held() {
            let start = image.size.next_multiple_of(variable.alignment.into());
            image.size = start + variable.bytes().max(1);
            if image.size > MAX_MODULE_BYTES || variable.alignment > MAX_ALIGNMENT {
                let problem = format!(
                    "a module's variables have at most {MAX_MODULE_BYTES} bytes, aligned to at most {MAX_ALIGNMENT}"
                );
                return Err(Error::limit(problem).at(Some(variable.name.start)));
            }
            offsets.insert(id, start);
        }
        for (id, variable) in held() {
            let size = variable.ty.bytes() as usize;
            for (index, initial) in &variable.initial {
                let place = offsets[&id] + index * size as u64;
                let bits = initial_bits((tree, &offsets), variable, (place, initial), &mut image.relocations);
                let bytes =
                    &bits.map_err(|error| error.at(Some(variable.name.start)))?.unwrap_or(0).to_le_bytes()
                        [..size];
                match image.segments.last_mut() {
                    Some((start, segment)) if *start + segment.len() as u64 == place => segment.extend(bytes),
                    _ => image.segments.push((place, bytes.to_vec())),
                }
            }
        }
        Ok(Image { contents: image.into(), offsets })
    }
}
