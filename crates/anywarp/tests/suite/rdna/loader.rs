//! Containers, and what is wrong with bad ones.

use super::harness::{module, run};
use anywarp::{Error, ErrorKind, Launch, Module, TranslateOptions};
use anywarp_testing::{count_from, cpu, fixture, words};
use std::time::Duration;

fn read(name: &str) -> Vec<u8> {
    std::fs::read(fixture(&format!("rdna/{name}"))).unwrap()
}

#[track_caller]
pub fn assert_says(error: Error, kind: ErrorKind, cause: &str) {
    assert!(error.kind() == kind && error.to_string().contains(cause), "{error:?}");
}

#[test]
fn each_version_and_container_runs() {
    for (name, processor) in [
        ("version4.hsaco", "gfx1100"),
        ("version6.hsaco", "gfx1151"),
        ("three.bundle", "gfx1102"),
        ("compressed.bundle", "gfx1102"),
    ] {
        let module = Module::load(fixture(&format!("rdna/{name}"))).unwrap();
        assert_eq!(module.inspect("answer").unwrap().architecture, processor);
        assert_eq!(
            run(&cpu(), &(module, "answer".to_owned()), Launch::new([1; 3], [2, 1, 1]), &[0; 3]).unwrap(),
            [42, 42, 0],
            "{name}"
        );
    }
}

#[test]
fn a_file_linked_from_several_objects_has_the_kernels_of_each() {
    let module = Module::load(fixture("rdna/linked.hsaco")).unwrap();
    assert_eq!(module.kernel_names(), ["answer", "fill"]);
    let (device, launch) = (cpu(), Launch::new([1; 3], [2, 1, 1]));
    let out = device.alloc(8).unwrap();
    let arguments = [out.address(), 4].map(u64::to_le_bytes).concat();
    module.kernel(&device, "fill").unwrap().launch(&launch.args(arguments)).unwrap();
    assert_eq!(words(&out.to_vec().unwrap()), [3, 4]);
}

#[test]
fn a_foreign_or_damaged_file_is_named() {
    let patched = |offset: usize, byte| {
        let mut bytes = read("version4.hsaco");
        bytes[offset] = byte;
        bytes
    };
    for (bytes, kind, cause) in [
        (read("gfx1030.hsaco"), ErrorKind::Unsupported, "gfx1030"),
        (read("foreign.bundle"), ErrorKind::Unsupported, "gfx1030, gfx90a"),
        (patched(8, 1), ErrorKind::Unsupported, "version 3"),
        (patched(16, 1), ErrorKind::Unsupported, "not linked"),
        (read("version4.hsaco")[..900].to_vec(), ErrorKind::Malformed, "truncated"),
        (read("three.bundle")[..5000].to_vec(), ErrorKind::Malformed, "truncated"),
        (read("compressed.bundle")[..300].to_vec(), ErrorKind::Malformed, "truncated"),
    ] {
        assert_says(Module::from_code_object(&bytes).unwrap_err(), kind, cause);
    }
}

#[test]
fn an_instruction_that_cannot_be_translated_is_named_with_its_address() {
    for (code, cause) in [
        ("tbuffer_load_format_x v0, off, s[0:3], 0", "not supported"),
        ("ds_add_u32 v0, v1 gds", "`ds_add_u32 v0, v1 gds` at 0x"),
        ("s_setreg_b32 hwreg(HW_REG_MODE), s2", "only known at run time"),
        ("v_add_f32 v0, v0, v0 mul:2", "outside IEEE mode"),
        ("v_dot2_f32_f16 v0, v0, v0, v0 clamp", "disagree"),
        ("v_cvt_pk_u8_f32 v0, v0, 1, v0", "does not say how"),
    ] {
        let (module, name) = module(32, &[code, "s_endpgm"]);
        assert_says(module.inspect(&name).unwrap_err(), ErrorKind::Unsupported, cause);
    }
    let (module, name) = module(32, &["s_endpgm; .long 0xffffffff"]);
    assert_eq!(module.inspect(&name).unwrap().instructions, 1, "what cannot run is not decoded");
}

/// `ANYWARP_TEST_SEEDS` sets the number of mutants of each file.
#[test]
fn mutated_files_end_in_a_result_or_an_error_that_is_not_a_bug() {
    let (rng, device, mut ran) = (&mut fastrand::Rng::with_seed(7), cpu(), 0);
    let encodings = std::fs::read_to_string(fixture("rdna/encodings.txt")).unwrap();
    let encodings: Vec<Vec<u8>> = encodings
        .lines()
        .map(|line| anywarp_testing::rdna::from_hex(line.split(' ').nth(1).unwrap()))
        .collect();
    let mut check = |bytes: &[u8]| {
        let Ok(module) = Module::from_code_object(bytes) else { return };
        let (name, launch) = (
            module.kernel_names()[0].to_owned(),
            Launch::new([1; 3], [40, 1, 1]).timeout(Duration::from_millis(20)),
        );
        let translated = module.disassemble().and(module.to_spirv(&name, &TranslateOptions::new())).map(drop);
        let outcome = run(&device, &(module, name), launch, &[0; 256]).map(drop);
        ran += u32::from(outcome.is_ok());
        [translated, outcome]
            .into_iter()
            .filter_map(Result::err)
            .for_each(|error| assert_ne!(error.kind(), ErrorKind::Bug, "{error}"));
    };
    for original in ["version6.hsaco", "divide.hsaco", "compressed.bundle"].map(read) {
        for _ in 0..count_from("ANYWARP_TEST_SEEDS", 300) {
            let mut bytes = original.clone();
            (0..rng.u8(1..5)).for_each(|_| bytes[rng.usize(..original.len())] ^= 1 << rng.u8(..8));
            check(&bytes);
        }
    }
    // Every opcode, as LLVM has it and with a bit changed.
    let blank = anywarp_testing::rdna::code_object(32, &["s_sleep 99; s_nop 0; s_nop 0; s_endpgm"]);
    let start =
        blank.windows(4).position(|word| word == anywarp_testing::rdna::assemble(32, "s_sleep 99")).unwrap();
    for (encoding, changes) in encodings.iter().zip([0, 1].into_iter().cycle()) {
        let mut bytes = blank.clone();
        bytes[start..][..encoding.len()].copy_from_slice(encoding);
        bytes[start + rng.usize(..encoding.len())] ^= changes << rng.u8(..8);
        check(&bytes);
    }
    assert!(ran > 1000, "too few mutants get as far as running");
}

#[test]
fn a_module_in_memory_is_read_to_its_end_and_no_further() {
    let length = |file: &[u8]| {
        anywarp_amdgpu::stored_length(|offset, data| {
            file.get(offset as usize..)
                .and_then(|rest| rest.get(..data.len()))
                .map(|part| data.copy_from_slice(part))
                .is_some()
        })
    };
    for name in ["version4.hsaco", "version6.hsaco", "three.bundle", "compressed.bundle"] {
        let file = read(name);
        assert_eq!(length(&[&file[..], &[0xff; 64]].concat()).unwrap(), file.len() as u64, "{name}");
        assert!(length(&file[..7]).is_err(), "{name}");
    }
}
