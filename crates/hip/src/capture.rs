//! What a capture of a launch needs of the program.

use crate::context::Context;
use crate::program::Function;
use crate::stream::{Stream, report_failure};
use anywarp::{Error, ErrorKind, Launch};
use anywarp_ffi::capture::Recorder;
use anywarp_runtime::Allocations;
use std::ops::Range;

impl Context {
    /// Runs the launch before it returns.
    pub fn record(
        &self,
        recorder: &Recorder,
        stream: &Stream,
        function: &Function,
        launch: &Launch,
    ) -> anywarp::Result<()> {
        stream.queue.mark().wait();
        match recorder.launch(("module.hsaco", &function.file), &function.kernel, launch, self)? {
            Err(error) if error.kind() == ErrorKind::Fault => {
                report_failure(error);
                Ok(())
            }
            outcome => outcome,
        }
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
