//! A graphics stage's inputs, outputs and execution modes.

use super::Emitter;
use super::writer::{FLOAT, Key, Shape, WORD, ids};
use anywarp_ir::*;
use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Capability, Decoration, GlslStd450Op as Glsl, Op as Spv, StorageClass, Word};
use rustc_hash::FxHashMap;

/// `gl_MaxPatchVertices` on every device.
const MAX_PATCH_VERTICES: u32 = 32;

/// One variable: a built-in, or one location.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Interface {
    varying: Varying,
    location: Option<u32>,
    is_output: bool,
}

/// What must be known of all uses of a variable before it is declared.
#[derive(Clone, Copy, Default)]
pub struct Uses {
    words: u32,
    away_from_centroid: bool,
}

pub type Plan = FxHashMap<Interface, Uses>;

/// The variable that holds a port, and the word's index in it.
fn locate((Port { varying, index }, is_output): (Port, bool)) -> (Interface, u32) {
    let has_location = matches!(varying, Varying::Generic | Varying::Patch | Varying::Corner);
    (
        Interface { varying, location: has_location.then_some(index / 4), is_output },
        if has_location { index % 4 } else { index },
    )
}

pub fn plan(function: &Function) -> Plan {
    let mut plan = Plan::default();
    for inst in function.instructions() {
        let Some((interface, word)) = inst.op.port().map(locate) else { continue };
        let uses = plan.entry(interface).or_default();
        uses.words = uses.words.max(word + 1);
        uses.away_from_centroid |=
            !matches!(inst.op, Op::Interpolate(Interpolant { site: Site::Centroid, .. }));
    }
    plan
}

/// How a variable holds its words.
enum Layout {
    Scalar,
    Vector(u32),
    Array(u32),
}

impl Emitter<'_> {
    /// `None` for an operation of another family.
    pub(super) fn stage(&self, inst: &Instruction, operands: &[Word]) -> Option<Vec<Word>> {
        let w = self.w;
        let statement = |op| {
            w.statement(op, Vec::new());
            Some(Vec::new())
        };
        let demotes =
            || w.require("SPV_EXT_demote_to_helper_invocation", Capability::DemoteToHelperInvocation);
        let subgroup = || w.word(rspirv::spirv::Scope::Subgroup as u32);
        let in_quad = |op, number| {
            w.capability(Capability::GroupNonUniformQuad);
            w.op(op, WORD, &[subgroup(), operands[0], w.word(number)])
        };
        Some(vec![match inst.op {
            Op::Input(_) | Op::ReadOutput(_) => self.read_port(inst.op.port()?, operands[0]),
            // Vulkan gives these only at the pixel's centre or its sample.
            Op::Interpolate(Interpolant { port, .. })
                if matches!(port.varying, Varying::Position | Varying::PointCoord) =>
            {
                return None;
            }
            Op::Interpolate(interpolant) => self.interpolate(interpolant, operands),
            Op::Output(port) => {
                let is_own_vertex = self.function.stage == Stage::Hull && port.varying.is_per_vertex();
                let vertex =
                    if is_own_vertex { self.read_port((Varying::InvocationId.at(0), false), 0) } else { 0 };
                let (pointer, shape) = self.port_pointer((port, true), vertex);
                w.statement(
                    Spv::Store,
                    ids(&[pointer, w.cast(operands[0], self.shape(port.varying.ty()), shape)]),
                );
                return Some(Vec::new());
            }
            Op::EmitVertex => return statement(Spv::EmitVertex),
            Op::EndPrimitive => return statement(Spv::EndPrimitive),
            Op::Demote => {
                demotes();
                return statement(Spv::DemoteToHelperInvocation);
            }
            Op::IsHelper => {
                demotes();
                w.op(Spv::IsHelperInvocationEXT, Shape::Bool, &[])
            }
            Op::Derivative(axis) => {
                w.capability(Capability::DerivativeControl);
                w.op(if axis == Axis::X { Spv::DPdxFine } else { Spv::DPdyFine }, FLOAT, operands)
            }
            Op::QuadSwap(bits) => in_quad(Spv::GroupNonUniformQuadSwap, bits - 1),
            Op::QuadBroadcast(lane) => in_quad(Spv::GroupNonUniformQuadBroadcast, lane),
            _ => return None,
        }])
    }

    fn read_port(&self, port: (Port, bool), vertex: Word) -> Word {
        let (w, (pointer, shape)) = (self.w, self.port_pointer(port, vertex));
        let value = w.op(Spv::Load, shape, &[pointer]);
        match shape {
            Shape::Bool => w.op(Spv::Select, WORD, &[value, w.word(1), w.word(0)]),
            _ => w.cast(value, shape, self.shape(port.0.varying.ty())),
        }
    }

    fn interpolate(&self, Interpolant { port, site }: Interpolant, offset: &[Word]) -> Word {
        let (w, (interface, word)) = (self.w, locate((port, false)));
        if site == Site::Centre || !self.ports[&interface].away_from_centroid {
            return self.read_port((port, false), 0);
        }
        let (op, place) = match site {
            Site::Offset => {
                (Glsl::InterpolateAtOffset, Some(w.op(Spv::CompositeConstruct, Shape::Floats(2), offset)))
            }
            _ if self.function.modes.sample_shading => (Glsl::InterpolateAtSample, Some(self.sample_id())),
            _ => (Glsl::InterpolateAtCentroid, None),
        };
        w.capability(Capability::InterpolationFunction);
        let at = |pointer, shape| w.glsl(op, shape, &[pointer].into_iter().chain(place).collect::<Vec<_>>());
        match self.layout(interface) {
            Layout::Vector(words) => {
                w.extract(FLOAT, at(self.variable(interface), Shape::Floats(words)), word)
            }
            _ => at(self.port_pointer((port, false), 0).0, FLOAT),
        }
    }

    /// Reading it also makes the shader run for each sample.
    pub(super) fn sample_id(&self) -> Word {
        self.read_port((Varying::SampleId.at(0), false), 0)
    }

    fn port_pointer(&self, port: (Port, bool), vertex: Word) -> (Word, Shape) {
        let (w, (interface, word)) = (self.w, locate(port));
        let (variable, shape) = (self.variable(interface), self.word_shape(interface));
        let mut chain = vec![variable];
        chain.extend(self.vertices(interface).map(|_| vertex));
        chain.extend((!matches!(self.layout(interface), Layout::Scalar)).then(|| w.word(word)));
        let chained =
            || w.expression(Spv::AccessChain, w.pointer(class(interface), w.ty(shape)), ids(&chain));
        (if chain.len() == 1 { variable } else { chained() }, shape)
    }

    fn word_shape(&self, Interface { varying, location, is_output }: Interface) -> Shape {
        match (location, self.function.stage, is_output) {
            (Some(location), Stage::Vertex, false) => {
                Shape::of(self.function.modes.attributes[location as usize], 1)
            }
            (Some(location), Stage::Pixel, true) => {
                Shape::of(self.function.modes.colours[location as usize], 1)
            }
            _ if varying == Varying::FrontFacing => Shape::Bool,
            _ => self.shape(varying.ty()),
        }
    }

    fn layout(&self, interface: Interface) -> Layout {
        use Varying::*;
        match interface.varying {
            Generic | Patch | Corner | Position => Layout::Vector(4),
            TessCoord | Barycentric | LinearBarycentric | GroupCount => Layout::Vector(3),
            PointCoord | SamplePosition => Layout::Vector(2),
            ClipDistance | CullDistance => Layout::Array(self.ports[&interface].words),
            TessOuter => Layout::Array(4),
            TessInner => Layout::Array(2),
            SampleMask => Layout::Array(1),
            _ => Layout::Scalar,
        }
    }

    /// The length of the variable's outer array, if it has one element for each vertex.
    fn vertices(&self, Interface { varying, is_output, .. }: Interface) -> Option<u32> {
        let modes = &self.function.modes;
        match (self.function.stage, is_output) {
            _ if varying == Varying::Corner => Some(3),
            _ if !varying.is_per_vertex() => None,
            (Stage::Hull, true) => Some(modes.output_vertices),
            (Stage::Hull | Stage::Domain, false) => Some(MAX_PATCH_VERTICES),
            (Stage::Geometry, false) => modes.input_primitive.map(InputPrimitive::vertices),
            _ => None,
        }
    }

    fn variable(&self, interface: Interface) -> Word {
        let w = self.w;
        w.once(Key::Interface(interface), || {
            let word = self.word_shape(interface);
            let one = match self.layout(interface) {
                Layout::Scalar => w.ty(word),
                Layout::Vector(words) => w.ty(word.vector(words)),
                Layout::Array(words) => w.array(w.ty(word), words),
            };
            let variable = w.global(
                class(interface),
                self.vertices(interface).map_or(one, |vertices| w.array(one, vertices)),
            );
            self.decorate_interface(variable, interface);
            variable
        })
    }

    fn decorate_interface(
        &self,
        variable: Word,
        interface @ Interface { varying, location, is_output }: Interface,
    ) {
        let (w, stage, modes) = (self.w, self.function.stage, &self.function.modes);
        let flag = |decoration| w.decorate(variable, decoration, None);
        let number = |decoration, value| w.decorate(variable, decoration, Some(Operand::LiteralBit32(value)));
        match location {
            Some(1) if stage == Stage::Pixel && is_output && modes.dual_source => {
                number(Decoration::Location, 0);
                number(Decoration::Index, 1);
            }
            Some(location) => number(Decoration::Location, location),
            None => w.decorate(
                variable,
                Decoration::BuiltIn,
                Some(Operand::BuiltIn(self.built_in_for(interface))),
            ),
        }
        if let Some(location) = location {
            w.name(variable, &format!("{}_{varying}{location}", if is_output { "out" } else { "in" }));
        }
        match varying {
            Varying::Patch | Varying::TessOuter | Varying::TessInner => flag(Decoration::Patch),
            // Two shaders with the same instructions must give the same position.
            Varying::Position if is_output && stage != Stage::Hull => flag(Decoration::Invariant),
            Varying::Corner => {
                self.require_barycentrics();
                flag(Decoration::PerVertexKHR);
            }
            _ if stage != Stage::Pixel || is_output || varying == Varying::FrontFacing => {}
            _ if !varying.ty().is_float() => flag(Decoration::Flat),
            _ => {
                match location.and_then(|location| modes.interpolation[location as usize]) {
                    Some(Interpolation::Flat) => flag(Decoration::Flat),
                    Some(Interpolation::Linear) => flag(Decoration::NoPerspective),
                    Some(Interpolation::Perspective) | None => {}
                }
                if !self.ports[&interface].away_from_centroid {
                    flag(if modes.sample_shading { Decoration::Sample } else { Decoration::Centroid });
                }
            }
        }
    }

    fn require_barycentrics(&self) {
        self.w.require("SPV_KHR_fragment_shader_barycentric", Capability::FragmentBarycentricKHR);
    }

    /// Also declares what the built-in needs.
    fn built_in_for(&self, Interface { varying, is_output, .. }: Interface) -> BuiltIn {
        use {Capability as Needs, Varying::*};
        let (w, stage) = (self.w, self.function.stage);
        match (varying, stage) {
            (Layer | Viewport, Stage::Vertex | Stage::Domain) => {
                w.require("SPV_EXT_shader_viewport_index_layer", Needs::ShaderViewportIndexLayerEXT)
            }
            (Viewport, _) => w.capability(Needs::MultiViewport),
            (Layer | PrimitiveId, Stage::Pixel) => w.capability(Needs::Geometry),
            (PointSize, Stage::Hull | Stage::Domain) => w.capability(Needs::TessellationPointSize),
            (PointSize, Stage::Geometry) => w.capability(Needs::GeometryPointSize),
            (ClipDistance, _) => w.capability(Needs::ClipDistance),
            (CullDistance, _) => w.capability(Needs::CullDistance),
            (BaseVertex | BaseInstance | DrawIndex, _) => w.capability(Needs::DrawParameters),
            (ViewIndex, _) => w.capability(Needs::MultiView),
            (SampleId | SamplePosition, _) => w.capability(Needs::SampleRateShading),
            (ShadingRate, _) => w.require("SPV_KHR_fragment_shading_rate", Needs::FragmentShadingRateKHR),
            (Barycentric | LinearBarycentric, _) => self.require_barycentrics(),
            _ => {}
        }
        match varying {
            Position if stage == Stage::Pixel && !is_output => BuiltIn::FragCoord,
            Position | Generic | Patch | Corner => BuiltIn::Position,
            PointSize => BuiltIn::PointSize,
            ClipDistance => BuiltIn::ClipDistance,
            CullDistance => BuiltIn::CullDistance,
            TessOuter => BuiltIn::TessLevelOuter,
            TessInner => BuiltIn::TessLevelInner,
            TessCoord => BuiltIn::TessCoord,
            PointCoord => BuiltIn::PointCoord,
            SamplePosition => BuiltIn::SamplePosition,
            Depth => BuiltIn::FragDepth,
            Barycentric => BuiltIn::BaryCoordKHR,
            LinearBarycentric => BuiltIn::BaryCoordNoPerspKHR,
            Layer => BuiltIn::Layer,
            Viewport => BuiltIn::ViewportIndex,
            PrimitiveId => BuiltIn::PrimitiveId,
            InvocationId => BuiltIn::InvocationId,
            PatchVertices => BuiltIn::PatchVertices,
            VertexIndex => BuiltIn::VertexIndex,
            InstanceIndex => BuiltIn::InstanceIndex,
            SampleId => BuiltIn::SampleId,
            SampleMask => BuiltIn::SampleMask,
            ShadingRate => BuiltIn::ShadingRateKHR,
            FrontFacing => BuiltIn::FrontFacing,
            BaseVertex => BuiltIn::BaseVertex,
            BaseInstance => BuiltIn::BaseInstance,
            DrawIndex => BuiltIn::DrawIndex,
            ViewIndex => BuiltIn::ViewIndex,
            GroupCount => BuiltIn::NumWorkgroups,
        }
    }
}

fn class(interface: Interface) -> StorageClass {
    if interface.is_output { StorageClass::Output } else { StorageClass::Input }
}
