//! Mistakes in a graph or in a call.

use anywarp::graph::{Array, Boundary, DataType, Graph, OPEN, Tensor};
use anywarp::{Error, ErrorKind, Extent, Format};
use anywarp_testing::cpu;

#[track_caller]
fn assert_says(error: Error, words: &str) {
    assert!(error.to_string().contains(words), "`{words}` is not in: {error}");
}

#[test]
fn a_mismatch_names_the_line_the_operator_and_both_shapes() {
    let graph = Graph::new();
    let (x, y) = (graph.input("x", DataType::F32, [2, 3]), graph.input("y", DataType::F32, [OPEN, 4]));
    let (sum, line) = (x + y, line!());
    graph.output("z", sum.sum([1]).matmul(x));
    let error = graph.compile(&cpu()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Malformed);
    assert_eq!(
        error.to_string(),
        format!(
            "{}, line {line}: `+` of f32[2, 3] and f32[?, 4]: sizes 3 and 4 differ, and neither is 1",
            file!()
        )
    );
}

#[test]
fn each_kind_of_mistake_is_explained() {
    type Case = (for<'g> fn(&'g Graph, Tensor<'g>) -> Tensor<'g>, &'static str);
    let cases: [Case; 14] = [
        (|_, x| x * x.cast(DataType::I32), "`*` of f32[2, 3] and i32[2, 3]: f32 and i32 do not mix"),
        (|_, x| x.cast(DataType::U8) + 0.5, "`+` of u8[2, 3]: 0.5 is no u8"),
        (|_, x| x.cast(DataType::I32).sqrt(), "it needs floats"),
        (|_, x| x.matmul(x), "`matmul` of f32[2, 3] and f32[2, 3]: 3 columns do not meet 2 rows"),
        (|_, x| x.sum([2]), "there is no axis 2"),
        (|_, x| x.sum([1, -1]), "axis 1 is named twice"),
        (|_, x| x.reshape([4, -1]), "6 elements do not fill [4, -1]"),
        (|_, x| x.slice(1, 2..9), "2..9 is empty or beyond axis 1"),
        (|_, x| x.slice(1, i64::MIN..i64::MAX), "is empty or beyond axis 1"),
        (
            |_, x| x.pad([[0, 1 << 30], [1 << 30, 0]], Boundary::Wrap),
            "a tensor has at most 2147483647 elements",
        ),
        (|graph, x| graph.concat([x, x.swap_axes(0, 1)], 0), "they differ along axis 1"),
        (
            |graph, x| x.stencil(graph.constant([1f32; 3], [3, 1])),
            "a window of 3 does not fit the 2 elements of axis 0",
        ),
        (|graph, _| graph.constant([1f32; 3], [2, 2]), "3 values do not fill f32[2, 2]"),
        (|graph, _| graph.input("x", DataType::U8, [1]), "there already is an input `x`"),
    ];
    for (build, words) in cases {
        let graph = Graph::new();
        graph.output("y", build(&graph, graph.input("x", DataType::F32, [2, 3])).abs().to_nchw());
        assert_says(graph.compile(&cpu()).unwrap_err(), words);
    }
    let (graph, other) = (Graph::new(), Graph::new());
    assert_says(graph.compile(&cpu()).unwrap_err(), "the graph has no output");
    graph.output("y", other.input("x", DataType::F32, [1]));
    assert_says(graph.compile(&cpu()).unwrap_err(), "a tensor is from another graph");
}

#[test]
fn a_call_is_checked() {
    let (graph, device) = (Graph::new(), cpu());
    graph.output("z", graph.input("x", DataType::F32, [OPEN]) - graph.input("y", DataType::F32, [OPEN]));
    let compiled = graph.compile(&device).unwrap();
    let [two, three] = [2, 3].map(|size| Array::zeros(&device, DataType::F32, [size]).unwrap());
    let call = || compiled.call().input("x", &two);
    let picture = device.image(Extent::plane(4, 3), Format::RG8).unwrap();
    let cases = [
        (call(), "input `y`: it is missing, and should be f32[?]"),
        (call().input("w", &two), "the graph has no input `w`; it has `x`, `y`"),
        (call().input("x", &two), "input `x` is given twice"),
        (call().input("y", &three), "`-` of f32[2] and f32[3]: sizes 2 and 3 differ"),
        (call().input("y", &[1u8, 2]), "`y` is f32[?], and cannot take u8[2]"),
        (call().input("y", &[0f32; 0]), "f32[0] has no elements"),
        (call().input("y", &picture), "cannot take an image of 4x3 rg8 pixels"),
        (call().input("y", &Array::zeros(&cpu(), DataType::F32, [2]).unwrap()), "it is on another device"),
        (call().input("y", &two).output("z", &two), "output `z` overlaps an input"),
        (call().input("y", &two).output("z", &three), "output `z` is f32[2], and cannot go to f32[3]"),
    ];
    cases.into_iter().for_each(|(call, words)| assert_says(call.run().unwrap_err(), words));
}
