//! Translating a shader of any stage for a renderer that binds its resources.

#[cfg(feature = "msl")]
mod metal;
mod names;
mod side_file;

use crate::{Error, ErrorKind, Module, Result, TranslateOptions};
use anywarp_ir::{Resources, Stage, Type};
use anywarp_spirv::{BoundShader, Precision, Profile};

/// A Vulkan shader with descriptors. Its entry point is `main`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Shader {
    /// The module, in SPIR-V 1.3.
    pub words: Vec<u32>,
    /// What to bind where, as the JSON of a `.res.json` file; see `docs/jobs.md`.
    pub resources: String,
    /// What was assumed, and where its results may differ from the guest's.
    pub notices: Vec<String>,
}

impl Module {
    /// Translates a shader, with its constant banks, pointers and handles traced to bindings.
    pub fn to_shader(&self, kernel: &str, options: &TranslateOptions) -> Result<Shader> {
        let (stage, shader) = self.bind(kernel, options, true)?;
        let label = self.sass_options().map_or("cs", |sass| &sass.stage);
        let resources = format!(
            "{:#}\n",
            side_file::describe(&self.program(kernel)?.function().name, label, stage, &shader)
        );
        Ok(Shader { words: shader.words, resources, notices: shader.notes })
    }

    fn bind(&self, kernel: &str, options: &TranslateOptions, has_f64: bool) -> Result<(Stage, BoundShader)> {
        if options.device.is_some() {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "a shader with bindings is written for any device, not for one",
            ));
        }
        let (program, sass, none) = (self.program(kernel)?, self.sass_options(), Resources::default());
        let (function, resources) = (program.function(), sass.map_or(&none, |sass| &sass.resources));
        if !function.convention.supplies.is_empty() {
            let problem = "AMD code follows pointers, so it becomes SPIR-V with device addresses, and neither bindings nor Metal";
            return program.explain(Err(anywarp_ir::Error::unsupported(problem)));
        }
        let has_f64 = has_f64 && !sass.is_some_and(|sass| sass.emulates_f64);
        let precision = if options.exact {
            Precision::Exact
        } else {
            sass.map_or(Precision::Native, |sass| sass.precision)
        };
        let profile = Profile::bound(
            options.checked_subgroup_size()?.unwrap_or(function.warp_width),
            precision == Precision::Exact,
            has_f64,
        );
        let translate =
            |function| anywarp_spirv::translate_bound(function, resources, &profile, precision, &names::name);
        let mut shader =
            program.explain(program.specialized(&options.shape_for(&program)).and_then(translate))?;

        let uses_f64 = || {
            function
                .instructions()
                .flat_map(|inst| &inst.results)
                .any(|&result| function.type_of(result) == Type::F64)
        };
        shader
            .notes
            .extend((!has_f64 && uses_f64()).then(|| "f64 is emulated with integers, exactly".to_owned()));
        shader.notes.extend_from_slice(&program.notes);
        Ok((function.stage, shader))
    }
}
