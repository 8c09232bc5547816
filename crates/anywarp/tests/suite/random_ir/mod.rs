//! Random kernels of every warp width, against the evaluator's run of the unoptimised kernel.
//!
//! `ANYWARP_TEST_SEEDS` sets the number of kernels for each width.

mod generate;

use anywarp::{Device, Launch};
use anywarp_ir::*;
use anywarp_lower::{Exactness, Subgroup};
use anywarp_runtime::{Program, load_kernel};
use anywarp_testing::{Validator, count_from, cpu, plain_vulkan, vulkan, words};

const GROUPS: u32 = 3;

fn evaluate(module: &Module, input: &[u8]) -> Vec<u8> {
    let mut memory = eval::Memory::default();
    let banks = [memory.allocate(input.to_vec()).to_le_bytes().to_vec()];
    eval::run_module(module, &Dispatch::new([GROUPS, 1, 1], &banks), &mut memory).unwrap();
    memory.into_contents().remove(0)
}

/// Leaves a capture that `anywarp replay` reproduces the failure from.
fn save(seed: u64, module: &Module, input: &[u8]) -> std::path::PathBuf {
    let (folder, [x, y, z]) =
        (std::env::temp_dir().join(format!("random-ir-{seed}")), module.kernel.workgroup.unwrap());
    let manifest = format!("launch {GROUPS} 1 1 {x} {y} {z} 0\nalloc 0 0 {}\npointer 0 0 0\n", input.len());
    std::fs::create_dir_all(&folder).unwrap();
    for (name, contents) in [
        ("kernel.ir", module.to_string().as_bytes()),
        ("manifest.txt", manifest.as_bytes()),
        ("args.bin", &[0; 8]),
        ("alloc-0.bin", input),
    ] {
        std::fs::write(folder.join(name), contents).unwrap();
    }
    folder
}

/// `run` gets the optimised kernel, its seed and its input, and gives the output.
fn for_each_kernel(seeds: u64, run: impl Fn(Program, u64, &[u8]) -> Vec<u8>) {
    let mut failures = Vec::new();
    for (width, seed) in (0..count_from("ANYWARP_TEST_SEEDS", seeds))
        .flat_map(|number| [8, 16, 32, 64].map(|width| (width, 100 * number + u64::from(width))))
    {
        // Kernels with calls run far longer, the more so the wider their warps.
        let has_calls = seed / 100 % u64::from(width) == 3;
        let module = generate::generate(seed, width, has_calls);
        let mut input = vec![0; (4 * generate::RECORD_WORDS * module.kernel.threads() * GROUPS) as usize];
        fastrand::Rng::with_seed(seed).fill(&mut input);
        let expected = words(&evaluate(&module, &input));
        let found = words(&run(Program::new(module.clone(), Box::new(|_| None)).unwrap(), seed, &input));
        let first = found.iter().zip(&expected).position(|(found, expected)| found != expected);
        failures.extend(
            first.map(|word| format!("{}: word {word} is wrong", save(seed, &module, &input).display())),
        );
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn specialized(program: &Program) -> Function {
    program.specialized(&Shape::new(program.workgroup().unwrap())).unwrap()
}

fn on_device(device: &Device, seeds: u64) {
    for_each_kernel(seeds, |program, _, input| {
        let (buffer, workgroup) = (device.upload(input).unwrap(), program.workgroup().unwrap());
        load_kernel(device, program.into())
            .launch(&Launch::new([GROUPS, 1, 1], workgroup).args(buffer.address().to_le_bytes()))
            .unwrap();
        buffer.to_vec().unwrap()
    });
}

#[test]
fn on_the_evaluator_once_structured() {
    for_each_kernel(100, |program, _, input| {
        let mut function = specialized(&program);
        anywarp_lower::converge_barriers(&mut function).unwrap();
        anywarp_opt::structure(&mut function).unwrap();
        evaluate(&function.into(), input)
    });
}

#[test]
fn on_the_evaluator_once_tuned_for_a_gpu() {
    for_each_kernel(50, |program, _, input| {
        let mut function = specialized(&program);
        anywarp_lower::unroll_loops(&mut function);
        anywarp_lower::regroup_loads(&mut function);
        anywarp_lower::shape_wide_integers(&mut function);
        evaluate(&function.into(), input)
    });
}

/// The evaluator stands in for hosts that are not at hand, such as one of 64 lanes.
#[test]
fn on_the_evaluator_as_a_host_of_each_size() {
    for_each_kernel(30, |program, seed, input| {
        let (mut function, number) = (specialized(&program), seed / 100);
        anywarp_lower::converge_barriers(&mut function).unwrap();
        anywarp_lower::map_warps(
            &mut function,
            Subgroup {
                size: 4 << (number % 5),
                reconverges: number % 2 == 0,
                max_repeated: if number % 7 < 3 { 0 } else { u32::MAX },
                max_shared_bytes: if number % 3 == 0 { 0 } else { 32768 },
            },
            &[],
        )
        .unwrap();
        anywarp_opt::clean_up(&mut function);
        anywarp_opt::structure(&mut function).unwrap();
        evaluate(&function.into(), input)
    });
}

#[test]
fn on_the_cpu() {
    on_device(&cpu(), 100);
}

#[test]
fn on_vulkan() {
    vulkan().iter().for_each(|device| on_device(device, 20));
}

#[test]
fn on_plain_vulkan() {
    plain_vulkan().iter().for_each(|device| on_device(device, 5));
}

#[test]
fn as_valid_spirv_for_each_size() {
    let validator = Validator::find();
    for (seed, width) in (0..60).zip([8, 16, 32, 64].into_iter().cycle()) {
        let program =
            Program::new(generate::generate(seed, width, seed % 7 == 1), Box::new(|_| None)).unwrap();
        let profile = anywarp_spirv::Profile {
            maximal_reconvergence: seed % 3 == 0,
            ..anywarp_spirv::Profile::portable(4 << (seed % 5))
        };
        validator.check(
            &anywarp_spirv::translate(specialized(&program), &profile, Exactness::Guest).unwrap().words,
            &format!("seed {seed}"),
        );
    }
}
