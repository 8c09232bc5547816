//! The vertices and resources that `tests/graphics/scene.h` declares. Numbers are small multiples of
//! powers of two, so that sums and products of them are exact whether or not a compiler fuses them.

use crate::bytes;
use crate::render::vk::{Filter, Format, ImageViewType as View, SamplerAddressMode as Address};
use crate::render::{Binding, Draw, Image, Resource, Sampler, TARGET_SIZE, vk};
use fastrand::Rng;

pub const POINT: Sampler = Sampler { filter: Filter::NEAREST, address: Address::REPEAT, compares: false };
const LINEAR: Sampler =
    Sampler { filter: Filter::LINEAR, address: Address::MIRRORED_REPEAT, compares: false };
const SHADOW: Sampler = Sampler { compares: true, ..POINT };

const ATTRIBUTES: [Format; 4] = [
    Format::R32G32B32A32_SFLOAT,
    Format::R32G32B32A32_SFLOAT,
    Format::R32G32B32A32_SINT,
    Format::R32G32B32A32_UINT,
];
/// The draws leave out the first three.
const VERTICES: std::ops::Range<u32> = 3..15;

/// Sixteenths from 0 to 1.
fn floats(rng: &mut Rng, count: usize) -> Vec<u8> {
    (0..count).flat_map(|_| (f32::from(rng.u8(..=16)) / 16.0).to_le_bytes()).collect()
}

fn noise(rng: &mut Rng, count: usize) -> Vec<u8> {
    (0..count).map(|_| rng.u8(..)).collect()
}

/// Four triangles that do not overlap, of both windings, with a different w at each corner.
fn vertex_bytes() -> Vec<u8> {
    let corners: [[f32; 2]; 12] = [
        [-1.0, -1.0],
        [0.0, -1.0],
        [-1.0, 0.5],
        [1.0, -1.0],
        [0.125, -1.0],
        [1.0, 0.75],
        [0.0, -0.875],
        [-0.875, 0.625],
        [0.875, 0.75],
        [-1.0, 0.75],
        [1.0, 0.875],
        [-0.5, 1.0],
    ];
    let rng = &mut Rng::with_seed(1);
    let mut all = noise(rng, 64 * VERTICES.start as usize);
    for (index, [x, y]) in corners.into_iter().enumerate() {
        let w = [1.0, 2.0, 4.0, 0.5][index % 4];
        all.extend(bytes(&[x * w, y * w, (index + 1) as f32 / 16.0 * w, w].map(f32::to_bits)));
        all.extend(floats(rng, 4));
        all.extend(bytes(&[(); 4].map(|()| rng.i32(-100..100) as u32)));
        all.extend(noise(rng, 16));
    }
    all
}

/// The four triangles, once, into one target of floats.
pub fn draw() -> Draw {
    Draw {
        topology: vk::PrimitiveTopology::TRIANGLE_LIST,
        patch_vertices: 1,
        vertex_bytes: vertex_bytes(),
        attributes: ATTRIBUTES.into(),
        vertices: VERTICES,
        instances: 5..6,
        targets: vec![(Format::R32G32B32A32_SFLOAT, 16)],
        layers: 1,
        samples: 1,
        dual_source: false,
    }
}

pub fn push_constants() -> Vec<u8> {
    [floats(&mut Rng::with_seed(2), 16), bytes(&[1, 2, 0, 3]), vec![0; 176]].concat()
}

/// Random texels, the same for the same seed.
pub fn image(seed: u64, view: View, format: Format, extent: [u32; 3], layers: u32, levels: u32) -> Image {
    let texel_bytes = match format {
        Format::R32G32B32A32_SFLOAT => 16,
        Format::R32G32_UINT => 8,
        _ => 4,
    };
    let mut image =
        Image { view, format, texel_bytes, extent, layers, levels, samples: 1, texels: Vec::new() };
    let (rng, count) = (&mut Rng::with_seed(seed), image.bytes(levels));
    let is_float = matches!(format, Format::R32G32B32A32_SFLOAT | Format::D32_SFLOAT);
    image.texels = if is_float { floats(rng, count / 4) } else { noise(rng, count) };
    image
}

pub fn bindings() -> Vec<Binding> {
    use Resource::*;
    const BYTES: vk::Format = Format::R8G8B8A8_UNORM;
    let (rng, side) = (&mut Rng::with_seed(3), TARGET_SIZE);
    let mut uniform = || Uniform([floats(rng, 64), noise(rng, 64)].concat());
    let uniforms = [vec![uniform()], vec![uniform(), uniform(), uniform()]];
    let plane = |seed| image(seed, View::TYPE_2D, BYTES, [16, 8, 1], 1, 4);
    let texture = |view, format, extent, layers, levels, sampler| {
        vec![Texture(image(4, view, format, extent, layers, levels), sampler)]
    };
    let samples = |view, layers| {
        let one = image(5, view, BYTES, [1; 3], layers, 1);
        vec![Texture(Image { extent: [8, 4, 1], samples: 4, ..one }, POINT)]
    };
    let storage =
        |view, format, extent, layers| vec![StorageImage(image(6, view, format, extent, layers, 1))];
    let first_set = uniforms.into_iter().chain([
        vec![Storage(noise(rng, 16384))],
        vec![Storage(noise(rng, 8192)), Storage(noise(rng, 4096))],
        vec![Texture(plane(7), LINEAR)],
        (8..11).map(|seed| Texture(plane(seed), POINT)).collect(),
        texture(View::TYPE_1D, BYTES, [16, 1, 1], 1, 3, POINT),
        texture(View::TYPE_1D_ARRAY, BYTES, [16, 1, 1], 3, 3, POINT),
        texture(View::TYPE_2D_ARRAY, BYTES, [16, 8, 1], 5, 3, POINT),
        texture(View::TYPE_3D, BYTES, [16, 8, 4], 1, 3, POINT),
        texture(View::CUBE, BYTES, [8, 8, 1], 6, 3, POINT),
        texture(View::CUBE_ARRAY, BYTES, [8, 8, 1], 18, 2, POINT),
        texture(View::TYPE_2D, Format::D32_SFLOAT, [16, 8, 1], 1, 3, SHADOW),
        texture(View::TYPE_2D_ARRAY, Format::D32_SFLOAT, [16, 8, 1], 3, 1, SHADOW),
        texture(View::CUBE, Format::D32_SFLOAT, [8, 8, 1], 6, 1, SHADOW),
        texture(View::TYPE_2D, Format::R32G32_UINT, [16, 8, 1], 1, 2, POINT),
        texture(View::TYPE_2D, Format::R8G8B8A8_SINT, [16, 8, 1], 1, 2, POINT),
        vec![UniformTexels(BYTES, noise(rng, 4096))],
        samples(View::TYPE_2D, 1),
        samples(View::TYPE_2D_ARRAY, 3),
    ]);
    let second_set = [
        vec![SeparateTexture(plane(11)), SeparateTexture(plane(12))],
        vec![Sampler(POINT), Sampler(crate::render::Sampler { address: Address::CLAMP_TO_EDGE, ..POINT })],
        storage(View::TYPE_2D, Format::R32G32B32A32_SFLOAT, [side, side, 1], 1),
        storage(View::TYPE_2D, Format::R32_UINT, [side, side, 1], 1),
        storage(View::TYPE_2D, Format::R32_SINT, [side, side, 1], 1),
        storage(View::TYPE_3D, BYTES, [side, 8, 4], 1),
        storage(View::TYPE_2D_ARRAY, Format::R32G32_UINT, [side, 8, 1], 4),
        vec![StorageTexels(Format::R32_UINT, noise(rng, 4096))],
        storage(View::CUBE_ARRAY, BYTES, [16, 16, 1], 12),
        storage(View::TYPE_1D, Format::R32_UINT, [1024, 1, 1], 1),
        storage(View::TYPE_1D_ARRAY, Format::R32_UINT, [side, 1, 1], side),
    ];
    let in_set = |set| move |(binding, elements)| Binding { set, binding, elements };
    (0..).zip(first_set).map(in_set(0)).chain((0..).zip(second_set).map(in_set(1))).collect()
}
