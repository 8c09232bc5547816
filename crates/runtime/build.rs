//! Fingerprints the code that decides what a kernel is translated to, so that two builds with one version
//! number never share cached kernels.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

/// The crates that decide that. A published package lacks its neighbours, but then its version pins them.
const NEIGHBOURS: [&str; 12] = [
    "ir",
    "opt",
    "devicelib",
    "lower",
    "graphics",
    "sass",
    "amdgpu",
    "clspirv",
    "spirv",
    "vulkan",
    "loader",
    "anywarp",
];

fn add(path: &Path, hasher: &mut DefaultHasher) -> std::io::Result<()> {
    path.file_name().hash(hasher);
    if !path.is_dir() {
        // An editor's lock file can be a link to nothing.
        std::fs::read(path).ok().hash(hasher);
        return Ok(());
    }
    let mut paths = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();
    paths.iter().try_for_each(|path| add(path, hasher))
}

fn main() -> std::io::Result<()> {
    let mut hasher = DefaultHasher::new();
    let neighbours = NEIGHBOURS.map(|name| Path::new("..").join(name).join("src"));
    for folder in neighbours.into_iter().chain(["src".into()]).filter(|folder| folder.exists()) {
        println!("cargo::rerun-if-changed={}", folder.display());
        add(&folder, &mut hasher)?;
    }
    println!("cargo::rustc-env=ANYWARP_FINGERPRINT={:016x}", hasher.finish());
    Ok(())
}
