//! What the CPU engine stops, and what the front end refuses.

use crate::records::{module, run_with};
use anywarp::{Error, ErrorKind, Launch, Module, SassOptions, TranslateOptions};
use anywarp_testing::asm::width::*;
use anywarp_testing::asm::*;
use anywarp_testing::{Validator, count_from, cpu, fixtures};
use std::time::Duration;

#[track_caller]
pub fn assert_says(error: Error, kind: ErrorKind, parts: &[&str]) {
    assert_eq!(error.kind(), kind, "{error}");
    parts.iter().for_each(|part| assert!(error.to_string().contains(part), "`{part}` is not in: {error}"));
}

fn failure(body: &[Word], threads: usize) -> Error {
    run_with(&cpu(), body, &vec![Vec::new(); threads], |launch, _| launch.timeout(Duration::from_millis(300)))
        .unwrap_err()
}

fn refusal(code: &[u8]) -> Error {
    Module::from_sass(code, SassOptions::new("sm86", "cs")).unwrap().inspect("main").unwrap_err()
}

#[test]
fn a_fault_names_the_instruction_the_thread_and_the_nearest_allocation() {
    let parts = [
        "kernel `main`",
        "`STG.E.STRONG.GPU [R16+0x48], R0` at 0x60",
        "out-of-bounds 4-byte write",
        "thread (39, 0, 0)",
        "2560 bytes at",
        "8 bytes past its end",
    ];
    assert_says(failure(&[stg(B32, RECORD, 0).offset(72)], 40), ErrorKind::Fault, &parts);
    assert_says(
        failure(&[ldg(B32, 12, RECORD).offset(-4)], 40),
        ErrorKind::Fault,
        &["read", "thread (0, 0, 0)", "4 bytes before its start"],
    );
    assert_says(
        failure(&[ldg(B64, 12, RECORD).offset(4)], 1),
        ErrorKind::Fault,
        &["misaligned 8-byte read", "at its offset 4"],
    );
    assert_says(failure(&[ldg(B32, 12, RZ)], 1), ErrorKind::Fault, &["global address 0x0"]);
}

#[test]
fn an_address_that_differs_only_in_its_high_half_is_caught() {
    assert_says(
        failure(&[copy(0, RECORD), add(1, RECORD + 1, THREAD), ldg(B32, 12, 0)], 32),
        ErrorKind::Fault,
        &["thread (1, 0, 0)"],
    );
}

#[test]
fn shared_local_and_constant_accesses_are_checked() {
    assert_says(
        failure(&[mad(0, THREAD, 1024, RZ), sts(B32, 0, 0)], 8),
        ErrorKind::Fault,
        &["shared address 0x1000", "thread (4, 0, 0)", "4096 bytes"],
    );
    assert_says(
        failure(&[ldl(B32, 12, RZ).offset(128)], 8),
        ErrorKind::Fault,
        &["local address 0x80", "128 bytes"],
    );
    assert_says(
        failure(&[ldc(B32, 12, THREAD)], 8),
        ErrorKind::Fault,
        &["misaligned", "offset 0x1 of bank 0"],
    );
}

#[test]
fn a_freed_buffer_is_out_of_bounds() {
    let device = cpu();
    let launch = Launch::new([1; 3], [1; 3]).args(device.alloc(64).unwrap().address().to_le_bytes());
    assert_says(
        module::<Word>(&[]).kernel(&device, "main").unwrap().launch(&launch).unwrap_err(),
        ErrorKind::Fault,
        &["nothing is allocated"],
    );
}

#[test]
fn a_timeout_ends_an_endless_kernel() {
    assert_says(failure(&[bra(0)], 64), ErrorKind::Timeout, &["kernel `main`"]);
    assert_says(failure(&[bar(), bra(-1)], 512), ErrorKind::Timeout, &[]);
}

#[test]
fn unknown_opcodes_and_modifiers_are_refused_with_their_offset_and_bits() {
    assert_says(
        refusal(&assemble(&[mov(0, 0), op(0x7ff, 0, 0), exit()])),
        ErrorKind::Unsupported,
        &["opcode 0x7ff at 0x10", "000000000000000000000000000077ff"],
    );
    assert_says(
        refusal(&assemble(&[mov(0, 0).with(100, 1), exit()])),
        ErrorKind::Unsupported,
        &["MOV", "at 0x0", "bit 100"],
    );
    assert_says(
        refusal(&assemble(&[lds(7, 0, 0), exit()])),
        ErrorKind::Unsupported,
        &["LDS", "bits 73, 74, 75 = 0x7"],
    );
    assert_says(refusal(&assemble(&[s2r(0, 3), exit()])), ErrorKind::Unsupported, &["S2R", "= 0x3"]);
}

#[test]
fn broken_code_is_refused_with_its_cause() {
    let code = assemble(&[mov(0, 0), exit()]);
    assert_says(refusal(&[]), ErrorKind::Malformed, &["empty"]);
    assert_says(refusal(&code[..16]), ErrorKind::Malformed, &["truncated", "0x10"]);
    assert_says(refusal(&code[..25]), ErrorKind::Malformed, &["truncated", "9 of its 16 bytes"]);
    assert_says(
        refusal(&assemble(&[bra(5).when(0), exit()])),
        ErrorKind::Malformed,
        &["branch target", "0x50", "outside the code"],
    );
    assert_says(refusal(&assemble(&[bra(-1), exit()])), ErrorKind::Malformed, &["-0x10", "outside the code"]);
    assert_says(
        refusal(&assemble(&[bra(1).with(34, 1), exit()])),
        ErrorKind::Malformed,
        &["middle of an instruction"],
    );
    assert_says(
        refusal(&assemble(&[lds(B128, 252, 0), exit()])),
        ErrorKind::Malformed,
        &["4 registers from R252"],
    );
}

#[test]
fn launches_beyond_the_limits_are_refused() {
    let kernel = module::<Word>(&[]).kernel(&cpu(), "main").unwrap();
    let refused = |launch: Launch| kernel.launch(&launch).unwrap_err();
    assert_says(refused(Launch::new([1; 3], [33, 32, 1])), ErrorKind::Limit, &["1024 threads"]);
    assert_says(refused(Launch::new([1; 3], [u32::MAX; 3])), ErrorKind::Limit, &["1024 threads"]);
    assert_says(refused(Launch::new([1; 3], [0, 1, 1])), ErrorKind::Limit, &["0 x 1 x 1"]);
    assert_says(refused(Launch::new([1, 0, 1], [1; 3])), ErrorKind::Limit, &["grid"]);
    assert_says(
        refused(Launch::new([1; 3], [1; 3]).shared_bytes(u32::MAX)),
        ErrorKind::Limit,
        &["shared memory"],
    );
    assert_says(refused(Launch::new([1; 3], [1; 3]).bank(32, [])), ErrorKind::Limit, &["bank 32"]);
    assert_says(cpu().alloc(u64::MAX).unwrap_err(), ErrorKind::Limit, &["no room"]);
}

#[test]
fn loops_nested_beyond_the_limit_are_refused() {
    let headers = (0..100).map(|_| add_immediate(0, 0, 1));
    let latches = (0..100).map(|level| bra(-1 - 2 * level).when(0));
    let code: Vec<Word> =
        [s2r(0, 0x21), isetp(0, 1, 0, 5)].into_iter().chain(headers).chain(latches).chain([exit()]).collect();
    assert_says(refusal(&assemble(&code)), ErrorKind::Limit, &["nested"]);
}

fn mutated(rng: &mut fastrand::Rng, original: &[u8]) -> Vec<u8> {
    let mut code = original.to_vec();
    for _ in 0..rng.u8(1..5) {
        let [to, from] = [(); 2].map(|()| 16 * rng.usize(..code.len() / 16));
        if rng.bool() {
            code[to + rng.usize(..12)] ^= 1 << rng.u8(..8)
        } else {
            code.copy_within(from..from + 16, to)
        }
    }
    code
}

#[test]
fn mutated_shaders_end_in_valid_spirv_or_an_error_that_is_not_a_bug() {
    let (mut rng, folder, validator) =
        (fastrand::Rng::with_seed(4), tempfile::tempdir().unwrap(), Validator::find());
    let mut translated = 0;
    for job in
        fixtures("graphics/built").iter().filter(|path| path.extension().is_some_and(|end| end == "json"))
    {
        let (original, copy) =
            (std::fs::read(job.with_extension("bin")).unwrap(), folder.path().join(job.file_name().unwrap()));
        std::fs::copy(job, &copy).unwrap();
        for _ in 0..count_from("ANYWARP_TEST_SEEDS", 8) {
            std::fs::write(copy.with_extension("bin"), mutated(&mut rng, &original)).unwrap();
            let translate =
                |module: Module| module.to_shader(module.kernel_names()[0], &TranslateOptions::new());
            match Module::load(&copy).and_then(translate) {
                Ok(shader) => {
                    validator.check(&shader.words, &job.display().to_string());
                    translated += 1;
                }
                Err(error) => assert_ne!(error.kind(), ErrorKind::Bug, "{}: {error}", job.display()),
            }
        }
    }
    assert!(translated > 100, "too few mutants get as far as SPIR-V");
}

/// `ANYWARP_TEST_SEEDS` sets the number of mutants of each program.
#[test]
fn mutated_programs_end_in_a_result_or_an_error_that_is_not_a_bug() {
    let (mut rng, device, mut ran) = (fastrand::Rng::with_seed(2), cpu(), 0);
    for case in fixtures("corpus/sm86") {
        let (original, capture) = (
            std::fs::read(case.join("code.bin")).unwrap(),
            anywarp::Capture::open(&case).unwrap().timeout(Duration::from_millis(20)),
        );
        for _ in 0..count_from("ANYWARP_TEST_SEEDS", 12) {
            let code = mutated(&mut rng, &original);
            let module = Module::from_sass(
                &code,
                SassOptions::new("sm86", "cs").shared_bytes(16 << 10).local_bytes(1024),
            )
            .unwrap();
            let translated = module
                .to_spirv(
                    "main",
                    &TranslateOptions::new().workgroup([64, 1, 1]).subgroup_size(16 << rng.u8(..3)),
                )
                .map(drop);
            let replayed =
                module.kernel(&device, "main").and_then(|kernel| capture.replay(&kernel, 0)).map(drop);
            ran += u32::from(replayed.is_ok());
            for error in [translated, replayed].into_iter().filter_map(Result::err) {
                assert_ne!(error.kind(), ErrorKind::Bug, "{}: {error}", case.display());
            }
        }
    }
    assert!(ran > 42, "too few mutants get as far as running");
}
