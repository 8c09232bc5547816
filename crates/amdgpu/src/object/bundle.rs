//! Clang's offload bundles, which hold a code object for each of several processors.

use anywarp_ir::{Error, MAX_MODULE_BYTES, Result};
use std::io::Read;

pub const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
pub const COMPRESSED_MAGIC: &[u8] = b"CCOB";
const HASH_BYTES: u64 = 8;
const ZLIB: u64 = 0;
const ZSTANDARD: u64 = 1;

fn damaged() -> Error {
    Error::malformed("the offload bundle is truncated or damaged")
}

fn take<'a>(rest: &mut &'a [u8], bytes: u64) -> Result<&'a [u8]> {
    usize::try_from(bytes).ok().and_then(|bytes| rest.split_off(..bytes)).ok_or_else(damaged)
}

fn number(rest: &mut &[u8], bytes: u64) -> Result<u64> {
    Ok(take(rest, bytes)?.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)))
}

/// A bundle with one code object.
pub fn around(code_object: &[u8], processor: &str) -> Vec<u8> {
    let target = format!("hipv4-amdgcn-amd-amdhsa--{processor}");
    let offset = MAGIC.len() + 4 * size_of::<u64>() + target.len();
    let fields = [1, offset, code_object.len(), target.len()].map(|field| (field as u64).to_le_bytes());
    [MAGIC, fields.as_flattened(), target.as_bytes(), code_object].concat()
}

/// In version 1, with zlib. The hash stays 0, since LLVM only prints it.
pub fn compress(bundle: &[u8]) -> Vec<u8> {
    const FASTEST: u8 = 1;
    let [version, method] = [1, ZLIB as u16].map(u16::to_le_bytes);
    let size = (bundle.len() as u32).to_le_bytes();
    let packed = miniz_oxide::deflate::compress_to_vec_zlib(bundle, FASTEST);
    [COMPRESSED_MAGIC, &version, &method, &size, &[0; HASH_BYTES as usize], &packed].concat()
}

pub fn decompress(bundle: &[u8]) -> Result<Vec<u8>> {
    let rest = &mut &bundle[COMPRESSED_MAGIC.len()..];
    let (version, method) = (number(rest, 2)?, number(rest, 2)?);
    let (total_field, size_field) = match version {
        1 => (0, 4),
        2 => (4, 4),
        3 => (8, 8),
        _ => {
            return Err(Error::unsupported(format!(
                "version {version} of compressed offload bundles is not supported"
            )));
        }
    };
    take(rest, total_field)?;
    let size = number(rest, size_field)?;
    take(rest, HASH_BYTES)?;
    if size > MAX_MODULE_BYTES {
        return Err(Error::limit(format!(
            "the offload bundle expands to {size} bytes, over the limit of {MAX_MODULE_BYTES}"
        )));
    }
    let mut whole = Vec::new();
    match method {
        ZLIB => {
            whole = miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(rest, size as usize)
                .map_err(|_| damaged())?
        }
        ZSTANDARD => {
            let decoder = ruzstd::decoding::StreamingDecoder::new(*rest).map_err(|_| damaged())?;
            decoder.take(size).read_to_end(&mut whole).map_err(|_| damaged())?;
        }
        _ => {
            return Err(Error::unsupported(format!(
                "the offload bundle's compression method {method} is not supported"
            )));
        }
    }
    if whole.len() as u64 == size && whole.starts_with(MAGIC) { Ok(whole) } else { Err(damaged()) }
}

/// Each entry for a device, with its target, such as `hipv4-amdgcn-amd-amdhsa--gfx1101`.
pub fn entries(bundle: &[u8]) -> Result<Vec<(String, &[u8])>> {
    let rest = &mut &bundle[MAGIC.len()..];
    let mut entries = Vec::new();
    for _ in 0..number(rest, 8)? {
        let (offset, size, name_bytes) = (number(rest, 8)?, number(rest, 8)?, number(rest, 8)?);
        let name = String::from_utf8_lossy(take(rest, name_bytes)?).into_owned();
        let contents = &mut { bundle };
        take(contents, offset)?;
        let contents = take(contents, size)?;
        entries.extend((!name.starts_with("host-")).then_some((name, contents)));
    }
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use crate::{compressed, unbundle};

    #[test]
    fn a_compressed_file_holds_the_same_code_object() {
        let bundle =
            std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/rdna/three.bundle")).unwrap();
        let code_object = unbundle(&bundle, None).unwrap();
        for file in [&bundle[..], &code_object] {
            let small = compressed(file, "gfx1102");
            assert!(small.len() < file.len() / 2);
            assert_eq!(unbundle(&small, None).unwrap(), code_object);
        }
    }
}
