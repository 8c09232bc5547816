//! The processors whose code is supported, and the choice of a bundle's entry by them.

use super::{bundle, elf};
use anywarp_ir::{Error, Result};
use std::borrow::Cow;

/// Its code runs on each of the others.
pub const GENERIC_PROCESSOR: &str = "gfx11-generic";

/// By the low byte of the ELF flags.
pub const PROCESSORS: [(u32, &str); 9] = [
    (0x41, "gfx1100"),
    (0x46, "gfx1101"),
    (0x47, "gfx1102"),
    (0x44, "gfx1103"),
    (0x43, "gfx1150"),
    (0x4a, "gfx1151"),
    (0x55, "gfx1152"),
    (0x58, "gfx1153"),
    (0x54, GENERIC_PROCESSOR),
];

/// The names that a device can have.
pub fn processors() -> impl Iterator<Item = &'static str> {
    PROCESSORS.into_iter().map(|(_, name)| name).filter(|&name| name != GENERIC_PROCESSOR)
}

pub fn other_processor(found: &str) -> Error {
    Error::unsupported(format!(
        "the code is for {found}, and only gfx1100 to gfx1103 and gfx1150 to gfx1153 are supported"
    ))
}

/// The processor in a target such as `amdgcn-amd-amdhsa--gfx90a:xnack-`.
pub fn processor_in(target: &str) -> &str {
    target.find("gfx").map_or(target, |start| target[start..].split(':').next().unwrap_or_default())
}

fn supported(target: &str) -> Option<&'static str> {
    PROCESSORS.into_iter().map(|(_, name)| name).find(|&name| name == processor_in(target))
}

/// The supported processors that a bundle or a code object has code for.
pub fn processors_in(bytes: &[u8]) -> Result<Vec<&'static str>> {
    if bytes.starts_with(bundle::COMPRESSED_MAGIC) {
        return processors_in(&bundle::decompress(bytes)?);
    }
    if !bytes.starts_with(bundle::MAGIC) {
        return Ok(elf::processor(bytes).into_iter().collect());
    }
    Ok(bundle::entries(bytes)?.iter().filter_map(|(target, _)| supported(target)).collect())
}

/// A bundle's code object for `processor`, or else its generic one, or else its first that is supported.
/// What is no bundle is given back as it is.
pub fn unbundle<'a>(bytes: &'a [u8], processor: Option<&str>) -> Result<Cow<'a, [u8]>> {
    if bytes.starts_with(bundle::COMPRESSED_MAGIC) {
        return Ok(unbundle(&bundle::decompress(bytes)?, processor)?.into_owned().into());
    }
    if !bytes.starts_with(bundle::MAGIC) {
        return Ok(bytes.into());
    }
    let entries = bundle::entries(bytes)?;
    let rank = |own: &str| processor.map(|wanted| (own != wanted, own != GENERIC_PROCESSOR));
    let usable = entries.iter().filter_map(|(target, contents)| Some((supported(target)?, *contents)));
    match usable.min_by_key(|(own, _)| rank(own)) {
        Some((_, contents)) => Ok(contents.into()),
        None if entries.is_empty() => Err(Error::malformed("the offload bundle holds no device code")),
        None => {
            let found: Vec<&str> = entries.iter().map(|(target, _)| processor_in(target)).collect();
            Err(other_processor(&found.join(", ")))
        }
    }
}
