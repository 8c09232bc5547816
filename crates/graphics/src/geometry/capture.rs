//! A vertex shader that also writes its outputs to a buffer.

use super::{DrawWord, GeometryBuffer, GeometryLayout, prepend, to_word};
use anywarp_ir::*;
use anywarp_opt::rewrite;

const POINT_SIZE: u32 = 4;
/// Clip distances count up from the first, and cull distances down from the last. There are eight in all.
const DISTANCES: std::ops::Range<u32> = 8..16;

/// The word of a captured vertex that has a port. It depends on no shader, so that the two are translated apart.
pub fn captured_word(Port { varying, index }: Port) -> Option<u32> {
    Some(match varying {
        Varying::Position => index,
        Varying::PointSize => POINT_SIZE,
        Varying::ClipDistance => DISTANCES.start + index,
        Varying::CullDistance => DISTANCES.end - 1 - index,
        Varying::Generic => DISTANCES.end + index,
        _ => return None,
    })
}

pub fn capture_vertices(function: &mut Function) -> GeometryLayout {
    let word_of = |op| if let Op::Output(port) = op { captured_word(port) } else { None };
    let last = function.instructions().filter_map(|inst| word_of(inst.op)).max();
    let stride = (last.unwrap_or(0) + 1).next_multiple_of(4);
    let (is_in_draw, start) = prepend(function, |b, body| {
        let vertex = b.sub(b.input(Varying::VertexIndex.at(0), 0), DrawWord::FirstVertex.load(b));
        let instance = b.sub(b.input(Varying::InstanceIndex.at(0), 0), DrawWord::FirstInstance.load(b));
        let vertices = DrawWord::Vertices.load(b);
        let place = (b.ult(vertex, vertices), b.mul(b.add(b.mul(instance, vertices), vertex), stride));
        b.jump(body);
        place
    });
    rewrite(function, |b, inst| {
        let word = word_of(inst.op)?;
        b.guarded(is_in_draw, || {
            GeometryBuffer::Vertices.store(b, b.add(start, word), to_word(b, inst.operands[0]))
        });
        None
    });
    // The renderer draws points, since a GPU need not shade the adjacent vertices of other primitives.
    let size = Varying::PointSize.at(0);
    if !function.instructions().any(|inst| inst.op == Op::Output(size)) {
        prepend(function, |b, body| {
            b.output(size, 1.0);
            b.jump(body);
        });
    }
    GeometryLayout { stride, kernel: None }
}
