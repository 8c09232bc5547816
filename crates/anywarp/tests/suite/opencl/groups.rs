//! Subgroups of each size, with a last one that is short, and whole workgroups.

use super::{addresses, longs, module, on_both, upload_words};
use anywarp::{Device, Launch};

/// `None` where the result is undefined.
fn model(numbers: &[i64], lanes: usize, thread: usize, width: usize) -> [Option<i64>; 24] {
    let (lane, x) = (thread % lanes, numbers[thread]);
    let own = numbers.chunks(lanes).nth(thread / lanes).unwrap();
    let [up_to, before] = [&own[..=lane], &own[..lane]].map(|part| part.iter().copied());
    let from = |lane: usize, sign: i64| own.get(lane % lanes).map(|number| sign * number);
    let places = [lane, own.len(), lanes, thread / lanes, numbers.len().div_ceil(lanes)]
        .map(|number| Some(number as i64));
    let results = [
        Some(own.iter().any(|x| x % 16 == 0).into()),
        Some(own.iter().all(|x| x % 16 != 0).into()),
        from(2, 0x1_0000_0001),
        Some(own.iter().sum::<i64>() << 20),
        up_to.clone().min(),
        Some(before.map(|x| x as i16).max().unwrap_or(i16::MIN).into()),
        Some(up_to.sum::<i64>() & 0xff),
        own.iter().copied().max(),
        Some((own[own.len() - 1 - lane] as i8).into()),
        from(lane ^ 1, 1),
        from(lane + 3, if lane + 3 < lanes { 1 } else { -1 }),
        from(lane + lanes - 2, if lane >= 2 { 1 } else { -1 }),
        Some(numbers.iter().sum()),
        Some(numbers[..thread].iter().copied().min().unwrap_or(i32::MAX.into())),
        Some(numbers[..thread].iter().sum::<i64>() + x),
        Some(numbers[width + 1]),
        Some(1),
        Some(0),
        from((lane + 1) % own.len(), 1),
    ];
    [&places[..], &results].concat().try_into().unwrap()
}

fn match_the_extensions(device: &Device) {
    let (module, mut rng) = (module("groups"), fastrand::Rng::with_seed(5));
    for (lanes, [width, height]) in [(8, [7, 5]), (16, [32, 2]), (16, [23, 3]), (32, [25, 3])] {
        let numbers: Vec<i64> = (0..width * height).map(|_| rng.i64(-100_000..100_000)).collect();
        let given = upload_words(device, numbers.iter().map(|&number| number as i32));
        let rows = device.alloc(numbers.len() as u64 * 24 * 8).unwrap();
        let launch = Launch::new([1; 3], [width, height, 1]).args(addresses(&[&given, &rows]));
        module.kernel(device, &format!("lanes_{lanes}")).unwrap().launch(&launch).unwrap();
        for (thread, row) in longs(&rows.to_vec().unwrap()).chunks(24).enumerate() {
            let expected = model(&numbers, lanes, thread, width as usize);
            let found: Vec<_> =
                row.iter().zip(expected).map(|(&found, expected)| expected.map(|_| found)).collect();
            assert_eq!(found, expected, "thread {thread} of {width} x {height}, with {lanes} lanes");
        }
    }
}
on_both!(match_the_extensions);
