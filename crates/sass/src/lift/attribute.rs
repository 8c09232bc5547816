//! The attributes of the stages before the pixel one, and a geometry shader's output.
//!
//! The hardware finds a primitive's vertices through a table. Here each primitive is the first of its
//! batch and the table maps a number to itself, so that what the code computes is the vertex's index.

use super::Lifter;
use crate::decode::Kind;
use crate::decode::modifier::*;
use crate::header::{self, DISTANCES, GENERIC_START, Header, PATCH_START};
use anywarp_ir::*;

impl Lifter<'_, '_> {
    /// The header of a stage that this instruction can be in.
    pub fn header(&self, stages: &[Stage]) -> Result<&Header> {
        let header = self.kernel.binary.header.as_ref().filter(|header| stages.contains(&header.stage));
        header.ok_or_else(|| Error::unsupported(format!("it has no meaning in a {} shader", self.stage())))
    }

    fn vertex_header(&self) -> Result<&Header> {
        self.header(&[Stage::Vertex, Stage::Hull, Stage::Domain, Stage::Geometry])
    }

    /// A port that this stage has.
    pub fn port(&self, address: u32, is_output: bool) -> Result<Port> {
        let port = header::port(address, self.inst.has(PATCH), self.kernel.binary.setup.first_cull_distance);
        let exists = if is_output { Varying::is_output_of } else { Varying::is_input_of };
        port.filter(|port| exists(port.varying, self.stage())).ok_or_else(|| {
            let side = if is_output { "output" } else { "input" };
            Error::unsupported(format!(
                "attribute {address:#x} is no {side} of a Vulkan {} shader",
                self.stage()
            ))
        })
    }

    /// The ports that word `step` of an access may reach, each with the condition that it does.
    fn ports(&self, index: usize, step: u32, is_output: bool) -> Result<Vec<(Value, Port)>> {
        let (b, header) = (self.b, self.vertex_header()?);
        let Kind::Attribute { index: register, offset } = self.operand(index).kind else {
            return Err(Error::bug("no attribute"));
        };
        if register.is_none() {
            return Ok(vec![(b.boolean(true), self.port(offset + 4 * step, is_output)?)]);
        }
        let addresses: Vec<u32> =
            match (self.inst.has(PATCH), self.stage(), self.kernel.binary.setup.patch_locations) {
                (false, ..) => header.mapped(is_output).collect(),
                (true, Stage::Hull, _) => (0..header.patch_bytes()).step_by(4).collect(),
                (true, _, Some(locations)) => {
                    (0..PATCH_START + 16 * locations.min(LOCATIONS as u32)).step_by(4).collect()
                }
                _ => {
                    return Err(Error::unsupported(
                        "an indexed patch attribute needs `tessellation.patch_locations` in the job",
                    ));
                }
            };
        let address = b.add(self.indexed(index)?, 4 * step);
        let ports = addresses
            .into_iter()
            .filter_map(|candidate| Some((candidate, self.port(candidate, is_output).ok()?)));
        Ok(ports.map(|(candidate, port)| (b.eq(address, candidate), port)).collect())
    }

    /// The address of an attribute operand. It also serves as the physical one that `AL2P` makes.
    pub fn indexed(&self, index: usize) -> Result<Value> {
        let Kind::Attribute { index: register, offset } = self.operand(index).kind else {
            return Err(Error::bug("no attribute"));
        };
        let base = register
            .map_or(Ok(self.b.word(0)), |register| self.read_registers(register, 1).map(|words| words[0]))?;
        Ok(self.b.add(base, offset))
    }

    fn word_count(&self) -> Result<u32> {
        Ok(self.inst.choice::<AttributeWords>()? as u32 + 1)
    }

    /// As the hardware has it.
    pub fn input_word(&self, port: Port, vertex: Value) -> Value {
        let (b, value) = (
            self.b,
            self.b.input(
                port,
                if port.varying.is_per_vertex() || port.varying == Varying::Corner {
                    vertex
                } else {
                    self.b.word(0)
                },
            ),
        );
        match port.varying {
            Varying::InstanceIndex => b.sub(value, b.input(Varying::BaseInstance.at(0), 0)),
            Varying::FrontFacing => b.select(b.ne(value, 0), -1, 0),
            _ => self.as_bits(value),
        }
    }

    pub fn output_word(&self, port: Port, word: Value) {
        let (b, ty) = (self.b, port.varying.ty());
        b.output(port, if ty.is_float() { b.bitcast(ty, word) } else { word });
    }

    pub fn load_attribute(&self) -> Result<()> {
        let b = self.b;
        // A domain shader's coordinates lie among its outputs.
        let is_coordinate = matches!(self.operand(1).kind, Kind::Attribute { index: None, offset }
            if header::port(offset, self.inst.has(PATCH), None).is_some_and(|port| port.varying == Varying::TessCoord));
        let is_output = self.inst.has(OUTPUT) && !is_coordinate;
        if is_output && self.stage() == Stage::Geometry {
            return Err(Error::unsupported("a geometry shader reads its own output"));
        }
        let vertex = if self.stage() == Stage::Vertex { b.word(0) } else { self.word(2)? };
        let read = |port| {
            if is_output { self.as_bits(b.read_output(port, vertex)) } else { self.input_word(port, vertex) }
        };
        let word = |step| {
            let ports = self.ports(1, step, is_output)?;
            Ok(ports.into_iter().fold(b.word(0), |found, (is_it, port)| b.select(is_it, read(port), found)))
        };
        self.write_words(0, &(0..self.word_count()?).map(word).collect::<Result<Values>>()?)
    }

    pub fn store_attribute(&self) -> Result<()> {
        for (step, word) in (0..).zip(self.words(1, self.word_count()? as usize)?) {
            for (is_it, port) in self.ports(0, step, true)? {
                self.b.guarded(is_it, || self.output_word(port, word));
            }
        }
        Ok(())
    }

    /// The next stage reads (0, 0, 0, 1) for what is left out of a location. A distance that is left out must not clip.
    pub fn write_defaults(&self) {
        let Ok(header) = self.vertex_header() else { return };
        let written: Vec<u32> = header.mapped(true).collect();
        let generic = (GENERIC_START..GENERIC_START + 16 * LOCATIONS as u32).step_by(4);
        let beside = generic.filter(|address| written.iter().any(|other| other / 16 == address / 16));
        let below = DISTANCES
            .step_by(4)
            .filter(|&address| written.iter().any(|other| (address..DISTANCES.end).contains(other)));
        for address in beside.chain(below).filter(|address| !written.contains(address)) {
            if let Some(port) = header::port(address, false, self.kernel.binary.setup.first_cull_distance) {
                self.b.output(
                    port,
                    if port.varying == Varying::Generic && port.index % 4 == 3 { 1.0 } else { 0.0 },
                );
            }
        }
    }

    /// The result is the hardware's place in its output, which only `AST` and `OUT` take.
    pub fn emit_or_cut(&self) -> Result<()> {
        self.header(&[Stage::Geometry])?;
        let kind = self.inst.choice()?;
        if kind != OutKind::Final && self.b.as_constant(self.word(2)?) != Some(0) {
            return Err(Error::unsupported(
                "only stream 0 is drawn, and the code does not describe the others",
            ));
        }
        if matches!(kind, OutKind::Emit | OutKind::EmitThenCut) {
            self.write_defaults();
            self.b.emit_vertex();
        }
        if matches!(kind, OutKind::Cut | OutKind::EmitThenCut) {
            self.b.end_primitive();
        }
        self.write(0, self.b.undocumented())
    }

    /// `value` in the bits of `mask`.
    pub fn partly_known(&self, value: Value, mask: u32) -> Value {
        self.b.or(value, self.b.and(self.b.undocumented(), !mask))
    }

    /// `SR_INVOCATION_INFO` has the primitive's place in its batch in byte 0, and its vertices in byte 2.
    /// `SR_PRIM_TYPE` has them in byte 1.
    pub fn vertex_count(&self, register: SpecialRegister) -> Result<Value> {
        let b = self.b;
        self.header(&[Stage::Hull, Stage::Domain, Stage::Geometry])?;
        let primitive = b.function().modes.input_primitive.filter(|_| self.stage() == Stage::Geometry);
        let count = primitive.map_or_else(
            || b.and(b.input(Varying::PatchVertices.at(0), 0), 0xff),
            |primitive| b.word(primitive.vertices()),
        );
        Ok(match register {
            SpecialRegister::InvocationInfo => self.partly_known(b.shl(count, 16), 0x00ff_00ff),
            _ => self.partly_known(b.shl(count, 8), 0xff00),
        })
    }

    /// Where `ISBERD` and `ISBEWR` find a task or mesh shader's memory. The hardware ignores the low
    /// bits of an address: compilers store the count of primitives as a word at 3.
    fn stage_address(&self, index: usize) -> Result<(Access, Value)> {
        let [workgroup, input, outputs, primitives] =
            self.kernel.binary.setup.stage_memory.ok_or_else(|| {
                Error::unsupported(
                    "stage memory is used outside a task or mesh shader, whose job has `stage_memory`",
                )
            })?;
        let start = match (self.inst.choice()?, self.inst.has(OUTPUT), self.inst.has(SKEW)) {
            (StageArea::Attribute, false, true) => workgroup,
            (StageArea::Attribute, false, false) => input,
            (StageArea::Attribute, true, _) => outputs,
            (StageArea::Map, true, false) => primitives,
            _ => return Err(Error::unsupported("`stage_memory` has no such area")),
        };
        let size = Size::ALL[self.inst.choice::<StageWidth>()? as usize];
        let address = self.b.and(self.indexed(index)?, !(size.bytes() - 1));
        Ok((self.access(Space::Shared, size), self.b.add(address, start)))
    }

    pub fn read_stage_memory(&self) -> Result<()> {
        let is_vertex_table = self.inst.choice::<StageArea>()? == StageArea::Map
            && !self.inst.has(OUTPUT)
            && !self.inst.has(SKEW);
        if is_vertex_table && self.header(&[Stage::Hull, Stage::Domain, Stage::Geometry]).is_ok() {
            return self.write(0, self.indexed(1)?);
        }
        let (access, address) = self.stage_address(1)?;
        self.write_words(0, &self.b.load(access, address))
    }

    pub fn write_stage_memory(&self) -> Result<()> {
        let (access, address) = self.stage_address(0)?;
        // Lanes that all clear the count, and then one that sets it, rely on their order.
        if self.inst.choice::<StageArea>()? == StageArea::Map && access.size == Size::B4 {
            self.b.unguarded(|| self.b.warp_sync(Ordered::Shared));
        }
        self.b.store(access, address, self.word(1)?);
        Ok(())
    }
}
