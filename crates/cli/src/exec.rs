//! `anywarp exec`.

use crate::findings::CheckOptions;
use crate::floats::Floats;
use crate::output::{note, say, write_json};
use crate::supervise::{self, Inbox};
use anywarp::{Error, ErrorKind, Result};
use anywarp_runtime::{
    CAPTURE_KERNELS_VARIABLE, CAPTURE_LAUNCHES_VARIABLE, CAPTURE_VARIABLE, CaptureFilter, DEVICE_VARIABLE,
    FINDINGS_VARIABLE, FLOATS_VARIABLE, SUPPRESSIONS_VARIABLE, TRACE_VARIABLE, cache_folder,
};
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::ErrorKind::AlreadyExists;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

/// A C library's file, and the variable that can name another.
type Library = (&'static str, &'static str);

const HIP: Library = ("libamdhip64.so", "ANYWARP_HIP_LIBRARY");
const CUDA: Library = ("libanywarp_cuda.so", "ANYWARP_CUDA_LIBRARY");
const OPENCL: Library = ("libanywarp_opencl.so", "ANYWARP_OPENCL_LIBRARY");
/// The names that programs ask for each library by.
const HIP_NAMES: &[&str] = &[HIP.0, "libamdhip64.so.5", "libamdhip64.so.6", "libamdhip64.so.7"];
const CUDA_NAMES: &[&str] =
    &[CUDA.0, "libcuda.so", "libcuda.so.1", "libcudart.so", "libcudart.so.12", "libcudart.so.13"];
/// The first is the folder of drivers for both OpenCL loaders. Khronos's also loads those that the second lists.
const DRIVER_VARIABLES: [&str; 2] = ["OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"];
const SEARCH_VARIABLE: &str = "LD_LIBRARY_PATH";
/// Lets a library take the place of one that the program finds before it looks at the search variable.
const AUDIT_VARIABLE: &str = "LD_AUDIT";
/// From the executable's folder. An installed library has a folder of its own, so that it hides no ROCm.
const PLACES: [&str; 3] = [".", "../lib/anywarp", "../lib"];

/// Starts a CUDA, HIP or OpenCL program on anywarp's libraries, and ends as it does
#[derive(clap::Parser)]
#[command(
    after_help = "Examples:\n  anywarp exec --device cpu -- ./saxpy 1024\n  anywarp exec --check -- python3 test_kernels.py\n  anywarp exec --profile --trace trace.json -- ./saxpy\n  anywarp exec -- clinfo"
)]
pub struct Exec {
    /// cpu, vulkan, vulkan:N or auto [default: ANYWARP_DEVICE, or else auto]
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    #[command(flatten)]
    floats: Floats,
    /// Offer the program only this interface, if it could use several
    #[arg(long, value_name = "INTERFACE")]
    only: Option<Interface>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
    /// At the end, print the count and the times of each kernel and each kind of copy
    #[arg(long, help_heading = "Profiling")]
    profile: bool,
    /// Write a timeline of the same to FILE, which Perfetto opens
    #[arg(long, value_name = "FILE", help_heading = "Profiling")]
    trace: Option<PathBuf>,
    /// Record each launch in a folder under DIR, which must be new or empty
    #[arg(long, value_name = "DIR", help_heading = "Recording")]
    capture: Option<PathBuf>,
    /// Record only kernels whose name contains this, where * stands for any text. It may be given several times
    #[arg(long, value_name = "NAME", requires = "capture", help_heading = "Recording")]
    capture_kernel: Vec<String>,
    /// Record only these launches of those kernels, counted from 0, such as 3 or 0,4-7,20-
    #[arg(long, value_name = "NUMBERS", requires = "capture", value_parser = parse_launches, help_heading = "Recording")]
    capture_launches: Option<String>,
    #[command(flatten)]
    checking: CheckOptions,
    /// Write the findings to FILE as JSON
    #[arg(long, value_name = "FILE", requires = "check", help_heading = "Checking")]
    json: Option<PathBuf>,
}

fn parse_launches(text: &str) -> Result<String> {
    CaptureFilter::parse_launches(text).map(|_| text.to_owned())
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Interface {
    Cuda,
    Hip,
    Opencl,
}

fn find_library((library, variable): Library) -> Result<PathBuf> {
    if let Some(path) = std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from) {
        return path.canonicalize().map_err(|error| Error::io("find", &path)(error).within(variable));
    }
    let executable = std::env::current_exe().map_err(Error::io("find", Path::new("this executable")))?;
    let folder = executable.parent().unwrap_or(&executable);
    PLACES.iter().find_map(|place| folder.join(place).join(library).canonicalize().ok()).ok_or_else(|| {
        let advice = format!(
            "`cargo install` leaves it out, and the release archive has it; or build it with `cargo build --release \
             --workspace`, and copy it there or name it in {variable}"
        );
        Error::new(
            ErrorKind::Io,
            format!(
                "{library} is neither in {} nor in ../lib/anywarp from there: {advice}",
                folder.display()
            ),
        )
    })
}

fn link(library: &Path, folder: &Path, names: &[&str]) -> Result<()> {
    for name in names.iter().map(|name| folder.join(name)) {
        match symlink(library, &name) {
            Err(error)
                if error.kind() == AlreadyExists
                    && name.read_link().is_ok_and(|target| target == library) => {}
            outcome => outcome.map_err(Error::io("create", &name))?,
        }
    }
    Ok(())
}

/// Names the library for an OpenCL loader, which another process may be reading.
fn register(library: &Path, folder: &Path) -> Result<()> {
    let line = [library.as_os_str().as_encoded_bytes(), b"\n"].concat();
    crate::output::write_files([(folder.join("anywarp.icd"), &line[..])])
}

/// In the cache, or in a temporary folder if that cannot be written. `announce` puts there what leads programs to the library.
fn folder_for(library: &Path, kind: &str, announce: impl Fn(&Path, &Path) -> Result<()>) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    library.hash(&mut hasher);
    let fill = |folder: PathBuf| {
        std::fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
        announce(library, &folder)?;
        std::path::absolute(&folder).map_err(Error::io("find", &folder))
    };
    let cached =
        cache_folder().and_then(|cache| fill(cache.join(format!("{kind}-{:016x}", hasher.finish()))).ok());
    cached.map_or_else(
        || fill(tempfile::tempdir().map_err(Error::io("write in", &std::env::temp_dir()))?.keep()),
        Ok,
    )
}

/// Some may be missing, unless a variable names them.
fn find_libraries() -> Result<[Option<PathBuf>; 3]> {
    let found = [HIP, CUDA, OPENCL].map(|library| {
        (find_library(library), std::env::var_os(library.1).is_some_and(|path| !path.is_empty()))
    });
    let is_hopeless = found.iter().all(|(path, _)| path.is_err());
    let missing = found.iter().filter_map(|(path, is_named)| Some((path.as_ref().err()?, *is_named)));
    let fatal = missing.clone().find(|&(_, is_named)| is_named).or(missing.clone().find(|_| is_hopeless));
    if let Some((error, _)) = fatal {
        return Err(error.clone());
    }
    missing.for_each(|(error, _)| eprintln!("anywarp: note: {error}"));
    Ok(found.map(|(path, _)| path.ok()))
}

/// The list of paths in `variable`, with `paths` at its start and nowhere else.
fn put_first(variable: &str, paths: &[PathBuf]) -> Result<OsString> {
    let list = std::env::var_os(variable).filter(|list| !list.is_empty());
    let others = list.iter().flat_map(std::env::split_paths).filter(|other| !paths.contains(other));
    let joined = std::env::join_paths(paths.iter().cloned().chain(others));
    joined.map_err(|error| Error::new(ErrorKind::Io, format!("{}: {error}", paths[0].display())))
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
    /// With nothing to report, this returns only if the program cannot be started.
    pub fn run(mut self) -> Result<ExitCode> {
        self.device = crate::device_for(self.device, self.checking.check);
        self.checking.prepare()?;
        let mut program = Command::new(&self.command[0]);
        program.args(&self.command[1..]);
        // A program would only say that it found no device.
        let device = self.floats.open_device(self.device.as_deref())?;
        program.envs(self.floats.variable().map(|value| (FLOATS_VARIABLE, value)));
        program.envs(self.device.as_ref().map(|name| (DEVICE_VARIABLE, name)));
        let [hip, cuda, opencl] = match self.only {
            Some(Interface::Hip) => [Some(find_library(HIP)?), None, None],
            Some(Interface::Cuda) => [None, Some(find_library(CUDA)?), None],
            Some(Interface::Opencl) => [None, None, Some(find_library(OPENCL)?)],
            None => find_libraries()?,
        };
        let (mut folders, mut auditors) = (Vec::new(), Vec::new());
        for (library, kind, names) in [(hip, "hip", HIP_NAMES), (cuda, "cuda", CUDA_NAMES)] {
            let Some(library) = library else { continue };
            let links = folder_for(&library, kind, |library, folder| link(library, folder, names))?;
            auditors.push(links.join(names[0]));
            folders.push(links);
        }
        if !folders.is_empty() {
            program.env(SEARCH_VARIABLE, put_first(SEARCH_VARIABLE, &folders)?);
            program.env(AUDIT_VARIABLE, put_first(AUDIT_VARIABLE, &auditors)?);
        }
        if let Some(library) = opencl {
            program
                .env(DRIVER_VARIABLES[0], folder_for(&library, "icd", register)?)
                .env_remove(DRIVER_VARIABLES[1]);
        }
        if let Some(folder) = &self.capture {
            program.env(CAPTURE_VARIABLE, empty_folder(folder)?);
            program.env(CAPTURE_KERNELS_VARIABLE, self.capture_kernel.join("\n"));
            program.env(CAPTURE_LAUNCHES_VARIABLE, self.capture_launches.as_deref().unwrap_or_default());
        }
        if let Some(path) = &self.checking.suppress {
            program.env(SUPPRESSIONS_VARIABLE, std::path::absolute(path).map_err(Error::io("find", path))?);
        }
        let is_filtered = !self.capture_kernel.is_empty() || self.capture_launches.is_some();
        if device.is_checking() || self.profile || self.trace.is_some() || is_filtered {
            return self.supervise(program, device.is_checking());
        }
        Err(Error::io("start", Path::new(&self.command[0]))(program.exec()))
    }

    /// Ends as the program does, unless that succeeds in spite of findings.
    fn supervise(&self, mut program: Command, is_checked: bool) -> Result<ExitCode> {
        [&self.json, &self.checking.sarif, &self.trace]
            .into_iter()
            .flatten()
            .try_for_each(|path| check_folder_of(path))?;
        let findings = is_checked.then(|| Inbox::new(&mut program, FINDINGS_VARIABLE)).transpose()?;
        let is_timed = self.profile || self.trace.is_some();
        let times = is_timed.then(|| Inbox::new(&mut program, TRACE_VARIABLE)).transpose()?;
        let status = supervise::run(program)?;
        if self
            .capture
            .as_ref()
            .is_some_and(|folder| folder.read_dir().is_ok_and(|mut all| all.next().is_none()))
        {
            note("no launch was recorded; `--profile` lists the program's kernels");
        }
        if let Some(events) = times.map(Inbox::read).transpose()? {
            if self.profile {
                say(format_args!("profile:{}", crate::profile::table(&events)));
            }
            self.trace.iter().try_for_each(|path| write_json(path, &crate::profile::trace(&events)))?;
        }
        let Some(findings) = findings else { return Ok(status.into()) };
        let report = self.checking.conclude(findings.read()?)?;
        self.json
            .iter()
            .try_for_each(|path| write_json(path, &serde_json::json!({"findings": report.json()})))?;
        Ok(if status == 0 { crate::verdict(report.is_clean()) } else { status.into() })
    }
}

/// A long run should not end in a report that has nowhere to go.
fn check_folder_of(file: &Path) -> Result<()> {
    let folder = file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    folder.read_dir().map(drop).map_err(Error::io("write", file))
}
