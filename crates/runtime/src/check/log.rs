//! What becomes of a finding that has no handler: it is printed once for its group, and the parent process is told.

use super::suppressions::Suppressions;
use super::{Finding, FindingKind, Severity};
use anywarp_ir::lock;
use std::collections::BTreeSet;
use std::io::Write;
use std::sync::Mutex;

/// Names a file that gets a [`Record`] for each finding, as a line of JSON.
pub const FINDINGS_VARIABLE: &str = "ANYWARP_FINDINGS_FILE";

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Record {
    pub finding: Finding,
    /// Similar findings have the same.
    pub group: String,
    pub is_suppressed: bool,
}

pub fn announce(finding: &Finding) -> Record {
    static PRINTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let is_suppressed = Suppressions::of_process().is_ok_and(|suppressions| suppressions.cover(finding));
    let record = Record { finding: finding.clone(), group: finding.group(), is_suppressed };
    // A fault is its launch's error, and is printed as that.
    if !is_suppressed && finding.kind != FindingKind::Fault && lock(&PRINTED).insert(record.group.clone()) {
        let severity = if finding.severity == Severity::Note { "note: " } else { "" };
        _ = std::io::stderr().write_all(format!("anywarp: check: {severity}{finding}\n").as_bytes());
    }
    if let Some(path) = std::env::var_os(FINDINGS_VARIABLE) {
        crate::files::append_json(path.as_ref(), &record);
    }
    record
}
