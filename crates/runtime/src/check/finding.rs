//! The bugs that a check finds, in words for the user.

use super::names::{readable, shown_path};
use serde::{Deserialize, Serialize};
use std::fmt::{Display, Formatter, Result};

pub use anywarp_check::{FindingKind, Severity};
pub use anywarp_ir::SourceFrame;

/// Parts of the paths of headers that come with a compiler. A bug is seldom in one of those.
const SYSTEM_FOLDERS: [&str; 5] =
    ["/usr/include/", "/include/hip/", "/include/c++/", "/lib/clang/", "/opt/rocm"];

/// A bug in a kernel. Its text is the whole report.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// What kind of bug it is.
    pub kind: FindingKind,
    /// Whether it fails a run.
    pub severity: Severity,
    /// The kernel's name, as the module spells it. It is empty if no kernel is involved.
    pub kernel: String,
    /// What happened, and where in memory.
    pub summary: String,
    /// The threads involved, the earlier one first.
    pub witnesses: Vec<Witness>,
    /// The variable or the allocation that was accessed.
    pub memory: Option<AccessedMemory>,
    /// How to get source lines, if the module has none.
    pub advice: Option<String>,
}

/// One thread's part in a [`Finding`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Witness {
    /// Its workgroup's place in the grid.
    pub workgroup: [u32; 3],
    /// Its place in the workgroup.
    pub thread: [u32; 3],
    /// Who acts, if that is not one known thread, such as "a copy in stream 2". The two places are then 0.
    pub actor: Option<String>,
    /// What it does, such as "writes".
    pub action: String,
    /// The place in the source, and then each call that led there.
    pub source: Vec<SourceFrame>,
    /// The offset of its instruction, unless it has exited.
    pub offset: Option<u32>,
    /// That instruction, disassembled.
    pub instruction: Option<String>,
}

/// The variable or the allocation of a [`Finding`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AccessedMemory {
    /// Its name in the summary.
    pub name: String,
    /// Where it was declared, or the calls that allocated it.
    pub made_at: Vec<SourceFrame>,
}

/// The innermost of `frames` that is the user's own.
pub fn own_frame(frames: &[SourceFrame]) -> Option<&SourceFrame> {
    let with_line = frames.iter().filter(|frame| frame.line > 0);
    let is_own = |frame: &&SourceFrame| !SYSTEM_FOLDERS.iter().any(|folder| frame.file.contains(folder));
    with_line.clone().find(is_own).or(with_line.clone().next())
}

impl Finding {
    /// One that is about no kernel.
    pub(crate) fn new(kind: FindingKind, severity: Severity, summary: String) -> Self {
        Finding {
            kind,
            severity,
            kernel: String::new(),
            summary,
            witnesses: Vec::new(),
            memory: None,
            advice: None,
        }
    }

    /// The first line of the report.
    pub fn headline(&self) -> String {
        match &*self.kernel {
            "" => self.summary.clone(),
            name => format!("kernel `{}`: {}", readable(name), self.summary),
        }
    }

    /// The line to look at first.
    pub fn place(&self) -> Option<&SourceFrame> {
        let mut of_witnesses = self.witnesses.iter().filter_map(|witness| own_frame(&witness.source));
        // The later of two racing accesses is the one that lacks its barrier.
        let of_witness = match self.kind {
            FindingKind::Race | FindingKind::StreamRace => of_witnesses.next_back(),
            _ => of_witnesses.next(),
        };
        of_witness.or_else(|| own_frame(&self.memory.as_ref()?.made_at))
    }

    /// Similar findings have the same. They are at the same lines, or without lines in kernels of one template.
    pub(crate) fn group(&self) -> String {
        let line = |frame: &SourceFrame| format!("{}:{}", shown_path(&frame.file), frame.line);
        let mut places: Vec<String> = match self.kind {
            FindingKind::Uninitialised | FindingKind::Leak => self.place().map(line).into_iter().collect(),
            _ => self.witnesses.iter().filter_map(|witness| own_frame(&witness.source)).map(line).collect(),
        };
        if places.is_empty() && self.kernel.is_empty() {
            places.push(self.summary.clone());
        } else if places.is_empty() {
            places.extend(readable(&self.kernel).split('<').next().map(str::to_owned));
        }
        places.sort();
        format!("{} {:?} {}", self.kind.name(), self.severity, places.join(" "))
    }
}

impl Witness {
    /// Who does what.
    pub fn sentence(&self) -> String {
        let Witness { workgroup: [gx, gy, gz], thread: [x, y, z], actor, action, .. } = self;
        match actor {
            Some(actor) => format!("{actor} {action}"),
            None => format!("thread ({x}, {y}, {z}) of workgroup ({gx}, {gy}, {gz}) {action}"),
        }
    }
}

fn write_frames(f: &mut Formatter, frames: &[SourceFrame]) -> Result {
    let own = own_frame(frames);
    for (index, frame) in frames.iter().enumerate() {
        write!(f, "\n    {} {}", if index == 0 { "at" } else { "from" }, shown_path(&frame.file))?;
        [frame.line, frame.column]
            .iter()
            .take_while(|&&number| number > 0)
            .try_for_each(|number| write!(f, ":{number}"))?;
        frame.function.iter().try_for_each(|function| write!(f, " in `{function}`"))?;
        if let Some(text) = frame.text.as_ref().filter(|_| own == Some(frame)) {
            write!(f, "\n      {} | {text}", frame.line)?;
        }
    }
    Ok(())
}

impl Display for Finding {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_str(&self.headline())?;
        for witness in &self.witnesses {
            // The summary of a fault has its thread.
            if self.kind != FindingKind::Fault {
                write!(f, "\n  {}", witness.sentence())?;
            }
            write_frames(f, &witness.source)?;
        }
        if let Some(AccessedMemory { name, made_at }) =
            self.memory.as_ref().filter(|memory| !memory.made_at.is_empty())
        {
            write!(f, "\n  {name} was {}", if name.starts_with('`') { "declared" } else { "allocated" })?;
            write_frames(f, made_at)?;
        }
        let mut instructions: Vec<_> =
            self.witnesses.iter().filter_map(|one| Some((one.offset?, &one.instruction))).collect();
        instructions.dedup();
        for (offset, text) in instructions {
            write!(f, "\n  instruction")?;
            text.iter().try_for_each(|text| write!(f, " `{text}`"))?;
            write!(f, " at {offset:#x}")?;
        }
        self.advice.iter().try_for_each(|advice| write!(f, "\n  {advice}"))
    }
}
