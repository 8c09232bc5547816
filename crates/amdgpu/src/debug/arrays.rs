//! Finds a kernel's variables in shared and local memory among the entries of its DWARF.

use super::Reader;
use super::layout::{Variable, shared_arrays};
use anywarp_ir::{Array, ArrayExtent, SourceFrame, Space, overlap};
use gimli::{AttributeValue, DwAt, Dwarf, Operation, Reader as _, UnitOffset};

type Entry<'a> = gimli::DebuggingInformationEntry<'a, 'a, Reader>;

/// The address space of shared memory, by LLVM's AMDGPU guide.
const SHARED_SPACE: u64 = 2;
/// Of types that are made of others.
const MAX_DEPTH: u32 = 32;
const MAX_VARIABLES: usize = 256;
const POINTER_BYTES: u64 = 8;

enum Storage {
    Shared,
    /// At this offset of the function's frame.
    Frame(u32),
}

/// Whose an entry is.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Kernel,
    /// A variable outside functions, or of one that only exists inlined.
    Unknown,
    Other,
}

struct Unit<'a>(gimli::UnitRef<'a, Reader>);

/// For the kernel whose code starts at `entry`.
pub fn of_kernel(dwarf: &Dwarf<Reader>, entry: u64, shared_bytes: u32) -> Option<Vec<Array>> {
    let mut headers = dwarf.units();
    while let Some(header) = headers.next().ok()? {
        let unit = dwarf.unit(header).ok()?;
        if let Some(arrays) = Unit(unit.unit_ref(dwarf)).arrays(entry, shared_bytes) {
            return Some(arrays);
        }
    }
    None
}

/// Variables that are never live together may share their place.
fn without_overlaps(arrays: Vec<Array>) -> impl Iterator<Item = Array> {
    let extent =
        |array: &Array| if let ArrayExtent::Fixed(bytes) = &array.extent { bytes.clone() } else { 0..0 };
    let extents: Vec<_> = arrays.iter().map(extent).collect();
    arrays
        .into_iter()
        .filter(move |array| extents.iter().filter(|other| overlap(other, &extent(array))).count() == 1)
}

impl Unit<'_> {
    /// `None` if the kernel is not in this unit.
    fn arrays(&self, kernel: u64, shared_bytes: u32) -> Option<Vec<Array>> {
        let (mut own, mut strays, mut locals) = (Vec::new(), Vec::new(), Vec::new());
        let (mut entries, mut owners, mut has_kernel) = (self.0.entries(), Vec::new(), false);
        while let Some((step, entry)) = entries.next_dfs().ok()? {
            owners.truncate(owners.len().checked_add_signed(step - 1).unwrap_or(0));
            let owner = match (entry.tag(), self.start(entry)) {
                (gimli::DW_TAG_subprogram, Some(start)) if start == kernel => Owner::Kernel,
                (gimli::DW_TAG_subprogram, Some(_)) => Owner::Other,
                _ => owners.last().copied().unwrap_or(Owner::Unknown),
            };
            owners.push(owner);
            has_kernel |= owner == Owner::Kernel;
            if entry.tag() != gimli::DW_TAG_variable
                || own.len() + strays.len() + locals.len() == MAX_VARIABLES
            {
                continue;
            }
            match (self.storage(entry), owner) {
                (Some(Storage::Shared), Owner::Kernel) => own.extend(self.variable(entry)),
                (Some(Storage::Shared), Owner::Unknown) => {
                    strays.extend(self.variable(entry).filter(|new| !strays.contains(new)))
                }
                (Some(Storage::Frame(offset)), Owner::Kernel) => {
                    locals
                        .extend(self.variable(entry).and_then(|variable| variable.at(Space::Local, offset)));
                }
                _ => {}
            }
        }
        let shared = || shared_arrays(&own, &strays, shared_bytes).unwrap_or_default();
        has_kernel.then(|| shared().into_iter().chain(without_overlaps(locals)).collect())
    }

    fn start(&self, entry: &Entry) -> Option<u64> {
        self.0.attr_address(entry.attr_value(gimli::DW_AT_low_pc).ok()??).ok()?
    }

    fn storage(&self, variable: &Entry) -> Option<Storage> {
        let mut operations =
            variable.attr_value(gimli::DW_AT_location).ok()??.exprloc_value()?.operations(self.0.encoding());
        let all: Vec<_> = std::iter::from_fn(|| operations.next().ok()?).collect();
        match all[..] {
            [Operation::FrameOffset { offset }] => offset.try_into().ok().map(Storage::Frame),
            [
                _,
                Operation::UnsignedConstant { value: SHARED_SPACE },
                Operation::Swap,
                Operation::Deref { space: true, .. },
            ] => Some(Storage::Shared),
            _ => None,
        }
    }

    fn referred(&self, entry: &Entry, name: DwAt) -> Option<Entry<'_>> {
        let AttributeValue::UnitRef(offset) = entry.attr_value(name).ok()?? else { return None };
        self.0.entry(offset).ok()
    }

    fn number(entry: &Entry, name: DwAt) -> Option<u64> {
        entry.attr_value(name).ok()??.udata_value()
    }

    fn text(&self, value: AttributeValue<Reader>) -> Option<String> {
        Some(self.0.attr_string(value).ok()?.to_string_lossy().ok()?.into_owned())
    }

    fn variable(&self, entry: &Entry) -> Option<Variable> {
        // That of an inlined function is described where the function is.
        let origin = self.referred(entry, gimli::DW_AT_abstract_origin);
        let entry = origin.as_ref().unwrap_or(entry);
        let bytes =
            self.size(&self.referred(entry, gimli::DW_AT_type)?, MAX_DEPTH).filter(|&bytes| bytes > 0)?;
        Some(Variable {
            name: self.text(entry.attr_value(gimli::DW_AT_name).ok()??)?,
            bytes: bytes.try_into().ok()?,
            alignment: Self::number(entry, gimli::DW_AT_alignment).unwrap_or(1).try_into().ok()?,
            declared_at: self.declaration(entry),
        })
    }

    fn declaration(&self, entry: &Entry) -> Option<SourceFrame> {
        let AttributeValue::FileIndex(index) = entry.attr_value(gimli::DW_AT_decl_file).ok()?? else {
            return None;
        };
        let header = self.0.line_program.as_ref()?.header();
        let file = header.file(index)?;
        let parts = [header.directory(0), file.directory(header), Some(file.path_name())];
        let path: std::path::PathBuf =
            parts.into_iter().flatten().filter_map(|part| self.text(part)).collect();
        Some(SourceFrame::new(
            None,
            path.to_string_lossy(),
            Self::number(entry, gimli::DW_AT_decl_line)?.try_into().ok()?,
            0,
        ))
    }

    fn size(&self, ty: &Entry, depth: u32) -> Option<u64> {
        let inner = || self.size(&self.referred(ty, gimli::DW_AT_type)?, depth.checked_sub(1)?);
        match (Self::number(ty, gimli::DW_AT_byte_size), ty.tag()) {
            (Some(bytes), _) => Some(bytes),
            (_, gimli::DW_TAG_pointer_type | gimli::DW_TAG_reference_type) => Some(POINTER_BYTES),
            (_, gimli::DW_TAG_array_type) => inner()?.checked_mul(self.elements(ty.offset())?),
            _ => inner(),
        }
    }

    /// Over all dimensions of an array type.
    fn elements(&self, array: UnitOffset) -> Option<u64> {
        let mut tree = self.0.entries_tree(Some(array)).ok()?;
        let mut dimensions = tree.root().ok()?.children();
        let mut product = 1u64;
        while let Some(dimension) = dimensions.next().ok()? {
            product = product.checked_mul(Self::number(dimension.entry(), gimli::DW_AT_count)?)?;
        }
        Some(product)
    }
}
