//! Ending cleanly on a signal.

use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

/// Has Ctrl-C remove unfinished files before it ends the process, and makes a limit on file sizes a write's error.
pub fn watch() {
    let Ok(mut signals) = Signals::new([SIGINT, SIGTERM, SIGXFSZ]) else { return };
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
