//! Decides when a kernel is compiled to native code.
//!
//! A kernel starts in the interpreter. Each launch first runs its workgroup 0 alone, and takes the others to be like
//! it. Once the kernel's launches so far and the rest of this one add up to the cost of compiling, it is compiled.
//! Work is counted and not timed, so a program makes the same choices on each run.

use crate::native::Native;
use crate::vectors::InstructionSet;
use anywarp_ir::{Error, ErrorKind, Function, Result, lock};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

const VARIABLE: &str = "ANYWARP_CPU_TIER";

/// The time that compiling takes for any kernel, and for each instruction. The unit of work is the time that a step
/// takes for a row.
const FIXED_COST: u64 = 2_000_000;
const INSTRUCTION_COST: u64 = 10_000;

/// How kernels are run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tier {
    /// By the interpreter until compiling pays, and if native code cannot be had.
    #[default]
    Adaptive,
    Interpreter,
    /// As native code from the start. A kernel that cannot have any fails.
    Native,
}

impl Tier {
    /// The one that `ANYWARP_CPU_TIER` names, or else the default.
    pub fn chosen() -> Result<Tier> {
        let wanted = std::env::var_os(VARIABLE).unwrap_or_default();
        match wanted.to_ascii_lowercase().to_str() {
            Some("" | "adaptive") => Ok(Tier::Adaptive),
            Some("interpreter") => Ok(Tier::Interpreter),
            Some("native") => Ok(Tier::Native),
            _ => {
                let message = format!("{VARIABLE} is {wanted:?}, and may be adaptive, interpreter or native");
                Err(Error::new(ErrorKind::Device, message))
            }
        }
    }
}

/// What native code is compiled from.
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
pub struct Source {
    pub function: Function,
    pub set: InstructionSet,
    /// Whether a loop may be waiting for another warp.
    pub takes_turns: bool,
    /// The guest's shared memory that every launch has.
    pub sure_shared_bytes: u32,
    /// All of it, and what the interpreter's passes have added.
    pub all_shared_bytes: u32,
}

/// A kernel's way to native code.
pub struct Promotion {
    source: Mutex<Option<Source>>,
    /// It holds `None` if the kernel stays in the interpreter.
    native: OnceLock<Option<Native>>,
    /// What the interpreter has done, and what compiling would cost.
    work: AtomicU64,
    pub cost: u64,
}

impl Promotion {
    pub fn never() -> Self {
        Promotion { source: Mutex::new(None), native: OnceLock::from(None), work: AtomicU64::new(0), cost: 0 }
    }

    pub fn at_once(source: Source) -> Result<Self> {
        Ok(Promotion { native: OnceLock::from(Some(Native::compile(source)?)), ..Promotion::never() })
    }

    pub fn when_it_pays(source: Source, instructions: usize) -> Self {
        let cost = FIXED_COST + INSTRUCTION_COST * instructions as u64;
        Promotion { source: Mutex::new(Some(source)), native: OnceLock::new(), cost, ..Promotion::never() }
    }

    pub fn is_settled(&self) -> bool {
        self.native.get().is_some()
    }

    pub fn native(&self) -> Option<&Native> {
        self.native.get()?.as_ref()
    }

    /// Counts the work of a launch, and compiles the kernel if it now has enough.
    pub fn expect_work(&self, work: u64) {
        let work = work.min(self.cost);
        if self.work.fetch_add(work, Relaxed) + work >= self.cost {
            self.native.get_or_init(|| {
                let source = lock(&self.source).take()?;
                // The interpreter gives the same results, so a refusal costs only time.
                Native::compile(source).ok()
            });
        }
    }
}
