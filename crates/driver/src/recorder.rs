//! Records launches, each in a folder of its own, for `anywarp exec --capture`.

use crate::lock;
use anywarp_runtime::{
    Allocations, CAPTURE_VARIABLE, CaptureFilter, Error, Kernel, Launch, Result, Store, readable,
};
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A kernel's name can be longer than a file's may be.
const MAX_NAME_CHARACTERS: usize = 80;

pub struct Recorder {
    folder: PathBuf,
    filter: CaptureFilter,
    /// How many launches of the kernels that the filter names there have been.
    count: AtomicU64,
    /// Holding it keeps other recorded launches out.
    store: Mutex<Store>,
}

impl Recorder {
    pub fn from_environment() -> Result<Option<Self>> {
        let Some(folder) = std::env::var_os(CAPTURE_VARIABLE).filter(|folder| !folder.is_empty()) else {
            return Ok(None);
        };
        let filter = CaptureFilter::from_environment()?;
        Ok(Some(Recorder { folder: folder.into(), filter, count: 0.into(), store: Mutex::default() }))
    }

    /// Counts a launch, and gives its number if it is to be recorded.
    pub fn admit(&self, kernel: &Kernel) -> Option<u64> {
        let number =
            self.filter.has_kernel(&kernel.program().header().name).then(|| self.count.fetch_add(1, Relaxed));
        number.filter(|&number| self.filter.has_launch(number))
    }

    /// Runs the launch before it returns, and gives its outcome unless the recording failed. `module` is the name
    /// and the content of the kernel's file.
    pub fn launch(
        &self,
        number: u64,
        module: (&str, &[u8]),
        kernel: &Kernel,
        launch: &Launch,
        memory: &dyn Allocations,
    ) -> Result<Result<()>> {
        let mut store = lock(&self.store);
        let folder = self.new_folder(number, &kernel.program().header().name)?;
        store.write(folder.join(module.0), module.1)?;
        let mut outcome = Ok(());
        let run = || {
            outcome = kernel.launch(launch);
            outcome.is_ok()
        };
        anywarp_runtime::record(&folder, &mut store, kernel, launch, memory, run).map(|()| outcome)
    }

    fn new_folder(&self, mut number: u64, kernel: &str) -> Result<PathBuf> {
        let readable = readable(kernel);
        let words: Vec<&str> =
            readable.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').collect();
        let name = words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
        let name = &name[..name.len().min(MAX_NAME_CHARACTERS)];
        // The program's other processes count in the same folder.
        loop {
            let folder = self.folder.join(format!("{number:04}-{name}"));
            match std::fs::create_dir(&folder) {
                Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => number += 1,
                outcome => return outcome.map_err(Error::io("create", &folder)).map(|()| folder.clone()),
            }
        }
    }
}
