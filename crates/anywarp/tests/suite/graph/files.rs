//! Pictures and arrays in files. `tools/fixtures/build-pictures` made the fixtures with other libraries.

use super::{image, noise};
use anywarp::graph::{Array, Data, DataType, Graph};
use anywarp::{ErrorKind, Format};
use anywarp_testing::{cpu, fixture};
use std::path::Path;

const QUARTERS: [[f32; 4]; 4] =
    [[200., 20., 40., 255.], [30., 180., 60., 170.], [10., 50., 220., 85.], [128., 128., 128., 0.]];

/// Its shape, and its pixels as RGBA from 0 to 255.
fn pixels(data: &Data) -> (Vec<i64>, Vec<f32>) {
    let (graph, Data::Image(image)) = (Graph::new(), data) else { panic!("{data:?}") };
    graph.output("pixels", graph.image("image", DataType::F32, 4) * 255);
    let array = graph
        .compile(image.device())
        .unwrap()
        .call()
        .input("image", data)
        .run()
        .unwrap()
        .array("pixels")
        .unwrap();
    (array.shape().to_vec(), array.to_vec().unwrap())
}

#[test]
fn ordinary_pictures_open_upright() {
    let turned = (2..=8).map(|value| format!("turned-{value}.jpg"));
    let plain = "rgba.png rgb.png grey.png grey-alpha.png palette.png rgba-16.png grey-16.png turned-6.png rgb.exr \
                 rgb.jpg grey.jpg progressive.jpg cmyk.jpg";
    for name in plain.split(' ').map(String::from).chain(turned) {
        let (shape, found) = pixels(&Data::load(&cpu(), fixture("pictures").join(&name)).unwrap());
        assert_eq!(shape, [1, 32, 48, 4], "{name}");
        for (quarter, pixel) in QUARTERS.iter().zip([4 * 48 + 4, 4 * 48 + 44, 28 * 48 + 4, 28 * 48 + 44]) {
            for channel in 0..4 {
                let wanted = match channel {
                    3 if ["rgba", "alpha", "palette"].iter().any(|word| name.contains(word)) => quarter[3],
                    3 => 255.0,
                    _ => {
                        quarter[if name.starts_with("grey") { 0 } else { channel }]
                            + if name.contains("-16") { 100.0 / 257.0 } else { 0.0 }
                    }
                };
                let found = found[4 * pixel + channel];
                assert!(
                    (found - wanted).abs() <= if name.ends_with("jpg") { 2.5 } else { 1e-3 },
                    "{name}: {found} is not {wanted}"
                );
            }
        }
    }
}

#[test]
fn every_format_is_saved_in_every_kind_of_file() {
    let (device, folder) = (cpu(), tempfile::tempdir().unwrap());
    let colour = Array::new(&device, &[0.25f32, 0.5, 0.75, 0.125].repeat(35), [1, 5, 7, 4]).unwrap();
    for &(name, format) in Format::NAMED {
        let graph = Graph::new();
        graph.output_image(
            "image",
            graph.input("x", DataType::F32, [1, 5, 7, 4]).slice(3, ..i64::from(format.channels())),
            format,
        );
        let outputs = graph.compile(&device).unwrap().call().input("x", &colour).run().unwrap();
        for ending in ["png", "JPG", "exr"] {
            let path = folder.path().join(format!("{name}.{ending}"));
            outputs.get("image").unwrap().save(&path).unwrap();
            // Only EXR holds linear light.
            let [red, green, blue] = if name.contains("srgb") && ending != "exr" {
                [137.0, 187.5, 224.6]
            } else {
                [63.75, 127.5, 191.25]
            };
            let wanted = match format.channels() {
                1 => [red, red, red, 255.0],
                2 => [red, green, 0.0, 255.0],
                _ => [red, green, blue, if ending == "JPG" { 255.0 } else { 31.875 }],
            };
            let most = if ending == "JPG" {
                2.5
            } else if name.contains('8') {
                1.0
            } else {
                0.01
            };
            let (shape, found) = pixels(&Data::load(&device, &path).unwrap());
            assert_eq!(shape, [1, 5, 7, 4]);
            assert!(
                found.iter().zip(wanted.iter().cycle()).all(|(x, y)| (x - y).abs() <= most),
                "{path:?}: {:?}",
                &found[..4]
            );
        }
    }
}

#[test]
fn arrays_are_read_and_written_as_numpy_does() {
    let (device, folder) = (cpu(), tempfile::tempdir().unwrap());
    for (name, ty) in [("rows.npy", DataType::F32), ("columns.npy", DataType::I16)] {
        let Data::Array(array) = Data::load(&device, fixture("pictures").join(name)).unwrap() else {
            panic!()
        };
        assert_eq!((array.data_type(), array.shape()), (ty, &[2, 3][..]));
        assert_eq!(array.to_vec::<u8>().unwrap(), [0, 1, 2, 3, 4, 5]);
    }
    let (theirs, ours) = (fixture("pictures/rows.npy"), folder.path().join("rows.npy"));
    Data::load(&device, &theirs).unwrap().save(&ours).unwrap();
    assert_eq!(std::fs::read(ours).unwrap(), std::fs::read(theirs).unwrap());
    let error = Data::load(&device, fixture("pictures/doubles.npy")).unwrap_err();
    assert!(error.to_string().contains("its elements are \"<f8\""), "{error}");
}

fn load_bytes(folder: &Path, bytes: &[u8]) -> anywarp::Result<Data> {
    std::fs::write(folder.join("file"), bytes).unwrap();
    Data::load(&cpu(), folder.join("file"))
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let picture = Data::Image(image(&cpu(), [64, 64], Format::RGBA8, &noise(3, 4 * 64 * 64)));
    let own = ["png", "jpg", "exr", "npy"].map(|ending| folder.path().join(format!("whole.{ending}")));
    own.iter().for_each(|path| picture.save(path).unwrap());
    for path in own.into_iter().chain([fixture("pictures/progressive.jpg")]) {
        let bytes = std::fs::read(&path).unwrap();
        for length in (0..bytes.len() - 20).step_by(bytes.len() / 97) {
            let error = load_bytes(folder.path(), &bytes[..length])
                .expect_err(&format!("{length} bytes of {path:?}"));
            assert_eq!(error.kind(), ErrorKind::Malformed, "{length} bytes of {path:?}: {error}");
        }
    }
}

#[test]
fn mutated_files_cause_no_panic() {
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(5));
    let mut refused = 0;
    for name in ["palette.png", "progressive.jpg", "turned-6.jpg", "rgb.exr", "columns.npy"] {
        for _ in 0..anywarp_testing::count_from("ANYWARP_TEST_SEEDS", 60) {
            let mut bytes = std::fs::read(fixture("pictures").join(name)).unwrap();
            let place = rng.usize(..bytes.len());
            bytes[place] = rng.u8(..);
            refused += usize::from(load_bytes(folder.path(), &bytes).is_err());
        }
    }
    assert!(refused > 0);
}

#[test]
fn a_huge_picture_is_refused_before_it_is_decoded() {
    let (folder, jpeg) = (tempfile::tempdir().unwrap(), std::fs::read(fixture("pictures/rgb.jpg")).unwrap());
    let size = jpeg.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap() + 5;
    for [width, height] in [[16385u16, 1], [16000, 16000]] {
        let bytes = [&jpeg[..size], &height.to_be_bytes(), &width.to_be_bytes(), &jpeg[size + 4..]].concat();
        let error = load_bytes(folder.path(), &bytes).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit);
        assert!(error.to_string().contains(&format!(
            "16384 pixels a side and 134217728 in all, and this one is {width}x{height}"
        )));
    }
}

#[test]
fn stray_bytes_between_jpeg_headers_do_no_harm() {
    let (folder, jpeg) = (tempfile::tempdir().unwrap(), std::fs::read(fixture("pictures/rgb.jpg")).unwrap());
    let frame = jpeg.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    let padded = [&jpeg[..frame], &[0; 9], &jpeg[frame..], b"and a trailer"].concat();
    assert_eq!(
        pixels(&load_bytes(folder.path(), &padded).unwrap()),
        pixels(&load_bytes(folder.path(), &jpeg).unwrap())
    );
}
