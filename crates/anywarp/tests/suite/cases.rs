//! Programs that NAK compiled: the corpus, with results from an H100, and the fixtures of
//! `tools/fixtures/random-programs`, with results from its own evaluator.

use anywarp::{Capture, Device, Launch, Module, TranslateOptions};
use anywarp_ir::Type;
use anywarp_testing::coverage::note_run;
use anywarp_testing::{Validator, assert_snapshot, cpu, fixture, fixtures, plain_vulkan, vulkan};
use std::path::{Path, PathBuf};

fn all_cases() -> Vec<PathBuf> {
    let cases = ["corpus/sm86", "programs/sm86", "random/sm86"].map(fixtures);
    assert_eq!(cases[0].len(), 42);
    cases.concat()
}

fn module(case: &Path) -> Module {
    Module::load(case.join("shader.json")).unwrap()
}

/// As `tools/checks/check-corpus` compares: a tolerance is relative to the expected magnitude, or to 1 below that.
pub fn difference(case: &Path, found: &[u8]) -> Option<String> {
    let settings: serde_json::Value =
        serde_json::from_slice(&std::fs::read(case.join("case.json")).unwrap()).unwrap();
    let (expected, tolerance) =
        (std::fs::read(case.join("expected.bin")).unwrap(), settings["tolerance"].as_f64().unwrap());
    assert_eq!(found.len(), expected.len());
    let ty = Type::from_name(settings["output"].as_str().unwrap())
        .filter(|_| tolerance > 0.0)
        .unwrap_or(Type::I32);
    let elements = |bytes: &[u8]| -> Vec<u64> {
        bytes
            .chunks(ty.bits() as usize / 8)
            .map(|element| element.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
            .collect()
    };
    let is_close = |found, expected| {
        (ty.float_value(found) - ty.float_value(expected)).abs()
            <= tolerance * ty.float_value(expected).abs().max(1.0)
    };
    let mut pairs = elements(found).into_iter().zip(elements(&expected)).enumerate();
    let (index, (found, expected)) = pairs
        .find(|&(_, (found, expected))| found != expected && !(ty.is_float() && is_close(found, expected)))?;
    Some(format!("element {index} is {found:#x}, not {expected:#x}"))
}

/// Runs a corpus case's kernel from a HIP or OpenCL module, and checks its result.
pub fn run_timed_kernel(device: &Device, module: &Module, name: &str) {
    /// Where NAK's code has the arguments that these kernels have from 0.
    const PUSH_CONSTANTS: usize = 0x700;
    let case = fixture(&format!("corpus/sm86/{name}"));
    let read = |file: &str| std::fs::read(case.join(file)).unwrap();
    let buffers = [0, 1, 2].map(|id| device.upload(&read(&format!("alloc-{id}.bin"))).unwrap());
    let mut args = read("args.bin").split_off(PUSH_CONSTANTS);
    args.splice(..24, buffers.iter().flat_map(|buffer| buffer.address().to_le_bytes()));
    let (grid, workgroup) = Capture::open(&case).unwrap().shape();
    module.kernel(device, name).unwrap().launch(&Launch::new(grid, workgroup).args(args)).unwrap();
    assert_eq!(difference(&case, &buffers[2].to_vec().unwrap()), None, "{name}");
}

/// Each case that `tools/fixtures/build-maxwell` compiles, with its job.
fn maxwell_jobs() -> Vec<(PathBuf, PathBuf)> {
    let job = |case: &Path| fixture("maxwell").join(case.file_name().unwrap()).with_extension("json");
    let jobs: Vec<_> =
        all_cases().into_iter().map(|case| (job(&case), case)).filter(|(job, _)| job.exists()).collect();
    assert_eq!(2 * jobs.len(), fixtures("maxwell").len());
    jobs
}

fn replay_all(device: &Device) {
    replay(device, all_cases().into_iter().map(|case| (case.join("shader.json"), case)).collect());
}

fn replay(device: &Device, jobs: Vec<(PathBuf, PathBuf)>) {
    let failure = |(job, case): &(PathBuf, PathBuf)| {
        let module = Module::load(job).unwrap();
        let replay = module.kernel(device, "main").and_then(|kernel| Capture::open(case)?.replay(&kernel, 0));
        note_run(module.mnemonics());
        let problem = replay
            .map_or_else(|error| Some(error.to_string()), |replay| difference(case, &replay.allocations[&2]));
        problem.map(|problem| format!("{}: {problem}", job.display()))
    };
    let failures: Vec<String> = jobs.iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn on_the_cpu() {
    replay_all(&cpu());
}

#[test]
fn on_vulkan() {
    vulkan().iter().for_each(replay_all);
}

#[test]
fn on_plain_vulkan() {
    plain_vulkan().iter().for_each(replay_all);
}

#[test]
fn as_maxwell_code_on_the_cpu() {
    replay(&cpu(), maxwell_jobs());
}

#[test]
fn as_maxwell_code_on_vulkan() {
    vulkan().iter().for_each(|device| replay(device, maxwell_jobs()));
}

#[test]
fn every_translation_is_valid_spirv() {
    let validator = Validator::find();
    let mut targets: Vec<TranslateOptions> =
        [4, 8, 16, 32, 64].map(|size| TranslateOptions::new().subgroup_size(size)).into();
    targets.extend(
        [vulkan(), plain_vulkan()].iter().flatten().map(|device| TranslateOptions::new().device(device)),
    );
    for case in all_cases() {
        let module = module(&case);
        let mut shaders: Vec<Vec<u32>> = targets
            .iter()
            .filter_map(|options| module.to_spirv("main", options).ok())
            .map(|shader| shader.words)
            .collect();
        assert!(shaders.len() >= 5, "{}", case.display());
        shaders.dedup();
        shaders.iter().for_each(|words| validator.check(words, &case.display().to_string()));
    }
}

#[test]
fn only_kernels_that_need_a_warp_depend_on_the_subgroup_size() {
    let mut dependent = Vec::new();
    for case in fixtures("corpus/sm86") {
        let module = module(&case);
        let [narrow, wide] = [8, 64]
            .map(|size| module.to_spirv("main", &TranslateOptions::new().subgroup_size(size)).unwrap());
        let needs_warp = !module.inspect("main").unwrap().cross_lane.is_empty();
        assert_eq!(
            (narrow.words != wide.words, narrow.subgroup_size),
            (needs_warp, needs_warp.then_some(8)),
            "{}",
            case.display()
        );
        dependent.extend(needs_warp.then(|| case.file_name().unwrap().to_string_lossy().into_owned()));
    }
    let nine = [
        "hgemm",
        "imma",
        "reduce",
        "softmax",
        "warp_divergent",
        "warp_lockstep",
        "warp_reduce",
        "warp_shuffle",
        "warp_vote",
    ];
    assert_eq!(dependent, nine);
}

#[test]
fn the_ir_of_each_case_parses_back() {
    for case in all_cases() {
        let text = module(&case).to_ir("main").unwrap();
        assert_eq!(anywarp_ir::text::parse(&text).unwrap().to_string(), text, "{}", case.display());
    }
}

/// NAK's listing is an independent reading of the same words.
#[test]
fn disassembly_names_the_registers_that_nak_lists() {
    let registers = |line: &str| -> Vec<String> {
        let tokens = line.split(|c: char| !c.is_ascii_alphanumeric()).map(str::to_lowercase);
        let is_register = |token: &String| {
            token.trim_start_matches('u').strip_prefix('r').is_some_and(|number| number.parse::<u8>().is_ok())
        };
        let mut found: Vec<String> = tokens.filter(is_register).collect();
        found.sort();
        found
    };
    for case in fixtures("corpus/sm86") {
        let (listing, ours) = (
            std::fs::read_to_string(case.join("listing.txt")).unwrap(),
            module(&case).disassemble().unwrap(),
        );
        let theirs: Vec<&str> = listing.lines().filter(|line| line.contains("// delay")).collect();
        assert_eq!(ours.lines().count(), theirs.len(), "{}", case.display());
        ours.lines()
            .zip(theirs)
            .for_each(|(ours, theirs)| assert_eq!(registers(ours), registers(theirs), "{ours}\n{theirs}"));
    }
}

#[test]
fn saxpy_as_people_read_it() {
    let module = module(&anywarp_testing::fixture("corpus/sm86/saxpy"));
    assert_snapshot!(format!("{}\n{}", module.disassemble().unwrap(), module.to_ir("main").unwrap()));
}
