//! Tells what a module is by its content.

use anywarp_amdgpu::is_code_object;
use anywarp_clspirv::is_spirv;
use anywarp_ptx::fat_binary::{self, is_fat_binary};
use anywarp_ptx::is_ptx;
use anywarp_runtime::{Error, ErrorKind, Result};
use std::borrow::Cow;

pub enum Format<'a> {
    CodeObject,
    Spirv,
    /// Also a fat binary.
    Ptx,
    Job(&'a str),
    IrText(&'a str),
}

const ELF_MACHINE_OFFSET: usize = 18;
const ELF_MACHINE_CUDA: u16 = 190;

pub fn recognise(bytes: &[u8]) -> Result<Format<'_>> {
    if is_code_object(bytes) {
        return Ok(Format::CodeObject);
    }
    if is_spirv(bytes) {
        return Ok(Format::Spirv);
    }
    if is_ptx(bytes) || is_fat_binary(bytes) {
        return Ok(Format::Ptx);
    }
    refuse_executables(bytes)?;
    let text = std::str::from_utf8(bytes).unwrap_or_default().trim_start_matches('\u{feff}');
    let first_line = text
        .lines()
        .map(str::trim)
        .find(|line| !line.is_empty() && !line.starts_with(';'))
        .unwrap_or_default();
    if first_line.starts_with(['{', '[']) {
        return Ok(Format::Job(text));
    }
    if first_line.split_whitespace().next() == Some("kernel") {
        return Ok(Format::IrText(text));
    }
    let problem = if bytes.is_empty() {
        "the file is empty"
    } else {
        "this is not an AMD code object or SPIR-V, nor PTX, a JSON job or IR text in UTF-8; raw SASS needs `--arch` and `--stage`"
    };
    Err(Error::new(ErrorKind::Malformed, problem))
}

/// The text of PTX, which may be in a fat binary.
pub fn ptx_in(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    refuse_executables(bytes)?;
    Ok(if is_fat_binary(bytes) { fat_binary::ptx(bytes)? } else { bytes.into() })
}

/// Fails for an ELF file that is no AMD code object.
pub fn refuse_executables(bytes: &[u8]) -> Result<()> {
    if !bytes.starts_with(b"\x7fELF") || is_code_object(bytes) {
        return Ok(());
    }
    let machine =
        bytes.get(ELF_MACHINE_OFFSET..).and_then(<[u8]>::first_chunk).copied().map(u16::from_le_bytes);
    let problem = match machine {
        Some(ELF_MACHINE_CUDA) => format!("this is a CUDA cubin: {}", fat_binary::ONLY_MACHINE_CODE),
        _ => "this is an ELF file for another kind of processor, which is not supported".to_owned(),
    };
    Err(Error::new(ErrorKind::Unsupported, problem))
}

/// Fails for the formats that anywarp knows, and that are not raw SASS.
pub fn refuse_foreign(bytes: &[u8]) -> Result<()> {
    refuse_executables(bytes)?;
    let (kind, what) = match bytes {
        _ if is_code_object(bytes) => (ErrorKind::Malformed, "AMD code"),
        _ if is_spirv(bytes) => (ErrorKind::Unsupported, "a SPIR-V module"),
        _ if is_fat_binary(bytes) => (ErrorKind::Unsupported, "a CUDA fat binary"),
        _ if is_ptx(bytes) => (ErrorKind::Unsupported, "PTX"),
        _ => return Ok(()),
    };
    Err(Error::new(kind, format!("this is {what}, and not raw SASS")))
}
