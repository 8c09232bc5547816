//! Metal source, through SPIRV-Cross.

use super::{Bound, Language};
use crate::{Error, ErrorKind, Module, Result, TranslateOptions};
use anywarp_ir::{Stage, Varying};
use anywarp_spirv::{BoundShader, MetalInput, respell_for_metal};
use spirv_cross2::compile::CompilableTarget;
use spirv_cross2::compile::msl::{ArgumentBuffersTier, MslVersion};
use spirv_cross2::targets::Msl;
use spirv_cross2::{Compiler, SpirvCrossError};

/// Metal compiles with fast math unless it is told otherwise, and then drops tests for NaNs and the signs of zeros.
const SAFE_MATH: &str = "\
#pragma METAL fp math_mode(safe)
#pragma METAL fp contract(off)
#if !defined(__METAL_VERSION__)
#pragma float_control(precise, on)
#pragma clang fp contract(off)
#elif __METAL_VERSION__ < 320 && defined(__FAST_MATH__)
#error \"Before Metal 3.2, compile this source with fast math turned off.\"
#endif
";

/// What SPIRV-Cross would leave out or mistranslate without a word.
fn lacking(stage: Stage, shader: &BoundShader, input: &MetalInput) -> Option<&'static str> {
    let uses = |varying| shader.inputs.iter().chain(&shader.outputs).any(|port| port.varying == varying);
    let lacks = [
        (stage == Stage::Geometry, "geometry shaders, unless `geometry_topology` turns them into compute"),
        (uses(Varying::CullDistance), "cull distances"),
        (uses(Varying::ShadingRate), "shading rates"),
        (
            input.has_fences && !matches!(stage, Stage::Compute | Stage::Hull),
            "fences outside compute and hull shaders",
        ),
    ];
    lacks.into_iter().find_map(|(is_needed, what)| is_needed.then_some(what))
}

fn compile(shader: &BoundShader, input: &MetalInput) -> std::result::Result<String, SpirvCrossError> {
    let mut options = Msl::options();
    // 3.1 is the first version with atomics on textures. Before 3.2, a fence would become a barrier.
    options.version = MslVersion::new(3, if input.has_fences { 2 } else { 1 }, 0);
    (options.argument_buffers, options.argument_buffers_tier) = (true, ArgumentBuffersTier::Tier2);
    options.texture_buffer_native = true;
    options.multiview = shader.inputs.iter().any(|port| port.varying == Varying::ViewIndex);
    Ok(Compiler::<Msl>::new(spirv_cross2::Module::from_words(&input.words))?.compile(&options)?.to_string())
}

impl Module {
    /// [`Module::to_shader`] as Metal 3.1 source, or 3.2 if it has a fence, with `f64` emulated. Each descriptor set is
    /// an argument buffer, whose members have the names that [`Shader::resources`](crate::Shader) gives.
    pub fn to_msl(&self, kernel: &str, options: &TranslateOptions) -> Result<String> {
        let Bound { stage, shader, .. } = self.bind(kernel, options, Language::Metal)?;
        let input = respell_for_metal(&shader.words)?;
        let name = self.program(kernel)?.header().name.clone();
        let refuse = |problem: String| {
            Error::new(ErrorKind::Unsupported, problem).within(format_args!("kernel `{name}`"))
        };
        if let Some(what) = lacking(stage, &shader, &input) {
            return Err(refuse(format!("Metal has no {what}")));
        }
        let source = compile(&shader, &input).map_err(|error| {
            refuse(match error {
                SpirvCrossError::UnsupportedSpirv(reason) => {
                    format!("SPIRV-Cross has no Metal form for it: {reason}")
                }
                other => format!("SPIRV-Cross failed: {other}"),
            })
        })?;
        let width =
            shader.subgroup_size.map(|size| format!("the pipeline's `threadExecutionWidth` must be {size}"));
        let notes: String =
            shader.notes.iter().chain(&width).map(|note| format!("// Note: {note}\n")).collect();
        Ok(notes + SAFE_MATH + &source)
    }
}
