//! Ending cleanly on a signal.
#![allow(unsafe_code)]

use libc::{
    SIGALRM, SIGHUP, SIGINT, SIGPROF, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGVTALRM, SIGXCPU, SIGXFSZ, c_int,
};
use signal_hook::iterator::Signals;

/// Those that come from outside, end a process by default, and can be caught.
const ENDING: [c_int; 10] =
    [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGVTALRM, SIGPROF];

/// It is not if `nohup` or a shell has the process ignore the signal, or if a profiler handles it.
fn is_fatal(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call only reads the present one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_DFL
    }
}

/// Has a signal remove unfinished files before it ends the process, and makes a limit on file sizes a write's error.
pub fn watch() {
    let watched = ENDING.into_iter().filter(|&signal| is_fatal(signal));
    let Ok(mut signals) = Signals::new(watched.chain([SIGXFSZ])) else { return };
    std::thread::spawn(move || {
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            anywarp_runtime::abandon_writes(|| {
                crate::output::say("interrupted; no file was left half written");
                // A shell stops its script only if the signal itself ended the command.
                _ = signal_hook::low_level::emulate_default_handler(signal);
            });
        }
    });
}
