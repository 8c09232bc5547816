//! `anywarp exec --check`, on the bugs and the correct idioms of `tests/hip/planted.hip`, as HIP and as CUDA.
#![cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]

use crate::exec::exec;
use crate::{Outcome, finish};
use anywarp_testing::fixture;
use serde_json::{Value, json};
use std::ffi::OsStr;
use std::fs;

const HIP: &str = "hip/planted";
const CUDA: &str = "cuda/planted";
const SOURCES: [&str; 2] = ["check/planted.h", "hip/planted.hip"];

/// From the repository's root, where the program's debug information finds its source.
fn check_in(program: &str, case: &str, flags: &[&dyn AsRef<OsStr>]) -> Outcome {
    finish(exec(&[&[&"--check" as _], flags].concat(), program).arg(case).current_dir(fixture("..")))
}

fn check(case: &str, flags: &[&dyn AsRef<OsStr>]) -> Outcome {
    check_in(HIP, case, flags)
}

/// With the file that a flag asks for.
fn check_into(program: &str, case: &str, flag: &str) -> (Outcome, Value) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let outcome = check_in(program, case, &[&flag, &file.path()]);
    (outcome, serde_json::from_slice(&fs::read(file.path()).unwrap()).unwrap())
}

/// A case's name, and the kind, the file and the line that its comment marks.
type Case = (String, Option<(String, &'static str, usize)>);

fn cases() -> Vec<Case> {
    let mut cases: Vec<Case> = Vec::new();
    for file in SOURCES {
        for (number, line) in (1..).zip(fs::read_to_string(fixture(file)).unwrap().lines()) {
            let words = line.split(['(', ')']);
            cases.extend(
                words
                    .filter(|word| word.starts_with("bad_") || word.starts_with("ok_"))
                    .map(|name| (name.to_owned(), None)),
            );
            if let Some((_, kind)) = line.split_once("// finds: ") {
                cases.last_mut().unwrap().1 = Some((kind.to_owned(), file, number));
            }
        }
    }
    cases
}

#[test]
fn each_planted_bug_is_found_at_its_line() {
    finds_planted_bugs(HIP, &[]);
}

#[test]
fn each_planted_bug_is_found_in_cuda() {
    // PTX does not say where the arrays of a frame end, and its memory model makes a `volatile` read an atomic one.
    finds_planted_bugs(CUDA, &[("bad_private_overrun", Some("fault")), ("bad_read_beside_atomic", None)]);
}

/// `others` are the cases that give another kind of finding than their mark says, or that are no bugs.
fn finds_planted_bugs(program: &str, others: &[(&str, Option<&str>)]) {
    let marked: Vec<_> = cases().into_iter().filter_map(|(name, mark)| Some((name, mark?))).collect();
    assert!(marked.len() >= 20);
    for (name, (kind, file, line)) in marked {
        let other = others.iter().find(|(own, _)| *own == name);
        let Some(kind) = other.map_or(Some(&*kind), |&(_, kind)| kind) else {
            check_in(program, &name, &[]).succeeded();
            continue;
        };
        let (outcome, report) = check_into(program, &name, "--json");
        assert_eq!(outcome.status, Some(if kind == "leak" { 0 } else { 4 }), "{name}: {}", outcome.err);
        let is_it = |finding: &Value| {
            let of_witnesses =
                finding["witnesses"].as_array().unwrap().iter().map(|witness| &witness["source"]);
            let mut frames =
                of_witnesses.chain([&finding["memory"]["made_at"]]).filter_map(Value::as_array).flatten();
            finding["kind"] == kind
                && frames
                    .any(|frame| frame["line"] == line && frame["file"].as_str().unwrap().ends_with(file))
        };
        assert!(report["findings"].as_array().unwrap().iter().any(is_it), "{name}: {}", outcome.err);
    }
}

#[test]
fn correct_idioms_pass() {
    let correct: Vec<_> = cases().into_iter().filter(|(name, _)| name.starts_with("ok_")).collect();
    assert!(correct.len() >= 10);
    for (program, name) in correct.iter().flat_map(|(name, _)| [(HIP, name), (CUDA, name)]) {
        let outcome = check_in(program, name, &[]);
        assert!(
            outcome.status == Some(0) && outcome.err.contains("check: no findings"),
            "{name}: {}",
            outcome.err
        );
    }
}

#[test]
fn a_report_has_the_kernel_the_source_the_memory_and_then_the_instruction() {
    let in_order = |case: &str, parts: &[&str]| {
        let report = check(case, &[]).err;
        parts.iter().fold(&*report, |rest, part| {
            rest.split_once(part).unwrap_or_else(|| panic!("`{part}` in {report}")).1
        });
    };
    in_order(
        "bad_shared_overrun",
        &[
            "kernel `bad_shared_overrun`: out-of-bounds 4-byte read at offset 256 of `first` (256 bytes of shared memory)",
            "thread (63, 0, 0)",
            "| out[i] = first[t + one]",
            "`first` was declared",
            "| SHARED int first[64]",
            "instruction `ds_load",
        ],
    );
    in_order(
        "bad_misaligned_atomic",
        &[
            "misaligned",
            "prelude.h:",
            "in `atomicAdd<int>`",
            "from ",
            "planted.h:",
            "was allocated",
            "in `main`",
            "global_atomic",
        ],
    );
    in_order(
        "bad_unwritten_shared",
        &["of `tile`", "reads", "| sums[t] = tile[t]", "stores what comes of it", "| if (t == 0) out[i]"],
    );
}

#[test]
fn notes_fail_only_a_strict_run() {
    for case in ["ok_flag", "bad_leak"] {
        assert!(check(case, &[]).err.ends_with("check: no findings, 1 note\n"));
        check(case, &[&"--strict"]).failed(4, "check: note: ");
    }
}

#[test]
fn a_suppression_needs_the_kind_and_a_whole_name() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let with = |text: &str| {
        fs::write(file.path(), text).unwrap();
        check("bad_counter", &[&"--suppress", &file.path()])
    };
    let line = cases().into_iter().find(|(name, _)| name == "bad_counter").unwrap().1.unwrap().2;
    for text in [
        "race:bad_counter",
        "\u{feff}# Known.\r\n\r\n Race : bad_c* # too\r\n",
        "*:planted.h",
        &format!("race:check/planted.h:{line}"),
    ] {
        let outcome = with(text);
        assert_eq!(
            (outcome.status, &*outcome.err),
            (Some(0), "anywarp: check: no findings, 1 suppressed\n"),
            "{text}"
        );
    }
    for text in ["", "barrier:bad_counter", "race:bad_count", &format!("race:planted.h:{}", line / 10)] {
        with(text).failed(4, "race in global memory");
    }
    with("\nuninitialized:x")
        .failed(1, ":2: there is no kind `uninitialized`; did you mean `uninitialised`?");
    with("bad_counter").failed(1, "KIND:PATTERN");
}

#[test]
fn sarif_has_the_rule_the_level_and_the_place() {
    let (_, log) = check_into(HIP, "bad_workgroups_write", "--sarif");
    let line = cases().into_iter().find(|(name, _)| name == "bad_workgroups_write").unwrap().1.unwrap().2;
    let [result] = &log["runs"][0]["results"].as_array().unwrap()[..] else { panic!("{log}") };
    assert_eq!(
        [&log["version"], &result["ruleId"], &result["level"]],
        [&json!("2.1.0"), &json!("race"), &json!("error")]
    );
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(
        (&place["artifactLocation"]["uri"], &place["region"]["startLine"]),
        (&json!("tests/check/planted.h"), &json!(line))
    );
    check("ok_flag", &[&"--sarif", &"/no/such/folder/log"]).failed(1, "cannot write");
}
