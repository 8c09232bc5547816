//! Integer operators, functions and conversions, beside the specification's definitions in 128 bits.

use super::{in_place, longs, module, on_both};
use anywarp::Device;
use anywarp_testing::{cpu, vulkan};
use std::collections::BTreeMap;

const ROW: usize = 32;

fn model(bits: u32, is_signed: bool, given: [i64; 3]) -> [i128; ROW - 3] {
    let mask = (1i128 << bits) - 1;
    let (least, most) = if is_signed { (-(mask + 1) / 2, mask / 2) } else { (0, mask) };
    let wrap = |number: i128| (number.wrapping_sub(least) & mask) + least;
    let ([x, y, z], saturate) =
        (given.map(|number| wrap(number.into())), |number: i128| number.clamp(least, most));
    let (divisor, turn) = (if y == 0 || y == wrap(-1) { 3 } else { y }, y as u32 % bits);
    let high = wrap(x.wrapping_mul(y) >> bits);
    #[rustfmt::skip]
    let results = [
        x / divisor, x % divisor, x / 7, x >> (y & 7),
        x.abs(), (x - y).abs(), saturate(x + y), saturate(x - y),
        (x + y) >> 1, (x + y + 1) >> 1, x.min(y), x.max(y),
        high, wrap(high + z), saturate(x.saturating_mul(y).saturating_add(z)), wrap((x & mask) << turn | (x & mask) >> (bits - turn)),
        ((x & mask).leading_zeros() + bits - 128).into(), x.trailing_zeros().min(bits).into(), (x & mask).count_ones().into(), x & !z | y & z,
        x.clamp(-128, 127), x.clamp(0, 65535), x.clamp(i32::MIN.into(), i32::MAX.into()),
        x.clamp(0, u32::MAX.into()), x.min(i64::MAX.into()), x.max(0),
        (x as f32).to_bits().into(), saturate((x as f32 * 1.5).round_ties_even() as i128), (x < y).into(),
    ];
    results
}

const TYPES: [(&str, u32); 4] = [("char", 8), ("short", 16), ("int", 32), ("long", 64)];

/// Of any length, or near an end of either range.
fn number(rng: &mut fastrand::Rng, bits: u32) -> i64 {
    match rng.u32(..4) {
        0 => (rng.i64(0..2) << (bits - 1)).wrapping_add(rng.i64(-2..3)),
        1 => rng.i64(..),
        _ => rng.i64(..) >> rng.u32(64 - bits..64),
    }
}

fn match_the_specification(device: &Device) {
    let (module, mut rng) = (module("integers"), fastrand::Rng::with_seed(3));
    for (name, bits) in TYPES {
        let rows: Vec<u8> = (0..2048 * ROW).flat_map(|_| number(&mut rng, bits).to_le_bytes()).collect();
        for prefix in ["", "u"] {
            let found = in_place(
                &module.kernel(device, &format!("of_{prefix}{name}")).unwrap(),
                rows.len() / 8 / ROW,
                &rows,
            );
            for row in longs(&found).chunks(ROW) {
                let expected = model(bits, prefix.is_empty(), [row[0], row[1], row[2]]);
                assert_eq!(
                    row[3..],
                    expected.map(|number| number as i64),
                    "{prefix}{name} of {:?}",
                    &row[..3]
                );
            }
        }
    }
}
on_both!(match_the_specification);

/// The CPU engine shares no compiler with a Vulkan driver.
#[test]
fn a_driver_keeps_the_meaning_of_idioms() {
    const IDIOMS: usize = 32;
    let (Some(device), module, mut rng, mut wrong) =
        (vulkan(), module("idioms"), fastrand::Rng::with_seed(4), BTreeMap::new())
    else {
        return;
    };
    for ((name, bits), prefix) in
        TYPES.into_iter().flat_map(|ty| ["of_", "of_u", "compare_", "compare_u"].map(|prefix| (ty, prefix)))
    {
        let (name, bytes) = (format!("{prefix}{name}"), bits as usize / 8);
        let rows: Vec<u8> = (0..1024 * 3 * IDIOMS)
            .flat_map(|_| number(&mut rng, bits).to_le_bytes().into_iter().take(bytes))
            .collect();
        let [found, expected] =
            [&device, &cpu()].map(|device| in_place(&module.kernel(device, &name).unwrap(), 1024, &rows));
        let cases = found
            .chunks(3 * bytes)
            .zip(expected.chunks(3 * bytes))
            .enumerate()
            .filter(|(_, (found, expected))| found != expected);
        wrong.extend(cases.map(|(index, both)| ((name.clone(), index % IDIOMS), format!("{both:02x?}"))));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
