//! The processor that the device stands for.
//!
//! Libraries such as rocPRIM pick their tuning twice: on the host by the device's name, and in a kernel by the processor
//! that it was compiled for. If the two differ, results are wrong. So the name follows the code that the program has.

use crate::abi::{Result, Status};
use crate::host;
use crate::program::FAT_BINARIES;
use anywarp_amdgpu::{GENERIC_PROCESSOR, processors, processors_in};
use std::collections::HashMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

const VARIABLE: &str = "ANYWARP_HIP_TARGET";
/// For a program that has code for several, or none yet.
pub const PREFERRED: Processor = Processor("gfx1101");
/// A library can have hundreds, all for the same processors, and a compressed one must be expanded to be read.
const MAX_BINARIES_OF_A_FILE: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Processor(pub &'static str);

impl Processor {
    /// 1151 for gfx1151.
    pub fn number(self) -> u32 {
        self.0.trim_start_matches("gfx").parse().unwrap_or(0)
    }

    /// The major and the minor one.
    pub fn version(self) -> [u32; 2] {
        [self.number() / 100, self.number() / 10 % 10]
    }

    fn runs(self, code: &str) -> bool {
        code == self.0 || code == GENERIC_PROCESSOR
    }
}

pub struct Target {
    processor: OnceLock<Processor>,
    /// Whether the program has been told.
    is_named: AtomicBool,
}

/// The processors that each fat binary has code for.
fn registered_code() -> Vec<Vec<&'static str>> {
    let mut counts = HashMap::new();
    let mut found = Vec::new();
    for binary in FAT_BINARIES.all() {
        let count = counts.entry(host::file_base(binary.bundle)).or_insert(0);
        *count += 1;
        if *count <= MAX_BINARIES_OF_A_FILE {
            // A damaged one is reported when it is loaded.
            found.extend(binary.processors());
        }
    }
    found
}

/// The one that the most fat binaries have code for. `module` counts as one more.
fn choose(module: &[u8]) -> Processor {
    let mut all_code = registered_code();
    all_code.extend(processors_in(module));
    let lacking = |processor: Processor| {
        all_code.iter().filter(|code| !code.iter().any(|code| processor.runs(code))).count()
    };
    let best = processors().map(Processor).min_by_key(|&one| (lacking(one), one != PREFERRED));
    best.unwrap_or(PREFERRED)
}

impl Target {
    pub fn from_environment() -> Result<Self> {
        let target = Target { processor: OnceLock::new(), is_named: AtomicBool::new(false) };
        let Some(wanted) = std::env::var_os(VARIABLE).filter(|name| !name.is_empty()) else {
            return Ok(target);
        };
        let Some(name) = processors().find(|&name| wanted == name) else {
            let names = processors().collect::<Vec<_>>().join(", ");
            return Err(Status::NoDevice.because(format!("{VARIABLE} is {wanted:?}, and not one of {names}")));
        };
        Ok(Target { processor: Processor(name).into(), ..target })
    }

    /// Whose code to take from a module. The choice is made as late as can be, since a program may load libraries.
    pub fn for_loading(&self, module: &[u8]) -> Processor {
        *self.processor.get_or_init(|| choose(module))
    }

    /// For telling the program.
    pub fn name(&self) -> Processor {
        let processor = self.for_loading(&[]);
        self.is_named.store(true, SeqCst);
        processor
    }

    /// A fat binary's code for another processor may only run while its host code cannot know the device's.
    pub fn check_runs(&self, kernel: &str, code: &str) -> Result {
        match self.processor.get() {
            Some(named) if self.is_named.load(SeqCst) && !named.runs(code) => {
                Err(Status::NoBinaryForGpu.because(format!(
                    "`{kernel}` is built for {code}, but the program was told that the device is a {}; build all \
                     its parts for one processor, and name that in {VARIABLE}",
                    named.0
                )))
            }
            _ => Ok(()),
        }
    }
}
