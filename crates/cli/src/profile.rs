//! What `anywarp exec --profile` says when the program has ended.

use anywarp_runtime::{Activity, TraceEvent};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::time::Duration;

/// The threads of a trace that are no stream's. A stream's is its number plus `FIRST_STREAM`.
const HOST: usize = 1;
const TRANSLATOR: usize = 2;
const FIRST_STREAM: usize = 3;

#[derive(Default)]
struct Row {
    times: Vec<Duration>,
    bytes: u64,
    translation: Duration,
}

impl Row {
    fn total(&self) -> Duration {
        self.times.iter().sum()
    }
}

fn milliseconds(time: Duration) -> String {
    if time.is_zero() { String::new() } else { format!("{:.3}", time.as_secs_f64() * 1e3) }
}

/// A row for each kernel and each kind of transfer, the one with the most time first.
pub fn table(events: &[TraceEvent]) -> String {
    let mut by_name = BTreeMap::<&str, Row>::new();
    for event in events {
        let row = by_name.entry(&event.name).or_default();
        match event.activity {
            Activity::Translation => row.translation += event.duration,
            Activity::Launch { .. } => row.times.push(event.duration),
            Activity::Transfer { bytes } => {
                row.times.push(event.duration);
                row.bytes += bytes;
            }
        }
    }
    let mut rows: Vec<_> = by_name.into_iter().filter(|(_, row)| !row.times.is_empty()).collect();
    rows.sort_by_key(|(_, row)| std::cmp::Reverse(row.total()));
    let mut text = String::new();
    let mut add = |cells: [&str; 7]| {
        let [count, total, mean, most, translation, bytes, name] = cells;
        _ = write!(
            text,
            "\n{count:>8} {total:>11} {mean:>10} {most:>10} {translation:>15} {bytes:>12}  {name}"
        );
    };
    add(["count", "total, ms", "mean, ms", "most, ms", "translation, ms", "bytes", "name"]);
    for (name, row) in rows {
        let (count, most) = (row.times.len(), row.times.iter().max().copied().unwrap_or_default());
        let [total, mean, most, translation] =
            [row.total(), row.total().div_f64(count as f64), most, row.translation].map(milliseconds);
        let bytes = if row.bytes == 0 { String::new() } else { row.bytes.to_string() };
        add([&count.to_string(), &total, &mean, &most, &translation, &bytes, name]);
    }
    text
}

fn thread(event: &TraceEvent) -> usize {
    match event.activity {
        Activity::Translation => TRANSLATOR,
        _ => event.stream.map_or(HOST, |stream| FIRST_STREAM + stream),
    }
}

/// In the Trace Event Format, which Perfetto opens.
pub fn trace(events: &[TraceEvent]) -> Value {
    let first = events.iter().map(|event| event.start).min().unwrap_or(std::time::UNIX_EPOCH);
    let microseconds = |time: Duration| time.as_secs_f64() * 1e6;
    let mut all = Vec::new();
    for (process, thread) in
        events.iter().map(|event| (event.process, thread(event))).collect::<BTreeSet<_>>()
    {
        let name = match thread {
            HOST => "host".to_owned(),
            TRANSLATOR => "translation".to_owned(),
            _ => format!("stream {}", thread - FIRST_STREAM),
        };
        all.push(
            json!({"ph": "M", "name": "thread_name", "pid": process, "tid": thread, "args": {"name": name}}),
        );
    }
    for (id, event) in events.iter().enumerate() {
        let (start, duration) = (
            microseconds(event.start.duration_since(first).unwrap_or_default()),
            microseconds(event.duration),
        );
        let slice = |phase: &str, category: &str, time: f64, details: Value| json!({"ph": phase, "cat": category, "name": event.name, "pid": event.process, "tid": thread(event), "ts": time, "args": details});
        let with = |key: &str, value: Value, mut slice: Value| {
            slice[key] = value;
            slice
        };
        match event.activity {
            Activity::Launch { grid, workgroup } => {
                all.push(with(
                    "dur",
                    duration.into(),
                    slice("X", "kernel", start, json!({"grid": grid, "workgroup": workgroup})),
                ));
            }
            Activity::Transfer { bytes } => {
                all.push(with("dur", duration.into(), slice("X", "transfer", start, json!({"bytes": bytes}))))
            }
            // Translations overlap, which only asynchronous slices may.
            Activity::Translation => {
                let ends = [("b", start), ("e", start + duration)];
                all.extend(ends.map(|(phase, time)| {
                    with("id", id.into(), slice(phase, "translation", time, json!({})))
                }));
            }
        }
    }
    json!({"traceEvents": all})
}
