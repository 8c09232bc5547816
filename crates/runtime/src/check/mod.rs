//! What a device does for a check beside running the checker: it words and reports findings, and follows streams.

mod finding;
mod log;
mod names;
mod streams;
mod suppressions;

pub use finding::{AccessedMemory, Finding, FindingKind, Severity, SourceFrame, Witness, own_frame};
pub use log::{FINDINGS_VARIABLE, Record, announce};
pub use names::{readable, shown_path};
pub(crate) use streams::Work;
pub use streams::{Moment, Streams};
pub use suppressions::{SUPPRESSIONS_VARIABLE, Suppressions};

use crate::{Buffer, Device, Error, ErrorKind, Program};
use anywarp_check::{Memory, Party};
use anywarp_ir::{Allocation, CallStack, lock};
use names::completed;
use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock};

type Handler = dyn Fn(&Finding) + Send + Sync;
/// A kernel's name, and the offset and the text of an instruction. Two modules may have kernels of one name.
type Site = (String, Option<u32>, Option<String>);
/// Notes where the host's program is.
pub type Tracer = fn() -> Arc<dyn CallStack>;

#[derive(Default)]
pub(crate) struct Checker {
    reported: Mutex<HashSet<(FindingKind, Severity, Site)>>,
    pub handler: Mutex<Option<Arc<Handler>>>,
    pub tracer: OnceLock<Tracer>,
    /// Only the `check` device has them.
    pub streams: Option<Streams>,
}

/// Lets copies of a buffer of the `check` device be followed.
pub(crate) struct Watched {
    pub checker: Arc<Checker>,
    pub allocation: Allocation,
}

impl Drop for Watched {
    fn drop(&mut self) {
        self.checker.streams.iter().for_each(|streams| streams.forget(&self.allocation));
    }
}

impl From<&Allocation> for AccessedMemory {
    fn from(Allocation { label, .. }: &Allocation) -> Self {
        AccessedMemory {
            name: label.name.clone(),
            made_at: completed(label.made_at.iter().flat_map(|calls| calls.frames())),
        }
    }
}

impl From<&Memory> for AccessedMemory {
    fn from(memory: &Memory) -> Self {
        match memory {
            Memory::Allocation(allocation) => allocation.into(),
            Memory::Array(array) => AccessedMemory {
                name: format!("`{}`", array.name),
                made_at: completed(array.declared_at.clone()),
            },
        }
    }
}

impl Program {
    /// `origins` are as in a [`Party`].
    fn witness(&self, action: &str, origins: &[u32]) -> Witness {
        let frames = |&offset: &u32| self.source_map.iter().flat_map(move |map| map.frames(offset));
        Witness {
            action: action.to_owned(),
            source: completed(origins.iter().flat_map(frames)),
            offset: origins.first().copied(),
            instruction: origins.first().and_then(|&offset| self.describe(offset)),
            ..Witness::default()
        }
    }

    fn finding(&self, kind: FindingKind, summary: String, witnesses: Vec<Witness>) -> Finding {
        let lacks_lines =
            witnesses.iter().all(|witness| witness.offset.is_none() || witness.source.is_empty());
        let advice = self.source_map.as_ref().filter(|_| lacks_lines).and_then(|map| map.advice());
        let kernel = self.header().name.clone();
        Finding {
            kernel,
            witnesses,
            advice: advice.map(str::to_owned),
            ..Finding::new(kind, Severity::Error, summary)
        }
    }

    /// For an error of the kind `Fault`.
    pub(crate) fn fault(&self, error: &anywarp_ir::Error) -> Finding {
        let witness = |action| self.witness(action, error.origin.as_slice());
        let witness = match error.details.as_ref().map(|details| details.fault) {
            Some(fault) => Witness {
                workgroup: fault.group,
                thread: fault.thread,
                ..witness(if fault.is_write { "writes" } else { "reads" })
            },
            None => Witness { actor: Some("a thread".to_owned()), ..witness("stops") },
        };
        let memory =
            error.details.as_ref().and_then(|details| details.nearest.as_ref()).map(AccessedMemory::from);
        Finding { memory, ..self.finding(FindingKind::Fault, error.message.clone(), vec![witness]) }
    }
}

impl Checker {
    pub fn with_streams() -> Self {
        Checker { streams: Some(Streams::default()), ..Checker::default() }
    }

    pub fn call_stack(&self) -> Option<Arc<dyn CallStack>> {
        self.tracer.get().map(|trace| trace())
    }

    /// Says whether any of the sites has yet to be reported.
    fn is_new(&self, kind: FindingKind, severity: Severity, sites: impl Iterator<Item = Site>) -> bool {
        let mut reported = lock(&self.reported);
        let known = reported.len();
        reported.extend(sites.map(|site| (kind, severity, site)));
        reported.len() > known
    }

    fn deliver(&self, finding: &Finding) {
        let handler = lock(&self.handler).clone();
        handler.map_or_else(|| _ = announce(finding), |handler| handler(finding));
    }

    pub fn report(&self, program: &Program, found: anywarp_check::Finding) {
        let anywarp_check::Finding { kind, severity, summary, parties, memory } = found;
        if self.is_new(
            kind,
            severity,
            parties.iter().map(|party| site(program, party.origins.first().copied())),
        ) {
            let witness = |party: &Party| Witness {
                workgroup: party.group,
                thread: party.thread,
                ..program.witness(party.deed, &party.origins)
            };
            let finding = program.finding(kind, summary, parties.iter().map(witness).collect());
            self.deliver(&Finding { severity, memory: memory.as_ref().map(AccessedMemory::from), ..finding });
        }
    }

    pub fn report_fault(&self, program: &Program, error: &anywarp_ir::Error) {
        if self.is_new(FindingKind::Fault, Severity::Error, [site(program, error.origin)].into_iter()) {
            self.deliver(&program.fault(error));
        }
    }
}

fn site(program: &Program, offset: Option<u32>) -> Site {
    (program.header().name.clone(), offset, offset.and_then(|offset| program.describe(offset)))
}

impl Device {
    /// Lets a checking device say where the program made each allocation, and queued each command.
    #[doc(hidden)]
    pub fn trace_calls(&self, tracer: Tracer) {
        if self.is_checking() {
            self.checker().tracer.get_or_init(|| tracer);
        }
    }

    /// For the buffers that a program has not freed when it exits. Those from one place in it are one finding.
    #[doc(hidden)]
    pub fn report_leaks<'a>(&self, buffers: impl IntoIterator<Item = &'a Buffer>) {
        let mut by_place = BTreeMap::<_, (AccessedMemory, u64, u64)>::new();
        for Watched { allocation, .. } in buffers.into_iter().filter_map(Buffer::watched) {
            let frames = allocation.label.made_at.iter().flat_map(|calls| calls.frames()).collect::<Vec<_>>();
            let place = own_frame(&frames).or(frames.first()).map(|frame| (frame.file.clone(), frame.line));
            let (_, count, bytes) = by_place.entry(place).or_insert_with(|| (allocation.into(), 0, 0));
            *count += 1;
            *bytes += allocation.size;
        }
        for (memory, count, bytes) in by_place.into_values() {
            let summary = match count {
                1 => format!("{} ({bytes} bytes) is never freed", memory.name),
                _ => {
                    format!("{count} allocations from the same place ({bytes} bytes in all) are never freed")
                }
            };
            self.checker().deliver(&Finding {
                memory: Some(memory),
                ..Finding::new(FindingKind::Leak, Severity::Note, summary)
            });
        }
    }

    /// A run must not pass if anywarp could not run one of its kernels, even where the program ignores that.
    #[doc(hidden)]
    pub fn report_refusal(&self, error: &Error) {
        let is_ours = matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::Bug);
        let (kind, site) = (FindingKind::Fault, (error.to_string(), None, None));
        if is_ours && self.is_checking() && self.checker().is_new(kind, Severity::Error, [site].into_iter()) {
            self.checker().deliver(&Finding::new(kind, Severity::Error, format!("not checked: {error}")));
        }
    }
}
