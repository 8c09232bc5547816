//! The driver through its table of C functions, on the device that `ANYWARP_DEVICE` names, and with no compiler.
#![cfg(all(target_os = "linux", target_pointer_width = "64"))]
#![allow(unsafe_code)]

/// Calls a function that gives a code. Each argument is a [`Word`].
macro_rules! code {
    ($name:ident($($argument:expr),*)) => {
        $crate::invoke(stringify!($name), &[$($crate::Word::word($argument)),*]) as i32
    };
}

/// The same, and it must succeed.
macro_rules! call {
    ($($call:tt)*) => { assert_eq!(code!($($call)*), CL_SUCCESS, stringify!($($call)*)) };
}

/// Calls a function that makes something, and supplies the place for its code.
macro_rules! attempt {
    ($name:ident($($argument:expr),*)) => {{
        let mut code = 1i32;
        let made = $crate::invoke(stringify!($name), &[$($crate::Word::word($argument),)* $crate::Word::word(&mut code)]);
        if code == CL_SUCCESS { Ok(made) } else { Err(code) }
    }};
}

macro_rules! make {
    ($($call:tt)*) => { attempt!($($call)*).expect(stringify!($($call)*)) };
}

mod events;
mod memory;
mod programs;

use anywarp_opencl::constants::*;
use anywarp_testing::fixture;
use std::sync::Once;

/// A number or a pointer. C passes each of them in 8 bytes.
trait Word {
    fn word(self) -> u64;
}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl Word for $ty {
            fn word(self) -> u64 {
                self as u64
            }
        }
    )*};
}

numbers!(i32, u32, u64, usize, *const ());

impl<T: ?Sized> Word for &T {
    fn word(self) -> u64 {
        std::ptr::from_ref(self).cast::<u8>().expose_provenance() as u64
    }
}

impl<T: ?Sized> Word for &mut T {
    fn word(self) -> u64 {
        std::ptr::from_mut(self).cast::<u8>().expose_provenance() as u64
    }
}

fn invoke(name: &str, given: &[u64]) -> u64 {
    static ISOLATED: Once = Once::new();
    ISOLATED.call_once(|| {
        // SAFETY: every test gets here before it does anything else with the environment, and waits.
        unsafe {
            ["PATH", "ANYWARP_CACHE_DIR"]
                .into_iter()
                .for_each(|name| std::env::set_var(name, env!("CARGO_TARGET_TMPDIR")))
        }
    });
    type Function =
        extern "C" fn(u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64) -> u64;
    // SAFETY: a C function ignores further arguments, and the tests pass pointers that outlive their use.
    let function =
        unsafe { std::mem::transmute::<usize, Function>(anywarp_opencl::function_named(name).unwrap()) };
    let [a, b, c, d, e, f, g, h, i, j, k, l, m, n] =
        std::array::from_fn(|index| given.get(index).copied().unwrap_or(0));
    function(a, b, c, d, e, f, g, h, i, j, k, l, m, n)
}

/// The answer to a query, whose first arguments are `subject`.
fn ask(function: &str, subject: &[u64], name: u32) -> Vec<u8> {
    let query = |rest: [u64; 3]| {
        assert_eq!(
            invoke(function, &[subject, &[name.into()], &rest].concat()) as i32,
            CL_SUCCESS,
            "{name:#x}"
        )
    };
    let mut size = 0usize;
    query([0, 0, (&mut size).word()]);
    let mut answer = vec![0u8; size];
    query([size.word(), (&mut answer[..]).word(), 0]);
    answer
}

fn number(function: &str, subject: &[u64], name: u32) -> u64 {
    ask(function, subject, name).into_iter().rfold(0, |number, byte| number << 8 | u64::from(byte))
}

fn text(function: &str, subject: &[u64], name: u32) -> String {
    String::from_utf8(ask(function, subject, name)).unwrap().strip_suffix('\0').unwrap().to_owned()
}

struct Setup {
    device: u64,
    context: u64,
    queue: u64,
}

impl Setup {
    fn new() -> Setup {
        let mut device = 0u64;
        call!(clGetDeviceIDs(0, CL_DEVICE_TYPE_GPU, 1, &mut device, 0));
        let context = make!(clCreateContext(0, 1, &device, 0, 0));
        Setup {
            device,
            context,
            queue: make!(clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE)),
        }
    }

    fn buffer(&self, bytes: &[u8]) -> u64 {
        make!(clCreateBuffer(self.context, CL_MEM_COPY_HOST_PTR, bytes.len(), bytes))
    }

    fn contents(&self, buffer: u64) -> Vec<u8> {
        let mut bytes = vec![0; number("clGetMemObjectInfo", &[buffer], CL_MEM_SIZE) as usize];
        call!(clEnqueueReadBuffer(self.queue, buffer, 1, 0, bytes.len(), &mut bytes[..], 0, 0, 0));
        bytes
    }

    /// Of `tests/opencl`, and not yet built.
    fn program(&self, name: &str) -> u64 {
        let code = std::fs::read(fixture(&format!("opencl/{name}.spv"))).unwrap();
        make!(clCreateProgramWithIL(self.context, &code[..], code.len()))
    }

    /// Of `language.cl`, with its first arguments.
    fn kernel(&self, name: &std::ffi::CStr, objects: &[u64]) -> u64 {
        let program = self.program("language");
        call!(clBuildProgram(program, 0, 0, 0, 0, 0));
        let kernel = make!(clCreateKernel(program, name));
        call!(clReleaseProgram(program));
        objects
            .iter()
            .enumerate()
            .for_each(|(index, object)| call!(clSetKernelArg(kernel, index, 8, object)));
        kernel
    }

    fn launch(&self, kernel: u64, range: &[u64]) -> i32 {
        code!(clEnqueueNDRangeKernel(self.queue, kernel, range.len(), 0, range, 0, 0, 0, 0))
    }
}

#[test]
fn the_device_claims_only_what_the_specification_allows_it() {
    let device = Setup::new().device;
    let query = |name| number("clGetDeviceInfo", &[device], name);
    assert!(query(CL_DEVICE_MAX_MEM_ALLOC_SIZE) >= (query(CL_DEVICE_GLOBAL_MEM_SIZE) / 4).min(1 << 30));
    // That extension promises that subgroups make progress on their own.
    let extensions = text("clGetDeviceInfo", &[device], CL_DEVICE_EXTENSIONS);
    assert!(!extensions.split(' ').any(|name| name == "cl_khr_subgroups"));
}

#[test]
fn handles_and_queries_are_checked() {
    let Setup { device, context, queue } = Setup::new();
    assert!(text("clGetDeviceInfo", &[device], CL_DEVICE_EXTENSIONS).contains("cl_intel_media_block_io"));
    assert_eq!(code!(clGetDeviceInfo(device, CL_DEVICE_NAME, 2, &mut [0u8; 2], 0)), CL_INVALID_VALUE);
    assert_eq!(code!(clGetDeviceInfo(device, 1, 0, 0, 0)), CL_INVALID_VALUE);
    assert_eq!(code!(clGetDeviceInfo(context, CL_DEVICE_NAME, 0, 0, 0)), CL_INVALID_DEVICE);
    assert_eq!(code!(clGetDeviceIDs(0, 0, 0, 0, &mut 0)), CL_INVALID_DEVICE_TYPE);
    assert_eq!(code!(clGetDeviceIDs(0, CL_DEVICE_TYPE_CUSTOM, 0, 0, &mut 0)), CL_DEVICE_NOT_FOUND);
    assert_eq!(attempt!(clCreateContext(&[1u64, 1, 0], 1, &device, 0, 0)), Err(CL_INVALID_PROPERTY));
    assert_eq!(attempt!(clCreateContext(0, 0, 0, 0, 0)), Err(CL_INVALID_VALUE));
    assert_eq!(attempt!(clCreateCommandQueue(context, device, 1)), Err(CL_INVALID_QUEUE_PROPERTIES));
    assert_eq!(attempt!(clCreatePipe(context, 0, 4, 4, 0)), Err(CL_INVALID_OPERATION));
    assert_eq!(code!(clFinish(12345)), CL_INVALID_COMMAND_QUEUE);

    // The queue keeps its context alive, but that cannot be released twice.
    call!(clReleaseContext(context));
    assert_eq!(
        number(
            "clGetContextInfo",
            &[number("clGetCommandQueueInfo", &[queue], CL_QUEUE_CONTEXT)],
            CL_CONTEXT_DEVICES
        ),
        device
    );
    assert_eq!(code!(clReleaseContext(context)), CL_INVALID_CONTEXT);
}
