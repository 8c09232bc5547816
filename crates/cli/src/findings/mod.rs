//! What `--check` says when a run has ended.

mod sarif;

use crate::output::{say, write_json};
use anywarp::{Finding, Result, Severity};
use anywarp_runtime::{Record, Suppressions};
use serde_json::{Value, json};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(next_help_heading = "Checking")]
pub struct CheckOptions {
    /// Report bad accesses and use after free. Unless --device names a Vulkan device, run on the CPU, and also report races, uses of uninitialised memory, overruns of arrays and more
    #[arg(long)]
    pub check: bool,
    /// Leave out the findings that FILE lists, with a KIND:PATTERN on each line [default: ANYWARP_SUPPRESSIONS]
    #[arg(long, value_name = "FILE", requires = "check")]
    pub suppress: Option<PathBuf>,
    /// Let notes fail the run too, such as those of leaks
    #[arg(long, requires = "check")]
    strict: bool,
    /// Write the findings to FILE as SARIF 2.1.0
    #[arg(long, value_name = "FILE", requires = "check")]
    pub sarif: Option<PathBuf>,
}

/// A finding, and those that are like it.
pub struct Group {
    first: Record,
    similar: Vec<Finding>,
}

pub struct Report {
    groups: Vec<Group>,
    is_strict: bool,
}

impl CheckOptions {
    /// Comes before a device is opened.
    pub fn prepare(&self) -> Result<()> {
        self.suppress.as_deref().map_or(Ok(()), Suppressions::use_file)
    }

    /// Prints the summary, and writes the SARIF file.
    pub fn conclude(&self, records: impl IntoIterator<Item = Record>) -> Result<Report> {
        let mut groups: Vec<Group> = Vec::new();
        for record in records {
            let is_like =
                |first: &Record| (&first.group, first.is_suppressed) == (&record.group, record.is_suppressed);
            match groups.iter_mut().find(|group| is_like(&group.first)) {
                Some(group) => group.similar.push(record.finding),
                None => groups.push(Group { first: record, similar: Vec::new() }),
            }
        }
        let report = Report { groups, is_strict: self.strict };
        say(format_args!("check: {}", report.summary()));
        self.sarif.iter().try_for_each(|path| write_json(path, &sarif::log(&report.groups)))?;
        Ok(report)
    }
}

fn counted(count: usize, noun: &str) -> String {
    match count {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    }
}

impl Report {
    fn shown(&self) -> impl Iterator<Item = &Group> {
        self.groups.iter().filter(|group| !group.first.is_suppressed)
    }

    fn count(&self, severity: Severity) -> usize {
        self.shown().filter(|group| group.first.finding.severity == severity).count()
    }

    fn summary(&self) -> String {
        let (notes, suppressed) = (self.count(Severity::Note), self.groups.len() - self.shown().count());
        let similar: usize = self.shown().map(|group| group.similar.len()).sum();
        let mut parts = vec![counted(self.count(Severity::Error), "finding")];
        parts.extend((notes > 0).then(|| counted(notes, "note")));
        parts.extend((similar > 0).then(|| format!("{similar} similar not shown")));
        parts.extend((suppressed > 0).then(|| format!("{suppressed} suppressed")));
        parts.join(", ")
    }

    pub fn is_clean(&self) -> bool {
        if self.is_strict { self.shown().count() == 0 } else { self.count(Severity::Error) == 0 }
    }

    /// The list of the findings that are not suppressed.
    pub fn json(&self) -> Value {
        let describe = |group: &Group| {
            let mut finding = json!(group.first.finding);
            finding["similar"] = json!(group.similar);
            finding
        };
        self.shown().map(describe).collect()
    }
}
