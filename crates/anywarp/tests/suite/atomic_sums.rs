//! Atomic sums of floats near the denormals, which a device's own instruction may flush.

use anywarp::Launch;
use anywarp_ir::*;
use anywarp_runtime::{Program, load_kernel};
use anywarp_testing::all_devices;

const THREADS: u32 = 256;

/// Each thread's record has a number and a term, in 64 bits each. What the atomic found replaces the term. All threads also add 1 to the
/// number after the records.
fn kernel(ty: Type) -> Function {
    let mut function = Function::new("sums", 32);
    function.workgroup = Some([THREADS, 1, 1]);
    let entry = function.entry;
    let b = Builder::new(&mut function, entry);
    let base = b.join(&b.load(Access::new(Space::Constant, Size::B8, Order::ReadOnly), 0));
    let record = b.add(base, b.zero_extend(b.shl(b.local_index(), 4)));
    let access = Access::new(Space::Global, Size::of(ty), Order::Plain);
    let sum = AtomicSum { space: Space::Global, denormals: Denormals::Keep };
    let old = b.atomic_fadd(sum, record, b.join(&b.load(access, b.add(record, 8))));
    b.store(access, b.add(record, 8), &b.split(old)[..]);
    b.atomic_fadd(sum, b.add(base, 16 * THREADS), b.bits_of(b.float(ty, 1.0)));
    function
}

#[test]
fn denormals_and_the_signs_of_zeros_are_kept() {
    for ty in [Type::F32, Type::F64] {
        let least = ty.float_value(ty.least_normal());
        let magnitudes =
            [0.0, least / 4.0, least, least * 1.5, least * 2f64.powi(24), least * 2f64.powi(26), 1.0, 3.0];
        let numbers: Vec<f64> = magnitudes.into_iter().flat_map(|number| [number, -number]).collect();
        let pairs = || numbers.iter().flat_map(|&old| numbers.iter().map(move |&term| [old, term]));
        let bytes = |all: Vec<f64>| -> Vec<u8> {
            all.into_iter().flat_map(|number| ty.float_bits(number).to_le_bytes()).collect()
        };
        let input = bytes(pairs().flatten().chain([0.0]).collect());
        // Rounding a sum of two `f32` to `f64` first is harmless.
        let expected =
            bytes(pairs().flat_map(|[old, term]| [old + term, old]).chain([THREADS.into()]).collect());
        for (name, device) in all_devices() {
            let buffer = device.upload(&input).unwrap();
            let kernel = load_kernel(&device, Program::new(kernel(ty), Box::new(|_| None)).unwrap().into());
            kernel
                .launch(&Launch::new([1; 3], [THREADS, 1, 1]).args(buffer.address().to_le_bytes()))
                .unwrap();
            assert!(buffer.to_vec().unwrap() == expected, "{ty} on {name}");
        }
    }
}
