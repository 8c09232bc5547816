//! Many threads share a device, and each keeps making and dropping buffers and kernels.
//!
//! `ANYWARP_TEST_SEEDS` sets the number of kernels that each thread makes.

use anywarp::{Device, Kernel, Launch};
use anywarp_ir::text;
use anywarp_runtime::{Program, load_kernel};
use anywarp_testing::{bytes, count_from, devices, words};

const THREADS: u32 = 16;
const GROUP: u32 = 64;

/// Adds `addend` to each word of its first buffer, and stores the sums in its second.
fn adder(device: &Device, addend: u32) -> Kernel {
    let source = format!(
        "kernel add warp 32
entry:
  %from_low: i32, %from_high: i32, %to_low: i32, %to_high: i32 = load.constant.b128.readonly 0:i64
  %from: i64 = pack %from_low, %from_high
  %to: i64 = pack %to_low, %to_high
  %group: i32 = group_id.x
  %first: i32 = mul %group, {GROUP}:i32
  %thread: i32 = local_index
  %index: i32 = add %first, %thread
  %offset: i32 = shl %index, 2:i32
  %wide_offset: i64 = pack %offset, 0:i32
  %source: i64 = add %from, %wide_offset
  %target: i64 = add %to, %wide_offset
  %word: i32 = load.global.b32 %source
  %sum: i32 = add %word, {addend}:i32
  store.global.b32 %target, %sum
  exit"
    );
    let program = Program::new(text::parse(&source).unwrap(), Box::new(|_| None)).unwrap();
    load_kernel(device, program.into())
}

fn add_many(device: &Device, seed: u64, kernels: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    for _ in 0..kernels {
        let addend = random.u32(1..1 << 30);
        let kernel = adder(device, addend);
        for _ in 0..random.u32(1..3) {
            let groups = random.u32(1..40);
            let input: Vec<u32> = (0..groups * GROUP).map(|_| random.u32(..1 << 30)).collect();
            let from = device.upload(&bytes(&input)).unwrap();
            let to = device.alloc(from.size()).unwrap();
            let arguments = [from.address(), to.address()].map(u64::to_le_bytes).concat();
            kernel.launch(&Launch::new([groups, 1, 1], [GROUP, 1, 1]).args(arguments)).unwrap();
            let found = words(&to.to_vec().unwrap());
            let wrong = found.iter().zip(&input).position(|(&found, word)| found != word + addend);
            if let Some(index) = wrong {
                panic!("word {index} is {}, and not {} + {addend}", found[index], input[index]);
            }
        }
    }
}

#[test]
fn each_thread_gets_its_own_results() {
    let kernels = count_from("ANYWARP_TEST_SEEDS", 5);
    for device in &devices() {
        std::thread::scope(|scope| {
            (0..THREADS).for_each(|thread| _ = scope.spawn(move || add_many(device, thread.into(), kernels)));
        });
    }
}

#[test]
fn a_large_copy_is_whole_though_threads_share_it() {
    let data: Vec<u32> = (0..(70 << 18) + 3).collect();
    for device in devices() {
        let buffer = device.upload(&bytes(&data)).unwrap();
        let mut word = [0; 4];
        buffer.read(4 * 10_000_000, &mut word).unwrap();
        assert_eq!(u32::from_le_bytes(word), 10_000_000);
        assert!(words(&buffer.to_vec().unwrap()) == data);
    }
}
