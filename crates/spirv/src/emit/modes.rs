//! The entry point's execution model and modes.

use super::Emitter;
use super::writer::Shape;
use anywarp_ir::*;
use rspirv::spirv::{Capability, ExecutionMode as Mode, ExecutionModel};

impl Emitter<'_> {
    pub(super) fn execution_model(&self) -> ExecutionModel {
        let (w, modes) = (self.w, &self.function.modes);
        let set = |mode: Option<Mode>| mode.into_iter().for_each(|mode| w.execution_mode(mode, &[]));
        match self.function.stage {
            Stage::Compute => {
                w.execution_mode(Mode::LocalSize, &self.function.workgroup.unwrap_or([1; 3]));
                if self.interface.subgroup_size.is_some() && self.profile.maximal_reconvergence {
                    w.extension("SPV_KHR_maximal_reconvergence");
                    set(Some(Mode::MaximallyReconvergesKHR));
                }
                ExecutionModel::GLCompute
            }
            Stage::Vertex => ExecutionModel::Vertex,
            stage @ (Stage::Hull | Stage::Domain) => {
                w.capability(Capability::Tessellation);
                set(modes
                    .domain
                    .map(|domain| [Mode::Triangles, Mode::Quads, Mode::Isolines][domain as usize]));
                set(modes.spacing.map(|spacing| {
                    [Mode::SpacingEqual, Mode::SpacingFractionalEven, Mode::SpacingFractionalOdd]
                        [spacing as usize]
                }));
                set(modes
                    .winding
                    .map(|winding| [Mode::VertexOrderCw, Mode::VertexOrderCcw][winding as usize]));
                set(modes.point_mode.then_some(Mode::PointMode));
                if stage == Stage::Domain {
                    return ExecutionModel::TessellationEvaluation;
                }
                w.execution_mode(Mode::OutputVertices, &[modes.output_vertices]);
                ExecutionModel::TessellationControl
            }
            Stage::Geometry => {
                w.capability(Capability::Geometry);
                let inputs = [
                    Mode::InputPoints,
                    Mode::InputLines,
                    Mode::InputLinesAdjacency,
                    Mode::Triangles,
                    Mode::InputTrianglesAdjacency,
                ];
                let outputs = [Mode::OutputPoints, Mode::OutputLineStrip, Mode::OutputTriangleStrip];
                set(modes.input_primitive.map(|primitive| inputs[primitive as usize]));
                set(modes.output_primitive.map(|primitive| outputs[primitive as usize]));
                w.execution_mode(Mode::OutputVertices, &[modes.output_vertices]);
                w.execution_mode(Mode::Invocations, &[modes.invocations]);
                ExecutionModel::Geometry
            }
            Stage::Pixel => {
                let writes_depth =
                    self.function.instructions().any(|inst| inst.op == Op::Output(Varying::Depth.at(0)));
                set(Some(Mode::OriginUpperLeft));
                set(writes_depth.then_some(Mode::DepthReplacing));
                set((modes.early_fragment_tests || modes.post_depth_coverage)
                    .then_some(Mode::EarlyFragmentTests));
                if modes.post_depth_coverage {
                    w.require("SPV_KHR_post_depth_coverage", Capability::SampleMaskPostDepthCoverage);
                    set(Some(Mode::PostDepthCoverage));
                }
                ExecutionModel::Fragment
            }
        }
    }

    pub(super) fn float_modes(&self) {
        let w = self.w;
        let request = self.interface.f32_denormals.filter(|_| w.has(Shape::Float(32)));
        // NVIDIA's driver offers no mode for `f32`, but that for `f16` makes most `f32` instructions keep denormals too.
        let asks_through_f16 = request == Some(Denormals::Keep)
            && !self.profile.f32.keeps_denormals
            && self.profile.f16.is_some_and(|modes| modes.keeps_denormals);
        // Some devices cannot set `f16` and `f64` apart, so the two are always set together.
        let uses_other = w.has(Shape::Float(16)) || w.has(Shape::Float(64)) || asks_through_f16;
        for (ty, is_used) in
            [(Type::F16, uses_other), (Type::F32, w.has(Shape::Float(32))), (Type::F64, uses_other)]
        {
            let Some(modes) = self.profile.modes(ty).filter(|_| is_used) else { continue };
            // A driver does not fuse what it is told to round. The probe shows that it rounds to even unasked.
            let must_fuse = ty == Type::F32 && self.function.instructions().any(|inst| inst.op == Op::MulAdd);
            let denormals = match if ty == Type::F32 { request } else { Some(Denormals::Keep) } {
                Some(Denormals::Keep) if !modes.keeps_denormals => None,
                Some(Denormals::Flush) if !modes.flushes_denormals => None,
                offered => offered,
            };
            let is_strict = self.profile.is_strict_by_default();
            if is_strict && w.has(Shape::Float(ty.bits())) {
                w.forbid_fast_math(Shape::Float(ty.bits()));
            }
            let wanted = [
                (
                    modes.preserves_specials && !is_strict,
                    Capability::SignedZeroInfNanPreserve,
                    Mode::SignedZeroInfNanPreserve,
                ),
                (modes.rounds_to_even && !must_fuse, Capability::RoundingModeRTE, Mode::RoundingModeRTE),
                (denormals == Some(Denormals::Keep), Capability::DenormPreserve, Mode::DenormPreserve),
                (denormals == Some(Denormals::Flush), Capability::DenormFlushToZero, Mode::DenormFlushToZero),
            ];
            for (_, capability, mode) in wanted.into_iter().filter(|(is_wanted, ..)| *is_wanted) {
                w.capability(capability);
                if w.is_bound {
                    w.extension("SPV_KHR_float_controls");
                }
                w.execution_mode(mode, &[ty.bits()]);
            }
        }
    }
}
