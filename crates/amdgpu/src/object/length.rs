//! Finds where a code object or bundle ends, since a HIP program gives only its start.

use super::bundle::{COMPRESSED_MAGIC, MAGIC};
use anywarp_ir::{Error, MAX_MODULE_BYTES, Result};
use object::Endianness;
use object::elf::{ELFMAG, FileHeader64};
use std::mem::offset_of;

type Header = FileHeader64<Endianness>;

/// `read` fills a slice from an offset, and says whether that memory exists.
pub fn stored_length(read: impl Fn(u64, &mut [u8]) -> bool) -> Result<u64> {
    let damaged = || Error::malformed("the code object or offload bundle is truncated or damaged");
    let number = |offset: u64, bytes: usize| {
        let mut value = [0; 8];
        let is_there = offset < MAX_MODULE_BYTES && read(offset, &mut value[..bytes]);
        is_there.then(|| u64::from_le_bytes(value)).ok_or_else(damaged)
    };
    let starts_with = |magic: &[u8]| {
        let mut start = vec![0; magic.len()];
        read(0, &mut start) && start == magic
    };
    let length = if starts_with(&ELFMAG) {
        // Linkers put the section headers last.
        let field = |offset: usize, bytes| number(offset as u64, bytes);
        let table = field(offset_of!(Header, e_shnum), 2)? * field(offset_of!(Header, e_shentsize), 2)?;
        field(offset_of!(Header, e_shoff), 8)?.saturating_add(table)
    } else if starts_with(COMPRESSED_MAGIC) {
        match number(4, 2)? {
            1 => {
                return Err(Error::unsupported("version 1 of compressed bundles does not say where it ends"));
            }
            version => number(8, if version == 2 { 4 } else { 8 })?,
        }
    } else if starts_with(MAGIC) {
        let (mut entry, mut end) = (MAGIC.len() as u64 + 8, 0);
        for _ in 0..number(MAGIC.len() as u64, 8)? {
            end = number(entry, 8)?.saturating_add(number(entry + 8, 8)?).max(end);
            entry = number(entry + 16, 8)?.saturating_add(entry + 24);
        }
        end.max(entry)
    } else {
        return Err(Error::malformed("this is neither an AMD code object nor an offload bundle"));
    };
    if length > MAX_MODULE_BYTES { Err(damaged()) } else { Ok(length) }
}
