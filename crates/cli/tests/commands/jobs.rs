//! `anywarp jobs`, and `translate` on graphics shaders.

use crate::{Outcome, anywarp, finish};
use anywarp_testing::{Validator, asm, fixture, fixtures, words};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

struct Batch(tempfile::TempDir);

fn built(name: &str) -> PathBuf {
    fixture(&format!("graphics/built/{name}"))
}

/// A job of `tests/graphics`, such as `plain.frag`.
fn job(key: &str) -> Value {
    let mut job: Value =
        serde_json::from_slice(&std::fs::read(built(&format!("{key}.json"))).unwrap()).unwrap();
    job["code"] = json!(built(&format!("{key}.bin")));
    job
}

fn with(mut job: Value, field: &str, value: Value) -> Value {
    job[field] = value;
    job
}

fn all_jobs() -> Vec<Value> {
    let names = fixtures("graphics/built");
    names.iter().filter_map(|path| path.file_name()?.to_str()?.strip_suffix(".json")).map(job).collect()
}

impl Batch {
    fn new() -> Self {
        Batch(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn run(&self, jobs: &[Value], flags: &[&str]) -> Outcome {
        std::fs::write(self.path("jobs.json"), json!(jobs).to_string()).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_anywarp-jobs"));
        finish(command.args([self.path("jobs.json"), self.path("out")]).args(flags))
    }

    /// A compute job whose code lies beside the list.
    fn assembled(&self, key: &str, code: &[asm::Word]) -> Value {
        std::fs::write(self.path(key), asm::assemble(code)).unwrap();
        json!({"key": key, "stage": "cs", "arch": "sm86", "code": key})
    }

    fn outputs(&self) -> BTreeMap<String, Vec<u8>> {
        let entries = std::fs::read_dir(self.path("out")).unwrap().map(Result::unwrap);
        entries
            .map(|entry| (entry.file_name().into_string().unwrap(), std::fs::read(entry.path()).unwrap()))
            .collect()
    }

    fn names(&self) -> Vec<String> {
        self.outputs().into_keys().collect()
    }
}

#[test]
fn every_run_writes_the_same_bytes() {
    let jobs = all_jobs();
    let [one, many] = ["1", "7"].map(|threads| {
        let batch = Batch::new();
        let outcome = batch.run(&jobs, &["--threads", threads]);
        assert_eq!(outcome.err, "", "there is no progress bar without a terminal");
        assert_eq!(outcome.succeeded(), format!("translated: {} ok, 0 failed\n", jobs.len()));
        batch.outputs()
    });
    assert_eq!(one.len(), 2 * jobs.len());
    assert!(one == many);
}

#[test]
fn a_bad_job_is_named_and_stops_no_other() {
    let good = || job("plain.frag");
    let keyed = |key: &str, field, value| with(with(good(), "key", json!(key)), field, value);
    let bad = [
        (json!(7), "job 0: the job has no `key`"),
        (keyed("../up", "debug", json!(true)), "../up: a `key` must be a file's name"),
        (keyed("lost", "code", json!("nowhere.bin")), "lost: cannot read"),
        (keyed("old", "arch", json!("sm35")), "old: the architecture `sm35`"),
        (keyed("typed", "fout", json!({"0": "double"})), "typed: not a valid job: `fout.0`"),
        (
            keyed("lists", "geometry_topology", json!(0)),
            "lists: kernel `lists`: `geometry_topology` is for a geometry shader",
        ),
    ];
    let jobs: Vec<Value> = bad.iter().map(|(job, _)| job.clone()).chain([good(), good()]).collect();
    let batch = Batch::new();
    let outcome = batch.run(&jobs, &[]);
    assert_eq!((outcome.status, &outcome.out[..]), (Some(1), "translated: 1 ok, 7 failed\n"));
    let causes = bad.iter().map(|(_, cause)| *cause).chain(["plain.frag: an earlier job has the same `key`"]);
    for (line, cause) in outcome.err.lines().zip(causes) {
        assert!(line.starts_with(&format!("[RED] {cause}")), "{line}");
    }
    assert_eq!(batch.names(), ["plain.frag.res.json", "plain.frag.spv"]);
    assert!(!batch.path("up.spv").exists());
}

#[test]
fn a_refused_job_loses_its_stale_outputs() {
    let batch = Batch::new();
    batch.run(&[job("plain.frag"), job("plain.vert")], &[]).succeeded();
    assert_eq!(batch.run(&[with(job("plain.frag"), "arch", json!("sm90"))], &[]).status, Some(1));
    assert_eq!(batch.names(), ["plain.vert.res.json", "plain.vert.spv"]);
}

#[test]
fn refusals_are_ranked_by_cause_wherever_they_occur() {
    use asm::{exit, mov, op};
    const CALL: u32 = 0x943;
    let batch = Batch::new();
    let jobs = [
        batch.assembled("rare", &[op(0x3ff, 0, 0), exit()]),
        batch.assembled("early", &[op(CALL, 0, 0), exit()]),
        batch.assembled("fine", &[exit()]),
        batch.assembled("late", &[mov(0, 1), op(CALL, 0, 0).b(64), exit()]),
    ];
    let err = batch.run(&jobs, &[]).err;
    let summary: Vec<&str> = err.lines().skip_while(|line| *line != "refusals by cause:").skip(1).collect();
    assert!(
        summary.len() == 2 && summary[0].trim().starts_with("2 ") && summary[0].contains("CALL"),
        "{err}"
    );
    let report: Value = serde_json::from_str(&batch.run(&jobs, &["--json"]).out).unwrap();
    assert_eq!((&report["ok"], &report["refusals"][0]["keys"]), (&json!(1), &json!(["early", "late"])));
}

#[test]
fn a_list_that_is_not_one_fails_as_a_whole() {
    let batch = Batch::new();
    for (text, cause) in [("[{\"key\": ", "line 1 column 9"), ("3", "neither an array nor an object")] {
        std::fs::write(batch.path("jobs.json"), text).unwrap();
        anywarp(&[&"jobs", &batch.path("jobs.json"), &batch.path("out")]).failed(1, cause);
    }
    anywarp(&[&"jobs", &batch.path("jobs.json")]).failed(2, "OUT_DIR");
    assert_eq!(batch.run(&[], &[]).succeeded(), "translated: 0 ok, 0 failed\n");
}

#[test]
fn translate_gives_a_graphics_shader_its_bindings() {
    let (batch, module) = (Batch::new(), built("sample_2d.frag.json"));
    let side =
        anywarp(&[&"translate", &module, &"--to", &"spirv", &"-o", &batch.path("a"), &"--json"]).json();
    batch.run(&[job("sample_2d.frag")], &[]).succeeded();
    let (outputs, alone) = (batch.outputs(), std::fs::read(batch.path("a")).unwrap());
    Validator::find().check(&words(&alone), "sample_2d");
    assert_eq!(outputs["sample_2d.frag.spv"], alone);
    assert_eq!(serde_json::from_slice::<Value>(&outputs["sample_2d.frag.res.json"]).unwrap(), side);
    let capture = fixture("corpus/sm86/saxpy");
    anywarp(&[&"replay", &module, &"sample_2d.frag", &capture, &batch.path("b")])
        .failed(1, "cannot be launched");
}

#[test]
#[cfg(feature = "msl")]
fn metal_source_is_written_unless_metal_lacks_something() {
    let (batch, jobs) = (Batch::new(), all_jobs());
    let report: Value = serde_json::from_str(&batch.run(&jobs, &["--msl", "--json"]).out).unwrap();
    for refusal in report["refusals"].as_array().unwrap() {
        let cause = refusal["cause"].as_str().unwrap();
        assert!(cause.starts_with("Metal has no ") || cause.contains("isoline"), "{refusal}");
    }
    assert!(report["refusals"][0]["cause"].as_str().unwrap().starts_with("Metal has no geometry shaders"));
    let outputs = batch.outputs();
    let count = |ending| outputs.keys().filter(|name| name.ends_with(ending)).count();
    assert_eq!((json!(count(".metal")), count(".spv")), (report["ok"].clone(), jobs.len()));
    assert_eq!(count(".geom.metal"), 0);
    assert!(!outputs.values().any(|file| String::from_utf8_lossy(file).contains("optnone")));

    let module = built("sample_2d.frag.json");
    anywarp(&[&"translate", &module, &"--to", &"msl", &"-o", &batch.path("a")]).succeeded();
    let source = std::fs::read_to_string(batch.path("a")).unwrap();
    assert!(source.contains("\nfragment ") && source.contains(".sample("), "{source}");
    assert_eq!(source.as_bytes(), outputs["sample_2d.frag.metal"]);
}
