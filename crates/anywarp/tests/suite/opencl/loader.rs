//! Modules that are damaged, of another kind, or in several parts.

use super::{in_place, module};
use anywarp::{ErrorKind, Module, TranslateOptions};
use anywarp_testing::{Validator, bytes, count_from, cpu, fixture, words};

fn read(name: &str) -> Vec<u8> {
    std::fs::read(fixture(&format!("opencl/{name}.spv"))).unwrap()
}

#[track_caller]
fn refused(code: &[u8], kind: ErrorKind, cause: &str) {
    let outcome = Module::from_opencl_spirv(code).and_then(|module| module.inspect(module.kernel_names()[0]));
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(cause), "{error:?}");
}

#[test]
fn what_cannot_run_is_refused_with_its_cause() {
    let whole = read("user");
    refused(&whole, ErrorKind::Malformed, "is not defined");
    refused(
        &[whole.clone(), read("library"), read("library")].concat(),
        ErrorKind::Malformed,
        "is defined twice",
    );
    refused(&read("library"), ErrorKind::Malformed, "has no kernels");
    refused(&whole[..whole.len() - 1], ErrorKind::Malformed, "whole words");
    refused(&whole[..whole.len() - 4], ErrorKind::Malformed, "has no end");
    refused(&whole[..24], ErrorKind::Malformed, "cut short");
    refused(
        &std::fs::read(fixture("corpus/sm86/saxpy/source.spv")).unwrap(),
        ErrorKind::Unsupported,
        "shaders",
    );
}

#[test]
fn modules_in_one_file_are_linked_in_either_byte_order() {
    let linked = [read("user"), read("library")].concat();
    for code in [bytes(&words(&linked).into_iter().map(u32::swap_bytes).collect::<Vec<_>>()), linked] {
        let kernel = Module::from_opencl_spirv(&code).unwrap().kernel(&cpu(), "use").unwrap();
        assert!(words(&in_place(&kernel, 64, &[0; 256])).into_iter().eq((0..64).map(|id| 3 * id + 103)));
    }
}

#[test]
fn translations_are_valid_spirv() {
    let validator = Validator::find();
    for module in
        [module("language"), module("groups"), Module::load(fixture("corpus/opencl/kernels.spv")).unwrap()]
    {
        for name in module.kernel_names() {
            validator.check(
                &module.to_spirv(name, &TranslateOptions::new().workgroup([64, 1, 1])).unwrap().words,
                name,
            );
        }
    }
}

#[test]
fn mutated_modules_never_panic() {
    let (mut rng, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    let seeds = ["language", "language-unoptimised", "groups", "integers", "blocks", "math"]
        .map(|name| words(&read(name)));
    for round in 0..12 * count_from("ANYWARP_TEST_SEEDS", 20) as usize {
        let mut code = seeds[round % seeds.len()].clone();
        for _ in 0..rng.usize(1..=code.len() / 2000 + 1) {
            let (at, other) = (rng.usize(5..code.len()), code[rng.usize(..code.len())]);
            // Lengths mostly stay, so that damage gets past the reader.
            let changed =
                [other, code[at].wrapping_add(1), code[at].wrapping_sub(1), code[at] ^ 1 << rng.u32(..32)]
                    [rng.usize(..4)];
            code[at] = if code[at] >> 16 != 0 && rng.u8(..) > 0 {
                code[at] & !0xffff | changed & 0xffff
            } else {
                changed & 0x8000_ffff
            };
        }
        let Ok(module) = Module::from_opencl_spirv(&bytes(&code)) else { continue };
        let names = module.kernel_names();
        for name in rng.choose_multiple(names.iter(), 4) {
            _ = module.disassemble_kernel(name);
            match module.inspect(name) {
                Ok(_) => accepted += 1,
                Err(error) => assert_ne!(error.kind(), ErrorKind::Bug, "round {round}: {error}"),
            }
        }
    }
    assert!(accepted > 50, "too few mutants get as far as the passes");
}

#[test]
fn an_instruction_keeps_its_line_and_that_of_the_call_that_was_inlined() {
    let kernel = super::module("lines").kernel(&anywarp_testing::cpu(), "lines").unwrap();
    let function = &kernel.program().module().unwrap().kernel;
    let store = function.instructions().find(|inst| matches!(inst.op, anywarp_ir::Op::Store(_))).unwrap();
    let innermost = store.location.unwrap();
    let calls = function.locations.inline_stack(innermost).filter_map(|call| call.location);
    let sources =
        std::iter::once(innermost).chain(calls).map(|location| &function.locations[location].source);
    let lines: Vec<_> =
        sources.flatten().map(|source| (source.file.ends_with("lines.cl"), source.line)).collect();
    assert_eq!(lines, [(true, 3), (true, 7)]);
}
