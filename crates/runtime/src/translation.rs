//! A kernel's translation for a Vulkan device, which is kept on disk between runs.

use crate::cache::BUILD;
use crate::{CacheEntry, Program};
use anywarp_ir::{HiddenValue, Result, Shape};
use anywarp_lower::Exactness;
use anywarp_opt::{is_dumping, wanted_addresses};
use anywarp_spirv::{Profile, Shader};

/// The shader, and the addresses that it must be supplied with.
pub fn translate(
    program: &Program,
    shape: &Shape,
    profile: &Profile,
    exactness: Exactness,
) -> Result<(Shader, Vec<HiddenValue>)> {
    // A profile is all that a translation knows of its device.
    let options = format!("{shape:?} {exactness:?} {profile:?}");
    let entry = CacheEntry::new("kernels", &[BUILD.as_bytes(), &program.identity()?, options.as_bytes()]);
    CacheEntry::get_or_make(entry.filter(|_| !is_dumping()), || {
        let function = program.specialized(shape)?;
        let wanted = wanted_addresses(&function);
        Ok((anywarp_spirv::translate(function, profile, exactness)?, wanted))
    })
}
