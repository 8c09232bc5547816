//! The bugs that the `check` device finds, in words for the user.

use crate::Program;
use anywarp_ir::lock;
use std::collections::HashSet;
use std::io::Write;
use std::sync::{Arc, Mutex};

pub use anywarp_check::FindingKind;

/// Names a file that gets a byte for each finding, so that a parent process can count them.
pub const FINDINGS_VARIABLE: &str = "ANYWARP_FINDINGS_FILE";

/// A bug in a kernel. Its text is the whole report.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// What kind of bug it is.
    pub kind: FindingKind,
    /// The kernel's name.
    pub kernel: String,
    /// What happened, and where in memory.
    pub summary: String,
    /// The threads involved, the earlier one first.
    pub witnesses: Vec<Witness>,
}

/// One thread's part in a [`Finding`].
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Witness {
    /// Its workgroup's place in the grid.
    pub workgroup: [u32; 3],
    /// Its place in the workgroup.
    pub thread: [u32; 3],
    /// What it does, such as "writes".
    pub action: String,
    /// The offset of its instruction, unless it has exited.
    pub offset: Option<u32>,
    /// That instruction, disassembled.
    pub instruction: Option<String>,
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "kernel `{}`: {}", self.kernel, self.summary)?;
        for Witness { workgroup: [gx, gy, gz], thread: [x, y, z], action, offset, instruction } in
            &self.witnesses
        {
            write!(f, "\n  thread ({x}, {y}, {z}) of workgroup ({gx}, {gy}, {gz}) {action}")?;
            instruction.iter().try_for_each(|text| write!(f, ": `{text}`"))?;
            offset.iter().try_for_each(|offset| write!(f, " at {offset:#x}"))?;
        }
        Ok(())
    }
}

type Handler = dyn Fn(&Finding) + Send + Sync;
/// A kernel's name, and the offset and the text of an instruction. Two modules may have kernels of one name.
type Site = (String, Option<u32>, Option<String>);

/// Reports each site once.
#[derive(Default)]
pub(crate) struct Findings {
    reported: Mutex<HashSet<(FindingKind, Site)>>,
    handler: Mutex<Option<Arc<Handler>>>,
}

impl Findings {
    pub fn set_handler(&self, handler: Arc<Handler>) {
        *lock(&self.handler) = Some(handler);
    }

    pub fn report(&self, program: &Program, found: anywarp_check::Finding) {
        let witness = |party: &anywarp_check::Party| Witness {
            workgroup: party.group,
            thread: party.thread,
            action: party.deed.to_owned(),
            offset: party.origin,
            instruction: party.origin.and_then(|offset| program.describe(offset)),
        };
        let (kind, kernel) = (found.kind, program.header().name.clone());
        let finding = Finding {
            kind,
            kernel,
            summary: found.summary,
            witnesses: found.parties.iter().map(witness).collect(),
        };
        let mut reported = lock(&self.reported);
        let known = reported.len();
        let site =
            |witness: &Witness| (kind, (finding.kernel.clone(), witness.offset, witness.instruction.clone()));
        reported.extend(finding.witnesses.iter().map(site));
        let is_new = reported.len() > known;
        drop(reported);
        if is_new {
            let handler = lock(&self.handler).clone();
            handler.as_deref().unwrap_or(&announce)(&finding);
        }
    }
}

/// What becomes of a finding that has no handler.
pub fn announce(finding: &Finding) {
    _ = std::io::stderr().write_all(format!("anywarp: check: {finding}\n").as_bytes());
    count_finding();
}

/// Tells the parent process, if it asked.
pub(crate) fn count_finding() {
    if let Some(path) = std::env::var_os(FINDINGS_VARIABLE) {
        _ = std::fs::OpenOptions::new().append(true).open(path).and_then(|mut file| file.write_all(b"\n"));
    }
}
