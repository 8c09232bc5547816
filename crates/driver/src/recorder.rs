//! Records each launch in a folder of its own, for `anywarp exec --capture`.

use crate::lock;
use anywarp_runtime::{Allocations, CAPTURE_VARIABLE, Error, Kernel, Launch, Result};
use std::path::PathBuf;
use std::sync::Mutex;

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

    /// Runs the launch before it returns, and gives its outcome unless the recording failed. `module` is the name
    /// and the content of the kernel's file.
    pub fn launch(
        &self,
        module: (&str, &[u8]),
        kernel: &Kernel,
        launch: &Launch,
        memory: &dyn Allocations,
    ) -> Result<Result<()>> {
        let mut next = lock(&self.next);
        let name: String = kernel
            .program()
            .header()
            .name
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
        let (path, mut outcome) = (folder.join(module.0), Ok(()));
        anywarp_runtime::write_files([(path, module.1)])?;
        let run = || {
            outcome = kernel.launch(launch);
            outcome.is_ok()
        };
        anywarp_runtime::record(&folder, kernel, launch, memory, run).map(|()| outcome)
    }
}
