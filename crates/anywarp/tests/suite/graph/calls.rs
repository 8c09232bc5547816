//! What a compiled graph does around its kernels.

use anywarp::graph::{Array, DataType, Graph, OPEN, Queue};
use anywarp::{Extent, Format};
use anywarp_testing::{cpu, devices};

/// Halves the distance of each element from the mean.
fn contraction() -> Graph {
    let graph = Graph::new();
    let x = graph.input("x", DataType::F32, [OPEN]);
    graph.output("y", (x + x.mean([0])) / 2);
    graph
}

#[test]
fn the_examples_fuse() {
    for device in devices() {
        let frame = device.image(Extent::plane(1920, 1080), Format::RGBA8).unwrap();
        let kernels = |name: &str| {
            let compiled =
                Graph::load(format!("../../examples/graphs/{name}.graph")).unwrap().compile(&device).unwrap();
            compiled.call().input("image", &frame).kernels().unwrap()
        };
        let [laplacian] = &kernels("laplacian")[..] else { panic!() };
        assert_eq!(
            laplacian.to_string(),
            "map (input stencil resize output): image u8[1, 1080, 1920, 4] -> result u8[1, 1080, 1920, 4]"
        );
        // The grey picture is computed twice and never stored, and both extremes come from one pass.
        let posterize = kernels("posterize");
        let large = posterize.iter().filter(|kernel| kernel.to_string().contains("1080"));
        assert_eq!(large.map(|kernel| kernel.kind).collect::<Vec<_>>(), ["reduce", "map"]);
        assert_eq!(posterize[0].writes.len(), 2);
    }
}

#[test]
fn temporaries_are_used_again() {
    let graph = Graph::new();
    graph.output("y", graph.input("x", DataType::U32, [1000]).sort(0));
    let kernels = graph.compile(&cpu()).unwrap().call().input("x", &[0u32; 1000]).kernels().unwrap();
    let written: std::collections::BTreeSet<_> = kernels.iter().flat_map(|kernel| &kernel.writes).collect();
    assert_eq!((kernels.len(), written.len()), (12, 3), "{written:?}");
}

#[test]
fn each_call_decides_open_sizes_and_keeps_its_results() {
    for device in devices() {
        let compiled = contraction().compile(&device).unwrap();
        let inputs: Vec<Vec<f32>> =
            (0..12u8).map(|step| [0.0, 4.0 * f32::from(step)].repeat(1 + usize::from(step % 2))).collect();
        let outputs: Vec<Array> =
            inputs.iter().map(|x| compiled.call().input("x", x).run().unwrap().array("y").unwrap()).collect();
        for (x, y) in inputs.iter().zip(outputs) {
            assert_eq!(y.to_vec::<f32>().unwrap(), [x[1] / 4.0, 3.0 * x[1] / 4.0].repeat(x.len() / 2));
        }
    }
}

#[test]
fn shapes_can_be_computed() {
    let graph = Graph::new();
    let x = graph.input("x", DataType::I32, [OPEN, OPEN]);
    graph.output("turned", x.reshape(x.shape_of().reverse(0)));
    graph.output("doubled", x.resize_axes(anywarp::graph::Resize::Nearest, [0, 1], x.shape_of() * 2));
    graph.output("shape", x.unsqueeze([0, -1]).swap_axes(1, 2).squeeze_axes([0]).shape_of());
    let device = cpu();
    let outputs = graph
        .compile(&device)
        .unwrap()
        .call()
        .input("x", &Array::zeros(&device, DataType::I32, [2, 3]).unwrap())
        .run()
        .unwrap();
    assert_eq!(outputs.array("turned").unwrap().shape(), [3, 2]);
    assert_eq!(outputs.array("doubled").unwrap().shape(), [4, 6]);
    assert_eq!(outputs.array("shape").unwrap().to_vec::<i32>().unwrap(), [3, 2, 1]);
}

#[test]
fn queued_calls_feed_each_other_without_a_wait() {
    for device in devices() {
        let (compiled, queue) = (contraction().compile(&device).unwrap(), Queue::new(&device).unwrap());
        let first = compiled.call().input("x", &[0f32, 2048.0].repeat(5000)).submit(&queue).unwrap();
        let last = (1..10).fold(first, |earlier, _| {
            compiled.call().input("x", earlier.outputs().get("y").unwrap()).submit(&queue).unwrap()
        });
        drop((compiled, queue));
        assert_eq!(
            last.wait().unwrap().array("y").unwrap().to_vec::<f32>().unwrap(),
            [1023.0, 1025.0].repeat(5000)
        );
    }
}

#[test]
fn queued_calls_that_reuse_each_others_memory_keep_their_order() {
    const COUNT: usize = 1 << 20;
    let graph = Graph::new();
    graph.output("y", graph.input("x", DataType::I32, [OPEN]).reverse(0) + 1);
    for device in devices() {
        let (compiled, queue) = (graph.compile(&device).unwrap(), Queue::new(&device).unwrap());
        let arrays = [(); 5].map(|()| Array::zeros(&device, DataType::I32, [COUNT as i64]).unwrap());
        let (mut rng, mut wanted) = (fastrand::Rng::with_seed(1), [0; 5]);
        let submit = |_| {
            let from = rng.usize(..5);
            let to = (from + rng.usize(1..5)) % 5;
            wanted[to] = wanted[from] + 1;
            compiled.call().input("x", &arrays[from]).output("y", &arrays[to]).submit(&queue).unwrap()
        };
        let mut pending: Vec<_> = (0..150).map(submit).collect();
        pending.pop().unwrap().wait().unwrap();
        for (array, wanted) in arrays.iter().zip(wanted) {
            assert!(array.to_vec::<i32>().unwrap() == vec![wanted; COUNT], "{}", device.info().name);
        }
    }
}

#[test]
fn threads_share_a_compiled_graph() {
    for device in devices() {
        let compiled = &contraction().compile(&device).unwrap();
        std::thread::scope(|scope| {
            for own in [4f32, 8.0, 12.0] {
                scope.spawn(move || {
                    for _ in 0..20 {
                        let y = compiled
                            .call()
                            .input("x", &[0.0, own].repeat(5000))
                            .run()
                            .unwrap()
                            .array("y")
                            .unwrap();
                        assert_eq!(y.to_vec::<f32>().unwrap(), [own / 4.0, 3.0 * own / 4.0].repeat(5000));
                    }
                });
            }
        });
    }
}
