//! The container in which a CUDA program keeps its code for several GPUs. ZLUDA describes the format.

use crate::MAX_BYTES;
use anywarp_ir::{Error, Result};
use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;

const MAGIC: [u8; 4] = 0xba55_ed50u32.to_le_bytes();
pub const HEADER_BYTES: usize = 16;
const HEADER_SIZE: Range<usize> = 6..8;
const FILES_SIZE: Range<usize> = 8..16;

// The fields of each file's header.
const KIND: Range<usize> = 0..2;
const FILE_HEADER_SIZE: Range<usize> = 4..8;
const PAYLOAD_SIZE: Range<usize> = 8..12;
const COMPRESSED_SIZE: Range<usize> = 16..20;
const GENERATION: Range<usize> = 28..32;
const FLAGS: Range<usize> = 40..48;
const EXPANDED_SIZE: Range<usize> = 56..64;

const KIND_PTX: u64 = 1;
const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;
const LATEST_GENERATION: u64 = 89;

pub const ONLY_MACHINE_CODE: &str = "it holds only machine code for NVIDIA's GPUs, and no PTX; build it with PTX, as `--cuda-include-ptx=all` or `code=compute_80` does";

struct File<'a> {
    header: &'a [u8],
    payload: &'a [u8],
}

fn damaged() -> Error {
    Error::malformed("the fat binary is damaged or cut short")
}

fn field(header: &[u8], bytes: Range<usize>) -> Result<u64> {
    Ok(header.get(bytes).ok_or_else(damaged)?.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)))
}

fn take<'a>(rest: &mut &'a [u8], bytes: u64) -> Result<&'a [u8]> {
    rest.split_off(..usize::try_from(bytes).map_err(|_| damaged())?).ok_or_else(damaged)
}

pub fn is_fat_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC)
}

/// Of the whole container, from its first [`HEADER_BYTES`].
pub fn length(header: &[u8]) -> Result<u64> {
    field(header, HEADER_SIZE)?.checked_add(field(header, FILES_SIZE)?).ok_or_else(damaged)
}

fn files(container: &[u8]) -> Result<Vec<File<'_>>> {
    let mut rest = take(&mut { container }, length(container)?)?;
    take(&mut rest, field(container, HEADER_SIZE)?)?;
    let mut files = Vec::new();
    while rest.len() >= EXPANDED_SIZE.end {
        let header_size = field(rest, FILE_HEADER_SIZE)?;
        let header = take(&mut rest, header_size)?;
        let size = field(header, PAYLOAD_SIZE)?.max(field(header, COMPRESSED_SIZE)?);
        files.push(File { header, payload: take(&mut rest, size)? });
    }
    Ok(files)
}

impl<'a> File<'a> {
    fn contents(&self) -> Result<Cow<'a, [u8]>> {
        let flags = field(self.header, FLAGS)?;
        if flags & (LZ4 | ZSTD) == 0 {
            return Ok(self.payload.into());
        }
        let packed = take(&mut { self.payload }, field(self.header, COMPRESSED_SIZE)?)?;
        let size = field(self.header, EXPANDED_SIZE)?;
        if size > MAX_BYTES as u64 {
            return Err(Error::limit(format!("PTX has at most {MAX_BYTES} bytes")));
        }
        if flags & LZ4 != 0 {
            return lz4_flex::block::decompress(packed, size as usize).map(Cow::Owned).map_err(|_| damaged());
        }
        let mut whole = Vec::new();
        let decoder = ruzstd::decoding::StreamingDecoder::new(packed).map_err(|_| damaged())?;
        decoder.take(size).read_to_end(&mut whole).map_err(|_| damaged())?;
        Ok(whole.into())
    }
}

/// The PTX for the latest GPU that is supported, or else for the earliest of the others.
pub fn ptx(container: &[u8]) -> Result<Cow<'_, [u8]>> {
    let mut candidates = Vec::new();
    for file in files(container)? {
        let generation = field(file.header, GENERATION)?;
        if field(file.header, KIND)? == KIND_PTX {
            candidates.push(((generation > LATEST_GENERATION, generation.abs_diff(LATEST_GENERATION)), file));
        }
    }
    let best = candidates.into_iter().min_by_key(|(rank, _)| *rank);
    best.ok_or_else(|| Error::unsupported(ONLY_MACHINE_CODE))?.1.contents()
}
