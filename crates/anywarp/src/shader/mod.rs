//! Translating a shader of any stage for a renderer that binds its resources.

#[cfg(feature = "msl")]
mod metal;
mod names;
mod side_file;

use crate::{Error, ErrorKind, Module, Result, TranslateOptions};
use anywarp_graphics::{GeometryLayout, Resources};
use anywarp_ir::{Op, Stage, Type};
use anywarp_lower::FloatSupport;
use anywarp_spirv::{BoundShader, Profile, Requirements, uses_type};

/// What every Apple GPU with Metal 3 gives a threadgroup, by Apple's feature set tables.
const METAL_SHARED_BYTES: u32 = 32 << 10;

/// A Vulkan shader with descriptors. Its entry point is `main`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Shader {
    /// The module, in SPIR-V 1.3.
    pub words: Vec<u32>,
    /// What to bind where, as the JSON of a `.res.json` file; see `docs/jobs.md`.
    pub resources: String,
    /// What it needs of a device. `resources` has this too.
    pub requires: Requirements,
    /// What was assumed, and where its results may differ from the guest's.
    pub notices: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Language {
    Spirv,
    Metal,
}

struct Bound {
    /// What it runs as.
    stage: Stage,
    shader: BoundShader,
    layout: Option<GeometryLayout>,
}

impl Module {
    /// Whether this is a geometry shader that runs as compute, so that [`TranslateOptions::reader`] has something to give.
    pub fn has_reader(&self) -> bool {
        self.sass_options().is_some_and(|sass| sass.geometry.is_kernel)
    }

    /// Translates a shader, with its constant banks, pointers and handles traced to bindings.
    pub fn to_shader(&self, kernel: &str, options: &TranslateOptions) -> Result<Shader> {
        let bound = self.bind(kernel, options, Language::Spirv)?;
        let label = self.sass_options().map_or("cs", |sass| &sass.stage);
        let requires = Requirements::of(&bound.shader.words, bound.shader.subgroup_size)?;
        if let Some(most) = self.sass_options().and_then(|sass| sass.most_shared_bytes)
            && requires.shared_bytes > most
        {
            let problem = format!(
                "it needs {} bytes of shared memory, and `shared_max` is {most}",
                requires.shared_bytes
            );
            return self.program(kernel)?.explain(Err(anywarp_ir::Error::limit(problem)));
        }
        let file = side_file::describe(&self.program(kernel)?.header().name, label, &bound, &requires);
        let shader = bound.shader;
        Ok(Shader { words: shader.words, resources: format!("{file:#}\n"), requires, notices: shader.notes })
    }

    fn bind(&self, kernel: &str, options: &TranslateOptions, language: Language) -> Result<Bound> {
        if options.device.is_some() {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "a shader with bindings is written for any device, not for one",
            ));
        }
        let program = self.program(kernel)?;
        if self.sass_options().is_none() && !program.header().convention.hidden_arguments.is_empty() {
            let problem = "AMD code follows pointers, so it becomes SPIR-V with device addresses, and neither bindings nor Metal";
            return program.explain(Err(anywarp_ir::Error::unsupported(problem)));
        }
        let (mut function, mut notes) = options.specialize(&program, true)?;
        let geometry = self.sass_options().map(|sass| sass.geometry).unwrap_or_default();
        let layout = program.explain(geometry.apply(&mut function, options.reader))?;
        let stage = function.stage;
        if language == Language::Metal && function.shared_bytes > METAL_SHARED_BYTES {
            let problem = format!(
                "Metal has {METAL_SHARED_BYTES} bytes of shared memory, and it needs {}",
                function.shared_bytes
            );
            return program.explain(Err(
                anywarp_ir::Error::limit(problem).with_cause("Metal has too little shared memory")
            ));
        }
        let precision = self.precision(options);
        let subgroup_size = self.subgroup_size(options)?.unwrap_or(function.warp_width);
        let has_f64 = language == Language::Spirv && !self.emulates_f64();
        let mut profile = Profile::bound(&function, subgroup_size, precision, has_f64);
        if language == Language::Metal {
            // Unlike Vulkan's, Metal's `fma` is defined to round once.
            let is_fused = |form| matches!(form, (Op::Fma(_), Type::F32));
            profile.floats =
                FloatSupport::lacking(|form| profile.floats.quirks(form).values && !is_fused(form));
        }
        if profile.f64.is_none() && uses_type(&function, Type::F64) {
            notes.push("f64 is emulated with integers, exactly".to_owned());
        }

        let undescribed = Resources::default();
        let resources = self.sass_options().map_or(&undescribed, |sass| &sass.resources);
        let translated =
            anywarp_spirv::translate_bound(function, resources, &profile, precision, &names::name);
        let mut shader = program.explain(translated)?;
        shader.notes.extend(notes);
        Ok(Bound { stage, shader, layout })
    }
}
