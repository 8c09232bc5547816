//! Runs a geometry shader where there is no such stage, as on Metal. One draw becomes three steps:
//!
//! ```text
//! the vertex shader, captured ─► vertices ─► the geometry shader, as compute ─► records ─► its reader ─► the pixel shader
//! ```
//!
//! `docs/geometry.md` has what a renderer must do.

mod capture;
mod kernel;
mod reader;

use anywarp_ir::*;
use anywarp_opt::{clean_up, promote_variables, rewrite_values, run_passes};

keywords! {
    /// Each is the binding with its number.
    pub enum GeometryBuffer { Draw = "geometry_draw", Vertices = "geometry_vertices", Records = "geometry_records" }
}

/// The words of [`GeometryBuffer::Draw`].
#[derive(Clone, Copy)]
enum DrawWord {
    FirstVertex,
    Vertices,
    FirstInstance,
    VertexStride,
    Primitives,
    /// From here on, each primitive's vertices, counted from the first.
    Indices,
}

/// What a job asks of its stage.
#[derive(Clone, Copy, Debug, Default)]
pub struct GeometryAsCompute {
    pub captures_vertices: bool,
    pub is_kernel: bool,
    /// A reader cannot set the primitive's id, so it passes that to the pixel shader here.
    pub primitive_id_location: Option<u32>,
}

/// What a renderer must know of a stage that writes vertices to a buffer.
#[derive(Clone, Copy, Debug)]
pub struct GeometryLayout {
    /// The words of one vertex.
    pub stride: u32,
    pub kernel: Option<KernelLayout>,
}

#[derive(Clone, Copy, Debug)]
pub struct KernelLayout {
    pub invocations: u32,
    pub max_vertices: u32,
    /// Of an output primitive: 1, 2 or 3.
    pub corners: u32,
}

impl KernelLayout {
    /// The most that an invocation can make. The reader draws that many, and culls those that were not made.
    pub fn primitives(self) -> u32 {
        (self.max_vertices + 1).saturating_sub(self.corners).max(1)
    }
}

impl GeometryBuffer {
    fn access(self) -> BufferAccess {
        BufferAccess { binding: self as BindingId, order: Order::Plain }
    }

    fn load(self, b: &Builder, word: Value) -> Value {
        b.buffer_load(self.access(), 0, b.shl(word, 2))
    }

    fn store(self, b: &Builder, word: Value, value: Value) {
        b.buffer_store(self.access(), 0, b.shl(word, 2), value);
    }
}

impl DrawWord {
    fn load(self, b: &Builder) -> Value {
        GeometryBuffer::Draw.load(b, b.word(self as u32))
    }
}

fn to_word(b: &Builder, value: Value) -> Value {
    if b.type_of(value).is_float() { b.bits_of(value) } else { value }
}

fn from_word(b: &Builder, port: Port, word: Value) -> Value {
    if port.varying.ty().is_float() { b.bitcast(Type::F32, word) } else { word }
}

/// Gives a function a new first block, which `build` fills and ends. It gets the block that was first.
fn prepend<R>(function: &mut Function, build: impl FnOnce(&Builder, Block) -> R) -> R {
    let start = function.new_block();
    let old = std::mem::replace(&mut function.entry, start);
    build(&Builder::new(function, start), old)
}

impl GeometryAsCompute {
    /// Follows `specialize_stage`. With `wants_reader`, a geometry shader is replaced by its reader.
    pub fn apply(self, function: &mut Function, wants_reader: bool) -> Result<Option<GeometryLayout>> {
        let wrong_stage = |field, stage| Error::malformed(format!("`{field}` is for a {stage} shader"));
        let layout = match function.stage {
            _ if wants_reader && !self.is_kernel => {
                return Err(Error::unsupported("only a job with `geometry_topology` has a reader"));
            }
            stage if self.is_kernel && stage != Stage::Geometry => {
                return Err(wrong_stage("geometry_topology", Stage::Geometry));
            }
            stage if self.captures_vertices && stage != Stage::Vertex => {
                return Err(wrong_stage("capture_vertices", Stage::Vertex));
            }
            Stage::Vertex if self.captures_vertices => Some(capture::capture_vertices(function)),
            Stage::Geometry if self.is_kernel => {
                let records = kernel::Records::of(function, self.primitive_id_location)?;
                if wants_reader {
                    *function = reader::reader(function, &records, self.primitive_id_location);
                } else {
                    kernel::turn_into_kernel(function, &records)?;
                }
                Some(GeometryLayout { stride: records.stride(), kernel: Some(records.layout) })
            }
            Stage::Pixel if let Some(location) = self.primitive_id_location => {
                read_primitive_id_from(function, location)?;
                None
            }
            _ => return Ok(None),
        };
        run_passes!(function; promote_variables(), clean_up());
        Ok(layout)
    }
}

fn taken_location(location: u32) -> Error {
    Error::malformed(format!("`primitive_id_location` is {location}, which the shader uses"))
}

fn read_primitive_id_from(function: &mut Function, location: u32) -> Result<()> {
    if function.modes.interpolation[location as usize].replace(Interpolation::Flat).is_some() {
        return Err(taken_location(location));
    }
    rewrite_values(function, |b, inst| {
        let is_id = inst.op == Op::Input(Varying::PrimitiveId.at(0));
        is_id.then(|| b.bits_of(b.input(Varying::Generic.at(4 * location), 0)))
    });
    Ok(())
}
