//! ONNX models. `tools/checks/onnx-node-tests` runs ONNX's own tests of each operator.

use anywarp::graph::{CompiledGraph, Data, Model, ModelOptions, Precision};
use anywarp::{Error, ErrorKind};
use anywarp_testing::{cpu, devices, fixture, like_a_gpu};
use std::fs;

fn model(name: &str) -> Model {
    Model::load(fixture(&format!("models/{name}.onnx"))).unwrap()
}

/// The greatest difference from ONNX Runtime's result, over the greatest magnitude in that.
fn error(name: &str, case: usize, compiled: &CompiledGraph) -> f32 {
    let load = |port: &str| match Data::load(
        compiled.device(),
        fixture(&format!("models/{name}-{case}-{port}.npy")),
    ) {
        Ok(Data::Array(array)) => array,
        other => panic!("{other:?}"),
    };
    let outputs =
        compiled.inputs().fold(compiled.call(), |call, port| call.input(port, &load(port))).run().unwrap();
    let of_output = |port: &str| {
        let (found, wanted) = (outputs.array(port).unwrap(), load(port));
        assert_eq!((found.data_type(), found.shape()), (wanted.data_type(), wanted.shape()));
        let [found, wanted] = [found, wanted].map(|array| array.to_vec::<f32>().unwrap());
        assert!(found.iter().all(|number| number.is_finite()));
        let greatest = |numbers: Vec<f32>| numbers.into_iter().map(f32::abs).fold(0.0, f32::max);
        greatest(found.iter().zip(&wanted).map(|(found, wanted)| found - wanted).collect()) / greatest(wanted)
    };
    compiled.outputs().map(of_output).fold(0.0, f32::max)
}

#[test]
fn models_with_open_sizes_agree_with_onnx_runtime() {
    for (device, name) in devices().iter().flat_map(|device| [(device, "vision"), (device, "encoder")]) {
        let compiled = model(name).compile(device, ModelOptions::new()).unwrap();
        for case in [0, 1, 0] {
            assert!(error(name, case, &compiled) < 1e-5, "{name} {case} on {device:?}");
        }
    }
}

#[test]
fn half_precision_rounds_the_factors_and_no_mask() {
    let half = |name: &str, device| {
        model(name).compile(device, ModelOptions::new().precision(Precision::F16)).unwrap()
    };
    let (devices, gpu) = (devices(), like_a_gpu());
    for name in ["vision", "encoder"] {
        let on_units = gpu.as_ref().map(|gpu| half(name, &devices[0]).scheduled_as_on(gpu));
        for compiled in devices.iter().map(|device| half(name, device)).chain(on_units) {
            let error = error(name, 0, &compiled);
            assert!((1e-5..1e-2).contains(&error), "{compiled:?}: {error}");
        }
    }
}

#[test]
fn a_shape_that_an_input_gives_is_followed_from_call_to_call() {
    let compiled = model("reshape").compile(&cpu(), ModelOptions::new()).unwrap();
    let run = |shape: [i64; 2]| compiled.call().input("x", &[0f32; 6]).input("shape", &shape).run();
    for (given, wanted) in [([2, 3], [2, 3]), ([-1, 1], [6, 1]), ([2, 3], [2, 3])] {
        assert_eq!(run(given).unwrap().array("y").unwrap().shape(), wanted);
    }
    assert_eq!(
        run([4, 2]).unwrap_err().to_string(),
        "Reshape `y`: `reshape` of f32[6]: 6 elements do not fill [4, 2]"
    );
}

#[track_caller]
fn assert_says(error: Error, kind: ErrorKind, text: &str) {
    assert!(error.kind() == kind && error.to_string().contains(text), "{error:?}");
}

#[test]
fn all_that_is_unsupported_is_named_at_once() {
    let error = model("unsupported").compile(&cpu(), ModelOptions::new()).unwrap_err();
    assert_says(error, ErrorKind::Unsupported, "Det, NonZero, com.example.Mine, the type f64");
    let compiled = model("attribute").compile(&cpu(), ModelOptions::new()).unwrap();
    assert_says(
        compiled.call().input("x", &[0f32; 2]).run().unwrap_err(),
        ErrorKind::Unsupported,
        "Relu `y`: its attribute `slope`",
    );
}

#[test]
fn a_file_that_is_cut_short_or_has_too_many_fields_is_refused() {
    let bytes = fs::read(fixture("models/negative.onnx")).unwrap();
    for length in 0..bytes.len() {
        assert_eq!(Model::from_bytes(&bytes[..length]).unwrap_err().kind(), ErrorKind::Malformed, "{length}");
    }
    let empty_opsets = [0x42, 0].repeat(5 << 20);
    assert_says(Model::from_bytes(empty_opsets).unwrap_err(), ErrorKind::Limit, "fields");
}

#[test]
fn external_weights_stay_in_the_models_folder() {
    let (outer, name) = (tempfile::tempdir().unwrap(), "encoder.weights");
    let (folder, weights) =
        (outer.path().join("model"), fs::read(fixture("models/encoder.weights")).unwrap());
    fs::create_dir(&folder).unwrap();
    fs::write(outer.path().join("outside.data"), &weights).unwrap();
    // The path has the length of the one that it replaces.
    let with_path = |path: &str| {
        let mut bytes = fs::read(fixture("models/encoder.onnx")).unwrap();
        for start in 0..bytes.len() - name.len() {
            if bytes[start..].starts_with(name.as_bytes()) {
                bytes[start..][..name.len()].copy_from_slice(path.as_bytes());
            }
        }
        fs::write(folder.join("encoder.onnx"), bytes).unwrap();
        Model::load(folder.join("encoder.onnx")).unwrap_err()
    };
    assert_says(with_path("../outside.data"), ErrorKind::Malformed, "leaves the folder");
    assert_says(with_path("/./././dev/zero"), ErrorKind::Malformed, "leaves the folder");
    assert_says(with_path(name), ErrorKind::Io, name);
    fs::write(folder.join(name), &weights[..100]).unwrap();
    assert_says(with_path(name), ErrorKind::Malformed, "gives it 100 at offset 0");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../outside.data", folder.join("linked_.weights")).unwrap();
        assert_says(with_path("linked_.weights"), ErrorKind::Malformed, "through a link");
    }
}
