//! The stages of a graphics pipeline: what they read and write, and the modes that they run in.

use crate::attribute::records;
use crate::keywords;
use crate::{Scalar, Type};

/// Of four words each.
pub const LOCATIONS: usize = 32;

keywords! {
    pub enum Stage {
        Compute = "compute", Vertex = "vertex", Hull = "hull", Domain = "domain", Geometry = "geometry", Pixel = "pixel",
    }

    /// An array of words that passes into or out of a stage. The built-in ones mean what they do in Vulkan.
    pub enum Varying {
        /// Vertex attributes, the values between stages, and colours.
        Generic = "generic",
        Patch = "patch",
        /// In a pixel shader, a generic value as it is at one corner of the primitive.
        Corner = "corner",
        /// In a pixel shader, the fragment's coordinates.
        Position = "position",
        PointSize = "point_size", ClipDistance = "clip_distance", CullDistance = "cull_distance",
        TessOuter = "tess_outer", TessInner = "tess_inner", TessCoord = "tess_coord",
        PointCoord = "point_coord", SamplePosition = "sample_position", Depth = "depth",
        Barycentric = "barycentric", LinearBarycentric = "linear_barycentric",
        // Integers from here on.
        Layer = "layer", Viewport = "viewport", PrimitiveId = "primitive_id", InvocationId = "invocation_id",
        PatchVertices = "patch_vertices", VertexIndex = "vertex_index", InstanceIndex = "instance_index",
        SampleId = "sample_id", SampleMask = "sample_mask", ShadingRate = "shading_rate",
        /// 1 or 0.
        FrontFacing = "front_facing",
        // The same throughout a draw or dispatch from here on.
        BaseVertex = "base_vertex", BaseInstance = "base_instance", DrawIndex = "draw_index", ViewIndex = "view_index",
        GroupCount = "group_count",
    }

    pub enum Interpolation { Perspective = "perspective", Linear = "linear", Flat = "flat" }

    /// Where in a pixel a value is taken.
    pub enum Site {
        Centre = "centre",
        /// The sample's own position if the shader runs for each sample.
        Centroid = "centroid",
        /// At a distance from the centre, in pixels.
        Offset = "offset",
    }

    pub enum Domain { Triangles = "triangles", Quads = "quads", Isolines = "isolines" }

    pub enum Spacing { Equal = "equal", FractionalEven = "fractional_even", FractionalOdd = "fractional_odd" }

    pub enum Winding { Clockwise = "cw", Counterclockwise = "ccw" }

    pub enum InputPrimitive {
        Points = "points", Lines = "lines", LinesAdjacency = "lines_adjacency", Triangles = "triangles",
        TrianglesAdjacency = "triangles_adjacency",
    }

    pub enum OutputPrimitive { Points = "points", LineStrip = "line_strip", TriangleStrip = "triangle_strip" }
}

records! {
    /// One word of a varying. A generic one has four for each location.
    pub struct Port { varying: Varying, index: u32 }

    pub struct Interpolant { port: Port, site: Site }
}

/// What a stage's code leaves open.
#[derive(Clone, Debug, Default)]
pub struct StageModes {
    /// For each location of a pixel shader's inputs.
    pub interpolation: [Option<Interpolation>; LOCATIONS],
    /// For each location of a vertex shader's inputs.
    pub attributes: [Scalar; LOCATIONS],
    pub colours: [Scalar; LOCATIONS],
    /// Colour 1 is the second source of colour 0's blending.
    pub dual_source: bool,
    pub early_fragment_tests: bool,
    pub post_depth_coverage: bool,
    pub sample_shading: bool,
    pub domain: Option<Domain>,
    pub spacing: Option<Spacing>,
    pub winding: Option<Winding>,
    pub point_mode: bool,
    pub input_primitive: Option<InputPrimitive>,
    pub output_primitive: Option<OutputPrimitive>,
    /// How many a hull shader makes, or the most that a geometry shader does.
    pub output_vertices: u32,
    /// How often a geometry shader runs for each primitive.
    pub invocations: u32,
}

impl Varying {
    pub fn at(self, index: u32) -> Port {
        Port { varying: self, index }
    }

    /// Generic values are carried as floats, whatever their bits mean.
    pub fn ty(self) -> Type {
        if self >= Varying::Layer { Type::I32 } else { Type::F32 }
    }

    pub fn is_uniform(self) -> bool {
        self >= Varying::BaseVertex
    }

    /// Whether a stage that sees several vertices has one for each.
    pub fn is_per_vertex(self) -> bool {
        use Varying::*;
        matches!(self, Generic | Position | PointSize | ClipDistance | CullDistance)
    }

    pub fn is_input_of(self, stage: Stage) -> bool {
        use {Stage::*, Varying::*};
        match self {
            Generic | ViewIndex => stage != Compute,
            Position | ClipDistance | CullDistance | PrimitiveId => stage > Vertex,
            PointSize => matches!(stage, Hull | Domain | Geometry),
            VertexIndex | InstanceIndex | BaseVertex | BaseInstance | DrawIndex => stage == Vertex,
            Patch | TessOuter | TessInner | TessCoord => stage == Domain,
            PatchVertices => matches!(stage, Hull | Domain),
            InvocationId => matches!(stage, Hull | Geometry),
            GroupCount => stage == Compute,
            Depth => false,
            _ => stage == Pixel,
        }
    }

    pub fn is_output_of(self, stage: Stage) -> bool {
        use {Stage::*, Varying::*};
        match self {
            Generic => stage != Compute,
            Position | PointSize | ClipDistance | CullDistance => !matches!(stage, Compute | Pixel),
            Layer | Viewport => matches!(stage, Vertex | Domain | Geometry),
            PrimitiveId => stage == Geometry,
            Patch | TessOuter | TessInner => stage == Hull,
            Depth | SampleMask => stage == Pixel,
            _ => false,
        }
    }
}

impl InputPrimitive {
    pub fn vertices(self) -> u32 {
        match self {
            InputPrimitive::Points => 1,
            InputPrimitive::Lines => 2,
            InputPrimitive::Triangles => 3,
            InputPrimitive::LinesAdjacency => 4,
            InputPrimitive::TrianglesAdjacency => 6,
        }
    }
}
