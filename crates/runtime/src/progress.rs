//! Shows on a terminal that a long translation is under way.

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use std::io::IsTerminal;
use std::sync::LazyLock;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

const QUIET_TIME: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(200);

static LINES: LazyLock<Option<MultiProgress>> =
    LazyLock::new(|| std::io::stderr().is_terminal().then(MultiProgress::new));

/// Runs `work`. If that takes long, a line names the kernel until it ends.
pub fn translating<T>(kernel: &str, work: impl FnOnce() -> T) -> T {
    let work = || crate::trace::timing(crate::trace::Activity::Translation, kernel, work);
    let Some(lines) = &*LINES else { return work() };
    let (running, ended) = channel::<()>();
    let show = move || {
        let is_running = |time| ended.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
        let line = ProgressBar::hidden().with_message(crate::check::readable(kernel));
        if is_running(QUIET_TIME) {
            let style = ProgressStyle::with_template("anywarp: translating for {elapsed}: {wide_msg}");
            let line = lines.add(line.with_style(style.expect("the template is fixed")));
            while is_running(TICK) {
                line.tick();
            }
            line.finish_and_clear();
        }
    };
    std::thread::scope(|scope| {
        // Without the thread, nothing is shown.
        _ = std::thread::Builder::new().spawn_scoped(scope, show);
        let _running = running;
        work()
    })
}
