//! The bytes of a module's file.
#![allow(unsafe_code)]

use crate::recognise::refuse_executables;
use anywarp_amdgpu::is_code_object;
use anywarp_clspirv::is_spirv;
use anywarp_ptx::fat_binary::is_fat_binary;
use anywarp_runtime::{MAX_MODULE_FILE_BYTES, MAX_TEXT_FILE_BYTES, Result, read_file_by_start};
use memmap2::Mmap;
use std::fs::File;
use std::path::Path;

/// Smaller files are quicker to read.
const LEAST_MAPPED_BYTES: u64 = 1 << 20;

/// It is only held while the module is loaded.
pub enum ModuleFile {
    Mapped(Mmap),
    Read(Vec<u8>),
}

/// A bundle has code for many processors, and only the pages of one are needed.
fn map_code_object(path: &Path) -> Option<Mmap> {
    let is_large =
        |about: &std::fs::Metadata| (LEAST_MAPPED_BYTES..=MAX_MODULE_FILE_BYTES).contains(&about.len());
    path.metadata().ok().filter(|about| about.is_file() && is_large(about))?;
    // SAFETY: as the dynamic linker does, this takes it that nobody rewrites a file of code in place while it is loaded.
    unsafe { Mmap::map(&File::open(path).ok()?) }.ok().filter(|bytes| is_code_object(bytes))
}

/// A file that is too large for its format is refused unread.
pub fn read_module(path: &Path) -> Result<ModuleFile> {
    if let Some(mapped) = map_code_object(path) {
        return Ok(ModuleFile::Mapped(mapped));
    }
    let most_bytes = |start: &[u8]| {
        if is_code_object(start) || is_fat_binary(start) {
            Ok(MAX_MODULE_FILE_BYTES)
        } else if is_spirv(start) {
            Ok(anywarp_clspirv::MAX_BYTES as u64)
        } else {
            refuse_executables(start).map(|()| MAX_TEXT_FILE_BYTES)
        }
    };
    read_file_by_start(path, most_bytes).map(ModuleFile::Read)
}

impl std::ops::Deref for ModuleFile {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            ModuleFile::Mapped(bytes) => bytes,
            ModuleFile::Read(bytes) => bytes,
        }
    }
}
