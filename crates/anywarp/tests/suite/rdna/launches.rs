//! What HSA's runtime does around a kernel, on `tests/rdna/module.hip`.

use super::loader::assert_says;
use anywarp::{Buffer, Capture, Device, ErrorKind, Launch, Module, Result};
use anywarp_testing::{bytes, cpu, devices, fixture, words};

fn module() -> Module {
    Module::load(fixture("rdna/module.hsaco")).unwrap()
}

/// The kernel's arguments are a buffer of zeros and a number.
fn run(module: &Module, device: &Device, name: &str, launch: Launch, number: u32) -> Result<Vec<u32>> {
    let out = device.alloc(256)?;
    module
        .kernel(device, name)?
        .launch(&launch.args([&out.address().to_le_bytes()[..], &number.to_le_bytes()].concat()))?;
    Ok(words(&out.to_vec()?))
}

fn threads(count: u32) -> Launch {
    Launch::new([1; 3], [count, 1, 1])
}

#[test]
fn kernels_share_their_modules_variables_on_each_device() {
    let module = module();
    for device in devices() {
        let first = |name, which| run(&module, &device, name, threads(1), which).unwrap()[0];
        assert_eq!(
            [first("count", 0), first("count", 1), first("count", 0), first("peek", 0)],
            [41, 1, 42, 42]
        );
    }
}

#[test]
fn hidden_arguments_and_the_dispatch_packet_describe_the_launch() {
    const GRID_Z: u32 = 5;
    const SHARED_BYTES: u32 = 7;
    for (device, (field, value)) in
        devices().iter().flat_map(|device| [(GRID_Z, 12), (SHARED_BYTES, 420)].map(|pair| (device, pair)))
    {
        let found =
            run(&module(), device, "shape", Launch::new([2, 3, 4], [5, 7, 3]).shared_bytes(420), field)
                .unwrap();
        assert_eq!(found[..7], [5, 7, 3, 10, 21, value, 0x02_06_04]);
    }
}

#[test]
fn pointers_may_have_any_alignment_and_a_later_launch_less() {
    const RECORD: usize = 31;
    let source: Vec<u8> = (0..2000u32).map(|n| (n * 7 % 251) as u8).collect();
    for device in devices() {
        let from = device.upload(&source).unwrap();
        let copy = |kernel: &anywarp::Kernel, offset: usize| {
            let to = device.alloc(2000).unwrap();
            let address = |buffer: &Buffer| (buffer.address() + offset as u64).to_le_bytes();
            kernel.launch(&threads(40).args([address(&to), address(&from)].concat())).unwrap();
            to.to_vec().unwrap()
        };
        let padded = |offset: usize, middle: &[u8]| {
            [&vec![0; offset], middle, &vec![0; 2000 - offset - middle.len()]].concat()
        };
        let reversed: Vec<u8> = source[..40 * RECORD].chunks(RECORD).rev().flatten().copied().collect();
        assert_eq!(copy(&module().kernel(&device, "repack").unwrap(), 0), padded(0, &reversed));
        let kernel = module().kernel(&device, "copy_words").unwrap();
        [16, 4, 1, 32]
            .into_iter()
            .for_each(|offset| assert_eq!(copy(&kernel, offset), padded(offset, &source[offset..][..640])));
    }
}

#[test]
fn a_release_publishes_to_another_workgroup() {
    for device in devices() {
        assert_eq!(
            run(&module(), &device, "gather", Launch::new([60, 1, 1], [64, 1, 1]), 0).unwrap()[..2],
            [60, 1830]
        );
    }
}

#[test]
fn a_trap_fails_only_the_launch_that_reaches_it() {
    for device in devices() {
        let module = module();
        assert_says(
            run(&module, &device, "checked", threads(40), 39).unwrap_err(),
            ErrorKind::Fault,
            "`s_trap 0x2` at 0x",
        );
        assert_eq!(run(&module, &device, "checked", threads(40), 40).unwrap()[39..41], [1, 0]);
    }
}

#[test]
fn what_cannot_be_launched_is_refused_and_blocks_no_other_kernel() {
    let module = module();
    for (name, launch, kind, cause) in [
        ("missing", threads(1), ErrorKind::Malformed, "no kernel `missing`; it has `count`, `peek`"),
        ("untranslatable", threads(1), ErrorKind::Unsupported, "`s_getreg_b32"),
        ("narrow", threads(65), ErrorKind::Limit, "at most 64 threads"),
        ("narrow", threads(0), ErrorKind::Limit, "1 to 1024 threads"),
        ("narrow", threads(1).shared_bytes(65537), ErrorKind::Limit, "at most 65536 bytes"),
        ("narrow", Launch::new([1 << 26, 1, 1], [64, 1, 1]), ErrorKind::Limit, "2^32 threads"),
        ("checked", threads(65), ErrorKind::Fault, "`global_store_b32"),
    ] {
        assert_says(run(&module, &cpu(), name, launch, 99).unwrap_err(), kind, cause);
    }
    assert_eq!(run(&module, &cpu(), "narrow", threads(64), 0).unwrap(), [1; 64]);
}

#[test]
fn phases_run_in_order_with_their_own_shapes_up_to_the_first_gap() {
    let folder = tempfile::tempdir().unwrap();
    let manifest = b"launch 2 3 4 8 2 1 16\nalloc 0 0x1000 96\npointer 0 0 0\n".to_vec();
    for (name, contents) in
        [("manifest.txt", manifest), ("args.bin", vec![0; 8]), ("alloc-0.bin", bytes(&[0; 24]))]
    {
        std::fs::write(folder.path().join(name), contents).unwrap();
    }
    for device in devices() {
        let replay = module().replay(&device, "phased", &Capture::open(folder.path()).unwrap(), 3).unwrap();
        let shapes = [[88, 1, 1, 128, 1, 1], [2, 3, 4, 8, 2, 2], [2, 3, 4, 32, 1, 1], [2, 5, 1, 32, 3, 1]];
        assert_eq!((words(&replay.allocations[&0]), replay.times.len()), (shapes.concat(), 3));
    }
}

#[test]
fn local_memory_of_any_size_is_each_threads_own() {
    const THREADS: u32 = 64 * 7 * 5 * 3;
    // Thread `t` fills its array with `t + i`, and reads entry `t * 61`.
    let expected: Vec<u32> = (0..THREADS).map(|thread| thread + thread * 61 % 12_000).collect();
    for device in devices() {
        let out = device.alloc(4 * u64::from(THREADS)).unwrap();
        let launch = Launch::new([7, 5, 3], [64, 1, 1]).args(out.address().to_le_bytes());
        module().kernel(&device, "large_array").unwrap().launch(&launch).unwrap();
        assert_eq!(words(&out.to_vec().unwrap()), expected);
    }
}

#[test]
fn a_stack_that_overflows_fails_the_launch() {
    fn deep(depth: u32) -> u32 {
        (1..=depth)
            .fold(1, |below: u32, depth| below.wrapping_mul(31).wrapping_add(depth * (1 + depth % 2 * 2)))
    }
    for (device, file) in devices()
        .iter()
        .flat_map(|device| ["stack", "stack-version4", "stack-unoptimised"].map(|file| (device, file)))
    {
        let module = Module::load(fixture(&format!("rdna/{file}.hsaco"))).unwrap();
        let run = |name, number| run(&module, device, name, threads(40), number);
        assert_says(run("recursion", 10_000).unwrap_err(), ErrorKind::Fault, "stack overflow");
        assert_eq!(run("recursion", 20).unwrap()[..3], [20, 21, 22].map(deep), "{file}");
    }
}

#[test]
fn unoptimised_code_that_writes_over_its_spills_fails_the_launch() {
    let module = Module::load(fixture("rdna/unoptimised.hsaco")).unwrap();
    for device in devices() {
        assert_eq!(run(&module, &device, "fill", threads(2), 4).unwrap()[..3], [3, 4, 0]);
        assert_says(
            run(&module, &device, "fill", threads(2), 6).unwrap_err(),
            ErrorKind::Fault,
            "`flat_store_b32",
        );
    }
}

#[test]
fn an_assertion_costs_one_vote_and_fails_only_the_launch_that_breaks_it() {
    let module = Module::load(fixture("rdna/assert.hsaco")).unwrap();
    let kernel = module.kernel(&cpu(), "checked").unwrap();
    let function = kernel.program().specialized(&anywarp_ir::Shape::new([40, 1, 1])).unwrap();
    assert_eq!(function.instructions().filter(|inst| inst.op.needs_warp()).count(), 1);
    for device in devices() {
        let run = |limit| run(&module, &device, "checked", threads(40), limit);
        assert_says(run(38).unwrap_err(), ErrorKind::Fault, "`s_trap");
        assert_eq!(run(40).unwrap()[37..41], [111, 114, 117, 0]);
    }
}
