//! Where the program was when it called one of the C libraries.

use anywarp_ir::{CallStack, SourceFrame};
use std::ffi::{CStr, c_void};
use std::sync::{Arc, LazyLock};

/// Of the program's own, to keep and to show.
const MAX_CALLS: usize = 8;
const MAX_FRAMES: usize = 4;

/// Return addresses, innermost first.
struct Calls(Vec<usize>);

/// Where the executable or the library with this address starts, and its path.
fn module_of(address: usize) -> Option<(usize, String)> {
    let mut found = std::mem::MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `dladdr` takes any address, and on success fills in the structure with a string that lives while the module is loaded.
    unsafe {
        let found =
            (libc::dladdr(address as *const c_void, found.as_mut_ptr()) != 0).then(|| found.assume_init())?;
        Some((found.dli_fbase.addr(), CStr::from_ptr(found.dli_fname).to_string_lossy().into_owned()))
    }
}

pub fn capture() -> Arc<dyn CallStack> {
    static OWN: LazyLock<Option<usize>> =
        LazyLock::new(|| module_of(capture as *const () as usize).map(|(start, _)| start));
    let mut addresses = Vec::new();
    backtrace::trace(|frame| {
        addresses.push(frame.ip().addr());
        addresses.len() < 8 * MAX_CALLS
    });
    // Asking takes long, so this library's own calls are passed over by halving.
    let own = addresses.partition_point(|&address| module_of(address).map(|(start, _)| start) == *OWN);
    Arc::new(Calls(addresses.into_iter().skip(own).take(MAX_CALLS).collect()))
}

/// Several, where the compiler has inlined calls.
fn frames_at(address: usize) -> Vec<SourceFrame> {
    let (mut frames, mut function) = (Vec::new(), None);
    backtrace::resolve(address as *mut c_void, |symbol| {
        function = symbol.name().map(|name| String::from_utf8_lossy(name.as_bytes()).into_owned());
        if let (Some(file), Some(line)) = (symbol.filename(), symbol.lineno()) {
            frames.push(SourceFrame::new(
                function.clone(),
                file.to_string_lossy(),
                line,
                symbol.colno().unwrap_or(0),
            ));
        }
    });
    if let Some((start, path)) = module_of(address).filter(|_| frames.is_empty()) {
        let name = path.rsplit('/').next().unwrap_or_default();
        frames.push(SourceFrame::new(function, format!("{name}+{:#x}", address - start), 0, 0));
    }
    frames
}

/// Whether it only passes a call on: in HIP's headers, in a kernel's stub, or in OpenCL's loader.
fn is_wrapper(frame: &SourceFrame) -> bool {
    let is_stub = frame.function.as_ref().is_some_and(|name| name.contains("__device_stub__"));
    is_stub
        || ["/include/hip/", "/include/cuda_runtime"].iter().any(|header| frame.file.contains(header))
        || frame.file.starts_with("libOpenCL.")
}

impl CallStack for Calls {
    fn frames(&self) -> Vec<SourceFrame> {
        let mut frames = Vec::new();
        for frame in self.0.iter().flat_map(|&address| frames_at(address)).filter(|frame| !is_wrapper(frame))
        {
            if frame.function.as_ref().is_some_and(|name| name.starts_with("__libc_start")) {
                break;
            }
            let is_last = frame.function.as_deref() == Some("main");
            // One bare address is enough to tell which library called.
            if frames.is_empty() || frame.line > 0 || frame.function.is_some() {
                frames.push(frame);
            }
            if is_last || frames.len() == MAX_FRAMES {
                break;
            }
        }
        frames
    }
}
