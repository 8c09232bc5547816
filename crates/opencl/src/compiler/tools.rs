//! Finds a `clang` and an `llvm-spirv` that can read its output.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

/// The first with OpenCL C 3.0.
const OLDEST: u32 = 14;

pub struct Tools {
    pub clang: PathBuf,
    pub translator: PathBuf,
}

/// Each `name` or `name-N` on the search path, with its major version.
fn installed(name: &str) -> Vec<(u32, PathBuf)> {
    let search = std::env::var_os("PATH").unwrap_or_default();
    let files =
        std::env::split_paths(&search).filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
    let versioned = |file: std::fs::DirEntry| {
        let (file_name, path) = (file.file_name().into_string().ok()?, file.path());
        let version = match file_name.strip_prefix(name)? {
            "" => {
                let text =
                    String::from_utf8(Command::new(&path).arg("--version").output().ok()?.stdout).ok()?;
                text.split_once("version ")?.1.split('.').next()?.parse().ok()?
            }
            suffix => suffix.strip_prefix('-')?.parse().ok()?,
        };
        (path.metadata().ok()?.permissions().mode() & 0o111 != 0 && version >= OLDEST)
            .then_some((version, path))
    };
    files.filter_map(versioned).collect()
}

impl Tools {
    /// Two of one version if possible, and the newest. Fails with what to install.
    pub fn find() -> Result<&'static Tools, String> {
        static FOUND: OnceLock<Tools> = OnceLock::new();
        if let Some(tools) = FOUND.get() {
            return Ok(tools);
        }
        let [clangs, translators] = ["clang", "llvm-spirv"].map(installed);
        let pairs =
            clangs.iter().flat_map(|clang| translators.iter().map(move |translator| (clang, translator)));
        let best = pairs
            .filter(|(clang, translator)| clang.0 <= translator.0)
            .rev()
            .max_by_key(|(clang, translator)| (clang.0 == translator.0, clang.0));
        let Some((clang, translator)) = best else {
            let found: Vec<_> =
                clangs.iter().chain(&translators).map(|(_, path)| path.display().to_string()).collect();
            return Err(format!(
                "building OpenCL C needs `clang` and `llvm-spirv` of one version, {OLDEST} or later, and PATH has {}. Install \
                 `clang-19` and `llvm-spirv-19` (Debian 13 and conda-forge have both), or build the program from SPIR-V",
                if found.is_empty() { "neither".to_owned() } else { format!("only {}", found.join(", ")) }
            ));
        };
        Ok(FOUND.get_or_init(|| Tools { clang: clang.1.clone(), translator: translator.1.clone() }))
    }
}
