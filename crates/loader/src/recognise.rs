//! Tells what a module is by its content.

use anywarp_amdgpu::is_code_object;
use anywarp_clspirv::is_spirv;
use anywarp_runtime::{Error, ErrorKind, Result};

pub enum Format<'a> {
    CodeObject,
    Spirv,
    Job(&'a str),
    IrText(&'a str),
}

const ELF_MACHINE_OFFSET: usize = 18;
const ELF_MACHINE_CUDA: u16 = 190;
const FAT_BINARY_MAGICS: [u32; 2] = [0xba55_ed50, 0x4662_43b1];

pub fn recognise(bytes: &[u8]) -> Result<Format<'_>> {
    if is_code_object(bytes) {
        return Ok(Format::CodeObject);
    }
    if is_spirv(bytes) {
        return Ok(Format::Spirv);
    }
    refuse_foreign(bytes)?;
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
        "this is not an AMD code object or SPIR-V, nor a JSON job or IR text in UTF-8; raw SASS needs `--arch` and `--stage`"
    };
    Err(Error::new(ErrorKind::Malformed, problem))
}

/// Fails for the formats that anywarp knows, and that are not raw SASS.
pub fn refuse_foreign(bytes: &[u8]) -> Result<()> {
    let magic = bytes.first_chunk().copied().map(u32::from_le_bytes);
    let machine =
        bytes.get(ELF_MACHINE_OFFSET..).and_then(<[u8]>::first_chunk).copied().map(u16::from_le_bytes);
    let has_directive = |name| {
        std::str::from_utf8(bytes)
            .is_ok_and(|text| text.lines().any(|line| line.trim_start().starts_with(name)))
    };
    let what = match (bytes.starts_with(b"\x7fELF"), machine, magic) {
        (true, Some(ELF_MACHINE_CUDA), _) => "a CUDA cubin",
        _ if is_code_object(bytes) => {
            return Err(Error::new(ErrorKind::Malformed, "this is AMD code, and not raw SASS"));
        }
        (true, ..) => "an ELF file for another kind of processor",
        (_, _, Some(magic)) if FAT_BINARY_MAGICS.contains(&magic) => "a CUDA fat binary",
        _ if is_spirv(bytes) => {
            return Err(Error::new(ErrorKind::Unsupported, "this is a SPIR-V module, and not raw SASS"));
        }
        _ if has_directive(".version") && has_directive(".target") => "PTX",
        _ => return Ok(()),
    };
    Err(Error::new(ErrorKind::Unsupported, format!("this is {what}, which is not supported")))
}
