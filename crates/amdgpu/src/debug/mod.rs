//! A code object's DWARF: the source line of each instruction, and the arrays of each kernel.
//!
//! Damaged debug information costs only the detail of a report, so nothing here fails.

mod arrays;
mod layout;

use crate::EntryPoint;
use anywarp_ir::{Arrays, SourceFrame, lock};
use gimli::{Dwarf, EndianArcSlice, LittleEndian, SectionId};
use std::sync::{Arc, Mutex, OnceLock};

type Reader = EndianArcSlice<LittleEndian>;

/// How far back to look for a line, where the compiler has merged instructions of several.
const MAX_STEPS_BACK: u32 = 32;

pub struct DebugInfo {
    dwarf: Arc<Dwarf<Reader>>,
    lines: OnceLock<Option<Mutex<addr2line::Context<Reader>>>>,
}

impl DebugInfo {
    /// `section` gives the contents of the section with a name.
    pub fn load<'a>(section: impl Fn(&str) -> Option<&'a [u8]>) -> Option<Self> {
        section(SectionId::DebugLine.name())?;
        let read = |id: SectionId| {
            gimli::Result::Ok(Reader::new(section(id.name()).unwrap_or_default().into(), LittleEndian))
        };
        Some(DebugInfo { dwarf: Dwarf::load(read).ok()?.into(), lines: OnceLock::new() })
    }

    /// The place of the instruction at an address, and then that of each call which the compiler inlined on the way there.
    pub fn frames(&self, address: u32) -> Vec<SourceFrame> {
        let at = |steps: u32| self.frames_at(address.checked_sub(4 * steps)?);
        let has_line = |frames: &Vec<SourceFrame>| frames.first().is_some_and(|frame| frame.line > 0);
        (0..MAX_STEPS_BACK).map_while(at).find(has_line).unwrap_or_default()
    }

    fn frames_at(&self, address: u32) -> Option<Vec<SourceFrame>> {
        let index = || addr2line::Context::from_arc_dwarf(self.dwarf.clone()).ok().map(Mutex::new);
        let lines = lock(self.lines.get_or_init(index).as_ref()?);
        let mut found = lines.find_frames(address.into()).skip_all_loads().ok()?;
        let mut frames = Vec::new();
        while let Some(frame) = found.next().ok()? {
            let function = frame.function.and_then(|function| Some(function.raw_name().ok()?.into_owned()));
            let place = frame.location?;
            frames.push(SourceFrame::new(
                function,
                place.file?,
                place.line.unwrap_or(0),
                place.column.unwrap_or(0),
            ));
        }
        Some(frames)
    }
}

impl EntryPoint<'_> {
    /// Those that the debug information describes.
    pub fn arrays(self) -> Arrays {
        let find = || {
            let (info, descriptor) = (self.object.debug.as_ref()?, self.descriptor().ok()?);
            arrays::of_kernel(&info.dwarf, descriptor.entry.into(), descriptor.shared_bytes)
        };
        Arrays { all: find().unwrap_or_default(), reached: None }
    }
}
