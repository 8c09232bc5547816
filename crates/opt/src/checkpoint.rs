//! Running a list of passes, with a dump and a verification after each.

use anywarp_ir::{Error, Function, Module, Result, verify, verify_module};
use std::cell::Cell;
use std::fmt::Display;
use std::sync::LazyLock;
use std::time::Instant;

/// Runs the passes in order, each as `pass(function, arguments...)`, with a [`checkpoint`] after each.
#[macro_export]
macro_rules! run_passes {
    ($function:expr; $($($pass:ident)::+ ($($argument:expr),*) $(? $(@$fallible:tt)?)?),+ $(,)?) => {{$(
        $($pass)::+($function $(, $argument)*) $(? $($fallible)?)?;
        $crate::checkpoint($function, stringify!($($pass)::+))?;
    )+}};
}

/// What `ANYWARP_DUMP` asks for after each pass.
#[derive(Clone, Copy, PartialEq)]
enum Dump {
    Code,
    /// The milliseconds since the last pass, and the number of instructions.
    Times,
}

static DUMP: LazyLock<Option<Dump>> = LazyLock::new(|| {
    std::env::var_os("ANYWARP_DUMP").map(|value| if value == "times" { Dump::Times } else { Dump::Code })
});

pub fn is_dumping() -> bool {
    DUMP.is_some()
}

fn dump(pass: &str, code: &dyn Display, size: impl FnOnce() -> usize) {
    thread_local!(static LAST: Cell<Instant> = Cell::new(Instant::now()));
    match *DUMP {
        Some(Dump::Code) => eprintln!("; after {pass}\n{code}"),
        Some(Dump::Times) => {
            let milliseconds = LAST.get().elapsed().as_secs_f64() * 1e3;
            eprintln!("{milliseconds:9.2} ms {:8} instructions after {pass}", size());
            LAST.set(Instant::now());
        }
        None => {}
    }
}

/// Prints the function if asked to, and verifies it in debug builds.
pub fn checkpoint(function: &Function, pass: &str) -> Result<()> {
    dump(pass, function, || function.instructions().count());
    if cfg!(debug_assertions) {
        verify(function).map_err(|error| Error::bug(format!("`{pass}` broke the IR: {error}")))?;
    }
    Ok(())
}

/// Runs a pass over a whole module, with a checkpoint after it.
pub fn run_on_module(module: &mut Module, name: &str, pass: impl FnOnce(&mut Module)) -> Result<()> {
    pass(module);
    dump(name, module, || module.all().flat_map(Function::instructions).count());
    if cfg!(debug_assertions) {
        verify_module(module).map_err(|error| Error::bug(format!("`{name}` broke the IR: {error}")))?;
    }
    Ok(())
}
