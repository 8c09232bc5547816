//! OpenCL C to SPIR-V, through an installed `clang` and `llvm-spirv`.

mod cache;
mod options;
mod tools;

pub use options::Options;
pub use tools::Tools;

use anywarp_runtime::CacheEntry;
use std::fs;
use std::path::{Component, Path};
use std::process::Command;

const HEADER: &str = include_str!("intel.h");

/// Those that clang itself can switch off. `intel.h` deals with the rest.
pub const LANGUAGE_EXTENSIONS: [&str; 12] = [
    "cl_khr_byte_addressable_store",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_3d_image_writes",
    "cl_intel_subgroups",
    "cl_intel_subgroups_short",
];

/// The device cannot list this extension, which promises that subgroups make progress independently of each other.
/// It has the functions under OpenCL C 3.0's feature and Intel's extension, so a source may still enable them thus.
const SUBGROUP_PRAGMA: &str = "cl_khr_subgroups";

pub const FEATURES: [&str; 12] = [
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

/// For this target clang unrolls as little as for a small processor, unless it is told otherwise.
const CLANG: &str = "-mllvm -unroll-threshold=600 -x cl --target=spir64 -emit-llvm -c -cl-std=CL1.2 -cl-kernel-arg-info -D__OPENCL_VERSION__=300";
/// `llvm-spirv` aborts on much of what `-g` describes.
const LINES: [&str; 2] = ["-gline-tables-only", "-fno-discard-value-names"];
const TRANSLATOR: [&str; 2] = [
    "--preserve-ocl-kernel-arg-type-metadata-through-string",
    "--spirv-ext=+SPV_INTEL_subgroups,+SPV_INTEL_media_block_io,+SPV_INTEL_arbitrary_precision_integers,+SPV_KHR_linkonce_odr",
];

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Compiled {
    pub code: Vec<u8>,
    /// The compiler's warnings.
    pub log: String,
}

/// Gives what it wrote to standard error, whether it succeeds or not.
fn run(command: &mut Command) -> Result<String, String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = command.output().map_err(|error| format!("cannot start {name}: {error}"))?;
    let log = String::from_utf8_lossy(&output.stderr).into_owned();
    match output.status {
        status if status.success() => Ok(log),
        status if log.is_empty() => Err(format!("{name} ended with {status}")),
        _ => Err(log),
    }
}

fn no_room(error: std::io::Error) -> String {
    format!("cannot use a temporary folder in {}: {error}", std::env::temp_dir().display())
}

impl Options {
    /// Fails with the build log.
    pub fn compile(&self, source: &[u8]) -> Result<Compiled, String> {
        let enabled = [&LANGUAGE_EXTENSIONS[..], &[SUBGROUP_PRAGMA], &FEATURES].concat();
        let enabled = format!("-cl-ext=-all,+{}", enabled.join(",+"));
        let own = ["-Xclang", &enabled, if self.is_unoptimised { "-O0" } else { "-O2" }];
        // By C99's rule, an `inline` function that is not inlined would have no definition.
        let inlining = self.is_whole.then_some("-fgnu89-inline");
        let arguments: Vec<&str> = CLANG
            .split(' ')
            .chain(own)
            .chain(inlining)
            .chain(LINES.into_iter().filter(|_| self.has_lines))
            .chain(self.arguments.iter().map(String::as_str))
            .collect();
        let entry = cache::entry(source, &[&arguments[..], &TRANSLATOR, &[HEADER]].concat());
        CacheEntry::get_or_make(entry, || self.compile_anew(source, &arguments))
    }

    fn compile_anew(&self, source: &[u8], arguments: &[&str]) -> Result<Compiled, String> {
        let (tools, folder) = (Tools::find()?, tempfile::tempdir().map_err(no_room)?);
        let [input, header, headers, bitcode, output] =
            ["source.cl", "intel.h", "headers", "source.bc", "source.spv"]
                .map(|name| folder.path().join(name));
        fs::write(&input, source).and_then(|()| fs::write(&header, HEADER)).map_err(no_room)?;
        self.write_headers(&headers)?;
        let mut clang = Command::new(&tools.clang);
        clang.arg("-include").arg(header).arg("-I").arg(headers).args(arguments).arg("-o").arg(&bitcode);
        let log = run(clang.arg("-").stdin(fs::File::open(input).map_err(no_room)?))?;
        match run(Command::new(&tools.translator).args(TRANSLATOR).arg(bitcode).arg("-o").arg(&output)) {
            Ok(_) => {
                let mut code = fs::read(output).map_err(no_room)?;
                anywarp_clspirv::embed_source(&mut code, &String::from_utf8_lossy(source));
                Ok(Compiled { code, log })
            }
            // The translator does not know all that the optimiser makes.
            Err(_) if !self.is_unoptimised => self.unoptimised().compile(source),
            Err(problem) => Err(log + &problem),
        }
    }

    fn write_headers(&self, folder: &Path) -> Result<(), String> {
        // Of two with one name, the first counts.
        self.headers.iter().rev().try_for_each(|(name, text)| {
            if !Path::new(name)
                .components()
                .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
            {
                return Err(format!(
                    "the name of a header must be relative, and without `..`, unlike `{name}`"
                ));
            }
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(folder))
                .and_then(|()| fs::write(&path, text))
                .map_err(no_room)
        })
    }
}
