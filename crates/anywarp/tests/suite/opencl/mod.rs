//! OpenCL's SPIR-V, from the kernels of `tests/opencl`.

mod blocks;
mod conventions;
mod groups;
mod integers;
mod language;
mod loader;
mod math;

use anywarp::{Buffer, Device, Kernel, Launch, Module};
use anywarp_testing::fixture;

fn module(name: &str) -> Module {
    Module::load(fixture(&format!("opencl/{name}.spv"))).unwrap()
}

fn addresses(buffers: &[&Buffer]) -> Vec<u8> {
    buffers.iter().flat_map(|buffer| buffer.address().to_le_bytes()).collect()
}

/// Runs a kernel whose one argument is a buffer, in workgroups of 64 threads, and gives what it left there.
fn in_place(kernel: &Kernel, threads: usize, data: &[u8]) -> Vec<u8> {
    let buffer = kernel.device().upload(data).unwrap();
    let launch = Launch::new([threads as u32 / 64, 1, 1], [64, 1, 1]).args(addresses(&[&buffer]));
    kernel.launch(&launch).unwrap();
    buffer.to_vec().unwrap()
}

fn longs(bytes: &[u8]) -> Vec<i64> {
    bytes.as_chunks().0.iter().copied().map(i64::from_le_bytes).collect()
}

/// Declares a test on the CPU engine and one on Vulkan.
macro_rules! on_both {
    ($check:ident) => {
        mod $check {
            #[test]
            fn on_the_cpu() {
                super::$check(&anywarp_testing::cpu())
            }

            #[test]
            fn on_vulkan() {
                anywarp_testing::vulkan().iter().for_each(super::$check)
            }
        }
    };
}
use on_both;

fn upload_words(device: &Device, words: impl IntoIterator<Item = i32>) -> Buffer {
    device.upload(&words.into_iter().flat_map(i32::to_le_bytes).collect::<Vec<_>>()).unwrap()
}
