//! `anywarp exec`.

use anywarp::{Device, Error, ErrorKind, Result};
use anywarp_runtime::{CAPTURE_VARIABLE, DEVICE_VARIABLE, cache_folder};
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::ErrorKind::AlreadyExists;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

const LIBRARY: &str = "libamdhip64.so";
const LIBRARY_VARIABLE: &str = "ANYWARP_HIP_LIBRARY";
const SEARCH_VARIABLE: &str = "LD_LIBRARY_PATH";
/// From the executable's folder. An installed library has a folder of its own, so that it hides no ROCm.
const PLACES: [&str; 3] = [".", "../lib/anywarp", "../lib"];

/// Starts a HIP program on anywarp's libamdhip64.so, and ends as it does
#[derive(clap::Parser)]
#[command(after_help = "Example:\n  anywarp exec --device cpu -- ./saxpy 1024")]
pub struct Exec {
    /// cpu, vulkan, vulkan:N or auto [default: ANYWARP_DEVICE, or else auto]
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    /// Record each launch in a folder under DIR, which must be new or empty
    #[arg(long, value_name = "DIR")]
    capture: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

fn find_library() -> Result<PathBuf> {
    if let Some(path) = std::env::var_os(LIBRARY_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from)
    {
        return path.canonicalize().map_err(|error| Error::io("find", &path)(error).within(LIBRARY_VARIABLE));
    }
    let executable = std::env::current_exe().map_err(Error::io("find", Path::new("this executable")))?;
    let folder = executable.parent().unwrap_or(&executable);
    PLACES.iter().find_map(|place| folder.join(place).join(LIBRARY).canonicalize().ok()).ok_or_else(|| {
        let advice =
            format!("`cargo build --release --workspace` builds it, and {LIBRARY_VARIABLE} can name it");
        Error::new(
            ErrorKind::Io,
            format!(
                "{LIBRARY} is neither in {} nor in ../lib/anywarp from there: {advice}",
                folder.display()
            ),
        )
    })
}

/// Gives the library, in `folder`, each name that programs ask for.
fn link(library: &Path, folder: PathBuf) -> Result<PathBuf> {
    std::fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
    for name in ["", ".5", ".6"].map(|version| folder.join(format!("{LIBRARY}{version}"))) {
        match symlink(library, &name) {
            Err(error)
                if error.kind() == AlreadyExists
                    && name.read_link().is_ok_and(|target| target == library) => {}
            outcome => outcome.map_err(Error::io("create", &name))?,
        }
    }
    std::path::absolute(&folder).map_err(Error::io("find", &folder))
}

/// In the cache, or in a temporary folder if that cannot be written.
fn links_to(library: &Path) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    library.hash(&mut hasher);
    let cached = cache_folder()
        .and_then(|cache| link(library, cache.join(format!("hip-{:016x}", hasher.finish()))).ok());
    cached.map_or_else(
        || link(library, tempfile::tempdir().map_err(Error::io("write in", &std::env::temp_dir()))?.keep()),
        Ok,
    )
}

fn empty_folder(folder: &Path) -> Result<PathBuf> {
    std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    if folder.read_dir().map_err(Error::io("read", folder))?.next().is_some() {
        return Err(Error::new(
            ErrorKind::Io,
            format!("{} is not empty, and captures would mix with what it holds", folder.display()),
        ));
    }
    folder.canonicalize().map_err(Error::io("find", folder))
}

impl Exec {
    /// Returns only if the program cannot be started.
    pub fn run(self) -> Result<()> {
        let mut program = std::process::Command::new(&self.command[0]);
        program.args(&self.command[1..]);
        // A program would only say that it found no device.
        self.device.as_deref().map_or_else(Device::open_default, Device::open)?;
        program.envs(self.device.map(|name| (DEVICE_VARIABLE, name)));
        let links = links_to(&find_library()?)?;
        let others = std::env::var_os(SEARCH_VARIABLE).filter(|others| !others.is_empty());
        let search = std::env::join_paths(
            std::iter::once(links.clone()).chain(others.iter().flat_map(std::env::split_paths)),
        );
        program.env(
            SEARCH_VARIABLE,
            search.map_err(|error| Error::new(ErrorKind::Io, format!("{}: {error}", links.display())))?,
        );
        if let Some(folder) = self.capture {
            program.env(CAPTURE_VARIABLE, empty_folder(&folder)?);
        }
        Err(Error::io("start", Path::new(&self.command[0]))(program.exec()))
    }
}
