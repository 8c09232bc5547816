//! The process that loaded the library, and what it was built for.

use crate::abi::Rocm;
use std::ffi::CStr;
use std::sync::LazyLock;

pub use anywarp_ffi::host::*;

/// Told by the name under which the library was loaded.
pub static ROCM: LazyLock<Rocm> = LazyLock::new(|| {
    // SAFETY: zeros are a valid `Dl_info`, and the name lives as long as the library.
    let path = unsafe {
        let mut info = std::mem::zeroed();
        (libc::dladdr(print as *const _, &mut info) != 0).then(|| CStr::from_ptr(info.dli_fname))
    };
    if path.is_some_and(|path| path.to_bytes().ends_with(b".so.5")) { Rocm::Five } else { Rocm::Six }
});
