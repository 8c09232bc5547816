//! Where LLVM puts a kernel's variables in shared memory. Its DWARF names them, but gives each the address 0.
//!
//! The rules are those of its `AMDGPULowerModuleLDS` and `OptimizedStructLayout`. A layout only counts if it has the size that the
//! kernel asks for.

use anywarp_ir::{Array, ArrayExtent, SourceFrame, Space};
use std::cmp::Reverse;

/// A variable is aligned for the widest access that fits in it.
const WIDEST_ACCESS: u32 = 16;
/// Each subset of the variables with no known kernel is tried, so only this many can be.
const MAX_STRAYS: usize = 12;

#[derive(Clone, PartialEq)]
pub struct Variable {
    pub name: String,
    pub bytes: u32,
    pub alignment: u32,
    pub declared_at: Option<SourceFrame>,
}

impl Variable {
    fn raised_alignment(&self) -> u32 {
        self.alignment.max(self.bytes.min(WIDEST_ACCESS).next_power_of_two())
    }

    pub fn at(&self, space: Space, start: u32) -> Option<Array> {
        let extent = ArrayExtent::Fixed(start..start.checked_add(self.bytes)?);
        Some(Array { name: self.name.clone(), space, extent, declared_at: self.declared_at.clone() })
    }
}

/// The next variable is the one that needs the least padding, then the most aligned, the largest, and the first by its mangled name.
fn lay_out(mut left: Vec<&Variable>) -> Option<(Vec<Array>, u32)> {
    left.sort_by_cached_key(|own| {
        (Reverse((own.raised_alignment(), own.bytes)), format!("{}{}", own.name.len(), own.name))
    });
    let (mut arrays, mut end) = (Vec::new(), 0u32);
    while !left.is_empty() {
        let starts: Option<Vec<u32>> =
            left.iter().map(|own| end.checked_next_multiple_of(own.raised_alignment())).collect();
        let (start, index) = starts?.into_iter().zip(0..).min()?;
        let variable = left.remove(index);
        arrays.push(variable.at(Space::Shared, start)?);
        end = start + variable.bytes;
    }
    Some((arrays, end))
}

/// `own` are declared in the kernel. Any of `strays` may be used by it too.
pub fn shared_arrays(own: &[Variable], strays: &[Variable], shared_bytes: u32) -> Option<Vec<Array>> {
    let with = |subset: u32| {
        let chosen = (0..).zip(strays).take(MAX_STRAYS).filter(|(bit, _)| subset >> bit & 1 == 1);
        lay_out(own.iter().chain(chosen.map(|(_, stray)| stray)).collect())
    };
    let layouts: Vec<_> = (0..1 << strays.len().min(MAX_STRAYS)).filter_map(with).collect();
    // The memory that a launch adds may be aligned too.
    let fitting =
        |padding: u32| layouts.iter().filter(move |(_, end)| shared_bytes.checked_sub(*end) == Some(padding));
    let mut best = (0..WIDEST_ACCESS).map(fitting).find(|layouts| layouts.clone().next().is_some())?;
    let (Some((arrays, _)), None) = (best.next(), best.next()) else { return None };
    let added = Array {
        name: "extern __shared__".to_owned(),
        space: Space::Shared,
        extent: ArrayExtent::Rest(shared_bytes),
        declared_at: None,
    };
    Some(arrays.iter().cloned().chain([added]).collect())
}
