//! The process that loaded the library: its memory and its streams.

use crate::{Address, BadPointer, lock};
use anywarp_runtime::HostMemory;
use std::collections::BTreeSet;
use std::io::Write;
use std::ptr::with_exposed_provenance_mut as pointer;
use std::sync::Mutex;

unsafe extern "C" {
    static stdout: *mut libc::FILE;
    static stderr: *mut libc::FILE;
}

pub fn say_once(message: String) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if lock(&SAID).insert(message.clone()) {
        _ = std::io::stderr().write_all(format!("anywarp: {message}\n").as_bytes());
    }
}

/// Through C's streams, so that a kernel's output stays in order with the program's own.
pub fn print(is_error: bool, text: &[u8]) {
    // SAFETY: the streams are libc's, and the text has that length.
    unsafe {
        let stream = if is_error { stderr } else { stdout };
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stream);
        libc::fflush(stream);
    }
}

/// Fills `data` from `address`, and says whether all of it could be read.
pub fn try_read(address: Address, data: &mut [u8]) -> bool {
    let [to, from] = [data.as_mut_ptr(), pointer(address as usize)]
        .map(|start| libc::iovec { iov_base: start.cast(), iov_len: data.len() });
    // SAFETY: the kernel checks the source, and `data` has room.
    let count = unsafe { libc::process_vm_readv(libc::getpid(), &to, 1, &from, 1, 0) };
    if count < 0 && std::io::Error::last_os_error().raw_os_error() != Some(libc::EFAULT) {
        // A sandbox forbids the call, so the program is taken at its word.
        return memory(address, data.len() as u64)
            .map(|memory| memory.read(|bytes| data.copy_from_slice(bytes)))
            .is_ok();
    }
    count == data.len() as isize
}

pub fn physical_bytes() -> u64 {
    // SAFETY: `sysconf` only reads.
    [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE]
        .map(|name| unsafe { libc::sysconf(name) }.max(0) as u64)
        .iter()
        .product()
}

/// Bytes that the program passed, and that it keeps valid and leaves alone until they have been used.
pub fn memory(address: Address, size: u64) -> Result<HostMemory, BadPointer> {
    // SAFETY: every C function that takes memory asks that of its caller.
    unsafe { HostMemory::new(address, size) }.ok_or(BadPointer)
}
