//! The arguments that name a module.

use anywarp::{Module, Result, SassOptions};
use anywarp_runtime::{MAX_MODULE_FILE_BYTES, read_file};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Source {
    /// PTX or a fat binary, an AMD code object or offload bundle, OpenCL SPIR-V, a JSON job that describes raw SASS, IR text, or raw SASS with --arch and --stage
    module: PathBuf,
    /// For raw SASS: sm50, sm52, sm53, sm75, sm86, sm87 or sm89
    #[arg(long, help_heading = "Raw SASS")]
    arch: Option<String>,
    /// For raw SASS: cs, or a graphics stage such as vs or ps [default: cs]
    #[arg(long, requires = "arch", help_heading = "Raw SASS")]
    stage: Option<String>,
    /// For raw SASS: the workgroup size that it was compiled for
    #[arg(long, requires = "arch", value_name = "X,Y,Z", value_parser = parse_size, help_heading = "Raw SASS")]
    local: Option<[u32; 3]>,
    /// For raw SASS: its bytes of shared memory
    #[arg(long, requires = "arch", value_name = "BYTES", help_heading = "Raw SASS")]
    shared: Option<u32>,
    /// For raw SASS: the bytes of local memory that a thread has
    #[arg(long, requires = "arch", value_name = "BYTES", help_heading = "Raw SASS")]
    local_memory: Option<u32>,
}

pub fn parse_size(text: &str) -> std::result::Result<[u32; 3], String> {
    let numbers: Vec<u32> = text
        .split(',')
        .map(|number| number.trim().parse().map_err(|error| format!("{error}")))
        .collect::<std::result::Result<_, _>>()?;
    if numbers.len() > 3 {
        return Err("a size has at most three numbers".to_owned());
    }
    Ok(std::array::from_fn(|axis| numbers.get(axis).copied().unwrap_or(1)))
}

impl Source {
    pub fn path(&self) -> &Path {
        &self.module
    }

    pub fn load(&self) -> Result<Module> {
        let Some(arch) = &self.arch else { return Module::load(&self.module) };
        let code = read_file(&self.module, MAX_MODULE_FILE_BYTES)?;
        let options = SassOptions::new(arch, self.stage.as_deref().unwrap_or("cs"))
            .shared_bytes(self.shared.unwrap_or(0))
            .local_bytes(self.local_memory.unwrap_or(0));
        let options = self.local.into_iter().fold(options, SassOptions::workgroup);
        Module::from_sass(&code, options).map_err(|error| error.within(self.module.display()))
    }
}
