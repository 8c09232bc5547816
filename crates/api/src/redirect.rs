//! Leads the dynamic linker to this library wherever a program looks for ROCm's or CUDA's: in its `DT_RPATH`, or at a whole path.
//!
//! `anywarp exec` names the library in `LD_AUDIT`, so the linker loads a second copy apart, and shows it each path that it tries.
//! See `rtld-audit(7)`.

use crate::host::own_path;
use std::ffi::{CStr, CString, c_char, c_uint};
use std::sync::LazyLock;

/// `exec` has put a link of each of its library's names beside this copy. A name without a version stands for any other.
#[rustfmt::skip]
const NAMES: [&str; 8] = [
    "libamdhip64.so.5", "libamdhip64.so.6", "libamdhip64.so.7", "libamdhip64.so",
    "libcudart.so.12", "libcudart.so.13", "libcuda.so.1", "libcuda.so",
];

static LINKS: LazyLock<[Option<CString>; NAMES.len()]> = LazyLock::new(|| {
    NAMES.map(|name| {
        let is_own = name.starts_with("libcuda") == crate::host::is_cuda();
        CString::new([split(own_path())?.0, b"/", name.as_bytes()].concat()).ok().filter(|_| is_own)
    })
});

/// Into the folder and the file's name.
fn split(path: &[u8]) -> Option<(&[u8], &[u8])> {
    let slash = path.iter().rposition(|&byte| byte == b'/')?;
    Some((&path[..slash], &path[slash + 1..]))
}

/// The index of the link that stands in for `path`.
///
/// A bare name is left alone, since the linker must know the library by it. It goes on to try paths.
fn stand_in(path: &[u8]) -> Option<usize> {
    if path == crate::compiler::DEBIAN_RUNTIME.as_bytes() {
        return None;
    }
    let (_, file) = split(path)?;
    NAMES.iter().position(|name| file.starts_with(name.as_bytes()))
}

#[unsafe(no_mangle)]
extern "C" fn la_version(_newest: c_uint) -> c_uint {
    1
}

#[unsafe(no_mangle)]
unsafe extern "C" fn la_objsearch(path: *const c_char) -> *const c_char {
    // SAFETY: the linker passes a whole name.
    let index = stand_in(unsafe { CStr::from_ptr(path) }.to_bytes());
    index.and_then(|index| LINKS[index].as_deref()).map_or(path, CStr::as_ptr)
}
