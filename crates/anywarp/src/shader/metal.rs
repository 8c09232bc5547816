//! Metal source, through SPIRV-Cross.

use crate::{Error, ErrorKind, Module, Result, TranslateOptions};
use anywarp_ir::{Stage, Varying};
use anywarp_spirv::BoundShader;
use spirv_cross2::compile::CompilableTarget;
use spirv_cross2::compile::msl::{ArgumentBuffersTier, MslVersion};
use spirv_cross2::targets::Msl;
use spirv_cross2::{Compiler, SpirvCrossError};

/// What SPIRV-Cross would leave out or mistranslate without a word.
fn lacking(stage: Stage, shader: &BoundShader) -> Option<&'static str> {
    let uses = |varying| shader.inputs.iter().chain(&shader.outputs).any(|port| port.varying == varying);
    let lacks = [
        (stage == Stage::Geometry, "geometry shaders"),
        (uses(Varying::CullDistance), "cull distances"),
        (uses(Varying::ShadingRate), "shading rates"),
    ];
    lacks.into_iter().find_map(|(is_needed, what)| is_needed.then_some(what))
}

fn compile(shader: &BoundShader) -> std::result::Result<String, SpirvCrossError> {
    let mut options = Msl::options();
    // The first version with atomics on textures.
    options.version = MslVersion::new(3, 1, 0);
    (options.argument_buffers, options.argument_buffers_tier) = (true, ArgumentBuffersTier::Tier2);
    options.texture_buffer_native = true;
    options.multiview = shader.inputs.iter().any(|port| port.varying == Varying::ViewIndex);
    Ok(Compiler::<Msl>::new(spirv_cross2::Module::from_words(&shader.words))?.compile(&options)?.to_string())
}

impl Module {
    /// [`Module::to_shader`] as Metal 3.1 source, with `f64` emulated. Each descriptor set is an
    /// argument buffer, whose members have the names that [`Shader::resources`](crate::Shader) gives.
    pub fn to_msl(&self, kernel: &str, options: &TranslateOptions) -> Result<String> {
        let (stage, shader) = self.bind(kernel, options, false)?;
        let name = self.program(kernel)?.function().name.clone();
        let refuse = |problem: String| {
            Error::new(ErrorKind::Unsupported, problem).within(format_args!("kernel `{name}`"))
        };
        if let Some(what) = lacking(stage, &shader) {
            return Err(refuse(format!("Metal has no {what}")));
        }
        let source = compile(&shader).map_err(|error| {
            refuse(match error {
                SpirvCrossError::UnsupportedSpirv(reason) => {
                    format!("SPIRV-Cross has no Metal form for it: {reason}")
                }
                other => format!("SPIRV-Cross failed: {other}"),
            })
        })?;
        let notes: String = shader.notes.iter().map(|note| format!("// Note: {note}\n")).collect();
        Ok(notes + &source)
    }
}
