//! The process that loaded the library, and what it was built for.

use crate::abi::{Address, Dialect};
use std::ffi::CStr;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

pub use anywarp_driver::host::*;

/// What the dynamic linker knows of the executable or library that an address lies in.
fn file_at(address: Address) -> Option<libc::Dl_info> {
    // SAFETY: zeros are a valid `Dl_info`, and the address is not followed.
    unsafe {
        let mut info = std::mem::zeroed();
        (libc::dladdr(address as *const _, &mut info) != 0).then_some(info)
    }
}

/// Where that file starts.
pub fn file_base(address: Address) -> Option<usize> {
    file_at(address).map(|file| file.dli_fbase.addr())
}

/// The path that this library was loaded by.
pub fn own_path() -> &'static [u8] {
    // SAFETY: the name lives as long as the library.
    let path = file_at(print as *const () as Address).map(|file| unsafe { CStr::from_ptr(file.dli_fname) });
    path.map_or(b"", CStr::to_bytes)
}

static DIALECT: OnceLock<Dialect> = OnceLock::new();

pub extern "C" fn speak_cuda() {
    _ = DIALECT.set(Dialect::Cuda);
    crate::exports::IS_CUDA_13.store(own_path().ends_with(b".so.13"), Relaxed);
}

/// ROCm's version is told by the name under which the library was loaded.
pub fn dialect() -> Dialect {
    *DIALECT.get_or_init(|| match own_path() {
        path if path.ends_with(b".so.5") => Dialect::Rocm5,
        path if path.ends_with(b".so.7") => Dialect::Rocm7,
        _ => Dialect::Rocm6,
    })
}

pub fn is_cuda() -> bool {
    dialect() == Dialect::Cuda
}
