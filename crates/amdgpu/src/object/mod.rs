//! Loads a code object: a linked ELF file whose addresses count from 0.

mod bundle;
mod descriptor;
mod elf;
mod length;
mod metadata;
mod processors;

pub use descriptor::{Descriptor, UserValue};
pub use length::stored_length;
pub use metadata::KernelNote;
pub use processors::{GENERIC_PROCESSOR, processors, processors_in, unbundle};

use crate::debug::DebugInfo;
use anywarp_ir::{Error, ModuleImage, Result, SourceFrame};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

pub struct CodeObject {
    pub processor: &'static str,
    pub image: Arc<ModuleImage>,
    /// Whether it has a section of data that can be written.
    pub has_variables: bool,
    notes: Vec<KernelNote>,
    code: Vec<Range<u64>>,
    /// The address and size of each.
    symbols: BTreeMap<String, (u64, u64)>,
    /// The name of the function at each address, other than kernels. An indirect call may lead to any.
    pub(crate) functions: BTreeMap<u32, String>,
    /// The entries of the global offset table, which never change: an address, or the name that nothing defines.
    pub(crate) links: BTreeMap<u32, std::result::Result<u32, String>>,
    pub(crate) debug: Option<DebugInfo>,
}

#[derive(Clone, Copy)]
pub struct EntryPoint<'a> {
    pub(crate) object: &'a CodeObject,
    pub(crate) note: &'a KernelNote,
}

/// Whether [`CodeObject::load`] is the one to judge these bytes.
pub fn is_code_object(bytes: &[u8]) -> bool {
    elf::is_for_amd(bytes) || bytes.starts_with(bundle::MAGIC) || bytes.starts_with(bundle::COMPRESSED_MAGIC)
}

/// A code object or a bundle for `processor`, as a compressed bundle. Anything else stays as it is.
pub fn compressed<'a>(file: &'a [u8], processor: &str) -> Cow<'a, [u8]> {
    if elf::is_for_amd(file) {
        bundle::compress(&bundle::around(file, processor)).into()
    } else if file.starts_with(bundle::MAGIC) {
        bundle::compress(file).into()
    } else {
        file.into()
    }
}

impl CodeObject {
    /// Of a bundle, this takes the first entry for a processor that is supported.
    pub fn load(bytes: &[u8]) -> Result<Self> {
        elf::load(&unbundle(bytes, None)?)
    }

    pub fn kernels(&self) -> impl Iterator<Item = EntryPoint<'_>> {
        self.notes.iter().map(|note| EntryPoint { object: self, note })
    }

    pub fn kernel(&self, index: usize) -> EntryPoint<'_> {
        EntryPoint { object: self, note: &self.notes[index] }
    }

    /// The address and the size of a global variable.
    pub fn symbol(&self, name: &str) -> Option<(u64, u64)> {
        self.symbols
            .get(name)
            .copied()
            .filter(|&(address, size)| address.saturating_add(size) <= self.image.size)
    }

    /// Where the instruction at an address came from, with each call that the compiler inlined on the way.
    pub fn source_frames(&self, address: u32) -> Vec<SourceFrame> {
        self.debug.as_ref().map(|debug| debug.frames(address)).unwrap_or_default()
    }

    /// The first value of a global variable of four bytes.
    pub fn word(&self, name: &str) -> Result<Option<u32>> {
        let Some(&(address, size)) = self.symbols.get(name) else { return Ok(None) };
        if size != 4 {
            return Err(Error::malformed(format!("the global `{name}` has {size} bytes, not 4")));
        }
        Ok(Some(self.image.bytes_from(address).first_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes))))
    }

    /// Empty unless `address` is in the code.
    pub(crate) fn code_from(&self, address: u32) -> &[u8] {
        let is_code =
            address.is_multiple_of(4) && self.code.iter().any(|range| range.contains(&address.into()));
        if is_code { self.image.bytes_from(address.into()) } else { &[] }
    }

    pub(crate) fn symbol_at(&self, address: u32) -> Option<&str> {
        self.symbols.iter().find(|(_, (at, _))| *at == address.into()).map(|(name, _)| name.as_str())
    }
}

impl<'a> EntryPoint<'a> {
    pub fn name(self) -> &'a str {
        &self.note.name
    }

    /// Where each argument that the caller gives lies in the argument block, and whether it is a pointer.
    pub fn arguments(self) -> impl Iterator<Item = (Range<usize>, bool)> + use<'a> {
        let given = self.note.arguments.iter().filter(|argument| !argument.kind.starts_with("hidden_"));
        given.map(|argument| {
            let start = argument.offset as usize;
            (start..start + argument.bytes as usize, argument.kind == "global_buffer")
        })
    }

    pub(crate) fn descriptor(self) -> Result<Descriptor> {
        let missing = || Error::malformed(format!("its descriptor `{}` is missing", self.note.symbol));
        let &(address, _) = self.object.symbols.get(&self.note.symbol).ok_or_else(missing)?;
        Descriptor::new(self.object.image.bytes_from(address).first_chunk().ok_or_else(missing)?, address)
    }
}
