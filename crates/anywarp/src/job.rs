//! A JSON job: the file that says what a raw SASS binary is. `docs/modules.md` lists its fields.

use crate::{Error, ErrorKind, Result, SassOptions};
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Fields of the job format that change what a shader computes, and are not implemented.
const REFUSED_FIELDS: &[&str] = &[
    "nvn2_cs",
    "stage_memory",
    "softfloat64",
    "geometry_topology",
    "stage_bank",
    "mesh_layout",
    "storage_window_mask",
    "bindless_uniform_handles",
    "imgload_raw",
];

#[derive(Deserialize)]
pub struct Job {
    pub key: Option<String>,
    /// Relative to the job's own file.
    pub code: PathBuf,
    stage: String,
    arch: Option<String>,
    local: Option<Vec<u32>>,
    shared: Option<u32>,
    local_memory: Option<u32>,
    #[serde(flatten)]
    others: BTreeMap<String, Value>,
}

impl Job {
    /// Reads one job object, or an array of just one.
    pub fn parse(text: &str) -> Result<Job> {
        let malformed =
            |problem: String| Error::new(ErrorKind::Malformed, format!("not a valid job: {problem}"));
        if !text.trim_start().starts_with('[') {
            return serde_json::from_str(text).map_err(|error| malformed(error.to_string()));
        }
        let jobs: Vec<Job> = serde_json::from_str(text).map_err(|error| malformed(error.to_string()))?;
        <[Job; 1]>::try_from(jobs)
            .map(|[job]| job)
            .map_err(|jobs| malformed(format!("a module is one job, and this lists {}", jobs.len())))
    }

    pub fn options(&self) -> Result<SassOptions> {
        let unsupported = |problem: String| Error::new(ErrorKind::Unsupported, problem);
        let is_set = |value: &Value| !matches!(value, Value::Null | Value::Bool(false));
        if let Some(field) = REFUSED_FIELDS.iter().find(|&&field| self.others.get(field).is_some_and(is_set))
        {
            return Err(unsupported(format!("the job field `{field}` is not supported")));
        }
        let arch = self.arch.as_ref().ok_or_else(|| {
            unsupported("a job without `arch` is Maxwell code, which is not supported".to_owned())
        })?;
        let options = SassOptions::new(arch, &self.stage)
            .shared_bytes(self.shared.unwrap_or(0))
            .local_bytes(self.local_memory.unwrap_or(0));
        match self.local.as_deref() {
            None => Ok(options),
            Some(local) if local.len() <= 3 => {
                Ok(options.workgroup(std::array::from_fn(|axis| local.get(axis).copied().unwrap_or(1))))
            }
            Some(local) => Err(Error::new(
                ErrorKind::Malformed,
                format!("`local` has {} elements, not at most 3", local.len()),
            )),
        }
    }
}
