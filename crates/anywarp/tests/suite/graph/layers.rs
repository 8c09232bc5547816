//! Products, convolutions and pools beside their definitions. Whole numbers make every order of summing exact.

use super::{applied, assert_same};
use anywarp::graph::{Array, DataType, Graph, OPEN, Tensor, Windows, f16};
use anywarp::{Device, ErrorKind};
use anywarp_testing::{cpu, devices, like_a_gpu, seeds, vulkan};
use fastrand::Rng;

/// Each place in a box, with the last axis fastest.
fn places(shape: &[i64]) -> Vec<Vec<i64>> {
    let longer = |all: Vec<Vec<i64>>, &size: &i64| {
        all.iter().flat_map(|start| (0..size).map(move |last| [&start[..], &[last]].concat())).collect()
    };
    shape.iter().fold(vec![Vec::new()], longer)
}

struct Numbers {
    shape: Vec<i64>,
    values: Vec<f32>,
}

impl Numbers {
    fn of(shape: Vec<i64>, mut value: impl FnMut(&[i64]) -> f32) -> Self {
        Numbers { values: places(&shape).iter().map(|place| value(place)).collect(), shape }
    }

    fn random(rng: &mut Rng, shape: Vec<i64>) -> Self {
        Self::of(shape, |_| rng.i8(-2..=2).into())
    }

    /// `None` outside.
    fn at(&self, place: &[i64]) -> Option<f32> {
        let further = |offset: i64, (index, &size): (&i64, &i64)| {
            (0..size).contains(index).then_some(offset * size + index)
        };
        Some(self.values[place.iter().zip(&self.shape).try_fold(0, further)? as usize])
    }
}

type Build = Box<dyn for<'g> Fn(Tensor<'g>, Tensor<'g>) -> Tensor<'g>>;

struct Case {
    operands: [Numbers; 2],
    build: Build,
    wanted: Numbers,
}

fn one_of(rng: &mut Rng, sizes: &[i64]) -> i64 {
    sizes[rng.usize(..sizes.len())]
}

fn product(rng: &mut Rng) -> Case {
    let [rows, terms, columns] = [(); 3].map(|()| one_of(rng, &[1, 3, 8, 13, 20, 32, 67, 96]));
    let terms = if rng.u8(..4) == 0 { 8 * terms } else { terms };
    let batches = [(); 2].map(|()| one_of(rng, &[1, 1, 2]));
    let [x, y] = [vec![batches[0], rows, terms], vec![batches[1], terms, columns]]
        .map(|shape| Numbers::random(rng, shape));
    let wanted = Numbers::of(vec![batches[0].max(batches[1]), rows, columns], |place| {
        let term = |term| {
            x.at(&[place[0] % batches[0], place[1], term]).unwrap()
                * y.at(&[place[0] % batches[1], term, place[2]]).unwrap()
        };
        (0..terms).map(term).sum()
    });
    Case { operands: [x, y], build: Box::new(|x, y| x.matmul(y)), wanted }
}

#[derive(Clone, Copy)]
struct Axis {
    size: i64,
    taps: i64,
    stride: i64,
    dilation: i64,
    padding: [i64; 2],
}

fn sliding(rng: &mut Rng) -> (Vec<Axis>, Windows) {
    let count = one_of(rng, &[1, 2, 2, 2, 3]);
    let mut axis = || {
        let (taps, dilation) = (rng.i64(1..=3), one_of(rng, &[1, 1, 2]));
        let padding = [(); 2].map(|()| if dilation == 1 { rng.i64(0..taps) } else { 0 });
        Axis {
            size: (taps - 1) * dilation + rng.i64(1..=8 / count),
            taps,
            stride: one_of(rng, &[1, 1, 2, 3]),
            dilation,
            padding,
        }
    };
    let axes: Vec<Axis> = (0..count).map(|_| axis()).collect();
    let windows =
        Windows::new().strides(each(&axes, |axis| axis.stride)).dilations(each(&axes, |axis| axis.dilation));
    (axes.clone(), windows.padding(each(&axes, |axis| axis.padding)))
}

fn each<T>(axes: &[Axis], field: impl Fn(&Axis) -> T) -> Vec<T> {
    axes.iter().map(field).collect()
}

fn framed(first: i64, middle: &[i64], last: i64) -> Vec<i64> {
    [&[first], middle, &[last]].concat()
}

fn window_counts(axes: &[Axis]) -> Vec<i64> {
    each(axes, |axis| {
        (axis.size + axis.padding[0] + axis.padding[1] - (axis.taps - 1) * axis.dilation - 1) / axis.stride
            + 1
    })
}

/// The pixel under a tap of a window.
fn under(axes: &[Axis], window: &[i64], tap: &[i64]) -> Vec<i64> {
    (0..axes.len())
        .map(|n| window[n] * axes[n].stride + tap[n] * axes[n].dilation - axes[n].padding[0])
        .collect()
}

fn convolution(rng: &mut Rng, is_transposed: bool) -> Case {
    let ((axes, windows), groups, batch) = (sliding(rng), one_of(rng, &[1, 1, 1, 2, 5]), rng.i64(1..=2));
    let [inputs, outputs] =
        [(); 2].map(|()| one_of(rng, if groups == 5 { &[1, 2] } else { &[1, 3, 8, 12, 32] }));
    let (taps, last) = (each(&axes, |axis| axis.taps), axes.len() + 1);
    let x = Numbers::random(rng, framed(batch, &each(&axes, |axis| axis.size), groups * inputs));
    let windows = windows.groups(groups);
    if !is_transposed {
        let weights = Numbers::random(rng, framed(groups * outputs, &taps, inputs));
        let terms = places(&[&taps[..], &[inputs]].concat());
        let wanted = Numbers::of(framed(batch, &window_counts(&axes), groups * outputs), |place| {
            let term = |term: &Vec<i64>| {
                let pixel = framed(
                    place[0],
                    &under(&axes, &place[1..], term),
                    place[last] / outputs * inputs + term[last - 1],
                );
                x.at(&pixel).unwrap_or(0.0) * weights.at(&[&[place[last]], &term[..]].concat()).unwrap()
            };
            terms.iter().map(term).sum()
        });
        return Case {
            operands: [x, weights],
            build: Box::new(move |x, y| x.convolve(y, windows.clone())),
            wanted,
        };
    }
    let weights = Numbers::random(rng, framed(groups * inputs, &taps, outputs));
    let sizes = each(&axes, |axis| {
        (axis.size - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1
            - axis.padding[0]
            - axis.padding[1]
    });
    let mut sums = std::collections::HashMap::<Vec<i64>, f32>::new();
    let terms = places(&[&taps[..], &[outputs]].concat());
    for (pixel, term) in places(&x.shape).iter().flat_map(|pixel| terms.iter().map(move |term| (pixel, term)))
    {
        let place = framed(
            pixel[0],
            &under(&axes, &pixel[1..], term),
            pixel[last] / inputs * outputs + term[last - 1],
        );
        *sums.entry(place).or_default() +=
            x.at(pixel).unwrap() * weights.at(&[&[pixel[last]], &term[..]].concat()).unwrap();
    }
    let wanted =
        Numbers::of(framed(batch, &sizes, groups * outputs), |place| sums.get(place).copied().unwrap_or(0.0));
    Case {
        operands: [x, weights],
        build: Box::new(move |x, y| x.convolve_transposed(y, windows.clone())),
        wanted,
    }
}

/// Each way to run is a device, and perhaps another whose schedule it takes, for large tensors or not.
fn check(seed: u64, ways: &[(&Device, Option<(&Device, bool)>)]) {
    let rng = &mut Rng::with_seed(seed);
    let Case { operands: [x, y], build, wanted } = match seed % 4 {
        0 => product(rng),
        kind => convolution(rng, kind == 1),
    };
    let ty = [DataType::F16, DataType::F16, DataType::F32, DataType::I32, DataType::I64][rng.usize(..5)];
    let (graph, bias) = (Graph::new(), Numbers::random(rng, vec![wanted.shape[wanted.shape.len() - 1]]));
    let [left, right] =
        [("x", &x), ("y", &y)].map(|(name, numbers)| graph.input(name, DataType::F32, &numbers.shape));
    let right = if rng.bool() { right } else { graph.constant(&y.values, &y.shape) };
    let sums = build(left.cast(ty), right.cast(ty)) + graph.constant(&bias.values, &bias.shape).cast(ty);
    graph.output("z", sums.maximum(-3));
    let finished: Vec<f32> = wanted
        .values
        .iter()
        .zip(bias.values.iter().cycle())
        .map(|(sum, bias)| (sum + bias).max(-3.0))
        .collect();
    for (way, &(device, model)) in ways.iter().enumerate() {
        let compiled = graph.compile(device).unwrap();
        let compiled = match model {
            Some((model, true)) => compiled.in_miniature(model),
            Some((model, false)) => compiled.scheduled_as_on(model),
            None => compiled,
        };
        let result =
            compiled.call().input("x", &x.values).input("y", &y.values).run().unwrap().array("z").unwrap();
        assert_eq!(result.shape(), wanted.shape);
        assert_same(
            &result.to_vec::<f32>().unwrap(),
            &finished,
            format_args!("seed {seed}, way {way}: {ty} {:?} {:?}", x.shape, y.shape),
        );
    }
}

#[test]
fn products_on_the_cpu() {
    let cpu = cpu();
    seeds(160).for_each(|seed| check(seed, &[(&cpu, None)]));
    let Some(gpu) = like_a_gpu() else { return };
    seeds(48).for_each(|seed| check(seed, &[(&cpu, Some((&gpu, seed % 8 < 4)))]));
}

#[test]
fn products_on_vulkan() {
    let Some(device) = vulkan() else { return };
    seeds(24).for_each(|seed| check(seed, &[(&device, (seed % 8 < 4).then_some((&device, true)))]));
}

#[test]
fn a_pool_leaves_out_its_padding() {
    for (device, seed) in devices().iter().flat_map(|device| seeds(12).map(move |seed| (device, seed))) {
        let rng = &mut Rng::with_seed(seed);
        let (axes, windows) = sliding(rng);
        let (x, taps) = (
            Numbers::random(rng, framed(2, &each(&axes, |axis| axis.size), 5)),
            each(&axes, |axis| axis.taps),
        );
        let pooled = |combine: fn(Vec<f32>) -> f32| {
            let pixel = |place: &[i64], tap: &[i64]| {
                x.at(&framed(place[0], &under(&axes, &place[1..], tap), place[place.len() - 1]))
            };
            Numbers::of(framed(2, &window_counts(&axes), 5), |place| {
                combine(places(&taps).iter().filter_map(|tap| pixel(place, tap)).collect())
            })
        };
        let greatest = applied(device, &x.values, &x.shape, |_, x| x.max_pool(&taps, windows.clone()));
        assert_same(
            &greatest.to_vec().unwrap(),
            &pooled(|all| all.into_iter().fold(f32::MIN, f32::max)).values,
            seed,
        );
        let means = applied(device, &x.values, &x.shape, |_, x| x.average_pool(&taps, windows.clone()));
        assert_same(
            &means.to_vec().unwrap(),
            &pooled(|all| all.iter().sum::<f32>() / all.len() as f32).values,
            seed,
        );
    }
}

#[test]
fn a_product_takes_its_bias_and_its_activation_along_and_packs_its_weights_once() {
    let graph = Graph::new();
    let x = graph.input("x", DataType::F32, [1, 16, OPEN, OPEN]).to_nhwc();
    fn layer<'g>(graph: &'g Graph, x: Tensor<'g>) -> Tensor<'g> {
        let weights = graph.constant(vec![f16::ONE; 256], [16, 1, 1, 16]);
        let sums = x.convolve(weights, Windows::new()).to_nchw() + graph.constant([1f32; 16], [16, 1, 1]);
        sums.maximum(0).to_nhwc()
    }
    graph.output("y", layer(&graph, layer(&graph, x)));
    let device = cpu();
    let (compiled, image) =
        (graph.compile(&device).unwrap(), Array::zeros(&device, DataType::F32, [1, 16, 5, 7]).unwrap());
    let call = compiled.call().input("x", &image);
    assert_eq!(
        Vec::from_iter(call.kernels().unwrap().iter().map(|kernel| kernel.kind)),
        ["map", "matmul", "matmul"]
    );
    assert_eq!(call.run().unwrap().array("y").unwrap().to_vec::<f32>().unwrap(), [17.0; 16 * 35]);
}

#[test]
fn a_gather_counts_from_either_end_and_fails_beyond_them() {
    for device in devices() {
        let graph = Graph::new();
        let table = graph.constant([10, 11, 20, 21, 30, 31], [3, 2]);
        let indices = graph.input("indices", DataType::I64, [OPEN]);
        graph.output("rows", table.gather(indices, 0));
        graph.output(
            "firsts",
            table.gather_elements(indices.unsqueeze([1]), 0) + indices.coordinates(0).unsqueeze([1]),
        );
        let compiled = graph.compile(&device).unwrap();
        for bad in [3, -4, 1 << 32] {
            let error = compiled.call().input("indices", &[0, bad, 1i64]).run().unwrap_err();
            assert_eq!(
                (error.kind(), &*error.to_string()),
                (ErrorKind::Fault, "an index of a gather is out of range")
            );
        }
        let outputs = compiled.call().input("indices", &[2, -3, -2i64]).run().unwrap();
        assert_eq!(outputs.array("rows").unwrap().to_vec::<i32>().unwrap(), [30, 31, 10, 11, 20, 21]);
        assert_eq!(outputs.array("firsts").unwrap().to_vec::<i32>().unwrap(), [30, 11, 22]);
    }
}

#[test]
fn i64_keeps_all_its_bits() {
    let mut rng = Rng::with_seed(0);
    let values: Vec<i64> = (0..3000).map(|_| rng.i64(..)).collect();
    for device in devices() {
        let result = |build: for<'g> fn(Tensor<'g>) -> Tensor<'g>| {
            applied(&device, &values, &[3000], |_, x| build(x)).to_vec::<i64>().unwrap()
        };
        let each = |function: fn(i64) -> i64| Vec::from_iter(values.iter().copied().map(function));
        assert_eq!(result(|x| x.sum([0])), [values.iter().fold(0i64, |sum, &x| sum.wrapping_add(x))]);
        assert_eq!(result(|x| x.min([0])), [*values.iter().min().unwrap()]);
        assert_same(
            &result(|x| x * 3 / -7 + x.remainder(1000)),
            &each(|x| (x.wrapping_mul(3) / -7).wrapping_add(x % 1000)),
            "arithmetic",
        );
        assert_same(
            &result(|x| x.cast(DataType::F32).cast(DataType::I64)),
            &each(|x| x as f32 as i64),
            "through f32",
        );
        assert_same(&result(|x| x.cast(DataType::U32)), &each(|x| x.clamp(0, u32::MAX.into())), "to u32");
    }
}

#[test]
fn a_text_has_layers_a_number_as_an_input_and_weights_from_its_folder() {
    let (folder, device) = (tempfile::tempdir().unwrap(), cpu());
    let weights = Array::new(&device, &[1f32, 2.0], [1, 2, 1]).unwrap();
    std::fs::create_dir(folder.path().join("inner")).unwrap();
    anywarp::graph::Data::Array(weights).save(folder.path().join("w.npy")).unwrap();
    let load = |name: &str, file: &str| {
        let text = format!(
            "input gain: f32\nx = convolve(constant([0, 1, 3, 3], [1, 4, 1]), load(\"{file}\"), strides = [2]) * gain\n\
             output normal = normalize(x, [1], 0)\noutput shares = softmax(x - x, [1])\noutput x"
        );
        std::fs::write(folder.path().join(name), text).unwrap();
        Graph::load(folder.path().join(name))
    };
    let outputs =
        load("a.graph", "w.npy").unwrap().compile(&device).unwrap().call().input("gain", 4).run().unwrap();
    let values = ["x", "normal", "shares"].map(|name| outputs.array(name).unwrap().to_vec::<f32>().unwrap());
    assert_eq!(values, [[8.0, 36.0], [-1.0, 1.0], [0.5, 0.5]]);
    assert!(
        load("inner/b.graph", "../w.npy")
            .unwrap_err()
            .to_string()
            .contains("line 2: the path \"../w.npy\" leaves the folder")
    );
}
