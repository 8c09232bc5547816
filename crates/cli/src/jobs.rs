//! `anywarp jobs`.

use crate::output::{note, print, print_json, spirv_bytes, write_files};
use anywarp::{Error, ErrorKind, Job, Result, TranslateOptions};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;

const EXTENSIONS: [&str; 5] = ["spv", "res.json", "metal", "reader.spv", "reader.metal"];
/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// Translates a list of NVIDIA shaders to SPIR-V, and to Metal source if asked
#[derive(clap::Parser)]
#[command(after_help = "Example:\n  anywarp jobs shaders.json out --msl")]
pub struct Jobs {
    /// A JSON array of jobs
    #[arg(value_name = "JOBS.json")]
    list: PathBuf,
    /// Gets KEY.spv and KEY.res.json for each job
    out_dir: PathBuf,
    /// Also write KEY.metal. A shader that has no Metal form is refused, and keeps its SPIR-V
    #[arg(long)]
    msl: bool,
    /// Give the guest's float values even if a job asks for less
    #[arg(long)]
    exact: bool,
    /// Use the device's own float instructions, for speed: denormals, fused multiply-adds and special functions follow the device
    #[arg(long, conflicts_with = "exact")]
    fast_denormals: bool,
    /// Write compute shaders for subgroups of this many lanes: 4, 8, 16, 32 or 64 [default: 32]
    #[arg(long, value_name = "N", value_parser = ["4", "8", "16", "32", "64"])]
    subgroup_size: Option<String>,
    /// How many jobs to run at once [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

/// Files by their extensions.
type Files = Vec<(&'static str, Vec<u8>)>;

struct Refusal {
    key: String,
    error: Error,
}

/// Whether a key names a file in the folder itself, on any system.
fn is_file_name(key: &str) -> bool {
    !key.is_empty() && !key.contains(['/', '\\', ':']) && !key.contains(char::is_control)
}

impl Jobs {
    pub fn run(self) -> Result<ExitCode> {
        crate::prepare_to_write();
        let jobs = Job::read_list(&self.list)?;
        std::fs::create_dir_all(&self.out_dir).map_err(Error::io("create", &self.out_dir))?;
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.map_or(0, usize::from))
            .stack_size(STACK_BYTES)
            .build();
        let pool =
            pool.map_err(|error| Error::new(ErrorKind::Limit, format!("cannot start threads: {error}")))?;
        // It draws nothing unless standard error is a terminal.
        let progress = ProgressBar::new(jobs.len() as u64);
        progress.set_style(
            ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left")
                .unwrap_or_else(|_| ProgressStyle::default_bar()),
        );

        let mut seen = HashSet::new();
        let is_first: Vec<bool> = jobs.iter().map(|job| seen.insert(job.key())).collect();
        let is_anothers_reader =
            |key: &str| key.strip_suffix(".reader").is_some_and(|rest| seen.contains(&Some(rest)));
        let attempt = |(index, job): (usize, &Job)| {
            let outcome = self.attempt(job, is_first[index] && !job.key().is_some_and(is_anothers_reader));
            progress.inc(1);
            let key = job.key().map_or(format!("job {index}"), |key| key.escape_debug().to_string());
            outcome.err().map(|error| Refusal { key, error })
        };
        let refusals: Vec<Refusal> =
            pool.install(|| jobs.par_iter().enumerate().filter_map(attempt).collect());
        progress.finish_and_clear();
        // A list is usually generated, so its jobs share their unknown fields.
        let notices: BTreeSet<String> =
            jobs.iter().flat_map(|job| job.notices().unwrap_or_default()).collect();
        notices.iter().for_each(note);
        self.report(jobs.len(), &refusals)?;
        Ok(if refusals.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    /// Leaves all of the job's files, or all but Metal's, or none. If they cannot be written, the old ones stay.
    fn attempt(&self, job: &Job, is_first: bool) -> Result<()> {
        let malformed = |problem| Error::new(ErrorKind::Malformed, problem);
        let key = job.key().ok_or_else(|| malformed("the job has no `key` that is a string"))?;
        if !is_file_name(key) {
            return Err(malformed("a `key` must be a file's name, with no folder in it"));
        }
        if !is_first {
            return Err(malformed("an earlier job has the same `key`, or another's reader has that name"));
        }
        let path = |extension: &str| self.out_dir.join(format!("{key}.{extension}"));
        let mut files = Files::new();
        let outcome =
            catch_unwind(AssertUnwindSafe(|| self.translate(job, key, &mut files))).unwrap_or_else(|_| {
                Err(Error::new(ErrorKind::Bug, "anywarp failed on this job; please report it"))
            });
        write_files(files.iter().map(|(extension, bytes)| (path(extension), &bytes[..])))?;
        let stale = EXTENSIONS
            .into_iter()
            .filter(|&extension| files.iter().all(|(written, _)| *written != extension));
        let removal = stale.map(path).try_for_each(|path| match std::fs::remove_file(&path) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                Err(Error::io("remove", &path)(error))
            }
            _ => Ok(()),
        });
        outcome.and(removal)
    }

    /// Adds each language's files once it has them all.
    fn translate(&self, job: &Job, key: &str, files: &mut Files) -> Result<()> {
        let size = self.subgroup_size.iter().filter_map(|size| size.parse().ok());
        let options = TranslateOptions::new().exact(self.exact).fast_denormals(self.fast_denormals);
        let options = size.fold(options, TranslateOptions::subgroup_size);
        let module = job.load()?;
        let for_reader = module.has_reader().then(|| options.clone().reader(true));

        let shader = module.to_shader(key, &options)?;
        let reader = for_reader.as_ref().map(|options| module.to_shader(key, options)).transpose()?;
        files.extend([("spv", spirv_bytes(&shader.words)), ("res.json", shader.resources.into())]);
        files.extend(reader.map(|reader| ("reader.spv", spirv_bytes(&reader.words))));
        if self.msl {
            let metal = |options| crate::translate::metal(&module, key, options).map(Vec::from);
            let (source, reader) = (metal(&options)?, for_reader.as_ref().map(metal).transpose()?);
            files.push(("metal", source));
            files.extend(reader.map(|source| ("reader.metal", source)));
        }
        Ok(())
    }

    fn report(&self, total: usize, refusals: &[Refusal]) -> Result<()> {
        let mut by_cause = BTreeMap::<&str, Vec<&str>>::new();
        for Refusal { key, error } in refusals {
            eprintln!("[RED] {key}: {error}");
            by_cause.entry(error.summary()).or_default().push(key);
        }
        let mut ranked: Vec<(&str, Vec<&str>)> = by_cause.into_iter().collect();
        ranked.sort_by_key(|(_, keys)| std::cmp::Reverse(keys.len()));
        let (ok, failed) = (total - refusals.len(), refusals.len());
        if self.json {
            let causes: Vec<_> = ranked
                .iter()
                .map(|(cause, keys)| serde_json::json!({"cause": cause, "keys": keys}))
                .collect();
            return print_json(serde_json::json!({"ok": ok, "failed": failed, "refusals": causes}));
        }
        if !ranked.is_empty() {
            eprintln!("refusals by cause:");
        }
        ranked.iter().for_each(|(cause, keys)| eprintln!("{:7}  {cause} (first: {})", keys.len(), keys[0]));
        print(format!("translated: {ok} ok, {failed} failed\n"))
    }
}
