//! Address spaces, calls, arguments and control flow, as the optimiser leaves them and without it.

use super::{addresses, module, on_both, upload_words};
use anywarp::{Device, Launch, Module};
use anywarp_testing::words;

const PRIMES: [u32; 8] = [2, 3, 5, 7, 11, 13, 17, 19];

/// One workgroup of 8 threads, on 64 words that count up. `more` follows the buffer's address.
fn run(device: &Device, module: &Module, name: &str, more: &[u8]) -> Vec<u8> {
    let out = upload_words(device, 0..64);
    let launch =
        Launch::new([1; 3], [8, 1, 1]).args([&addresses(&[&out])[..], more].concat()).shared_bytes(160);
    module.kernel(device, name).unwrap().launch(&launch).unwrap();
    out.to_vec().unwrap()
}

fn flow(id: u32) -> u32 {
    let (mut sum, mut history) = (0, [0; 12]);
    for step in 0.. {
        sum += match (id + step) % 7 {
            0 => 11,
            1 => 10,
            3 => continue,
            5 if step > id => break,
            _ => 100,
        };
        history[step as usize % 12] += sum;
    }
    sum + history[id as usize] + if id % 5 == 1 { id } else { 9 } + 9
}

fn kernels_give_what_c_says(device: &Device) {
    for module in ["language", "language-unoptimised"].map(module) {
        let check = |name: &str, more: &[u8], expected: &dyn Fn(u32) -> u32| {
            assert_eq!(
                words(&run(device, &module, name, more))[..8],
                (0..8).map(expected).collect::<Vec<_>>(),
                "{name}"
            );
        };
        let mut block = [0; 88];
        for (offset, bytes) in [
            (8, &[253][..]),
            (16, &[50]),
            (40, &7f32.to_le_bytes()),
            (48, &[1, 0, 2, 0, 3, 0, 4, 0, 5]),
            (68, &[0, 1]),
            (72, &[128]),
            (85, &[9]),
        ] {
            block[offset..][..bytes.len()].copy_from_slice(bytes);
        }
        check("arguments", &block[8..], &|id| 50 - 3 + 7 + 256 + (7 - id) % 5 + 1 + 9);
        check("spaces", &[], &|id| PRIMES[id as usize] + [2200, 1020, 4002 + id / 3 * 2][id as usize % 3]);
        check("flow", &[], &flow);
        check("copies", &[], &|id| 2 * id + 1);
        check("variables", &[], &|id| 40 + id);
        check("count", &[], &|_| 48);

        let found = run(device, &module, "bytes", &[]);
        for id in 0..8 {
            let (byte, swapped) = (id as u8, (0x1234 * id as u16).swap_bytes());
            assert_eq!(found[5 * id..][..5], [byte, 4 * byte, 3 * byte, 2 * byte, byte]);
            assert_eq!(found[41 + 3 * id..][..3], [byte, 2 * byte, 3 * byte]);
            assert_eq!(found[66 + 2 * id..][..2], half::f16::from(byte + 1).to_le_bytes());
            assert_eq!(
                found[82 + 2 * id..][..2],
                if id % 2 == 1 { (swapped + 1).to_be_bytes() } else { swapped.to_le_bytes() }
            );
        }
        assert_eq!([found[40], found[65]], [10, 0]);
    }
}
on_both!(kernels_give_what_c_says);

#[test]
fn a_grid_may_be_taller_than_on_vendors_hardware() {
    let (device, rows) = (anywarp_testing::cpu(), 70_000);
    let out = device.alloc(16 * u64::from(rows)).unwrap();
    let launch = Launch::new([1, rows, 1], [1; 3]).args(addresses(&[&out]));
    module("language").kernel(&device, "place").unwrap().launch(&launch).unwrap();
    assert!(words(&out.to_vec().unwrap()).into_iter().eq((0..rows).flat_map(|y| [0, y, 2, 100 * rows + 11])));
}
