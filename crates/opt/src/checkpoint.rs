//! Running a list of passes, with a dump and a verification after each.

use anywarp_ir::{Error, Function, Module, Result, verify, verify_module};
use std::sync::LazyLock;

/// Runs the passes in order, each as `pass(function, arguments...)`, with a [`checkpoint`] after each.
#[macro_export]
macro_rules! run_passes {
    ($function:expr; $($($pass:ident)::+ ($($argument:expr),*) $(? $(@$fallible:tt)?)?),+ $(,)?) => {{$(
        $($pass)::+($function $(, $argument)*) $(? $($fallible)?)?;
        $crate::checkpoint($function, stringify!($($pass)::+))?;
    )+}};
}

pub fn is_dumping() -> bool {
    static DUMP: LazyLock<bool> = LazyLock::new(|| std::env::var_os("ANYWARP_DUMP").is_some());
    *DUMP
}

/// Prints the function if asked to, and verifies it in debug builds.
pub fn checkpoint(function: &Function, pass: &str) -> Result<()> {
    if is_dumping() {
        eprintln!("; after {pass}\n{function}");
    }
    if cfg!(debug_assertions) {
        verify(function).map_err(|error| Error::bug(format!("`{pass}` broke the IR: {error}")))?;
    }
    Ok(())
}

/// Runs a pass over a whole module, with a checkpoint after it.
pub fn run_on_module(module: &mut Module, name: &str, pass: impl FnOnce(&mut Module)) -> Result<()> {
    pass(module);
    if is_dumping() {
        eprintln!("; after {name}\n{module}");
    }
    if cfg!(debug_assertions) {
        verify_module(module).map_err(|error| Error::bug(format!("`{name}` broke the IR: {error}")))?;
    }
    Ok(())
}
