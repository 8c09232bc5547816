//! A JSON job: the file that says what a raw SASS binary is. `docs/jobs.md` lists its fields.

mod fields;
mod resources;
mod unknown;

pub(crate) use resources::{HANDLE_BANK, long_format_name, texture_slot};

use crate::{Error, ErrorKind, Module, Result};
use anywarp_runtime::{MAX_TEXT_FILE_BYTES, read_file};
use fields::Fields;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// One entry of a list of jobs. Nothing in it is checked until it is loaded.
#[derive(Clone, Debug)]
pub struct Job {
    value: Value,
    folder: Arc<Path>,
    is_alone: bool,
}

pub(crate) fn malformed(problem: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Malformed, format!("not a valid job: {problem}"))
}

impl Job {
    /// Reads a JSON array of jobs, or one job.
    pub fn read_list(path: impl AsRef<Path>) -> Result<Vec<Job>> {
        let path = path.as_ref();
        let bytes = read_file(path, MAX_TEXT_FILE_BYTES)?;
        let text = std::str::from_utf8(&bytes).map_err(|_| malformed("the file is not UTF-8 text"));
        text.and_then(|text| Job::parse_list(text, path)).map_err(|error| error.within(path.display()))
    }

    fn parse_list(text: &str, path: &Path) -> Result<Vec<Job>> {
        let folder: Arc<Path> = path.with_file_name("").into();
        let job = |value, is_alone| Job { value, folder: folder.clone(), is_alone };
        match serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(malformed)? {
            Value::Array(values) => Ok(values.into_iter().map(|value| job(value, false)).collect()),
            value @ Value::Object(_) => Ok(vec![job(value, true)]),
            _ => Err(malformed("the file holds neither an array nor an object")),
        }
    }

    /// The text of a file with one job object, or an array of just one.
    pub(crate) fn parse_module(text: &str, path: &Path) -> Result<Module> {
        let [job] = <[Job; 1]>::try_from(Job::parse_list(text, path)?)
            .map_err(|jobs| malformed(format!("a module is one job, and this lists {}", jobs.len())))?;
        Job { is_alone: true, ..job }.load()
    }

    /// The name of its kernel, and of its outputs.
    pub fn key(&self) -> Option<&str> {
        self.value.get("key")?.as_str()
    }

    /// A note for each of its fields that is unknown. This fails if one looks like a known field mistyped.
    pub fn notices(&self) -> Result<Vec<String>> {
        fields::check_names(&self.value)
    }

    /// Checks the job, and reads its code.
    pub fn load(&self) -> Result<Module> {
        if !self.value.is_object() {
            return Err(malformed("it is not an object"));
        }
        let notices = self.notices()?;
        let fields: Fields = serde_path_to_error::deserialize(&self.value).map_err(|error| {
            match error.path().iter().len() {
                0 => malformed(error.inner()),
                _ => malformed(format!("`{}`: {}", error.path(), error.inner())),
            }
        })?;
        let mut options = fields.options(&self.value)?;
        options.notes.extend(notices);
        let path = self.code_path(&fields.code);
        let code = read_file(&path, anywarp_sass::MAX_FILE_BYTES)?;
        Ok(Module::from_sass(&code, options)?.named(fields.key))
    }

    /// A list's paths start from the current folder, as they do for `dmsh_xlate`, or failing that from the list's.
    fn code_path(&self, code: &Path) -> PathBuf {
        if !self.is_alone && code.exists() { code.to_owned() } else { self.folder.join(code) }
    }
}
