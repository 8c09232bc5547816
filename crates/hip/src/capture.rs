//! Records each launch in a folder of its own, for `anywarp exec --capture`.

use crate::context::Context;
use crate::handles::lock;
use crate::program::Function;
use crate::stream::{Stream, report_failure};
use anywarp::{Error, ErrorKind, Launch};
use anywarp_runtime::{Allocations, CAPTURE_VARIABLE};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Mutex;

const MODULE_FILE: &str = "module.hsaco";
/// A mangled name can be longer than a file's may be.
const MAX_NAME_CHARACTERS: usize = 80;

pub struct Recorder {
    folder: PathBuf,
    /// The next launch's number. Holding it keeps other launches out.
    next: Mutex<u32>,
}

impl Recorder {
    pub fn from_environment() -> Option<Self> {
        let folder = std::env::var_os(CAPTURE_VARIABLE).filter(|folder| !folder.is_empty())?;
        Some(Recorder { folder: folder.into(), next: Mutex::new(0) })
    }

    /// Runs the launch before it returns.
    pub fn launch(
        &self,
        context: &Context,
        stream: &Stream,
        function: &Function,
        launch: &Launch,
    ) -> anywarp::Result<()> {
        stream.queue.mark().wait();
        let mut next = lock(&self.next);
        let name: String = function
            .name
            .to_string_lossy()
            .chars()
            .filter(|&letter| letter.is_ascii_alphanumeric() || letter == '_')
            .take(MAX_NAME_CHARACTERS)
            .collect();
        // The program's other processes count in the same folder.
        let folder = loop {
            let folder = self.folder.join(format!("{next:04}-{name}"));
            *next += 1;
            match std::fs::create_dir(&folder) {
                Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {}
                outcome => break outcome.map_err(Error::io("create", &folder)).map(|()| folder.clone())?,
            }
        };
        let module = folder.join(MODULE_FILE);
        std::fs::write(&module, &function.file).map_err(Error::io("write", &module))?;
        let run = || match function.kernel.launch(launch) {
            Err(error) if error.kind() == ErrorKind::Fault => {
                report_failure(error);
                Ok(())
            }
            outcome => outcome,
        };
        anywarp_runtime::record(&folder, &function.kernel, launch, context, run)
    }
}

impl Allocations for Context {
    fn around(&self, address: u64) -> Option<Range<u64>> {
        let linear = self.allocations.at_or_before(address).map(|found| found.range.clone());
        linear.filter(|range| address <= range.end)
    }

    fn read(&self, range: Range<u64>) -> anywarp::Result<Vec<u8>> {
        let freed = || Error::new(ErrorKind::Malformed, "memory was freed while a launch used it");
        let found = self.allocations.get(range.start).ok_or_else(freed)?;
        match &found.buffer {
            Some(buffer) => buffer.to_vec(),
            None => Ok(crate::host::Memory::new(range.start, found.size())
                .map_err(|_| freed())?
                .read(<[u8]>::to_vec)),
        }
    }
}
