//! Stands in for the Vulkan loader that `REAL_LOADER` names, and loses the device after `GOOD_WAITS` waits for a semaphore.
#![cfg(target_os = "linux")]
#![allow(unsafe_code, non_snake_case)]

use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::transmute;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

type Pointer = *mut c_void;
type Lookup = unsafe extern "C" fn(Pointer, *const c_char) -> Pointer;
type Wait = unsafe extern "C" fn(Pointer, Pointer, u64) -> i32;

const DEVICE_LOST: i32 = -4;

static DEVICE_LOOKUP: OnceLock<Lookup> = OnceLock::new();

unsafe extern "C" fn wait(device: Pointer, awaited: Pointer, timeout: u64) -> i32 {
    static WAITS: AtomicU32 = AtomicU32::new(0);
    // SAFETY: the function has this signature, and gets the caller's arguments.
    let result = unsafe {
        let real = DEVICE_LOOKUP.wait()(device, c"vkWaitSemaphores".as_ptr());
        transmute::<Pointer, Wait>(real)(device, awaited, timeout)
    };
    // A poll that finds the work unfinished does not count.
    if result != 0 || WAITS.fetch_add(1, Relaxed) < std::env::var("GOOD_WAITS").unwrap().parse().unwrap() {
        result
    } else {
        DEVICE_LOST
    }
}

unsafe extern "C" fn device_lookup(device: Pointer, name: *const c_char) -> Pointer {
    // SAFETY: the arguments are the caller's.
    unsafe {
        if CStr::from_ptr(name) == c"vkWaitSemaphores" {
            wait as Wait as Pointer
        } else {
            DEVICE_LOOKUP.wait()(device, name)
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkGetInstanceProcAddr(instance: Pointer, name: *const c_char) -> Pointer {
    let path = CString::new(std::env::var("REAL_LOADER").unwrap()).unwrap();
    // SAFETY: both lookups have this signature, and get the caller's arguments.
    unsafe {
        let real =
            libc::dlsym(libc::dlopen(path.as_ptr(), libc::RTLD_NOW), c"vkGetInstanceProcAddr".as_ptr());
        let found = transmute::<Pointer, Lookup>(real)(instance, name);
        if CStr::from_ptr(name) != c"vkGetDeviceProcAddr" {
            return found;
        }
        DEVICE_LOOKUP.get_or_init(|| transmute::<Pointer, Lookup>(found));
    }
    device_lookup as Lookup as Pointer
}
