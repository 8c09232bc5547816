//! Keeps the Vulkan driver whole while the program exits.
//!
//! Exit handlers run newest first. The driver is loaded at the first HIP call, so its handlers would run before the
//! destructors of the program's globals, which may still launch kernels. Lavapipe then crashes or hangs. This library
//! comes before the C library in a program that links it, so it can leave the driver's handlers unregistered.

use anywarp_driver::lock;
use libc::{c_int, c_void};
use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::{LazyLock, Mutex};

type Register = unsafe extern "C" fn(*mut c_void, *mut c_void, *mut c_void) -> c_int;

thread_local! {
    static IS_LOADING_DRIVER: Cell<bool> = const { Cell::new(false) };
}

/// The `__dso_handle` of each library that came with the driver. It may register more handlers later.
static DRIVER_LIBRARIES: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

static REGISTER: LazyLock<Option<Register>> = LazyLock::new(|| {
    // SAFETY: the names end in zeros, and that is the function's type. A null pointer is `None`.
    unsafe {
        let library = libc::dlopen(c"libc.so.6".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        std::mem::transmute(libc::dlsym(library, c"__cxa_atexit".as_ptr()))
    }
});

pub fn loading_driver<T>(load: impl FnOnce() -> T) -> T {
    IS_LOADING_DRIVER.set(true);
    let loaded = load();
    IS_LOADING_DRIVER.set(false);
    loaded
}

pub fn is_loading_driver() -> bool {
    IS_LOADING_DRIVER.get()
}

fn is_drivers(library: usize) -> bool {
    let mut libraries = lock(&DRIVER_LIBRARIES);
    // An executable at a fixed address has the handle 0.
    if IS_LOADING_DRIVER.get() && library != 0 {
        libraries.insert(library);
    }
    libraries.contains(&library)
}

/// What `atexit` and the constructor of each C++ global call, by section 3.3.6 of the Itanium C++ ABI.
#[unsafe(no_mangle)]
unsafe extern "C" fn __cxa_atexit(
    handler: *mut c_void,
    argument: *mut c_void,
    library: *mut c_void,
) -> c_int {
    match *REGISTER {
        _ if is_drivers(library.addr()) => 0,
        // SAFETY: the arguments are the caller's.
        Some(register) => unsafe { register(handler, argument, library) },
        None => -1,
    }
}
