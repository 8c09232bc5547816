//! A geometry shader as a compute shader, with a thread for each invocation. Each has room for all the vertices that it may emit.

use super::capture::captured_word;
use super::{DrawWord, GeometryBuffer, KernelLayout, from_word, prepend, taken_location, to_word};
use anywarp_ir::*;
use anywarp_opt::rewrite;

const THREADS: u32 = 32;

/// In an invocation's first record, how many it has emitted.
pub const COUNT: u32 = 0;
/// How many vertices of its strip come before a record's.
pub const PLACE_IN_STRIP: u32 = 1;
const FIRST_PORT: u32 = 2;

/// What the kernel writes for each vertex, and the reader reads.
pub struct Records {
    ports: Vec<Port>,
    pub layout: KernelLayout,
}

impl Records {
    pub fn of(function: &Function, primitive_id_location: Option<u32>) -> Result<Self> {
        let written =
            function.instructions().filter_map(|inst| inst.op.port()).filter(|&(_, is_output)| is_output);
        let mut ports: Vec<Port> = written.map(|(port, _)| port).collect();
        ports.sort_by_key(|port| (port.varying, port.index));
        ports.dedup();
        let is_at = |port: &Port, location| port.varying == Varying::Generic && port.index / 4 == location;
        match primitive_id_location {
            Some(location) if ports.iter().any(|port| is_at(port, location)) => {
                return Err(taken_location(location));
            }
            None if ports.contains(&Varying::PrimitiveId.at(0)) => {
                return Err(Error::unsupported(
                    "it sets the primitive's id, so its job and the pixel shader's need `primitive_id_location`",
                ));
            }
            _ => {}
        }
        let modes = &function.modes;
        let corners = match modes.output_primitive {
            Some(OutputPrimitive::TriangleStrip) => 3,
            Some(OutputPrimitive::LineStrip) => 2,
            Some(OutputPrimitive::Points) | None => 1,
        };
        let layout =
            KernelLayout { invocations: modes.invocations, max_vertices: modes.output_vertices, corners };
        Ok(Records { ports, layout })
    }

    pub fn stride(&self) -> u32 {
        FIRST_PORT + self.ports.len() as u32
    }

    /// Each port with its word.
    pub fn words(&self) -> impl Iterator<Item = (Port, u32)> {
        self.ports.iter().copied().zip(FIRST_PORT..)
    }
}

/// What a thread knows from its start.
struct Invocation {
    primitive: Value,
    number: Value,
    /// Where each vertex of its primitive starts among the captured ones.
    corners: Vec<Value>,
    vertex_stride: Value,
    first_record: Value,
    count: Variable,
    place_in_strip: Variable,
    outputs: Vec<(Port, Variable)>,
}

impl Invocation {
    /// Ends the threads that have no primitive, and sends the others to `body`.
    fn start(b: &Builder, records: &Records, corners: u32, body: Block) -> Self {
        let KernelLayout { invocations, max_vertices, .. } = records.layout;
        let thread = b.add(b.mul(b.group_id(Axis::X), THREADS), b.local_id(Axis::X));
        let (instance, threads) = (b.group_id(Axis::Y), b.mul(DrawWord::Primitives.load(b), invocations));
        let [start, idle] = [(); 2].map(|()| b.new_block());
        b.branch(b.ult(thread, threads), start, idle);
        b.switch_to(idle);
        b.terminate(Terminator::Exit);
        b.switch_to(start);

        let primitive = b.udiv(thread, invocations);
        let (first_vertex, vertex_stride) =
            (b.mul(instance, DrawWord::Vertices.load(b)), DrawWord::VertexStride.load(b));
        let corner = |corner| {
            let index = GeometryBuffer::Draw
                .load(b, b.add(b.mul(primitive, corners), DrawWord::Indices as u32 + corner));
            b.mul(b.add(first_vertex, index), vertex_stride)
        };
        let zeroed = || {
            let variable = b.new_variable(Type::I32);
            b.set(variable, 0);
            variable
        };
        let invocation = Invocation {
            primitive,
            number: b.sub(thread, b.mul(primitive, invocations)),
            corners: (0..corners).map(corner).collect(),
            vertex_stride,
            first_record: b.mul(b.add(b.mul(instance, threads), thread), max_vertices * records.stride()),
            count: zeroed(),
            place_in_strip: zeroed(),
            outputs: records.words().map(|(port, _)| (port, zeroed())).collect(),
        };
        GeometryBuffer::Records.store(b, b.add(invocation.first_record, COUNT), b.word(0));
        b.jump(body);
        invocation
    }

    fn input(&self, b: &Builder, port: Port, corner: Value) -> Option<Value> {
        let Some(word) = captured_word(port) else {
            return match port.varying {
                Varying::PrimitiveId => Some(self.primitive),
                Varying::InvocationId => Some(self.number),
                _ => None,
            };
        };
        let is_captured = b.ult(word, self.vertex_stride);
        let load = || GeometryBuffer::Vertices.load(b, b.add(b.pick(corner, &self.corners), word));
        Some(from_word(b, port, b.select(is_captured, b.guarded(is_captured, load), 0)))
    }

    fn emit(&self, b: &Builder, records: &Records) {
        let (count, place) = (b.get(self.count), b.get(self.place_in_strip));
        let record = b.add(self.first_record, b.mul(count, records.stride()));
        b.guarded(b.ult(count, records.layout.max_vertices), || {
            for ((_, word), &(_, variable)) in records.words().zip(&self.outputs) {
                GeometryBuffer::Records.store(b, b.add(record, word), b.get(variable));
            }
            GeometryBuffer::Records.store(b, b.add(record, PLACE_IN_STRIP), place);
            GeometryBuffer::Records.store(b, b.add(self.first_record, COUNT), b.add(count, 1));
            assign(b, self.count, b.add(count, 1));
            assign(b, self.place_in_strip, b.add(place, 1));
        });
    }
}

/// Sets a variable in the lanes that the builder's guard lets through.
fn assign(b: &Builder, variable: Variable, word: Value) {
    b.set(variable, b.guard().map_or(word, |guard| b.select(guard, word, b.get(variable))));
}

pub fn turn_into_kernel(function: &mut Function, records: &Records) -> Result<()> {
    let corners = function.modes.input_primitive.map_or(1, InputPrimitive::vertices);
    (function.stage, function.modes) = (Stage::Compute, StageModes::default());
    function.workgroup = Some([THREADS, 1, 1]);
    let invocation = prepend(function, |b, body| Invocation::start(b, records, corners, body));
    rewrite(function, |b, inst| {
        match inst.op {
            Op::Input(port) => {
                return invocation.input(b, port, inst.operands[0]).map(|value| Values::from_slice(&[value]));
            }
            Op::Output(port) => {
                let &(_, variable) = invocation.outputs.iter().find(|(other, _)| *other == port)?;
                assign(b, variable, to_word(b, inst.operands[0]));
            }
            Op::EmitVertex => invocation.emit(b, records),
            Op::EndPrimitive => assign(b, invocation.place_in_strip, b.word(0)),
            _ => return None,
        }
        Some(Values::new())
    });
    match function.instructions().find_map(|inst| Some((inst.op.port()?.0, inst.origin))) {
        Some((port, origin)) => {
            Err(Error::unsupported(format!("a compute shader has no `{}`", port.varying)).at(origin))
        }
        None => Ok(()),
    }
}
