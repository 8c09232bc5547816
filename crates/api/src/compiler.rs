//! hiprtc, which goes to the ROCm compiler that the user has installed.

use crate::host::say_once;
use std::ffi::CString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::LazyLock;

type Function = unsafe extern "C" fn(u64, u64, u64, u64, u64, u64, u64, u64) -> u64;

/// `HIPRTC_ERROR_INTERNAL_ERROR`.
const INTERNAL_ERROR: u64 = 11;
const NAMES: [&str; 3] = ["libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5"];
const ROCM_FOLDER: &str = "/opt/rocm/lib";
/// Debian's ROCm 5 has hiprtc inside its own HIP runtime. The `.` tells this path from one that a program asks for.
pub const DEBIAN_RUNTIME: &str = "/usr/lib/x86_64-linux-gnu/./libamdhip64.so.5";

static LIBRARY: LazyLock<Option<usize>> = LazyLock::new(|| {
    let in_rocm = NAMES.map(|name| PathBuf::from(ROCM_FOLDER).join(name));
    NAMES.map(PathBuf::from).into_iter().chain(in_rocm).chain([DEBIAN_RUNTIME.into()]).find_map(|path| {
        let path = CString::new(path.into_os_string().into_vec()).ok()?;
        // SAFETY: the name ends in a zero.
        let library = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY) };
        (!library.is_null()).then(|| library.expose_provenance())
    })
});

fn find(name: &str) -> Option<Function> {
    let (library, symbol) = (std::ptr::with_exposed_provenance_mut((*LIBRARY)?), CString::new(name).ok()?);
    // SAFETY: the library stays loaded.
    let address = unsafe { libc::dlsym(library, symbol.as_ptr()) };
    // That path may itself lead to this library.
    let is_own =
        crate::host::file_base(address.addr() as u64) == crate::host::file_base(find as *const () as u64);
    // SAFETY: a function ignores the arguments that it lacks. A null pointer is `None`.
    unsafe { std::mem::transmute::<*mut libc::c_void, Option<Function>>(address) }.filter(|_| !is_own)
}

pub fn call(name: &str, [a, b, c, d, e, f, g, h]: [u64; 8]) -> u64 {
    match find(name) {
        // SAFETY: the arguments are the caller's.
        Some(function) => unsafe { function(a, b, c, d, e, f, g, h) },
        None if name == "hiprtcGetErrorString" => {
            c"ROCm's compiler is not installed".as_ptr().expose_provenance() as u64
        }
        None => {
            say_once(format!(
                "{name}: compiling source needs ROCm's libhiprtc; install hip-runtime-amd, or Debian's hipcc"
            ));
            INTERNAL_ERROR
        }
    }
}
