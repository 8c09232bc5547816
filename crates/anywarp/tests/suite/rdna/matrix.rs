//! WMMA, against the product of matrices that are laid out as the ISA guide says.

use super::harness::{module, run};
use anywarp::Launch;
use anywarp_ir::Type;
use anywarp_testing::devices;

type Matrix = [[i32; 16]; 16];

/// A small whole number's bits, in a type of an instruction's name.
fn encode(ty: &str, number: i32) -> (u32, u32) {
    match ty {
        "f32" => ((number as f32).to_bits(), 32),
        "f16" => (Type::F16.float_bits(number.into()) as u32, 16),
        "bf16" => ((number as f32).to_bits() >> 16, 16),
        "iu8" => (number as u32 & 0xff, 8),
        "iu4" => (number as u32 & 0xf, 4),
        _ => (number as u32, 32),
    }
}

fn registers(ty: &str, numbers: impl Iterator<Item = i32>) -> [u32; 8] {
    let mut words = [0; 8];
    for (index, (bits, width)) in (0..).zip(numbers.map(|number| encode(ty, number))) {
        words[(index * width / 32) as usize] |= bits << (index * width % 32);
    }
    words
}

#[test]
fn each_type_at_each_wave_size() {
    const KEPT: u32 = 0x1234;
    let rng = &mut fastrand::Rng::with_seed(3);
    // The modifiers, and the sign that they give the product.
    let forms = [
        ("f32", "f16", "neg_lo:[1,0,0] neg_hi:[1,0,0]", -1),
        ("f32", "bf16", "", 1),
        ("f16", "f16", "op_sel:[0,0,1]", 1),
        ("bf16", "bf16", "", 1),
        ("i32", "iu8", "neg_lo:[1,0,0]", 1),
        ("i32", "iu4", "neg_lo:[1,0,0] clamp", 1),
    ];
    for ((sum, factor, modifiers, sign), wave_size) in
        forms.into_iter().flat_map(|form| [(form, 32), (form, 64)])
    {
        let most = if factor == "iu4" {
            15
        } else if factor == "iu8" {
            255
        } else {
            3
        };
        let [a, b, c]: [Matrix; 3] = [-3..=3, 0..=most, -40..=40]
            .map(|range| [[(); 16]; 16].map(|row| row.map(|()| rng.i32(range.clone()))));
        let d = |row: usize, column: usize| {
            c[row][column] + sign * (0..16).map(|k| a[row][k] * b[k][column]).sum::<i32>()
        };
        let (groups, count) = (wave_size / 16, 256 / wave_size);
        let sums = |lane: usize, of: &dyn Fn(usize, usize) -> i32| -> Vec<u32> {
            let place = |(bits, width)| {
                if width == 32 {
                    bits
                } else if modifiers.is_empty() {
                    KEPT << 16 | bits
                } else {
                    bits << 16 | KEPT
                }
            };
            (0..8)
                .map(|index| {
                    if index < count {
                        place(encode(sum, of(index * groups + lane / 16, lane % 16)))
                    } else {
                        0
                    }
                })
                .collect()
        };
        let record = |lane: usize, of: &dyn Fn(usize, usize) -> i32| {
            let factors = [
                registers(factor, a[lane % 16].into_iter()),
                registers(factor, b.iter().map(|row| row[lane % 16])),
            ];
            [factors.concat(), sums(lane, of)].concat()
        };
        let all = |of: &dyn Fn(usize, usize) -> i32| {
            (0..wave_size).flat_map(|lane| record(lane, of)).collect::<Vec<u32>>()
        };

        let (factor_words, last) = (encode(factor, 0).1 / 2, 23 + count);
        let loads: String = (0..6)
            .map(|n| {
                format!("global_load_b128 v[{}:{}], v1, s[4:5] offset:{};", 8 + 4 * n, 11 + 4 * n, 16 * n)
            })
            .collect();
        let product = format!(
            "v_wmma_{sum}_16x16x16_{factor} v[24:{last}], v[8:{}], v[16:{}], v[24:{last}] {modifiers}",
            7 + factor_words,
            15 + factor_words
        );
        let end = "global_store_b128 v1, v[24:27], s[4:5] offset:64; global_store_b128 v1, v[28:31], s[4:5] offset:80; s_endpgm";
        let module = module(
            wave_size as u32,
            &["s_load_b64 s[4:5], s[0:1], 0; v_mul_u32_u24 v1, 96, v0", &loads, &product, end],
        );
        for device in devices() {
            let found = run(
                &device,
                &module,
                Launch::new([1; 3], [wave_size as u32, 1, 1]),
                &all(&|row, column| c[row][column]),
            )
            .unwrap();
            assert!(found == all(&d), "`{product}` on {}", device.info().name);
        }
    }
}
