//! Image and tensor graphs.

mod calls;
mod errors;
mod files;
mod formats;
mod layers;
mod models;
mod numbers;
mod plain;
mod random;
mod reference;
mod text;

use anywarp::graph::{Array, Element, Graph, Tensor};
use anywarp::{Device, Extent, Format, Image};

fn image(device: &Device, [width, height]: [u32; 2], format: Format, texels: &[u8]) -> Image {
    let image = device.image(Extent::plane(width, height), format).unwrap();
    image.write(texels).unwrap();
    image
}

fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// The result of a graph of one input.
fn applied<T: Element>(
    device: &Device,
    values: &[T],
    shape: &[i64],
    build: impl for<'g> Fn(&'g Graph, Tensor<'g>) -> Tensor<'g>,
) -> Array {
    let graph = Graph::new();
    graph.output("y", build(&graph, graph.input("x", T::TYPE, shape)));
    graph.compile(device).unwrap().call().input("x", values).run().unwrap().array("y").unwrap()
}

/// Names the first difference, and not two long lists.
#[track_caller]
fn assert_same<T: PartialEq + std::fmt::Debug>(found: &[T], wanted: &[T], what: impl std::fmt::Display) {
    assert_eq!(found.len(), wanted.len(), "{what}");
    if let Some(place) = found.iter().zip(wanted).position(|(found, wanted)| found != wanted) {
        panic!("{what}: element {place} is {:?}, not {:?}", found[place], wanted[place]);
    }
}
