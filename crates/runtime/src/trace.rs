//! Tells a parent process how long each launch, copy and translation takes, for `anywarp exec --profile`.

use crate::check::readable;
use crate::queue::current_stream;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

/// Names a file that gets a [`TraceEvent`] for each piece of work, as a line of JSON.
pub const TRACE_VARIABLE: &str = "ANYWARP_TRACE_FILE";

static FILE: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| std::env::var_os(TRACE_VARIABLE).map(PathBuf::from));

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub enum Activity {
    Launch { grid: [u32; 3], workgroup: [u32; 3] },
    Transfer { bytes: u64 },
    Translation,
}

#[derive(serde::Serialize, serde::Deserialize)]
pub struct TraceEvent {
    pub activity: Activity,
    pub name: String,
    pub process: u32,
    /// `None` for work on another thread than a stream's.
    pub stream: Option<usize>,
    pub start: SystemTime,
    pub duration: Duration,
}

/// While it holds, commands share no submission, so that each has a time of its own.
pub fn is_tracing() -> bool {
    FILE.is_some()
}

/// For work that has just ended.
pub fn record(activity: Activity, name: &str, duration: Duration) {
    let Some(path) = &*FILE else { return };
    let (process, stream, start) = (std::process::id(), current_stream(), SystemTime::now() - duration);
    crate::files::append_json(
        path,
        &TraceEvent { activity, name: readable(name), process, stream, start, duration },
    );
}

pub fn timing<T>(activity: Activity, name: &str, work: impl FnOnce() -> T) -> T {
    let start = is_tracing().then(Instant::now);
    let result = work();
    if let Some(start) = start {
        record(activity, name, start.elapsed());
    }
    result
}
