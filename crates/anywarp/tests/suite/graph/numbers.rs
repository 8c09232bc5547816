//! Values that random graphs seldom meet, or cannot compare exactly.

use super::{applied, assert_same};
use anywarp::graph::{DataType, Graph, Reduction, Resize, Stencil, Tensor, convert, f16};
use anywarp_testing::devices;

fn floats(values: &[f32], build: impl for<'g> Fn(Tensor<'g>) -> Tensor<'g>) -> Vec<Vec<f32>> {
    devices()
        .iter()
        .map(|device| applied(device, values, &[values.len() as i64], |_, x| build(x)).to_vec().unwrap())
        .collect()
}

#[track_caller]
fn check(values: &[f32], build: impl for<'g> Fn(Tensor<'g>) -> Tensor<'g>, wanted: &[f32]) {
    floats(values, build).iter().for_each(|found| assert_eq!(format!("{found:?}"), format!("{wanted:?}")));
}

#[test]
fn both_rounding_rules() {
    let values = [0.5, 1.5, 2.5, -0.5, -2.5, 0.49999997, 8388607.5, 8388609.0, -0.0];
    check(&values, |x| x.round(), &values.map(f32::round));
    check(&values, |x| x.rint(), &values.map(f32::round_ties_even));
}

#[test]
fn nearest_resizing_breaks_ties_exactly() {
    let ramp: Vec<f32> = (0..20u8).map(f32::from).collect();
    check(
        &ramp,
        |x| x.resize_axes(Resize::Nearest, [0], [11]),
        &[0., 2., 4., 6., 8., 10., 11., 13., 15., 17., 19.],
    );
    check(&ramp, |x| x.resize_axes(Resize::Nearest, [0], [6]), &[1., 5., 8., 11., 15., 18.]);
}

#[test]
fn quotients_are_correctly_rounded_at_any_magnitude() {
    let mut rng = fastrand::Rng::with_seed(6);
    let mut values: Vec<f32> = (0..4096).map(|_| rng.f32() * 100.0).collect();
    values.iter_mut().step_by(37).for_each(|value| *value = f32::from_bits(rng.u32(..)));
    values[..4].copy_from_slice(&[0.0, f32::INFINITY, 1e-44, -0.0]);
    let wanted: Vec<String> =
        values.iter().zip(values.iter().rev()).map(|(x, y)| format!("{:?}", x / y)).collect();
    let graph = Graph::new();
    let x = graph.input("x", DataType::F32, [64, 64]);
    graph.output("y", x / x.reverse(0).reverse(1));
    for device in devices() {
        let compiled = graph.compile(&device).unwrap().in_miniature(&device);
        let found =
            compiled.call().input("x", &values).run().unwrap().array("y").unwrap().to_vec::<f32>().unwrap();
        assert_same(&Vec::from_iter(found.iter().map(|x| format!("{x:?}"))), &wanted, &device.info().name);
    }
}

#[test]
fn quotients_by_constants_are_correctly_rounded() {
    let mut rng = fastrand::Rng::with_seed(7);
    let count = anywarp_testing::count_from("ANYWARP_TEST_SAMPLES", 1 << 14) as usize;
    let mut values: Vec<f32> =
        (0..count).map(|_| f32::from_bits(rng.u32(0x2180_0000..0x5d80_0000))).collect();
    values[..3].copy_from_slice(&[0.0, -0.0, -1.0]);
    for divisor in [3f32, -7.0, 255.0, 131071.0, 131073.0, 0.1, 1.5e-6, 3.0 / 1048576.0] {
        let wanted: Vec<u32> = values.iter().map(|x| (x / divisor).to_bits()).collect();
        for found in floats(&values, |x| x / f64::from(divisor)) {
            assert_same(&Vec::from_iter(found.iter().map(|x| x.to_bits())), &wanted, divisor);
        }
    }
}

#[test]
fn functions_agree_with_the_hosts() {
    type Pair = (for<'g> fn(Tensor<'g>) -> Tensor<'g>, fn(f64) -> f64);
    let values: Vec<f32> = (1..400u16).map(|step| f32::from(step) * 0.037).collect();
    let pairs: [Pair; 9] = [
        (|x| (-x).exp(), |x| (-x).exp()),
        (|x| x.log(), f64::ln),
        (|x| x.sin(), f64::sin),
        (|x| x.cos(), f64::cos),
        (|x| x.tanh(), f64::tanh),
        (|x| x.square(), |x| x * x),
        (|x| x.pow(2.5), |x| x.powf(2.5)),
        (|x| (-x).pow(3), |x| -x * x * x),
        (|x| (x / 8).encode_srgb().decode_srgb(), |x| (x / 8.0).min(1.0)),
    ];
    for (number, (build, host)) in pairs.into_iter().enumerate() {
        for (found, &x) in floats(&values, build).iter().flat_map(|found| found.iter().zip(&values)) {
            let wanted = host(x.into());
            assert!(
                (f64::from(*found) - wanted).abs() <= 2e-6 * wanted.abs(),
                "function {number} of {x} is {found}, not {wanted}"
            );
        }
    }
}

#[test]
fn integers_wrap_and_casts_clamp() {
    for device in devices() {
        let of = |build: for<'g> fn(Tensor<'g>) -> Tensor<'g>| {
            applied(&device, &[-128i8, -7, 0, 1, 3], &[5], |_, x| build(x)).to_vec::<i32>().unwrap()
        };
        assert_eq!(of(|x| -x), [-128, 7, 0, -1, -3]);
        assert_eq!(of(|x| x.abs()), [-128, 7, 0, 1, 3]);
        assert_eq!(of(|x| 100 / x), [0, -14, 0, 100, 33]);
        assert_eq!(of(|x| x.pow(3)), [0, -87, 0, 1, 27]);
        assert_eq!(of(|x| x.pow(-1)), [0, 0, 0, 1, 0]);
        assert_eq!(of(|x| x.cast(DataType::U8)), [0, 0, 0, 1, 3]);
        assert_eq!(of(|x| x.sum([0])), [-131]);
    }
}

#[test]
fn long_sums_and_variances_keep_their_precision() {
    let mut rng = fastrand::Rng::with_seed(7);
    let values: Vec<f32> = (0..1_000_003).map(|_| 1000.0 + rng.f32()).collect();
    let mean = values.iter().map(|&x| f64::from(x)).sum::<f64>() / values.len() as f64;
    let variance = values.iter().map(|&x| (f64::from(x) - mean).powi(2)).sum::<f64>() / values.len() as f64;
    for found in floats(&values, |x| x.mean_and_variance([0]).0) {
        assert!((f64::from(found[0]) / mean - 1.0).abs() < 1e-6, "{found:?} is not {mean}");
    }
    for found in floats(&values, |x| x.mean_and_variance([0]).1) {
        assert!((f64::from(found[0]) / variance - 1.0).abs() < 1e-4, "{found:?} is not {variance}");
    }
    // In f16 itself, this sum would stop growing at 2048.
    for device in devices() {
        let sum = applied(&device, &convert::<f32, f16>(&[1.0; 5000]), &[5000], |_, x| x.sum([0]));
        assert_eq!(sum.to_vec::<f32>().unwrap(), [5000.0]);
    }
    check(&[1.5, -2.0, 4.0], |x| x.product([0]), &[-12.0]);
}

#[test]
fn a_stencil_is_not_flipped_and_can_keep_the_size() {
    for device in devices() {
        let of = |weights: &[f32], stencil: Stencil| {
            let weighted = applied(&device, &[1f32, 2.0, 4.0, 8.0, 16.0], &[5], |graph, x| {
                x.stencil_with(graph.constant(weights, [weights.len() as i64]), stencil.clone())
            });
            weighted.to_vec::<f32>().unwrap()
        };
        assert_eq!(of(&[100.0, 1.0], Stencil::new().same_size()), [102.0, 204.0, 408.0, 816.0, 1600.0]);
        assert_eq!(of(&[1.0; 3], Stencil::new().same_size().strides([2])), [3.0, 14.0, 24.0]);
        assert_eq!(of(&[1.0; 2], Stencil::new().reduction(Reduction::Variance)), [0.25, 1.0, 4.0, 16.0]);
    }
}

#[test]
fn tiled_products_of_odd_sizes() {
    for (device, [rows, depth, columns]) in devices()
        .into_iter()
        .flat_map(|device| [[16, 16, 16], [131, 37, 70], [65, 130, 132]].map(|sizes| (device.clone(), sizes)))
    {
        let matrix = |seed, count| {
            super::noise(seed, count).iter().map(|&byte| f32::from(byte) - 128.0).collect::<Vec<_>>()
        };
        let (left, right) = (matrix(8, 2 * rows * depth), matrix(9, depth * columns));
        let element = |place: usize| {
            (0..depth).map(|k| left[place / columns * depth + k] * right[k * columns + place % columns]).sum()
        };
        let graph = Graph::new();
        let [a, b] = [("a", vec![2, rows, depth]), ("b", vec![depth, columns])].map(|(name, shape)| {
            graph.input(name, DataType::F32, Vec::from_iter(shape.iter().map(|&size| size as i64)))
        });
        graph.output("c", a.matmul(b));
        for compiled in
            [graph.compile(&device).unwrap(), graph.compile(&device).unwrap().in_miniature(&device)]
        {
            let call = compiled.call().input("a", &left).input("b", &right);
            assert_eq!(call.kernels().unwrap().pop().unwrap().kind, "matmul");
            let found: Vec<f32> = call.run().unwrap().array("c").unwrap().to_vec().unwrap();
            assert_same(&found, &Vec::from_iter((0..2 * rows * columns).map(element)), &device.info().name);
        }
    }
}

#[test]
fn a_long_chain_is_split_into_kernels() {
    let wanted = (0..3000).fold(1f32, |x, _| x * 0.999 + 0.01);
    let chain =
        applied(&anywarp_testing::cpu(), &[1f32], &[1], |_, x| (0..3000).fold(x, |x, _| x * 0.999 + 0.01));
    assert_eq!(chain.to_vec::<f32>().unwrap(), [wanted]);
}
