//! `anywarp graph`.

use crate::anywarp;
use anywarp::graph::Data;
use anywarp::{Extent, Format};
use anywarp_testing::{cpu, fixture};
use std::path::Path;

const POSTERIZE: &str = "../../examples/graphs/posterize.graph";
const LAPLACIAN: &str = "../../examples/graphs/laplacian.graph";

fn named(name: &str, path: &Path) -> String {
    format!("{name}={}", path.display())
}

#[test]
fn the_examples_turn_one_picture_into_another() {
    let folder = tempfile::tempdir().unwrap();
    let (input, result) =
        (named("image", &fixture("pictures/turned-6.png")), folder.path().join("a = b.png"));
    let run = |graph: &str, format| {
        assert_eq!(
            anywarp(&[&"graph", &graph, &"--input", &input, &"--output", &named("result", &result)])
                .succeeded(),
            ""
        );
        let Data::Image(image) = Data::load(&cpu(), &result).unwrap() else { panic!() };
        assert_eq!((image.extent(), image.format()), (Extent::plane(48, 32), format));
        image.to_vec().unwrap()
    };
    // The quarters' colours add up to 260, 270, 280 and 384.
    assert_eq!(
        run(POSTERIZE, Format::R8),
        [vec![0; 48 * 16], [[0; 24], [255; 24]].concat().repeat(16)].concat()
    );
    // Where (200, 20, 40) meets (30, 180, 60), each side keeps what it has more of.
    assert_eq!(
        run(LAPLACIAN, Format::RGBA8)[4 * 22..][..16],
        [0, 0, 0, 255, 170, 0, 0, 255, 0, 160, 20, 255, 0, 0, 0, 255]
    );
}

#[test]
fn kernels_are_listed() {
    let input = named("image", &fixture("pictures/grey.jpg"));
    let listed = anywarp(&[&"graph", &LAPLACIAN, &"--input", &input, &"--kernels"]).succeeded();
    assert_eq!(
        listed,
        "map (input stencil resize output): image u8[1, 32, 48, 1] -> result u8[1, 32, 48, 4]\n"
    );
    let report = anywarp(&[&"graph", &POSTERIZE, &"--input", &input, &"--kernels", &"--json"]).json();
    assert_eq!(report["kernels"][0]["kind"], "reduce");
}

#[test]
fn a_failure_names_its_cause_and_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (good, result) =
        (named("image", &fixture("pictures/rgb.png")), named("result", &folder.path().join("out.png")));
    let run = |graph: &str, input: &str, output: &str| {
        anywarp(&[&"graph", &graph, &"--input", &input, &"--output", &result, &output])
    };
    let second = named("result", &folder.path().join("out.exr"));
    run(POSTERIZE, "image=absent.png", &second).failed(1, "absent.png");
    run(POSTERIZE, &named("image", Path::new(POSTERIZE)), &second)
        .failed(1, "it is no PNG, JPEG, EXR or NPY file");
    run(POSTERIZE, &good.replace("image=", "photo="), &second)
        .failed(1, "the graph has no input `photo`; it has `image`");
    run(POSTERIZE, &good, &second.replace("result=", "other=")).failed(1, "there is no output `other`");
    run(POSTERIZE, &good, &second.replace(".exr", ".gif")).failed(1, "must end in .png");
    run(POSTERIZE, &good, &result).failed(1, "two outputs would be written to");
    run(POSTERIZE, "rgb.png", &second).failed(2, "expected NAME=FILE");
    run("Cargo.toml", &good, &second).failed(1, "Cargo.toml, line 1: expected");
    anywarp(&[&"graph", &POSTERIZE, &"--output", &result]).failed(1, "input `image`: it is missing");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn a_model_takes_and_gives_pictures_in_its_own_range() {
    let folder = tempfile::tempdir().unwrap();
    let (picture, result) = (fixture("pictures/turned-6.png"), folder.path().join("negative.png"));
    let model = fixture("models/negative.onnx");
    anywarp(&[
        &"graph",
        &model,
        &"--input",
        &named("x", &picture),
        &"--output",
        &named("y", &result),
        &"--range",
        &"0,255",
    ])
    .succeeded();
    let [before, after] = [picture, result].map(|path| match Data::load(&cpu(), path).unwrap() {
        Data::Image(image) => image.to_vec().unwrap(),
        _ => panic!(),
    });
    let negative = before.as_chunks().0.iter().flat_map(|&[red, green, blue, _]| [!red, !green, !blue, 255]);
    // Floats are saved in 16 bits, where a byte's value is that byte twice.
    assert_eq!(after, negative.flat_map(|byte| [byte; 2]).collect::<Vec<_>>());
    anywarp(&[&"graph", &LAPLACIAN, &"--kernels", &"--range", &"-1,1"]).failed(1, "are for ONNX models");
}

#[test]
fn inspect_lists_a_models_inputs_outputs_and_unsupported_operators() {
    assert_eq!(
        anywarp(&[&"inspect", &fixture("models/unsupported.onnx")]).succeeded(),
        "ONNX model of opset 19
  input           x: f64[n, 3]
  output          y: i64[?, ?]
  unsupported     Det, NonZero, com.example.Mine, the type f64
"
    );
}
