//! The vertex shader that draws a kernel's records, as a list of separate primitives.

use super::kernel::{COUNT, PLACE_IN_STRIP, Records};
use super::{GeometryBuffer, KernelLayout, from_word};
use anywarp_ir::*;

/// Behind the eye, so that a primitive with only such corners is culled.
const NOWHERE: [f64; 4] = [2.0, 2.0, 2.0, -1.0];

pub fn reader(geometry: &Function, records: &Records, primitive_id_location: Option<u32>) -> Function {
    let mut function = Function::new(&geometry.name, geometry.warp_width);
    (function.stage, function.nans) = (Stage::Vertex, geometry.nans);
    let entry = function.entry;
    read_vertex(&Builder::new(&mut function, entry), records, primitive_id_location);
    function
}

fn read_vertex(b: &Builder, records: &Records, primitive_id_location: Option<u32>) {
    let (KernelLayout { max_vertices, corners, .. }, stride) = (records.layout, records.stride());
    let divide = |number, by: u32| {
        let quotient = b.udiv(number, by);
        (quotient, b.sub(number, b.mul(quotient, by)))
    };
    let (primitive, corner) = divide(b.input(Varying::VertexIndex.at(0), 0), corners);
    let (invocation, first) = divide(primitive, records.layout.primitives());
    let start = b.mul(invocation, max_vertices * stride);
    let load_if = |condition, record, word: u32| {
        let load = || GeometryBuffer::Records.load(b, b.add(b.add(start, b.mul(record, stride)), word));
        b.select(condition, b.guarded(condition, load), 0)
    };

    // A primitive was made if its last vertex was emitted, and is far enough into its strip.
    let last = b.add(first, corners - 1);
    let is_emitted = b.ult(last, GeometryBuffer::Records.load(b, b.add(start, COUNT)));
    let place = load_if(is_emitted, last, PLACE_IN_STRIP);
    let is_made = b.and(is_emitted, b.ule(corners - 1, place));
    // As in Vulkan, each second triangle of a strip swaps its last two corners.
    let is_swapped = b.and(b.boolean(corners == 3), b.and(b.ne(b.and(place, 1), 0), b.ne(corner, 0)));
    let own = b.add(first, b.select(is_swapped, b.sub(3, corner), corner));

    let mut position = [0.0; 4].map(|zero| b.float(Type::F32, zero));
    for (port, word) in records.words() {
        let word = load_if(is_made, if port.varying.is_per_vertex() { own } else { first }, word);
        let port = match primitive_id_location {
            Some(location) if port.varying == Varying::PrimitiveId => Varying::Generic.at(4 * location),
            _ => port,
        };
        match port.varying {
            Varying::Position => position[port.index as usize] = from_word(b, port, word),
            _ => b.output(port, from_word(b, port, word)),
        }
    }
    for (index, (value, nowhere)) in (0..).zip(position.into_iter().zip(NOWHERE)) {
        b.output(Varying::Position.at(index), b.select(is_made, value, nowhere));
    }
    // Vulkan's points are one pixel wide after a geometry shader that sets no size, and undefined after a vertex shader.
    if corners == 1 && !records.words().any(|(port, _)| port.varying == Varying::PointSize) {
        b.output(Varying::PointSize.at(0), 1.0);
    }
}
