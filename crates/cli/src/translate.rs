//! `anywarp translate`.

use crate::output::{note, print, print_json, spirv_bytes, write_files};
use crate::source::{Source, parse_size};
use anywarp::{Device, Error, ErrorKind, Module, Result, TranslateOptions};
use std::path::PathBuf;

/// Writes a kernel or a shader as Vulkan SPIR-V, Metal source or IR text
#[derive(clap::Parser)]
#[command(
    after_help = "Example:\n  anywarp translate reduce/shader.json --to spirv --subgroup-size 8 -o reduce.spv"
)]
pub struct Translate {
    #[command(flatten)]
    source: Source,
    /// The kernel's name [default: the module's only one]
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// What to write
    #[arg(long, value_name = "FORMAT")]
    to: Format,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The workgroup size, if the module gives none [default: for AMD and OpenCL code, a row of as many threads as it allows]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_size)]
    workgroup: Option<[u32; 3]>,
    /// For a device with subgroups of this many lanes: 4, 8, 16, 32 or 64 [default: the kernel's warp width]
    #[arg(long, value_name = "N")]
    subgroup_size: Option<u32>,
    /// Write exactly what this Vulkan device would run, instead of a portable shader
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    /// Give a compute kernel descriptors, as `jobs` does. Other stages, kernels with images and Metal source always have them
    #[arg(long)]
    bindings: bool,
    /// Give the guest's float values even if the job asks for less. With --device, as for `replay`
    #[arg(long)]
    exact: bool,
    /// Use the device's own float instructions, for speed: denormals, fused multiply-adds and with bindings the special functions follow the device
    #[arg(long, conflicts_with = "exact")]
    fast_denormals: bool,
    /// Print what a pipeline needs to know of the shader, as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, clap::ValueEnum)]
enum Format {
    /// A Vulkan shader
    Spirv,
    /// Metal source
    Msl,
    /// anywarp's own IR, for debugging
    Ir,
}

impl Translate {
    pub fn run(self) -> Result<()> {
        crate::prepare_to_write();
        let module = self.source.load()?;
        let kernel = match (self.kernel.as_deref(), &module.kernel_names()[..]) {
            (Some(name), _) | (None, &[name]) => name,
            (None, names) => {
                let problem = format!("`--kernel` must choose one of `{}`", names.join("`, `"));
                return Err(Error::new(ErrorKind::Malformed, problem));
            }
        };
        if let Format::Ir = self.to {
            return write_files([(self.output, module.to_ir(kernel)?.as_bytes())]);
        }
        let mut options = TranslateOptions::new().exact(self.exact).fast_denormals(self.fast_denormals);
        options = self.subgroup_size.into_iter().fold(options, TranslateOptions::subgroup_size);
        options = self.workgroup.into_iter().fold(options, TranslateOptions::workgroup);
        if let Some(name) = &self.device {
            options = options.device(&Device::open(name)?);
        }
        let notices = if matches!(self.to, Format::Msl) || self.bindings || module.needs_bindings(kernel)? {
            let shader = module.to_shader(kernel, &options)?;
            let contents = if let Format::Msl = self.to {
                metal(&module, kernel, &options)?.into()
            } else {
                spirv_bytes(&shader.words)
            };
            write_files([(self.output, &contents[..])])?;
            if self.json {
                return print(shader.resources);
            }
            shader.notices
        } else {
            let shader = module.to_spirv(kernel, &options)?;
            write_files([(self.output, &spirv_bytes(&shader.words)[..])])?;
            if self.json {
                return print_json(serde_json::json!(shader));
            }
            shader.notices
        };
        notices.iter().for_each(note);
        Ok(())
    }
}

#[cfg(feature = "msl")]
pub fn metal(module: &Module, kernel: &str, options: &TranslateOptions) -> Result<String> {
    module.to_msl(kernel, options)
}

#[cfg(not(feature = "msl"))]
pub fn metal(_: &Module, _: &str, _: &TranslateOptions) -> Result<String> {
    Err(Error::new(ErrorKind::Unsupported, "this anywarp was built without its feature `msl`"))
}
