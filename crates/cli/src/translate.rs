//! `anywarp translate`.

use crate::output::{note, print_json, write_files};
use crate::source::Source;
use anywarp::{Device, Result, TranslateOptions};
use std::path::PathBuf;

/// Writes a kernel as Vulkan SPIR-V or as IR text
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
    /// For a device with subgroups of this many lanes: 4, 8, 16, 32 or 64 [default: the kernel's warp width]
    #[arg(long, value_name = "N")]
    subgroup_size: Option<u32>,
    /// Write exactly what this Vulkan device would run, instead of a portable shader
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    /// Emulate f32 denormals instead of following the device
    #[arg(long)]
    exact: bool,
    /// Print what a pipeline needs to know of the shader, as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, clap::ValueEnum)]
enum Format {
    /// A Vulkan compute shader
    Spirv,
    /// anywarp's own IR, for debugging
    Ir,
}

impl Translate {
    pub fn run(self) -> Result<()> {
        let module = self.source.load()?;
        let kernel = self.kernel.as_deref().unwrap_or(module.kernel_names()[0]);
        if let Format::Ir = self.to {
            return write_files([(self.output, module.to_ir(kernel)?.as_bytes())]);
        }
        let mut options = self
            .subgroup_size
            .into_iter()
            .fold(TranslateOptions::new().exact(self.exact), TranslateOptions::subgroup_size);
        if let Some(name) = &self.device {
            options = options.device(&Device::open(name)?);
        }
        let shader = module.to_spirv(kernel, &options)?;
        write_files([(
            self.output,
            &shader.words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>()[..],
        )])?;
        if self.json {
            return print_json(serde_json::json!(shader));
        }
        shader.notices.iter().for_each(note);
        Ok(())
    }
}
