//! The kernels of `conventions.cl`.

use super::{addresses, in_place, module, on_both, upload_words};
use anywarp::{Device, Launch};
use anywarp_testing::{bytes, words};

fn rows_of_eight_are_subgroups(device: &Device) {
    let numbers = upload_words(device, 0..64);
    let launch = Launch::new([1; 3], [8, 8, 1]).args(addresses(&[&numbers]));
    module("conventions").kernel(device, "rows_of_eight").unwrap().launch(&launch).unwrap();
    assert_eq!(words(&numbers.to_vec().unwrap()), Vec::from_iter((0..64).map(|place| place / 8 * 8 + 3)));
}
on_both!(rows_of_eight_are_subgroups);

fn integers_convert_with_any_rounding(device: &Device) {
    let row = |x: i32| {
        let clamped =
            [x.clamp(0, 255), (x as i8).into(), (x as u32).min(32767) as i32, x.max(0) >> 1, x >> 31];
        [&[x], &clamped[..], &[x, !x].map(|number| number.clamp(0, 65535))].concat()
    };
    let numbers =
        [0, 1, -1, 127, 128, 256, -129, 40000, -70000, i32::MIN, i32::MAX].into_iter().cycle().take(64);
    let expected: Vec<u32> = numbers.flat_map(row).map(i32::cast_unsigned).collect();
    let given: Vec<u32> = expected.chunks(8).flat_map(|row| [row[0]; 8]).collect();
    let kernel = module("conventions").kernel(device, "rounded_integers").unwrap();
    assert_eq!(words(&in_place(&kernel, 64, &bytes(&given))), expected);
}
on_both!(integers_convert_with_any_rounding);
